"""What the language models of a command share: their file, the budget and the limits on calls in flight."""

import multiprocessing
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from tatemae.agents.llm.limits import Budget, Gate, Spending
from tatemae.agents.llm.models import MAX_IN_FLIGHT, ModelSettings, ModelsSource, load_models
from tatemae.envs.errors import InputError, whole_number

MODELS_VARIABLE, REPLIES_VARIABLE = "TATEMAE_MODELS", "TATEMAE_REPLIES"
_HELD_VARIABLE = "_TATEMAE_SESSION"  # tells a worker process that its parent has settings which it lacks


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
        self.budget = Budget(
            _number("the budget of calls", budget_calls, 0, 10**15),
            _number("the budget of tokens", budget_tokens, 0, 10**15),
        )
        self.beliefs = beliefs
        replies = replies or os.environ.get(REPLIES_VARIABLE)
        self.replies = Path(replies).absolute() if replies else None
        self._gates: dict[tuple[str, str | None, int | None], Gate] = {}

    @property
    def models(self) -> dict[str, ModelSettings]:
        """A file that only the environment names is read when it is needed, and not by every command."""
        if self._models is None:
            self._models = {} if self._source is None else load_models(self._source)
        return self._models

    def gate(self, endpoint: str, settings: ModelSettings) -> Gate:
        """The limit on calls in flight, which all bots of one model share."""
        size = self.in_flight or settings.in_flight
        return self._gates.setdefault((endpoint, settings.model, size), Gate(size))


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
        in_flight: The calls to one model at once, in place of each model's own setting.
        budget_calls: The run stops rather than send more calls than this, failed ones included.
        budget_tokens: The same for tokens. Each reply is expected to be as long as the longest so far.
        beliefs: Whether every model also states its beliefs, which `analyze` scores.
        replies: A file that keeps the replies of runs with no folder. Each serves only its own run.
    """
    session = Session(models, in_flight, budget_calls, budget_tokens, beliefs, replies)
    held = any(each is not None for each in (models, budget_calls, budget_tokens))
    held = held and _HELD_VARIABLE not in os.environ
    _open.append(session)
    if held:
        os.environ[_HELD_VARIABLE] = "1"
    try:
        yield session.budget.spent
    finally:
        if held:
            del os.environ[_HELD_VARIABLE]
        _open.remove(session)
