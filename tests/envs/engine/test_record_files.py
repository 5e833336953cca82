"""Files of records, as people type and save them, and `tatemae replay`."""

import copy
import json
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tatemae.envs import InputError, read_records, replay, sasanqua_v0
from tests.envs.games.classrooms import after
from tests.envs.helpers import DATA, cut, record_refusal, stored

(SAMPLE,) = stored("record-1.json")
SHORT = after("place band a1, guess 1 art, bet 2, place seat a2").record()
LINES = f"{json.dumps(SHORT)}\n{json.dumps(SAMPLE, ensure_ascii=False)}\n"


@pytest.fixture
def save(tmp_path):
    def write(content):
        path = tmp_path / "games.jsonl"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def test_stored_sample_with_a_deck_names_and_a_forfeit():
    position = replay(*read_records(DATA / "record-1.json"))
    assert position.winners == (0, 2)
    assert position.record(SAMPLE["names"]) == SAMPLE


def test_a_record_continues_only_with_its_own_deck():
    env = sasanqua_v0.env(players=3, deck=DATA / "deck-1.toml")
    env.reset(options={"record": cut(SAMPLE, -1)})
    assert env.agent_selection == "player_1"
    with pytest.raises(InputError, match="the record is for another deck"):
        sasanqua_v0.env(players=3).reset(options={"record": SAMPLE})


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("\ufeff" + LINES.replace("\n{", "\n\ufeff{"), id="byte-order marks"),
        pytest.param(LINES.replace("\n", "\r\n"), id="CRLF"),
        pytest.param("\n \n" + LINES.replace("\n", "\t\n\n").rstrip(), id="blank lines"),
        pytest.param(json.dumps(SHORT, indent=2) + json.dumps(SAMPLE, indent=2), id="indented"),
        pytest.param(json.dumps([SHORT, SAMPLE], indent=2), id="a list"),
        pytest.param(LINES.upper().replace("TRUE", "true"), id="capitals"),
        pytest.param(LINES.replace('"move"', '" move "').replace("place ", " place  "), id="stray spaces"),
        pytest.param(LINES.replace("bet 2", "bet\u3000２"), id="full-width"),
    ],
)
def test_harmless_differences_give_the_same_games(save, text):
    assert [replay(record).record() for record in read_records(save(text))] == [
        SHORT,
        replay(SAMPLE).record(),
    ]


def test_order_within_a_hand_and_a_missing_version_do_not_matter():
    record = copy.deepcopy(SHORT)
    del record["version"]
    for cards in (record["events"][0]["deal"]["removed"], *record["events"][0]["deal"]["hands"]):
        cards.reverse()
    assert replay(record).record() == SHORT


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2, "new": 1}, "the record has format 2, and this version of Tatemae reads 1"),
        ({"game": "go"}, "unknown game 'go'"),
        ({"format": "2"}, "the record has format 2"),
        ({"players": 3.5}, "players: should be a valid integer, not 3.5"),
        ({"players": True}, "players: should be a valid integer, not True"),
        ({"players": 7}, "the number of players in Sit Near You must be"),
        ({"names": ["a"]}, "the record has 1 names for 3 players"),
        ({"names": ["a" * 1001] * 3}, "names.0: should have at most 1000 characters"),
        ({"deck": {}}, "Sit Near You has no option 'deck'"),
        ({"game": "sasanqua", "deck": str(DATA / "deck-1.toml")}, "deck: should be a valid dictionary"),
        ({"reslut": {}}, "reslut: unknown key"),
        ({"events": [{}] * 5001}, "events: should have at most 5000 items, not 5001"),
        ({"events": [{}]}, "event 0: an event is"),
        ({"events": ["pass"]}, "event 0: an event is"),
        ({"events": [{"forfeit": 3}]}, "event 0: the seat that forfeits must be"),
        ({"events": [SHORT["events"][0], {"move": "pass"}]}, "event 1: player: this key is missing"),
        (
            {"events": [SHORT["events"][0], {"player": 0, "move": 5}]},
            "event 1: move: should be a valid string",
        ),
    ],
)
def test_wrong_record_names_the_cause(changes, message):
    assert record_refusal(SHORT | changes).startswith(message)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


