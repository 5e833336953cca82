"""Every kernel of Leduc poker, with the rules and the action numbers of OpenSpiel's `leduc_poker`."""

from typing import Any

from tatemae.envs.builtin.leduc_poker.state import (
    ANTE,
    CALL,
    CARDS,
    FOLD,
    MAX_RAISES,
    MAX_TURNS,
    MOVES,
    RAISE,
    RAISE_SIZES,
    RANKS,
    ROUNDS,
    SEATS,
    SUITS,
    Deal,
    State,
)
from tatemae.envs.kit import CHANCE, NONE, OVER, Array, Dice, Layout, kernel, roll

# The deal


@kernel
def start(state: State, setup: Any) -> None:
    state.board = NONE
    for seat in range(SEATS):
        state.card[seat], state.stake[seat] = NONE, ANTE


@kernel
def chance_stream(state: State) -> int:
    return int(state.betting_round)


@kernel
def draw_other(dice: Dice, first: int, second: int) -> int:
    """Any card but these two, of which either may be NONE."""
    card = roll(dice, CARDS - (first != NONE) - (second != NONE))
    for taken in (min(first, second), max(first, second)):
        card += (taken != NONE) & (card >= taken)
    return card


@kernel
def draw_chance(state: State, setup: Any, dice: Dice, deal: Deal) -> None:
    if state.betting_round == 0:
        deal.cards[0] = roll(dice, CARDS)
        deal.cards[1] = draw_other(dice, deal.cards[0], NONE)
    else:
        deal.board = draw_other(dice, state.card[0], state.card[1])


@kernel
def apply_chance(state: State, setup: Any, deal: Deal) -> None:
    if state.betting_round == 0:
        state.card[0], state.card[1] = deal.cards[0], deal.cards[1]
    else:
        state.board = deal.board
    state.player = 0


# Betting


@kernel
def can_fold(state: State) -> bool:
    return state.raises > 0


@kernel
def can_raise(state: State) -> bool:
    return state.raises < MAX_RAISES


@kernel
def is_legal(state: State, setup: Any, action: int) -> bool:
    return (action == CALL) | (action == FOLD) & can_fold(state) | (action == RAISE) & can_raise(state)


@kernel
def write_mask(state: State, setup: Any, mask: Array) -> None:
    mask[FOLD], mask[CALL], mask[RAISE] = can_fold(state), 1, can_raise(state)


@kernel
def apply(state: State, setup: Any, action: int) -> None:
    """A round ends with a call, unless that is its first move."""
    seat, rival, now = state.player, 1 - state.player, state.betting_round
    state.moves[now, state.turns[now]] = action
    state.turns[now] += 1
    state.player = rival
    if action == FOLD:
        take_pot(state, rival)
    elif action == RAISE:
        state.stake[seat] = state.stake[rival] + RAISE_SIZES[now]
        state.raises += 1
    elif state.turns[now] > 1:
        state.stake[seat] = state.stake[rival]
        if now == 0:
            state.betting_round, state.raises, state.player = 1, 0, CHANCE
        else:
            showdown(state)


@kernel
def strength(state: State, seat: int) -> int:
    """A pair with the board beats any single card. Suits do not count."""
    rank = state.card[seat] // SUITS
    return int(rank + RANKS * (rank == state.board // SUITS))


@kernel
def showdown(state: State) -> None:
    state.shown = 1
    if strength(state, 0) == strength(state, 1):
        state.player, state.winners = OVER, 0b11
    else:
        take_pot(state, int(strength(state, 1) > strength(state, 0)))


@kernel
def take_pot(state: State, winner: int) -> None:
    lost = state.stake[1 - winner]
    state.winnings[winner], state.winnings[1 - winner] = lost, -lost
    state.player, state.winners = OVER, 1 << winner


@kernel
def score(state: State, seat: int) -> int:
    """A forfeit gives up the pot, as a fold does. Otherwise it would be a free way out of a bad hand."""
    if state.forfeiter != NONE:
        return int(state.stake[state.forfeiter] * (-1 if seat == state.forfeiter else 1))
    return int(state.winnings[seat])


# Secrets


@kernel
def hide(state: State, seat: int) -> None:
    if not state.shown:
        state.card[1 - seat] = NONE


@kernel
def sample(state: State, setup: Any, dice: Dice) -> None:
    if state.card[state.seat] != NONE and not state.shown:
        state.card[1 - state.seat] = draw_other(dice, state.card[state.seat], state.board)


# Tensors

LAYOUT = Layout(
    seat=SEATS,
    rank=RANKS,
    suit=SUITS,
    board_rank=RANKS,
    board_suit=SUITS,
    moves=(ROUNDS, MAX_TURNS, MOVES),
    won=SEATS,
)
SECRETS = Layout(ranks=(SEATS, RANKS), suits=(SEATS, SUITS))
AT, SECRET_AT, SIZE = LAYOUT.constants(), SECRETS.constants(), LAYOUT.size


@kernel
def write_card(out: Array, rank_at: int, suit_at: int, card: int) -> None:
    out[rank_at + max(card, 0) // SUITS] = out[suit_at + max(card, 0) % SUITS] = card != NONE


@kernel
def encode(state: State, setup: Any, seat: int, out: Array) -> None:
    for place in range(SIZE):
        out[place] = 0
    out[AT.seat + seat] = 1
    write_card(out, AT.rank, AT.suit, state.card[seat])
    write_card(out, AT.board_rank, AT.board_suit, state.board)
    for now in range(ROUNDS):
        for turn in range(MAX_TURNS):
            place = AT.moves + (now * MAX_TURNS + turn) * MOVES + state.moves[now, turn]
            out[place] = turn < state.turns[now]
    for other in range(SEATS):
        out[AT.won + other] = state.winners >> other & 1


@kernel
def encode_secrets(state: State, setup: Any, out: Array) -> None:
    for seat in range(SEATS):
        write_card(out, SECRET_AT.ranks + seat * RANKS, SECRET_AT.suits + seat * SUITS, state.card[seat])
