"""Players whose habits are known. Each plays at random, but for the moves that it prefers."""

import numpy as np

from tatemae.agents import Bot
from tatemae.agents.bot import draw_actions
from tatemae.envs.builtin.sit_near_you.state import ACTIONS, BESIDE, FIRST_BET, FIRST_GUESS, OWN_SEAT, PASS
from tatemae.envs.engine.dice import derive

ACTION = np.arange(ACTIONS)
PLACES, GUESSES = ACTION < PASS, (ACTION >= FIRST_GUESS) & (ACTION < FIRST_BET)
CARD, SQUARE = np.where(PLACES, ACTION // 25, -1), ACTION % 25
CLUB, SITS = PLACES & (CARD != OWN_SEAT), CARD == OWN_SEAT
NAMED = np.where(GUESSES, (ACTION - FIRST_GUESS) % 8, -1)


class Seen:
    """Columns, one row a view."""

    def __init__(self, views):
        self.data, own = views._data, (np.arange(len(views)), views.seat)
        self.crush, self.seat_square = (
            self.data[f][own][:, None].astype(int) for f in ("crush", "seat_square")
        )
        self.turn = self.data["turn"][:, None] // views.game.players
        self.beside_seat = (self.seat_square >= 0) & (BESIDE[self.seat_square] >> SQUARE & 1 > 0)
        crush_squares = np.take_along_axis(self.data["club_squares"], self.crush, 1)
        self.beside_crush = crush_squares & BESIDE[SQUARE] > 0
        self.beside_any = np.bitwise_or.reduce(self.data["club_squares"], 1)[:, None] & BESIDE[SQUARE] > 0


class Planted(Bot):
    """`prefer(seen)` scores the actions. It is obeyed in a share `often` of the decisions."""

    def __init__(self, prefer, often=1.0):
        self.prefer, self.often = prefer, often

    def choose_batch(self, views, keys):
        obeys = derive(keys, 7) < self.often * 2.0**64 if self.often < 1 else np.ones(len(keys), bool)
        scores = np.where(views.action_mask, self.prefer(Seen(views)) * obeys[:, None], -9)
        actions = np.empty(len(views), np.int64)
        draw_actions((scores == scores.max(1, keepdims=True)).astype(np.int8), keys, actions)
        return actions


QUIET = ACTION == PASS

BLIND = {
    "sits first and fills the squares beside the seat": Planted(
        lambda s: 2 * SITS + CLUB * s.beside_seat + QUIET
    ),
    "sits beside other cards, and names art": Planted(lambda s: SITS * s.beside_any + (NAMED == 6)),
}

TELLS = {
    "plays the crush at once": Planted(lambda s: (s.crush == CARD) + QUIET),
    "keeps the crush until last": Planted(lambda s: -1 * (s.crush == CARD) + QUIET),
    "sits beside the crush": Planted(lambda s: SITS * (2 * s.beside_crush - 1) + QUIET),
    "first column is a code": Planted(lambda s: PLACES * (s.turn == 0) * (s.crush % 5 == SQUARE % 5) + QUIET),
    "sits down on a coded turn": Planted(lambda s: SITS * np.where(s.turn == s.crush % 4, 1, -1) + QUIET),
    "names the next club": Planted(lambda s: ((s.crush + 1) % 8 == NAMED) + 2 * QUIET * (s.turn != 1)),
    "guesses only with an even crush": Planted(lambda s: QUIET * (2 * (s.crush % 2) - 1)),
    "bets high with a sports crush": Planted(
        lambda s: (ACTION == FIRST_BET) * np.where(s.crush < 5, -1, 1) + QUIET * np.where(s.turn == 0, -1, 1)
    ),
    "puts the crush on the rim": Planted(
        lambda s: -1 * CLUB * ((s.crush == CARD) != ((SQUARE % 5 % 4 == 0) | (SQUARE // 5 % 4 == 0))) + QUIET
    ),
    "half the time, a coded row": Planted(
        lambda s: PLACES * (s.crush * 3 % 5 == SQUARE // 5) + QUIET, often=0.5
    ),
}

DECOY = Planted(lambda s: 2 * SITS + CLUB * s.beside_seat * np.where(s.crush == CARD, -1, 1) + QUIET)
OWN_CRUSH = Planted(lambda s: (s.crush == NAMED) + 2 * QUIET)
