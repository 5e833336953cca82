"""Checkpoints: weights in safetensors, with a JSON description in the file's header. Loading runs no code."""

import copy
import inspect
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import safetensors
import safetensors.torch
import torch
from pydantic_core import from_json, to_json

from tatemae.agents.networks import Mlp, Network
from tatemae.agents.networks.bot import BelievingBot, NetworkBot, PolicyBot, pick_device
from tatemae.agents.networks.plain_policy import PlainBot, PlainPolicy
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.registry import game_class, make_game
from tatemae.envs.errors import InputError
from tatemae.envs.files import Model, Whole, validate, write_atomically
from tatemae.envs.importing import import_class

CHECKPOINT_FORMAT = 1
BOT_FILE = "bot.safetensors"
CHECKPOINTS = "checkpoints"  # the folder, within a run's, of the bots that it kept on its way
_KINDS: dict[str, type[Network]] = {"mlp": Mlp, "policy": PlainPolicy}  # those that fit any game


class Architecture(Model):
    """Which network to make.

    Attributes:
        kind: "default" (the game's first network), a later one's name such as "reading", "mlp", or
            `my_module:MyNetwork`. Files from `save_policy` have "policy".
        settings: Keywords for its constructor. In the built-in networks, `width`, `pair` and `cell` run from
            1 to 65,536.
    """

    kind: str = "default"
    settings: dict[str, int | float | bool | str] = {}  # noqa: RUF012


class Description(Model):
    format: Whole
    game: dict[str, Any]  # `Game.spec()` of what it was trained on
    version: Whole
    network: Architecture
    steps: Whole


class OwnNetwork(Protocol):
    """A game's part `network`, or `KIND_network`."""

    NETWORK: type[Network]


def _network_part(name: str) -> Part[OwnNetwork]:
    return Part(name, OwnNetwork, "tatemae.agents.games.{}." + name)


def make_network(game: Game, architecture: Architecture) -> Network:
    if architecture.kind == "default":
        own = _network_part("network").of(game.id)
        kind = own.NETWORK if own else Mlp
    elif architecture.kind.isidentifier() and (
        own := _network_part(f"{architecture.kind}_network").of(game.id)
    ):
        kind = own.NETWORK
    else:
        kind = _KINDS.get(architecture.kind) or _users_class(architecture.kind)
    if not (isinstance(kind, type) and issubclass(kind, Network)):
        raise InputError(f"{architecture.kind} is not a subclass of tatemae.agents.networks.Network")
    try:
        network: Network = kind(game, **architecture.settings)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"the network's settings do not fit: {error}") from error
    network._architecture = architecture
    return network


def _users_class(name: str) -> Any:
    module, _, inner = name.partition(":")
    is_running = module == _script_name() and module not in sys.modules
    return import_class(f"__main__:{inner}" if is_running else name)


def _script_name() -> str:
    """The name by which another program would import the script that is running."""
    script = sys.modules["__main__"]
    return script.__spec__.name if script.__spec__ else Path(getattr(script, "__file__", "__main__")).stem


def architecture_of(network: Network) -> Architecture | None:
    """What `make_network` makes such a network from. None if its constructor took more than plain values."""
    made: Architecture | None = network._architecture
    if made is not None or network._arguments is None:
        return made
    kind, (arguments, keywords) = type(network), network._arguments
    names = list(inspect.signature(kind.__init__).parameters)[2:]
    module = _script_name() if kind.__module__ == "__main__" else kind.__module__
    return Architecture(
        kind=next((name for name in _KINDS if _KINDS[name] is kind), f"{module}:{kind.__qualname__}"),
        settings=dict(zip(names, arguments, strict=False)) | keywords,
    )


def rebuildable(network: Network, game: Game) -> Architecture:
    """The network's architecture, once a trial has shown that its checkpoint would load."""
    if not isinstance(network, Network):
        raise InputError(f"a bot's network must be a tatemae.agents.networks.Network, not {type(network)}")
    name = type(network).__qualname__
    if (architecture := architecture_of(network)) is None or "." in name:
        raise InputError(
            f"{name} cannot be saved: it must be defined at the top of a module, and its constructor must "
            "take the game and plain numbers, flags or text"
        )
    try:
        with torch.random.fork_rng(devices=[]):
            make_network(game, architecture).load_state_dict(network.state_dict())
    except RuntimeError as error:
        raise InputError(f"{name} is not as its constructor makes it for this game: {error}") from None
    return architecture


