"""The bots that the table offers. A request can only pick from these: it never names anything to load."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache

from tatemae.agents.bot import Bot, abilities
from tatemae.agents.llm.names import listed
from tatemae.agents.registry import built_in, load, newest_champion, pinned
from tatemae.agents.seats import copy_of
from tatemae.envs.errors import InputError, printable
from tatemae.envs.words import without_path
from tatemae.web.games import OFFERED
from tatemae.web.refusal import Refusal

ADVISER = "champion"  # gives the hints, and stands in for players who cannot say what they believe


@cache
def is_advised(game: str) -> bool:
    return ADVISER in built_in(game)


def as_it_was(name: str, game: str, champion: int | None) -> str:
    """A name for the bot that `name` meant when that was the newest champion."""
    then = pinned(name, game, champion)
    return name if then == pinned(name, game) else then


class Roster:
    """The built-in bots; and `extra` and the listed language models, for those of `games` that they play.

    `extra` has what to load for each name. Guests and records get only the name.
    """

    def __init__(self, extra: Mapping[str, str], games: Sequence[str] = OFFERED) -> None:
        self._loaded: dict[str, dict[str, Bot]] = {game: {} for game in OFFERED}
        self._lock = threading.Lock()
        # Told the model that a bot's server reports, before each move is saved. It may refuse that.
        self.check_model: Callable[[str, str], None] = lambda name, model: None
        self._sources = dict(extra) | {name: name for name in listed()}
        for name, source in self._sources.items():
            faults = []
            for game in games:
                try:
                    self._loaded[game][name] = load(source, game)
                except InputError as error:
                    faults.append(error)
            if len(faults) == len(games):
                raise faults[0]
        self._offered = {game: list(built_in(game) | self._loaded[game]) for game in OFFERED}

    def source(self, name: str) -> str:
        return self._sources.get(name, name)

    def names(self, game: str) -> list[str]:
        return self._offered[game]

    def checked(self, game: str, source: str) -> str:
        """The name of an offered bot, which the host may also give as the command did."""
        if (name := without_path(source)) not in self.names(game):
            raise Refusal(
                "invalid",
                f'the bot "{printable(name, 200)}" is not offered (use {", ".join(self.names(game))}, '
                "or name it with --bot when the table starts)",
            )
        return name

    def instance(self, game: str, name: str) -> Bot:
        """The bot as it was loaded, sharing no memory with any other instance."""
        if name not in self._loaded[game] and name not in self._with_older_champions(game):
            name = self.checked(game, name)
        with self.asking(name):
            loaded = self._loaded[game][name] = self._loaded[game].get(name) or load(name, game)
            # A slow bot answers outside the lock, so it must not be shared even if it keeps nothing.
            made: Bot = load(self.source(name), game) if abilities(loaded).slow else copy_of(loaded)
            return made

    def _with_older_champions(self, game: str) -> set[str]:
        """What the offered names meant when a saved game began."""
        numbers = range(1, newest_champion(game))
        return {pinned(name, game, number) for name in self.names(game) for number in numbers}

    @contextmanager
    def asking(self, name: str, *, slow: bool = False) -> Iterator[None]:
        """One thread at a time asks the bots, but none waits for a slow one.

        A bot's errors could tell of its hand, so only the log has them.
        """
        with nullcontext() if slow else self._lock:
            try:
                yield
            except Exception:
                logging.getLogger(__name__).exception("The bot %r failed", name)
                raise Refusal("bot", f'the bot "{name}" failed: the terminal has the cause') from None

    @contextmanager
    def consult(self, game: str, name: str) -> Iterator[Bot]:
        """An instance that plays in no game, for one question."""
        bot = self.instance(game, name)
        with self.asking(name):
            yield bot
