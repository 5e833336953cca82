"""The tasks, as `inspect eval` runs them against a stand-in."""

import json
import random
from importlib.util import find_spec

import pytest

from tatemae import agents
from tatemae.envs import InputError, replay, text
from tatemae.eval import exam, match
from tests.agents.llm.runners import run_all
from tests.agents.llm.server import at_random, completion, prompt_of, serving

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("inspect_ai"), reason="it needs Inspect")]

TEST = {"size": 5, "seed": 3, "grades": ["elimination", "habit"]}
MATCH = {"game": "sasanqua", "field": "heuristic", "games": 9, "seed": 5, "players": 3}
POKER = {"game": "leduc_poker", "field": "random", "games": 30}


class Watched:
    """The champion, which notes its move in each scene."""

    keeps_nothing = True

    def __init__(self, game):
        self.champion, self.moves = agents.load("champion", game), {}

    def choose_batch(self, views, keys):
        actions = self.champion.choose_batch(views, keys)
        for view, action in zip(views, actions, strict=True):
            self.moves[text.scene(view)] = view.move(action)
        return actions


def scene_of(request):
    return prompt_of(request).partition("\n\n# Your answer")[0].partition("\n\n# Legal moves")[0]


def erratic(request):
    """Often it cannot be read. It depends on the prompt alone."""
    luck = random.Random(prompt := prompt_of(request))
    if "# Legal moves" in prompt:
        answer = at_random({"messages": request["messages"]})
    else:
        answer = json.dumps({f"player_{seat}": {"art": luck.randint(1, 9), "tennis": 5} for seat in range(4)})
    faults = ["I wonder.", "", completion(answer[:-1], "length"), completion(answer, "content_filter")]
    return luck.choice([answer, answer, *faults])


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    """By its name, each run's log, and the result of our own runner that it should equal."""
    from inspect_ai.log import read_eval_log

    folder, watched = tmp_path_factory.mktemp("inspect"), Watched(MATCH["game"])
    ours = {
        "champion-exam": exam("sit_near_you", "champion", out=folder / "exam", **TEST),
        "champion-match": match(bot="champion", **MATCH),
    }
    match(bot=watched, **MATCH)
    lines = map(json.loads, (folder / "exam" / "answers.jsonl").read_text().splitlines())
    answers = {line["scene"]: line for line in lines}

    def champion(request):
        if (answer := answers.get(scene_of(request))) is None:
            return f"Move: {watched.moves[scene_of(request)]}"
        return json.dumps({"move": answer["move"], f"player_{answer['rival']}": answer["beliefs"]})

    models = {
        "champion": champion,
        "erratic": erratic,
        "huge": lambda _: "Move: call\n" * 50_000,
        "held": at_random,
        "compact": lambda request: (
            "Move: " + ("bet" if "bet" in prompt_of(request).splitlines()[-1] else "?")
        ),
    }
    runs = {
        "champion-exam": ("exam", TEST),
        "champion-match": ("match", MATCH),
        "erratic-exam": ("exam", TEST),
        "erratic-match": ("match", POKER),
        "erratic-epochs": ("match", POKER, "--epochs=2"),
        "erratic-limited": ("match", POKER | {"games": 2}, "--token-limit=1"),
        "huge-match": ("match", POKER | {"games": 2}),
        "held-match": ("match", POKER | {"games": 2, "schema": True}),
        "compact-match": ("match", {"game": "kuhn_poker", "field": "random", "games": 2, "compact": True}),
    }
    commands = [
        [
            *("eval", f"tatemae/{task}", f"--model=openai/{name.split('-')[0]}", "-M", "responses_api=false"),
            *(f"-T{key}={json.dumps(value)}" for key, value in settings.items()),
            *(f"--log-dir={name}", "--display=plain", *flags),
        ]
        for name, (task, settings, *flags) in runs.items()
    ]
    with serving(lambda request: models[request["model"]](request)) as server:
        run_all("inspect_ai._cli.main:main", commands, folder, server)
        requests = list(server.requests)
        ours["erratic-exam"] = exam("sit_near_you", "llm:erratic", **TEST)
        ours["erratic-match"] = ours["erratic-epochs"] = match(bot="llm:erratic", **POKER)
    logs = {name: read_eval_log(next((folder / name).glob("*.eval"))) for name in runs}
    assert [log.error for log in logs.values() if log.status != "success"] == []
    return logs, ours, requests


def figures(log):
    return {name: metric.value for score in log.results.scores for name, metric in score.metrics.items()}


def ranged(found, name):
    return found[name], found[f"{name}_low"], found[f"{name}_high"]


@pytest.mark.parametrize("name", ["champion-exam", "erratic-exam"])
def test_the_exam_has_the_figures_of_our_own(ran, name):
    found, entry = figures(ran[0][name]), ran[1][name].entry
    for mark in ("bits", "accuracy", "regret"):
        value, interval = getattr(entry.overall, mark), getattr(entry.overall, f"{mark}_interval")
        assert ranged(found, mark) == pytest.approx((value, *interval), abs=1e-6)
    for grade, score in entry.grades.items():
        assert (found[f"{grade}_bits"], found[f"{grade}_regret"]) == pytest.approx((score.bits, score.regret))


@pytest.mark.parametrize("name", ["champion-match", "erratic-match", "erratic-epochs"])
def test_the_match_has_the_figures_of_our_own(ran, name):
    found, result = figures(ran[0][name]), ran[1][name]
    assert ranged(found, "win_share") == pytest.approx((result.win_share, *result.interval))
    assert ranged(found, "mean_return") == pytest.approx((result.mean_return, *result.return_interval))


def test_fallbacks_are_shown(ran):
    logs, ours, _ = ran
    counts, found = ours["erratic-exam"].counts["llm:erratic"], figures(logs["erratic-exam"])
    assert found["fallbacks"] == counts["fallbacks"] / counts["decisions"] > 0
    assert found["belief_fallbacks"] == counts["belief_fallbacks"] / counts["beliefs"] > 0
    assert figures(logs["champion-match"])["fallbacks"] == 0
    assert figures(logs["huge-match"])["fallbacks"] == 1


def test_the_log_has_each_game_with_the_replies(ran):
    samples = ran[0]["champion-match"].samples
    records = [record for each in samples for record in each.scores["figures"].metadata["records"]]
    assert len(records) == MATCH["games"]
    assert all(replay(record).winners and record["notes"] for record in records)


def test_a_sample_that_a_limit_stopped_has_no_score(ran):
    log = ran[0]["erratic-limited"]
    assert log.results.scores[0].unscored_samples == 1 and "win_share" not in figures(log)


def test_a_schema_and_the_compact_prompt_are_sent_only_if_asked_for(ran):
    logs, _, requests = ran
    assert {each["model"] for each in requests if "response_format" in each} == {"held"}
    assert {each["model"] for each in requests if "# Rules" not in prompt_of(each)} == {"compact"}
    assert figures(logs["held-match"])["fallbacks"] == 0


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"field": "nobody"}, "unknown bot"),
        ({"field": "champion+reader"}, "without \\+reader"),
        ({"games": 10**7}, "games"),
        ({"colour": "red"}, "no option"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_call(settings, cause):
    from tatemae.eval import inspect_tasks

    with pytest.raises(InputError, match=cause):
        inspect_tasks.match("sasanqua", **settings)
