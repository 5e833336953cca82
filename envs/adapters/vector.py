"""Gymnasium's vector interface on the batch: one seat in each of many games, with bots in the others."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from tatemae.envs.adapters.labelled import labelled_space
from tatemae.envs.adapters.seated import SeatedBatch, load_opponents
from tatemae.envs.engine.batch import Step
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import encode
from tatemae.envs.errors import InputError, whole_number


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
        seat = None if seat is None else whole_number("seat", seat, 0, self.game.players - 1)
        self._games = SeatedBatch(self.game, num_envs, illegal, seat)
        self._batch, self._games.opponents = self._games.batch, load_opponents(self.game, opponents)
        self.num_envs = self._batch.size
        self.single_observation_space = labelled_space(self.game)
        self.single_action_space = spaces.Discrete(self.game.actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended = np.zeros(self.num_envs, np.bool_)  # where the last step reported the end
        self._over = np.zeros(self.num_envs, np.bool_)  # those, and games that ended before the first turn
        self._seeded = False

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
        if seed is not None or not self._seeded:
            super().reset(seed=None if seed is None else whole_number("seed", seed, 0))
            seed, self._seeded = self.np_random_seed % 2**64, True  # type: ignore[operator]
        self._ended[:] = False
        return self._play_rivals(self._games.start(seed))

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Play each learner's action, and then the rivals' up to its next decision.

        Args:
            actions: `[num_envs]` integers.
        """
        games = self._games
        step = None if self._over.all() else games.play(actions, ~self._over)  # the batch would refuse that
        if self._ended.any() or step is None:
            step = games.deal(np.flatnonzero(self._ended))
        observations, info = self._play_rivals(step)
        rewards = np.where(self._ended, 0, games.earned)
        games.earned -= rewards
        self._ended = self._over & ~self._ended
        if self._ended.any():
            info["win_share"] = self._batch.win_shares[games.slots, games.seats] * self._ended
            info["scores"] = self._batch.final_scores * self._ended[:, None]
            info["_win_share"], info["_scores"] = self._ended.copy(), self._ended.copy()
        return observations, rewards, self._ended.copy(), np.zeros(self.num_envs, np.bool_), info

    def _play_rivals(self, step: Step) -> tuple[Array, dict[str, Any]]:
        while self._games.waiting(step).any():
            step = self._games.play_rivals_once(step)
        self._over = step.done.copy()
        views, everyone = self._batch.views(seats=self._games.seats), np.ones(self.num_envs, np.bool_)
        views.action_mask[self._over] = 1
        info = {"seat": self._games.seats.copy(), "action_mask": views.action_mask}
        return encode(views), info | {"_seat": everyone, "_action_mask": everyone.copy()}
