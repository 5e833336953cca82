"""What each seat may hold, and what a pick says about it.

Between rounds a range is kept as `holds`: each slot's chance of being filled. Within a round it is a list of
hands, whose chances are as near the deal's own as those allow. A *table* is `[kinds, slots + 1]`: for a pick
from some hand, it gives the sum of the entries for the hand's slots, and the last entry.
"""

import math
from typing import Any

import numpy as np

from tatemae.agents.games.sasanqua.solver.cards import MAX_SLOTS, Cards
from tatemae.envs.builtin.sasanqua.state import MAX_ENTRIES, MAX_STARTING, Setup, State
from tatemae.envs.compile.bits import lowest_bit
from tatemae.envs.compile.kernel import inlined_kernel, lean_kernel
from tatemae.envs.engine.dice import DICE, draw_card, load_dice
from tatemae.envs.engine.state import Array, record_type

MAX_HANDS = 128  # in a list. If there are more, that many are sampled
SURE = 1e-4  # a chance that is nearer to 0 or 1 than this is taken as settled
SWEEPS = 4  # over the slots, in fitting a list to its holds, or terms to values
DOUBT = 0.1  # the chance that a pick is by another kind of player, who might play any card
CHOOSE = np.array([[math.comb(n, k) for k in range(MAX_STARTING + 1)] for n in range(MAX_SLOTS + 1)], float)

_BY_KIND = ("i8", MAX_ENTRIES)
# A seat's cards by kind: those known to be in hand, and the pile that `draws` more were drawn from.
PILE = record_type(dice=DICE, known=_BY_KIND, pile=_BY_KIND, left=_BY_KIND, draws="i8", pile_size="i8")
RANGE = record_type(
    count="i8",
    hands=("i8", MAX_HANDS),
    chances=("f4", MAX_HANDS),
    mix=("f4", MAX_ENTRIES),  # room for one hand's chance of each pick
    spare=("f4", MAX_HANDS),
)


@lean_kernel
def count_pile(state: State, setup: Setup, cards: Cards, seat: int, out: Any) -> None:
    out.known[: cards.kinds], out.pile[: cards.kinds] = 0, 0
    out.draws, out.pile_size = state.hand_size[seat], 0
    for card in range(setup.actions):
        known = state.known[seat, card]
        out.known[cards.kind_of[card]] += known
        out.pile[cards.kind_of[card]] += state.unplayed[seat, card] - known
        out.draws -= known
        out.pile_size += state.unplayed[seat, card] - known


@lean_kernel
def deal_holds(cards: Cards, pile: Any, holds: Array) -> None:
    """The holds of a hand that was just drawn."""
    for kind in range(cards.kinds):
        copies, chance = pile.pile[kind], 1.0
        for slot in range(cards.first_slot[kind], cards.first_slot[kind + 1]):
            drawn = slot - cards.first_slot[kind] - pile.known[kind]  # the most that leaves this slot empty
            if drawn >= min(copies, pile.draws):
                chance = 0.0
            elif drawn >= 0:
                ways = CHOOSE[copies, drawn] * CHOOSE[pile.pile_size - copies, pile.draws - drawn]
                chance -= ways / CHOOSE[pile.pile_size, pile.draws]
            holds[slot] = chance


@lean_kernel
def list_ranges(
    states: Array, holds: Array, tables: Array, decks: Array, piles: Array, ranges: Array, options: Array
) -> None:
    """Fill `[positions, seats]` ranges, and bool `[positions, seats, kinds]` for what the rules allow."""
    cards, pile = decks[0], piles[0]
    for row in range(len(states)):
        for seat in range(ranges.shape[1]):
            count_pile(states[row], tables[0], cards, seat, pile)
            for kind in range(cards.kinds):
                options[row, seat, kind] = pile.known[kind] + min(pile.pile[kind], pile.draws) > 0
            if not list_hands(cards, pile, ranges[row, seat]):
                sample_hands(cards, pile, ranges[row, seat])
            fit_chances(ranges[row, seat], holds[row, seat])


@inlined_kernel
def slots_for(cards: Cards, kind: int, copies: int) -> int:
    return int((1 << copies) - 1 << cards.first_slot[kind])


@lean_kernel
def list_hands(cards: Cards, pile: Any, out: Any) -> bool:
    """Every hand, weighted by its ways of being drawn. Returns whether they fit in the list."""
    out.count, out.hands[0], out.chances[0], out.spare[0] = 1, 0, 1, pile.draws  # `spare`: cards to draw
    later = pile.pile_size
    for kind in range(cards.kinds):
        copies, known = pile.pile[kind], pile.known[kind]
        later -= copies
        for begun in range(out.count if copies + known else 0):
            hand, ways, wanted = out.hands[begun], out.chances[begun], int(out.spare[begun])
            fewest = max(wanted - later, 0)
            for drawn in range(fewest, min(copies, wanted) + 1):
                at = begun if drawn == fewest else out.count
                if at == MAX_HANDS:
                    return False
                out.count += drawn > fewest
                out.hands[at] = hand | slots_for(cards, kind, known + drawn)
                out.chances[at], out.spare[at] = ways * CHOOSE[copies, drawn], wanted - drawn
    return True


@lean_kernel
def sample_hands(cards: Cards, pile: Any, out: Any) -> None:
    load_dice(pile.dice, 0)
    out.count = MAX_HANDS
    for at in range(MAX_HANDS):
        for kind in range(cards.kinds):
            pile.left[kind] = pile.pile[kind]
        for drawn in range(pile.draws):
            draw_card(pile.dice, pile.left[: cards.kinds], pile.pile_size - drawn)
        out.hands[at], out.chances[at] = 0, 1
        for kind in range(cards.kinds):
            out.hands[at] |= slots_for(cards, kind, pile.known[kind] + pile.pile[kind] - pile.left[kind])


