"""The words in which the fitted observer can state a tell. None reads a hand or the player's own crush."""

import numpy as np

from tatemae.envs._core.state import NONE, Array
from tatemae.envs._games.sit_near_you.state import BESIDE, CLUBS, COPIES, DIAGONAL, OWN_SEAT, PASSED, SQUARES
from tatemae.eval.analysis._evidence import Question
from tatemae.eval.analysis._games.sit_near_you.belief import closeness, members
from tatemae.eval.analysis._games.sit_near_you.turns import Turns

_ROW, _COLUMN = np.divmod(np.arange(SQUARES), 5)
_DOWN, _ACROSS = _ROW[:, None] - _ROW, _COLUMN[:, None] - _COLUMN
_BITS = 1 << np.arange(SQUARES)
_STEPS = abs(_DOWN) + abs(_ACROSS)
_DIRECTION = 3 * np.sign(_DOWN) + np.sign(_ACROSS) + 4
_SAME_ROW, _SAME_COLUMN = (_DOWN == 0) @ _BITS, (_ACROSS == 0) @ _BITS
# For each square, the sets of squares ever further from it.
_RINGS = np.stack([BESIDE, DIAGONAL, *((steps == _STEPS) @ _BITS for steps in range(2, 9))], 1)


def crush_question(turns: Turns) -> Question:
    """The player's crush, after each of their turns in a year until they are exposed."""
    order = np.lexsort((turns.turn, turns.seat, turns.year, turns.slot))
    rows = order[turns.hidden[order]]
    candidates = turns.candidates[rows]
    return Question(
        decision=turns.decision[rows],
        opens=turns.own_turn[rows] == 0,
        step=turns.own_turn[rows],
        prior=candidates / candidates.sum(1, keepdims=True),
        truth=turns.crush[rows],
        payoff=turns.chips_to_come[rows],
        links={name: link[rows] for name, link in _links(turns).items()},
        facts={name: fact[rows] for name, fact in _facts(turns).items()},
    )


def _links(turns: Turns) -> dict[str, Array]:
    before, clubs = turns.before, np.arange(CLUBS)
    card, named, square = turns.card[:, None], turns.named[:, None], turns.square[:, None]
    cards = before["club_squares"]
    mine = cards & turns.own("placed_by")[:, None]
    near_before, near_after = closeness(before), closeness(turns.placed)
    seated = turns.own("seat_square")[:, None] != NONE
    seat_square = turns.own("seat_square", turns.placed)
    about_target = np.where(
        members(before["ruled_out"][turns.rows, turns.target]), 4, near_after[turns.rows, turns.target]
    )
    return {
        "the club itself": np.broadcast_to(clubs, cards.shape),
        "the card is the club": np.where(card == OWN_SEAT, 2, card == clubs),
        "steps from the club to the card": np.where(card == OWN_SEAT, CLUBS, (card - clubs) % CLUBS),
        "they name the club": np.where(named == NONE, 2, named == clubs),
        "steps from the club to the one named": np.where(named == NONE, CLUBS, (named - clubs) % CLUBS),
        "they named the club earlier": members(turns.own("named")),
        "the square's distance to the club": _distance(turns.square, cards),
        "the club is in line with the square": (cards & _SAME_ROW[square] != 0)
        + 2 * (cards & _SAME_COLUMN[square] != 0),
        "the club's place around their seat": np.where(seated, near_before[turns.rows, turns.seat] + 1, 0),
        "the club moves closer to their seat": near_after[turns.rows, turns.seat]
        * (near_after != near_before)[turns.rows, turns.seat],
        "their seat's distance to the club": np.where(
            seat_square[:, None] == NONE, 0, _distance(seat_square, turns.placed["club_squares"]) + 1
        ),
        "the club's cards that they placed": np.bitwise_count(mine),
        "the club's cards not yet seen": COPIES
        - np.bitwise_count(cards)
        - before["removed"][turns.rows, turns.year],
        "the club's place around the one named": np.where(named == NONE, 0, about_target + 1),
    }


def _distance(squares: Array, cards: Array) -> Array:
    """`[turns, clubs]`: 1 for a card beside the square, 2 for a diagonal one, and so on; 0 for no card."""
    found = cards[..., None] & _RINGS[squares][:, None] != 0
    return np.asarray((found.argmax(2) + 1) * found.any(2))


def _facts(turns: Turns) -> dict[str, Array]:
    before, square, sits = turns.before, turns.square, turns.card == OWN_SEAT
    seat_square, empty = turns.own("seat_square"), before["empty"]
    seats = np.where(before["seat_square"] == NONE, 0, _BITS[before["seat_square"]]).sum(1)
    previous = np.roll(square, turns.players)
    row, column = _ROW[square], _COLUMN[square]
    return {
        "players": np.full_like(square, turns.players),
        "seat number": turns.seat,
        "year": turns.year,
        "turn": turns.own_turn,
        "chips": np.minimum(turns.chips, 6),
        "card": turns.card,
        "before, at or after sitting down": np.where(seat_square == NONE, sits, 2),
        "turn of sitting down": sits * (turns.own_turn + 1),
        "square sat on": sits * (square + 1),
        "square": square,
        "row": row,
        "column": column,
        "distance from the centre": (row - 2) ** 2 + (column - 2) ** 2,
        "empty squares before it": np.minimum(np.bitwise_count(empty & _BITS[square] - 1), CLUBS),
        "empty squares after it": np.minimum(np.bitwise_count(empty >> square + 1), CLUBS),
        "empty squares beside it": np.bitwise_count(empty & BESIDE[square]),
        "a rival sits beside it": seats & ~turns.own("placed_by") & BESIDE[square] != 0,
        "distance from their seat": np.where(
            seat_square == NONE, 0, _distance(square, _BITS[seat_square, None])[:, 0]
        ),
        "direction from their seat": np.where(seat_square == NONE, 4, _DIRECTION[square, seat_square]),
        "distance from their last card": (turns.own_turn > 0) * _STEPS[square, previous],
        "pass, free guess or forced guess": (turns.offset >= PASSED) * (1 + turns.guessed + turns.forced),
        "whom they name": np.maximum(turns.offset, 0),
        "club named": turns.named + 1,
        "bet": np.clip(turns.bet, 0, CLUBS),
        "they bet everything": turns.guessed * (1 + (turns.bet == turns.chips)),
    }
