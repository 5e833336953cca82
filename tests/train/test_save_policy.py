"""Another library's policy as a bot."""

import json

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from tatemae import agents
from tatemae.agents.networks.checkpoint import read_tensors, write_tensors
from tatemae.agents.networks.plain_policy import ACTIVATIONS
from tatemae.envs import InputError, encode, make_batch, make_game
from tatemae.eval import benchmark, match
from tatemae.train import kit, train
from tests.envs.helpers import DATA
from tests.train.helper import preset

GAME = make_game("sasanqua", players=2)
INPUTS, ACTIONS = GAME.layout.size, GAME.actions
STORED = DATA / "policy-1"


def first_views(game="sasanqua"):
    batch = make_batch(game, 16, players=2, seed=0)
    batch.reset()
    return batch.views()


def legal_scores(policy, views):
    with torch.no_grad():
        scores = policy.eval()(torch.from_numpy(encode(views)))
    return scores.masked_fill(torch.from_numpy(views.action_mask) == 0, -torch.inf)


class Backwards(nn.Module):
    """It calls its layers out of order, one of them twice, and its critic never."""

    def __init__(self, between=None):
        super().__init__()
        self.last, self.critic, self.tanh = nn.Linear(8, ACTIONS), nn.Linear(8, 1), nn.Tanh()
        self.second, self.first, self.between = nn.Linear(8, 8), nn.Linear(INPUTS, 8), between

    def forward(self, observation):
        hidden = self.tanh(self.second(self.tanh(self.first(observation))))
        return self.last(self.between(hidden) if self.between else hidden)


@settings(max_examples=15)
@given(
    hidden=st.lists(
        st.tuples(st.integers(2, 9), st.booleans(), st.sampled_from([*ACTIVATIONS, "LayerNorm", "Dropout"])),
        max_size=3,
    )
)
def test_any_chain_of_layers_plays_as_it_did(hidden, tmp_path_factory):
    torch.manual_seed(0)
    policy, inputs, views = nn.Sequential(nn.Flatten()), INPUTS, first_views()
    for width, bias, name in hidden:
        after = nn.LayerNorm(width) if name == "LayerNorm" else getattr(nn, name)()
        policy.extend([nn.Linear(inputs, width, bias), after])
        inputs = width
    policy.append(nn.Linear(inputs, ACTIONS))
    bot = agents.load(
        kit.save_policy(policy, tmp_path_factory.mktemp("bot") / "a.safetensors", GAME), GAME.id
    )
    assert bot.policy(views) == pytest.approx(legal_scores(policy, views).softmax(1).numpy(), abs=1e-5)


def test_a_greedy_bot_takes_its_best_legal_action_and_the_original_is_untouched(tmp_path):
    torch.manual_seed(0)
    policy, views = Backwards().double(), first_views()
    generator = torch.get_rng_state()
    bot = agents.load(kit.save_policy(policy, tmp_path / "q.safetensors", GAME, greedy=True), GAME.id)
    assert policy.training and policy.last.weight.dtype == torch.float64 and not policy.last._forward_hooks
    assert torch.equal(generator, torch.get_rng_state())
    best = legal_scores(policy.float(), views).argmax(1).numpy()
    assert np.array_equal(bot.policy(views), np.eye(ACTIONS)[best])
    assert [bot.choose(view) for view in views] == list(best)
    assert np.array_equal(bot.policy(views[0]), np.eye(ACTIONS)[best[0]])


def diverged():
    layer = nn.Linear(INPUTS, ACTIONS)
    nn.init.constant_(layer.bias, torch.nan)
    return layer


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: torch.tanh, "must be a torch.nn.Module"),
        (lambda: nn.Linear(3, ACTIONS), rf"tensor \[games, {INPUTS}\].*fails with RuntimeError"),
        (lambda: nn.Linear(INPUTS, 3), r"gives \[32, 3\]"),
        (lambda: nn.GRU(INPUTS, ACTIONS), "gives a tuple"),
        (lambda: nn.Sequential(Backwards(), nn.Softmax(1)), "has a Softmax"),
        (lambda: Backwards(torch.relu), "call an activation as a function"),
        (lambda: Backwards(nn.LeakyReLU(0.5)), "default settings"),
        (lambda: nn.Sequential(Backwards(), Twice(), nn.Linear(2 * ACTIONS, ACTIONS)), "Twice"),
        (lambda: nn.Sequential(Backwards(), *[nn.Tanh()] * 100), "up to 100 layers"),
        (diverged, "diverged"),
    ],
)
def test_a_policy_that_cannot_be_copied_is_refused_and_nothing_is_written(make, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        kit.save_policy(make(), tmp_path / "runs/a.safetensors", GAME)
    assert not list(tmp_path.iterdir())


class Twice(nn.Module):
    def forward(self, scores):
        return scores.repeat(1, 2)


def test_it_claims_no_values_and_plays_only_the_table_that_it_learnt(tmp_path):
    file = kit.save_policy(Backwards(), tmp_path / "a.safetensors", GAME)
    assert not hasattr(agents.load(file, GAME.id), "values")
    with pytest.raises(InputError, match="is for 2 players, not 3"):
        match(GAME.id, file, "random", players=3, games=3)
    result = benchmark(file, games=2, version=1)
    assert len(result.matches) == 3 and "sit_near_you" in result.skipped
    with pytest.raises(InputError, match="no network to start from"):
        train(GAME.id, players=2, config=preset(start=str(file)), steps=1, out=tmp_path / "run")


def test_a_stored_policy_gives_its_stored_answers():
    policy = agents.load(STORED / "bot.safetensors", "kuhn_poker").policy(first_views("kuhn_poker"))
    assert policy == pytest.approx(np.array(json.loads((STORED / "answers.json").read_text())), abs=1e-5)


@pytest.mark.parametrize(
    ("layers", "cause"),
    [("4 Zen 2", "Zen"), ("0 2", "layer"), ("4", "has 4 outputs"), ("99999 99999 2", "100,000,000 weights")],
)
def test_a_file_with_impossible_layers_is_refused(layers, cause, tmp_path):
    tensors, header = read_tensors(STORED / "bot.safetensors")
    header["network"]["settings"]["layers"] = layers
    write_tensors(tmp_path / "other.safetensors", tensors, header)
    with pytest.raises(InputError, match=f"other.safetensors: .*{cause}"):
        agents.load(tmp_path / "other.safetensors", "kuhn_poker")
