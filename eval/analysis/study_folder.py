"""What a study's server and its analysis share: who consented, and which reports hold whose games."""

import json
import logging
import shutil
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from tatemae.envs.errors import InputError
from tatemae.envs.files import Model, Whole, validate, write_atomically
from tatemae.envs.records.reading import read_records
from tatemae.eval.runner.claim import Kind, claim
from tatemae.migrations.studies import upgraded_participant

STUDY = Kind("study", "study.plan", ("game", "conditions"), ("participants",), format=2, alone=True)
REPORT = Kind("study's analysis", "conditions.json", ("conditions",), ("report.html",), planned=False)
PEOPLE = "participants"  # in a study's folder, a file for each
REPORTS = ".reports"  # in a study's folder, a line for each report that was written outside it
INCLUDED = ".included"  # in a report's folder, a line for each pseudonym whose games it may hold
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


def note_report(study: Path, report: Path, pseudonyms: Iterable[str]) -> None:
    """Say whose games a report is about to hold, so that a withdrawal finds them."""
    _add_lines(report / INCLUDED, pseudonyms)
    if not report.resolve().is_relative_to(study.resolve()):
        with suppress(OSError):  # nobody can withdraw from a folder that cannot be written
            _add_lines(study / REPORTS, [str(report.resolve())])


def delete_reports(study: Path, withdrawn: Collection[str]) -> None:
    """Delete each report that holds the games of one of these people, or does not say whose it holds.

    A report that is being written is left to its analysis, which calls this when it ends.
    """
    inside = {file.parent for name in (INCLUDED, REPORT.file) for file in study.rglob(name)}
    outside = {Path(line) for line in _lines(study / REPORTS) if (Path(line) / INCLUDED).exists()}
    for report in inside | outside:
        if set(withdrawn) & set(_lines(report / INCLUDED) or withdrawn):
            with suppress(InputError), claim(report, REPORT):
                _delete(report)


def delete_conditions(report: Path, kept: int = 0) -> None:
    """Delete the conditions' own analyses, after the first few."""
    for folder in report.glob("condition-*"):
        if (number := folder.name.removeprefix("condition-")).isdecimal() and int(number) > kept:
            shutil.rmtree(folder)


def _delete(report: Path) -> None:
    why = "A participant withdrew, so the report was deleted. Analyse the study again for a new one."
    delete_conditions(report)
    for name in (*REPORT.outputs, REPORT.file, INCLUDED):
        (report / name).unlink(missing_ok=True)
    write_atomically(report / DELETED, why + "\n")
    logging.getLogger(__name__).warning("%s: %s", report, why)


def _lines(file: Path) -> list[str]:
    return file.read_text(encoding="utf-8").splitlines() if file.exists() else []


def _add_lines(file: Path, lines: Iterable[str]) -> None:
    write_atomically(file, "".join(f"{line}\n" for line in sorted({*_lines(file), *lines})), private=True)
