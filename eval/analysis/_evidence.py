"""What the fitted observer is asked, and the bounded sample of it that is kept for each player."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tatemae.envs._core.state import Array

MAX_OPTIONS_EACH = 300_000  # about 4,000 four-player games of one seat in Sit Near You
MAX_OPTIONS = 4_000_000  # of all players together


class Question(NamedTuple):
    """Which of some options is the true one, asked after each of a run of one player's turns.

    The descriptors are small whole numbers from 0. They must be public, or told to both predictors.
    """

    decision: Array  # [turns], with each run together and in order
    opens: Array  # [turns] whether the turn starts a run; evidence adds up along a run
    step: Array  # [turns] on the measures' axis
    prior: Array  # [turns, options] from the rules alone; an option at 0 stays there for the run
    truth: Array  # [turns]
    payoff: Array  # [turns] what the player went on to gain
    links: Mapping[str, Array]  # [turns, options]: how the turn relates to each option
    facts: Mapping[str, Array]  # [turns]: the turn itself


def flatten(question: Question, deals: Array) -> tuple[Array, Array]:
    """One record for each possible option of each turn, and each record's turn. `deals` is `[turns]`."""
    turn, option = np.nonzero(question.prior)
    codes = [link[turn, option] for link in question.links.values()]
    codes += [fact[turn] for fact in question.facts.values()]
    first = np.diff(turn, prepend=-1) > 0
    fields = {
        "deal": deals[turn],
        "prior": question.prior[turn, option].astype(np.float32),
        "payoff": question.payoff[turn].astype(np.float32),
        "step": question.step[turn].astype(np.uint8),
        "option": option.astype(np.uint8),
        "true": option == question.truth[turn],
        "opens_turn": first,
        "opens_run": first & question.opens[turn],
        "codes": np.stack([code.astype(np.uint8) for code in codes], 1),
    }
    records = np.empty(len(turn), [(name, part.dtype, part.shape[1:]) for name, part in fields.items()])
    for name, part in fields.items():
        records[name] = part
    return records, turn


class Evidence:
    """One player's records. Past a limit, it keeps the deals with the lowest keys: a random sample."""

    def __init__(self) -> None:
        self._parts: list[Array] = []
        self._size = 0
        self._highest = np.uint64(2**64 - 1)

    def add(self, records: Array) -> None:
        self._parts.append(records[records["deal"] <= self._highest])
        self._size += len(self._parts[-1])

    def make_room(self, players: int) -> None:
        if self._size > 1.25 * _limit(players):
            self.by_deal(players)

    def by_deal(self, players: int) -> Array:
        """The records, sorted by deal, and no more than each of that many players may keep."""
        records = np.concatenate(self._parts)
        order = np.argsort(records["deal"], kind="stable")
        if len(order) > _limit(players):
            deals = records["deal"][order]
            self._highest = deals[_limit(players)] - np.uint64(1)
            order = order[deals <= self._highest]
        self._parts, self._size = [records[order]], len(order)
        return self._parts[0]


def _limit(players: int) -> int:
    return min(MAX_OPTIONS_EACH, MAX_OPTIONS // players)
