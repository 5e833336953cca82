"""Handing a run to its game's own learner, for a network that PPO cannot train."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from tatemae.agents.networks import Network
from tatemae.agents.networks.bot import PolicyBot
from tatemae.agents.networks.checkpoint import BOT_FILE, architecture_of, make_network
from tatemae.agents.registry import load
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.parts import Part
from tatemae.envs.errors import InputError
from tatemae.train.algorithm import run
from tatemae.train.budget import Budget, torch_settings
from tatemae.train.config import Config
from tatemae.train.distributed.driver import Hardware
from tatemae.train.folder import STATE_FILE
from tatemae.train.loop import Callback, Report
from tatemae.train.start import follows_start
from tatemae.train.state import Parts


class Learner(Protocol):
    """It keeps the network that it was given as the bot, and all else that it changes in `state`."""

    @property
    def state(self) -> Parts: ...

    def update(self, fraction: float, generator: np.random.Generator) -> dict[str, float]: ...


class OwnLearner(Protocol):
    """A game's part `learner`."""

    def learner(self, games: Sequence[Game], network: Network, settings: dict[str, Any]) -> Learner:
        """`settings` is the preset's table `learner`, unchecked."""


LEARNER = Part("learner", OwnLearner, "tatemae.train.games.{}.learner")


def train_own(
    games: Sequence[Game],
    folder: Path,
    preset: Config,
    budget: Budget,
    seed: int,
    hardware: Hardware,
    report: Report | None,
    callback: Callback | None,
) -> None:
    game, part = games[0], LEARNER.of(games[0].id)
    if part is None:
        raise InputError(f"{game.title} has no learner of its own: leave out the preset's table learner")
    if not hardware.alone or hardware.device == "cuda":
        raise InputError(
            "this preset's learner runs in one process on the CPU: it takes no workers, Ray or GPU"
        )
    if unused := sorted(preset.model_fields_set & {"ppo", "league", "matches", "match_games"}):
        raise InputError(f"a preset with the table learner does not use PPO, so it cannot set {unused[0]}")
    with torch_settings(seed, hardware.threads):
        network = _first_network(game, folder, preset)
    preset = preset.model_copy(update={"network": architecture_of(network)})
    learner = part.learner(games, network, preset.learner or {})
    settings = preset.model_dump(mode="json", include={"format", "steps", "start", "network", "learner"})
    run(
        learner.update,
        folder,
        game=game,
        bot=network,
        state=learner.state,
        settings={"preset": settings | {"players": [each.players for each in games]}},
        steps=budget.steps,
        minutes=budget.minutes,
        seed=seed,
        threads=hardware.threads,
        report=report,
        callback=callback,
    )


def _first_network(game: Game, folder: Path, preset: Config) -> Network:
    """A run that has begun needs its `start` no more, as its own bot has the same network."""
    begun = (folder / STATE_FILE).exists() and (folder / BOT_FILE).exists()
    if preset.start is None or (begun and not follows_start(preset)):
        return make_network(game, preset.network)
    source = load(folder if begun else preset.start, game.id)
    if not isinstance(source, PolicyBot):
        raise InputError(f"{preset.start} has no network to start from")
    network = make_network(
        game, (follows_start(preset) and architecture_of(source.network)) or preset.network
    )
    try:
        network._inherit(source.network)
    except RuntimeError:
        raise InputError(f"{preset.start} has another network than the preset's") from None
    return network
