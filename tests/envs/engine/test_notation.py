"""The short notation."""

import gzip
import json
import re
import unicodedata
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tatemae.envs import InputError, from_notation, read_records, replay, to_notation
from tatemae.envs.records.record_set import open_records
from tatemae.eval import score
from tests.envs.decks import START_TAKE, card, deck
from tests.envs.helpers import DATA, TABLES, Table, cut, extended, random_record, stored

SAMPLE = (DATA / "notation-1.txt").read_text(encoding="utf-8")
_, CLASSROOM, GARDEN, OWN_DECK, STOPPED, _ = re.split(r"(?im)^(?=sit.near.you|sasanqua|kuhn poker)", SAMPLE)
NAMES = ["Aki", "Bo Chen", "千代", "Dan"]
PLAYED = stored("games.jsonl")
# Every card's id is one of the notation's own words or signs.
AWKWARD = deck(
    START_TAKE | {"id": "new"},
    *(card(name, "swap", wave=0, moves=[[5, 8]]) for name in ("hand", "...", "scores", "1.")),
    *(card(name, "take", count=3) for name in ("round", 'a "b", c', "#", "sasanqua", "unknown")),
)
EVERY_TABLE = [
    *TABLES,
    Table("sasanqua", 3, "-awkward", {"deck": AWKWARD}),
    Table("sit_near_you", 4, "-house", {"years": 2, "new_chips": (0, 3), "duty_to_guess": False}),
]


def canonical(record, names=None):
    return replay(record).record(names)


def mistake(text):
    with pytest.raises(InputError) as caught:
        from_notation(text)
    return str(caught.value)


def without_hands(text):
    return re.sub(r"(?m)^hand .*\n", "", text)


def test_the_stored_sample_gives_games_that_were_recorded_independently():
    classroom, garden, own_deck, stopped, poker = read_records(DATA / "notation-1.txt")
    assert [classroom, garden] == [canonical(PLAYED[number], NAMES) for number in (3, 20)]
    assert [own_deck] == stored("record-1.json")
    assert stopped["options"] == {"years": 2, "beside_bonus": [4, 1]} and "result" not in stopped
    assert (stopped["series"], stopped["study"]) == ("autumn", {"name": "clubs"})
    assert stopped["notes"] == [{"decision": 0, "seat": 2, "seconds": 3.5}]
    assert stopped["events"][0]["deal"]["removed"] == ["art", "band"]
    assert stopped["events"][-1] == {"player": 2, "move": "guess 0 photo"}
    assert poker["result"]["winners"] == [1] and from_notation(to_notation(stopped)) == stopped


def test_whole_games_come_back_from_a_third_of_the_characters():
    for record in PLAYED:
        text = to_notation(record)
        assert from_notation(text) == canonical(record) and 3 * len(text) < len(json.dumps(record))


NAME = st.text(max_size=4) | st.sampled_from(["0", "1", "01", "player_1", "art", "guess", "bet", "a1", "..."])


@settings(max_examples=150)
@given(st.sampled_from(EVERY_TABLE), st.integers(0, 2), st.data())
def test_any_record_comes_back_wherever_it_stops(table, seed, data):
    record = random_record(table, seed)
    record = cut(record, len(record["events"]) - data.draw(st.integers(0, len(record["events"]))))
    if replay(record).winners is None and data.draw(st.booleans()):
        record = extended(record, {"forfeit": data.draw(st.integers(0, table.players - 1))})
    names = data.draw(st.none() | st.lists(NAME, min_size=table.players, max_size=table.players))
    text = to_notation(record := canonical(record, names))
    assert from_notation(text) == record and text.replace("\n", "").isprintable()


@pytest.mark.parametrize("table", [Table("sit_near_you", 5), Table("sasanqua", 3)], ids=str)
def test_a_record_may_stop_after_each_of_its_first_events(table):
    for events in range(70):
        record = canonical(cut(random_record(table), events))
        assert from_notation(to_notation(record)) == record


