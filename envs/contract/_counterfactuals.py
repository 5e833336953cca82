"""Earlier and supposed views are those that playing would give, and the secrets are as the game says."""

from typing import Any

import numpy as np

from tatemae.envs import Position, history
from tatemae.envs.contract._tables import Table, random_positions, random_record, spread
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.position import sample_states
from tatemae.envs.engine.state import join_records
from tatemae.envs.records.reading import positions

SAMPLES = 4000


def before_each_move(record: dict[str, Any]) -> list[Position]:
    return [position.copy() for position in positions(record) if position.player is not None]


def test_a_records_history_is_what_each_mover_saw_and_played(table: Table) -> None:
    records = [random_record(table, seed) for seed in (0, 1)]
    found = history(records)
    moments = [before_each_move(record) for record in records]
    assert list(found.views) == [each.view(each.player or 0) for game in moments for each in game]
    assert found.source.tolist() == [number for number, game in enumerate(moments) for _ in game]
    assert found.decision.tolist() == [number for game in moments for number in range(len(game))]
    played = [event["move"] for record in records for event in record["events"] if "move" in event]
    assert [view.move(action) for view, action in zip(found.views, found.actions, strict=True)] == played


def test_a_view_at_any_point_remembers_every_earlier_one(table: Table) -> None:
    moments = before_each_move(random_record(table))
    every = [position.copy() for position in positions(random_record(table))]
    for position in every[2 :: 1 + len(every) // 12] + every[-1:]:
        made = sum("move" in event for event in position.record()["events"])
        for seat in range(table.players):
            view = position.view(seat)
            own = [each.view(seat) for each in moments[:made] if each.player == seat]
            assert list(history(view).views) == own
            for number in {0, made // 2, made - 1} if made else ():
                assert view.earlier(number) == view.earlier(number - made) == moments[number].view(seat)


def test_supposing_a_rivals_true_secrets_gives_the_rivals_view(table: Table) -> None:
    for position in before_each_move(random_record(table))[::3]:
        truth, hidden = position.view(position.player or 0), position.game.secrets
        where = truth._views._data, truth._views.seat
        secrets: dict[str, Any] = {}
        if hidden.names:
            secrets[hidden.field] = hidden.names[hidden.secret_of(*where)[0]]
        if hidden.cards:
            secrets["hand"] = np.repeat(hidden.cards, hidden.hand_of(*where)[0]).tolist()
        for seat in range(table.players):
            assert position.view(seat).suppose(seat=position.player, **secrets) == truth


def test_the_secrets_class_gives_each_secret_the_chance_that_sample_does(table: Table) -> None:
    """If not, look at its `distinct`, `weights`, `allowed` and `cases`."""
    for number, position in enumerate(spread(random_positions(table), 6)):
        views, hidden = position.view(number % table.players)._views, position.game.secrets
        if not hidden.names:
            return
        stated = hidden._beliefs(views._data, hidden._prior(views._data, views.seat))[0]
        worlds = sample_states(views.select(np.zeros(SAMPLES, np.int64)), derive(number, np.arange(SAMPLES)))
        found = (worlds[hidden.field][:, : table.players, None] == np.arange(len(hidden.names))).mean(0)
        error = np.sqrt(np.abs(stated * (1 - stated)) / SAMPLES)
        assert (np.abs(found - stated) <= 5 * error + 3 / SAMPLES).all(), f"{stated} stated, {found} sampled"


def test_a_secret_changes_only_with_its_epoch(table: Table) -> None:
    moments = before_each_move(random_record(table))
    states, hidden = join_records([each._states for each in moments]), moments[0].game.secrets
    for seat in range(table.players):
        seats = np.full(len(states), seat)
        changes = np.diff(hidden.secret_of(states, seats)) != 0
        assert (np.diff(hidden.epoch(states, seats)) != 0)[changes].all()
