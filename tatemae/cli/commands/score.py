"""`tatemae score`."""

from pathlib import Path
from typing import Annotated

import typer

from tatemae.cli.commands.analyze import _policies
from tatemae.cli.commands.match import show_warnings
from tatemae.cli.common import Json, Ray, Workers, out, print_json, progress_bar, table
from tatemae.envs.errors import printable


def score(
    records: Annotated[Path, typer.Argument(help="A file or folder of records.")],
    policy: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=BOT", help="That name played by that bot's policy. It can be repeated."),
    ] = None,
    name: Annotated[
        list[str] | None,
        typer.Option(help="A player to score. It can be repeated. By default, those with no --policy."),
    ] = None,
    game: Annotated[str | None, typer.Option(help="Take only this game's records.")] = None,
    players: Annotated[int | None, typer.Option(help="Take only the records with this many.")] = None,
    seed: Annotated[int, typer.Option(help="Fixes the replays that luck is measured with.")] = 0,
    workers: Workers = 1,
    ray: Ray = None,
    json: Json = False,
) -> None:
    """Give the win shares in RECORDS, plain and with the luck taken out."""
    from tatemae import eval
    from tatemae.eval.reports.text import number, percent, to_json

    with progress_bar("records") as progress:
        result = eval.score(
            records,
            policies=_policies(policy or []),
            names=name,
            game=game,
            players=players,
            seed=seed,
            workers=workers,
            ray=ray,
            progress=progress,
        )
    if json:
        show_warnings(result.warnings)
        print_json(to_json(result))
        return
    figures = table("name", "players", "games", "win share", "less luck", "variance\nleft")
    for row in result.scores:
        figures.add_row(
            printable(row.name, 500),
            str(row.players),
            number(row.games),
            f"{percent(row.win_share)}\n({_brief(row.interval)})",
            f"{percent(row.reduced.win_share)}\n({_brief(row.reduced.interval)})",
            number(row.reduced.variance_ratio, ".0%"),
        )
    out.print(f"{result.game}. Brackets hold 95% intervals.", figures)
    left_out = [f"Left out: {reason} ({count:,})." for reason, count in result.left_out.items()]
    advice = (
        "" if policy else "Only the deals' luck is out. Say which names were bots, with --policy NAME=BOT."
    )
    for line in filter(None, [*left_out, *result.notes, advice, *result.warnings, result.notice]):
        out.print(line, soft_wrap=True)


def _brief(interval: tuple[float, float]) -> str:
    return "–".join(f"{100 * end:.1f}" for end in interval)
