"""What records note about decisions, and the analysis of a study."""

import json
from math import log2

import numpy as np
import pytest

from tatemae.envs import InputError, replay
from tatemae.envs.engine.registry import game_class
from tatemae.eval.analysis import analyze_records, analyze_study
from tatemae.eval.analysis.lab import lab_for
from tatemae.eval.analysis.studies import _estimate
from tests.envs.helpers import cut
from tests.eval.analysis.helper import covers, records_of

MARKUP = "<script>x</script>"


def noted(record, chance, seconds):
    """Seat 0 takes so long over each move, and gives the truth about seat 1 this chance at each turn."""
    moves = [(at, event) for at, event in enumerate(record["events"]) if "move" in event]
    notes = []
    for decision, (at, event) in enumerate(moves):
        if event["player"] != 0:
            continue
        notes.append({"decision": decision, "seat": 0, "seconds": seconds})
        if event["move"].startswith("place"):
            truth, wrong = (replay(cut(record, at)).view(seat).crush for seat in (1, 0))
        elif event["move"].startswith("play"):
            truth = moves[decision + 1][1]["move"].split()[1]
            wrong = "start-row" if truth != "start-row" else "start-swap"
        else:
            continue
        notes[-1]["beliefs"] = {"1": {truth: 100 * chance, wrong: 100 * (1 - chance)}}
    return record | {"notes": notes}


def study_of(game, conditions, people=3, games=2):
    """`conditions` has, by name, the participants' chance for the truth and the game's options."""
    records = []
    for seed, (condition, (chance, options)) in enumerate(conditions.items()):
        played = records_of(game, ["heuristic", "random", "random"], people * games, seed=seed, **options)
        for number, record in enumerate(played):
            name = f"p-{seed}{number % people}"
            label = {"name": MARKUP, "condition": condition, "participant": name, "seat": 0, "game": 1}
            own = {"names": [name, "random", "random"], "study": label}
            records.append(noted(record, chance, seconds=number % people + 10 * seed) | own)
    return records


@pytest.fixture(scope="module")
def records():
    return study_of(
        "sit_near_you", {"a": (0.5, {"years": 1}), MARKUP: (0.25, {"years": 1, "far_penalty": 3})}
    )


@pytest.mark.parametrize(("game", "options"), [("sit_near_you", {"years": 1}), ("sasanqua", {})])
def test_stated_beliefs_and_times_are_scored_in_any_record(tmp_path, game, options):
    records = [
        noted(each, 0.8, 3) for each in records_of(game, ["heuristic", "random", "random"], 10, **options)
    ]
    found = analyze_records(records, out=tmp_path if options else None)
    assert found["heuristic"]["belief_log_loss"].value == pytest.approx(-log2(0.8), abs=1e-5)
    assert found["heuristic"]["overconfidence"].value == pytest.approx(-0.2, abs=1e-5)
    assert found["heuristic"]["rules_log_loss"].value > 0.5
    assert found["heuristic"]["decision_seconds"].value == 3
    assert not {"belief_log_loss", "decision_seconds"} & found["random"].measures.keys()


def test_the_command_scores_each_person_and_compares_conditions_with_other_rules(cli, tmp_path, records):
    unfinished = cut(records[0], 1) | {"notes": []}
    (tmp_path / "games.jsonl").write_text("\n".join(map(json.dumps, [*records, unfinished])))
    done = cli("analyze", "--records", tmp_path / "games.jsonl", "--out", tmp_path / "out")
    assert (
        done.returncode == 0 and f"{MARKUP} less a" in done.stdout and "1 left out: unfinished" in done.stdout
    )
    found = json.loads((tmp_path / "out" / "conditions.json").read_text())
    seconds = {each["pseudonym"]: each["measures"]["decision_seconds"] for each in found["participants"]}
    assert seconds == {"p-00": 0, "p-01": 1, "p-02": 2, "p-10": 10, "p-11": 11, "p-12": 12}
    [difference] = found["differences"]
    assert (difference["first"], difference["second"]) == (MARKUP, "a")
    assert difference["measures"]["belief_log_loss"]["value"] == pytest.approx(1)
    timing = difference["measures"]["decision_seconds"]
    assert timing["count"] == 6 and timing["interval"] == pytest.approx([10 - 3.513, 10 + 3.513], abs=1e-3)
    assert [bot["games"] for bot in found["analyses"]["a"]["bots"] if bot["bot"] == "participants"] == [6]
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "<script" not in page and "&lt;script" in page and 'href="condition-2/report.html"' in page
    assert (tmp_path / "out" / "condition-2" / "report.html").exists()


