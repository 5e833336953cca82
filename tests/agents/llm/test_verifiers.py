"""The environment, as `verifiers`' own command runs it against a stand-in."""

import json
from importlib.util import find_spec
from itertools import islice

import gymnasium
import numpy as np
import pytest

from tatemae import agents
from tatemae.envs import InputError, replay, text
from tatemae.eval.seeds import training_seed
from tests.agents.llm.runners import run_all
from tests.agents.llm.server import at_random, completion, prompt_of, refusal, serving

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("verifiers"), reason="it needs verifiers")]

GAMES, BY_SCORE = 4, {"reward": "score"}
UNREADABLE = [
    "I wonder.",
    "",
    completion(None),
    "Move: call\n" * 200_000,
    completion("Move: call", "length"),
    "Move: resign",
]


def champions_games():
    """Through Gymnasium, the champion's reward on each of the first deals, and its move at each prompt."""
    champion, rewards, moves = agents.load("champion", "sit_near_you"), [], {}
    for number in range(GAMES):
        env = gymnasium.make_vec(
            "tatemae/SitNearYouVector-v0", opponents="heuristic", seat=number, **BY_SCORE
        )
        env.reset(seed=training_seed(0, number))
        ended, earned = False, 0
        while not ended:
            view = env._batch.views()[0]
            moves[text.prompt(view)] = view.move(action := champion.choose(view))
            _, (reward,), (ended,), _, _ = env.step(np.array([action]))
            earned += reward
        rewards.append(earned)
    return rewards, moves


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    """By its model's name, each run's episodes and requests. Then the champion's own rewards."""
    folder, unreadable = tmp_path_factory.mktemp("verifiers"), iter(UNREADABLE)
    rewards, moves = champions_games()
    models = {
        "champion": lambda request: f"Move: {moves[prompt_of(request)]}",
        "selves": at_random,
        "unreadable": lambda _: next(unreadable),
        "bold": lambda request: (
            f"Move: {'raise' if 'raise' in prompt_of(request).splitlines()[-1] else 'call'}"
        ),
        "stopped": at_random,
        "broken": lambda _: refusal("no such model", 404),
    }
    taskset = "--env.taskset."
    leduc, selves = [f"{taskset}game", "leduc_poker"], [f"{taskset}opponents", "self"]
    runs = {
        "champion": [
            f"{taskset}opponents",
            "heuristic",
            f"{taskset}options",
            json.dumps(BY_SCORE),
            "-n",
            str(GAMES),
        ],
        "selves": [f"{taskset}game", "sasanqua", f"{taskset}options", '{"players": 3}', *selves, "-n", "2"],
        "unreadable": [*leduc, *selves, "-n", str(len(UNREADABLE))],
        "bold": [*leduc, f"{taskset}compact", "-n", "12", "-r", "2"],
        "stopped": [
            f"{taskset}opponents",
            "random",
            "timid",
            "random",
            "--env.player.max-turns",
            "1",
            "-n",
            "1",
        ],
        "broken": [*leduc, *selves, "-n", "1"],
    }
    with serving(lambda request: models[request["model"]](request)) as server:
        local = ["--client.base-url", server.url, "--client.api-key-var", "OPENAI_API_KEY", "--no-push"]
        commands = [
            ["tatemae-verifiers", "-m", name, "--run.name", name, "--no-rich", *local, *in_process(), *flags]
            for name, flags in runs.items()
        ]
        run_all("verifiers.v1.cli.eval.main:main", commands, folder, server)
    episodes = {
        name: list(map(json.loads, (folder / "outputs" / name / "traces.jsonl").read_text().splitlines()))
        for name in runs
    }
    return episodes, server.requests, rewards


def in_process():
    """Before version 0.4, the command would start workers, which are not watched."""
    from importlib.metadata import version

    return ["--no-serve"] if version("verifiers").startswith("0.3.") else []


def reward_of(trace):
    return trace["rewards"]["game"]["score"]


def traces_of(episodes):
    assert episodes and all(each["ok"] for each in episodes)
    return sorted((trace for each in episodes for trace in each["traces"]), key=number_of)


