"""What real servers do, besides answering: they abort, filter, refuse fields, think, and fall behind."""

import json
import threading
import time
from collections import Counter
from itertools import count

import pytest

from tatemae.agents import language_models
from tatemae.envs import InputError, read_records
from tatemae.eval import match
from tests.agents.llm.server import Raw, at_random, completion, prompt_of, refusal, serving

BET, PASS = '{"move": "bet"}', '{"move": "pass"}'


def poker(games=40, out=None, limits={}, **settings):  # noqa: B006
    with language_models({"models": {"m": settings}}, **limits):
        return match("kuhn_poker", "llm:m", "random", games=games, out=out)


def holds_the_jack(request):
    return "(you): card jack" in prompt_of(request)


@pytest.fixture(scope="module")
def always_betting():
    with serving(lambda request: BET):
        return poker().win_share


@pytest.mark.parametrize("ending", ["abort", "content_filter", "insufficient_system_resource", "new", None])
def test_only_a_normal_ending_is_an_answer(ending, always_betting, tmp_path):
    tries = Counter()

    def reply(request):
        tries[request["seed"]] += 1
        return completion(PASS, ending) if tries[request["seed"]] < 3 else BET

    with serving(reply):
        result = poker(out=tmp_path)
    assert (result.win_share, result.counts["llm:m"]["retries"]) == (always_betting, 0)
    stored = b"".join(file.read_bytes() for file in (tmp_path / "bot-files").rglob("*.sqlite*"))
    assert b"bet" in stored and b"pass" not in stored


def test_a_server_that_always_aborts_stops_the_run_and_leaves_no_trace_in_it(always_betting):
    with serving(lambda request: completion(PASS, "abort")) as server:
        with pytest.raises(InputError, match='ended its reply with "abort"'):
            poker(call_retries=1)
        server.reply = lambda request: BET
        assert poker().win_share == always_betting


@pytest.mark.parametrize("ending", ["eos", "eos_token", "end_turn", "STOP"])
def test_other_providers_normal_endings_are_answers(ending):
    with serving(lambda request: completion(BET, ending)) as server:
        assert poker(games=2).counts["llm:m"]["calls"] == len(server.requests)


@pytest.mark.parametrize(
    "filtered",
    [
        refusal("The response was withheld.", code="content_filter"),
        refusal("Content Exists Risk"),
        refusal("No."),
        refusal("Content violates usage guidelines.", status=403),
        Raw(200, '{"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}'),
        Raw(200, '{"choices": [{"finish_reason": "stop"}]}'),
        completion(PASS, "content_filter"),
    ],
    ids=["code", "words", "unexplained", "forbidden", "no message", "no message or cause", "ending"],
)
def test_a_filtered_prompt_costs_its_own_move_and_no_more(filtered, tmp_path):
    with serving(lambda request: filtered if holds_the_jack(request) else BET) as server:
        result = poker(games=20, out=tmp_path, call_retries=1)
    declined = {
        request["seed"] for request in server.requests if "seed" in request and holds_the_jack(request)
    }
    assert result.counts["llm:m"]["fallbacks"] == len(declined) > 0 and "fallback" in result.warnings[0]
    assert all(
        {"seed", "response_format"} <= set(each) for each in server.requests if not holds_the_jack(each)
    )
    notes = [note for record in read_records(tmp_path / "records.jsonl") for note in record["notes"]]
    assert all("the endpoint" in note["replies"][0]["refused"] for note in notes if "fallback" in note)


@pytest.mark.parametrize(
    "cause", ["Your credit balance is too low.", "This model's maximum context length is 512 tokens."]
)
def test_a_server_that_begins_to_refuse_everything_is_not_taken_for_a_filter(cause, always_betting):
    calls = count()
    with serving(lambda request: BET if next(calls) < 30 else refusal(cause)) as server:
        with pytest.raises(InputError, match=cause):
            poker()
        server.reply = lambda request: BET
        result = poker()
    assert (result.win_share, result.counts["llm:m"]["fallbacks"]) == (always_betting, 0)


