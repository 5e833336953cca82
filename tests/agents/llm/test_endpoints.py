"""`llm:` bots against a server that the test has started."""

import json
import random
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from tatemae import agents
from tatemae.agents import language_models
from tatemae.agents.costs import StopRun
from tatemae.agents.llm import endpoint
from tatemae.agents.llm.runs import Store
from tatemae.envs import InputError, read_records, replay
from tatemae.eval import match, tournament
from tests.agents.llm.server import Raw, at_random, completion, prompt_of, schema_of, serving
from tests.envs.helpers import Table, random_positions

POKER = random_positions(Table("kuhn_poker", 2), 0)[0].view(0)
DATA = Path(__file__).parents[2] / "data"
KEY = "sk-very-secret-0123456789"


def model(**settings):
    return {"models": {"m": settings}}


def choose(**settings):
    """The move that `llm:m` makes with these settings, and its note."""
    with language_models(model(**settings)):
        bot = agents.load("llm:m", "kuhn_poker")
        return POKER.move(bot.choose(POKER)), bot._take_notes()[0]


def in_turn(*replies):
    calls = count()
    return lambda request: replies[min(next(calls), len(replies) - 1)]


def poker(games=40, **options):
    return match("kuhn_poker", "llm:m", "random", games=games, **options)


@pytest.mark.parametrize(("game", "options"), [("sit_near_you", {"years": 1}), ("sasanqua", {})])
def test_a_match_counts_its_calls_and_keeps_what_was_written(game, options, tmp_path, capsys):
    with serving() as server:
        result = match(game, "llm:org/name:8b", "random", players=4, games=4, out=tmp_path, **options)
    counts = result.counts["llm:org/name:8b"]
    assert {request["model"] for request in server.requests} == {"org/name:8b"}
    assert counts["calls"] == len(server.requests) == counts["decisions"] - counts["forced"]
    assert (counts["prompt_tokens"], counts["reply_tokens"]) == (100 * counts["calls"], 10 * counts["calls"])
    assert (counts["retries"], counts["fallbacks"], result.warnings, result.forfeits) == (0, 0, (), ())
    assert all(len(schema_of(request)["properties"]["move"]["enum"]) > 1 for request in server.requests)
    likely = int(capsys.readouterr().err.split("about ")[1].split()[0])
    assert likely == pytest.approx(counts["calls"], rel=0.35)

    notes = 0
    for record in read_records(tmp_path / "records.jsonl"):
        assert replay(record).winners
        moves = [event for event in record["events"] if "move" in event]
        for note in record["notes"]:
            written = json.loads(note["replies"][0]["text"])["move"]
            assert moves[note["decision"]] == {"player": note["seat"], "move": written}
            notes += 1
    assert notes == counts["calls"]


def test_failures_and_the_order_of_replies_change_nothing():
    class Dice:
        def choose(self, view):
            return random.choice(view.legal_moves)

    tries = Counter()

    def flaky(request):
        tries[request["seed"]] += 1
        luck = random.Random(f"{request['seed']} {tries[request['seed']]}")  # the same in any order
        time.sleep(luck.random() / 50)
        return Raw(luck.choice([408, 429, 500, 503])) if luck.random() < 0.3 else at_random(request)

    with serving() as steady, language_models(in_flight=1):
        expected = match("kuhn_poker", "llm:m", Dice(), games=40)
    with serving(flaky) as server:
        assert match("kuhn_poker", "llm:m", Dice(), games=40) == expected
    assert len(server.requests) > len(steady.requests) and steady.most_in_flight == 1


def test_calls_are_made_at_once_up_to_the_limit():
    together, calls = threading.Barrier(5, timeout=60), count()

    def reply(request):
        if next(calls) < 5:
            together.wait()
            time.sleep(0.1)
        return at_random(request)

    with serving(reply) as server, language_models(model(in_flight=5)), pytest.warns(match="in this process"):
        poker(workers=2)
    assert server.most_in_flight == 5


