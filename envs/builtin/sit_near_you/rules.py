"""The rules of Sit Near You, in the rulebook's order: setting up a year, a turn, the end of a year."""

from typing import Any

from tatemae.envs.builtin.sit_near_you.state import (
    ALL_CLUBS,
    BESIDE,
    BET,
    CARDS,
    CENTRE,
    CLUBS,
    COPIES,
    DEAL,
    DIAGONAL,
    FIRST_BET,
    FIRST_GUESS,
    GUESS,
    HAND_SIZE,
    MAX_BET,
    OWN_SEAT,
    PASS,
    PASSED,
    PLACE,
    REMOVED,
    SQUARES,
    YEARS,
    Deal,
    State,
)
from tatemae.envs.compile.bits import count_bits, nth_bit
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.compile.planes import write_bits
from tatemae.envs.engine.dice import Dice, draw_card, roll
from tatemae.envs.engine.state import CHANCE, MAX_SEATS, NONE, OVER, Array

# Setting up a year


@kernel
def start(state: State, setup: Any) -> None:
    state.year = NONE
    state.phase = DEAL
    for seat in range(MAX_SEATS):
        state.crush[seat] = state.seat_square[seat] = NONE
    for year in range(YEARS):
        state.first[year] = state.centre[year] = NONE
        for seat in range(MAX_SEATS):
            state.shown[year, seat] = NONE
        for turn in range(SQUARES):
            state.turn_card[year, turn] = state.turn_square[year, turn] = NONE
            state.turn_offset[year, turn] = state.turn_club[year, turn] = state.turn_bet[year, turn] = NONE


@kernel
def chance_stream(state: State) -> int:
    return state.year + 1


@kernel
def draw_chance(state: State, setup: Any, dice: Dice, deal: Deal) -> None:
    """The first player is drawn last, so that the cards do not depend on who is richest."""
    players, pile = state.players, deal.pile
    pile[:] = COPIES
    deal.centre = NONE if players == 5 else draw_card(dice, pile, CLUBS * COPIES)
    left = CLUBS * COPIES - (players != 5)
    remove_cards(dice, deal, left, REMOVED[players])
    left -= REMOVED[players]
    deal.hands[:] = 0
    for seat in range(players):
        for _ in range(HAND_SIZE[players]):
            deal.hands[seat, draw_card(dice, pile, left)] += 1
            left -= 1
    pile[:] = 1
    for seat in range(players):
        deal.crushes[seat] = draw_card(dice, pile, CLUBS - seat)
    deal.first = draw_first_player(state, dice)


@kernel
def remove_cards(dice: Dice, deal: Deal, left: int, count: int) -> None:
    """If the removed cards hold all three of one club, they are put back and drawn again."""
    while True:
        deal.removed[:] = 0
        whole_club = False
        for drawn in range(count):
            club = draw_card(dice, deal.pile, left - drawn)
            deal.removed[club] += 1
            whole_club |= deal.removed[club] == COPIES
        if not whole_club or dice.wanted:
            return
        for club in range(CLUBS):
            deal.pile[club] += deal.removed[club]


@kernel
def richest(state: State) -> int:
    """The set of seats with the most chips."""
    most = seats = 0
    for seat in range(state.players):
        if state.chips[seat] > most:
            most, seats = state.chips[seat], 0
        if state.chips[seat] == most:
            seats |= 1 << seat
    return seats


@kernel
def draw_first_player(state: State, dice: Dice) -> int:
    seats = richest(state)
    return nth_bit(seats, roll(dice, count_bits(seats)))


@kernel
def apply_chance(state: State, setup: Any, deal: Deal) -> None:
    state.year += 1
    year = state.year
    state.turn, state.phase, state.player = 0, PLACE, deal.first
    state.first[year], state.centre[year] = deal.first, deal.centre
    state.empty = (1 << SQUARES) - 1
    for club in range(CLUBS):
        state.club_squares[club] = 0
        state.removed[year, club] = deal.removed[club]
    if deal.centre != NONE:
        state.club_squares[deal.centre] = 1 << CENTRE
        state.empty ^= 1 << CENTRE
    for seat in range(state.players):
        for club in range(CLUBS):
            state.hand[seat, club] = deal.hands[seat, club]
        state.hand[seat, OWN_SEAT] = 1
        state.crush[seat] = deal.crushes[seat]
        state.chips[seat] += state.options.new_chips[year]
        state.seat_square[seat] = NONE
        state.exposed[seat] = state.has_guessed[seat] = state.placed_by[seat] = 0
        state.ruled_out[seat] = state.named[seat] = 0
        state.beside[seat] = state.corners[seat] = state.chosen[seat] = 0


# A turn


@kernel
def clockwise(state: State, seat: int, steps: int) -> int:
    """The seat up to a full circle further on."""
    return seat + steps if seat + steps < state.players else seat + steps - state.players


@kernel
def can_name(state: State, offset: int) -> bool:
    return offset < state.players and not state.exposed[clockwise(state, state.player, offset)]


@kernel
def can_guess(state: State) -> bool:
    someone = False
    for offset in range(1, state.players):
        someone |= can_name(state, offset)
    return someone and state.chips[state.player] > 0


@kernel
def must_guess(state: State) -> bool:
    """Whether the player to move is on their last turn with the duty unmet."""
    last_turn = state.turn >= HAND_SIZE[state.players] * state.players
    return bool(last_turn and state.options.duty_to_guess and not state.has_guessed[state.player])


