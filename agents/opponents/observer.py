"""An observer that learns one player's tells.

By Bayes' rule, each of the player's turns adds a term to each option's log-probability. The term is a
weighted sum of look-up tables, which catch plain tells from few games, and models of behaviour, which catch
faint ones from many. The models are admitted, and the weights set, on deals that no model was fitted to.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import optimize

from tatemae.agents.opponents.cases import descriptors_for
from tatemae.agents.opponents.model import OpponentModel, PublicTurns
from tatemae.agents.opponents.runs import Runs
from tatemae.agents.opponents.tables import TellTable, find_tables
from tatemae.envs.engine.state import Array, copy_records

if TYPE_CHECKING:
    from tatemae.agents.opponents.behaviour import Behaviour

OBSERVER_VERSION = 3
SEARCHED_TURNS = 16_000, 60_000  # the search for tables looks at a third of the turns, within these limits
FEWEST_TURNS = 4_000  # for which models of behaviour are tried
FEWEST_CHOICES = 500  # for any one of them
CHECKED_SHARE, CHECKED_TURNS = 1 / 6, 20_000  # set aside to check the models: the lesser of these
MODEL_COST = 2.0  # nats that a model must save on them
TURNS_AT_ONCE = 8192
DOUBT = 1e-3  # the share of the rules-only belief that is kept, which bounds the cost of a surprise


class Trusted(NamedTuple):
    model: "Behaviour"
    trust: float  # what its terms are multiplied by
    evidence: float


@dataclass(frozen=True)
class Observer:
    game: str
    tables: list[TellTable]
    models: list[Trusted]

    @classmethod
    def fit(cls, game: str, cases: Array, seed: int) -> "Observer":
        """`cases` are records that lie deal by deal, with the deals sorted by a random key."""
        descriptors = descriptors_for(game)
        searched = cases[: _deal_start(cases, int(np.clip(len(cases) // 3, *SEARCHED_TURNS)))]
        tables = find_tables(searched, *descriptors.describe(searched["scene"]))
        plain = cls(game, tables, [])
        cut = _deal_start(cases, len(cases) - min(int(CHECKED_SHARE * len(cases)), CHECKED_TURNS))
        if len(cases) < FEWEST_TURNS or cut == len(cases) or not descriptors.PARTS:
            return plain
        from tatemae.agents.opponents.behaviour import Behaviour  # it loads torch

        scenes, models = cases["scene"], []
        for kind in descriptors.PARTS:
            if len(rows := np.flatnonzero(kind.applies(scenes[:cut]))) >= FEWEST_CHOICES:
                models.append(Behaviour.fit(kind, scenes, cases["truth"], rows, seed))
        return plain._joined(models, cases[cut:]) if models else plain

    def terms(self, turns: PublicTurns) -> Array:
        terms: Array = np.zeros(turns.prior.shape)
        for start in range(0, len(terms), TURNS_AT_ONCE):  # each turn stands alone, so runs may be cut
            at = slice(start, start + TURNS_AT_ONCE)
            some = PublicTurns(
                turns.game, copy_records(turns.scenes, at), turns.prior[at], turns.opens[at], turns.rival[at]
            )
            for table in self.tables:
                terms[at] += table.terms(some)
            for model, trust, _ in self.models:
                terms[at] += trust * model.terms(some)
        return terms

    def chances(self, cases: Array) -> Array:
        """`[cases]`: its probability for the truth after each turn."""
        runs = Runs(cases)
        runs.weigh(self.terms(PublicTurns.of(self.game, cases))[runs.turn, runs.option])
        return np.asarray(doubted(runs.chances, runs.prior)[runs.true])

    def tells(self) -> list[tuple[tuple[str, ...], float]]:
        """What each table and model is about, and the evidence for it."""
        tells = [(table.descriptors, table.evidence) for table in self.tables]
        return tells + [((each.model.kind.name,), each.evidence) for each in self.models]

    def _joined(self, models: list["Behaviour"], checked: Array) -> "Observer":
        """These tables, with those of the models that help them to predict the `checked` cases."""
        runs, turns, tables = Runs(checked), PublicTurns.of(self.game, checked), len(self.tables)
        parts: list[OpponentModel] = [*self.tables, *models]
        terms = np.array([part.terms(turns)[runs.turn, runs.option] for part in parts], np.float64)
        usual = (np.arange(len(terms)) < tables).astype(np.float64)

        def objective(weights: Array) -> tuple[float, Array]:
            loss = runs.weigh(np.einsum("p,pr->r", weights, terms)) + ((weights - usual) ** 2).sum() / 2
            return loss, weights - usual - np.einsum("pr,r->p", terms, runs.gradient)

        def best(kept: list[int]) -> tuple[float, Array]:
            bounds = [(0, 2 * (at < tables or at - tables in kept)) for at in range(len(terms))]
            found = optimize.minimize(objective, usual, jac=True, bounds=bounds, tol=1e-5)
            return float(found.fun), found.x

        kept = list(range(len(models)))
        while kept:
            loss, weights = best(kept)
            savings = [best([other for other in kept if other != at])[0] - loss for at in kept]
            if min(savings) < MODEL_COST:
                del kept[int(np.argmin(savings))]
                continue
            scaled = [
                table._replace(weights=table.weights * float(weight))
                for table, weight in zip(self.tables, weights, strict=False)
            ]
            trusted = [
                Trusted(models[at], float(weights[tables + at]), saving)
                for at, saving in zip(kept, savings, strict=True)
            ]
            return Observer(self.game, scaled, trusted)
        return self


def doubted(chances: Array, prior: Array) -> Array:
    return np.asarray(prior + (1 - DOUBT) * (chances - prior))


def _deal_start(cases: Array, row: int) -> int:
    """Where the deal of that row begins; but never 0, so that something lies before it."""
    if row >= len(cases):
        return len(cases)
    deals = cases["deal"]
    return int(np.searchsorted(deals, deals[row]) or np.searchsorted(deals, deals[0], "right"))
