"""The scores of the standard test, and how they are shown."""

from dataclasses import dataclass, field

from tatemae.eval.reports.blocks import Block, Table, closing_blocks
from tatemae.eval.reports.result import Result
from tatemae.eval.reports.rows import Row, row
from tatemae.eval.reports.text import number, percent, span
from tatemae.eval.stats import Interval

EXAM_FORMAT = 1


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


@dataclass(frozen=True, repr=False)
class ExamResult(Result):
    """A bot's scores on the standard test, and those to compare them with."""

    game: str  # the game's id
    version: int  # of the test. Only scores of one version, seed and size can be compared
    seed: int  # that the positions were made from
    size: int  # positions in each grade
    entry: ExamEntry  # the bot's scores
    references: tuple[ExamEntry, ...]  # the exact reader, the rules alone, chance, and other built-in bots
    counts: dict[str, dict[str, float]]  # by the bot's name: a text bot's calls, tokens and fallbacks
    warnings: tuple[str, ...] = field(compare=False)  # such as that fallbacks could explain the scores
    format: int = field(default=EXAM_FORMAT, repr=False)  # of this result as JSON

    def rows(self) -> list[Row]:
        """Each player's scores in the `grade` "all", and then in each grade."""
        return [
            row(measure, value, interval, bot=entry.bot, grade=grade, positions=score.positions)
            for entry in (self.entry, *self.references)
            for grade, score in {"all": entry.overall, **entry.grades}.items()
            for measure, value, interval in (
                ("bits", score.bits, score.bits_interval),
                ("accuracy", score.accuracy, score.accuracy_interval),
                ("regret", score.regret, score.regret_interval),
            )
        ]

    def blocks(self) -> list[Block]:
        """Its tables and sentences, as the command shows them."""
        entries, grades = (self.entry, *self.references), list(self.entry.grades)
        overall = [
            (
                entry.bot,
                number(entry.overall.bits, ".2f"),
                span(entry.overall.bits_interval, ".2f"),
                percent(entry.overall.accuracy),
                percent(entry.overall.regret),
                span(entry.overall.regret_interval),
            )
            for entry in entries
        ]
        bits = [
            (entry.bot, *(number(each.bits, ".2f") for each in entry.grades.values()))
            for entry in entries
            if entry.overall.bits is not None
        ]
        regrets = [
            (entry.bot, *(percent(each.regret) for each in entry.grades.values())) for entry in entries
        ]
        return [
            f"The standard test of {self.game}, version {self.version}, seed {self.seed}: "
            f"{self.entry.overall.positions:,} positions",
            Table(("player", "bits", "95% interval", "accuracy", "regret", "95% interval"), overall),
            Table(("bits, by grade", *grades), bits),
            Table(("regret, by grade", *grades), regrets),
            "Bits are gained over equal chances, and accuracy is how often the favourite is right.",
            "Regret is the win share that a move loses against the best one.",
            *closing_blocks(self.counts, self.warnings),
        ]
