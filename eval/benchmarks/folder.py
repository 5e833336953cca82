"""A folder of saved scorecards, to which each run adds its own."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field
from pydantic_core import from_json

from tatemae.agents.rivals import rivals
from tatemae.envs.engine.registry import game_class
from tatemae.envs.errors import InputError, one_of, printable
from tatemae.envs.files import Model, file_error, validate, write_atomically
from tatemae.eval.benchmarks.gauntlet import SERIES, USUAL_PLAYERS
from tatemae.eval.benchmarks.scores import Scorecard
from tatemae.eval.reports.text import to_json
from tatemae.eval.runner.claim import BENCHMARK, claim

PICTURE = "benchmark.png"
MAX_BYTES = 1 << 25
MAX_SCORECARDS = 500


class _Saved(Model):
    format: Literal[1]
    version: Literal[2]
    scorecards: Annotated[tuple[Scorecard, ...], Field(max_length=MAX_SCORECARDS)]


def read_scorecards(path: str | os.PathLike[str]) -> tuple[Scorecard, ...]:
    """The scorecards that `benchmark` saved.

    Args:
        path: The folder that it was given as `out`, or the `benchmark.json` there.
    """
    file = Path(path) / BENCHMARK.file if Path(path).is_dir() else Path(path)
    try:
        if file.stat().st_size > MAX_BYTES:
            raise InputError(f"it is larger than {MAX_BYTES:,} bytes")
        text = file.read_text(encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise file_error(file, error) from None
    try:
        cards = validate(_Saved, from_json(text)).scorecards
        for card in cards:
            _check(card)
    except ValueError as error:
        raise InputError(f"{file}: not saved results of benchmark 2, or damaged ones ({error})") from None
    return cards


def _check(card: Scorecard) -> None:
    one_of("benchmark game", card.game, USUAL_PLAYERS)
    one_of("number of players", card.players, game_class(card.game).player_counts)
    if [each.rival for each in card.rivals] != list(rivals(card.game)) or len(card.by_game) != SERIES:
        raise InputError(f"{printable(card.bot)} has other rivals or series than the benchmark")


def merged(cards: Iterable[Scorecard]) -> list[Scorecard]:
    """A later scorecard replaces an earlier one of the same bot and table, unless only one is standard."""
    return list({(card.bot, card.game, card.players, card.standard): card for card in cards}.values())


@contextmanager
def holding(folder: Path, adding: int) -> Iterator[list[Scorecard]]:
    """Hold a folder, and yield its scorecards, to which that many may be added."""
    with claim(folder, BENCHMARK) as stored:
        cards = list(read_scorecards(folder)) if stored else []
        if len(cards) + adding > MAX_SCORECARDS:
            raise InputError(f"{folder} is full, at {MAX_SCORECARDS} scorecards: use another folder")
        yield cards


def save(folder: Path, cards: Sequence[Scorecard]) -> None:
    """Write the scorecards of a folder that is held, one a line, and their picture."""
    lines = ",\n".join(json.dumps(to_json(card), allow_nan=False) for card in cards)
    write_atomically(folder / BENCHMARK.file, f'{{"format": 1, "version": 2, "scorecards": [\n{lines}\n]}}\n')
    draw(folder / PICTURE, cards)


def draw(file: Path, cards: Sequence[Scorecard]) -> None:
    from tatemae.eval.benchmarks.picture import picture  # matplotlib is slow to load

    write_atomically(file, picture(cards))
