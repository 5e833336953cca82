"""What all the language models of a run share: their file, the budget, the limits and the stored replies."""

import multiprocessing
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import platformdirs

from tatemae.agents.hooks import StopRun, show_status
from tatemae.agents.llm.models import MAX_IN_FLIGHT, ModelSettings, ModelsSource, load_models
from tatemae.agents.llm.store import STORE_FILE, Store
from tatemae.agents.llm.transcripts import Reply
from tatemae.envs.errors import InputError, whole_number

MODELS_VARIABLE, REPLIES_VARIABLE = "TATEMAE_MODELS", "TATEMAE_REPLIES"
_HELD_VARIABLE = "_TATEMAE_SESSION"  # tells a worker process that its parent has settings which it lacks


@dataclass
class Spending:
    """What language models have cost so far."""

    calls: int = 0  # those that an endpoint answered
    tokens: int = 0  # in their prompts and replies
    stored: int = 0  # calls that a stored reply made unnecessary


class Session:
    """Its arguments are those of `language_models`."""

    def __init__(
        self,
        models: ModelsSource | None = None,
        in_flight: int | None = None,
        budget_calls: int | None = None,
        budget_tokens: int | None = None,
        beliefs: bool = False,
        replies: str | os.PathLike[str] | None = None,
    ) -> None:
        self._source = models if models is not None else os.environ.get(MODELS_VARIABLE) or None
        self._models = None if models is None else load_models(models)
        self.in_flight = _number("in_flight", in_flight, 1, MAX_IN_FLIGHT)
        self.budget_calls = _number("the budget of calls", budget_calls, 0, 10**15)
        self.budget_tokens = _number("the budget of tokens", budget_tokens, 0, 10**15)
        self.beliefs, self.spent = beliefs, Spending()
        self.expected: dict[int, int] = {}  # each bot's likely calls, by its id
        self._replies = replies or os.environ.get(REPLIES_VARIABLE)
        self._promised = Spending()  # calls that are in flight
        self._lock = threading.Lock()
        self._stores: dict[Path, Store] = {}
        self._gates: dict[tuple[str, str], threading.Semaphore] = {}

    @property
    def models(self) -> dict[str, ModelSettings]:
        """A file that only the environment names is read when it is needed, and not by every command."""
        if self._models is None:
            self._models = {} if self._source is None else load_models(self._source)
        return self._models

    def store(self, folder: Path | None) -> tuple[Store, bool]:
        """Where replies go, given a run's own folder; and whether other runs keep theirs there too."""
        usual = (folder or Path(platformdirs.user_data_dir("tatemae"))) / STORE_FILE
        file = Path(self._replies or usual).absolute()
        with self._lock:
            return self._stores.setdefault(file, Store(file)), bool(self._replies or not folder)

    def gate(self, endpoint: str, model: str, size: int) -> threading.Semaphore:
        """The limit on calls in flight, which all bots of one model share."""
        with self._lock:
            return self._gates.setdefault((endpoint, model), threading.Semaphore(size))

    @contextmanager
    def calling(self, tokens: int) -> Iterator[None]:
        """Hold a place in the budget for a call whose prompt has about so many tokens."""
        with self._lock:
            for unit, budget, needed in (
                ("calls", self.budget_calls, self.spent.calls + self._promised.calls + 1),
                ("tokens", self.budget_tokens, self.spent.tokens + self._promised.tokens + tokens),
            ):
                if budget is not None and needed > budget:
                    raise StopRun(
                        f"the budget of {budget:,} {unit} is spent. The replies so far are stored, so the "
                        "same command goes on from here, with as much again"
                    )
            self._promise(1, tokens)
        try:
            yield
        finally:
            with self._lock:
                self._promise(-1, -tokens)

    def _promise(self, calls: int, tokens: int) -> None:
        self._promised.calls += calls
        self._promised.tokens += tokens

    def count(self, reply: Reply, *, stored: bool) -> None:
        with self._lock:
            self.spent.stored += stored
            self.spent.calls += not stored
            self.spent.tokens += (reply.prompt_tokens + reply.reply_tokens) * (not stored)
            done, tokens = self.spent.calls + self.spent.stored, self.spent.tokens
        expected = sum(self.expected.values())
        total = f" of about {expected:,}" * (done <= expected)
        show_status(f"{done:,}{total} calls, {tokens:,} tokens spent")

    def close(self) -> None:
        for store in self._stores.values():
            store.close()


def _number(what: str, value: int | None, low: int, high: int) -> int | None:
    return None if value is None else whole_number(what, value, low, high)


_open: list[Session] = []


def current() -> Session:
    """The innermost `language_models`, or else the settings that the environment gives."""
    if _open:
        return _open[-1]
    if os.environ.get(_HELD_VARIABLE) and multiprocessing.parent_process():
        raise InputError("a language model's file and budget hold in one process only: use one worker")
    return _from_environment(os.environ.get(MODELS_VARIABLE), os.environ.get(REPLIES_VARIABLE))


@cache
def _from_environment(*variables: str | None) -> Session:
    return Session()


@contextmanager
def language_models(
    models: ModelsSource | None = None,
    *,
    in_flight: int | None = None,
    budget_calls: int | None = None,
    budget_tokens: int | None = None,
    beliefs: bool = False,
    replies: str | os.PathLike[str] | None = None,
) -> Iterator[Spending]:
    """Settings for the `llm:` bots that are loaded inside the block. It yields what they have spent.

    Args:
        models: A TOML file of models, or a mapping with the same contents.
        in_flight: The most calls to one model at once, in place of each model's own setting.
        budget_calls: The run stops rather than make more calls than this. Stored replies are free.
        budget_tokens: The same for tokens. The replies to calls that are in flight may pass it.
        beliefs: Whether every model also states its beliefs, which `analyze` scores.
        replies: The file that replies are stored in, in place of the run's folder or the user's data folder.
    """
    session = Session(models, in_flight, budget_calls, budget_tokens, beliefs, replies)
    held = any(each is not None for each in (models, budget_calls, budget_tokens))
    held = held and _HELD_VARIABLE not in os.environ
    _open.append(session)
    if held:
        os.environ[_HELD_VARIABLE] = "1"
    try:
        yield session.spent
    finally:
        if held:
            del os.environ[_HELD_VARIABLE]
        _open.remove(session)
        session.close()
