"""The trainer's public parts."""

import ast
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from scripts.kuhn import exploitability_of
from tatemae import agents
from tatemae.agents.networks import Mlp, Network, Output
from tatemae.envs import InputError, make_batch, make_env, make_game
from tatemae.eval import match
from tatemae.train import exploit, kit, train
from tests.envs.helpers import DATA
from tests.train.helper import preset, weights

EXAMPLES = Path(__file__).parents[2] / "examples"
KUHN = make_game("kuhn_poker", reward="score")


class Tiny(Network):
    def __init__(self, game, width=2, gain=1.0):
        super().__init__()
        self.actions, self.gain = game.actions, gain
        self.first = torch.nn.Linear(game.layout.size, width)
        self.last = torch.nn.Linear(width, game.actions + game.players)

    def forward(self, features):
        both = self.gain * self.last(self.first(features["observation"]))
        return Output(both[:, : self.actions], both[:, self.actions :])


def reinforce(out, steps, **options):
    """A small algorithm with every kind of state, which draws from both generators."""
    torch.manual_seed(0)
    network, baseline = Mlp(KUHN, 2), torch.zeros(())
    adam, pool = torch.optim.Adam(network.parameters(), 0.01), kit.Pool(network, 2)

    def update(fraction, generator):
        pool.add(generator)
        played = kit.collect(network, KUHN, 16, seed=generator.integers(99), opponents=[pool.draw(generator)])
        chosen = network(played.inputs()).logits.log_softmax(1)[range(len(played)), played.action]
        adam.zero_grad()
        (chosen * (baseline - torch.tensor(played.outcome)) * torch.rand(len(played))).mean().backward()
        adam.step()
        baseline.lerp_(torch.tensor(played.outcome.mean()), 0.5)
        return {"steps": len(played), "baseline": baseline}

    state = {"adam": adam, "pool": pool, "baseline": baseline}
    return kit.run(update, out, game=KUHN, bot=network, state=state, steps=steps, **options)


@pytest.mark.parametrize("reward", ["win", "score"])
@pytest.mark.parametrize("name", ["sit_near_you", "sasanqua"])
def test_a_row_gets_its_seats_rewards_until_that_seats_next_choice(name, reward):
    game = make_game(name, players=3, reward=reward)
    played = kit.collect(kit.make_network(game, "mlp", width=8), game, 1, seed=5)
    env, latest, row = make_env(name, players=3, reward=reward), {}, 0
    rewards, following = np.zeros(len(played)), np.full(len(played), -1)
    env.reset(seed=5)
    while (position := env.position()).player is not None:
        action = position.legal_actions[0]
        if len(position.legal_actions) > 1:
            assert played.seat[row] == position.player
            if position.player in latest:
                following[latest[position.player]] = row
            latest[position.player], action, row = row, played.action[row], row + 1
        env.step(action)
        for seat, last in latest.items():
            rewards[last] += env.rewards[f"player_{seat}"]
    assert played.next.tolist() == following.tolist()
    assert played.reward == pytest.approx(rewards, abs=1e-4) and rewards.any()


@settings(max_examples=15, deadline=None, derandomize=True)
@given(games=st.integers(1, 40), seed=st.integers(0, 2**40), rivals=st.integers(0, 2))
def test_an_outcome_is_the_sum_of_the_rewards_along_one_seats_rows(games, seed, rivals):
    played = kit.collect(Tiny(KUHN), KUHN, games, seed=seed, opponents=["random"] * rivals)
    going = played.next >= 0
    assert played.outcome == pytest.approx(played.reward + going * played.outcome[played.next])
    assert np.array_equal(played.game[played.next[going]], played.game[going])
    assert set(zip(played.game, played.seat, strict=True)) == {
        (game, seat) for game in range(games) for seat in ([game % 2] if rivals else [0, 1])
    }


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"seating": np.zeros((4, 2), int)}, "one of the 0 opponents"),
        ({"seating": np.full((2, 4), kit.LEARNER)}, r"shape \[4, 2\]"),
        ({"opponents": "random"}, "must be a list"),
        ({"gae_lambda": 2}, "gae_lambda"),
    ],
)
def test_collecting_names_a_bad_argument(options, cause):
    with pytest.raises(InputError, match=cause):
        kit.collect(Tiny(KUHN), KUHN, 4, seed=0, **options)


