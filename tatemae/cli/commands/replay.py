"""`tatemae replay`."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from textwrap import wrap
from typing import Annotated, Any

import typer
from rich.cells import cell_len, set_cell_size

from tatemae.cli.common import Json, out, print_json
from tatemae.envs.engine.position import Position
from tatemae.envs.errors import InputError, printable
from tatemae.envs.records import reading as records

MIN_TEXT_WIDTH = 40


def replay(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A .json or .jsonl file of records.")],
    json: Json = False,
) -> None:
    """Check the records in FILE, and show their moves and results."""
    for line, record in records.numbered_records(file):
        scores = []
        try:
            for position in records.positions(record):
                scores.append(() if json else position.scores)
        except InputError as error:
            raise InputError(f"{file}: line {line}: {error}") from None
        if json:
            print_json({"scores": position.scores, "winners": position.winners})
            continue
        game = position.game
        out.print(f"{game.title}, {game.players} players (line {line})", style="bold")
        names = _names(records.parse_record(record)[0].names, game.players)
        lines = [game.notice] * bool(game.notice) + list(_events(position, names, scores))
        out.print("\n".join(lines), soft_wrap=True)
        out.print(_result(position, names) + "\n", style="bold", soft_wrap=True)


def _names(given: list[str] | None, players: int) -> list[str]:
    """Each starts with its seat's number, which is how moves name a player."""
    if given is None:
        return [f"player_{seat}" for seat in range(players)]
    return [f"{seat} {printable(name, 24)}" for seat, name in enumerate(given)]


def _events(position: Position, names: list[str], scores: list[tuple[int, ...]]) -> Iterator[str]:
    """A line for each chance event and each run of one player's moves, with the scores if they changed."""
    name_width = max(map(cell_len, [*names, "player"]))
    score_width = max(len("scores"), *(len(_words(row)) for row in scores))
    heading = f"event  {'scores':{score_width}}  {'player':{name_width}}  "
    yield heading + "move"
    events = enumerate(position.record()["events"])
    for _, run in groupby(events, lambda pair: pair[1].get("player", -1 - pair[0])):
        numbers, group = zip(*run, strict=True)
        if "move" in group[0]:
            who, parts = names[group[0]["player"]], [", ".join(event["move"] for event in group)]
        elif "forfeit" in group[0]:
            who, parts = names[group[0]["forfeit"]], ["forfeit"]
        else:
            ((who, outcome),) = group[0].items()
            parts = [f"{key}: {_words(value)}" for key, value in outcome.items()]
        width = max(out.width - len(heading), MIN_TEXT_WIDTH)
        lines = (
            line
            for part in parts
            for line in wrap(part, width, subsequent_indent="  ", break_on_hyphens=False)
        )
        before, after = scores[numbers[0]], scores[numbers[-1] + 1]
        changed = "" if before == after else _words(after)
        start = f"{numbers[0]:5}  {changed:{score_width}}  {set_cell_size(who, name_width)}  "
        yield start + ("\n" + " " * len(heading)).join(lines)


def _words(value: Any) -> str:
    if not isinstance(value, list | tuple):
        return "none" if value is None else str(value)
    return {int: " ", list: " | "}.get(type(value[0]), ", ").join(map(_words, value))


def _result(position: Position, names: list[str]) -> str:
    scores = ", ".join(f"{name}: {score}" for name, score in zip(names, position.scores, strict=True))
    if position.winners is None:
        return f"Unfinished. Scores: {scores}"
    winners = " and ".join(names[seat] for seat in position.winners)
    return f"{winners} {'wins' if len(position.winners) == 1 else 'share the win'}. Scores: {scores}"
