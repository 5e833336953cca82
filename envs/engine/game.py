"""All that the adapters, bots and trainers know about a game."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tatemae.envs.compile.kernel import Direct, specialise
from tatemae.envs.compile.planes import Layout
from tatemae.envs.engine.dice import DICE
from tatemae.envs.engine.options import Options
from tatemae.envs.engine.registry import Registered
from tatemae.envs.engine.secrets import Secrets
from tatemae.envs.engine.state import CHANCE, NONE, Array, blank, record_type
from tatemae.envs.errors import InputError, brief, one_of, whole_number
from tatemae.envs.files import validate

if TYPE_CHECKING:
    from tatemae.envs.engine.view import View

# One entry of a record's `events`.
Event = dict[str, Any]


class Game(Registered, ABC):
    """One game with its options fixed. It holds no position, so it can be shared freely.

    Args:
        players: How many sit at the table. None means `default_players`.
        reward: "win" or "score". None means `default_reward`.
        **options: Values for the fields of `options_class`.
    """

    id: ClassVar[str]  # its name in the registry, made from the next two

    # In lower case, such as sit_near_you.
    name: ClassVar[str]
    # It goes up with any change to the rules, the actions or the tensor.
    version: ClassVar[int] = 0
    # Its name in text for people.
    title: ClassVar[str]
    # The table sizes that it allows, up to 6.
    player_counts: ClassVar[range]
    default_players: ClassVar[int] = 4
    default_reward: ClassVar[str] = "win"
    simultaneous: ClassVar[bool] = False  # seats move in order, unseen until the last has moved
    notice: ClassVar[str] = ""  # what must be said wherever the game is presented
    parts: ClassVar[Mapping[str, str]] = {}  # the module of each optional `Part`, imported on first use

    # The model of its own options.
    options_class: ClassVar[type[Options]] = Options
    options: ClassVar[tuple[str, ...]] = ()  # the names of its fields
    reshaping_options: ClassVar[tuple[str, ...]] = ()  # those that change what actions and tensors mean
    unsaid_move: ClassVar[str] = ""  # a move that nobody says at a table, so a record may leave it out
    naming_verbs: ClassVar[tuple[str, ...]] = ()  # in a move's text, each is followed by a seat's number

    rules: ModuleType  # the kernels that `Rules` describes
    # Optional kernels, which `Recall` describes. They replay the past faster than `events` does.
    recall: ModuleType | None = None
    # What a seat hides, for counterfactuals, the readers and the analysis.
    secrets_class: ClassVar[type[Secrets]] = Secrets
    # The record of one game, from `record_type`.
    state_type: ClassVar[np.dtype[Any]]
    # The record of one chance event.
    outcome_type: ClassVar[np.dtype[Any]]
    # What `fill_setup` writes, with each field's numpy type.
    setup_fields: ClassVar[dict[str, Any]] = {}
    # The subclass of `View` that names its fields.
    view_class: ClassVar[type[View]]

    # How many actions there are.
    actions: int
    layout: Layout  # the observation tensor
    secrets_layout: Layout  # what `state()` adds to seat 0's tensor
    bounds: tuple[float, float] = (-1.0, 1.0)  # of the values in both
    scale: Array | None = None  # from `Layout.scale`, if `encode` can also write int8 whole numbers

    def __init_subclass__(cls) -> None:
        name = getattr(cls, "name", "")
        cls.id = f"{name}_v{cls.version}" if cls.version else name
        cls.options = tuple(cls.options_class.model_fields)

    @classmethod
    def check_option_names(cls, names: Iterable[str], *, besides: tuple[str, ...] = ()) -> None:
        """Refuse a name that is not among the game's options.

        Args:
            names: The names that a user gave.
            besides: Other names to allow.
        """
        for name in names:
            if name not in (known := (*besides, *cls.options)):
                raise InputError(
                    f"{cls.title} has no option {brief(name)} (it has {', '.join(known) or 'none'})"
                )

    def __init__(self, players: int | None = None, reward: str | None = None, **options: Any) -> None:
        self.check_option_names(options, besides=("players", "reward"))
        self.settings: Any = validate(self.options_class, options)  # the options' values
        counts = self.player_counts
        players = self.default_players if players is None else players
        self.players = whole_number(f"the number of players in {self.title}", players, counts[0], counts[-1])
        reward = self.default_reward if reward is None else reward
        one_of("reward", reward, ("win", "score"))
        self.reward = reward

    @abstractmethod
    def move_text(self, state: Any, action: int) -> str:
        """The text of any action in the action space, for the seat to move.

        Args:
            state: The game's record, which may be a view's.
            action: From 0 to `actions` - 1, legal or not.
        """

    @abstractmethod
    def parse_move(self, state: Any, text: str) -> int:
        """The action that a move's text names, legal or not, or InputError with the cause.

        Args:
            state: The game's record, which may be a view's.
            text: In lower case, with single spaces.
        """

    @abstractmethod
    def why_illegal(self, state: Any, action: int) -> str:
        """The rule that an illegal action within the action space breaks.

        Args:
            state: The game's record, which may be a view's.
            action: One that `is_legal` refused.
        """

    @abstractmethod
    def parse_chance(self, state: Any, event: Event, outcome: Any) -> None:
        """Write a record's chance event into `outcome`, or raise InputError if it cannot happen now.

        Args:
            state: The game's full record.
            event: A dict with one key, as `events` writes it.
            outcome: A record of `outcome_type`, all zeros.
        """

    @abstractmethod
    def events(self, state: Any) -> list[Event]:
        """Everything that led to a full state, as a record's events, without any forfeit.

        Args:
            state: The game's full record.
        """

    def _move_texts(self, state: Any, actions: list[int]) -> list[str]:
        return [self.move_text(state, action) for action in actions]

    def fill_setup(self, setup: Any) -> None:
        """Write the `setup_fields`.

        Args:
            setup: The record that the kernels get as `setup`. The options are in `self.settings`.
        """

    def stored_options(self) -> dict[str, Any]:
        """The `options` that are not at their defaults, as JSON that the constructor accepts."""
        stored: dict[str, Any] = self.settings.model_dump(mode="json", exclude_defaults=True)
        return stored

    def differing_options(self, stored: Mapping[str, Any]) -> list[str]:
        """The options in which this game differs from another.

        Args:
            stored: The other's `stored_options()`.
        """
        own = self.stored_options()
        return [option for option in self.options if stored.get(option) != own.get(option)]

    @cached_property
    def engine(self) -> Any:
        return specialise("tatemae.envs.engine.loops", rules=self.rules)

    @cached_property
    def direct(self) -> Any:
        """The engine, for the calls that play one game."""
        return Direct(self.engine)

    @cached_property
    def secrets(self) -> Secrets:
        secrets = self.secrets_class(self)
        secrets._check()
        return secrets

    @cached_property
    def tables(self) -> Array:
        """The setup record that the kernels read, in an array of one."""
        fields = {"actions": "i8", "score_reward": "?", "fresh_state": self.state_type, **self.setup_fields}
        tables = blank(_interned(record_type(**fields)))
        setup = tables[0]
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
        """Games that wait for their first chance event.

        Args:
            size: How many.
        """
        states = blank(self.state_type, size)
        states[:] = self.tables["fresh_state"]
        return states

    def scratch(self) -> Array:
        """Room for the engine to roll chance in. Each thread needs its own."""
        return blank(_scratch_type(self.outcome_type))

    def spec(self) -> dict[str, Any]:
        """The arguments of `make_game` that give this game again, as JSON."""
        return {"name": self.id, "players": self.players, "reward": self.reward, **self.stored_options()}

    def check_same(self, other: Game, what: str) -> None:
        """Refuse something that belongs to another game, or to this one with another table.

        Args:
            other: The game that it belongs to.
            what: What the error calls it, such as "the record".
        """
        if (other.name, other.version) != (self.name, self.version):
            raise InputError(f"{what} is for {other.name}_v{other.version}, not {self.name}_v{self.version}")
        if other.players != self.players:
            raise InputError(f"{what} is for {other.players} players, not {self.players}")
        if differing := self.differing_options(other.stored_options()):
            raise InputError(f"{what} is for {self.other_options(differing)}")

    def other_options(self, differing: list[str]) -> str:
        """Words for a difference in these options: "another deck", or "other rules (years)".

        Args:
            differing: As `differing_options` gives them.
        """
        if reshaping := [option for option in differing if option in self.reshaping_options]:
            return f"another {reshaping[0]}"
        return f"other rules ({', '.join(differing)})"

    def __getstate__(self) -> dict[str, Any]:
        rebuilt = ("engine", "direct", "secrets", "tables")
        return {key: value for key, value in vars(self).items() if key not in rebuilt}

    def __deepcopy__(self, memo: dict[int, Any]) -> Game:
        return self

    def __repr__(self) -> str:
        return f"<{self.name}_v{self.version} for {self.players} players>"


@cache
def _interned(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """One object for equal types. At each call, numba would compare any other with it field by field."""
    return dtype


@cache
def _scratch_type(outcome: np.dtype[Any]) -> np.dtype[Any]:
    return record_type(dice=DICE, outcome=outcome)
