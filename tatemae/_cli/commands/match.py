"""`tatemae match`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tatemae._cli.common import (
    Deck,
    Device,
    GameName,
    Json,
    Option,
    Players,
    Ray,
    Reward,
    Seed,
    TimeLimit,
    Workers,
    err,
    out,
    own_options,
    print_json,
    progress_bar,
    table,
)
from tatemae.envs._core.errors import printable

if TYPE_CHECKING:
    from tatemae.eval import Forfeits, MatchResult


def match(
    game: GameName,
    bot: Annotated[str, typer.Argument(help="The bot to measure.")],
    field: Annotated[str, typer.Argument(help="The bot in every other seat.")],
    players: Players = None,
    games: Annotated[int, typer.Option(help="Rounded up to whole rotations.")] = 2000,
    stop_early: Annotated[
        bool, typer.Option("--stop-early", help="Stop before --games once BOT is clearly better or worse.")
    ] = False,
    seed: Seed = 0,
    deck: Deck = None,
    option: Option = None,
    reward: Reward = None,
    time_limit: TimeLimit = None,
    device: Device = "cpu",
    workers: Workers = 1,
    ray: Ray = None,
    json: Json = False,
) -> None:
    """Play one BOT, in each seat in turn, against a table of FIELD."""
    from tatemae import eval

    with progress_bar("games") as progress:
        result = eval.match(
            game,
            bot,
            field,
            games=games,
            seed=seed,
            stop_early=stop_early,
            time_limit=time_limit,
            device=device,
            workers=workers,
            ray=ray,
            progress=progress,
            players=players,
            reward=reward,
            **own_options(game, deck, option),
        )
    show_match(result, f"{bot} against a table of {field}", json)


def show_match(result: "MatchResult", title: str, json: bool) -> None:
    from tatemae.eval._text import number, percent, span, to_json

    show_forfeits(result.forfeits)
    if json:
        print_json(to_json(result))
        return
    figures = table("seat", "win share", "95% interval", "mean return", "95% interval")
    rows: list[Any] = [*result.seats, result]
    for row in rows:
        figures.add_row(
            str(getattr(row, "seat", "all")),
            percent(row.win_share),
            span(row.interval),
            number(row.mean_return, "+.3f"),
            span(row.return_interval, "+.3f"),
        )
    early = ", stopped early" if result.stopped_early else ""
    verdict = {"better": "Better than", "worse": "Worse than", "unclear": "Not clearly different from"}
    out.print(f"{printable(title, len(title))}, {result.games:,} games{early}", soft_wrap=True)
    out.print(figures)
    out.print(f"{verdict[result.verdict]} an equal share, which is {percent(1 / result.players)}.")
    for forfeits in result.forfeits:
        out.print(
            f"{forfeits.bot} forfeited {forfeits.games:,} of the games. "
            "A forfeit is a loss for its seat, and is not counted for the others.",
            soft_wrap=True,
        )
    if result.notice:
        out.print(result.notice, soft_wrap=True)


def show_forfeits(forfeited: Iterable["Forfeits"]) -> None:
    """Each bot's first traceback, on standard error."""
    for forfeits in forfeited:
        causes = ", ".join(f"{cause}: {games:,}" for cause, games in forfeits.causes.items())
        err.print(f"Forfeits by {forfeits.bot} ({causes}). The first:", soft_wrap=True)
        for line in forfeits.traceback.splitlines():
            err.print(printable(line, 500), soft_wrap=True)
