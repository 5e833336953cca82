"""What a bot is: something that turns views into actions."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from tatemae.envs.compile.kernel import lean_kernel
from tatemae.envs.engine.dice import derive, uniform
from tatemae.envs.engine.pick import pick_legal
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import View, Views
from tatemae.envs.errors import IllegalMove, InputError, whole_number

BOT_STREAM = 1  # under a seed, stream 0 holds the deals


class Bot(ABC):
    """A bot that acts on whole batches. All its randomness comes from the keys that it is given.

    A bot may also have `policy(views)`, its probabilities as `[views, actions]`; `beliefs(views)`, its
    probabilities for each seat's secret as `[views, seats, secrets]`; and `values(views)`, the win
    share that it expects for each seat as `[views, seats]`.

    A subclass that remembers nothing may set `keeps_nothing = True`, to get duplicate deals. One that learns
    over a series may have `begin_series()` and `end_game(view)`, or their `_batch` forms.
    """

    _seed = 0
    _choices = 0
    _game: str | None = None  # the game that `load` made it for

    @abstractmethod
    def choose_batch(self, views: Views, keys: Array) -> Array:
        """An action for each view.

        Args:
            views: Views whose seats are to move.
            keys: A uint64 for each decision, from which all its randomness must come.
        """

    def choose(self, view: View) -> int:
        """The action for one view. Successive calls use successive keys under the bot's seed.

        Args:
            view: The view of the seat to move.
        """
        if not isinstance(view, View):
            raise InputError(
                f"a bot chooses from env.unwrapped.view(agent), not from a {type(view).__name__}"
            )
        if self._game not in (None, view.game.id):
            raise InputError(f"this bot was loaded for {self._game}, and the view is of {view.game.id}")
        if view.player != view.seat:
            raise IllegalMove(f"player_{view.seat} has no move to choose: it is not their turn")
        self._choices += 1
        return int(self.choose_batch(view._views, derive(self._seed, BOT_STREAM, self._choices))[0])

    def _prepare(self, game: str, seed: int) -> None:
        self._game, self._seed = game, whole_number("seed", seed, 0)


def one_or_many(method: Callable[[Any, Views], Array]) -> Callable[[Any, View | Views], Array]:
    """Let a method for a batch of views take a single view too, and give that view's row."""

    @wraps(method)
    def either(self: Any, views: View | Views) -> Array:
        rows = method(self, Views.of(views))
        return np.asarray(rows[0]) if isinstance(views, View) else rows

    return either


class ScriptedBot(Bot):
    """A bot that is one kernel: `script(views, tables, keys, actions)` writes an action for each view."""

    def __init__(self, script: Callable[[Array, Array, Array, Array], None]) -> None:
        self._script = script

    def choose_batch(self, views: Views, keys: Array) -> Array:
        actions = np.empty(len(views), np.int64)
        self._script(views._data, views.game.tables, checked_keys(views, keys), actions)
        return actions


class RandomBot(Bot):
    """Every legal action is as likely."""

    def choose_batch(self, views: Views, keys: Array) -> Array:
        actions = np.empty(len(views), np.int64)
        pick_legal(views.action_mask, checked_keys(views, keys), 0, actions)
        return actions


class OutsideBot(Bot):
    """Anyone's object with `choose(view)`, which returns an action or a move's text."""

    def __init__(self, inner: Any) -> None:
        if not callable(getattr(inner, "choose", None)):
            raise InputError(f"a bot needs a choose(view) method, and {type(inner).__name__} has none")
        self.inner = inner

    def choose_batch(self, views: Views, keys: Array) -> Array:
        if hasattr(self.inner, "choose_batch"):
            return np.asarray(self.inner.choose_batch(views, keys))
        return np.array([view.action(self.inner.choose(view)) for view in views], np.int64)

    def __getattr__(self, name: str) -> Any:
        if name == "inner" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.inner, name)


def checked_keys(views: Views, keys: Array) -> Array:
    """The keys as the kernels need them."""
    if np.shape(keys) != (len(views),):
        raise InputError(f"keys must have shape ({len(views)},), one for each view, not {np.shape(keys)}")
    return np.ascontiguousarray(keys, np.uint64)


@lean_kernel
def draw_actions(weights: Array, keys: Array, actions: Array) -> None:
    """For each row, draw an action in proportion to its weight."""
    for row in range(len(weights)):
        total = 0.0
        for action in range(weights.shape[1]):
            total += weights[row, action]
        left = uniform(keys[row], 0) * total
        actions[row] = 0
        for action in range(weights.shape[1]):
            if weights[row, action] > 0:
                actions[row] = action
                left -= weights[row, action]
                if left < 0:
                    break
