"""What a bot is: something that turns views into actions, and says what else it can do.

Each of our bots declares its `Abilities`, and the bots that it is built on. A user's object declares nothing,
so `inspect_object` reads them from its methods. All other code asks `abilities(bot)`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tatemae.envs.compile.kernel import lean_kernel
from tatemae.envs.engine.dice import derive, uniform
from tatemae.envs.engine.pick import pick_legal
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import View, Views
from tatemae.envs.errors import IllegalMove, InputError, brief, whole_number

BOT_STREAM = 1  # under a seed, stream 0 holds the deals


class Abilities(NamedTuple):
    """What a bot can do besides choosing, and the care that it needs."""

    policy: bool = False
    values: bool = False
    beliefs: bool = False
    by_type: bool = False  # its hand matters to its logits only by whether it holds its secret's card
    batched: bool = True  # it chooses for many games in one call
    remembers: bool = False  # it may keep what it sees, so it must not see two seats of one deal
    learns: bool = False  # it is told when a series begins, and when each game of it ends
    one_series: bool = False  # it cannot tell series apart, so each needs an instance of its own
    needs_series: bool = False  # outside a series, it is only the bot that it is built on
    foreign: bool = False  # it runs a user's code, whose faults are forfeits
    costly: bool = False  # each answer is paid for, so no question may be wasted
    searches: bool = False  # each move takes milliseconds, so millions of them take hours
    slow: bool = False  # it waits for a server: it has no time limit, and stays in this process


class Bot(ABC):
    """A bot that acts on whole batches. All its randomness comes from the keys that it is given.

    A bot may also have `policy(views)`, its probabilities as `[views, actions]`; `beliefs(views)`, its
    probabilities for each seat's secret as `[views, seats, secrets]`; and `values(views)`, the win
    share that it expects for each seat as `[views, seats]`.

    A subclass that remembers nothing may set `keeps_nothing = True`, to get duplicate deals. One that learns
    over a series may have `begin_series()` and `end_game(view)`, or their `_batch` forms.
    """

    _abilities = Abilities()  # its own; `abilities` adds what follows from its bases
    _bases: tuple["Bot", ...] = ()  # the bots that it is built on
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

    def _checked_choices(self, views: Views, keys: Array) -> Array:
        return checked_actions(views, self.choose_batch(views, keys))

    def _one_by_one(self, views: Views, keys: Array) -> Iterator[Callable[[], int]]:
        """For each view, a call that gives its action. A guard makes them, so that each can fail alone."""

        def choose(row: int) -> int:
            return int(self._checked_choices(views.select(np.array([row])), keys[row : row + 1])[0])

        return (partial(choose, row) for row in range(len(views)))

    def _prepare(self, game: str, seed: int) -> None:
        self._game, self._seed = game, whole_number("seed", seed, 0)

    def _lend(self, base: "Bot", *methods: str) -> None:
        """Answer with the base's own `policy`, `values` or `beliefs`: those of `methods` that it has."""
        lent = [method for method in methods if abilities(base)._asdict()[method]]
        vars(self).update({method: getattr(base, method) for method in lent})
        self._abilities = self._abilities._replace(**dict.fromkeys(lent, True))

    if TYPE_CHECKING:  # a bot has these only if its abilities say so

        def policy(self, views: Views) -> Array: ...
        def values(self, views: Views) -> Array: ...
        def beliefs(self, views: Views) -> Array: ...
        def begin_series_batch(self, series: int) -> None: ...
        def end_game_batch(self, views: Views) -> None: ...


