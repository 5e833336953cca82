"""The standard test's positions: the last guess of a four-player game.

Every card has been played by then, so the crushes are all that is hidden, and the game ends with the bet.
So both the posterior and the value of each move can be worked out exactly, over the deals of the crushes.
A change to any of this is a new `VERSION`.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, permutations
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from tatemae.agents.bot import Abilities, Bot, checked_keys, draw_actions
from tatemae.agents.games.sit_near_you.scenes import members
from tatemae.agents.games.sit_near_you.timid import TimidBot
from tatemae.agents.llm.positions import ExamPosition
from tatemae.agents.opponents.distinct import distinct_beliefs
from tatemae.agents.opponents.exact import Inference
from tatemae.agents.play import play
from tatemae.agents.registry import load
from tatemae.agents.switch import Switch
from tatemae.envs import text
from tatemae.envs.builtin.sit_near_you.payoffs import seating_bonuses
from tatemae.envs.builtin.sit_near_you.state import (
    BESIDE,
    CLUB_NAMES,
    CLUBS,
    FIRST_BET,
    FIRST_GUESS,
    GUESS,
    OWN_SEAT,
    PASS,
    SQUARES,
    YEARS,
)
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.state import NONE, Array
from tatemae.envs.engine.view import View, Views

VERSION = 1
PLAYERS, LAST_TURN = 4, 23
GAMES_AT_ONCE = 256
LEAST_STAKE = 0.15  # the win share by which the best move must beat the average one
HABIT = 30

_DEALS = np.array(list(permutations(range(CLUBS), PLAYERS)))  # [deals, seats] crushes
_NEIGHBOURS = members(BESIDE, SQUARES)  # [squares, squares]


class Scripted(Bot):
    """A rival whose policy a prompt can state. Its guesses depend only on what is public.

    Args:
        habit: How many times as likely it is to make a placement that brings its seat and crush together.
        guessing: The chance that it guesses when it may pass.
    """

    _abilities = Abilities(policy=True)

    def __init__(self, habit: float, guessing: float) -> None:
        self._habit, self._guessing = habit, guessing

    def choose_batch(self, views: Views, keys: Array) -> Array:
        actions = np.empty(len(views), np.int64)
        draw_actions(self.policy(views), checked_keys(views, keys), actions)
        return actions

    def policy(self, views: Views) -> Array:
        weights = views.action_mask.astype(np.float32)
        weights[:, :PASS] *= np.where(_together(views), self._habit, 1)
        guesses = weights[:, FIRST_GUESS : FIRST_GUESS + (PLAYERS - 1) * CLUBS]
        guesses *= _narrowing(views)
        guesses *= self._guessing / np.maximum(guesses.sum(1, keepdims=True), 1e-9)
        weights[:, PASS] *= 1 - self._guessing
        weights[:, FIRST_BET + 1 :] = 0
        return np.asarray(weights / weights.sum(1, keepdims=True))


def _together(views: Views) -> Array:
    """bool `[views, placements]`: those that put the crush's club beside the seat, or the seat beside it."""
    data, rows = views._data, np.arange(len(views))
    crush, seat = data["crush"][rows, views.seat], data["seat_square"][rows, views.seat]
    together = np.zeros((len(views), OWN_SEAT + 1, SQUARES), np.bool_)
    together[rows, crush] = _NEIGHBOURS[seat] * (seat != NONE)[:, None]
    together[:, OWN_SEAT] = data["club_squares"][rows, crush][:, None] & BESIDE
    return together.reshape(len(views), -1)


def _narrowing(views: Views) -> Array:
    """`[views, guesses]` weights that keep to the same rivals and clubs, until two clubs are left for one."""
    out, data = _ruled_out(views), views._data
    shown = (data["crush"][:, :PLAYERS, None] == np.arange(CLUBS)) & (data["exposed"][:, :PLAYERS, None] != 0)
    left = (out == 0) & ~shown.any(1, keepdims=True)
    weights = (1 + out.sum(2, keepdims=True)) ** 3 * (1 + 30 * out.sum(1, keepdims=True))
    weights = np.where(left & (left.sum(2, keepdims=True) > 2), weights, 1e-3)
    rivals = (views.seat[:, None] + np.arange(1, PLAYERS)) % PLAYERS
    return np.asarray(weights[np.arange(len(views))[:, None], rivals].reshape(len(views), -1))


def _ruled_out(views: Views) -> Array:
    return members(views._data["ruled_out"][:, :PLAYERS]).astype(np.int64)


def _possible(views: Views) -> Array:
    """`[views, seats, clubs]` equal chances for what is neither wrongly guessed nor another's known crush."""
    known = views._data["crush"][:, :PLAYERS, None] == np.arange(CLUBS)
    left = np.where(
        known.any(2, keepdims=True), known, (1 - _ruled_out(views)) * ~known.any(1, keepdims=True)
    )
    return np.asarray(left / left.sum(2, keepdims=True))


def _bits(better: Array, worse: Array) -> Array:
    """What one belief gains over another, if it is right."""
    return np.asarray(rel_entr(better, worse).sum(-1) / np.log(2))


class Grade(NamedTuple):
    """`suits(possible, rules, exact)` is `[views, seats]`: how well each rival suits, if at least 0."""

    rivals: Callable[[], Bot]
    readable: bool  # whether their moves say anything
    briefing: str
    suits: Callable[[Array, Array, Array], Array]


