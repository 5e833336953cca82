"""Keeping apart what a bot sees in different seats."""

import hashlib
import sys
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from tatemae.agents.bot import Bot, OutsideBot, checked_keys
from tatemae.agents.copying import Template, is_constant, is_users
from tatemae.envs.engine.state import NONE, Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import InputError, brief, printable

HOOKS = ("begin_series", "end_game")  # for an instance that plays one series
BATCH_HOOKS = ("begin_series_batch", "end_game_batch")  # for one that plays many side by side


def has_hooks(bot: Any, hooks: Sequence[str] = (*HOOKS, *BATCH_HOOKS)) -> bool:
    return any(callable(getattr(bot, hook, None)) for hook in hooks)


def keeps_nothing(bot: Any) -> bool:
    """Whether one instance may see several seats of a game, or one deal twice.

    A user's bot has to say so. One of ours need not, unless it holds a user's bot or function.
    """
    bot = unwrapped(bot)
    if has_hooks(bot):
        return False
    if (declared := getattr(bot, "keeps_nothing", None)) is not None:
        if not isinstance(declared, bool):
            raise InputError(
                f"{type(bot).__name__}.keeps_nothing must be True or False, not {brief(declared)}"
            )
        return declared
    return is_ours(bot) and all(keeps_nothing(part) for part in _parts(bot) if _could_keep(part))


def _could_keep(part: Any) -> bool:
    """Whether a part of one of our bots runs code that could remember. A network is a function of a view."""
    torch = sys.modules.get("torch")
    if is_constant(part) or (torch is not None and isinstance(part, torch.nn.Module)):
        return False
    module = getattr(part.func if isinstance(part, partial) else part, "__module__", None)
    return isinstance(part, Bot) or is_users(module)


def members(bot: Any) -> list[Any]:
    """The bot, and the bots that it is built on."""
    bot = unwrapped(bot)
    inner = [part for part in _parts(bot) if isinstance(part, Bot)] if is_ours(bot) else []
    return [bot, *(member for part in inner for member in members(part))]


def unwrapped(bot: Any) -> Any:
    return bot.inner if isinstance(bot, OutsideBot) else bot


def is_ours(value: Any) -> bool:
    return type(value).__module__.startswith("tatemae.")


def _parts(bot: Any) -> Iterator[Any]:
    for value in getattr(bot, "__dict__", {}).values():
        yield from value if isinstance(value, list | tuple) else [value]


def _is_shared(part: Any) -> bool:
    if isinstance(part, Bot):
        return keeps_nothing(part)
    return getattr(type(part), "keeps_nothing", None) is True and keeps_nothing(part)


class Copies:
    """Makes copies of a bot as it is now.

    Args:
        bot: A bot that may keep something.
        named: Whether it was made from `my_module:MyBot`. If it holds something that cannot be copied,
            such as a connection, its constructor is then run again for each copy.
        code: Whether each copy gets its own class and global variables.
    """

    def __init__(self, bot: Any, *, named: bool = False, code: bool = True) -> None:
        self._bot, self._named, self._code = bot, named, code
        self._template = self._take()

    def __call__(self) -> Any:
        made = self._template.copy()
        if self._named and self._template.shares_resources:
            inner = type(unwrapped(made))()
            return OutsideBot(inner) if isinstance(made, OutsideBot) else inner
        return made

    def _take(self) -> Template:
        bots = members(self._bot)
        modules = frozenset(type(each).__module__ for each in bots if not is_ours(each))
        name = type(bots[0]).__name__
        try:
            template = Template(self._bot, _is_shared, code=self._code, modules=modules)
            template.copy()
        except Exception as error:  # copying runs the user's code, such as `__init_subclass__`
            cause = printable(f"{type(error).__name__}: {error}", 200)
            if not self._code:
                raise InputError(
                    f"{name} cannot be copied for each seat and series ({cause}): "
                    "set keeps_nothing = True on it if it remembers nothing"
                ) from error
            warnings.warn(
                f"{name}'s seats share its global variables, as its code cannot be copied ({cause})",
                stacklevel=1,
            )
            self._code = False
            return self._take()
        return template


def copy_of(bot: Any) -> Any:
    """A bot that plays as this one does, and shares no memory with it: itself, if it keeps nothing."""
    return bot if keeps_nothing(bot) else Copies(bot)()


