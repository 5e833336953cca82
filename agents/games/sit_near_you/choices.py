"""A turn of Sit Near You as a chain of choices, each described as the mover saw it, had they a given crush.

A club is described only by its part in the game, so what is learnt of one holds for all.
"""

import numpy as np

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
)
from tatemae.agents.opponents.cases import ChoiceKind, Choices
from tatemae.envs.builtin.sit_near_you.state import (
    BESIDE,
    CARDS,
    CENTRE,
    CLUBS,
    DIAGONAL,
    HAND_SIZE,
    OWN_SEAT,
    PASSED,
    SQUARES,
)
from tatemae.envs.engine.state import MAX_SEATS, NONE, Array

count = np.bitwise_count
MOST_CHIPS = 12  # more are described as this many

# Tables by square have one more entry at the end, which NONE picks.
_BIT = np.append(BIT, 0).astype(np.int32)
_BESIDE, _DIAGONAL = (np.append(sets, 0).astype(np.int32) for sets in (BESIDE, DIAGONAL))
_DOWN, _ACROSS = abs(DOWN), abs(ACROSS)
_GAP = np.pad(
    np.minimum(np.maximum(_DOWN, _ACROSS), 3) * 3 + np.minimum(np.minimum(_DOWN, _ACROSS), 2), (0, 1)
)
_TWO_STEPS = ((_DOWN + _ACROSS == 2) & (_DOWN != 1)) @ BIT
_FIRST_COLUMN, _LAST_COLUMN = (int((edge == COLUMN) @ BIT) for edge in (0, 4))


def _sideways(squares: Array) -> Array:
    return np.asarray((squares & ~_LAST_COLUMN) << 1 | (squares & ~_FIRST_COLUMN) >> 1)


def _up_and_down(squares: Array) -> Array:
    return np.asarray((squares & (1 << 20) - 1) << 5 | squares >> 5)


def _beside(squares: Array) -> Array:
    return np.asarray(_sideways(squares) | _up_and_down(squares))


