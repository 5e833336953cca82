"""`hf:MODEL`: a model that transformers runs in this process. Its chances of each reply are its policy."""

import copy
from collections import Counter
from typing import Any

import numpy as np
import torch
from cachetools import LRUCache
from torch.nn.utils.rnn import pad_sequence

from tatemae.agents.bot import Abilities, Bot, checked_keys, draw_actions, one_or_many
from tatemae.agents.networks.bot import pick_device
from tatemae.envs import text
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import InputError, printable
from tatemae.envs.records.record_set import batched

STEMS_AT_ONCE = 16  # each needs a copy of the prompt's keys and values
PROMPTS_KEPT = 4096


class LocalBot(Bot):
    """It is given the compact prompt, and plays each legal move as often as it would reply `Move: ` and that.

    That is the model at temperature 1, asked again until its reply starts as just one of those does.
    """

    _abilities = Abilities(policy=True)

    def __init__(self, source: str, device: str) -> None:
        try:
            from transformers import AutoModelForCausalLM, AutoTokenizer
        except ImportError:
            raise InputError('an hf: bot needs transformers: pip install "tatemae[trl]"') from None
        try:
            # Naming a bot must never run its code, so pickles and a model's own modules are refused.
            model: Any = AutoModelForCausalLM.from_pretrained(
                source, use_safetensors=True, trust_remote_code=False
            )
            self._tokenizer: Any = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot load hf:{printable(source, 200)}: {printable(str(error), 400)}"
            ) from None
        if not self._tokenizer.chat_template:
            raise InputError(
                f"hf:{printable(source, 200)} has no chat template: name an instruction-tuned model"
            )
        self._model = model.to(pick_device(device)).eval()
        self._known: LRUCache[str, Array] = LRUCache(PROMPTS_KEPT)

    def choose_batch(self, views: Views, keys: Array) -> Array:
        actions = np.empty(len(views), np.int64)
        draw_actions(self.policy(views), checked_keys(views, keys), actions)
        return actions

    @one_or_many
    def policy(self, views: Views) -> Array:
        """`[views, actions]` probabilities."""
        policy = views.action_mask.astype(np.float32)
        for row in np.flatnonzero(policy.sum(1) > 1).tolist():
            view = views[row]
            if (prompt := text.prompt(view, compact=True)) not in self._known:
                replies = [f"Move: {move}" for move in view.legal_moves]
                self._known[prompt] = self._log_chances(prompt, replies).softmax(0).numpy()
            policy[row, view.legal_actions] = self._known[prompt]
        return policy

    @torch.inference_mode()
    def _log_chances(self, prompt: str, replies: list[str]) -> torch.Tensor:
        """`[replies]`, less the log chance of the tokens that all start with."""
        asked = {"role": "user", "content": prompt}
        chats = [[asked, {"role": "assistant", "content": each}] for each in replies]
        tokens: list[list[int]] = self._tokenizer.apply_chat_template(chats, return_dict=False)
        # The shared start is read once. Its last token is left over, as it predicts the first that differs.
        shared = next(at for at, column in enumerate(zip(*tokens, strict=False)) if len(set(column)) > 1) - 1
        device, rests = self._model.device, _telling([each[shared:] for each in tokens])
        start = self._model.base_model(torch.tensor([tokens[0][:shared]], device=device), use_cache=True)
        logs = {}
        for stems in batched(dict.fromkeys(rest[:-1] for rest in rests), STEMS_AT_ONCE):
            cache = copy.deepcopy(start.cache)
            cache.reorder_cache(torch.zeros(len(stems), dtype=torch.long, device=device))
            padded = pad_sequence([torch.tensor(stem, device=device) for stem in stems], batch_first=True)
            logits = self._model(padded, cache=cache).logits
            by_stem = dict(zip(stems, logits.float().log_softmax(2), strict=True))
            for rest in (rest for rest in rests if rest[:-1] in by_stem):
                logs[rest] = float(by_stem[rest[:-1]][range(len(rest) - 1), rest[1:]].sum())
        return torch.tensor([logs[rest] for rest in rests])


def _telling(replies: list[list[int]]) -> list[tuple[int, ...]]:
    """Each reply, up to the token that tells it from all the others."""
    starts = [[tuple(reply[: end + 1]) for end in range(len(reply))] for reply in replies]
    times = Counter(start for own in starts for start in own)
    return [next(start for start in own if times[start] == 1) for own in starts]
