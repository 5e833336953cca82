"""Small pieces of English that every game's text and picture use, and how typed text is compared."""

from __future__ import annotations

import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tatemae.envs.engine.view import View

YOU = " (you)"


def listed(items: Iterable[str]) -> str:
    """Such as "art (2), band", or "none"."""
    counts = Counter(items)
    return tallied(counts, counts.values())


def tallied(names: Iterable[str], counts: Iterable[int]) -> str:
    """As `listed`, from how many there are of each."""
    pairs = zip(names, counts, strict=False)
    return (
        ", ".join([name if count == 1 else f"{name} ({count})" for name, count in pairs if count]) or "none"
    )


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if abs(number) == 1 else 's'}"


def who(view: View, seat: int) -> str:
    return f"player_{seat}{YOU if seat == view.seat else ''}"


def status(view: View) -> str:
    """Whose turn it is, or how the game ended."""
    if (player := view.player) is not None:
        return f"{who(view, player)} is to move."
    if view.winners is None:
        return "Cards are being dealt."
    forfeiter = int(view._state.forfeiter)
    ending = f"{who(view, forfeiter)} forfeited" if forfeiter >= 0 else "The game is over"
    winners = " and ".join(who(view, seat) for seat in view.winners)
    return f"{ending}: {winners} {'won' if len(view.winners) == 1 else 'shared the win'}."


@lru_cache(256)
def grid(rows: tuple[tuple[str, ...], ...]) -> str:
    """Cells in aligned columns."""
    form = "".join([f"  %-{len(max(column, key=len))}s" for column in zip(*rows, strict=True)])
    return "\n".join([(form % row).rstrip() for row in rows])


def tidy(text: str) -> str:
    """Text as it is compared: without letter case, stray spaces or full-width forms."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def without_path(name: str) -> str:
    """A bot's name for a record that others will read, in which an absolute path is cut to its last part.

    Four digits from the whole path tell apart two bots whose files have the same name.
    """
    path = PureWindowsPath(name.strip())  # it knows both kinds of slash
    return (
        f"{path.name} #{zlib.crc32(name.strip().encode(errors='replace')) & 0xFFFF:04x}"
        if path.root
        else name
    )
