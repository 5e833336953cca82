"""`tatemae compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tatemae.cli import common
from tatemae.cli.common import Json, print_json, table
from tatemae.envs.engine.registry import game_class
from tatemae.envs.errors import InputError, one_of, printable
from tatemae.envs.words import tidy

if TYPE_CHECKING:
    from tatemae.eval.analysis import Analysis, Profile


def compare(
    folder: Annotated[Path, typer.Argument(help="What `analyze --out` wrote.")],
    other: Annotated[Path | None, typer.Argument(help="Another such folder, for a second condition.")] = None,
    player: Annotated[
        list[str] | None,
        typer.Option(help="Give it twice for two players, or once for the same player in both folders."),
    ] = None,
    measure: Annotated[list[str] | None, typer.Option(help="Show only this. It can be repeated.")] = None,
    json: Json = False,
) -> None:
    """Give the difference between two analysed players, or two conditions, paired by deal."""
    from tatemae.eval import analysis
    from tatemae.eval.analysis.lab import lab_for
    from tatemae.eval.analysis.measures import estimate_text
    from tatemae.eval.reports.text import to_json

    folders = [folder, other or folder]
    found = [analysis.load_analysis(each) for each in folders]
    names = player or [bot.bot for each in found[: 1 + bool(other)] for bot in each.bots]
    names = names * 2 if other and len(names) == 1 else names
    if len(names) != 2:
        known = ", ".join(dict.fromkeys(bot.bot for each in found for bot in each.bots))
        raise InputError(f"name the two players to compare with --player (use {printable(known, 300)})")
    first, second = map(_profile, found, folders, names)
    differences, measures = analysis.compare(first, second), lab_for(game_class(found[0].game)).measures
    if not differences:
        raise InputError("there are too few deals for any measure to have a value for both")
    for name in measure or ():
        one_of("measure", name, list(differences))
    differences = {name: differences[name] for name in measure or differences}
    labels = [
        f"{each.bot} in {at}" if other else each.bot
        for each, at in zip((first, second), folders, strict=True)
    ]
    notes = (
        []
        if found[0].versions == found[1].versions
        else ["The two used different versions of the observers."]
    )
    if json:
        rows = {
            name: {"first": first[name].value, "second": second[name].value, "difference": each.value}
            | {"interval": to_json(each.interval)}
            for name, each in differences.items()
        }
        print_json({"first": labels[0], "second": labels[1], "measures": rows, "notes": notes})
        return
    figures = table("measure", *labels, "difference", "95% interval")
    for name, each in differences.items():
        unit = measures[name].unit
        values = (estimate_text(profile[name], unit)[0] for profile in (first, second))
        figures.add_row(name, *values, *estimate_text(each, unit))
    common.out.print(figures)
    for line in filter(None, [*notes, found[0].notice]):
        common.out.print(line, soft_wrap=True)


def _profile(analysis: "Analysis", folder: Path, name: str) -> "Profile":
    for spelling in (str, tidy):
        for profile in analysis._profiles:
            if spelling(profile.bot) == spelling(name):
                return profile
    known = printable(", ".join(profile.bot for profile in analysis._profiles), 300)
    raise InputError(f'{folder} has no player "{printable(name)}" (use {known})')
