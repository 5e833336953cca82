"""Any game can be written down, continued and forfeited."""

import json

import numpy as np
import pytest

from tatemae.envs import InputError, replay
from tatemae.envs.contract._tables import (
    Table,
    cut,
    decisions,
    every_reward,
    everything,
    extended,
    random_positions,
    random_record,
    record_refusal,
    spread,
)


def test_a_record_is_plain_json_that_writes_itself_back(table: Table) -> None:
    record = random_record(table)
    assert json.loads(json.dumps(record)) == record
    assert replay(record).record() == record


def test_a_game_continues_identically_from_any_point(table: Table) -> None:
    """With the same seed, chance after the record's end is the same too."""
    env, resumed = table.started(), table.env()
    actions = list(decisions(env))
    record = env.record()
    for events in spread(range(len(record["events"]) + 1), 8):
        resumed.reset(seed=0, options={"record": cut(record, events)})
        for action in actions[sum("move" in event for event in record["events"][:events]) :]:
            resumed.step(action)
        assert resumed.record() == record
        assert np.array_equal(resumed.state(), env.state())


def test_a_record_taken_mid_game_holds_the_whole_position(table: Table) -> None:
    for position in spread(random_positions(table), 10):
        assert replay(position.record())._states.tobytes() == position._states.tobytes()


def test_chance_after_a_records_end_comes_from_the_seed(table: Table) -> None:
    for seed in (1, 2):
        assert table.started(seed, cut(random_record(table), 0)).record() == table.started(seed).record()


def test_a_finished_record_leaves_every_agent_terminated(table: Table) -> None:
    env = table.started(record=random_record(table))
    assert list(env.terminations.values()) == [True] * table.players


def test_a_refused_record_changes_nothing(table: Table) -> None:
    env, record = table.started(1), random_record(table)
    before, events = everything(env), record["events"]
    refused = {
        **{cause: random_record(stranger) for cause, stranger in table.strangers().items()},
        f"is for {env.game.name}_v9999": record | {"version": 9999},
        f"^event {len(events)}: .*over": extended(record, events[-1]),
        "its game is not over": record | {"events": events[:-1]},
        "the result says": record | {"result": {"scores": record["result"]["scores"], "winners": []}},
    }
    if first := next(number for number, event in enumerate(events) if "move" in event):
        refused["^event 0: .*dealt"] = record | {"events": events[first:]}
        refused[f"^event {first}: .*turn"] = record | {"events": events[:first] + events[:1]}
    for cause, wrong in refused.items():
        with pytest.raises(InputError, match=cause):
            env.reset(seed=2, options={"record": wrong})
    assert everything(env) == before


@every_reward
def test_a_forfeit_gives_the_others_the_win(table: Table, reward: str) -> None:
    seats = table.players
    for position in spread(random_positions(table)[:-1], 4):
        offender, before = position.player, np.array(position.scores)
        env = table.started(record=position.record(), reward=reward, illegal="forfeit")
        batch = table.batch(1, reward=reward, illegal="forfeit", restart=False)
        batch.reset()
        batch._states[:] = position._states
        env.step(-1)
        step = batch.step([env.game.actions])

        others = np.arange(seats) != offender
        after = np.array(env.position().scores)
        assert after[offender] <= min(before[offender], 0) and (after >= before)[others].all()
        expected = (others / (seats - 1) * seats - 1) / (seats - 1)
        if reward == "score":
            expected = after - before - np.mean(after - before)
        assert list(env.rewards.values()) == pytest.approx(expected)
        assert step.rewards[0] == pytest.approx(expected, rel=1e-5)
        assert step.done[0] and all(env.terminations.values())
        record = env.record()
        assert record["events"][-1] == {"forfeit": offender}
        assert record["result"] == {"scores": after.tolist(), "winners": np.flatnonzero(others).tolist()}
        assert record == batch.record(0) == replay(record).record()
        assert "the game is over" in record_refusal(extended(record, {"forfeit": offender}))
