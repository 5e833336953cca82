"""Fine-tune a chat model with TRL on a file from `tatemae export`: by SFT, or by GRPO if it has values.

    python scripts/fine_tune.py HuggingFaceTB/SmolLM2-135M-Instruct sft.jsonl runs/sft
    python scripts/fine_tune.py runs/sft rewards.jsonl runs/grpo

The defaults suit a tiny model on a CPU. The same command resumes from the last checkpoint.
"""

import argparse
from pathlib import Path

import torch
from datasets import load_dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.trainer_utils import get_last_checkpoint
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from tatemae.train.llm import format_reward, regret_reward


def load(name, layers):
    """The model in bfloat16, but for its top layers. They alone learn, and small steps need float32."""
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16, use_safetensors=True)
    model.requires_grad_(False)
    model.base_model.layers[-layers:].float().requires_grad_(True)
    score_only_replies(model)
    return model, AutoTokenizer.from_pretrained(name)


def score_only_replies(model):
    """On a CPU, TRL works out logits for the prompt too, which doubles the time. These hooks cut it off."""
    start = 0

    def cut_labels(module, args, kwargs):
        nonlocal start
        start = 0
        if (labels := kwargs.get("labels")) is not None:
            start = int((labels != -100).any(0).nonzero()[0]) - 1  # the token before predicts the first
            kwargs["labels"] = labels[:, start:]

    def cut_states(module, args, output):
        output.last_hidden_state = output.last_hidden_state[:, start:]

    model.register_forward_pre_hook(cut_labels, with_kwargs=True)
    model.base_model.register_forward_hook(cut_states)


def sft_trainer(model, tokenizer, rows, options, settings):
    # In two parts, so that the loss counts only the reply.
    pairs = rows.map(
        lambda row: {"prompt": row["messages"][:1], "completion": row["messages"][1:]},
        remove_columns=rows.column_names,
    )
    config = SFTConfig(
        per_device_train_batch_size=options.prompts,
        train_sampling_strategy="group_by_length",  # so that little time goes on padding
        learning_rate=options.rate or 5e-4,
        max_length=None,
        **settings,
    )
    return SFTTrainer(model, config, train_dataset=pairs, processing_class=tokenizer)


def grpo_trainer(model, tokenizer, rows, options, settings):
    config = GRPOConfig(
        num_generations=options.group,
        per_device_train_batch_size=options.group,
        gradient_accumulation_steps=options.prompts,
        learning_rate=options.rate or 5e-5,
        max_completion_length=16,
        reward_weights=[
            1.0,
            0.0,
        ],  # regret already punishes an unreadable reply, so the second is only logged
        scale_rewards=options.scale,
        **settings,
    )
    rewards = [regret_reward, format_reward]
    return GRPOTrainer(model, rewards, config, train_dataset=rows, processing_class=tokenizer)


def main(arguments=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", help="a name on the Hugging Face Hub, or a folder")
    parser.add_argument("file", help="an export of either kind")
    parser.add_argument("out", type=Path, help="a folder for the model, which is then the bot hf:OUT")
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--prompts", type=int, default=8, help="in each step")
    parser.add_argument("--group", type=int, default=4, help="replies to each prompt, in GRPO")
    parser.add_argument(
        "--scale", default="group", help='"none" keeps a near tie from counting like a blunder'
    )
    parser.add_argument("--layers", type=int, default=8, help="how many of the top layers learn")
    parser.add_argument("--rate", type=float, help="the learning rate: 5e-4 for SFT, and 5e-5 for GRPO")
    parser.add_argument("--longest", type=int, help="leave out prompts of more characters, to save time")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)

    rows = load_dataset("json", data_files=options.file, split="train")
    chat, make = ("prompt", grpo_trainer) if "values" in rows.column_names else ("messages", sft_trainer)
    if options.longest:
        rows = rows.filter(lambda row: len(row[chat][0]["content"]) <= options.longest)
    settings = {
        "output_dir": str(options.out),
        "max_steps": options.steps,
        "warmup_steps": options.steps // 20,
        "seed": options.seed,
        "use_cpu": not torch.cuda.is_available(),
        "bf16": True,
        "activation_checkpointing": False,
        "logging_steps": max(options.steps // 20, 1),
        "save_steps": 50,
        "save_total_limit": 1,
        "report_to": "none",
    }
    trainer = make(*load(options.model, options.layers), rows, options, settings)
    trainer.train(resume_from_checkpoint=get_last_checkpoint(options.out))
    trainer.save_model()
    return trainer


if __name__ == "__main__":
    main()
