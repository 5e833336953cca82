"""`BOT+reader`: a bot that learns its rivals' tells from one game to the next, and acts on them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol

import numpy as np

from tatemae.agents.bot import Abilities, Bot, abilities, checked_keys, one_or_many
from tatemae.agents.costs import note_overruled
from tatemae.agents.opponents.model import OnlineModel
from tatemae.agents.seats import series_of, side_by_side
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.registry import game_class, make_game
from tatemae.envs.engine.state import MAX_SEATS, NONE, OVER, Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import InputError, whole_number
from tatemae.envs.records.reading import replay


class Learner(Protocol):
    """What a game's part `adapting` supplies, as `Learner(advisor, rivals)`, for that many rivals.

    `advisor` is the base bot, whose `policy`, `values` and `beliefs` may be used if it has them, or None.
    In the methods, `rivals` is `[views, seats]`: the number of the rival in each seat, or NONE.
    """

    model: OnlineModel

    def learn(self, views: Views, rivals: Array) -> None:
        """From the last views of finished games."""

    def improve(self, views: Views, keys: Array, actions: Array, rivals: Array) -> Array:
        """The base bot's actions, with those replaced that the model shows to be worse than another."""

    def beliefs(self, views: Views, rivals: Array, usual: Array) -> Array:
        """The base bot's `usual` beliefs, corrected by the model."""


class Adapting(Protocol):
    """A game's part `adapting`."""

    Learner: Callable[[Bot | None, int], Learner]


ADAPTING = Part("adapting", Adapting, "tatemae.agents.games.{}.adapting")


class ReaderBot(Bot):
    """`base`, with a model of each seat of each series. Until it has seen a game end, it plays as `base`.

    Args:
        base: A loaded bot.
        game: The game's id.
    """

    def __init__(self, base: Bot, game: str) -> None:
        if ADAPTING.of(game) is None:
            raise InputError(f"{game_class(game).title} has no reader that learns over a series")
        self.base, self._game_id = base, game_class(game).id
        self._bases, self._player = (base,), side_by_side(base)
        self._series = 1
        self._learner: Learner | None = None
        self._abilities = Abilities(learns=True, needs_series=True)
        self._lend(base, "values", "beliefs")  # the base's policy is not what it plays
        if abilities(base).beliefs:
            vars(self)["beliefs"] = self._beliefs

    def begin_series_batch(self, series: int) -> None:
        """Forget every rival.

        Args:
            series: How many series now begin, side by side.
        """
        self._series, self._learner = series, None
        self._player.begin_series_batch(series)

    def end_game_batch(self, views: Views) -> None:
        """Learn from games that have ended. A forfeited one teaches nothing.

        Args:
            views: The last view of each.
        """
        self._player.end_game_batch(views)
        finished = views.select(_is_finished(views._data))
        self._learn(finished, _rivals(finished))

    def choose_batch(self, views: Views, keys: Array) -> Array:
        keys = checked_keys(views, keys)
        actions = self._player.choose_batch(views, keys)
        if self._learner is None:
            return actions
        played = self._learner.improve(views, keys, np.array(actions), _rivals(views))
        note_overruled(self.base, views, actions, played)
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
        rival = whole_number("rival", rival, 0, coming.player_counts[-1] - 1)
        for record, seat in past:
            position = replay(record)
            game = position.game
            if game.id != coming.id or not _is_finished(position._states)[0]:
                continue
            if set(coming.differing_options(game.stored_options())) & set(coming.reshaping_options):
                continue
            rivals = np.full((1, game.players), NONE)
            rivals[0, whole_number("the player's seat", seat, 0, game.players - 1)] = rival
            self._learn(position.view((seat + 1) % game.players)._views, rivals)
            used += 1
        if used:  # it now differs from its base, even in single games
            self._abilities = self._abilities._replace(needs_series=False)
        return used

    def trust(self) -> Array:
        """For each seat, from 0 to 1, how far it relies on what it has learnt. It is of the first series."""
        seats = game_class(self._game_id).player_counts[-1]
        return np.zeros(seats) if self._learner is None else self._learner.model.trust()[:seats]

    @one_or_many
    def _beliefs(self, views: Views) -> Array:
        usual = self.base.beliefs(views)
        return usual if self._learner is None else self._learner.beliefs(views, _rivals(views), usual)

    def _learn(self, views: Views, rivals: Array) -> None:
        if not len(views):
            return
        if self._learner is None:
            part: Any = ADAPTING.of(self._game_id)
            # A base that remembers what it is shown is not asked about imagined games.
            advisor = None if abilities(self.base).remembers else self.base
            self._learner = part.Learner(advisor, self._series * MAX_SEATS)
        self._learner.learn(views, rivals)


def _is_finished(states: Array) -> Array:
    return np.asarray((states["player"] == OVER) & (states["forfeiter"] == NONE))


def _rivals(views: Views) -> Array:
    seats = np.arange(views.game.players)
    return np.where(seats == views.seat[:, None], NONE, series_of(views)[:, None] * MAX_SEATS + seats)
