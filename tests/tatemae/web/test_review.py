"""The review after a game."""

import numpy as np
import pytest

from tatemae import agents
from tatemae.envs import replay
from tatemae.envs.engine.position import Position, deal_keys
from tatemae.envs.engine.registry import make_game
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
    for seat, review in enumerate(reviews):
        own = [event["move"] for event in record["events"] if event.get("player") == seat]
        assert [pick["move"] for pick in review["told"]] == own
        assert {record["events"][pick["at"] - 1]["player"] for pick in review["told"]} == {2}
        assert all(pick["chance"] == 1 for pick in review["told"] if pick["forced"] and pick["open_hand"])
    champion, other = (np.mean([pick["chance"] for pick in review["told"]]) for review in reviews)
    assert champion > other and len(reviews[1]["costliest"]) == 3


def test_there_is_a_review_only_at_the_end_however_early_that_comes(tmp_path):
    client = client_for(tmp_path)
    table = start(client, "sasanqua", [None, "random"])
    refused(client.get(f"{table}/review?seat=0"), "locked")
    ok(client.post(f"{table}/move", json={"at": 1, "move": "play start-take"}))
    ok(client.post(f"{table}/give-up", json={"at": 2}))
    assert [ok(client.get(f"{table}/review?seat={seat}"))["told"] for seat in (0, 1)] == [[], []]
    refused(client.get(f"{table}/review?seat=2"), "invalid")
