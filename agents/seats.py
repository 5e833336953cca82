"""Which instance of a bot plays which seat, so that none can see what its seat does not."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tatemae.agents.bot import (
    Abilities,
    Bot,
    abilities,
    as_bot,
    checked_actions,
    checked_keys,
    members,
    unwrapped,
)
from tatemae.agents.copying import Copies
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import InputError


def copy_of(bot: Bot) -> Bot:
    """A bot that plays as this one does, and shares no memory with it: itself, if it keeps nothing."""
    return Copies(bot)() if abilities(bot).remembers else bot


def for_seats(bots: Sequence[Bot]) -> list[Bot]:
    """Bots for one table. Each plays itself, unless it would share its memory with one before it."""
    taken: set[int] = set()
    seated = []
    for bot in bots:
        memories = {id(unwrapped(member)) for member in members(bot) if abilities(member).remembers}
        seated.append(copy_of(bot) if memories & taken else bot)
        taken |= memories
    return seated


class Seated(NamedTuple):
    """The instances at some tables."""

    bots: list[Bot]
    names: list[str]  # of the bot that each is an instance of
    seating: Array  # [tables, seats], indices into `bots`
    series: Array  # [tables, seats], that table's number among those of its instance


class Instances:
    """Makes the instances of some bots, and keeps them from one batch of games to the next.

    `names` is what errors and counts call the bots.
    """

    def __init__(self, bots: Sequence[Bot], names: Sequence[str] | None = None) -> None:
        self.bots = for_seats([as_bot(bot) for bot in bots])
        self.names = list(names or (type(unwrapped(bot)).__name__ for bot in bots))
        self._made: dict[tuple[int, int, int], Bot] = {}
        self._copies: dict[int, Copies] = {}

    def seat(self, seating: Array, showings: Array, series: bool) -> Seated:
        """Instances for tables at which `seating`, `[tables, seats]`, holds indices into the bots.

        A bot that may remember has one for each of its seats at a table. Where tables share a deal,
        `showings` numbers them, and each number has instances of its own.
        """
        seated = Seated([], [], np.empty_like(seating), np.zeros_like(seating))

        def add(index: int, bot: Bot, tables: Array, seats: Array) -> None:
            seated.seating[tables, seats] = len(seated.bots)
            seated.series[tables, seats] = np.arange(len(tables))
            seated.bots.append(bot)
            seated.names.append(self.names[index])

        for index in np.unique(seating).tolist():
            tables, seats = np.nonzero(seating == index)
            if not abilities(self.bots[index]).remembers:
                add(index, self.bots[index], tables, seats)
                continue
            places = (seating == index).cumsum(1)[tables, seats] - 1  # among its own seats at that table
            for showing, place in sorted(set(zip(showings[tables].tolist(), places.tolist(), strict=True))):
                # Where deals repeat, the bot itself stays out: it may meet them again in another match.
                bot = self._copy(index, showing, place) if place or showings.any() else self.bots[index]
                rows = (showings[tables] == showing) & (places == place)
                add(index, side_by_side(bot) if series else bot, tables[rows], seats[rows])
        return seated

    def _copy(self, index: int, showing: int, place: int) -> Bot:
        if index not in self._copies:
            self._copies[index] = Copies(self.bots[index])
        if (index, showing, place) not in self._made:
            self._made[index, showing, place] = self._copies[index]()
        return self._made[index, showing, place]


def apart(bot: Bot) -> Bot:
    """A bot that can be asked about any seats of the same games. The one given is left as it is."""
    refuse_outside_series(bot, "this use of it")
    return _Apart(bot) if abilities(bot).remembers else bot


def choose_by(groups: Array, bot_of: Callable[[int], Bot], views: Views, keys: Array) -> Array:
    """Each view's action, from the bot of its group. `groups` is `[views]` integers."""
    keys, actions = checked_keys(views, keys), np.zeros(len(views), np.int64)
    for group in np.unique(groups).tolist():
        own = views.select(rows := groups == group)
        actions[rows] = checked_actions(own, bot_of(group).choose_batch(own, keys[rows]))
    return actions


class _Apart(Bot):
    """It has a copy of a bot for each seat, and one more that answers questions and never plays."""

    _abilities = Abilities(remembers=True)

    def __init__(self, bot: Bot) -> None:
        self._bases = (bot,)
        self._copies: dict[int, Bot] = defaultdict(partial(copy_of, bot))
        self._lend(copy_of(bot), "policy", "values", "beliefs")

    def choose_batch(self, views: Views, keys: Array) -> Array:
        return choose_by(views.seat, self._copies.__getitem__, views, one_way(checked_keys(views, keys)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Apart, self._bases


def one_way(keys: Array) -> Array:
    """Keys that cannot be traced to their seed, and so to the deals. `derive` alone can be run backwards."""
    digests = (
        hashlib.blake2b(key.to_bytes(8, "little"), digest_size=8).digest() for key in keys.ravel().tolist()
    )
    return np.frombuffer(b"".join(digests), "<u8").astype(np.uint64).reshape(keys.shape)


def side_by_side(bot: Bot) -> Bot:
    """The bot as one that has `begin_series_batch` and `end_game_batch`, whichever it has itself."""
    return _SideBySide(bot)


class _SideBySide(Bot):
    """A bot that cannot tell series apart gets a copy for each. Before any has begun, it plays itself."""

    def __init__(self, bot: Bot) -> None:
        can = abilities(bot)
        self._bases = (bot,)
        self._abilities = Abilities(
            batched=can.batched and not can.one_series, learns=can.learns, foreign=can.foreign
        )
        self._copies: list[Bot] = []

    def begin_series_batch(self, series: int) -> None:
        if not abilities(bot := self._bases[0]).one_series:
            return _tell(bot, "begin_series_batch", series)
        another = Copies(bot)
        self._copies = [another() for _ in range(series)]
        for copy in self._copies:
            _tell(copy, "begin_series")

    def end_game_batch(self, views: Views) -> None:
        if not self._copies:
            return _tell(self._bases[0], "end_game_batch", views)
        for row, series in enumerate(series_of(views)):
            _tell(self._copies[series], "end_game", views[row])

    def choose_batch(self, views: Views, keys: Array) -> Array:
        if not self._copies:
            return self._bases[0].choose_batch(views, keys)
        unmarked = Views(views.game, views._data, views.action_mask)
        return choose_by(series_of(views), self._copies.__getitem__, unmarked, keys)


def _tell(bot: Bot, hook: str, *arguments: Any) -> None:
    """A user's bot may have either hook of a pair without the other."""
    if callable(method := getattr(bot, hook, None)):
        method(*arguments)


def refuse_outside_series(bot: Bot, where: str) -> None:
    """`where` names something that plays no series, such as "the standard test"."""
    if abilities(bot).needs_series:
        raise InputError(
            f"+reader learns over a series of games, and {where} has none: name the bot without +reader"
        )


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
