"""Stable-Baselines3 models as bots."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.dqn.policies import DQNPolicy
from torch import nn

from tatemae.agents.bot import Abilities, Bot, checked_keys, draw_actions
from tatemae.agents.networks.bot import pick_device
from tatemae.agents.sb3_files import Inert, ModelZip, array, plain_data, reading
from tatemae.envs.adapters.labelled import LABEL
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.registry import game_class
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views, encode
from tatemae.envs.errors import InputError
from tatemae.envs.files import file_error
from tatemae.envs.notes import note

RUN_FORMAT = 1
RUN_FILE = "sb3.json"
MODEL_FILE = "model.zip"
STATISTICS_SUFFIX = ".vecnormalize.pkl"  # in place of a model's .zip


class OwnPolicy(Protocol):
    """A game's part `sb3`. Saved models name the class by its module, so that must never move."""

    Policy: type[Any]


OWN_POLICY = Part("sb3", OwnPolicy, "tatemae.agents.games.{}.sb3")


class Sb3Bot(Bot):
    """It draws from the model's distribution over the legal actions. A DQN takes its best legal one."""

    _abilities = Abilities(policy=True)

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
        if (label := getattr(space, LABEL, None)) and (differing := game.differing_options(label)):
            note(f"{self._origin} was trained on {game.other_options(differing)}.")


def load_sb3(path: Path, game: str, device: str = "cpu") -> Bot:
    """The bot in a model's zip, or in a folder that `train_sb3` wrote."""
    if path.is_dir():
        read_run(path)
        path = path / MODEL_FILE
    where, kind = pick_device(device), game_class(game)
    with reading(path, "a Stable-Baselines3 model that loads here"):
        model = ModelZip(path)
        network = _network(model, kind)
        wrapper = _changing_wrapper(model, network.observation_space, kind)
    return Sb3Bot(network.to(where), str(path), _normaliser(path, network, wrapper) if wrapper else None)


def _network(model: ModelZip, game: type[Game]) -> Any:
    """The policy alone. Making the whole algorithm would reseed the global generators."""
    box, actions = model["observation_space"], model["action_space"]
    if (type(box).__name__, type(actions).__name__) != ("Box", "Discrete") or len(box.state["_shape"]) != 1:
        raise InputError("it was not trained on a game's flat tensor and discrete actions")
    space = spaces.Box(array(box.state["low"]), array(box.state["high"]))
    if label := box.state.get(LABEL):
        setattr(space, LABEL, label)
        if (found := f"{label['name']}_v{label['version']}") != (wanted := f"{game.name}_v{game.version}"):
            raise InputError(f"it is a model for {found}, not {wanted}")
    OWN_POLICY.of(game.id)  # imports it, so that its class is known
    kind = model.with_classes(model["policy_class"], BasePolicy)
    weights = model.tensors("policy")
    if not issubclass(kind, MaskableActorCriticPolicy | ActorCriticPolicy | DQNPolicy) or any(
        name.startswith("lstm_actor.") for name in weights
    ):
        raise InputError(f"a {kind.__name__} cannot play (use MaskablePPO, PPO, A2C or DQN)")
    settings = {
        key: model.with_classes(
            value, BaseFeaturesExtractor if key == "features_extractor_class" else nn.Module
        )
        for key, value in model["policy_kwargs"].items()
        if not key.startswith("optimizer")
    }
    count = int.from_bytes(actions.state["n"].arguments[1], "little")  # a NumPy integer's bytes
    with torch.random.fork_rng(devices=[]):
        network = kind(space, spaces.Discrete(count), lambda _: 0.0, **settings)
    network.load_state_dict(weights)
    if not is_finite(network):
        raise InputError("some of the model's weights are not finite numbers")
    network.set_training_mode(False)
    return network


def _changing_wrapper(model: ModelZip, space: spaces.Box, game: type[Game]) -> str | None:
    """What changed the tensor in training, if anything did.

    A zip keeps the last tensor that its model saw, and under `VecNormalize` a raw one too. Only a raw tensor
    has flags that are exactly 0 and 1. Gymnasium's wrappers also give the space other bounds.
    """

    def is_raw(name: str) -> bool:
        return model[name] is not None and bool(np.isin([0, 1], array(model[name])).all())

    if is_raw("_last_obs"):
        return None
    if is_raw("_last_original_obs"):
        return "VecNormalize"
    bounds = (*np.unique(space.low).tolist(), *np.unique(space.high).tolist())
    if not hasattr(space, LABEL) and len(bounds) == 2 and bounds != tuple(game.bounds):
        return "a wrapper that changes the tensor, such as NormalizeObservation"
    return None


def _normaliser(model: Path, network: Any, wrapper: str) -> Callable[[Array], Any]:
    """What the wrapper did to the tensor in training. Its statistics are not in the model's zip."""
    file = model.with_suffix(STATISTICS_SUFFIX)
    if not file.is_file():
        by_hand = (
            f'pickle.dump({{"obs_rms": env.obs_rms, "epsilon": env.epsilon}}, open({str(file)!r}, "wb"))'
        )
        saving = f"env.save({str(file)!r})" if wrapper == "VecNormalize" else by_hand
        raise InputError(
            f"{model} was trained under {wrapper}, and needs its statistics: save them with {saving}"
        )
    with reading(file, f"the statistics of {model.name}"):
        saved = plain_data(file.read_bytes())
        saved = saved.state if isinstance(saved, Inert) else saved
        if "obs_rms" not in saved:
            raise ValueError("it holds none of the tensor")
        mean, variance = (array(saved["obs_rms"].state[name]) for name in ("mean", "var"))
        if not mean.shape == variance.shape == network.observation_space.shape:
            raise ValueError("they are for a tensor of another size")
        return partial(
            _normalise, mean, np.sqrt(variance + saved["epsilon"]), float(saved.get("clip_obs", "inf"))
        )


def _normalise(mean: Array, deviation: Array, limit: float, tensor: Array) -> Array:
    return np.asarray(np.clip((tensor - mean) / deviation, -limit, limit), np.float32)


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


def is_finite(network: nn.Module) -> bool:
    return all(weights.isfinite().all() for weights in network.parameters())
