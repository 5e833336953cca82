"""A study's records: each participant's scores, and the conditions compared with people as the unit."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from tatemae.agents.opponents.lessons import Records, located
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array
from tatemae.envs.errors import InputError, printable, whole_number
from tatemae.envs.files import Model, Whole, tidy_keys, validate, write_atomically
from tatemae.envs.records.reading import parse_record
from tatemae.envs.words import tidy
from tatemae.eval.analysis.digest import common_samples, tally
from tatemae.eval.analysis.lab import Lab, lab_for
from tatemae.eval.analysis.measures import Estimate, Measure, overall, with_interval
from tatemae.eval.analysis.results import Analysis
from tatemae.eval.analysis.run import Folder, analyze_records
from tatemae.eval.analysis.sources import RECORDS_A_TASK, Entry, Reading, record_files
from tatemae.eval.reports.text import to_json
from tatemae.eval.runner.claim import Kind, claim
from tatemae.eval.runner.provenance import provenance, python_call

STUDY_FORMAT = 1
POOLED = "participants"  # the one name that a condition's participants have in its own analysis
MAX_CONDITIONS = 16
_FOLDER = Kind("study's analysis", "conditions.json", ("conditions",), ("report.html",), planned=False)
_Name = Annotated[str, Field(min_length=1, max_length=200)]


class _Label(Model):
    """A record's key `study`."""

    name: _Name
    condition: _Name
    participant: _Name
    seat: Whole
    game: Whole


@dataclass(frozen=True)
class Participant:
    """One person's scores in a study."""

    pseudonym: str  # as in the records
    condition: str  # its name
    games: int  # that they finished
    measures: dict[str, float]  # their own mean of each measure whose case arose


@dataclass(frozen=True)
class StudyAnalysis:
    """A study's results. Each `Estimate` counts participants, and has an interval from two of them on."""

    name: str  # the study's
    game: str  # its id
    participants: tuple[Participant, ...]  # those who finished a game
    conditions: dict[str, dict[str, Estimate]]  # by condition and measure, the mean over participants
    differences: dict[tuple[str, str], dict[str, Estimate]]  # for each pair, the first less the second
    analyses: dict[str, Analysis] = field(repr=False)  # of each condition, with its participants pooled
    notes: tuple[str, ...]  # on the games that were left out
    notice: str  # what must be said wherever the game is presented

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints and `conditions.json` holds."""
        plain = ("name", "game", "participants", "conditions", "notes", "notice")
        return {
            "format": STUDY_FORMAT,
            **{name: to_json(getattr(self, name)) for name in plain},
            "differences": [
                {"first": first, "second": second, "measures": to_json(measures)}
                for (first, second), measures in self.differences.items()
            ],
            "analyses": {name: analysis.to_json() for name, analysis in self.analyses.items()},
        }


class _Condition(NamedTuple):
    game: Game
    entries: list[Entry]  # in which only the participant has a name
    pooled: list[dict[str, Any]]  # the same records, with `POOLED` for each pseudonym


def is_study(records: Folder) -> bool:
    """Whether the first record of a file or folder is from a study."""
    _, first = next(located(records, record_files), ("", None))
    return isinstance(first, Mapping) and bool(tidy_keys(first).get("study"))


def analyze_study(records: Records, *, out: Folder | None = None, **options: Any) -> StudyAnalysis:
    """Score each participant in a study's records, and compare its conditions.

    Args:
        records: The study's folder, a file of its records, or an iterable of them.
        out: A folder for the report, `conditions.json`, and each condition's own analysis.
        **options: Those of `analyze_records`, for each condition's own analysis.
    """
    left_out: Counter[str] = Counter()
    name, conditions = _read(records, left_out)
    scored = {label: list(_participants(label, each, left_out)) for label, each in sorted(conditions.items())}
    notes = tuple(f"{count:,} left out: {reason}." for reason, count in left_out.most_common())
    if not (scored := {label: people for label, people in scored.items() if people}):
        raise InputError(f"there is no finished game to analyse. {' '.join(notes)}")
    game = conditions[next(iter(scored))].game
    lab, shown = lab_for(game), os.fspath(records) if isinstance(records, str | os.PathLike) else ...
    options["command"] = options.get("command") or python_call("eval.analysis.analyze_study", shown)
    result = StudyAnalysis(
        name=name,
        game=game.id,
        participants=tuple(person for people in scored.values() for person in people),
        conditions={label: _contrast(lab, people) for label, people in scored.items()},
        differences={
            pair: _contrast(lab, *map(scored.__getitem__, pair)) for pair in combinations(scored, 2)
        },
        analyses={},
        notes=notes,
        notice=game.notice,
    )
    with claim(Path(out), _FOLDER) if out else nullcontext():
        analyses = {
            label: _analysis(conditions[label], out and Path(out) / f"condition-{number}", options)
            for number, label in enumerate(scored, 1)
        }
        result = replace(result, analyses=analyses)
        if out:
            from tatemae.eval.analysis.report import study_report  # matplotlib is slow to load

            page = study_report(result, game, provenance(options["command"], []))
            write_atomically(Path(out) / _FOLDER.file, json.dumps(result.to_json(), allow_nan=False) + "\n")
            write_atomically(Path(out) / "report.html", page + "\n")
    return result


def _read(records: Records, left_out: Counter[str]) -> tuple[str, dict[str, _Condition]]:
    """The study's name, and its records by condition."""
    name, conditions, assigned = None, dict[str, _Condition](), dict[str, str]()
    for number, (where, data) in enumerate(located(records, record_files)):
        try:
            record, game = parse_record(data)
            if not record.study:
                left_out["games from outside the study"] += 1
                continue
            label = validate(_Label, record.study, lambda path: ".".join(map(str, ("study", *path))))
            seat = whole_number("study.seat", label.seat, 0, game.players - 1)
            first = next(iter(conditions.values())).game if conditions else game
            if (name := name or label.name) != label.name or game.id != first.id:
                raise InputError(f'this is not a game of the study "{printable(name)}": analyse it apart')
            if assigned.setdefault(label.participant, label.condition) != label.condition:
                raise InputError(f"{printable(label.participant)} is in two conditions")
            condition = conditions.setdefault(label.condition, _Condition(game, [], []))
            if len(conditions) > MAX_CONDITIONS:
                raise InputError(f"the records have more than {MAX_CONDITIONS} conditions")
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        seats, names = range(game.players), record.names or [""] * game.players
        own = tuple(label.participant if other == seat else "" for other in seats)
        condition.entries.append(Entry(where, number, data, own, record.notes or []))
        condition.pooled.append(tidy_keys(data) | {"names": [*names[:seat], POOLED, *names[seat + 1 :]]})
    if name is None:
        raise InputError("none of the records is from a study")
    return name, conditions