class OneSeat:
    """It fails if one instance is ever asked about two seats."""

    seat = None

    def choose(self, view):
        assert self.seat in (None, view.seat)
        self.seat = view.seat
        return view.legal_actions[0]


@pytest.mark.filterwarnings(
    "ignore:OneSeat forfeited"
)  # in the closing match, it changes seats between deals
def test_a_users_bot_has_an_instance_for_each_seat_in_training(tmp_path):
    assert len(kit.collect(Tiny(KUHN), KUHN, 8, seed=0, opponents=[OneSeat()])) >= 8
    league = {"opponents": {f"{__name__}:OneSeat": 1.0}}
    assert train("kuhn_poker", tmp_path, config=preset(league=league), steps=20).exists()
    assert exploit("kuhn_poker", OneSeat(), attack="train", steps=20, games=4).steps >= 20


def test_a_pool_keeps_frozen_copies_and_some_old_ones():
    network, generator = torch.nn.Linear(1, 1), np.random.default_rng(0)
    pool = kit.Pool(network, 8)
    with pytest.raises(InputError, match="empty"):
        pool.draw(generator)
    for age in range(20):
        torch.nn.init.constant_(network.bias, age)
        pool.add(generator)
    ages = {pool.draw(generator).bias.item() for _ in range(200)}
    assert len(ages) == len(pool) == 8 and min(ages) < 12 and max(ages) == 19


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path):
    figures = []
    whole = reinforce(tmp_path / "whole", 150, report=figures.append)
    reinforce(tmp_path / "broken", 70)
    assert weights(reinforce(tmp_path / "broken", 150) / "trainer.safetensors") == weights(
        whole / "trainer.safetensors"
    )
    assert figures[-1]["fraction"] == 1 and figures[-1]["steps"] >= 150 and "baseline" in figures[-1]


def test_a_stored_run_of_an_algorithm_resumes(tmp_path):
    folder, figures = shutil.copytree(DATA / "runs-1/algorithm", tmp_path / "run"), []
    assert match("kuhn_poker", folder, "random", games=4).games == 4
    reinforce(folder, 100, report=figures.append)
    assert 70 < figures[0]["steps"] < 120


def test_a_folder_refuses_another_algorithm_and_other_settings(tmp_path):
    own, ppo = reinforce(tmp_path / "own", 1), train("kuhn_poker", tmp_path / "ppo", config=preset(), steps=1)
    before = [weights(folder / "trainer.safetensors") for folder in (own, ppo)]
    with pytest.raises(InputError, match=r"algorithm\.rate = null and not 2"):
        reinforce(own, 99, settings={"rate": 2})
    with pytest.raises(InputError, match="another algorithm"):
        reinforce(ppo, 99)
    with pytest.raises(InputError, match="another algorithm"):
        train("kuhn_poker", own, config=preset(start=str(ppo)), steps=99)
    assert before == [weights(folder / "trainer.safetensors") for folder in (own, ppo)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"state": {"memory": [1]}}, "not a list"),
        ({"state": {"q": kit.Pool(Tiny(KUHN)), "q1": Tiny(KUHN)}}, "both q and q1"),
        ({"settings": {"rate": object()}}, "must be JSON"),
        ({"bot": torch.nn.Linear(1, 1)}, "must be a tatemae.agents.networks.Network"),
        ({"bot": Tiny(KUHN, gain=torch.ones(1))}, "plain numbers"),
        ({"bot": Tiny(make_game("sasanqua"))}, "for this game"),
    ],
)
def test_a_run_that_could_not_be_saved_never_starts(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        kit.run(print, tmp_path / "run", **{"game": KUHN, "bot": Tiny(KUHN), "steps": 1} | options)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("figures", "cause"), [({}, '"steps"'), ({"steps": 0}, "never end")])
def test_a_run_that_counts_no_steps_stops(tmp_path, figures, cause):
    with pytest.raises(InputError, match=cause):
        kit.run(lambda *_: figures, tmp_path, game=KUHN, bot=Tiny(KUHN), steps=1)


