"""The evidence in each view's public history, which costs a pass of the network for each move in it.

A bot is given only a view. So each history's evidence is cached, and a longer one starts from there.
"""

import threading
from collections import deque
from collections.abc import Callable
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from tatemae.agents.games.sit_near_you.belief.bayes import EVIDENCE, TYPES, update
from tatemae.agents.games.sit_near_you.belief.history import MOST_EVENTS, begin, hash_histories, next_actions
from tatemae.envs.builtin.sit_near_you.state import CARDS, CLUBS, DEAL, DEAL_OUTCOME, PLACE, STATE
from tatemae.envs.engine.state import Array, blank, copy_records

ODDS = CARDS * TYPES
# The cache has two generations of histories, at about 2 KB each. It must outlast a round of a whole batch.
FEWEST_KEPT, MOST_KEPT, KEPT_FOR_A_VIEW = 1 << 15, 1 << 18, 16
CHUNK = 1024  # views whose missing histories are worked out together
KNOWN_POLICIES = 16

# From a policy's weights, public states, their evidence and the actions taken: `[states, ODDS]`. A row is a
# placement's odds, or starts with the probability of a guess or a bet for each crush.
Likelihoods = Callable[[bytes, Array, Array, Array], Array]


class _History(NamedTuple):
    state: bytes
    evidence: bytes
    odds: tuple[bytes, ...]  # of this year's placements


class Tracker:
    """Its results depend on the weights and the view alone, whatever the cache holds."""

    def __init__(self, likelihoods: Likelihoods) -> None:
        self._likelihoods, self._lock = likelihoods, threading.Lock()
        self._policies: deque[tuple[bytes, int]] = deque(maxlen=KNOWN_POLICIES)
        self._numbers = count()
        self._young: dict[int, _History] = {}
        self._old: dict[int, _History] = {}
        self._kept = FEWEST_KEPT

    def evidence(self, weights: bytes, views: Array) -> Array:
        """An EVIDENCE record for each view, if every seat plays the policy with those weights."""
        found: list[_History] = []
        with self._lock:
            weights, number = self._recognised(weights)
            self._kept = min(max(self._kept, KEPT_FOR_A_VIEW * len(views)), MOST_KEPT)
            for first in range(0, len(views), CHUNK):
                found += self._histories(weights, number, views[first : first + CHUNK])
        return np.frombuffer(bytearray().join([each.evidence for each in found]), EVIDENCE)

    def _recognised(self, weights: bytes) -> tuple[bytes, int]:
        for known in self._policies:
            if known[0] == weights:
                return known
        self._policies.appendleft((weights, next(self._numbers)))
        return self._policies[0]

    def _histories(self, weights: bytes, number: int, views: Array) -> list[_History]:
        if len(self._young) > self._kept:
            self._young, self._old = {}, self._young
        hashes, lengths = np.empty((len(views), MOST_EVENTS + 1), np.uint64), np.empty(len(views), np.int64)
        hash_histories(views, number, hashes, lengths)
        known, rows = lengths.copy(), np.arange(len(views))
        if (no_events := int(hashes[0, 0])) not in self._young:
            self._young[no_events] = _first_history(views)
        missing = rows
        while len(missing := missing[self._lacking(hashes[missing, known[missing]].tolist())]):
            known[missing] -= 1
        while len(missing := np.flatnonzero(known < lengths)):
            keys, firsts = np.unique(hashes[missing, known[missing] + 1], return_index=True)
            distinct = missing[firsts]
            shorter = [self._young[key] for key in hashes[distinct, known[distinct]].tolist()]
            longer = self._advance(weights, copy_records(views, distinct), shorter)
            self._young.update(zip(keys.tolist(), longer, strict=True))
            known[missing] += 1
        return [self._young[key] for key in hashes[rows, lengths].tolist()]

    def _lacking(self, keys: list[int]) -> list[int]:
        """The places of those that are not cached. The others are now in the young generation."""
        young, old = self._young, self._old
        young.update({key: old[key] for key in keys if key not in young and key in old})
        return [place for place, key in enumerate(keys) if key not in young]

    def _advance(self, weights: bytes, views: Array, histories: list[_History]) -> list[_History]:
        """Each history with its view's next event."""
        state_bytes, evidence_bytes, earlier = zip(*histories, strict=True)
        states = np.frombuffer(bytearray().join(state_bytes), STATE)
        evidence = np.frombuffer(bytearray().join(evidence_bytes), EVIDENCE)
        actions, phases = np.empty(len(views), np.int64), states["phase"].copy()
        next_actions(views, states, actions)
        found = np.zeros((len(views), ODDS), np.float32)
        # Once the room is full, the crushes are shown before anyone could use what a guess says.
        if len(read := np.flatnonzero((phases != DEAL) & (states["empty"] != 0))):
            given = copy_records(states, read), copy_records(evidence, read), actions[read]
            found[read] = self._likelihoods(weights, *given)
        odds, placing = list(earlier), np.flatnonzero(phases == PLACE).tolist()
        for row, new in zip(placing, _split(found[placing]), strict=True):
            odds[row] += (new,)
        for row in np.flatnonzero(phases == DEAL).tolist():
            odds[row] = ()
        joined = np.frombuffer(
            bytearray().join(chain.from_iterable([odds[row] for row in placing])), np.float32
        )
        said = np.ascontiguousarray(found[:, :CLUBS])
        update(views, states, evidence, actions, said, joined.reshape(-1, CARDS, TYPES), blank(DEAL_OUTCOME))
        return list(map(_History, _split(states), _split(evidence), odds))


def _first_history(views: Array) -> _History:
    """The one with no events, which all the views share."""
    state = blank(STATE)
    state["players"], state["options"] = views["players"][0], views["options"][0]
    begin(state)
    return _History(state.tobytes(), blank(EVIDENCE).tobytes(), ())


def _split(rows: Array) -> list[bytes]:
    size = rows.itemsize * int(np.prod(rows.shape[1:]))
    split: list[bytes] = rows.reshape(-1).view(f"V{size}").tolist()
    return split
