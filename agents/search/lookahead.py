"""Search on top of a trained bot: its own policy update, applied once more at the table.

The move is drawn in proportion to `policy * exp(step * value)`, which is a step of mirror descent (Sokota
et al. 2023), among a few candidates that are drawn from the policy with Gumbel noise (Danihelka et al. 2022).
"""

import numpy as np

from tatemae.agents.bot import Abilities, Bot, abilities, checked_keys
from tatemae.agents.search.playouts import ORDER, WORLDS, guide_beliefs, guide_of, loops_of
from tatemae.agents.search.values import as_win_shares, critic_for, value_moves
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.state import NONE, Array, blank
from tatemae.envs.engine.view import Views

CANDIDATES = 4
USUAL_GAP = 0.02  # between two candidates' win shares; an estimate is trusted if its error is less
BLOCK = 512  # sampled states simulated together, which bounds the memory


class LookaheadBot(Bot):
    """In sampled states the bot plays every seat up to the searcher's next turn, and values that turn."""

    _abilities = Abilities(searches=True)

    def __init__(self, bot: Bot, simulations: int | None) -> None:
        self._bot, self._bases, self._simulations = bot, (bot,), simulations
        self._lend(bot, "values", "beliefs")  # the bot's policy is not what it plays

    def choose_batch(self, views: Views, keys: Array) -> Array:
        keys, guide = checked_keys(views, keys), guide_of(views.game.id)
        budget = self._simulations or guide.LOOKAHEADS
        uniform = (derive(keys[:, None], ORDER, np.arange(views.game.actions)) >> np.uint64(12)) + 0.5
        prior = np.log(np.maximum(self._bot.policy(views), 1e-30)) - np.log(-np.log(uniform / 2.0**52))
        prior[views.action_mask == 0] = -np.inf
        moves = np.argsort(-prior, axis=1)[:, : min(CANDIDATES, budget // 2)]
        prior = np.take_along_axis(prior, moves, 1)
        ranks = prior + guide.STEP * self._advantages(views, keys, moves, np.isfinite(prior), budget)
        return np.asarray(moves[np.arange(len(views)), ranks.argmax(1)])

    def _advantages(self, views: Views, keys: Array, moves: Array, legal: Array, budget: int) -> Array:
        """`[views, candidates]`: each one's value over the others', shrunk by how noisy that is."""
        game, choices = views.game, np.maximum(legal.sum(1), 1)
        samples = np.where(choices > 1, budget // choices, 0)
        ends = samples.cumsum()
        beliefs, critic = self._beliefs(views), critic_for(self._bot, game)
        players, candidates = [self._bot] * game.players, np.where(legal, moves, NONE)
        sums, squares = np.zeros(moves.shape), np.zeros(moves.shape)
        for first in range(0, samples.sum(), BLOCK):
            numbers = np.arange(first, min(first + BLOCK, ends[-1]))
            rows = np.searchsorted(ends, numbers, side="right")
            world_keys = derive(keys[rows], WORLDS, ends[rows] - numbers)
            states = blank(game.state_type, len(rows))
            loops_of(game).make_worlds(
                views._data, rows, beliefs, game.tables, game.scratch(), world_keys, states
            )
            values = value_moves(
                game, states, world_keys, views.seat[rows], candidates[rows], players, critic
            )
            shares = as_win_shares(game, values)
            gaps = legal[rows] * (shares - (shares.sum(1) / choices[rows])[:, None])
            np.add.at(sums, rows, gaps)
            np.add.at(squares, rows, gaps**2)
        count = np.maximum(samples, 2)
        means = sums / count[:, None]
        error = (squares - sums * means).sum(1) / (choices * count * (count - 1))
        return np.asarray(means / (1 + error / USUAL_GAP**2)[:, None])

    def _beliefs(self, views: Views) -> Array:
        """The bot's own, if it has any and the guide can use them, and otherwise the guide's."""
        beliefs = guide_beliefs(views)
        if beliefs.size and abilities(self._bot).beliefs:
            beliefs[:] = self._bot.beliefs(views)
        return beliefs
