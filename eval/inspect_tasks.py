"""Tasks for Inspect: `inspect eval tatemae/exam` and `inspect eval tatemae/match`.

Inspect calls the model and keeps the log. The questions, retries, fallbacks and figures are those of
`tatemae exam` and `tatemae match`.
"""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from threading import Lock
from typing import Any

import anyio
import numpy as np

from tatemae.agents.llm.asking import AskingBot
from tatemae.agents.llm.completions import cut_off
from tatemae.agents.llm.questions import Question, Style
from tatemae.agents.llm.transcripts import Answer, Declined, Reply
from tatemae.agents.seats import refuse_outside_series
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.state import NONE
from tatemae.envs.errors import InputError, import_extra, whole_number
from tatemae.eval.exams.exam import SIZE, exam_part, exam_positions, mark_position, marked_entry
from tatemae.eval.matches.scoring import score_match
from tatemae.eval.runner.contest import Contest, Outcome
from tatemae.eval.runner.entrants import Entrant, entrants
from tatemae.eval.stats import Interval

__all__ = ["exam", "match"]

_inspect: Any = import_extra("inspect_ai", "inspect")
_datasets: Any = import_extra("inspect_ai.dataset", "inspect")
_models: Any = import_extra("inspect_ai.model", "inspect")
_scorers: Any = import_extra("inspect_ai.scorer", "inspect")
_solvers: Any = import_extra("inspect_ai.solver", "inspect")

MAX_GAMES = 100_000  # of a match, as Inspect holds all its samples in memory
_MARKS = ("bits", "accuracy", "regret")
# Each sample has a thread, and the samples share their bots. So only one runs, until it waits for the model.
_turn = Lock()

# From the model as a bot and a sample's metadata, the arguments of that sample's `Score`.
_Play = Callable[[AskingBot, Mapping[str, Any]], dict[str, Any]]


@_inspect.task  # type: ignore[untyped-decorator]
def exam(
    game: str = "sit_near_you",
    seed: int = 0,
    size: int = SIZE,
    grades: Sequence[str] | None = None,
    schema: bool = False,
) -> Any:
    """The standard test. A sample is a position.

    Args:
        game: The game's id. Sit Near You has a test.
        seed: Each seed gives other positions.
        size: How many positions of each grade.
        grades: The names of the grades to take. By default, all.
        schema: Hold the model to a JSON schema of the legal answers, if its provider can.
    """
    found = exam_positions(game, seed=seed, size=size, grades=grades)
    positions = {(each.grade, row % size): each for row, each in enumerate(found)}

    def sit(model: AskingBot, sample: Mapping[str, Any]) -> dict[str, Any]:
        position = positions[sample["grade"], sample["number"]]
        marks, move = mark_position(model, position, sample["number"], seed)
        value = dict(zip(_MARKS, marks.tolist(), strict=True))
        return {"value": value, "answer": move, "metadata": {"counts": model._take_counts()}}

    samples = [
        _datasets.Sample(
            each.scene,
            target=max(each.values, key=each.values.__getitem__),
            id=f"{grade}-{number}",
            metadata={"grade": grade, "number": number, "posterior": each.posterior, "values": each.values},
        )
        for (grade, number), each in sorted(positions.items(), key=lambda item: item[0][1])
    ]  # the grades take turns, so that `--limit` leaves some of each
    return _inspect.Task(
        samples,
        solver=_solver(sit, schema, compact=False),
        scorer=figures(),
        metrics=[exam_figures(), fallbacks()],
        version=exam_part(game).VERSION,
    )


@_inspect.task  # type: ignore[untyped-decorator]
def match(
    game: str = "sit_near_you",
    field: str = "heuristic",
    games: int = 100,
    seed: int = 0,
    compact: bool = False,
    schema: bool = False,
    **options: Any,
) -> Any:
    """The model against a table of one bot. A sample is a round: a game in each seat.

    Args:
        game: The game's id.
        field: The bot in every other seat.
        games: How many in all, rounded up to whole rounds. At most 100,000.
        seed: Fixes the deals and the bots' randomness.
        compact: Send the compact prompt, to a model that was fine-tuned on it.
        schema: Hold the model to a JSON schema of the legal moves, if its provider can.
        **options: The game's own, such as `players`.
    """
    rules, games = make_game(game, **options), whole_number("games", games, 1, MAX_GAMES)
    rival = Entrant(field, rules.id)
    refuse_outside_series(rival.bot, "a match in Inspect")

    def contest_of(model: AskingBot | str) -> Contest:
        bots = [Entrant(model, rules.id, name="model"), rival.copy()]
        return Contest.of("match", rules, bots, games=games, seed=seed, records=True)

    def play(model: AskingBot, sample: Mapping[str, Any]) -> dict[str, Any]:
        contest = contest_of(model)
        outcome = contest.play_tables(contest.schedule.tables(np.array([sample["round"]])))
        result = score_match(contest, [outcome])
        if result.forfeits:
            raise InputError(result.forfeits[0]._warning())
        return {
            "value": {"win_share": result.win_share, "mean_return": result.mean_return},
            "metadata": {
                "counts": result.counts["model"],
                "ends": [outcome.scores.tolist(), outcome.shares.tolist()],
                "records": [json.loads(line) for line in outcome.records.splitlines()],
            },
        }

    table = f"{rules.title} against {rival.name}. {rules.notice}".strip()
    rounds = range(contest_of("random").schedule.deals)
    return _inspect.Task(
        [_datasets.Sample(table, id=number + 1, metadata={"round": number}) for number in rounds],
        solver=_solver(play, schema, compact),
        scorer=figures(),
        metrics=[match_figures(game, options), fallbacks()],
        version=rules.version,
    )


