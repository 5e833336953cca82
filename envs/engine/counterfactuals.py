"""The states behind views as they were earlier, and as they would be with other secrets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.state import Array, copy_records
from tatemae.envs.engine.timeline import stand_ins, unwind
from tatemae.envs.errors import InputError, brief, one_of, whole_number
from tatemae.envs.words import tidy

if TYPE_CHECKING:
    from tatemae.envs.engine.view import View, Views


def earlier(view: View, decision: int) -> Array:
    states = unwind(view.game, stand_ins(view._views)).states
    if not len(states):
        raise InputError("no decision has been made yet, so there is no earlier view")
    row = whole_number("the decision", decision, -len(states), len(states) - 1) % len(states)
    return copy_records(states, np.array([row]))


def supposed(view: View, seat: int, given: dict[str, Any]) -> Array:
    game, secrets = view.game, view.game.secrets
    hidden = [name for name, kinds in ((secrets.field, secrets.names), ("hand", secrets.cards)) if kinds]
    for keyword in given:
        one_of(f"secret in {game.title}", keyword, hidden)
    if game.simultaneous and view.player is not None and seat < view.player:
        raise InputError(f"player_{seat} has already picked: go back to their turn with earlier()")
    data, seats = copy_records(view._views._data), np.array([seat])
    if secrets.names and (secrets.field in given or seat != view.seat):
        secrets.assume(data, seats, _secret(view, seat, given.get(secrets.field)), None)
    if secrets.cards and ("hand" in given or seat != view.seat):
        secrets.assume(data, seats, None, _hand(view, seat, given.get("hand")))
    return data


def _secret(view: View, seat: int, name: Any) -> Array:
    secrets = view.game.secrets
    allowed = secrets._possible(view._views._data)[0, seat]
    choices = [each for each, possible in zip(secrets.names, allowed, strict=True) if possible]
    spelt = {tidy(each): each for each in choices}
    chosen = choices[0] if name is None and len(choices) == 1 else spelt.get(tidy(str(name)))
    if chosen is None:
        fault = "must be given" if name is None else f"cannot be {brief(name)}"
        raise InputError(f"player_{seat}'s {secrets.field} {fault} (use {', '.join(choices)})")
    return np.array([secrets.names.index(chosen)])


def _hand(view: View, seat: int, cards: Sequence[str] | None) -> Array:
    names = view.game.secrets.cards
    known, unknown, pile, _ = (part[0, seat] for part in view.game.secrets.hands(view._views._data))
    size = int(known.sum() + unknown)
    if cards is None and not unknown:
        return np.asarray(known[None])
    if cards is None or isinstance(cards, str) or len(cards) != size:
        raise InputError(f"player_{seat}'s hand must be given as a list of {size} cards")
    counts = np.zeros(len(names), np.int8)
    for card in map(tidy, map(str, cards)):
        one_of("card", card, names)
        counts[names.index(card)] += 1
    for card, count, least, most in zip(names, counts, known, known + pile, strict=True):
        if not least <= count <= most:
            raise InputError(f'player_{seat} holds {least} to {most} of "{card}", and cannot hold {count}')
    return counts[None]


def redrawn(views: Views, keys: Array) -> Array:
    game, secrets, rows = views.game, views.game.secrets, np.arange(len(views))
    if not secrets.names:
        raise InputError(f"in {game.title}, a seat has no secret that can be redrawn")
    if np.shape(keys) != rows.shape:
        raise InputError(f"keys must have shape {rows.shape}, one for each view, not {np.shape(keys)}")
    data, seats = copy_records(views._data), views.seat
    own, others = secrets.secret_of(data, seats), secrets._possible(data)[rows, seats]
    others[rows, own] = False
    count = others.sum(1)
    place = (derive(keys, 0) % np.maximum(count, 1).astype(np.uint64)).astype(np.int64)
    secrets.assume(data, seats, np.where(count, (others.cumsum(1) > place[:, None]).argmax(1), own), None)
    return data
