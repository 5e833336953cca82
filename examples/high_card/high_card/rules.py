"""The state of High Card, and every kernel that the engine calls."""

from tatemae.envs.kit import HEADER, NONE, OVER, Layout, kernel, record_type, roll

CARDS = 6
MOVES = ("stay", "raise")
STATE = record_type(**HEADER, card=("i1", 2), move=("i1", 2), winnings=("i1", 2))
DEAL = record_type(cards=("i1", 2))
LAYOUT, SECRETS = Layout(card=CARDS, moves=(2, 2), won=2), Layout(cards=(2, CARDS))
AT = LAYOUT.constants()


@kernel
def start(state, setup):
    state.card[:] = NONE
    state.move[:] = NONE


@kernel
def chance_stream(state):
    return 0


@kernel
def draw_chance(state, setup, dice, deal):
    deal.cards[0] = roll(dice, CARDS)
    deal.cards[1] = (deal.cards[0] + 1 + roll(dice, CARDS - 1)) % CARDS


@kernel
def apply_chance(state, setup, deal):
    state.card[0], state.card[1], state.player = deal.cards[0], deal.cards[1], 0


@kernel
def is_legal(state, setup, action):
    return True


@kernel
def write_mask(state, setup, mask):
    mask[:] = 1


@kernel
def apply(state, setup, action):
    state.move[state.player] = action
    state.player += 1
    if state.player == 2:
        winner, stake = int(state.card[1] > state.card[0]), 1 + setup.rise * (state.move[0] + state.move[1])
        state.winnings[winner], state.winnings[1 - winner] = stake, -stake
        state.player, state.winners = OVER, 1 << winner


@kernel
def score(state, seat):
    return int(state.winnings[seat])


@kernel
def hide(state, seat):
    """Both cards are shown at the end."""
    if not state.winnings[seat]:
        state.card[1 - seat] = NONE


@kernel
def sample(state, setup, dice):
    own = state.card[state.seat]
    if own != NONE and state.card[1 - state.seat] == NONE:
        state.card[1 - state.seat] = (own + 1 + roll(dice, CARDS - 1)) % CARDS


@kernel
def encode(state, setup, seat, out):
    out[:] = 0
    out[AT.card + max(state.card[seat], 0)] = state.card[seat] != NONE
    for other in range(2):
        out[AT.moves + 2 * other + max(state.move[other], 0)] = state.move[other] != NONE
        out[AT.won + other] = state.winners >> other & 1


@kernel
def encode_secrets(state, setup, out):
    for seat in range(2):
        out[seat * CARDS + max(state.card[seat], 0)] = state.card[seat] != NONE
