"""`tatemae benchmark`."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tatemae.cli.commands.match import count_lines, show_forfeits, show_warnings
from tatemae.cli.common import (
    Device,
    Json,
    Ray,
    TimeLimit,
    Workers,
    err,
    out,
    print_json,
    progress_bar,
    table,
)
from tatemae.envs.engine.registry import game_class
from tatemae.envs.errors import InputError, printable

if TYPE_CHECKING:
    from tatemae.eval import BenchmarkResult, MatchResult, RivalsResult, Scorecard


def benchmark(
    bots: Annotated[list[str] | None, typer.Argument(metavar="BOT...", help="The bots to score.")] = None,
    version: Annotated[
        int,
        typer.Option(help="1: three fields at every table size. 2: series against many rivals, and attacks."),
    ] = 1,
    game: Annotated[str | None, typer.Option(help="By default, each game that a bot loads for.")] = None,
    players: Annotated[
        int | None,
        typer.Option(help="By default, version 1 plays every size, and version 2 four (two in Sasanqua)."),
    ] = None,
    games: Annotated[
        int | None, typer.Option(help="For each field or rival, in place of the standard number.")
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option(
            "--out", help="Version 2: add the results to this folder, and show and draw all that it holds."
        ),
    ] = None,
    beside: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FOLDER", help="Version 2: also show the results saved there. It can be repeated."
        ),
    ] = None,
    time_limit: TimeLimit = None,
    device: Device = "cpu",
    workers: Workers = 1,
    ray: Ray = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the tables as Markdown.")] = False,
    json: Json = False,
) -> None:
    """Score bots against fixed rivals, on fixed deals."""
    from tatemae import eval
    from tatemae.eval.benchmarks.benchmark import enter
    from tatemae.eval.reports.text import to_json

    if markdown and json:
        raise InputError("give --markdown or --json, not both")
    if (folder or beside) and version == 1:
        raise InputError("--out and --beside need --version 2")
    if not bots and not beside:
        raise InputError("name a bot to score, or saved results to show with --version 2 --beside FOLDER")
    shown = [card for path in beside or () for card in eval.read_scorecards(path)]
    options: dict[str, Any] = {"version": version, "game": game, "players": players, "device": device}
    with progress_bar("games") as progress:
        for bot in (bots or [])[1:]:  # a misspelt name should not wait for the others' games
            enter(bot, **options)
        options |= {"games": games, "out": folder, "time_limit": time_limit, "workers": workers, "ray": ray}
        results: list[Any] = [eval.benchmark(bot, progress=progress, **options) for bot in bots or ()]
    for result in results:
        _show_remarks(result)
        if json:
            print_json(to_json(result))
    if version == 1:
        champions = {name: champion for each in results for name, champion in each.champions.items()}
        for name, champion in () if json else champions.items():
            _show_game(results, name, champion, markdown)
        return
    scored = [card for result in results for card in result.scorecards]
    cards = _side_by_side(shown, scored, folder, game, players)
    if not json:
        _show_scorecards(cards, markdown)
    elif not results:
        print_json({"version": 2, "scorecards": to_json(cards)})


def _show_remarks(result: "BenchmarkResult | RivalsResult") -> None:
    from tatemae.eval import RivalsResult
    from tatemae.eval.runner.counts import summed

    for name, reason in result.skipped.items():
        err.print(printable(f"{result.bot} is not scored at {name}: {reason}", 1000), soft_wrap=True)
    parts = [result] if isinstance(result, RivalsResult) else [match.result for match in result.matches]
    show_forfeits(next((part.forfeits for part in parts if part.forfeits), ()))
    show_warnings(next((part.warnings for part in parts if part.warnings), ()))
    counts = summed({result.bot: part.counts.get(result.bot, {})} for part in parts)
    for line in count_lines(counts):
        err.print(line, soft_wrap=True)


def _side_by_side(
    shown: list["Scorecard"],
    scored: list["Scorecard"],
    folder: Path | None,
    game: str | None,
    players: int | None,
) -> list["Scorecard"]:
    """All the scorecards to show. The folder's picture gains those from beside it."""
    from tatemae.eval.benchmarks.folder import PICTURE, draw, holding, merged

    if folder:
        with holding(folder, 0) as scored:
            if shown:
                draw(folder / PICTURE, merged([*shown, *scored]))
        err.print(printable(f"The picture is {folder / PICTURE}", 1000), soft_wrap=True)
    cards = [
        card
        for card in merged([*shown, *scored])
        if game in (None, card.game) and players in (None, card.players)
    ]
    if not cards:
        raise InputError("none of the saved results is for that game and number of players")
    return cards


