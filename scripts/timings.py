"""Times what docs/speed.md lists beside `tatemae bench`: the start-up, common commands, and single moves.

It needs Linux or macOS, and two idle cores.
"""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from time import perf_counter

from tatemae import agents
from tatemae.envs import make_env

FIRST_USES = (
    "match sit_near_you heuristic random --games 8",
    "train sit_near_you --config plain --steps 1 --out run",
)
COMMANDS = (
    "train sit_near_you --config plain --steps 1500000 --out run",
    "match sit_near_you champion-2 heuristic --games 2000",
    "match sasanqua champion-2 heuristic --games 2000",
    "match sit_near_you champion-2 champion-2 --games 400 --reduce-variance",
    "analyze sit_near_you champion-1 --games 600 --out lab",
    "exploit sit_near_you champion-1 --attack read --games 1000",
    "tournament sit_near_you random heuristic champion-1 --games 20000 --out cup",
    "tournament sit_near_you random heuristic champion-1 --games 20000 --out cup --workers 2",
    "benchmark champion-2 --version 2 --game sasanqua",
)
MOVES = 40
MEMORY_UNIT = 1 if sys.platform == "darwin" else 1024  # bytes in ru_maxrss


def run(command: str, **variables: str) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest process."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        arguments, started = [sys.executable, "-m", "tatemae", *shlex.split(command)], perf_counter()
        process = subprocess.Popen(
            arguments, cwd=folder, env=os.environ | variables, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            output.seek(0)
            sys.exit(f"tatemae {command} failed:\n{output.read()}")
    return perf_counter() - started, usage.ru_maxrss * MEMORY_UNIT / 1e6


def move_milliseconds(name: str, game: str) -> float:
    """The median over the first moves of a game that offer a choice. No seat is helped by another's cache."""
    env, times = make_env(game), []
    env.reset(seed=0)
    bots = {agent: agents.load(name, game=game, seed=0) for agent in env.agents}
    while len(times) < MOVES:
        view, started = env.unwrapped.view(env.agent_selection), perf_counter()
        action = bots[env.agent_selection].choose(view)
        if len(view.legal_actions) > 1:
            times.append(perf_counter() - started)
        env.step(action)
    return 1000 * statistics.median(times)


def main() -> None:
    for command in FIRST_USES:
        with tempfile.TemporaryDirectory() as cache:
            (cold, _), (warm, _) = (run(command, NUMBA_CACHE_DIR=cache) for _ in range(2))
        print(f"{cold:.0f} s with an empty cache, then {warm:.1f} s: {command}", flush=True)
    for command in COMMANDS:
        seconds, megabytes = run(command)
        print(f"{seconds:.0f} s, {megabytes:,.0f} MB: {command}", flush=True)
    for game in ("sit_near_you", "sasanqua"):
        for name in ("champion-2", "champion-3", "search", "champion-3+search"):
            print(f"{move_milliseconds(name, game):.1f} ms a move: {name} in {game}", flush=True)


if __name__ == "__main__":
    main()
