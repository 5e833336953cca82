"""Bayes' rule over a seat's crush and hand, given the policy of each of its types.

A *type* is a crush, and whether the hand holds that club: the policy depends on no other secret, but for
which moves are legal. Each seat's hand is summed out as if it did not limit the other seats' hands.
"""

from math import log
from typing import Protocol

import numpy as np

from tatemae.agents.games.sit_near_you.belief.history import replay
from tatemae.envs.builtin.sit_near_you.secrets import clubs_in_hand
from tatemae.envs.builtin.sit_near_you.state import (
    BET,
    CLUBS,
    COPIES,
    DEAL,
    HAND_SIZE,
    OWN_SEAT,
    PASS,
    PLACE,
    State,
)
from tatemae.envs.compile.bits import count_bits, lowest_bit
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.state import MAX_SEATS, NONE, Array, record_type

TYPES = 2 * CLUBS  # `holds * CLUBS + crush`
# The belief allows that a rival is not this policy: some moves are a stranger's, and some put off sitting.
STRANGE, UNSEATED = 0.02, 0.05
STRANGER_PASSES = 0.75  # otherwise the stranger plays at random
FEW_CARDS = 2  # with no more in hand, what the others play says much about a seat's cards
CHOOSE = np.array([[1, 0, 0, 0], [1, 1, 0, 0], [1, 2, 1, 0], [1, 3, 3, 1]], np.float32)
MOST_CARDS = int(HAND_SIZE.max())


class Evidence(Protocol):
    """What the public moves say of each seat. Likelihoods are relative to the stranger's."""

    placing: Array  # [seats, clubs] the likelihood of this year's placements, for each crush
    talking: Array  # the same for guesses and bets, scaled to a mean of 1
    holding: Array  # [seats, clubs] the chance that they hold the club, if it is their crush
    talking_fit: Array  # [seats] the log of that scale
    # [seats] sums over earlier years, in logs: the two likelihoods, and how far they favoured the true crush.
    past_placing_fit: Array
    past_talking_fit: Array
    past_insight: Array


_BY_CLUB, _BY_SEAT = ("f4", (MAX_SEATS, CLUBS)), ("f4", MAX_SEATS)
EVIDENCE = record_type(
    placing=_BY_CLUB,
    talking=_BY_CLUB,
    holding=_BY_CLUB,
    talking_fit=_BY_SEAT,
    past_placing_fit=_BY_SEAT,
    past_talking_fit=_BY_SEAT,
    past_insight=_BY_SEAT,
)


@kernel
def update(
    views: Array, states: Array, evidence: Array, actions: Array, said: Array, odds: Array, deals: Array
) -> None:
    """Take public states, and their evidence, through each view's next event.

    `said` is `[rows, clubs]`: a guess's or a bet's probability for each crush. `odds` is `[placements,
    cards, types]`: how many times likelier each card was than the placement made, if it was in hand. It
    holds the year's placements for each row that places, in order.
    """
    sets, ways = np.empty(1 << CLUBS, np.int64), np.empty((1 << CLUBS, MOST_CARDS + 1), np.float32)
    likelihoods, first = np.empty(CLUBS, np.float32), 0
    for row in range(len(views)):
        state, own = states[row], evidence[row]
        phase, mover, turns = state.phase, state.player, state.turn + 1
        if phase == DEAL:
            _begin_year(state, own)
        elif phase != PLACE and state.empty:
            _hear(state, own, actions[row], said[row])
        replay(views[row], state, actions[row], deals[0])
        if phase in (DEAL, PLACE):
            for seat in range(state.players):
                if phase == DEAL or seat == mover or 0 < clubs_in_hand(state, seat) <= FEW_CARDS:
                    count = _list_hands(state, seat, sets, ways)
                    _sum_hands(state, seat, odds[first:], sets[:count], ways, likelihoods, own)
            first += turns * (phase == PLACE)


@kernel
def _begin_year(state: State, evidence: Evidence) -> None:
    for seat in range(state.players):
        if state.year != NONE:
            placing, talking, crush = evidence.placing[seat], evidence.talking[seat], state.crush[seat]
            both = 0.0
            for club in range(CLUBS):
                both += placing[club] * talking[club] / CLUBS
            evidence.past_placing_fit[seat] += log(placing[crush])
            evidence.past_talking_fit[seat] += evidence.talking_fit[seat]
            evidence.past_insight[seat] += log(placing[crush] * talking[crush] / both)
        evidence.talking[seat, :], evidence.talking_fit[seat] = 1, 0


@kernel
def _hear(state: State, evidence: Evidence, action: int, said: Array) -> None:
    if state.phase == BET:
        stranger = 1 / state.chips[state.player]
    else:
        stranger = STRANGER_PASSES if action == PASS else (1 - STRANGER_PASSES) / CLUBS / (state.players - 1)
    talking, mean = evidence.talking[state.player], 0.0
    for club in range(CLUBS):
        talking[club] *= (1 - STRANGE) * said[club] / stranger + STRANGE
        mean += talking[club] / CLUBS
    for club in range(CLUBS):
        talking[club] = max(talking[club] / mean, 1e-12)
    evidence.talking_fit[state.player] += log(mean)


