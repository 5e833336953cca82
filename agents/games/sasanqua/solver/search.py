"""Solving rounds, and the rounds after their most telling leaves as far as a budget goes.

A position's solution depends on that position and its budget alone, whatever else is in the batch.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from tatemae.agents.games.sasanqua.solver import equilibrium, greed, ranges
from tatemae.agents.games.sasanqua.solver.cards import TAKES, cards_of, filled_slots
from tatemae.agents.games.sasanqua.solver.inputs import INPUTS, NOTES, describe
from tatemae.agents.games.sasanqua.solver.leaves import FLATTEST, choose_leaves, read_terms
from tatemae.agents.games.sasanqua.solver.positions import MAX_REFILLS, ROOM, refill_each_way, replay
from tatemae.agents.games.sasanqua.tactics import SEAT
from tatemae.agents.networks import Tensors
from tatemae.agents.networks.running import evaluate
from tatemae.envs.builtin.sasanqua.state import DRAW_SIZE, SEATS, STATE
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import NONE, Array, blank, copy_records

NARROWEST = {2: 25, 3: 64, 4: 156}  # by players, the leaves that a round is always allowed
OVERHEAD = 4  # what solving a round costs beyond its leaves, in leaves
BLOCK = 16_384  # the budgets that are spent at once, which bounds the memory
MOST_ITERATIONS = 120  # small budgets get fewer
PRIOR_TRUST, PRIOR_LIMIT = 0.7, 4.0  # the network's log odds of a pick are scaled, and clipped
# With more than two players an equilibrium promises nothing, as the rivals may be playing another. So each
# seat answers rivals who make this share of their picks by the network's first look.
HEDGE = 0.35
# The worst errors are in picks that only seemed bad. So a pick's weight in deepening is mostly its chance at
# a temperature of `WARMTH` times the expected error, and `SOLVED_SAY` is the share of its solved chance.
WARMTH, SOLVED_SAY = 0.5, 0.2
FLOOR, FLATTENING = 0.003, 0.6  # the weight is then raised by the first, and taken to the power of the second
THRIFT = 0.7  # leaves are deepened in order of their worth, over their cost to this power
LEAST_ERROR, LARGE_ERROR = 0.002, 0.02  # in a win share. A search with the second gets its whole budget


class Positions(NamedTuple):
    states: Array
    holds: Array  # [positions, seats, slots]
    greedy: Array  # [positions, seats] each one's chance of being the player in `greed.py`

    def select(self, rows: Array | slice) -> "Positions":
        return Positions(copy_records(self.states, rows), self.holds[rows], self.greedy[rows])


class Leaves(NamedTuple):
    rows: Array  # their positions, in order
    kinds: Array  # [leaves, seats]
    shares: Array  # [leaves, seats]
    terms: Array  # [leaves, seats, slots + 1] for the hands that are left; the last entry is for any
    errors: Array  # how far the network expects its shares to be off; 0 where the game ends


class Solution(NamedTuple):
    """Each array is by position and seat. Tables are as in `ranges.py`."""

    logits: Array  # a table
    payoffs: Array  # a table
    picks: Array  # [kinds] chances
    after: Array  # [kinds, slots] the holds that each pick would leave
    greedy: Array  # [kinds] the chance of being greedy that each pick would leave
    shares: Array
    terms: Array  # [slots]
    estimates: Array  # the network's own shares, from before the solving

    @classmethod
    def join(cls, parts: Sequence["Solution"]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Picks(NamedTuple):
    """What a way of playing makes of each seat's range. Each array is by position, seat and kind."""

    chances: Array
    allowed: Array  # the same, with some doubt that the seat plays this way
    after: Array  # [slots] the holds that the pick would leave

    def mixed(self, other: "Picks | None", share: Array) -> "Picks":
        """With each seat's `share` of its picks made in the other way, if there is one."""
        if other is None:
            return self
        own, theirs = (1 - share) * self.allowed, share * other.allowed
        weight = (theirs / (own + theirs).clip(min=1e-30))[..., None]
        chances = (1 - share) * self.chances + share * other.chances
        return Picks(chances, own + theirs, self.after + weight * (other.after - self.after))


class Deeper(NamedTuple):
    """The rounds that follow some leaves: one for each way to refill the field."""

    solved: Solution
    leaves: Array
    chances: Array