def number_of(trace):
    return trace["task"]["data"]["idx"]


def test_a_stand_in_with_the_champions_moves_gets_the_champions_rewards(ran):
    episodes, _, rewards = ran
    traces = traces_of(episodes["champion"])
    assert list(map(reward_of, traces)) == pytest.approx(rewards) and len(set(rewards)) > 1
    assert [trace["info"]["seat"] for trace in traces] == list(range(GAMES))
    assert not any(trace["metrics"]["forfeit"] for trace in traces)


def test_in_self_play_each_seat_has_its_own_prompts_and_reward(ran):
    episodes, requests, _ = ran
    traces = traces_of(episodes["selves"])
    assert sorted(trace["info"]["seat"] for trace in traces) == [0, 0, 1, 1, 2, 2]
    for trace in traces:
        seat, record = trace["info"]["seat"], trace["info"]["record"]
        unended = {key: value for key, value in record.items() if key != "result"}
        views = [
            replay(unended | {"events": record["events"][:count]}).view(seat)
            for count in range(1, len(record["events"]))
        ]
        own = [text.prompt(view) for view in views if len(view.legal_actions) > 1]
        assert [node["message"]["content"] for node in trace["nodes"] if not node["sampled"]] == own
        winners = record["result"]["winners"]
        assert reward_of(trace) == pytest.approx((3 * (seat in winners) / len(winners) - 1) / 2)
    assert {len(request["messages"]) for request in requests} == {1}


def test_an_unreadable_empty_or_huge_reply_gets_less_than_any_play_can(ran):
    """A player of Leduc poker can lose 13, and the game itself would charge only 1 for these forfeits."""
    traces = traces_of(ran[0]["unreadable"])
    first, second = ([each for each in traces if each["info"]["seat"] == seat] for seat in (0, 1))
    assert list(map(reward_of, first)) == [-26] * len(UNREADABLE)
    assert list(map(reward_of, second)) == [1] * len(UNREADABLE)
    causes = " ".join(trace["info"]["forfeit"] for trace in first)
    assert all(cause in causes for cause in ("holds no move", "longer than", "cut off", "resign"))


def test_the_rollouts_of_a_task_share_their_luck_and_can_have_the_compact_prompt(ran):
    episodes, requests, _ = ran
    traces = traces_of(episodes["bold"])
    records = [trace["info"]["record"] for trace in traces]
    assert records[::2] == records[1::2] and len(set(map(reward_of, traces))) > 2
    assert not any(trace["metrics"]["forfeit"] for trace in traces)
    assert {each["model"] for each in requests if "# Rules" not in prompt_of(each)} == {"bold"}


def test_running_into_a_limit_is_no_way_out_of_a_game(ran):
    (trace,) = traces_of(ran[0]["stopped"])
    assert reward_of(trace) == pytest.approx(-2 / 3) and "max_turns" in trace["info"]["forfeit"]


def test_a_servers_failure_rewards_no_seat(ran):
    (episode,) = ran[0]["broken"]
    assert not episode["ok"] and "no such model" in json.dumps(episode["errors"])
    assert [(trace["ok"], trace["rewards"]) for trace in episode["traces"]] == [(False, {})] * 2


def environment(**settings):
    import verifiers.v1 as vf

    return vf.load_environment(vf.resolve_env_config({"taskset": {"id": "tatemae-verifiers", **settings}}))


def test_a_benchmarks_seed_does_not_give_its_deals():
    tasks = islice(environment(game="kuhn_poker", opponents="random", seed=20001).taskset, 100)
    seeds = {task.data.seed for task in tasks}
    assert len(seeds) == 100 and min(seeds) >= 2**32


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"game": "chess"}, "chess"),
        ({"opponents": "nobody"}, "unknown bot"),
        ({"opponents": ["random", "random"]}, "a list of 3"),
        ({"opponents": "champion+reader"}, "without \\+reader"),
        ({"options": {"colour": "red"}}, "no option"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_episode(settings, cause):
    with pytest.raises(InputError, match=cause):
        environment(**{"game": "sasanqua"} | settings)
