"""Every decision that led to some positions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from tatemae.envs.compile.kernel import specialise
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.moves import to_action
from tatemae.envs.engine.position import Position, sample_states
from tatemae.envs.engine.state import Array, blank, copy_records

if TYPE_CHECKING:
    from tatemae.envs.engine.view import Views

# A game with a state this small meets the same ones again and again, so their pasts are kept.
SMALL_STATE_BYTES, PASTS_KEPT = 64, 16_384


@dataclass(frozen=True)
class Timeline:
    """Decisions with all their secrets, game by game and in order."""

    game: Game
    slot: Array  # [decisions] which game
    states: Array  # [decisions] the full state before each
    actions: Array  # [decisions]

    @cached_property
    def seat(self) -> Array:
        return self.states["player"].astype(np.int64)

    @cached_property
    def order(self) -> Array:
        """How many decisions came before each in its game."""
        return np.arange(len(self.slot)) - np.searchsorted(self.slot, self.slot)

    def after(self, rows: Array) -> Array:
        """The full states just after some decisions, before any chance event."""
        states = copy_records(self.states, rows)
        _loops(self.game).apply_each(states, self.game.tables, self.actions[rows].astype(np.int64))
        return states


def unwind(game: Game, states: Array) -> Timeline:
    """The decisions that led to some full states."""
    return _by_events(game, states) if game.recall is None else _by_recall(game, states)


def _by_recall(game: Game, states: Array) -> Timeline:
    def write(size: int) -> tuple[int, Timeline]:
        rows = np.empty(size, np.int64), np.empty(size, game.state_type), np.empty(size, np.int64)
        count = _loops(game).unwind(states, game.tables, game.scratch(), blank(game.state_type), *rows)
        return count, Timeline(game, *rows)

    return write(write(0)[0])[1]


def _by_events(game: Game, states: Array) -> Timeline:
    keyless = copy_records(states)
    keyless["key"] = 0
    past_of = _kept_past if states.itemsize <= SMALL_STATE_BYTES else _past
    pasts = [past_of(game, state) for state in keyless.view(f"V{states.itemsize}").tolist()]
    slot = np.arange(len(states)).repeat([len(actions) for _, actions in pasts])
    earlier = np.frombuffer(bytearray().join(before for before, _ in pasts), game.state_type)
    earlier["key"] = states["key"][slot]
    return Timeline(
        game, slot, earlier, np.array([each for _, actions in pasts for each in actions], np.int64)
    )


def _past(game: Game, state: bytes) -> tuple[bytes, list[int]]:
    """Play a state's events again. Returns the states before its decisions, end to end, and their actions."""
    position, before, actions = Position(game), [], []
    for event in game.events(np.frombuffer(state, game.state_type)[0]):
        if "move" in event:
            before.append(position._states.tobytes())
            actions.append(to_action(game, position._state, event["move"]))
            position._play(actions[-1], roll=False)
        else:
            position._apply_chance(event)
    return b"".join(before), actions


_kept_past = lru_cache(PASTS_KEPT)(_past)


def stand_ins(views: Views) -> Array:
    """A full state for each view, so that it can be unwound. Its secrets are made up, and always the same."""
    return sample_states(views, np.zeros(len(views), np.uint64))


def _loops(game: Game) -> Any:
    recall = {} if game.recall is None else {"recall": game.recall}
    return specialise("tatemae.envs.engine.unwinding", rules=game.rules, **recall)
