"""Which records a file or a folder holds, and how often each counts."""

import gzip
import json
import sys
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tatemae.envs import InputError, read_records
from tatemae.envs.records.record_set import open_records
from tatemae.eval import match, score, tournament
from tests.eval.analysis.helper import records_of

KUHN = "kuhn_poker"


class Bets:
    keeps_nothing = True

    def choose(self, view):
        return "bet"


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def put(file, records):
    file.parent.mkdir(parents=True, exist_ok=True)
    text = lines(records).encode()
    file.write_bytes(gzip.compress(text) if file.suffix == ".gz" else text)
    return file


@pytest.fixture(scope="module")
def poker():
    return records_of(KUHN, ["random"] * 2, 400, names=["Aoi", "Ren"])


@pytest.fixture(scope="module")
def sasanqua():
    return records_of("sasanqua", ["random"] * 2, 6, names=["Aoi", "Ren"])


def test_every_file_of_a_folder_counts_or_is_named(tmp_path, poker):
    for place, name in enumerate(["a.jsonl", "b.jsonl.gz", "c.ndjson", "day2/d.jsonl"]):
        put(tmp_path / name, poker[100 * place : 100 * place + 100])
    put(tmp_path / "day2/e.txt", poker[:1])
    put(tmp_path / "empty.json", [])
    put(tmp_path / "settings.json", [{"seed": 1}])
    put(tmp_path / ".hidden.jsonl", poker[:1])
    if can_link := sys.platform != "win32":  # there it takes a privilege
        (tmp_path / "day2/loop").symlink_to(tmp_path)
    result = score(tmp_path, names="Aoi")
    assert result.scores == score(poker, names="Aoi").scores and result.scores[0].games == 400
    named = f".hidden.jsonl, day2/e.txt, {'day2/loop/, ' if can_link else ''}empty.json, settings.json"
    assert result.notes == (f"Passed over, with no games to count: {named}.",)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", '{"format": 1}\n{"events": []}', "a.jsonl: line 1: game"),
        ("a.jsonl", '{"format": 1, "eve', "a.jsonl: line 1: not valid JSON"),
        ("a.jsonl.gz", "{}", "a.jsonl.gz: Not a gzipped file"),
    ],
)
def test_a_damaged_file_in_a_folder_is_not_passed_over(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        open_records(tmp_path)


def test_a_fault_in_a_list_on_one_line_is_located(tmp_path, poker):
    (tmp_path / "a.json").write_text(json.dumps([*poker[:2], poker[2] | {"players": 9}]))
    with pytest.raises(InputError, match="line 1, record 3: "):
        open_records(tmp_path)


@pytest.mark.parametrize("game", ["poker", "sasanqua"])
def test_records_that_were_saved_twice_count_once(tmp_path, request, game):
    records = request.getfixturevalue(game)
    half = len(records) // 2
    put(tmp_path / "a.jsonl", records[:half])
    put(tmp_path / "a2.jsonl.gz", json.loads(json.dumps(records[:half], sort_keys=True).upper()))
    put(tmp_path / "all.jsonl", records)
    put(tmp_path / "b.jsonl", records[half:])
    once = open_records(records)
    for twice, copies in ((tmp_path, 3 * half), (records * 2, len(records))):
        found = open_records(twice)
        assert (len(found), found.digest) == (len(records), once.digest)
        assert found.notes == (f"{copies} left out: duplicates of other records, which count once.",)


def test_copies_do_not_narrow_an_interval(poker):
    assert score(poker * 2).scores == score(poker).scores


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 5), min_size=1, max_size=12))
def test_in_a_large_game_each_record_counts_once_in_any_order(sasanqua, picks):
    assert len(open_records(sasanqua[pick] for pick in picks)) == len(set(picks))


def test_honest_repeats_in_a_tiny_game_count(tmp_path, poker):
    played = match(KUHN, Bets(), Bets(), games=1200, out=tmp_path / "match", records=True)
    found = open_records(tmp_path / "match")
    assert (len(found), found.notes) == (played.games, ())
    deals = [each.deal for each in found]
    assert deals[::2] == deals[1::2] and len(set(deals)) > 400
    for number, record in enumerate(poker[:60]):
        put(tmp_path / "one each" / f"{number:02}.json", [record])
    assert len({each.deal for each in open_records(tmp_path / "one each")}) == 60


def test_a_tournaments_repeated_seatings_are_no_copies(tmp_path):
    bots = {"a": "heuristic", "b": "heuristic"}
    played = tournament("sasanqua", bots, games=8, players=2, out=tmp_path, records=True)
    records = list(read_records(tmp_path / "records.jsonl"))
    records[2] = records[1]  # as two bots that never draw lots would play it
    assert records[0]["names"] == records[3]["names"] != records[1]["names"]
    found = open_records(records)
    assert (len(found), len({each.deal for each in found})) == (played.games, 2)


def test_a_series_is_one_deal(sasanqua):
    labelled = [record | {"series": number // 3} for number, record in enumerate(sasanqua)]
    assert len({each.deal for each in open_records(labelled)}) == 2


def test_forfeits_and_moments_are_no_games_of_their_own(tmp_path, poker):
    put(tmp_path / "records.jsonl", poker[:3])
    for name in ("forfeits.jsonl", "lab/moments/lie-1.json"):
        put(tmp_path / name, poker[3:4])
    for name in ("match.json", "lab/analysis.json"):
        put(tmp_path / name, [{"format": 1}])
    found = open_records(tmp_path)
    assert (len(found), found.notes) == (3, ("Passed over, with no games to count: forfeits.jsonl.",))


def test_a_record_takes_few_bytes_of_memory(poker):
    def peak(copies):
        tracemalloc.start()
        open_records(record | {"series": copy} for copy in range(copies) for record in poker)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    open_records(poker[:1])
    assert peak(6) - peak(2) < 4 * len(poker) * 400
