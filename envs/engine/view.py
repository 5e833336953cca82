"""What one seat knows. A view is a copy of the state with the secrets erased."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from tatemae.envs.engine import counterfactuals, display
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.moves import is_action, refusal, to_action
from tatemae.envs.engine.position import Position, sample_states, scores_of, winners_of
from tatemae.envs.engine.state import Array, copy_records, join_records, same_records
from tatemae.envs.errors import IllegalMove, InputError, whole_number


class Views:
    """The views of many seats in one game's batch. `views[i]` is a `View`.

    `action_mask` is int8 `[views, actions]`, and `seat` is `[views]`.
    """

    def __init__(self, game: Game, data: Array, action_mask: Array) -> None:
        self.game = game
        self.action_mask = action_mask
        self._data = data

    @classmethod
    def of(cls, views: View | Iterable[View]) -> Views:
        """Views of one game, with the same players and options, as one batch.

        Args:
            views: One view, an iterable of them, or a batch, which is returned as it is.
        """
        if isinstance(views, Views | View):
            return views._views if isinstance(views, View) else views
        listed = list(views) if isinstance(views, Iterable) else []
        if not listed or not all(isinstance(view, View) for view in listed):
            raise InputError("expected one or more views, such as env.unwrapped.view(agent)")
        game = listed[0].game
        for number, view in enumerate(listed):
            if view.game is not game:
                game.check_same(view.game, f"view {number}")
        masks = np.stack([view.action_mask for view in listed])
        return cls(game, join_records([view._views._data for view in listed]), masks)

    @property
    def seat(self) -> Array:
        return self._data["seat"].astype(np.int64)

    def __len__(self) -> int:
        return len(self._data)

    def __getitem__(self, row: int) -> View:
        return self.game.view_class(self.select(np.array([row])))

    def __iter__(self) -> Iterator[View]:
        game, data, masks = self.game, self._data, self.action_mask
        for row in range(len(data)):
            rows = slice(row, row + 1)
            yield game.view_class(Views(game, copy_records(data, rows), masks[rows].copy()))

    def __repr__(self) -> str:
        return f"<Views of {self.game.title}, {self.game.players} players: {len(self):,} in all>"

    def select(self, rows: Array) -> Views:
        """Some of the views, as a copy.

        Args:
            rows: An array of indices, or a boolean mask.
        """
        return Views(self.game, copy_records(self._data, rows), self.action_mask[rows])

    def redrawn(self, keys: Array) -> Views:
        """The views with each viewer's own crush or card replaced by another that is still possible.

        A secret that everyone knows stays as it is.

        Args:
            keys: A uint64 for each view, which fixes its draw.
        """
        return Views(self.game, counterfactuals.redrawn(self, keys), self.action_mask)


def views_of(game: Game, states: Array, slots: Array, seats: Array) -> Views:
    """What `seats[i]` knows of `states[slots[i]]`. Both must be in range."""
    data = np.empty(len(slots), game.state_type)
    mask = np.empty((len(slots), game.actions), np.int8)
    game.engine.views(states, game.tables, slots.astype(np.int64), seats.astype(np.int64), data, mask)
    return Views(game, data, mask)


def round_views(game: Game, states: Array) -> Views:
    """Each seat's view of the one state in an array, as it is on that seat's turn of a simultaneous round."""
    data, masks = np.ndarray(game.players, game.state_type), np.empty((game.players, game.actions), np.int8)
    game.direct.view_round(states, game.tables, data, masks)
    return Views(game, data, masks)


def encode(views: View | Views) -> Array:
    """The observation tensor: float32 `[size]` for one view, `[views, size]` for many.

    Args:
        views: One view, or a batch of them.
    """
    if isinstance(views, View):
        return np.asarray(encode(views._views)[0])
    out = np.empty((len(views), views.game.layout.size), np.float32)
    views.game.engine.encode(views._data, views.game.tables, out)
    return out


class View:
    """The whole game so far, as one seat saw it.

    Each game's subclass adds its own fields, which it reads from `self._state`: the game's record, with the
    secrets erased. A view prints as text, and a notebook draws it.
    """

    def __init__(self, views: Views) -> None:
        self.game = views.game
        self._views = views

    @staticmethod
    def _of(game: Game, states: Array, seat: int) -> View:
        """What a seat knows of the one state in an array."""
        data, mask = np.ndarray(1, game.state_type), np.empty((1, game.actions), np.int8)
        game.direct.view_one(states, game.tables, int(seat), data, mask)
        return game.view_class(Views(game, data, mask))

    @staticmethod
    def _unerased(game: Game, states: Array) -> View:
        """The one state in an array, with all its secrets. It is nobody's view, so its `seat` is NONE."""
        return game.view_class(Views(game, copy_records(states), np.zeros((1, game.actions), np.int8)))

    @property
    def _state(self) -> Any:
        """The game's record, with the secrets erased. A game's subclass reads its fields from this."""
        return self._views._data[0]

    @property
    def seat(self) -> int:
        """Whose view this is."""
        seat: int = self._views._data["seat"].item()
        return seat

    @property
    def players(self) -> int:
        return self.game.players

    @property
    def player(self) -> int | None:
        """The seat to move, or None if nobody is."""
        player: int = self._views._data["player"].item()
        return player if player >= 0 else None

    @property
    def scores(self) -> tuple[int, ...]:
        """Each seat's score so far."""
        return scores_of(self.game, self._views._data)

    @property
    def winners(self) -> tuple[int, ...] | None:
        """The seats that share the win, or None before the end."""
        return winners_of(self._state)

    @property
    def action_mask(self) -> Array:
        """int8 `[actions]`, all zeros unless this seat is to move."""
        return np.asarray(self._views.action_mask[0])

    @property
    def legal_actions(self) -> list[int]:
        actions: list[int] = self._views.action_mask[0].nonzero()[0].tolist()
        return actions

    @property
    def legal_moves(self) -> list[str]:
        """The text of each of `legal_actions`."""
        return self.game._move_texts(self._state, self.legal_actions)

    def action(self, move: str | int) -> int:
        """The action for a legal move's text. Raises IllegalMove, with the cause, for any other.

        Args:
            move: Its text, such as "place tennis b3", or the action itself.
        """
        if is_action(self.game, move) and self._views.action_mask[0, int(move)]:
            return int(move)
        if self.player not in (self.seat, None):
            raise IllegalMove(f"player_{self.seat} cannot move: it is player_{self.player}'s turn")
        action = to_action(self.game, self._state, move)
        if not self.action_mask[action]:
            raise refusal(self.game, self._state, action)
        return action

    def move(self, action: int) -> str:
        """The text of a legal action.

        Args:
            action: One of `legal_actions`.
        """
        return self.game.move_text(self._state, self.action(action))

    def sample(self, seed: int) -> Position:
        """A full position that fits everything this seat knows, drawn with the deal's own probabilities.

        Args:
            seed: Fixes the secrets, and all later chance.
        """
        return Position(self.game, sample_states(self._views, derive(whole_number("seed", seed, 0))))

    def earlier(self, decision: int) -> View:
        """This seat's view just before a decision by any seat.

        Args:
            decision: Its number in the game, counted from 0, or back from -1.
        """
        return self._of(self.game, counterfactuals.earlier(self, decision), self.seat)

    def suppose(self, *, seat: int | None = None, **secrets: str | Sequence[str]) -> View:
        """The view that a seat would have now with other secrets, which must fit what is public.

        Args:
            seat: By default this one. For another seat, give all that it hides.
            **secrets: A `crush` or a `card` by name, or a `hand` as a list of cards.
        """
        seat = self.seat if seat is None else whole_number("a seat", seat, 0, self.players - 1)
        return self._of(self.game, counterfactuals.supposed(self, seat, secrets), seat)

    def __str__(self) -> str:
        return display.as_text(self)

    def __repr__(self) -> str:
        return f"<View: {display.headline(self)}>"

    def _repr_html_(self) -> str:
        return display.as_html(self)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, View)
            and (self.game is other.game or self.game.spec() == other.game.spec())
            and same_records(self._views._data, other._views._data)
        )

    def __hash__(self) -> int:
        return hash(encode(self).tobytes())  # not the record itself, whose padding a copy does not keep
