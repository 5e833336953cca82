"""Public positions: replayed from a view's log, and played on by the game's own rules.

A position's state is made from picks and face-up cards alone. Its hands, and its supply beyond the cards that
are dealt, are made up, and nothing reads them.
"""

from typing import Any

import numpy as np

from tatemae.agents.games.sasanqua.afterstates import resolve
from tatemae.agents.games.sasanqua.solver.cards import TAKES, Cards
from tatemae.agents.games.sasanqua.solver.ranges import PILE, count_pile, deal_holds
from tatemae.envs.builtin.sasanqua.rules import (
    apply,
    apply_chance,
    draw_hand,
    drawer,
    receive_hand,
    refill,
    reveal,
    start,
)
from tatemae.envs.builtin.sasanqua.secrets import sample_supply
from tatemae.envs.builtin.sasanqua.state import CELLS, MAX_ENTRIES, OUTCOME, TAKE, Setup, State
from tatemae.envs.compile.kernel import lean_kernel
from tatemae.envs.compile.memory import put_record
from tatemae.envs.engine.dice import load_dice, mix
from tatemae.envs.engine.state import NONE, Array, record_type

MAX_REFILLS = 8  # ways to fill the gaps that a round leaves
ROOM = record_type(outcome=OUTCOME, pile=PILE, seen=("i1", MAX_ENTRIES))


@lean_kernel
def history_key(state: State, rounds: int) -> Any:
    """A uint64 for all that was public after that many rounds."""
    key, dealt = mix(0, rounds), CELLS
    for place in range(rounds * state.players):
        key = mix(key, state.picks[place])
    for entry in range(state.gained):
        dealt += state.gain_round[entry] < rounds
    for place in range(min(dealt, state.dealt)):
        key = mix(key, state.supply[place])
    return key


@lean_kernel
def history_keys(views: Array, rounds: Array, keys: Array) -> None:
    for row in range(len(views)):
        keys[row] = history_key(views[row], rounds[row])


@lean_kernel
def draw_hands(state: State, setup: Setup, room: Any) -> None:
    """Whatever is drawn, the public part of the state is the same."""
    load_dice(room.pile.dice, 0)
    while drawer(state) != NONE:
        draw_hand(state, setup, room.pile.dice, room.outcome)
        receive_hand(state, setup, room.outcome.hand)


@lean_kernel
def replay(
    views: Array, rounds: Array, tables: Array, decks: Array, rooms: Array, states: Array, holds: Array
) -> None:
    """Fill states of zeros with the positions after those rounds, and give each hand the deal's chances."""
    setup, room = tables[0], rooms[0]
    for row in range(len(views)):
        view, state = views[row], states[row]
        state.players, state.seat = view.players, NONE
        start(state, setup)
        for place in range(setup.supply_size):
            room.outcome.supply[place] = view.supply[place]
        apply_chance(state, setup, room.outcome)
        for place in range(rounds[row] * view.players):
            state.player = place % view.players
            card: Any = np.int64(view.picks[place])  # the type that `apply` is compiled for elsewhere
            apply(state, setup, card)
            draw_hands(state, setup, room)
        for seat in range(view.players):
            count_pile(state, setup, decks[0], seat, room.pile)
            deal_holds(decks[0], room.pile, holds[row, seat])


@lean_kernel
def card_for(state: State, setup: Setup, cards: Cards, seat: int, kind: int) -> int:
    """Of the takes, one that is known to be in hand goes first, as that gives least away."""
    found = cards.card_of[kind]
    for card in range(setup.actions if kind == TAKES else 0):
        if setup.kind[card] == TAKE and state.known[seat, card]:
            return card
        if setup.kind[card] == TAKE and state.unplayed[seat, card]:
            found = card
    return int(found)


@lean_kernel
def advance(
    state: State,
    setup: Setup,
    cards: Cards,
    kinds: Array,
    after: Array,
    seats: Array,
    room: Any,
    holds: Array,
) -> bool:
    """Play a round, leaving gaps in place of refills, and write the new holds. Return whether the game ends.

    `after` is `[seats, kinds, slots]`: the holds that each pick would leave.
    """
    for seat in range(state.players):
        state.pick[seat] = seats[seat].pick = card_for(state, setup, cards, seat, kinds[seat])
    reveal(state)
    if resolve(state, setup, seats):
        return True
    state.rounds += 1
    draw_hands(state, setup, room)
    for seat in range(state.players):
        state.pick[seat] = seats[seat].pick = NONE
        if state.drawn_at[seat] == state.rounds:
            count_pile(state, setup, cards, seat, room.pile)
            deal_holds(cards, room.pile, holds[seat])
        else:
            for slot in range(cards.slots):
                holds[seat, slot] = after[seat, kinds[seat], slot]
    return False


@lean_kernel
def refill_each_way(
    states: Array,
    after: Array,
    rows: Array,
    kinds: Array,
    tables: Array,
    decks: Array,
    seats: Array,
    rooms: Array,
    spare: Array,
    found: tuple[Array, Array, Array, Array],
) -> int:
    """The positions that leaves lead to: their states, holds, leaves and chances. Return their number.

    The supply is shuffled once and then turned round, so that each of its cards comes to each gap.
    """
    children, holds, leaves, chances = found
    setup, room, state, count = tables[0], rooms[0], spare[0], 0
    for leaf in range(len(rows)):
        put_record(spare, 0, states[rows[leaf]])
        first, dealt = count, state.dealt
        if advance(state, setup, decks[0], kinds[leaf], after[rows[leaf]], seats, room, holds[first]):
            continue
        filled, state.dealt, ways, taker = state.dealt, dealt, 1, 0
        if filled > dealt:
            load_dice(room.pile.dice, history_key(state, state.rounds))
            room.seen[:] = 0
            sample_supply(state, setup, room.pile.dice, room.seen)
        for place in range(dealt, filled):
            low, high = wave_around(setup, dealt, place)
            ways = max(ways, min(high - low, MAX_REFILLS))
        while taker < state.players - 1 and kinds[leaf, taker] != TAKES:
            taker += 1
        for turn in range(ways):
            put_record(children, count, state)
            for place in range(dealt, filled):
                low, high = wave_around(setup, dealt, place)
                children[count].supply[place] = state.supply[low + (place - low + turn) % (high - low)]
            refill(children[count], setup, taker)
            leaves[count], chances[count], same = leaf, 0, first
            while not same_field(children[same], children[count]):
                same += 1
            chances[same] += 1 / ways
            for seat in range(state.players):
                for slot in range(holds.shape[2]):
                    holds[count, seat, slot] = holds[first, seat, slot]
            count += same == count
    return count


@lean_kernel
def wave_around(setup: Setup, dealt: int, place: int) -> tuple[int, int]:
    """Where the undealt part of a place's wave begins and ends."""
    wave = 1
    while setup.wave_end[wave] <= place:
        wave += 1
    return max(dealt, setup.wave_end[wave - 1]), setup.wave_end[wave]


@lean_kernel
def same_field(state: State, other: State) -> bool:
    same = True
    for cell in range(CELLS):
        same &= state.field[cell] == other.field[cell]
    return same
