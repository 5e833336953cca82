"""What an observer learns from, and what a game supplies in its `descriptors` module to be observed."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from tatemae.agents.opponents.behaviour import Part
from tatemae.envs.engine import parts
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import InputError

Columns = Mapping[str, Array]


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


class Descriptors(Protocol):
    PARTS: tuple[Part, ...]  # the choices for which a model of behaviour is tried

    def cases(self, game: Game, finals: Array) -> Cases:
        """From the last states of finished games."""

    def sightings(self, views: Views) -> Sightings: ...

    def describe(self, scenes: Array) -> tuple[Columns, Columns]:
        """The words in which a table can state a tell, as small whole numbers from 0.

        Links are `[scenes, options]`, how the turn relates to each option. Facts are `[scenes]`.
        """


DESCRIPTORS = parts.Part("descriptors", Descriptors, "tatemae.agents.games.{}.descriptors")


def descriptors_for(game: str) -> Descriptors:
    if (found := DESCRIPTORS.of(game)) is None:
        raise InputError(f"there is no learned reader for {game}")
    return found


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
