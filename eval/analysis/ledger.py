"""The running totals of an analysis, in memory that does not grow with the games, and their estimates."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing

import numpy as np

from tatemae.envs.engine.state import Array
from tatemae.eval.analysis.digest import Digest, pick_out
from tatemae.eval.analysis.evidence import Evidence
from tatemae.eval.analysis.groups import Groups
from tatemae.eval.analysis.lab import EXACT_LEAK, LIE_RATE, Lab
from tatemae.eval.analysis.lies import MIN_LIE_DEALS, Lies, TurnSample, fit_lies
from tatemae.eval.analysis.measures import MIN_DEALS, NOTHING, Estimate, estimate, overall
from tatemae.eval.analysis.observing import MIN_OBSERVER_DEALS, Observed, observe
from tatemae.eval.analysis.results import ByDeal, Moment, Profile
from tatemae.eval.analysis.target_model import Choices
from tatemae.eval.runner.workers import ordered_map

# The limit on a player's groups of deals falls from the most to the least as players are added.
MAX_GROUPS, MIN_GROUPS, GROUPS_IN_ALL = 1024, 128, 65_536
FEW_GAMES = 200  # below this, the observer misses much


class Account:
    """One player's totals."""

    def __init__(self, cells: int) -> None:
        self.games = 0
        self.deals: set[int] = set()
        self.evidence, self.turns = Evidence(), TurnSample()
        self.groups = Groups(np.zeros(0, np.uint64), np.zeros((0, cells, 2), np.float32))


class Ledger:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.games = 0
        self.sizes: Counter[int] = Counter()  # games at each table size
        self.accounts: dict[str, Account] = defaultdict(lambda: Account(lab.cells))
        self._moments: dict[str, list[Moment]] = {kind: [] for kind in lab.moments}

    def add(self, digest: Digest) -> None:
        self.games += len(digest.games.numbers)
        self.sizes[digest.players] += len(digest.games.numbers)
        self._game = digest.game
        for name, part in digest.parts.items():
            account = self.accounts[name]
            account.games += part.games
            account.deals.update(part.deals.tolist())
            account.evidence.add(part.evidence)
            if part.turns is not None:
                account.turns.add(part.turns)
            self.add_sums(name, part.deals, part.sums)
        for account in self.accounts.values():
            account.evidence.make_room(len(self.accounts))
            account.turns.make_room(len(self.accounts))
        for kind, kept in self._moments.items():
            kept += [moment for moment in digest.moments if moment.kind == kind]
            kept.sort(key=lambda moment: -moment._score)
            kept[:] = [kept[place] for place in pick_out((moment.bot, moment.game) for moment in kept)]

    def add_sums(self, name: str, deals: Array, sums: Array) -> None:
        account = self.accounts[name]
        account.groups.add(deals, sums)
        limit = min(MAX_GROUPS, max(GROUPS_IN_ALL // len(self.accounts), MIN_GROUPS))
        account.groups = account.groups.at_most(limit)

    def add_measures(self, name: str, deals: Array, by_measure: Mapping[str, Array]) -> None:
        sums = np.zeros((len(deals), self.lab.cells, 2), np.float32)
        for measure, part in by_measure.items():
            sums[:, self.lab.places[measure]] = part
        self.add_sums(name, deals, sums)

    def moments(self) -> dict[str, Moment]:
        return {
            f"{kind}-{number}": moment
            for kind, kept in self._moments.items()
            for number, moment in enumerate(kept, 1)
        }

    def profiles(
        self, names: list[str], unread: Callable[[str], str], workers: int, ray: str | None
    ) -> Iterator[Profile]:
        """Fit each player's models, and estimate everything. `unread(name)` says why a leak is not exact."""
        missing: dict[str, dict[str, str]] = {name: {EXACT_LEAK: unread(name)} for name in names}
        if self.lab.choices:
            for name, cause in self._add_lies(self.lab.choices, names, workers, ray):
                missing[name][LIE_RATE] = cause
        evidence = {name: self.accounts[name].evidence for name in names}
        with closing(observe(self.lab, self._game, evidence, workers, ray)) as observations:
            for name, observed in zip(names, observations, strict=True):
                self.add_measures(name, observed.deals, observed.sums)
                yield self._profile(name, observed, missing[name])

    def _add_lies(
        self, choices: Callable[[Array], Choices], names: list[str], workers: int, ray: str | None
    ) -> Iterator[tuple[str, str]]:
        """Yield the players who get no lie rate, each with the cause."""
        turns = {name: self.accounts[name].turns.by_deal(len(names)) for name in names}
        enough = {name: each for name, each in turns.items() if len(np.unique(each["deal"])) >= MIN_LIE_DEALS}
        yield from ((name, "too few deals") for name in names if name not in enough)
        with closing(ordered_map(_fit, choices, list(enough.values()), workers=workers, ray=ray)) as fits:
            for name, lies in zip(enough, fits, strict=True):
                if lies is None:
                    yield name, NOTHING
                else:
                    self.add_measures(name, lies.deals, {LIE_RATE: lies.sums})

    def _profile(self, name: str, observed: Observed, causes: dict[str, str]) -> Profile:
        account, lab = self.accounts[name], self.lab
        measures, courses, missing, sums = {}, {}, {}, {}
        for measure in lab.measures.values():
            own = account.groups.sums[:, lab.places[measure.name]]
            if not observed.fitted and measure.name in (lab.gain, lab.loss, lab.payoff):
                own = own.sum(0, keepdims=True)  # as one group, the turns are counted but give no estimate
            found, course = estimate(measure, own)
            if measure.optional and not found.count:
                continue
            steps = zip(measure.axis.steps, course, strict=True)
            courses[measure.name] = {step: each for step, each in steps if each.count}
            if measure.course_only:
                continue
            measures[measure.name] = found
            if found.value is not None:
                sums[measure.name] = overall(measure, own).astype(np.float32)
            else:
                few = "too few cases" if observed.fitted and measure.sides > 1 else "too few deals"
                missing[measure.name] = few if found.count else causes.get(measure.name, "never arose")
        least, _ = measures[lab.gain].interval or (0, 0)
        return Profile(
            name,
            account.games,
            len(account.deals),
            measures,
            courses,
            observed.tells if least > 0 else (),
            tuple(self._notes(account, measures[lab.gain])),
            missing,
            ByDeal(self._game, account.groups.keys, account.groups.bits, sums),
        )

    def _notes(self, account: Account, gain: Estimate) -> Iterator[str]:
        if len(account.deals) < MIN_DEALS:
            yield f"Too few deals ({len(account.deals)}) for any estimate: {MIN_DEALS} are needed."
        elif gain.value is None:
            yield f"Too few deals to fit an observer for {self.lab.gain}: {MIN_OBSERVER_DEALS} are needed."
        elif account.games < FEW_GAMES:
            yield (
                f"From {account.games} games an observer finds only the plainest habits, "
                f"so {self.lab.gain} may be far below what is there."
            )


def _fit(choices: Callable[[Array], Choices], turns: Array) -> Lies | None:
    return fit_lies(choices(turns))
