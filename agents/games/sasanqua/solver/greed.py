"""The other kind of player that a rival may be: one who goes by what a take would bring, and no further.

It is a soft version of the average `readable`. A solution answers each seat's chance of being such a player,
as a restricted Nash response does (Johanson, Zinkevich and Bowling 2007).
"""

from tatemae.agents.games.sasanqua.habits import plain_haul
from tatemae.agents.games.sasanqua.solver.cards import TAKES
from tatemae.envs.compile.kernel import lean_kernel
from tatemae.envs.engine.state import Array

AT_FIRST = 0.15  # a seat's chance of being greedy, before it has played
LEAST, MOST = 0.005, 0.92  # no picks make that certain either way, as a rival may change, or be shamming
STANDARD, EAGERNESS = 2, 1.5  # a take is played for a haul above the first, and the more so by the second
SHARPNESS = 2.0  # log odds for each point


@lean_kernel
def greedy_logits(states: Array, tables: Array, decks: Array, logits: Array) -> None:
    """Fill the last entries of `[positions, seats]` tables of zeros."""
    for row in range(len(states)):
        for seat in range(logits.shape[1]):
            for kind in range(logits.shape[2]):
                haul = plain_haul(states[row], tables[0], seat, decks[0].card_of[kind])
                logits[row, seat, kind, -1] = SHARPNESS * (
                    haul + EAGERNESS * (haul - STANDARD) * (kind == TAKES)
                )
