"""The placebo: a player whose moves mean nothing, and whose figures are what chance alone gives."""

from dataclasses import replace

from tatemae.agents.llm.asking import pays_for_answers
from tatemae.envs.engine.state import Array
from tatemae.envs.words import tidy
from tatemae.eval.analysis import digest as digest_module
from tatemae.eval.analysis.lab import Lab
from tatemae.eval.analysis.ledger import Ledger
from tatemae.eval.analysis.results import Profile
from tatemae.eval.analysis.sources import Playing, Reading, tables_of
from tatemae.eval.runner.entrants import Entrant
from tatemae.eval.runner.schedule import Schedule
from tatemae.eval.runner.workers import ordered_map

SHARE = 4  # it plays one game for every so many that are analysed
MIN_GAMES, MAX_GAMES = 20, 250


class Placebo:
    """It plays in games of its own, so that it changes nobody else's figures."""

    def __init__(self, lab: Lab, taken: list[str]) -> None:
        self._ledger, self._name, self._note = Ledger(lab), "placebo", ""
        while self._name in map(tidy, taken):
            self._name += "'"

    def play(self, source: Playing | Reading, analysed: Ledger) -> None:
        lab, games = analysed.lab, min(analysed.games // SHARE, MAX_GAMES)
        if games < MIN_GAMES:
            return
        if isinstance(source, Playing) and not any(pays_for_answers(each.bot) for each in source.entrants):
            again = "on new deals" if source.deals_afresh else "played again"
            where = f"in one seat of the first games, {again}"
        else:
            cause = (
                "more games would cost more calls"
                if isinstance(source, Playing)
                else "recorded rivals cannot be played again"
            )
            game = tables_of(source.game)[analysed.sizes.most_common(1)[0][0]]
            schedule = Schedule.of("mixed", 1, game.players, games)
            source = Playing(game, [Entrant(lab.placebo_rival, game.id)], schedule, 0, None)
            where = f"against {lab.placebo_rival}, as {cause}"
        self._note = (
            f"It is {lab.placebo}, whose moves mean nothing, {where}. It shows what chance alone gives."
        )
        stand_in, playing = Entrant(lab.placebo, source.game.id, name=self._name), source
        job = digest_module.Job(
            lambda games: playing.with_stand_in(stand_in, games), dataset=False, tensors=False
        )
        ((digests, *_),) = ordered_map(digest_module.run, job, [games])
        for digest in digests:
            self._ledger.add(digest._replace(parts={self._name: digest.parts[self._name]}))

    def add_sums(self, deals: Array, sums: Array) -> None:
        if self._ledger.games:
            self._ledger.add_sums(self._name, deals, sums)

    def profile(self) -> Profile | None:
        if not self._ledger.games:
            return None
        (found,) = self._ledger.profiles([self._name], lambda _: "not measured", 1, None)
        return replace(found, notes=(self._note,))
