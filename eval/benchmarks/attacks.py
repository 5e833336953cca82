"""The quick attacks, which need no training and take seconds. They are as frozen as the rivals."""

from typing import NamedTuple

import numpy as np

from tatemae.agents.bot import Bot
from tatemae.agents.opponents.attacker import SURPRISE, Attacker, ExactReader
from tatemae.agents.opponents.lessons import Lesson
from tatemae.agents.opponents.reader import Reader
from tatemae.agents.registry import load
from tatemae.agents.seats import copy_of, keeps_nothing, members
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.state import NONE, Array, copy_records
from tatemae.envs.engine.view import Views
from tatemae.eval.runner.contest import Contest
from tatemae.eval.runner.entrants import instances_of
from tatemae.eval.runner.play import play_chunk

WATCHED_GAMES = 300
SIMULATIONS = 400


class Attack(NamedTuple):
    method: str
    attacker: Bot
    games: int


class Watcher:
    """A learned reader, once it has watched the bot play itself."""

    _reader: Reader | None = None

    def watch(self, contest: Contest) -> None:
        """The games are refereed as any others, and those that the bot forfeits teach nothing."""
        game, schedule = contest.game, contest.schedule
        tables = schedule.tables(np.arange(schedule.deals))
        deals, bots = schedule.dealt(tables), instances_of(contest.entrants)
        played = play_chunk(
            game,
            bots,
            tables.seating,
            deals,
            tables.rotations,
            contest.seed,
            contest.time_limit,
            hide_seed=True,
        )
        if (finished := played._states["forfeiter"] == NONE).any():
            studied = np.ones((finished.sum(), game.players), np.bool_)
            lesson = Lesson(game, copy_records(played._states, finished), derive(0, deals[finished]), studied)
            self._reader = Reader._learn([lesson], contest.seed)

    def beliefs(self, views: Views) -> Array:
        return (self._reader or ExactReader(None)).beliefs(views)

    def picks(self, views: Views) -> Array:
        return (self._reader or ExactReader(None)).picks(views)


def quick_attacks(bot: Bot, game: str, watcher: Watcher, watched: int) -> dict[str, Attack]:
    """Those that apply to the bot. One that is built on a policy, as `BOT+reader` is, is read by that."""
    base = load("champion-1", game)
    attacks = {
        "watch": Attack(
            f"champion-1, with a reader that watched {watched:,} games", Attacker(base, watcher, base), 400
        ),
        "search": Attack(
            f"untrained search, {SIMULATIONS:,} simulations a move", load(f"search:{SIMULATIONS}", game), 100
        ),
    }
    if model := next((member for member in members(bot) if hasattr(member, "policy")), None):
        reader = ExactReader(copy_of(model), SURPRISE)
        own = isinstance(model, Bot) and hasattr(model, "values") and keeps_nothing(model)
        attacker = Attacker(model if own else base, reader, base)
        attacks["read"] = Attack(
            f"{'its own network' if own else 'champion-1'}, with the exact reader", attacker, 200
        )
    return attacks
