"""The standard test: fixed positions with exact answers, for a bot that is too costly to play matches."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from tatemae.agents.llm.asking import AskingBot
from tatemae.agents.llm.positions import ExamPosition
from tatemae.agents.llm.runs import keeping_replies
from tatemae.agents.registry import BotSource, built_in, pinned
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.registry import game_class, games
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import InputError, one_of, printable, whole_number
from tatemae.envs.files import write_atomically
from tatemae.envs.words import tidy
from tatemae.eval.beliefs import ask_beliefs, floored
from tatemae.eval.reports.text import to_json
from tatemae.eval.runner.claim import EXAM, claim
from tatemae.eval.runner.counts import CountLog, take_counts
from tatemae.eval.runner.entrants import Entrant
from tatemae.eval.runner.referee import seeded_globals, tell
from tatemae.eval.stats import Interval, Tally, as_interval

EXAM_FORMAT = 1
SIZE, MAX_SIZE = 64, 2000  # positions in each grade
BASELINES = ("random", "timid", "heuristic", "champion")


@dataclass(frozen=True)
class ExamScore:
    """Means over some positions, with 95% intervals. The first four are None for a bot with no beliefs."""

    positions: int  # how many
    bits: float | None  # what its beliefs gain over equal chances, on average over the exact posterior
    bits_interval: Interval | None  # of that
    accuracy: float | None  # the chance that the secret which it thinks likeliest is the true one
    accuracy_interval: Interval | None  # of that
    regret: float  # the win share that its move loses against the best one
    regret_interval: Interval  # of that


@dataclass(frozen=True)
class ExamEntry:
    """One player's scores."""

    bot: str  # its name
    overall: ExamScore  # over all positions
    grades: dict[str, ExamScore]  # over each grade's


@dataclass(frozen=True)
class ExamResult:
    """A bot's scores on the standard test, and those to compare them with."""

    game: str  # the game's id
    version: int  # of the test. Only scores of one version, seed and size can be compared
    seed: int  # that the positions were made from
    size: int  # positions in each grade
    entry: ExamEntry  # the bot's scores
    references: tuple[ExamEntry, ...]  # the exact reader, the rules alone, chance, and the built-in bots
    counts: dict[
        str, dict[str, float]
    ]  # by the bot's name: a text bot's calls, tokens, retries and fallbacks
    warnings: tuple[str, ...]  # such as that fallbacks could explain the scores
    format: int = field(default=EXAM_FORMAT, repr=False)  # of this result as JSON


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
    part, seed = _part(game), whole_number("seed", seed, 0)
    size = whole_number("size", size, 1, MAX_SIZE)
    wanted = [tidy(grade) for grade in ([grades] if isinstance(grades, str) else grades or part.GRADES)]
    for grade in wanted:
        one_of("grade", grade, part.GRADES)
    return [
        each for name in part.GRADES if name in wanted for each in islice(part.positions(name, seed), size)
    ]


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
    """
    version, game = _part(game).VERSION, game_class(game).id
    entrant, folder = Entrant(bot, game), None if out is None else Path(out)
    positions = exam_positions(game, seed=seed, size=size, grades=grades)
    seed, size = int(seed), int(size)
    # The size and the grades are no part of the plan, so that a trial can grow into the whole test.
    plan = {"format": EXAM_FORMAT, "game": game, "version": version, "seed": seed, "bot": entrant.name}
    with claim(folder, EXAM, plan | {"bot_hash": entrant.fingerprint()}) if folder else nullcontext():
        with keeping_replies(plan | {"size": size, "grades": grades}, folder):
            answers = _sit(entrant, positions, seed)
        log = CountLog([entrant])
        log.add(take_counts([(entrant.name, entrant.bot)]))
        entry = _entry(entrant.name, positions, answers)
        result = ExamResult(
            game, version, seed, size, entry, _references(game, positions, seed), *log.result()
        )
        if folder:
            lines = (json.dumps(_line(positions, answers, row)) + "\n" for row in range(len(positions)))
            write_atomically(folder / "answers.jsonl", "".join(lines))
            write_atomically(folder / "results.json", json.dumps(to_json(result), indent=2) + "\n")
    return result


class Exam(Protocol):
    """A game's part `exam`."""

    VERSION: int
    GRADES: dict[str, Any]

    def positions(self, name: str, seed: int) -> Iterator[ExamPosition]:
        """The positions of one grade, without end."""