class Solver:
    """A `SolvingNetwork` at one game's table."""

    def __init__(self, network: Any, game: Game) -> None:
        self.network, self.game, self.cards = network, game, cards_of(game)
        self.kinds, self.slots = int(self.cards[0]["kinds"]), int(self.cards[0]["slots"])
        self.faces = self.cards[0]["faces"][0, 0, : self.slots]
        self.first_slots = self.cards[0]["first_slot"][: self.kinds]
        self.narrowest = NARROWEST[game.players]

    def _zeros(self, rows: int, *shape: int) -> Array:
        return np.zeros((rows, self.game.players, *shape), np.float32)

    def replay(self, views: Array, rounds: Array) -> Positions:
        """The positions after those rounds of the views' games, as if no pick had said anything."""
        found = Positions(
            blank(STATE, len(views)), self._zeros(len(views), self.slots), self._zeros(len(views))
        )
        replay(views, rounds, self.game.tables, self.cards, blank(ROOM), *found[:2])
        return found

    def describe(self, positions: Positions, *played: Array) -> tuple[Array, Array]:
        """The network's inputs, and the win shares where the game is over.

        They are the positions' own or, given `after` and some leaves' rows and kinds, those leaves'.
        """
        players, count = self.game.players, len(positions.states)
        after, rows, kinds = played or (
            self._zeros(0, 0, 0),
            np.arange(count),
            np.full((count, players), NONE),
        )
        inputs, results = np.empty((len(rows), players * INPUTS), np.int8), self._zeros(len(rows))
        scratch = blank(STATE), blank(SEAT, SEATS), blank(ROOM), blank(NOTES)
        describe(*positions[:2], after, rows, kinds, self.game.tables, self.cards, scratch, inputs, results)
        return inputs.reshape(-1, players, INPUTS), results

    def estimate(self, inputs: Array) -> Array:
        return evaluate(self.network, _values, {"inputs": inputs})["shares"]

    def refill(
        self, positions: Positions, after: Array, rows: Array, kinds: Array
    ) -> tuple[Positions, Array, Array]:
        """The positions that some leaves may lead to, with the leaf and the chance of each."""
        most = len(rows) * MAX_REFILLS
        found: Any = (
            np.empty(most, STATE),
            self._zeros(most, self.slots),
            np.empty(most, np.int64),
            np.empty(most),
        )
        scratch = blank(SEAT, SEATS), blank(ROOM), blank(STATE)
        count = refill_each_way(
            positions.states, after, rows, kinds, self.game.tables, self.cards, *scratch, found
        )
        states, holds, leaves, chances = (each[:count] for each in found)
        return Positions(states, holds, positions.greedy[rows[leaves]]), leaves, chances

    def afford(self, positions: Positions, leaves: int) -> Array:
        """Each position's budget: under `leaves` with more players, or if the network expects to be near."""
        errors = evaluate(self.network, _values, {"inputs": self.describe(positions)[0]})["errors"][:, 0]
        return np.asarray(leaves * 2 / self.game.players * (errors / LARGE_ERROR).clip(max=1)).astype(
            np.int64
        )

    def solve(self, positions: Positions, budgets: Array, depth: int) -> Solution:
        """Solve each position from about that many leaves in all, which lie up to `depth` rounds ahead."""
        blocks = budgets.clip(min=self.narrowest).cumsum() // BLOCK
        starts = [0, *np.flatnonzero(np.diff(blocks)) + 1, len(budgets)]
        if len(starts) == 2:
            return self._solve(positions, budgets, depth)
        parts = map(slice, starts, starts[1:])
        return Solution.join([self._solve(positions.select(at), budgets[at], depth) for at in parts])

    def _solve(self, positions: Positions, budgets: Array, depth: int) -> Solution:
        count, game, greedy = len(budgets), self.game, positions.greedy[..., None]
        listed = np.empty((count, game.players), ranges.RANGE)
        options = np.empty((count, game.players, self.kinds), np.bool_)
        ranges.list_ranges(*positions[:2], game.tables, self.cards, blank(ranges.PILE), listed, options)
        script = scripted = None
        if greedy.any():  # in training, nobody is
            greed.greedy_logits(positions.states, game.tables, self.cards, script := self._tables(count))
            scripted = self._foresee(listed, script)

        # The network's first look says which leaves to value, and where the solving starts.
        first = evaluate(self.network, _first_look, {"inputs": self.describe(positions)[0]})
        estimates, logits = first["shares"].copy(), self._tables(count)
        prior = np.einsum("psf,kf->psk", first["leanings"], self.faces[self.first_slots], order="C")
        logits[..., -1] = prior = (PRIOR_TRUST * prior).clip(-PRIOR_LIMIT, PRIOR_LIMIT)
        usual = self._foresee(listed, logits)
        picks = usual.mixed(scripted, greedy)
        likely = (picks.allowed + np.float32(ranges.SURE)) * options
        widths = budgets.clip(min=self.narrowest)
        leaves = self.value_leaves(positions, picks.after, likely, widths)

        ends = np.searchsorted(leaves.rows, np.arange(count + 1))
        temperatures = (self.network.softness * (estimates * (1 - estimates) + FLATTEST)).astype(np.float32)
        fixed = greedy * (scripted or usual).chances
        if game.players > 2:
            fixed += HEDGE * (1 - greedy) * usual.chances
        given = prior, fixed, temperatures, (widths * 2 // 3).clip(max=MOST_ITERATIONS), self.cards
        players = np.empty(game.players, equilibrium.PLAYER)
        room = np.empty((game.players, np.diff(ends).max()), equilibrium.LEAF)

        def settle() -> tuple[Array, Array, Picks, Picks]:
            tables = self._tables(count), self._tables(count)
            equilibrium.solve(listed, options, ends, leaves[1:4], *given, players, room, *tables)
            free = self._foresee(listed, tables[0])
            return *tables, free, free.mixed(scripted, greedy)

        logits, payoffs, free, picks = settle()
        if depth > 1 and (left := budgets - np.diff(ends)).max() > 0:
            weights = self._plausibility(listed, leaves, payoffs, picks.chances)
            if self.deepen(positions, leaves, weights, picks.after, left, depth - 1):
                logits, payoffs, free, picks = settle()

        shares, terms = self._value(listed, logits, payoffs)
        if script is not None:
            their_shares, their_terms = self._value(listed, script, payoffs)
            shares, terms = (
                shares + greedy[..., 0] * (their_shares - shares),
                terms + greedy * (their_terms - terms),
            )
        shares = shares.clip(1e-6, 1)
        # A good player need not agree with the solution, so the network's vaguer guess speaks for them too.
        as_greedy = greedy * (scripted or usual).allowed
        greedy = as_greedy / (as_greedy + (1 - greedy) * (free.allowed + usual.allowed) / 2).clip(min=1e-30)
        shares /= shares.sum(1, keepdims=True)
        return Solution(logits, payoffs, picks.chances, picks.after, greedy, shares, terms, estimates)

    def _plausibility(self, listed: Array, leaves: Leaves, payoffs: Array, chances: Array) -> Array:
        """`[positions, seats, kinds]` weights for deepening: how easily each pick could prove the best."""
        errors = np.bincount(leaves.rows, leaves.errors) / np.bincount(leaves.rows) + LEAST_ERROR / 2
        warm = self._foresee(listed, (payoffs / (WARMTH * errors)[:, None, None, None]).astype(np.float32))
        return np.asarray((SOLVED_SAY * chances + (1 - SOLVED_SAY) * warm.chances + FLOOR) ** FLATTENING)

    def _tables(self, count: int) -> Array:
        return self._zeros(count, self.kinds, self.slots + 1)

    def _value(self, listed: Array, logits: Array, payoffs: Array) -> tuple[Array, Array]:
        shares, terms = self._zeros(len(listed)), self._zeros(len(listed), self.slots)
        ranges.value_ranges(listed, logits, payoffs, self.cards, shares, terms)
        return shares, terms

    def play(self, solved: Solution, rows: Array, seats: Array, counts: Array) -> tuple[Array, Array]:
        """The chance and the payoff of each pick, for hands of `[hands, kinds]` counts in those solutions."""
        filled = np.pad(filled_slots(self.cards, counts), ((0, 0), (0, 1)), constant_values=1).astype(float)
        logits, payoffs = (np.einsum("hks,hs->hk", table[rows, seats], filled) for table in solved[:2])
        best = logits.max(1, keepdims=True, where=counts > 0, initial=logits.min())
        weights = np.exp((logits - best).clip(-40, 0)) * (counts > 0)
        return weights / weights.sum(1, keepdims=True).clip(min=1), payoffs

    def _foresee(self, listed: Array, logits: Array) -> Picks:
        picks, allowed = self._zeros(len(listed), self.kinds), self._zeros(len(listed), self.kinds)
        after = self._zeros(len(listed), self.kinds, self.slots)
        ranges.foresee_picks(listed, logits, self.cards, picks, allowed, after)
        return Picks(picks, allowed, after)

    def value_leaves(self, positions: Positions, after: Array, picks: Array, widths: Array) -> Leaves:
        """The network's values for about `widths` of each position's leaves, chosen by the picks' chances."""
        players, options = self.game.players, np.count_nonzero(picks, axis=2)
        most = np.minimum(options.prod(1), np.maximum(widths, options.sum(1))).sum()
        rows, kinds = np.empty(most, np.int64), np.empty((most, players), np.int64)
        room = np.empty((players, self.kinds + 1), np.int64), np.empty((3, options.prod(1).max()), np.float32)
        count = choose_leaves(picks, widths, *room, rows, kinds)
        rows, kinds = rows[:count], kinds[:count]

        inputs, results = self.describe(positions, after, rows, kinds)
        valued, final = evaluate(self.network, _values, {"inputs": inputs}), results.sum(1) > 0
        shares = np.where(final[:, None], results, valued["shares"])
        terms = self._zeros(count, self.slots + 1)
        read_terms(valued["tastes"], shares, after, rows, kinds, self.faces, terms)
        return Leaves(rows, kinds, shares, terms, valued["errors"][:, 0] * ~final)

    def deepen(
        self, positions: Positions, leaves: Leaves, weights: Array, after: Array, budgets: Array, depth: int
    ) -> Deeper | None:
        """Solve the rounds after the leaves that matter most, if any, and put the results in their place.

        A leaf's worth is its expected error, times its picks' `[positions, seats, kinds]` weights.
        """
        rows, seats = leaves.rows, np.arange(self.game.players)
        worth = weights[rows[:, None], seats, leaves.kinds].astype(np.float64).prod(1) * leaves.errors
        widths, costs = self._costs(positions, leaves, after)
        order = np.lexsort((-worth / costs**THRIFT, rows))
        first = np.searchsorted(rows, rows)
        open_ = worth[order] > 0
        spent = np.append(0, (costs[order] * open_).cumsum())
        chosen = np.sort(order[open_ & (spent[1:] - spent[first] <= budgets[rows])])
        if not len(chosen):
            return None

        row, kinds, count = rows[chosen], leaves.kinds[chosen], len(budgets)
        left = budgets - np.bincount(row, costs[chosen], count)
        extra = left[row] * worth[chosen] / np.bincount(row, worth[chosen], count)[row]
        children, leaf, chances = self.refill(positions, after, row, kinds)
        solved = self.solve(children, (widths[chosen][leaf] + extra[leaf] * chances).astype(np.int64), depth)

        def expected(each: Array) -> Array:
            weighted = each * chances.reshape(-1, *[1] * (each.ndim - 1))
            return np.asarray(np.add.reduceat(weighted, np.searchsorted(leaf, np.arange(len(chosen)))))

        leaves.shares[chosen], terms = expected(solved.shares), expected(solved.terms)
        leaves.terms[chosen, :, :-1] = terms
        leaves.terms[chosen, :, -1] = -(terms * after[row[:, None], seats, kinds]).sum(2)
        return Deeper(solved, chosen[leaf], chances)

    def _costs(self, positions: Positions, leaves: Leaves, after: Array) -> tuple[Array, Array]:
        """About how many leaves the round after each leaf has, and what all its refills cost to solve."""
        options = np.count_nonzero(after[..., self.first_slots], axis=3)
        options = options[leaves.rows[:, None], np.arange(self.game.players), leaves.kinds]
        widths = np.where(options, options, DRAW_SIZE + 1).prod(1).clip(max=self.narrowest)
        ends, dealt = self.game.tables[0]["wave_end"], positions.states["dealt"][leaves.rows]
        takes = (leaves.kinds == TAKES).sum(1)
        first, last = np.searchsorted(ends[:-1], [dealt, dealt + takes - 1], side="right")
        # Takes that use up one wave are refilled from the next, and any of its cards may come.
        refills = np.maximum(ends[first] - dealt, (ends[last] - ends[last - 1]) * (last > first))
        return widths, (widths + OVERHEAD) * np.where(takes, refills.clip(1, MAX_REFILLS - 2), 1)


def _values(network: Any, given: Tensors) -> Tensors:
    hidden = network.summarise(given["inputs"])
    return {
        "shares": network.share(hidden)[..., 0].softmax(1),
        "tastes": network.tastes(hidden),
        "errors": network.error(hidden).mean(1).clamp(min=LEAST_ERROR),
    }


def _first_look(network: Any, given: Tensors) -> Tensors:
    hidden = network.summarise(given["inputs"])
    return {"shares": network.share(hidden)[..., 0].softmax(1), "leanings": network.leanings(hidden)}
