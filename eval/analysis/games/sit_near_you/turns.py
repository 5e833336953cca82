"""Finished games as a table with one row a turn: its public scene, its secrets, and what came of it."""

import numpy as np

from tatemae.agents.games.sit_near_you.scenes import describe_turns, members
from tatemae.envs.builtin.sit_near_you.state import CLUBS, HAND_SIZE, PLACE
from tatemae.envs.engine.state import NONE, Array, copy_records
from tatemae.eval.analysis.lab import Decisions
from tatemae.eval.analysis.measures import Sample


class Turns:
    """Each attribute is `[turns]` unless it says otherwise. The turns run game by game, year by year."""

    def __init__(self, decisions: Decisions) -> None:
        self.players = players = decisions.game.players
        house = decisions.game.settings
        self.per_year = int(HAND_SIZE[players] + 1) * players
        self.decision = np.flatnonzero(decisions.states["phase"] == PLACE)
        self.rows = np.arange(len(self.decision))
        self.slot, self.seat = decisions.slot[self.decision], decisions.seat[self.decision]
        self.before = copy_records(decisions.states, self.decision)
        self.placed = copy_records(self.before)
        self.scenes = describe_turns(self.placed, decisions.finals, self.slot)
        self.year, self.own_turn, self.card, self.square, self.offset, self.named, self.bet = (
            self.scenes[field].astype(np.int64)
            for field in ("year", "own_turn", "card", "square", "offset", "club", "bet")
        )
        self.turn, self.last = self.before["turn"].astype(np.int64), self.own_turn == HAND_SIZE[players]
        self.winnings = decisions.finals["turn_winnings"][self.slot, self.year, self.turn].astype(np.int64)
        self.guessed, self.forced = self.named != NONE, self.scenes["forced"]
        self.target = np.where(self.guessed, (self.seat + self.offset) % players, NONE)
        self.right = self.guessed & (self.winnings >= 0)

        self.chips, self.crush = self.own("chips"), self.own("crush")
        self.hidden = self.own("exposed") == 0
        self.is_crush = self.crush[:, None] == np.arange(CLUBS)  # [turns, clubs]
        dealt = (self.before["crush"][..., None] == np.arange(CLUBS)).any(1)
        # [turns, clubs] what the crush could be, for someone who is told all the others
        self.candidates = self.is_crush | ~(dealt | members(self.own("ruled_out")))

        opening = self.before["chips"][:: self.per_year].reshape(
            -1, house.years, self.before["chips"].shape[1]
        )
        closing = np.concatenate(
            [
                opening[:, 1:] - np.array(house.by_year("new_chips"))[1:, None],
                decisions.finals["chips"][:, None],
            ],
            axis=1,
        )
        self.chips_to_come = closing[self.slot, self.year, self.seat] - self.chips  # by the year's end
        self.bonus = decisions.finals["bonus"][self.slot, self.year, self.seat]
        # [turns, turns of a year] the rows of the same year, and which of them name this turn's player
        self.year_rows = (self.rows - self.turn)[:, None] + np.arange(self.per_year)
        self.aimed = self.target[self.year_rows] == self.seat[:, None]

    def own(self, field: str, states: Array | None = None) -> Array:
        """The mover's entry in a field, by default before the turn."""
        return np.asarray((self.before if states is None else states)[field][self.rows, self.seat], np.int64)

    def sample(self, value: Array, side: Array | None = None, later: int = 0) -> Sample:
        """One observation a turn, at its placement or so many decisions `later`."""
        return Sample(self.decision + later, self.own_turn, value, side)
