"""The table's saved games: a `.table` file, and the record beside it.

Format 1 had no guests. Formats 1 and 2 could name a bot by its absolute path, so each bot's name is put
through `rename`.
"""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]
Rename = Callable[[str], str]


def is_old(seating: Any) -> bool:
    return isinstance(seating, dict) and seating.get("format", 2) in (1, 2)


def upgraded_seating(seating: Json, rename: Rename) -> Json:
    picks = seating.get("picks", {})
    return seating | {
        "format": 3,
        "champion": seating.get("champion", 1),
        "stand_ins": {seat: rename(name) for seat, name in seating.get("stand_ins", {}).items()},
        "picks": {seat: pick | {"note": _note(pick.get("note", {}), rename)} for seat, pick in picks.items()},
    }


def upgraded_record(record: Json, seating: Json, rename: Rename) -> Json:
    people = {seating["person"], *map(int, seating.get("guests", ()))}
    names = [name if seat in people else rename(name) for seat, name in enumerate(record["names"])]
    notes = {"notes": [_note(each, rename) for each in record["notes"]]} if "notes" in record else {}
    return record | {"names": names} | notes


def _note(note: Json, rename: Rename) -> Json:
    return note | {"stand_in": rename(note["stand_in"])} if "stand_in" in note else note
