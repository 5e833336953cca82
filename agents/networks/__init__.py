"""The base of every network that `tatemae train` can train. Importing this loads torch."""

from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from tatemae.envs.engine.game import Game
from tatemae.envs.engine.position import state_tensor
from tatemae.envs.engine.state import Array, copy_records
from tatemae.envs.engine.view import Views, encode
from tatemae.envs.errors import InputError

__all__ = ["Mlp", "Network", "Output"]

Arrays = dict[str, Array]
Tensors = dict[str, Tensor]
# A feature that numbers the stages of a game. Advantages are then scaled within each, so that the quiet
# early moves are not drowned by the luck of the last.
STAGE = "_stage"
_RULED_OUT = -5000.0  # the trainer treats a move whose logit is lower than this as illegal


class Output(NamedTuple):
    """Seats are counted clockwise from the one that is choosing, which is seat 0."""

    logits: Tensor  # [views, actions]; those of illegal actions are ignored
    values: Tensor  # [views, seats] logits of who will win, from the view alone
    # [views, seats, 2] the same logits, and the score still to come; in training. Without it, `values` serve.
    critic: Tensor | None = None
    beliefs: Tensor | None = None  # [views, seats, secrets] probabilities
    loss: Tensor | None = None  # any supervised loss of the network's own; in training
    hunches: Tensor | None = None  # [views, actions] from 0 to 1: moves to go on exploring; in training
    # [views, actions, seats] the rewards still to come after each action, in fives; in training. A network
    # with these learns from every legal action, with less noise.
    action_values: Tensor | None = None


class Network(nn.Module):
    """Subclass it with a constructor `(game, **settings)` and a `forward(features)` that gives an `Output`.

    `features` holds what `read` returned, as tensors. In training it also holds what `read_secrets`
    returned, and then only the critic may look at those.
    """

    any_options = False  # whether the same weights fit every deck
    any_players = False  # whether they fit every number of players
    believes = False  # whether its outputs have `beliefs`
    jit = False  # whether to compile it on a CPU, for which it must keep to a few operations; not inherited
    magnet: Tensor | None = None  # [actions] log-weights of the policy that the entropy bonus pulls towards
    _by_type = False  # as in `Abilities`
    _bot: Any = None  # the class of its bot, if that does more than sample `forward`
    _trembles: Tensor | None = None  # [actions] weights of the policy that trembles pull towards

    # What `make_network` made it from; or else its constructor's arguments after the game, if they are plain.
    _architecture: Any = None
    _arguments: tuple[tuple[Any, ...], dict[str, Any]] | None = None
    _made_for: dict[str, Any] | None = None  # the `spec()` of its constructor's game

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        """Note the settings, so that a checkpoint can say how to make the network again."""
        network = super().__new__(cls)
        if isinstance(game := keywords.pop("game", arguments[0] if arguments else None), Game):
            vars(network)["_made_for"] = game.spec()
        if all(isinstance(each, int | float | str) for each in (*arguments[1:], *keywords.values())):
            vars(network)["_arguments"] = arguments[1:], keywords
        return network

    def read(self, views: Views) -> Arrays:
        """Arrays with one row for each view. By default, `observation` holds the observation tensors.

        Args:
            views: The views of the seats that are choosing.
        """
        return {"observation": encode(views)}

    def read_secrets(self, game: Game, states: Array, slots: Array) -> Arrays:
        """Arrays for the critic, with one row for each of `slots`. By default, `state` holds the states.

        Args:
            game: The game.
            states: A batch's full states, as the game's own records.
            slots: Which of them are wanted.
        """
        seats = np.eye(game.players, dtype=np.float32)[states["player"][slots]]
        return {"state": np.concatenate([state_tensor(game, copy_records(states, slots)), seats], axis=1)}

    def read_hindsight(self, game: Game, features: Arrays, states: Array, slots: Array) -> Arrays:
        """Labels for `Output.loss`, with one row for each of `features`. By default there are none.

        Args:
            game: The game.
            features: What `read` and `read_secrets` returned during the games.
            states: The full states in which those games ended.
            slots: For each row of `features`, its game among `states`.
        """
        return {}

    def _inherit(self, other: "Network") -> None:
        """Start from another network's weights. Raises RuntimeError if they do not fit."""
        self.load_state_dict(other.state_dict())

    def _watch(self, views: Views) -> None:
        """See each position of a batch, whoever is to move. This may only make the next `read` quicker."""

    def _face(self, rivals: "Network") -> None:
        """As an exploiter, learn whose policy the other seats play. Most networks have no use for that."""

    def _uncharged(self, features: Arrays, rows: Array) -> Arrays:
        """The features, changed so that a second policy plays the `rows` that pay no charge on leaks."""
        raise InputError("this network has no second policy for uncharged seats, so ppo.uncharged must be 0")


class Mlp(Network):
    """Two plain layers on the observation tensor: the network for a game that has none of its own.

    Args:
        game: The game, which sets the sizes of the input and the outputs.
        width: The units in each layer.
        action_values: Whether the critic also values each action. It suits a game with few of them.
    """

    jit = True

    def __init__(self, game: Game, width: int = 64, action_values: bool = False) -> None:
        super().__init__()
        self.trunk = _layers(game.layout.size, width)
        self.policy = nn.Linear(width, game.actions)
        self.values = nn.Linear(width, game.players)
        state_size = game.layout.size + game.secrets_layout.size + game.players
        self._players, columns = game.players, 2 + game.actions if action_values else 2
        self.critic = nn.Sequential(_layers(state_size, width), nn.Linear(width, game.players * columns))
        nn.init.zeros_(self.policy.weight)

    def forward(self, features: Tensors) -> Output:
        """The logits and the values, and the critic's if there is a `state`.

        Args:
            features: `observation`, and in training `state`.
        """
        hidden = self.trunk(features["observation"])
        output = Output(self.policy(hidden), self.values(hidden))
        if "state" not in features:
            return output
        critic = self.critic(features["state"]).unflatten(1, (self._players, -1))
        action_values = critic[..., 2:].transpose(1, 2) if critic.shape[2] > 2 else None
        return output._replace(critic=critic[..., :2], action_values=action_values)


def _layers(inputs: int, width: int) -> nn.Module:
    # Few of a tensor's entries are on. With torch's smaller weights, all positions would look alike at first.
    nn.init.normal_((first := nn.Linear(inputs, width)).weight, std=(8 / inputs) ** 0.5)
    return nn.Sequential(first, nn.ReLU(), nn.Linear(width, width), nn.ReLU())


def _masked(logits: Tensor, mask: Tensor) -> Tensor:
    """Logits in which those of illegal actions are hugely negative, but finite."""
    return torch.add((mask - 1) * 1e9, logits)


def _tensors(arrays: Arrays, device: torch.device) -> Tensors:
    return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
