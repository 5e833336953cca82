"""Records as people type them in from a table: players called by name, and moves that nobody said."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from tatemae.envs.engine.game import Event, Game
from tatemae.envs.engine.position import Position
from tatemae.envs.errors import InputError, brief, printable
from tatemae.envs.files import as_whole, tidy_keys
from tatemae.envs.words import tidy

_SEAT_KEYS = ("player", "forfeit", "first")


class Seats:
    """The ways to call a record's players: `1`, `"1"`, `"player_1"`, or one of its `names`."""

    def __init__(self, game: Game, names: list[str] | None) -> None:
        self._verbs = game.naming_verbs
        self._given, self._players = names, game.players
        self._names = [tidy(name) for name in names or ()]

    @cached_property
    def labels(self) -> list[str]:
        """What to call each player: their name, with their seat where the name does not tell them apart."""
        return [
            name if tidy(name) and self._names.count(tidy(name)) == 1 else f"{name} (player_{seat})".strip()
            for seat, name in enumerate(self._given or ())
        ] or [f"player_{seat}" for seat in range(self._players)]

    def spoken(self, move: str) -> str:
        """A move's text, with a label in place of the seat that it names."""
        verb, seat, *rest = *move.split(" ", 2), ""
        if verb not in self._verbs or as_whole(seat) not in range(self._players):
            return move
        return " ".join([verb, self.labels[int(seat)], *rest]).rstrip()

    def number(self, player: Any) -> Any:
        """The seat that text calls. Anything else is for the caller to check."""
        if not isinstance(player, str):
            return as_whole(player)
        seats = {seat for seat, name in enumerate(self._names) if name == tidy(player)}
        if isinstance(number := as_whole(tidy(player).removeprefix("player_")), int):
            seats.add(number)
        if not seats:
            known = ", ".join(printable(name, 40) for name in self._given or ())
            choices = f"{known}, or a seat's number" if known else "a seat's number"
            raise InputError(f"no player is called {brief(player)} (use {choices})")
        if len(seats) > 1:
            choices = " or ".join(map(str, sorted(seats)))
            raise InputError(f"{brief(player)} could mean seat {choices}: write it as player_{min(seats)}")
        return seats.pop()

    def numbered(self, event: Any) -> Event:
        """The event with tidy keys, and every player as a seat's number. Null keys are dropped."""
        if not isinstance(event, Mapping):
            return {}
        found = {key: value for key, value in self._with_seats(event).items() if value is not None}
        for key, value in found.items():
            if isinstance(value, Mapping):
                found[key] = self._with_seats(value)
            elif key == "move" and isinstance(value, str):
                found[key] = self._move(value)
        return found

    def _with_seats(self, data: Mapping[Any, Any]) -> Event:
        return {
            key: self.number(item) if key in _SEAT_KEYS else item for key, item in tidy_keys(data).items()
        }

    def _move(self, move: str) -> str:
        """In a move, digits are always a seat's number, and otherwise the longest name that fits is meant."""
        verb, _, rest = tidy(move).partition(" ")
        if verb not in self._verbs or re.fullmatch(r"[0-9]+ \S+", rest):
            return move
        name = max((name for name in self._names if rest.startswith(f"{name} ")), key=len, default="")
        return f"{verb} {self.number(name)}{rest.removeprefix(name)}" if name else move


def implied_move(position: Position, event: Event) -> str:
    """The game's unsaid move, if the mover may make it and `event` shows that play went on. Otherwise ""."""
    unsaid, mover = position.game.unsaid_move, position.player
    if not unsaid or mover is None or not event or "forfeit" in event:
        return ""
    if ("move" in event or "player" in event) and event.get("player", mover) == mover:
        return ""
    return unsaid if unsaid in position.view(mover).legal_moves else ""
