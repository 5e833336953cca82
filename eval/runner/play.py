"""Playing a list of games between bots."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np

from tatemae.agents.bot import BOT_STREAM, Bot
from tatemae.agents.hooks import hooks, is_slow
from tatemae.agents.seats import BATCH_HOOKS, has_hooks, in_series, keeps_nothing, one_way
from tatemae.envs.engine.batch import Batch, Snapshot
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.moves import refusal
from tatemae.envs.engine.state import Array, put_records
from tatemae.eval.runner.counts import Totals, take_counts
from tatemae.eval.runner.instances import Instances, Seated, is_outside
from tatemae.eval.runner.referee import Fault, ask, fault_of, seeded_globals, tell


class Played(Batch):
    """Finished games, with what their bots had to say."""

    def __init__(self, game: Game, size: int) -> None:
        super().__init__(game, size, restart=False, observe=False)
        self.faults: dict[int, Fault] = {}  # by slot, why each forfeited one ended
        self.notes: dict[int, list[dict[str, Any]]] = defaultdict(list)  # by slot
        self.counts: Totals = {}

    def record(self, slot: int, names: Sequence[str] | None = None) -> dict[str, Any]:
        return super().record(slot, names) | ({"notes": self.notes[slot]} if slot in self.notes else {})


def play_chunk(
    game: Game,
    bots: Sequence[Bot] | Instances,
    seating: Array,
    deals: Array,
    rotations: Array,
    seed: int,
    time_limit: float | None = None,
    *,
    series: int | None = None,
    hide_seed: bool = False,
    progress: Callable[[int], None] | None = None,
) -> Played:
    """Play games to their end, and return the batch that holds them.

    `seating` is `[games, seats]` indices into `bots`. Each decision's key comes from the seed, the deal,
    the rotation, the seat and the number of decisions so far; with `hide_seed`, through a one-way hash.
    Each run of `series` games is played in order, and `progress` is told the games done between them.
    """
    instances = bots if isinstance(bots, Instances) else Instances(bots)
    if all(map(keeps_nothing, instances.bots)):
        series = None  # the order makes no difference, and one large batch is faster
    length = series or 1
    seated = instances.seat(seating[::length], rotations[::length], series is not None)
    tables = _Tables(game, seated, instances.names, time_limit, series is not None)
    game_keys = derive(seed, BOT_STREAM, deals, rotations)
    seat_keys = derive(game_keys[:, None], np.arange(game.players))
    if hide_seed:
        game_keys, seat_keys = one_way(game_keys[:1]), one_way(seat_keys)
    played, states = Played(game, len(deals)), game.fresh_states(len(deals))
    tables.take_counts()  # those from before this run are not its own
    with seeded_globals(int(game_keys[0])) if any(tables.outside) else nullcontext():
        tables.begin_series()
        for place in range(length):
            slots = np.arange(place, len(deals), length)
            batch = tables.play(seed, deals[slots], seat_keys[slots], played, slots)
            tables.end_game(batch)
            put_records(states, slots, batch._states)
            if progress and place + 1 < length:
                progress((place + 1) * len(slots))
    played.restore(Snapshot(game, states))
    played.counts = tables.take_counts()
    return played


class _Tables:
    """Instances in their seats, which play one game after another."""

    def __init__(
        self, game: Game, seated: Seated, names: list[str], time_limit: float | None, series: bool
    ) -> None:
        self._game, self._seated, self._time_limit, self._series = game, seated, time_limit, series
        self._names = [names[owner] for owner in seated.owners]
        self._note_takers = [next(iter(hooks(bot, "_take_notes")), None) for bot in seated.bots]
        self._in_series = [series and has_hooks(bot, BATCH_HOOKS) for bot in seated.bots]
        self._slow = np.array([is_slow(bot) for bot in seated.bots])
        self.outside = [is_outside(bot) for bot in seated.bots]

    def begin_series(self) -> None:
        for index in range(len(self._seated.bots) * self._series):
            if self._in_series[index]:
                self._tell(index, "begin_series_batch", int((self._seated.seating == index).sum()))
            else:
                self._tell(index, "begin_series")

    def end_game(self, batch: Batch) -> None:
        for index, bot in enumerate(self._seated.bots):
            if not (self._series and has_hooks(bot)):
                continue
            slots, seats = np.nonzero(self._seated.seating == index)
            views = batch.views(slots, seats)
            if self._in_series[index]:
                self._tell(index, "end_game_batch", in_series(views, self._seated.series[slots, seats]))
            else:
                self._tell(index, "end_game", views[0])

    def _tell(self, index: int, hook: str, *arguments: Any) -> None:
        if not callable(method := getattr(self._seated.bots[index], hook, None)):
            return
        if self.outside[index]:
            seats = int((self._seated.seating == index).sum())
            tell(lambda: method(*arguments), f"{self._names[index]}: {hook}", self._time_limit, seats)
        else:
            method(*arguments)

    def take_counts(self) -> Totals:
        return take_counts(zip(self._names, self._seated.bots, strict=True))

    def play(self, seed: int, deals: Array, seat_keys: Array, played: Played, numbers: Array) -> Batch:
        """One game at each table. Faults and notes go to `played`, in which the games have `numbers`."""
        seated, guarded = self._seated, any(self.outside)
        illegal = "forfeit" if guarded else "raise"
        batch = Batch(self._game, len(deals), seed=seed, illegal=illegal, restart=False, observe=False)
        step = batch.reset(deals=deals)
        actions, slots = np.zeros(len(deals), np.int64), np.arange(len(deals))
        faults: dict[int, Fault] = {}
        decisions = np.zeros(len(deals), np.int64)
        while not step.done.all():
            mover, moving = seated.seating[slots, step.player], ~step.done
            if (quick := moving & ~self._slow[mover]).any():  # a slow bot then gets all its games at once
                moving = quick
            keys = derive(seat_keys[slots, step.player], decisions)
            for index in np.unique(mover[moving]).tolist():
                bot, turn = seated.bots[index], np.flatnonzero(moving & (mover == index))
                views = batch.views(turn)
                if self._in_series[index]:
                    views = in_series(views, seated.series[turn, step.player[turn]])
                if self.outside[index]:
                    actions[turn], failed = ask(
                        bot, views, keys[turn], None if self._slow[index] else self._time_limit
                    )
                    faults |= {int(turn[row]): fault for row, fault in failed.items()}
                else:
                    actions[turn] = bot.choose_batch(views, keys[turn])
                # After a failure the bot was asked again view by view, so its notes may not be for these.
                if (take := self._note_takers[index]) and len(notes := take()) == len(turn):
                    for slot, note in zip(turn.tolist(), notes, strict=True):
                        if note is not None:
                            where = {"decision": int(decisions[slot]), "seat": int(step.player[slot])}
                            played.notes[int(numbers[slot])].append(where | note)
            if guarded:
                _note_illegal(batch, faults, actions, step.action_mask, moving)
            step = batch.step(actions, active=moving)
            decisions += moving
        played.faults |= {int(numbers[slot]): fault for slot, fault in faults.items()}
        return batch


def _note_illegal(batch: Batch, faults: dict[int, Fault], actions: Array, mask: Array, moving: Array) -> None:
    inside = np.clip(actions, 0, batch.game.actions - 1)
    legal = (inside == actions) & (mask[np.arange(len(actions)), inside] != 0)
    for slot in np.flatnonzero(moving & ~legal).tolist():
        if slot not in faults:
            try:
                raise refusal(batch.game, batch._states[slot], int(actions[slot]))
            except ValueError as error:
                faults[slot] = fault_of(error.with_traceback(None))
