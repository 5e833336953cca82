"""What a result has to say, as plain data. The terminal, Markdown and HTML each draw the same blocks.

A result gives them from its method `blocks()`. A plain string is a paragraph.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tatemae.eval.reports.text import MISSING, counted, number, span

BAR_WIDTH = 32


class Ranged(NamedTuple):
    """A cell that holds a figure and its interval."""

    figure: str
    interval: str

    def __str__(self) -> str:
        return self.figure if self.interval == MISSING else f"{self.figure} ({self.interval})"


class Bar(NamedTuple):
    """A cell that draws a share."""

    share: float

    def __str__(self) -> str:
        return ("#" * round(BAR_WIDTH * self.share)).ljust(BAR_WIDTH, ".")


class Table(NamedTuple):
    """The first column names the rows, and the others hold figures."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str | Ranged | Bar]]
    caption: str = ""
    separable: bool = False  # each column can be read alone, so a narrow terminal may show a few at a time


class Heading(NamedTuple):
    """Only a page has headings, so each table's own must say what it holds."""

    text: str


class Caution(NamedTuple):
    """One of a result's `warnings`."""

    text: str


class Listing(NamedTuple):
    """Lines that keep their layout, such as a traceback."""

    caption: str
    text: str


class Picture(NamedTuple):
    """Only a page shows it. `source` is from `html.inline`."""

    source: str
    description: str


Block = str | Table | Heading | Caution | Listing | Picture


class Markdown(str):
    """Text that `markdown` does not escape, because it has been."""


def ranged(value: float | None, interval: Sequence[float] | None, form: str = ".1%") -> Ranged:
    return Ranged(number(value, form), span(interval, form))


def closing_blocks(
    counts: Mapping[str, Mapping[str, float]], warnings: Iterable[str], notice: str = ""
) -> list[Block]:
    """How a result ends: what each bot counted, such as its calls to a model, and what must be said."""
    lines = (f"{bot}: {counted(own)}." for bot, own in counts.items())
    return [*lines, *map(Caution, warnings), *filter(None, [notice])]


def markdown(blocks: Iterable[Block]) -> str:
    """Every text is escaped, so that a bot's name stays text."""
    paragraphs = []
    for block in blocks:
        match block:
            case Table(headings, rows, caption):
                rule = ["---", *["---:"] * (len(headings) - 1)]
                lines = [map(_escaped, headings), rule, *(map(_escaped, row) for row in rows)]
                paragraphs += [_escaped(caption), "\n".join(f"| {' | '.join(line)} |" for line in lines)]
            case Listing(caption, text):
                paragraphs += [_escaped(caption), "\n".join(f"    {line}" for line in text.splitlines())]
            case Caution(text):
                paragraphs.append(f"**Warning:** {_escaped(text)}")
            case str():
                paragraphs.append(_escaped(block))
    return "".join(f"{paragraph}\n\n" for paragraph in paragraphs if paragraph)


def code(text: str) -> Markdown:
    """A name as a code span that is safe in a Markdown table."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return Markdown(fence + padding + text.replace("|", r"\|") + padding + fence)


def _escaped(text: str | Ranged | Bar) -> str:
    if isinstance(text, Markdown):
        return text
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", " ".join(str(text).splitlines()))
