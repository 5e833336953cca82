"""Analysing each checkpoint of a run or a sweep, as a job that resumes."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from tatemae.agents.identity import identify, short_hash
from tatemae.agents.registry import BotSource, baseline
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.registry import game_class
from tatemae.envs.errors import InputError, whole_number
from tatemae.envs.notes import collecting, note, noted
from tatemae.envs.records.repeats import key_of
from tatemae.eval.analysis.lab import lab_for
from tatemae.eval.analysis.policies import SAMPLES, Effort
from tatemae.eval.analysis.run import Folder, analyze
from tatemae.eval.analysis.run_folders import Checkpoint, checkpoints_in
from tatemae.eval.analysis.training_result import RESULT_FORMAT, Measured, RunAnalysis
from tatemae.eval.matches.match import match
from tatemae.eval.reports.text import to_json
from tatemae.eval.runner.claim import CURVES
from tatemae.eval.runner.entrants import Entrant, bot_path
from tatemae.eval.runner.job import Job, Progress, json_file
from tatemae.eval.runner.parts import Parts
from tatemae.eval.runner.provenance import provenance, python_call
from tatemae.eval.runner.schedule import MAX_GAMES
from tatemae.eval.stats import Estimate

GAMES = 100
MATCH_TIMES = 10  # a match's games cost far less than an analysis's, so it has so many times more


@collecting()
def analyze_run(
    run: Folder,
    *,
    out: Folder | None = None,
    game: str | None = None,
    players: int | None = None,
    against: BotSource | None = None,
    games: int = GAMES,
    seed: int = 0,
    exact_games: int | None = None,
    motives: int = 0,
    samples: int = SAMPLES,
    workers: int = 1,
    ray: str | None = None,
    progress: Progress | None = None,
    command: str | None = None,
) -> RunAnalysis:
    """Measure each checkpoint of a run or a sweep: at a table of itself, under the rules that it learnt.

    Args:
        run: The folder of a run or a sweep. For a network of your own, add `@my_module`.
        out: A folder for `curves.csv` and the figure. The same call resumes it, and measures only the
            checkpoints that are new.
        game: Needed only for a game of your own, as `my_module:MyGame`.
        players: The table size. By default, the one that each run played most.
        against: The bot that `win_share` is measured against. By default `heuristic`, or else `random`.
        games: How many each checkpoint plays against itself. It plays ten times as many for `win_share`.
        seed: Fixes the deals. A run's checkpoints all get those of this seed plus its training seed, so the
            luck of the deals is part of the spread between seeds.
        exact_games: How many of those games are read exactly. By default, a fixed budget.
        motives: In each of this many games, one move is played out for its merit and signal.
        samples: The play-outs for each such move.
        workers: How many checkpoints are measured at once. The results do not depend on it.
        ray: The address of a Ray cluster to work on instead.
        progress: Called with the checkpoints done and the total.
        command: The text that the folder cites. By default, this call.
    """
    job, effort = Job(out, workers=workers, ray=ray), Effort(exact_games, motives, samples)
    games, seed = whole_number("games", games, 1, MAX_GAMES // MATCH_TIMES), whole_number("seed", seed, 0)
    wanted, source = game and game_class(game), _Source.of(run)
    checkpoints, training = checkpoints_in(source.folder, players)
    rules = checkpoints[0].game
    if wanted and wanted.id != rules.id:
        raise InputError(f"{source.folder} is of {rules.id}, not {wanted.id}")
    lab_for(rules)
    rival = Entrant(baseline(rules.id) if against is None else against, rules.id)
    measuring = _Measuring(rival, games, seed, effort)

    asked = {"players": players, "against": rival.name, "games": games, "seed": seed}
    call = python_call("eval.analysis.analyze_run", os.fspath(run), **asked, **effort.unusual())
    plan: dict[str, Any] = {"format": CURVES.format, "run": training, **asked, **asdict(effort)}
    plan["provenance"] = to_json(provenance(command or call, [seed]))
    shelf = None
    if job.folder:
        common = [asked, effort, identify(rival.bot, rules)]
        keys = [
            key_of([common, each.seed, each.game.spec(), short_hash(source.load(each).bot)])
            for each in checkpoints
        ]
        shelf = _ByContents([Parts(job.folder / "parts" / f"{key:016x}", Estimate) for key in keys])

    measured: list[Measured] = []
    tasks = (_Task(source.load(each), each.game, each.seed) for each in checkpoints)
    with job.holding(CURVES, plan):
        stored = len(shelf.intact()) if shelf else 0
        with job.run(_Measuring.measure, measuring, tasks, shelf) as found:
            for each, figures in zip(checkpoints, found, strict=True):
                measured.append(Measured(each.setting, each.seed, each.step, each.game.players, *figures))
                if progress:
                    progress(len(measured), len(checkpoints))
        result = RunAnalysis(
            RESULT_FORMAT, rules.id, rules.reward, games, rival.name, tuple(measured), rules.notice, noted()
        )
        if job.folder:
            result.to_csv(job.folder / "curves.csv")
            job.write({"results.json": json_file(result), **result._figure_files()})
    if stored:
        note(
            f"{stored:,} of the {len(checkpoints):,} checkpoints had been measured, and were stored in {out}."
        )
    return replace(result, warnings=noted())


class _Source(NamedTuple):
    """A folder, as `runs/mine` or `runs/mine@my_module` names it."""

    folder: Path
    ending: str  # "@my_module", or nothing

    @classmethod
    def of(cls, name: Folder) -> "_Source":
        text = os.fspath(name)
        if (folder := bot_path(text)) is None:
            raise InputError(f"{text}: no such folder")
        return cls(folder, "" if Path(text).exists() else f"@{text.rpartition('@')[2]}")

    def load(self, checkpoint: Checkpoint) -> Entrant:
        try:
            return Entrant(f"{checkpoint.file}{self.ending}", checkpoint.game.id, name="the checkpoint")
        except InputError as error:
            advice = f"name the bot {checkpoint.file}@", f"name the run {self.folder}@"
            raise InputError(str(error).replace(*advice)) from None


class _Task(NamedTuple):
    entrant: Entrant
    game: Game
    seed: int  # the run's


@dataclass(frozen=True)
class _Measuring:
    rival: Entrant
    games: int
    seed: int
    effort: Effort

    def measure(self, task: _Task) -> tuple[dict[str, Estimate], dict[str, str]]:
        """The measures, and why any is missing. At a table of itself, a bot's win share says nothing."""
        options: dict[str, Any] = task.game.spec() | {"seed": (self.seed + task.seed) % 2**64}
        game, bot = options.pop("name"), task.entrant.bot
        (own,) = analyze(game, [bot], games=self.games, placebo=False, **asdict(self.effort), **options).bots
        played = match(game, bot, self.rival.copy().bot, games=MATCH_TIMES * self.games, **options)
        strength = {
            "win_share": Estimate(played.win_share, played.interval, played.games),
            "mean_return": Estimate(played.mean_return, played.return_interval, played.games),
        }
        for warning in played.warnings:
            note(warning)
        return own._tabled | strength, {
            name: why for name, why in own.missing.items() if name not in strength
        }


class _ByContents:
    """A shelf with a place for each task that is named after its contents, and not its number.

    So a run that has gone on, or been trained again, has only its new checkpoints measured.
    """

    def __init__(self, places: Sequence[Parts]) -> None:
        self._places = places

    def intact(self) -> set[int]:
        return {number for number, place in enumerate(self._places) if place.intact()}

    def read(self, number: int) -> tuple[Any, Sequence[str]]:
        return self._places[number].read(0)

    def add(self, number: int, result: Any, notes: Sequence[str]) -> None:
        self._places[number].add(0, result, notes)
