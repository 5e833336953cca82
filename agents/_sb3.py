"""Stable-Baselines3 models as bots. A model's zip holds pickles, so loading one can run any code."""

import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.dqn.policies import DQNPolicy

from tatemae.agents._bot import Bot, checked_keys, draw_actions
from tatemae.envs._adapters.labelled import LABEL
from tatemae.envs._core.errors import InputError
from tatemae.envs._core.files import file_error
from tatemae.envs._core.game import Game
from tatemae.envs._core.state import Array
from tatemae.envs._core.view import Views, encode
from tatemae.envs._games import game_class

RUN_FORMAT = 1
RUN_FILE = "sb3.json"
MODEL_FILE = "model.zip"


class Sb3Bot(Bot):
    """It draws from the model's distribution over the legal actions. A DQN takes its best legal one."""

    def __init__(self, network: Any, origin: str) -> None:
        self._network, self._origin = network, origin

    def policy(self, views: Views) -> Array:
        """float32 `[views, actions]`: probabilities, or zeros where the seat is not to move."""
        self._check(views.game)
        network, legal = self._network, torch.from_numpy(views.action_mask != 0)
        observations = torch.from_numpy(encode(views))
        with torch.inference_mode():
            if isinstance(network, DQNPolicy):
                best = network.q_net(observations).masked_fill(~legal, -torch.inf).argmax(1, keepdim=True)
                probabilities = torch.zeros(legal.shape).scatter(1, best, 1.0)
            else:
                logits = network.get_distribution(observations).distribution.logits
                probabilities = logits.masked_fill(~legal, torch.finfo(logits.dtype).min).softmax(1)
            return np.asarray((probabilities * legal).numpy())

    def choose_batch(self, views: Views, keys: Array) -> Array:
        actions = np.empty(len(views), np.int64)
        draw_actions(self.policy(views), checked_keys(views, keys), actions)
        return actions

    def _check(self, game: Game) -> None:
        space = self._network.observation_space
        inputs, actions = space.shape[0], self._network.action_space.n
        if (inputs, actions) != (game.layout.size, game.actions):
            raise InputError(
                f"{self._origin} has {inputs} inputs and {actions} actions, and this {game.title} has "
                f"{game.layout.size} and {game.actions}: it was trained on another "
                f"{' or '.join(('game', *game.options))}"
            )
        if label := getattr(space, LABEL, None):
            for option in game.options:
                if label.get(option) != game.stored_options().get(option):
                    warnings.warn(f"{self._origin} was trained on another {option}", stacklevel=1)


def load_sb3(path: Path, game: str) -> Bot:
    """The bot in a model's zip, or in a folder that `train_sb3` wrote."""
    if path.is_dir():
        read_run(path)
        path = path / MODEL_FILE
    network = _read_network(path)
    wanted = f"{game}_v{game_class(game).version}"
    label = getattr(network.observation_space, LABEL, None)
    if label and (found := f"{label['name']}_v{label['version']}") != wanted:
        raise InputError(f"{path} is a model for {found}, not {wanted}")
    if not is_finite(network):
        raise InputError(f"{path}: some of the model's weights are not finite numbers")
    return Sb3Bot(network, str(path))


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


def _read_network(path: Path) -> Any:
    """The policy alone: loading the algorithm would reseed the global generators and allocate its buffers."""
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
    return network
