"""Two fixed beliefs about the crushes: the exact one from the rules alone, and the naive observer's."""

import numpy as np

from tatemae.agents.games.sit_near_you.scenes import members
from tatemae.agents.opponents.distinct import distinct_beliefs
from tatemae.envs.builtin.sit_near_you.state import CLUBS, DEAL, STATE
from tatemae.envs.engine.state import NONE, Array
from tatemae.envs.engine.view import View, Views
from tatemae.envs.errors import InputError

NAIVE_VERSION = 1
# The naive observer's weight for a club that is elsewhere, diagonal to a player's seat, beside it, or beside
# it by that player's choice. A change to these, or to what counts as a bluff, is a new version.
NAIVE_WEIGHTS = np.array([1, 2, 3, 20])


def rules_belief(views: View | Views, *, spectator: bool = False) -> Array:
    """The exact probability of each crush in Sit Near You, from the rules alone.

    Args:
        views: One view, for `[seats, clubs]`, or a batch, for `[views, seats, clubs]`.
        spectator: Do without the viewer's own crush.
    """
    if isinstance(views, View):
        return np.asarray(rules_belief(views._views, spectator=spectator)[0])
    if not isinstance(views, Views) or views._data.dtype != STATE:
        raise InputError("rules_belief takes a view of Sit Near You, or a batch's views")
    return exact_belief(views._data, views.game.players, None if spectator else views.seat)


def exact_belief(states: Array, players: int, viewer: Array | None) -> Array:
    """`[states, seats, clubs]`, for a seat in each state or for a spectator."""
    crush = states["crush"][:, :players].astype(np.int64)
    known = (states["exposed"][:, :players] != 0) | (states["phase"] == DEAL)[:, None]
    if viewer is not None:
        known |= np.arange(players) == viewer[:, None]
    allowed = np.where(known & (crush != NONE), 1 << crush % CLUBS, ~states["ruled_out"][:, :players])
    _, first, case = np.unique(
        allowed @ (1 << CLUBS * np.arange(players)), return_index=True, return_inverse=True
    )
    return np.asarray(distinct_beliefs(members(allowed[first]))[case])


def closeness(states: Array) -> Array:
    """`[states, seats, clubs]` indices into NAIVE_WEIGHTS."""
    chosen, beside, corners = (members(states[field]) for field in ("chosen", "beside", "corners"))
    return np.where(beside, chosen + np.uint8(2), corners)


def naive_belief(states: Array, players: int, viewer: Array | None = None) -> Array:
    """`[states, seats, clubs]`. Like `heuristic`, it takes each rival by themselves."""
    crushes = states["crush"][:, :players, None] == np.arange(CLUBS)
    known = states["exposed"][:, :players, None] != 0
    if viewer is not None:
        known |= (np.arange(players) == viewer[:, None])[..., None]
    possible = ~members(states["ruled_out"][:, :players]) & ~(crushes & known).any(1, keepdims=True)
    weights = np.where(known, crushes, NAIVE_WEIGHTS[closeness(states)[:, :players]] * possible)
    return np.asarray(weights / weights.sum(2, keepdims=True))
