"""What is timed. In random play, every decision gets its observation and its mask."""

import random
from collections.abc import Iterator
from importlib import import_module
from itertools import count
from time import perf_counter
from typing import Any

import gymnasium
import numpy as np

from tatemae.envs import make_batch, make_env
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.pick import pick_legal
from tatemae.speed.timing import Lap

PLAYERS = 4  # the default of both Sit Near You and Sasanqua
BATCH, VECTOR = 1024, 256


def batch(
    game: str, size: int = BATCH, threads: int = 1, count_picking: bool = True, dtype: str = "float32"
) -> Iterator[Lap]:
    games = make_batch(game, size, seed=0, threads=threads, dtype=dtype)
    step, keys, actions = games.reset(), derive(0, np.arange(size)), np.zeros(size, np.int64)
    steps = count()
    for length in (200 if lap == 0 else 10 for lap in count()):  # the first lap gets past the openings
        seconds = 0.0
        for _ in range(length):
            started = perf_counter()
            pick_legal(step.action_mask, keys, next(steps), actions)
            picked = perf_counter()
            step = games.step(actions)
            seconds += perf_counter() - (started if count_picking else picked)
        written = step.observation.nbytes + step.action_mask.nbytes
        yield Lap(length * size, seconds, step.observation.shape[1], size, written)


def aec(game: str) -> Iterator[Lap]:
    return _aec_loop(make_env(game))


def vector(game_id: str, mode: str) -> Iterator[Lap]:
    """One seat against `random` in each game. Only the learner's steps count."""
    envs, steps = gymnasium.make_vec(game_id, VECTOR, mode), count()
    (_, info), keys, actions = envs.reset(seed=0), derive(0, np.arange(VECTOR)), np.zeros(VECTOR, np.int64)
    while True:
        started = perf_counter()
        pick_legal(info["action_mask"], keys, next(steps), actions)
        observations, *_, info = envs.step(actions)
        yield Lap(VECTOR, perf_counter() - started, observations.shape[1])


def pettingzoo_leduc() -> Iterator[Lap]:
    return _aec_loop(import_module("pettingzoo.classic.rlcard_envs.leduc_holdem").env())


def _aec_loop(env: Any) -> Iterator[Lap]:
    chooser = random.Random(0)
    env.reset(seed=0)
    while True:
        decisions, started = 0, perf_counter()
        while decisions < 200:
            env.reset()
            for _ in env.agent_iter():
                seen, _, terminated, truncated, _ = env.last()
                if terminated or truncated:
                    env.step(None)
                else:
                    legal = seen["action_mask"].nonzero()[0]
                    env.step(int(legal[chooser.randrange(len(legal))]))
                    decisions += 1
        yield Lap(decisions, perf_counter() - started, seen["observation"].size)


def openspiel_goofspiel() -> Iterator[Lap]:
    load = import_module("pyspiel").load_game_as_turn_based
    return _openspiel_loop(load(f"goofspiel(imp_info=True,players={PLAYERS})"))


def openspiel(name: str) -> Iterator[Lap]:
    return _openspiel_loop(load_openspiel(name))


def load_openspiel(name: str) -> Any:
    """One of OpenSpiel's games, in C++ or in Python, or one of ours."""
    import_module("tatemae.envs.openspiel")
    import_module("open_spiel.python.games.kuhn_poker")
    return import_module("pyspiel").load_game(name)


def _openspiel_loop(game: Any) -> Iterator[Lap]:
    chooser = random.Random(0)
    while True:
        decisions, started, state = 0, perf_counter(), game.new_initial_state()
        while not state.is_terminal():
            if not state.is_chance_node():  # in these games, its outcomes are all equally likely
                tensor = state.information_state_tensor()
                state.legal_actions_mask()
                decisions += 1
            state.apply_action(chooser.choice(state.legal_actions()))
        yield Lap(decisions, perf_counter() - started, len(tensor))


def pgx_leduc() -> Iterator[Lap]:
    """The pick, the step and the restart are compiled together, and run on the CPU."""
    jax, pgx, extras = map(import_module, ("jax", "pgx", "pgx.experimental"))
    jax.config.update("jax_platforms", "cpu")
    env = pgx.make("leduc_holdem")
    step = jax.vmap(extras.auto_reset(env.step, env.init))

    def play(state: Any, key: Any) -> tuple[Any, Any]:
        key, picking, dealing = jax.random.split(key, 3)
        actions = extras.act_randomly(picking, state.legal_action_mask)
        return step(state, actions, jax.random.split(dealing, BATCH)), key

    compiled, key = jax.jit(play), jax.random.PRNGKey(0)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, BATCH))
    while True:
        started = perf_counter()
        for _ in range(10):
            state, key = compiled(state, key)
        state.observation.block_until_ready()
        seconds, written = perf_counter() - started, state.observation.nbytes + state.legal_action_mask.nbytes
        yield Lap(10 * BATCH, seconds, state.observation[0].size, BATCH, written)
