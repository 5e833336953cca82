"""The network that a run begins with."""

from collections.abc import Iterator
from contextlib import suppress

from tatemae.agents.networks import Network
from tatemae.agents.networks.bot import NetworkBot, network_of
from tatemae.agents.networks.checkpoint import Architecture, architecture_of, make_network
from tatemae.agents.registry import load, newest_champion, pinned
from tatemae.envs.engine.game import Game
from tatemae.envs.errors import InputError
from tatemae.train.config import Config


def follows_start(config: Config) -> bool:
    """Whether the preset leaves the choice of network to its `start`."""
    return config.start is not None and "network" not in config.model_fields_set


def starts(name: str, game: str, champion: int | None = None) -> Iterator[tuple[str, Network]]:
    """The trainable networks that a name may mean, with their fixed names.

    `champion` gives each champion that PPO can train, from number `champion` or the newest down.
    """
    numbers = range(champion or newest_champion(game), 0, -1)
    for fixed in dict.fromkeys(pinned(name, game, number) for number in numbers):
        bot = load(fixed, game)
        if isinstance(bot, NetworkBot) or fixed == pinned(name, game, 1):  # the last one says what is wrong
            yield fixed, network_of(bot, name)


def first_network(game: Game, config: Config, champion: int) -> tuple[Network, Architecture]:
    """`start = "champion"` means the newest that fits the preset's network, up to number `champion`."""
    if config.start is None:
        return make_network(game, config.network), config.network
    for _, source in starts(config.start, game.id, champion):
        architecture = (architecture_of(source) if follows_start(config) else None) or config.network
        network = make_network(game, architecture)
        with suppress(RuntimeError):
            network._inherit(source)
            return network, architecture
    raise InputError(f"{config.start} has another network than the preset's")