def full_width(text):
    return "".join(chr(ord(letter) + 0xFEE0) if "!" <= letter <= "~" else letter for letter in text)


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(lambda text: "\ufeff" + text.replace("sasanqua", "\ufeffsasanqua"), id="marks"),
        pytest.param(lambda text: text.replace("\n", "\r\n"), id="CRLF"),
        pytest.param(lambda text: text.replace("\n", "\r"), id="CR"),
        pytest.param(lambda text: "\n \n" + text.replace("\n", "\n\t\n").rstrip(), id="blank lines"),
        pytest.param(str.upper, id="capitals"),
        pytest.param(lambda text: text.replace(" ", " \t\xa0").replace("\n", "  \n "), id="stray spaces"),
        pytest.param(lambda text: full_width(text).replace(" ", "\u3000"), id="full-width"),
        pytest.param(lambda text: text.replace(", ", "、"), id="Japanese commas"),
        pytest.param(lambda text: text.replace('"Bo Chen"', "“Bo Chen”"), id="curly quotes"),
        pytest.param(lambda text: unicodedata.normalize("NFD", text.replace("band", "吹奏楽")), id="clubs"),
    ],
)
def test_harmless_differences_give_the_same_games(tmp_path, saved):
    (tmp_path / "games.txt").write_bytes(saved(CLASSROOM + GARDEN).encode())
    found = [canonical(record) for record in read_records(tmp_path / "games.txt")]
    assert found == [canonical(PLAYED[3]), canonical(PLAYED[20])]


