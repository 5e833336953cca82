"""`BOT+reader`: a bot that learns its rivals' tells from one game to the next, and acts on them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol

import numpy as np

from tatemae.agents.bot import Bot, checked_keys, one_or_many
from tatemae.agents.hooks import hooks
from tatemae.agents.seats import BATCH_HOOKS, Copies, has_hooks, keeps_nothing, members, series_of
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.registry import game_class, make_game
from tatemae.envs.engine.state import MAX_SEATS, NONE, OVER, Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import InputError, whole_number
from tatemae.envs.records.reading import replay


class Learner(Protocol):
    """What a game's part `adapting` supplies, as `Learner(advisor, size)`: notes on `size` rivals.

    `advisor` is the base bot, whose `policy`, `values` and `beliefs` may be used if it has them, or None.
    `pages` is `[views, seats]`: which rival's notes are about each seat, or NONE.
    """

    def learn(self, views: Views, pages: Array) -> None:
        """From the last views of finished games."""

    def improve(self, views: Views, keys: Array, actions: Array, pages: Array) -> Array:
        """The base bot's actions, with those replaced that the notes show to be worse than another."""

    def beliefs(self, views: Views, pages: Array) -> Array:
        """As a bot's. It is asked only if the base bot has beliefs."""

    def trust(self) -> Array:
        """`[size]` from 0 to 1: how far it relies on each rival's notes."""


class Adapting(Protocol):
    """A game's part `adapting`."""

    Learner: Callable[[Bot | None, int], Learner]


ADAPTING = Part("adapting", Adapting, "tatemae.agents.games.{}.adapting")


class ReaderBot(Bot):
    """`base`, with notes on each seat of each series. Until it has seen a game end, it plays as `base`.

    Args:
        base: A loaded bot.
        game: The game's id.
    """

    def __init__(self, base: Bot, game: str) -> None:
        if ADAPTING.of(game) is None:
            raise InputError(f"{game_class(game).title} has no reader that learns over a series")
        self.base, self._game_id = base, game_class(game).id
        self._series = 1
        self._learner: Learner | None = None
        self._bases: list[Bot] = []  # one for each series, if the base cannot tell them apart

    def __getattr__(self, name: str) -> Any:
        """It has values and beliefs if its base does. The base's policy is not what it plays."""
        if name not in ("values", "beliefs"):
            raise AttributeError(name)
        own = getattr(self.base, name)
        return own if name == "values" or self._learner is None else self._beliefs

    def begin_series_batch(self, series: int) -> None:
        """Forget every rival.

        Args:
            series: How many series now begin, side by side.
        """
        self._series, self._learner, self._bases = series, None, []
        if has_hooks(self.base, BATCH_HOOKS):
            _tell(self.base, "begin_series_batch", series)
        elif has_hooks(self.base) or not hasattr(members(self.base)[0], "choose_batch"):
            another = Copies(self.base, code=False)
            self._bases = [another() for _ in range(series)]
            for base in self._bases:
                _tell(base, "begin_series")

    def end_game_batch(self, views: Views) -> None:
        """Learn from games that have ended. A forfeited one teaches nothing.

        Args:
            views: The last view of each.
        """
        _tell(self.base, "end_game_batch", views)
        for row, series in enumerate(series_of(views) if self._bases else ()):
            _tell(self._bases[series], "end_game", views[row])
        finished = views.select(_is_finished(views._data))
        self._learn(finished, _pages(finished))

    def choose_batch(self, views: Views, keys: Array) -> Array:
        keys = checked_keys(views, keys)
        if self._bases:
            rows = np.arange(len(views))[:, None]
            actions = np.concatenate(
                [
                    self._bases[series].choose_batch(views.select(row), keys[row])
                    for row, series in zip(rows, series_of(views), strict=True)
                ]
            )
        else:
            actions = self.base.choose_batch(views, keys)
        if self._learner is None:
            return actions
        played = self._learner.improve(views, keys, np.array(actions), _pages(views))
        for note in hooks(self.base, "_note_overruled"):
            note(views, actions, played)
        return played

    def study(self, past: Iterable[tuple[Mapping[str, Any], int]], *, rival: int, **options: Any) -> int:
        """Learn from one player's earlier games, and return how many were used. It reads what was public.

        Args:
            past: Each game's record with the player's seat in it, oldest first. Those that are unfinished,
                forfeited, or of another game or deck are passed over.
            rival: The player's seat in the games to come.
            **options: Those of the games to come, such as `deck`.
        """
        coming, used = make_game(self._game_id, **options), 0
        page = whole_number("rival", rival, 0, coming.player_counts[-1] - 1)
        for record, seat in past:
            position = replay(record)
            game = position.game
            if game.id != coming.id or not _is_finished(position._states)[0]:
                continue
            if set(coming.differing_options(game.stored_options())) & set(coming.reshaping_options):
                continue
            pages = np.full((1, game.players), NONE)
            pages[0, whole_number("the player's seat", seat, 0, game.players - 1)] = page
            self._learn(position.view((seat + 1) % game.players)._views, pages)
            used += 1
        return used

    def trust(self) -> Array:
        """For each seat, from 0 to 1, how far it relies on what it has learnt. It is of the first series."""
        seats = game_class(self._game_id).player_counts[-1]
        return np.zeros(seats) if self._learner is None else self._learner.trust()[:seats]

    @one_or_many
    def _beliefs(self, views: Views) -> Array:
        assert self._learner is not None
        return self._learner.beliefs(views, _pages(views))

    def _learn(self, views: Views, pages: Array) -> None:
        if not len(views):
            return
        if self._learner is None:
            part: Any = ADAPTING.of(self._game_id)
            # A base that remembers what it is shown is not asked about imagined games.
            advisor = self.base if keeps_nothing(self.base) else None
            self._learner = part.Learner(advisor, self._series * MAX_SEATS)
        self._learner.learn(views, pages)


def _tell(bot: Bot, hook: str, *arguments: Any) -> None:
    if has_hooks(bot, [hook]):
        getattr(bot, hook)(*arguments)


def _is_finished(states: Array) -> Array:
    return np.asarray((states["player"] == OVER) & (states["forfeiter"] == NONE))


def _pages(views: Views) -> Array:
    seats = np.arange(views.game.players)
    return np.where(seats == views.seat[:, None], NONE, series_of(views)[:, None] * MAX_SEATS + seats)
