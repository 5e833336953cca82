"""The rows of an exported file: making them from games, and reading them back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tatemae.agents.bot import Bot
from tatemae.agents.llm.questions import known_secrets
from tatemae.envs import text
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.timeline import Timeline, unwind
from tatemae.envs.engine.view import View, Views, views_of
from tatemae.envs.errors import InputError
from tatemae.envs.records.reading import replay
from tatemae.envs.records.record_set import RecordedGame
from tatemae.envs.records.repeats import rules_of
from tatemae.train.llm.readings import bits_given_away, readings, secret_names
from tatemae.train.llm.values import POOL, Pool, Readable, Valuer

FORMAT = 1
DIGITS = 5
PASSES, CHOSEN, WORLDS, PLAYS = range(4)  # streams under a decision's key

Row = dict[str, Any]


class Choices(NamedTuple):
    """Some of the decisions in one game."""

    game: RecordedGame
    timeline: Timeline
    rows: Array  # of the timeline
    views: Views
    keys: Array


@dataclass(frozen=True)
class RowMaker:
    """The settings of `export` that decide the rows. It goes to every worker."""

    seed: int
    full_prompt: bool
    beliefs: bool
    balance: bool
    per_game: int | None
    names: frozenset[str]  # whose choices count. If it is empty, everyone's do.
    policies: Mapping[str, Bot]  # by name
    valuer: Bot | None  # with none, the rows are for SFT
    playouts: int | None
    _valuers: dict[str, Valuer] = field(default_factory=dict)

    def lines(self, games: Sequence[RecordedGame]) -> list[list[str]]:
        """Each game's rows, as lines of JSON."""
        found = list(map(self._choices, games))
        if self.balance:
            found = _balanced(found)
        if self.per_game:
            found = [_only(each, _least(derive(each.keys, CHOSEN), self.per_game)) for each in found]
        return [[json.dumps(row, ensure_ascii=False) + "\n" for row in self._rows(each)] for each in found]

    def _choices(self, each: RecordedGame) -> Choices:
        """Without forced moves, and without those that a fallback made for a language model."""
        timeline = unwind(each.game, each.final)
        rows = np.arange(len(timeline.slot))
        views = views_of(each.game, timeline.states, rows, timeline.seat)
        counted = np.array([not self.names or name in self.names for name in each.names])
        fell_back = [note.get("decision", -1) for note in each.notes if "fallback" in note]
        real = (views.action_mask.sum(1) > 1) & counted[timeline.seat] & ~np.isin(rows, fell_back)
        return _only(Choices(each, timeline, rows, views, derive(self.seed, each.number, rows)), real)

    def _rows(self, choices: Choices) -> Iterator[Row]:
        each, timeline, rows, views, keys = choices
        if not len(rows):
            return
        actions, readable = timeline.actions[rows], [self.policies.get(name) for name in each.names]
        valuer = self._valuer_of(each.game)
        read: Sequence[Pool | None] = [None] * len(rows)
        if valuer or self.beliefs:
            size = valuer.pool_size if valuer else POOL
            read = readings(views, actions, readable, derive(keys, WORLDS), size)
        scored = _scored(valuer, choices, readable, list(filter(None, read))) if valuer else None
        for view, action, reading in zip(views, actions.tolist(), read, strict=True):
            move = each.game.move_text(view._state, action)
            row: Row = {"format": FORMAT, "game": each.game.id, "deal": f"{each.deal:016x}"}
            rivals = hidden_seats(view) if self.beliefs else []
            asked = {"role": "user", "content": self._prompt(view, rivals)}
            if scored:
                yield row | {"prompt": [asked], "played": move} | next(scored)
            else:
                reply = _with_beliefs(view, rivals, reading, move) if reading and rivals else f"Move: {move}"
                yield row | {"messages": [asked, {"role": "assistant", "content": reply}]}

    def _prompt(self, view: View, rivals: list[int]) -> str:
        if not rivals:
            return text.prompt(view, compact=not self.full_prompt)
        scene = text.scene(view) if self.full_prompt else text.compact_scene(view)
        blanks = ", ".join(f'"{name}": N' for name in secret_names(view))
        shape = "".join(f'"player_{seat}": {{{"..." if at else blanks}}}, ' for at, seat in enumerate(rivals))
        return (
            f"{scene}\nGive each {view.game.secrets.field or 'pick'}'s chance in percent, and one move of: "
            f'{text.factored(view.legal_moves)}\nAnswer in JSON: {{{shape}"move": "..."}}'
        )

    def _valuer_of(self, game: Game) -> Valuer | None:
        if self.valuer and (rules := rules_of(game)) not in self._valuers:
            self._valuers[rules] = Valuer(game, self.valuer, self.playouts)
        return self._valuers.get(rules_of(game))