@pytest.mark.parametrize(
    ("text", "old", "new", "cause"),
    [
        (CLASSROOM, "Sit Near You", "Sit Near Me", "expected JSON, or a game's name"),
        (
            CLASSROOM,
            "players Aki, Bo Chen, 千代, Dan",
            "players Aki Bo",
            "must be a whole number from 3 to 6",
        ),
        (CLASSROOM, "year 1", "format 2", "expected format 1"),
        (CLASSROOM, "year 1", "option year=2", "has no option 'year' (it has years,"),
        (CLASSROOM, "year 1", "option years=4", "years: it must be a whole number from 1 to 3"),
        (CLASSROOM, "year 1", "players 4", "expected players once, and line 2 has it"),
        (CLASSROOM, "year 1", "year 2", 'expected "year 1"'),
        (CLASSROOM, "first Bo Chen", "first Bob", "no player is called 'bob' (use Aki, Bo Chen, 千代, Dan,"),
        (CLASSROOM, "removed soccer tennis track", "removed track", 'expected "removed" and 3 clubs'),
        (CLASSROOM, "soccer e1", "socer e1", "unknown card 'socer' (use soccer, tennis,"),
        (CLASSROOM, "soccer e1", "soccer f1", "on a square from a1 to e5"),
        (CLASSROOM, "soccer e1", "soccer a2", "expected an empty square, and line 8 took a2"),
        (CLASSROOM, "soccer e1", "seat e1", "expected a club card, as it is Aki's turn"),
        (CLASSROOM, "soccer e1", "Dan: soccer e1", "expected Aki's turn"),
        (CLASSROOM, "soccer e1", "soccer e1, guess Dan art", "expected a guess with a player, a club and a"),
        (CLASSROOM, "soccer e1", "soccer e1, guess Aki art 1", '"guess Aki art": players cannot name them'),
        (CLASSROOM, "soccer e1", "soccer e1, guess Bo Chen art 1", "Bo Chen is already exposed"),
        (CLASSROOM, "soccer e1", "soccer e1, guess Dan art 9", "more than their chips (they have 4)"),
        (CLASSROOM, "soccer e1", 'soccer e1, guess "Dan art 1', "expected text between two quotes"),
        (CLASSROOM, "kendo a1", "kendo a1, guess Dan art 1", "expected no guess, as Bo Chen has no chips"),
        (CLASSROOM, "soccer d5", "art d5", "the three of art are on lines 18, 20, 25"),
        (CLASSROOM, "crushes photo tennis basketball soccer", "crushes art", '"crushes" and 4 clubs'),
        (CLASSROOM, "crushes photo tennis basketball soccer", "crushes art art band photo", "share a crush"),
        (CLASSROOM, "crushes photo tennis basketball soccer", "centre art", 'the "crushes" that end year 1'),
        (CLASSROOM, "\ncentre art", "first Dan\ncentre art", "as the richest player starts"),
        (CLASSROOM, "scores", "seat a1\nscores", "expected no more play, as the game is over"),
        (CLASSROOM, "scores", "scores 1", 'expected "scores'),
        (GARDEN, "field swap-falling", "field", "expected 9 cards on the field, not 8"),
        (GARDEN, "field swap-falling", "field upgrade", "expected what is left of wave 1: take,"),
        (GARDEN, "round 2:", "round 3:", "expected round 2"),
        (GARDEN, "start-row start-swap start-swap start-row", "start-row", "a pick for each of Aki, Bo Chen"),
        (
            GARDEN,
            "start-swap start-row\n",
            "start-swap start-take\n",
            "in hand: expected start-row, start-swap",
        ),
        (
            GARDEN,
            "start-swap start-row\n",
            "start-swap start-row, new take\n",
            'expected 0 cards after "new"',
        ),
        (GARDEN, ", new middle-column-out", "", 'expected 1 card after "new"'),
        (GARDEN, "middle-row-right take start-take", "swap-rising take start-take", "Aki cannot have"),
        (GARDEN, "hand Aki middle-row-right", "hand Aki", "expected the 4 cards left in Aki's hand, from"),
        (GARDEN, "hand Aki", "take take take take\nhand Aki", "expected no more rounds"),
        (OWN_DECK, "deck deck-1.toml", "deck ../deck-1.toml", "expected the name of a .toml file beside"),
        (OWN_DECK, "deck deck-1.toml", "deck deck-2.toml", "expected deck-2.toml beside this file"),
        (OWN_DECK, "deck deck-1.toml", 'deck {"format": 1}', "deck: name: this key is missing"),
        (STOPPED, "notes [", "notes [[", 'expected JSON after "notes"'),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_names_its_line_and_what_was_expected(text, old, new, cause):
    line = text[: text.index(old)].count("\n") + 1
    message = mistake(text.replace(old, new, 1))
    assert message.startswith(f"line {line}: ") and cause in message


@pytest.mark.parametrize(
    ("text", "old", "message"),
    [
        (CLASSROOM, "players Aki, Bo Chen, 千代, Dan\n", "line 3: expected the players"),
        (CLASSROOM, "centre basketball\n", "line 4: expected the centre card of year 1"),
        (
            CLASSROOM,
            "first Bo Chen\n",
            'line 4: expected who starts year 1: "first Aki" or "first "Bo Chen""',
        ),
        (CLASSROOM, "soccer e1\n", "line 31: expected 1 more turn in year 1, as nothing is on e1"),
        (CLASSROOM, ", guess 千代 basketball 1", "line 31: expected a guess too, as Aki has yet to make one"),
        (STOPPED, "crushes art band photo\n", "line 14: expected the crushes of year 1"),
        (STOPPED, " basketball basketball", 'line 15: expected "hand 1" with 7 clubs'),
    ],
    ids=lambda value: value[:20],
)
def test_what_the_rules_do_not_imply_is_never_assumed(text, old, message):
    assert mistake(text.replace(old, "", 1)).startswith(message)


def test_a_game_of_sasanqua_that_stops_early_needs_the_rest_of_its_supply():
    early = "".join(GARDEN.splitlines(keepends=True)[:7])
    assert mistake(early).startswith("line 7: expected more rounds, as the supply has 15 cards left")


def test_the_manuals_openings_lack_only_the_rest_of_their_games():
    manual = (DATA.parents[1] / "docs" / "records.md").read_text(encoding="utf-8")
    classroom, garden = re.findall(r"(?s)```text\n(.*?)```", manual)
    assert mistake(classroom).startswith("line 7: expected 21 more turns")
    assert mistake(garden).startswith("line 6: expected more rounds")


def test_last_hands_are_made_up_only_on_request_and_the_record_says_so(tmp_path, cli):
    assert "expected the 4 cards left in Aki's hand" in mistake(without_hands(GARDEN))
    (tmp_path / "game.txt").write_text(without_hands(GARDEN) + "hands unknown", encoding="utf-8")
    [record] = read_records(tmp_path / "game.txt")
    moves = [event for event in record["events"] if "move" in event]
    assert moves == [event for event in PLAYED[20]["events"] if "move" in event]
    assert [note["decision"] for note in record["notes"]] == list(range(len(moves) - 4, len(moves)))
    assert from_notation(to_notation(record)) == record
    assert "made up" in cli("replay", tmp_path / "game.txt").stdout
    assert "1 with made-up cards" in open_records([record]).notes[0]


def test_a_hand_that_may_be_left_out_is_the_only_one_possible():
    """So a record that has no `made_up` note is the real game."""
    kept = 0
    for record in (random_record(Table("sasanqua", 2), seed) for seed in range(30)):
        with suppress(InputError):
            assert from_notation(without_hands(to_notation(record))) == record
            kept += 1
    assert 0 < kept < 30


@settings(max_examples=250)
@given(st.sampled_from([CLASSROOM, GARDEN, STOPPED]), st.randoms(use_true_random=False), st.text(max_size=3))
def test_any_damage_is_a_mistake_on_a_line_or_leaves_a_possible_game(text, choices, noise):
    pieces = re.split(r"([ \n])", text)
    at = choices.randrange(len(pieces))
    pieces[at : at + choices.choice([0, 1, 1, 4, 9999])] = [
        choices.choice([noise, "", choices.choice(pieces)])
    ]
    try:
        record = from_notation("".join(pieces))
    except InputError as error:
        assert re.match(r"line \d+: |expected one game", str(error)) and str(error).isprintable()
    else:
        assert canonical(record)["events"] == record["events"]


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        pytest.param(
            "seat a1\n" * 5000, "line 5001: expected the game to end within 5,000 lines", id="lines"
        ),
        pytest.param(("a" * 2**19 + "\n") * 2, "line 4: expected the game to end within", id="characters"),
        pytest.param("option a={" + "b." * 1000 + "c=1}", "line 3: expected KEY=VALUE in at", id="option"),
        pytest.param("a" * 2**21, "line 3: expected at most 1,048,576 characters", id="one line"),
    ],
)
def test_a_game_past_the_limits_is_refused(rest, message):
    assert mistake(f"sit near you\nplayers 4\n{rest}").startswith(message)


