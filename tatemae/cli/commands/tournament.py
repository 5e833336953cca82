"""`tatemae tournament`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tatemae.cli import common
from tatemae.cli.commands.match import count_lines, show_forfeits
from tatemae.cli.common import (
    Deck,
    Device,
    FreshDeals,
    Json,
    Option,
    Players,
    Ray,
    Reward,
    Series,
    TimeLimit,
    Workers,
    own_options,
    print_json,
    progress_bar,
    table,
)
from tatemae.envs.engine.registry import game_class
from tatemae.envs.engine.registry import games as game_ids
from tatemae.envs.errors import InputError

if TYPE_CHECKING:
    from tatemae.eval import TournamentResult


def tournament(
    game: Annotated[
        str | None, typer.Argument(metavar="GAME", help=f"One of {', '.join(game_ids())}.")
    ] = None,
    bots: Annotated[list[str] | None, typer.Argument(metavar="BOT...", help="Two or more bots.")] = None,
    config: Annotated[
        Path | None, typer.Option(help="A TOML file, or the preset baselines. Arguments override it.")
    ] = None,
    players: Players = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for report.html and the games. The same command resumes it.")
    ] = None,
    games: Annotated[
        int | None, typer.Option(help="In all, rounded up to whole deals. By default, 2,000 for each bot.")
    ] = None,
    series: Series = None,
    fresh_deals: FreshDeals = False,
    seed: Annotated[
        int | None, typer.Option(help="Fixes the deals and the bots' randomness. By default, 0.")
    ] = None,
    records: Annotated[bool, typer.Option("--records", help="Also write every game's record.")] = False,
    deck: Deck = None,
    option: Option = None,
    reward: Reward = None,
    time_limit: TimeLimit = None,
    device: Device = "cpu",
    workers: Workers = 1,
    ray: Ray = None,
    json: Json = False,
) -> None:
    """Rate bots at mixed tables."""
    from tatemae import eval
    from tatemae.eval.reports.text import to_json
    from tatemae.eval.runner.provenance import command_line
    from tatemae.eval.tournaments.file import read_tournament

    given = {
        "game": game,
        "bots": bots or None,
        "players": players,
        "games": games,
        "seed": seed,
        "series": series,
        "fresh_deals": fresh_deals or None,
        "records": records or None,
        "reward": reward,
        "time_limit": time_limit,
    }
    settings = read_tournament(config) if config else {}
    settings |= {key: value for key, value in given.items() if value is not None}
    if not {"game", "bots"} <= settings.keys():
        raise InputError("name a game and two or more bots, as arguments or in a --config file")
    from_file = settings.pop("options", {})
    game_class(settings["game"]).check_option_names(from_file)
    settings |= from_file | own_options(settings["game"], deck, option)
    played = False
    with progress_bar("games") as show:

        def progress(done: int, total: int) -> None:
            nonlocal played
            played = True
            show(done, total)

        result = eval.tournament(
            **settings,
            out=out,
            device=device,
            workers=workers,
            ray=ray,
            progress=progress,
            command=command_line(),
        )
    show_forfeits(result.forfeits)
    if json:
        print_json(to_json(result))
    else:
        _show(result)
    if not played:
        common.err.print(f"No game was played: {out} already held all {result.games:,}.", soft_wrap=True)
    if out:
        common.err.print(f"The report is {out / 'report.html'}", soft_wrap=True)


def _show(result: "TournamentResult") -> None:
    from tatemae.eval.reports.text import MISSING, number, percent, span

    def ranged(figure: str, interval: str) -> str:
        return figure if figure == MISSING else f"{figure} ({interval})"

    ratings = table("bot", "rating", "win share", "mean score")
    for row in result.ratings:
        ratings.add_row(
            row.bot,
            ranged(number(row.rating, "+,.0f"), span(row.interval, "+,.0f")),
            ranged(percent(row.win_share), span(row.win_share_interval)),
            number(row.mean_score, ".2f"),
        )
    fields = table("one seat, against a table", "win share", "games")
    for pair in result.head_to_head:
        share = ranged(percent(pair.win_share), span(pair.interval))
        fields.add_row(f"{pair.bot} against {pair.field}", share, number(pair.games))
    seats = table("seat", "win share")
    for number_of_seat, seat in enumerate(result.seats):
        seats.add_row(str(number_of_seat), ranged(percent(seat.win_share), span(seat.interval)))

    deals = f" in series of {result.series:,}" if result.series else " on fresh deals" * result.fresh_deals
    common.out.print(
        f"{result.game}, {result.players} players, {result.games:,} games{deals}. "
        "Brackets hold 95% intervals."
    )
    common.out.print(ratings, fields, seats)
    unclear = [
        f"{gap.bot} is not clearly ahead of {gap.next}." for gap in result.gaps if gap.interval[0] <= 0
    ]
    for line in filter(None, [*unclear, *count_lines(result.counts), *result.warnings, result.notice]):
        common.out.print(line, soft_wrap=True)
