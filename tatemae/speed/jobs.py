"""Whole jobs: a series, an analysis and a study's requests. Their laps count games, or requests."""

import json
from collections.abc import Iterator
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from tatemae.envs import replay
from tatemae.speed.timing import Lap

GAME, RIVAL = "sit_near_you", "heuristic"
TABLES = 16  # as many series of 1,000 games are played side by side
SERIES = 12  # a game takes no longer in a longer one, once the reader has begun to trust its model
PLAIN_GAMES, RECORDS = 1024, 100
PEOPLE = 2000, 200
AT_ONCE = 50  # of a study's people, how many are playing
STUDY = 'name = "n"\ngame = "sit_near_you"\nconsent = "c"\ncompletion_code = "x"\ngames = 2\n'


def matches(bot: str, series: int | None = None) -> Iterator[Lap]:
    from tatemae.eval import match

    games = TABLES * series if series else PLAIN_GAMES
    for seed in count():
        started = perf_counter()
        match(GAME, bot, RIVAL, games=games, series=series, seed=seed)
        yield Lap(games, perf_counter() - started, 0)


def analysis() -> Iterator[Lap]:
    """`analyze --records`, with its report and its data set."""
    from tatemae.eval.analysis import analyze_records

    records = _records()
    while True:
        with TemporaryDirectory() as folder:
            started = perf_counter()
            analyze_records(records, out=folder)
            seconds = perf_counter() - started
        yield Lap(len(records), seconds, 0)


def replays() -> Iterator[Lap]:
    """Only checking the same records."""
    for record in cycle(_records()):
        started = perf_counter()
        replay(record)
        yield Lap(1, perf_counter() - started, 0)


def _records() -> list[dict[str, Any]]:
    from tatemae.eval import match

    with TemporaryDirectory() as folder:
        match(GAME, "champion-1", RIVAL, games=RECORDS, fresh_deals=True, out=folder, records=True)
        return list(map(json.loads, Path(folder, "records.jsonl").read_text("utf-8").splitlines()))


def study_requests(people: int) -> Iterator[Lap]:
    """What the server does when a page asks how its participant stands, and for their game. All have one."""
    from tatemae.web.study import open_study

    with TemporaryDirectory() as folder:
        (file := Path(folder, "study.toml")).write_text(STUDY, "utf-8")
        with open_study(file, Path(folder, "study"), seed=0) as study:
            everyone = [study.join(f"key-{number}", None) for number in range(people)]
            for participant in everyone:
                study.next_game(participant)
            for participant in cycle(everyone[:AT_ONCE]):
                started = perf_counter()
                study.standing(participant)
                study.next_game(participant)
                yield Lap(2, perf_counter() - started, 0)