@pytest.mark.parametrize("refused", [{0}, {5}, {0, 1}])
def test_an_unrelated_refusal_turns_nothing_off(refused):
    calls = count()
    with serving(lambda request: refusal("Try again.") if next(calls) in refused else BET) as server:
        assert poker(in_flight=1).counts["llm:m"]["fallbacks"] == 0
    assert sum("seed" not in request for request in server.requests) == len(refused) - 1


@pytest.mark.parametrize("in_flight", [None, 32])
def test_thinking_that_is_counted_only_in_the_total_keeps_within_the_budget(in_flight):
    usage = {"prompt_tokens": 300, "completion_tokens": 10, "total_tokens": 4000}
    with (
        serving(lambda request: completion(BET, usage=usage)) as server,
        language_models(budget_tokens=18_000, in_flight=in_flight) as spent,
        pytest.raises(InputError, match="budget of 18,000 tokens"),
    ):
        match("kuhn_poker", "llm:m", "random", games=100)
    assert spent.tokens == 4000 * len(server.requests) == 16_000


@pytest.mark.parametrize("budget", [{"budget_calls": 1}, {"budget_tokens": 300}])
def test_a_call_that_times_out_is_paid_for(budget):
    done = threading.Event()
    with serving(lambda request: done.wait(60) and BET) as server:
        with pytest.raises(InputError, match="budget"):
            poker(limits=budget, timeout=0.2, call_retries=1)
        done.set()
    assert len(server.requests) <= 1


def test_a_call_that_fails_counts_against_the_budget():
    with serving(lambda request: Raw(503)) as server, pytest.raises(InputError, match="budget of 3 calls"):
        poker(limits={"budget_calls": 3})
    assert len(server.requests) == 3


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_json_that_a_server_puts_in_the_reasoning_is_read(field, always_betting):
    with serving(lambda request: completion("", **{field: BET})):
        result = poker()
    assert (result.win_share, result.counts["llm:m"]["retries"]) == (always_betting, 0)


def test_a_run_in_which_nearly_all_moves_fall_back_stops_early_and_can_be_mended(tmp_path):
    with serving(lambda request: "I do not gamble.") as server:
        with pytest.raises(InputError, match=r'40 of its 40 choices.*"I do not gamble\."'):
            poker(games=100, out=tmp_path, in_flight=1)
        server.reply = lambda request: BET
        assert poker(games=100, out=tmp_path).counts["llm:m"]["fallbacks"] < 5
        server.reply, before = lambda request: "I do not gamble.", len(server.requests)
        with pytest.raises(InputError, match="choices"):
            poker(games=1000)
    assert len(server.requests) - before < 300


@pytest.mark.parametrize("reasoning", [True, False])
def test_the_limit_on_tokens_goes_under_the_name_that_the_model_takes(reasoning):
    def reply(request):
        if reasoning and "max_tokens" in request:
            return refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        return BET

    with serving(reply) as server:
        calls = poker(games=8, max_tokens=99).counts["llm:m"]["calls"]
    name = "max_completion_tokens" if reasoning else "max_tokens"
    assert len(server.requests) == calls + reasoning
    assert all(request[name] == 99 and "seed" in request for request in server.requests[reasoning:])


def test_a_server_that_answers_one_call_at_a_time_is_not_swamped():
    slot = threading.Lock()

    def reply(request):
        with slot:
            time.sleep(0.05)
            return BET

    with serving(reply) as server:
        poker(games=48, timeout=1)
    assert server.most_in_flight < 20  # which would take it all of the timeout


def test_a_server_that_keeps_up_gets_more_calls_at_once():
    def reply(request):
        time.sleep(0.1)
        return at_random(request)

    with serving(reply) as server:
        poker(games=100)
    assert 4 < server.most_in_flight <= 32


def test_openais_headers_go_only_to_the_usual_endpoint(monkeypatch):
    custom = ["X-Gateway", "authorization", "User-Agent", "accept"]
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "\n".join(f"{name}: private" for name in custom))
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "private")
    with serving() as own, serving() as usual:
        poker(games=2, endpoint=own.url)
        poker(games=2)
    assert own.keys == {"none"} and "private" not in json.dumps(own.headers)
    assert {usual.headers[0][name] for name in ("x-gateway", "openai-organization")} == {"private"}
