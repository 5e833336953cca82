"""Players who lie in a known share of years, and players who never do."""

import numpy as np

from tatemae import agents
from tatemae.envs._core.dice import derive
from tatemae.envs._games.sit_near_you.state import BESIDE, CLUBS, PLACE
from tests.eval.analysis.planted import BLIND, CARD, CLUB, PLACES, QUIET, SITS, SQUARE, Planted


class Liar(agents.Bot):
    """In a share of years, `honest` places its cards for another club, drawn anew each year or each turn."""

    def __init__(self, honest, share, *, fickle=False):
        self.honest, self.share, self.fickle = agents.load(honest, "sit_near_you"), share, fickle

    def choose_batch(self, views, keys):
        views = views.select(np.arange(len(views)))
        data, rows = views._data, np.arange(len(views))
        opening = data["removed"].reshape(len(data), -1) @ 3 ** np.arange(3 * CLUBS) + 2**50
        year = (
            keys
            if self.fickle
            else derive(5, opening, views.seat, data["first"][:, 0], data["centre"][:, 0] + 1)
        )
        lies = (derive(year, 1) / 2.0**64 < self.share) & (data["phase"] == PLACE)
        crush = data["crush"][rows, views.seat]
        other = (crush + 1 + (derive(year, 2) % (CLUBS - 1)).astype(int)) % CLUBS
        data["crush"][rows, views.seat] = np.where(lies, other, crush)
        return self.honest.choose_batch(views, keys)


def _helps(seen):
    return 1 * SITS * seen.beside_crush + CLUB * seen.beside_seat * (seen.crush == CARD)


AVOIDER = Planted(lambda s: QUIET - _helps(s))
GREEDY = Planted(lambda s: QUIET + 2 * _helps(s) - SITS, often=0.8)


def _pairs(seen):
    return CLUB * (seen.data["club_squares"][:, np.clip(CARD, 0, CLUBS - 1)] & BESIDE[SQUARE] > 0)


CLUBLESS = {
    "random": "random",
    **BLIND,
    "plays the first legal move": Planted(lambda s: QUIET - PLACES * np.arange(len(CARD)) / 100),
    "puts each card beside its like": Planted(lambda s: QUIET + 1 * _pairs(s)),
}