def test_the_interval_of_a_difference_covers_the_truth():
    measure, generator = (
        lab_for(game_class("sasanqua")).measures["decision_seconds"],
        np.random.default_rng(0),
    )
    trials = [[generator.normal(9, 3, 20), generator.normal(7, 1.5, 15)] for _ in range(1000)]
    assert 0.93 <= np.mean([covers(_estimate(measure, values), 2) for values in trials]) <= 0.98


def test_a_game_in_which_a_bot_stood_in_is_nobodys(records):
    helped = records[0] | {"notes": [{"decision": 0, "seat": 0, "stand_in": "champion"}]}
    found = analyze_records([helped, records[1]])
    assert (found.games, found.notes) == (1, ("1 left out: a bot stood in for a person.",))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"notes": [{"decision": 999}]}, "note 0: decision must be a whole number from 0 to"),
        ({"notes": [{"decision": 0, "seconds": -1}]}, "note 0: seconds: should be greater"),
        ({"notes": [{"decision": 0, "beliefs": {"7": {"art": 1}}}]}, "a seat in beliefs must be"),
        ({"notes": [{"decision": 0, "beliefs": {"1": {"chess": 1}}}]}, "unknown name in beliefs 'chess'"),
        ({"notes": [{"decision": 0, "beliefs": {"1": {"art": 0}}}]}, "must add up to more than 0"),
        ({"study": {"condition": "b"}}, "is in two conditions"),
        ({"study": {"name": "another"}}, "not a game of the study"),
        ({"study": {"seat": 3}}, "study.seat must be"),
        ({"options": {"years": 1, "far_penalty": 2}}, "other rules"),
    ],
    ids=str,
)
def test_a_bad_record_is_named(records, change, cause):
    bad = records[0] | change | {"study": records[0]["study"] | change.get("study", {})}
    with pytest.raises(InputError, match=f"^record 1: .*{cause}"):
        analyze_study([records[0], bad])


def test_a_conditions_own_intervals_allow_that_people_differ():
    """Each of twelve people takes their own time in every game, so their games add no evidence."""
    records = study_of("sit_near_you", {"a": (0.5, {"years": 1})}, people=12, games=4)
    found = analyze_study(records, placebo=False)
    pooled = found.analyses["a"]["participants"]
    assert (pooled.games, pooled.deals) == (48, 12)
    over_people = np.ptp(found.conditions["a"]["decision_seconds"].interval)
    assert np.ptp(pooled["decision_seconds"].interval) == pytest.approx(over_people, rel=0.15)
    assert "Only the study's own folder" in found.turnout_blocks()[0]


def test_a_report_names_no_path_and_keeps_no_condition_that_has_gone(tmp_path, records):
    named = [each | {"names": [each["names"][0], "/home/aoi/mine", "random"]} for each in records]
    (tmp_path / "condition-2").mkdir()
    found = analyze_study(named[:6], out=tmp_path, placebo=False)
    assert any(bot.bot.startswith("mine #") for bot in found.analyses["a"].bots)
    assert not any(b"/home/aoi" in path.read_bytes() for path in tmp_path.rglob("*.*") if path.is_file())
    assert not (tmp_path / "condition-2").exists()
    with pytest.raises(InputError, match='has the name "nobody"'):
        analyze_study(named, policies={"nobody": "champion"})


def test_a_conditions_own_report_calls_its_people_participants(tmp_path, records):
    found = analyze_study(records[:6], out=tmp_path).analyses["a"]
    said = " ".join([*found.summary, *found["participants"].notes, *found["participants"].missing.values()])
    page = (tmp_path / "condition-1" / "report.html").read_text("utf-8")
    assert "Too few participants (3)" in said and "deals" not in said and "deals" not in page


def test_a_conditions_win_share_allows_for_the_games_that_losers_left():
    """Forty people win half of their games. In one condition they leave each game that they are losing."""
    records = []
    for number, record in enumerate(records_of("kuhn_poker", ["random"] * 2, 800)):
        condition, lost = "ab"[number % 2], record["result"]["winners"] != [0]
        label = {"name": "s", "condition": condition, "participant": f"p{number % 80}", "seat": 0, "game": 1}
        records.append((cut(record, 1) if lost and condition == "a" else record) | {"study": label})
    found = analyze_study(records, placebo=False)
    left, stayed = (found.conditions[name]["win_share"] for name in "ab")
    assert left.value == 1 and covers(left, stayed.value) and np.ptp(stayed.interval) < 0.2
    assert covers(found.differences["a", "b"]["win_share"], 0)
