"""The command, its inputs and its files."""

import json
import re
import runpy
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from tatemae.agents.opponents.observer import FEWEST_TURNS
from tatemae.envs import InputError, encode, replay
from tatemae.envs.builtin.sit_near_you.notation import CARD_NAMES, SQUARE_NAMES
from tatemae.envs.engine.registry import game_class
from tatemae.envs.records.reading import positions
from tatemae.eval.analysis import (
    Estimate,
    Profile,
    analyze,
    analyze_records,
    compare,
    dataset,
    load_analysis,
    rules_belief,
    run,
)
from tatemae.eval.analysis.lab import lab_for
from tatemae.eval.analysis.profiles import FOLDS
from tests.envs.decks import SMALLEST
from tests.eval.analysis.helper import covers, records_of

ROOT = Path(__file__).parents[3]
DATA = ROOT / "tests" / "data"
NAMES = ["<script>alert(1)</script>", "[red]$x$[/red] \x1b[2J", "_葵", "=1+1"]


def save(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def records():
    return records_of("sit_near_you", ["heuristic", "heuristic", "random", "timid"], 12, names=NAMES)


def test_the_command_plays_bots_and_writes_its_files(cli, tmp_path):
    done = cli("analyze", "sit_near_you", "heuristic", "random", "--games", 30, "--out", tmp_path, "--json")
    found = json.loads(done.stdout)
    assert found == json.loads((tmp_path / "analysis.json").read_text()) and found["games"] == 32
    assert [bot["bot"] for bot in found["bots"]] == ["heuristic", "random"]
    for bot in found["bots"]:
        for measure in ("leak_bits", "guess_accuracy", "naive_lean"):
            assert bot["intervals"][measure][0] < bot[measure] < bot["intervals"][measure][1]
        assert bot["intervals"].keys() <= bot["courses"].keys() <= found["definitions"].keys()
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("<img") == 4 and found["moments"]
    for moment in found["moments"]:
        assert f"tatemae play --record {tmp_path / moment['file']} --at {moment['at']} --seat" in page
        assert cli("replay", tmp_path / moment["file"], "--json").returncode == 0
    assert {file.name for file in tmp_path.glob("[!.]*")} == {
        "analysis.json",
        "deals.parquet",
        "decisions.parquet",
        "moments",
        "report.html",
    }


def test_names_stay_text(cli, tmp_path, records):
    done = cli("analyze", "--records", save(tmp_path / "games.jsonl", records), "--out", tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page and "_葵" in page
    assert "[red]$x$[/red]" in done.stdout and "\x1b" not in done.stdout + page


def test_sasanqua_is_presented_as_a_reconstruction(cli, tmp_path):
    done = cli("analyze", "sasanqua", "heuristic", "--players", 2, "--games", 3, "--out", tmp_path)
    assert "reconstruction" in done.stdout and "Too few deals" in done.stdout
    assert "reconstruction" in (tmp_path / "report.html").read_text("utf-8")


def test_played_games_and_their_records_give_the_same_results():
    played = analyze("sasanqua", ["heuristic"], games=25, players=3)
    assert analyze_records(records_of("sasanqua", ["heuristic"] * 3, 25)) == played


@pytest.mark.slow
def test_results_do_not_depend_on_the_workers(tmp_path):
    """The games fill two chunks, and give each player enough turns for every kind of model."""
    folders, table = (tmp_path / "one", tmp_path / "two"), {"games": 640, "players": 6, "years": 1}
    one, two = (
        analyze("sit_near_you", ["readable", "timid"], workers=workers, out=out, **table)
        for workers, out in enumerate(folders, 1)
    )
    assert one == two and one["readable"]["lie_rate"].count
    assert one["timid"]["leak_bits"].count * (1 - 1 / FOLDS) > FEWEST_TURNS
    assert pq.read_table(folders[0] / "decisions.parquet").equals(
        pq.read_table(folders[1] / "decisions.parquet")
    )
    assert analyze_records(DATA / "games.jsonl", game="sasanqua", workers=2) == analyze_records(
        DATA / "games.jsonl", game="sasanqua"
    )


def test_a_folder_pools_table_sizes_and_spellings_and_counts_what_it_leaves_out(tmp_path, records):
    (small,) = records_of("sit_near_you", ["random"] * 3, 1, names=[" ＡＯＩ ", "aoi", ""])
    cut = {**small, "events": small["events"][:9], "result": None}
    save(tmp_path / "a.json", [{**records[0], "names": ["Aoi", "Ren", "Ren", "Ren"]}])
    save(tmp_path / "b.JSONL", [small, cut, {**cut, "events": [*cut["events"], {"forfeit": 1}]}])
    save(tmp_path / "c.jsonl", [{**records[1], "names": None}])
    (tmp_path / "d.lock").write_text("not a record")
    found = analyze_records(tmp_path, out=tmp_path / "out")
    assert [(bot.bot, bot.games) for bot in found.bots] == [("unnamed", 5), ("Aoi", 3), ("Ren", 3)]
    assert (found.games, found.players) == (3, (3, 4))
    passed_over = "Passed over, with no games to count: d.lock."
    assert found.notes == ("1 left out: unfinished.", "1 left out: ended by a forfeit.", passed_over)
    assert set(pq.read_table(tmp_path / "out" / "decisions.parquet")["players"].to_pylist()) == {3, 4}
    assert analyze_records(tmp_path, players=4).notes == ("3 left out: games for 3 players.", passed_over)


def test_letter_case_in_a_record_changes_nothing(records):
    plain = [{**record, "names": None} for record in records]
    shouted = json.loads(json.dumps(plain).upper().replace("NULL", "null"))
    assert analyze_records(shouted) == analyze_records(plain)


def test_passes_that_a_record_leaves_out_change_nothing(records):
    typed = [{**record, "events": without_passes(record["events"])} for record in records]
    assert typed != records and analyze_records(typed) == analyze_records(records)


def without_passes(events):
    return [event for event in events if event.get("move") != "pass"]


class Quitter:
    def choose(self, view):
        if view.crush == "art":
            raise RuntimeError("not art")
        return view.legal_actions[0]


def test_forfeited_games_are_left_out_with_their_cause():
    found = analyze("sit_near_you", [Quitter(), "random"], games=8)
    assert 0 < found.games < 8
    assert found.notes == (f"{8 - found.games} left out: Quitter forfeited (RuntimeError: not art).",)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "name a game and one or more bots"),
        (["sit_near_you"], "name a game and one or more bots"),
        (["chess", "random"], "unknown game"),
        (["chess", "--records", DATA / "games.jsonl"], "unknown game"),
        (["sit_near_you", "nobody"], "unknown bot"),
        (["sit_near_you", "random", "--games", 0], "games must be"),
        (["sit_near_you", "random", "--tensors"], "needs a folder"),
        (["sit_near_you", "random", "--workers", 0], "workers must be"),
        (["sit_near_you", "random", "--records", DATA / "games.jsonl"], "takes no bots"),
        (["--records", DATA / "games.jsonl", "--seed", 1], "takes no --seed"),
        (["sit_near_you", "random", "--policy", "random=champion"], "--policy is for --records"),
        (["sasanqua", "--records", DATA / "games.jsonl", "--policy", "=champion"], "takes NAME=BOT"),
        (["sasanqua", "--records", DATA / "games.jsonl", "--policy", "a=heuristic"], "has no policy"),
        (["sasanqua", "--records", DATA / "games.jsonl", "--policy", "Z=champion"], 'the name "Z"'),
        (["sit_near_you", "random", "--motives", 5], "need a bot with policy"),
        (["sit_near_you", "random", "--exact-games", -1], "exact_games must be"),
        (["--records", DATA / "games.jsonl"], "name the one to analyse"),
        (["kuhn_poker", "--records", DATA / "games.jsonl"], "no records to analyse"),
        (["--records", DATA / "missing.jsonl"], "missing.jsonl: No such file"),
    ],
)
def test_a_mistake_gets_one_message(cli, arguments, cause):
    done = cli("analyze", *arguments)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


