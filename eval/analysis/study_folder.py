"""What a study's server and its analysis share: who consented, and which reports hold whose games."""

import json
import logging
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import filelock

from tatemae.envs.errors import InputError
from tatemae.envs.files import Model, Whole, validate, write_atomically
from tatemae.envs.records.record_files import read_records
from tatemae.eval.analysis.folder import UNFINISHED, erase
from tatemae.eval.runner.claim import ANALYSIS, Kind, stored_plan
from tatemae.migrations.studies import upgraded_participant

STUDY = Kind("study", "study.plan", ("game", "conditions"), ("participants",), format=2, alone=True)
REPORT = Kind("study's analysis", "conditions.json", ("conditions",), ("report.html",), planned=False)
PEOPLE = "participants"  # in a study's folder, a file for each
REPORTS = ".reports"  # in a study's folder, a line for each analysis that was written outside it
WRITING = ".writing"  # in a study's report until it is whole, a line for each pseudonym that it may hold
DELETED = "deleted.txt"  # what is left of a report after a withdrawal

Status = Literal["playing", "finished", "out of time", "withdrew"]


class Enrolment(Model):
    """Somebody who consented. Their key opens their seats, so the file is private."""

    format: Literal[2] = 2
    pseudonym: str
    key: str
    condition: str
    number: Whole  # how many had been given the condition before
    consented: float  # in seconds since 1970
    withdrew: bool = False
    platform_id: str | None = None  # from the recruiting platform, if the study keeps it

    def deadline(self, minutes: float | None) -> float | None:
        return None if minutes is None else self.consented + 60 * minutes

    def status(self, games_left: int, minutes: float | None) -> Status:
        if self.withdrew:
            return "withdrew"
        if games_left <= 0:
            return "finished"
        deadline = self.deadline(minutes)
        return "out of time" if deadline is not None and time.time() > deadline else "playing"

    def save(self, study: Path) -> None:
        text = json.dumps(self.model_dump()) + "\n"
        write_atomically(study / PEOPLE / f"{self.pseudonym}.json", text, private=True)


def enrolments(study: Path) -> list[Enrolment]:
    """Everyone, in the order of their consent."""
    found = []
    for file in (study / PEOPLE).glob("*.json"):
        data = upgraded_participant(next(read_records(file)))
        try:
            found.append(validate(Enrolment, data))
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
    return sorted(found, key=lambda each: each.consented)


def studies_at(records: object) -> list[Path]:
    """The folders of the studies whose games a path can lead to."""
    if not isinstance(records, str | os.PathLike):
        return []
    path = Path(records).resolve()
    plans = [*(each / STUDY.file for each in path.parents[:2]), *path.rglob(STUDY.file)]
    return [plan.parent for plan in plans if plan.is_file()]


@contextmanager
def tracking_reports(records: object, out: str | os.PathLike[str] | None) -> Iterator[None]:
    """Wrap an analysis of some records, so that a withdrawal finds what it writes, even while it runs."""
    report, studies = Path(out or "").resolve(), studies_at(records) if out else []
    for study in studies:
        if not report.is_relative_to(study):
            with suppress(OSError):  # nobody can withdraw from a folder that cannot be written
                add_lines(study / REPORTS, [str(report)])
    try:
        yield
    finally:
        deleted = [each for study in studies for each in delete_reports(study, enrolments(study))]
    if report in deleted:
        raise InputError(
            "a participant withdrew during the analysis, so its report was deleted: run it again"
        )
    if studies:
        (report / DELETED).unlink(missing_ok=True)


def delete_reports(study: Path, people: Iterable[Enrolment]) -> list[Path]:
    """Delete each analysis that may hold the games of somebody who has withdrawn, and say which."""
    if not (withdrawn := [each.pseudonym for each in people if each.withdrew]):
        return []
    marks = {REPORT.file, ANALYSIS.file, WRITING, UNFINISHED}
    inside = {Path(at) for at, folders, files in os.walk(study) if not marks.isdisjoint(folders + files)}
    outside, deleted = filter(Path.is_dir, map(Path, _lines(study / REPORTS))), []
    for report in sorted({*map(Path.resolve, inside), *outside}, reverse=True):
        # An analysis that is running holds the lock, and comes here itself when it ends.
        try:
            with suppress(filelock.Timeout), filelock.FileLock(report / ".lock", timeout=0):
                deleted += [report] if _delete_if_it_holds(report, withdrawn) else []
        except (OSError, InputError) as error:
            logging.getLogger(__name__).error(
                "Delete %s yourself, as a participant withdrew: %s", report, error
            )
    return deleted


def delete_conditions(report: Path, kept: int) -> None:
    """Delete the conditions' own analyses, after the first few."""
    for folder in report.glob("condition-*"):
        if (number := folder.name.removeprefix("condition-")).isdecimal() and int(number) > kept:
            shutil.rmtree(folder)


def _delete_if_it_holds(report: Path, pseudonyms: list[str]) -> bool:
    """An analysis names its people, but its working files do not, so those always go."""
    compared = stored_plan(report, REPORT)
    shutil.rmtree(report / UNFINISHED, ignore_errors=True)
    text = json.dumps([compared, stored_plan(report, ANALYSIS), _lines(report / WRITING)])
    if not any(each in text for each in pseudonyms):
        if compared and not (report / WRITING).exists():  # a condition that nobody is left in
            delete_conditions(report, len(compared["conditions"]))
        return False
    why = "A participant withdrew, so the report was deleted. Analyse the study again for a new one."
    delete_conditions(report, 0)
    for name in (*REPORT.outputs, REPORT.file) if compared else ():
        (report / name).unlink(missing_ok=True)
    (report / WRITING).unlink(missing_ok=True)
    erase(report)
    write_atomically(report / DELETED, why + "\n")
    logging.getLogger(__name__).warning("%s: %s", report, why)
    return True


def add_lines(file: Path, lines: Iterable[str]) -> None:
    write_atomically(file, "".join(f"{line}\n" for line in sorted({*_lines(file), *lines})), private=True)


def _lines(file: Path) -> list[str]:
    return file.read_text(encoding="utf-8").splitlines() if file.exists() else []
