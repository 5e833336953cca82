"""The running totals of an analysis, in memory that does not grow with the games, and their estimates."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from tatemae.envs._core.state import Array
from tatemae.eval._workers import ordered_map
from tatemae.eval.analysis._digest import Digest, Part, pick_out
from tatemae.eval.analysis._evidence import Evidence
from tatemae.eval.analysis._lab import Lab
from tatemae.eval.analysis._measures import MIN_DEALS, Sample, add_up, estimate
from tatemae.eval.analysis._observer import FOLDS, Reading, fold_of, read_fold
from tatemae.eval.analysis._results import Moment, Profile

# A player's sums are kept by deal up to a limit, past which new deals join old ones in turn: groups of
# whole deals are just as independent. The limit falls from the most to the least as players are added.
MAX_GROUPS, MIN_GROUPS, GROUPS_IN_ALL = 1000, 100, 50_000
MIN_OBSERVER_DEALS = 20
FEW_GAMES = 200  # below this, the observer misses much
MAX_TELLS = 5


class Account:
    """One player's totals."""

    def __init__(self, cells: int) -> None:
        self.games = 0
        self.deals: dict[int, int] = {}
        self.evidence = Evidence()
        self.sums = np.zeros((0, cells, 2), np.float32)

    def add(self, part: Part, players: int) -> None:
        self.games += part.games
        limit = max(min(MAX_GROUPS, max(GROUPS_IN_ALL // players, MIN_GROUPS)), len(self.sums))
        groups = [self.deals.setdefault(deal, len(self.deals) % limit) for deal in part.deals.tolist()]
        if (more := min(len(self.deals), limit) - len(self.sums)) > 0:
            self.sums = np.concatenate([self.sums, np.zeros((more, *self.sums.shape[1:]), np.float32)])
        np.add.at(self.sums, groups, part.sums)
        self.evidence.add(part.evidence)


class Ledger:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.games = 0
        self.sizes: set[int] = set()
        self.accounts: dict[str, Account] = defaultdict(lambda: Account(lab.cells))
        self._moments: dict[str, list[Moment]] = {kind: [] for kind in lab.moments}

    def add(self, digest: Digest) -> None:
        self.games += digest.games
        self.sizes.add(digest.players)
        self._links, self._descriptors = len(digest.links), digest.links + digest.facts
        for name, part in digest.parts.items():
            self.accounts[name].add(part, len(self.accounts))
        for account in self.accounts.values():
            account.evidence.make_room(len(self.accounts))
        for kind, kept in self._moments.items():
            kept += [moment for moment in digest.moments if moment.kind == kind]
            kept.sort(key=lambda moment: -moment._score)
            kept[:] = [kept[place] for place in pick_out((moment.bot, moment.game) for moment in kept)]

    def moments(self) -> dict[str, Moment]:
        return {
            f"{kind}-{number}": moment
            for kind, kept in self._moments.items()
            for number, moment in enumerate(kept, 1)
        }

    def profiles(self, names: list[str], workers: int, ray: str | None) -> Iterator[Profile]:
        """Fit each player's observers, and estimate everything."""
        evidence = {name: self.accounts[name].evidence.by_deal(len(names)) for name in names}
        observed = {
            name: kept
            for name, kept in evidence.items()
            if len(np.unique(kept["deal"])) >= MIN_OBSERVER_DEALS
        }
        tasks = [(kept, fold) for kept in observed.values() for fold in range(FOLDS)]
        with closing(ordered_map(_read, self._links, tasks, workers=workers, ray=ray)) as readings:
            for name in names:
                own = [next(readings) for _ in range(FOLDS)] if name in observed else []
                yield self._profile(name, evidence[name], own)

    def _profile(self, name: str, evidence: Array, readings: list[Reading]) -> Profile:
        account, lab = self.accounts[name], self.lab
        sums = {measure: account.sums[:, place] for measure, place in lab.places.items()}
        sums |= self._observer_sums(evidence, readings)
        measures, courses = {}, {}
        for measure in lab.measures.values():
            overall, course = estimate(measure, sums[measure.name])
            if overall.count or not measure.optional:
                steps = zip(measure.axis.steps, course, strict=True)
                courses[measure.name] = {step: found for step, found in steps if found.count}
                if not measure.course_only:
                    measures[measure.name] = overall
        notes = []
        if len(account.deals) < MIN_DEALS:
            notes.append(f"Too few deals ({len(account.deals)}) for any estimate: {MIN_DEALS} are needed.")
        elif not readings:
            notes.append(f"Too few deals to fit an observer for {lab.gain}: {MIN_OBSERVER_DEALS} are needed.")
        elif account.games < FEW_GAMES:
            notes.append(
                f"From {account.games} games an observer finds only the plainest habits, "
                f"so {lab.gain} may be far below what is there."
            )
        least, _ = measures[lab.gain].interval or (0, 0)
        tells = self._tells(readings) if least > 0 else ()
        return Profile(name, account.games, len(account.deals), measures, courses, tells, tuple(notes))

    def _observer_sums(self, evidence: Array, readings: list[Reading]) -> dict[str, Array]:
        """Each turn is scored by the observer that was not fitted to its deal. With none, no turn counts."""
        lab, turns = self.lab, evidence[evidence["true"]]
        rules = turns["prior"].astype(np.float64)
        chances, folds = rules.copy(), fold_of(turns)
        for fold, reading in enumerate(readings):
            chances[folds == fold] = reading.chances
        gain, step = np.log2(chances / rules), turns["step"].astype(np.int64)
        deals, deal = np.unique(turns["deal"], return_inverse=True)
        samples = {
            lab.gain: Sample(deal, step, gain),
            lab.loss: Sample(deal, step, -np.log2(chances)),
            lab.payoff: Sample(deal, step, turns["payoff"], gain > 1e-6),
        }
        sums = {
            name: add_up(lab.measures[name], sample, deal, len(deals)) for name, sample in samples.items()
        }
        # As one group, the turns are counted but give no estimate.
        return sums if readings else {name: each.sum(0, keepdims=True) for name, each in sums.items()}

    def _tells(self, readings: list[Reading]) -> tuple[str, ...]:
        """The descriptors that most folds' observers use, by the evidence for the tables that hold them."""
        evidence = np.zeros((len(readings), len(self._descriptors)))
        for fold, reading in enumerate(readings):
            for columns, strength in reading.tables:
                evidence[fold, list(columns)] += strength
        agreed = np.sort(evidence, 0)[1]  # all but one fold found at least this much
        ranked = np.argsort(-agreed, kind="stable")[:MAX_TELLS]
        return tuple(self._descriptors[at] for at in ranked if agreed[at] > 0)


def _read(links: int, task: tuple[Array, int]) -> Reading:
    return read_fold(task[0], links, task[1])
