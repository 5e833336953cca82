"""The words in which an observer can state a habit. None reads a hand or a pick not yet shown."""

import numpy as np

from tatemae.agents.games.sasanqua.heuristic import haul
from tatemae.agents.opponents.cases import Cases, ChoiceKind, Choices, Columns, Sightings, as_records
from tatemae.envs.builtin.sasanqua.state import FRONT, TAKE
from tatemae.envs.compile.kernel import lean_kernel
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array, copy_records
from tatemae.envs.engine.timeline import unwind
from tatemae.envs.engine.view import Views

_LEVELS = 9  # of a take's worth


def cases(game: Game, finals: Array) -> Cases:
    """The card that the player is about to pick."""
    timeline = unwind(game, finals)
    scenes = scenes_of(game, timeline.states, timeline.seat)
    turn, opens = np.arange(len(scenes)), np.ones(len(scenes), np.bool_)
    return Cases(turn, timeline.slot, timeline.seat, opens, scenes["prior"], timeline.actions, scenes)


def sightings(views: Views) -> Sightings:
    """Each seat as the present round began."""
    playing = np.flatnonzero(views._data["player"] >= 0)
    view, seat = playing.repeat(views.game.players), np.tile(np.arange(views.game.players), len(playing))
    return Sightings(view, seat, scenes_of(views.game, copy_records(views._data, view), seat))


def describe(scenes: Array) -> tuple[Columns, Columns]:
    links, facts = (
        {name: part[name] for name in part.dtype.names or ()} for part in (scenes["links"], scenes["facts"])
    )
    return links, facts


def _pick(scenes: Array, picks: Array) -> Choices:
    (links, facts), (row, card) = describe(scenes), np.nonzero(scenes["prior"])
    features = [link[row, card] for link in links.values()]
    return Choices(row, card == picks[:, row], list(facts.values()), features, scenes["prior"][row, card])


PARTS = (ChoiceKind("their choice of card", _pick, is_question=True),)


def pick_chances(states: Array, players: int, cards: int) -> Array:
    """`[states, seats, cards]`: the share of each hand that a spectator expects each card to be."""
    known = states["known"][:, :players, :cards].astype(np.float32)
    unsure = states["unplayed"][:, :players, :cards] - known
    size = states["hand_size"][:, :players, None]
    drawn = (size - known.sum(2, keepdims=True)) / np.maximum(unsure.sum(2, keepdims=True), 1)
    return np.asarray((known + unsure * drawn) / size)


def hauls_after(game: Game, states: Array, seats: Array) -> Array:
    """`[states, cards, seats]`: what a take would be worth to each seat, after one seat's card alone."""
    hauls = np.empty((len(states), game.actions, game.players), np.int16)
    _try_cards(copy_records(states), game.tables, seats, hauls)
    return hauls


@lean_kernel
def _try_cards(states: Array, tables: Array, seats: Array, hauls: Array) -> None:
    for row in range(len(states)):
        for other in range(hauls.shape[2]):
            states[row].seat = other
            for card in range(hauls.shape[1]):
                hauls[row, card, other] = haul(states[row], tables[0], tables[0].source[seats[row], card])


def scenes_of(game: Game, states: Array, seat: Array) -> Array:
    """What is public of one seat in each state or view, as its round began."""
    players, setup, rows = game.players, game.tables[0], np.arange(len(states))
    is_take, hauls = setup["kind"][: game.actions] == TAKE, hauls_after(game, states, seat)
    hauls_now = hauls[:, is_take.argmax()]  # a take moves nothing
    rounds, points = states["rounds"].astype(np.int64), states["points"].astype(np.int64)
    lead = points[rows, seat] - (points.sum(1) - points[rows, seat]) / (players - 1)
    chances = pick_chances(states, players, game.actions)
    prior, takes = chances[rows, seat], chances @ is_take
    left, right = (seat + 1) % players, (seat - 1) % players
    is_rival = np.arange(players) != seat[:, None]

    own_haul, change = hauls[rows, :, seat], hauls - hauls_now[:, None]
    moving = (prior > 0) & ~is_take
    better = (own_haul[:, None] > own_haul[:, :, None]) & moving[:, None]
    threat = (change * (takes * is_rival)[:, None]).sum(2)
    previous = np.where(rounds > 0, states["picks"][rows, (rounds - 1) * players + seat], game.actions)
    cards = np.broadcast_to(np.arange(game.actions), prior.shape)
    known, unplayed, owned = (
        states[field][rows, seat, : game.actions] for field in ("known", "unplayed", "owned")
    )
    links = {
        "the card itself": cards,
        "its kind": setup["kind"][cards],
        "what it leaves them to take": _level(own_haul) + _LEVELS * is_take,
        "shifts and swaps that leave more": np.where(is_take, 4, np.minimum(better.sum(2), 3)),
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
        "players": np.full_like(seat, players),
        "seat number": seat,
        "round": np.minimum(rounds // 4, 8),
        "cards in hand": states["hand_size"][rows, seat],
        "cards unplayed": np.minimum(unplayed.sum(1), 8),
        "cards left in the supply": (setup["supply_size"] - states["dealt"] + 2) // 3,
        "their lead": np.clip(np.round(lead / 3), -2, 2) + 2,
        "their last pick": previous,
        "the card in front": states["field"][rows, setup["cells"][seat, FRONT]],
        "their take's worth": _level(hauls_now[rows, seat]),
        "the left neighbour's take's worth": _level(hauls_now[rows, left]),
        "the right neighbour's take's worth": _level(hauls_now[rows, right]),
        "their share of takes": np.ceil(4 * takes[rows, seat] - 1e-4),
        "rivals' share of takes": np.ceil(4 * (takes * is_rival).max(1) - 1e-4),
    }
    links, facts = ({name: code.astype(np.uint8) for name, code in part.items()} for part in (links, facts))
    return as_records({"prior": prior, "links": as_records(links), "facts": as_records(facts)})


def _level(hauls: Array) -> Array:
    return np.asarray(np.clip(hauls + 3, 0, _LEVELS - 1))
