"""A folder that many bots share. Each run adds its scorecards, and keeps its games apart."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field
from pydantic_core import from_json

from tatemae.envs.engine.registry import game_class
from tatemae.envs.errors import InputError, one_of, printable
from tatemae.envs.files import Model, file_error, validate, write_atomically
from tatemae.eval.benchmarks.definition import definition
from tatemae.eval.benchmarks.results import Scorecard, Scorecards
from tatemae.eval.benchmarks.tables import standings
from tatemae.eval.reports.text import to_json
from tatemae.eval.runner.claim import Kind, Plan, claim, difference

PICTURE = "benchmark.png"
BENCHMARK = Kind(
    "benchmark", "benchmark.json", ("version", "scorecards"), (PICTURE,), format=2, planned=False
)
GAMES = Kind("benchmark run", "plan.json", ("version", "bot"), ("parts", "results.json", "bot-files"))
MAX_BYTES = 1 << 25
MAX_SCORECARDS = 500


class _Saved(Model):
    format: Literal[1, 2]  # the second added a scorecard's warnings
    version: Literal[2]
    scorecards: Annotated[tuple[Scorecard, ...], Field(max_length=MAX_SCORECARDS)]


def read_scorecards(path: str | os.PathLike[str]) -> Scorecards:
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
    return Scorecards(cards)


def _check(card: Scorecard) -> None:
    defined = definition(2)
    one_of("benchmark game", card.game, defined.tables)
    one_of("number of players", card.players, game_class(card.game).player_counts)
    rivals = [each.name for each in defined.tables[card.game].rivals]
    if [each.rival for each in card.rivals] != rivals or len(card.by_game) != defined.series:
        raise InputError(f"{printable(card.bot)} has other rivals or series than the benchmark")


@contextmanager
def holding(folder: Path, adding: int) -> Iterator[tuple[Scorecard, ...]]:
    """Hold a folder, and yield its scorecards, to which that many may be added."""
    with claim(folder, BENCHMARK) as stored:
        cards = read_scorecards(folder) if stored else ()
        if len(cards) + adding > MAX_SCORECARDS:
            raise InputError(f"{folder} is full, at {MAX_SCORECARDS} scorecards: use another folder")
        yield cards


def games_folder(folder: Path, plan: Plan) -> Path:
    """Where one bot's games are kept. Any other bot or settings get another, but not another endpoint."""
    digest = hashlib.sha256(json.dumps(_without_endpoint(plan), sort_keys=True).encode()).hexdigest()[:12]
    return folder / "benchmark-games" / digest


def other_games(stored: Plan, wanted: Plan) -> str:
    """What sets a stored run apart, in words, or else nothing."""
    if found := difference(stored, {key: wanted[key] for key in wanted if key != "identities"}):
        return found
    return "" if stored.get("identities") == wanted["identities"] else "its model at another endpoint"


def _without_endpoint(plan: Plan) -> Plan:
    return plan | {"identities": [each["contents"] | {"endpoint": ""} for each in plan["identities"]]}


def add(folder: Path, saved: Sequence[Scorecard], new: Sequence[Scorecard]) -> None:
    """Add scorecards to those of a folder that is held. None is ever replaced."""
    cards = list(dict.fromkeys([*saved, *new]))
    lines = ",\n".join(json.dumps(to_json(card), allow_nan=False) for card in cards)
    text = f'{{"format": {BENCHMARK.format}, "version": 2, "scorecards": [\n{lines}\n]}}\n'
    write_atomically(folder / BENCHMARK.file, text)
    _draw(folder, cards, new)


def gathered(folder: Path | None, beside: Sequence[Scorecard], own: Sequence[Scorecard]) -> list[Scorecard]:
    """All the scorecards to show, each once. The folder's picture gains those from beside it."""
    with holding(folder, 0) if folder else nullcontext(own) as saved:
        cards = list(dict.fromkeys([*beside, *saved]))
        if folder and beside:
            _draw(folder, cards, own)
    return cards


def _draw(folder: Path, cards: Sequence[Scorecard], own: Sequence[Scorecard]) -> None:
    from tatemae.eval.benchmarks.picture import picture  # matplotlib is slow to load

    write_atomically(folder / PICTURE, picture(standings(cards, own)))
