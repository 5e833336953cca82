"""What the fitted observer is asked, and the bounded sample of it that is kept for each player."""

from typing import NamedTuple

import numpy as np

from tatemae.agents.opponents.cases import case_records, descriptors_for
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array, copy_records, join_records

MAX_TURNS_EACH = 750_000  # about 10,600 four-player games of Sit Near You, in all the seats
MAX_BYTES = 160 << 20  # of all players together


class Question(NamedTuple):
    """What an analysis adds to the game's descriptors. Each is `[turns]`, in the order of play."""

    decision: Array
    step: Array  # on the measures' axis
    payoff: Array  # what the player went on to gain


def evidence_of(question: Question, game: Game, finals: Array, deals: Array) -> tuple[Array, Array]:
    """A record for each turn that the observer is asked about, and each one's decision."""
    cases = descriptors_for(game.id).cases(game, finals)
    decision, step, payoff = (part[cases.turn] for part in question)
    return case_records(cases, deals, step=step.astype(np.uint8), payoff=payoff.astype(np.float32)), decision


class Evidence:
    """One player's records. Past a limit, it keeps the deals with the lowest keys: a random sample."""

    def __init__(self) -> None:
        self._parts: list[Array] = []
        self._size = 0
        self._highest = np.uint64(2**64 - 1)

    def add(self, records: Array) -> None:
        self._parts.append(copy_records(records, records["deal"] <= self._highest))
        self._size += len(self._parts[-1])

    def make_room(self, players: int) -> None:
        if self._size and self._size > 1.25 * self._limit(players):
            self.by_deal(players)

    def by_deal(self, players: int) -> Array:
        """The records, sorted by deal, and no more than each of that many players may keep."""
        records, limit = join_records(self._parts), self._limit(players)
        self._parts.clear()
        order = np.argsort(records["deal"], kind="stable")
        if len(order) > limit:
            deals = records["deal"][order]
            self._highest = deals[limit] - np.uint64(1)
            order = order[deals <= self._highest]
        self._parts, self._size = [copy_records(records, order)], len(order)
        return self._parts[0]

    def _limit(self, players: int) -> int:
        return min(MAX_TURNS_EACH, MAX_BYTES // (players * self._parts[0].itemsize))
