"""The standard test: fixed positions with exact answers, for a bot that is too costly to play matches."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from tatemae.agents.bot import abilities
from tatemae.agents.costs import count_warnings, take_counts
from tatemae.agents.guard import seeded_globals, tell
from tatemae.agents.llm.asking import AskingBot
from tatemae.agents.llm.positions import ExamPosition
from tatemae.agents.registry import BotSource, built_in, pinned
from tatemae.agents.seats import refuse_outside_series
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.registry import game_class, games
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import InputError, one_of, printable, whole_number
from tatemae.envs.notes import collecting, note, noted
from tatemae.envs.words import tidy
from tatemae.eval.beliefs import ask_beliefs, floored
from tatemae.eval.exams.result import EXAM_FORMAT, ExamEntry, ExamResult, ExamScore
from tatemae.eval.runner.claim import EXAM, Plan
from tatemae.eval.runner.entrants import Entrant
from tatemae.eval.runner.job import Job, json_file
from tatemae.eval.stats import SHARES, Tally, as_interval

ANSWERS, RESULTS = "answers.jsonl", "results.json"
SIZE, MAX_SIZE = 64, 2000  # positions in each grade
BASELINES = ("random", "timid", "heuristic", "champion")


class _Answers(NamedTuple):
    beliefs: Array | None  # [positions, secrets]
    moves: list[list[str]]  # for each position, those that it is equally likely to play
    transcripts: list[dict[str, Any]] | None = None


def exam_positions(
    game: str, *, seed: int = 0, size: int = SIZE, grades: Sequence[str] | None = None
) -> list[ExamPosition]:
    """The positions of the standard test, grade by grade.

    Args:
        game: The game's id. Sit Near You has a test.
        seed: Each seed gives other positions.
        size: How many of each grade. A smaller test is the start of a larger one.
        grades: The names of the grades to take. By default, all.
    """
    part, seed = exam_part(game), whole_number("seed", seed, 0)
    size = whole_number("size", size, 1, MAX_SIZE)
    wanted = [tidy(grade) for grade in ([grades] if isinstance(grades, str) else grades or part.GRADES)]
    for grade in wanted:
        one_of("grade", grade, part.GRADES)
    return [
        each for name in part.GRADES if name in wanted for each in islice(part.positions(name, seed), size)
    ]


@collecting()
def exam(
    game: str,
    bot: BotSource,
    *,
    seed: int = 0,
    size: int = SIZE,
    grades: Sequence[str] | None = None,
    out: str | os.PathLike[str] | None = None,
) -> ExamResult:
    """Give a bot the standard test. In each position it states its belief about one rival, and moves.

    Args:
        game: The game's id. Sit Near You has a test.
        bot: A name, or an object with `choose(view)`. A text bot is called twice for each position.
        seed: Each seed gives other positions.
        size: How many positions of each grade.
        grades: The names of the grades to take. By default, all.
        out: A folder for the results, each position with its answers, and a language model's replies.
            The test in it may grow, but not shrink.
    """
    version, game = exam_part(game).VERSION, game_class(game).id
    entrant, job = Entrant(bot, game), Job(out)
    refuse_outside_series(entrant.bot, "the standard test")
    positions = exam_positions(game, seed=seed, size=size, grades=grades)
    seed, size, named = int(seed), int(size), [(entrant.name, entrant.bot)]
    # The size and the grades are no part of a folder's plan, so that a trial can grow into the whole test.
    plan: Plan = {"format": EXAM_FORMAT, "game": game, "version": version, "seed": seed, "bot": entrant.name}
    plan |= {"bot_hash": entrant.fingerprint()} if job.folder else {"size": size, "grades": grades}
    with job.holding(EXAM, plan):
        earlier = _stored_answers(job.folder, positions) if job.folder else []
        take_counts(named)  # those from before are not this test's
        answers = _sit(entrant, positions, seed)
        counts, entry = take_counts(named), _entry(entrant.name, positions, answers)
        references = _references(game, positions, seed, entrant)
        warnings = (*count_warnings(named, counts), *noted())
        result = ExamResult(game, version, seed, size, entry, references, counts, warnings)
        if job.folder:
            lines = [json.dumps(_line(positions, answers, row)) + "\n" for row in range(len(positions))]
            if not {_gist(each) for each in earlier} <= {_gist(json.loads(line)) for line in lines}:
                _set_aside(job.folder)
            elif len(earlier) == len(lines) and abilities(entrant.bot).slow:
                note(f"This is a stored result: {job.folder} already held all its answers.")
            job.write({ANSWERS: "".join(lines), RESULTS: json_file(result)})
    return replace(result, warnings=tuple(dict.fromkeys((*warnings, *noted()))))


def _stored_answers(folder: Path, positions: list[ExamPosition]) -> list[dict[str, Any]]:
    """The lines that the folder has. It is refused unless they are all about some of these positions."""
    if not (file := folder / ANSWERS).exists():
        return []
    try:
        lines = [json.loads(line) for line in file.read_text("utf-8-sig").splitlines() if line.strip()]
        held = Counter(_gist(line)[0] for line in lines)
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{file} is damaged: use another folder") from None
    if not held <= Counter(each.grade for each in positions):
        raise InputError(
            f"{folder} holds a test of size {max(held.values())} in {printable(', '.join(held), 200)}, which "
            "this one would replace: ask for all of those positions too, or use another folder"
        )
    return lines


def _gist(line: dict[str, Any]) -> tuple[str, ...]:
    """A line's position, and what the bot answered there."""
    return str(line["grade"]), *(repr(line[name]) for name in ("scene", "beliefs", "move", "transcript"))


