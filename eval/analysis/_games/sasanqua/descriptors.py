"""The words in which the fitted observer can state a habit. None reads a hand or a pick not yet shown."""

import numpy as np

from tatemae.envs._core.state import Array
from tatemae.envs._games.sasanqua.state import FRONT
from tatemae.eval.analysis._evidence import Question
from tatemae.eval.analysis._games.sasanqua.rounds import Picks, pick_chances


def pick_question(picks: Picks, step: Array) -> Question:
    """The card that the player is about to pick."""
    states, rows, seat, setup = picks.states, picks.rows, picks.seat, picks.setup
    chances = pick_chances(states, picks.players, picks.cards)
    prior, takes = chances[rows, seat], chances @ picks.is_take
    left, right = (seat + 1) % picks.players, (seat - 1) % picks.players
    is_rival = np.arange(picks.players) != seat[:, None]

    own_haul, change = picks.hauls[rows, :, seat], picks.hauls - picks.hauls_now[:, None]
    moving = (prior > 0) & ~picks.is_take
    better = (own_haul[:, None] > own_haul[:, :, None]) & moving[:, None]
    threat = (change * (takes * is_rival)[:, None]).sum(2)
    previous = np.where(picks.round > 0, np.roll(picks.card, picks.players), picks.cards)
    cards = np.broadcast_to(np.arange(picks.cards), prior.shape)
    known, unplayed, owned = (
        states[field][rows, seat, : picks.cards] for field in ("known", "unplayed", "owned")
    )
    links = {
        "the card itself": cards,
        "its kind": setup["kind"][cards],
        "what it leaves them to take": _level(own_haul) + _LEVELS * picks.is_take,
        "shifts and swaps that leave more": np.where(picks.is_take, 4, np.minimum(better.sum(2), 3)),
        "its effect on their own take": np.sign(change[rows, :, seat]) + 1,
        "its effect on the left neighbour's take": np.sign(change[rows, :, left]) + 1,
        "its effect on the right neighbour's take": np.sign(change[rows, :, right]) + 1,
        "its effect on rivals' likely takes": np.clip(np.round(2 * threat), -3, 3) + 3,
        "it is known to be in hand": known > 0,
        "its unplayed copies": np.minimum(unplayed, 3),
        "its discarded copies": np.minimum(owned - unplayed, 2),
        "lower-numbered cards unplayed": np.minimum(np.cumsum(prior > 0, 1) - (prior > 0), 5),
    }
    facts = {
        "players": np.full_like(seat, picks.players),
        "seat number": seat,
        "round": step,
        "cards in hand": states["hand_size"][rows, seat],
        "cards unplayed": np.minimum(unplayed.sum(1), 8),
        "cards left in the supply": (setup["supply_size"] - states["dealt"] + 2) // 3,
        "their lead": np.clip(np.round(picks.lead / 3), -2, 2) + 2,
        "their last pick": previous,
        "the card in front": states["field"][rows, setup["cells"][seat, FRONT]],
        "their take's worth": _level(picks.hauls_now[rows, seat]),
        "the left neighbour's take's worth": _level(picks.hauls_now[rows, left]),
        "the right neighbour's take's worth": _level(picks.hauls_now[rows, right]),
        "their share of takes": np.ceil(4 * takes[rows, seat] - 1e-4),
        "rivals' share of takes": np.ceil(4 * (takes * is_rival).max(1) - 1e-4),
    }
    opens = np.ones(len(rows), np.bool_)
    return Question(rows, opens, step, prior, picks.card, picks.lead_to_come, links, facts)


_LEVELS = 9


def _level(hauls: Array) -> Array:
    return np.asarray(np.clip(hauls + 3, 0, _LEVELS - 1))
