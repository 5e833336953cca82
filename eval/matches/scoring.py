"""From the outcomes of a match's games to its figures."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from tatemae.envs.engine.state import Array
from tatemae.eval.aivat.reduction import Reduced, is_known, reduced
from tatemae.eval.matches.result import Gain, MatchResult, SeatResult
from tatemae.eval.runner.contest import Contest, Outcome, win_return
from tatemae.eval.runner.incidents import Incidents
from tatemae.eval.stats import (
    ALPHA,
    DIFFERENCES,
    ConfidenceSequence,
    Interval,
    Share,
    Tally,
    alpha_at_look,
    as_interval,
    with_missing,
)


def score_match(contest: Contest, outcomes: Iterable[Outcome], stop_early: bool = False) -> MatchResult:
    """The result of a contest of the kind "match", from its chunks' outcomes.

    With `stop_early`, the whole win share has an interval that holds at all times, and decides when to stop.
    Every other interval is widened for the number of chunks after which the match could have stopped.
    """
    game, schedule, seats = contest.game, contest.schedule, contest.game.players
    shares, returns = _Figure(contest), _Figure(contest)
    sequence, alpha, squares = ConfidenceSequence(schedule.unit_games), ALPHA, 0.0
    incidents, played = Incidents(), 0
    units: list[list[Array]] = []  # each chunk's wins, luck and games, by unit
    for look, outcome in enumerate(incidents.logging(contest, outcomes), 1):
        counted, won = _own(contest, outcome, np.ones(1)), _own(contest, outcome, outcome.shares)
        shares.add(won, counted)
        returns.add(_own(contest, outcome, outcome.returns(game.reward)), counted)
        squares += (outcome.returns(game.reward) ** 2).mean(1).sum()
        if outcome.luck is not None:
            lucks = _own(contest, outcome, outcome.luck[:, None])
            units.append([shares.units(each)[-1] for each in (won, lucks, counted)])
        played += len(outcome.shares)
        if stop_early:
            alpha = alpha_at_look(look)
            sequence.add(shares.units(won)[-1], shares.units(counted)[-1])
            whole = with_missing(sequence.interval(), shares.columns.count[-1] / played)
            if _verdict(whole, seats) != "unclear":
                break

    ends = shares.columns.share_interval(alpha)
    if stop_early:
        ends[-1] = sequence.interval()
    # The bot might have won any of the games that the field forfeited.
    ends = np.array(list(map(with_missing, ends, shares.columns.count * ([seats] * seats + [1]) / played)))
    return_ends = win_return(ends, seats)
    if game.reward == "score":  # a deal could be as far from the rest as one game's return is from zero
        return_ends = returns.columns.mean_interval(alpha, span=np.sqrt(squares / played))
    *by_seat, overall = (
        (float(share), as_interval(share_ends), float(mean), as_interval(mean_ends))
        for share, share_ends, mean, mean_ends in zip(
            shares.columns.mean, ends, returns.columns.mean, return_ends, strict=True
        )
    )
    return MatchResult(
        played,
        *overall,
        verdict=_verdict(overall[1], seats),
        stopped_early=played < schedule.games,
        seats=tuple(SeatResult(seat, *figures) for seat, figures in enumerate(by_seat)),
        forfeits=incidents.forfeits,
        game=game.id,
        players=seats,
        seed=contest.seed,
        notice=game.notice,
        fresh_deals=schedule.fresh,
        series=schedule.series,
        by_game=shares.by_game(alpha) if schedule.series else (),
        gain=shares.gain(alpha) if schedule.length > 1 else None,
        reduced=_reduced(contest, units) if units else None,
        counts=incidents.counts,
        warnings=incidents.warnings,
        bots=(contest.names[0], contest.names[1]),
    )


def _reduced(contest: Contest, units: list[list[Array]]) -> Reduced:
    won, luck, games = np.concatenate(units, axis=1)
    return reduced(won, luck, games, tuple(each.name for each in contest.entrants if is_known(each.bot)))


class _Figure:
    """One of the measured bot's figures, tallied by seat, by place in the series, and over all."""

    def __init__(self, contest: Contest) -> None:
        self._schedule = schedule = contest.schedule
        self._third = max(schedule.length // 3, 1)
        self.columns = _empty(schedule.seats + 1)  # one for each seat, and a last for all together
        self._places, self._gains = _empty(schedule.length), _empty()

    def units(self, values: Array) -> list[Array]:
        """For each column, the sum over each of its independent units."""
        return [*values.sum(2).T, values.reshape(-1, self._schedule.unit_games).sum(1)]

    def add(self, values: Array, counted: Array) -> None:
        """Both are `[rounds, seats, places]`."""
        self.columns += Tally(
            np.stack([each.sums for each in map(Tally.of, self.units(values), self.units(counted))], 1)
        )
        values, counted = (each.reshape(-1, self._schedule.length) for each in (values, counted))
        self._places += Tally.of(values, counted)
        (first, last), (first_games, last_games) = (
            (each[:, : self._third].sum(1), each[:, -self._third :].sum(1)) for each in (values, counted)
        )
        both = (first_games > 0) & (last_games > 0)
        self._gains += Tally.of(last[both] / last_games[both] - first[both] / first_games[both], np.ones(1))

    def by_game(self, alpha: float) -> tuple[Share, ...]:
        places, intervals = self._places, self._places.share_interval(alpha)
        return tuple(
            Share(int(games), float(share), as_interval(ends))
            for games, share, ends in zip(places.count, places.mean, intervals, strict=True)
        )

    def gain(self, alpha: float) -> Gain:
        ends = self._gains.mean_interval(alpha, bounds=DIFFERENCES, span=1 / self._third)
        return Gain(self._third, float(self._gains.mean), as_interval(ends))


def _empty(*shape: int) -> Tally:
    return Tally.of(np.zeros((0, *shape)), np.zeros(1))


def _own(contest: Contest, outcome: Outcome, values: Array) -> Array:
    """`[rounds, seats, places]`: the measured bot's values, and 0 in the games that do not count."""
    own = (values * outcome.counted)[outcome.tables.seating == 0]
    return np.asarray(own.reshape(-1, contest.schedule.seats, contest.schedule.length))


def _verdict(interval: Interval, seats: int) -> Literal["better", "worse", "unclear"]:
    return "better" if interval[0] > 1 / seats else "worse" if interval[1] < 1 / seats else "unclear"
