"""A position as the network reads it: a row for each seat, with the field as that seat sees it."""

from typing import Any

import numpy as np

from tatemae.agents.games.sasanqua.afterstates import (
    _SUPPLY,
    TABLE_FEATURES,
    UNIT,
    count_supply,
    list_cards,
    points_for,
    read_standing,
    read_table,
    take_stock,
    write_result,
)
from tatemae.agents.games.sasanqua.columns import STANDING
from tatemae.agents.games.sasanqua.features import POINT
from tatemae.agents.games.sasanqua.habits import HABITS
from tatemae.agents.games.sasanqua.solver.cards import BRINGS_TO_CENTRE, FACE, MAX_SLOTS, Cards
from tatemae.agents.games.sasanqua.solver.lanes import add_scaled, clear
from tatemae.agents.games.sasanqua.solver.positions import advance
from tatemae.agents.games.sasanqua.tactics import TACTICS, WORTH_AFTER_PLANS, read_tactics
from tatemae.envs.builtin.sasanqua.rules import is_withered, right_neighbour, total
from tatemae.envs.builtin.sasanqua.state import (
    CELLS,
    DRAW_SIZE,
    FRONT,
    SEATS,
    TAKE,
    TRANSFER,
    WITHERED,
    Setup,
    State,
)
from tatemae.envs.compile.kernel import inlined_kernel, lean_kernel
from tatemae.envs.compile.memory import put_record
from tatemae.envs.engine.state import NONE, Array, record_type

# Where each part of a row starts. The first three are sums of faces; the next hand has only their first half.
HAND, RIVALS_HANDS, NEXT_HAND = 0, FACE, 2 * FACE
FIELD = NEXT_HAND + BRINGS_TO_CENTRE
POINTS, IS_TAKE, IS_WITHERED, IS_GAP, MOVES_FRONT, LEAD_WITH, OUTLOOK = range(FIELD, FIELD + 7 * CELLS, CELLS)
THREE_CARDS, FOUR_CARDS, HIDDEN, NEXT_POINTS, NEXT_IS_TAKE, TWO_LEFT, THREE_LEFT = range(OUTLOOK, OUTLOOK + 7)
AHEAD, LEAD_AFTER_TAKE, LEAD_AFTER_PLAN, ENDS_THIS_HAND = range(OUTLOOK + 7, OUTLOOK + 11)
LEAD_AFTER_ALL_TAKE, LEAD_AFTER_ALL_PLAN, STANDINGS = range(OUTLOOK + 11, OUTLOOK + 14)
TABLE = STANDINGS + 32
INPUTS = TABLE + TABLE_FEATURES + TACTICS

_LARGEST = np.float32(127)
NOTES = record_type(
    supply=_SUPPLY,
    rows=("f4", SEATS * INPUTS),
    holds=("f4", (SEATS, MAX_SLOTS)),
    weights=("f4", 3),  # of one card's faces
    habits=("f4", HABITS),  # always zeros
)


@lean_kernel
def describe(
    states: Array,
    holds: Array,
    after: Array,
    rows: Array,
    kinds: Array,
    tables: Array,
    decks: Array,
    scratch: tuple[Array, Array, Array, Array],
    inputs: Array,
    results: Array,
) -> None:
    """For leaves in those rows: the inputs, or the win shares if the game ends. NONE plays no round."""
    spare, seats, rooms, notebook = scratch
    setup, cards, state, notes = tables[0], decks[0], spare[0], notebook[0]
    for seat in range(kinds.shape[1]):
        seats[seat].place, seats[seat].pick = seat, NONE
    for leaf in range(len(rows)):
        row, written = rows[leaf], inputs[leaf]
        put_record(spare, 0, states[row])
        if leaf == 0 or row != rows[leaf - 1]:
            count_supply(state, setup, notes.supply)
        if kinds[leaf, 0] == NONE:
            for seat in range(state.players):
                for slot in range(cards.slots):
                    notes.holds[seat, slot] = holds[row, seat, slot]
        elif advance(state, setup, cards, kinds[leaf], after[row], seats, rooms[0], notes.holds):
            write_result(state, seats, results[leaf])
            written[:] = 0
            continue
        read_position(state, setup, cards, seats, notes)
        out = notes.rows
        for at in range(len(written)):
            written[at] = np.rint(min(max(out[at] * np.float32(UNIT), -_LARGEST), _LARGEST))


