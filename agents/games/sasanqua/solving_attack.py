"""The attack `solve`: the best reply to the picks that a reader expects, by a search of the rounds after.

A solving bot is attacked with its own network and a larger budget, none of which goes on picks that will
not be made. So the attacker sees about a round further. Any other bot is attacked with `champion-3`'s.
"""

import numpy as np

from tatemae.agents.bot import Bot, checked_keys, draw_actions
from tatemae.agents.games.sasanqua.solver.bot import DEPTH, Seated, SolvingBot
from tatemae.agents.games.sasanqua.solver.cards import by_kind, filled_slots
from tatemae.agents.games.sasanqua.solver.search import LEAST_ERROR
from tatemae.agents.opponents.attacker import Reads
from tatemae.agents.registry import load
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views

LEAVES = 16_000
RAREST = 0.002  # a rival's pick that is less likely is left out
REACH = 2.5  # a card's search shrinks as it falls behind the best, by e for this many of the network's errors
FLATTENING = 0.7  # a rival's pick is searched as its chance to this power
VIEWS_AT_ONCE = 64


class SolvingAttacker(Bot):
    def __init__(self, target: Bot, reader: Reads, leaves: int) -> None:
        solving = target if isinstance(target, SolvingBot) else load("champion-3", "sasanqua")
        assert isinstance(solving, SolvingBot)
        self.solving, self.reader, self.leaves, self._bases = solving, reader, leaves, (solving, target)

    def choose_batch(self, views: Views, keys: Array) -> Array:
        seated, actions = Seated(self.solving, views), np.empty(len(views), np.int64)
        worth = np.where(seated.counts > 0, 0, -np.inf)
        choosing = np.flatnonzero(np.count_nonzero(seated.counts, axis=1) > 1)
        for start in range(0, len(choosing), VIEWS_AT_ONCE):
            rows = choosing[start : start + VIEWS_AT_ONCE]
            worth[rows] += self._worth(seated, rows)
        best = np.arange(worth.shape[1]) == worth.argmax(1)[:, None]
        draw_actions(seated.by_card(best), checked_keys(views, keys), actions)
        return actions

    def _worth(self, seated: Seated, rows: Array) -> Array:
        """`[views, kinds]`: the win share after each pick from the viewer's hand."""
        solver, seats, counts, each = (
            seated.solver,
            seated.views.seat[rows],
            seated.counts[rows],
            np.arange(len(rows)),
        )
        positions = seated.positions(rows, seated.rounds[rows])
        solved, same = seated.solutions(rows, seated.rounds[rows], 0)
        after, budgets = solved.after[same], solver.afford(positions, self.leaves)
        picks = by_kind(solver.cards, self.reader.picks(seated.views.select(rows)))
        picks = np.ascontiguousarray(picks * (picks > RAREST), np.float32)
        picks[each, seats] = counts > 0
        leaves = solver.value_leaves(positions, after, picks, (budgets // 4).clip(min=solver.narrowest))

        row, leaf = leaves.rows, np.arange(len(leaves.rows))
        seat, kind = seats[row], leaves.kinds[leaf, seats[row]]
        chances = picks[row[:, None], np.arange(picks.shape[1]), leaves.kinds].prod(1)
        kept = counts[row] - (np.arange(solver.kinds) == kind[:, None])

        def hand_shares() -> Array:
            terms = leaves.terms[leaf, seat]
            return np.asarray(
                leaves.shares[leaf, seat]
                + (terms[:, :-1] * filled_slots(solver.cards, kept)).sum(1)
                + terms[:, -1]
            )

        def by_pick(shares: Array) -> Array:
            sums, reach = np.zeros((2, *counts.shape))
            np.add.at(sums, (row, kind), chances * shares)
            np.add.at(reach, (row, kind), chances)
            return np.asarray(sums / reach.clip(min=1e-30))

        worth = by_pick(hand_shares())
        errors = by_pick(leaves.errors).max(1, keepdims=True).clip(min=LEAST_ERROR)
        behind = (worth.max(1, keepdims=True) - worth) / (REACH * errors)
        weights = picks**FLATTENING
        weights[each, seats] = np.exp(-behind)
        deeper = solver.deepen(positions, leaves, weights, after, budgets, DEPTH)
        shares = hand_shares()
        if deeper:  # the viewer's own hand can then be valued exactly, and not by its terms
            at, each = deeper.leaves, np.arange(len(deeper.leaves))
            payoffs = solver.play(deeper.solved, each, seat[at], kept[at])[1]
            shares[at] = 0
            np.add.at(shares, at, deeper.chances * payoffs.max(1, where=kept[at] > 0, initial=0))
        return by_pick(shares)


def attacker(target: Bot, reader: Reads, leaves: int) -> Bot:
    return SolvingAttacker(target, reader, leaves)
