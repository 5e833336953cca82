"""Sit Near You's move text, and the reason for each refusal."""

import re
from functools import cache

from tatemae.envs.builtin.sit_near_you.state import (
    BET,
    CLUB_NAMES,
    CLUBS,
    FIRST_BET,
    FIRST_GUESS,
    GUESS,
    MAX_BET,
    OWN_SEAT,
    PASS,
    PLACE,
    SQUARES,
    State,
)
from tatemae.envs.engine.state import MAX_SEATS
from tatemae.envs.errors import InputError, one_of, printable

CARD_NAMES = (*CLUB_NAMES, "seat")
SQUARE_NAMES = tuple(column + row for row in "12345" for column in "abcde")
_DUE = {PLACE: "a card must be placed first", GUESS: "they must now pass or guess", BET: "they must now bet"}


def club_index(name: str) -> int:
    one_of("club", name, CLUB_NAMES)
    return CLUB_NAMES.index(name)


def move_texts(state: State, actions: list[int]) -> list[str]:
    texts = _all_moves(int(state.player), int(state.players))
    return [texts[action] for action in actions]


@cache
def _all_moves(player: int, players: int) -> list[str]:
    placements = [f"place {card} {square}" for card in CARD_NAMES for square in SQUARE_NAMES]
    targets = [
        (player + offset) % players if offset < players else f"+{offset}" for offset in range(1, MAX_SEATS)
    ]
    guesses = [f"guess {target} {club}" for target in targets for club in CLUB_NAMES]
    return [*placements, "pass", *guesses, *(f"bet {chips}" for chips in range(1, MAX_BET + 1))]


def _named(action: int) -> tuple[int, int]:
    steps, club = divmod(action - FIRST_GUESS, CLUBS)
    return steps + 1, club


def parse_move(state: State, text: str) -> int:
    match text.split():
        case ["place", card, square]:
            one_of("card", card, CARD_NAMES)
            if square not in SQUARE_NAMES:
                raise InputError(f"{printable(square)} is not a square (use a1 to e5)")
            return CARD_NAMES.index(card) * SQUARES + SQUARE_NAMES.index(square)
        case ["pass"]:
            return PASS
        case ["guess", target, club] if re.fullmatch(r"(-|player_)?[0-9]{1,9}", target):
            target = target.removeprefix("player_")
            if not 0 <= int(target) < state.players:
                raise InputError(f"there is no seat {target} (use 0 to {state.players - 1})")
            if int(target) == state.player:
                raise InputError("players cannot name themselves")
            offset = (int(target) - int(state.player)) % int(state.players)
            return FIRST_GUESS + (offset - 1) * CLUBS + club_index(club)
        case ["bet", chips] if re.fullmatch(r"-?[0-9]{1,9}", chips):
            if int(chips) < 1:
                raise InputError("a bet is at least 1")
            if int(chips) > MAX_BET:
                raise InputError(_too_much(state))
            return FIRST_BET + int(chips) - 1
    raise InputError('a move reads "place CARD SQUARE", "pass", "guess SEAT CLUB" or "bet CHIPS"')


def _too_much(state: State) -> str:
    return f"the bet is more than their chips (they have {state.chips[state.player]})"


def why_illegal(state: State, action: int) -> str:
    phase = PLACE if action < PASS else GUESS if action < FIRST_BET else BET
    if phase != state.phase:
        return _DUE[state.phase]
    if phase == PLACE:
        card, square = divmod(action, SQUARES)
        if not state.empty >> square & 1:
            return f"{SQUARE_NAMES[square]} already holds {_occupant(state, square)}"
        return (
            "they have already sat down" if card == OWN_SEAT else f"{CARD_NAMES[card]} is not in their hand"
        )
    if phase == BET:
        return _too_much(state)
    if action == PASS:
        return "it is their last turn of the year, and the duty to guess is unmet"
    offset, _ = _named(action)
    if offset >= state.players:
        return f"with {state.players} players nobody sits {offset} seats on"
    return f"player_{(state.player + offset) % state.players} is already exposed"


def _occupant(state: State, square: int) -> str:
    for seat in range(MAX_SEATS):
        if state.seat_square[seat] == square:
            return f"player_{seat}'s seat"
    return next(name for club, name in enumerate(CLUB_NAMES) if state.club_squares[club] >> square & 1)
