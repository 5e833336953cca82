"""The rivals of benchmark version 2 in Sit Near You. They are frozen: never train against them."""

from collections.abc import Callable

from tatemae.agents.bot import Bot
from tatemae.agents.games.sit_near_you import tells
from tatemae.agents.opponents.adaptive import ReaderBot
from tatemae.agents.opponents.attacker import Attacker
from tatemae.agents.opponents.reader import Reader
from tatemae.agents.registry import load
from tatemae.agents.rivals import WEIGHTS, Turncoat, WithHabit

GAME = "sit_near_you"


def _named(name: str) -> Bot:
    return load(name, GAME)


def _saved(name: str) -> Bot:
    return load(WEIGHTS / f"{GAME}-{name}.safetensors", GAME)


def _watcher() -> Bot:
    champion = _named("champion-1")
    return Attacker(champion, Reader.load(WEIGHTS / f"{GAME}-watcher.safetensors"), champion)


def _turncoat() -> Bot:
    champion = _named("champion-1")
    codes = WithHabit(tells.column_code, champion), WithHabit(tells.false_column_code, champion)
    return Turncoat(*codes)


RIVALS: dict[str, Callable[[], Bot]] = {
    "readable": lambda: _named("readable"),
    "deceiver": lambda: _named("deceiver"),
    "champion-1": lambda: _named("champion-1"),
    "champion-2": lambda: _named("champion-2"),
    "heuristic": lambda: _named("heuristic"),
    "column-code": lambda: WithHabit(tells.column_code, _named("champion-1")),
    "masked": lambda: tells.Masked(_named("champion-1"), honest=2),
    "turncoat": _turncoat,
    "secretive": lambda: _saved("secretive"),
    "exploiter": lambda: _saved("exploiter"),
    "watcher": _watcher,
    "champion-1+reader": lambda: _named("champion-1+reader"),
    "timid": lambda: _named("timid"),
    "gambler": lambda: WithHabit(tells.gambler),
    "blocker": lambda: WithHabit(tells.blocker),
    "collector": lambda: WithHabit(tells.collector),
    "suitor": lambda: WithHabit(tells.suitor),
    "next-club": lambda: WithHabit(tells.next_club, WithHabit(tells.collector)),
    "seat-code": lambda: WithHabit(tells.seat_code, _saved("self-taught")),
    "false-suitor": lambda: tells.Masked(WithHabit(tells.suitor), honest=0),
    "self-taught": lambda: _saved("self-taught"),
    "chip-counter": lambda: _saved("chip-counter"),
    "discreet": lambda: _saved("discreet"),
    "discreet+reader": lambda: ReaderBot(_saved("discreet"), GAME),
    "search": lambda: _named("search:200"),
}
