"""Many games stepped together."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from tatemae.envs.compile.threads import run_together
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.moves import refusal
from tatemae.envs.engine.position import Position, deal_keys, state_tensor
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.state import NONE, OVER, Array, copy_records, put_records
from tatemae.envs.engine.view import Views, views_of
from tatemae.envs.errors import IllegalMove, InputError, brief, one_of, whole_number

MAX_SIZE = 1 << 22
CACHED_BYTES = 12 << 20  # tensors larger than this would push the games out of the processor's caches


class Step(NamedTuple):
    """What a batch returns. The next call overwrites these same arrays, so copy what you keep."""

    observation: Array  # float32 or int8 [games, size], for the seat to move
    action_mask: Array  # int8 [games, actions]
    player: Array  # int64 [games]; -1 in a game that is over and does not restart
    rewards: Array  # float32 [games, seats]
    done: Array  # bool [games]


class Snapshot(NamedTuple):
    """A copy of some of a batch's games, for `Batch.restore`."""

    game: Game
    states: Array


class Batch:
    """Games of one kind, each in a slot of its own. `make_batch` makes one.

    `final_scores` and `win_shares` are `[games, seats]`, and describe the last game to end in each slot.
    `scale` is float32 `[size]`: an observation times it is the float32 tensor.
    """

    def __init__(
        self,
        game: Game,
        size: int,
        *,
        seed: int | None = None,
        illegal: str = "raise",
        restart: bool = True,
        observe: bool = True,
        threads: int = 1,
        dtype: DTypeLike = "float32",
    ) -> None:
        one_of("illegal", illegal, ("raise", "forfeit"))
        self.game = game
        dtype, self.scale = _tensor_type(game, dtype)
        self.size = size = whole_number("size", size, 1, MAX_SIZE)
        self.final_scores = np.zeros((size, game.players), np.int64)
        self.win_shares = np.zeros((size, game.players), np.float64)
        self._seed = None if seed is None else whole_number("seed", seed, 0)
        self._illegal, self._restart = illegal, bool(restart)
        self._states = game.fresh_states(size)
        self._started = False
        self._step = Step(
            np.zeros((size, game.layout.size if observe else 0), dtype),
            np.zeros((size, game.actions), np.int8),
            np.zeros(size, np.int64),
            np.zeros((size, game.players), np.float32),
            np.zeros(size, np.bool_),
        )
        self._everyone = np.ones(size, np.bool_)
        edges = np.linspace(0, size, min(whole_number("threads", threads, 1, 1024), size) + 1).astype(int)
        staged = dtype == np.float32 and self._step.observation.nbytes > CACHED_BYTES
        self._parts = [
            (slice(low, high), (game.scratch(), np.zeros(game.layout.size, dtype) if staged else None))
            for low, high in pairwise(edges.tolist())
        ]

    def reset(
        self, *, seed: int | None = None, deals: ArrayLike | None = None, out: Array | None = None
    ) -> Step:
        """Start every game afresh.

        Args:
            seed: By default, the last one given.
            deals: For each slot, the number of its deal under the seed. By default, the slot's own number.
            out: An array to write the observations into, contiguous and of their shape and type.
        """
        step = self._writing_to(out)
        numbers = np.arange(self.size) if deals is None else self._integers("deals", deals)
        if (numbers < 0).any():
            raise InputError("deals are numbered from 0")
        keys = deal_keys(self._seed if seed is None else seed, numbers)
        self._seed = self._seed if seed is None else int(seed)
        self._states = self.game.fresh_states(self.size)
        self._states["key"] = keys  # the step that describes a game first rolls what it is waiting for
        self._started = True
        return self._describe(step)

    def step(self, actions: ArrayLike, *, active: ArrayLike | None = None, out: Array | None = None) -> Step:
        """Play one action in each game.

        Args:
            actions: An integer for each slot, for the seat to move.
            active: A boolean for each slot. Where it is false the game waits.
            out: An array to write the observations into, contiguous and of their shape and type.
        """
        self._check_started()
        moves, step = self._integers("actions", actions), self._writing_to(out)
        moving = self._everyone if active is None else np.ascontiguousarray(active, np.bool_)
        if moving.shape != (self.size,):
            raise InputError(f"active must have shape ({self.size},), not {moving.shape}")
        if not self._restart and (self._states["player"] == OVER).all():
            raise IllegalMove("no move can be made: every game is over")
        if self._illegal == "raise":
            slot = self.game.engine.first_illegal(self._states, self.game.tables, moves, moving)
            if slot != NONE:
                try:
                    raise refusal(self.game, self._states[slot], int(moves[slot]))
                except IllegalMove as error:
                    raise IllegalMove(f"game {slot}: {error}") from None
        return self._advance(moves, moving, step)

    def views(self, slots: ArrayLike | None = None, seats: ArrayLike | None = None) -> Views:
        """What `seats[i]` knows in `slots[i]`.

        Args:
            slots: The games to look at. By default, every slot.
            seats: A viewer for each. By default, the seat that is to move.
        """
        rows = self._slots(slots)
        viewers = np.maximum(self._states["player"][rows], 0) if seats is None else np.asarray(seats)
        if viewers.shape != rows.shape or not _within(viewers, self.game.players):
            raise InputError(f"seats must hold a seat from 0 to {self.game.players - 1} for each slot")
        return views_of(self.game, self._states, rows, viewers)

    def scores(self) -> Array:
        """int64 `[games, seats]`: the scores in the games now being played."""
        self._check_started()
        scores = np.empty((self.size, self.game.players), np.int64)
        self.game.engine.scores(self._states, scores)
        return scores

    def state(self) -> Array:
        """float32 `[games, size]`, secrets included, for centralised critics."""
        self._check_started()
        return state_tensor(self.game, self._states)

    def position(self, slot: int) -> Position:
        """A copy of one game.

        Args:
            slot: Which game.
        """
        return Position(self.game, self.snapshot([slot]).states)

    def record(self, slot: int, names: Sequence[str] | None = None) -> dict[str, Any]:
        """The record of the game now in a slot. Use `restart=False` to keep finished games.

        Args:
            slot: Which game.
            names: Who sat in each seat.
        """
        return self.position(slot).record(names)

    def snapshot(self, slots: ArrayLike | None = None) -> Snapshot:
        """A copy of some games, for `restore`.

        Args:
            slots: The games to copy. By default, every slot.
        """
        return Snapshot(self.game, copy_records(self._states, self._slots(slots)))

    def restore(self, snapshot: Snapshot, slots: ArrayLike | None = None) -> Step:
        """Put a snapshot's games into this batch. They continue as they would have.

        Args:
            snapshot: From any batch of the same game, players and options.
            slots: Where each goes. By default, every slot.
        """
        self.game.check_same(snapshot.game, "the snapshot")
        rows = np.arange(self.size) if slots is None else self._slots(slots)
        if len(snapshot.states) != len(rows):
            raise InputError(f"the snapshot holds {len(snapshot.states)} games, for {len(rows)} slots")
        put_records(self._states, rows, snapshot.states)
        self._started = True
        return self._describe(self._step)

    def _writing_to(self, out: Array | None) -> Step:
        if out is None:
            return self._step
        own = self._step.observation
        if not (isinstance(out, np.ndarray) and (out.shape, out.dtype) == (own.shape, own.dtype)):
            found = f"{out.dtype} {out.shape}" if isinstance(out, np.ndarray) else f"a {type(out).__name__}"
            raise InputError(f"out must be a numpy array of {own.dtype} {own.shape}, not {found}")
        if not out.flags.carray:
            raise InputError(
                "out must be writable, aligned and contiguous, as buffer[t] is and buffer[:, t] is not"
            )
        return Step(out, *self._step[1:])

    def _describe(self, step: Step) -> Step:
        return self._advance(np.zeros(self.size, np.int64), ~self._everyone, step)

    def _advance(self, actions: Array, active: Array, step: Step) -> Step:
        states, tables = self._states, self.game.tables
        observation = step.observation if step.observation.size else None
        outputs = (observation, *step[1:], self.final_scores, self.win_shares)
        if len(self._parts) == 1:
            self.game.engine.step(
                states, tables, *self._parts[0][1], actions, active, self._restart, *outputs
            )
        else:
            calls = [
                (
                    states[part],
                    tables,
                    *scratch,
                    actions[part],
                    active[part],
                    self._restart,
                    *(out if out is None else out[part] for out in outputs),
                )
                for part, scratch in self._parts
            ]
            run_together(self.game.engine.step, calls)
        return step

    def _check_started(self) -> None:
        if not self._started:
            raise RuntimeError("call reset() before using the batch")

    def _integers(self, what: str, values: ArrayLike) -> Array:
        array = np.asarray(values)
        if array.shape != (self.size,):
            raise InputError(f"{what} must have shape ({self.size},), one for each game, not {array.shape}")
        if array.dtype.kind not in "iu":
            raise InputError(f"{what} must be integers, not {array.dtype}")
        return np.ascontiguousarray(array, np.int64)

    def _slots(self, slots: ArrayLike | None) -> Array:
        self._check_started()
        rows = np.arange(self.size) if slots is None else np.asarray(slots)
        if rows.ndim != 1 or not _within(rows, self.size):
            raise InputError(f"slots must be a list of whole numbers from 0 to {self.size - 1}")
        return rows.astype(np.int64, copy=False)


