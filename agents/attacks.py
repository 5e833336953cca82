"""The attacks on a bot. `exploit` runs them with full budgets, and a benchmark with small ones."""

from typing import Annotated, NamedTuple, Protocol

from pydantic import AfterValidator

from tatemae.agents.bot import Bot, abilities
from tatemae.agents.opponents.attacker import Attacker, Reads
from tatemae.agents.search import search_bot, with_search
from tatemae.agents.search.playouts import guide_of
from tatemae.envs.engine.parts import Part
from tatemae.envs.errors import InputError, one_of
from tatemae.envs.files import Model, Whole


class Attack(NamedTuple):
    """What an attack adds to the bot that the attacker is built on, which is its *base*."""

    trains: bool = False  # the base is an exploiter, trained against the target
    reads: bool = False  # it acts on what a reader sees in the target
    searches: bool = False
    solves: bool = False  # it values its moves by solving the rounds that follow, in a game that can


ATTACKS = {
    "train": Attack(trains=True),
    "read": Attack(reads=True),
    "search": Attack(searches=True),
    "train+read": Attack(trains=True, reads=True),
    "solve": Attack(reads=True, solves=True),
}


class SolvingAttack(Protocol):
    """A game's part `solving_attack`."""

    LEAVES: int  # the positions that it values for a move, by default

    def attacker(self, target: Bot, reader: Reads, leaves: int) -> Bot: ...


SOLVING_ATTACK = Part("solving_attack", SolvingAttack, "tatemae.agents.games.{}.solving_attack")


def solving_attack(game: str) -> SolvingAttack:
    if (own := SOLVING_ATTACK.of(game)) is None:
        raise InputError(
            f"the attack solve needs a game whose rounds can be solved, such as sasanqua, not {game}"
        )
    return own


def _known(name: str) -> str:
    one_of("attack", name, ATTACKS)
    return name


class Recipe(Model):
    """An attack with its budgets. One that it does not use is 0."""

    attack: Annotated[str, AfterValidator(_known)]
    base: str = ""  # the name of a bot that stands in for the target within the attacker
    steps: Whole = 0  # that the exploiter trained for
    watched: Whole = 0  # games that the reader learnt from; with 0, it is exact
    simulations: Whole = 0  # for each move of a search
    games: Whole  # that the attacker is to play

    @property
    def kind(self) -> Attack:
        return ATTACKS[self.attack]

    def attacker(self, game: str, base: Bot, reader: Reads | None, rival: Bot) -> Bot:
        """The attacking bot. It expects the other seats to play as `rival` does."""
        if self.kind.searches:
            return with_search(base, self.simulations) if _guides(base) else search_bot(self.simulations)
        if reader and self.kind.solves:
            return solving_attack(game).attacker(base, reader, self.simulations)
        return Attacker(base, reader, rival) if reader else base

    def method(self, base: Bot) -> str:
        """The attacker and its budget, in words."""
        if self.kind.searches:
            whose = f"{self.base}'s" if self.base else "its"
            search = f"search on {whose} policy" if _guides(base) else "untrained search"
            return f"{search}, {self.simulations:,} simulations a move"
        parts = [f"an exploiter trained for {self.steps:,} steps" if self.kind.trains else self.base]
        if self.kind.solves:
            parts = [f"solved rounds, up to {self.simulations:,} positions a move"]
        if self.kind.reads:
            parts.append(
                f"a reader that watched {self.watched:,} games" if self.watched else "the exact reader"
            )
        return ", with ".join(filter(None, parts))


def search_budget(base: Bot, game: str, simulations: int | None) -> int:
    """The simulations asked for, or a part of the search's own default, as a thousand games are played."""
    if simulations is None:
        return int(guide_of(game).LOOKAHEADS // 4 if _guides(base) else guide_of(game).PLAYOUTS // 10)
    search_bot(simulations)  # it refuses a bad number
    return simulations


def _guides(bot: Bot) -> bool:
    """Whether search can be put on top of the bot. Otherwise it attacks by itself."""
    return abilities(bot).policy and abilities(bot).values
