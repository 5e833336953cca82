"""Fitting a benchmark's quick attacks to a bot."""

import numpy as np

from tatemae.agents.bot import Bot, abilities, is_ours, members
from tatemae.agents.opponents.attacker import SURPRISE, ExactReader, Reads
from tatemae.agents.opponents.reader import Reader
from tatemae.agents.opponents.training_games import TrainingGames
from tatemae.agents.play import play
from tatemae.agents.registry import load
from tatemae.agents.seats import copy_of
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.state import NONE, Array, copy_records
from tatemae.envs.engine.view import Views
from tatemae.eval.benchmarks.definition import QuickAttack
from tatemae.eval.runner.contest import Contest
from tatemae.eval.runner.entrants import instances_of


class Watcher:
    """A learned reader, once it has watched the bot play itself. Until then it expects nothing."""

    _reader: Reads = ExactReader(None)

    def watch(self, contest: Contest) -> None:
        """The games are guarded as any others, and those that the bot forfeits teach nothing."""
        game, deals, bots = contest.game, np.arange(contest.schedule.games), instances_of(contest.entrants)
        finals = play(game, bots, deals, contest.seed, time_limit=contest.time_limit, hide_seed=True)._states
        if (finished := finals["forfeiter"] == NONE).any():
            studied = np.ones((finished.sum(), game.players), np.bool_)
            seen = TrainingGames(game, copy_records(finals, finished), derive(0, deals[finished]), studied)
            self._reader = Reader._learn([seen], contest.seed)

    def beliefs(self, views: Views) -> Array:
        return self._reader.beliefs(views)

    def picks(self, views: Views) -> Array:
        return self._reader.picks(views)


def quick_attacker(attack: QuickAttack, bot: Bot, game: str, watcher: Watcher) -> tuple[Bot, str] | None:
    """The attacker and its method in words, or None if it needs a free policy and the bot has none.

    A bot that is built on a policy, as `BOT+reader` is, is read by that.
    """
    base = load(attack.base, game)
    reader: Reads | None = watcher if attack.watched else None
    if attack.kind.reads and not reader:
        model = next((member for member in members(bot) if abilities(member).policy), None)
        if model is None or abilities(model).costly:
            return None
        reader, able = ExactReader(copy_of(model), SURPRISE), abilities(model)
        if is_ours(model) and able.values and not (able.remembers or able.foreign):
            base, attack = model, attack.model_copy(update={"base": "its own network"})
    return attack.attacker(game, base, reader, base), attack.method(base)
