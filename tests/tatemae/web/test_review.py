"""The review after a game."""

import numpy as np
import pytest

from tatemae import agents, eval
from tatemae.envs import replay, to_notation
from tatemae.envs.engine.position import Position, deal_keys
from tatemae.envs.engine.registry import make_game
from tatemae.eval.reviews import review
from tests.envs.helpers import cut
from tests.eval.analysis.helper import records_of
from tests.tatemae.web.helpers import client_for, ok, refused, start, upload


@pytest.fixture(scope="module")
def review_of(tmp_path_factory):
    client = client_for(tmp_path_factory.mktemp("games"))
    return lambda record, seat: ok(
        client.get(f"/api/tables/{ok(upload(client, record))['id']}/review?seat={seat}")
    )


def played(game, choose):
    """A game of the champion's likeliest moves, but for those that `choose(view)` makes for seat 0."""
    champion, position = agents.load("champion", game), Position(make_game(game, players=4))
    position._deal(deal_keys(3, 0))
    while position.player is not None:
        view = position.view(position.player)
        own = choose(view) if view.seat == 0 else None
        position.play(own or int(np.argmax(champion.policy(view))))
    return position.record()


def test_a_planted_blunder_is_the_costliest_decision(review_of):
    def waste_everything(view):
        """In the second year, bet every chip on a club that cannot be right."""
        if view.year == 2 and not view.has_guessed[0] and view.phase != "place":
            named = [move for move in view.legal_moves if move.endswith(view.crush)]
            return (named or view.legal_moves)[-1]

    record = played("sit_near_you", waste_everything)
    worst, *_ = review_of(record, 0)["costliest"]
    view = replay(cut(record, worst["at"])).view(0)
    assert worst["move"] == waste_everything(view) == record["events"][worst["at"]]["move"]
    assert worst["instead"] in view.legal_moves and worst["chance_instead"] > worst["chance"] + 0.02
    assert review_of(record, 1)["costliest"] == []


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua"])
def test_each_costly_decision_says_when_it_came_and_shows_a_cost(review_of, game):
    [record] = records_of(game, ["champion", "heuristic", "champion"], 1)
    lines = [(seat, line) for seat in range(3) for line in review_of(record, seat)["costliest"]]
    assert len(lines) >= 3
    for seat, line in lines:
        assert round(100 * line["chance_instead"]) > round(100 * line["chance"])
        events = record["events"][: line["at"] + 1]
        deals = [at for at, event in enumerate(events) if "deal" in event]
        own = [event["move"] for event in events[max(deals, default=0) :] if event.get("player") == seat]
        if game == "sasanqua":
            assert line["when"] == {"round": len(own)}
        else:
            assert line["when"] == {"year": len(deals), "turn": sum("place" in move for move in own)}


def test_the_costliest_of_many_harmless_decisions_are_not_flattered(review_of, monkeypatch):
    """Here no move is better than another, and each world's value is only noise."""
    noise = np.random.default_rng(0)
    monkeypatch.setattr(review, "LEAST_COST", -1)
    monkeypatch.setattr(review, "value_moves", lambda game, worlds, *_: noise.random((len(worlds), 2)))
    costs = [
        line["chance_instead"] - line["chance"]
        for record in records_of("sit_near_you", ["random"] * 3, 4)
        for seat in range(3)
        for line in review_of(record, seat)["costliest"]
    ]
    assert len(costs) == 36 and abs(np.mean(costs)) < 0.02


def test_a_plain_crush_becomes_readable_and_each_line_leads_to_its_move(review_of):
    readable = {}
    for name in ("readable", "timid"):
        [record] = records_of("sit_near_you", [name, "timid", "timid", "timid"], 1)
        years = review_of(record, 0)["told"]
        assert [year["crush"] for year in years] == [
            event["deal"]["crushes"][0] for event in record["events"] if "deal" in event
        ]
        for move in (move for year in years for move in year["moves"]):
            assert record["events"][move["at"] - 1] == {"player": 0, "move": move["move"]}
        for year in years:
            assert all(
                move["after"] < 0.5 for move in year["moves"] if move["at"] < (year["readable"] or 999)
            )
        readable[name] = sum(year["readable"] is not None for year in years)
    assert readable["readable"] > readable["timid"]


def test_sasanquas_review_has_every_round_and_foresees_the_champion_best(review_of):
    [record] = records_of("sasanqua", ["champion", "random", "random"], 1)
    reviews = [review_of(record, seat) for seat in (0, 1)]
    for seat, told in enumerate(each["told"] for each in reviews):
        own = [event["move"] for event in record["events"] if event.get("player") == seat]
        assert [pick["move"] for pick in told] == own
        assert {record["events"][pick["at"] - 1]["player"] for pick in told} == {2}
        assert {pick["chance"] for pick in told if pick["verdict"] == "known"} == {1}
    champion, other = (np.mean([pick["chance"] for pick in each["told"]]) for each in reviews)
    [blunder, _, _] = reviews[1]["costliest"]  # each of its other picks cost less
    assert champion > other and blunder["chance_instead"] > blunder["chance"] + 0.05


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua"])
def test_a_typed_game_has_the_same_review_at_the_table_as_in_python(review_of, game):
    [record] = records_of(game, ["random"] * 3, 1, names=["Aki", "Bo", "千代"])
    [found] = eval.review(record, "千代").to_json()["seats"]
    assert found["costliest"] and review_of(to_notation(record).encode(), 2) == found | {"made_up": False}


def test_there_is_a_review_only_at_the_end_however_early_that_comes(tmp_path):
    client = client_for(tmp_path)
    table = start(client, "sasanqua", [None, "random"])
    refused(client.get(f"{table}/review?seat=0"), "locked")
    ok(client.post(f"{table}/move", json={"at": 1, "move": "play start-take"}))
    ok(client.post(f"{table}/give-up", json={"at": 2}))
    assert [ok(client.get(f"{table}/review?seat={seat}"))["told"] for seat in (0, 1)] == [[], []]
    refused(client.get(f"{table}/review?seat=2"), "invalid")
