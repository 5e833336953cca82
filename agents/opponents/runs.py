"""An observer's belief along each run of a player's turns, and how its loss moves with each term."""

import numpy as np

from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.state import Array


class Runs:
    """Cases, sorted by deal, as one record for each possible option of each turn."""

    def __init__(self, cases: Array) -> None:
        self.turn, option = np.nonzero(cases["prior"])
        self.option, self.true = option.astype(np.uint8), option == cases["truth"][self.turn]
        self.prior = cases["prior"][self.turn, option].astype(np.float64)
        self.turns = np.searchsorted(self.turn, np.arange(len(cases) + 1))
        self.deals = np.append(self.turns[np.unique(cases["deal"], return_index=True)[1]], len(option))
        self.opens_run = np.zeros(len(option), np.bool_)
        self.opens_run[self.turns[:-1]] = cases["opens"]
        # A turn's term counts again at every later turn of its run. Dividing by how often, on average,
        # puts the loss on the scale of one observation a run.
        self.repeats = (len(cases) / self.opens_run.sum() + 1) / 2
        self.chances, self.gradient, self.deviation = np.empty((3, len(option)))

    def weigh(self, terms: Array) -> float:
        """The loss when each record adds its term. Sets `chances`, `gradient` and `deviation` to match."""
        shape = self.turns, self.opens_run, self.option, self.true
        loss = _forward(*shape, self.prior, terms, self.chances)
        _backward(*shape, self.chances, 1 / self.repeats, self.gradient, self.deviation)
        return float(loss / self.repeats)


@kernel
def _forward(
    turns: Array, opens_run: Array, option: Array, true: Array, prior: Array, terms: Array, chances: Array
) -> float:
    """Write each option's probability after each turn, and return the log-loss in nats."""
    totals, loss = np.zeros(256), 0.0
    for turn in range(len(turns) - 1):
        low, high = turns[turn], turns[turn + 1]
        top = -np.inf
        for at in range(low, high):
            totals[option[at]] = terms[at] + (0.0 if opens_run[low] else totals[option[at]])
            top = max(top, totals[option[at]])
        mass = 0.0
        for at in range(low, high):
            chances[at] = prior[at] * np.exp(totals[option[at]] - top)
            mass += chances[at]
        for at in range(low, high):
            chances[at] /= mass
            if true[at]:
                loss -= np.log(prior[at] / mass) + totals[option[at]] - top
    return loss


@kernel
def _backward(
    turns: Array,
    opens_run: Array,
    option: Array,
    true: Array,
    chances: Array,
    scale: float,
    gradient: Array,
    deviation: Array,
) -> None:
    """Write how the log-likelihood moves with each term, and that gradient's standard deviation."""
    gradients, spreads = np.zeros(256), np.zeros(256)
    for turn in range(len(turns) - 2, -1, -1):
        for at in range(turns[turn], turns[turn + 1]):
            gradients[option[at]] += scale * (true[at] - chances[at])
            spreads[option[at]] += scale * np.sqrt(chances[at] * (1 - chances[at]))
            gradient[at], deviation[at] = gradients[option[at]], spreads[option[at]]
            if opens_run[turns[turn]]:
                gradients[option[at]] = spreads[option[at]] = 0.0
