"""The words in which a player's placements are modelled as serving one target club.

An option is a club card and one of three zones for it, or the player's own seat and a square. No
descriptor reads the crush: the ones that are about a club are given for each of the eight in turn.
"""

import numpy as np

from tatemae.agents.games.sit_near_you.scenes import BIT, members
from tatemae.agents.opponents.cases import as_records
from tatemae.envs.builtin.sit_near_you.state import BESIDE, CLUBS, DIAGONAL, OWN_SEAT, SQUARES
from tatemae.envs.engine.state import NONE, Array, copy_records
from tatemae.eval.analysis.games.sit_near_you.turns import Turns
from tatemae.eval.analysis.target_model import Choices, Descriptors

ZONES = 3  # once seated: elsewhere, diagonal to the seat, beside it. Before: by the room around the square


def placements(turns: Turns, deals: Array) -> tuple[Array, Array]:
    """Each scene before exposure with the mover's secrets, a player's year together; and its decision."""
    order = np.lexsort((turns.turn, turns.seat, turns.year, turns.slot))
    rows, hand = order[turns.hidden[order]], turns.own("hand").astype(np.int8)
    fields = {"deal": deals[turns.slot], "crush": turns.crush.astype(np.int8), "hand": hand}
    return copy_records(as_records(fields | {"scene": turns.scenes}), rows), turns.decision[rows]


def choices(records: Array) -> Choices:
    """What `placements` kept, as choices among options."""
    rows, scenes, hand = np.arange(len(records)), records["scene"], records["hand"]
    seat_square, cards = scenes["seat_square"][:, 0].astype(np.int64), scenes["club_squares"]
    seated, empty = seat_square != NONE, members(scenes["empty"], SQUARES)
    room = np.bitwise_count(scenes["empty"][:, None] & BESIDE).astype(np.int8)
    zone = np.where(seated[:, None], _nearness(seat_square[:, None], BIT), np.clip(room - 2, 0, ZONES - 1))
    in_zone = (empty[..., None] & (zone[..., None] == np.arange(ZONES))).sum(1)
    # [turns, options] how many moves each option stands for: the club cards by zone, then the seat by square
    moves = np.concatenate(
        [((hand[:, :CLUBS, None] > 0) * in_zone[:, None]).reshape(len(rows), -1), empty & ~seated[:, None]], 1
    )
    played = np.where(
        scenes["card"] == OWN_SEAT,
        CLUBS * ZONES + scenes["square"],
        scenes["card"].astype(np.int64) * ZONES + zone[rows, scenes["square"]],
    )
    at, option = np.nonzero(moves)
    sits = option >= CLUBS * ZONES
    card, square = np.where(sits, 0, option // ZONES), np.where(sits, option - CLUBS * ZONES, 0)
    # 0 to 2: a zone before sitting down; 3 to 5: a zone after it; 6: sitting down
    kind = np.where(sits, 2 * ZONES, option % ZONES + ZONES * seated[at])
    left = np.minimum(hand[:, :CLUBS].sum(1), 5)[at]
    # Around the seat, where it is or would be: the empty squares, and how near each club is.
    seat_at = np.where(sits, square, seat_square[at])
    space = np.where(seat_at == NONE, 0, room[at, seat_at])
    near = _nearness(seat_at[:, None], cards[at]) * (seat_at != NONE)[:, None]
    cover, held = (near == 2).sum(1), hand[at, :CLUBS]
    unseen = scenes["unseen"][at] - held
    placed = np.bitwise_count(cards & scenes["placed_by"][:, :1])[at]
    wrong = members(scenes["ruled_out"][:, 0])[at]
    played_on = scenes["played_on"][at, card]
    seats = ((scenes["seat_square"] != NONE) * BIT[scenes["seat_square"]]).sum(1)

    def of_card(by_club: Array) -> Array:
        return np.asarray(by_club[np.arange(len(at)), card] * ~sits)

    lower = of_card(np.cumsum(held > 0, 1)) - ~sits
    higher = ((held > 0).sum(1) - 1 - lower) * ~sits
    crowd = np.bitwise_count(np.bitwise_or.reduce(cards, 1)[at] & BESIDE[square]) * sits
    earlier = np.bitwise_count(scenes["empty"][at] & BIT[square] - 1)
    later = np.bitwise_count(scenes["empty"][at] >> square + 1)
    plain = Descriptors(
        {
            "kind": kind,
            "left": left,
            "moves": np.minimum(moves[at, option], 6),
            "space": space,
            "cover": cover,
            "crowd": crowd,
            "which": np.where(sits, CLUBS + square, card),
            "rank": np.where(sits, 4 + (earlier == 0) + 2 * (later == 0), (lower == 0) + 2 * (higher == 0)),
            "near": of_card(near),
            "held": of_card(held),
            "unseen": of_card(unseen),
            "placed": of_card(placed),
            "again": ~sits & (played_on != NONE) & (played_on == scenes["own_turn"][at] - 1),
            "wrong": of_card(wrong),
            "corners": (near == 1).sum(1) * sits,
            "rivals": (seats[at] & BESIDE[square] != 0) * sits,
        },
        tables=[
            ("kind", "left"),
            ("kind", "moves"),
            ("kind", "space", "cover"),
            ("kind", "crowd"),
            ("kind", "corners"),
            ("which",),
            ("rank",),
            ("kind", "near"),
            ("kind", "held", "unseen"),
            ("kind", "placed", "again"),
            ("kind", "wrong", "rivals"),
        ],
    )
    is_card = (card[:, None] == np.arange(CLUBS)) & ~sits[:, None]
    about = Descriptors(
        {
            "kind": kind[:, None],
            "is": is_card,
            "near": near,
            "holds": held > 0,
            "space": space[:, None],
            "left": left[:, None],
            "unseen": unseen > 0,
            "wrong": wrong,
        },
        tables=[
            ("kind", "is", "near"),
            ("kind", "is", "near", "holds"),
            ("kind", "is", "near", "holds", "space"),
            ("kind", "is", "near", "left"),
            ("kind", "is", "near", "unseen"),
            ("kind", "is", "wrong"),
        ],
    )
    # What the bonus pays for: the club ends up beside the seat.
    serves = (sits[:, None] & (near == 2)) | (is_card & (kind == 2 * ZONES - 1)[:, None] & (near < 2))
    opens = scenes["own_turn"] == 0
    return Choices(
        deal=records["deal"][opens],
        truth=records["crush"][opens],
        opens=opens,
        turn=at,
        played=option == played[at],
        moves=moves[at, option],
        plain=plain,
        about=about,
        serves=serves,
    )


def _nearness(square: Array, squares: Array) -> Array:
    """2 if any of a set of squares is beside the square, 1 if one is diagonal to it, and otherwise 0."""
    return np.where(BESIDE[square] & squares != 0, np.int8(2), DIAGONAL[square] & squares != 0)
