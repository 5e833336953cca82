"""The training loop."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from torch.utils.tensorboard import SummaryWriter

from tatemae.agents._checkpoint import BOT_FILE, make_network, save_bot
from tatemae.agents._names import built_in, load
from tatemae.agents._network_bot import NetworkBot, network_of, pick_device
from tatemae.agents.networks import Network
from tatemae.envs._core.errors import InputError, one_of, whole_number
from tatemae.envs._core.game import Game
from tatemae.envs._games import make_game
from tatemae.eval import match
from tatemae.train._budget import Budget, torch_settings
from tatemae.train._config import Config, load_config
from tatemae.train._folder import RUN_FILE, STATE_FILE, Progress, claimed, load_state, save_state
from tatemae.train._league import League
from tatemae.train._ppo import Learner
from tatemae.train._rollout import Diverged

Report = Callable[[dict[str, Any]], None]
SAVE_SECONDS = 15
WATCH_SEED = 2**40  # the deals of the matches during a run, far from the seeds that results are reported on


def train(
    game: str,
    out: str | os.PathLike[str],
    *,
    players: int | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    config: str | os.PathLike[str] | Config | None = None,
    algo: str = "ppo",
    seed: int = 0,
    threads: int = 1,
    device: str = "cpu",
    report: Report | None = None,
    **options: Any,
) -> Path:
    """Train a bot by self-play in the folder `out`, or resume the run there, and return the folder.

    `options` are the game's own, such as `deck` and `reward`. `report` is called after each update.
    """
    one_of("algo", algo, ("ppo", "sb3"))
    folder, report = Path(out), report or (lambda _: None)
    whole_number("seed", seed, 0)
    if algo == "sb3":
        from tatemae.train._sb3 import train_sb3

        assert not isinstance(config, Config)
        rules, budget = (
            make_game(game, players=players, **options),
            Budget(1_000_000 if steps is minutes is None else steps, minutes),
        )
        with torch_settings(seed, threads), claimed(folder, ("sb3.json",)):
            train_sb3(
                rules,
                folder,
                steps=budget.steps,
                minutes=budget.minutes,
                seed=seed,
                config=None if config is None else Path(config),
                report=report,
            )
        return folder
    make_game(game, players=players, **options)
    preset = config if isinstance(config, Config) else load_config(config, game)
    counts = [players] if players is not None or not preset.players else preset.players
    games = [make_game(game, players=count, **options) for count in counts]
    budget = Budget(preset.steps if steps is minutes is None else steps, minutes)
    with torch_settings(seed, threads):
        run = Run(games, preset, seed, device, resuming=(folder / STATE_FILE).exists())
        with claimed(folder, (RUN_FILE, STATE_FILE)):
            try:
                run.go(folder, budget, report)
            except Diverged:
                raise InputError(
                    f"training diverged after {run.progress.steps:,} steps. "
                    f"{folder} keeps its last good checkpoint; try a lower learning rate"
                ) from None
    return folder


def _copy_weights(name: str, game: Game, network: Network) -> None:
    source = network_of(load(name, game.name), name)
    try:
        network._inherit(source)
    except RuntimeError:
        raise InputError(f"{name} has another network than the preset's") from None


class Run:
    def __init__(
        self, games: Sequence[Game], config: Config, seed: int, device: str, resuming: bool = False
    ) -> None:
        network = make_network(games[0], config.network).to(pick_device(device))
        if config.start is not None and not resuming:
            _copy_weights(config.start, games[0], network)
        if len(games) > 1 and not network.any_players:
            raise InputError("this network plays one number of players, and the preset lists several")
        if config.league.varied and not network.any_options:
            raise InputError("this network plays one deck, so league.varied must be 0")
        for count in config.league.by_players:
            make_game(games[0].name, players=count)
        self.games, self.config, self.seed = games, config, seed
        self.learner, self.league = Learner(network, config.ppo), League(games, config, device)
        self.progress = Progress()
        self.settings = {
            "game": games[0].spec()
            | {"players": [game.players for game in games], "version": games[0].version},
            "seed": seed,
            "config": config.model_dump(mode="json", exclude={"players", "steps"}),
        }

    def go(self, folder: Path, budget: Budget, report: Report) -> None:
        self.progress = progress = load_state(folder, self.settings, self.learner, self.league)
        self._save(folder)
        started = saved = time.monotonic()
        started -= progress.seconds
        with SummaryWriter(folder / "tensorboard", purge_step=progress.steps + 1) as curves:
            while (before := budget.spent(progress.steps, progress.seconds)) < 1:
                statistics = self.update(before)
                progress.seconds = time.monotonic() - started
                after = min(budget.spent(progress.steps, progress.seconds), 1)
                matches = (
                    self._watch()
                    if int(after * self.config.matches) > int(before * self.config.matches)
                    else []
                )
                progress.matches += matches
                for name, value in statistics.items():
                    curves.add_scalar(f"train/{name}", value, progress.steps)
                for result in matches:
                    curves.add_scalar(
                        f"win_share/{result['opponent']}_{result['players']}",
                        result["win_share"],
                        progress.steps,
                    )
                if after == 1 or time.monotonic() - saved > SAVE_SECONDS:
                    self._save(folder)
                    saved = time.monotonic()
                report(
                    statistics
                    | {
                        "steps": progress.steps,
                        "seconds": progress.seconds,
                        "fraction": after,
                        "matches": matches,
                    }
                )

    def update(self, fraction: float) -> dict[str, float]:
        generator = np.random.default_rng([self.seed, self.progress.updates])
        statistics = self.learner.improve(self.league.tables(fraction, generator), fraction, generator)
        self.progress.updates += 1
        self.league.grow(self.learner, self.progress.updates, fraction, generator)
        self.progress.steps += int(statistics.pop("decisions"))
        return statistics

    def _watch(self) -> list[dict[str, Any]]:
        """Matches against the baselines. They are shown, and never steer the run."""
        results = []
        for game in {game.players: game for game in self.games}.values():
            options = game.spec()
            opponent = "heuristic" if "heuristic" in built_in(options.pop("name")) else "random"
            result = match(
                game.name,
                NetworkBot(self.learner.average),
                opponent,
                games=self.config.match_games,
                seed=WATCH_SEED,
                **options,
            )
            moment = {"steps": self.progress.steps, "seconds": self.progress.seconds, "players": game.players}
            results.append(
                moment
                | {
                    "opponent": opponent,
                    "games": result.games,
                    "win_share": result.win_share,
                    "interval": list(result.interval),
                }
            )
        return results

    def _save(self, folder: Path) -> None:
        save_state(folder, self.settings, self.progress, self.learner, self.league)
        save_bot(
            folder / BOT_FILE, self.learner.average, self.games[0], self.config.network, self.progress.steps
        )
