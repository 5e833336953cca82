"""A study's records: each participant's scores, and the conditions compared with people as the unit."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, get_args

import numpy as np
from pydantic import Field

from tatemae.envs.engine.state import Array
from tatemae.envs.errors import InputError, printable, whole_number
from tatemae.envs.files import Model, Whole, tidy_keys, validate, write_atomically
from tatemae.envs.records.finding import Records, find_records
from tatemae.envs.records.record_set import (
    RecordedGame,
    RecordSet,
    batched,
    by_name,
    left_out_notes,
    open_records,
)
from tatemae.envs.records.repeats import key_of
from tatemae.envs.words import without_path
from tatemae.eval.analysis.lab import Lab, lab_for, stored_lab
from tatemae.eval.analysis.measures import Measure, figure_text, stretched, with_interval
from tatemae.eval.analysis.recorded import Recorded
from tatemae.eval.analysis.results import Analysis, estimate_rows
from tatemae.eval.analysis.run import Folder, analyze_records
from tatemae.eval.analysis.study_folder import (
    REPORT,
    STUDY,
    WRITING,
    Status,
    add_lines,
    delete_conditions,
    enrolments,
    studies_at,
    tracking_reports,
)
from tatemae.eval.analysis.tally import common_samples, sums_by_deal
from tatemae.eval.reports.blocks import Block, Table, closing_blocks
from tatemae.eval.reports.result import Result
from tatemae.eval.reports.rows import Row, row
from tatemae.eval.reports.text import number, to_json
from tatemae.eval.runner.claim import claim, stored_plan
from tatemae.eval.runner.provenance import provenance, python_call
from tatemae.eval.stats import DIFFERENCES, SHARES, Estimate, Linearised

STUDY_FORMAT = 1
POOLED = "participants"  # the one name that a condition's participants have in its own analysis
MAX_CONDITIONS = 16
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


@dataclass(frozen=True, repr=False)
class StudyAnalysis(Result):
    """A study's results. Each `Estimate` counts participants, and has an interval from two of them on."""

    name: str  # the study's
    game: str  # its id
    participants: tuple[Participant, ...]  # those who finished a game
    conditions: dict[str, dict[str, Estimate]]  # by condition and measure, the mean over participants
    differences: dict[tuple[str, str], dict[str, Estimate]]  # for each pair, the first less the second
    analyses: dict[str, Analysis] = field(repr=False)  # of each condition, with its participants pooled
    notes: tuple[str, ...]  # on the games that were left out
    notice: str  # what must be said wherever the game is presented
    # By condition, how many who consented have each status. It is empty without the study's own folder.
    turnout: dict[str, dict[str, int]] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()  # whatever changes the meaning of a condition's own analysis

    def turnout_blocks(self) -> list[Block]:
        """Who stayed and who left, which can differ by condition and so bias a comparison."""
        if not self.turnout:
            return ["Only the study's own folder says who withdrew or ran out of time."]
        rows = [
            [name, *map(number, (sum(own.values()), *own.values()))] for name, own in self.turnout.items()
        ]
        return [Table(["condition", "consented", *get_args(Status)], rows)]

    def rows(self) -> list[Row]:
        """Each `condition`'s means, one's `less` another's, each `participant`'s own, and the turnout."""
        rows = []
        for condition, estimates in self.conditions.items():
            rows += estimate_rows(estimates, condition=condition, less=None, participant=None)
        for (first, second), estimates in self.differences.items():
            rows += estimate_rows(estimates, condition=first, less=second)
        for person in self.participants:
            labels = {"condition": person.condition, "participant": person.pseudonym}
            rows += [row(measure, value, **labels) for measure, value in person.measures.items()]
        for condition, counts in self.turnout.items():
            rows += [row(f"turnout_{status}", count, condition=condition) for status, count in counts.items()]
        return rows

    def blocks(self) -> list[Block]:
        """The headline measures of each condition and each difference, as the command prints them."""
        lab, counts = stored_lab(self.game), Counter(each.condition for each in self.participants)
        pairs = {f"{first} less {second}": each for (first, second), each in self.differences.items()}
        rows = [
            ["" if place else name, measure.name, *figure_text(estimates[measure.name], measure.unit)]
            for name, estimates in (*self.conditions.items(), *pairs.items())
            for place, measure in enumerate(lab.of_people(estimates))
        ]
        people = ", ".join(f"{count:,} in {name}" for name, count in counts.items())
        caption = f"{self.name}, {self.game}. Participants: {people}"
        table = Table(["condition", "measure", "value", "95% interval"], rows, caption)
        return [table, *self.turnout_blocks(), *self.notes, *closing_blocks({}, self.warnings, self.notice)]

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints and `conditions.json` holds."""
        plain = ("name", "game", "participants", "conditions", "turnout", "notes", "warnings", "notice")
        return {
            "format": STUDY_FORMAT,
            **{name: to_json(getattr(self, name)) for name in plain},
            "differences": [
                {"first": first, "second": second, "measures": to_json(measures)}
                for (first, second), measures in self.differences.items()
            ],
            "analyses": {name: analysis.to_json() for name, analysis in self.analyses.items()},
        }


def is_study(records: Folder) -> bool:
    """Whether the first record of a file or folder is from a study."""
    first = next(find_records(records), None)
    return bool(first and isinstance(first.data, Mapping) and tidy_keys(first.data).get("study"))


def analyze_study(records: Records, *, out: Folder | None = None, **options: Any) -> StudyAnalysis:
    """Score each participant in a study's records, and compare its conditions.

    Args:
        records: The study's folder, a file of its records, or an iterable of them.
        out: A folder for the report, `conditions.json`, and each condition's own analysis.
        **options: Those of `analyze_records`, for each condition's own analysis.
    """
    with tracking_reports(records, out):
        return _analyse(records, Path(out) if out else None, options)


def _analyse(records: Records, out: Path | None, options: dict[str, Any]) -> StudyAnalysis:
    wanted: dict[str, Any] = {key: options.get(key) for key in ("game", "players", "progress")}
    found = open_records(records, spellings=by_name(options.get("policies")), **wanted)
    left_out = found.left_out.copy()
    name, assigned = _check(found, left_out)
    conditions = [_Condition(found, label, assigned, left_out) for label in sorted(set(assigned.values()))]
    notes = left_out_notes(left_out) + found.notes
    if not (scored := {each.name: each for each in conditions if each.participants}):
        raise InputError(f"there is no finished game to analyse. {' '.join(notes)}")
    game = next(iter(scored.values())).one_game()
    lab, shown = lab_for(game), os.fspath(records) if isinstance(records, str | os.PathLike) else ...
    options["command"] = options.get("command") or python_call("eval.analysis.analyze_study", shown)
    result = StudyAnalysis(
        name=name,
        game=game.id,
        participants=tuple(person for each in scored.values() for person in each.participants),
        conditions={label: _contrast(lab, each) for label, each in scored.items()},
        differences={
            pair: _contrast(lab, *map(scored.__getitem__, pair)) for pair in combinations(scored, 2)
        },
        analyses={},
        notes=notes,
        notice=game.notice,
        turnout=_turnout(records, found),
    )
    policies = {without_path(name): bot for name, bot in by_name(options.get("policies")).items()}
    if absent := [name for name in policies if not any(name in each.names for each in scored.values())]:
        raise InputError(f'no game of the study has the name "{printable(absent[0])}"')
    with claim(out, REPORT) if out else nullcontext():
        if out:
            add_lines(out / WRITING, [each.pseudonym for each in result.participants])
        for place, (label, games) in enumerate(scored.items(), 1):
            options["policies"] = {name: bot for name, bot in policies.items() if name in games.names}
            result.analyses[label] = analyze_records(games, out=out and out / f"condition-{place}", **options)
        said = (f"{label}: {each}" for label, own in result.analyses.items() for each in own.warnings)
        result = replace(result, warnings=tuple(said))
        if out:
            from tatemae.eval.analysis.report import study_report  # matplotlib is slow to load

            page = study_report(result, game, provenance(options["command"], []))
            write_atomically(out / REPORT.file, json.dumps(result.to_json(), allow_nan=False) + "\n")
            write_atomically(out / "report.html", page + "\n")
            delete_conditions(out, len(scored))
            (out / WRITING).unlink()
    return result


def _turnout(source: Records, records: RecordSet) -> dict[str, dict[str, int]]:
    """A single file of a study's games does not say how far everyone got."""
    studies = studies_at(source) if isinstance(source, str | os.PathLike) and Path(source).is_dir() else []
    if len(studies) != 1 or not (plan := stored_plan(studies[0], STUDY)):
        return {}
    done = Counter(_label(each).participant for each in records if each.study and not each.unfinished)
    counts = Counter(
        (each.condition, each.status(plan["games"] - done[each.pseudonym], plan["minutes"]))
        for each in enrolments(studies[0])
    )
    names = sorted(each["name"] for each in plan["conditions"])
    return {name: {status: counts[name, status] for status in get_args(Status)} for name in names}


