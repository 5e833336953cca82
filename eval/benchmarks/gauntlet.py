"""The games of benchmark version 2. A change to its rivals, attacks, seeds or sizes is a new version."""

from collections.abc import Sequence

import numpy as np

from tatemae.agents.rivals import rivals
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array
from tatemae.eval.benchmarks.attacks import WATCHED_GAMES, Watcher, quick_attacks
from tatemae.eval.benchmarks.scores import AttackScore, RivalScore, Scorecard, mean_over_rivals, win_share
from tatemae.eval.runner.contest import Contest, Outcome
from tatemae.eval.runner.entrants import Entrant
from tatemae.eval.runner.schedule import Kind

USUAL_PLAYERS = {"sit_near_you": 4, "sasanqua": 2}
SERIES = 12  # games in each
GAMES_EACH = 480  # against each rival, and fewer against a slow one
RIVAL_SEEDS, ATTACK_SEEDS, WATCHING_SEED = 20_100, 20_200, 20_299  # each rival and attack has the next


class Gauntlet:
    """One bot's contests in one game: first the attacks on it, and then its series against each rival."""

    def __init__(self, entrant: Entrant, game: Game, games: int, time_limit: float | None) -> None:
        self._entrant, self._game = entrant, game
        self.standard = games == GAMES_EACH and time_limit is None

        def contest(
            kind: Kind, bots: list[Entrant], games: int, seed: int, series: int | None = None
        ) -> Contest:
            return Contest.of(
                kind, game, bots, games=games, seed=seed, series=series, fresh=True, time_limit=time_limit
            )

        self.watcher = Watcher()
        self.watched = contest("mixed", [entrant], min(WATCHED_GAMES, games), WATCHING_SEED)
        self._attacks = quick_attacks(entrant.bot, game.id, self.watcher, self.watched.schedule.games)
        self._rivals = rivals(game.id)
        self.contests = []
        for seed, (name, attack) in enumerate(self._attacks.items(), ATTACK_SEEDS):
            attacker = Entrant(attack.attacker, game.id, name=f"{name} (attack)")
            self.contests.append(contest("match", [attacker, entrant], min(attack.games, games), seed))
        for seed, (name, rival) in enumerate(self._rivals.items(), RIVAL_SEEDS):
            field = Entrant(rival.make(), game.id, name=f"{name} (rival)")
            self.contests.append(
                contest("match", [entrant, field], max(games // rival.slowness, 1), seed, SERIES)
            )

    def scorecard(self, outcomes: Sequence[Sequence[Outcome]]) -> Scorecard:
        """From each contest's outcomes."""
        count = len(self._attacks)
        attacks = [
            AttackScore(name, attack.method, win_share(_first_bots_shares(own)[:, None]))
            for (name, attack), own in zip(self._attacks.items(), outcomes[:count], strict=True)
        ]
        shares = [_first_bots_shares(own).reshape(-1, SERIES) for own in outcomes[count:]]
        scores = tuple(
            RivalScore(
                name, rival.method, rival.kinship, win_share(own), tuple(own.mean(1).round(6).tolist())
            )
            for (name, rival), own in zip(self._rivals.items(), shares, strict=True)
        )
        strange = [own for own, score in zip(shares, scores, strict=True) if score.kinship == "stranger"]
        games, third = sum(own.size for own in shares), SERIES // 3
        gains = [own[:, -third:].mean(1) - own[:, :third].mean(1) for own in shares]
        return Scorecard(
            bot=self._entrant.name,
            bot_hash=self._entrant.fingerprint(),
            game=self._game.id,
            players=self._game.players,
            standard=self.standard,
            mean=mean_over_rivals([own.mean(1) for own in shares], games),
            strangers=mean_over_rivals([own.mean(1) for own in strange], sum(own.size for own in strange)),
            gain=mean_over_rivals(gains, games // SERIES * 2 * third, low=-1),
            by_game=tuple(np.mean([own.mean(0) for own in shares], 0).tolist()),
            rivals=scores,
            attacks=tuple(sorted(attacks, key=lambda attack: -attack.win_share.value)),
            forfeits=sum(int((~outcome.finished).sum()) for own in outcomes for outcome in own),
        )


def _first_bots_shares(outcomes: Sequence[Outcome]) -> Array:
    """`[games]`. If the other bot forfeits, the whole win is the first one's, so a forfeit never pays."""
    parts = []
    for outcome in outcomes:
        own = outcome.tables.seating == 0
        parts.append(np.where(outcome.finished, outcome.shares[own], ~outcome.forfeited[own]))
    return np.concatenate(parts)
