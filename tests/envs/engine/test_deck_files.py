"""Sasanqua's deck files, as people type and save them."""

import tomllib

import pytest

from tatemae.envs import InputError, make_batch, sasanqua_v0
from tatemae.envs.builtin.sasanqua.deck import default_deck, load_deck
from tests.envs.decks import LARGEST, START_TAKE, card, deck
from tests.envs.helpers import DATA

SAMPLE = DATA / "deck-1.toml"
TEXT = SAMPLE.read_text(encoding="utf-8")
FILLER = card("filler", "bloom", count=9)


def refusal(tmp_path, content):
    path = tmp_path / "my-deck.toml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(InputError) as caught:
        sasanqua_v0.env(deck=path)
    assert str(caught.value).startswith(f"{path}: ")
    return str(caught.value).removeprefix(f"{path}: ")


def test_default_deck_has_the_rulebooks_counts():
    counts = [sum(card.count for card in default_deck().cards if card.wave == wave) for wave in range(4)]
    assert counts == [4, 17, 6, 4]


def test_stored_sample_loads_from_a_path_or_a_dict():
    loaded = load_deck(SAMPLE)
    assert (loaded.name, loaded.withered_cells, loaded.cards[2].moves) == (
        "小さな庭",
        (4, 5, 6),
        ((2, 8), (4, 6)),
    )
    assert loaded == load_deck(str(SAMPLE)) == load_deck(tomllib.loads(TEXT))
    assert make_batch("sasanqua", 2, deck=SAMPLE).reset().action_mask.tolist() == [[1, 1, 0, 0]] * 2


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("\ufeff" + TEXT, id="byte-order mark"),
        pytest.param(TEXT.replace("\n", "\r\n"), id="CRLF"),
        pytest.param(TEXT.replace("\n", "\r"), id="CR"),
        pytest.param(TEXT.replace("\n", " \t\n\n").rstrip(), id="blank lines"),
        pytest.param(TEXT.upper().replace("TRUE", "true"), id="capitals"),
        pytest.param(
            TEXT.replace('"take"', '" Take "').replace("near row", "near\u00a0 row"), id="stray spaces"
        ),
        pytest.param(TEXT.replace("pluck", "ｐｌｕｃｋ"), id="full-width letters"),
    ],
)
def test_harmless_differences_give_the_same_deck(tmp_path, text):
    (tmp_path / "deck.toml").write_bytes(text.encode())
    assert load_deck(tmp_path / "deck.toml") == load_deck(SAMPLE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[4, 6]]", "[4, 10]]", 'card "cross": cell 10 is not on the field (use 1 to 9)'),
        ("[4, 6]]", "[4, 8]]", 'card "cross": cell 8 appears twice in its moves'),
        ("[4, 6]]", "[4]]", 'card "cross": each list in moves needs at least two cells'),
        ("[[7, 8, 9]]", "[7, 8, 9]", 'card "near row": moves: should be a valid list, not 7'),
        (", moves = [[7, 8, 9]]", "", 'card "near row": a shift needs moves'),
        ('"shift"', '"take"', 'card "near row": only a shift or a swap has moves'),
        ('"bloom"', '"flower"', "card \"満開\": kind: should be 'take', 'shift'"),
        ("points = 5", "point = 5", 'card "満開": point: unknown key'),
        (", points = 5", "", 'card "満開": points: this key is missing'),
        ("points = 5", 'points = "five"', "card \"満開\": points: should be a valid integer, not 'five'"),
        ("points = 5", "points = 5.5", 'card "満開": points: should be a valid integer, not 5.5'),
        ("points = 5", "points = 51", 'card "満開": points: should be less than or equal to 50'),
        ("points = 5", "points = 5, Points = 6", "card \"満開\": the key 'points' is given twice"),
        ("points = 5", "points = 5, stays_at_end = true", 'card "満開": only a withered card'),
        (
            'id = "満開", wave = 3',
            'ID = "満開", wave = 4',
            'card "満開": wave: should be less than or equal to 3',
        ),
        ('"満開", wave = 3', '"満開", wave = 0', 'card "満開": a starting card (wave 0) must be a take'),
        ('id = "満開", ', "", "card number 7: id: this key is missing"),
        ('"満開"', '" "', "card number 7: id: should have at least 1"),
        ('"満開"', '"\\u001b[2J"', 'card "\\x1b[2J": its id holds a character that cannot be printed'),
        ('"満開"', '"Take"', 'card "take": the id is used twice'),
        ("count = 5", "count = 0", 'card "take": count: should be greater than or equal to 1'),
        ('"pluck", wave = 0', '"pluck", wave = 1', "the starting hand (wave 0) needs a take"),
        ("[4, 5, 6]", "[8]", "withered_cells must list different cells"),
        ("[9, 8, 7, 6,", "[9, 9, 7, 6,", "refill_order must list each"),
        ("format = 1", "format = 2", "format: this version of Tatemae reads decks of format 1, not 2"),
        ("format = 1", "```toml", "not valid TOML: Invalid statement (at line 2, column 1): ```toml"),
        ("format = 1", "format =\u00a01", "not valid TOML: Invalid value (at line 2, column 9): \\xa01"),
    ],
)
def test_message_names_the_file_the_card_and_the_cause(tmp_path, old, new, message):
    assert refusal(tmp_path, TEXT.replace(old, new, 1)).startswith(message)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param("", "format: this key is missing", id="empty"),
        pytest.param(TEXT.encode("utf-16"), "not UTF-8", id="UTF-16"),
        pytest.param(TEXT.encode("shift-jis"), "not UTF-8", id="Shift JIS"),
        pytest.param(TEXT + "#" * 2**20, "larger than 1 MiB", id="large"),
        pytest.param("cards = " + "[" * 100_000, "nested too deeply", id="deep brackets"),
        pytest.param("a" + ".a" * 100_000 + " = 1", "nested too deeply", id="deep key"),
        pytest.param("a" + """ . "\\"" .'.'""" * 50_000 + " = 1", "nested too deeply", id="deep quoted key"),
    ],
)
def test_unreadable_file_names_the_cause(tmp_path, content, cause):
    assert cause in refusal(tmp_path, content)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("no-such-deck.toml", "no-such-deck.toml: No such file"),
        (DATA, "Is a directory"),
        (3, "a deck is a file's path or a dict"),
        (deck(START_TAKE, FILLER | {"count": 8}), "hold 8 cards, and the supply needs 9 to 40"),
        (deck(START_TAKE, FILLER, card("more", "bloom", count=32)), "hold 41 cards"),
        (deck(START_TAKE | {"count": 9}, FILLER), "has 9 cards, and the limit is 8"),
        (deck(*LARGEST["cards"], FILLER), "has 41 entries, and the limit is 40"),
    ],
)
def test_limits_and_wrong_sources(source, cause):
    with pytest.raises(InputError, match=cause):
        sasanqua_v0.env(deck=source)
