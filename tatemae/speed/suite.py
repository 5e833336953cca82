"""The comparisons that `tatemae bench` makes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

from tatemae.envs.engine.registry import game_class
from tatemae.speed import doors, jobs, training, workloads
from tatemae.speed.timing import Task

GAMES = ("sit_near_you", "sasanqua")


@dataclass(frozen=True)
class Section:
    """Each of `ours` is compared with each of `against`."""

    title: str
    ours: tuple[Task, ...]
    against: tuple[Task, ...]
    rounds: int = 9
    unit: str = "decisions"  # what its laps count


def sections(parts: list[str]) -> tuple[list[Section], list[str]]:
    """The sections of the parts named, and the peers that are left out as they are not installed."""
    missing: list[str] = []

    def installed(*peers: tuple[Task, str]) -> tuple[Task, ...]:
        present = [all(map(find_spec, modules.split())) for _, modules in peers]
        missing.extend(task.name for (task, _), found in zip(peers, present, strict=True) if not found)
        return tuple(task for (task, _), found in zip(peers, present, strict=True) if found)

    titles = {game: game_class(game).title for game in GAMES}
    found = []
    ours: tuple[Task, ...]
    pgx = Task("Pgx Leduc", workloads.pgx_leduc), "pgx"
    pettingzoo = Task("PettingZoo Leduc", workloads.pettingzoo_leduc), "rlcard pygame"
    if "leduc" in parts:
        ours = (*_batches("Batch", "leduc_poker"), Task("AEC loop", partial(workloads.aec, "leduc_poker")))
        peers = installed(
            pgx, (Task("OpenSpiel Leduc", partial(workloads.openspiel, "leduc_poker")), "pyspiel"), pettingzoo
        )
        found.append(Section("Like against like: random play of two-player Leduc poker", ours, peers))
    if "batch" in parts:
        ours = tuple(task for game, title in titles.items() for task in _batches(title, game))
        peers = installed((Task("OpenSpiel Goofspiel", workloads.openspiel_goofspiel), "pyspiel"), pgx)
        found.append(Section("Random play in a batch of 1,024 (OpenSpiel has no batch)", ours, peers))
    if "aec" in parts:
        ours = tuple(Task(title, partial(workloads.aec, game)) for game, title in titles.items())
        found.append(Section("Random play in the AEC loop", ours, installed(pettingzoo)))
    if "doors" in parts:
        found += _doors(titles, installed)
    if "jobs" in parts:
        found += _jobs()
    if "vector" in parts:
        for title in titles.values():
            name = f"tatemae/{title.replace(' ', '')}"
            native = Task("Native", partial(workloads.vector, f"{name}Vector-v0", "vector_entry_point"))
            sync = Task("Sync mode", partial(workloads.vector, f"{name}-v0", "sync"))
            found.append(
                Section(f"{title}: Gymnasium's make_vec, 256 games against random", (native,), (sync,))
            )
    if "scaling" in parts:
        for game, title in titles.items():
            step = partial(workloads.batch, game, count_picking=False)
            small = Task("1,000 games", partial(step, 1000))
            large = Task("10,000 games", partial(step, 10_000))
            threaded = Task("10,000 games, 2 threads", partial(step, 10_000, 2), cores=2)
            found.append(Section(f"{title}: the batch's step alone", (small, threaded), (large,)))
    if "training" in parts:
        ours = tuple(Task(title, partial(training.self_play, game)) for game, title in titles.items())
        peers = installed((Task("MaskablePPO on hold'em", training.maskable_ppo_holdem), "rlcard pygame"))
        found.append(Section("Training, with default settings", ours, peers, rounds=5))
    if "workers" in parts:
        for game, title in titles.items():
            one = Task("1 worker", partial(training.self_play, game))
            two = Task("2 workers", partial(training.self_play, game, 2), cores=2)
            found.append(
                Section(f"{title}: one training run, with default settings", (two,), (one,), rounds=5)
            )
    return found, list(dict.fromkeys(missing))


def _doors(titles: dict[str, str], installed: Callable[..., tuple[Task, ...]]) -> Iterator[Section]:
    """Each of the ways in that play one game at a time."""
    for how, workload in (("random play", workloads.openspiel), ("walking the tree", doors.openspiel_tree)):
        if peer := installed(
            (Task("OpenSpiel's Python game", partial(workload, "python_kuhn_poker")), "pyspiel")
        ):
            ours = Task("Tatemae's game", partial(workload, "tatemae_kuhn_poker"))
            yield Section(f"Kuhn poker through OpenSpiel: {how}", (ours,), peer)
    for game, title in titles.items():
        gym = partial(doors.one_seat, f"tatemae/{title.replace(' ', '')}-v0")
        tasks = [
            Task("choose(view) in a match", partial(doors.plain_bots, game)),
            Task("Gymnasium against random", partial(gym, "random")),
            Task("Gymnasium against champion-2", partial(gym, "champion-2")),
            Task("One move of champion-2", partial(doors.one_move, game, "champion-2")),
            Task("text.prompt", partial(doors.prompts, game)),
        ]
        if game_class(game).simultaneous:
            tasks.insert(0, Task("Parallel env", partial(doors.parallel, game)))
        yield Section(
            f"{title}: one game at a time", tuple(tasks), (Task("AEC loop", partial(workloads.aec, game)),)
        )


def _jobs() -> Iterator[Section]:
    reader = Task("champion-2+reader", partial(jobs.matches, "champion-2+reader", jobs.SERIES))
    plain = Task("champion-2", partial(jobs.matches, "champion-2"))
    title = f"Sit Near You against heuristic: {jobs.TABLES} series side by side, and a plain match"
    yield Section(title, (reader,), (plain,), rounds=3, unit="games")
    analysis, replays = Task("analyze --records", jobs.analysis), Task("Replaying them", jobs.replays)
    yield Section(f"{jobs.RECORDS} records of Sit Near You", (analysis,), (replays,), rounds=3, unit="games")
    large, small = (Task(f"{size:,} people", partial(jobs.study_requests, size)) for size in jobs.PEOPLE)
    yield Section("A study's participants ask for their games", (large,), (small,), unit="requests")


def _batches(name: str, game: str) -> tuple[Task, Task]:
    floats = partial(workloads.batch, game)
    return Task(name, floats), Task(f"{name}, int8", partial(floats, dtype="int8"))
