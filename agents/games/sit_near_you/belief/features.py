"""What the `belief` network reads. All of it is public, so one pass serves every type of the viewer.

Seats are counted clockwise from the viewer. As for the first network, features are small whole numbers.
"""

from math import exp, log

import numpy as np

from tatemae.agents.games.sit_near_you.belief.bayes import Evidence, posterior
from tatemae.agents.games.sit_near_you.belief.columns import PAIR, SEAT, SECRET, SQUARE
from tatemae.agents.games.sit_near_you.features import (
    CLUB,
    ONE,
    OWN_CHIPS,
    PHASE,
    TARGET,
    TARGET_CHIPS,
    narrow_down,
)
from tatemae.envs.builtin.sit_near_you.rules import (
    clockwise,
    clubs_on,
    must_guess,
    named_player,
    seating_bonus,
    write_mask,
)
from tatemae.envs.builtin.sit_near_you.state import (
    ACTIONS,
    BESIDE,
    BET,
    CLUBS,
    COPIES,
    DIAGONAL,
    HAND_SIZE,
    OWN_SEAT,
    PASS,
    PLACE,
    SQUARES,
    State,
)
from tatemae.envs.builtin.sit_near_you.tensor import squares_beside
from tatemae.envs.compile.bits import count_bits, lowest_bit
from tatemae.envs.compile.kernel import inlined_kernel, kernel
from tatemae.envs.engine.state import MAX_SEATS, NONE, Array

SQUARE_FEATURES = len(SQUARE)
PLANES = SQUARE_FEATURES + 2 * CLUBS  # and two for each seat
THEIR_BONUS, BYSTANDER = range(2)  # the columns of `stakes`: chips that are expected if the guess is wrong
SPREAD = (2.5, 6.0, 7.0)  # by years to come: the lead in chips that multiplies the odds of winning by e
TIE = 0.003  # flat beliefs put features just where they round, and the last bit should not decide those
UNSEATED_HOPE = 0.4  # the share of the best bonus that a player expects before they sit


@kernel
def read(
    views: Array,
    evidence: Array,
    chances: Array,
    pairs: Array,
    seats: Array,
    squares: Array,
    turn: Array,
    stakes: Array,
) -> None:
    """Fill arrays of zeros. `chances` is the posterior."""
    belief, sums = np.empty((MAX_SEATS, CLUBS)), np.empty((2, CLUBS + 1, 1 << MAX_SEATS))
    standing, wanting = np.empty(MAX_SEATS), np.empty(MAX_SEATS)
    for row in range(len(views)):
        view = views[row]
        turn[row, PHASE] = view.phase
        if view.year == NONE:
            chances[row] = 1 / CLUBS
            continue
        posterior(view, evidence[row], belief, sums)
        for seat in range(view.players):
            standing[seat], wanting[seat] = view.chips[seat], 0
            for club in range(CLUBS):
                standing[seat] += belief[seat, club] * _bonus(view, seat, club)
                wanting[seat] += belief[seat, club] * (
                    not (view.exposed[seat] or view.beside[seat] >> club & 1)
                )
        for place in range(view.players):
            seat = clockwise(view, view.seat, place)
            for club in range(CLUBS):
                chances[row, place, club] = belief[seat, club]
            _read_pairs(view, evidence[row], seat, belief, standing, pairs[row, place])
            _read_seat(view, seat, place, standing, wanting[seat], seats[row, place])
            _read_habits(view, evidence[row], seat, seats[row, place])
        _read_company(seats[row])
        if view.phase == PLACE:
            _read_squares(view, belief, wanting, squares[row])
        elif view.phase == BET:
            _read_bet(view, standing, turn[row], stakes[row])


@inlined_kernel
def _bonus(view: State, seat: int, club: int) -> float:
    """What the year would bring the seat, with that crush, if it ended now."""
    if view.exposed[seat]:
        return 0.0
    if view.seat_square[seat] == NONE:
        return float(UNSEATED_HOPE * view.options.beside_bonus[view.year])
    return float(max(seating_bonus(view, seat, club), -view.chips[seat]))


@inlined_kernel
def _bounded(value: float, most: int) -> int:
    return int(max(min(value, most), -most) + 128.5 + TIE) - 128


