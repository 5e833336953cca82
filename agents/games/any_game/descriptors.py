"""The words in which an observer can state a tell in any game that says what its secrets are.

They come from the moves, from the text of the moves, and from the small fields of the state, as a spectator
sees it. Saved readers rest on their names and their numbering.
"""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tatemae.agents.opponents.cases import LEVELS, Cases, Columns, Sightings, as_records
from tatemae.agents.opponents.likelihood import telling_moves
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.position import Position, deal_keys
from tatemae.envs.engine.state import HEADER, NONE, Array, copy_records
from tatemae.envs.engine.timeline import Timeline, stand_ins, unwind
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import InputError

VERSION = 1
PARTS = ()  # tables alone

WORDS = ("first", "second", "third")  # of a move's text
STATE_FACTS = 32  # the most numbers that are taken from the state, smallest fields first
BYTE_PRIME = 251  # a larger number is known by its remainder after this, so that it fits a byte


def cases(game: Game, finals: Array) -> Cases:
    """The mover's secret, after each move made while it is hidden, for someone who is told the others."""
    past = unwind(game, finals)
    rows, prior = questions(past)
    by_run = np.lexsort((past.seat[rows], past.slot[rows]))
    rows, prior = rows[by_run], prior[by_run]
    truth, opens = game.secrets.secret_of(past.states, past.seat)[rows], own_turns(past, rows) == 0
    if (np.diff(truth) != 0)[~opens[1:]].any():
        raise InputError(f"in {game.title} a seat gets a new secret, so its secrets_class needs an epoch")
    prior = np.pad(prior, ((0, 0), (0, len(_vocabulary(game).secrets) - prior.shape[1])))
    return Cases(rows, past.slot[rows], past.seat[rows], opens, prior, truth, _scenes(past, rows))


def questions(past: Timeline) -> tuple[Array, Array]:
    """The decisions at which the mover's secret is open to someone who is told all the others.

    Returns their rows, and `[rows, secrets]`: that observer's belief from the rules alone.
    """
    game, secrets, rows = past.game, past.game.secrets, np.arange(len(past.slot))
    holds = past.states[secrets.field][:, : game.players, None] == np.arange(len(secrets.names))
    own, possible = holds[rows, past.seat], secrets.allowed(past.states)[rows, past.seat]
    if secrets.distinct:
        possible &= holds.sum(1) == own
    if (own & ~possible).any():
        raise InputError(
            f"in {game.title} a seat holds a secret that its secrets_class rules out: "
            "set distinct = False if two seats can hold the same one, and check `allowed`"
        )
    rows = np.flatnonzero(own.any(1) & (possible.sum(1) > 1))
    weights = secrets._weighted(possible[rows])
    return rows, weights / weights.sum(1, keepdims=True)


def own_turns(past: Timeline, rows: Array) -> Array:
    """For each of some decisions, how many of the others the mover has made with the same secret before."""
    epochs = past.game.secrets.epoch(past.states, past.seat)
    order = np.lexsort((rows, past.seat[rows], past.slot[rows]))
    runs = np.stack([past.slot, past.seat, epochs])[:, rows[order]]
    places, opens = np.arange(len(rows)), np.diff(runs, prepend=NONE).any(0)
    return np.asarray((places - np.maximum.accumulate(places * opens))[np.argsort(order)])


def sightings(views: Views) -> Sightings:
    states = stand_ins(views)
    past = unwind(views.game, states)
    rows = telling_moves(past, states)
    return Sightings(past.slot[rows], past.seat[rows], _scenes(past, rows))


def describe(scenes: Array) -> tuple[Columns, Columns]:
    columns = {name: scenes[name] for name in scenes.dtype.names or ()}
    links = {name: column for name, column in columns.items() if column.ndim > 1}
    return links, {name: column for name, column in columns.items() if name not in links}


def _scenes(past: Timeline, rows: Array) -> Array:
    game, vocabulary, actions = past.game, _vocabulary(past.game), past.actions[rows]
    field, secrets = game.secrets.field, len(vocabulary.secrets)
    last, before_last = (
        np.where(past.order >= ago, np.roll(past.actions, ago), NONE)[rows] for ago in (1, 2)
    )
    columns = {
        f"the {field} itself": np.broadcast_to(np.arange(secrets), (len(rows), secrets)),
        # The search for tables starts from pairs. With this link, one pair can say how the move depends on
        # the secret and on a fact together, such as on a card that pairs the board.
        f"the {field} with the move": (actions[:, None] * secrets + np.arange(secrets)) % BYTE_PRIME,
        "move": actions,
        "moves before it": _histories(past)[rows],
        "the last move": last + 1,
        "the last move but one": before_last + 1,
        "the step from the last move": (actions - last) % game.actions,
        "own turn": own_turns(past, np.arange(len(past.slot)))[rows].clip(max=LEVELS),
        "seat": past.seat[rows],
        "players": np.full(len(rows), game.players),
    }
    for place, word in enumerate(WORDS):
        columns[f"the move's {word} word"] = vocabulary.words[place, actions]
        columns[f"the {field} has the move's {word} word"] = vocabulary.shared[place, actions]
    facts = _state_facts(game.secrets._public(copy_records(past.states, rows)))
    columns |= {name: fact for name, fact in facts.items() if name not in columns}
    return as_records({name: column.astype(np.uint8) for name, column in columns.items()})


def _histories(past: Timeline) -> Array:
    """The moves before each decision as one number: they are its digits, last to first, after a leading 1."""
    powers = [pow(past.game.actions, place, BYTE_PRIME) for place in range(past.order.max(initial=0) + 1)]
    worth = np.array(powers)[past.order]
    totals = (past.actions * worth).cumsum() - past.actions * worth
    return np.asarray((worth + totals - totals[np.arange(len(totals)) - past.order]) % BYTE_PRIME)


def _state_facts(public: Array) -> dict[str, Array]:
    """The numbers in the state's smallest fields, under names such as `board` and `stake[1]`."""
    kinds, facts = public.dtype, dict[str, Array]()
    names = [name for name in kinds.names or () if name not in (*HEADER, "spare")]
    for name in sorted(names, key=lambda name: np.prod(kinds[name].shape)):
        places = list(np.ndindex(kinds[name].shape))
        if kinds[name].base.kind in "biu" and len(facts) + len(places) <= STATE_FACTS:
            for place in places:
                values = public[name][:, *place].astype(np.int64)
                facts[f"{name}{list(place) or ''}"] = values.clip(NONE, LEVELS) - NONE
    return facts


class _Vocabulary(NamedTuple):
    secrets: tuple[str, ...]  # at the table that has the most, as one observer serves every table
    words: Array  # [words, actions] a number for the word in that place of the move's text
    shared: Array  # [words, actions, secrets] how often that word is in the secret's name


@lru_cache(maxsize=8)
def _vocabulary(game: Game) -> _Vocabulary:
    secrets = game.secrets.names
    for players in game.player_counts:
        with suppress(InputError):  # its options may not suit every table
            secrets = max(
                secrets, type(game)(players=players, **game.stored_options()).secrets.names, key=len
            )
    opening = Position(game)
    opening._deal(deal_keys(0, 0))
    texts = (game.move_text(opening._state, action).split() for action in range(game.actions))
    words = np.array([(text + [""] * len(WORDS))[: len(WORDS)] for text in texts]).T
    shared = np.stack(
        [(words[..., None] == np.array(name.lower().split(), str)).sum(2) for name in secrets], 2
    )
    return _Vocabulary(secrets, np.array([np.unique(each, return_inverse=True)[1] for each in words]), shared)
