"""The difference between two players, or one player in two conditions, paired by deal."""

from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any

import numpy as np

from tatemae.envs.engine.state import Array
from tatemae.envs.errors import InputError, one_of, printable
from tatemae.envs.words import tidy
from tatemae.eval.analysis.folder import load_analysis
from tatemae.eval.analysis.lab import stored_lab
from tatemae.eval.analysis.measures import DealSums, Measure, estimate_text, stretched, with_interval
from tatemae.eval.analysis.results import Analysis, ByDeal, Profile, estimate_rows
from tatemae.eval.reports.blocks import Block, Table, closing_blocks
from tatemae.eval.reports.result import Result, rows_table
from tatemae.eval.reports.rows import Row, row
from tatemae.eval.stats import DIFFERENCES, Estimate, Linearised, linearised


class Differences(Result, dict[str, Estimate]):
    """A dict of one player's measures less another's."""

    def rows(self) -> list[Row]:
        """The difference in each measure."""
        return estimate_rows(self)

    def blocks(self) -> list[Block]:
        """The differences as a table."""
        rows = [row(name, each.value, each.interval) for name, each in self.items()]
        return [rows_table(rows, f"The first player less the second, in {len(self)} measures.")]


def compare(first: Profile, second: Profile) -> Differences:
    """For each measure that both have a value of, the first's less the second's, with a 95% interval.

    The profiles may come from one analysis or from two. The luck of the deals that they share is paired.

    Args:
        first: A player's profile, such as `analysis[name]`.
        second: Another, of the same game.
    """
    one, other = _by_deal(first), _by_deal(second)
    if one.game != other.game:
        raise InputError(f"players of {one.game} and of {other.game} cannot be compared")
    measures = stored_lab(one.game).measures
    found = {
        name: _difference(measures[name], one, other, first[name].count + second[name].count)
        for name in measures
        if name in one.sums and name in other.sums
    }
    if "win_share" in found:
        (down, up), (other_down, other_up) = first._room, second._room
        found["win_share"] = stretched(found["win_share"], down + other_up, up + other_down, DIFFERENCES)
    return Differences(found)


def _by_deal(profile: Profile) -> ByDeal:
    if not isinstance(profile, Profile):
        raise InputError(
            f"compare takes two profiles, such as analysis[name], not a {type(profile).__name__}"
        )
    if profile._by_deal is None:
        raise InputError(f"the analysis of {profile.bot} has no deals.parquet to pair by: run it again")
    return profile._by_deal


def _difference(measure: Measure, one: ByDeal, other: ByDeal, count: int) -> Estimate:
    bits, value, deals = min(one.bits, other.bits), 0.0, inf
    paired = DealSums(one.keys[:0], np.zeros(0), bits)
    for sign, each in ((1, one), (-1, other)):
        sums: Array = each.sums[measure.name].astype(np.float64)
        if (found := linearised(sums, measure.ratio)) is None:
            return Estimate(None, None, count)
        paired.add(each.keys, sign * found.influence)
        value, deals = value + sign * found.value, min(deals, found.units)
    return with_interval(
        measure, Linearised(value, paired.sums, int(deals)), count, measure.difference_bounds
    )


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """Two stored players side by side."""

    labels: tuple[str, str]
    profiles: tuple[Profile, Profile]
    differences: dict[str, Estimate]
    notes: tuple[str, ...]
    analysis: Analysis  # the first one's

    def rows(self) -> list[Row]:
        """Each player's measures, and then the first's `less` the second's."""
        rows = []
        for label, profile in zip(self.labels, self.profiles, strict=True):
            rows += estimate_rows({name: profile[name] for name in self.differences}, bot=label, less=None)
        return rows + estimate_rows(self.differences, bot=self.labels[0], less=self.labels[1])

    def blocks(self) -> list[Block]:
        measures, rows = stored_lab(self.analysis.game).measures, []
        for name, difference in self.differences.items():
            values = (
                estimate_text(each[name], measures[name].unit, each.missing.get(name))[0]
                for each in self.profiles
            )
            rows.append([name, *values, *estimate_text(difference, measures[name].unit)])
        table = Table(["measure", *self.labels, "difference", "95% interval"], rows)
        return [table, *closing_blocks({}, self.notes, self.analysis.notice)]

    def to_json(self) -> dict[str, Any]:
        first, second = self.profiles
        rows = {
            name: {"first": first[name].value, "second": second[name].value, "difference": each.value}
            | {"interval": each.interval}
            for name, each in self.differences.items()
        }
        return {"first": self.labels[0], "second": self.labels[1], "measures": rows, "notes": self.notes}


def compare_stored(folder: Path, other: Path | None, players: list[str], measures: list[str]) -> Comparison:
    """Two players of one folder, or one of each. With no names, there must be no others to choose."""
    folders = [folder, other] if other else [folder]
    found = [load_analysis(each) for each in folders]
    known = [bot.bot for each in found for bot in each.bots]
    names = players * 2 if other and len(players) == 1 else players or known
    if len(names) != 2:
        choices = printable(", ".join(dict.fromkeys(known)), 300)
        raise InputError(f"name the two players to compare with --player (use {choices})")
    first, second = _named(found[0], folder, names[0]), _named(found[-1], folders[-1], names[1])
    if not (differences := compare(first, second)):
        raise InputError("there are too few deals for any measure to have a value for both")
    for name in measures:
        one_of("measure", name, differences)
    notes = [warning for each in found for warning in each.warnings]
    if found[0].versions != found[-1].versions:
        notes.append("The two used different versions of the observers.")
    return Comparison(
        (f"{first.bot} in {folder}", f"{second.bot} in {other}") if other else (first.bot, second.bot),
        (first, second),
        {name: differences[name] for name in measures or differences},
        tuple(dict.fromkeys(notes)),
        found[0],
    )


def _named(analysis: Analysis, folder: Path, name: str) -> Profile:
    for spelling in (str, tidy):
        for profile in analysis._profiles:
            if spelling(profile.bot) == spelling(name):
                return profile
    known = printable(", ".join(profile.bot for profile in analysis._profiles), 300)
    raise InputError(f'{folder} has no player "{printable(name)}" (use {known})')
