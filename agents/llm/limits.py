"""What holds calls back: a server's capacity, and the user's budget."""

import math
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass

from tatemae.agents.costs import StopRun, show_status

MOST_IN_FLIGHT = 32  # unless the user gives a number


class Gate:
    """Lets calls through to one model in turn: `size` at once, or else as many as it answers in good time."""

    def __init__(self, size: int | None) -> None:
        self._fixed, self.size, self.busy = size is not None, size or 1, 0
        self._waiting: deque[object] = deque()
        self._changed = threading.Condition()

    def __enter__(self) -> None:
        with self._changed:
            self._waiting.append(turn := object())
            self._changed.wait_for(lambda: self._waiting[0] is turn and self.busy < self.size)
            self._waiting.popleft()
            self.busy += 1
            self._changed.notify_all()

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self.busy -= 1
            self._changed.notify_all()

    def adapt(self, calls: int, share: float) -> None:
        """A call that was one of so many in flight took that share of its timeout.

        At worst the server took them one at a time. The gate opens, a place at a time, to as many as would
        then fit in half the timeout.
        """
        if not self._fixed:
            with self._changed:
                self.size = min(math.ceil(calls / max(2 * share, 1e-9)), self.size + 1, MOST_IN_FLIGHT)


@dataclass
class Spending:
    """What language models have cost so far."""

    calls: int = 0  # those that were sent, whether or not they were answered
    tokens: int = 0  # in their prompts, thinking and replies. They are estimated for a call that timed out
    stored: int = 0  # calls that a stored reply made unnecessary


@dataclass
class Charge:
    """A call's tokens. Until its response counts them, they are what it is likely to cost."""

    prompt: int
    reply: int | None = None  # as long as the model's longest, unless it has given none yet

    @property
    def tokens(self) -> int:
        return self.prompt + (self.reply or 0)


class Budget:
    """The most calls and tokens that may be spent, if there is a most."""

    def __init__(self, calls: int | None, tokens: int | None) -> None:
        self._calls, self._tokens = (math.inf if most is None else most for most in (calls, tokens))
        self.spent = Spending()
        self.expected: dict[str, int] = {}  # each bot's likely calls
        self._longest: dict[str, int] = {}  # the tokens in each bot's longest reply
        self._in_flight: list[float] = []  # the tokens that each call may cost
        self._changed = threading.Condition()

    @contextmanager
    def calling(self, bot: str, prompt: int, stopped: threading.Event) -> Iterator[Charge]:
        """Pay for a call with so many tokens of prompt, once there is room for it beside those in flight."""

        def likely() -> float:
            return prompt + self._longest.get(bot, math.inf)

        def fits(tokens: float) -> bool:
            return self.spent.tokens + sum(self._in_flight) + tokens <= self._tokens

        with self._changed:
            self._changed.wait_for(lambda: fits(likely()) or not self._in_flight)
            charge = Charge(prompt, self._longest.get(bot))
            if stopped.is_set():
                raise CancelledError
            if self.spent.calls >= self._calls:
                raise _spent(f"{self._calls:,} calls")
            if not fits(charge.tokens):
                raise _spent(f"{self._tokens:,} tokens")
            self.spent.calls += 1
            self._in_flight.append(held := likely())
        try:
            yield charge
        finally:
            with self._changed:
                self._in_flight.remove(held)
                self.spent.tokens += charge.tokens
                if charge.reply:
                    self._longest[bot] = max(charge.reply, self._longest.get(bot, 0))
                self._changed.notify_all()
            self._show()

    def count_stored(self) -> None:
        with self._changed:
            self.spent.stored += 1
        self._show()

    def _show(self) -> None:
        done, expected = self.spent.calls + self.spent.stored, sum(self.expected.values())
        total = f" of about {expected:,}" if done <= expected else ""
        show_status(f"{done:,}{total} calls, {self.spent.tokens:,} tokens spent")


def _spent(budget: str) -> StopRun:
    return StopRun(f"the budget of {budget} is spent. The same command goes on from here, with as much again")
