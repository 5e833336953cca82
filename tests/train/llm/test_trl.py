"""The recipe through TRL, and `hf:` bots, with a tiny model that is made here."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from tatemae import agents
from tatemae.envs import InputError, text
from tatemae.eval import exploitability
from tatemae.train import llm
from tests.envs.helpers import Table, random_positions

pytestmark = pytest.mark.slow

RECIPE = Path(__file__).parents[3] / "scripts" / "fine_tune.py"
TEMPLATE = (
    "{% for each in messages %}<{{ each.role }}>{{ each.content }}<end>\n{% endfor %}"
    "{% if add_generation_prompt %}<assistant>{% endif %}"
)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    folder, pieces = tmp_path_factory.mktemp("tiny"), ByteLevelBPETokenizer()
    prompt = text.prompt(random_positions(Table("kuhn_poker", 2), 0)[0].view(0), compact=True)
    corpus = [prompt, "Move: bet", "Move: pass", " jack queen king"]
    pieces.train_from_iterator(corpus, min_frequency=1, special_tokens=["<end>", "<user>", "<assistant>"])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=pieces._tokenizer, eos_token="<end>", pad_token="<end>", chat_template=TEMPLATE
    )
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=len(tokenizer), eos_token_id=0, bos_token_id=None, initializer_range=0.3, **sizes
    )
    LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def test_sft_and_then_two_steps_of_grpo(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    fine_tune, tuned = runpy.run_path(str(RECIPE))["main"], {}
    for kind, start, options in [
        ("sft", tiny, "--steps 80 --prompts 2 --rate 0.01"),
        ("rewards", tmp_path / "sft", "--steps 2 --rate 0.003"),
    ]:
        llm.export(
            "kuhn_poker", "random", kind=kind, games=40, reward="score", out=tmp_path / f"{kind}.jsonl"
        )
        tuned[kind] = fine_tune(
            [str(start), str(tmp_path / f"{kind}.jsonl"), str(tmp_path / kind), *options.split()]
        )
    steps = [each for each in tuned["rewards"].state.log_history if "grad_norm" in each]
    assert len(steps) == 2
    assert all(each["grad_norm"] > 0 for each in steps)
    assert any(each["rewards/format_reward/mean"] > 0 for each in steps)  # it has learnt that from SFT
    before, after = (exploitability("kuhn_poker", f"hf:{tmp_path / kind}", reward="score") for kind in tuned)
    assert before.value != after.value


def test_a_local_models_policy_is_its_chance_of_each_reply(tiny):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model, tokenizer = AutoModelForCausalLM.from_pretrained(tiny), AutoTokenizer.from_pretrained(tiny)
    position = random_positions(Table("sit_near_you", 6), 0)[0]
    view, logs = position.view(position.player), []
    for move in view.legal_moves:
        tokens = torch.tensor(
            [tokenizer.encode(f"<user>{text.prompt(view, compact=True)}<end>\n<assistant>Move: {move}")]
        )
        with torch.no_grad():
            logs.append(
                model(tokens).logits[0, :-1].log_softmax(1).gather(1, tokens[0, 1:, None]).double().sum()
            )
    policy = agents.load(f"hf:{tiny}", "sit_near_you").policy(view)
    assert len(logs) > 32
    assert np.allclose(np.log(policy[view.legal_actions]), torch.stack(logs).log_softmax(0), atol=0.01)


def test_a_model_that_is_only_a_pickle_is_refused(tiny, tmp_path):
    import torch

    (tmp_path / "config.json").write_bytes((tiny / "config.json").read_bytes())
    torch.save({}, tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"cannot load.*safetensors"):
        agents.load(f"hf:{tmp_path}", "kuhn_poker")