class _Model(AskingBot):
    """Inspect's model as a bot, in one sample's thread. It has the defaults of `llm:MODEL`."""

    def __init__(self, state: Any, generate: Any, schema: bool, compact: bool) -> None:
        super().__init__(2, "random", False, Style(json=True, explain=True, compact=compact))
        self._state, self._generate, self._schema = state, generate, schema

    def _expect(self, questions: Sequence[Question]) -> None:
        """One sample is too little to judge the model by. The metrics show how often it fell back."""

    def _answer_all(self, questions: Sequence[Question]) -> list[Answer]:
        return [self._answer(question, self._reply) for question in questions]

    def _reply(self, question: Question, prompt: str, attempt: int) -> Reply:
        self._state.messages = [_models.ChatMessageUser(content=prompt)]
        settings = {}
        if self._schema and question.schema:
            held = _models.ResponseSchema(name=question.kind, json_schema=question.schema, strict=True)
            settings["response_schema"] = held
        _turn.release()
        try:
            output = anyio.from_thread.run(lambda: self._generate(self._state, "none", **settings)).output
        finally:
            _turn.acquire()
        if output.stop_reason == "content_filter":
            raise Declined("the provider's filter declined the prompt")
        return Reply(output.completion, fault=cut_off(output.completion, output.stop_reason))


def _solver(play: _Play, schema: bool, compact: bool) -> Any:
    def in_turn(state: Any, generate: Any) -> dict[str, Any]:
        with _turn:
            return play(_Model(state, generate, schema, compact), state.metadata)

    async def solve(state: Any, generate: Any) -> Any:
        own_thread = anyio.CapacityLimiter(1)  # Inspect needs the shared ones, and these mostly wait
        state.store.set("score", await anyio.to_thread.run_sync(in_turn, state, generate, limiter=own_thread))
        return state

    return _solvers.solver(name="play")(lambda: solve)()


@_scorers.scorer(metrics=[])  # type: ignore[untyped-decorator]
def figures() -> Any:
    """A sample's own figures, which were worked out as it was played."""

    async def score(state: Any, target: Any) -> Any:
        if (played := state.store.get("score")) is None:
            return _scorers.Score.unscored(explanation="A limit stopped it before its end.")
        return _scorers.Score(**played)

    return score


@_scorers.metric  # type: ignore[untyped-decorator]
def exam_figures() -> Any:
    """Bits, accuracy and regret with their 95% intervals, and each grade's bits and regret."""

    def compute(samples: list[Any]) -> dict[str, float | None]:
        if not samples:
            return {}
        marks = np.array([[each.score.value[name] for name in _MARKS] for each in samples])
        grades = np.array([each.sample_metadata["grade"] for each in samples])
        entry = marked_entry("model", marks, grades, len(samples[0].sample_metadata["posterior"]))
        found: dict[str, float | None] = {}
        for name in _MARKS:
            found |= _ranged(name, getattr(entry.overall, name), getattr(entry.overall, f"{name}_interval"))
        for grade, score in entry.grades.items():
            found |= {f"{grade}_bits": score.bits, f"{grade}_regret": score.regret}
        return found

    return compute


@_scorers.metric(scores="unreduced")  # type: ignore[untyped-decorator]
def match_figures(game: str, options: dict[str, Any]) -> Any:
    """The win share and the mean return, with their 95% intervals."""
    rules = make_game(game, **options)
    # Only the seating matters here, and it is the same in every match.
    contest = Contest.of("match", rules, entrants(["random"] * 2, rules.id), games=1, seed=0)

    def compute(samples: list[Any]) -> dict[str, float | None]:
        if not samples:
            return {}
        rounds = defaultdict(list)  # a round's epochs share a deal, so together they are one unit of evidence
        for each in samples:
            rounds[each.sample_metadata["round"]].append(each.score.metadata["ends"])
        scores, shares = np.concatenate([np.mean(epochs, 0) for epochs in rounds.values()], 1)
        tables, games = contest.schedule.tables(np.array(list(rounds))), len(shares)
        outcome = Outcome(tables, scores, shares, np.full(games, NONE), np.full(games, ""), {})
        result = score_match(contest, [outcome])
        won = _ranged("win_share", result.win_share, result.interval)
        return won | _ranged("mean_return", result.mean_return, result.return_interval)

    return compute


@_scorers.metric(scores="unreduced")  # type: ignore[untyped-decorator]
def fallbacks() -> Any:
    """The shares of the choices that `random` made, and of the beliefs that were scored as equal chances."""

    def compute(samples: list[Any]) -> dict[str, float]:
        counts: Counter[str] = Counter()
        for each in samples:
            counts.update(each.score.metadata["counts"])
        asked = {"fallbacks": counts["decisions"] - counts["forced"], "belief_fallbacks": counts["beliefs"]}
        return {name: counts[name] / times for name, times in asked.items() if times}

    return compute


def _ranged(name: str, value: float, interval: Interval) -> dict[str, float | None]:
    return {name: value, f"{name}_low": interval[0], f"{name}_high": interval[1]}
