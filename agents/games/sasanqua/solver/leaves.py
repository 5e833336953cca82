"""Which leaves of a round to value, and the terms that the network gives them."""

import math

import numpy as np

from tatemae.agents.games.sasanqua.solver.cards import FACE
from tatemae.agents.games.sasanqua.solver.lanes import dot
from tatemae.agents.games.sasanqua.solver.ranges import SURE
from tatemae.envs.compile.kernel import lean_kernel
from tatemae.envs.engine.state import Array

OWN_SAY = 0.3  # the power to which a pick's own chance counts, in choosing leaves to judge it by
ALWAYS, NEVER, HALVINGS = 1.0, -40.0, 14  # scores are logs of chances
FLATTEST = 0.01  # added to a slope, so that a game that is all but decided is still played with care


@lean_kernel
def choose_leaves(
    picks: Array, widths: Array, listed: Array, scores: Array, rows: Array, kinds: Array
) -> int:
    """For each position, up to `widths` of its leaves: their rows and kinds. Return their number.

    `picks` is `[positions, seats, kinds]` chances, and 0 rules a pick out. To judge a pick, it must be met
    with the rivals' likely picks, and it always meets their likeliest. `listed` is room for each seat's
    picks and their number, and `scores` for three numbers a leaf.
    """
    count, players = 0, picks.shape[1]
    for row in range(len(picks)):
        leaves = 1
        for seat in range(players):
            listed[seat, -1] = 0
            for kind in range(picks.shape[2]):
                listed[seat, listed[seat, -1]] = kind
                listed[seat, -1] += picks[row, seat, kind] > 0
            leaves *= listed[seat, -1]
        narrowed = leaves > widths[row]
        least = (
            score_leaves(picks[row], listed, widths[row], scores[0], scores[1], scores[2]) if narrowed else 0
        )
        for leaf in range(leaves):
            if not narrowed or scores[0, leaf] >= least:
                rows[count], rest = row, leaf
                for seat in range(players):
                    kinds[count, seat], rest = listed[seat, rest % listed[seat, -1]], rest // listed[seat, -1]
                count += 1
    return count


@lean_kernel
def score_leaves(
    picks: Array, listed: Array, width: int, scores: Array, lowest: Array, unusual: Array
) -> float:
    """Score every leaf, and return the least score that no more than `width` of them reach."""
    leaves, scores[0], lowest[0], unusual[0] = 1, 0, 0, 0
    for seat in range(len(picks)):
        likeliest = 0
        for kind in range(picks.shape[1]):
            likeliest = kind if picks[seat, kind] > picks[seat, likeliest] else likeliest
        for option in range(listed[seat, -1] - 1, -1, -1):
            kind = listed[seat, option]
            log_chance = math.log(picks[seat, kind])
            for leaf in range(leaves):
                scores[option * leaves + leaf] = scores[leaf] + log_chance
                lowest[option * leaves + leaf] = min(lowest[leaf], log_chance)
                unusual[option * leaves + leaf] = unusual[leaf] + (kind != likeliest)
        leaves *= listed[seat, -1]
    for leaf in range(leaves):
        scores[leaf] = ALWAYS if unusual[leaf] < 2 else scores[leaf] - (1 - OWN_SAY) * lowest[leaf]
    low, high = NEVER, ALWAYS
    for _ in range(HALVINGS):
        middle, reached = np.float32((low + high) / 2), 0
        for leaf in range(leaves):
            reached += scores[leaf] >= middle
        low, high = (low, float(middle)) if reached <= width else (float(middle), high)
    return high


@lean_kernel
def read_terms(
    tastes: Array, shares: Array, after: Array, rows: Array, kinds: Array, faces: Array, terms: Array
) -> None:
    """Fill `[leaves, seats, slots + 1]` zeros. The last entry makes the range's average come to 0.

    A term's log odds are the product of its slot's face and the `[leaves, seats, FACE]` `tastes`.
    """
    for leaf in range(len(rows)):
        for seat in range(kinds.shape[1]):
            holds, share, out = (
                after[rows[leaf], seat, kinds[leaf, seat]],
                shares[leaf, seat],
                terms[leaf, seat],
            )
            for slot in range(len(holds) if 0 < share < 1 else 0):
                if SURE < holds[slot] < 1 - SURE:
                    out[slot] = share * (1 - share) * dot(tastes[leaf, seat], faces[slot], FACE)
                    out[-1] -= out[slot] * holds[slot]
