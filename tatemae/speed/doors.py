"""The ways in that play one game, or one move, at a time. Each is timed as a user's own code calls it."""

import random
from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import count
from time import perf_counter
from typing import Any

import gymnasium

from tatemae.envs import make_env, text
from tatemae.envs.adapters.registries import round_env
from tatemae.envs.engine.view import View
from tatemae.speed.timing import Lap
from tatemae.speed.workloads import load_openspiel

MATCH_GAMES = 200


def parallel(game: str) -> Iterator[Lap]:
    env, chooser = round_env(game), random.Random(0)
    env.reset(seed=0)
    while True:
        decisions, started = 0, perf_counter()
        seen, _ = env.reset()
        while env.agents:
            actions = {}
            for agent in env.agents:
                legal = seen[agent]["action_mask"].nonzero()[0]
                actions[agent] = int(legal[chooser.randrange(len(legal))])
            seen, *_ = env.step(actions)
            decisions += len(actions)
        yield Lap(decisions, perf_counter() - started, env.game.layout.size)


def one_seat(game_id: str, opponents: str) -> Iterator[Lap]:
    """Gymnasium's env, with a random learner. Only the learner's steps count."""
    _one_thread()
    env, chooser = gymnasium.make(game_id, opponents=opponents), random.Random(0)
    env.reset(seed=0)
    while True:
        steps, over, started = 0, False, perf_counter()
        seen, info = env.reset()
        while not over:
            legal = info["action_mask"].nonzero()[0]
            seen, _, over, _, info = env.step(int(legal[chooser.randrange(len(legal))]))
            steps += 1
        yield Lap(steps, perf_counter() - started, seen.size)


class _PlainBot:
    """What a newcomer writes first."""

    decisions = 0  # by all its copies

    def choose(self, view: View) -> int:
        _PlainBot.decisions += 1
        return random.choice(view.legal_actions)


def plain_bots(game: str) -> Iterator[Lap]:
    """A match with a user's `choose(view)` in every seat."""
    from tatemae.eval import match

    for seed in count():
        before, started = _PlainBot.decisions, perf_counter()
        match(game, _PlainBot(), _PlainBot(), games=MATCH_GAMES, seed=seed)
        yield Lap(_PlainBot.decisions - before, perf_counter() - started, 0)


def one_move(game: str, bot: str) -> Iterator[Lap]:
    """A bot's `choose`, in the positions of its own play."""
    from tatemae.agents import load

    _one_thread()
    choose = load(bot, game).choose
    return _each_view(game, choose, choose)


def prompts(game: str) -> Iterator[Lap]:
    """`text.prompt`, in the positions of random play."""
    chooser = random.Random(0)
    return _each_view(game, text.prompt, lambda view: chooser.choice(view.legal_actions))


def _each_view(game: str, timed: Callable[[View], object], choose: Callable[[View], int]) -> Iterator[Lap]:
    """Time a call on each view of one game after another. It meets each view once."""
    env = make_env(game)
    env.reset(seed=0)
    while True:
        env.reset()
        decisions, seconds = 0, 0.0
        while not env.terminations[env.agent_selection]:
            view, started = env.view(env.agent_selection), perf_counter()
            answer: Any = timed(view)
            decisions, seconds = decisions + 1, seconds + perf_counter() - started
            env.step(answer if timed is choose else choose(view))
        yield Lap(decisions, seconds, 0)


def openspiel_tree(name: str) -> Iterator[Lap]:
    """A walk of the whole tree, as CFR makes it: each move clones its state. Only decisions count."""

    def walk(state: Any) -> int:
        if state.is_terminal():
            state.returns()
            return 0
        if state.is_chance_node():
            return sum(walk(state.child(outcome)) for outcome, _ in state.chance_outcomes())
        state.information_state_string()
        return 1 + sum(walk(state.child(action)) for action in state.legal_actions())

    game = load_openspiel(name)
    while True:
        started = perf_counter()
        yield Lap(walk(game.new_initial_state()), perf_counter() - started, 0)


def _one_thread() -> None:
    import_module("torch").set_num_threads(1)
