"""What the commands and their reports say of a language model."""

import json

import pytest

from tatemae import agents
from tatemae.envs import read_records
from tatemae.eval import match
from tatemae.eval.analysis import analyze, analyze_records, load_analysis
from tests.agents.llm.server import at_random, prompt_of, serving

NAME = "llm:<b>m</b>"
HOSTILE = "</pre><script>alert(1)</script>\x1b[2J I refuse."


@pytest.mark.parametrize("command", ["match", "tournament", "analyze"])
def test_results_and_reports_count_fallbacks_and_keep_text_as_text(command, cli, tmp_path):
    with serving(lambda request: HOSTILE) as server:
        done = cli(command, "kuhn_poker", NAME, "random", "--games", 8, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "calls, up to 32 at a time" in done.stderr and f"Made {len(server.requests)} calls" in done.stderr
    report = (tmp_path / "report.html").read_text("utf-8")
    for shown in (done.stdout, report):
        assert f"calls {len(server.requests)}, retries" in shown and "prompt tokens" in shown
        assert "(100%), as the model" in shown and "could explain its score" in shown
        assert "<script>" not in shown and "\x1b" not in shown
    assert "<b>m" not in report
    if command == "analyze":
        assert load_analysis(tmp_path).warnings
    else:
        again = analyze_records(tmp_path)
        assert again.counts[NAME]["calls"] == len(server.requests) and "(100%)" in again.warnings[0]


def test_an_attack_says_what_all_of_it_may_cost_before_any_call(cli):
    sizes = "--attack", "read", "--watch", 4000, "--games", 2000
    with serving() as server:
        done = cli("exploit", "kuhn_poker", "llm:m", *sizes, "--budget-calls", 0)
    assert (done.returncode, server.requests) == (2, [])
    seats = 2 * 4000 + 2000  # each moves once or twice
    assert seats <= int(done.stderr.split("about ")[1].split()[0].replace(",", "")) < 1.5 * seats
    assert "the budget of 0 calls is spent" in done.stderr


def test_stated_beliefs_are_scored_like_any_bots():
    class Believer:
        keeps_nothing = True

        def choose(self, view):
            return view.legal_moves[0]

        def beliefs(self, views):
            return [[[0.3, *[0.1] * 7]] * 3] * len(views)

    def reply(request):
        if "# Legal moves" in (prompt := prompt_of(request)):
            return prompt.split("# Legal moves\n")[1].splitlines()[0]
        chances = json.loads(at_random(request))
        del chances["reasoning"]
        return json.dumps({rival: dict.fromkeys(own, 10) | {"soccer": 30} for rival, own in chances.items()})

    options = {"games": 1, "players": 3, "years": 1}
    with serving(reply), agents.language_models(beliefs=True):
        found = analyze("sit_near_you", ["llm:m"], **options)
    own, expected = found.bots[0], analyze("sit_near_you", [Believer()], **options).bots[0]
    assert own["belief_log_loss"] == expected["belief_log_loss"] and own["belief_log_loss"].count > 0
    assert (found.counts["llm:m"]["beliefs"], found.warnings) == (24, ())  # one at the start of each turn


def test_the_placebo_costs_no_calls():
    with serving() as server:
        found = analyze("kuhn_poker", ["llm:m"], games=80)
    assert found.placebo and len(server.requests) == found.counts["llm:m"]["calls"]


def test_under_a_reader_its_transcripts_are_kept_and_say_what_was_overruled(tmp_path):
    with serving() as server:
        match(
            "sasanqua", "llm:m+reader", "heuristic", players=2, series=2, games=4, out=tmp_path, records=True
        )
    notes = []
    for record in read_records(tmp_path / "records.jsonl"):
        moves = [event["move"] for event in record["events"] if "move" in event]
        for note in record["notes"]:
            said = json.loads(note["replies"][-1]["text"])["move"]
            assert note.get("overruled") == (None if said == moves[note["decision"]] else said)
        notes += record["notes"]
    assert len(notes) == len(server.requests) and any("overruled" in note for note in notes)


@pytest.mark.parametrize(("command", "takes_bots"), [("match", True), ("score", False), ("replay", False)])
def test_only_commands_that_take_a_model_have_its_options(command, takes_bots, cli):
    assert ("--budget-calls" in cli(command, "--help").stdout) == takes_bots
