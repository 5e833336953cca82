"""What each player could do next round in an afterstate: take, set up a better take, or spoil a rival's."""

from typing import Any

import numpy as np

from tatemae.envs.builtin.sasanqua.rules import is_withered
from tatemae.envs.builtin.sasanqua.state import CELLS, FRONT, MAX_ENTRIES, Setup, State
from tatemae.envs.compile.kernel import lean_kernel
from tatemae.envs.engine.state import NONE, Array, record_type

# The features, which come last among each seat's.
# A take on the field as it lies.
WORTH_NOW, FRONT_POINTS, FRONT_IS_TAKE, BLOCKED = range(0, 4)
BLOCKED_WORTH, FRONT_IS_GAP, WORTH_IF_HELD, WORTH_AT_RANDOM = range(4, 8)
# What the seat's own shifts and swaps could do for its take.
BEST_OWNED_GAIN, FRONT_MOVERS, BEST_HELD_GAIN, HELD_GAINS = range(8, 12)
HELD_LOSSES, HELD_KEEPERS, CAN_BRING_TAKE, BEST_PAIR_GAIN = range(12, 16)
TAKE_IN_TWO, TAKE_IN_THREE, PLAN_WORTH = range(16, 19)
# What the rivals' cards could do to that take, and to the seat's plan.
WORST_THREAT, EXPECTED_HARM, EXPECTED_HELP, FRONT_DISTURBED = range(19, 23)
WORST_PLAN_THREAT, EXPECTED_PLAN_HARM, HARM_OF_PLANS, HARM_TO_TAKE = range(23, 27)
BEST_HELP = 27
# What the seat could do to its rivals, and two summaries.
CAN_SPOIL_TAKE, CAN_SPOIL_PLAN, THREAT_IF_HELD, WORTH_AFTER_PLANS = range(28, 32)
TACTICS = 32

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
    passed_on=("f8", CELLS),  # what it costs them if a blocked take gives it to their neighbour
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
        mine[THREAT_IF_HELD] = 2 * mine[WORST_THREAT] * min(seats[seat].held[0], 1)
        mine[WORTH_AFTER_PLANS] = 2 * worth_after_plans(state, setup, withered, seats, seat) - 1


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
    front = setup.source[mover, card, setup.source[next_mover, next_card, setup.cells[seat, FRONT]]]
    if withered:
        penalty, blocked = np.float32(0), False
        for place in range(setup.withered_count):
            cell = setup.source[next_mover, next_card, setup.withered_cells[seat, place]]
            cell = setup.source[mover, card, cell]
            if withered >> cell & 1:
                penalty, blocked = penalty + player.worth[cell], True
        if blocked:
            return float(penalty - player.passed_on[front])
    return float(player.worth[front])


@lean_kernel
def read_front(state: State, setup: Setup, withered: int, seat: int, player: Any, out: Array) -> None:
    """What a take would bring on the field as it lies."""
    still, front = player.card[0], setup.cells[seat, FRONT]
    player.now = worth_after(setup, withered, seat, player, seat, still, seat, still)
    blocked = 0
    for place in range(setup.withered_count):
        blocked |= withered >> setup.withered_cells[seat, place] & 1
    out[WORTH_NOW] = 2 * player.now - 1
    out[FRONT_POINTS] = 2 * (1 - blocked) * player.points[front]
    out[FRONT_IS_TAKE] = (1 - blocked) * player.is_take[front]
    out[BLOCKED] = blocked
    out[BLOCKED_WORTH] = blocked * player.worth[front]
    out[FRONT_IS_GAP] = state.field[front] == NONE
    out[WORTH_IF_HELD] = 2 * min(player.held[0], 1) * player.now
    out[WORTH_AT_RANDOM] = 2 * player.held[0] / player.hand_size * player.now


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
        out[BEST_OWNED_GAIN] = max(out[BEST_OWNED_GAIN], gain)
        out[FRONT_MOVERS] += player.owned[at] * (brought != front) * 2 / player.playable
        if chance == 0:
            continue
        out[BEST_HELD_GAIN] = max(out[BEST_HELD_GAIN], chance * gain)
        out[HELD_GAINS] += chance * max(gain, 0)
        out[HELD_LOSSES] += chance * min(gain, 0) * 2 / player.hand_size
        out[HELD_KEEPERS] += chance * (brought == front) * 0.5
        out[CAN_BRING_TAKE] = max(out[CAN_BRING_TAKE], chance * player.is_take[brought])
        appeal = (chance - 1) * 0.5 if player.hand_size == 1 else chance * (gain + 1) - 1
        if appeal > best:
            best, player.plan, player.planned = appeal, card, worth
        for then in range(1, player.cards if player.hand_size > 1 else 0):
            if then != at and player.held[then] > 0:
                worth = worth_after(setup, withered, seat, player, seat, card, seat, player.card[then])
                out[BEST_PAIR_GAIN] = max(
                    out[BEST_PAIR_GAIN], 2 * chance * min(player.held[then], 1) * (worth - player.now)
                )
    out[TAKE_IN_TWO] = can_take * (player.hand_size > 1) * (2 * player.now + out[BEST_HELD_GAIN])
    out[TAKE_IN_THREE] = can_take * (player.hand_size > 2) * (2 * player.now + out[BEST_PAIR_GAIN])
    out[PLAN_WORTH] = 2 * player.planned - 1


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
        out[WORST_THREAT] = max(out[WORST_THREAT], 0.5 * chance * loss)
        out[EXPECTED_HARM] += at_random * max(loss, 0)
        out[EXPECTED_HELP] += at_random * max(-loss, 0)
        out[FRONT_DISTURBED] += at_random * (setup.source[rival, card, front] != front)
        out[WORST_PLAN_THREAT] = max(out[WORST_PLAN_THREAT], 2 * chance * (player.planned - planned))
        out[EXPECTED_PLAN_HARM] += at_random * 2 * (player.planned - planned)
        out[HARM_OF_PLANS] += (card == other.plan) * chance * loss
        out[HARM_TO_TAKE] += at_random * loss * player.held[0] / player.hand_size
        out[BEST_HELP] = max(out[BEST_HELP], -chance * loss)
        theirs[CAN_SPOIL_TAKE] = max(theirs[CAN_SPOIL_TAKE], chance * loss * can_take)
        theirs[CAN_SPOIL_PLAN] = max(theirs[CAN_SPOIL_PLAN], 2 * chance * (player.planned - planned))


@lean_kernel
def worth_after_plans(state: State, setup: Setup, withered: int, seats: Array, seat: int) -> float:
    """The worth of the seat's take if everyone plays their plan."""
    penalty, blocked = 0.0, False
    for place in range(setup.withered_count if withered else 0):
        cell = origin(state, setup, seats, setup.withered_cells[seat, place])
        if withered >> cell & 1:
            penalty, blocked = penalty + seats[seat].worth[cell], True
    front = origin(state, setup, seats, setup.cells[seat, FRONT])
    return float(penalty - seats[seat].passed_on[front] if blocked else seats[seat].worth[front])


@lean_kernel
def origin(state: State, setup: Setup, seats: Array, cell: int) -> int:
    """Where the card lies that everyone's plans would bring to the cell."""
    for mover in range(state.players - 1, -1, -1):
        cell = setup.source[mover, seats[mover].plan, cell]
    return cell
