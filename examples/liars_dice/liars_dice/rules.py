"""The state of Liar's Dice, and every kernel that the engine calls.

A *roll* is the number of one seat's dice, in the game's list of all that they can show. A bid's action is
`(quantity - 1) * sides + face`, with faces from 0, and the action after the highest bid is "liar".
"""

from math import comb

from tatemae.envs.kit import HEADER, NONE, OVER, Layout, kernel, record_type, roll

SEATS, MAX_DICE, MAX_SIDES = 2, 3, 6
MAX_BIDS = SEATS * MAX_DICE * MAX_SIDES
MAX_ROLLS = comb(MAX_SIDES + MAX_DICE - 1, MAX_DICE)

STATE = record_type(
    **HEADER,
    roll=("i1", SEATS),  # NONE before the dice are rolled and, in a view, where they are hidden
    turn="i1",  # how many bids have been made
    bids=("i1", MAX_BIDS),  # the log
    called="i1",  # whether someone has said "liar"
)
OUTCOME = record_type(rolls=("i1", SEATS))
SETUP = {
    "dice": "i8",
    "sides": "i8",
    "faces": ("i1", (MAX_ROLLS, MAX_DICE)),  # of each roll, from low to high
    "roll_of": ("i1", MAX_SIDES**MAX_DICE),  # each of the equally likely ways in which the dice can fall
}

# Rolling


@kernel
def start(state, setup):
    state.roll[:] = NONE


@kernel
def chance_stream(state):
    return 0


@kernel
def roll_dice(setup, dice):
    fall = 0
    for _ in range(setup.dice):
        fall = fall * setup.sides + roll(dice, setup.sides)
    return setup.roll_of[fall]


@kernel
def draw_chance(state, setup, dice, outcome):
    for seat in range(SEATS):
        outcome.rolls[seat] = roll_dice(setup, dice)


@kernel
def apply_chance(state, setup, outcome):
    for seat in range(SEATS):
        state.roll[seat] = outcome.rolls[seat]
    state.player = 0


# Bidding


@kernel
def is_legal(state, setup, action):
    if state.turn == 0:
        return action != setup.actions - 1
    return action > state.bids[state.turn - 1]


@kernel
def write_mask(state, setup, mask):
    for action in range(setup.actions):
        mask[action] = is_legal(state, setup, action)


@kernel
def apply(state, setup, action):
    if action == setup.actions - 1:
        winner = 1 - state.player if is_true(state, setup, state.bids[state.turn - 1]) else state.player
        state.called, state.player, state.winners = 1, OVER, 1 << winner
    else:
        state.bids[state.turn] = action
        state.turn += 1
        state.player = 1 - state.player


@kernel
def is_true(state, setup, bid):
    count = 0
    for seat in range(SEATS):
        for die in range(setup.dice):
            face = setup.faces[state.roll[seat], die]
            count += face == bid % setup.sides or face == setup.sides - 1
    return count > bid // setup.sides


@kernel
def score(state, seat):
    """The loser pays a point. The engine sets `winners` at a forfeit, so that costs one too."""
    if state.player != OVER:
        return 0
    return 1 if state.winners >> seat & 1 else -1


# Secrets


@kernel
def hide(state, seat):
    if not state.called:
        state.roll[1 - seat] = NONE


@kernel
def sample(state, setup, dice):
    if state.roll[state.seat] != NONE and not state.called:
        state.roll[1 - state.seat] = roll_dice(setup, dice)


# Tensors. In `bids` and `won`, the observer comes first.

LAYOUT = Layout(seat=SEATS, dice=(MAX_DICE, MAX_SIDES), bids=(SEATS, MAX_BIDS), won=SEATS)
SECRETS = Layout(dice=(SEATS, MAX_DICE, MAX_SIDES))
AT = LAYOUT.constants()


@kernel
def write_dice(state, setup, seat, out, at):
    if state.roll[seat] != NONE:
        for die in range(setup.dice):
            out[at + die * MAX_SIDES + setup.faces[state.roll[seat], die]] = 1


@kernel
def encode(state, setup, seat, out):
    out[:] = 0
    out[AT.seat + seat] = 1
    write_dice(state, setup, seat, out, AT.dice)
    for turn in range(state.turn):
        out[AT.bids + (turn + seat) % SEATS * MAX_BIDS + state.bids[turn]] = 1
    for other in range(SEATS):
        out[AT.won + (other + seat) % SEATS] = state.winners >> other & 1


@kernel
def encode_secrets(state, setup, out):
    for seat in range(SEATS):
        write_dice(state, setup, seat, out, seat * MAX_DICE * MAX_SIDES)
