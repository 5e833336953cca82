"""A record as text to read: a line for each run of moves, with the scores as they change."""

from collections.abc import Iterator
from itertools import groupby
from textwrap import wrap
from typing import Any, NamedTuple

from rich.cells import cell_len, set_cell_size

from tatemae.envs.engine.position import Position
from tatemae.envs.errors import printable
from tatemae.envs.records.reading import MADE_UP, made_up_decisions, parse_record, play_through

MIN_TEXT_WIDTH = 40


class RecordText(NamedTuple):
    title: str
    moves: str
    result: str


def record_text(data: Any, columns: int) -> RecordText:
    """Check a record, and lay it out for a terminal that is so many columns wide."""
    record, game = parse_record(data)
    scores = []
    for position in play_through(record, game):
        scores.append(position.scores)
    names = _names(record.names, game.players)
    made_up = MADE_UP if made_up_decisions(record.notes) else ""
    lines = filter(None, [game.notice, made_up, *_events(position, names, scores, columns)])
    return RecordText(f"{game.title}, {game.players} players", "\n".join(lines), _result(position, names))


def _names(given: list[str] | None, players: int) -> list[str]:
    """Each starts with its seat's number, which is how moves name a player."""
    if given is None:
        return [f"player_{seat}" for seat in range(players)]
    return [f"{seat} {printable(name, 24)}" for seat, name in enumerate(given)]


def _events(
    position: Position, names: list[str], scores: list[tuple[int, ...]], columns: int
) -> Iterator[str]:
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
        width = max(columns - len(heading), MIN_TEXT_WIDTH)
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
