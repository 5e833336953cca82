"""The batch plays the same games as the single environment, however it is cut up."""

import copy
import pickle
from collections.abc import Iterable
from typing import Any

import numpy as np
import pytest

from tatemae.envs import Batch, IllegalMove, InputError, encode, replay
from tatemae.envs.contract._tables import Table, every_reward, random_actions
from tatemae.envs.engine.state import Array


def run(batch: Batch, steps: int = 150) -> list[Array]:
    """Play on by a rule that depends only on each game, and return `[steps, games, ...]` of each output."""
    outputs = []
    for _ in range(steps):
        masks = batch.views().action_mask
        step = batch.step(masks.shape[1] - 1 - masks[:, ::-1].argmax(1))
        outputs.append([array.copy() for array in (*step, batch.final_scores * step.done[:, None])])
    return [np.array(column) for column in zip(*outputs, strict=True)]


def same(these: Iterable[Any], those: Iterable[Any]) -> bool:
    return all(np.array_equal(this, that) for this, that in zip(these, those, strict=True))


@every_reward
def test_batch_agrees_with_the_single_env_across_a_restart(table: Table, reward: str) -> None:
    batch, env = table.batch(3, seed=5, reward=reward), table.started(5, reward=reward)
    step, generator, games = batch.reset(), np.random.default_rng(0), 0
    while games < 2:
        observed = env.observe(env.agent_selection)
        assert env.agent_selection == f"player_{step.player[0]}"
        assert same(observed.values(), (step.observation[0], step.action_mask[0]))
        assert same((env.state(), env.position().scores), (batch.state()[0], batch.scores()[0]))
        actions = random_actions(step.action_mask, generator)
        step = batch.step(actions)
        env.step(actions[0])
        assert np.allclose(step.rewards[0], list(env.rewards.values()))
        assert step.done[0] == env.terminations["player_0"]
        if step.done[0]:
            result = env.record()["result"]
            assert result["scores"] == batch.final_scores[0].tolist()
            assert result["winners"] == np.flatnonzero(batch.win_shares[0]).tolist()
            env.reset()
            games += 1


def test_many_random_games_end_and_pay_zero_in_all(table: Table) -> None:
    batch, generator = table.batch(64, restart=False, reward="score"), np.random.default_rng(0)
    step, returns = batch.reset(), np.zeros((64, table.players))
    low, high = batch.game.bounds
    for _ in range(2000):
        assert low <= step.observation.min() <= step.observation.max() <= high
        assert same((step.action_mask.any(1), step.player >= 0), (~step.done, ~step.done))
        if step.done.all():
            break
        step = batch.step(random_actions(step.action_mask, generator))
        returns += step.rewards
    assert step.done.all()
    assert np.allclose(returns, batch.final_scores - batch.final_scores.mean(1, keepdims=True), atol=1e-3)
    assert np.allclose(batch.win_shares.sum(1), 1)
    assert replay(batch.record(63)).scores == tuple(batch.final_scores[63])
    with pytest.raises(IllegalMove, match="every game is over"):
        batch.step([0] * 64)


def test_a_slots_games_do_not_depend_on_size_threads_or_place(table: Table) -> None:
    plain, threaded, chosen, blind = (
        table.batch(7),
        table.batch(7, threads=3),
        table.batch(2),
        table.batch(3, observe=False),
    )
    for batch in (plain, threaded, blind):
        batch.reset()
    chosen.reset(deals=[5, 2])
    expected = run(plain)
    assert same(run(threaded), expected)
    assert same(run(chosen), [column[:, [5, 2]] for column in expected])
    assert same(run(blind)[1:], [column[:, :3] for column in expected[1:]])


def test_bytes_times_the_scale_are_the_floats(table: Table) -> None:
    floats, generator = table.batch(64), np.random.default_rng(0)
    if floats.game.scale is None:
        with pytest.raises(InputError, match="has no int8 tensor"):
            table.batch(64, dtype="int8")
        return
    wholes = table.batch(64, dtype="int8")
    step, whole_step = floats.reset(), wholes.reset()
    for _ in range(300):
        assert np.allclose(whole_step.observation * wholes.scale, step.observation, rtol=2e-7, atol=0)
        assert same(whole_step[1:], step[1:])
        actions = random_actions(step.action_mask, generator)
        step, whole_step = floats.step(actions), wholes.step(actions)


def test_next_deal_does_not_depend_on_the_play(table: Table) -> None:
    batch, generator = table.batch(4), np.random.default_rng(0)
    deals: dict[int, Any] = {}
    step = batch.reset(deals=[9] * 4)
    while len(deals) < 4:
        step = batch.step(random_actions(step.action_mask, generator))
        for slot in np.flatnonzero(step.done).tolist():
            deals.setdefault(slot, batch.record(slot))
    assert all(deal == deals[0] for deal in deals.values())


def test_views_describe_the_step(table: Table) -> None:
    batch, generator = table.batch(5), np.random.default_rng(0)
    step = batch.reset()
    for _ in range(30):
        step = batch.step(random_actions(step.action_mask, generator))
        views = batch.views()
        assert same((encode(views), views.action_mask, views.seat), step[:3])
    assert list(batch.views([4, 4], [0, 1])) == [batch.position(4).view(seat) for seat in (0, 1)]


def test_snapshots_and_copies_continue_identically(table: Table) -> None:
    batch, elsewhere = table.batch(4), table.batch(4, seed=1)
    batch.reset()
    elsewhere.reset()
    run(batch, 7)
    snapshot, part, kept = batch.snapshot(), batch.snapshot([2]), elsewhere.record(1)
    copies = [copy.deepcopy(batch), pickle.loads(pickle.dumps(batch))]
    expected = run(batch, 80)
    batch.restore(pickle.loads(pickle.dumps(snapshot)))
    for twin in (batch, *copies):
        assert same(run(twin, 80), expected)
    elsewhere.restore(part, [0])
    assert elsewhere.record(1) == kept
    assert same([column[:, 0] for column in run(elsewhere, 80)], [column[:, 2] for column in expected])


def test_inactive_games_wait(table: Table) -> None:
    batch = table.batch(2, restart=False)
    masks = batch.reset().action_mask
    before = [batch.record(0), batch.record(1)]
    batch.step([masks[0].argmax(), -1], active=[True, False])
    assert [batch.record(0) == before[0], batch.record(1) == before[1]] == [False, True]
