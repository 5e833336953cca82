"""What every model of an opponent has in common.

Each of a player's turns poses a question, with a few *options*: which is their secret, or which card will
they pick? A model is shown what was public, and adds a *term* to the log-probability of each option.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from tatemae.agents.opponents.cases import Columns, descriptors_for
from tatemae.envs.engine.state import Array, copy_records
from tatemae.envs.engine.view import Views


@dataclass(frozen=True)
class PublicTurns:
    """Turns as a spectator saw them. A *run* is one player's under one secret, together and in order."""

    game: str
    scenes: Array  # [turns] the game's records of them
    prior: Array  # [turns, options] weights from the rules alone
    opens: Array  # [turns] whether the turn starts a run
    rival: Array  # [turns] whose it is, for a model of several players
    advice: Array | None = None  # [turns, options] the reader's own policy in their place, if it has one

    @classmethod
    def of(cls, game: str, cases: Array) -> "PublicTurns":
        """From one player's `case_records`."""
        return cls(game, cases["scene"], cases["prior"], cases["opens"], 0 * cases["truth"])

    @cached_property
    def described(self) -> tuple[Columns, Columns]:
        """Their links and their facts."""
        return descriptors_for(self.game).describe(self.scenes)


class OpponentModel(Protocol):
    def terms(self, turns: PublicTurns) -> Array:
        """`[turns, options]`. A whole run's terms add up to the log of its posterior over its prior.

        That holds up to a constant for each run, and only for the options that the prior allows.
        """


class OnlineModel(OpponentModel, Protocol):
    """A model of several rivals, which learns as their games end."""

    def learn(self, turns: PublicTurns, truth: Array) -> None:
        """`truth` is `[turns]`: the true option."""

    def trust(self) -> Array:
        """`[rivals]` from 0 to 1: how far to rely on what it has learnt of each."""


def weigh_seats(model: OpponentModel, views: Views, prior: Array, rivals: Array | int = 0) -> Array:
    """`[views, seats, options]`: the prior, times the likelihood of the turns that each view shows.

    Each seat is taken by itself, and its weights do not add up to 1. `rivals` is `[views, seats]`.
    """
    view, seat, scenes = descriptors_for(views.game.id).sightings(views)
    run = view * views.game.players + seat
    unsure = np.flatnonzero(np.count_nonzero(prior[view, seat], axis=1) > 1)
    rows = unsure[np.argsort(run[unsure], kind="stable")]
    whose, opens = (view[rows], seat[rows]), np.diff(run[rows], prepend=-1) != 0
    rival = np.broadcast_to(rivals, prior.shape[:2])[whose]
    turns = PublicTurns(views.game.id, copy_records(scenes, rows), prior[whose], opens, rival)
    totals = np.where(prior > 0, 0, -np.inf)
    np.add.at(totals, whose, model.terms(turns))
    return np.asarray(prior * np.exp(totals - totals.max(2, keepdims=True)))