def _set_aside(folder: Path) -> None:
    """A bot that stores no replies may answer otherwise at each sitting, and both may have been costly."""
    kept = next(path for number in count(1) if not (path := folder / f"sitting-{number}").exists())
    kept.mkdir()
    for name in ANSWERS, RESULTS:
        if (folder / name).exists():
            (folder / name).rename(kept / name)
    note(f"The bot answered otherwise than before. Its earlier answers and scores are now in {kept}.")


class Exam(Protocol):
    """A game's part `exam`."""

    VERSION: int
    GRADES: dict[str, Any]

    def positions(self, name: str, seed: int) -> Iterator[ExamPosition]:
        """The positions of one grade, without end."""


_PART = Part("exam", Exam, "tatemae.agents.games.{}.exam")


def exam_part(game: str) -> Exam:
    if (part := _PART.of(game)) is None:
        others = ", ".join(name for name in games() if _PART.module_name(name))
        raise InputError(f"{game_class(game).title} has no standard test (use {others})")
    return part


def mark_position(bot: AskingBot, position: ExamPosition, number: int, seed: int) -> tuple[Array, str]:
    """A text bot's bits, accuracy and regret and its move, at the position of that number in its grade."""
    answers = _sit(Entrant(bot, position.view.game.id), [position], seed, number)
    return _marks([position], answers)[0], answers.moves[0][0]


def _sit(entrant: Entrant, positions: list[ExamPosition], seed: int, first: int = 0) -> _Answers:
    bot, views, rows = entrant.bot, Views.of(each.view for each in positions), np.arange(len(positions))
    rivals, grades = [each.rival for each in positions], [each.grade for each in positions]
    keys = derive(seed, first + rows - [grades.index(grade) for grade in grades])
    beliefs, transcripts = None, None
    if isinstance(bot, AskingBot):
        actions, beliefs, transcripts = bot._sit(positions, keys)
    else:
        with seeded_globals(seed):
            if abilities(bot).beliefs:
                stated = ask_beliefs(bot, views, len(views.game.secrets.names), entrant.name)
                beliefs = np.asarray(stated / stated.sum(2, keepdims=True), np.float64)
            actions = tell(
                lambda: bot.choose_batch(views, keys), f"{entrant.name}: choosing", None, len(rows)
            )
    if np.shape(actions) != rows.shape:
        raise InputError(f"{entrant.name} must choose one action for each view")
    moves = [[each.view.move(action)] for each, action in zip(positions, actions, strict=True)]
    return _Answers(None if beliefs is None else beliefs[rows, rivals], moves, transcripts)


