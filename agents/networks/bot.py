"""A network as a bot."""

from collections.abc import Callable

import numpy as np
import torch

from tatemae.agents.bot import Abilities, Bot, checked_keys, draw_actions, one_or_many
from tatemae.agents.networks import Network, Tensors, _masked
from tatemae.agents.networks.running import MASK, evaluate
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import InputError, one_of
from tatemae.envs.notes import note


def pick_device(name: str) -> torch.device:
    one_of("device", name, ("auto", "cpu", "cuda"))
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda was asked for, but torch finds no GPU")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


class PolicyBot(Bot):
    """It samples its network's policy. `trained_on` is the game that it learnt, if that needs checking."""

    _abilities = Abilities(policy=True)

    def __init__(self, network: Network, trained_on: Game | None = None) -> None:
        self.network = network
        self._abilities = self._abilities._replace(by_type=network._by_type)
        self._trained_on = trained_on
        self._checked: Game | None = None
        self._caveat = ""

    def choose_batch(self, views: Views, keys: Array) -> Array:
        actions, masks = np.empty(len(views), np.int64), views.action_mask
        forced = np.count_nonzero(masks) == len(masks)
        self._check(views.game)
        draw_actions(
            masks.astype(np.float32) if forced else self.policy(views), checked_keys(views, keys), actions
        )
        return actions

    @one_or_many
    def policy(self, views: Views) -> Array:
        """`[views, actions]` probabilities."""
        return self._run(_policy, views)

    def _run(self, function: Callable[[Network, Tensors], Tensors], views: Views) -> Array:
        self._check(views.game)
        (result,) = evaluate(
            self.network, function, self.network.read(views) | {MASK: views.action_mask}
        ).values()
        return np.ascontiguousarray(result)

    def _check(self, game: Game) -> None:
        if self._trained_on is not None and game is not self._checked:
            self._caveat, self._checked = self._fit(self._trained_on, game), game
        if self._caveat:
            note(self._caveat)

    def _fit(self, trained_on: Game, game: Game) -> str:
        """Refuse a game that it cannot play, and say how one that it can play differs from its own."""
        differing = game.differing_options(trained_on.stored_options()) if game.id == trained_on.id else []
        kept = [] if self.network.any_options else game.reshaping_options  # those that it cannot do without
        options = game.stored_options() | {option: trained_on.stored_options().get(option) for option in kept}
        players = game.players if self.network.any_players else trained_on.players
        same_game = game.id == trained_on.id and players == game.players
        game.check_same(
            make_game(game.id, players=players, **options) if same_game else trained_on, "the checkpoint"
        )
        if not differing:
            return ""
        return f"this bot was trained on {game.other_options(differing)}, so it may play less well here"

    def _critic_network(self) -> Network | None:
        """The network whose critic foresees points for it."""
        return None


class NetworkBot(PolicyBot):
    """A network that has learnt who will win, as well as what to play."""

    _abilities = Abilities(policy=True, values=True)

    @one_or_many
    def values(self, views: Views) -> Array:
        """`[views, seats]` the win share that it expects for each seat."""
        return _by_seat(self._run(_values, views), views)

    def _critic_network(self) -> Network:
        return self.network


class BelievingBot(NetworkBot):
    """A network bot that also says what it thinks the secrets are."""

    _abilities = Abilities(policy=True, values=True, beliefs=True)

    @one_or_many
    def beliefs(self, views: Views) -> Array:
        """`[views, seats, secrets]` probabilities."""
        return _by_seat(self._run(_beliefs, views), views)


def network_of(bot: Bot, name: object) -> Network:
    """The network that training can start from."""
    if not isinstance(bot, NetworkBot):
        raise InputError(f"{name} has no network to start from")
    return bot.network


def _policy(network: Network, inputs: Tensors) -> Tensors:
    return {"policy": _masked(network(inputs).logits, inputs[MASK]).softmax(1) * inputs[MASK]}


def _values(network: Network, inputs: Tensors) -> Tensors:
    return {"values": network(inputs).values.softmax(1)}


def _beliefs(network: Network, inputs: Tensors) -> Tensors:
    return {"beliefs": network(inputs).beliefs}


def _by_seat(clockwise: Array, views: Views) -> Array:
    """From seats counted from the viewer to seats by their number."""
    places = (np.arange(views.game.players) - views.seat[:, None]) % views.game.players
    return np.asarray(clockwise[np.arange(len(views))[:, None], places])
