"""The short notation, in which people type a game in. It leaves out whatever the rules imply.

This file has the lines that every game shares. Those of the play itself are the game's part `short_notation`.
"""

import io
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, Protocol, TextIO

from tatemae.envs.engine.options import assignments
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.position import RECORD_FORMAT, Position
from tatemae.envs.engine.registry import games
from tatemae.envs.errors import InputError, brief, printable
from tatemae.envs.files import as_whole, read_toml
from tatemae.envs.records.reading import MAX_EVENTS, MAX_RECORD_CHARACTERS, parse_record, replay
from tatemae.envs.records.sheet import CLOSING_KEYS, OPENING_KEYS, Line, Sheet, as_json, as_word
from tatemae.envs.words import tidy

NOTATION_FORMAT = 1  # a game that states none is format 1, whatever this becomes
MAX_OPTION = 1000  # characters, because TOML's parser takes quadratic time on some values

Decks = Callable[[str], dict[str, Any]]  # a deck file's contents, by its name


class ShortNotation(Protocol):
    """A game's part `short_notation`."""

    def read(self, lines: list[Line], sheet: Sheet) -> None:
        """Play the lines on the sheet's position, or raise the first mistake in them."""

    def write(self, sheet: Sheet) -> Iterable[str]:
        """The lines that lead to the sheet's position."""


class _EventByEvent:
    """For a game without that part: a line for each move, and for each chance event its key and JSON."""

    def read(self, lines: list[Line], sheet: Sheet) -> None:
        for line in lines:
            with line.blamed():
                if sheet.position.player is None and sheet.position.winners is None:
                    sheet.position._apply_chance({line.key: line.json()})
                else:
                    sheet.play(" ".join(line.words))

    def write(self, sheet: Sheet) -> Iterator[str]:
        for event in sheet.game.events(sheet.state):
            if "move" in event:
                yield " ".join(map(as_word, event["move"].split()))
            else:
                yield from (f"{key} {as_json(value)}" for key, value in event.items())


_PART = Part("short_notation", ShortNotation, "tatemae.envs.builtin.{}.short_notation")


def _notation_of(sheet: Sheet) -> ShortNotation:
    return _PART.of(sheet.game.id) or _EventByEvent()


# Reading


def from_notation(text: str) -> dict[str, Any]:
    """The record of one game in the short notation. A mistake raises ValueError, naming its line.

    Args:
        text: The game's lines. `read_records` reads a file, which may hold many games.
    """
    if not isinstance(text, str):
        raise InputError(f"from_notation takes text, not {brief(text)}: read a file with read_records")
    found = [record for _, record in typed_records(io.StringIO(text, newline=None), None)]
    if len(found) != 1:
        raise InputError(f"expected one game, and the text holds {len(found)}")
    return found[0]


def typed_records(file: TextIO, folder: Path | None) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each game's record, with the line that it starts on. A deck file must lie in `folder`."""
    decks, size = cache(partial(_deck, folder)), 0
    game: list[Line] = []
    for line in _lines(file):
        if _game_named(line):
            if game:
                yield game[0].number, _record(game, decks)
            game, size = [], 0
        elif not game:
            raise line.expected(f"JSON, or a game's name on a line of its own ({', '.join(games())})")
        game.append(line)
        size += len(line.text)
        if size > MAX_RECORD_CHARACTERS or len(game) > MAX_EVENTS:
            limits = f"{MAX_EVENTS:,} lines and {MAX_RECORD_CHARACTERS:,} characters"
            raise line.mistake(f"expected the game to end within {limits}")
    if game:
        yield game[0].number, _record(game, decks)


def starts_with_game(file: TextIO) -> bool:
    """Whether some text opens as the notation does."""
    first = next(_lines(file), None)
    return bool(first and _game_named(first))


def _lines(file: TextIO) -> Iterator[Line]:
    for number, text in enumerate(iter(partial(file.readline, MAX_RECORD_CHARACTERS + 1), ""), 1):
        if len(text) > MAX_RECORD_CHARACTERS:
            raise InputError(f"line {number}: expected at most {MAX_RECORD_CHARACTERS:,} characters")
        text = text.lstrip("\ufeff").strip()  # files that were joined have a byte-order mark each
        if text and text[0] not in "#＃":
            yield Line(number, text)


def _game_named(line: Line) -> str | None:
    name = re.sub("[ -]", "_", tidy(line.text[:200]).partition("#")[0].strip()).removesuffix("_v0")
    return name if name in games() else None


def _record(lines: list[Line], decks: Decks) -> dict[str, Any]:
    title, *rest = lines
    start = next((at for at, line in enumerate(rest) if line.key not in OPENING_KEYS), len(rest))
    end = next((at for at, line in enumerate(rest) if line.key in CLOSING_KEYS), len(rest))
    if late := next((line for line in rest[start:] if line.key in OPENING_KEYS), None):
        raise rest[start].expected(f'"{late.key}" (line {late.number}) before the play')
    if not any(line.key == "players" for line in rest):
        due = rest[start] if start < len(rest) else lines[-1]
        raise due.mistake('expected the players by now, clockwise, as "players Aki, Bo, Chiyo"')
    sheet, names, labels = _opening(title, rest[:start], decks)
    _notation_of(sheet).read(rest[start:end], sheet)
    for line in rest[end:]:
        with line.blamed():
            _close(line, sheet)
    if sheet.notes:
        labels["notes"] = labels.get("notes", []) + sheet.notes
    return sheet.position.record(names) | labels


