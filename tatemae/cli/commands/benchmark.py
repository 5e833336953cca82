"""`tatemae benchmark`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tatemae.cli.common import Device, Json, Ray, TimeLimit, Workers, err, print_json, progress_bar
from tatemae.cli.show import Csv, show, show_blocks
from tatemae.envs.errors import InputError


def benchmark(
    bots: Annotated[list[str] | None, typer.Argument(metavar="BOT...", help="The bots to score.")] = None,
    version: Annotated[
        int,
        typer.Option(help="2: series against many rivals, and attacks. 1: three fields at every table size."),
    ] = 2,
    game: Annotated[str | None, typer.Option(help="By default, each game that a bot loads for.")] = None,
    players: Annotated[
        int | None,
        typer.Option(help="By default, version 2 plays four (two in Sasanqua), and version 1 every size."),
    ] = None,
    games: Annotated[
        int | None, typer.Option(help="Against each rival, in place of the standard number.")
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option(
            "--out", help="Add the results to this folder, and show those in it. The same command resumes."
        ),
    ] = None,
    beside: Annotated[
        list[Path] | None,
        typer.Option(metavar="FOLDER", help="Also show the scorecards saved there. It can be repeated."),
    ] = None,
    time_limit: TimeLimit = None,
    device: Device = "cpu",
    workers: Workers = 1,
    ray: Ray = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the tables as Markdown.")] = False,
    json: Json = False,
    csv: Csv = None,
) -> None:
    """Score bots against fixed rivals, on fixed deals."""
    from tatemae import eval
    from tatemae.eval.benchmarks.benchmark import enter
    from tatemae.eval.benchmarks.folder import PICTURE, gathered
    from tatemae.eval.benchmarks.results import Scorecards
    from tatemae.eval.benchmarks.tables import result_blocks, skipped_blocks
    from tatemae.eval.reports.rows import write_csv

    if markdown and json:
        raise InputError("give --markdown or --json, not both")
    if beside and version == 1:
        raise InputError("--beside shows scorecards, which only version 2 has")
    if not bots and not beside:
        raise InputError("name a bot to score, or saved results to show with --beside FOLDER")
    others = [card for path in beside or () for card in eval.read_scorecards(path)]
    options: dict[str, Any] = {"version": version, "game": game, "players": players, "device": device}
    with progress_bar("games") as progress:
        for bot in (bots or [])[1:]:  # a misspelt name should not wait for the others' games
            enter(bot, **options)
        options |= {"games": games, "out": folder, "time_limit": time_limit, "workers": workers, "ray": ray}
        results: list[Any] = [eval.benchmark(bot, progress=progress, **options) for bot in bots or ()]
    show_blocks(skipped_blocks(results), console=err)
    cards = []
    if version == 2:
        cards = gathered(folder, others, [card for result in results for card in result.scorecards])
        cards = [card for card in cards if game in (None, card.game) and players in (None, card.players)]
        if not cards:
            raise InputError("none of the saved results is for that game and number of players")
        if folder:
            show_blocks([f"The picture is {folder / PICTURE}"], console=err)
    if not json:
        show_blocks(result_blocks(results, cards, markdown), markdown)
    elif not results:
        print_json(Scorecards(cards).to_json())
    for result in results if json else ():
        show(result, json)
    if csv:
        write_csv(csv, [row for each in cards or results for row in each.rows()])