def test_any_network_is_saved_with_its_constructors_settings(tmp_path):
    network, batch = Tiny(KUHN, 3, gain=5.0), make_batch("kuhn_poker", 8, seed=0)
    observations = torch.tensor(batch.reset().observation)
    bot = agents.load(kit.save_bot(network, tmp_path / "new/tiny.safetensors", KUHN), "kuhn_poker")
    expected = network({"observation": observations}).logits.softmax(1).detach().numpy()
    assert bot.policy(batch.views()) == pytest.approx(expected, abs=1e-6)


def test_saving_a_bot_replaces_nothing_but_a_bot(tmp_path):
    (tmp_path / "mine.safetensors").write_text("mine")
    for file in (tmp_path / "mine.safetensors", reinforce(tmp_path / "run", 1) / "trainer.safetensors"):
        before = file.read_bytes()
        with pytest.raises(InputError, match=file.name):
            kit.save_bot(Tiny(KUHN), file, KUHN)
        assert file.read_bytes() == before


def test_a_network_from_a_script_loads_there_and_by_the_scripts_name(tmp_path, monkeypatch):
    (tmp_path / "my_script.py").write_text(
        "from tatemae import agents, envs\n"
        "from tatemae.agents.networks import Mlp\n"
        "from tatemae.train import kit\n"
        "class Mine(Mlp): pass\n"
        "if __name__ == '__main__':\n"
        "    game = envs.make_game('kuhn_poker')\n"
        "    file = kit.save_bot(Mine(game, 4), 'mine.safetensors', game)\n"
        "    assert type(agents.load(file, 'kuhn_poker').network) is Mine\n"
    )
    subprocess.run([sys.executable, "my_script.py"], cwd=tmp_path, check=True)
    monkeypatch.chdir(tmp_path)
    assert match("kuhn_poker", "mine.safetensors@my_script", "random", games=4).games == 4


@pytest.mark.parametrize("example", ["nfsp.py", "clone_and_tune.py"])
def test_an_example_is_short_and_uses_nothing_private(example):
    text = (EXAMPLES / example).read_text(encoding="utf-8")
    nodes = list(ast.walk(ast.parse(text)))
    names = [getattr(node, field, None) or "" for node in nodes for field in ("module", "attr")]
    names += [node.name for node in nodes if isinstance(node, ast.alias)]
    assert len(text.splitlines()) < 150
    assert not [name for name in names if any(part.startswith("_") for part in name.split("."))]


def run_example(name, folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "argv", [name])
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")


def test_nfsp_nears_the_equilibrium_of_kuhn_poker(tmp_path, monkeypatch):
    run_example("nfsp.py", tmp_path, monkeypatch)
    assert exploitability_of("runs/nfsp-kuhn_poker") < 0.12  # uniform play has 0.46


def test_a_clone_beats_random_and_tuning_improves_it(tmp_path, monkeypatch):
    run_example("clone_and_tune.py", tmp_path, monkeypatch)
    clone, tuned = "runs/cloning/clone.safetensors", "runs/cloning/tuned"
    assert match("sasanqua", clone, "random", players=2, games=1000, seed=1).interval[0] > 0.6
    assert match("sasanqua", tuned, clone, players=2, games=2000, seed=1).interval[0] > 0.5
