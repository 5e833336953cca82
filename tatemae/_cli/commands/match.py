"""`tatemae match`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Table

from tatemae._cli.common import Deck, GameName, Json, Players, Reward, Seed, out, print_json

if TYPE_CHECKING:
    from tatemae.eval import MatchResult


def match(
    game: GameName,
    bot: Annotated[str, typer.Argument(help="The bot to measure.")],
    field: Annotated[str, typer.Argument(help="The bot in every other seat.")],
    players: Players = None,
    games: Annotated[int, typer.Option(help="Rounded up to whole rotations.")] = 2000,
    seed: Seed = 0,
    deck: Deck = None,
    reward: Reward = "win",
    json: Json = False,
) -> None:
    """Play one BOT, in each seat in turn, against a table of FIELD."""
    from tatemae import eval

    result = eval.match(game, bot, field, games=games, seed=seed, players=players, deck=deck, reward=reward)
    show_match(result, f"{bot} against a table of {field}", json)


def show_match(result: "MatchResult", title: str, json: bool) -> None:
    if json:
        print_json(asdict(result))
        return
    table = Table("seat", "win share", "95% interval", "mean return")
    rows: list[Any] = [*result.seats, result]
    for row in rows:
        low, high = row.interval
        table.add_row(
            str(getattr(row, "seat", "all")),
            f"{row.win_share:.1%}",
            f"{low:.1%} to {high:.1%}",
            f"{row.mean_return:+.3f}",
        )
    out.print(f"{title}, {result.games:,} games", table)
