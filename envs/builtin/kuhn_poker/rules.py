"""Every kernel of Kuhn poker, with the rules and the action numbers of OpenSpiel's `kuhn_poker`."""

from typing import Any

from tatemae.envs.builtin.kuhn_poker.state import BET, CARDS, MAX_TURNS, SEATS, Deal, State
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.compile.planes import Layout
from tatemae.envs.engine.dice import Dice, roll, shuffle
from tatemae.envs.engine.state import NONE, OVER, Array

ANTE = 1

# The deal


@kernel
def start(state: State, setup: Any) -> None:
    state.last_turn = state.players
    for seat in range(state.players):
        state.card[seat], state.stake[seat] = NONE, ANTE


@kernel
def chance_stream(state: State) -> int:
    return 0


@kernel
def draw_chance(state: State, setup: Any, dice: Dice, deal: Deal) -> None:
    for card in range(CARDS):
        deal.cards[card] = card
    shuffle(dice, deal.cards[: state.players + 1])


@kernel
def apply_chance(state: State, setup: Any, deal: Deal) -> None:
    for seat in range(state.players):
        state.card[seat] = deal.cards[seat]
    state.player = 0


# Betting


@kernel
def is_legal(state: State, setup: Any, action: int) -> bool:
    return True


@kernel
def write_mask(state: State, setup: Any, mask: Array) -> None:
    mask[:] = 1


@kernel
def apply(state: State, setup: Any, action: int) -> None:
    """After the first bet, everyone else has one move: a bet calls it, and a pass folds."""
    if action == BET:
        if highest_stake(state) == ANTE:
            state.last_turn = state.turn + state.players
        state.stake[state.player] += 1
    state.moves[state.turn] = action
    state.turn += 1
    state.player = state.turn % state.players
    if state.turn == state.last_turn:
        showdown(state)


@kernel
def highest_stake(state: State) -> int:
    return int(max(state.stake[0], state.stake[1], state.stake[2]))


@kernel
def showdown(state: State) -> None:
    """The highest card that has not folded takes the pot."""
    winner = best = NONE
    pot = 0
    for seat in range(state.players):
        pot += state.stake[seat]
        state.winnings[seat] = -state.stake[seat]
        if state.stake[seat] == highest_stake(state) and state.card[seat] > best:
            winner, best = seat, state.card[seat]
    state.winnings[winner] += pot
    state.player, state.winners = OVER, 1 << winner


@kernel
def score(state: State, seat: int) -> int:
    """A forfeit pays its stake to each rival. Otherwise it would be a free way out of a bad hand."""
    if state.forfeiter != NONE:
        return int(state.stake[state.forfeiter] * (1 - state.players if seat == state.forfeiter else 1))
    return int(state.winnings[seat])


# Secrets


@kernel
def hide(state: State, seat: int) -> None:
    """No card is ever shown: at the end, a seat learns only who won."""
    for rival in range(state.players):
        if rival != seat:
            state.card[rival] = NONE


@kernel
def sample(state: State, setup: Any, dice: Dice) -> None:
    """Deal the rivals' cards again, until the deal fits what the seat has seen."""
    while state.card[state.seat] != NONE:
        for rival in range(state.players):
            if rival != state.seat:
                state.card[rival] = roll(dice, state.players + 1)
        if is_possible(state):
            return


@kernel
def is_possible(state: State) -> bool:
    """Whether the cards all differ, and nobody who lost a showdown holds more than its winner."""
    for seat in range(state.players):
        for other in range(state.players):
            beat = state.winnings[seat] > 0 and state.stake[other] == state.stake[seat]
            if other != seat and state.card[other] == state.card[seat]:
                return False
            if beat and state.card[other] > state.card[seat]:
                return False
    return True


# Tensors

LAYOUT = Layout(present=SEATS, seat=SEATS, card=CARDS, moves=(MAX_TURNS, 2), won=SEATS)
SECRETS = Layout(cards=(SEATS, CARDS))
AT = LAYOUT.constants()


@kernel
def encode(state: State, setup: Any, seat: int, out: Array) -> None:
    out[:] = 0
    out[AT.seat + seat] = 1
    if state.card[seat] != NONE:
        out[AT.card + state.card[seat]] = 1
    for turn in range(state.turn):
        out[AT.moves + turn * 2 + state.moves[turn]] = 1
    for other in range(state.players):
        out[AT.present + other] = 1
        out[AT.won + other] = state.winners >> other & 1


@kernel
def encode_secrets(state: State, setup: Any, out: Array) -> None:
    for seat in range(state.players):
        if state.card[seat] != NONE:
            out[seat * CARDS + state.card[seat]] = 1
