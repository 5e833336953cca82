"""How lucky a seat was in each game: the control variate of AIVAT (Burch et al., arXiv 1612.06915).

A game is cut into stretches, in which only chance and the seats with known policies decide. Each stretch
is played again many times from its start. The seat's luck in it is the value of the position that it
really led to, less the mean value of those that the replays led to. Both come from one distribution, so
luck has a mean of zero whatever the value function is: a better one only explains more of the result.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tatemae.agents.bot import Bot, abilities
from tatemae.agents.opponents.exact import Inference
from tatemae.agents.opponents.likelihood import checked_policy
from tatemae.agents.search.values import Playouts
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.position import sample_states
from tatemae.envs.engine.state import NONE, Array, copy_records, join_records, put_records
from tatemae.envs.engine.timeline import unwind
from tatemae.envs.engine.view import Views, views_of
from tatemae.eval.aivat.baseline import Baseline

REPLAYS = 16
STATES_AT_ONCE = 4096
LUCK_STREAM = 2  # under a seed, beside the deals' and the bots'
_CHANCE, _MOVES, _PILE, _HANDS = range(4)  # the streams under a replay's key


class _Stretches(NamedTuple):
    """Game by game, and in order."""

    game: Array  # [stretches] which game each is from
    starts: Array  # [stretches] full states
    ends: Array  # [stretches] full states
    picks: Array  # [stretches, seats] the moves that were made, where a stretch is a round of hidden picks


def luck(
    baseline: Baseline, finals: Array, seats: Array, seating: Array, bots: Sequence[Bot], keys: Array
) -> Array:
    """`[games]`: the part of `seats[i]`'s win share in the finished `finals[i]` that was luck.

    `seating` is `[games, seats]`: indices into `bots`, or NONE where the policy is unknown. `keys` holds
    a uint64 for each game, which must not be one that it was played with.
    """
    game, unknown = baseline.game, seating == NONE
    # A stretch ends where an unknown seat must move. If there is none, it ends at the seat's own turn.
    stops = np.where(unknown.any(1, keepdims=True), unknown, np.arange(game.players) == seats[:, None])
    stretches = _stretches(game, _before_forfeits(game, finals), stops, unknown)
    owner = stretches.game
    order = _places(owner)

    def mean_values(rows: Array, played: Array) -> Array:
        """From the start of each stretch where `played` is true, and from its end where it is false."""
        states = copy_records(stretches.ends, rows)
        put_records(states, played, copy_records(stretches.starts, rows[played]))
        # The end of one stretch and the start of the next share their keys, so their errors largely cancel.
        own_keys = derive(keys[owner[rows], None], (order[rows] + ~played)[:, None], np.arange(REPLAYS))
        again = np.arange(len(rows)).repeat(REPLAYS)
        games, picks = owner[rows][again], stretches.picks[rows][again]
        replays = _Replays(baseline, bots, seating[games], stops[games], played[again], picks)
        ends = replays.play(copy_records(states, again), own_keys.ravel())
        return np.asarray(baseline.value(ends, seats[games]).reshape(-1, REPLAYS).mean(1))

    lucks, size = np.zeros(len(owner)), STATES_AT_ONCE // REPLAYS
    for first in range(0, len(owner), size):
        rows = np.arange(first, min(first + size, len(owner)))
        if baseline.depth:
            real, usual = mean_values(np.tile(rows, 2), np.arange(2).repeat(len(rows)) == 1).reshape(2, -1)
        else:
            real = baseline.value(copy_records(stretches.ends, rows), seats[owner[rows]])
            usual = mean_values(rows, np.ones(len(rows), np.bool_))
        lucks[rows] = real - usual
    return np.bincount(owner, lucks, len(finals))


def _places(owner: Array) -> Array:
    """For sorted numbers, how many equal ones come before each."""
    return np.arange(len(owner)) - np.searchsorted(owner, owner)


def _before_forfeits(game: Game, finals: Array) -> Array:
    """A forfeit is the doing of its seat, and no luck, so its game is taken to stop just before it."""
    finals = copy_records(finals)
    rows = np.flatnonzero(finals["forfeiter"] != NONE)
    stopped = copy_records(finals, rows)
    stopped["player"] = stopped["forfeiter"]
    stopped["forfeiter"], stopped["winners"] = NONE, 0
    game.secrets.reopen(stopped)
    put_records(finals, rows, stopped)
    return finals


def _stretches(game: Game, finals: Array, stops: Array, unknown: Array) -> _Stretches:
    timeline = unwind(game, finals)
    slot, seat, size, games = timeline.slot, timeline.seat, len(timeline.slot), np.arange(len(finals))
    afters = timeline.after(np.arange(size))
    # Whether a stretch closes just before each decision, and whether one opens just before or after it.
    if game.simultaneous:
        closes = opens_before = seat == 0
        opens_after = np.zeros(size, np.bool_)
    else:
        stopping, known = stops[slot, seat], ~unknown[slot, seat]
        goes_on = stopping & (afters["player"] >= 0) & stops[slot, afters["player"].clip(0)]
        closes = stopping & ((timeline.order == 0) | ~np.roll(np.where(known, stopping, goes_on), 1))
        opens_before, opens_after = closes & known, ~known & ~goes_on

    states = join_records([timeline.states, afters, finals, game.fresh_states(1)])
    opened, closed = np.flatnonzero(opens_before | opens_after), np.flatnonzero(closes)
    owner, starts = _by_game(
        [games, slot[opened]], [np.full(len(games), len(states) - 1), opened + size * opens_after[opened]]
    )
    enders, ends = _by_game([slot[closed], games], [closed, 2 * size + games])
    ends = ends[_places(enders) < np.bincount(owner)[enders]]  # after a forfeit in mid-turn, one is spare
    picks = np.zeros((len(owner), game.players), np.int64)
    if game.simultaneous:
        rounds = starts < size
        picks[rounds] = timeline.actions[starts[rounds, None] + np.arange(game.players)]
    return _Stretches(owner, copy_records(states, starts), copy_records(states, ends), picks)


def _by_game(games: list[Array], rows: list[Array]) -> tuple[Array, Array]:
    owner = np.concatenate(games)
    order = np.argsort(owner, kind="stable")
    return owner[order], np.concatenate(rows)[order]


@dataclass(frozen=True)
class _Replays:
    """Tables at which positions are played on, `REPLAYS` together from each. Arrays have a row a table."""

    baseline: Baseline
    bots: Sequence[Bot]
    seating: Array
    stops: Array
    played: Array  # whether it first replays a real stretch, in which the unknown seats make their `picks`
    picks: Array

    def play(self, states: Array, keys: Array) -> Array:
        """The states at the end of the baseline's look ahead, in which its stand-in has the unknown seats."""
        game, depth = self.baseline.game, self.baseline.depth
        to_go, under_way = depth + self.played, ~self._at_stop(states["player"])
        if game.simultaneous and game.secrets.cards:
            _redraw_pile(game, states, derive(keys, _PILE))
            self._redraw_hands(states, derive(keys, _HANDS))
        states["key"] = derive(keys, _CHANCE)
        games = Playouts(game, states, derive(keys, _MOVES))

        def going(player: Array) -> Array:
            to_go[self._at_stop(player) & under_way] -= 1
            under_way[:] = ~self._at_stop(player)
            return np.asarray(to_go > 0)

        def choose(rows: Array) -> Array:
            seats = games.step.player[rows]
            mover, actions = self.seating[rows, seats], self.picks[rows, seats]
            asked, draws = (mover != NONE) | (to_go[rows] <= depth), _stratified(games.keys)
            for index in np.unique(mover[asked]).tolist():
                bot = self.baseline.stand_in if index == NONE else self.bots[index]
                turn = rows[theirs := asked & (mover == index)]
                actions[theirs] = _choose(bot, games.batch.views(turn), games.keys[turn], draws[turn])
            return np.asarray(actions)

        games.play(choose, going)
        return games.batch._states

    def _redraw_hands(self, states: Array, keys: Array) -> None:
        """Give the known rivals other hands, each as likely as it is to someone who has read them exactly.

        Whether the seat's pick suited the hands that it could not see then counts as luck too. These
        are the paper's imaginary observations.
        """
        game, firsts = self.baseline.game, np.arange(0, len(states), REPLAYS)
        if game.secrets.shared_pile or game.secrets.names:  # the seats' posteriors would not be independent
            return
        firsts = firsts[states["player"][firsts] == 0]
        readable = np.where(self.stops[firsts], NONE, self.seating[firsts])
        draws = [_stratified(derive(keys, seat)) for seat in range(game.players)]
        for line_up in np.unique(readable, axis=0):
            bots = [
                self.bots[at] if at != NONE and abilities(self.bots[at]).policy else None for at in line_up
            ]
            rows = firsts[(readable == line_up).all(1)]
            _, distinct, same = np.unique(keys[rows], return_index=True, return_inverse=True)
            views = views_of(game, states, rows[distinct], np.full(len(distinct), line_up.argmin()))
            read = Inference(game, bots).weigh(views)
            for row, piles in zip(rows.tolist(), map(read.__getitem__, same), strict=True):
                tables = slice(row, row + REPLAYS)
                for pile in (pile for pile in piles if pile.exact and bots[pile.seats[0]]):
                    cumulative = pile.chances.cumsum()
                    drawn = cumulative.searchsorted(draws[pile.seats[0]][tables] * cumulative[-1])
                    game.secrets.assume(
                        states[tables], pile.seats.repeat(REPLAYS), None, pile.hands[drawn, 0]
                    )

    def _at_stop(self, player: Array) -> Array:
        if self.baseline.game.simultaneous:
            return np.asarray(player == 0)
        return np.asarray((player >= 0) & self.stops[np.arange(len(player)), player.clip(0)])


