"""Guesses and bets that a seat can tell, from its own view, are never better than another."""

import numpy as np

from tatemae.agents.games.sit_near_you.features import publicly_possible
from tatemae.envs.builtin.sit_near_you.rules import (
    can_name,
    clockwise,
    must_guess,
    named_player,
    seating_bonus,
)
from tatemae.envs.builtin.sit_near_you.secrets import known_crushes, possible_crushes
from tatemae.envs.builtin.sit_near_you.state import (
    BET,
    CLUBS,
    FIRST_BET,
    FIRST_GUESS,
    GUESS,
    MAX_BET,
    PASS,
    State,
)
from tatemae.envs.compile.bits import count_bits
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.state import MAX_SEATS, Array

GUESSES, BETS = FIRST_GUESS - PASS, FIRST_BET - PASS  # where they start, in a row that starts with passing
MOST_DEALS = 7 * 6 * 5 * 4 * 3  # of crushes to five rivals
WHOLE_WIN = 60  # any number of winners can share it


@kernel
def read_dominated(views: Array, dominated: Array) -> None:
    """Mark them in `[views, actions from PASS on]` of zeros. Some legal move is always left."""
    public = np.empty(MAX_SEATS, np.int64)
    for row in range(len(views)):
        view = views[row]
        if view.player != view.seat:
            continue
        if view.phase == GUESS:
            _mark_known_wrong(view, public, dominated[row])
        elif view.phase == BET:  # a right guess wins no more than the target has
            dominated[row, BETS + max(view.chips[named_player(view)], 1) : BETS + MAX_BET] = 1
        if view.year == view.options.years - 1 and not view.empty:
            _mark_last_move(view, dominated[row])


@kernel
def _mark_known_wrong(view: State, public: Array, dominated: Array) -> None:
    for seat in range(view.players):
        public[seat] = 0 if view.exposed[seat] else publicly_possible(view, seat)
    for _ in range(view.players):
        for seat in range(view.players):
            if count_bits(public[seat]) == 1:
                for other in range(view.players):
                    public[other] &= ~(public[seat] * (other != seat))
    for offset in range(1, view.players):
        possible = public[clockwise(view, view.seat, offset)]
        for club in range(CLUBS):
            dominated[GUESSES + (offset - 1) * CLUBS + club] = not possible >> club & 1


@kernel
def _mark_last_move(view: State, dominated: Array) -> None:
    """The game ends with this guess and bet, so each one's win share is known for each deal of crushes."""
    moves = _last_moves(view, dominated)
    shares = _win_shares(view, moves, _deals(view))
    totals = np.zeros(len(moves), np.int64)
    for move in range(len(moves)):
        for deal in range(shares.shape[1]):
            totals[move] += shares[move, deal]
    # Best first, so that a move need only be compared with those that were kept.
    kept, count, waiting = np.empty(len(moves), np.int64), 0, totals.copy()
    for _ in range(len(moves)):
        move, beaten = int(waiting.argmax()), False
        waiting[move] = -1
        for better in kept[:count]:
            if totals[better] > totals[move] and _never_worse(shares[better], shares[move]):
                beaten = True
                break
        kept[count] = move
        count += not beaten
    if view.phase == GUESS:
        dominated[:BETS] = 1
        for move in kept[:count]:
            dominated[GUESSES + (moves[move, 0] - 1) * CLUBS + moves[move, 1] if moves[move, 0] else 0] = 0
        return
    # If the guess itself was dominated, every bet is as good as lost, and none is marked.
    offset, club, found = view.turn_offset[view.year, view.turn], view.turn_club[view.year, view.turn], False
    for move in kept[:count]:
        if moves[move, 0] == offset and moves[move, 1] == club:
            if not found:
                dominated[BETS:], found = 1, True
            dominated[BETS + moves[move, 2] - 1] = 0


@kernel
def _never_worse(shares: Array, others: Array) -> bool:
    worse = False
    for deal in range(len(shares)):
        worse |= shares[deal] < others[deal]
    return not worse


@kernel
def _last_moves(view: State, dominated: Array) -> Array:
    """`[moves, 3]`: seats clockwise to the target, club and bet. A pass is all zeros."""
    chips = view.chips[view.seat]
    moves = np.zeros((1 + (view.players - 1) * CLUBS * chips, 3), np.int64)
    count = int(not must_guess(view))
    for offset in range(1, view.players):
        most = min(chips, max(view.chips[clockwise(view, view.seat, offset)], 1))
        for club in range(CLUBS):
            if can_name(view, offset) and not dominated[GUESSES + (offset - 1) * CLUBS + club]:
                for bet in range(1, most + 1):
                    moves[count, 0], moves[count, 1], moves[count, 2] = offset, club, bet
                    count += 1
    return moves[:count]


@kernel
def _deals(view: State) -> Array:
    """`[deals, seats clockwise]`: every way that the crushes could lie."""
    known = known_crushes(view, view.seat)
    deals, count = np.zeros((MOST_DEALS, view.players), np.int8), 0
    deal, untried, taken = np.zeros((3, view.players + 1), np.int64)
    place, untried[0] = 0, 1 << int(view.crush[view.seat])
    while place >= 0:
        if not untried[place]:
            place -= 1
            continue
        club = untried[place] & -untried[place]
        untried[place] ^= club
        deal[place] = count_bits(club - 1)
        if place == view.players - 1:
            for seat in range(view.players):
                deals[count, seat] = deal[seat]
            count += 1
        else:
            place += 1
            taken[place] = taken[place - 1] | club
            rival = clockwise(view, view.seat, place)
            untried[place] = possible_crushes(view, view.seat, rival, known) & ~taken[place]
    return deals[:count]


@kernel
def _win_shares(view: State, moves: Array, deals: Array) -> Array:
    """`[moves, deals]`, in parts of WHOLE_WIN."""
    shares = np.zeros((len(moves), len(deals)), np.int8)
    chips, bonus = np.empty((2, view.players), np.int64)
    for deal in range(len(deals)):
        for place in range(view.players):
            seat = clockwise(view, view.seat, place)
            chips[place] = view.chips[seat]
            bonus[place] = 0 if view.exposed[seat] else seating_bonus(view, seat, deals[deal, place])
        target, best, tied = -1, 0, 0
        for move in range(len(moves)):
            if moves[move, 0] != target:  # the best of the bystanders
                target, best, tied = moves[move, 0], -1, 0
                for place in range(1, view.players):
                    final = max(chips[place] + bonus[place], 0)
                    if place != target and final >= best:
                        best, tied = final, tied * (final == best) + 1
            right = deals[deal, target] == moves[move, 1]
            won = min(moves[move, 2], chips[target]) if right else -moves[move, 2]
            own = max(chips[0] + won + bonus[0], 0)
            theirs = max(chips[target] - won + bonus[target] * (not right), 0) if target else -1
            if own >= best and own >= theirs:
                shares[move, deal] = WHOLE_WIN // (1 + tied * (own == best) + (own == theirs))
    return shares
