"""An analysis from start to finish."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tatemae.envs._core.errors import InputError, whole_number
from tatemae.envs._core.game import Game
from tatemae.envs._games import make_game
from tatemae.eval._entrants import Bots, entrants
from tatemae.eval._match import Progress
from tatemae.eval._provenance import Provenance, provenance, python_call
from tatemae.eval._referee import check_time_limit
from tatemae.eval._schedule import Schedule
from tatemae.eval._workers import check_workers, ordered_map
from tatemae.eval.analysis import _dataset, _digest
from tatemae.eval.analysis._lab import lab_for
from tatemae.eval.analysis._ledger import Ledger
from tatemae.eval.analysis._observer import OBSERVER_VERSION
from tatemae.eval.analysis._results import Analysis
from tatemae.eval.analysis._sources import Playing, Reading, Records, RecordStream

Folder = str | os.PathLike[str]

MAX_REASONS = 8  # for leaving games out, that the notes give one by one


def analyze(
    game: str,
    bots: Bots,
    *,
    games: int = 1000,
    seed: int = 0,
    out: Folder | None = None,
    dataset: bool = True,
    tensors: bool = False,
    time_limit: float | None = None,
    workers: int = 1,
    ray: str | None = None,
    progress: Progress | None = None,
    command: str | None = None,
    **options: Any,
) -> Analysis:
    """Play the bots at mixed tables, or one bot against itself, and measure each.

    The folder `out` gets the report, its moments, `analysis.json` and, with `dataset`, every decision;
    `tensors` adds the observations to those. `command` is what the report says to run again. `options`
    are the game's own.
    """
    rules, seed = make_game(game, **options), whole_number("seed", seed, 0)
    check_time_limit(time_limit)
    loaded = entrants(bots, game)
    names, schedule = (
        [entrant.name for entrant in loaded],
        Schedule.of("mixed", len(loaded), rules.players, games),
    )
    command = command or python_call("eval.analysis.analyze", game, names, games=games, seed=seed, **options)
    run = _Run(rules, out, dataset, tensors, workers, ray, progress, provenance(command, [seed]))
    source = Playing(rules, loaded, schedule, seed, time_limit)
    return run.finish(source, schedule.chunks, Counter(), names, schedule.games)


def analyze_records(
    records: Records,
    *,
    game: str | None = None,
    players: int | None = None,
    out: Folder | None = None,
    dataset: bool = True,
    tensors: bool = False,
    workers: int = 1,
    ray: str | None = None,
    progress: Progress | None = None,
    command: str | None = None,
) -> Analysis:
    """Measure each name in the finished games of a file, a folder of files, or an iterable of records.

    `game` and `players` choose among the records. The other options are those of `analyze`.
    """
    stream = RecordStream(records, game, players)
    shown = os.fspath(records) if isinstance(records, str | os.PathLike) else ...
    command = command or python_call("eval.analysis.analyze_records", shown, game=game, players=players)
    run = _Run(stream.game, out, dataset, tensors, workers, ray, progress, provenance(command, []))
    return run.finish(Reading(stream.game), stream.tasks(), stream.left_out, [], 0)


@dataclass(frozen=True)
class _Run:
    game: Game
    out: Folder | None
    dataset: bool
    tensors: bool
    workers: int
    ray: str | None
    progress: Progress | None
    provenance: Provenance

    def finish(
        self,
        source: Playing | Reading,
        tasks: Iterable[Any],
        left_out: Counter[str],
        names: list[str],
        total: int,
    ) -> Analysis:
        """`names` orders the players, who otherwise go by their games. `total` is 0 if it is not known."""
        game, lab = self.game, lab_for(self.game)
        check_workers(self.workers, self.ray)
        if self.tensors and not (self.dataset and self.out):
            raise InputError("tensors go into the data set, which needs a folder to be written to")
        with ExitStack() as stack:
            stage = stack.enter_context(_staging(Path(self.out))) if self.out else None
            writer = None
            if stage and self.dataset:
                writer = stack.enter_context(closing(_dataset.Writer(stage / "decisions.parquet", game, lab)))
            ledger, job = Ledger(lab), _digest.Job(source.fetch, writer is not None, self.tensors)
            results = ordered_map(_digest.run, job, tasks, workers=self.workers, ray=self.ray)
            for digests, skipped in stack.enter_context(closing(results)):
                left_out.update(skipped)
                for digest in digests:
                    ledger.add(digest)
                    if writer:
                        writer.write(digest.rows)
                if self.progress:
                    self.progress(ledger.games + left_out.total(), total)
            notes = _notes(left_out)
            if not ledger.games:
                raise InputError(f"there is no finished game to analyse. {' '.join(notes)}")

            accounts = ledger.accounts
            order = [name for name in names if name in accounts] or sorted(
                accounts, key=lambda name: (-accounts[name].games, name)
            )
            analysis = Analysis(
                game=game.name,
                players=tuple(sorted(ledger.sizes)),
                games=ledger.games,
                bots=tuple(ledger.profiles(order, self.workers, self.ray)),
                moments=ledger.moments(),
                definitions={name: measure.definition for name, measure in lab.measures.items()},
                versions={"fitted_observer": OBSERVER_VERSION, **lab.versions},
                notes=notes,
                notice=game.notice,
            )
            if stage:
                self._write(analysis, stage)
        return analysis

    def _write(self, analysis: Analysis, stage: Path) -> None:
        from tatemae.eval.analysis._report import report  # matplotlib is slow to load

        files = {
            f"moments/{name}.json": json.dumps(moment.record) for name, moment in analysis.moments.items()
        }
        files["analysis.json"] = json.dumps(analysis.to_json(), allow_nan=False)
        files["report.html"] = report(analysis, self.game, Path(self.out or ""), self.provenance)
        for name, content in files.items():
            (stage / name).write_text(content + "\n", encoding="utf-8")


def _notes(left_out: Counter[str]) -> tuple[str, ...]:
    reasons = left_out.most_common(MAX_REASONS)
    if rest := left_out.total() - sum(count for _, count in reasons):
        reasons.append(("other causes", rest))
    return tuple(f"{count:,} left out: {reason}." for reason, count in reasons)


@contextmanager
def _staging(out: Path) -> Iterator[Path]:
    """A folder whose files replace those of any earlier analysis in `out`, if the block succeeds."""
    if not (out / "analysis.json").exists():
        for name in ("report.html", "decisions.parquet", "moments"):
            if (out / name).exists():
                raise InputError(f"{out} already holds {name} from something else: use another folder")
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=out) as folder:
        stage = Path(folder)
        (stage / "moments").mkdir()
        yield stage
        for old in (out / "moments").glob("*.json"):
            if re.fullmatch(r"[a-z]+-\d", old.stem):
                old.unlink()
        for file in sorted(stage.rglob("*.*")):
            target = out / file.relative_to(stage)
            target.parent.mkdir(exist_ok=True)
            file.replace(target)
