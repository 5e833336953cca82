"""`tatemae analyze`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tatemae.cli import common
from tatemae.cli.common import (
    Deck,
    Json,
    Option,
    Players,
    Ray,
    Reward,
    TimeLimit,
    Workers,
    own_options,
    progress_bar,
)
from tatemae.cli.show import Csv, show
from tatemae.envs.engine.registry import games as game_ids
from tatemae.envs.errors import InputError, printable


def analyze(
    game: Annotated[
        str | None, typer.Argument(metavar="GAME", help=f"One of {', '.join(game_ids())}.")
    ] = None,
    bots: Annotated[
        list[str] | None,
        typer.Argument(metavar="BOT...", help="They play at mixed tables; one plays itself."),
    ] = None,
    records: Annotated[
        Path | None,
        typer.Option(
            help="A file or folder of records, in place of bots. GAME and --players choose among them."
        ),
    ] = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=BOT",
            help="With --records: that name played by that bot's policy. It can be repeated.",
        ),
    ] = None,
    run: Annotated[
        str | None,
        typer.Option(
            metavar="DIR",
            help="A run or a sweep, in place of bots: measure its checkpoints against the training steps. "
            "For a network of your own, write DIR@my_module.",
        ),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="BOT", help="With --run: the rival for win_share. By default, heuristic or random."
        ),
    ] = None,
    players: Players = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the report and the data set, or for a run's curves.")
    ] = None,
    games: Annotated[
        int | None,
        typer.Option(
            help="In all, rounded up to whole rotations. By default 1,000, or with --run 100 a checkpoint."
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="Fixes the deals and the bots' randomness. By default, 0.")
    ] = None,
    dataset: Annotated[bool, typer.Option(help="Write every decision to decisions.parquet.")] = True,
    tensors: Annotated[
        bool, typer.Option("--tensors", help="Add observation tensors to the data set.")
    ] = False,
    exact_games: Annotated[
        int | None,
        typer.Option(
            help="How many games of each bot with a policy to read exactly. By default, some seconds' worth."
        ),
    ] = None,
    motives: Annotated[
        int,
        typer.Option(help="How many moves of each bot with a policy get a merit and a signal. It is slow."),
    ] = 0,
    samples: Annotated[int, typer.Option(help="The play-outs for each of those moves.")] = 100,
    placebo: Annotated[bool, typer.Option(help="Also measure a player whose moves mean nothing.")] = True,
    deck: Deck = None,
    option: Option = None,
    reward: Reward = "win",
    time_limit: TimeLimit = None,
    workers: Workers = 1,
    ray: Ray = None,
    json: Json = False,
    csv: Csv = None,
) -> None:
    """Measure what players give away, how they read others, and whether they bluff."""
    from tatemae.eval import analysis
    from tatemae.eval.analysis.studies import is_study
    from tatemae.eval.reports.result import Result
    from tatemae.eval.runner.provenance import command_line

    for_bots = {"bots": bots, "--games": games, "--seed": seed, "--deck": deck, "--option": option}
    if run is not None:
        unused: dict[str, Any] = {"bots": bots, "--records": records, "--policy": policy, "--deck": deck}
        unused |= {
            "--option": option,
            "--reward": reward != "win",
            "--tensors": tensors,
            "--time-limit": time_limit,
        }
        if extra := [name for name, value in unused.items() if value]:
            raise InputError(
                f"--run measures checkpoints under the run's own rules, so it takes no {extra[0]}"
            )
    elif against:
        raise InputError("--against is for --run")
    if records and (extra := [name for name, value in for_bots.items() if value not in (None, [])]):
        raise InputError(f"--records reads games that were already played, so it takes no {extra[0]}")
    if policy and not records:
        raise InputError("--policy is for --records: a bot that plays here brings its own")
    with progress_bar("games" if run is None else "checkpoints") as progress:
        options: dict[str, Any] = {"players": players, "out": out, "workers": workers, "ray": ray}
        options |= {"progress": progress, "command": command_line()}
        options |= {"exact_games": exact_games, "motives": motives, "samples": samples}
        options |= {} if games is None else {"games": games}
        in_full: dict[str, Any] = {"dataset": dataset, "tensors": tensors, "placebo": placebo}
        in_full |= {"reward": reward, "time_limit": time_limit}
        result: Result
        if run is not None:
            result = analysis.analyze_run(run, game=game, against=against, seed=seed or 0, **options)
        elif records:
            read = analysis.analyze_study if is_study(records) else analysis.analyze_records
            result = read(records, game=game, policies=named_policies(policy or []), **options, **in_full)
        elif game and bots:
            options |= own_options(game, deck, option)
            result = analysis.analyze(game, bots, seed=seed or 0, **options, **in_full)
        else:
            raise InputError("name a game and one or more bots, or give --records FILE or --run DIR")
    show(result, json, csv)
    if out and run is not None:
        common.err.print(
            f"The table is {out / 'curves.csv'}, and the figure {out / 'curves.pdf'}", soft_wrap=True
        )
    elif out:
        common.err.print(f"The report is {out / 'report.html'}", soft_wrap=True)


def named_policies(pairs: list[str]) -> dict[str, str]:
    """A bot alone stands for the name that is the same as its own."""
    policies = {}
    for pair in pairs:
        name, equals, bot = (part.strip() for part in pair.rpartition("="))
        name = name if equals else bot
        if not (name and bot) or name in policies:
            raise InputError(f'--policy takes NAME=BOT, once for each name, not "{printable(pair)}"')
        policies[name] = bot
    return policies
