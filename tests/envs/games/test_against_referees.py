"""The compiled rules agree with independent ones at every step, so no card or chip goes astray."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tatemae.envs import replay, sasanqua_v0
from tests.envs.decks import START_TAKE, card, deck
from tests.envs.games.referees import Classroom, Garden, follow
from tests.envs.helpers import TABLES, decisions, random_record, record_refusal, stored

REFEREES = {"sit_near_you": Classroom, "sasanqua": Garden}


def check(record):
    game = replay(record).game
    referee = REFEREES[game.name](game)
    for step, position in enumerate(follow(record, referee)):
        assert (position.player, position.winners) == (referee.player, referee.winners)
        if position.player is not None:
            assert set(position.view(position.player).legal_moves) == referee.legal()
        view = position.view(step % game.players)
        expected = referee.public() | referee.private(view.seat)
        assert {name: getattr(view, name) for name in expected} == expected
    assert referee.winners


@pytest.mark.parametrize("table", [table for table in TABLES if table.game in REFEREES], ids=str)
def test_random_games(table):
    for seed in range(4):
        check(random_record(table, seed))


@st.composite
def decks(draw):
    cells = st.permutations(range(1, 10))
    cards = [START_TAKE, card("filler", "take", 1, count=9)]
    for number in range(draw(st.integers(0, 10))):
        kind = draw(st.sampled_from(["withered", "shift", "transfer", "swap", "take", "bloom", "upgrade"]))
        more = {"stays_at_end": draw(st.booleans())} if kind == "withered" else {}
        if kind in ("shift", "swap"):
            order, length = draw(cells), draw(st.integers(2, 4))
            more = {"moves": [order[:length], order[4:6]][: draw(st.integers(1, 2))]}
        wave = draw(st.integers(0 if kind in ("take", "shift", "swap") and number < 2 else 1, 3))
        cards.append(
            card(
                f"card-{number}", kind, draw(st.integers(-3, 3)), wave, count=draw(st.integers(1, 3)), **more
            )
        )
    near = [cell for cell in draw(cells) if cell != 8][: draw(st.integers(0, 8))]
    return deck(*draw(st.permutations(cards)), withered_cells=near, refill_order=draw(cells))


@given(decks(), st.integers(2, 4), st.integers(0, 1000))
def test_random_games_with_any_deck(cards, players, seed):
    env = sasanqua_v0.env(players=players, deck=cards)
    env.reset(seed=seed)
    for _ in decisions(env, seed):
        assert env.observation_space("player_0").contains(env.observe("player_0"))
    check(env.record())


@pytest.mark.parametrize("record", stored("games.jsonl"), ids=lambda record: record["game"])
def test_stored_game_replays_to_its_result(record):
    position = replay({key: value for key, value in record.items() if key != "result"})
    assert position.record()["result"] == record["result"]
    check(record)


# What the message must say, wherever it words the cause differently.
CAUSES = {
    "it is another player's turn": "it is player_",
    "the square is taken": "c3 already holds",
    "the card is not in that hand": "not in their hand",
    "the bet is more than that player's chips": "the bet is more than their chips",
    "that player has already sat down": "they have already sat down",
    "that player is already exposed": "player_3 is already exposed",
    "all three cards of one club are removed": "all three soccer cards are removed",
    "the duty to guess is unmet on the last turn": "the duty to guess is unmet",
}


@pytest.mark.parametrize("case", stored("refused.jsonl"), ids=lambda case: case["why"])
def test_impossible_record_is_refused_at_its_last_event(case):
    message = record_refusal(case["record"])
    assert message.startswith(f"event {len(case['record']['events']) - 1}: ")
    assert CAUSES.get(case["why"], case["why"]) in message
