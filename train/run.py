"""A run's learner and league, and what is done to them between checkpoints."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tatemae.agents.networks import Tensors
from tatemae.agents.networks.bot import NetworkBot, pick_device
from tatemae.agents.networks.checkpoint import make_network, save_bot
from tatemae.agents.registry import baseline, newest_champion
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.registry import make_game
from tatemae.envs.errors import InputError
from tatemae.eval import match
from tatemae.train.checks import check_trainable
from tatemae.train.config import Config
from tatemae.train.league.league import LIVE, League
from tatemae.train.loop import Progress
from tatemae.train.ppo.group import ALONE, Group
from tatemae.train.ppo.learner import Learner
from tatemae.train.start import first_network
from tatemae.train.state import Parts, gather, restore

# A preset's keys that the command can override, and the one that no run of PPO has.
UNSTORED = {"players", "steps", "options", "learner"}
MATCH_SEED = 2**40  # the deals of the matches during a run, far from the seeds that results are reported on


class Run:
    """`champion` is the number of the champion that the preset's `champion` means: by default, the newest."""

    def __init__(
        self,
        games: Sequence[Game],
        config: Config,
        seed: int,
        device: str,
        resuming: bool = False,
        champion: int | None = None,
        group: Group = ALONE,
    ) -> None:
        game, self.champion = games[0], champion or newest_champion(games[0].id)
        if resuming:
            network = make_network(game, config.network)
        else:
            network, architecture = first_network(game, config, self.champion)
            config = config.model_copy(update={"network": architecture})
        if len(games) > 1 and not network.any_players:
            raise InputError("this network plays one number of players, and the preset lists several")
        if config.league.varied and not network.any_options:
            raise InputError("this network plays one deck, so league.varied must be 0")
        for count in config.league.by_players:
            make_game(game.id, players=count)
        check_trainable(network, game, config.ppo)
        self.games, self.config, self.seed = games, config, seed
        self.learner = Learner(network.to(pick_device(device)), config.ppo, group)
        self.league = League(games, config, self.learner, device, self.champion)
        self.progress = Progress()
        self.history: dict[str, Any] = {}
        self.settings: dict[str, Any] = {
            "game": game.spec() | {"players": [each.players for each in games], "version": game.version},
            "seed": seed,
            "config": config.model_dump(mode="json", exclude=UNSTORED),
            "champion": self.champion,
        }

    def update(self, fraction: float) -> dict[str, float]:
        generator = np.random.default_rng([self.seed, self.progress.updates])
        lineups = self.league.lineups(fraction, generator)
        statistics = self.learner.iterate(lineups, fraction, generator, self.league.live)
        self.progress.updates += 1
        self.league.grow(self.progress.updates, fraction, generator)
        self.progress.steps += int(statistics.pop("decisions"))
        return statistics

    def evaluate(self) -> list[dict[str, Any]]:
        """This worker's share of the matches against the baseline. They never steer the run."""
        results, group = [], self.learner.group
        for game in list({game.players: game for game in self.games}.values())[group.rank :: group.size]:
            options, bot = game.spec(), NetworkBot(self.learner.average)
            opponent = baseline(options.pop("name"))
            result = match(game.id, bot, opponent, games=self.config.match_games, seed=MATCH_SEED, **options)
            results.append(
                {
                    "players": game.players,
                    "opponent": opponent,
                    "games": result.games,
                    "win_share": result.win_share,
                    "interval": list(result.interval),
                }
            )
        return results

    @property
    def parts(self) -> Parts:
        """With `progress`, all that resuming needs. Generators need no state: each update seeds its own."""
        learner = self.learner
        own: dict[str, Any] = {"network": learner.network, "average": learner.average, **learner.optimisers}
        for role, index in LIVE.items():
            if live := self.league.live.get(index):
                role = role.removesuffix("s")
                own |= {
                    role: live.network,
                    **{f"{role}_{name}": each for name, each in live.optimisers.items()},
                }
        return {**own, **self.league.pools}

    def state(self) -> Tensors:
        return gather(self.parts)

    def restore(self, state: Tensors, progress: Progress) -> None:
        restore(self.parts, state)
        self.progress = progress

    def save_bot(self, path: Path) -> None:
        save_bot(path, self.learner.average, self.games[0], self.config.network, self.progress.steps)
