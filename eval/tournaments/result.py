"""A tournament's figures, and how they read."""

import dataclasses
from dataclasses import KW_ONLY, dataclass

from tatemae.agents.costs import Totals
from tatemae.eval.reports.blocks import Block, Heading, Table, closing_blocks, ranged
from tatemae.eval.reports.result import Result
from tatemae.eval.reports.rows import Row, row
from tatemae.eval.reports.text import number, percent
from tatemae.eval.runner.incidents import Forfeits
from tatemae.eval.stats import Interval, Share

RESULT_FORMAT = 1


@dataclass(frozen=True)
class Rating:
    """One bot's figures. `games` counts each seat that it held, so a game can count more than once."""

    bot: str  # its name
    rating: float  # 400 points are ten times the strength, and the mean is 0
    interval: Interval  # its 95% interval
    games: int  # the seats that it held
    win_share: float  # over those seats
    win_share_interval: Interval  # its 95% interval
    mean_score: float  # over the games that were played to their end
    score_interval: Interval  # its 95% interval
    seats: tuple[Share, ...]  # its win share in each seat


@dataclass(frozen=True)
class Gap:
    """How far a bot's rating is above the next bot's."""

    bot: str  # the one ahead
    next: str  # the one behind
    points: float  # the difference in rating
    interval: Interval  # its 95% interval


@dataclass(frozen=True)
class HeadToHead:
    """One bot, with the field's bot in every other seat."""

    bot: str  # the lone bot
    field: str  # the bot in the other seats
    games: int  # how many count
    win_share: float  # the lone bot's
    interval: Interval  # its 95% interval


@dataclass(frozen=True, repr=False)
class TournamentResult(Result):
    """`ratings` has the best bot first. In each of `cycles`, a bot beats the next, and the last the first."""

    format: int  # the version of these fields
    game: str  # the game's name
    players: int  # the size of the table
    seed: int  # that of the deals and the bots
    games: int  # how many were played
    deals: int  # how many different ones were played
    ratings: tuple[Rating, ...]  # one for each bot
    gaps: tuple[Gap, ...]  # between neighbours in the ratings
    head_to_head: tuple[HeadToHead, ...]  # for each ordered pair of bots
    seats: tuple[Share, ...]  # each seat's win share, whoever held it
    cycles: tuple[tuple[str, ...], ...]  # circles of bots that beat each other
    forfeits: tuple[Forfeits, ...]  # an entry for each bot that forfeited
    warnings: tuple[str, ...] = dataclasses.field(compare=False)  # read these before the figures
    notice: str  # what must be said wherever the game is presented
    _: KW_ONLY
    fresh_deals: bool = False  # whether every game had a deal of its own
    series: int | None = None  # the games in each series, if there were series
    counts: Totals = dataclasses.field(default_factory=dict, hash=False)  # by bot, such as its calls

    def rows(self) -> list[Row]:
        """Each bot's figures, then those against a `rival`, and by `seat`. A seat's own have no `bot`."""
        rows = [
            row(measure, value, interval, bot=each.bot, games=each.games)
            for each in self.ratings
            for measure, value, interval in (
                ("rating", each.rating, each.interval),
                ("win_share", each.win_share, each.win_share_interval),
                ("mean_score", each.mean_score, each.score_interval),
            )
        ]
        rows += [
            row("rating_gap", gap.points, gap.interval, bot=gap.bot, rival=gap.next) for gap in self.gaps
        ]
        rows += [
            row(
                "head_to_head",
                pair.win_share,
                pair.interval,
                bot=pair.bot,
                rival=pair.field,
                games=pair.games,
            )
            for pair in self.head_to_head
        ]
        rows += [
            row("seat_win_share", share.win_share, share.interval, bot=bot, seat=seat, games=share.games)
            for bot, seats in [(None, self.seats), *((each.bot, each.seats) for each in self.ratings)]
            for seat, share in enumerate(seats)
        ]
        return rows + [row("forfeits", each.games, bot=each.bot) for each in self.forfeits]

    def blocks(self) -> list[Block]:
        """Its sentences and tables, as the terminal and the report show them."""
        deals = " on fresh deals" if self.fresh_deals else f" on {self.deals:,} deals"
        games = f"{self.games:,} games" + (f" in series of {self.series:,}" if self.series else deals)
        return [
            f"{self.game}, {self.players} players, {games}. Every bot played every seat equally often. "
            f"An equal share of the wins is {percent(1 / self.players)}, and ranges are 95% intervals.",
            Heading("Ratings"),
            self._ratings_table(),
            *(
                f"{gap.bot} is {'ahead' if gap.interval[0] > 0 else 'not clearly ahead'} of {gap.next}: "
                f"{ranged(gap.points, gap.interval, '+z,.0f')}."
                for gap in self.gaps
            ),
            Heading("Head to head"),
            self._fields_table(),
            Heading("Seats"),
            self._seats_table(),
            *map(Forfeits._listing, self.forfeits),
            *closing_blocks(self.counts, self.warnings, self.notice),
        ]

    def _ratings_table(self) -> Table:
        rows = [
            (
                each.bot,
                ranged(each.rating, each.interval, "+z,.0f"),
                ranged(each.win_share, each.win_share_interval),
                ranged(each.mean_score, each.score_interval, "z.2f"),
            )
            for each in self.ratings
        ]
        caption = "Ratings average 0. A bot 120 points above another at its table wins twice as often."
        return Table(["bot", "rating", "win share", "mean score"], rows, caption)

    def _fields_table(self) -> Table:
        rows = [
            (f"{pair.bot} against {pair.field}", ranged(pair.win_share, pair.interval), number(pair.games))
            for pair in self.head_to_head
        ]
        return Table(["one seat, against a table", "win share", "games"], rows)

    def _seats_table(self) -> Table:
        holders = [("any bot", self.seats), *((each.bot, each.seats) for each in self.ratings)]
        rows = [
            (f"{name} in seat {seat}", ranged(share.win_share, share.interval))
            for name, seats in holders
            for seat, share in enumerate(seats)
        ]
        return Table(["by seat", "win share"], rows)