@lean_kernel
def read_position(state: State, setup: Setup, cards: Cards, seats: Array, notes: Any) -> None:
    players, out = state.players, notes.rows
    for seat in range(players):
        clear(out[seat * INPUTS :], FIELD)
    for seat in range(players):
        list_cards(state, setup, seat, seats[seat])
        take_stock(state, setup, seat, seats[seat])
        read_hand(state, setup, cards, seat, seats[seat], notes)
    appraise(state, setup, notes.supply, seats, out)
    read_tactics(state, setup, seats, out, INPUTS)
    read_table(state, setup, notes.supply, out[TABLE:])
    read_end(state, setup, seats, out)
    for seat in range(players):
        own = out[seat * INPUTS :]
        for column in range(TABLE, TABLE + TABLE_FEATURES):
            own[column] = out[column]
        for column in (TWO_LEFT, THREE_LEFT, ENDS_THIS_HAND):
            own[column] = out[column]
        read_standing(state, setup, seats, seat, notes.habits, own[STANDINGS:])
        read_field(state, setup, seat, seats[seat], own)
        read_lead(state, setup, seats, seat, out)


@lean_kernel
def appraise(state: State, setup: Setup, supply: Any, seats: Array, out: Array) -> None:
    """What each card would do for each seat's lead, over the scores with which the game would now end.

    A gap stands for the average next card. A take is worth more, the longer the game has to go.
    """
    last, bonus = state.players - 1, min(setup.supply_size - state.dealt, 16) * 0.25 * POINT
    for cell in range(CELLS):
        card = state.field[cell]
        if is_withered(setup, card) and not setup.stays_at_end[card]:
            state.points[last] += setup.points[card]
            seats[last].withered += setup.points[card]
    for seat in range(state.players):
        player, next_points, next_takes = seats[seat], 0.0, 0.0
        for card in range(setup.entries):
            if supply.next[card]:
                next_points += supply.next[card] * swing(state, setup, seats, seat, card)
                next_takes += supply.next[card] * (setup.kind[card] == TAKE)
        for cell in range(CELLS):
            card = state.field[cell]
            player.points[cell] = next_points if card == NONE else swing(state, setup, seats, seat, card)
            player.is_take[cell] = next_takes if card == NONE else setup.kind[card] == TAKE
            player.worth[cell] = player.points[cell] + bonus * player.is_take[cell]
            seats[seat + 1 if seat < last else 0].passed_on[cell] = player.worth[cell] / last
        out[seat * INPUTS + NEXT_POINTS], out[seat * INPUTS + NEXT_IS_TAKE] = (
            2 * next_points - 1,
            2 * next_takes,
        )


@inlined_kernel
def swing(state: State, setup: Setup, seats: Array, seat: int, card: int) -> float:
    """What gaining the card would add to the seat's final score, over its rivals' average."""
    player, last = seats[seat], state.players - 1
    if card < setup.actions:
        return float(POINT * (setup.upgraded[card] if player.upgraded else setup.points[card]))
    own, rivals = points_for(setup, player, card), 0
    if setup.kind[card] == TRANSFER and not player.transfers:
        rivals = player.withered
    if setup.kind[card] == WITHERED:
        rivals = setup.points[card] * player.transfers
        spared = right_neighbour(state, last) if seats[last].transfers else last
        own -= setup.points[card] * (not setup.stays_at_end[card] and spared == seat)
        rivals -= setup.points[card] * (not setup.stays_at_end[card] and spared != seat)
    return float(POINT * (own - rivals / last))