_PART = Part("exam", Exam, "tatemae.agents.games.{}.exam")


def _part(game: str) -> Exam:
    if (part := _PART.of(game)) is None:
        others = ", ".join(name for name in games() if _PART.module_name(name))
        raise InputError(f"{game_class(game).title} has no standard test (use {others})")
    return part


def _sit(entrant: Entrant, positions: list[ExamPosition], seed: int) -> _Answers:
    bot, views, rows = entrant.bot, Views.of(each.view for each in positions), np.arange(len(positions))
    rivals, grades = [each.rival for each in positions], [each.grade for each in positions]
    keys = derive(seed, np.array([row - grades.index(grade) for row, grade in enumerate(grades)]))
    beliefs, transcripts = None, None
    if isinstance(bot, AskingBot):
        bot._take_counts()  # those from before are not this test's
        actions, beliefs, transcripts = bot._sit(positions, keys)
    else:
        with seeded_globals(seed):
            if callable(getattr(bot, "beliefs", None)):
                stated = ask_beliefs(bot, views, len(views.game.secrets.names), entrant.name)
                beliefs = np.asarray(stated / stated.sum(2, keepdims=True), np.float64)
            actions = tell(
                lambda: bot.choose_batch(views, keys), f"{entrant.name}: choosing", None, len(rows)
            )
    if np.shape(actions) != rows.shape:
        raise InputError(f"{entrant.name} must choose one action for each view")
    moves = [[each.view.move(action)] for each, action in zip(positions, actions, strict=True)]
    return _Answers(None if beliefs is None else beliefs[rows, rivals], moves, transcripts)


def _references(game: str, positions: list[ExamPosition], seed: int) -> tuple[ExamEntry, ...]:
    def knowing(name: str, known: Callable[[ExamPosition], tuple[dict[str, float], ...]]) -> ExamEntry:
        beliefs, values = zip(*map(known, positions), strict=True)
        best = [[move for move in own if own[move] > max(own.values()) - 1e-12] for own in values]
        return _entry(name, positions, _Answers(np.array([list(own.values()) for own in beliefs]), best))

    def equal(chances: dict[str, float]) -> dict[str, float]:
        return dict.fromkeys(chances, 1 / len(chances))

    bots = [Entrant(pinned(name, game), game) for name in BASELINES if name in built_in(game)]
    return (
        knowing("exact reader", lambda each: (each.posterior, each.values)),
        knowing("rules alone", lambda each: (each.rules_posterior, each.rules_values)),
        knowing("chance", lambda each: (equal(each.posterior), equal(each.values))),
        *(_entry(bot.name, positions, _sit(bot, positions, seed)) for bot in bots),
    )


def _entry(name: str, positions: list[ExamPosition], answers: _Answers) -> ExamEntry:
    marks, grades = _marks(positions, answers), np.array([each.grade for each in positions])
    by_grade = {grade: _score(marks[grades == grade]) for grade in dict.fromkeys(grades.tolist())}
    return ExamEntry(printable(name, len(name)), _score(marks), by_grade)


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


def _score(marks: Array) -> ExamScore:
    tally, figures = Tally.of(marks, np.ones(1)), list[Any]()
    ends = tally.mean_interval()
    ends[1:] = ends[1:].clip(0, 1)
    for mean, interval in zip(tally.mean.tolist(), ends, strict=True):
        figures += [None, None] if np.isnan(mean) else [mean, as_interval(interval)]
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