@pytest.mark.parametrize(
    "failure",
    [Raw(200, "<html>Bad gateway</html>"), Raw(200), Raw(200, '{"choices": []}'), Raw(200, "{", length=99)],
)
def test_a_garbled_response_is_retried_and_is_no_reply(failure):
    with serving(in_turn(failure, "bet")):
        assert choose() == ("bet", {"replies": [{"text": "bet"}]})


@pytest.mark.parametrize("status", [408, 409, 429, 500, 503])
def test_a_server_that_is_busy_from_the_first_call_gets_every_retry(status):
    with serving(in_turn(*[Raw(status)] * 8, "bet")):
        assert choose() == ("bet", {"replies": [{"text": "bet"}]})


def test_a_timeout_is_retried():
    calls, done = count(), threading.Event()
    with serving(lambda request: "bet" if next(calls) else done.wait(60) and "pass"):
        assert choose(timeout=0.3) == ("bet", {"replies": [{"text": "bet"}]})
        done.set()


@pytest.mark.parametrize(("status", "calls"), [(401, 1), (404, 1), (400, 40), (500, 3)])
def test_a_lasting_failure_stops_the_command_with_its_cause_and_without_the_key(
    status, calls, cli, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    (tmp_path / "models.toml").write_text("[models.m]\ncall_retries = 2\nin_flight = 1")
    with serving(lambda request: Raw(status, json.dumps({"error": {"message": f"Not for {KEY}"}}))) as server:
        done = cli("match", "kuhn_poker", "llm:m", "random", "--models", tmp_path / "models.toml")
    assert (done.returncode, done.stdout) == (2, "") and calls <= len(server.requests) <= 1.5 * calls
    assert f"llm:m: {server.url} answered with status {status}: Not for [key]." in done.stderr


def test_an_absent_server_is_named():
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{unlistening.getsockname()[1]}/v1"
        with serving(), pytest.raises(StopRun, match=f"{address} cannot be reached"):
            choose(endpoint=address)


def test_a_key_goes_only_to_its_own_endpoint_and_is_never_stored(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OTHER_KEY", f"{KEY}-other\n")
    with serving() as bare, serving() as other, serving(lambda request: f"{KEY}\nMove: bet") as usual:
        entries = {
            "bare": {"endpoint": bare.url},
            "own": {"endpoint": other.url, "key_variable": "OTHER_KEY"},
        }
        with language_models({"models": entries}):
            tournament("kuhn_poker", ["llm:bare", "llm:own", "llm:m"], games=1, out=tmp_path)
    assert (bare.keys, other.keys, usual.keys) == ({"none"}, {f"{KEY}-other"}, {KEY})
    written = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert b"[key]" in written and KEY.encode() not in written and KEY not in str(capsys.readouterr())


def test_a_models_settings_are_sent():
    settings = {"model": "big", "system": "Be brief.", "persona": "You are bold.", "temperature": 0.5}
    with serving() as server:
        choose(**settings, max_tokens=9, extra={"top_k": 3}, output="text")
    (request,) = server.requests
    assert request.pop("messages")[0] == {"role": "system", "content": "Be brief.\n\nYou are bold."}
    assert request == {
        "model": "big",
        "temperature": 0.5,
        "max_tokens": 9,
        "top_k": 3,
        "seed": request["seed"],
    }


@pytest.mark.parametrize("field", ["response_format", "seed"])
def test_a_field_that_the_endpoint_refuses_is_left_out_from_then_on(field):
    with serving(lambda request: Raw(400) if field in request else "bet") as server:
        with language_models(in_flight=1):
            result = poker(games=8)
        counts = result.counts["llm:m"]
        assert ["no schema" in each for each in result.warnings] == ([] if field == "seed" else [True])
        assert counts["retries"] == 0 and len(server.requests) <= counts["calls"] + 6
        assert {"response_format", "seed"} - set(server.requests[-1]) == {field}
        if field == "response_format":
            with pytest.raises(StopRun, match="status 400"):
                choose(output="schema")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion(None), "holds no move"),
        (completion("", reasoning_content="Move: pass"), "holds no move"),
        (completion(None, refusal="I cannot gamble."), "unknown move"),
        (completion("Move: pass", "length"), "cut off"),
        (completion("Move: pass\n" + "." * 600_000), "longer than"),
        (completion("Move: pass\n" + "." * endpoint.MAX_RESPONSE), "longer than"),
    ],
    ids=["null", "only reasoning", "refusal", "cut off", "long", "huge"],
)
def test_an_empty_or_oversized_reply_is_asked_for_again(reply, cause):
    with serving(in_turn(reply, completion([{"type": "text", "text": "bet"}]))) as server:
        move, note = choose()
    assert move == "bet" and cause in note["replies"][0]["refused"] and cause in prompt_of(server.requests[1])
    assert len(json.dumps(note)) < 5000