def needs_copy(bots: Sequence[Any], named: Sequence[bool]) -> list[bool]:
    """For bots at one table, whether each would share its memory with one before it.

    It would if they hold the same object, or if it was loaded by name from the other's module. An object
    that the user made is otherwise left to play itself, as they may look at it afterwards.
    """
    objects: set[int] = set()
    copied, holders = [False] * len(bots), 0
    for index in sorted(range(len(bots)), key=lambda index: named[index]):
        if keeps_nothing(bots[index]):
            continue
        own = [member for member in members(bots[index]) if not keeps_nothing(member)]
        foreign = not all(map(is_ours, own))
        copied[index] = bool(objects & set(map(id, own))) or (named[index] and foreign and holders > 0)
        objects |= set(map(id, own))
        holders += foreign
    return copied


def for_seats(bots: Sequence[Any]) -> list[Any]:
    """A learner's opponents, with copies where one that was loaded by name would share its memory.

    An object that the user made plays as it is, since training loops change theirs as they go.
    """
    named = [getattr(bot, "_game", None) is not None for bot in bots]
    seated = list(bots)
    for index in np.flatnonzero(needs_copy(bots, named)).tolist():
        if named[index]:
            seated[index] = copy_of(bots[index])
        else:
            warnings.warn(
                f"one {type(unwrapped(bots[index])).__name__} plays several seats, and sees the secrets of "
                "each: name it as my_module:MyBot for an instance in each seat, or set keeps_nothing = True",
                stacklevel=1,
            )
    return seated


def load_seats(sources: Sequence[Any], game: str) -> list[Bot]:
    """`for_seats`, from names or objects. One that is given twice is loaded once."""
    from tatemae.agents.registry import load  # it imports bots that import this module

    loaded = {id(source): source for source in sources}
    loaded = {key: load(source, game) for key, source in loaded.items()}
    return for_seats([loaded[id(source)] for source in sources])


def apart(bot: Any) -> Any:
    """A bot that can be asked about any seats of the same games. The one given is left as it is."""
    return bot if keeps_nothing(bot) else _Apart(bot)


class _Apart(Bot):
    """It has a copy of a bot for each seat, and one more that answers questions and never plays."""

    keeps_nothing = False

    def __init__(self, bot: Any) -> None:
        self._bot = bot
        self._copies: dict[int, Any] = {}

    def choose_batch(self, views: Views, keys: Array) -> Array:
        keys, seats = one_way(checked_keys(views, keys)), views.seat
        actions = np.zeros(len(views), np.int64)
        for seat in np.unique(seats).tolist():
            rows = np.flatnonzero(seats == seat)
            chosen = np.asarray(self._copy(seat).choose_batch(views.select(rows), keys[rows]))
            if chosen.shape != rows.shape or chosen.dtype.kind not in "iu":
                raise InputError(f"the bot must choose one action for each view, not {brief(chosen)}")
            actions[rows] = chosen
        return actions

    def _copy(self, seat: int) -> Any:
        if seat not in self._copies:
            self._copies[seat] = copy_of(self._bot)
        return self._copies[seat]

    def __getattr__(self, name: str) -> Any:
        if name not in ("policy", "values", "beliefs") or not hasattr(self._bot, name):
            raise AttributeError(name)
        return getattr(self._copy(NONE), name)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_copies": {}}


def one_way(keys: Array) -> Array:
    """Keys that cannot be traced to their seed, and so to the deals. `derive` alone can be run backwards."""
    digests = (
        hashlib.blake2b(key.to_bytes(8, "little"), digest_size=8).digest() for key in keys.ravel().tolist()
    )
    return np.frombuffer(b"".join(digests), "<u8").astype(np.uint64).reshape(keys.shape)


class SeriesViews(Views):
    """Views from series that are played side by side. `series` is `[views]`: the number of each one's."""

    series: Array

    def select(self, rows: Array) -> Views:
        return in_series(super().select(rows), self.series[rows])


def in_series(views: Views, series: Array) -> Views:
    """The views, marked with their series."""
    marked = SeriesViews(views.game, views._data, views.action_mask)
    marked.series = np.asarray(series, np.int64)
    return marked


def series_of(views: Views) -> Array:
    """`[views]`: the number of each view's series, for a bot that plays many side by side.

    Args:
        views: As `choose_batch` or `end_game_batch` was given them. Outside a series, all are of number 0.
    """
    return views.series if isinstance(views, SeriesViews) else np.zeros(len(views), np.int64)
