"""The rules of Sasanqua, in the rulebook's order: setting up, a round, drawing, scoring."""

from tatemae.envs.builtin.sasanqua.state import (
    CELLS,
    DRAW_SIZE,
    FRONT,
    MAX_PICKS,
    SEATS,
    TAKE,
    TRANSFER,
    UPGRADE,
    WITHERED,
    Outcome,
    Setup,
    State,
)
from tatemae.envs.compile.bits import lowest_bit
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.compile.planes import BYTES, read_bits, write_bits, write_scaled
from tatemae.envs.engine.dice import Dice, draw_card, shuffle
from tatemae.envs.engine.state import CHANCE, NONE, OVER, Array

# Setting up


@kernel
def start(state: State, setup: Setup) -> None:
    state.pick[:] = NONE
    state.field[:] = NONE
    state.supply[:] = NONE
    state.leftovers[:] = NONE
    for seat in range(state.players):
        for card in range(setup.actions):
            count = setup.starting[card]
            state.hand[seat, card] = state.unplayed[seat, card] = count
            state.known[seat, card] = state.owned[seat, card] = count
            state.hand_size[seat] += count
        count_points(state, setup, seat)


@kernel
def chance_stream(state: State) -> int:
    return 0 if state.dealt == 0 else state.rounds * SEATS + drawer(state)


@kernel
def draw_chance(state: State, setup: Setup, dice: Dice, outcome: Outcome) -> None:
    if state.dealt:
        draw_hand(state, setup, dice, outcome)
        return
    for place in range(setup.supply_size):
        outcome.supply[place] = setup.supply[place]
    for wave in range(1, 4):
        shuffle(dice, outcome.supply[setup.wave_end[wave - 1] : setup.wave_end[wave]])


@kernel
def apply_chance(state: State, setup: Setup, outcome: Outcome) -> None:
    if state.dealt:
        receive_hand(state, setup, outcome.hand)
    else:
        for place in range(setup.supply_size):
            state.supply[place] = outcome.supply[place]
        for cell in range(CELLS):
            state.field[cell] = state.supply[cell]
        state.dealt = CELLS
    state.player = 0 if drawer(state) == NONE else CHANCE


# A round


@kernel
def is_legal(state: State, setup: Setup, action: int) -> bool:
    return bool(state.hand[state.player, action] > 0)


@kernel
def write_mask(state: State, setup: Setup, mask: Array) -> None:
    hand, last = state.hand[state.player], len(mask) - BYTES
    if 0 <= last <= BYTES:  # two vectors cover it
        held = read_bits(hand, 0, 2 * BYTES)
        write_bits(mask, 0, held, BYTES)
        write_bits(mask, last, held >> last, BYTES)
        return
    for card in range(len(mask)):
        mask[card] = hand[card] > 0


@kernel
def apply(state: State, setup: Setup, action: int) -> None:
    state.pick[state.player] = action
    if state.player < state.players - 1:
        state.player += 1
        return
    reveal(state)
    for seat in range(state.players):
        move_cards(state.field, setup.source[seat, state.pick[seat]])
    for seat in range(state.players):
        if setup.kind[state.pick[seat]] == TAKE:
            take(state, setup, seat)
            refill(state, setup, seat)
        state.pick[seat] = NONE
    state.rounds += 1
    if state.gained + CELLS > state.dealt:  # the field has fewer than nine cards
        end_game(state, setup)
    else:
        state.player = 0 if drawer(state) == NONE else CHANCE


@kernel
def reveal(state: State) -> None:
    if (state.rounds + 1) * state.players > MAX_PICKS:
        raise OverflowError("the game is longer than its log can hold")
    for seat in range(state.players):
        card = state.pick[seat]
        state.picks[state.rounds * state.players + seat] = card
        state.hand[seat, card] -= 1
        state.hand_size[seat] -= 1
        state.unplayed[seat, card] -= 1
        state.known[seat, card] = max(state.known[seat, card] - 1, 0)


@kernel
def move_cards(field: Array, source: Array) -> None:
    """A shift or a swap. A take's `source` leaves every card where it is."""
    before = (field[0], field[1], field[2], field[3], field[4], field[5], field[6], field[7], field[8])
    for cell in range(CELLS):
        field[cell] = before[source[cell]]


@kernel
def right_neighbour(state: State, seat: int) -> int:
    return seat - 1 if seat else state.players - 1


@kernel
def is_withered(setup: Setup, card: int) -> bool:
    return bool((card != NONE) & (setup.kind[card] == WITHERED))


@kernel
def take(state: State, setup: Setup, seat: int) -> None:
    """Gain the front card; or gain the withered cards next to it, and lose it to the right."""
    receiver = seat
    for place in range(setup.withered_count):
        cell = setup.withered_cells[seat, place]
        if is_withered(setup, state.field[cell]):
            gain(state, setup, seat, cell)
            receiver = right_neighbour(state, seat)
    front = setup.cells[seat, FRONT]
    if state.field[front] != NONE:
        gain(state, setup, receiver, front)


