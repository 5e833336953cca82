"""One bot against a table of another."""

import os
from functools import partial
from typing import Any

from tatemae.agents.registry import BotSource
from tatemae.envs.engine.registry import make_game
from tatemae.envs.errors import InputError
from tatemae.envs.notes import collecting
from tatemae.eval.matches.luck import MatchLuck
from tatemae.eval.matches.result import MatchResult
from tatemae.eval.matches.scoring import score_match
from tatemae.eval.runner.claim import MATCH
from tatemae.eval.runner.contest import Contest
from tatemae.eval.runner.contest_folder import Cited, ContestFolder
from tatemae.eval.runner.entrants import entrants, on_gpu
from tatemae.eval.runner.job import Job, Progress
from tatemae.eval.runner.provenance import python_call


@collecting()
def match(
    game: str,
    bot: BotSource,
    field: BotSource,
    *,
    games: int = 2000,
    seed: int = 0,
    series: int | None = None,
    fresh_deals: bool = False,
    stop_early: bool = False,
    reduce_variance: bool = False,
    out: str | os.PathLike[str] | None = None,
    records: bool = False,
    time_limit: float | None = None,
    device: str = "cpu",
    workers: int = 1,
    ray: str | None = None,
    progress: Progress | None = None,
    command: str | None = None,
    **options: Any,
) -> MatchResult:
    """Play `bot` in each seat in turn, with `field` in the others.

    Args:
        game: The game's name, such as "sasanqua".
        bot: The bot to measure, as a name or an object.
        field: The bot in every other seat.
        games: How many in all, rounded up to whole rotations of whole series.
        seed: Fixes the deals and the bots' randomness.
        series: Each table plays this many games in order, so that its bots can learn from them. By
            default there are series only if a bot has `+reader`.
        fresh_deals: Give every game a deal of its own. Otherwise that happens only in a series, or if a
            bot has not declared `keeps_nothing`.
        stop_early: End once the verdict is clear. Every interval is wider, to allow for that.
        reduce_variance: Also estimate the win share with the luck taken out, as `reduced`.
        out: A folder for the report and the games. The same call resumes it.
        records: Also write every game's record there.
        time_limit: The seconds after which a bot of your own forfeits a decision.
        device: Where networks run: "auto", "cpu" or "cuda".
        workers: How many processes play. The results do not depend on it.
        ray: The address of a Ray cluster to play on instead.
        progress: Called with the games done and the total.
        command: The text that the report cites. By default, this call.
        **options: The game's own, such as `players`.
    """
    rules = make_game(game, **options)
    job = Job(out, workers=workers, ray=ray, gpu=on_gpu(device))
    modes = {"stop_early": bool(stop_early), "reduce_variance": bool(reduce_variance)}
    folder = ContestFolder(job, MATCH, game, records, fresh_deals, **modes)
    if stop_early and reduce_variance:
        raise InputError("the reduced estimate does not allow for an early stop: ask for one or the other")
    contest = Contest.of(
        "match",
        rules,
        entrants([bot, field], game, device, folder.champion),
        games=games,
        seed=seed,
        series=series,
        fresh=fresh_deals,
        time_limit=time_limit,
        records=records,
        luck=MatchLuck(rules) if reduce_variance else None,
    )
    given: dict[str, Any] = {"games": contest.schedule.games, "seed": seed, "series": series}
    given |= {name: True for name, asked in (modes | {"fresh_deals": fresh_deals}).items() if asked}
    given |= {"time_limit": time_limit, "device": device, **options}
    command = command or python_call("eval.match", game, *contest.sources.values(), **given)
    return folder.play(contest, partial(score_match, stop_early=stop_early), _files, command, progress)


def _files(result: MatchResult, cited: Cited) -> dict[str, str | bytes]:
    from tatemae.eval.matches.report import match_files  # matplotlib is slow to load

    return match_files(result, cited)
