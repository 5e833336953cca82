"""Players who lie in a known share of years, and players who never do."""

import numpy as np

from tatemae import agents
from tatemae.envs.builtin.sit_near_you.state import BESIDE, CLUBS, PLACE
from tatemae.envs.engine.dice import derive
from tests.eval.analysis.planted import CARD, CLUB, QUIET, SITS, SQUARE, Planted


class Liar(agents.Bot):
    """In a share of years, `honest` places its cards for one other club."""

    def __init__(self, honest, share):
        self.honest, self.share = agents.load(honest, "sit_near_you"), share

    def choose_batch(self, views, keys):
        views = views.select(np.arange(len(views)))
        data, rows = views._data, np.arange(len(views))
        opening = data["removed"].reshape(len(data), -1) @ 3 ** np.arange(3 * CLUBS) + 2**50
        year = derive(5, opening, views.seat, data["first"][:, 0], data["centre"][:, 0] + 1)
        lies = (derive(year, 1) / 2.0**64 < self.share) & (data["phase"] == PLACE)
        crush = data["crush"][rows, views.seat]
        other = (crush + 1 + (derive(year, 2) % (CLUBS - 1)).astype(int)) % CLUBS
        data["crush"][rows, views.seat] = np.where(lies, other, crush)
        return self.honest.choose_batch(views, keys)


def _helps(seen):
    return SITS * seen.beside_crush | CLUB * seen.beside_seat * (seen.crush == CARD)


def _matches(seen):
    return CLUB * (seen.data["club_squares"][:, np.clip(CARD, 0, CLUBS - 1)] & BESIDE[SQUARE] > 0)


AVOIDER = Planted(lambda s: QUIET - 1 * _helps(s))
# It sits at once, and puts any club but its crush beside its seat.
SHUNNER = Planted(lambda s: QUIET + 6 * (CLUB * s.beside_seat + SITS) - 12 * _helps(s))
MATCHER = Planted(lambda s: QUIET + 1 * _matches(s))  # puts each card beside its like, whatever the club
