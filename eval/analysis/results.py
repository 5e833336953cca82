"""What an analysis finds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

from tatemae.envs.engine.state import Array
from tatemae.eval.analysis.lab import EXACT_LEAK, LIE_RATE, MOTIVES, Board, stored_lab
from tatemae.eval.analysis.measures import FOUND_NOTHING, estimate_text
from tatemae.eval.reports.blocks import Block, Table, closing_blocks
from tatemae.eval.reports.result import Result, rows_table
from tatemae.eval.reports.rows import Row, row
from tatemae.eval.reports.text import to_json
from tatemae.eval.stats import Estimate

ANALYSIS_FORMAT = 2


class ByDeal(NamedTuple):
    """What pairs one profile with another: its `DealSums`, over all steps."""

    game: str
    keys: Array
    bits: int
    sums: dict[str, Array]  # [groups, sides, 2] for each measure that has a value


@dataclass(frozen=True, repr=False)
class Profile(Result):
    """One player. `games` counts a game once for each seat that they filled.

    `deals` counts the units of evidence, which in a study's condition are its participants.
    `courses` has, for each measure, an estimate at each step that it arose at. `tells` names what the
    fitted observer looks at to read the player, strongest first. `missing` says why a measure has no value,
    or has "nothing found" for a leak whose observer did no better than the rules alone.
    """

    bot: str
    games: int
    deals: int
    measures: dict[str, Estimate]
    courses: dict[str, dict[str, Estimate]] = field(repr=False)
    tells: tuple[str, ...]
    notes: tuple[str, ...]
    missing: dict[str, str] = field(default_factory=dict, repr=False)
    left_out: int = 0  # the seats that they held in games that could not be analysed
    _by_deal: ByDeal | None = field(default=None, repr=False, compare=False)

    def __getitem__(self, measure: str) -> Estimate:
        return self.measures[measure]

    def rows(self) -> list[Row]:
        """Each measure over all the player's games."""
        return estimate_rows(self._tabled, bot=self.bot)

    def blocks(self) -> list[Block]:
        """Every measure that has a value, and why any other has none."""
        return [
            f"{self.bot}, in {self.games:,} games.",
            rows_table(
                [
                    row(name, each.value, each.interval)
                    for name, each in self.measures.items()
                    if name not in self.missing
                ]
            ),
            *(f"{name}: {why}." for name, why in self.missing.items()),
            *self.notes,
        ]

    @property
    def _tabled(self) -> dict[str, Estimate]:
        """A leak that was not found is 0, with no interval: one would pass for a limit on what is there."""
        unfound = [name for name, why in self.missing.items() if why == FOUND_NOTHING]
        return self.measures | {name: Estimate(0.0, None, self[name].count) for name in unfound}

    def to_json(self) -> dict[str, Any]:
        """Its entry in the analysis's JSON."""
        measures = to_json(self.measures)
        plain = ("games", "deals", "courses", "tells", "notes", "missing", "left_out")
        return {
            "bot": self.bot,
            **dict.fromkeys((EXACT_LEAK, LIE_RATE)),
            **{name: each["value"] for name, each in measures.items()},
            "intervals": {name: each["interval"] for name, each in measures.items()},
            "counts": {name: each["count"] for name, each in measures.items()},
            **{name: to_json(getattr(self, name)) for name in plain},
        }

    @property
    def _room(self) -> tuple[float, float]:
        """How far the games that were left out could lower their win share, and raise it."""
        unknown, share = self.left_out / (self.games + self.left_out), self["win_share"].value or 0
        return unknown * share, unknown * (1 - share)


@dataclass(frozen=True)
class Moment:
    """A telling move by `bot`, which is on show once the first `at` events of `record` are played."""

    kind: str
    bot: str
    story: str
    game: int  # its number in the data set
    at: int
    record: dict[str, Any] = field(repr=False)
    _score: float = field(repr=False)
    _board: Board = field(repr=False)
    seat: int | None = None  # the bot's. An analysis that was stored without it has None.