def test_records_that_cannot_be_pooled_are_refused(records, monkeypatch):
    decks = [records_of("sasanqua", ["random"] * 2, 1, deck=deck)[0] for deck in (None, SMALLEST)]
    with pytest.raises(InputError, match="record 1: this record has another deck"):
        analyze_records(decks)
    assert analyze_records(decks[1:]).games == 1
    with pytest.raises(InputError, match="no finished game"):
        analyze_records([{**records[0], "events": [], "result": None}])
    monkeypatch.setattr(run, "MAX_NAMES", 3)
    with pytest.raises(InputError, match="more than 3 different names"):
        analyze_records(records)


def test_a_bad_record_is_located_and_leaves_an_earlier_analysis_whole(cli, tmp_path, records):
    def files():
        return {file: file.read_bytes() for file in out.rglob("*") if file.is_file()}

    out = tmp_path / "out"
    analyze_records(records[:4], out=out)
    before = files()
    bad = save(tmp_path / "bad.jsonl", [records[0], {**records[1], "events": records[1]["events"][1:]}])
    done = cli("analyze", "--records", bad, "--out", out)
    assert done.returncode == 2 and "bad.jsonl: line 2: event 0" in done.stderr
    assert files() == before
    again = analyze_records(records[:1], out=out)
    assert {file.stem for file in (out / "moments").iterdir()} == again.moments.keys()


