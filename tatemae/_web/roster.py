"""The bots that the table offers. A request can only pick from these: it never names anything to load."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tatemae._web.games import OFFERED
from tatemae._web.refusal import Refusal
from tatemae.agents._bot import Bot
from tatemae.agents._names import built_in, load
from tatemae.envs._core.errors import InputError, printable

ADVISER = "champion"  # gives the hints, and stands in for players who cannot say what they believe


class Roster:
    """The built-in bots, and each of `extra` for whichever of `games` it can be loaded for."""

    def __init__(self, extra: Sequence[str] = (), games: Sequence[str] = OFFERED) -> None:
        self._bots: dict[str, dict[str, Bot | None]] = {
            game: dict.fromkeys(built_in(game)) for game in OFFERED
        }
        self._lock = threading.Lock()
        for name in extra:
            faults = []
            for game in games:
                try:
                    self._bots[game][name] = load(name, game)
                except InputError as error:
                    faults.append(error)
            if len(faults) == len(games):
                raise faults[0]

    def names(self, game: str) -> list[str]:
        return list(self._bots[game])

    def check(self, game: str, name: str) -> None:
        if name not in self._bots[game]:
            raise Refusal(
                "invalid",
                f'the bot "{printable(name, 200)}" is not offered (use {", ".join(self.names(game))}, '
                "or name it with --bot when the table starts)",
            )

    @contextmanager
    def consult(self, game: str, name: str) -> Iterator[Bot]:
        """A bot, for one thread at a time. Its errors could tell of its hand, so only the log has them."""
        self.check(game, name)
        with self._lock:
            try:
                bot = self._bots[game][name] = self._bots[game][name] or load(name, game)
                yield bot
            except Exception:
                logging.getLogger(__name__).exception("The bot %r failed", name)
                raise Refusal("bot", f'the bot "{name}" failed: the terminal has the cause') from None
