"""All that the adapters, bots and trainers know about a game."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tatemae.envs._core.dice import DICE
from tatemae.envs._core.errors import InputError, one_of, whole_number
from tatemae.envs._core.kernel import specialise
from tatemae.envs._core.planes import Layout
from tatemae.envs._core.secrets import Secrets
from tatemae.envs._core.state import CHANCE, NONE, Array, blank, record_type

if TYPE_CHECKING:
    from tatemae.envs._core.view import View

Event = dict[str, Any]


class Game(ABC):
    """One game with its options fixed. It holds no position, so it can be shared freely."""

    name: ClassVar[str]
    title: ClassVar[str]
    version: ClassVar[int] = 0
    player_counts: ClassVar[range]
    default_players: ClassVar[int] = 4
    simultaneous: ClassVar[bool] = False  # seats move in order, unseen until the last has moved
    notice: ClassVar[str] = ""  # what must be said wherever the game is presented
    options: ClassVar[tuple[str, ...]] = ()  # the constructor's keywords beside players and reward
    unsaid_move: ClassVar[str] = ""  # a move that nobody says at a table, so a record may leave it out
    naming_verbs: ClassVar[tuple[str, ...]] = ()  # in a move's text, each is followed by a seat's number

    rules: ModuleType  # the kernels that `Rules` describes
    recall: ModuleType  # those that `unwinding.Recall` describes
    secrets_class: ClassVar[type[Secrets]]
    state_type: ClassVar[np.dtype[Any]]
    outcome_type: ClassVar[np.dtype[Any]]
    setup_fields: ClassVar[dict[str, Any]] = {}
    view_class: ClassVar[type[View]]

    actions: int
    layout: Layout  # the observation tensor
    secrets_layout: Layout  # what `state()` adds to seat 0's tensor
    bounds: tuple[float, float] = (-1.0, 1.0)  # of the values in both

    def __init__(self, players: int | None = None, reward: str = "win") -> None:
        counts = self.player_counts
        players = self.default_players if players is None else players
        self.players = whole_number(f"the number of players in {self.title}", players, counts[0], counts[-1])
        one_of("reward", reward, ("win", "score"))
        self.reward = reward

    @abstractmethod
    def move_text(self, state: Any, action: int) -> str:
        """The text of any action in the action space, for the seat to move."""

    @abstractmethod
    def parse_move(self, state: Any, text: str) -> int:
        """The action that lower-case, single-spaced text names, or InputError with the cause."""

    @abstractmethod
    def why_illegal(self, state: Any, action: int) -> str:
        """The rule that an illegal action within the action space breaks."""

    @abstractmethod
    def parse_chance(self, state: Any, event: Event, outcome: Any) -> None:
        """Write a record's chance event into `outcome`, or raise InputError if it cannot happen now."""

    @abstractmethod
    def events(self, state: Any) -> list[Event]:
        """Everything that led to a full state, as a record's events, without any forfeit."""

    def fill_setup(self, setup: Any) -> None:  # noqa: B027
        """Write the `setup_fields`."""

    def stored_options(self) -> dict[str, Any]:
        """The `options` that are not at their defaults, as JSON that the constructor accepts."""
        return {}

    @cached_property
    def engine(self) -> Any:
        return specialise("tatemae.envs._core.engine", rules=self.rules)

    @cached_property
    def secrets(self) -> Secrets:
        return self.secrets_class(self)

    @cached_property
    def tables(self) -> Array:
        """The setup record that the kernels read, in an array of one."""
        fields = {"actions": "i8", "score_reward": "?", "fresh_state": self.state_type, **self.setup_fields}
        tables = blank(record_type(**fields))
        setup = tables.view(np.recarray)[0]
        setup.actions, setup.score_reward = self.actions, self.reward == "score"
        fresh = tables["fresh_state"]
        fresh["players"], fresh["player"], fresh["seat"], fresh["forfeiter"] = (
            self.players,
            CHANCE,
            NONE,
            NONE,
        )
        self.fill_setup(setup)
        self.engine.start(tables)
        return tables

    def fresh_states(self, size: int) -> Array:
        """Games that wait for their first chance event."""
        states = blank(self.state_type, size)
        states[:] = self.tables["fresh_state"]
        return states

    def scratch(self) -> Array:
        """Room for the engine to roll chance in. Each thread needs its own."""
        return blank(record_type(dice=DICE, outcome=self.outcome_type))

    def spec(self) -> dict[str, Any]:
        """The arguments of `make_game` that give this game again, as JSON."""
        return {"name": self.name, "players": self.players, "reward": self.reward, **self.stored_options()}

    def check_same(self, other: Game, what: str) -> None:
        """Refuse `what`, which belongs to `other`, unless that is this game with the same table."""
        if (other.name, other.version) != (self.name, self.version):
            raise InputError(f"{what} is for {other.name}_v{other.version}, not {self.name}_v{self.version}")
        if other.players != self.players:
            raise InputError(f"{what} is for {other.players} players, not {self.players}")
        for option in self.options:
            if other.stored_options().get(option) != self.stored_options().get(option):
                raise InputError(f"{what} is for another {option}")

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("engine", "secrets", "tables")}

    def __deepcopy__(self, memo: dict[int, Any]) -> Game:
        return self

    def __repr__(self) -> str:
        return f"<{self.name}_v{self.version} for {self.players} players>"
