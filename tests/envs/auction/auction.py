"""A game unlike the others: three seats bid at once, on cards from a suit of 13 that are dealt twice.

Each deal has two rounds of bids from 0 to 2. The cards are then shown, and the highest takes all the bids.
"""

import sys

import numpy as np

from tatemae.envs.kit import (
    CHANCE,
    HEADER,
    NONE,
    OVER,
    Game,
    InputError,
    Layout,
    Secrets,
    View,
    kernel,
    one_of,
    record_type,
    shuffle,
)

SEATS, CARDS, MOVES, A_DEAL, TURNS = 3, 13, ("bid 0", "bid 1", "bid 2"), 6, 12
LAYOUT = Layout(card=CARDS, bids=(TURNS, len(MOVES)))


@kernel
def start(state, setup):
    state.card[:], state.bids[:] = NONE, NONE


@kernel
def chance_stream(state):
    return state.deals


@kernel
def draw_chance(state, setup, dice, outcome):
    for card in range(CARDS):
        outcome.cards[card] = card
    shuffle(dice, outcome.cards)


@kernel
def apply_chance(state, setup, outcome):
    for seat in range(SEATS):
        state.card[seat] = outcome.cards[seat]
    state.player, state.deals = 0, state.deals + 1


@kernel
def is_legal(state, setup, action):
    return True


@kernel
def write_mask(state, setup, mask):
    mask[:] = 1


@kernel
def apply(state, setup, action):
    state.bids[state.turn] = action
    state.turn += 1
    state.player = state.turn % SEATS
    if state.turn % A_DEAL == 0:
        for turn in range(state.turn - A_DEAL, state.turn):
            state.shown[state.deals - 1, turn % SEATS] = state.card[turn % SEATS]
            state.chips[turn % SEATS] -= state.bids[turn]
            state.chips[state.card.argmax()] += state.bids[turn]
        state.player = CHANCE
    if state.turn == TURNS:
        state.player, state.winners = OVER, 1 << state.chips.argmax()


@kernel
def score(state, seat):
    return state.chips[seat]


@kernel
def hide(state, seat):
    for rival in range(SEATS):
        if rival != seat and state.turn < state.deals * A_DEAL:
            state.card[rival] = state.bids[state.turn // SEATS * SEATS + rival] = NONE


@kernel
def sample(state, setup, dice):
    others = np.array([card for card in range(CARDS) if card != state.card[state.seat]])
    shuffle(dice, others)
    for rival in range(SEATS):
        if rival != state.seat and state.turn < state.deals * A_DEAL:
            state.card[rival] = others[rival]
            if rival < state.turn % SEATS:
                state.bids[state.turn // SEATS * SEATS + rival] = others[-rival - 1] % len(MOVES)


@kernel
def encode(state, setup, seat, out):
    out[:] = 0
    out[max(state.card[seat], 0)] = 1
    for turn in range(state.turn // SEATS * SEATS):
        out[CARDS + turn * len(MOVES) + state.bids[turn]] = 1


@kernel
def encode_secrets(state, setup, out):
    for seat in range(SEATS):
        out[seat] = state.card[seat] / CARDS


class AuctionSecrets(Secrets):
    field, names = "card", tuple(map(str, range(CARDS)))

    def epoch(self, states, seats):
        return states["deals"]

    def reopen(self, states):
        states["turn"] -= states["turn"] % SEATS
        states["bids"][np.arange(TURNS) >= states["turn"][:, None]] = NONE
        states["player"] = np.minimum(states["player"], 0)


class Auction(Game):
    name, title, simultaneous = "auction", "Auction", True
    player_counts, default_players = range(SEATS, SEATS + 1), SEATS
    rules, view_class, secrets_class = sys.modules[__name__], View, AuctionSecrets
    state_type = record_type(
        **HEADER,
        turn="i1",
        deals="i1",
        card=("i1", SEATS),
        chips=("i1", SEATS),
        shown=("i1", (2, SEATS)),
        bids=("i1", TURNS),
    )
    outcome_type = record_type(cards=("i1", CARDS))
    actions, layout, secrets_layout = len(MOVES), LAYOUT, Layout(cards=SEATS)

    def move_text(self, state, action):
        return MOVES[action]

    def parse_move(self, state, text):
        one_of("move", text, MOVES)
        return MOVES.index(text)

    def why_illegal(self, state, action):
        raise InputError("every bid is legal")

    def parse_chance(self, state, event, outcome):
        outcome.cards[:SEATS] = event["deal"]

    def events(self, state):
        events = []
        for deal in range(state.deals):
            cards = state.card if deal == state.deals - 1 else state.shown[deal]
            turns = range(deal * A_DEAL, min((deal + 1) * A_DEAL, state.turn))
            events += [{"deal": cards.tolist()}]
            events += [{"player": turn % SEATS, "move": MOVES[state.bids[turn]]} for turn in turns]
        return events
