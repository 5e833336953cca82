"""The rivals of benchmark version 2 in Sit Near You. They are frozen: never train against them."""

from tatemae.agents.bot import Bot
from tatemae.agents.games.sit_near_you import tells
from tatemae.agents.opponents.adaptive import ReaderBot
from tatemae.agents.opponents.attacker import Attacker
from tatemae.agents.opponents.reader import Reader
from tatemae.agents.registry import load
from tatemae.agents.rivals import WEIGHTS, Rival, Turncoat, WithHabit

GAME = "sit_near_you"
TURNS_COAT_AFTER = 6  # games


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
    return Turncoat(*codes, TURNS_COAT_AFTER)


RIVALS = {
    "readable": Rival("script", "trained", lambda: _named("readable")),
    "deceiver": Rival("liar", "trained", lambda: _named("deceiver")),
    "champion-1": Rival("network", "trained", lambda: _named("champion-1")),
    "champion-2": Rival("network", "trained", lambda: _named("champion-2")),
    "heuristic": Rival("script", "kin", lambda: _named("heuristic")),
    "column-code": Rival("tell", "kin", lambda: WithHabit(tells.column_code, _named("champion-1"))),
    "masked": Rival("liar", "kin", lambda: tells.Masked(_named("champion-1"), honest=2)),
    "turncoat": Rival("liar", "kin", _turncoat),
    "secretive": Rival("network", "kin", lambda: _saved("secretive")),
    "exploiter": Rival("attacker", "kin", lambda: _saved("exploiter")),
    "watcher": Rival("attacker", "kin", _watcher),
    "champion-1+reader": Rival("reader", "kin", lambda: _named("champion-1+reader"), slowness=2),
    "timid": Rival("script", "stranger", lambda: _named("timid")),
    "gambler": Rival("script", "stranger", lambda: WithHabit(tells.gambler)),
    "blocker": Rival("script", "stranger", lambda: WithHabit(tells.blocker)),
    "collector": Rival("script", "stranger", lambda: WithHabit(tells.collector)),
    "suitor": Rival("tell", "stranger", lambda: WithHabit(tells.suitor)),
    "next-club": Rival("tell", "stranger", lambda: WithHabit(tells.next_club, WithHabit(tells.collector))),
    "seat-code": Rival("tell", "stranger", lambda: WithHabit(tells.seat_code, _saved("self-taught"))),
    "false-suitor": Rival("liar", "stranger", lambda: tells.Masked(WithHabit(tells.suitor), honest=0)),
    "self-taught": Rival("network", "stranger", lambda: _saved("self-taught")),
    "chip-counter": Rival("network", "stranger", lambda: _saved("chip-counter")),
    "discreet": Rival("network", "stranger", lambda: _saved("discreet")),
    "discreet+reader": Rival("reader", "stranger", lambda: ReaderBot(_saved("discreet"), GAME), slowness=2),
    "search": Rival("search", "stranger", lambda: _named("search:200"), slowness=5),
}