@settings(max_examples=300)
@given(st.sampled_from([SHORT, SAMPLE]), st.randoms(use_true_random=False), JSON)
def test_any_damage_is_refused_cleanly_or_leaves_a_possible_game(record, choices, value):
    record = copy.deepcopy(record)
    holder, key = choices.choice(list(slots(record)))
    holder[key] = value
    written = None
    with suppress(InputError):
        written = replay(record).record()
    assert written is None or replay(written).record() == written


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param("", "the file holds no records", id="empty"),
        pytest.param(" \n[]\n", "the file holds no records", id="empty list"),
        pytest.param(LINES.encode("utf-16"), "the file is not UTF-8 text", id="UTF-16"),
        pytest.param(LINES + LINES[:50], "line 3: not valid JSON", id="cut short"),
        pytest.param(LINES + "\n{'format': 1}", "line 4: not valid JSON", id="Python's quotes"),
        pytest.param(LINES + "7", "line 3: expected keys and values, not 7", id="not an object"),
        pytest.param(
            LINES.replace("}, {", ", ", 2), "line 1: the key 'player' is given twice", id="lost braces"
        ),
        pytest.param(
            LINES.replace("bet 2", "bet 3"), 'line 1: event 3: player_0 cannot "bet 3"', id="illegal"
        ),
        pytest.param(
            LINES.replace("bet 2", "\\u001b[2J"), 'line 1: event 3: player_0 cannot "\\x1b[2J"', id="escape"
        ),
        pytest.param('{"names": ["' + "a" * 2**22 + '"]}', "line 1: the record is longer than", id="long"),
        pytest.param('{"events": ' + "[" * 100_000, "brackets are nested too deeply", id="deep"),
    ],
)
def test_bad_file_exits_with_one_message(cli, save, content, cause):
    path = save(content)
    done = cli("replay", path, "--json")
    assert done.returncode == 2
    assert done.stderr.startswith(f"tatemae: {path}: {cause}") and done.stderr.count("\n") == 1


def test_missing_file_exits_with_one_message(cli):
    done = cli("replay", "nowhere.jsonl")
    assert (done.returncode, done.stderr) == (2, "tatemae: nowhere.jsonl: No such file or directory\n")


def test_a_long_file_is_read_in_bounded_memory(save):
    path = save((json.dumps(SHORT | {"names": ["a" * 1000] * 3}) + "\n") * 8000)
    tracemalloc.start()
    count = sum(1 for _ in read_records(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 8000 and peak < path.stat().st_size / 2


def test_replay_json_prints_a_line_for_each_record(cli, save):
    done = cli("replay", save((DATA / "games.jsonl").read_text() + json.dumps(SHORT)), "--json")
    expected = [record["result"] for record in stored("games.jsonl")] + [
        {"scores": [0, 4, 2], "winners": None}
    ]
    assert list(map(json.loads, done.stdout.splitlines())) == expected


def test_replay_shows_moves_scores_and_results(cli, save):
    lines = [" ".join(line.split()) for line in cli("replay", save(LINES)).stdout.splitlines()]
    assert lines[0] == "Sit Near You, 3 players (line 1)"
    assert "1 0 4 2 player_0 place band a1, guess 1 art, bet 2" in lines
    assert "Unfinished. Scores: player_0: 0, player_1: 4, player_2: 2" in lines
    assert any("reconstruction" in line for line in lines)
    assert lines[-3].endswith("1 千代 forfeit")
    assert lines[-2].startswith("0 Aki and 2 runs/first share the win.")


def test_replay_shows_names_as_text(cli, save):
    shown = cli("replay", save(json.dumps(SHORT | {"names": ["[bold]a:smile:", "\x1b[2J", "b\nc"]}))).stdout
    assert "Scores: 0 [bold]a:smile:: 0, 1 \\x1b[2J: 4, 2 b\\nc: 2" in shown
