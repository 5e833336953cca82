"""Fine-tuning language models: data sets, rewards for GRPO, and a measure on held-out positions."""

from tatemae.train.llm.exporting import ExportResult, export
from tatemae.train.llm.regrets import RegretResult, regret
from tatemae.train.llm.rewards import belief_reward, format_reward, leak_reward, regret_reward
from tatemae.train.llm.rows import view_of

__all__ = [
    "ExportResult",
    "RegretResult",
    "belief_reward",
    "export",
    "format_reward",
    "leak_reward",
    "regret",
    "regret_reward",
    "view_of",
]
