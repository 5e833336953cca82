"""`tatemae replay`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tatemae.cli.common import Json, err, out, print_json
from tatemae.envs.engine.registry import game_class
from tatemae.envs.errors import InputError, printable
from tatemae.envs.records import reading
from tatemae.envs.records.finding import find_records
from tatemae.envs.records.listing import record_text
from tatemae.envs.records.notation import to_notation

OwnGame = Annotated[
    str | None, typer.Option(metavar="MODULE:CLASS", help="A game of your own that is not installed.")
]


def replay(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file or folder of records.")],
    game: OwnGame = None,
    notation: Annotated[bool, typer.Option("--notation", help="Print them in the short notation.")] = False,
    json: Json = False,
) -> None:
    """Check the records in FILE, and show their moves and results."""
    if notation and json:
        raise InputError("choose either --notation or --json")
    if game:
        game_class(game)
    passed_over: list[str] = []
    where = None
    for where, record, _ in find_records(file, passed_over):
        try:
            if json:
                position = reading.replay(record)
                print_json({"scores": position.scores, "winners": position.winners})
                continue
            if notation:
                sys.stdout.buffer.write(f"{to_notation(record)}\n".encode())  # a file of records is UTF-8
                continue
            text = record_text(record, out.width)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        out.print(
            f"{text.title} ({printable(where.removeprefix(f'{file}: '), 500)})", style="bold", soft_wrap=True
        )
        out.print(text.moves, soft_wrap=True)
        out.print(text.result + "\n", style="bold", soft_wrap=True)
    for name in passed_over:
        err.print(f"Passed over: {printable(name, 500)}", soft_wrap=True)
    if where is None:
        raise InputError(f"{file} holds no records")
