"""`tatemae benchmark`."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from tatemae._cli.commands.match import show_forfeits
from tatemae._cli.common import (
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
from tatemae.envs._core.errors import InputError, printable
from tatemae.envs._games import game_class

if TYPE_CHECKING:
    from tatemae.eval import BenchmarkResult, MatchResult


def benchmark(
    bots: Annotated[list[str], typer.Argument(metavar="BOT...", help="The bots to score.")],
    game: Annotated[str | None, typer.Option(help="By default, each game that a bot loads for.")] = None,
    games: Annotated[
        int | None, typer.Option(help="For each match, in place of the standard number.")
    ] = None,
    time_limit: TimeLimit = None,
    device: Device = "cpu",
    workers: Workers = 1,
    ray: Ray = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the tables as Markdown.")] = False,
    json: Json = False,
) -> None:
    """Score bots against the baselines and the champion, at every player count, on fixed deals."""
    from tatemae import eval
    from tatemae.eval._benchmark import enter
    from tatemae.eval._text import to_json

    if markdown and json:
        raise InputError("give --markdown or --json, not both")
    with progress_bar("games") as progress:
        for bot in bots[1:]:  # a misspelt name should not wait for the others' games
            enter(bot, game, device)
        results = [
            eval.benchmark(
                bot,
                game=game,
                games=games,
                time_limit=time_limit,
                device=device,
                workers=workers,
                ray=ray,
                progress=progress,
            )
            for bot in bots
        ]
    for result in results:
        for name, reason in result.skipped.items():
            err.print(printable(f"{result.bot} is not scored at {name}: {reason}", 1000), soft_wrap=True)
        show_forfeits(next((match.result.forfeits for match in result.matches if match.result.forfeits), ()))
        if json:
            print_json(to_json(result))
    if not json:
        for name, champion in {
            name: champion for each in results for name, champion in each.champions.items()
        }.items():
            _show_game(results, name, champion, markdown)


def _show_game(results: list["BenchmarkResult"], game: str, champion: str, markdown: bool) -> None:
    kind = game_class(game)
    games = min(match.result.games for result in results for match in result.matches)
    version = f"benchmark v{results[0].version}" + ("" if results[0].standard else " (NOT STANDARD)")
    caption = (
        f"{kind.title}, {version}, champion {champion}: win share in %, "
        f"with its 95% interval, over {games:,} games a cell. {kind.notice}"
    ).strip()
    headings = [f"{players} players" for players in kind.player_counts]
    rows = [("an equal share", [f"{100 / players:.1f}" for players in kind.player_counts])]
    rows += _rows(results, game, markdown)
    if markdown:
        lines = [["one seat, against a table", *headings], ["---", *["---:"] * len(headings)]]
        lines += [[label, *cells] for label, cells in rows]
        print(caption, "", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n")
    else:
        figures = table("one seat, against a table", *headings)
        for label, cells in rows:
            figures.add_row(label, *(cell.replace(" (", "\n(") for cell in cells))
        out.print(caption, figures)


def _rows(results: list["BenchmarkResult"], game: str, markdown: bool) -> Iterator[tuple[str, list[str]]]:
    from tatemae.agents._names import pinned

    for result in results:
        bot = _code(result.bot) if markdown else result.bot
        played = (match for match in result.matches if match.result.game == game)
        for field, matches in groupby(played, lambda match: match.field):
            rival = pinned(field, game, 1)
            label = f"{bot} against {_code(rival) if markdown else rival}"
            yield label, [_cell(match.result) for match in matches]


def _cell(result: "MatchResult") -> str:
    low, high = result.interval
    forfeits = "".join(f" ({forfeits.games:,} forfeits)" for forfeits in result.forfeits)
    return f"{100 * result.win_share:.1f} ({100 * low:.1f}–{100 * high:.1f}){forfeits}"


def _code(text: str) -> str:
    """Text as a code span that is safe in a Markdown table."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return fence + padding + text.replace("|", r"\|") + padding + fence
