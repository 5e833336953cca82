"""The placebo: a player whose moves mean nothing, and whose figures are what chance alone gives."""

from dataclasses import replace
from functools import partial

from tatemae.agents.bot import abilities
from tatemae.envs.engine.state import Array
from tatemae.envs.words import tidy
from tatemae.eval.analysis.lab import at_table_of
from tatemae.eval.analysis.played import MixedTables
from tatemae.eval.analysis.profiles import profiles
from tatemae.eval.analysis.recorded import Recorded
from tatemae.eval.analysis.results import Profile
from tatemae.eval.analysis.tally import tally
from tatemae.eval.analysis.totals import Totals
from tatemae.eval.runner.entrants import Entrant
from tatemae.eval.runner.job import Job
from tatemae.eval.runner.schedule import Schedule

SHARE = 4  # it plays one game for every so many that are analysed
MIN_GAMES, MAX_GAMES = 20, 250


def placebo_profile(
    source: MixedTables | Recorded, analysed: Totals, motives: list[tuple[Array, Array]]
) -> Profile | None:
    """It plays in games of its own, so that it changes nobody else's figures.

    `motives` has the deals and sums of random moves that were played out in the players' positions.
    """
    lab, games, name = analysed.lab, min(analysed.games // SHARE, MAX_GAMES), "placebo"
    if games < MIN_GAMES:
        return None
    while name in map(tidy, analysed.players):
        name += "'"
    if isinstance(source, MixedTables) and not any(abilities(each.bot).costly for each in source.entrants):
        where = f"in one seat of the first games, {'on new deals' if source.deals_afresh else 'played again'}"
    else:
        costly, recorded = "more games would cost more calls", "recorded rivals cannot be played again"
        where = f"against {lab.placebo_rival}, as {costly if isinstance(source, MixedTables) else recorded}"
        game = at_table_of(source.game, analysed.sizes.most_common(1)[0][0])
        schedule = Schedule.of("mixed", 1, game.players, games)
        source = MixedTables(game, [Entrant(lab.placebo_rival, game.id)], schedule, 0, None)
    fetch = partial(source.with_stand_in, Entrant(lab.placebo, source.game.id, name=name))
    here, totals = Job(), Totals(source.game)
    with here.run(tally, fetch, [games]) as batches:
        for batch in batches:
            totals.add(batch._replace(players=[each for each in batch.players if each.name == name]))
    if not totals.games:
        return None
    for deals, sums in motives:
        totals.add_sums(name, deals, sums)
    (found,) = profiles(totals, {name: "not measured"}, here)
    note = f"It is {lab.placebo}, whose moves mean nothing, {where}. It shows what chance alone gives."
    return replace(found, notes=(note,))
