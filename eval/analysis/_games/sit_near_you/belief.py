"""Two fixed beliefs about the crushes: the exact one from the rules alone, and the naive observer's."""

import numpy as np

from tatemae.envs._core.errors import InputError
from tatemae.envs._core.kernel import kernel
from tatemae.envs._core.state import NONE, Array
from tatemae.envs._core.view import View, Views
from tatemae.envs._games.sit_near_you.state import ALL_CLUBS, CLUBS, DEAL, STATE

NAIVE_VERSION = 1
# The naive observer's weight for a club that is elsewhere, diagonal to a player's seat, beside it, or beside
# it by that player's choice. A change to these, or to what counts as a bluff, is a new version.
NAIVE_WEIGHTS = np.array([1, 2, 3, 20])


def rules_belief(views: View | Views, *, spectator: bool = False) -> Array:
    """The exact probability of each crush in Sit Near You, from the rules alone.

    It is `[seats, clubs]` for one view and `[views, seats, clubs]` for many. A spectator does not know
    the viewer's own crush.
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
    cases, case = np.unique(allowed @ (1 << CLUBS * np.arange(players)), return_inverse=True)
    ways = np.zeros((len(cases), players, CLUBS))
    _count_ways(cases, ways)
    return np.asarray((ways / ways.sum(2, keepdims=True))[case])


@kernel
def _count_ways(cases: Array, ways: Array) -> None:
    """Count the deals of distinct crushes that give each seat each club. A case has 8 bits a seat."""
    players = ways.shape[1]
    for case in range(len(cases)):
        # By the set of clubs that the earlier seats hold: the ways to get there, and to go on from there.
        before, after = np.zeros((players + 1, ALL_CLUBS + 1)), np.zeros((players + 1, ALL_CLUBS + 1))
        before[0, 0] = 1
        for seat in range(players):
            for taken in range(ALL_CLUBS + 1):
                if before[seat, taken]:
                    for club in range(CLUBS):
                        if (cases[case] >> CLUBS * seat & ~taken) >> club & 1:
                            before[seat + 1, taken | 1 << club] += before[seat, taken]
        for seat in range(players - 1, -1, -1):
            for taken in range(ALL_CLUBS + 1):
                if before[seat, taken]:
                    for club in range(CLUBS):
                        if (cases[case] >> CLUBS * seat & ~taken) >> club & 1:
                            onward = after[seat + 1, taken | 1 << club] if seat < players - 1 else 1.0
                            after[seat, taken] += onward
                            ways[case, seat, club] += before[seat, taken] * onward


def members(sets: Array, size: int = CLUBS) -> Array:
    """Sets of bits as booleans, along a new last axis."""
    return np.asarray(sets[..., None] >> np.arange(size, dtype=np.uint8) & 1, np.bool_)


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
