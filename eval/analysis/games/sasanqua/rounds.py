"""Finished games as a table with one row a pick, beside what each other choice would have done."""

import numpy as np

from tatemae.agents.games.sasanqua.descriptors import hauls_after
from tatemae.envs.builtin.sasanqua.rules import move_cards, refill, take
from tatemae.envs.builtin.sasanqua.state import STATE, TAKE, UPGRADE, Setup, State
from tatemae.envs.compile.kernel import kernel, lean_kernel
from tatemae.envs.engine.state import Array, blank, copy_records
from tatemae.eval.analysis.lab import Decisions

IDLE = -1  # in place of a card: the pick does nothing


class Picks:
    """Each attribute is `[picks]` unless it says otherwise. `cards` are the playable ones."""

    def __init__(self, decisions: Decisions) -> None:
        game, states = decisions.game, decisions.states
        self.players, self.cards = players, cards = game.players, game.actions
        self.setup = game.tables[0]
        self.states, self.seat, self.card = states, decisions.seat, decisions.actions
        self.rows = rows = np.arange(len(states))
        self.round = states["rounds"].astype(np.int64)
        self.is_take = self.setup["kind"][:cards] == TAKE  # [cards]
        self.held = states["hand"][rows, self.seat, :cards] > 0  # [picks, cards]
        picks = self.card.reshape(-1, players)
        self.table = picks.repeat(players, 0)  # [picks, seats] the whole round's cards

        # [picks, cards + 1, seats] what each seat gains in the round, had the player picked each card in
        # hand, or IDLE; in points, and in the worth that `heuristic` gives cards.
        self.points, self.worth = np.zeros((2, len(rows), cards + 1, players), np.int16)
        worths = np.where(np.isin(self.setup["kind"], (TAKE, UPGRADE)), 4, self.setup["points"])
        openings = copy_records(states, slice(None, None, players))
        _try_all(openings, blank(STATE), game.tables, picks.copy(), worths, self.points, self.worth)
        # [picks, seats] what a take is worth to each seat. A take itself moves nothing.
        self.hauls_now = hauls_after(game, states, self.seat)[:, self.is_take.argmax()]

        self.lead = self._lead(states["points"])
        self.lead_to_come = self._lead(decisions.finals["points"][decisions.slot]) - self.lead

    def _lead(self, points: Array) -> Array:
        """The player's points less the mean of their rivals'."""
        own = points[self.rows, self.seat].astype(np.int64)
        return np.asarray(own - (points.sum(1) - own) / (self.players - 1))


@lean_kernel
def _try_all(
    openings: Array,
    work: Array,
    tables: Array,
    picks: Array,
    worths: Array,
    points: Array,
    worth: Array,
) -> None:
    setup, players = tables[0], picks.shape[1]
    for row in range(len(points)):
        round_, seat = divmod(row, players)
        opening, picked = openings[round_], picks[round_, seat]
        for card in range(IDLE, setup.actions):
            if card == IDLE or opening.hand[seat, card]:
                work[0] = opening
                picks[round_, seat] = card
                _resolve(work[0], setup, picks[round_])
                for other in range(players):
                    points[row, card, other] = work[0].points[other] - opening.points[other]
                for entry in range(opening.gained, work[0].gained):
                    worth[row, card, work[0].gain_seat[entry]] += worths[work[0].gain_card[entry]]
        picks[round_, seat] = picked


@kernel
def _resolve(state: State, setup: Setup, picks: Array) -> None:
    """A round's shifts, swaps and takes, without the scoring that may follow."""
    for seat in range(len(picks)):
        if picks[seat] != IDLE:
            move_cards(state.field, setup.source[seat, picks[seat]])
    for seat in range(len(picks)):
        if picks[seat] != IDLE and setup.kind[picks[seat]] == TAKE:
            take(state, setup, seat)
            refill(state, setup, seat)