def _show_scorecards(cards: list["Scorecard"], markdown: bool) -> None:
    from tatemae.eval.benchmarks import tables

    for group in tables.by_table(cards):
        names = [(_code if markdown else str)(tables.name(card)) + tables.remarks(card) for card in group]
        # A terminal is too narrow for all the columns at once.
        caption, summary = tables.caption(group), tables.summary(group)
        for part in [slice(None)] if markdown else [slice(3), slice(3, None)]:
            halves = zip(names, (cells[part] for cells in summary), strict=True)
            _show(caption, ["bot", *tables.HEADINGS[part]], halves, markdown)
            caption = ""
        rows = [
            (
                f"{rival.rival} ({rival.method}, {rival.kinship})",
                [f"{100 * card.rivals[number].win_share.value:.1f}" for card in group],
            )
            for number, rival in enumerate(group[0].rivals)
        ]
        _show(tables.margin(group), ["against", *names], rows, markdown)


def _show(caption: str, headings: list[str], rows: Iterable[tuple[str, list[str]]], markdown: bool) -> None:
    if markdown:
        lines = [
            headings,
            ["---", *["---:"] * (len(headings) - 1)],
            *([label, *cells] for label, cells in rows),
        ]
        print(caption, "", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n")
    else:
        figures = table(*headings)
        for label, cells in rows:
            figures.add_row(label, *(cell.replace(" (", "\n(") for cell in cells))
        out.print(caption, figures)


def _show_game(results: list["BenchmarkResult"], game: str, champion: str, markdown: bool) -> None:
    kind = game_class(game)
    games = min(match.result.games for result in results for match in result.matches)
    version = f"benchmark v{results[0].version}" + ("" if results[0].standard else " (NOT STANDARD)")
    caption = (
        f"{kind.title}, {version}, champion {champion}: win share in %, "
        f"with its 95% interval, over {games:,} games a cell. {kind.notice}"
    ).strip()
    played = (match.result for result in results for match in result.matches)
    sizes = sorted({each.players for each in played if each.game == game})
    rows = [("an equal share", [f"{100 / players:.1f}" for players in sizes])]
    rows += _rows(results, game, sizes, markdown)
    _show(
        caption, ["one seat, against a table", *(f"{players} players" for players in sizes)], rows, markdown
    )


def _rows(
    results: list["BenchmarkResult"], game: str, sizes: list[int], markdown: bool
) -> Iterator[tuple[str, list[str]]]:
    from tatemae.agents.registry import pinned
    from tatemae.eval.reports.text import MISSING

    for result in results:
        bot = _code(result.bot) if markdown else result.bot
        played = (match for match in result.matches if match.result.game == game)
        for field, matches in groupby(played, lambda match: match.field):
            rival, cells = (
                pinned(field, game, 1),
                {match.result.players: _cell(match.result) for match in matches},
            )
            label = f"{bot} against {_code(rival) if markdown else rival}"
            yield label, [cells.get(players, MISSING) for players in sizes]


def _cell(result: "MatchResult") -> str:
    low, high = result.interval
    forfeits = "".join(f" ({forfeits.games:,} forfeits)" for forfeits in result.forfeits)
    return f"{100 * result.win_share:.1f} ({100 * low:.1f}–{100 * high:.1f}){forfeits}"


def _code(text: str) -> str:
    """Text as a code span that is safe in a Markdown table."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return fence + padding + text.replace("|", r"\|") + padding + fence