@lean_kernel
def read_hand(state: State, setup: Setup, cards: Cards, seat: int, player: Any, notes: Any) -> None:
    """The cards to expect in the seat's hand and in its next, for its own row and for its rivals'."""
    size, weights, own = state.hand_size[seat], notes.weights, notes.rows[seat * INPUTS :]
    player.hand_size, player.draw_pile = size, total(state.unplayed[seat], setup.actions) - size
    from_pile = min(DRAW_SIZE / max(player.draw_pile, 1), 1)
    from_discards = min(max(DRAW_SIZE - player.draw_pile, 0) / (player.playable - player.draw_pile), 1)
    hidden = 0.0
    for at in range(player.cards):
        kind, held = cards.kind_of[player.card[at]], 0.0
        for slot in range(cards.first_slot[kind], cards.first_slot[kind + 1]):
            chance = notes.holds[seat, slot]
            if chance == 0:
                break
            held, hidden = held + chance, hidden + chance * (1 - chance)
            weights[0], weights[1] = chance, chance * 2 / state.players
            add_scaled(own[HAND:], cards.faces[seat, seat, slot], weights, 0, FACE)
            for rival in range(state.players):
                if rival != seat:
                    theirs = notes.rows[rival * INPUTS + RIVALS_HANDS :]
                    add_scaled(theirs, cards.faces[rival, seat, slot], weights, 1, FACE)
        in_pile = player.unplayed[at] - held
        player.held[at], weights[2] = held, in_pile * from_pile + (player.owned[at] - in_pile) * from_discards
        face = cards.faces[seat, seat, cards.first_slot[kind]]
        add_scaled(own[NEXT_HAND:], face, weights, 2, FIELD - NEXT_HAND)
        if at == 0:
            player.next_takes = weights[2]
    own[THREE_CARDS], own[FOUR_CARDS], own[HIDDEN] = size == 3, size == 4, hidden


@lean_kernel
def read_field(state: State, setup: Setup, seat: int, player: Any, out: Array) -> None:
    front = setup.cells[seat, FRONT]
    for place in range(CELLS):
        cell = setup.cells[seat, place]
        card = state.field[cell]
        out[POINTS + place] = 2 * player.points[cell] - 1
        out[IS_TAKE + place] = player.is_take[cell]
        out[IS_WITHERED + place] = is_withered(setup, card)
        out[IS_GAP + place] = card == NONE
        out[MOVES_FRONT + place] = (card != NONE) & (setup.source[seat, card, front] != front)


@lean_kernel
def read_end(state: State, setup: Setup, seats: Array, out: Array) -> None:
    """Whether the takes in hand will end the game."""
    held, left = 0.0, setup.supply_size - state.dealt
    for seat in range(state.players):
        held += seats[seat].held[0]
    out[TWO_LEFT], out[THREE_LEFT] = left == 2, left == 3
    out[ENDS_THIS_HAND] = min(max(held - left + 1, 0), 3) * 0.5


@lean_kernel
def read_lead(state: State, setup: Setup, seats: Array, seat: int, rows: Array) -> None:
    """Who would win if the game ended at once, or after some cards were gained. Cards break a tie."""
    player, out = seats[seat], rows[seat * INPUTS :]
    more_cards = 4 * out[STANDINGS + STANDING.cards_above_mean]
    lead = all_take = all_plan = 8 * out[STANDINGS + STANDING.lead] + min(max(more_cards, -0.5), 0.5)
    for place in range(CELLS):
        out[LEAD_WITH + place] = near(lead + player.points[setup.cells[seat, place]] / POINT, 4)
    for other in range(state.players):
        weight = min(seats[other].held[0], 1) / POINT / (1 if other == seat else 1 - state.players)
        all_take += weight * seats[other].now
        all_plan += weight * (rows[(other + 1) * INPUTS - TACTICS + WORTH_AFTER_PLANS] + 1) / 2
    out[AHEAD] = near(lead, 0.5)
    out[LEAD_AFTER_TAKE] = near(lead + player.now / POINT, 1)
    out[LEAD_AFTER_PLAN] = near(lead + player.planned / POINT, 1)
    out[LEAD_AFTER_ALL_TAKE], out[LEAD_AFTER_ALL_PLAN] = near(all_take, 3), near(all_plan, 3)


@inlined_kernel
def near(lead: float, limit: float) -> float:
    """From -0.5 to 0.5, as the lead goes from `-limit` to `limit`."""
    return min(max(lead / limit, -1.0), 1.0) * 0.5
