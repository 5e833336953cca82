"""A round's quantal response equilibrium, in which each hand's logits are its payoffs over a temperature.

The seats take turns at optimistic mirror descent with an entropy bonus (Cen, Wei and Chi 2021). A hand's
payoffs are a sum of terms, and so are its logits. So the solution is a table, which serves any hand.
"""

import math
from typing import Any

import numpy as np

from tatemae.agents.games.sasanqua.solver.cards import MAX_SLOTS, Cards
from tatemae.agents.games.sasanqua.solver.lanes import add_scaled, clear, dot, padded, share_out, total
from tatemae.agents.games.sasanqua.solver.ranges import MAX_HANDS
from tatemae.envs.builtin.sasanqua.state import MAX_ENTRIES
from tatemae.envs.compile.bits import lowest_bit
from tatemae.envs.compile.kernel import inlined_kernel, lean_kernel
from tatemae.envs.engine.state import NONE, Array, record_type

STEP = 0.5  # over the size of the picks' interaction. At 1, some solutions circle
OPTIMISM = np.float32(0.5)  # how much of the last change in the payoffs is expected again
SETTLED = 2e-4  # the solving stops when no pick's chance changes by more
RARE = np.float32(1e-6)  # added to each pick's chance, so that every pick meets some leaf that counts
BARRED = -1e6  # the logit of a card that is not in hand

_BY_OPTION, _BY_HAND = ("f4", MAX_ENTRIES), ("f4", MAX_HANDS)
# One seat's side of the round. An *option* is a kind that it may hold.
PLAYER = record_type(
    options="i8",
    hands="i8",  # their number, padded to whole vectors
    hidden="i8",  # whether there are several
    step="f4",
    decay="f4",
    option_of=("i8", MAX_ENTRIES),
    kind_of=("i8", MAX_ENTRIES),
    picks=_BY_OPTION,  # their chances
    fixed=_BY_OPTION,  # the part of those that is not the solver's to choose
    reach=_BY_OPTION,  # the chance of the rivals' picks in the leaves that each option has
    payoffs=_BY_OPTION,  # short of the terms, as are the next two
    last_payoffs=_BY_OPTION,
    logits=_BY_OPTION,
    chances=_BY_HAND,
    fills=("f4", (MAX_SLOTS + 1, MAX_HANDS)),  # 1 where a hand fills a slot, and all through the last row
    bars=("f4", (MAX_ENTRIES, MAX_HANDS)),
    joint=("f4", (MAX_ENTRIES, MAX_HANDS)),  # the chance of holding a hand and picking an option
)
# One seat's side of a leaf.
LEAF = record_type(
    option="i4",
    share="f4",
    pick="f4",  # the option's chance
    gain="f4",  # the part of the rivals' shares that the seat wins, by the hands which make this pick
    reach="f4",
    last_reach="f4",
    weight=("f4", (1,)),  # of `terms` in the logits
    terms=_BY_HAND,  # each hand's, added up
)


@lean_kernel
def solve(
    ranges: Array,
    options: Array,
    ends: Array,
    valued: tuple[Array, Array, Array],
    prior: Array,
    fixed: Array,
    temperatures: Array,
    iterations: Array,
    decks: Array,
    players: Array,
    room: Array,
    logits: Array,
    payoffs: Array,
) -> None:
    """Add each position's tables to arrays of zeros, by seat.

    `valued` has the leaves' kinds, shares and terms. `prior` has the logits to start from, by kind, and
    `fixed` each kind's chance of being picked by another kind of player in that seat.
    """
    cards, seats = decks[0], len(players)
    for row in range(len(ranges)):
        first, count = ends[row], ends[row + 1] - ends[row]
        kinds, shares, terms = valued[0][first:], valued[1][first:], valued[2][first:]
        for seat in range(seats):
            player, leaves = players[seat], room[seat, :count]
            seat_player(
                cards, ranges[row, seat], options[row, seat], prior[row, seat], fixed[row, seat], player
            )
            seat_leaves(cards, kinds, shares, terms, seat, player, leaves)
            mix(player, leaves)
        for seat in range(seats):
            temperature = temperatures[row, seat]
            players[seat].step = STEP / (interaction(players, room, count, seat) + STEP * temperature)
            players[seat].decay = 1 / (1 + players[seat].step * temperature)
        for iteration in range(iterations[row]):
            change = 0.0
            for seat in range(seats):
                expect(players, room, count, seat)
                descend(players[seat], room[seat, :count])
                change = max(change, mix(players[seat], room[seat, :count]))
            if change < SETTLED and iteration > 2:
                break
        for seat in range(seats):
            expect(players, room, count, seat)
            write_tables(cards, terms, seat, players[seat], room[seat, :count], logits[row], payoffs[row])


@lean_kernel
def seat_player(cards: Cards, range_: Any, options: Array, prior: Array, fixed: Array, player: Any) -> None:
    player.options, player.hands, player.hidden = 0, padded(range_.count), range_.count > 1
    free = 1.0
    for kind in range(cards.kinds):
        free -= fixed[kind]
    clear(player.chances, player.hands)
    for slot in range(cards.slots + 1):
        clear(player.fills[slot], player.hands)
    for at in range(range_.count):
        player.chances[at], slots = free * range_.chances[at], range_.hands[at] | 1 << cards.slots
        while slots:
            player.fills[lowest_bit(slots), at] = 1
            slots &= slots - 1
    for kind in range(cards.kinds):
        if options[kind]:
            option, player.options = player.options, player.options + 1
            player.option_of[kind], player.kind_of[option] = option, kind
            player.logits[option], player.last_payoffs[option] = prior[kind], 0
            player.fixed[option] = fixed[kind] + RARE
            for at in range(player.hands):
                player.bars[option, at] = BARRED * (1 - player.fills[cards.first_slot[kind], at])


