"""From the outcomes of a bot's series to its scorecard. A series is the unit of evidence."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tatemae.envs.engine.state import Array
from tatemae.eval.benchmarks.definition import Rival
from tatemae.eval.benchmarks.results import AttackScore, RivalScore, Scorecard, ShareEstimate
from tatemae.eval.runner.contest import Contest, Outcome
from tatemae.eval.stats import DIFFERENCES, SHARES, Tally, as_interval, mean_of_strata


def first_bots_shares(contest: Contest, outcomes: Iterable[Outcome]) -> tuple[Array, int]:
    """`[series, games]`, and the number of forfeits. The other bot's gives the first one the whole win."""
    parts, forfeits = [], 0
    for outcome in outcomes:
        own = outcome.tables.seating == 0
        parts.append(np.where(outcome.finished, outcome.shares[own], ~outcome.forfeited[own]))
        forfeits += int((~outcome.finished).sum())
    return np.concatenate(parts).reshape(-1, contest.schedule.length), forfeits


def win_share(shares: Array) -> ShareEstimate:
    """From `[units, games]` win shares, in which the units are independent."""
    tally = Tally.of(shares.sum(1), np.array(shares.shape[1]))
    return ShareEstimate(float(tally.mean), as_interval(tally.share_interval()), shares.size)


def scorecard(shares: dict[Rival, Array], attacks: Sequence[AttackScore], **facts: Any) -> Scorecard:
    """Each rival's shares are `[series, games]`. `facts` are the fields that the shares do not give."""
    by_game = np.mean([own.mean(0) for own in shares.values()], 0)
    third = len(by_game) // 3
    gains = [own[:, -third:].mean(1) - own[:, :third].mean(1) for own in shares.values()]
    return Scorecard(
        mean=_mean(list(shares.values())),
        strangers=_mean([own for rival, own in shares.items() if rival.kinship == "stranger"]),
        gain=ShareEstimate(*mean_of_strata(gains, DIFFERENCES, 1 / third), 2 * third * sum(map(len, gains))),
        by_game=tuple(by_game.tolist()),
        rivals=tuple(
            RivalScore(
                each.name, each.method, each.kinship, win_share(own), tuple(own.mean(1).round(6).tolist())
            )
            for each, own in shares.items()
        ),
        attacks=tuple(sorted(attacks, key=lambda attack: -attack.win_share.value)),
        **facts,
    )


def _mean(shares: Sequence[Array]) -> ShareEstimate:
    """Every rival counts the same."""
    value, interval = mean_of_strata([own.mean(1) for own in shares], SHARES, 1 / shares[0].shape[1])
    return ShareEstimate(value, interval, sum(own.size for own in shares))
