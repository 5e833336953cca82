"""Reading Sit Near You's deals and moves back from its log, and supposing other crushes and hands."""

from typing import Any

import numpy as np

from tatemae.envs.builtin.sit_near_you.state import (
    CLUB_NAMES,
    CLUBS,
    COPIES,
    DEAL,
    FIRST_BET,
    FIRST_GUESS,
    GUESS,
    HAND_SIZE,
    PASS,
    PASSED,
    PLACE,
    SQUARES,
    Deal,
    State,
)
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.secrets import Hands, Secrets, joint_weights
from tatemae.envs.engine.state import NONE, Array


@kernel
def recall_chance(later: State, state: State, setup: Any, deal: Deal) -> bool:
    """A hand is the cards that were placed from it, and any that are still held."""
    year = state.year + 1
    if year > later.year:
        return False
    deal.first, deal.centre = later.first[year], later.centre[year]
    for seat in range(state.players):
        deal.crushes[seat] = later.crush[seat] if year == later.year else later.shown[year, seat]
        for club in range(CLUBS):
            deal.removed[club] = later.removed[year, club]
            deal.hands[seat, club] = later.hand[seat, club] if year == later.year else 0
    for turn in range(SQUARES):
        if 0 <= later.turn_card[year, turn] < CLUBS:
            deal.hands[(deal.first + turn) % state.players, later.turn_card[year, turn]] += 1
    return True


@kernel
def recall_move(later: State, state: State) -> int:
    year, turn = state.year, state.turn
    if state.phase == PLACE:
        card = int(later.turn_card[year, turn])
        return NONE if card == NONE else card * SQUARES + int(later.turn_square[year, turn])
    if state.phase == GUESS:
        offset = int(later.turn_offset[year, turn])
        if offset == PASSED:
            return PASS
        return (
            NONE if offset == NONE else FIRST_GUESS + (offset - 1) * CLUBS + int(later.turn_club[year, turn])
        )
    bet = int(later.turn_bet[year, turn])
    return NONE if bet == NONE else FIRST_BET + bet - 1


class SitNearYouSecrets(Secrets):
    field = "crush"
    names = cards = CLUB_NAMES

    def allowed(self, states: Array) -> Array:
        players, clubs = self.game.players, np.arange(CLUBS, dtype=np.uint8)
        crushes = states["crush"][:, :players, None] == clubs
        year_ended = (states["phase"] == DEAL) & (states["year"] != NONE)
        shown = ((states["exposed"][:, :players] != 0) | year_ended[:, None])[..., None]
        ruled_out = states["ruled_out"][:, :players, None] >> clubs & 1 != 0
        return np.asarray(np.where(shown, crushes, ~ruled_out & ~(crushes & shown).any(1, keepdims=True)))

    def _possible(self, states: Array) -> Array:
        allowed = self.allowed(states)
        as_number = np.packbits(allowed, 2)[..., 0] @ (1 << CLUBS * np.arange(self.game.players))
        _, first, same = np.unique(as_number, return_index=True, return_inverse=True)
        return np.asarray((joint_weights(allowed[first]) > 0)[same])

    def hands(self, states: Array) -> Hands:
        players, squares = self.game.players, states["club_squares"]
        played = np.bitwise_count(states["placed_by"][:, :players, None] & squares[:, None]).astype(np.int8)
        removed = states["removed"][np.arange(len(states)), states["year"]]
        pile = COPIES - removed - np.bitwise_count(squares).astype(np.int8)
        held = (HAND_SIZE[players] - played.sum(2)) * (states["year"] != NONE)[:, None]
        return Hands(0 * played, held, np.broadcast_to(pile[:, None], played.shape), played)

    def epoch(self, states: Array, seats: Array) -> Array:
        return states["year"].astype(np.int64)
