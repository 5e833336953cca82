"""Self-play with sb3-contrib's MaskablePPO (Huang and Ontañón 2022) against a pool of its own snapshots."""

import copy
import io
import zipfile
from dataclasses import dataclass, field
from importlib.resources import as_file, files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import safetensors.torch
import torch
from pydantic import Field, model_validator
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule

from tatemae.agents.bot import RandomBot
from tatemae.agents.networks.bot import pick_device
from tatemae.agents.sb3 import MODEL_FILE, OWN_POLICY, RUN_FORMAT, Sb3Bot, is_finite
from tatemae.agents.sb3_files import ModelZip, reading
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.errors import InputError
from tatemae.envs.files import Model, Whole, read_toml, tidy_keys, validate, write_atomically
from tatemae.envs.notes import note
from tatemae.envs.sb3 import SeatVecEnv
from tatemae.eval.runner.claim import SB3_RUN, claim, stored_plan
from tatemae.train.budget import Budget
from tatemae.train.loop import Callback, Checkpoints, Progress, Report, spend, with_callback
from tatemae.train.pool import MAX_POOL, Pool

MAX_BATCH = 1 << 20
FINAL_SHARE = 0.1  # of the learning rate and of the entropy bonus
POOL_ENTRY = "pool.safetensors"  # inside the model's zip, so that one write saves the whole run
LOGGED = ("approx_kl", "clip_fraction", "explained_variance", "value_loss")

Count = Annotated[Whole, Field(ge=1, le=MAX_BATCH)]
Weight = Annotated[float, Field(strict=True, ge=0)]


class Preset(Model):
    """configs/sb3/default.toml explains each key."""

    format: Literal[1]
    games: Count
    rollout: Count
    minibatch: Count
    epochs: Annotated[Count, Field(le=100)]
    learning_rate: Annotated[Weight, Field(gt=0)]
    entropy: Weight
    gae_lambda: Annotated[Weight, Field(le=1)]
    shaping: Weight
    layers: Annotated[list[Annotated[Count, Field(le=4096)]], Field(max_length=8)]
    pool: Annotated[Count, Field(le=MAX_POOL)]
    snapshot_every: Count

    @model_validator(mode="after")
    def _check(self) -> Self:
        batch = self.games * self.rollout
        if batch > MAX_BATCH:
            raise ValueError(f"games times rollout is {batch:,}, and the limit is {MAX_BATCH:,}")
        if self.minibatch < 2 or batch % self.minibatch:
            raise ValueError(f"minibatch must be at least 2 and divide games times rollout, which is {batch}")
        return self


def load_preset(game: Game, config: Path | None) -> Preset:
    """The defaults, then the game's own preset, then the user's file."""
    settings: dict[str, Any] = {}
    for name in ("default", game.id):
        if (preset := files("tatemae.configs") / "sb3" / f"{name}.toml").is_file():
            with as_file(preset) as path:
                settings |= read_toml(path)
    own = {} if config is None else read_toml(config)
    try:
        return validate(Preset, settings | tidy_keys(own))
    except InputError as error:
        raise InputError(f"{config}: {error}") from None


def _begun_with(folder: Path, plan: dict[str, Any]) -> Preset:
    """A run goes on under its own settings, whatever the defaults have become."""
    try:
        return validate(Preset, plan["preset"])
    except InputError as error:
        raise InputError(f"{folder / SB3_RUN.file}: {error}") from None


class Snapshots(Pool[Any]):
    """A pool of SB3's policies, which is saved as one row of weights each."""

    def pack(self) -> bytes:
        rows = [torch.nn.utils.parameters_to_vector(policy.parameters()).detach() for policy in self]
        return safetensors.torch.save({"pool": torch.stack(rows).cpu()})

    def unpack(self, content: bytes) -> None:
        rows = safetensors.torch.load(content)["pool"].to(self._network.device)
        for policy, row in zip(self._refill(len(rows)), rows, strict=True):
            torch.nn.utils.vector_to_parameters(row, policy.parameters())

    def _copy(self) -> Any:
        """Without the policy's optimiser, or the last distribution that it made."""
        policy = self._network
        return copy.deepcopy(
            policy, {id(policy.optimizer): None, id(policy.action_dist): copy.copy(policy.action_dist)}
        )


