"""Bots at mixed tables."""

import os
from typing import Any

from tatemae.envs.engine.registry import make_game
from tatemae.envs.errors import InputError
from tatemae.envs.notes import collecting
from tatemae.eval.runner.claim import TOURNAMENT
from tatemae.eval.runner.contest import Contest
from tatemae.eval.runner.contest_folder import Cited, ContestFolder
from tatemae.eval.runner.entrants import Bots, entrants, on_gpu
from tatemae.eval.runner.job import Job, Progress
from tatemae.eval.runner.provenance import python_call
from tatemae.eval.runner.schedule import MAX_BOTS
from tatemae.eval.tournaments.result import TournamentResult
from tatemae.eval.tournaments.standings import score_tournament

GAMES_PER_BOT = 2000


@collecting()
def tournament(
    game: str,
    bots: Bots,
    *,
    games: int | None = None,
    seed: int = 0,
    series: int | None = None,
    fresh_deals: bool = False,
    out: str | os.PathLike[str] | None = None,
    records: bool = False,
    time_limit: float | None = None,
    device: str = "cpu",
    workers: int = 1,
    ray: str | None = None,
    progress: Progress | None = None,
    command: str | None = None,
    **options: Any,
) -> TournamentResult:
    """Rate bots at mixed tables, where every bot plays every seat equally often.

    Args:
        game: The game's name, such as "sasanqua".
        bots: A list of 2 to 64 bots, or a mapping from names to bots.
        games: How many in all, rounded up to whole rotations. By default, 2,000 for each bot.
        seed: Fixes the deals and the bots' randomness.
        series: Each table plays this many games in order, so that its bots can learn from them. By
            default there are series only if a bot has `+reader`.
        fresh_deals: Give every game a deal of its own. Otherwise that happens only in a series, or if a
            bot has not declared `keeps_nothing`.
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
    if not isinstance(bots, str) and not 2 <= len(bots) <= MAX_BOTS:
        raise InputError(f"a tournament needs 2 to {MAX_BOTS} bots, not {len(bots)}")
    folder = ContestFolder(job, TOURNAMENT, game, records, fresh_deals)
    entered = entrants(bots, game, device, folder.champion)
    contest = Contest.of(
        "tournament",
        rules,
        entered,
        games=GAMES_PER_BOT * len(entered) if games is None else games,
        seed=seed,
        series=series,
        fresh=fresh_deals,
        time_limit=time_limit,
        records=records,
    )
    given: dict[str, Any] = {"games": contest.schedule.games, "seed": seed, "series": series}
    given |= {"fresh_deals": fresh_deals or None, "time_limit": time_limit, "device": device, **options}
    command = command or python_call("eval.tournament", game, contest.sources, **given)
    return folder.play(contest, score_tournament, _files, command, progress)


def _files(result: TournamentResult, cited: Cited) -> dict[str, str]:
    from tatemae.eval.tournaments.report import tournament_report  # matplotlib is slow to load

    return {"report.html": tournament_report(result, cited)}
