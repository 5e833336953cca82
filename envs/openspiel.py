"""Importing this registers every game with OpenSpiel: `pyspiel.load_game("tatemae_sasanqua(players=3)")`.

Each die that a deal or a draw rolls is one chance node with equally likely outcomes.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from tatemae.envs import text
from tatemae.envs.compile.planes import Layout
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.options import toml_value
from tatemae.envs.engine.position import Position
from tatemae.envs.engine.registry import Entry, for_each_game, game_class, make_game
from tatemae.envs.engine.state import CHANCE, OVER
from tatemae.envs.engine.view import encode
from tatemae.envs.errors import IllegalMove, InputError, import_extra
from tatemae.envs.records.reading import MAX_EVENTS

__all__: list[str] = []

_pyspiel: Any = import_extra("pyspiel", "openspiel")

_MOST_SIDES = 127  # a scripted roll is an int8
_MOST_SCORE = float(1 << 15)  # a loose bound that holds for any game and deck


class _State(_pyspiel.State):  # type: ignore[misc]
    """OpenSpiel clones and serialises a state by copying and pickling its attributes."""

    def __init__(self, game: _Game) -> None:
        super().__init__(game)
        self._continue_from(Position(game.rules), [0.0] * game.rules.players)

    def _continue_from(self, position: Position, returns: list[float]) -> None:
        self._position, self._returns, self._rewards = position, returns, [0.0] * len(returns)
        self._rolls: list[int] = []  # so far, toward the pending chance event
        self._settle()

    def _settle(self) -> None:
        """Apply each chance event whose dice have all been rolled, and find the next die's sides."""
        game, states = self._position.game, self._position._states
        self._sides = 0
        while states["player"][0] == CHANCE and not self._sides:
            scratch = game.scratch()
            dice = scratch["dice"]
            dice["scripted"], dice["length"] = True, len(self._rolls)
            dice["script"][0, : len(self._rolls)] = self._rolls
            game.engine.roll_chance(states, game.tables, scratch)
            self._sides = int(dice["wanted"][0])
            if not self._sides:
                game.engine.apply_chance(states, game.tables, scratch)
                self._rolls = []
        self._player = int(states["player"][0])

    def current_player(self) -> int:
        others = {CHANCE: _pyspiel.PlayerId.CHANCE, OVER: _pyspiel.PlayerId.TERMINAL}
        return int(others.get(self._player, self._player))

    def is_terminal(self) -> bool:
        return self._player == OVER

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return [(side, 1 / self._sides) for side in range(self._sides)]

    def _legal_actions(self, player: int) -> list[int]:
        return self._position.view(player).legal_actions

    def _apply_action(self, action: int) -> None:
        if self._player != CHANCE:
            self._rewards = self._position._play(action, roll=False).tolist()
            self._returns = [sum(pair) for pair in zip(self._returns, self._rewards, strict=True)]
        elif 0 <= action < self._sides:
            self._rolls.append(action)
        else:
            raise IllegalMove(f"this chance node has outcomes 0 to {self._sides - 1}, not {action}")
        self._settle()

    def _action_to_string(self, player: int, action: int) -> str:
        if player == _pyspiel.PlayerId.CHANCE:
            return f"roll {action}"
        mover = self._position.copy()
        mover._states["player"] = player
        return mover.game.move_text(mover._state, action)

    def rewards(self) -> list[float]:
        return self._rewards.copy()

    def returns(self) -> list[float]:
        return self._returns.copy()

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> _State:
        """A state that the player cannot tell from this one. Its `history()` starts here."""
        other: _State = self.get_game().new_initial_state()
        other._continue_from(self._position.view(player).sample(int(sampler() * 2**53)), self.returns())
        other._rewards = self.rewards()
        return other

    def record(self) -> dict[str, Any]:
        """The game so far, as a Tatemae record."""
        return self._position.record()

    def view(self, player: int) -> Any:
        """What the player knows, for a Tatemae bot to choose from."""
        return self._position.view(player)

    def __str__(self) -> str:
        view = self._position._revealed()
        rolls = f"\nRolled so far: {self._rolls}" if self._rolls else ""
        return f"{text.history(view)}\n{text.situation(view)}{rolls}"