def _label(each: RecordedGame) -> _Label:
    try:
        label = validate(_Label, each.study, lambda path: ".".join(map(str, ("study", *path))))
        whole_number("study.seat", label.seat, 0, each.game.players - 1)
    except InputError as error:
        raise InputError(f"{each.where}: {error}") from None
    return label


def _check(records: RecordSet, left_out: Counter[str]) -> tuple[str, dict[str, str]]:
    """The study's name, and each participant's condition."""
    first, assigned = None, dict[str, str]()
    for each in records:
        if not each.study:
            left_out["games from outside the study"] += 1
            continue
        label = _label(each)
        name, game = first = first or (label.name, each.game.id)
        if (label.name, each.game.id) != (name, game):
            raise InputError(
                f'{each.where}: this is not a game of the study "{printable(name)}": analyse it apart'
            )
        if assigned.setdefault(label.participant, label.condition) != label.condition:
            raise InputError(f"{each.where}: {printable(label.participant)} is in two conditions")
    if first is None:
        raise InputError("none of the records is from a study")
    if len(set(assigned.values())) > MAX_CONDITIONS:
        raise InputError(f"the records have more than {MAX_CONDITIONS} conditions")
    return first[0], assigned


class _Condition(RecordSet):
    """One condition's games, in which each person is named `POOLED` and takes the place of the deal."""

    unit = "participant"

    def __init__(self, study: RecordSet, name: str, assigned: dict[str, str], left_out: Counter[str]) -> None:
        super().__init__(_pooled(study, name))
        self.name = name
        pseudonyms = {key_of(each): each for each in sorted(assigned) if assigned[each] == name}
        self.participants = _participants(self, pseudonyms, left_out)

    @cached_property
    def room(self) -> tuple[float, float]:
        """How far the games that were left out could lower the mean win share, and raise it."""
        begun = Counter(each.deal for each in self)
        won, unknown = 0.0, float(len(begun))
        for person in self.participants:
            counted = person.games / begun[key_of(person.pseudonym)]
            won, unknown = won + counted * person.measures["win_share"], unknown - counted
        mean = fmean(person.measures["win_share"] for person in self.participants)
        return mean - won / len(begun), (won + unknown) / len(begun) - mean


