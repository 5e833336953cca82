"""The bots that a run keeps on its way, the callback's, and networks in memory as bots."""

import gymnasium
import pytest
import torch

from tatemae import agents, envs
from tatemae.agents.networks import Mlp
from tatemae.agents.networks.checkpoint import kept_checkpoints, read_tensors
from tatemae.envs import InputError
from tatemae.eval import exploitability, match
from tatemae.eval.analysis import analyze
from tatemae.train import exploit, kit, loop, train
from tatemae.train.budget import Budget
from tests.train.helper import preset, weights

KUHN = envs.make_game("kuhn_poker")


class Forgetful(Mlp):
    """It draws from torch's generator as it trains."""

    def forward(self, features):
        dropped = torch.nn.functional.dropout(features["observation"], 0.3, self.training)
        return super().forward(features | {"observation": dropped})


def kept_by(folder, budget, progress):
    def update(_):
        progress.steps += 15_000
        return {}

    kept = loop.Checkpoints(folder, lambda path: path.touch())
    loop.spend(budget, progress, update, lambda: None, lambda _: None, checkpoints=kept)
    return list(kept_checkpoints(folder))


def test_about_twenty_are_kept_and_half_of_them_in_the_first_twentieth(tmp_path):
    steps = kept_by(tmp_path, Budget(10_000_000, None), loop.Progress())
    assert len(steps) == 21 and steps[:3] == [0, 15_000, 30_000] and steps[-1] == 10_005_000
    assert steps[10] < 500_000


def test_a_budget_in_minutes_and_an_extension_keep_the_same_steps(tmp_path, monkeypatch):
    whole = kept_by(tmp_path, Budget(3_000_000, None), loop.Progress())
    (timed := tmp_path / "timed").mkdir()
    progress = loop.Progress()
    monkeypatch.setattr(loop.time, "monotonic", lambda: progress.steps / 10_000)
    first = kept_by(timed, Budget(None, 1), progress)
    assert first == [*(step for step in whole if step < 600_000), 600_000]
    assert kept_by(timed, Budget(3_000_000, None), progress) == sorted([*whole, 600_000])


def test_resuming_drops_those_of_the_training_that_was_lost_and_no_other_file(tmp_path):
    kept_by(tmp_path, Budget(300_000, None), loop.Progress())
    (mine := tmp_path / "checkpoints/999999 best.safetensors").touch()
    assert kept_by(tmp_path, Budget(31_000, None), loop.Progress(30_000)) == [0, 15_000, 30_000, 45_000]
    assert mine.exists()


def test_keeping_and_watching_leave_the_run_as_it_was(tmp_path, monkeypatch):
    config, seen = preset(network={"kind": f"{__name__}:Forgetful"}), {}

    def watch(bot, figures):
        seen[figures["steps"]] = bot, match("kuhn_poker", bot, "random", games=20), torch.rand(3)

    folder = train("kuhn_poker", tmp_path / "watched", config=config, steps=300, callback=watch)
    monkeypatch.setattr(loop.Checkpoints, "keep", lambda *_: None)
    plain = train("kuhn_poker", tmp_path / "plain", config=config, steps=300)
    assert weights(folder / "trainer.safetensors") == weights(plain / "trainer.safetensors")

    kept = kept_checkpoints(folder)
    assert len(kept) > 4 and kept[max(kept)].read_bytes() == (folder / "bot.safetensors").read_bytes()
    for steps, file in list(kept.items())[1:]:
        bot, then, _ = seen[steps]
        assert read_tensors(file)[1]["steps"] == steps
        assert {name: each.tolist() for name, each in bot.network.state_dict().items()} == weights(file)
        assert match("kuhn_poker", file, "random", games=20).win_share == then.win_share


@pytest.mark.slow
def test_a_run_on_workers_keeps_and_shows_their_weights(tmp_path):
    seen = {}

    def watch(bot, figures):
        seen[figures["steps"]] = {name: each.tolist() for name, each in bot.network.state_dict().items()}

    train("kuhn_poker", tmp_path, config=preset(), steps=150, workers=2, callback=watch)
    kept = {steps: weights(file) for steps, file in kept_checkpoints(tmp_path).items()}
    assert len({str(each) for each in kept.values()}) == len(kept) > 3
    assert all(kept[steps] == seen[steps] for steps in kept if steps)


def test_an_own_algorithm_keeps_them_too(tmp_path):
    network, seen = Mlp(KUHN), []

    def update(*_):
        network.policy.bias.data += 1
        return {"steps": 10}

    kit.run(update, tmp_path, game=KUHN, bot=network, steps=30, callback=lambda bot, _: seen.append(bot))
    biases = [weights(file)["policy.bias"] for file in kept_checkpoints(tmp_path).values()]
    assert [round(each[0] - biases[0][0]) for each in biases] == [0, 1, 2, 3]
    assert [bot.network.policy.bias.tolist() for bot in seen] == biases[1:]


def test_an_sb3_run_keeps_its_models(tmp_path):
    (config := tmp_path / "tiny.toml").write_text("games = 8\nrollout = 4\nminibatch = 16")
    seen, run = [], tmp_path / "run"
    train("kuhn_poker", run, algo="sb3", config=config, steps=96, callback=lambda bot, _: seen.append(bot))
    assert [file.name for file in kept_checkpoints(run).values()] == ["32.zip", "64.zip", "96.zip"]
    found = [exploitability("kuhn_poker", each) for each in (*seen, *kept_checkpoints(run).values())]
    assert found[:3] == found[3:] and found[0] != found[2]


def test_a_network_plays_as_its_file_does_and_follows_its_training(tmp_path):
    torch.manual_seed(0)
    network = Forgetful(KUHN)
    bot = agents.load(network, "kuhn_poker")
    torch.nn.init.normal_(network.policy.weight)
    file = kit.save_bot(network, tmp_path / "bot.safetensors", KUHN)
    uses = (
        lambda each: exploitability("kuhn_poker", each),
        lambda each: match("kuhn_poker", each, "random", games=200).win_share,
        lambda each: analyze("kuhn_poker", {"it": each}, games=30)["it"].measures,
        lambda each: exploit("kuhn_poker", each, attack="read", games=50).win_share,
    )
    for use in uses:
        assert use(network) == use(file)
    assert uses[0](bot) == uses[0](file) and network.training


def test_a_network_is_refused_in_a_game_that_it_was_not_made_for():
    with pytest.raises(InputError, match="is for kuhn_poker"):
        match("leduc_poker", Mlp(KUHN), "random", games=2)
    with pytest.raises(InputError, match="2 players"):
        match("kuhn_poker", Mlp(KUHN), "random", games=3, players=3)


def test_a_network_is_an_opponent_in_gymnasium():
    network = Mlp(KUHN)
    network.policy.bias.data = torch.tensor([50.0, -50.0])  # it always folds
    env = gymnasium.make("tatemae/KuhnPoker-v0", opponents=network, reward="score")
    for seed in range(8):
        env.reset(seed=seed)
        assert env.step(1)[1:3] == (1, True)


def test_a_network_is_a_language_models_fallback():
    network = Mlp(KUHN)
    network.policy.bias.data = torch.tensor([-50.0, 50.0])
    mute = agents.TextBot(lambda _: "", max_retries=0, fallback=network)
    (env := envs.make_env("kuhn_poker")).reset(seed=0)
    assert mute.choose(env.unwrapped.view(env.agent_selection)) == 1
