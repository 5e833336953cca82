"""What each player could do next round in an afterstate: take, set up a better take, or spoil a rival's."""

from typing import Any

import numpy as np

from tatemae.envs._core.kernel import lean_kernel
from tatemae.envs._core.state import NONE, Array, record_type
from tatemae.envs._games.sasanqua.rules import is_withered
from tatemae.envs._games.sasanqua.state import CELLS, FRONT, MAX_ENTRIES, Setup, State

TACTICS = 32  # features, which end each seat's
_COUNTS, _COPIES, _FIELD = ("i1", MAX_ENTRIES), ("f4", MAX_ENTRIES), ("f4", CELLS)

# Working notes on one player.
SEAT = record_type(
    place="i8",  # clockwise from the viewer
    pick="i8",
    cards="i8",  # how many different playable ones they own
    card=_COUNTS,  # which they are, with a take first. The next five are in this order
    known=_COUNTS,  # before the round
    unplayed=_COUNTS,
    owned=_COUNTS,
    pile=_COPIES,  # after it: in hand or draw pile
    held=_COPIES,  # expected in hand
    hand_size="i8",
    draw_pile="i8",
    next_takes="f8",
    upgraded="i8",
    transfers="i8",
    upgrade_gain="i8",
    withered="i8",  # points
    playable="i8",
    takes="i8",
    all_cards="i8",
    points=_FIELD,  # of each cell's card, to this player
    is_take=_FIELD,
    worth=_FIELD,  # the two together
    now="f8",  # the worth of a take on the field as it lies
    plan="i8",  # the card that looks best for their own next take
    planned="f8",  # the worth of that take
)


@lean_kernel
def read_tactics(state: State, setup: Setup, seats: Array, out: Array, width: int) -> None:
    """Write the last TACTICS of each seat's `width` features."""
    withered = 0  # one bit a cell
    for cell in range(CELLS):
        withered |= is_withered(setup, state.field[cell]) << cell
    for seat in range(state.players):
        mine = out[(seats[seat].place + 1) * width - TACTICS :]
        mine[:TACTICS] = 0
        read_front(state, setup, withered, seat, seats[seat], mine)
        read_plans(setup, withered, seat, seats[seat], mine)
    for seat in range(state.players):
        mine = out[(seats[seat].place + 1) * width - TACTICS :]
        for rival in range(state.players):
            if rival != seat:
                theirs = out[(seats[rival].place + 1) * width - TACTICS :]
                read_threats(setup, withered, seats, seat, rival, mine, theirs)
        mine[30] = 2 * mine[19] * min(seats[seat].held[0], 1)
        mine[31] = 2 * worth_after_plans(state, setup, withered, seats, seat) - 1


@lean_kernel
def worth_after(
    setup: Setup,
    withered: int,
    seat: int,
    player: Any,
    mover: int,
    card: int,
    next_mover: int,
    next_card: int,
) -> float:
    """The worth of the seat's take after two cards. A take stands for a card that moves nothing."""
    if withered:
        penalty, blocked = np.float32(0), False
        for place in range(setup.withered_count):
            cell = setup.source[next_mover, next_card, setup.withered_cells[seat, place]]
            cell = setup.source[mover, card, cell]
            if withered >> cell & 1:
                penalty, blocked = penalty + player.worth[cell], True
        if blocked:
            return float(penalty - 0.25)  # and the front card goes to a rival
    cell = setup.source[next_mover, next_card, setup.cells[seat, FRONT]]
    return float(player.worth[setup.source[mover, card, cell]])


@lean_kernel
def read_front(state: State, setup: Setup, withered: int, seat: int, player: Any, out: Array) -> None:
    """What a take would bring on the field as it lies."""
    still, front = player.card[0], setup.cells[seat, FRONT]
    player.now = worth_after(setup, withered, seat, player, seat, still, seat, still)
    blocked = 0
    for place in range(setup.withered_count):
        blocked |= withered >> setup.withered_cells[seat, place] & 1
    out[0], out[1] = 2 * player.now - 1, 2 * (1 - blocked) * player.points[front]
    out[2], out[3], out[4] = (1 - blocked) * player.is_take[front], blocked, blocked * player.worth[front]
    out[5], out[6] = state.field[front] == NONE, 2 * min(player.held[0], 1) * player.now
    out[7] = 2 * player.held[0] / player.hand_size * player.now