def _stratified(keys: Array) -> Array:
    """A uniform number in (0, 1) for each key. Those of one position's replays are spread evenly."""
    ranks = keys.reshape(-1, REPLAYS).argsort(1).ravel()
    return np.asarray((ranks + ((derive(keys, 1) >> np.uint64(32)) + 0.5) / 2**32) / REPLAYS)


def _choose(bot: Bot, views: Views, keys: Array, draws: Array) -> Array:
    """Many of the views are the same, and a bot with a policy is asked only once about each."""
    if not abilities(bot).policy:
        # Its own stream: a bot's first draw under `keys` themselves would be the next decision's key.
        return bot.choose_batch(views, derive(keys, 2))
    words = views._data.view(np.uint64).reshape(len(views), -1)
    hashes = (words ^ words >> np.uint64(32)) @ (derive(0, np.arange(words.shape[1])) | np.uint64(1))
    _, first, same = np.unique(hashes, return_index=True, return_inverse=True)
    distinct = views.select(first)
    legal = distinct.action_mask.copy()
    cumulative = (checked_policy(bot, distinct) * legal).cumsum(1, dtype=np.float64)[same]
    return np.asarray((cumulative < draws[:, None] * cumulative[:, -1:]).sum(1))


def _redraw_pile(game: Game, states: Array, keys: Array) -> None:
    """At the start of a round, shuffle what no seat has seen, such as the rest of Sasanqua's supply."""
    rows = np.flatnonzero(states["player"] == 0)
    old = copy_records(states, rows)
    new = sample_states(views_of(game, old, np.arange(len(rows)), 0 * rows), keys[rows])
    for seat in range(1, game.players):
        seats = np.full(len(rows), seat)
        game.secrets.assume(new, seats, game.secrets.secret_of(old, seats), game.secrets.hand_of(old, seats))
    put_records(states, rows, new)
