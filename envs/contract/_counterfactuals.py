"""Earlier and supposed views are the very views that playing such a game would give."""

from typing import Any

import numpy as np

from tatemae.envs import Position, history
from tatemae.envs.contract._tables import Table, random_record
from tatemae.envs.records.reading import positions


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
