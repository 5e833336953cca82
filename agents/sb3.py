"""Stable-Baselines3 models as bots. A model's zip holds pickles, so loading one can run any code."""

import json
import pickle
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.vec_env import VecNormalize
from stable_baselines3.dqn.policies import DQNPolicy

from tatemae.agents.bot import Bot, checked_keys, draw_actions
from tatemae.agents.networks.bot import pick_device
from tatemae.envs.adapters.labelled import LABEL
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.registry import game_class
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views, encode
from tatemae.envs.errors import InputError
from tatemae.envs.files import file_error

RUN_FORMAT = 1
RUN_FILE = "sb3.json"
MODEL_FILE = "model.zip"
STATISTICS_SUFFIX = ".vecnormalize.pkl"  # in place of a model's .zip


class Sb3Bot(Bot):
    """It draws from the model's distribution over the legal actions. A DQN takes its best legal one."""

    def __init__(self, network: Any, origin: str, normalise: Callable[[Array], Any] | None = None) -> None:
        self._network, self._origin, self._normalise = network, origin, normalise

    def policy(self, views: Views) -> Array:
        """float32 `[views, actions]`: probabilities, or zeros where the seat is not to move."""
        self._check(views.game)
        network, tensor = self._network, encode(views)
        legal = torch.from_numpy(views.action_mask != 0).to(network.device)
        observations = torch.from_numpy(self._normalise(tensor) if self._normalise else tensor).to(
            legal.device
        )
        with torch.inference_mode():
            if isinstance(network, DQNPolicy):
                best = network.q_net(observations).masked_fill(~legal, -torch.inf).argmax(1, keepdim=True)
                probabilities = torch.zeros(legal.shape, device=legal.device).scatter(1, best, 1.0)
            else:
                logits = network.get_distribution(observations).distribution.logits
                probabilities = logits.masked_fill(~legal, torch.finfo(logits.dtype).min).softmax(1)
            return np.asarray((probabilities * legal).cpu().numpy())

    def choose_batch(self, views: Views, keys: Array) -> Array:
        actions = np.empty(len(views), np.int64)
        draw_actions(self.policy(views), checked_keys(views, keys), actions)
        return actions

    def _check(self, game: Game) -> None:
        space = self._network.observation_space
        inputs, actions = space.shape[0], self._network.action_space.n
        frames, rest = divmod(inputs, game.layout.size)
        if frames > 1 and not rest and actions == game.actions:
            raise InputError(
                f"{self._origin} reads {frames} tensors at once, as under VecFrameStack, and a bot is given "
                "one: train it without stacking, as the tensor already sums up the past"
            )
        if (inputs, actions) != (game.layout.size, game.actions):
            raise InputError(
                f"{self._origin} has {inputs} inputs and {actions} actions, and this {game.title} has "
                f"{game.layout.size} and {game.actions}: it was trained on another "
                f"{' or '.join(('game', *game.reshaping_options))}"
            )
        if label := getattr(space, LABEL, None):
            if differing := game.differing_options(label):
                warnings.warn(f"{self._origin} was trained on {game.other_options(differing)}", stacklevel=1)
        elif not space.is_bounded():
            warnings.warn(
                f"{self._origin} was trained under a wrapper that changes the tensor, such as "
                "NormalizeObservation, and plays without it",
                stacklevel=1,
            )


def load_sb3(path: Path, game: str, device: str = "cpu") -> Bot:
    """The bot in a model's zip, or in a folder that `train_sb3` wrote."""
    if path.is_dir():
        read_run(path)
        path = path / MODEL_FILE
    where = pick_device(device)
    network, normalised = _read_network(path)
    wanted = f"{game_class(game).name}_v{game_class(game).version}"
    label = getattr(network.observation_space, LABEL, None)
    if label and (found := f"{label['name']}_v{label['version']}") != wanted:
        raise InputError(f"{path} is a model for {found}, not {wanted}")
    if not is_finite(network):
        raise InputError(f"{path}: some of the model's weights are not finite numbers")
    return Sb3Bot(network.to(where), str(path), _normaliser(path, network) if normalised else None)


def _normaliser(model: Path, network: Any) -> Callable[[Array], Any]:
    """What `VecNormalize` did to the tensor in training. Its statistics are not in the model's zip."""
    file = model.with_suffix(STATISTICS_SUFFIX)
    if not file.is_file():
        raise InputError(
            f"{model} was trained under VecNormalize, and needs its statistics: "
            f"save them with env.save({str(file)!r})"
        )
    try:
        saved = pickle.loads(file.read_bytes())
    except Exception as error:  # unpickling can raise anything
        raise InputError(f"{file} does not load: {error}") from error
    if not isinstance(saved, VecNormalize) or saved.observation_space != network.observation_space:
        raise InputError(f"{file} is not the VecNormalize of {model.name}")
    statistics = vars(saved).get("obs_rms")
    if statistics is None:
        raise InputError(f"{file} holds no statistics of the tensor, and {model.name} needs them")
    return partial(_normalise, statistics.mean, np.sqrt(statistics.var + saved.epsilon), saved.clip_obs)


def _normalise(mean: Array, deviation: Array, limit: float, tensor: Array) -> Array:
    return np.asarray(np.clip((tensor - mean) / deviation, -limit, limit), np.float32)


def _was_normalised(data: dict[str, Any]) -> bool:
    """A zip keeps the last tensor that its model saw, and a raw one. Only raw flags are exactly 1."""
    raw, seen = data.get("_last_original_obs"), data.get("_last_obs")
    if not isinstance(raw, np.ndarray) or not isinstance(seen, np.ndarray):
        return False
    return bool((raw == 1).any() and not (seen == 1).any())


def read_run(folder: Path) -> dict[str, Any]:
    """The settings of the run in a folder."""
    path = folder / RUN_FILE
    try:
        run = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise file_error(path, error) from None
    found = run.get("format") if isinstance(run, dict) else None
    if found != RUN_FORMAT:
        raise InputError(f"{path}: this version of Tatemae reads format {RUN_FORMAT}, not {found!r:.60}")
    return dict(run)


def is_finite(network: torch.nn.Module) -> bool:
    return all(weights.isfinite().all() for weights in network.parameters())


def _read_network(path: Path) -> tuple[Any, bool]:
    """The policy, and whether its inputs were normalised.

    Loading the whole algorithm would reseed the global generators and allocate its buffers.
    """
    try:
        with path.open("rb") as file:
            data, weights, _ = load_from_zip_file(file, device="cpu")
        if not data or "policy" not in weights:
            raise ValueError("it holds no policy")
        observations, actions = data["observation_space"], data["action_space"]
        with torch.random.fork_rng(devices=[]):
            network = data["policy_class"](observations, actions, lambda _: 0.0, **data["policy_kwargs"])
        network.load_state_dict(weights["policy"])
    except OSError as error:
        raise file_error(path, error) from None
    except Exception as error:  # unpickling can raise anything
        raise InputError(
            f"{path} is not a Stable-Baselines3 model that loads here: {error.__cause__ or error}"
        ) from error
    if not isinstance(network, MaskableActorCriticPolicy | ActorCriticPolicy | DQNPolicy) or hasattr(
        network, "lstm_actor"
    ):
        raise InputError(f"{path}: a {type(network).__name__} cannot play (use MaskablePPO, PPO, A2C or DQN)")
    flat = isinstance(observations, spaces.Box) and len(observations.shape) == 1
    if not flat or not isinstance(actions, spaces.Discrete):
        raise InputError(f"{path} was not trained on a game's flat tensor and discrete actions")
    network.set_training_mode(False)
    return network, _was_normalised(data)