@kernel
def gain(state: State, setup: Setup, seat: int, cell: int) -> None:
    card, entry = state.field[cell], state.gained
    state.field[cell] = NONE
    state.owned[seat, card] += 1
    state.gain_card[entry], state.gain_seat[entry], state.gain_round[entry] = card, seat, state.rounds
    state.gained += 1
    count_points(state, setup, seat)


@kernel
def refill(state: State, setup: Setup, seat: int) -> None:
    for place in range(CELLS):
        cell = setup.refill_order[seat, place]
        if state.field[cell] == NONE and state.dealt < setup.supply_size:
            state.field[cell] = state.supply[state.dealt]
            state.dealt += 1


# Drawing


@kernel
def drawer(state: State) -> int:
    """The first seat whose hand is empty, or NONE."""
    for seat in range(state.players):
        if state.hand_size[seat] == 0:
            return seat
    return NONE


@kernel
def total(counts: Array, entries: int) -> int:
    cards = 0
    for card in range(entries):
        cards += counts[card]
    return cards


@kernel
def copy_counts(target: Array, counts: Array, entries: int) -> None:
    write_scaled(target, 0, counts, entries, 1.0)


@kernel
def draw_hand(state: State, setup: Setup, dice: Dice, outcome: Outcome) -> None:
    """Five cards. A shorter draw pile is drawn whole, and the rest come from the shuffled discards."""
    seat, playable = drawer(state), setup.actions
    unplayed, wanted = state.unplayed[seat], DRAW_SIZE
    size = total(unplayed, playable)
    if size < DRAW_SIZE:
        copy_counts(outcome.hand, unplayed, playable)
        for card in range(playable):
            outcome.pile[card] = state.owned[seat, card] - unplayed[card]
        wanted, size = DRAW_SIZE - size, total(outcome.pile, playable)
    else:
        outcome.hand[:] = 0
        copy_counts(outcome.pile, unplayed, playable)
    for drawn in range(min(size, wanted)):
        outcome.hand[draw_card(dice, outcome.pile[:playable], size - drawn)] += 1


@kernel
def receive_hand(state: State, setup: Setup, hand: Array) -> None:
    seat, playable = drawer(state), setup.actions
    unplayed = state.unplayed[seat]
    copy_counts(state.hand[seat], hand, playable)
    state.leftovers[seat, :] = NONE
    if total(unplayed, playable) < DRAW_SIZE:
        cards, leftovers = read_bits(unplayed, 0, playable), 0
        while cards:
            for _ in range(unplayed[lowest_bit(cards)]):
                state.leftovers[seat, leftovers] = lowest_bit(cards)
                leftovers += 1
            cards &= cards - 1
        copy_counts(state.known[seat], unplayed, playable)
        copy_counts(unplayed, state.owned[seat], playable)
    state.hand_size[seat] = total(hand, playable)
    state.drawn_at[seat] = state.rounds
    if state.hand_size[seat] == total(unplayed, playable):
        copy_counts(state.known[seat], hand, playable)


# Scoring


@kernel
def owns_kind(state: State, setup: Setup, seat: int, kind: int) -> bool:
    """For the kinds that are set aside."""
    found = False
    for card in range(setup.actions, setup.entries):
        found |= (setup.kind[card] == kind) & (state.owned[seat, card] > 0)
    return found


@kernel
def count_points(state: State, setup: Setup, seat: int) -> None:
    values = setup.upgraded if owns_kind(state, setup, seat, UPGRADE) else setup.points
    owned, points = state.owned[seat], 0
    for card in range(len(owned)):
        points += int(owned[card]) * int(values[card])
    state.points[seat] = points


@kernel
def end_game(state: State, setup: Setup) -> None:
    for cell in range(CELLS):
        card = state.field[cell]
        if is_withered(setup, card) and not setup.stays_at_end[card]:
            gain(state, setup, right_neighbour(state, 0), cell)
    for card in range(setup.actions, setup.entries):
        if is_withered(setup, card):
            transfer(state, setup, card)
    best = -(1 << 40)
    for seat in range(state.players):
        count_points(state, setup, seat)
        standing = state.points[seat] * 256 + total(state.owned[seat], setup.entries)
        if standing > best:
            best, state.winners = standing, 0
        if standing == best:
            state.winners |= 1 << seat
    state.player = OVER


@kernel
def transfer(state: State, setup: Setup, card: int) -> None:
    """Everyone with a transfer card gives their copies of this withered card to the right, all at once."""
    from_dealer = 0
    for seat in range(state.players):
        given = state.owned[seat, card] if owns_kind(state, setup, seat, TRANSFER) else 0
        state.owned[seat, card] -= given
        if seat == 0:
            from_dealer = given
        else:
            state.owned[seat - 1, card] += given
    state.owned[state.players - 1, card] += from_dealer


@kernel
def score(state: State, seat: int) -> int:
    return int(state.points[seat])