def test_another_commands_report_is_not_replaced(tmp_path, records):
    (tmp_path / "report.html").write_text("a tournament")
    with pytest.raises(InputError, match=r"already holds report\.html"):
        analyze_records(records, out=tmp_path)


@pytest.mark.parametrize(("game", "players"), [("sit_near_you", 5), ("sasanqua", 3), ("kuhn_poker", 3)])
def test_the_data_set_has_each_decision_as_its_player_saw_it(tmp_path, game, players):
    records = records_of(game, ["random"] * players, 2, names=list("abcde")[:players])
    analyze_records(records, out=tmp_path, tensors=True)
    rows = iter(pq.read_table(tmp_path / "decisions.parquet").to_pylist())
    for number, record in enumerate(records):
        years = getattr(replay(record).view(0), "years", None)
        for position, event in zip(positions(record), record["events"], strict=False):
            if "move" not in event:
                continue
            row, view = next(rows), position.view(event["player"])
            assert (row["game"], row["seat"], row["move"]) == (number, view.seat, event["move"])
            assert (row["name"], row["legal_actions"]) == ("abcde"[view.seat], view.legal_actions)
            assert row["final_score"] == record["result"]["scores"][view.seat]
            np.testing.assert_array_equal(row["observation"], encode(view))
            if game == "sit_near_you":
                squares = zip(SQUARE_NAMES, row["view_board"], row["view_placed_by"], strict=True)
                assert {at: (CARD_NAMES[card], by) for at, card, by in squares if card >= 0} == view.board
                assert (
                    tuple(CARD_NAMES[club] if club >= 0 else None for club in row["view_crushes"])
                    == view.crushes
                )
                assert [CARD_NAMES[club] for club in row["truth_crushes"]] == [
                    position.view(seat).crush for seat in range(players)
                ]
                np.testing.assert_allclose(row["belief_rules"], rules_belief(view), atol=1e-6)
                assert row["belief_bot"] is None
                guessed = row["move"].split()[0] in ("guess", "bet")
                turn = years[view.year - 1].turns[row["view_turn"]]
                told = [row[f"guess_{part}"] for part in ("target", "club", "bet", "right", "winnings")]
                if guessed:
                    guess = turn.guess
                    club = CARD_NAMES.index(guess.club)
                    assert told == [guess.target, club, guess.bet, guess.right, guess.winnings]
                else:
                    assert told == [None] * 5
            if game == "sasanqua":
                assert tuple(view.game.cards[card].id for card in row["view_field"]) == view.field
                assert row["belief_spectator"][view.seat][row["action"]] > 0
                np.testing.assert_allclose(np.sum(row["belief_spectator"], 1), 1, atol=1e-5)
    assert next(rows, None) is None


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua", "kuhn_poker"])
def test_a_per_move_columns_mean_is_its_measure(game, tmp_path):
    (bot,) = analyze(game, ["random"], games=40, out=tmp_path).bots
    table = pq.read_table(tmp_path / "decisions.parquet")
    for name in lab_for(game_class(game)).per_move:
        values = table[name].drop_null().to_numpy()
        assert (len(values), values.mean()) == (bot[name].count, pytest.approx(bot[name].value, abs=1e-5))
    assert table["exact_leak_bits"].null_count == table["merit"].null_count == len(table)


