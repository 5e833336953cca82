"""`tatemae replay`."""

from pathlib import Path
from typing import Annotated

import typer

from tatemae._cli.common import Json, out, print_json
from tatemae.envs._core import records
from tatemae.envs._core.errors import InputError


def replay(
    file: Annotated[Path, typer.Argument(help="A .json or .jsonl file of records.")], json: Json = False
) -> None:
    """Check the records in FILE, and show how each stands."""
    for line, record in records.numbered_records(file):
        try:
            position = records.replay(record)
        except InputError as error:
            raise InputError(f"{file}: line {line}: {error}") from None
        if json:
            print_json({"scores": position.scores, "winners": position.winners})
        else:
            out.print(
                f"line {line}: {position.game.title}, scores {position.scores}, winners {position.winners}"
            )