class _Observer:
    """With perfect recall, the string gains the history, and the tensor gains the view's own bytes."""

    def __init__(self, game: Game, perfect_recall: bool) -> None:
        self._recall = perfect_recall
        self._size = game.layout.size
        self._fields = [field for field in game.state_type.names or () if field != "options"]
        view_size = sum(game.state_type[field].itemsize for field in self._fields)
        layout = Layout(**game.layout.shapes, **({"view": view_size} if perfect_recall else {}))
        self.tensor = np.zeros(layout.size, np.float32)
        self.dict = layout.split(self.tensor)

    def set_from(self, state: _State, player: int) -> None:
        view = state.view(player)
        self.tensor[: self._size] = encode(view)
        if self._recall:
            raw = b"".join(view._views._data[field].tobytes() for field in self._fields)
            self.tensor[self._size :] = np.frombuffer(raw, np.int8) / 128

    def string_from(self, state: _State, player: int) -> str:
        view = state.view(player)
        return f"{text.history(view)}\n{text.situation(view)}" if self._recall else text.situation(view)


class _Game(_pyspiel.Game):  # type: ignore[misc]
    game_name: str

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        options = {key: _unescaped(value) for key, value in (params or {}).items() if value != ""}
        params = (params or {}) | {key: _escaped(value) for key, value in options.items()}
        listed = {key: toml_value(each) for key, each in options.items() if str(each).startswith("[")}
        self.rules = game = make_game(self.game_name, **options | listed)
        by_score = game.reward == "score"
        info = _pyspiel.GameInfo(
            num_distinct_actions=game.actions,
            max_chance_outcomes=_MOST_SIDES,
            num_players=game.players,
            min_utility=-_MOST_SCORE if by_score else -1 / (game.players - 1),
            max_utility=_MOST_SCORE if by_score else 1.0,
            utility_sum=0.0,
            max_game_length=MAX_EVENTS,
        )
        super().__init__(_game_type(self.game_name, by_score), info, params)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.get_parameters(),)

    def new_initial_state(self) -> _State:
        return _State(self)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> _Observer:
        kind = iig_obs_type or _pyspiel.IIGObservationType(perfect_recall=False)
        if params or not kind.public_info or kind.private_info != _pyspiel.PrivateInfoType.SINGLE_PLAYER:
            raise InputError(
                "an observer takes no parameters, and shows what is public and one seat's secrets"
            )
        return _Observer(self.rules, kind.perfect_recall)


def _escaped(value: Any) -> Any:
    """A stored game reads `name(key=value,...)`, with no quoting, so an odd path becomes a URL."""
    odd = isinstance(value, str) and re.search(r"[=,()|\n]|^(file:|[-+.\d]+$|true$|false$)", value, re.I)
    return f"file:{quote(value)}" if odd else value


def _unescaped(value: Any) -> Any:
    return (
        unquote(value.removeprefix("file:"))
        if isinstance(value, str) and value.startswith("file:")
        else value
    )


def _game_type(name: str, by_score: bool = False) -> Any:
    kind, types = game_class(name), _pyspiel.GameType
    default = make_game(name)
    return types(
        short_name=f"tatemae_{name}",
        long_name=kind.title,
        dynamics=types.Dynamics.SEQUENTIAL,
        chance_mode=types.ChanceMode.EXPLICIT_STOCHASTIC,
        information=types.Information.IMPERFECT_INFORMATION,
        utility=types.Utility.ZERO_SUM,
        reward_model=types.RewardModel.REWARDS if by_score else types.RewardModel.TERMINAL,
        max_num_players=kind.player_counts[-1],
        min_num_players=kind.player_counts[0],
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification={
            "players": default.players,
            "reward": default.reward,
            **{key: each if isinstance(each, int | float) else "" for key, each in default.settings},
        },
    )


def _register(game: Entry) -> None:
    try:
        game_type = _game_type(game.id)
    except InputError as error:
        warnings.warn(str(error), stacklevel=1)
        return
    # The class is kept in this module under its own name, where pickle looks for it.
    globals()[f"_{game.id}"] = kind = type(
        f"_{game.id}", (_Game,), {"game_name": game.id, "__module__": __name__}
    )
    _pyspiel.register_game(game_type, kind)


for_each_game(_register)