def _participants(label: str, condition: _Condition, left_out: Counter[str]) -> Iterator[Participant]:
    lab, reading = lab_for(condition.game), Reading(condition.game)
    totals: dict[str, Array] = defaultdict(lambda: np.zeros((1, lab.cells, 2)))
    games: Counter[str] = Counter()
    for start in range(0, len(condition.entries), RECORDS_A_TASK):
        haul = reading.fetch(condition.entries[start : start + RECORDS_A_TASK])
        left_out.update(haul.left_out)
        for decisions in haul.tables:
            games.update(decisions.names.ravel().tolist())
            samples = {**lab.study(decisions).samples, **common_samples(decisions)}
            for name, (_, sums) in tally(decisions, samples).items():
                totals[name] += sums.sum(0)
    plain = [each for each in lab.measures.values() if each.sides == 1 and not each.course_only]
    for name in sorted(filter(None, totals)):
        sums_of = {each.name: overall(each, totals[name][:, lab.places[each.name]]).ravel() for each in plain}
        means = {measure: float(total / count) for measure, (total, count) in sums_of.items() if count}
        yield Participant(name, label, games[name], means)


def _contrast(lab: Lab, *groups: list[Participant]) -> dict[str, Estimate]:
    """For each measure, one group's mean over its participants, or that less a second group's."""
    found = {}
    for name, measure in lab.measures.items():
        values = [
            np.array([each.measures[name] for each in group if name in each.measures]) for group in groups
        ]
        if all(map(len, values)):
            found[name] = _estimate(measure, values)
    return found


def _estimate(measure: Measure, values: list[Array]) -> Estimate:
    value = float(values[0].mean() - sum(each.mean() for each in values[1:]))
    count, fewest = sum(map(len, values)), min(map(len, values))
    if fewest < 2:
        return Estimate(value, None, count)
    influence = np.concatenate(
        [(each - each.mean()) / np.sqrt(len(each) * (len(each) - 1)) for each in values]
    )
    reach = measure.bounds[1] - measure.bounds[0]
    return with_interval(
        measure, value, influence, fewest, count, (-reach, reach) if values[1:] else measure.bounds
    )


def _analysis(condition: _Condition, out: Folder | None, options: dict[str, Any]) -> Analysis:
    """A bot's policy is for the conditions that it plays in."""
    present = {tidy(name) for record in condition.pooled for name in record["names"]}
    policies = {name: bot for name, bot in (options.get("policies") or {}).items() if tidy(name) in present}
    others = {key: value for key, value in options.items() if key != "policies"}
    return analyze_records(condition.pooled, out=out, policies=policies, **others)
