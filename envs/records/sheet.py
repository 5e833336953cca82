"""What every game's short notation is made of: numbered lines of words, and the game that they fill in."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tatemae.envs.engine.position import Position
from tatemae.envs.errors import InputError, printable
from tatemae.envs.files import unique_keys
from tatemae.envs.records.typed import Seats
from tatemae.envs.words import tidy

# The words that start a line in any game: before its play, and after it.
OPENING_KEYS = ("format", "players", "option", "deck", "series", "study", "notes")
CLOSING_KEYS = ("forfeit", "scores")
UNFINISHED = "..."  # ends a turn that the record stops in

_COMMAS = ",，、､;；"
_BARE = rf"[^\s{_COMMAS}:：]+"
_PIECE = re.compile(rf'"(?:[^"\\]|\\.)*+"?|[“＂][^”＂]*[”＂]?|[#＃].*|[{_COMMAS}]|{_BARE}')
_START = re.compile(rf"({_BARE})?[\s:：]*")
_TURN_NUMBER = re.compile(r"\d+[.)．）]\s+")
_PLAIN = re.compile(r"\w([\w'+./-]*\w)?")


class Mistake(InputError):
    """An error that already names its line."""


@dataclass
class Line:
    """A line that says something. Spaces, commas and colons part its words, and # starts a comment."""

    number: int
    text: str

    def __post_init__(self) -> None:
        if numbered := _TURN_NUMBER.match(self.text):
            self.text = self.text[numbered.end() :]
        start = _START.match(self.text)
        assert start
        self.key = tidy(start[1] or "")  # the first word, with any quotes, so that a quoted word is no key
        self.rest = self.text[start.end() :]

    @cached_property
    def _pieces(self) -> list[str]:
        return [piece for piece in _PIECE.findall(self.text) if piece[0] not in "#＃"]

    @property
    def unfinished(self) -> bool:
        return any(tidy(piece) == UNFINISHED for piece in self._pieces[-1:])

    @cached_property
    def phrases(self) -> list[list[str]]:
        """The words as they were typed, in the groups that commas make."""
        found: list[list[str]] = [[]]
        for piece in self._pieces[:-1] if self.unfinished else self._pieces:
            if piece in _COMMAS:
                found.append([])
            else:
                found[-1].append(_unquoted(piece))
        return found

    @cached_property
    def words(self) -> list[str]:
        """The words as they are compared."""
        return [tidy(word) for phrase in self.phrases for word in phrase]

    def json(self) -> Any:
        """What follows the first word, as JSON."""
        try:
            return json.loads(self.rest, object_pairs_hook=unique_keys)
        except (ValueError, RecursionError) as error:
            raise self.mistake(f'expected JSON after "{printable(self.key)}": {error}') from None

    def mistake(self, cause: str) -> Mistake:
        return Mistake(f"line {self.number}: {cause}")

    def expected(self, what: str) -> Mistake:
        return self.mistake(f'expected {what}, not "{printable(self.text, 60)}"')

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """An error in this block is a mistake on this line."""
        try:
            yield
        except Mistake:
            raise
        except InputError as error:
            raise self.mistake(str(error)) from None


def _unquoted(piece: str) -> str:
    if piece[0] in "“＂":  # as phones and Japanese keyboards type them
        return piece.strip("“”＂")
    try:
        return str(json.loads(piece, strict=False)) if piece[0] == '"' else piece
    except ValueError:
        raise InputError(f"expected text between two quotes, as in JSON, not {printable(piece)}") from None


def as_json(value: Any) -> str:
    """JSON on one line, with escapes only for what cannot be printed."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return "".join(letter if letter.isprintable() else json.dumps(letter)[1:-1] for letter in text)


def as_word(text: str, keys: tuple[str, ...] = ()) -> str:
    """Text that reads back as one word, and not as a key: one of every game's, or of `keys`."""
    is_plain = _PLAIN.fullmatch(text) and tidy(text) not in (*OPENING_KEYS, *CLOSING_KEYS, *keys)
    return text if is_plain else as_json(text)


class Sheet:
    """One game as it is read or written: its position, its players, and the notes that its record gains."""

    def __init__(self, position: Position, names: list[str] | None) -> None:
        self.position, self.game, self._names = position, position.game, names
        self.seats = Seats(self.game, names)
        self.notes: list[dict[str, Any]] = []

    @property
    def state(self) -> Any:
        return self.position._state

    def seat(self, words: list[str]) -> int:
        """The seat that some words call."""
        if (seat := self.seats.number(" ".join(words))) not in range(self.game.players):
            raise InputError(f"expected a player's name, or a seat from 0 to {self.game.players - 1}")
        return int(seat)

    def who(self, seat: int) -> str:
        """A player, for an error."""
        return printable(self.seats.labels[seat], 40)

    def call(self, seat: int) -> str:
        """A word that means only this seat: its name, or its number with enough zeros to be nobody's name."""
        numbers = [str(seat).zfill(width) for width in range(1, self.game.players + 2)]
        for word in [self._names[seat], *numbers] if self._names else numbers:
            with suppress(InputError):
                if word.strip() and self.seat([word]) == seat:
                    break
        return as_word(word)

    def play(self, move: str) -> None:
        """Make a move. A refusal calls the players by name."""
        try:
            self.position._play(move, roll=False)
        except InputError as error:
            mover, cause = self.position.player, str(error).rpartition('": ')[2]
            if mover is None:
                raise
            seats = f"player_([0-{self.game.players - 1}])"
            cause = re.sub(seats, lambda found: self.who(int(found[1])), cause)
            move = printable(self.seats.spoken(move))
            raise InputError(f'{self.who(mover)} cannot "{move}": {cause}') from None
