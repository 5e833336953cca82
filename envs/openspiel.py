"""Importing this registers every game with OpenSpiel: `pyspiel.load_game("tatemae_sasanqua(players=3)")`.

Each die that a deal or a draw rolls is one chance node with equally likely outcomes.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable
from functools import cache, lru_cache
from operator import add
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
from tatemae.envs.engine.view import View, encode
from tatemae.envs.errors import IllegalMove, InputError, import_extra
from tatemae.envs.records.reading import MAX_EVENTS
from tatemae.migrations.openspiel_states import node_fields

__all__: list[str] = []

_pyspiel: Any = import_extra("pyspiel", "openspiel")

_MOST_SIDES = 127  # a scripted roll is an int8
_MOST_SCORE = float(1 << 15)  # a loose bound that holds for any game and deck
_KEPT_NUMBERS = 1 << 20  # in one tensor for each node that is remembered
_PLAYERS = {CHANCE: int(_pyspiel.PlayerId.CHANCE), OVER: int(_pyspiel.PlayerId.TERMINAL)}


class _Node:
    """A point in a game's tree. It never changes, so states share it, with all that it has been asked."""

    def __init__(
        self, position: Position, returns: list[float], rewards: list[float], rolls: list[int]
    ) -> None:
        """It applies each chance event whose dice have all been rolled, and finds the next die's sides."""
        game, states = position.game, position._states
        self.position, self.returns, self.rewards, self.sides = position, returns, rewards, 0
        while states["player"].item() == CHANCE and not self.sides:
            scratch = game.scratch()
            dice = scratch[0].dice
            dice.scripted, dice.length, dice.script[: len(rolls)] = True, len(rolls), rolls
            game.direct.roll_chance(states, game.tables, scratch)
            self.sides = int(dice.wanted)
            if not self.sides:
                game.direct.apply_chance(states, game.tables, scratch)
                rolls = []
        self.rolls = rolls  # so far, toward the pending chance event
        player = states["player"].item()
        self.player: int = _PLAYERS.get(player, player)
        self.answers: dict[tuple[Any, ...], Any] = {}
        self.child = _children(game.layout.size + states.itemsize)

    def after(self, action: int) -> _Node:
        position = self.position.copy()
        if not self.sides:
            rewards = position._play(action, roll=False).tolist()
            return _Node(position, [*map(add, self.returns, rewards)], rewards, [])
        if not 0 <= action < self.sides:
            raise IllegalMove(f"this chance node has outcomes 0 to {self.sides - 1}, not {action}")
        return _Node(position, self.returns, self.rewards, [*self.rolls, action])

    def __deepcopy__(self, memo: dict[int, Any]) -> _Node:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _Node, (self.position, self.returns, self.rewards, self.rolls)


@cache
def _children(tensor: int) -> Callable[[_Node, int], _Node]:
    """`_Node.after`, which remembers the latest nodes of games with a tensor of that size.

    The whole tree of Kuhn or Leduc poker fits, so a solver runs their rules only once.
    """
    return lru_cache(_KEPT_NUMBERS // tensor)(_Node.after)


def _kept(name: str) -> Callable[..., Any]:
    """OpenSpiel's own method, which gives a list or a string, asked only once at each node."""
    method = getattr(_pyspiel.State, name)

    def answer(state: _State, *player: int) -> Any:
        answers, question = state._node.answers, (name, *player)
        if question not in answers:
            answers[question] = method(state, *player)
        return answers[question][:]

    return answer


class _State(_pyspiel.State):  # type: ignore[misc]
    """OpenSpiel clones and serialises a state by copying and pickling its attributes."""

    def __init__(self, game: _Game) -> None:
        super().__init__(game)
        self._node = game.root

    # Each call through OpenSpiel's C++ comes back to Python several times, and that is most of the cost.
    legal_actions = _kept("legal_actions")
    legal_actions_mask = _kept("legal_actions_mask")
    information_state_string = _kept("information_state_string")
    information_state_tensor = _kept("information_state_tensor")
    observation_string = _kept("observation_string")
    observation_tensor = _kept("observation_tensor")

    def current_player(self) -> int:
        return self._node.player

    def is_terminal(self) -> bool:
        return self._node.player == _PLAYERS[OVER]

    def is_chance_node(self) -> bool:
        return self._node.sides > 0

    def chance_outcomes(self) -> list[tuple[int, float]]:
        sides = self._node.sides
        return [(side, 1 / sides) for side in range(sides)]

    def _legal_actions(self, player: int) -> list[int]:
        return self.view(player).legal_actions

    def _apply_action(self, action: int) -> None:
        self._node = self._node.child(self._node, action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player == _pyspiel.PlayerId.CHANCE:
            return f"roll {action}"
        mover = self._node.position.copy()
        mover._states["player"] = player
        return mover.game.move_text(mover._state, action)

    def rewards(self) -> list[float]:
        return self._node.rewards.copy()

    def returns(self) -> list[float]:
        return self._node.returns.copy()

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> _State:
        """A state that the player cannot tell from this one. Its `history()` starts here."""
        other: _State = self.get_game().new_initial_state()
        position = self.view(player).sample(int(sampler() * 2**53))
        other._node = _Node(position, self.returns(), self.rewards(), [])
        return other

    def record(self) -> dict[str, Any]:
        """The game so far, as a Tatemae record."""
        return self._node.position.record()

    def view(self, player: int) -> View:
        """What the player knows, for a Tatemae bot to choose from."""
        return self._node.position.view(player)

    def __str__(self) -> str:
        view = self._node.position._revealed()
        rolls = f"\nRolled so far: {self._node.rolls}" if self._node.rolls else ""
        return f"{text.history(view)}\n{text.situation(view)}{rolls}"

    def _open_stored(self, player: int) -> None:
        """A state that was serialised without a node lists its fields, of which `_player` is the last."""
        self._node = _Node(*node_fields(self.__dict__))

    _player = property(fset=_open_stored)


class _Observer:
    """With perfect recall, the string gains the history, and the tensor gains the view's own bytes."""

    def __init__(self, game: Game, perfect_recall: bool) -> None:
        self._recall = perfect_recall
        self._size = game.layout.size
        fields: Any = game.state_type.fields
        self._bytes = np.concatenate(
            [start + np.arange(kind.itemsize) for name, (kind, start) in fields.items() if name != "options"]
        )
        layout = Layout(**game.layout.shapes, **({"view": len(self._bytes)} if perfect_recall else {}))
        self.tensor = np.zeros(layout.size, np.float32)
        self.dict = layout.split(self.tensor)

    def set_from(self, state: _State, player: int) -> None:
        view = state.view(player)
        self.tensor[: self._size] = encode(view)
        if self._recall:
            self.tensor[self._size :] = np.frombuffer(view._views._data.tobytes(), np.int8)[self._bytes] / 128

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
        self.root = _Node(Position(game), [0.0] * game.players, [0.0] * game.players, [])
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