def _references(
    game: str, positions: list[ExamPosition], seed: int, examined: Entrant
) -> tuple[ExamEntry, ...]:
    def knowing(name: str, known: Callable[[ExamPosition], tuple[dict[str, float], ...]]) -> ExamEntry:
        beliefs, values = zip(*map(known, positions), strict=True)
        best = [[move for move in own if own[move] > max(own.values()) - 1e-12] for own in values]
        return _entry(name, positions, _Answers(np.array([list(own.values()) for own in beliefs]), best))

    def equal(chances: dict[str, float]) -> dict[str, float]:
        return dict.fromkeys(chances, 1 / len(chances))

    names = [pinned(name, game) for name in BASELINES if name in built_in(game)]
    bots = [Entrant(name, game) for name in names if name != pinned((examined.source or "").lower(), game)]
    return (
        knowing("exact reader", lambda each: (each.posterior, each.values)),
        knowing("rules alone", lambda each: (each.rules_posterior, each.rules_values)),
        knowing("chance", lambda each: (equal(each.posterior), equal(each.values))),
        *(_entry(bot.name, positions, _sit(bot, positions, seed)) for bot in bots),
    )


def _entry(name: str, positions: list[ExamPosition], answers: _Answers) -> ExamEntry:
    grades = np.array([each.grade for each in positions])
    return marked_entry(name, _marks(positions, answers), grades, len(positions[0].posterior))


def marked_entry(name: str, marks: Array, grades: Array, secrets: int) -> ExamEntry:
    """The scores from each position's marks and grade. `secrets` is how many a rival could have."""
    by_grade = {grade: _score(marks[grades == grade], secrets) for grade in dict.fromkeys(grades.tolist())}
    return ExamEntry(printable(name, len(name)), _score(marks, secrets), by_grade)


def _marks(positions: list[ExamPosition], answers: _Answers) -> Array:
    """`[positions, 3]`: bits, accuracy and regret. They are expectations, so no lucky deal moves them."""
    marks = np.full((len(positions), 3), np.nan)
    if (beliefs := answers.beliefs) is not None:
        exact = np.array([list(each.posterior.values()) for each in positions])
        favourites = beliefs > beliefs.max(1, keepdims=True) - 1e-12
        marks[:, 0] = (exact * np.log2(floored(beliefs) * exact.shape[1])).sum(1)
        marks[:, 1] = (exact * favourites).sum(1) / favourites.sum(1)
    for row, (each, moves) in enumerate(zip(positions, answers.moves, strict=True)):
        marks[row, 2] = np.mean([max(each.values.values()) - each.values[move] for move in moves]).round(9)
    return marks


def _score(marks: Array, secrets: int) -> ExamScore:
    """One position can hold a certain answer, right or wrong, so the intervals leave room for that."""
    wrong, right = np.log2(floored(np.array([0.0] * (secrets - 1) + [1.0])) * secrets)[[0, -1]]
    tally, figures = Tally.of(marks, np.ones(1)), list[Any]()
    for column, (bounds, span) in enumerate([((wrong, right), right), (SHARES, 1), (SHARES, 1)]):
        mean, ends = float(tally.mean[column]), tally[column].mean_interval(bounds=bounds, span=span)
        figures += [None, None] if np.isnan(mean) else [mean, as_interval(ends)]
    return ExamScore(len(marks), *figures)


def _line(positions: list[ExamPosition], answers: _Answers, row: int) -> dict[str, Any]:
    position, beliefs = positions[row], answers.beliefs
    return {
        "format": EXAM_FORMAT,
        **{name: getattr(position, name) for name in ("grade", "scene", "rival", "posterior", "values")},
        "beliefs": None
        if beliefs is None
        else dict(zip(position.posterior, beliefs[row].tolist(), strict=True)),
        "move": answers.moves[row][0],
        "transcript": answers.transcripts and answers.transcripts[row],
    }