def test_typed_games_count_in_a_folder_and_other_text_is_passed_over(tmp_path):
    (tmp_path / "monday.txt").write_text(CLASSROOM, encoding="utf-8")
    (tmp_path / "friday.txt.gz").write_bytes(
        gzip.compress(to_notation(PLAYED[4] | {"names": NAMES}).encode())
    )
    (tmp_path / "read-me.txt").write_bytes("だれが来たか".encode("shift_jis"))
    result = score(tmp_path, names="千代")
    assert (
        result.scores == score([PLAYED[number] | {"names": NAMES} for number in (4, 3)], names="千代").scores
    )
    assert result.notes == ("Passed over, with no games to count: read-me.txt.",)
    (tmp_path / "monday.txt").write_text(CLASSROOM.replace("e1", "e0"), encoding="utf-8")
    with pytest.raises(InputError, match=r"monday\.txt: line 15: expected a turn"):
        open_records(tmp_path)
    (tmp_path / "monday.txt").write_bytes(CLASSROOM.encode("shift_jis"))
    with pytest.raises(InputError, match=r"monday\.txt: the file is not UTF-8"):
        open_records(tmp_path)


def test_replay_writes_records_in_the_notation_with_their_decks(cli, tmp_path):
    (tmp_path / "all.txt").write_text(cli("replay", DATA / "notation-1.txt", "--notation").stdout, "utf-8")
    assert list(read_records(tmp_path / "all.txt")) == list(read_records(DATA / "notation-1.txt"))