def _opening(title: Line, lines: list[Line], decks: Decks) -> tuple[Sheet, list[str] | None, dict[str, Any]]:
    """The game before its deal, its players' names, and its `series`, `study` and `notes`."""
    data: dict[str, Any] = {"format": RECORD_FORMAT, "game": _game_named(title), "events": [], "options": {}}
    stated: dict[str, Line] = {}
    for line in lines:
        with line.blamed():
            entries = _option(line) if line.key == "option" else _entries(line, decks)
        for key in entries:
            if stated.setdefault(key, line) is not line:
                raise line.mistake(f"expected {printable(key)} once, and line {stated[key].number} has it")
        (data["options"] if line.key == "option" else data).update(entries)
    try:
        record, game = parse_record(data)
    except InputError as error:
        cause = str(error)  # it starts with the key at fault, or soon names it
        key = min((key for key in stated if key in cause), key=cause.index, default="players")
        raise stated[key].mistake(cause) from None
    labels = record.model_dump(include={"series", "study", "notes"})
    labels = {key: value for key, value in labels.items() if value is not None}
    return Sheet(Position(game), record.names), record.names, labels


def _entries(line: Line, decks: Decks) -> dict[str, Any]:
    """What one of the opening lines puts in the record."""
    if line.key in ("study", "notes") or (line.key == "deck" and line.rest.startswith("{")):
        return {line.key: line.json()}
    (_, *first), *others = line.phrases
    value = " ".join(first)
    if line.key == "format":
        if line.words[1:] != [str(NOTATION_FORMAT)]:
            raise line.expected(f"format {NOTATION_FORMAT}, which this version of Tatemae reads")
        return {"format": RECORD_FORMAT}
    if line.key != "players":
        return {line.key: decks(value) if line.key == "deck" else value}
    phrases = [phrase for phrase in (first, *others) if phrase]
    if len(line.words) == 2 and isinstance(count := as_whole(line.words[1]), int):
        return {"players": count}
    names = [" ".join(phrase) for phrase in phrases] if len(phrases) != 1 else phrases[0]
    return {"players": len(names), "names": names}


def _option(line: Line) -> dict[str, Any]:
    """As `--option` takes it, or with the value in JSON, which can hold any option."""
    key, _, value = line.rest.partition("=")
    with suppress(ValueError, RecursionError):
        return {tidy(key): json.loads(value)}
    if len(text := unicodedata.normalize("NFKC", line.rest)) > MAX_OPTION:
        raise line.expected(f"KEY=VALUE in at most {MAX_OPTION:,} characters, or with the value in JSON")
    return assignments([text])


def _deck(folder: Path | None, name: str) -> dict[str, Any]:
    """A game may come from anyone, so it can name only a deck that came with it."""
    if not re.fullmatch(r"[^/\\:\0]{1,200}\.toml", name, re.IGNORECASE):
        raise InputError(f"expected the name of a .toml file beside this one, not {brief(name)}")
    if folder is None or not (folder / name).is_file():
        raise InputError(
            f"expected {printable(name)} beside this file. "
            "To send a game alone, write its deck into it with tatemae replay FILE --notation"
        )
    return read_toml(folder / name)


def _close(line: Line, sheet: Sheet) -> None:
    if line.key == "forfeit":
        sheet.position._forfeit(sheet.seat(line.words[1:]))
    elif line.key != "scores":
        raise line.expected("the next game's name, as this game has had its forfeit or its scores")
    elif tuple(map(as_whole, line.words[1:])) != (scores := sheet.position.scores):
        raise line.expected(f'"scores {" ".join(map(str, scores))}", as the play gives')


# Writing


def to_notation(record: Mapping[str, Any]) -> str:
    """A record in the short notation, which reads back as the same record.

    Args:
        record: A record, as `read_records` or `Position.record` gives it.
    """
    (parsed, game), end = parse_record(record), replay(record)
    whole = end.record()
    forfeit = whole["events"][-1].get("forfeit") if whole["events"] else None
    if forfeit is not None:
        end = replay(whole | {"events": whole["events"][:-1], "result": None})
    sheet = Sheet(end, parsed.names)
    players = ", ".join(map(as_word, parsed.names)) if parsed.names else game.players
    lines = [game.id, f"format {NOTATION_FORMAT}", f"players {players}"]
    lines += (f"option {key}={as_json(value)}" for key, value in whole.get("options", {}).items())
    if parsed.series is not None:
        lines.append(f"series {as_word(parsed.series)}")
    in_json = {"deck": whole.get("deck"), "study": parsed.study, "notes": parsed.notes}
    lines += (f"{key} {as_json(value)}" for key, value in in_json.items() if value is not None)
    lines += _notation_of(sheet).write(sheet)
    if forfeit is not None:
        lines.append(f"forfeit {sheet.call(forfeit)}")
    return "\n".join(lines) + "\n"
