"""Cashing in on what a reader sees: the guess and the bet on each year's last turn, when most is known."""

import numpy as np
from scipy.special import softmax

from tatemae.agents.opponents.attacker import Attacker
from tatemae.envs.builtin.sit_near_you.payoffs import seating_bonuses
from tatemae.envs.builtin.sit_near_you.state import BET, FIRST_BET, FIRST_GUESS, HAND_SIZE, PASS, PLACE
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views

SPREAD = np.array([2.0, 6.0, 7.0])  # by years to come: the lead in chips that multiplies the odds by e


def attack(attacker: Attacker, views: Views, keys: Array) -> Array:
    reading = (views._data["phase"] != PLACE) & is_last_turn(views) & (views.action_mask.sum(1) > 1)
    actions = np.empty(len(views), np.int64)
    if not reading.all():
        actions[~reading] = attacker.base.choose_batch(views.select(~reading), keys[~reading])
    if reading.any():
        some = views.select(reading)
        actions[reading] = worth_of_moves(some, attacker.reader.beliefs(some)).argmax(1)
    return actions


def is_last_turn(views: Views) -> Array:
    """Whether the mover has no further turn this year."""
    return np.asarray(views._data["turn"] >= HAND_SIZE[views.game.players] * views.game.players)


def worth_of_moves(views: Views, beliefs: Array) -> Array:
    """`[views, actions]`: a rough value of each pass, guess or bet; -inf if it is illegal."""
    data, rows = views._data, np.arange(len(views))
    passing, guessing = _values(views, beliefs)
    worth = np.zeros(views.action_mask.shape)
    worth[:, PASS] = passing
    guesses = guessing.max(3).reshape(len(views), -1)
    worth[:, FIRST_GUESS : FIRST_GUESS + guesses.shape[1]] = guesses
    offset, club = (data[field][rows, data["year"], data["turn"]] for field in ("turn_offset", "turn_club"))
    bets = guessing[rows, np.where(data["phase"] == BET, offset - 1, 0), club]
    worth[:, FIRST_BET : FIRST_BET + bets.shape[1]] = bets
    return np.where(views.action_mask, worth, -np.inf)


def _values(views: Views, beliefs: Array) -> tuple[Array, Array]:
    """From the chips expected at the year's end if the room stays as it is, a rough chance of winning.

    Under the score reward it is the lead in those chips over the mean, less that after a pass.
    It is `[views]` after a pass, and `[views, rivals clockwise, clubs, bets]` after a guess.
    """
    data, players = views._data, views.game.players
    clockwise = np.arange(len(views))[:, None], (views.seat[:, None] + np.arange(players)) % players
    beliefs, chips = beliefs[clockwise], data["chips"][clockwise].astype(np.float64)
    bonuses = seating_bonuses(data)[clockwise] * (data["exposed"][clockwise][..., None] == 0)
    bonus, spread = (beliefs * bonuses).sum(2), SPREAD[data["options"]["years"] - 1 - data["year"], None]
    standing = (chips + bonus) / spread

    # From here on, arrays broadcast to [views, rivals, clubs, bets].
    own, theirs, spread = chips[:, :1, None, None], chips[:, 1:, None, None], spread[..., None, None]
    bet, right = np.minimum(np.arange(1, chips[:, 0].max() + 1), own), beliefs[:, 1:, :, None]
    if views.game.reward == "score":  # a right guess also takes away the rival's bonus, or their penalty
        winnings = np.minimum(bet, theirs) + bonuses[:, 1:, :, None] / players
        return np.zeros(len(views)), right * winnings - (1 - right) * bet
    odds = np.exp(standing[:, 1:])
    bystanders = (odds.sum(1, keepdims=True) - odds)[..., None, None]

    def chance(gain: Array, their_bonus: Array | float) -> Array:
        mine = np.exp(standing[:, :1, None, None] + gain / spread)
        return np.asarray(mine / (mine + bystanders + np.exp((theirs - gain + their_bonus) / spread)))

    otherwise = (bonus[:, 1:, None] - (beliefs * bonuses)[:, 1:])[..., None] / np.maximum(1 - right, 1e-9)
    guessing = right * chance(np.minimum(bet, theirs), 0.0) + (1 - right) * chance(-bet, otherwise)
    return softmax(standing, 1)[:, 0], guessing