@inlined_kernel
def open_slots(range_: Any) -> int:
    """Those that some of the hands fill, and some do not."""
    some, every = 0, -1
    for at in range(range_.count):
        some, every = some | range_.hands[at], every & range_.hands[at]
    return some & ~every


@inlined_kernel
def chance_of(range_: Any, slot: int) -> float:
    chance = 0.0
    for at in range(range_.count):
        chance += range_.chances[at] * (range_.hands[at] >> slot & 1)
    return chance


@lean_kernel
def fit_chances(range_: Any, holds: Array) -> None:
    """Iterative proportional fitting: the hands with each slot in turn are scaled to its chance."""
    whole, unsettled = 0.0, open_slots(range_)
    for at in range(range_.count):
        whole += range_.chances[at]
    for at in range(range_.count):
        range_.chances[at] /= whole
    for _ in range(SWEEPS):
        slots = unsettled
        while slots:
            slot, slots = lowest_bit(slots), slots & slots - 1
            now, wanted = chance_of(range_, slot), min(max(holds[slot], SURE), 1 - SURE)
            if abs(now - wanted) > SURE and SURE / 10 < now < 1 - SURE / 10:
                filled, empty = wanted / now, (1 - wanted) / (1 - now)
                for at in range(range_.count):
                    range_.chances[at] *= filled if range_.hands[at] >> slot & 1 else empty


@inlined_kernel
def look_up(table: Array, kind: int, hand: int) -> float:
    found = float(table[kind, -1])
    while hand:
        found, hand = found + table[kind, lowest_bit(hand)], hand & hand - 1
    return found


@lean_kernel
def mix_of(cards: Cards, logits: Array, hand: int, mix: Array) -> int:
    """Write the chance of each different pick from a hand, in order, and return how many there are."""
    count, largest, whole, slots = 0, -np.inf, 0.0, hand & cards.first_slots
    while slots:
        mix[count] = look_up(logits, cards.kind_at[lowest_bit(slots)], hand)
        count, largest, slots = count + 1, max(largest, mix[count]), slots & slots - 1
    for pick in range(count):
        mix[pick] = math.exp(np.float32(max(mix[pick] - largest, -40)))
        whole += mix[pick]
    for pick in range(count):
        mix[pick] /= whole
    return count


@lean_kernel
def foresee_picks(
    ranges: Array, logits: Array, decks: Array, picks: Array, allowed: Array, after: Array
) -> None:
    """Add to arrays of zeros: each pick's chance, the same with `DOUBT`, and the holds that it would leave.

    All are by position and seat, and `logits` holds a table for each.
    """
    cards = decks[0]
    for row in range(len(ranges)):
        for seat in range(ranges.shape[1]):
            range_, holds = ranges[row, seat], after[row, seat]
            for at in range(range_.count):
                hand, chance = range_.hands[at], range_.chances[at]
                count, slots = mix_of(cards, logits[row, seat], hand, range_.mix), hand & cards.first_slots
                for pick in range(count):
                    kind, slots = cards.kind_at[lowest_bit(slots)], slots & slots - 1
                    likelihood = chance * ((1 - DOUBT) * range_.mix[pick] + DOUBT / count)
                    picks[row, seat, kind] += chance * range_.mix[pick]
                    allowed[row, seat, kind] += likelihood
                    copies = slots_for(cards, kind, cards.first_slot[kind + 1] - cards.first_slot[kind])
                    rest = hand & ~copies | (hand & copies) >> 1 & copies
                    while rest:
                        holds[kind, lowest_bit(rest)] += likelihood
                        rest &= rest - 1
            for kind in range(cards.kinds):
                for slot in range(cards.slots if allowed[row, seat, kind] else 0):
                    holds[kind, slot] /= allowed[row, seat, kind]


@lean_kernel
def value_ranges(
    ranges: Array, logits: Array, payoffs: Array, decks: Array, values: Array, terms: Array
) -> None:
    """Add to arrays of zeros: each seat's value, and the terms that best give each hand's."""
    cards = decks[0]
    for row in range(len(ranges)):
        for seat in range(ranges.shape[1]):
            range_ = ranges[row, seat]
            for at in range(range_.count):
                hand, value = range_.hands[at], 0.0
                slots = hand & cards.first_slots
                for pick in range(mix_of(cards, logits[row, seat], hand, range_.mix)):
                    kind, slots = cards.kind_at[lowest_bit(slots)], slots & slots - 1
                    value += range_.mix[pick] * look_up(payoffs[row, seat], kind, hand)
                range_.spare[at] = value
                values[row, seat] += range_.chances[at] * value
            for at in range(range_.count):
                range_.spare[at] -= values[row, seat]
            fit_terms(range_, range_.spare, terms[row, seat])


@lean_kernel
def fit_terms(range_: Any, errors: Array, terms: Array) -> None:
    """Least squares, one slot at a time. `errors` starts as each hand's value over the mean."""
    unsettled = open_slots(range_)
    for _ in range(SWEEPS):
        slots = unsettled
        while slots:
            slot, slots = lowest_bit(slots), slots & slots - 1
            chance, covariance = chance_of(range_, slot), 0.0
            for at in range(range_.count):
                covariance += range_.chances[at] * errors[at] * (range_.hands[at] >> slot & 1)
            change = covariance / (chance * (1 - chance) + SURE)
            terms[slot] += change
            for at in range(range_.count):
                errors[at] -= change * ((range_.hands[at] >> slot & 1) - chance)
