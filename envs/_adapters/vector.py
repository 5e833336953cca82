"""Gymnasium's vector interface on the batch: one seat in each of many games, with bots in the others."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from tatemae.envs._adapters.gym import load_rivals
from tatemae.envs._adapters.labelled import labelled_space
from tatemae.envs._core.batch import Batch, Snapshot, Step
from tatemae.envs._core.dice import derive
from tatemae.envs._core.errors import InputError, whole_number
from tatemae.envs._core.position import deal_keys
from tatemae.envs._core.state import Array
from tatemae.envs._core.view import encode
from tatemae.envs._games import make_game

_MOVES, _SEATS = 1, 2  # streams under a seed, beside stream 0, which holds the deals


class SeatVectorEnv(VectorEnv[Array, Array, Array]):
    """Many copies of the Gymnasium environment in one batch, from `gymnasium.make_vec`.

    A game that has ended is dealt again on the next step, which ignores its action. No mask is all zero:
    where the action will be ignored, every action is allowed.

    Args:
        game: The game's id.
        num_envs: How many games.
        opponents: One bot for every rival, or a list with one for each, clockwise from the learner.
        seat: The learner's seat. By default it is drawn for each game.
        illegal: What an illegal move does: "forfeit" the game, or "raise" an error.
        **options: `players`, `reward` and the game's own.
    """

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        *,
        opponents: Any = "random",
        seat: int | None = None,
        illegal: str = "forfeit",
        **options: Any,
    ) -> None:
        self.game = make_game(game, **options)
        self._batch = Batch(self.game, num_envs, illegal=illegal, restart=False, observe=False)
        self._fixed_seat = None if seat is None else whole_number("seat", seat, 0, self.game.players - 1)
        rivals = load_rivals(opponents, self.game)
        self._bots = list({id(bot): bot for bot in rivals}.values())
        self._bot_at = np.array([list(map(id, self._bots)).index(id(bot)) for bot in rivals])
        self.num_envs = self._batch.size
        self.single_observation_space = labelled_space(self.game)
        self.single_action_space = spaces.Discrete(self.game.actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._slots = np.arange(self.num_envs)
        self._seats = np.zeros(self.num_envs, np.int64)
        self._owed = np.zeros(self.num_envs)  # what each learner has earned since a step last returned
        self._ended = np.zeros(self.num_envs, np.bool_)  # where the last step reported the end
        self._over = np.zeros(self.num_envs, np.bool_)  # those, and games that ended before the first turn
        self._seed: int | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Deal every game, and play up to each learner's first decision.

        Args:
            seed: Fixes the deals, the seats and the built-in bots' choices. Without it, the last goes on.
            options: There are none.
        """
        if options:
            raise InputError("the vector environment's reset takes no options")
        if seed is not None or self._seed is None:
            super().reset(seed=None if seed is None else whole_number("seed", seed, 0))
            self._seed, self._dealt, self._moves = self.np_random_seed % 2**64, 0, 0  # type: ignore[operator]
        self._batch.reset()
        self._ended[:] = False
        return self._play_rivals(self._deal(self._slots))

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Play each learner's action, and then the rivals' up to its next decision.

        Args:
            actions: `[num_envs]` integers.
        """
        # The batch refuses a step when every game is over.
        step = None if self._over.all() else self._play(actions, ~self._over)
        if self._ended.any() or step is None:
            step = self._deal(np.flatnonzero(self._ended))
        observations, info = self._play_rivals(step)
        rewards = np.where(self._ended, 0, self._owed)
        self._owed -= rewards
        self._ended = self._over & ~self._ended
        if self._ended.any():
            info["win_share"] = self._batch.win_shares[self._slots, self._seats] * self._ended
            info["scores"] = self._batch.final_scores * self._ended[:, None]
            info["_win_share"], info["_scores"] = self._ended.copy(), self._ended.copy()
        return observations, rewards, self._ended.copy(), np.zeros(self.num_envs, np.bool_), info

    def _play(self, actions: Array, active: Array) -> Step:
        step = self._batch.step(actions, active=active)
        self._owed += step.rewards[self._slots, self._seats]
        return step

    def _deal(self, slots: Array) -> Step:
        assert self._seed is not None
        game, deals = self.game, self._dealt + np.arange(len(slots))
        self._dealt += len(slots)
        drawn = derive(self._seed, _SEATS, deals) % np.uint64(game.players)
        self._seats[slots], self._owed[slots] = drawn if self._fixed_seat is None else self._fixed_seat, 0
        states = game.fresh_states(len(slots))
        game.engine.deal(states, game.tables, game.scratch(), deal_keys(self._seed, deals))
        return self._batch.restore(Snapshot(game, states), slots)

    def _play_rivals(self, step: Step) -> tuple[Array, dict[str, Any]]:
        assert self._seed is not None
        actions = np.zeros(self.num_envs, np.int64)
        while (waiting := ~step.done & (step.player != self._seats)).any():
            self._moves += 1
            movers = self._bot_at[(step.player - self._seats) % self.game.players - 1]
            for index, bot in enumerate(self._bots):
                if len(slots := np.flatnonzero(waiting & (movers == index))):
                    keys = derive(self._seed, _MOVES, self._moves, slots)
                    actions[slots] = bot.choose_batch(self._batch.views(slots), keys)
            step = self._play(actions, waiting)
        self._over = step.done.copy()
        views, everyone = self._batch.views(seats=self._seats), np.ones(self.num_envs, np.bool_)
        views.action_mask[self._over] = 1
        info = {"seat": self._seats.copy(), "action_mask": views.action_mask}
        return encode(views), info | {"_seat": everyone, "_action_mask": everyone.copy()}
