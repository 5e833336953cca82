"""Turning a bot's name into the bot."""

import os
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from tatemae.agents.bot import Bot, RandomBot, as_bot
from tatemae.agents.search import search_bot, with_search
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.registry import game_class
from tatemae.envs.errors import InputError, printable
from tatemae.envs.importing import import_class
from tatemae.envs.notes import note

BotSource = Any  # a name, a path, a network, or an object with choose(view)
CHAMPIONS = Path(__file__).parent / "weights"
EXPLOIT_FILE = "exploit.json"  # it marks a folder of saved attackers
READER = "+reader"

# `names.py` fills these in, for the bots that load other bots.
FORMS: list[Callable[[str, str, str], Bot | None]] = []  # a bot from a name, a game and a device, or None
SUFFIXES: dict[str, Callable[[str], bool]] = {}  # whether a game offers its champions with that ending


class Bots(Protocol):
    """A game's part `bots`."""

    BOTS: dict[str, Callable[[], Bot]]


_BOTS = Part("bots", Bots, "tatemae.agents.games.{}.bots")


def built_in(game: str, device: str = "cpu", simulations: int | None = None) -> dict[str, Callable[[], Bot]]:
    """The bots that this game knows by name."""
    bots: dict[str, Callable[[], Bot]] = {"random": RandomBot}
    if own := _BOTS.of(game):
        bots |= own.BOTS
    bots["search"] = lambda: search_bot(simulations)
    for name, file in champions(game).items():
        bots[name] = partial(_from_path, file, game, device)
        bots[f"{name}+search"] = partial(lambda plain: with_search(plain(), simulations), bots[name])
        for suffix in (suffix for suffix, applies in SUFFIXES.items() if applies(game)):
            bots[name + suffix] = partial(_from_forms, name + suffix, game, device)  # type: ignore[assignment]
    return bots


def baseline(game: str) -> str:
    """The bot that training is measured against."""
    return "heuristic" if "heuristic" in built_in(game) else "random"


def champions(game: str) -> dict[str, Path]:
    """The weights behind `champion-1`, `champion-2` and so on, oldest first, and then `champion`."""
    files = sorted(CHAMPIONS.glob(f"{game_class(game).id}-?.safetensors"))
    fixed = {f"champion-{file.stem[-1]}": file for file in files}
    return fixed | {"champion": files[-1]} if files else {}


def newest_champion(game: str) -> int:
    """The number of the champion that `champion` means today. It is 1 for a game that has none yet."""
    return int(champions(game)["champion"].stem[-1]) if champions(game) else 1


def pinned(name: str, game: str, number: int | None = None) -> str:
    """The name with `champion` replaced by a fixed champion: that number, or else the newest.

    Whatever stores a bot's name stores this beside it, so that it goes on with the same opponent. What
    was stored without it means `champion-1`. Any other name comes back unchanged.
    """
    moving = re.fullmatch(r"champion((\+search(:[0-9]+)?)?(\+reader)?)", name.strip().lower())
    if not moving or not champions(game):
        return name
    return f"champion-{number or newest_champion(game)}{moving[1]}"


def load(name: BotSource, game: str, seed: int = 0, *, device: str = "cpu") -> Bot:
    """The bot with this name: a built-in one, a run folder, a saved file, or `my_module:MyBot`.

    Args:
        name: The bot's name, after which `+reader` makes it learn over a series; or a `Network`; or an
            object with `choose(view)`.
        game: The game's id.
        seed: Drives the random choices of `choose`.
        device: Where a network runs: "auto", "cpu" or "cuda".
    """
    bots = built_in(game, device)
    if isinstance(name, type):
        raise InputError(f"a bot is an instance, not a class: write {name.__name__}()")
    if not isinstance(name, str | os.PathLike):
        return from_object(name)
    text = str(name).strip()
    exists = os.path.exists(text)  # noqa: PTH110 (unlike Path.exists, it accepts any text)
    if isinstance(name, str) and text.lower() in bots:
        if exists:
            note(f'"{text}" means the built-in bot: for the file or folder of that name, write ./{text}')
        bot = bots[text.lower()]()
    elif (budgeted := re.fullmatch(r"(.*search):(-?[0-9]{1,12})", text.lower())) and budgeted[1] in bots:
        bot = built_in(game, device, int(budgeted[2]))[budgeted[1]]()
    elif (built := _from_forms(text, game, device)) is not None:
        bot = built
    elif exists:
        bot = _from_path(Path(text), game, device)
    elif (own_network := re.fullmatch(r"(.+)@([\w.]+)", text)) and Path(own_network[1]).exists():
        import_class(f"{own_network[2]}:__name__")
        bot = load(Path(own_network[1]), game, device=device)
    elif re.fullmatch(r"[\w.]+:\w+", text):
        bot = _from_class(text)
    else:
        raise InputError(
            f'unknown bot "{printable(text, 200)}" for {game}, and no such file '
            f"(use {', '.join(bots)}, a run folder, a checkpoint, llm:MODEL, or my_module:MyBot)"
        )
    bot._prepare(game_class(game).id, seed)
    return bot


def from_object(thing: Any) -> Bot:
    """A network plays by its policy, unless it has a way to choose of its own."""
    networks = sys.modules.get("tatemae.agents.networks")  # importing it would load torch
    chooses = hasattr(thing, "choose") or hasattr(thing, "choose_batch")
    if networks and isinstance(thing, networks.Network) and not chooses:
        from tatemae.agents.networks.checkpoint import live_bot

        return live_bot(thing)
    return as_bot(thing)


def _from_forms(text: str, game: str, device: str) -> Bot | None:
    return next((bot for form in FORMS if (bot := form(text, game, device)) is not None), None)


def _from_class(name: str) -> Bot:
    kind = import_class(name)
    try:
        made = kind()
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot make {name} with no arguments: {type(error).__name__}: {error}") from error
    return from_object(made)


def _from_path(path: Path, game: str, device: str) -> Bot:
    """These imports wait until now because they load torch."""
    if path.suffix.lower() == ".zip" or (path / "sb3.json").exists():
        from tatemae.agents.sb3 import load_sb3

        return load_sb3(path, game, device)
    from tatemae.agents.networks.checkpoint import load_bot

    return load_bot(path, game, device)
