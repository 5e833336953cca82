"""Bots at mixed tables."""

import os
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from tatemae.agents.seats import keeps_nothing
from tatemae.envs.engine.registry import make_game
from tatemae.envs.errors import InputError
from tatemae.eval.runner.claim import TOURNAMENT, Plan, difference, stored_plan
from tatemae.eval.runner.contest import Contest
from tatemae.eval.runner.entrants import Bots, Entrant, entrants
from tatemae.eval.runner.job import Job, Progress, champion_of, check_folder
from tatemae.eval.runner.provenance import python_call
from tatemae.eval.runner.schedule import MAX_BOTS
from tatemae.eval.runner.workers import check_workers
from tatemae.eval.tournaments.standings import Standings, TournamentResult

GAMES_PER_BOT = 2000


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
        series: Each table plays this many games in order, so that its bots can learn from them.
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
    check_workers(workers, ray)
    if not isinstance(bots, str) and not 2 <= len(bots) <= MAX_BOTS:
        raise InputError(f"a tournament needs 2 to {MAX_BOTS} bots, not {len(bots)}")
    folder = check_folder(out, records)
    champion = champion_of(game, folder, TOURNAMENT)
    entered = entrants(bots, game, device, champion)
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
    if folder and not (series or fresh_deals):
        contest = _as_it_began(contest, folder)
    job = Job(contest, device, workers, ray, progress)

    def play() -> TournamentResult:
        standings = Standings(job.contest)
        with job.outcomes() as outcomes:
            for outcome in outcomes:
                standings.add(outcome)
        return standings.result()

    if folder is None:
        return play()

    from tatemae.eval.tournaments.report import tournament_report  # matplotlib is slow to load

    given: dict[str, Any] = {
        "games": contest.schedule.games,
        "seed": seed,
        "series": series,
        "fresh_deals": fresh_deals or None,
    }
    given |= {"time_limit": time_limit, "device": device, **options}
    command = command or python_call("eval.tournament", game, job.sources, **given)
    with job.holding(
        folder,
        TOURNAMENT,
        champion,
        command,
        compare=lambda old, new: difference(_updated(old, entered), new),
    ):
        result = play()
        job.finish(result, tournament_report(result, job))
    return result


def _as_it_began(contest: Contest, folder: Path) -> Contest:
    """A tournament from version 0.1 goes on with duplicate deals, and one instance of each bot."""
    if (stored := stored_plan(folder, TOURNAMENT)) is None or "fresh_deals" in stored:
        return contest
    if unsure := [entrant.name for entrant in contest.entrants if not keeps_nothing(entrant.bot)]:
        warnings.warn(
            f"{folder} began on duplicate deals, and goes on with them: if {', '.join(unsure)} remembers "
            "what it was dealt, it knows its rivals' cards. A new folder would have fresh deals.",
            stacklevel=3,
        )
    return replace(contest, schedule=replace(contest.schedule, fresh=False), one_instance=True)


def _updated(stored: Plan, entered: list[Entrant]) -> Plan:
    """A plan from version 0.1, which had one champion and hashed objects' pickles, as it would read now."""
    stored = {"fresh_deals": False} | stored
    if "champion" in stored or not isinstance(hashes := stored["bot_hashes"], dict):
        return stored
    objects = (each for each in entered if each.source is None)
    same = {
        each.name: each.fingerprint()
        for each in objects
        if hashes.get(each.name) == each.pickle_fingerprint()
    }
    return stored | {"champion": 1, "bot_hashes": hashes | same}
