"""The trainer's parts, for an algorithm of your own. See the manual's "Your own algorithm"."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from torch import nn

from tatemae.agents.bot import Bot
from tatemae.agents.networks import Network, checkpoint
from tatemae.agents.networks.bot import NetworkBot
from tatemae.agents.networks.plain_policy import plain_copy
from tatemae.agents.registry import BotSource, load
from tatemae.agents.seats import apart
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array
from tatemae.envs.errors import InputError, whole_number
from tatemae.envs.files import validate
from tatemae.train.algorithm import run
from tatemae.train.config import MAX_GAMES
from tatemae.train.pool import Pool
from tatemae.train.ppo.experience import Experience
from tatemae.train.ppo.rollout import LEARNER, Diverged, Lineup, roll_out

__all__ = ["LEARNER", "Experience", "Pool", "collect", "make_network", "run", "save_bot", "save_policy"]


def make_network(game: Game, kind: str = "default", **settings: int | float | bool | str) -> Network:
    """A new network for the game, with weights from torch's generator.

    Args:
        game: The game, from `make_game`.
        kind: As a preset's `network.kind`: "default", "mlp", a champion's kind, or `my_module:MyNetwork`.
        **settings: Keywords for its constructor, such as `width`.
    """
    return checkpoint.make_network(
        game, validate(checkpoint.Architecture, {"kind": kind, "settings": settings})
    )


def collect(
    network: Network,
    game: Game,
    games: int,
    *,
    seed: int,
    opponents: Sequence[Network | BotSource] = (),
    seating: Array | None = None,
    gae_lambda: float = 1.0,
) -> Experience | None:
    """Play whole games, and return the network's decisions with each seat's own credit.

    None means that the network never had a choice.

    Args:
        network: The learner. Its moves are drawn from the softmax of its legal logits.
        game: The game, from `make_game`.
        games: How many to play, up to 65,536.
        seed: Fixes the deals and the moves, so give each call another.
        opponents: Networks, bots or bots' names for the other seats.
        seating: `[games, seats]`: `LEARNER`, or an index into `opponents`. By default the learner has every
            seat if there are no opponents, and otherwise one, against a table of each opponent in turn.
        gae_lambda: The λ of `returns`. With 1 they are the true outcomes, whatever the network's values.
    """
    shape = whole_number("games", games, 1, MAX_GAMES), game.players
    if not 0 <= gae_lambda <= 1:
        raise InputError(f"gae_lambda must be from 0 to 1, not {gae_lambda}")
    if isinstance(opponents, str) or not isinstance(opponents, Sequence):
        raise InputError("opponents must be a list of networks, bots or names")
    bots: list[Bot] = [  # a pool's networks are not wrapped afresh by `load`, which would compile them again
        NetworkBot(each) if isinstance(each, Network) else apart(load(each, game.id)) for each in opponents
    ]
    if seating is None:
        turn, seat = np.divmod(np.arange(games)[:, None], game.players)
        seating = np.where(seat == np.arange(game.players), LEARNER, turn % len(bots) if bots else LEARNER)
    seating = np.asarray(seating)
    if seating.shape != shape or not np.isin(seating, range(LEARNER, len(bots))).all():
        raise InputError(
            f"seating must have the shape {list(shape)}, and hold LEARNER or the index of one of the "
            f"{len(bots)} opponents"
        )
    try:
        lineup = Lineup(game, seating.astype(np.int64), bots, whole_number("seed", seed, 0))
        return roll_out(network, lineup, gae_lambda)
    except Diverged:
        raise InputError("the network has diverged: its outputs are not all numbers") from None


def save_bot(network: Network, path: str | os.PathLike[str], game: Game, *, steps: int = 0) -> Path:
    """Write a network to a file that can be named as a bot, and return its path.

    Args:
        network: Any `Network` whose constructor takes the game and plain numbers, flags or text.
        path: The file, which ends in `.safetensors`. Only an earlier bot there is replaced.
        game: The game that it learnt.
        steps: How long it trained, for the file's description.
    """
    file, architecture = Path(path), checkpoint.rebuildable(network, game)
    if file.suffix != ".safetensors":
        raise InputError(f"{file}: a bot's file must end in .safetensors")
    if file.exists() and "network" not in checkpoint.read_tensors(file)[1]:
        raise InputError(f"{file} holds something other than a bot: use another name")
    file.parent.mkdir(parents=True, exist_ok=True)
    checkpoint.save_bot(file, network, game, architecture, whole_number("steps", steps, 0))
    return file


def save_policy(
    policy: nn.Module, path: str | os.PathLike[str], game: Game, *, greedy: bool = False, steps: int = 0
) -> Path:
    """Write another library's policy to a file that can be named as a bot, and return its path.

    The bot applies the action mask itself, and loads without that library. It has a `policy` and no `values`.

    Args:
        policy: A module from observation tensors to a score for each action, unmasked. It must be one chain
            of torch's `Linear`, `LayerNorm`, `Tanh`, `ReLU`, `LeakyReLU`, `ELU`, `GELU` and `SiLU`, with up
            to 100 layers and 100 million weights. A copy that does not give the same scores is refused.
        path: The file, which ends in `.safetensors`. Only an earlier bot there is replaced.
        game: The game that it learnt, from `make_game`.
        greedy: Play the best legal action, as a Q-network should. By default the scores are logits to sample.
        steps: How long it trained, for the file's description.
    """
    return save_bot(plain_copy(policy, game, bool(greedy)), path, game, steps=steps)
