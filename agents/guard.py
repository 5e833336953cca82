"""A guard on the time and the errors of users' bots: a fault forfeits a game, and does not end the run."""

import random
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from numbers import Real
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numba.core import event

from tatemae.agents.bot import Bot, abilities
from tatemae.agents.costs import StopRun
from tatemae.agents.interrupts import alarm
from tatemae.envs.engine.state import NONE, Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import IllegalMove, InputError, printable

MAX_TIME_LIMIT = 86_400
MAX_TRACEBACK = 20_000

Cause = Literal["error", "illegal", "time"]
Answer = TypeVar("Answer")


class Fault(NamedTuple):
    cause: Cause
    traceback: str


class Overtime(BaseException):
    """Raised inside a bot that is out of time. A bot's `except Exception` does not catch it."""


def check_time_limit(seconds: Any) -> None:
    if seconds is not None and not (isinstance(seconds, Real) and 0 < float(seconds) <= MAX_TIME_LIMIT):
        raise InputError(
            f"the time limit must be above 0 and at most {MAX_TIME_LIMIT:,} seconds, not {seconds!r}"
        )


def ask(bot: Bot, views: Views, keys: Array, time_limit: float | None) -> tuple[Array, dict[int, Fault]]:
    """A bot's actions, and the fault for each row in which it gave none."""
    can = abilities(bot)
    time_limit = None if can.slow else time_limit
    if can.batched:
        # It gets copies, so that if it fails it can be asked about each view, to find the games at fault.
        copies = views.select(np.arange(len(views)))
        answers = _attempt(partial(bot._checked_choices, copies, keys.copy()), len(views), time_limit)
        if not isinstance(answers, Fault):
            return answers, {}
    actions, faults = [], {}
    for row, call in enumerate(bot._one_by_one(views, keys)):
        if isinstance(answer := _attempt(call, 1, time_limit), Fault):
            faults[row], answer = answer, NONE
        actions.append(answer)
    return np.array(actions, np.int64), faults


def consult(bot: Any, method: str, views: Views, *, name: str, time_limit: float | None = None) -> Array:
    """What `beliefs`, `policy` or `values` gives for the views, as float32. A fault is a one-line error.

    The time limit is for each view. `name` is what the error calls the bot.
    """
    time_limit = None if abilities(bot).slow else time_limit
    return tell(
        lambda: np.asarray(getattr(bot, method)(views), np.float32),
        f"{name}: {method}",
        time_limit,
        len(views),
    )


def tell(call: Callable[[], Answer], what: str, time_limit: float | None, views: int) -> Answer:
    """Call a bot where no game can be forfeited, so that a fault is a one-line error about `what`."""
    try:
        with _timed(time_limit, views):
            return call()
    except (KeyboardInterrupt, StopRun):
        raise
    except Overtime:
        raise InputError(
            f"{what} gave no answer within the time limit of {time_limit:g} seconds a view"
        ) from None
    except BaseException as error:
        raise InputError(f"{what} raised {printable(repr(error), 200)}") from error


def fault_of(error: BaseException) -> Fault:
    cause: Cause = (
        "time" if isinstance(error, Overtime) else "illegal" if isinstance(error, IllegalMove) else "error"
    )
    return Fault(cause, "".join(traceback.format_exception(error))[-MAX_TRACEBACK:])


def _attempt(call: Callable[[], Answer], views: int, time_limit: float | None) -> Answer | Fault:
    try:
        if time_limit is None:
            return call()
        with _timed(time_limit, views):
            return call()
    except (KeyboardInterrupt, StopRun):
        raise
    except BaseException as error:  # sys.exit and asyncio's CancelledError are not Exceptions
        return fault_of(error)


def _timed(time_limit: float | None, views: int) -> AbstractContextManager[None]:
    return nullcontext() if time_limit is None else _clock(time_limit * max(views, 1))


class _Deadline(event.Listener):
    """It starts afresh when numba has compiled a kernel on first use, which is not the bot's thinking."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._compiling = seconds, 0
        self._end = time.monotonic() + seconds

    def on_start(self, event: Any) -> None:
        self._compiling += 1

    def on_end(self, event: Any) -> None:
        self._end = time.monotonic() + self._seconds
        self._compiling = max(self._compiling - 1, 0)  # another thread may have begun before this clock

    def passed(self) -> bool:
        return not self._compiling and time.monotonic() > self._end


@contextmanager
def _clock(seconds: float) -> Iterator[None]:
    """Raise Overtime in a block that runs too long: at once in the main thread, otherwise at its end."""
    deadline, running = _Deadline(seconds), False

    def stop() -> None:
        if running:
            raise Overtime(f"no move within the time limit of {seconds:g} seconds")

    tick = min(max(seconds / 4, 0.001), 0.05)
    with event.install_listener("numba:compiler_lock", deadline), alarm(deadline.passed, stop, tick):
        try:
            running = True
            yield
            if deadline.passed():
                stop()
        finally:
            running = False


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Seed the global generators that hand-written bots draw from, and put them back afterwards."""
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        random.seed(seed)
        restore.callback(np.random.set_state, np.random.get_state())
        np.random.seed(seed % 2**32)
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(seed)
        yield
