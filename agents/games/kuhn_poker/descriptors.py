"""The words in which an observer can state a strategy for Kuhn poker: the smallest example of them."""

import numpy as np

from tatemae.agents.opponents.cases import Cases, Columns, Sightings, as_records
from tatemae.envs.builtin.kuhn_poker.state import CARDS, MAX_TURNS
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array, copy_records
from tatemae.envs.engine.view import Views

PARTS = ()  # one table can hold a whole strategy


def cases(game: Game, finals: Array) -> Cases:
    """The player's card, after each of their moves, for someone who is told the other cards."""
    slot, seat, scenes = _moves(finals, game.players)
    turn = np.lexsort((seat, slot))
    slot, seat, scenes = slot[turn], seat[turn], copy_records(scenes, turn)
    dealt, cards = finals["card"][slot, : game.players], np.arange(CARDS)
    truth = finals["card"][slot, seat]
    spare = ~(dealt[..., None] == cards).any(1) & (cards <= game.players)
    opens = scenes["moves before it"] < 1 << game.players
    return Cases(turn, slot, seat, opens, (spare | (truth[:, None] == cards)) / 2, truth, scenes)


def sightings(views: Views) -> Sightings:
    return _moves(views._data, views.game.players)


def describe(scenes: Array) -> tuple[Columns, Columns]:
    links = {"the card itself": np.broadcast_to(np.arange(CARDS), (len(scenes), CARDS))}
    return links, {name: scenes[name] for name in scenes.dtype.names or ()}


def _moves(states: Array, players: int) -> Sightings:
    row, turn = np.nonzero(np.arange(MAX_TURNS) < states["turn"][:, None])
    bets = states["moves"][row] @ (1 << np.arange(MAX_TURNS))
    facts = {
        "players": np.full_like(row, players),
        "move": bets >> turn & 1,
        "moves before it": 1 << turn | bets & (1 << turn) - 1,
    }
    return Sightings(
        row, turn % players, as_records({name: fact.astype(np.uint8) for name, fact in facts.items()})
    )