def _pooled(study: RecordSet, condition: str) -> Iterator[RecordedGame]:
    labelled = ((each, _label(each)) for each in study if each.study)
    own = ((each, label) for each, label in labelled if label.condition == condition)
    for place, (each, label) in enumerate(own):
        names = [f"{name}'" if name == POOLED else without_path(name) for name in each.names]
        names[label.seat] = POOLED
        yield each._replace(number=place, names=tuple(names), deal=key_of(label.participant))


def _participants(games: _Condition, pseudonyms: dict[int, str], left_out: Counter[str]) -> list[Participant]:
    """Those who finished a game, with their own mean of each plain measure whose case arose."""
    lab, totals = lab_for(games.one_game()), dict[int, Array]()
    for batch in map(Recorded.fetch, batched(games)):
        left_out.update(batch.left_out)
        for decisions in batch.tables:
            samples = {**lab.observe(decisions).samples, **common_samples(decisions)}
            keys, sums = sums_by_deal(decisions, samples)[POOLED]
            for key, own in zip(keys.tolist(), sums.astype(np.float64), strict=True):
                totals[key] = totals.get(key, 0) + own
    plain = [each.name for each in lab.measures.values() if each.sides == 1 and not each.course_only]
    found = []
    for key in filter(totals.__contains__, pseudonyms):
        by_measure = {name: totals[key][lab.places[name]].sum(0).tolist() for name in plain}
        means = {name: total / count for name, (total, count) in by_measure.items() if count}
        found.append(Participant(pseudonyms[key], games.name, round(by_measure["win_share"][1]), means))
    return found


def _contrast(lab: Lab, *groups: _Condition) -> dict[str, Estimate]:
    """For each measure, one group's mean over its participants, or that less a second group's."""
    found = {}
    for name, measure in lab.measures.items():
        values = [
            np.array([each.measures[name] for each in group.participants if name in each.measures])
            for group in groups
        ]
        if all(map(len, values)):
            found[name] = _estimate(measure, values)
    # Losers tend to leave, so the interval allows for any end to the games that were left.
    (down, up), bounds = groups[0].room, SHARES
    if groups[1:]:
        down, up, bounds = down + groups[1].room[1], up + groups[1].room[0], DIFFERENCES
    return found | {"win_share": stretched(found["win_share"], down, up, bounds)}


def _estimate(measure: Measure, values: list[Array]) -> Estimate:
    value = float(values[0].mean() - sum(each.mean() for each in values[1:]))
    count, fewest = sum(map(len, values)), min(map(len, values))
    if fewest < 2:
        return Estimate(value, None, count)
    influence = np.concatenate(
        [(each - each.mean()) / np.sqrt(len(each) * (len(each) - 1)) for each in values]
    )
    bounds = measure.difference_bounds if values[1:] else measure.bounds
    return with_interval(measure, Linearised(value, influence, fewest), count, bounds)
