"""Which instance of a bot plays which seat, so that none can see what its seat does not."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from tatemae.agents.bot import Bot, OutsideBot
from tatemae.agents.seats import (
    BATCH_HOOKS,
    HOOKS,
    Copies,
    has_hooks,
    is_ours,
    keeps_nothing,
    members,
    needs_copy,
    unwrapped,
)
from tatemae.envs.engine.state import Array

# What a bot that may keep something gets: an instance for each of its seats at a table; one for each seat
# of each rotation, where deals repeat; or one for all, in a tournament that began in version 0.1.
Separation = Literal["seats", "rotations", "none"]


class Seated(NamedTuple):
    """The instances at some tables."""

    bots: list[Bot]
    owners: list[int]  # which of the bots given each is an instance of
    seating: Array  # [tables, seats], indices into `bots`
    series: Array  # [tables, seats], that table's number among those of its instance


class Instances:
    """Makes the instances of some bots, and keeps them from one chunk to the next.

    `named` says of each bot whether it was loaded by name, and `names` is what errors call them.
    """

    def __init__(
        self,
        bots: Sequence[Bot],
        names: Sequence[str] | None = None,
        named: Sequence[bool] | None = None,
        separation: Separation = "seats",
    ) -> None:
        self.bots = list(bots)
        self.names = list(names or (type(bot).__name__ for bot in bots))
        self._named = list(named or [False] * len(bots))
        self._separation = separation
        self._shared = [separation == "none" or keeps_nothing(bot) for bot in bots]
        self._needs_copy = needs_copy(bots, self._named)
        self._made: dict[tuple[int, int, int], Bot] = {}
        self._copies: dict[int, Copies] = {}

    def seat(self, seating: Array, rotations: Array, series: bool) -> Seated:
        """Instances for tables at which `seating`, `[tables, seats]`, holds indices into the bots."""
        seated = Seated([], [], np.empty_like(seating), np.zeros_like(seating))

        def add(index: int, bot: Bot, tables: Array, seats: Array) -> None:
            seated.seating[tables, seats] = len(seated.bots)
            seated.series[tables, seats] = np.arange(len(tables))
            seated.bots.append(bot)
            seated.owners.append(index)

        lanes = rotations if self._separation == "rotations" else np.zeros_like(rotations)
        for index in np.unique(seating).tolist():
            tables, seats = np.nonzero(seating == index)
            if self._shared[index]:
                add(index, self.bots[index], tables, seats)
                continue
            places = (seating == index).cumsum(1)[tables, seats] - 1  # among its own seats at that table
            for lane, place in sorted(set(zip(lanes[tables].tolist(), places.tolist(), strict=True))):
                bot = self._instance(index, lane, place)
                rows = np.flatnonzero((lanes[tables] == lane) & (places == place))
                if series and _plays_one_series(bot):
                    another = Copies(bot, named=self._from_class(index), code=False)
                    for row in rows[:, None]:
                        add(index, another(), tables[row], seats[row])
                else:
                    add(index, bot, tables[rows], seats[rows])
        return seated

    def _instance(self, index: int, lane: int, place: int) -> Bot:
        """The bot itself takes its first seat, except where deals repeat: there it must stay ignorant."""
        if self._separation == "seats" and not place and not self._needs_copy[index]:
            return self.bots[index]
        if index not in self._copies:
            self._copies[index] = Copies(self.bots[index], named=self._from_class(index))
        if (index, lane, place) not in self._made:
            self._made[index, lane, place] = self._copies[index]()
        return self._made[index, lane, place]

    def _from_class(self, index: int) -> bool:
        return self._named[index] and _is_users(self.bots[index])


def is_outside(bot: Bot) -> bool:
    """Whether a bot is a user's own code, whose faults are forfeits rather than errors.

    So is one of ours that learns over a series on top of such a bot.
    """
    return _is_users(bot) or (has_hooks(bot) and any(map(_is_users, members(bot))))


def _is_users(bot: Bot) -> bool:
    return isinstance(bot, OutsideBot) or not is_ours(bot)


def _plays_one_series(bot: Bot) -> bool:
    """Whether it has no way to tell series apart, and so needs an instance for each."""
    inner = unwrapped(bot)
    if has_hooks(inner, BATCH_HOOKS):
        return False
    return has_hooks(inner, HOOKS) or not hasattr(inner, "choose_batch")
