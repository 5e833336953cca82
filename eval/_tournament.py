"""Mixed tables on duplicate deals."""

import json
import os
from contextlib import closing
from pathlib import Path
from typing import Any

from tatemae.agents._names import champions
from tatemae.envs._core.errors import InputError, whole_number
from tatemae.envs._core.files import write_atomically
from tatemae.envs._games import make_game
from tatemae.eval._claim import TOURNAMENT, Plan, claim, difference, stored_plan
from tatemae.eval._contest import Contest
from tatemae.eval._entrants import Bots, Entrant, entrants, on_gpu
from tatemae.eval._match import Progress
from tatemae.eval._provenance import provenance, python_call
from tatemae.eval._schedule import MAX_BOTS, Schedule
from tatemae.eval._standings import Standings, TournamentResult
from tatemae.eval._text import to_json
from tatemae.eval._workers import check_workers, ordered_map

GAMES_PER_BOT = 2000
PLAN_FORMAT = 1


def tournament(
    game: str,
    bots: Bots,
    *,
    games: int | None = None,
    seed: int = 0,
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
    """Rate a list of bots, or a mapping from names to bots. `options` are the game's own.

    `games` is 2,000 for each bot by default. With `out`, that folder gets the report and the games,
    and the same call resumes it. The report cites `command`, by default this call.
    """
    rules = make_game(game, **options)
    check_workers(workers, ray)
    gpu = on_gpu(device)
    if not isinstance(bots, str) and not 2 <= len(bots) <= MAX_BOTS:
        raise InputError(f"a tournament needs 2 to {MAX_BOTS} bots, not {len(bots)}")
    if records and out is None:
        raise InputError("records need an output folder")
    champion = _champion(game, out)
    entered = entrants(bots, game, device, champion)
    wanted = GAMES_PER_BOT * len(entered) if games is None else games
    schedule = Schedule.of("tournament", len(entered), rules.players, wanted)
    contest = Contest(rules, entered, schedule, seed, time_limit, bool(records))

    def play(store: "Store | None") -> TournamentResult:
        standings = Standings(rules, contest.names, schedule, contest.seed)
        stored = store.intact() if store else set()
        left = [chunk for chunk in schedule.chunks if chunk not in stored]
        with closing(ordered_map(Contest.play, contest, left, workers=workers, ray=ray, gpu=gpu)) as outcomes:
            for chunk in schedule.chunks:
                if store and chunk in stored:
                    standings.add(store.read(chunk))
                    continue
                outcome = next(outcomes)
                if store:
                    store.add(chunk, outcome)
                standings.add(outcome)
                if progress:
                    progress(standings.games, schedule.games)
        return standings.result()

    if out is None:
        return play(None)

    from tatemae.eval._report import report  # matplotlib and pyarrow are slow to load
    from tatemae.eval._store import Store

    sources = {entrant.name: entrant.source or "(an object)" for entrant in entered}
    given = {"games": schedule.games, "seed": seed, "time_limit": time_limit, "device": device, **options}
    origin = provenance(command or python_call("eval.tournament", game, sources, **given), [contest.seed])
    hashes = {entrant.name: entrant.fingerprint() for entrant in entered}
    plan = {
        "format": PLAN_FORMAT,
        "game": rules.spec() | {"version": rules.version},
        "bots": list(sources.items()),
        "bot_hashes": hashes,
        "champion": champion,
        "games": schedule.games,
        "seed": contest.seed,
        "time_limit": time_limit,
        "device": "cuda" if gpu else "cpu",
        "records": contest.records,
        "provenance": to_json(origin),
    }
    folder = Path(out)
    with claim(folder, TOURNAMENT, plan, compare=lambda old, new: difference(_updated(old, entered), new)):
        with closing(Store(folder, contest)) as store:
            result = play(store)
            store.join()
        write_atomically(folder / "results.json", json.dumps(to_json(result), indent=2) + "\n")
        if result.forfeits:
            lines = (json.dumps(forfeits.record) + "\n" for forfeits in result.forfeits)
            write_atomically(folder / "forfeits.jsonl", "".join(lines))
        write_atomically(folder / "report.html", report(result, contest, hashes, origin))
    return result


def _champion(game: str, out: str | os.PathLike[str] | None) -> int:
    """The number of the champion that the folder's tournament began with, or else of the newest."""
    newest = max(len(champions(game)) - 1, 1)
    if out is None or (stored := stored_plan(Path(out), TOURNAMENT)) is None:
        return newest
    return whole_number(f"the champion in {Path(out, TOURNAMENT.file)}", stored.get("champion", 1), 1)


def _updated(stored: Plan, entered: list[Entrant]) -> Plan:
    """A plan from version 0.1, which had one champion and hashed objects' pickles, as it would read now."""
    if "champion" in stored or not isinstance(hashes := stored["bot_hashes"], dict):
        return stored
    objects = (each for each in entered if each.source is None)
    same = {
        each.name: each.fingerprint()
        for each in objects
        if hashes.get(each.name) == each.pickle_fingerprint()
    }
    return stored | {"champion": 1, "bot_hashes": hashes | same}