def test_a_networks_beliefs_reach_the_data_set(tmp_path):
    analyze("sit_near_you", ["champion", "random"], games=1, players=3, out=tmp_path, exact_games=0)
    for row in pq.read_table(tmp_path / "decisions.parquet", columns=["name", "belief_bot"]).to_pylist():
        assert np.shape(row["belief_bot"]) == ((3, 8) if row["name"] == "champion" else ())


def test_the_stored_formats_are_still_written(tmp_path):
    """The samples are of the first record in games.jsonl."""
    record = json.loads((DATA / "games.jsonl").read_text().splitlines()[0])
    analyze_records([record], out=tmp_path)
    stored, fresh = (
        pq.read_table(folder / "decisions.parquet") for folder in (DATA / "analysis-1", tmp_path)
    )
    assert fresh.select(stored.column_names).equals(stored)
    old, new = (json.loads(each.schema.metadata[b"tatemae"]) for each in (stored, fresh))
    assert new == old | {"format": 2}
    stored, fresh = (load_analysis(folder).to_json() for folder in (DATA / "analysis-1", tmp_path))
    assert stored["bots"][0]["counts"].items() <= fresh["bots"][0]["counts"].items()


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua"])
def test_the_manual_names_every_measure_and_column(game, tmp_path):
    macros = runpy.run_path(str(ROOT / "scripts" / "manual.py"))
    manual = macros["measures"]() + macros["measures"](game) + dataset.__doc__ + macros["columns"](game)
    analyze(game, ["random"], games=1, out=tmp_path, tensors=True)
    names = [*lab_for(game_class(game)).measures, *pq.read_schema(tmp_path / "decisions.parquet").names]
    assert [name for name in names if f"`{name}`" not in manual] == []


@pytest.fixture(scope="module")
def findings():
    return runpy.run_path(str(ROOT / "scripts" / "findings.py"))


@pytest.mark.parametrize(
    ("interval", "lies", "guesses"),
    [((0.1, 0.3), "It lies", "guesses better"), ((0, 0.3), "no clear sign", "no clearly better")],
)
def test_the_findings_words_follow_the_intervals(findings, interval, lies, guesses):
    names = "lie_rate", "guess_edge", "leak_bits", "exact_leak_bits"
    bot = Profile("a", 1, 1, dict.fromkeys(names, Estimate(0.2, interval, 100)), {}, (), ())
    assert lies in findings["portrait"](bot) and guesses in findings["portrait"](bot)


def test_the_findings_script_uses_nothing_private():
    assert not re.findall(r"[. ]_[a-z]\w*", (ROOT / "scripts" / "findings.py").read_text("utf-8"))


@pytest.mark.slow
def test_the_findings_page_has_the_sections_that_its_script_writes(findings):
    pages = (
        findings["page"](["champion-1"], ["champion-2"], 12),
        (ROOT / "docs" / "findings.md").read_text("utf-8"),
    )
    fresh, stored = ([line for line in page.splitlines() if line.startswith("#")] for page in pages)
    assert [*fresh, findings["HOUSE_RULES"]] == stored  # house_rules.py writes the last


def test_abandoned_games_widen_the_win_shares_interval():
    records = records_of("kuhn_poker", ["random"] * 2, 300, names=["Aoi", "Ren"])
    truth = analyze_records(records)["Aoi"]["win_share"]
    cut = [
        each if each["result"]["winners"] == [0] else each | {"events": each["events"][:1], "result": None}
        for each in records
    ]
    found, rival = analyze_records(cut).bots
    assert covers(compare(found, rival)["win_share"], 2 * truth.value - 1)
    assert found["win_share"].value == 1 and covers(found["win_share"], truth.value)
    assert f"leave out {300 - found.games} of their 300 games" in found.notes[-1]
