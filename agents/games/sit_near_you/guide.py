"""What search knows about Sit Near You. agents/search/guide.py describes each name.

It rests on one model, the *open* player. Whenever a move would put their crush's club beside their seat,
they may make one, and otherwise they place at random. Playouts are played that way, and a rival's crush
is inferred by Bayes' rule, with their earlier years as the evidence of whether they are open at all.
"""

from typing import Any

from tatemae.envs.builtin.sit_near_you.rules import can_name, clockwise, must_guess, named_player
from tatemae.envs.builtin.sit_near_you.secrets import known_crushes, possible_crushes
from tatemae.envs.builtin.sit_near_you.state import (
    BESIDE,
    CENTRE,
    CLUBS,
    FIRST_BET,
    FIRST_GUESS,
    GUESS,
    HAND_SIZE,
    OWN_SEAT,
    PASS,
    PLACE,
    SQUARES,
    State,
)
from tatemae.envs.compile.bits import count_bits
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.dice import Dice, uniform
from tatemae.envs.engine.state import NONE, Array

PLAYOUTS = 12_000
LOOKAHEADS = 128
STEP = 60.0  # a placement's worth is small beside the errors of a value head
SECRETS = CLUBS
STOPS_AT_CHANCE = True  # the next year is a fresh deal, which would only add noise

OPEN_ODDS = 0.5  # that a stranger is open
CHASES = 0.4  # how often an open player takes a chance to get beside their crush
READS = 0.25  # the chance that a stranger reads crushes off the seating
NATURE = 1000  # the first of a playout's rolls that are for a player, and not for a turn
LEAST_BELIEF = 1e-4
TRIES = 200
SPREADS = (5.0, 4.0, 1.5)  # by year; a shorter game takes the last ones


# Reading the rivals


@kernel
def openness(view: State, year: int, rival: int, crush: int) -> float:
    """How much likelier the rival's placements in a year are for an open player with that crush."""
    empty, near_crush, seat, ratio = (1 << SQUARES) - 1, 0, NONE, 1.0
    if view.centre[year] != NONE:
        empty ^= 1 << CENTRE
        near_crush = BESIDE[CENTRE] * (view.centre[year] == crush)
    for turn in range(SQUARES):
        card, square = int(view.turn_card[year, turn]), int(view.turn_square[year, turn])
        if card == NONE or (seat != NONE and near_crush >> seat & 1):
            break
        if (view.first[year] + turn) % view.players == rival:
            wanted = OWN_SEAT if seat == NONE else crush
            targets = empty & (near_crush if seat == NONE else BESIDE[seat])
            cards = HAND_SIZE[view.players] + 1 - turn // view.players if seat == NONE else CLUBS
            if targets:
                chased = card == wanted and targets >> square & 1
                ratio *= 1 - CHASES + CHASES * chased * cards * count_bits(empty) / count_bits(targets)
            seat = square if card == OWN_SEAT else seat
        empty ^= 1 << square
        near_crush |= BESIDE[square] * (card == crush)
    return ratio


@kernel
def infer_beliefs(view: State, beliefs: Array) -> None:
    for rival in range(view.players):
        odds = OPEN_ODDS
        for year in range(view.year):
            odds *= openness(view, year, rival, view.shown[year, rival])
        for club in range(CLUBS):
            beliefs[rival, club] = 1 + odds * openness(view, view.year, rival, club)


@kernel
def determinise(state: State, seat: int, beliefs: Array, dice: Dice) -> None:
    """Draw the crushes again by the beliefs, all different. If they keep clashing, the sample stands."""
    known = known_crushes(state, seat)
    for attempt in range(TRIES):
        taken = crushes = 0
        for other in range(state.players):
            clubs = possible_crushes(state, seat, other, known)
            club = draw_club(clubs, beliefs[other], uniform(dice.key, attempt * CLUBS + other))
            taken |= 1 << club
            crushes |= club << 3 * other
        if count_bits(taken) == state.players:
            for other in range(state.players):
                state.crush[other] = crushes >> 3 * other & 7
            return


