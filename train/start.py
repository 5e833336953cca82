"""The network that a run begins with."""

from contextlib import suppress

from tatemae.agents.networks import Network
from tatemae.agents.networks.bot import NetworkBot, network_of
from tatemae.agents.networks.checkpoint import Architecture, architecture_of, make_network
from tatemae.agents.registry import load, pinned
from tatemae.envs.engine.game import Game
from tatemae.envs.errors import InputError
from tatemae.train.config import Config


def follows_start(config: Config) -> bool:
    """Whether the preset leaves the choice of network to its `start`."""
    return config.start is not None and "network" not in config.model_fields_set


def first_network(game: Game, config: Config, champion: int) -> tuple[Network, Architecture]:
    """`start = "champion"` means the newest that fits the preset's network, up to number `champion`."""
    if config.start is None:
        return make_network(game, config.network), config.network
    for name in dict.fromkeys(pinned(config.start, game.id, number) for number in range(champion, 0, -1)):
        bot = load(name, game.id)
        if name != config.start and not isinstance(bot, NetworkBot):  # a champion that PPO cannot train
            continue
        source = network_of(bot, config.start)
        architecture = (architecture_of(source) if follows_start(config) else None) or config.network
        network = make_network(game, architecture)
        with suppress(RuntimeError):
            network._inherit(source)
            return network, architecture
    raise InputError(f"{config.start} has another network than the preset's")