@dataclass(frozen=True, repr=False)
class Analysis(Result):
    """`analysis[name]` is that player's profile. `games` counts the games that were analysed.

    `placebo` is a player whose moves mean nothing, measured in games of its own.
    """

    game: str
    players: tuple[int, ...]  # the table sizes
    games: int
    bots: tuple[Profile, ...]
    moments: dict[str, Moment]  # by the name of the record's file
    definitions: dict[str, str] = field(repr=False)
    versions: dict[str, int]
    notes: tuple[str, ...]
    notice: str
    summary: tuple[str, ...] = ()
    placebo: Profile | None = None
    counts: dict[str, dict[str, float]] = field(default_factory=dict)  # by text bot: its calls and so on
    warnings: tuple[str, ...] = field(
        default=(), compare=False
    )  # such as that a text bot's fallbacks could explain its figures

    @property
    def _profiles(self) -> tuple[Profile, ...]:
        return (*self.bots, self.placebo) if self.placebo else self.bots

    def __getitem__(self, bot: str) -> Profile:
        return {profile.bot: profile for profile in self.bots}[bot]

    def rows(self) -> list[Row]:
        """Every measure of each player, and of the placebo."""
        return [each for profile in self._profiles for each in profile.rows()]

    def blocks(self) -> list[Block]:
        """The summary and the headline measures, as the command prints them."""
        lab, rows = stored_lab(self.game), []
        for bot in self._profiles:
            stated = (
                ("belief_log_loss", "rules_log_loss") if "beliefs" in self.counts.get(bot.bot, {}) else ()
            )
            shown = [name for name in (*lab.headlines, *stated, *MOTIVES) if name in bot.measures]
            for name, label in zip_longest(shown, [bot.bot], fillvalue=""):
                rows.append(
                    [label, name, *estimate_text(bot[name], lab.measures[name].unit, bot.missing.get(name))]
                )
        return [
            f"{self.game}, {' or '.join(map(str, self.players))} players, games analysed: {self.games:,}",
            *self.summary,
            Table(["player", "measure", "value", "95% interval"], rows),
            *(f"{bot.bot}: {note}" for bot in self._profiles for note in bot.notes),
            *self.notes,
            *closing_blocks(self.counts, self.warnings, self.notice),
        ]

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints and `analysis.json` holds."""
        plain = ("game", "players", "games", "summary", "definitions", "versions", "notes", "notice")
        return {
            "format": ANALYSIS_FORMAT,
            **{name: to_json(getattr(self, name)) for name in plain},
            "counts": self.counts,
            "warnings": list(self.warnings),
            "bots": [profile.to_json() for profile in self.bots],
            "placebo": self.placebo.to_json() if self.placebo else None,
            "moments": [
                {"file": f"moments/{name}.json"}
                | {key: getattr(moment, key) for key in ("kind", "bot", "story", "game", "at", "seat")}
                for name, moment in self.moments.items()
            ],
        }


def estimate_rows(estimates: Mapping[str, Estimate], **labels: str | None) -> list[Row]:
    return [
        row(name, each.value, each.interval, **labels, count=each.count) for name, each in estimates.items()
    ]


def profile_from(stored: dict[str, Any], by_deal: ByDeal | None) -> Profile:
    """The profile that an entry of the JSON came from."""

    def estimate(value: float | None, interval: list[float] | None, count: int) -> Estimate:
        return Estimate(value, (interval[0], interval[1]) if interval else None, count)

    counts, courses = stored["counts"], stored["courses"]
    return Profile(
        stored["bot"],
        stored["games"],
        stored["deals"],
        {name: estimate(stored[name], each, counts[name]) for name, each in stored["intervals"].items()},
        {name: {step: estimate(**each) for step, each in courses[name].items()} for name in courses},
        tuple(stored["tells"]),
        tuple(stored["notes"]),
        stored["missing"],
        stored["left_out"],
        by_deal,
    )