class _Classrooms:
    """The scenes as the mover saw them, before or after their placement."""

    def __init__(self, scenes: Array, crush: Array, when: int) -> None:
        self.scenes, self.crush, self.rows = scenes, crush, np.arange(len(scenes))
        self.card, square = scenes["card"].astype(np.int64), scenes["square"]
        self.near = np.ascontiguousarray(scenes["near"][:, when])
        placed = _BIT[square] * when
        is_card = self.card[:, None] == np.arange(CARDS)
        # The own seat is a ninth club, with no cards on the table.
        self.cards = np.pad(scenes["club_squares"] | is_card[:, :CLUBS] * placed[:, None], ((0, 0), (0, 1)))
        self.unseen = np.pad(scenes["unseen"] - is_card[:, :CLUBS] * when, ((0, 0), (0, 1)))
        self.empty, self.mine = scenes["empty"] ^ placed, scenes["placed_by"][:, 0] | placed
        self.seat = np.where(is_card[:, OWN_SEAT] & (when == AFTER), square, scenes["seat_square"][:, 0])
        self.room = self.empty & _BESIDE[self.seat]
        self.possible = ~(scenes["ruled_out"][:, 0] | scenes["shown"])
        self.hidden_rivals = ~scenes["exposed"] & (1 << scenes["players"].astype(np.uint8)) - 2
        self.is_hidden = members(self.hidden_rivals, MAX_SEATS)
        self.rival_seats = _BIT[scenes["seat_square"]] * self.is_hidden
        self.any_rival_seat = self.rival_seats.sum(1, dtype=np.int32)

    def club(self, row: Array, club: Array) -> list[Array]:
        """What a club is to the mover."""
        scenes, cards, empty = self.scenes, self.cards[row, club], self.empty[row]
        played_on = scenes["played_on"][row, club]
        return [
            nearness(self.near, row, 0, club),
            self.unseen[row, club] * 4 + count(cards),
            count(cards & self.mine[row]),
            np.where(played_on == NONE, 0, scenes["own_turn"][row] - played_on),
            np.minimum(count(_beside(cards) & empty), 6),
            (self.possible[row] >> club & 1) + 2 * (scenes["named"][row, 0] >> club & 1),
            np.minimum(count(_beside(cards) & self.any_rival_seat[row]), 2),
        ]

    def context(self) -> list[Array]:
        scenes, chips = self.scenes, self.scenes["chips"]
        beside, crush_cards = self.near[:, 1, 0], self.cards[self.rows, self.crush]
        return [
            scenes["players"],
            scenes["year"],
            scenes["own_turn"],
            HAND_SIZE[scenes["players"]] - scenes["own_turn"],
            scenes["order"],
            np.minimum(chips[:, 0], MOST_CHIPS),
            np.clip(chips[:, 0] - chips[:, 1:].max(1), -6, 6) + 6,
            scenes["has_guessed"],
            count(self.hidden_rivals),
            count(self.possible),
            scenes["played_on"][:, OWN_SEAT] + 1,
            np.where(self.seat == NONE, 5, count(self.room)),
            count(self.empty & _DIAGONAL[self.seat]),
            count(beside & self.possible),
            count(self.near[:, 0, 0] & ~beside & self.possible),
            count(_BESIDE[self.seat]),
            np.minimum(count(_beside(crush_cards) & _beside(self.empty) & self.empty), 4),
            np.minimum(count(_up_and_down(_sideways(crush_cards)) & self.empty), 4),
            np.minimum(count(_beside(crush_cards & ~self.mine) & self.empty), 4),
            *self.club(self.rows, self.crush),
        ]

    def club_to_rivals(self, row: Array, club: Array) -> list[Array]:
        """What a club is to the rivals who are not exposed."""
        scenes, cards, seat, hidden = self.scenes, self.cards[row, club], self.seat[row], self.is_hidden[row]
        diagonal, chosen, ruled_out, named = (
            np.minimum(((sets[row] >> club[..., None] & 1) * hidden).sum(-1), 2)
            for sets in (self.near[:, 0], self.near[:, 2], scenes["ruled_out"], scenes["named"])
        )
        return [
            chosen * 3 + diagonal,
            ruled_out + 3 * (scenes["shown"][row] >> club & 1),
            (cards >> CENTRE & 1) + 2 * (named > 0),
            count(cards & _BESIDE[seat]) * 3 + np.minimum(count(cards & _DIAGONAL[seat]), 2),
        ]

    def clubs_beside(self) -> Array:
        """`[scenes, squares]` sets of clubs."""
        reach = _beside(self.cards[:, :CLUBS]).astype("<i4", order="C").view(np.uint8).reshape(-1, CLUBS, 4)
        touches = np.unpackbits(reach, 2, SQUARES, "little")
        return np.asarray((touches << np.arange(CLUBS, dtype=np.uint8)[:, None]).sum(1, np.uint8))

    def openings(self) -> list[Array]:
        """How good the best empty squares are, and the best of those beside the crush."""
        free = members(self.empty, SQUARES)
        by_crush = free & members(_beside(self.cards[self.rows, self.crush]), SQUARES)
        room, clubs = count(self.empty[:, None] & _BESIDE[:-1]), count(self.clubs_beside())
        rivals_room = count(self.empty[:, None] & _BESIDE[self.scenes["seat_square"]]) * self.is_hidden
        return [
            *(
                ((merit + 1) * among).max(-1)
                for merit in (room, clubs, room + clubs)
                for among in (free, by_crush)
            ),
            np.minimum(rivals_room.sum(1), 8),
            count(self.any_rival_seat),
            self.seat + 1,
        ]

    def move(self) -> list[Array]:
        return [self.kind(self.rows, self.card), *self.club(self.rows, self.card)]

    def kind(self, row: Array, card: Array) -> Array:
        """0 for the own seat, 1 for the crush, and 2 for another club."""
        return np.where(card == OWN_SEAT, 0, np.where(card == self.crush[:, row], 1, 2))


def _card(scenes: Array, crush: Array) -> Choices:
    """Their hand is unknown, so the choice is among all the cards that they might hold."""
    rooms, standing = _Classrooms(scenes, crush, BEFORE), scenes["seat_square"][:, 0] == NONE
    has_clubs = scenes["own_turn"] + standing <= HAND_SIZE[scenes["players"]]
    row, card = np.nonzero(np.column_stack([(scenes["unseen"] > 0) & has_clubs[:, None], standing]))
    features = [rooms.kind(row, card), *rooms.club(row, card), *rooms.club_to_rivals(row, card)]
    context = rooms.context() + rooms.club_to_rivals(rooms.rows, crush) + rooms.openings()
    return Choices(row, card == rooms.card[row], context, features)


def _square(scenes: Array, crush: Array) -> Choices:
    rooms = _Classrooms(scenes, crush, BEFORE)
    row, square = np.nonzero(members(rooms.empty, SQUARES))
    beside, diagonal = _BESIDE[square], _DIAGONAL[square]
    crushes, alike = (rooms.cards[rooms.rows, club][..., row] for club in (crush, rooms.card))
    empty, mine = rooms.empty[row], rooms.mine[row]

    def seats_near(club: Array, already: bool) -> Array:
        """The seats of the rivals who have the club beside them already, or who have not."""
        has = rooms.near[:, 1] >> club[..., None] & 1
        return np.asarray((rooms.rival_seats * (has == already)).sum(-1, np.int32)[..., row])

    features = [
        square,
        _GAP[square, rooms.seat[row]],
        _GAP[square, scenes["last_square"][row]],
        count(crushes & beside) * 4 + count(crushes & diagonal),
        count(crushes & mine & beside) * 4 + count(crushes & _TWO_STEPS[square]),
        count(alike & beside) * 4 + count(alike & diagonal),
        count(empty & beside),
        count(empty & diagonal),
        count(rooms.clubs_beside()[row, square] & rooms.possible[row]),
        count(rooms.cards.sum(1, np.int32)[row] & diagonal),
        count(mine & beside),
        count(rooms.any_rival_seat[row] & diagonal),
        np.minimum(count(seats_near(rooms.card, False) & beside), 2) * 2
        + (seats_near(rooms.card, True) & beside != 0),
        seats_near(crush, True) & beside != 0,
        count(_BIT[scenes["seat_square"]].sum(1)[row] & beside),
    ]
    features += _with_crush(rooms, row, square) + _nearest_rival(rooms, row, square)
    return Choices(row, square == scenes["square"][row], rooms.context() + rooms.move(), features)