@inlined_kernel
def _best_other(view: State, standing: Array, seat: int, also_not: int) -> float:
    best = 0.0
    for other in range(view.players):
        best = max(best, standing[other] * (other != seat) * (other != also_not))
    return best


@inlined_kernel
def _unseen(view: State, club: int) -> int:
    return int(COPIES - view.removed[view.year, club] - count_bits(view.club_squares[club]))


@kernel
def _read_pairs(
    view: State, evidence: Evidence, seat: int, belief: Array, standing: Array, out: Array
) -> None:
    square, lead = view.seat_square[seat], view.chips[seat] - _best_other(view, standing, seat, seat)
    around = BESIDE[square] * (square != NONE)
    suspects = max(count_bits(view.chosen[seat] & ~view.ruled_out[seat]), 1)
    for club in range(CLUBS):
        own, unseen, bonus = out[club], _unseen(view, club), _bonus(view, seat, club)
        beside, chosen = view.beside[seat] >> club & 1, view.chosen[seat] >> club & 1
        openings = squares_beside(view.club_squares[club]) if square == NONE else around * (not beside)
        own[PAIR.possible] = (belief[seat, club] > 0) * ONE
        own[PAIR.beside] = beside * ONE
        own[PAIR.diagonal] = ((view.corners[seat] & ~view.beside[seat]) >> club & 1) * ONE
        own[PAIR.chosen] = chosen * ONE
        own[PAIR.share_of_chosen] = chosen * 12 // suspects
        own[PAIR.put_elsewhere] = (view.club_squares[club] & view.placed_by[seat] & ~around != 0) * ONE
        own[PAIR.named] = (view.named[seat] >> club & 1) * ONE
        own[PAIR.unseen] = 0 if unseen == 0 else 4 + 2 * unseen
        own[PAIR.holding] = evidence.holding[seat, club] * 16 * (unseen > 0) + TIE
        own[PAIR.openings] = min(count_bits(openings & view.empty), 5) * 3
        own[PAIR.bonus] = _bounded(bonus * 2, 32)
        own[PAIR.lead] = _bounded((lead + bonus) * 3, 18)
    year, seated = view.year, False
    for turn in range((seat - view.first[year]) % view.players, SQUARES, view.players):
        card = view.turn_card[year, turn]
        seated |= card == OWN_SEAT
        if 0 <= card < CLUBS and around >> view.turn_square[year, turn] & 1:
            out[card, PAIR.put_when] = (4 + turn // 3) * (1 if seated else -1)


@kernel
def _read_seat(view: State, seat: int, place: int, standing: Array, wanting: float, out: Array) -> None:
    square, year, chips = view.seat_square[seat], view.year, view.chips[seat]
    years_left, seated = view.options.years - 1 - year, square != NONE
    turns_left = HAND_SIZE[view.players] + 1 - count_bits(view.placed_by[seat])
    lead, odds, room = (
        standing[seat] - _best_other(view, standing, seat, seat),
        0.0,
        BESIDE[square] & view.empty,
    )
    for other in range(view.players):
        odds += exp((standing[other] - standing[seat]) / SPREAD[years_left])
    for turn in range((seat - view.first[year]) % view.players, SQUARES, view.players):
        out[SEAT.sat_when] += (view.turn_card[year, turn] == OWN_SEAT) * turn // 2
    out[SEAT.is_viewer], out[SEAT.is_next] = (place == 0) * ONE, (place == 1) * ONE
    out[SEAT.place] = place * ONE // view.players
    out[SEAT.turn_order] = (seat - view.first[year]) % view.players * ONE // (view.players - 1)
    out[SEAT.exposed] = view.exposed[seat] * ONE
    out[SEAT.has_duty] = (view.options.duty_to_guess and not view.has_guessed[seat]) * ONE
    out[SEAT.seated] = seated * ONE
    out[SEAT.room], out[SEAT.no_room] = seated * count_bits(room) * 3, (seated and not room) * ONE
    out[SEAT.diagonal_room] = seated * count_bits(DIAGONAL[square] & view.empty) * 3
    out[SEAT.clubs_beside] = count_bits(view.beside[seat] & ~view.ruled_out[seat]) * 3
    out[SEAT.wanting] = wanting * 12 + TIE
    out[SEAT.turns_left] = turns_left * 2
    out[SEAT.no_turns_left], out[SEAT.one_turn_left] = (turns_left == 0) * ONE, (turns_left == 1) * ONE
    out[SEAT.chips], out[SEAT.few_chips], out[SEAT.no_chips] = chips, min(chips, 4) * 3, (chips == 0) * ONE
    out[SEAT.lead], out[SEAT.close_lead] = _bounded(lead, 24), _bounded(lead * 4, 12)
    out[SEAT.lead_on_viewer] = _bounded((chips - view.chips[view.seat]) * 2, 20)
    out[SEAT.win_chance] = 24 / odds + TIE
    out[SEAT.last_year], out[SEAT.year_before] = (years_left == 0) * ONE, (years_left == 1) * ONE
    out[SEAT.first_year] = (year == 0) * ONE
    out[SEAT.best_bonus] = min(view.options.beside_bonus[year] * 2, 32)
    out[SEAT.empty_squares] = count_bits(view.empty) // 2
    out[SEAT.placing], out[SEAT.must_guess] = (view.phase == PLACE) * ONE, must_guess(view) * ONE
    out[SEAT.players] = (view.players - 4) * 4
    out[SEAT.is_bet_on] = (view.phase == BET and seat == named_player(view)) * ONE


@kernel
def _read_habits(view: State, evidence: Evidence, seat: int, out: Array) -> None:
    """What kind of player the seat is: how like this policy, and how easy to read."""
    fit, finished = 0.0, view.year + (view.shown[view.year, 0] != NONE)
    for club in range(CLUBS):
        fit += evidence.placing[seat, club] / CLUBS
    out[SEAT.placing_fit] = _bounded(log(fit) * 1.5, 20)
    out[SEAT.talking_fit] = _bounded(evidence.talking_fit[seat] * 2, 20)
    out[SEAT.past_placing_fit] = _bounded(evidence.past_placing_fit[seat] * 0.75, 20)
    out[SEAT.past_talking_fit] = _bounded(evidence.past_talking_fit[seat], 20)
    out[SEAT.past_insight] = _bounded(evidence.past_insight[seat] * 4, 20)
    out[SEAT.years_chosen] = (2 * view.years_chosen[seat] - finished) * 4
    out[SEAT.years_beside] = (2 * view.years_beside[seat] - finished) * 4
    out[SEAT.years_exposed] = (2 * view.years_exposed[seat] - finished) * 4
    out[SEAT.right_guesses] = min(view.right_guesses[seat] * 3, 24)
    out[SEAT.wrong_guesses] = min(view.wrong_guesses[seat] * 2, 24)


@kernel
def _read_company(seats: Array) -> None:
    """A lone stranger may be out to deceive, where a table of them is only another kind of table."""
    for place in range(len(seats)):
        fit = chosen = 0
        for other in range(1, len(seats)):
            if other != place:
                fit += seats[other, SEAT.placing_fit] + seats[other, SEAT.past_placing_fit]
                chosen += seats[other, SEAT.years_chosen]
        others = len(seats) - 1 - (place > 0)
        seats[place, SEAT.others_fit], seats[place, SEAT.others_chosen] = (
            fit // (2 * others),
            chosen // others,
        )


@kernel
def _read_squares(view: State, belief: Array, wanting: Array, out: Array) -> None:
    """`[features, squares]`: its own; then the clubs, and the seats, beside it and diagonal to it."""
    me, players, left = view.seat, view.players, int(view.empty)
    while left:
        square = lowest_bit(left)
        left &= left - 1
        beside, room = clubs_on(view, BESIDE[square]), count_bits(BESIDE[square] & view.empty)
        corners, rivals = clubs_on(view, DIAGONAL[square]) & ~beside, 0
        cover = demand = need = 0.0
        for club in range(CLUBS):
            out[SQUARE_FEATURES + club, square] = (beside >> club & 1) * ONE
            out[SQUARE_FEATURES + CLUBS + club, square] = (corners >> club & 1) * ONE
            if beside >> club & 1:
                cover += belief[me, club]
                for seat in range(players):
                    demand += belief[seat, club] * (seat != me and view.seat_square[seat] == NONE)
        for place in range(players):
            seat = clockwise(view, me, place)
            at = view.seat_square[seat]
            if at == NONE:
                continue
            out[PLANES + players + place, square] = (DIAGONAL[at] >> square & 1) * ONE
            if BESIDE[at] >> square & 1:
                their_room = count_bits(BESIDE[at] & view.empty)
                out[PLANES + place, square] = ONE
                if place:
                    rivals, need = rivals + 1, need + wanting[seat] / their_room
                elif their_room == 1:
                    out[SQUARE.own_last_room, square] = ONE
        out[SQUARE.empty, square] = ONE
        out[SQUARE.room, square], out[SQUARE.no_room, square] = room * 3, (room == 0) * ONE
        out[SQUARE.little_room, square] = (room == 1) * ONE
        out[SQUARE.diagonal_room, square] = count_bits(DIAGONAL[square] & view.empty) * 3
        out[SQUARE.clubs_beside, square] = count_bits(beside) * 4
        out[SQUARE.clubs_diagonal, square] = count_bits(corners) * 3
        out[SQUARE.cover, square], out[SQUARE.demand, square] = cover * 24 + TIE, demand * 12 + TIE
        out[SQUARE.need, square], out[SQUARE.rivals_beside, square] = need * 12 + TIE, rivals * ONE
        out[SQUARE.edge, square] = (4 - count_bits(BESIDE[square])) * 4
        out[SQUARE.own_cards_beside, square] = count_bits(BESIDE[square] & view.placed_by[me]) * 4
        out[SQUARE.beside_own, square] = out[PLANES, square]
        out[SQUARE.diagonal_to_own, square] = out[PLANES + players, square]


@kernel
def _read_bet(view: State, standing: Array, turn: Array, stakes: Array) -> None:
    target = named_player(view)
    turn[TARGET], turn[CLUB] = (target - view.seat) % view.players, view.turn_club[view.year, view.turn]
    turn[OWN_CHIPS], turn[TARGET_CHIPS] = view.chips[view.seat], view.chips[target]
    stakes[THEIR_BONUS] = standing[target] - view.chips[target]
    stakes[BYSTANDER] = _best_other(view, standing, view.seat, target)


@kernel
def read_own(views: Array, own: Array, possible: Array) -> None:
    """The viewer's crush and whether it holds that club; and the crushes that it finds possible."""
    sets = np.empty(MAX_SEATS, np.int64)
    for row in range(len(views)):
        view = views[row]
        crush = view.crush[view.seat]
        own[row, 0], own[row, 1] = crush, view.hand[view.seat, crush & 7] > 0
        narrow_down(view, sets)
        for place in range(view.players):
            for club in range(CLUBS):
                possible[row, place, club] = sets[clockwise(view, view.seat, place)] >> club & 1


@kernel
def read_secrets(states: Array, slots: Array, crushes: Array, secrets: Array) -> None:
    """For the critic."""
    standing = np.empty(MAX_SEATS)
    for row in range(len(slots)):
        state = states[slots[row]]
        for seat in range(state.players):
            standing[seat] = state.chips[seat] + _bonus(state, seat, state.crush[seat] & 7)
        for place in range(state.players):
            seat = clockwise(state, state.player, place)
            crush, square, out = state.crush[seat] & 7, state.seat_square[seat], secrets[row, place]
            held, lead = state.hand[seat, crush], standing[seat] - _best_other(state, standing, seat, seat)
            wants = square != NONE and not (state.exposed[seat] or state.beside[seat] >> crush & 1)
            crushes[row, place] = crush
            out[SECRET.held], out[SECRET.held_twice] = (held > 0) * ONE, (held > 1) * ONE
            out[SECRET.can_fetch] = (
                (wants and held > 0) * min(count_bits(BESIDE[square] & state.empty), 2) * 6
            )
            out[SECRET.held_by_others] = (_unseen(state, crush) - held) * 4
            out[SECRET.close_lead] = _bounded(lead * 4, 12)
            spread = SPREAD[state.options.years - 1 - max(state.year, 0)]
            out[SECRET.log_odds] = _bounded(lead / spread * 2 * ONE, 100)


@kernel
def read_legal(states: Array, legal: Array) -> None:
    """`[states, actions from PASS on]`. Which guesses and bets are legal is public."""
    mask = np.empty(ACTIONS, np.int8)
    for row in range(len(states)):
        write_mask(states[row], 0, mask)
        for action in range(ACTIONS - PASS):
            legal[row, action] = mask[PASS + action]
