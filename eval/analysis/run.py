"""An analysis from start to finish."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tatemae.agents.opponents.lessons import Records
from tatemae.agents.opponents.observer import OBSERVER_VERSION
from tatemae.agents.registry import BotSource
from tatemae.envs.engine.registry import make_game
from tatemae.envs.errors import InputError, printable, whole_number
from tatemae.envs.words import tidy
from tatemae.eval.analysis import dataset as dataset_module
from tatemae.eval.analysis import digest as digest_module
from tatemae.eval.analysis.folder import DEALS, DECISIONS, staging, write_deals
from tatemae.eval.analysis.lab import lab_for
from tatemae.eval.analysis.ledger import Ledger
from tatemae.eval.analysis.lies import LIE_MODEL_VERSION
from tatemae.eval.analysis.placebo import Placebo
from tatemae.eval.analysis.policies import SAMPLES, Effort, Policies, Shortlist
from tatemae.eval.analysis.results import Analysis
from tatemae.eval.analysis.sources import Playing, Reading, RecordStream, believers_among
from tatemae.eval.analysis.summary import summary
from tatemae.eval.matches.match import Progress
from tatemae.eval.runner.counts import Totals, summed
from tatemae.eval.runner.entrants import Bots, Entrant, entrants
from tatemae.eval.runner.provenance import Provenance, provenance, python_call
from tatemae.eval.runner.referee import check_time_limit
from tatemae.eval.runner.schedule import Schedule
from tatemae.eval.runner.workers import check_workers, ordered_map, same_workers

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
    effort, loaded = Effort(exact_games, motives, samples), {each.name: each for each in entrants(bots, game)}
    schedule = Schedule.of("mixed", len(loaded), rules.players, games)
    asked = {"games": games, "seed": seed, **effort.unusual(), **options}
    command = command or python_call("eval.analysis.analyze", game, list(loaded), **asked)
    readable = {name: each for name, each in loaded.items() if _has_policy(each)}
    policies = Policies(rules, readable, believers_among(loaded.values()), effort, seed, time_limit)
    run = _Run(policies, out, dataset, tensors, placebo, workers, ray, progress, provenance(command, [seed]))
    source = Playing(rules, list(loaded.values()), schedule, seed, time_limit)
    source.begin_run()
    return run.finish(source, schedule.chunks, Counter(), list(loaded), schedule.games)


def analyze_records(
    records: Records,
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
    if not isinstance(policies := policies or {}, Mapping):
        raise InputError('policies must map names to bots, such as {"Aoi": "champion"}')
    if len({tidy(str(name)) for name in policies}) < len(policies):
        raise InputError("a name can have only one policy, however it is spelt")
    effort, stream = (
        Effort(exact_games, motives, samples),
        RecordStream(records, game, players, map(str, policies)),
    )
    loaded = {str(name): Entrant(bot, stream.game.id) for name, bot in policies.items()}
    for entrant in loaded.values():
        if not _has_policy(entrant):
            raise InputError(
                f"{entrant.name} has no policy(views): name a bot that has one, such as champion"
            )
    shown = os.fspath(records) if isinstance(records, str | os.PathLike) else ...
    asked: dict[str, Any] = {"game": game, "players": players, **effort.unusual()}
    asked["reward"] = None if reward == "win" else reward
    asked["policies"] = {name: each.name for name, each in loaded.items()} or None
    command = command or python_call("eval.analysis.analyze_records", shown, **asked)
    known = Policies(make_game(**stream.game.spec() | {"reward": reward}), loaded, {}, effort, 0, time_limit)
    run = _Run(known, out, dataset, tensors, placebo, workers, ray, progress, provenance(command, []))
    return run.finish(Reading(stream.game), stream.tasks(), stream.left_out, [], 0)


def _has_policy(entrant: Entrant) -> bool:
    return callable(getattr(entrant.bot, "policy", None))


@dataclass(frozen=True)
class _Run:
    policies: Policies
    out: Folder | None
    dataset: bool
    tensors: bool
    placebo: bool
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
        game, lab = self.policies.game, lab_for(self.policies.game)
        check_workers(self.workers, self.ray)
        if self.tensors and not (self.dataset and self.out):
            raise InputError("tensors go into the data set, which needs a folder to be written to")
        if self.policies.effort.motives and not self.policies.players:
            raise InputError(
                "merit and signal need a bot with policy(views), or a policy for a recorded name"
            )
        with ExitStack() as stack:
            stage = stack.enter_context(staging(Path(self.out), lab, self.dataset)) if self.out else None
            stack.enter_context(same_workers(self.workers, self.ray))
            file = stage / DECISIONS if stage and self.dataset else None
            ledger, shortlist = Ledger(lab), Shortlist(self.policies)
            counts = self._take_in(source, tasks, left_out, total, ledger, shortlist, file)
            notes, accounts = _notes(left_out), ledger.accounts
            if not ledger.games:
                raise InputError(f"there is no finished game to analyse. {' '.join(notes)}")
            order = [name for name in names if name in accounts] or sorted(
                accounts, key=lambda name: (-accounts[name].games, name)
            )
            if absent := [name for name in self.policies.players if name not in (names or order)]:
                known = printable(", ".join(order), 300)
                raise InputError(f'no finished game has the name "{printable(absent[0])}" (use {known})')

            placebo = Placebo(lab, order)
            if self.placebo:
                placebo.play(source, ledger)
            self._read_policies(shortlist, ledger, placebo, file)
            bots = tuple(ledger.profiles(order, self._unread, self.workers, self.ray))
            models = {"fitted_observer": OBSERVER_VERSION} | (
                {"lie_model": LIE_MODEL_VERSION} if lab.choices else {}
            )
            analysis = Analysis(
                game=game.id,
                players=tuple(sorted(ledger.sizes)),
                games=ledger.games,
                bots=bots,
                moments=ledger.moments(),
                definitions={name: measure.definition for name, measure in lab.measures.items()},
                versions={**models, **lab.versions},
                notes=notes,
                notice=game.notice,
                summary=summary(lab, bots),
                placebo=placebo.profile(),
                counts=counts,
                warnings=source.warnings(counts),
            )
            if stage:
                self._write(analysis, stage)
        return analysis

    def _take_in(
        self,
        source: Playing | Reading,
        tasks: Iterable[Any],
        left_out: Counter[str],
        total: int,
        ledger: Ledger,
        shortlist: Shortlist,
        file: Path | None,
    ) -> Totals:
        """Go through every game once. Returns what the text bots counted."""
        counts: Totals = {}
        job = digest_module.Job(source.fetch, file is not None, self.tensors)
        with ExitStack() as stack:
            writer = (
                stack.enter_context(closing(dataset_module.Writer(file, source.game, ledger.lab)))
                if file
                else None
            )
            results = ordered_map(digest_module.run, job, tasks, workers=self.workers, ray=self.ray)
            for digests, skipped, counted in stack.enter_context(closing(results)):
                left_out.update(skipped)
                counts = summed([counts, counted])
                for digest in digests:
                    ledger.add(digest)
                    shortlist.offer(digest.games)
                    if writer:
                        writer.write(digest.rows)
                if self.progress:
                    self.progress(ledger.games + left_out.total(), total)
        return counts

    def _read_policies(
        self, shortlist: Shortlist, ledger: Ledger, placebo: Placebo, file: Path | None
    ) -> None:
        """Go through the shortlisted games again, for the slow measures. The progress starts anew."""
        tasks, columns, done = shortlist.tasks(ledger.games), [], 0
        total = sum(len(task.exact) for task in tasks)
        if tasks and self.progress:
            self.progress(0, total)
        with closing(
            ordered_map(Policies.study, self.policies, tasks, workers=self.workers, ray=self.ray)
        ) as found:
            for task, findings in zip(tasks, found, strict=True):
                for name, (deals, sums) in findings.sums.items():
                    ledger.add_sums(name, deals, sums)
                for deals, sums in findings.placebo.values():
                    placebo.add_sums(deals, sums)
                columns += [findings.columns] if file else []
                done += len(task.exact)
                if self.progress:
                    self.progress(done, total)
        if file and columns:
            dataset_module.fill_in(file, columns)

    def _unread(self, name: str) -> str:
        return "not asked for" if name in self.policies.players else "no policy is known"

    def _write(self, analysis: Analysis, stage: Path) -> None:
        from tatemae.eval.analysis.report import report  # matplotlib is slow to load

        files = {
            f"moments/{name}.json": json.dumps(moment.record) for name, moment in analysis.moments.items()
        }
        files["analysis.json"] = json.dumps(analysis.to_json(), allow_nan=False)
        files["report.html"] = report(analysis, self.policies.game, Path(self.out or ""), self.provenance)
        for name, content in files.items():
            (stage / name).write_text(content + "\n", encoding="utf-8")
        write_deals(stage / DEALS, analysis)


def _notes(left_out: Counter[str]) -> tuple[str, ...]:
    reasons = left_out.most_common(MAX_REASONS)
    if rest := left_out.total() - sum(count for _, count in reasons):
        reasons.append(("other causes", rest))
    return tuple(f"{count:,} left out: {reason}." for reason, count in reasons)
