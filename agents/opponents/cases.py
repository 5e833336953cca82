"""What an observer learns from, and what a game supplies in its `descriptors` module to be observed."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from tatemae.envs.engine.game import Game
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import InputError

ANY_GAME = "any_game"  # the folder, beside the games' own, with the parts for a game that has none

Columns = Mapping[str, Array]
LEVELS = 48  # of a description of a choice: greater numbers share the last


class Cases(NamedTuple):
    """Which of some options is the true one, asked after each of a run of one player's turns.

    The options are secrets, or the cards that may be picked next. Each run lies together and in order.
    """

    turn: Array  # [turns] its place among all the turns of the games, in the order of play
    slot: Array  # [turns] which game
    seat: Array  # [turns]
    opens: Array  # [turns] whether the turn starts a run; evidence adds up along a run
    prior: Array  # [turns, options] from the rules alone; an option at 0 stays there for the run
    truth: Array  # [turns]
    scenes: Array  # [turns] records of what was public


class Sightings(NamedTuple):
    """The scenes that bear on what some views hide."""

    view: Array  # [scenes]
    seat: Array  # [scenes]
    scenes: Array


class Choices(NamedTuple):
    """Some choices, with their alternatives end to end. Descriptions are small whole numbers from 0.

    Whatever depends on the secret has an axis in front, for the secrets that were supposed.
    """

    row: Array  # [alternatives] which choice each belongs to, in order
    chosen: Array  # [alternatives] true for one of each choice
    context: list[Array]  # each [choices]
    features: list[Array]  # each [alternatives]
    base_rate: Array | None = None  # [alternatives] what the rules alone expect, if they favour any


class ChoiceKind(NamedTuple):
    """One of the choices that make up a turn."""

    name: str
    describe: Callable[[Array, Array], Choices]  # of scenes, and `[supposed, scenes]` secrets
    applies: Callable[[Array], Array] = lambda scenes: np.ones(len(scenes), np.bool_)
    is_question: bool = False  # the options are its own alternatives, so no description depends on them


class Descriptors(Protocol):
    """A game's part `descriptors`: the one description of a turn, which every model of an opponent reads."""

    PARTS: tuple[ChoiceKind, ...]  # the choices for which a model of behaviour is tried

    def cases(self, game: Game, finals: Array) -> Cases:
        """From the last states of finished games."""

    def sightings(self, views: Views) -> Sightings: ...

    def describe(self, scenes: Array) -> tuple[Columns, Columns]:
        """The words in which a table can state a tell, as small whole numbers from 0.

        Links are `[scenes, options]`, how the turn relates to each option. Facts are `[scenes]`.
        """


DESCRIPTORS = Part("descriptors", Descriptors, "tatemae.agents.games.{}.descriptors")


def descriptors_for(game: str) -> Descriptors:
    return DESCRIPTORS.of(game) or cast(Descriptors, import_module(DESCRIPTORS.home.format(ANY_GAME)))


def require_secrets(game: Game, what: str, own_part: object = None) -> None:
    """Refuse a game that neither names its secrets nor has a part of its own for the purpose."""
    if not (game.secrets.names or own_part):
        raise InputError(
            f"{what} needs to know what each seat's secret is, and {game.title} does not say: "
            "give it a secrets_class with a field and names"
        )


def as_records(columns: Columns) -> Array:
    """Arrays of one length as the fields of one array."""
    size = len(next(iter(columns.values())))
    records = np.zeros(size, [(name, part.dtype, part.shape[1:]) for name, part in columns.items()])
    for name, part in columns.items():
        records[name] = part
    return records


def case_records(cases: Cases, deals: Array, **more: Any) -> Array:
    """The cases as an observer takes them. `deals` has a key for each game, equal for one deal."""
    fields = {
        "deal": deals[cases.slot],
        "opens": cases.opens,
        "prior": cases.prior.astype(np.float32),
        "truth": cases.truth.astype(np.uint8),
        "scene": cases.scenes,
    }
    return as_records(fields | more)
