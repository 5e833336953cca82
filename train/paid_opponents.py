"""Language models among a league's opponents."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tatemae.agents.costs import Workload, begin_run, count_warnings, take_counts
from tatemae.agents.llm.models import PREFIX
from tatemae.agents.llm.runs import keeping_replies
from tatemae.envs.errors import InputError, printable
from tatemae.envs.notes import note
from tatemae.train.config import Config, League
from tatemae.train.run import Run


def refuse_language_models(config: Config) -> None:
    """For a job on workers, each of which would have a budget and a limit on calls of its own."""
    for opponents in (config.league.opponents, *config.league.by_players.values()):
        for name in opponents:
            if name.strip().lower().startswith(PREFIX):
                raise InputError(
                    f"{printable(name)} is a language model, whose budget and limits hold in one process "
                    "only: train against it without workers or Ray"
                )


@contextmanager
def accounting(run: Run, steps: int | None, folder: Path) -> Iterator[None]:
    """The opponents say beforehand what training up to `steps` may cost, and warn afterwards of fallbacks.

    Their replies are kept in the run's folder.
    """
    named = run.league.named.items()
    with keeping_replies({}, folder):
        for name, bot in named if steps else ():
            rates = (_moves_per_step(run.config.league, game.players, name) for game in run.games)
            moves = round(((steps or 0) - run.progress.steps) * max(rates))
            begin_run(bot, Workload([(run.games[0], 0)], moves=moves))
        try:
            yield
        finally:
            for warning in count_warnings(named, take_counts(named)):
                note(warning)


def _moves_per_step(league: League, players: int, name: str) -> float:
    """How many seats that opponent holds, on average, for each one that the learner does."""
    shares, rivals = league.shares(players), (players - 1) * (1 + league.alone) / 2
    return shares.get(name, 0) * rivals / (players - sum(shares.values()) * rivals)