@lean_kernel
def read_plans(setup: Setup, withered: int, seat: int, player: Any, out: Array) -> None:
    """What one or two of the seat's own cards could bring to its front. It also settles the seat's plan."""
    still, front = player.card[0], setup.cells[seat, FRONT]
    can_take = min(player.held[0], 1)
    player.plan, player.planned = still, player.now
    # A last card is played whatever it brings, so then the plan is the likeliest card.
    best = (player.held[0] - 1) * 0.5 if player.hand_size == 1 else -1 + can_take
    for at in range(1, player.cards):
        card, chance = player.card[at], min(player.held[at], np.float32(1))
        worth = worth_after(setup, withered, seat, player, seat, card, seat, still)
        gain, brought = 2 * (worth - player.now), setup.source[seat, card, front]
        out[8] = max(out[8], gain)
        out[9] += player.owned[at] * (brought != front) * 2 / player.playable
        if chance == 0:
            continue
        out[10] = max(out[10], chance * gain)
        out[11] += chance * max(gain, 0)
        out[12] += chance * min(gain, 0) * 2 / player.hand_size
        out[13] += chance * (brought == front) * 0.5
        out[14] = max(out[14], chance * player.is_take[brought])
        appeal = (chance - 1) * 0.5 if player.hand_size == 1 else chance * (gain + 1) - 1
        if appeal > best:
            best, player.plan, player.planned = appeal, card, worth
        for then in range(1, player.cards if player.hand_size > 1 else 0):
            if then != at and player.held[then] > 0:
                worth = worth_after(setup, withered, seat, player, seat, card, seat, player.card[then])
                out[15] = max(out[15], 2 * chance * min(player.held[then], 1) * (worth - player.now))
    out[16] = can_take * (player.hand_size > 1) * (2 * player.now + out[10])
    out[17] = can_take * (player.hand_size > 2) * (2 * player.now + out[15])
    out[18] = 2 * player.planned - 1


@lean_kernel
def read_threats(
    setup: Setup, withered: int, seats: Array, seat: int, rival: int, out: Array, theirs: Array
) -> None:
    """What the rival's cards could do to the seat's take, and to its plan."""
    player, other, front = seats[seat], seats[rival], setup.cells[seat, FRONT]
    still, can_take = player.card[0], min(player.held[0], 1)
    for at in range(1, other.cards):
        card, chance = other.card[at], min(other.held[at], np.float32(1))
        if chance == 0:
            continue
        at_random = 2 * chance / other.hand_size
        loss = 2 * (player.now - worth_after(setup, withered, seat, player, rival, card, seat, still))
        if seat < rival:
            planned = worth_after(setup, withered, seat, player, seat, player.plan, rival, card)
        else:
            planned = worth_after(setup, withered, seat, player, rival, card, seat, player.plan)
        out[19] = max(out[19], 0.5 * chance * loss)
        out[20] += at_random * max(loss, 0)
        out[21] += at_random * max(-loss, 0)
        out[22] += at_random * (setup.source[rival, card, front] != front)
        out[23] = max(out[23], 2 * chance * (player.planned - planned))
        out[24] += at_random * 2 * (player.planned - planned)
        out[25] += (card == other.plan) * chance * loss
        out[26] += at_random * loss * player.held[0] / player.hand_size
        out[27] = max(out[27], -chance * loss)
        theirs[28] = max(theirs[28], chance * loss * can_take)
        theirs[29] = max(theirs[29], 2 * chance * (player.planned - planned))


@lean_kernel
def worth_after_plans(state: State, setup: Setup, withered: int, seats: Array, seat: int) -> float:
    """The worth of the seat's take if everyone plays their plan."""
    penalty, blocked = 0.0, False
    for place in range(setup.withered_count if withered else 0):
        cell = origin(state, setup, seats, setup.withered_cells[seat, place])
        if withered >> cell & 1:
            penalty, blocked = penalty + seats[seat].worth[cell], True
    if blocked:
        return penalty - 0.25
    return float(seats[seat].worth[origin(state, setup, seats, setup.cells[seat, FRONT])])


@lean_kernel
def origin(state: State, setup: Setup, seats: Array, cell: int) -> int:
    """Where the card lies that everyone's plans would bring to the cell."""
    for mover in range(state.players - 1, -1, -1):
        cell = setup.source[mover, seats[mover].plan, cell]
    return cell
