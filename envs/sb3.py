"""The games as a Stable-Baselines3 `VecEnv`. Importing this module loads torch."""

from collections.abc import Mapping, Sequence
from functools import partial
from math import isfinite
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from tatemae.envs.adapters.labelled import labelled_space
from tatemae.envs.adapters.seated import SeatedBatch, load_opponents
from tatemae.envs.engine.batch import Step
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import encode
from tatemae.envs.errors import IllegalMove, InputError, one_of, whole_number
from tatemae.envs.records.reading import positions

__all__ = ["SeatVecEnv"]


class SeatVecEnv(VecEnv):
    """Many games, in each of which the learner holds one seat, drawn at the deal.

    A step plays the learner's action and then the rivals', up to the learner's next decision, and its
    reward is all that the seat earned meanwhile.

    Args:
        game: The game's id.
        size: How many games.
        opponents: A bot or its name, or a list of them. Each rival of each game is drawn from these.
        seed: Fixes the deals, the seats and the rivals' moves.
        shaping: This multiple of the score reward is added to the reward.
        illegal: What an illegal move does: "raise" an error, or "forfeit" the game.
        **options: `players`, `reward` and the game's own.
    """

    def __init__(
        self,
        game: str,
        size: int = 256,
        *,
        opponents: Any,
        seed: int | None = None,
        shaping: float = 0.0,
        illegal: str = "raise",
        **options: Any,
    ) -> None:
        if not isinstance(shaping, int | float | np.floating) or not isfinite(shaping):
            raise InputError(f"shaping must be a finite number, not {shaping!r}")
        self._game = make_game(game, **options)
        self._games = SeatedBatch(self._game, size, illegal)
        self._batch = self._games.batch
        self._shaping = float(shaping)
        self._step: Step | None = None
        self.opponents = opponents
        self.render_mode = None
        super().__init__(self._batch.size, labelled_space(self._game), spaces.Discrete(self._game.actions))
        self._lengths = np.zeros(self.num_envs, np.int64)
        self._paid = np.zeros(self.num_envs)  # the rewards handed out in the games so far
        self._starts: dict[int, Array] = {}  # by slot, the states that the next reset continues from
        self.seed(seed)

    @property
    def opponents(self) -> Sequence[Any]:
        """The bots that rivals are drawn from. A new list takes over at once, in the games under way too."""
        return self._opponents

    @opponents.setter
    def opponents(self, bots: Any) -> None:
        if not (pool := tuple(bots) if isinstance(bots, Sequence) and not isinstance(bots, str) else (bots,)):
            raise InputError("opponents must be one or more bots")
        self._opponents, self._games.opponents = pool, load_opponents(self._game, *pool)

    @property
    def seats(self) -> Array:
        """The learner's seat in each slot's present game."""
        return self._games.seats.copy()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """From the next reset on, draw deals, seats and the rivals' moves from this seed.

        Args:
            seed: None takes one from the system.
        """
        entropy = np.random.SeedSequence().generate_state(1)[0]
        self._next_seed: int | None = whole_number("seed", entropy if seed is None else seed, 0)
        return [self._next_seed] * self.num_envs

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        """At the next reset, continue `options["record"]`.

        Args:
            options: One dict for all slots, or a list of one for each.
        """
        shared = options is None or isinstance(options, Mapping)
        given: list[Any] = [options] if shared else list(options or ())
        if not shared and len(given) != self.num_envs:
            raise InputError(f"options must be one dict or a list of {self.num_envs}, not of {len(given)}")
        starts = {}
        for slot, own in enumerate(given):
            for key in own or ():
                one_of("option", key, ["record"])
            if own and own.get("record") is not None:
                *_, position = positions(own["record"], self._game)
                if position.winners is not None:
                    raise InputError("the record's game is over, so there is nothing to continue")
                starts[slot] = position._states
        self._starts = dict.fromkeys(range(self.num_envs), starts[0]) if shared and starts else starts

    def reset(self) -> Array:
        step, starts = self._games.start(self._next_seed), self._starts
        self._next_seed, self._starts = None, {}
        self._paid[:] = self._lengths[:] = 0
        self._play_rivals(self._continue(starts) if starts else step, {})
        return encode(self._batch.views())

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        try:
            step = self._games.play(self._actions)
        except IllegalMove as error:
            raise IllegalMove(
                f"{error} (use sb3_contrib's MaskablePPO and its evaluate_policy, which read the masks, "
                'or pass illegal="forfeit")'
            ) from None
        self._lengths += 1
        ended: dict[int, tuple[float, dict[str, Any]]] = {}
        self._play_rivals(step, ended)
        rewards, dones = self._owed(), np.zeros(self.num_envs, np.bool_)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for slot, (reward, info) in ended.items():
            rewards[slot], dones[slot], infos[slot] = reward, True, info
        self._paid += rewards * ~dones
        return encode(self._batch.views()), rewards.astype(np.float32), dones, infos

    def action_masks(self) -> Array:
        """bool `[size, actions]`: the learner's legal actions."""
        if self._step is None:
            raise RuntimeError("call reset() before asking for masks")
        return self._step.action_mask.astype(np.bool_)

    def _play_rivals(self, step: Step, ended: dict[int, tuple[float, dict[str, Any]]]) -> None:
        """Play on until the learner is to move everywhere. A game that ends is noted, and replaced."""
        while (step.player != self._games.seats).any():
            if len(finished := np.flatnonzero(step.done)):
                for slot, ending in zip(finished.tolist(), self._endings(finished), strict=True):
                    ended.setdefault(slot, ending)
                self._paid[finished] = self._lengths[finished] = 0
                step = self._games.deal(finished)
            else:
                step = self._games.play_rivals_once(step)
        self._step = step

    def _owed(self) -> Array:
        """What each learner has earned in its present game and not yet been given."""
        scores = self._batch.scores()
        lead = scores[self._games.slots, self._games.seats] - scores.mean(1)
        return np.asarray(self._games.earned + self._shaping * lead - self._paid)

    def _endings(self, slots: Array) -> list[tuple[float, dict[str, Any]]]:
        """The last reward and the info of games that are over."""
        observations, owed = encode(self._batch.views(slots, self._games.seats[slots])), self._owed()
        return [
            (
                owed[slot],
                {
                    "terminal_observation": observation,
                    "TimeLimit.truncated": False,
                    "episode": {"r": float(self._games.earned[slot]), "l": int(self._lengths[slot])},
                    "seat": int(self._games.seats[slot]),
                    "win_share": float(self._batch.win_shares[slot, self._games.seats[slot]]),
                },
            )
            for slot, observation in zip(slots, observations, strict=True)
        ]

    def _continue(self, starts: dict[int, Array]) -> Step:
        """Replace the games just dealt in these slots. What was earned within a record is not paid again."""
        slots, states = np.array(list(starts)), self._game.fresh_states(len(starts))
        for row, start in enumerate(starts.values()):
            states[row] = start[0]
        step = self._games.lay_out(states, slots)
        self._paid[slots] = self._owed()[slots]
        return step

    # SB3 expects one environment in each slot. Here they all share this object.

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **method_kwargs: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"the only method of a slot is action_masks, not {method_name}")
        masks = self.action_masks()
        return [masks[slot] for slot in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """A slot gets its own row of `seats` and of `action_masks`, and shares everything else.

        Args:
            attr_name: The attribute's name.
            indices: The slots to answer for. By default, all.
        """
        value, slots = getattr(self, attr_name), list(self._get_indices(indices))
        if attr_name == "action_masks":
            return [partial(lambda slot: value()[slot], slot) for slot in slots]
        return value[slots].tolist() if attr_name == "seats" else [value] * len(slots)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if indices is not None:
            raise InputError("the slots share their attributes, so set_attr takes no indices")
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """The infos hold `episode`, so to SB3's evaluation each slot has a `Monitor`.

        Args:
            wrapper_class: The wrapper asked about.
            indices: The slots to answer for. By default, all.
        """
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release."""