def _with_crush(rooms: _Classrooms, row: Array, square: Array) -> list[Array]:
    """Where the square is, jointly with what the crush has to do with the move."""
    seat, crushes = rooms.seat[row], rooms.cards[rooms.rows, rooms.crush][:, row]
    kind = rooms.kind(rooms.rows, rooms.card)[:, row]
    near = nearness(rooms.near, rooms.rows, 0, rooms.crush)[:, row]
    beside, diagonal = crushes & _BESIDE[square] != 0, crushes & _DIAGONAL[square] != 0
    by_seat = _BIT[square] & _BESIDE[seat] != 0
    place = np.select([seat == NONE, by_seat, _BIT[square] & _DIAGONAL[seat] != 0], [0, 1, 2], 3)
    side = by_seat * (3 * (ROW[square] - ROW[seat]) + COLUMN[square] - COLUMN[seat] + 5)
    return [
        kind * 16 + place * 4 + beside * 2 + diagonal,
        kind * 16 + place * 4 + near,
        side + 10 * (near > 1) + 20 * (kind == 1),
        *(touches * (square + 1) for touches in (beside, diagonal, kind == 1)),
    ]


def _nearest_rival(rooms: _Classrooms, row: Array, square: Array) -> list[Array]:
    """About a rival who is not exposed and whose seat touches the square; zeros if there is none."""
    scenes, beside = rooms.scenes, rooms.any_rival_seat[row] & _BESIDE[square]
    touched = np.where(beside, beside, rooms.any_rival_seat[row] & _DIAGONAL[square])
    rival = (rooms.rival_seats[row] & touched[:, None] != 0).argmax(1)
    ruled_out, chips = scenes["ruled_out"][row, rival], scenes["chips"]
    features = [
        nearness(rooms.near, row, rival, club) + 4 * (ruled_out >> club & 1) + 8 * (beside == 0)
        for club in (rooms.card[row], rooms.crush[:, row])
    ]
    features += [
        count(rooms.near[row, 1, rival]) + 5 * np.minimum(count(rooms.near[row, 2, rival]), 2),
        np.clip(chips[row, rival] - chips[row, 0], -3, 3) + 3,
        count(rooms.empty[row] & _BESIDE[scenes["seat_square"][row, rival]]),
    ]
    return [(touched != 0) * (feature + 1) for feature in features]


def _guessed(scenes: Array) -> Array:
    return np.asarray(scenes["offset"] > PASSED)


def _guess(scenes: Array, crush: Array) -> Choices:
    rooms = _Classrooms(scenes, crush, AFTER)
    row, target, club = np.nonzero(rooms.is_hidden[..., None].repeat(CLUBS, 2))
    cards = rooms.cards[row, club]
    ruled_out, square = scenes["ruled_out"][row, target], scenes["seat_square"][row, target]
    crush, beside = rooms.crush[:, row], rooms.near[row, 1, target]
    features = [
        (club == crush) + 2 * ((ruled_out | scenes["shown"][row]) >> club & 1),
        target,
        nearness(rooms.near, row, target, club),
        nearness(rooms.near, row, target, crush),
        nearness(rooms.near, row, 0, club),
        np.where(square == NONE, 5, count(beside & ~(ruled_out | scenes["shown"][row] | 1 << crush))),
        count(rooms.near[row, 2, target] & ~(ruled_out | scenes["shown"][row] | 1 << crush)),
        count(rooms.empty[row] & _BESIDE[square]),
        count(cards & scenes["placed_by"][row, target]) * 4 + count(cards & rooms.mine[row]),
        count(cards & _BESIDE[square]) * 4 + count(cards & _DIAGONAL[square]),
        rooms.unseen[row, club] * 4 + count(cards),
        (scenes["named"][row, target] >> club & 1) + 2 * (scenes["named"][row, 0] >> club & 1),
        count(ruled_out),
        np.minimum(scenes["chips"][row, target], MOST_CHIPS),
        np.clip(scenes["chips"][row, target] - scenes["chips"][row, 0], -4, 4) + 4,
    ]
    chosen = (target == scenes["offset"][row]) & (club == scenes["club"][row])
    return Choices(row, chosen, rooms.context(), features)


PARTS = (
    ChoiceKind("their choice of card", _card),
    ChoiceKind("their choice of square", _square),
    ChoiceKind("their choice of guess", _guess, _guessed),
)
