"""Analysing bots, or records."""

import operator
import os
from collections.abc import Mapping
from functools import partial
from typing import Any

from tatemae.agents.bot import abilities
from tatemae.agents.guard import check_time_limit
from tatemae.agents.registry import BotSource
from tatemae.agents.seats import refuse_outside_series
from tatemae.envs.engine.registry import make_game
from tatemae.envs.errors import InputError, whole_number
from tatemae.envs.notes import collecting
from tatemae.envs.records.finding import Records
from tatemae.envs.records.record_set import RecordSet, by_name, open_records
from tatemae.eval.analysis.analysing import Analysing
from tatemae.eval.analysis.played import MixedTables, believers_among
from tatemae.eval.analysis.policies import SAMPLES, Effort, Policies
from tatemae.eval.analysis.recorded import Recorded
from tatemae.eval.analysis.results import Analysis
from tatemae.eval.analysis.study_folder import tracking_reports
from tatemae.eval.runner.entrants import Bots, Entrant, entrants
from tatemae.eval.runner.job import Job, Progress
from tatemae.eval.runner.provenance import provenance, python_call
from tatemae.eval.runner.schedule import Schedule
from tatemae.eval.runner.workers import ordered_map, same_workers

Folder = str | os.PathLike[str]

MAX_NAMES = 2000


@collecting()
def analyze(
    game: str,
    bots: Bots,
    *,
    games: int = 1000,
    seed: int = 0,
    out: Folder | None = None,
    dataset: bool = True,
    tensors: bool = False,
    exact_games: int | None = None,
    motives: int = 0,
    samples: int = SAMPLES,
    placebo: bool = True,
    time_limit: float | None = None,
    workers: int = 1,
    ray: str | None = None,
    progress: Progress | None = None,
    command: str | None = None,
    **options: Any,
) -> Analysis:
    """Play the bots at mixed tables, or one bot against itself, and measure each.

    Args:
        game: The game's id.
        bots: A list of bots, or a mapping from names to bots.
        games: How many in all.
        seed: Fixes the deals and the bots' randomness.
        out: A folder for the report, its moments and `analysis.json`.
        dataset: Also write every decision there.
        tensors: Add the observations to that data set.
        exact_games: A player with a policy is read exactly in this many of their first games. By default the
            players share a fixed budget.
        motives: One of their moves is played out for its merit and signal in each of this many games.
        samples: The play-outs for each such move.
        placebo: Also measure a player whose moves mean nothing.
        time_limit: The seconds that a bot of your own may take over a decision.
        workers: How many processes share the work. The results do not depend on it.
        ray: The address of a Ray cluster to work on instead.
        progress: Called with the games done and the total.
        command: The text that the report cites. By default, this call.
        **options: `players`, `reward` and the game's own.
    """
    rules, seed = make_game(game, **options), whole_number("seed", seed, 0)
    check_time_limit(time_limit)
    job, effort = Job(out, workers=workers, ray=ray), Effort(exact_games, motives, samples)
    loaded = {each.name: each for each in entrants(bots, game)}
    for each in loaded.values():
        refuse_outside_series(each.bot, "an analysis")
    schedule = Schedule.of("mixed", len(loaded), rules.players, games)
    asked = {"games": games, "seed": seed, **effort.unusual(), **options}
    command = command or python_call("eval.analysis.analyze", game, list(loaded), **asked)
    readable = {name: each for name, each in loaded.items() if abilities(each.bot).policy}
    policies = Policies(rules, readable, believers_among(loaded.values()), effort, seed, time_limit)
    source = MixedTables(rules, list(loaded.values()), schedule, seed, time_limit)
    with same_workers(workers, ray):
        run = Analysing(job, source, policies, loaded, dataset, tensors, placebo, progress)
        return run.analyse(provenance(command, [seed]))


@collecting()
def analyze_records(
    records: Records | RecordSet,
    *,
    game: str | None = None,
    players: int | None = None,
    policies: Mapping[str, BotSource] | None = None,
    reward: str = "win",
    out: Folder | None = None,
    dataset: bool = True,
    tensors: bool = False,
    exact_games: int | None = None,
    motives: int = 0,
    samples: int = SAMPLES,
    placebo: bool = True,
    time_limit: float | None = None,
    workers: int = 1,
    ray: str | None = None,
    progress: Progress | None = None,
    command: str | None = None,
) -> Analysis:
    """Measure each name in some finished games.

    Args:
        records: A file, a folder of files, or an iterable of records.
        game: Take only the records of this game.
        players: Take only those with this many players.
        policies: For a name, the bot whose policy it played by.
        reward: "win" or "score": what merit and signal are measured in.
        out: A folder for the report, its moments and `analysis.json`.
        dataset: Also write every decision there.
        tensors: Add the observations to that data set.
        exact_games: A player with a policy is read exactly in this many of their first games. By default the
            players share a fixed budget.
        motives: One of their moves is played out for its merit and signal in each of this many games.
        samples: The play-outs for each such move.
        placebo: Also measure a player whose moves mean nothing.
        time_limit: The seconds that a bot of your own may take over a decision.
        workers: How many processes share the work. The results do not depend on it.
        ray: The address of a Ray cluster to work on instead.
        progress: Called with the games done and the total.
        command: The text that the report cites. By default, this call.
    """
    check_time_limit(time_limit)
    job, effort = Job(out, workers=workers, ray=ray), Effort(exact_games, motives, samples)
    policies = by_name(policies)
    with tracking_reports(records, out), same_workers(workers, ray):
        spread = partial(ordered_map, operator.call, workers=workers, ray=ray)
        found = open_records(
            records, game=game, players=players, spellings=policies, map_batches=spread, progress=progress
        )
        if len(found.names) > MAX_NAMES:
            raise InputError(f"the records have more than {MAX_NAMES:,} different names")
        source = Recorded(found)
        loaded = {name: Entrant(bot, source.game.id) for name, bot in policies.items()}
        for each in loaded.values():
            if not abilities(each.bot).policy:
                raise InputError(
                    f"{each.name} has no policy(views): name a bot that has one, such as champion"
                )
        shown = os.fspath(records) if isinstance(records, str | os.PathLike) else ...
        asked: dict[str, Any] = {"game": game, "players": players, **effort.unusual()}
        asked["reward"] = None if reward == "win" else reward
        asked["policies"] = {name: each.name for name, each in loaded.items()} or None
        command = command or python_call("eval.analysis.analyze_records", shown, **asked)
        known = Policies(
            make_game(**source.game.spec() | {"reward": reward}), loaded, {}, effort, 0, time_limit
        )
        run = Analysing(job, source, known, loaded, dataset, tensors, placebo, progress)
        return run.analyse(provenance(command, []))