@kernel
def draw_club(clubs: int, weights: Array, chance: float) -> int:
    total, drawn = 0.0, 0
    for club in range(CLUBS):
        total += (clubs >> club & 1) * (weights[club] + LEAST_BELIEF)
    left = chance * total
    for club in range(CLUBS):
        if clubs >> club & 1 and left >= 0:
            left -= weights[club] + LEAST_BELIEF
            drawn = club
    return drawn


# Playouts


@kernel
def choose(state: State, setup: Any, key: Any) -> int:
    """The rolls are numbered by the turn, so that playouts of different moves stay alike."""
    rolls = 4 * state.turn
    if state.phase == PLACE:
        return choose_placement(state, uniform(key, rolls), uniform(key, rolls + 1), uniform(key, rolls + 2))
    if state.phase == GUESS:
        return choose_guess(state, uniform(key, NATURE + state.player), uniform(key, rolls + 3))
    rival = named_player(state)
    likely = likely_crushes(state, rival, known_crushes(state, state.player))
    plain = likely == 1 << state.turn_club[state.year, state.turn]
    return int(FIRST_BET + plain * max(min(state.chips[state.player], state.chips[rival]) - 1, 0))


@kernel
def one_of(members: int, chance: float) -> int:
    for _ in range(int(chance * count_bits(members))):
        members &= members - 1
    return count_bits((members & -members) - 1)


@kernel
def choose_placement(state: State, mood: float, which: float, where: float) -> int:
    me = state.player
    crush, seat = state.crush[me], state.seat_square[me]
    clubs = 0
    for club in range(CLUBS):
        clubs |= (state.hand[me, club] > 0) << club
    wanted, targets = OWN_SEAT, 0
    if seat == NONE:
        squares = int(state.club_squares[crush])
        while squares:
            targets |= BESIDE[one_of(squares, 0.0)] & state.empty
            squares &= squares - 1
    elif clubs >> crush & ~state.beside[me] >> crush & 1:
        wanted, targets = crush, BESIDE[seat] & state.empty
    last_chance = count_bits(targets) <= 2 or not clubs & ~(1 << wanted)
    if targets and (mood < CHASES or last_chance):
        return wanted * SQUARES + one_of(targets, where)
    cards = (clubs | (seat == NONE) << OWN_SEAT) & ~((targets != 0) << wanted)
    return one_of(cards, which) * SQUARES + one_of(state.empty, where)


@kernel
def likely_crushes(state: State, rival: int, known: int) -> int:
    """The clubs that the mover would name: those that the rival chose to have beside them, or else any."""
    possible = possible_crushes(state, state.player, rival, known)
    return int(possible & state.chosen[rival]) or possible


@kernel
def choose_guess(state: State, nature: float, which: float) -> int:
    """A reader names a rival whose seat points to one club. The others guess only when forced, and blindly.

    The more of a player's guesses have been right, the more of the playouts take them for a reader.
    """
    right, wrong = state.right_guesses[state.player], state.wrong_guesses[state.player]
    reads, forced = nature * (right + wrong + 1) < right + READS, must_guess(state)
    if not (reads or forced):
        return PASS
    known, best, fewest = known_crushes(state, state.player), PASS, CLUBS if forced else 2
    for offset in range(1, state.players):
        if can_name(state, offset):
            rival = clockwise(state, state.player, offset)
            possible = possible_crushes(state, state.player, rival, known)
            clubs = likely_crushes(state, rival, known) if reads else possible
            if count_bits(clubs) < fewest:
                best, fewest = FIRST_GUESS + (offset - 1) * CLUBS + one_of(clubs, which), count_bits(clubs)
    return best


@kernel
def spread(state: State) -> float:
    return SPREADS[state.year + len(SPREADS) - state.options.years]
