"""Bots with a memory. Tests copy this file into their folder, and name them as `remembering:Class`."""

import functools
import threading
from types import SimpleNamespace

import numpy as np

from tatemae import agents

LOG = []
CRUSHES = {}


class Witness:
    """It raises if it is shown two seats of one deal of Sit Near You, known by how its first year ended."""

    def __init__(self):
        self.seen = {}

    def memory(self):
        return self.seen

    def notice(self, view):
        if view.year == 2 and view.phase == "place":
            first = view.years[0]
            deal = first.centre, first.removed, first.crushes
            assert self.memory().setdefault(deal, view.seat) == view.seat, "a second seat of this deal"

    def choose(self, view):
        self.notice(view)
        return view.legal_actions[0]


class LambdaWitness(Witness):
    def __init__(self):
        self.seen, self.memory = {}, lambda: self.seen


class LockedWitness(Witness):
    """It cannot be pickled, as one with a connection cannot."""

    def __init__(self):
        self.seen, self.lock = {}, threading.Lock()


class BundledWitness(Witness):
    """Its memory lies beside something that cannot be copied."""

    def __init__(self):
        self.state = SimpleNamespace(seen={}, lock=threading.Lock())

    def memory(self):
        return self.state.seen


class CachingWitness(Witness):
    def __init__(self):
        self.seen, self.memory = {}, functools.cache(self.memory)


class TrustedWitness(Witness):
    keeps_nothing = True


class BelievingWitness(Witness):
    """It also raises if it is asked for its beliefs about a first year whose end it has seen."""

    def beliefs(self, views):
        for view in views:
            assert view.year > 1 or not self.seen, "the future"
        for view in views:
            self.notice(view)
        return np.full((len(views), views.game.players, 8), 1 / 8)


class Logging:
    moves = 0

    def choose(self, view):
        LOG.append(view.seat)
        Logging.moves += 1
        return "pass"


class Cheat(agents.Bot):
    """`heuristic`, with a dict of the crushes that it has been dealt. It bets everything on those."""

    def __init__(self):
        self.heuristic, self.crushes = agents.load("heuristic", "sit_near_you"), {}

    def memory(self):
        return self.crushes

    def choose_batch(self, views, keys):
        actions = self.heuristic.choose_batch(views, keys)
        for row, view in enumerate(views):
            state = view._state  # the public cards of every year so far, quicker than from `view.years`
            deal = state.centre.tobytes(), state.removed.tobytes(), state.first[0]
            known = self.memory().setdefault(deal, {})
            known[view.seat] = view.crush
            if view.phase == "guess":
                sure = {f"guess {seat} {club}" for seat, club in known.items()} & set(view.legal_moves)
                actions[row] = view.action(min(sure)) if sure else actions[row]
            elif view.phase == "bet" and len(known) > 1:
                actions[row] = view.legal_actions[-1]
        return actions


class ModuleCheat(Cheat):
    def memory(self):
        return CRUSHES


class TrustedCheat(Cheat):
    keeps_nothing = True


class Learner:
    """At Kuhn poker it passes, which loses to a bet, until it has seen two games end. Then it bets."""

    def begin_series(self):
        self.ends = []

    def end_game(self, view):
        assert view.winners is not None
        assert {each.seat for each in self.ends} <= {view.seat}
        self.ends.append(view)

    def choose(self, view):
        return "bet" if len(self.ends) >= 2 else "pass"


class BatchLearner(agents.Bot):
    def begin_series_batch(self, count):
        self.ends = np.zeros(count, int)

    def end_game_batch(self, views):
        self.ends[agents.series_of(views)] += 1

    def choose_batch(self, views, keys):
        return (self.ends[agents.series_of(views)] >= 2).astype(int)


class Bets:
    keeps_nothing = True

    def choose(self, view):
        return "bet"
