"""One game at the table. It never changes: a move gives the record of a new one."""

import time
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from tatemae._web.games import Json, presenter
from tatemae._web.refusal import Refusal
from tatemae._web.roster import Roster
from tatemae.agents._bot import BOT_STREAM
from tatemae.agents._names import pinned
from tatemae.envs._core.dice import derive
from tatemae.envs._core.errors import IllegalMove, whole_number
from tatemae.envs._core.files import Model, Whole
from tatemae.envs._core.game import Game
from tatemae.envs._core.position import Position, deal_keys
from tatemae.envs._core.records import parse_record, positions
from tatemae.envs._games import make_game

# Bots play on for this long before the page hears of it, so that a slow one's moves arrive one by one.
BURST_SECONDS = 0.02


class Seating(Model):
    """What a restart needs beside the record. The seed foretells every deal, so it is never sent."""

    format: Literal[1]
    seed: Whole = Field(ge=0, lt=2**64)
    person: Whole | None
    reward: str
    champion: Whole = Field(1, ge=1, le=9)  # the number of the champion that `champion` meant at the start


def first_record(game: Game, names: Sequence[str], seating: Seating) -> Json:
    position = Position(game)
    position._deal(deal_keys(seating.seed, 0))
    return position.record(names)


class Table:
    """A record, with its position after each event. Without a seating it can only be looked at."""

    def __init__(self, data: Json, seating: Seating | None = None) -> None:
        record, game = parse_record(data)
        self.presenter = presenter(game.id)
        self.game = make_game(**game.spec() | {"reward": seating.reward}) if seating else game
        self.names, self.seating = record.names, seating
        self.person = seating.person if seating else None
        if self.person is not None:
            whole_number("the person's seat", self.person, 0, game.players - 1)
        self.timeline = [position.copy() for position in positions(data, self.game)]
        self.now = self.timeline[-1]

    @property
    def events(self) -> int:
        return len(self.timeline) - 1

    @property
    def locked(self) -> bool:
        """Whether a person is still playing, and so may be shown only their own view."""
        return self.person is not None and self.now.winners is None

    @property
    def waits_for(self) -> Literal["person", "bot"] | None:
        if self.seating is None or self.names is None or self.now.player is None:
            return None
        return "person" if self.now.player == self.person else "bot"

    def summary(self) -> Json:
        """What every seat knows about the game as a whole."""
        return {
            "game": self.game.id,
            "players": self.game.players,
            "names": self.names,
            "person": self.person,
            "events": self.events,
            "waits_for": self.waits_for,
            "locked": self.locked,
            "winners": self.now.winners,
        }

    def bot_in(self, seat: int) -> str:
        """The name of the bot that plays a seat. A game goes on with the champion that it began with."""
        assert self.names
        name, game = self.names[seat], self.game.id
        then = pinned(name, game, self.seating.champion if self.seating else None)
        return name if then == pinned(name, game) else then

    def check_unlocked(self, what: str) -> None:
        if self.locked:
            raise Refusal("locked", f"{what} cannot be shown while a person is playing")

    def record(self) -> Json:
        return self.now.record(self.names)

    def after_move(self, move: str) -> Json:
        if self.waits_for != "person":
            raise Refusal("stale", "it is not your turn")
        position = self._resume()
        try:
            position.play(move)
        except IllegalMove as error:
            raise Refusal("illegal", str(error)) from None
        return position.record(self.names)

    def after_giving_up(self) -> Json:
        if self.person is None or not self.locked:
            raise Refusal("stale", "nobody is playing this game")
        position = self.now.copy()
        position._forfeit(self.person)
        return position.record(self.names)

    def after_bots(self, roster: Roster) -> Json:
        """At least one bot's move. Each depends on the seed and the game so far, and not on the clock."""
        if self.waits_for != "bot":
            raise Refusal("stale", "it is not a bot's turn")
        assert self.seating and self.names
        position, record = self._resume(), self.record()
        deadline = time.monotonic() + BURST_SECONDS
        while (seat := position.player) is not None and seat != self.person:
            keys = derive(self.seating.seed, BOT_STREAM, seat, len(record["events"]))
            with roster.consult(self.game.id, self.bot_in(seat)) as bot:
                position.play(bot.choose_batch(position.view(seat)._views, keys)[0])
            record = position.record(self.names)
            if time.monotonic() > deadline:
                break
        return record

    def _resume(self) -> Position:
        assert self.seating
        position = self.now.copy()
        position._deal(deal_keys(self.seating.seed, 0))
        return position