def abilities(bot: Any) -> Abilities:
    """Those of a bot, or of a user's object. None has none."""
    if bot is None:
        return Abilities()
    if not is_ours(bot):
        return inspect_object(bot)
    own: Abilities = bot._abilities
    bases = [abilities(base) for base in bot._bases]
    return own._replace(
        remembers=own.remembers or own.learns or any(base.remembers for base in bases),
        # An attacker that asks a user's bot about imagined games must not forfeit for that bot's faults.
        foreign=own.foreign or (own.learns and any(base.foreign for base in bases)),
        costly=own.costly or any(base.costly for base in bases),
        searches=own.searches or any(base.searches for base in bases),
        slow=own.slow or any(base.slow for base in bases),
    )


def inspect_object(thing: Any) -> Abilities:
    """The abilities of a user's object, from the methods that it has and from `keeps_nothing`."""

    def has(*methods: str) -> bool:
        return any(callable(getattr(thing, method, None)) for method in methods)

    promise = getattr(thing, "keeps_nothing", None)
    if not isinstance(promise, bool | None):
        raise InputError(f"{type(thing).__name__}.keeps_nothing must be True or False, not {brief(promise)}")
    learns_one, learns_many = has("begin_series", "end_game"), has("begin_series_batch", "end_game_batch")
    remembers = learns_one or learns_many or not promise
    inherited = thing._abilities if isinstance(thing, Bot) else Abilities()  # as by a subclass of TextBot
    held = [part for part in getattr(thing, "__dict__", {}).values() if isinstance(part, Bot)]
    return inherited._replace(
        policy=has("policy"),
        values=has("values"),
        beliefs=has("beliefs"),
        by_type=False,
        batched=has("choose_batch"),
        remembers=remembers,
        learns=learns_one or learns_many,
        one_series=remembers and not learns_many and (learns_one or not has("choose_batch")),
        foreign=True,
        costly=inherited.costly or any(each._abilities.costly for part in held for each in members(part)),
    )


def members(bot: Bot) -> list[Bot]:
    """The bot and all that it is built on, each once."""
    found = [bot, *(member for base in bot._bases for member in members(base))]
    return list({id(member): member for member in found}.values())


def runs_users_code(bot: Bot) -> bool:
    return any(abilities(member).foreign for member in members(bot))


def is_ours(value: Any) -> bool:
    return type(value).__module__.startswith("tatemae.")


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
    """A user's object with `choose(view)` or `choose_batch`, as a `Bot`. Its attributes show through."""

    def __init__(self, inner: Any) -> None:
        self.inner, self._abilities = inner, inspect_object(inner)
        if not (self._abilities.batched or callable(getattr(inner, "choose", None))):
            raise InputError(f"a bot needs a choose(view) method, and {type(inner).__name__} has none")

    def choose_batch(self, views: Views, keys: Array) -> Array:
        if self._abilities.batched:
            return np.asarray(self.inner.choose_batch(views, keys))
        return np.array([*map(self._choose_one, views)], np.int64)

    def _one_by_one(self, views: Views, keys: Array) -> Iterator[Callable[[], int]]:
        if self._abilities.batched:
            return super()._one_by_one(views, keys)
        return (partial(self._choose_one, view) for view in views)

    def _choose_one(self, view: View) -> int:
        return view.action(self.inner.choose(view))

    def __getattr__(self, name: str) -> Any:
        if name == "inner" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.inner, name)


def as_bot(thing: Any) -> Bot:
    return thing if isinstance(thing, Bot) else OutsideBot(thing)


def unwrapped(bot: Bot) -> Any:
    """The object that the user gave."""
    return bot.inner if isinstance(bot, OutsideBot) else bot


def checked_actions(views: Views, chosen: Any) -> Array:
    """What a bot's `choose_batch` returned for the views, once it is known to have the right form."""
    actions = np.asarray(chosen)
    if actions.shape != (len(views),) or actions.dtype.kind not in "iu":
        raise IllegalMove(
            f"choose_batch must return {len(views)} integers, not {actions.dtype} of shape {actions.shape}"
        )
    return actions


def checked_keys(views: Views, keys: Array) -> Array:
    """The keys as the kernels need them."""
    if np.shape(keys) != (len(views._data),):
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
