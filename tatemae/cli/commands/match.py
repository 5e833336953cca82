"""`tatemae match`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Table

from tatemae.cli.common import (
    Deck,
    Device,
    FreshDeals,
    GameName,
    Json,
    Option,
    Players,
    Ray,
    Reward,
    Seed,
    Series,
    TimeLimit,
    Workers,
    err,
    out,
    own_options,
    print_json,
    progress_bar,
    table,
)
from tatemae.envs.errors import printable

if TYPE_CHECKING:
    from tatemae.eval import Forfeits, MatchResult

MAX_ROWS = 30
BAR_WIDTH = 32


def match(
    game: GameName,
    bot: Annotated[str, typer.Argument(help="The bot to measure.")],
    field: Annotated[str, typer.Argument(help="The bot in every other seat.")],
    players: Players = None,
    games: Annotated[int, typer.Option(help="In all, rounded up to whole rotations and series.")] = 2000,
    series: Series = None,
    fresh_deals: FreshDeals = False,
    stop_early: Annotated[
        bool, typer.Option("--stop-early", help="Stop before --games once BOT is clearly better or worse.")
    ] = False,
    reduce_variance: Annotated[
        bool,
        typer.Option("--reduce-variance", help="Also give the win share with the luck taken out (AIVAT)."),
    ] = False,
    folder: Annotated[
        Path | None,
        typer.Option("--out", help="A folder for report.html and the games. The same command resumes it."),
    ] = None,
    records: Annotated[bool, typer.Option("--records", help="Also write every game's record.")] = False,
    seed: Seed = 0,
    deck: Deck = None,
    option: Option = None,
    reward: Reward = None,
    time_limit: TimeLimit = None,
    device: Device = "cpu",
    workers: Workers = 1,
    ray: Ray = None,
    json: Json = False,
) -> None:
    """Play one BOT, in each seat in turn, against a table of FIELD."""
    from tatemae import eval
    from tatemae.eval.runner.provenance import command_line

    with progress_bar("games") as progress:
        result = eval.match(
            game,
            bot,
            field,
            games=games,
            seed=seed,
            series=series,
            fresh_deals=fresh_deals,
            stop_early=stop_early,
            reduce_variance=reduce_variance,
            out=folder,
            records=records,
            time_limit=time_limit,
            device=device,
            workers=workers,
            ray=ray,
            progress=progress,
            command=command_line(),
            players=players,
            reward=reward,
            **own_options(game, deck, option),
        )
    show_match(result, f"{bot} against a table of {field}", json)
    if folder:
        err.print(f"The report is {folder / 'report.html'}", soft_wrap=True)


def show_match(result: "MatchResult", title: str, json: bool) -> None:
    from tatemae.eval.reports.text import gained, number, percent, span, to_json, without_luck

    show_forfeits(result.forfeits)
    if json:
        show_warnings(result.warnings)
        print_json(to_json(result))
        return
    figures = table("seat", "win share", "95% interval", "mean return", "95% interval")
    rows: list[Any] = [*result.seats, result]
    for row in rows:
        figures.add_row(
            str(getattr(row, "seat", "all")),
            percent(row.win_share),
            span(row.interval),
            number(row.mean_return, "+.3f"),
            span(row.return_interval, "+.3f"),
        )
    early = ", stopped early" if result.stopped_early else ""
    deals = f" in series of {result.series:,}" if result.series else " on fresh deals" * result.fresh_deals
    verdict = {"better": "Better than", "worse": "Worse than", "unclear": "Not clearly different from"}
    out.print(f"{printable(title, len(title))}, {result.games:,} games{deals}{early}", soft_wrap=True)
    out.print(figures)
    if result.series:
        out.print(_series_table(result))
    if result.gain:
        out.print(gained(result.gain), soft_wrap=True)
    out.print(f"{verdict[result.verdict]} an equal share, which is {percent(1 / result.players)}.")
    if result.reduced:
        out.print(without_luck(result.reduced), soft_wrap=True)
    for forfeits in result.forfeits:
        out.print(
            f"{forfeits.bot} forfeited {forfeits.games:,} of the games. "
            "A forfeit is a loss for its seat, and is not counted for the others.",
            soft_wrap=True,
        )
    for line in filter(None, [*count_lines(result.counts), *result.warnings, result.notice]):
        out.print(line, soft_wrap=True)


def _series_table(result: "MatchResult") -> Table:
    """The win share by game number, with a bar for each. A long series shows evenly spaced games."""
    from tatemae.eval.reports.text import percent, span

    places = table("game", "win share", "95% interval")
    places.add_column("0 to 100%")
    last, block = len(result.by_game) - 1, "#" if out.options.ascii_only else "█"
    for number in sorted({round(row * last / (MAX_ROWS - 1)) for row in range(MAX_ROWS)}):
        place = result.by_game[number]
        bar = block * round(BAR_WIDTH * place.win_share) if place.games else ""
        places.add_row(
            str(number + 1), percent(place.win_share), span(place.interval), bar.ljust(BAR_WIDTH, ".")
        )
    return places


def count_lines(counts: Mapping[str, Mapping[str, float]]) -> list[str]:
    """A line for each bot that counted something, such as its calls to a model."""
    from tatemae.eval.reports.text import counted

    return [printable(f"{bot}: {counted(own)}.", 2000) for bot, own in counts.items()]


def show_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        err.print(f"tatemae: warning: {warning}", soft_wrap=True)


def show_forfeits(forfeited: Iterable["Forfeits"]) -> None:
    """Each bot's first traceback, on standard error."""
    for forfeits in forfeited:
        causes = ", ".join(f"{cause}: {games:,}" for cause, games in forfeits.causes.items())
        err.print(f"Forfeits by {forfeits.bot} ({causes}). The first:", soft_wrap=True)
        for line in forfeits.traceback.splitlines():
            err.print(printable(line, 500), soft_wrap=True)
