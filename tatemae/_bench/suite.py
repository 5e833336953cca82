"""The comparisons that `tatemae bench` makes."""

from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

from tatemae._bench import training, workloads
from tatemae._bench.timing import Task
from tatemae.envs._games import game_class

GAMES = ("sit_near_you", "sasanqua")


@dataclass(frozen=True)
class Section:
    """Each of `ours` is compared with each of `against`."""

    title: str
    ours: tuple[Task, ...]
    against: tuple[Task, ...]
    rounds: int = 9


def sections(parts: list[str]) -> tuple[list[Section], list[str]]:
    """The sections of the parts named, and the peers that are left out as they are not installed."""
    missing: list[str] = []

    def installed(*peers: tuple[Task, str]) -> tuple[Task, ...]:
        present = [all(map(find_spec, modules.split())) for _, modules in peers]
        missing.extend(task.name for (task, _), found in zip(peers, present, strict=True) if not found)
        return tuple(task for (task, _), found in zip(peers, present, strict=True) if found)

    titles = {game: game_class(game).title for game in GAMES}
    found = []
    if "batch" in parts:
        ours = tuple(Task(title, partial(workloads.batch, game)) for game, title in titles.items())
        peers = installed(
            (Task("OpenSpiel Goofspiel", workloads.openspiel_goofspiel), "pyspiel"),
            (Task("Pgx Leduc", workloads.pgx_leduc), "pgx"),
        )
        found.append(Section("Random play in a batch of 1,024 (OpenSpiel has no batch)", ours, peers))
    if "aec" in parts:
        ours = tuple(Task(title, partial(workloads.aec, game)) for game, title in titles.items())
        peers = installed((Task("PettingZoo Leduc", workloads.pettingzoo_leduc), "rlcard pygame"))
        found.append(Section("Random play in the AEC loop", ours, peers))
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
    return found, missing
