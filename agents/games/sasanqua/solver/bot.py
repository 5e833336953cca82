"""The bot that plays by solved rounds."""

from collections import OrderedDict
from typing import Any

import numpy as np
from torch.nn.utils import parameters_to_vector

from tatemae.agents.bot import Abilities, one_or_many
from tatemae.agents.games.sasanqua.attack import first_champion
from tatemae.agents.games.sasanqua.solver import greed
from tatemae.agents.games.sasanqua.solver.cards import TAKES, by_kind
from tatemae.agents.games.sasanqua.solver.positions import history_keys
from tatemae.agents.games.sasanqua.solver.search import Positions, Solution, Solver
from tatemae.agents.networks import Network
from tatemae.agents.networks.bot import PolicyBot, network_of
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import OVER, Array, copy_records
from tatemae.envs.engine.view import Views

KEPT_BYTES = 2**26  # of solutions
MEMORY = 99  # rounds after which earlier picks are forgotten, which bounds the recursion in a huge deck
DEPTH = 4  # rounds that a search may look ahead


class SolvingBot(PolicyBot):
    """Its policy comes from a search. Its values, and what it infers, come from single rounds.

    Solutions are kept by the public history. They depend on nothing else, so keeping them changes no move.
    """

    _abilities = Abilities(policy=True, values=True, searches=True)
    network: Any  # a SolvingNetwork

    def __init__(self, network: Any, trained_on: Game | None = None) -> None:
        super().__init__(network, trained_on)
        self._kept: dict[bytes, OrderedDict[Any, Solution]] = {}  # for one set of weights

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": {}}

    @one_or_many
    def policy(self, views: Views) -> Array:
        """`[views, actions]` probabilities."""
        seat = Seated(self, views)
        mixes = (seat.counts > 0).astype(np.float32)
        if len(rows := np.flatnonzero((mixes.sum(1) > 1) & views.action_mask.any(1))):
            mixes[rows] = seat.play(rows, self.network.leaves)[0]
        return seat.by_card(mixes)

    @one_or_many
    def values(self, views: Views) -> Array:
        """`[views, seats]` the win share that it expects for each seat."""
        seat, data, players = Seated(self, views), views._data, views.game.players
        shares = np.where(
            data["player"][:, None] == OVER, data["winners"][:, None] >> np.arange(players) & 1, 1.0
        )
        own = np.full(len(views), np.nan)
        if len(rows := np.flatnonzero((data["player"] != OVER) & (data["dealt"] > 0))):
            mixes, payoffs, shares[rows] = seat.play(rows, 0)
            own[rows] = np.where(mixes.any(1), (mixes * payoffs).sum(1).clip(0, 1), np.nan)
        shares /= shares.sum(1, keepdims=True)
        # The viewer knows its hand, and its rivals share the rest as they do over its whole range.
        rows = np.flatnonzero(~np.isnan(own))
        shares[rows, views.seat[rows]] = 0
        shares[rows] *= ((1 - own[rows]) / shares[rows].sum(1))[:, None]
        shares[rows, views.seat[rows]] = own[rows]
        return shares.astype(np.float32)

    def _critic_network(self) -> Network:
        """Its own foresees only who wins, and to play each move out by solving would take minutes."""
        return network_of(first_champion(), "champion-1")


class Seated:
    """A solving bot's work on some views."""

    def __init__(self, bot: SolvingBot, views: Views) -> None:
        bot._check(views.game)
        self.views, self.solver = views, Solver(bot.network, views.game)
        self.rounds = views._data["rounds"].astype(np.int64)
        self.hands = views._data["hand"][np.arange(len(views)), views.seat, : views.game.actions]
        self.counts = by_kind(self.solver.cards, self.hands)
        weights = parameters_to_vector(bot.network.parameters()).detach().cpu().numpy().tobytes()
        if next(iter(bot._kept), None) != weights:  # the network may still be learning
            bot._kept = {weights: OrderedDict()}
        (self._kept,) = bot._kept.values()
        self._table = hash((views.game.players, views.game.tables.tobytes()))

    def play(self, rows: Array, budget: int) -> tuple[Array, Array, Array]:
        """For some views: the mix and the payoffs of the viewer's hand, by kind, and the seats' shares."""
        solved, same = self.solutions(rows, self.rounds[rows], budget)
        return *self.solver.play(solved, same, self.views.seat[rows], self.counts[rows]), solved.shares[same]

    def by_card(self, mixes: Array) -> Array:
        """From kinds to actions. A take that is known to be in hand goes first, and else any, at random."""
        views, kind_of = self.views, self.solver.cards[0]["kind_of"][: self.hands.shape[1]]
        known = views._data["known"][np.arange(len(views)), views.seat, : len(kind_of)] * (kind_of == TAKES)
        copies = np.where((kind_of == TAKES) & known.any(1, keepdims=True), known, self.hands)
        alike = by_kind(self.solver.cards, copies)[:, kind_of].clip(min=1)
        return np.ascontiguousarray(mixes[:, kind_of] * copies / alike * views.action_mask, np.float32)

    def solutions(self, rows: Array, rounds: Array, budget: int) -> tuple[Solution, Array]:
        """The different solutions after those rounds of some views' games, and which is each view's.

        With no budget, the round is solved by itself.
        """
        keys = np.empty(len(rows), np.uint64)
        history_keys(copy_records(self.views._data, rows), rounds, keys)
        distinct, first, same = np.unique(keys, return_index=True, return_inverse=True)
        names = [(self._table, budget, key) for key in distinct.tolist()]
        found: dict[Any, Any] = {name: self._kept.pop(name, None) for name in names}
        if missing := [at for at, name in enumerate(names) if found[name] is None]:
            positions = self.positions(rows[first[missing]], rounds[first[missing]])
            budgets = self.solver.afford(positions, budget) if budget else np.zeros(len(missing), np.int64)
            solved = self.solver.solve(positions, budgets, DEPTH)
            for row, at in enumerate(missing):
                found[names[at]] = Solution(*(part[row : row + 1].copy() for part in solved))
        self._kept.update(found)
        joined = Solution.join(list(found.values()))
        for _ in range(len(self._kept) - KEPT_BYTES * len(names) // sum(part.nbytes for part in joined)):
            self._kept.popitem(last=False)
        return joined, same

    def positions(self, rows: Array, rounds: Array) -> Positions:
        """The positions after those rounds, with what the earlier picks say about hands and players."""
        data, seats = copy_records(self.views._data, rows), np.arange(self.views.game.players)
        states, holds, greedy = positions = self.solver.replay(data, rounds)
        greedy[:] = greed.AT_FIRST
        if len(some := np.flatnonzero(rounds % MEMORY)):
            before, same = self.solutions(rows[some], rounds[some] - 1, 0)
            picks = data["picks"][some[:, None], (rounds[some, None] - 1) * len(seats) + seats]
            made = same[:, None], seats, self.solver.cards[0]["kind_of"][picks]
            hidden = (states["known"].sum(2) < states["hand_size"]) & (states["drawn_at"] < rounds[:, None])
            holds[some] = np.where(hidden[some, : len(seats), None], before.after[made], holds[some])
            greedy[some] = before.greedy[made].clip(greed.LEAST, greed.MOST)
        return positions
