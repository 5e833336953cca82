"""`tatemae exam`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tatemae.cli import common
from tatemae.cli.commands.match import count_lines, show_warnings
from tatemae.cli.common import GameName, Json, print_json, progress_bar, table

if TYPE_CHECKING:
    from tatemae.eval import ExamResult


def exam(
    game: GameName,
    bot: Annotated[str, typer.Argument(help="The bot to test, such as llm:MODEL.")],
    size: Annotated[int, typer.Option(help="Positions in each grade. Each costs two calls.")] = 64,
    grade: Annotated[list[str] | None, typer.Option(help="Take only this grade. It can be repeated.")] = None,
    seed: Annotated[int, typer.Option(help="Fixes the positions.")] = 0,
    out: Annotated[Path | None, typer.Option(help="A folder for the results, answers and replies.")] = None,
    json: Json = False,
) -> None:
    """Give BOT the standard test: deduction in bits and choices in regret, for about 500 calls."""
    from tatemae import eval
    from tatemae.eval.reports.text import to_json

    with progress_bar(""):
        result = eval.exam(game, bot, seed=seed, size=size, grades=grade, out=out)
    if json:
        print_json(to_json(result))
    else:
        _show(result)
    show_warnings(result.warnings)


def _show(result: "ExamResult") -> None:
    from tatemae.eval.reports.text import number, percent, span

    entries, grades = (result.entry, *result.references), list(result.entry.grades)
    overall = table("player", "bits", "95% interval", "accuracy", "regret", "95% interval")
    bits, regrets = table("bits, by grade", *grades), table("regret, by grade", *grades)
    for entry in entries:
        score = entry.overall
        overall.add_row(
            entry.bot,
            number(score.bits, ".2f"),
            span(score.bits_interval, ".2f"),
            percent(score.accuracy),
            percent(score.regret),
            span(score.regret_interval),
        )
        if score.bits is not None:
            bits.add_row(entry.bot, *(number(each.bits, ".2f") for each in entry.grades.values()))
        regrets.add_row(entry.bot, *(percent(each.regret) for each in entry.grades.values()))
    common.out.print(
        f"The standard test of {result.game}, version {result.version}, seed {result.seed}: "
        f"{result.entry.overall.positions:,} positions",
        soft_wrap=True,
    )
    common.out.print(overall, bits, regrets)
    for line in (
        "Bits are gained over equal chances, and accuracy is how often the favourite is right.",
        "Regret is the win share that a move loses against the best one.",
        *count_lines(result.counts),
    ):
        common.out.print(line, soft_wrap=True)