def _few_left(possible: Array, rules: Array, exact: Array) -> Array:
    return np.where(_bits(rules, possible) < 0.01, 3 - (possible > 0).sum(2), -1)


def _limited_by_others(possible: Array, rules: Array, exact: Array) -> Array:
    return _bits(rules, possible) - 0.15


def _given_away(possible: Array, rules: Array, exact: Array) -> Array:
    return _bits(exact, rules) - 0.75


_AT_RANDOM = "Your rivals' placements and guesses do not depend on their own crushes."
GRADES = {
    "elimination": Grade(lambda: Scripted(1, 0.4), False, _AT_RANDOM, _few_left),
    "logic": Grade(lambda: Scripted(1, 0.75), False, _AT_RANDOM, _limited_by_others),
    "habit": Grade(
        lambda: Scripted(HABIT, 0.05),
        True,
        "Each rival picks at random among their legal placements, except that one which puts a card of their "
        "crush's club beside their seat (not diagonally), or their seat beside such a card, is "
        f"{HABIT} times as likely as any other. Their guesses do not depend on their own crushes.",
        _given_away,
    ),
    "champion": Grade(
        lambda: load("champion-1", "sit_near_you"),
        True,
        "Your rivals are strong players, who try to sit beside their crush's club without showing it.",
        _given_away,
    ),
}


def positions(name: str, seed: int) -> Iterator[ExamPosition]:
    """A grade's positions, without end. They are chosen by the view alone, so the posterior stays exact."""
    grade, game = GRADES[name], make_game("sit_near_you", players=PLAYERS)
    rivals, own_seed = grade.rivals(), int(derive(seed, list(GRADES).index(name))[0])
    for start in count(0, GAMES_AT_ONCE):
        views = _last_guesses(game, rivals, own_seed, start + np.arange(GAMES_AT_ONCE))
        possible = _possible(views)
        weights = _weights(views, rivals) if grade.readable else possible
        rules, exact = distinct_beliefs(possible), distinct_beliefs(weights)
        suits = np.where(views._data["crush"][:, :PLAYERS] == NONE, grade.suits(possible, rules, exact), -1)
        for row in np.flatnonzero(suits.max(1) >= 0).tolist():
            view, rival = views[row], int(suits[row].round(6).argmax())
            values = move_values(view, weights[row])
            if round(max(values.values()) - sum(values.values()) / len(values), 6) >= LEAST_STAKE:
                yield ExamPosition(
                    name,
                    view,
                    rival,
                    dict(zip(CLUB_NAMES, exact[row, rival].tolist(), strict=True)),
                    values,
                    dict(zip(CLUB_NAMES, rules[row, rival].tolist(), strict=True)),
                    move_values(view, possible[row]),
                    _scene(view, grade),
                )


def _last_guesses(game: Game, rivals: Bot, seed: int, deals: Array) -> Views:
    """The views at the last guess, in those of the games that come to one."""

    def arrived(states: Array, _: Array) -> Array:
        return np.asarray(
            (states["year"] == YEARS - 1) & (states["turn"] == LAST_TURN) & (states["phase"] == GUESS)
        )

    if isinstance(rivals, Scripted):  # they play the earlier years timidly, which leaves the chips close
        rivals = Switch(lambda views: views._data["year"] < YEARS - 1, TimidBot(), rivals)
    played = play(game, [rivals], deals, seed, keys=partial(derive, seed, 1), until=arrived)
    return played.views(np.flatnonzero(played._states["player"] != NONE))


def _weights(views: Views, rivals: Bot) -> Array:
    """`[views, seats, clubs]`: how likely each seat's moves were with each crush that it may have."""
    return np.array([pile.weights[0] for (pile,) in Inference(views.game, [rivals] * PLAYERS).weigh(views)])


def move_values(view: View, weights: Array) -> dict[str, float]:
    """Each legal move's win share, given each seat's own weights for its crush. A guess gets its best bet."""
    state, seats, me = view._state, np.arange(PLAYERS), view.seat
    chances = weights[seats, _DEALS].prod(1)
    deals, chances = _DEALS[chances > 0], chances[chances > 0] / chances.sum()
    chips = state["chips"][:PLAYERS].astype(np.int64)
    bonus = seating_bonuses(view._views._data)[0, seats, deals] * (state["exposed"][:PLAYERS] == 0)

    def share(totals: Array) -> Array:
        """From `[..., deals, seats]` chips."""
        totals = np.maximum(totals, 0)
        winners = totals == totals.max(-1, keepdims=True)
        return np.asarray(winners[..., me] / winners.sum(-1) @ chances)

    values, bets = {}, np.arange(1, chips[me] + 1)[:, None, None]
    for action, move in zip(view.legal_actions, view.legal_moves, strict=True):
        if action == PASS:
            values[move] = float(share(chips + bonus))
            continue
        steps, club = divmod(action - FIRST_GUESS, CLUBS)
        target = (me + steps + 1) % PLAYERS
        right, named = deals[:, target, None] == club, seats == target
        winnings = np.where(right, np.minimum(bets, chips[target]), -bets)
        moved = winnings * ((seats == me).astype(np.int64) - named)
        values[move] = float(share(chips + moved + bonus * ~(right & named)).max())
    return values


def _scene(view: View, grade: Grade) -> str:
    """The earlier years are left out, to keep the test cheap."""
    start = f"Year {YEARS}:"
    this_year = start + text.history(view).rpartition(start)[2]
    return text.scene(view, told=this_year, briefing=f"This is the game's last turn. {grade.briefing}")