@dataclass
class Sb3Run:
    """All that model.zip holds: the learner, its past selves from oldest to newest, and the time spent."""

    model: MaskablePPO
    pool: Snapshots
    progress: Progress = field(default_factory=Progress)

    def zipped(self) -> io.BytesIO:
        """The model alone, as SB3 saves it."""
        content = io.BytesIO()
        vars(self.model)["seconds"] = self.progress.seconds
        self.model.save(content, exclude=["_last_obs"])
        return content

    def save(self, path: Path) -> None:
        with zipfile.ZipFile(content := self.zipped(), "a") as archive:
            archive.writestr(POOL_ENTRY, self.pool.pack())
        write_atomically(path, content.getvalue())

    def resume(self, path: Path) -> None:
        """The preset has made the model, so the zip's pickles are not needed."""
        with reading(path, "a model that can be resumed"):
            saved, policy = ModelZip(path), self.model.policy
            policy.load_state_dict(saved.tensors("policy"))
            policy.optimizer.load_state_dict(saved.tensors("policy.optimizer"))
            self.pool.unpack(saved.files[POOL_ENTRY])
            self.model.num_timesteps = int(saved["num_timesteps"])
            self.progress = Progress(self.model.num_timesteps, seconds=float(saved["seconds"]))


def _new_model(game: Game, env: SeatVecEnv, preset: Preset, seed: int, device: torch.device) -> MaskablePPO:
    own = OWN_POLICY.of(game.id)
    return MaskablePPO(
        own.Policy if own else "MlpPolicy",
        env,
        n_steps=preset.rollout,
        batch_size=preset.minibatch,
        n_epochs=preset.epochs,
        gamma=1.0,
        gae_lambda=preset.gae_lambda,
        stats_window_size=preset.games,
        policy_kwargs={"net_arch": preset.layers, "activation_fn": torch.nn.ReLU},
        seed=_small_seed(seed, 0),
        device=device,
    )


def _small_seed(seed: int, steps: int) -> int:
    """SB3 seeds numpy's global generator, which takes 32 bits."""
    return int(derive(seed, steps)[0]) % 2**32


def _update(run: Sb3Run, env: SeatVecEnv, preset: Preset, fraction: float) -> None:
    """One rollout and one update. Half the rivals are the learner as it is, and half one of its snapshots."""
    model, batch = run.model, preset.games * preset.rollout
    chance = np.random.default_rng([model.seed or 0, model.num_timesteps])
    if model.num_timesteps // batch % preset.snapshot_every == 0:
        run.pool.add(chance)
    env.opponents = [Sb3Bot(rival, "") for rival in (model.policy, run.pool.draw(chance))]
    share = 1 - (1 - FINAL_SHARE) * fraction
    model.learning_rate, model.ent_coef = preset.learning_rate * share, preset.entropy * share
    model.lr_schedule = ConstantSchedule(model.learning_rate)
    try:
        model.learn(batch, reset_num_timesteps=False)
    except ValueError:  # torch refuses logits that are not numbers
        if is_finite(model.policy):
            raise
    if not is_finite(model.policy):
        raise InputError("training diverged, and the last save is kept (try a lower learning_rate)")


def train_sb3(
    game: Game,
    out: Path,
    budget: Budget,
    seed: int,
    config: Path | None,
    device: str,
    report: Report | None,
    callback: Callback | None,
) -> None:
    """Train in the folder `out`, or resume the run there, until the budget is spent."""
    begun = stored_plan(out, SB3_RUN) if config is None else None
    preset = _begun_with(out, begun) if begun else load_preset(game, config)
    chosen = pick_device(device)
    options = {key: value for key, value in game.spec().items() if key != "name"}
    env = SeatVecEnv(game.id, preset.games, opponents=RandomBot(), shaping=preset.shaping, **options)
    plan = {"format": RUN_FORMAT, "game": game.spec(), "version": game.version, "seed": seed}
    with claim(out, SB3_RUN, plan | {"preset": preset.model_dump()}):
        path, model = out / MODEL_FILE, _new_model(game, env, preset, seed, chosen)
        run = Sb3Run(model, Snapshots(model.policy, preset.pool))
        if path.exists():
            run.resume(path)
        if budget.spent(run.progress.steps, run.progress.seconds) >= 1:
            note(f"This is a stored run: {out} had already spent this budget.")
        run.model.set_random_seed(_small_seed(seed, run.model.num_timesteps))
        reporting = with_callback(report, callback, lambda: Sb3Bot(run.pool._copy(), str(out)))
        _train(run, env, preset, path, budget, reporting)


def _train(run: Sb3Run, env: SeatVecEnv, preset: Preset, path: Path, budget: Budget, report: Report) -> None:
    model = run.model
    model.set_logger(Logger(None, []))

    def update(fraction: float) -> dict[str, float]:
        _update(run, env, preset, fraction)
        run.progress.steps, logged = model.num_timesteps, model.logger.name_to_value
        statistics = {name: float(logged[f"train/{name}"]) for name in LOGGED}
        return {"entropy": -float(logged["train/entropy_loss"])} | statistics

    kept = Checkpoints(path.parent, lambda file: write_atomically(file, run.zipped().getvalue()), ".zip")
    spend(budget, run.progress, update, lambda: run.save(path), report, checkpoints=kept, is_saved=False)