@pytest.mark.parametrize("budget", [{"budget_calls": 15}, {"budget_tokens": 3000}])
def test_a_run_stops_at_its_budget_and_the_same_call_goes_on(budget):
    with serving():
        expected = poker()
    with serving() as server:
        for runs in count(1):
            with language_models(**budget) as spent:
                try:
                    result = poker()
                    break
                except StopRun as stop:
                    assert "budget" in str(stop) and runs < 40
            assert spent.calls <= budget.get("budget_calls", 99) and 0 < spent.tokens <= 3000
    assert runs > 1 and result == expected and len(server.requests) == expected.counts["llm:m"]["calls"]


def test_a_folder_is_not_resumed_by_a_model_that_would_play_otherwise(tmp_path):
    with serving():
        poker(games=2, out=tmp_path)
        with language_models(model(temperature=0)), pytest.raises(InputError, match="holds another match"):
            poker(games=2, out=tmp_path)


def test_a_killed_command_repeats_only_the_calls_that_were_in_flight(tmp_path, cli):
    command = ["match", "kuhn_poker", "llm:m", "random", "--games", "60", "--in-flight", "4", "--json"]
    calls, stuck, killed = count(), threading.Barrier(5, timeout=300), threading.Event()

    def reply(request):
        if next(calls) >= 20 and not killed.is_set():
            stuck.wait()
            killed.wait(300)
        return at_random(request)

    with serving(reply) as server:
        with subprocess.Popen([sys.executable, "-m", "tatemae", *command, "--out", tmp_path]) as process:
            try:
                stuck.wait()
            finally:
                process.kill()
        killed.set()
        resumed = cli(*command, "--out", tmp_path)
    with serving():
        assert json.loads(resumed.stdout) == json.loads(cli(*command).stdout)
    asked = Counter(json.dumps(request) for request in server.requests)
    assert Counter(asked.values())[2] == 4 and max(asked.values()) == 2
    assert "used 20 stored replies" in resumed.stderr


def test_a_file_of_something_else_is_left_alone(tmp_path):
    (tmp_path / "notes").write_text("Not a database, though long enough to be taken for one. " * 9)
    with closing(sqlite3.connect(tmp_path / "other")) as other:
        other.execute("CREATE TABLE replies (text)")
    for file in (tmp_path / "notes", tmp_path / "other"):
        before = file.read_bytes()
        with (
            serving() as server,
            language_models(replies=file),
            pytest.raises(StopRun, match=re.escape(str(file))),
        ):
            poker()
        assert (file.read_bytes(), server.requests) == (before, [])


@pytest.mark.parametrize(("version", "place"), [(1, "."), (1, "0"), (2, ".")])
def test_a_stored_file_of_replies_opens(version, place, tmp_path):
    (folder := tmp_path / "bot-files" / place).mkdir(parents=True)
    shutil.copy(DATA / f"replies-{version}.sqlite", folder / "replies.sqlite")
    with closing(Store({}, tmp_path)) as store:
        assert store.get("llm:m", "0" * 32)[:5] == ('{"move": "bet"}', "My card is high.", "", 100, 10)
    with closing(Store("another run", None)) as store:
        store.prefer(tmp_path / "bot-files" / "replies.sqlite")
        assert store.get("llm:m", "0" * 32) is None


def test_a_match_that_the_first_release_began_pays_only_for_the_rest(tmp_path):
    shutil.copytree(DATA / "match-with-model-1", tmp_path / "match")
    with serving(), language_models() as spent:
        assert poker(games=8, out=tmp_path / "match") == poker(games=8)
    assert spent.stored == 3
