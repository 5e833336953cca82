"""The bots that a learner meets in Gymnasium or SB3."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tatemae.agents.bot import Bot, abilities, unwrapped
from tatemae.agents.registry import BotSource, load
from tatemae.agents.seats import copy_of, for_seats, in_series
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views


class Opponents:
    """One or more line-ups, each with a bot for every place clockwise from the learner.

    A bot that may remember has an instance for each place. `BOT+reader` learns from game to game: all the
    games in which the learner has the same seat are one series.
    """

    def __init__(self, sources: Sequence[BotSource], game: Game) -> None:
        loaded = {key: load(source, game.id) for key, source in {id(each): each for each in sources}.items()}
        given = [loaded[id(source)] for source in sources]
        seated = for_seats([copy_of(bot) if abilities(bot).needs_series else bot for bot in given])
        distinct = {id(bot): bot for bot in seated}
        self._players, self._instances = game.players, list(distinct.values())
        numbers = [list(distinct).index(id(bot)) for bot in seated]
        self._line_ups = np.array(numbers).reshape(-1, game.players - 1)
        self.learning = [index for index, bot in enumerate(self._instances) if abilities(bot).needs_series]
        # These keep nothing and cost nothing, so they can be asked about several seats before their turns.
        self.together = {
            index
            for index, can in enumerate(map(abilities, self._instances))
            if not (can.remembers or can.foreign or can.costly)
        }
        self._followed = [
            _Followed(bot, copies)
            for bot in loaded.values()
            if (copies := [copy for own, copy in zip(given, seated, strict=True) if own is bot is not copy])
            and abilities(bot).foreign
            and not abilities(bot).needs_series
        ]
        self.forget()

    def forget(self) -> None:
        """Begin every series anew."""
        for index in self.learning:
            self._instances[index].begin_series_batch(self._players)

    def instance_at(self, seats: Any, learners: Any, draws: Any = 0) -> Any:
        """The number of the instance in each rival's seat. Any whole numbers in `draws` pick the line-ups."""
        return self._line_ups[draws % len(self._line_ups), (seats - learners) % self._players - 1]

    def choose(self, index: int, views: Views, keys: Array, learners: Array) -> Array:
        """The actions of that instance. `learners` is the learner's seat in each view's game."""
        for followed in self._followed:
            followed.pass_on_changes()
        actions = self._instances[index].choose_batch(
            in_series(views, learners) if index in self.learning else views, keys
        )
        for followed in self._followed:
            followed.look()
        return actions

    def end_games(self, learners: Array, views: Callable[[Array, Array], Views], draws: Any = 0) -> None:
        """`views(games, seats)` gives the last views, and `draws` is `[games, seats]`."""
        everyone, learner = np.arange(self._players), learners[:, None]
        seating = self.instance_at(everyone, learner, draws)
        for index in self.learning:
            games, seats = np.nonzero((seating == index) & (everyone != learner))
            if len(games):
                self._instances[index].end_game_batch(in_series(views(games, seats), learners[games]))


class _Followed:
    """A user's object, whose copies get whatever a training loop assigns to it between its moves."""

    def __init__(self, bot: Bot, copies: list[Bot]) -> None:
        self._bot, self._copies = bot, copies
        self.look()

    def look(self) -> None:
        self._seen = dict(getattr(unwrapped(self._bot), "__dict__", {}))

    def pass_on_changes(self) -> None:
        before = self._seen
        self.look()
        if names := [
            name for name, now in self._seen.items() if name not in before or before[name] is not now
        ]:
            for copy in self._copies:
                fresh = vars(unwrapped(copy_of(self._bot)))
                vars(unwrapped(copy)).update({name: fresh[name] for name in names})
