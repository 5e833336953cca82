"""One game in progress, with all its secrets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tatemae.envs.engine import display
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Event, Game
from tatemae.envs.engine.moves import is_action, refusal, to_action
from tatemae.envs.engine.state import CHANCE, NONE, OVER, Array, blank, copy_records
from tatemae.envs.errors import IllegalMove, InputError, whole_number

if TYPE_CHECKING:
    from tatemae.envs.engine.view import View, Views

RECORD_FORMAT = 1


def deal_keys(seed: int | None, deals: int | Array) -> Array:
    """The keys of the numbered deals under a seed. Without a seed, they come from the system."""
    entropy = np.random.SeedSequence().generate_state(1, np.uint64)
    return derive(entropy if seed is None else whole_number("seed", seed, 0), 0, deals)


def state_tensor(game: Game, states: Array) -> Array:
    """float32 `[games, size]` for centralised critics: seat 0's tensor, then every secret."""
    out = np.zeros((len(states), game.layout.size + game.secrets_layout.size), np.float32)
    game.engine.encode_states(states, game.tables, game.layout.size, out)
    return out


class Position:
    """A game that search code can copy and play on. Chance resolves by itself after each move.

    It prints as text, and a notebook draws it, with every secret shown.
    """

    def __init__(self, game: Game, states: Array | None = None) -> None:
        self.game = game
        self._states = game.fresh_states(1) if states is None else states
        self._scratch = game.scratch()

    @property
    def _state(self) -> Any:
        return self._states[0]

    @property
    def player(self) -> int | None:
        """The seat to move, or None if nobody is."""
        player: int = self._states["player"].item()
        return player if player >= 0 else None

    @property
    def legal_actions(self) -> list[int]:
        return self.view(self.player or 0).legal_actions

    @property
    def scores(self) -> tuple[int, ...]:
        return scores_of(self.game, self._states)

    @property
    def winners(self) -> tuple[int, ...] | None:
        """The seats that share the win, or None before the end."""
        return winners_of(self._state)

    def copy(self) -> Position:
        """A copy that continues just as this one would."""
        twin = object.__new__(Position)
        twin.game, twin._scratch = self.game, copy_records(self._scratch)
        twin._states = copy_records(self._states)
        return twin

    def view(self, seat: int) -> View:
        """What one seat knows.

        Args:
            seat: Its number, from 0.
        """
        seat = whole_number("a seat", seat, 0, self.game.players - 1)
        return self.game.view_class._of(self.game, self._states, seat)

    def play(self, move: int | str) -> Array:
        """Make a move, and return each seat's reward.

        Args:
            move: An action, or a move's text.
        """
        return self._play(move, roll=True)

    def record(self, names: Sequence[str] | None = None) -> dict[str, Any]:
        """The game so far.

        Args:
            names: Who sat in each seat.
        """
        game, state = self.game, self._state
        record = {
            "format": RECORD_FORMAT,
            "game": game.name,
            "version": game.version,
            "players": game.players,
        }
        if names is not None:
            if len(names) != game.players:
                raise InputError(f"{len(names)} names were given for {game.players} players")
            record["names"] = list(names)
        forfeit = [] if state.forfeiter == NONE else [{"forfeit": int(state.forfeiter)}]
        options = game.stored_options()
        record |= {"deck": options.pop("deck")} if "deck" in options else {}  # it has a key of its own
        record |= {"options": options} if options else {}
        record |= {"events": game.events(state) + forfeit}
        if self.winners is not None:
            record["result"] = {"scores": list(self.scores), "winners": list(self.winners)}
        return record

    def __str__(self) -> str:
        return display.as_text(self._revealed())

    def __repr__(self) -> str:
        return f"<Position: {display.headline(self._revealed())}>"

    def _repr_html_(self) -> str:
        return display.as_html(self._revealed())

    def _revealed(self) -> View:
        """A view with nothing erased."""
        return self.game.view_class._unerased(self.game, self._states)

    def _play(self, move: Any, *, roll: bool) -> Array:
        game = self.game
        action = move if is_action(game, move) else to_action(game, self._state, move)
        rewards = np.empty(game.players, np.float64)
        if game.direct.step_one(self._states, game.tables, self._scratch, action, rewards, roll) < OVER:
            raise refusal(game, self._state, action)
        return rewards

    def _deal(self, keys: Array) -> None:
        """Take all later chance from `keys[0]`, and roll any that is pending."""
        self.game.engine.deal(self._states, self.game.tables, self._scratch, keys)

    def _apply_chance(self, event: Event) -> None:
        if self._state.player != CHANCE:
            now = "the game is over" if self.player is None else f"it is player_{self.player}'s turn"
            raise InputError(f"no cards can be dealt or drawn: {now}")
        scratch = self.game.scratch()
        self.game.parse_chance(self._state, event, scratch["outcome"][0])
        self.game.engine.apply_chance(self._states, self.game.tables, scratch)

    def _forfeit(self, seat: int) -> Array:
        """End the game against a seat, and return each seat's reward."""
        game = self.game
        seat = whole_number("the seat that forfeits", seat, 0, game.players - 1)
        if self._state.player == OVER:
            raise IllegalMove(f"player_{seat} cannot forfeit: the game is over")
        before = np.array(self.scores)
        game.engine.forfeit_seats(self._states, np.array([0]), np.array([seat]))
        if game.reward == "score":
            change = np.array(self.scores) - before
            return np.asarray(change - change.mean())
        return np.where(np.arange(game.players) == seat, -1, 1 / (game.players - 1)) / (game.players - 1)


def sample_states(views: Views, keys: Array) -> Array:
    """For each view and uint64 key, a full state that fits the view."""
    game = views.game
    states = blank(game.state_type, len(views))
    game.engine.sample(views._data, game.tables, game.scratch(), keys, states)
    return states


def scores_of(game: Game, states: Array) -> tuple[int, ...]:
    """The scores in the one state of an array."""
    scores = np.empty((1, game.players), np.int64)
    game.engine.scores(states, scores)
    return tuple(scores[0].tolist())


def winners_of(state: Any) -> tuple[int, ...] | None:
    if state.player != OVER:
        return None
    return tuple(seat for seat in range(state.players) if state.winners >> seat & 1)
