"""The learned reader, for a player whose policy is not known."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tatemae.agents.bot import one_or_many
from tatemae.agents.opponents.cases import DESCRIPTORS, case_records, descriptors_for, require_secrets
from tatemae.agents.opponents.model import weigh_seats
from tatemae.agents.opponents.training_games import TrainingGames, check_rules, recorded, watched
from tatemae.agents.registry import BotSource, load
from tatemae.agents.seats import apart
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.state import Array, copy_records, join_records
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import InputError, brief, whole_number
from tatemae.envs.records.finding import Records

# The observer loads scipy, which a process that only plays should not wait for.
if TYPE_CHECKING:
    from tatemae.agents.opponents.observer import Observer

MAX_TURNS = 2_000_000  # about 28,000 four-player games of Sit Near You, with every seat studied


class Reader:
    """What has been learnt of one player's tells. Make one with `fit`, `watch` or `load`.

    It takes every rival in a view to be that player. `games` is how many it has learnt from.
    """

    def __init__(self, game: Game, observer: Observer, games: int) -> None:
        self.games = games
        self._game, self._observer = game, observer

    @classmethod
    def fit(cls, records: Records, *, name: str | None = None, seed: int = 0) -> Reader:
        """Learn from the finished games of a file or an iterable of records.

        Args:
            records: The file or the records.
            name: The player to study. Without it, every seat is taken to be the same player.
            seed: Fixes the fitting.
        """
        if not isinstance(name, str | None):
            raise InputError(f"name must be a player's name in the records, not {brief(name)}")
        return cls._learn(recorded(records, name), whole_number("seed", seed, 0))

    @classmethod
    def watch(cls, game: str, bot: BotSource, *, games: int, seed: int = 0, **options: Any) -> Reader:
        """Learn from a bot's games against itself.

        Args:
            game: The game's id.
            bot: The bot, as a name or an object.
            games: How many to watch.
            seed: Fixes the games and the fitting.
            **options: The game's own, such as `players`.
        """
        games, seed = whole_number("games", games, 1, MAX_TURNS), whole_number("seed", seed, 0)
        rules = make_game(game, **options)
        return cls._learn(watched(rules, apart(load(bot, rules.id, seed)), games, seed), seed, games)

    @classmethod
    def _learn(cls, batches: Iterable[TrainingGames], seed: int, planned: int = 0) -> Reader:
        from tatemae.agents.opponents.observer import Observer

        parts, games, turns = [], 0, 0
        for game, finals, deals, studied in batches:
            require_secrets(game, "a learned reader", DESCRIPTORS.of(game.id))
            found = descriptors_for(game.id).cases(game, finals)
            parts.append(copy_records(case_records(found, deals), studied[found.slot, found.seat]))
            games, turns = games + len(finals), turns + len(parts[-1])
            if turns * max(planned, games) > MAX_TURNS * games:
                raise InputError(
                    f"a reader learns from at most {MAX_TURNS:,} turns, which is about "
                    f"{round(MAX_TURNS * games / turns, -2):,.0f} of these games"
                )
        cases = join_records(parts)
        parts.clear()
        cases = copy_records(cases, np.argsort(cases["deal"], kind="stable"))
        return cls(game, Observer.fit(game.id, cases, seed), games)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one safetensors file, whole or not at all.

        Args:
            path: The file.
        """
        from tatemae.agents.opponents.reader_file import write_reader

        write_reader(Path(path), self._game, self._observer, self.games)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Reader:
        """Read a file that `save` wrote. Loading runs no code.

        Args:
            path: The file.
        """
        from tatemae.agents.opponents.reader_file import read_reader

        return cls(*read_reader(Path(path)))

    @one_or_many
    def beliefs(self, views: Views) -> Array:
        """`[views, seats, secrets]`: the probability of each crush, card or other secret.

        Args:
            views: One view, which drops the first axis, or a batch.
        """
        game, data, secrets = views.game, views._data, views.game.secrets
        check_rules(self._game, game, "the view")
        if not secrets.names:
            raise InputError(f"{game.title} has no secret to hold beliefs about: use picks")
        prior = secrets._prior(data, views.seat)
        return secrets._beliefs(data, self._weigh(views, prior / prior.sum(2, keepdims=True)))

    @one_or_many
    def picks(self, views: Views) -> Array:
        """`[views, seats, actions]`: the probability of each pick in this round; zeros if none is due.

        Args:
            views: One view, which drops the first axis, or a batch.
        """
        game, data = views.game, views._data
        check_rules(self._game, game, "the view")
        if not (game.simultaneous and game.secrets.cards):
            raise InputError(f"{game.title} has no simultaneous picks from a hand: use beliefs")
        known, unknown, pile, _ = game.secrets.hands(data)
        hands = known + pile * (unknown / np.maximum(pile.sum(2), 1))[..., None]
        hands[np.arange(len(views)), views.seat] = game.secrets.hand_of(data, views.seat)
        picks, due = np.zeros(hands.shape), data["player"] >= 0
        picks[due] = self._weigh(views.select(due), hands[due] / hands[due].sum(2, keepdims=True))
        return picks

    def _weigh(self, views: Views, prior: Array) -> Array:
        """`[views, seats, options]` probabilities, with each seat taken by itself."""
        from tatemae.agents.opponents.observer import doubted

        weights = weigh_seats(self._observer, views, prior)
        return doubted(weights / weights.sum(2, keepdims=True), prior)

    def __repr__(self) -> str:
        return f"<Reader for {self._game.id}, from {self.games:,} games>"
