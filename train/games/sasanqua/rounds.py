"""Self-play in which every round is solved, and what the network is to learn from it.

No hands are dealt. A solution covers every hand, so each pick is drawn from the chances of a whole range.
"""

from typing import NamedTuple

import numpy as np

from tatemae.agents.games.sasanqua.solver.leaves import FLATTEST
from tatemae.agents.games.sasanqua.solver.search import Solution, Solver
from tatemae.agents.networks import Arrays
from tatemae.agents.search.draws import draw_rows
from tatemae.envs.builtin.sasanqua.state import CELLS
from tatemae.envs.engine.batch import Batch
from tatemae.envs.engine.state import Array

EXPLORED = 0.25  # the share of picks that are drawn from flattened chances
FLOOR, FLATTENING = 0.01, 0.3  # those are the chances plus this, to this power
FORK = 0.55  # the share of the cards under the first field that are dealt before a game forks
RAREST = 0.01  # a card that is played less often than this is taken to be played that often


class Round(NamedTuple):
    """One round of the games that are still going."""

    inputs: Array
    solved: Solution
    holds: Array
    usual: Array  # how likely the solution was to make the picks, over how likely they were drawn; up to 1
    leaf_inputs: Array  # the position after the picks, before any refill
    leaf_shares: Array  # the network's, or the result
    parents: Array  # for each game of the next round, its game in this one. The next two are for those
    refilled: Array  # whether the leaf had gaps
    luck: Array  # what the network makes of the refill that came, over the average refill


def play_games(
    solver: Solver, games: int, leaves: int, endings: int, generator: np.random.Generator
) -> list[Round]:
    """Values are hardest to learn late in a game, so each game forks into several `endings`."""
    batch = Batch(solver.game, games, seed=int(generator.integers(2**63)), restart=False, observe=False)
    batch.reset()
    positions, rounds = solver.replay(batch._states, np.zeros(games, np.int64)), []
    inputs, fork = (
        solver.describe(positions)[0],
        CELLS + FORK * (solver.game.tables[0]["supply_size"] - CELLS),
    )
    while count := len(inputs):
        rows, solved = np.arange(count), solver.solve(positions, np.full(count, leaves), 1)
        kinds, usual = _explore(solved.picks, generator)
        leaf_inputs, results = solver.describe(positions, solved.after, rows, kinds)
        going = results.sum(1) == 0
        leaf_shares = np.where(going[:, None], solver.estimate(leaf_inputs), results)

        refills, leaf, chances = solver.refill(positions, solved.after, rows, kinds)
        described = solver.describe(refills)[0]
        estimates, first = solver.estimate(described), np.searchsorted(leaf, rows[going])
        forks = (positions.states["dealt"][going] <= fork) & (refills.states["dealt"][first] > fork)
        sources = np.arange(len(first)).repeat(np.where(forks, endings, 1))
        drawn = np.searchsorted(chances.cumsum(), sources + generator.uniform(1e-6, 1 - 1e-6, len(sources)))
        luck = estimates[drawn] - np.add.reduceat(estimates * chances[:, None], first)[sources]
        parents = leaf[drawn]
        refilled = (described[drawn] != leaf_inputs[parents]).any((1, 2))
        rounds.append(
            Round(inputs, solved, positions.holds, usual, leaf_inputs, leaf_shares, parents, refilled, luck)
        )
        positions, inputs = refills.select(drawn), described[drawn]
    return rounds


def _explore(picks: Array, generator: np.random.Generator) -> tuple[Array, Array]:
    """`[games, seats]` kinds. The network must also value the picks that a solution only just turns down."""
    flat = (picks + FLOOR) ** FLATTENING * (picks > 0)
    chances = (1 - EXPLORED) * picks + EXPLORED * flat / flat.sum(2, keepdims=True)
    kinds = draw_rows(chances.reshape(-1, picks.shape[2]), generator).reshape(*picks.shape[:2], 1)
    ratios = np.take_along_axis(picks, kinds, 2) / np.take_along_axis(chances, kinds, 2)
    return kinds[..., 0].astype(np.int64), ratios.prod((1, 2)).clip(max=1)


def targets(solver: Solver, rounds: list[Round], trace: float) -> Arrays:
    """A row for each solved position, and one for each leaf with gaps that led to such a position.

    A position's target is its solved value, plus `trace` of the error that then showed in the leaf that was
    reached, as in Retrace (Munos et al. 2016). The luck of the picks and of the refills cancels out.
    """
    parts: list[Arrays] = []
    later = None
    for round_ in reversed(rounds):
        errors = np.zeros_like(round_.leaf_shares)
        if later is not None:
            shares = later["shares"] - round_.luck
            parents, heirs = round_.parents, np.bincount(round_.parents)[round_.parents, None]
            np.add.at(errors, parents, (shares - round_.leaf_shares[parents]) / heirs)
            leaves = later | {"inputs": round_.leaf_inputs[parents], "shares": shares}
            leaves["leanings_weights"] = 0 * later["leanings_weights"]
            parts.append({name: array[round_.refilled] for name, array in leaves.items()})
        shares = round_.solved.shares + trace * round_.usual[:, None] * errors
        gaps = np.abs(round_.solved.shares - round_.solved.estimates)
        later = {"inputs": round_.inputs, "shares": shares, "gaps": gaps} | _hand_targets(solver, round_)
        parts.append(later)
    rows = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    shares = rows["shares"].clip(0, 1).astype(np.float32)
    return rows | {"shares": shares / shares.sum(1, keepdims=True)}


def _hand_targets(solver: Solver, round_: Round) -> Arrays:
    """By slot, each term and each card's chance of being played, as log odds, and what their errors weigh."""
    solved, holds = round_.solved, round_.holds.clip(0, 1)
    slopes = (solved.shares * (1 - solved.shares) + np.float32(FLATTEST))[..., None]
    played, held = np.zeros_like(holds), np.zeros_like(holds)
    held[..., solver.first_slots] = holds[..., solver.first_slots]
    played[..., solver.first_slots] = solved.picks
    rates = (played / held.clip(min=1e-6)).clip(RAREST, 1 - RAREST)
    choosing = held.sum(2, keepdims=True) > 1 + RAREST
    return {
        # A term is a difference in win share. Once in millions of rounds, its fit is far outside that range.
        "terms": solved.terms.clip(-1, 1) / slopes,
        "terms_weights": slopes * holds * (1 - holds),
        "leanings": np.log(rates / (1 - rates)),
        "leanings_weights": held * choosing,
    }
