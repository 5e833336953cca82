"""Nothing that a seat is given depends on what it may not know."""

import numpy as np

from tatemae.envs import encode, replay
from tatemae.envs.contract._tables import (
    Table,
    cut,
    decisions,
    extended,
    random_positions,
    random_record,
    seen_by,
    spread,
)


def test_observation_is_made_from_the_view_alone(table: Table) -> None:
    env = table.started()

    def check() -> None:
        for agent in env.possible_agents:
            assert np.array_equal(env.observe(agent)["observation"], encode(env.view(agent)))

    for _ in decisions(env):
        check()
    check()


def test_a_sample_leaves_the_view_the_same(table: Table) -> None:
    for seed, position in enumerate(random_positions(table)):
        for seat in range(table.players):
            view = position.view(seat)
            assert view.sample(seed).view(seat) == view


def test_a_sample_is_a_possible_game_that_looks_the_same_to_its_seat(table: Table) -> None:
    """The sample goes through a record, so only its secrets carry over, and the rules check them."""
    real, imagined = table.env(), table.env()
    for seed, position in enumerate(spread(random_positions(table), 12)):
        seat = seed % table.players
        real.reset(seed=0, options={"record": position.record()})
        imagined.reset(seed=1, options={"record": position.view(seat).sample(seed).record()})
        assert seen_by(imagined, f"player_{seat}") == seen_by(real, f"player_{seat}")


def test_a_sample_after_a_forfeit_is_a_possible_game(table: Table) -> None:
    for events in range(4):
        record = cut(random_record(table), min(events, len(random_record(table)["events"]) - 1))
        position = replay(extended(record, {"forfeit": 0}))
        for seat in range(table.players):
            view = position.view(seat)
            assert replay(view.sample(0).record()).view(seat) == view


def test_samples_vary_with_their_seed_alone(table: Table) -> None:
    view = random_positions(table)[0].view(0)
    samples = [view.sample(seed) for seed in range(20)]
    assert samples[0].record() == view.sample(0).record() == samples[1].view(0).sample(0).record()
    if table.has_secrets:
        assert len({str(sample.record()) for sample in samples}) > 1


def test_a_view_does_not_hold_the_key_to_later_chance(table: Table) -> None:
    record = random_positions(table)[0].record()
    views = [table.started(seed, record).view("player_0") for seed in (0, 1)]
    assert views[0]._views._data.tobytes() == views[1]._views._data.tobytes()


def test_state_tensor_shows_the_secrets(table: Table) -> None:
    for position in spread(random_positions(table)[:-1], 3):
        records = {str(record := position.view(0).sample(seed).record()): record for seed in range(4)}
        states = {table.started(record=record).state().tobytes() for record in records.values()}
        assert len(states) == len(records)
