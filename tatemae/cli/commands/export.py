"""`tatemae export` and `tatemae regret`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tatemae.cli.commands.analyze import named_policies
from tatemae.cli.common import Deck, Device, Json, Option, Players, Reward, Workers, own_options, progress_bar
from tatemae.cli.show import Csv, show
from tatemae.envs.engine.registry import games as game_ids
from tatemae.envs.errors import InputError

_records = partial(typer.Option, rich_help_panel="From records")
_rows = partial(typer.Option, rich_help_panel="The rows")


def export(
    out: Annotated[Path, typer.Option(metavar="FILE.jsonl", help="Where the rows go.")],
    game: Annotated[
        str | None, typer.Argument(metavar="GAME", help=f"One of {', '.join(game_ids())}.")
    ] = None,
    bot: Annotated[str | None, typer.Argument(metavar="BOT", help="It plays every seat.")] = None,
    kind: Annotated[
        str, typer.Option(help='"sft" for the move played, or "rewards" for every move\'s value.')
    ] = "sft",
    games: Annotated[int | None, typer.Option(help="How many BOT plays. By default, 100.")] = None,
    seed: Annotated[int, typer.Option(help="Fixes the deals, the bot's randomness and the play-outs.")] = 0,
    test: Annotated[
        Path | None, typer.Option(metavar="FILE.jsonl", help="Hold some deals out, in this file.")
    ] = None,
    test_share: Annotated[float, typer.Option(help="The share of the deals that --test gets.")] = 0.1,
    records: Annotated[Path | None, _records(help="A file or folder of records, in place of BOT.")] = None,
    name: Annotated[
        list[str] | None, _records(help="A player whose choices count. It can be repeated. By default, all.")
    ] = None,
    policy: Annotated[
        list[str] | None,
        _records(metavar="NAME=BOT", help="That name played by that bot's policy. It can be repeated."),
    ] = None,
    per_game: Annotated[int | None, _rows(metavar="N", help="Keep only N choices of each game.")] = None,
    balance: Annotated[bool, _rows("--balance", help="Thin out the passes.")] = False,
    full_prompt: Annotated[bool, _rows("--full-prompt", help="Use the prompt with the rules.")] = False,
    beliefs: Annotated[bool, _rows("--beliefs", help="Ask for the chances of the secrets too.")] = False,
    valuer: Annotated[
        str | None,
        _rows(metavar="BOT", help="It makes all later moves. By default BOT, or else the champion."),
    ] = None,
    playouts: Annotated[
        int | None, _rows(help="For each position. More give values with less noise.")
    ] = None,
    players: Players = None,
    deck: Deck = None,
    option: Option = None,
    reward: Reward = None,
    workers: Workers = 1,
    json: Json = False,
    csv: Csv = None,
) -> None:
    """Write a data set for fine-tuning a language model, from BOT's games or from records."""
    from tatemae.train import llm

    if (deck or option) and (records or not game):
        raise InputError("--deck and --option are for a GAME that a bot plays here")
    with progress_bar("games") as progress:
        result = llm.export(
            game,
            bot,
            out=out,
            kind=kind,
            games=games,
            seed=seed,
            records=records,
            names=name or (),
            policies=named_policies(policy or []),
            test=test,
            test_share=test_share,
            per_game=per_game,
            balance=balance,
            full_prompt=full_prompt,
            beliefs=beliefs,
            valuer=valuer,
            playouts=playouts,
            workers=workers,
            progress=progress,
            players=players,
            reward=reward,
            **own_options(game, deck, option) if game else {},
        )
    show(result, json, csv)


def regret(
    file: Annotated[Path, typer.Argument(help='An export of the kind "rewards".')],
    bots: Annotated[
        list[str], typer.Argument(metavar="BOT...", help="The others are compared with the first.")
    ],
    seed: Annotated[int, typer.Option(help="Fixes the bots' randomness.")] = 0,
    device: Device = "cpu",
    json: Json = False,
    csv: Csv = None,
) -> None:
    """Measure what bots lose against the best moves, in the positions of FILE."""
    from tatemae.train import llm

    with progress_bar("positions") as progress:
        result = llm.regret(file, bots, seed=seed, device=device, progress=progress)
    show(result, json, csv)