@inlined_kernel
def slot_before(cards: Cards, kind: int, slot: int) -> int:
    """The slot that a hand must fill, to fill this one after it has played a card of the kind."""
    if not cards.first_slot[kind] <= slot < cards.first_slot[kind + 1]:
        return slot
    return slot + 1 if slot + 1 < cards.first_slot[kind + 1] else NONE


@lean_kernel
def seat_leaves(
    cards: Cards, kinds: Array, shares: Array, terms: Array, seat: int, player: Any, leaves: Array
) -> None:
    for at in range(len(leaves)):
        leaf, kind, own = leaves[at], kinds[at, seat], terms[at, seat]
        leaf.option, leaf.share = player.option_of[kind], shares[at, seat]
        leaf.gain = leaf.last_reach = leaf.weight[0] = 0
        if player.hidden:
            clear(leaf.terms, player.hands)
            for slot in range(len(own)):
                before = slot_before(cards, kind, slot) if own[slot] else NONE
                if before != NONE:
                    add_scaled(leaf.terms, player.fills[before], own, slot, player.hands)


@lean_kernel
def interaction(players: Array, room: Array, count: int, seat: int) -> float:
    """How far the seat's shares are from a sum of each seat's own effects. Steps must be small beside it."""
    leaves, squares = room[seat], 0.0
    for at in range(count):
        leaves[at].reach = leaves[at].share
    for other in range(len(players)):
        player, theirs = players[other], room[other]
        player.payoffs[: player.options], player.reach[: player.options] = 0, 0
        for at in range(count):
            player.payoffs[theirs[at].option] += leaves[at].reach
            player.reach[theirs[at].option] += 1
        for at in range(count):
            leaves[at].reach -= player.payoffs[theirs[at].option] / player.reach[theirs[at].option]
    for at in range(count):
        squares += leaves[at].reach ** 2
    return math.sqrt(squares / count)


@inlined_kernel
def expect(players: Array, room: Array, count: int, seat: int) -> None:
    """Each option's payoff against the rivals' picks, over those of its leaves that were valued."""
    player = players[seat]
    for option in range(player.options):
        player.payoffs[option] = player.reach[option] = 0
    for at in range(count):
        reach = kept = np.float32(1)
        for rival in range(len(players)):
            if rival != seat:
                reach, kept = reach * room[rival, at].pick, kept - room[rival, at].gain
        leaf = room[seat, at]
        leaf.reach = reach
        player.reach[leaf.option] += reach
        player.payoffs[leaf.option] += reach * kept * leaf.share
    for option in range(player.options):
        player.payoffs[option] /= player.reach[option]


@inlined_kernel
def descend(player: Any, leaves: Array) -> None:
    for option in range(player.options):
        now, last = player.payoffs[option], player.last_payoffs[option]
        player.logits[option] = player.decay * (
            player.logits[option] + player.step * (now + OPTIMISM * (now - last))
        )
        player.last_payoffs[option] = now
    for at in range(len(leaves) if player.hidden else 0):
        leaf = leaves[at]
        now = leaf.reach / player.reach[leaf.option]
        leaf.weight[0] = player.decay * (
            leaf.weight[0] + player.step * (now + OPTIMISM * (now - leaf.last_reach))
        )
        leaf.last_reach = now


@lean_kernel
def mix(player: Any, leaves: Array) -> float:
    """Turn the logits into chances, and return the largest change in a pick's."""
    size, change = player.hands, np.float32(0)
    for option in range(player.options):
        clear(player.joint[option], size)
    for at in range(len(leaves) if player.hidden else 0):
        add_scaled(player.joint[leaves[at].option], leaves[at].terms, leaves[at].weight, 0, size)
    share_out(player.chances, player.joint, player.logits, player.bars, player.options, size)
    for option in range(player.options):
        chance = total(player.joint[option], size) + player.fixed[option]
        change, player.picks[option] = max(change, abs(chance - player.picks[option])), chance
    for at in range(len(leaves)):
        leaf = leaves[at]
        leaf.pick = player.picks[leaf.option]
        if player.hidden:
            rivals_share = max(np.float32(1) - leaf.share, np.float32(1e-3))
            leaf.gain = dot(player.joint[leaf.option], leaf.terms, size) / (leaf.pick * rivals_share)
    return float(change)


@lean_kernel
def write_tables(
    cards: Cards, terms: Array, seat: int, player: Any, leaves: Array, logits: Array, payoffs: Array
) -> None:
    for option in range(player.options):
        logits[seat, player.kind_of[option], -1] = player.logits[option]
        payoffs[seat, player.kind_of[option], -1] = player.payoffs[option]
    for at in range(len(leaves) if player.hidden else 0):
        leaf, own = leaves[at], terms[at, seat]
        kind, reach = player.kind_of[leaf.option], leaf.reach / player.reach[leaf.option]
        for slot in range(len(own)):
            before = slot_before(cards, kind, slot) if own[slot] else NONE
            if before != NONE:
                logits[seat, kind, before] += leaf.weight[0] * own[slot]
                payoffs[seat, kind, before] += reach * own[slot]
