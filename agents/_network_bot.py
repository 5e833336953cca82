"""A network as a bot."""

import warnings
from typing import Any

import numpy as np
import torch

from tatemae.agents._bot import Bot, checked_keys, draw_actions
from tatemae.agents.networks import Network, Output, _masked, _tensors
from tatemae.envs._core.errors import InputError, one_of
from tatemae.envs._core.game import Game
from tatemae.envs._core.state import Array
from tatemae.envs._core.view import Views


def pick_device(name: str) -> torch.device:
    one_of("device", name, ("auto", "cpu", "cuda"))
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda was asked for, but torch finds no GPU")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


class NetworkBot(Bot):
    """It samples its network's policy. `trained_on` is the game that it learnt, if that needs checking."""

    def __init__(self, network: Network, trained_on: Game | None = None) -> None:
        self.network = network
        self._trained_on = trained_on
        self._checked: Game | None = None

    def choose_batch(self, views: Views, keys: Array) -> Array:
        actions = np.empty(len(views), np.int64)
        draw_actions(self.policy(views), checked_keys(views, keys), actions)
        return actions

    def policy(self, views: Views) -> Array:
        """`[views, actions]` probabilities."""
        logits = _masked(self._run(views).logits, torch.from_numpy(views.action_mask))
        return np.asarray(logits.softmax(1).cpu().numpy() * views.action_mask)

    def values(self, views: Views) -> Array:
        """`[views, seats]` the win share that it expects for each seat."""
        return _by_seat(self._run(views).values.softmax(1), views)

    def _run(self, views: Views) -> Output:
        self._check(views.game)
        with torch.inference_mode():
            output: Output = self.network(
                _tensors(self.network.read(views), next(self.network.parameters()).device)
            )
        return output

    def _check(self, game: Game) -> None:
        trained_on = self._trained_on
        if trained_on is None or game is self._checked:
            return
        expected: dict[str, Any] = {
            "players": game.players if self.network.any_players else trained_on.players
        }
        expected |= (game if self.network.any_options else trained_on).stored_options()
        game.check_same(
            type(trained_on)(**expected) if game.name == trained_on.name else trained_on, "the checkpoint"
        )
        if game.stored_options() != trained_on.stored_options():
            other = " and ".join(game.options)
            warnings.warn(
                f"this bot was trained on another {other}, so it may play this one less well", stacklevel=1
            )
        self._checked = game


class BelievingBot(NetworkBot):
    """A network bot that also says what it thinks the secrets are."""

    def beliefs(self, views: Views) -> Array:
        """`[views, seats, secrets]` probabilities."""
        beliefs = self._run(views).beliefs
        assert beliefs is not None
        return _by_seat(beliefs, views)


def network_of(bot: Bot, name: object) -> Network:
    """The network that training can start from."""
    if not isinstance(bot, NetworkBot):
        raise InputError(f"{name} has no network to start from")
    return bot.network


def _by_seat(clockwise: torch.Tensor, views: Views) -> Array:
    """From seats counted from the viewer to seats by their number."""
    places = (np.arange(views.game.players) - views.seat[:, None]) % views.game.players
    return np.asarray(clockwise.cpu().numpy()[np.arange(len(views))[:, None], places])