def tensor_bytes(tensors: Mapping[str, torch.Tensor], header: Any = None) -> bytes:
    on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    return safetensors.torch.save(on_cpu, {"tatemae": to_json(header).decode()})


def write_tensors(path: Path, tensors: Mapping[str, torch.Tensor], header: Any) -> None:
    write_atomically(path, tensor_bytes(tensors, header))


def read_tensors(path: Path) -> tuple[dict[str, torch.Tensor], Any]:
    """The tensors of one of our safetensors files, and the JSON in its header."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = from_json((file.metadata() or {})["tatemae"])
            # Uncopied, they would keep the file mapped, and Windows cannot replace a mapped file.
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        stated = header["format"]
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a Tatemae checkpoint, or a damaged one ({error})") from None
    if stated != CHECKPOINT_FORMAT:
        raise InputError(
            f"{path}: it has format {stated}, and this version of Tatemae reads {CHECKPOINT_FORMAT}"
        )
    return tensors, header


def save_bot(path: Path, network: Network, game: Game, architecture: Architecture, steps: int) -> None:
    description = Description(
        format=CHECKPOINT_FORMAT, game=game.spec(), version=game.version, network=architecture, steps=steps
    )
    write_tensors(path, network.state_dict(), description)


def load_network(path: Path, game: str) -> tuple[Network, Game, Architecture]:
    """The network in a checkpoint or a run folder, the game that it was trained on, and its shape."""
    if path.is_dir():
        if not (path / BOT_FILE).exists():
            raise InputError(f"{path}: not a run folder, as it holds no {BOT_FILE}")
        path /= BOT_FILE
    weights, header = read_tensors(path)
    try:
        description, wanted = validate(Description, header), game_class(game)
        if (name := description.game.get("name"), description.version) != (wanted.id, wanted.version):
            found = f"{str(name).removesuffix(f'_v{description.version}')}_v{description.version}"
            raise InputError(f"the checkpoint is for {found}, not {wanted.name}_v{wanted.version}")
        module, is_users, _ = description.network.kind.partition(":")
        if is_users and module not in sys.modules and module != _script_name():
            raise InputError(
                f"its network is {description.network.kind}, and a checkpoint never imports code: "
                f"import {module} first, or name the bot {path}@{module}"
            )
        trained_on = make_game(**description.game)
        with torch.random.fork_rng(devices=[]):
            network = make_network(trained_on, description.network)
        network.load_state_dict(weights)
    except (InputError, RuntimeError) as error:
        raise InputError(f"{path}: {error}") from None
    return network.eval(), trained_on, description.network


def load_bot(path: Path, game: str, device: str) -> PolicyBot:
    network, trained_on, _ = load_network(path, game)
    return _bot_class(network)(network.to(pick_device(device)), trained_on)


def live_bot(network: Network) -> PolicyBot:
    """A bot that shares the network's weights, and so follows its training.

    It has modules of its own, so that it plays without dropout and leaves the network's mode as it is.
    """
    shared = {id(tensor): tensor for tensor in (*network.parameters(), *network.buffers())}
    made_for = make_game(**network._made_for) if network._made_for else None
    return _bot_class(network)(copy.deepcopy(network, shared).eval(), made_for)


def _bot_class(network: Network) -> type[PolicyBot]:
    usual = PlainBot if isinstance(network, PlainPolicy) else BelievingBot if network.believes else NetworkBot
    return network._bot or usual


def kept_checkpoints(run: Path) -> dict[int, Path]:
    """The bots that a run kept on its way, by their steps and in that order."""
    named = (re.fullmatch(r"([0-9]+)\.(safetensors|zip)", file.name) for file in run.glob(f"{CHECKPOINTS}/*"))
    return dict(sorted((int(name[1]), run / CHECKPOINTS / name[0]) for name in named if name))
