"""Any game can be written down, continued and forfeited."""

import json

import numpy as np
import pytest

from tatemae.envs import InputError, replay
from tatemae.envs._games import games as game_ids
from tests.envs.helpers import (
    Table,
    cut,
    decisions,
    every_reward,
    every_table,
    everything,
    extended,
    random_positions,
    random_record,
    record_refusal,
    spread,
)


def with_events(record):
    return spread(range(len(record["events"]) + 1), 8)


@every_table
def test_a_record_is_plain_json_that_writes_itself_back(table):
    record = random_record(table)
    assert json.loads(json.dumps(record)) == record
    assert replay(record).record() == record


@every_table
def test_a_game_continues_identically_from_any_point(table):
    """With the same seed, chance after the record's end is the same too."""
    env, resumed = table.started(), table.env()
    actions = list(decisions(env))
    record = env.record()
    for events in with_events(record):
        resumed.reset(seed=0, options={"record": cut(record, events)})
        for action in actions[sum("move" in event for event in record["events"][:events]) :]:
            resumed.step(action)
        assert resumed.record() == record
        assert np.array_equal(resumed.state(), env.state())


@every_table
def test_a_record_taken_mid_game_holds_the_whole_position(table):
    for position in spread(random_positions(table), 10):
        assert replay(position.record())._states.tobytes() == position._states.tobytes()


@every_table
def test_chance_after_a_records_end_comes_from_the_seed(table):
    for seed in (1, 2):
        assert table.started(seed, cut(random_record(table), 0)).record() == table.started(seed).record()


@every_table
def test_a_finished_record_leaves_every_agent_terminated(table):
    env = table.started(record=random_record(table))
    assert list(env.terminations.values()) == [True] * table.players


@every_table
def test_a_refused_record_changes_nothing(table):
    env, record = table.started(1), random_record(table)
    before, events = everything(env), record["events"]
    count = next(count for count in env.game.player_counts if count != table.players)
    refused = {
        f"is for {count} players": random_record(Table(table.game, count)),
        f"not {table.game}_v0": random_record(
            next(Table(game, 3) for game in game_ids() if game != table.game)
        ),
        f"is for {table.game}_v7": record | {"version": 7},
        "^event 0: .*dealt": record | {"events": events[1:]},
        "^event 1: .*turn": record | {"events": events[:1] * 2},
        f"^event {len(events)}: .*over": extended(record, events[1]),
        "its game is not over": record | {"events": events[:-1]},
        "the result says": record | {"result": {"scores": record["result"]["scores"], "winners": []}},
    }
    for cause, wrong in refused.items():
        with pytest.raises(InputError, match=cause):
            env.reset(seed=2, options={"record": wrong})
    assert everything(env) == before


@every_table
@every_reward
def test_a_forfeit_gives_the_others_the_win(table, reward):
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
        after = np.where(others, before, np.minimum(before, 0))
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