def _tensor_type(game: Game, dtype: DTypeLike) -> tuple[np.dtype[Any], Array]:
    """The type of a batch's observations, and what turns them into the float32 tensor."""
    try:
        kind = np.dtype(dtype)
    except (TypeError, ValueError, SyntaxError):
        kind = np.dtype(object)
    if kind == np.float32:
        return kind, game.layout.scale()
    if kind != np.int8:
        raise InputError(f"unknown dtype {brief(dtype)} (use float32, int8)")
    if game.scale is None:
        options = ", ".join(game.stored_options())
        raise InputError(
            f"{game.title} has no int8 tensor{f' with this {options}' if options else ''}: use float32"
        )
    return kind, game.scale.copy()


def _within(values: Array, limit: int) -> bool:
    return not values.size or bool(values.dtype.kind in "iu" and values.min() >= 0 and values.max() < limit)


def make_batch(
    game: str,
    size: int = 1024,
    *,
    seed: int | None = None,
    illegal: str = "raise",
    restart: bool = True,
    observe: bool = True,
    threads: int = 1,
    dtype: DTypeLike = "float32",
    **options: Any,
) -> Batch:
    """Many games of one kind, stepped together.

    Args:
        game: The game's id.
        size: The number of slots, up to 4,194,304.
        seed: A slot's deals depend only on this and on the slot's number. None takes one from the system.
        illegal: What an illegal move does: "raise" an error, or "forfeit" the game.
        restart: If false, a finished game stays in its slot, `done`, and its action is ignored.
        observe: If false, the tensor is skipped, for code that works from views.
        threads: Splits each step over this many threads, with the same results.
        dtype: "float32", or "int8" for whole numbers, which `batch.scale` turns into the float32 tensor.
        **options: `players`, `reward` and the game's own.
    """
    return Batch(
        make_game(game, **options),
        size,
        seed=seed,
        illegal=illegal,
        restart=restart,
        observe=observe,
        threads=threads,
        dtype=dtype,
    )