def hidden_seats(view: View) -> list[int]:
    """The rivals about whom there is something to believe."""
    if view.game.secrets.names:
        return [int(seat) for seat in np.flatnonzero(known_secrets(view) < 0)]
    return [seat for seat in range(view.players) if seat != view.seat and view.game.simultaneous]


def view_of(position: str) -> View:
    """The view of the seat that is asked, in a row of the kind `rewards`.

    Args:
        position: The row's `position`: a record as JSON, in which all that the seat cannot see is made up.
    """
    if not isinstance(position, str):
        raise InputError(f"a row's position is text, not a {type(position).__name__}")
    return _view_of(position)


@lru_cache(256)  # every reward function reads every reply of a group in the same view
def _view_of(position: str) -> View:
    try:
        world = replay(json.loads(position))
    except (json.JSONDecodeError, RecursionError):
        raise InputError("a row's position must be a record as JSON") from None
    if world.player is None:
        raise InputError("nobody is to move in a row's position")
    return world.view(world.player)


def _scored(valuer: Valuer, choices: Choices, readable: Readable, read: list[Pool]) -> Iterator[Row]:
    """The columns that the reward functions read."""
    views = list(choices.views)
    if valuer.tree:
        values = [valuer.exact(view, readable) for view in views]
    else:
        values = valuer.played_out(choices.views, read, derive(choices.keys, PLAYS))
    bits = bits_given_away(valuer.bot, choices.timeline, choices.rows, readable)
    for row, (view, reading) in enumerate(zip(views, read, strict=True)):
        yield {
            "moves": view.legal_moves,
            "values": _rounded(values[row]),
            "bits": _rounded(bits[row, view.legal_actions]),
            "secrets": secret_names(view),
            "posterior": _rounded(reading.posterior),
            "exact": reading.exact,
            "reward": valuer.game.reward,
            "position": json.dumps(view.sample(0).record(), ensure_ascii=False, separators=(",", ":")),
        }


def _with_beliefs(view: View, rivals: list[int], reading: Pool, move: str) -> str:
    """A reply that states the posterior. What is possible never gets 0, which the log score would punish."""
    names = secret_names(view)
    stated = {
        f"player_{seat}": {
            name: max(round(100 * chance), 1)
            for name, chance in zip(names, _rounded(reading.posterior[seat]), strict=True)
            if chance
        }
        for seat in rivals
    }
    return json.dumps(stated | {"move": move}, ensure_ascii=False)


def _balanced(found: list[Choices]) -> list[Choices]:
    """Passes are thinned at random to the number of times that one was declined, but at most tenfold."""
    passes, declined = [], 0
    for each in found:
        game, state = each.game.game, each.game.final[0]
        is_pass = np.array([game.move_text(state, action) == "pass" for action in range(game.actions)])
        passes.append(is_pass[each.timeline.actions[each.rows]])
        declined += int(each.views.action_mask[:, is_pass].sum() - passes[-1].sum())
    total = sum(int(each.sum()) for each in passes)
    share = max(declined / max(total, 1), 0.1)
    return [
        _only(each, ~passed | (derive(each.keys, PASSES) / 2.0**64 < share))
        for each, passed in zip(found, passes, strict=True)
    ]


def _only(choices: Choices, kept: Array) -> Choices:
    return choices._replace(
        rows=choices.rows[kept], views=choices.views.select(kept), keys=choices.keys[kept]
    )


def _least(keys: Array, count: int) -> Array:
    return np.sort(np.argsort(keys)[:count])


def _rounded(numbers: Array) -> Any:
    return (numbers.round(DIGITS) + 0.0).tolist()  # adding 0 turns -0.0 into 0.0