@kernel
def _list_hands(state: State, seat: int, sets: Array, ways: Array) -> int:
    """The sets of clubs that the seat may still hold, and `ways[set, n]` to be dealt each as `n` cards."""
    held, count = clubs_in_hand(state, seat), 1
    sets[0], ways[0, :], ways[0, 0] = 0, 0, 1
    for club in range(CLUBS):
        unseen = COPIES - state.removed[state.year, club] - count_bits(state.club_squares[club])
        played = count_bits(state.club_squares[club] & state.placed_by[seat])
        deals = CHOOSE[unseen + played]
        for smaller in range(count if unseen else 0):
            if count_bits(sets[smaller]) < held:
                sets[count] = sets[smaller] | 1 << club
                for cards in range(held + 1):
                    total = np.float32(0)
                    for copies in range(1, min(unseen, cards) + 1):
                        total += ways[smaller, cards - copies] * deals[played + copies]
                    ways[count, cards] = total / deals[played]
                count += 1
    return count


@kernel
def _sum_hands(
    state: State, seat: int, odds: Array, sets: Array, ways: Array, likelihoods: Array, evidence: Evidence
) -> None:
    placing, holding, total = evidence.placing[seat], evidence.holding[seat], np.float32(0)
    placing[:], holding[:], held = 0, 0, clubs_in_hand(state, seat)
    for hand in range(len(sets)):
        if ways[hand, held]:
            total += ways[hand, held]
            likelihoods[:] = ways[hand, held]
            _weigh_placements(state, seat, sets[hand], odds, likelihoods)
            for club in range(CLUBS):
                placing[club] += likelihoods[club]
                holding[club] += likelihoods[club] * (sets[hand] >> club & 1)
    for club in range(CLUBS):
        holding[club] /= placing[club]
        placing[club] /= total


@kernel
def _weigh_placements(state: State, seat: int, clubs: int, odds: Array, likelihoods: Array) -> None:
    """Multiply in the year's placements for each crush, last first, as the hand grows back."""
    players, year, standing = state.players, state.year, state.seat_square[seat] == NONE
    for taken in range(count_bits(state.placed_by[seat]) - 1, -1, -1):
        turn = (seat - state.first[year]) % players + taken * players
        card, left = state.turn_card[year, turn], HAND_SIZE[players] + 1 - taken
        standing |= card == OWN_SEAT
        clubs |= (card != OWN_SEAT) << card
        moves = (1 - STRANGE) * left * ((HAND_SIZE[players] + 1) * players - turn)  # a stranger's choices
        unseated = np.float32(moves * UNSEATED * (standing and card != OWN_SEAT))
        usual = np.float32(moves * (1 - UNSEATED * standing))
        for crush in range(CLUBS):
            kind, rest, club_odds = (clubs >> crush & 1) * CLUBS + crush, clubs, np.float32(1e-9)
            while rest:
                club_odds += odds[turn, lowest_bit(rest), kind]
                rest &= rest - 1
            all_odds = club_odds + (odds[turn, OWN_SEAT, kind] if standing else np.float32(0))
            likelihoods[crush] *= usual / all_odds + unseated / club_odds + np.float32(STRANGE)


@kernel
def posterior(state: State, evidence: Evidence, out: Array, sums: Array) -> None:
    """`[seats, clubs]` chances, as no two crushes are alike. `sums` is `[2, clubs + 1, sets of seats]`.

    The viewer's row is what the table believes of it. The rivals' rows leave out what the viewer's own
    moves suggested, since the viewer knows better.
    """
    viewer, everyone = state.seat, (1 << state.players) - 1
    for seat in range(state.players):
        for club in range(CLUBS):
            if state.exposed[seat]:
                out[seat, club] = club == state.crush[seat]
            elif state.ruled_out[seat] >> club & 1:
                out[seat, club] = 0
            else:
                out[seat, club] = 1 if seat == viewer else _likelihood(evidence, seat, club)
    # The weight of all ways in which a set of seats have crushes before a club, and from a club on.
    before, after = sums[0], sums[1]
    for seats in range(everyone + 1):
        before[0, seats] = after[CLUBS, seats] = seats == 0
    for club in range(CLUBS):
        _add_club(out, club, before[club], before[club + 1], everyone)
        _add_club(out, CLUBS - 1 - club, after[CLUBS - club], after[CLUBS - 1 - club], everyone)
    for seat in range(state.players):
        others, total = everyone ^ 1 << seat, 1e-300
        for club in range(CLUBS):
            seats, ways = others, before[club, 0] * after[club + 1, others]
            while seats:
                ways += before[club, seats] * after[club + 1, others ^ seats]
                seats = (seats - 1) & others
            out[seat, club] *= ways * (_likelihood(evidence, seat, club) if seat == viewer else 1)
            total += out[seat, club]
        for club in range(CLUBS):
            out[seat, club] /= total


@kernel
def _likelihood(evidence: Evidence, seat: int, club: int) -> float:
    return float(np.float64(evidence.placing[seat, club]) * evidence.talking[seat, club] + 1e-30)


@kernel
def _add_club(weights: Array, club: int, without: Array, sums: Array, everyone: int) -> None:
    for seats in range(everyone + 1):
        total, rest = without[seats], seats
        while rest:
            total += without[seats ^ rest & -rest] * weights[lowest_bit(rest), club]
            rest &= rest - 1
        sums[seats] = total