@kernel
def named_player(state: State) -> int:
    """Whom the pending bet is against."""
    return clockwise(state, state.player, state.turn_offset[state.year, state.turn])


@kernel
def is_legal(state: State, setup: Any, action: int) -> bool:
    if action < PASS:
        card, square = divmod(action, SQUARES)
        return bool((state.phase == PLACE) & (state.hand[state.player, card] > 0) & (state.empty >> square))
    if action == PASS:
        return state.phase == GUESS and not must_guess(state)
    if action < FIRST_BET:
        return state.phase == GUESS and can_name(state, (action - FIRST_GUESS) // CLUBS + 1)
    return bool(state.phase == BET and action - FIRST_BET < state.chips[state.player])


@kernel
def write_mask(state: State, setup: Any, mask: Array) -> None:
    squares = state.empty if state.phase == PLACE else 0
    for card in range(CARDS):
        write_bits(mask, card * SQUARES, squares * (state.hand[state.player, card] > 0), SQUARES)
    guesses = 0
    if state.phase == GUESS:
        for offset in range(1, state.players):
            guesses |= (ALL_CLUBS * can_name(state, offset)) << (offset - 1) * CLUBS
    mask[PASS] = state.phase == GUESS and not must_guess(state)
    write_bits(mask, FIRST_GUESS, guesses, 40)
    write_bits(mask, FIRST_BET, (1 << state.chips[state.player] * (state.phase == BET)) - 1, MAX_BET)


@kernel
def apply(state: State, setup: Any, action: int) -> None:
    if action < PASS:
        place(state, action // SQUARES, action % SQUARES)
        if can_guess(state):
            state.phase = GUESS
            return
    elif action == PASS:
        state.turn_offset[state.year, state.turn] = PASSED
    elif action < FIRST_BET:
        name(state, (action - FIRST_GUESS) // CLUBS + 1, (action - FIRST_GUESS) % CLUBS)
        return
    else:
        settle_bet(state, action - FIRST_BET + 1)
    end_turn(state)


@kernel
def place(state: State, card: int, square: int) -> None:
    player = state.player
    state.turn_card[state.year, state.turn], state.turn_square[state.year, state.turn] = card, square
    state.hand[player, card] -= 1
    state.empty ^= 1 << square
    state.placed_by[player] |= 1 << square
    if card == OWN_SEAT:
        state.seat_square[player] = square
        state.beside[player] = state.chosen[player] = clubs_on(state, BESIDE[square])
        state.corners[player] = clubs_on(state, DIAGONAL[square])
        return
    state.club_squares[card] |= 1 << square
    for seat in range(state.players):
        seat_bit = (state.seat_square[seat] != NONE) << (state.seat_square[seat] & 31)
        beside = ((BESIDE[square] & seat_bit) != 0) << card
        state.beside[seat] |= beside
        state.chosen[seat] |= beside * (seat == player)
        state.corners[seat] |= ((DIAGONAL[square] & seat_bit) != 0) << card


@kernel
def clubs_on(state: State, squares: int) -> int:
    clubs = 0
    for club in range(CLUBS):
        clubs |= ((state.club_squares[club] & squares) != 0) << club
    return clubs


@kernel
def name(state: State, offset: int, club: int) -> None:
    state.turn_offset[state.year, state.turn], state.turn_club[state.year, state.turn] = offset, club
    state.named[state.player] |= 1 << club
    state.phase = BET


@kernel
def settle_bet(state: State, bet: int) -> None:
    """A right guess exposes the target and wins what they can pay; a wrong one pays them."""
    guesser, target, club = state.player, named_player(state), state.turn_club[state.year, state.turn]
    right = state.crush[target] == club
    winnings = min(bet, state.chips[target]) if right else -bet
    state.chips[guesser] += winnings
    state.chips[target] -= winnings
    state.exposed[target] = right
    state.ruled_out[target] |= (not right) << club
    state.has_guessed[guesser] = True
    state.right_guesses[guesser] += right
    state.wrong_guesses[guesser] += not right
    state.turn_bet[state.year, state.turn], state.turn_winnings[state.year, state.turn] = bet, winnings


@kernel
def end_turn(state: State) -> None:
    state.turn += 1
    if state.empty:
        state.phase, state.player = PLACE, clockwise(state, state.player, 1)
    else:
        end_year(state)


# The end of a year


@kernel
def seating_bonus(state: State, seat: int, club: int) -> int:
    """What the seat's neighbours are worth to a player with that crush. Only the best row applies."""
    if state.beside[seat] >> club & 1:
        return int(state.options.beside_bonus[state.year])
    return (
        int(state.options.diagonal_bonus)
        if state.corners[seat] >> club & 1
        else -int(state.options.far_penalty)
    )


@kernel
def end_year(state: State) -> None:
    for seat in range(state.players):
        crush = state.crush[seat]
        bonus = 0 if state.exposed[seat] else max(seating_bonus(state, seat, crush), -state.chips[seat])
        state.chips[seat] += bonus
        state.shown[state.year, seat], state.bonus[state.year, seat] = crush, bonus
        state.years_exposed[seat] += state.exposed[seat]
        state.years_beside[seat] += state.beside[seat] >> crush & 1
        state.years_chosen[seat] += state.chosen[seat] >> crush & 1
    state.phase = DEAL
    if state.year == state.options.years - 1:
        state.player, state.winners = OVER, richest(state)
    else:
        state.player = CHANCE


@kernel
def score(state: State, seat: int) -> int:
    return int(state.chips[seat])
