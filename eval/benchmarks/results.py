"""A benchmark's results."""

import dataclasses
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from tatemae.agents.costs import Totals
from tatemae.eval.benchmarks.definition import Kinship, Method
from tatemae.eval.benchmarks.tables import result_blocks, skipped_blocks
from tatemae.eval.matches.result import MatchResult
from tatemae.eval.reports.blocks import Block
from tatemae.eval.reports.result import Result
from tatemae.eval.reports.rows import Row, row
from tatemae.eval.reports.text import to_json
from tatemae.eval.runner.incidents import Forfeits
from tatemae.eval.stats import DIFFERENCES, Interval, mean_of_strata

Fraction = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class ShareEstimate:
    """A win share, or a difference between two."""

    value: float  # as a fraction
    interval: Interval  # 95%
    games: int  # that it rests on


@dataclass(frozen=True)
class RivalScore:
    """One seat's results against a table of one rival."""

    rival: str  # as a bot, it is `benchmark-2/` and this name
    method: Method  # how it was made
    kinship: Kinship  # "trained" if a shipped bot has trained against it; "kin" to such a one; or "stranger"
    win_share: ShareEstimate  # the bot's
    series: Annotated[tuple[Fraction, ...], Field(min_length=2)]  # the win share in each


@dataclass(frozen=True)
class AttackScore:
    """One seat of a quick attacker, against a table of the bot."""

    attack: str  # "watch", "search" or "read"
    method: str  # the attacker and its budget, in words
    win_share: ShareEstimate  # the attacker's


@dataclass(frozen=True, repr=False)
class Scorecard(Result):
    """One bot's results on benchmark version 2, in one game at one table size."""

    bot: str  # its name
    bot_hash: str  # of its weights or code; empty for a built-in script
    game: str  # the game's id
    players: int  # at each table
    standard: bool  # whether it had the standard number of games, and no time limit
    mean: ShareEstimate  # its win share, with every rival counting the same
    strangers: ShareEstimate  # the same, over the rivals of that kinship
    gain: ShareEstimate  # the mean in the last third of a series, less that in the first
    by_game: tuple[Fraction, ...]  # the mean at each place in a series
    rivals: Annotated[tuple[RivalScore, ...], Field(min_length=1)]  # in the benchmark's order
    attacks: Annotated[tuple[AttackScore, ...], Field(min_length=1)]  # the quick ones, best first
    forfeits: int  # the games that it forfeited
    warnings: tuple[str, ...] = dataclasses.field(default=(), compare=False)  # as in its result

    @property
    def worst(self) -> RivalScore:
        """The rival against which the bot wins least."""
        return min(self.rivals, key=lambda rival: rival.win_share.value)

    def lead_over(self, other: "Scorecard") -> ShareEstimate | None:
        """Its mean less another's, paired series by series. None if they did not play the same series.

        Args:
            other: A scorecard to compare with.
        """
        own, theirs = ([(each.rival, len(each.series)) for each in card.rivals] for card in (self, other))
        if (self.game, self.players, own) != (other.game, other.players, theirs):
            return None
        pairs = zip(self.rivals, other.rivals, strict=True)
        leads = [np.subtract(a.series, b.series) for a, b in pairs]
        return ShareEstimate(*mean_of_strata(leads, DIFFERENCES, 1 / len(self.by_game)), self.mean.games)

    def rows(self) -> list[Row]:
        """Its means, then its figures by `rival`, by `attack`, and by `game_in_series` from 1."""
        table = {"bot": self.bot, "game": self.game, "players": self.players, "standard": self.standard}

        def estimated(measure: str, share: ShareEstimate, **labels: str) -> Row:
            return row(measure, share.value, share.interval, **table, games=share.games, **labels)

        return [
            estimated("mean", self.mean),
            estimated("strangers", self.strangers),
            estimated("gain", self.gain),
            *(
                estimated("win_share", each.win_share, rival=each.rival, kinship=each.kinship)
                for each in self.rivals
            ),
            *(estimated("attack_win_share", each.win_share, attack=each.attack) for each in self.attacks),
            *(
                row("series_win_share", share, **table, game_in_series=place)
                for place, share in enumerate(self.by_game, 1)
            ),
            row("forfeits", self.forfeits, **table),
        ]

    def blocks(self) -> list[Block]:
        """Its sentences and tables, as the terminal shows them."""
        return result_blocks([], [self])


class Scorecards(Result, tuple[Scorecard, ...]):
    """A tuple of scorecards, which shows them side by side."""

    def rows(self) -> list[Row]:
        """Each scorecard's in turn."""
        return [each for card in self for each in card.rows()]

    def blocks(self) -> list[Block]:
        """Their sentences and tables, as the terminal shows them."""
        return result_blocks([], self)

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"version": 2, "scorecards": to_json(self)}


@dataclass(frozen=True)
class BenchmarkMatch:
    """One cell of version 1: the `result` against a table of `field`."""

    field: str  # "random", "heuristic" or "champion"
    result: MatchResult  # the bot's


@dataclass(frozen=True, repr=False)
class Scored(Result):
    """What every version's result holds. Two compare if both are `standard`, with one `version`."""

    version: int  # the benchmark's
    standard: bool  # whether it had the standard number of games, and no time limit
    bot: str  # its name
    skipped: dict[str, str]  # why each game or table was left out
    forfeits: tuple[Forfeits, ...]  # the bot's, if it had any
    counts: Totals  # as in a match: what the bot counted, such as calls to a model
    warnings: tuple[str, ...] = dataclasses.field(compare=False)  # read these before the figures

    def blocks(self) -> list[Block]:
        """Its sentences and tables, as the terminal shows them."""
        return [*result_blocks([self]), *skipped_blocks([self])]


@dataclass(frozen=True, repr=False)
class BenchmarkResult(Scored):
    """A bot's results on benchmark version 1."""

    champions: dict[str, str]  # a hash of each game's champion
    matches: tuple[BenchmarkMatch, ...]  # for each game, field and table size

    def rows(self) -> list[Row]:
        """Each match's in turn."""
        return [
            {"game": match.result.game, "standard": self.standard} | each | {"field": match.field}
            for match in self.matches
            for each in match.result.rows()
        ]


@dataclass(frozen=True, repr=False)
class RivalsResult(Scored):
    """A bot's results on benchmark version 2."""

    scorecards: tuple[Scorecard, ...]  # one for each game

    def rows(self) -> list[Row]:
        """Each scorecard's in turn."""
        return Scorecards(self.scorecards).rows()
