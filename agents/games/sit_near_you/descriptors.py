"""The words in which an observer can state a tell. None reads a hand or the player's own crush."""

import numpy as np

from tatemae.agents.games.sit_near_you.choices import PARTS as PARTS
from tatemae.agents.games.sit_near_you.scenes import (
    ACROSS,
    AFTER,
    BEFORE,
    BIT,
    COLUMN,
    DOWN,
    ROW,
    members,
    nearness,
    scenes_of,
)
from tatemae.agents.opponents.cases import Cases, Columns, Sightings
from tatemae.envs.builtin.sit_near_you.state import BESIDE, CLUBS, DIAGONAL, OWN_SEAT, PASSED
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import NONE, Array, copy_records
from tatemae.envs.engine.timeline import stand_ins
from tatemae.envs.engine.view import Views

_STEPS = abs(DOWN) + abs(ACROSS)
_DIRECTION = 3 * np.sign(DOWN) + np.sign(ACROSS) + 4
_SAME_ROW, _SAME_COLUMN = (DOWN == 0) @ BIT, (ACROSS == 0) @ BIT
# For each square, the sets of squares ever further from it.
_RINGS = np.stack([BESIDE, DIAGONAL, *((steps == _STEPS) @ BIT for steps in range(2, 9))], 1)


def cases(game: Game, finals: Array) -> Cases:
    """The player's crush, after each of their turns in a year until they are exposed.

    The prior is that of someone who is told all the other crushes.
    """
    scenes, slot = scenes_of(game, finals, np.zeros(len(finals), np.int64))
    order = np.lexsort((scenes["own_turn"], scenes["seat"], scenes["year"], slot))
    turn = order[scenes["exposed"][order] & 1 == 0]
    scenes, slot = copy_records(scenes, turn), slot[turn]
    seat, crushes = scenes["seat"].astype(np.int64), finals["shown"][slot, scenes["year"], : game.players]
    truth, clubs = crushes[np.arange(len(turn)), seat], np.arange(CLUBS)
    excluded = (crushes[..., None] == clubs).any(1) | members(scenes["ruled_out"][:, 0])
    possible = (truth[:, None] == clubs) | ~excluded
    prior = possible / possible.sum(1, keepdims=True)
    return Cases(turn, slot, seat, scenes["own_turn"] == 0, prior, truth, scenes)


def sightings(views: Views) -> Sightings:
    """This year's finished turns."""
    scenes, view = scenes_of(views.game, stand_ins(views), views._data["year"])
    return Sightings(view, scenes["seat"].astype(np.int64), scenes)


def describe(scenes: Array) -> tuple[Columns, Columns]:
    return _links(scenes), _facts(scenes)


def _links(scenes: Array) -> Columns:
    rows, clubs = np.arange(len(scenes))[:, None], np.arange(CLUBS, dtype=np.int8)
    card, named, square = (scenes[field][:, None] for field in ("card", "club", "square"))
    cards, seat_square = scenes["club_squares"], scenes["seat_square"][:, :1]
    before, after = (nearness(scenes["near"][:, when], rows, 0, clubs) for when in (BEFORE, AFTER))
    seat_after = np.where(card == OWN_SEAT, square, seat_square)
    target = np.maximum(scenes["offset"], 0)[:, None]
    about_target = np.where(
        scenes["ruled_out"][rows, target] >> clubs & 1,
        4,
        nearness(scenes["near"][:, AFTER], rows, target, clubs),
    )
    return {
        "the club itself": np.broadcast_to(clubs, cards.shape),
        "the card is the club": np.where(card == OWN_SEAT, 2, card == clubs),
        "steps from the club to the card": np.where(card == OWN_SEAT, CLUBS, (card - clubs) % CLUBS),
        "they name the club": np.where(named == NONE, 2, named == clubs),
        "steps from the club to the one named": np.where(named == NONE, CLUBS, (named - clubs) % CLUBS),
        "they named the club earlier": members(scenes["named"][:, 0]),
        "the square's distance to the club": _distance(square[:, 0], cards),
        "the club is in line with the square": (cards & _SAME_ROW[square] != 0)
        + 2 * (cards & _SAME_COLUMN[square] != 0),
        "the club's place around their seat": np.where(seat_square == NONE, 0, before + 1),
        "the club moves closer to their seat": after * (after != before),
        "their seat's distance to the club": np.where(
            seat_after == NONE, 0, _distance(seat_after[:, 0], cards | (card == clubs) * BIT[square]) + 1
        ),
        "the club's cards that they placed": np.bitwise_count(cards & scenes["placed_by"][:, :1]),
        "the club's cards not yet seen": scenes["unseen"],
        "the club's place around the one named": np.where(named == NONE, 0, about_target + 1),
    }


def _distance(squares: Array, cards: Array) -> Array:
    """`[turns, clubs]`: 1 for a card beside the square, 2 for a diagonal one, and so on; 0 for no card."""
    found = cards[..., None] & _RINGS[squares][:, None] != 0
    return np.asarray((found.argmax(2) + 1) * found.any(2))


def _facts(scenes: Array) -> Columns:
    square, own_turn, sits = scenes["square"], scenes["own_turn"], scenes["card"] == OWN_SEAT
    seat_square, empty, chips = scenes["seat_square"][:, 0], scenes["empty"], scenes["chips"][:, 0]
    rivals = scenes["seat_square"][:, 1:]
    guessed = scenes["offset"] > PASSED
    row, column = ROW[square], COLUMN[square]
    return {
        "players": scenes["players"],
        "seat number": scenes["seat"],
        "year": scenes["year"],
        "turn": own_turn,
        "chips": np.minimum(chips, 6),
        "card": scenes["card"],
        "before, at or after sitting down": np.where(seat_square == NONE, sits, 2),
        "turn of sitting down": sits * (own_turn + 1),
        "square sat on": sits * (square + 1),
        "square": square,
        "row": row,
        "column": column,
        "distance from the centre": (row - 2) ** 2 + (column - 2) ** 2,
        "empty squares before it": np.minimum(np.bitwise_count(empty & BIT[square] - 1), CLUBS),
        "empty squares after it": np.minimum(np.bitwise_count(empty >> square + 1), CLUBS),
        "empty squares beside it": np.bitwise_count(empty & BESIDE[square]),
        "a rival sits beside it": ((rivals != NONE) * BIT[rivals]).sum(1) & BESIDE[square] != 0,
        "distance from their seat": np.where(
            seat_square == NONE, 0, _distance(square, BIT[seat_square, None])[:, 0]
        ),
        "direction from their seat": np.where(seat_square == NONE, 4, _DIRECTION[square, seat_square]),
        "distance from their last card": (own_turn > 0) * _STEPS[square, scenes["last_square"]],
        "pass, free guess or forced guess": (scenes["offset"] >= PASSED) * (1 + guessed + scenes["forced"]),
        "whom they name": np.maximum(scenes["offset"], 0),
        "club named": scenes["club"] + 1,
        "bet": np.clip(scenes["bet"], 0, CLUBS),
        "they bet everything": guessed * (1 + (scenes["bet"] == chips)),
    }
