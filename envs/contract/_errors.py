"""Every mistake gets a clear error and changes nothing."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pytest

from tatemae.envs import IllegalMove, InputError
from tatemae.envs.contract._tables import Table, decisions, everything, random_record


def test_illegal_actions_change_nothing(table: Table) -> None:
    env = table.started(reward="score")
    for step, _ in enumerate(decisions(env)):
        if step % 20 > 2:
            continue
        mask, before = env.observe(env.agent_selection)["action_mask"], everything(env)
        legal = int(mask.argmax())
        out_of_range = [
            -1,
            legal - len(mask),
            len(mask),
            2**32 + legal,
            2**64 + legal,
            np.int64(-1),
            np.uint64(2**63),
        ]
        not_integers: list[Any] = [
            None,
            True,
            float(legal),
            np.float32(legal),
            [legal],
            np.array([legal, legal]),
            "",
            "fly",
        ]
        for action in [*np.flatnonzero(mask == 0)[::37], *out_of_range, *not_integers]:
            with pytest.raises(IllegalMove, match=f"^{env.agent_selection} cannot .+: .+"):
                env.step(action)
        assert everything(env) == before


def test_numpy_and_torch_integers_are_actions(table: Table) -> None:
    import torch

    plain, env = table.started(), table.env()
    action = plain.view(plain.agent_selection).legal_actions[0]
    plain.step(action)
    smallest = np.min_scalar_type(action).type
    kinds: list[Any] = [np.int16, np.int32, np.int64, smallest, np.uint64, np.array, torch.tensor]
    for kind in kinds:
        env.reset(seed=0)
        env.step(kind(action))
        assert env.record() == plain.record()
    batch = table.batch(1)
    for actions in (
        [action],
        np.array([action], smallest),
        np.array([action], np.int32),
        torch.tensor([action]),
    ):
        batch.reset()
        batch.step(actions)
        assert batch.record(0) == plain.record() or plain.terminations["player_0"]


def test_use_before_reset(table: Table) -> None:
    env, batch = table.env(), table.batch(2)
    calls = [env.last, env.record, env.state, env.agent_iter, batch.views, batch.snapshot, batch.state]
    calls += [lambda: env.step(0), lambda: env.observe("player_0"), lambda: batch.step([0, 0])]
    for call in calls:
        with pytest.raises(RuntimeError, match=r"call reset\(\)"):
            call()


def test_step_after_the_end(table: Table) -> None:
    env = table.started(record=random_record(table))
    for action in [None] * table.players:
        before = everything(env)
        with pytest.raises(IllegalMove, match="the game is over"):
            env.step(0)
        assert everything(env) == before
        env.step(action)
    assert not env.agents
    with pytest.raises(IllegalMove, match="the game is over"):
        env.step(None)
    with pytest.raises(IllegalMove, match="the game is over"):
        env.position().play(0)


def test_wrong_options(table: Table) -> None:
    counts = table.env().game.player_counts
    for players in (counts[0] - 1, counts[-1] + 1, float(table.players), "3", True, np.array([3, 4])):
        with pytest.raises(InputError, match=f"players .* from {counts[0]} to {counts[-1]}, not"):
            table.env(players=players)
    for option in ("reward", "illegal", "render_mode"):
        with pytest.raises(InputError, match=f"unknown {option} 'loud' \\(use "):
            table.env(**{option: "loud"})
    with pytest.raises(InputError, match="has no option 'no_such_option'"):
        table.env(no_such_option=1)


def test_bad_seed_agent_or_seat_changes_nothing(table: Table) -> None:
    env = table.started()
    before = everything(env)
    for seed in (-1, 2**64, 1.5, "1"):
        with pytest.raises(InputError, match="seed must be a whole number"):
            env.reset(seed=seed)
    for read in (env.observe, env.view):
        with pytest.raises(InputError, match="unknown agent 'player_9'"):
            read("player_9")
    for seat in (-1, table.players):
        with pytest.raises(InputError, match="a seat must be"):
            env.position().view(seat)
    assert everything(env) == before


def test_a_refused_batch_call_changes_nothing(table: Table) -> None:
    batch = table.batch(3)
    step = batch.reset()
    legal = step.action_mask.argmax(1)
    before = [array.tobytes() for array in (*step, batch.snapshot().states)]
    refusals: list[tuple[str, Callable[[], Any]]] = [
        (r"shape \(3,\), one for each game, not \(2,\)", lambda: batch.step(legal[:2])),
        (r"not \(3, 1\)", lambda: batch.step(legal[:, None])),
        (r"not \(\)", lambda: batch.step(0)),
        ("must be integers, not float64", lambda: batch.step(legal.astype(float))),
        ("must be integers, not bool", lambda: batch.step(legal > 0)),
        ("game 2: player_. cannot play -1", lambda: batch.step([*legal[:2], -1])),
        ("game 0: player_. cannot play", lambda: batch.step(legal + 2**32)),
        ("active must have shape", lambda: batch.step(legal, active=[True])),
        ("slots must be", lambda: batch.views([3])),
        ("slots must be", lambda: batch.position(-1)),
        ("seats must hold", lambda: batch.views([0], [table.players])),
        ("deals are numbered from 0", lambda: batch.reset(deals=[0, 1, -1])),
        ("seed must be", lambda: batch.reset(seed=-1)),
        ("holds 1 games, for 3 slots", lambda: batch.restore(batch.snapshot([0]))),
    ]
    for cause, stranger in table.strangers().items():
        (other := stranger.batch(3)).reset()
        refusals.append((cause, partial(batch.restore, other.snapshot())))
    for cause, call in refusals:
        with pytest.raises(InputError, match=cause):
            call()
    assert [array.tobytes() for array in (*step, batch.snapshot().states)] == before
