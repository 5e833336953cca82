"""Playing a batch of games between bots. `play` seats them and deals, and `play_on` is the loop under it."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from tatemae.agents.bot import BOT_STREAM, Bot, abilities, checked_actions
from tatemae.agents.costs import Totals, take_counts, take_notes
from tatemae.agents.guard import Fault, ask, fault_of, seeded_globals, tell
from tatemae.agents.seats import Instances, Seated, in_series, one_way
from tatemae.envs.engine.batch import Batch, Snapshot, Step
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.moves import refusal
from tatemae.envs.engine.state import Array, put_records
from tatemae.envs.engine.view import Views


def play_on(
    batch: Batch,
    step: Step,
    choose: Callable[[Step, Array], Array],
    going: Callable[[Step], Array] | None = None,
) -> Step:
    """Step a batch that does not restart, until no game is going, and return the last step.

    `choose(step, rows)` gives the actions in those games. `going(step)` is bool `[games]`: which to move in.
    """
    actions = np.zeros(batch.size, np.int64)
    while (moving := ~step.done if going is None else ~step.done & going(step)).any():
        rows = np.flatnonzero(moving)
        actions[rows] = choose(step, rows)
        step = batch.step(actions, active=moving)
    return step


class Played(Batch):
    """Games that have been played, with what their bots had to say."""

    def __init__(self, game: Game, size: int) -> None:
        super().__init__(game, size, restart=False, observe=False)
        self.decisions = np.zeros(size, np.int64)  # how many each game had
        self.faults: dict[int, Fault] = {}  # by slot, why each forfeited one ended
        self.notes: dict[int, list[dict[str, Any]]] = defaultdict(list)  # by slot
        self.counts: Totals = {}
        self._moves = np.zeros(size, np.uint64)  # a running hash of each game's actions

    def record(self, slot: int, names: Sequence[str] | None = None) -> dict[str, Any]:
        return super().record(slot, names) | ({"notes": self.notes[slot]} if slot in self.notes else {})

    def digest(self) -> str:
        """A hash of every move of every game."""
        return hashlib.sha256(self._moves.astype("<u8").tobytes()).hexdigest()[:16]


def play(
    game: Game,
    bots: Sequence[Bot] | Instances,
    deals: Array,
    seed: int,
    *,
    seating: Array | None = None,
    rotations: Array | None = None,
    time_limit: float | None = None,
    series: int | None = None,
    hide_seed: bool = False,
    guard: bool = True,
    keys: Callable[[Array, Array], Array] | None = None,
    until: Callable[[Array, Array], Array] | None = None,
    progress: Callable[[int], None] | None = None,
) -> Played:
    """Play a game on each deal.

    Args:
        game: The rules.
        bots: Give `Instances` to keep the same ones over several calls.
        deals: `[games]`: the number of each game's deal under the seed.
        seed: With the deal, the rotation, the seat and the decisions so far, it makes each decision's key.
        seating: `[games, seats]` indices into `bots`. By default, the first bot has every seat.
        rotations: `[games]`: numbers that differ between the games on one deal.
        time_limit: The seconds after which a user's bot forfeits a decision.
        series: Each run of this many games is played in order, by the same instances.
        hide_seed: Pass the keys through a one-way hash.
        guard: Whether a fault in a user's bot is a forfeit. Otherwise it is raised.
        keys: Other keys, from the deals of the games that are to move and their numbers of decisions.
        until: Given the games' states and numbers of decisions, it says which games stop where they are.
        progress: Told the number of games done, between those of a series.
    """
    instances = bots if isinstance(bots, Instances) else Instances(bots)
    seating = np.zeros((len(deals), game.players), np.int64) if seating is None else seating
    rotations = np.zeros_like(deals) if rotations is None else rotations
    if not any(abilities(bot).remembers for bot in instances.bots):
        series = None  # the order makes no difference, and one large batch is faster
    length = series or 1
    showings = rotations if len(np.unique(deals)) < len(deals) else np.zeros_like(rotations)
    seated = instances.seat(seating[::length], showings[::length], series is not None)

    game_keys = derive(seed, BOT_STREAM, deals, rotations)
    seat_keys = derive(game_keys[:, None], np.arange(game.players))
    if hide_seed:
        game_keys, seat_keys = one_way(game_keys[:1]), one_way(seat_keys)
    played, states = Played(game, len(deals)), game.fresh_states(len(deals))

    def keys_of(games: Array, seats: Array) -> Array:
        decisions = played.decisions[games]
        return keys(deals[games], decisions) if keys else derive(seat_keys[games, seats], decisions)

    tables = _Tables(seated, played, keys_of, time_limit, guard, series is not None)
    take_counts(zip(seated.names, seated.bots, strict=True))  # those from before are not this run's
    with seeded_globals(int(game_keys[0])) if tables.guarded.any() else nullcontext():
        tables.begin_series()
        for place in range(length):
            games = np.arange(place, len(deals), length)
            illegal = "forfeit" if tables.guarded.any() else "raise"
            batch = Batch(game, len(games), seed=seed, illegal=illegal, restart=False, observe=False)
            choose, going = partial(tables.choose, batch, games), partial(tables.going, batch, games, until)
            play_on(batch, batch.reset(deals=deals[games]), choose, going)
            tables.end_game(batch)
            put_records(states, games, batch._states)
            if progress and place + 1 < length:
                progress((place + 1) * len(games))
    played.restore(Snapshot(game, states))
    played.counts = take_counts(zip(seated.names, seated.bots, strict=True))
    return played


class _Tables:
    """Instances in their seats. They play one batch after another, and what happens goes into `played`."""

    def __init__(
        self,
        seated: Seated,
        played: Played,
        keys_of: Callable[[Array, Array], Array],
        time_limit: float | None,
        guard: bool,
        series: bool,
    ) -> None:
        self._seated, self._played, self._keys_of, self._time_limit = seated, played, keys_of, time_limit
        self._can = [abilities(bot) for bot in seated.bots]
        self._in_series = [series and can.remembers for can in self._can]
        # A reader takes nearly as long over one view as over many. It counts as slow, but not beside a
        # user's bot, whose moves may depend on the order in which it is asked.
        ours = not any(can.foreign or can.slow for can in self._can)
        self._slow = np.array([can.slow or (can.learns and ours) for can in self._can])
        self.guarded = np.array([guard and can.foreign for can in self._can])

    def begin_series(self) -> None:
        for index in np.flatnonzero(self._in_series).tolist():
            count = int((self._seated.seating == index).sum())
            self._tell(
                index, "begin_series", partial(self._seated.bots[index].begin_series_batch, count), count
            )

    def end_game(self, batch: Batch) -> None:
        for index, bot in enumerate(self._seated.bots):
            if self._in_series[index] and self._can[index].learns:
                tables, seats = np.nonzero(self._seated.seating == index)
                views = in_series(batch.views(tables, seats), self._seated.series[tables, seats])
                self._tell(index, "end_game", partial(bot.end_game_batch, views), len(views))

    def _tell(self, index: int, hook: str, call: Callable[[], None], tables: int) -> None:
        if self.guarded[index]:
            tell(call, f"{self._seated.names[index]}: {hook}", self._time_limit, tables)
        else:
            call()

    def going(
        self, batch: Batch, games: Array, until: Callable[[Array, Array], Array] | None, step: Step
    ) -> Array:
        """The quick bots play on until every game waits for a slow one, which then gets them all at once."""
        going = (
            ~step.done if until is None else ~step.done & ~until(batch._states, self._played.decisions[games])
        )
        if not self._slow.any():
            return going
        quick = going & ~self._slow[self._seated.seating[np.arange(batch.size), step.player]]
        return np.asarray(quick if quick.any() else going)

    def choose(self, batch: Batch, games: Array, step: Step, tables: Array) -> Array:
        """The actions at these tables. `games` is the number in `played` of each table's game."""
        played, seats, games = self._played, step.player[tables], games[tables]
        movers, keys = self._seated.seating[tables, seats], self._keys_of(games, seats)
        actions = np.empty(len(tables), np.int64)
        for index in np.unique(movers).tolist():
            rows = np.flatnonzero(movers == index)
            views = batch.views(tables[rows])
            if self._in_series[index]:
                views = in_series(views, self._seated.series[tables[rows], seats[rows]])
            actions[rows] = self._ask(index, views, keys[rows], games[rows])
        if self.guarded.any():
            self._note_illegal(batch, tables, games, actions, step.action_mask[tables])
        played.decisions[games] += 1
        played._moves[games] = played._moves[games] * np.uint64(1_000_003) + actions.view(np.uint64) + 1
        return actions

    def _ask(self, index: int, views: Views, keys: Array, games: Array) -> Array:
        bot, played = self._seated.bots[index], self._played
        if self.guarded[index]:
            actions, faults = ask(bot, views, keys, self._time_limit)
            played.faults |= {int(games[row]): fault for row, fault in faults.items()}
        else:
            actions = checked_actions(views, bot.choose_batch(views, keys))
        # After a fault the bot was asked again view by view, so its notes may not be for these.
        if self._can[index].costly and len(notes := take_notes(bot)) == len(games):
            for game, seat, note in zip(games.tolist(), views.seat.tolist(), notes, strict=True):
                if note is not None:
                    played.notes[game].append({"decision": int(played.decisions[game]), "seat": seat} | note)
        return actions

    def _note_illegal(self, batch: Batch, tables: Array, games: Array, actions: Array, mask: Array) -> None:
        inside = np.clip(actions, 0, batch.game.actions - 1)
        legal = (inside == actions) & (mask[np.arange(len(actions)), inside] != 0)
        for row in np.flatnonzero(~legal).tolist():
            if (game := int(games[row])) not in self._played.faults:
                try:
                    raise refusal(batch.game, batch._states[tables[row]], int(actions[row]))
                except ValueError as error:
                    self._played.faults[game] = fault_of(error.with_traceback(None))
