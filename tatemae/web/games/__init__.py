"""A game's part `table` says what to draw, and the scripts in its folder `STATIC` draw it."""

import warnings
from collections.abc import Mapping
from typing import Any, Protocol, cast

from tatemae.envs.engine.game import Game
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.position import Position
from tatemae.envs.engine.registry import Entry, for_each_game, game_class, make_game
from tatemae.envs.errors import InputError, one_of

Json = dict[str, Any]


class Presenter(Protocol):
    """A game's part `table`. These members are optional:

    - `STATIC`, a folder with `game.js`, which is served as `games/ID/`;
    - `options(game)`, as JSON for the rules page;
    - for a study's questions, `turn(view)`, the number of the turn that the seat is starting, if it is;
      `most_turns(game)`; and `unknowns(view)`, what each rival's secret or pick could be.
    """

    def scene(self, view: Any) -> Json:
        """What to draw for one seat. It is given only the view, so it cannot show a secret."""

    def secrets(self, position: Position) -> Json:
        """The entries of a scene that change when everything is shown."""


TABLE = Part("table", Presenter, "tatemae.web.games.{}")


OFFERED: list[str] = []  # the games that have a table. It grows as more are registered.


def _offer(game: Entry) -> None:
    try:
        if TABLE.of(game.id):
            OFFERED.append(game.id)
    except InputError as error:  # a game that does not load keeps no other from the table
        warnings.warn(str(error), stacklevel=1)


for_each_game(_offer)


def presenter(game: str) -> Presenter:
    if game not in OFFERED:
        raise InputError(f"the table cannot show {game!r} (it shows {', '.join(OFFERED)})")
    return cast(Presenter, TABLE.of(game))


def offered_game(name: str, players: int | None, options: Mapping[str, Any]) -> Game:
    """A game with those of the command line's options that it has."""
    one_of("game", name, OFFERED)
    own = ("reward", *game_class(name).options)
    return make_game(name, players=players, **{key: options[key] for key in own if key in options})


def shown_options(game: Game) -> Json:
    show = getattr(presenter(game.id), "options", None)
    return show(game) if show else {}
