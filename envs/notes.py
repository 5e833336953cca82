"""Warnings that change what a result means. Any layer raises them, and the result in the making keeps them.

@collecting()
def measure(bot):
    ...  # somewhere below: note("this bot was trained on other rules")
    return Result(..., warnings=noted())
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_open: ContextVar[tuple[list[str], ...]] = ContextVar("notes", default=())


class KeptWarning(UserWarning):
    """A warning that a result also holds, so that whatever shows the result need not repeat it."""


def note(text: str) -> None:
    """Warn, and add the sentence to every result that this thread is making. Each keeps it once."""
    collections = _open.get()
    is_new = not collections or text not in collections[0]
    for notes in collections:
        if text not in notes:
            notes.append(text)
    if is_new:
        warnings.warn(text, KeptWarning if collections else UserWarning, stacklevel=2)


@contextmanager
def collecting() -> Iterator[list[str]]:
    """Gather the notes of a block, or of a function that it decorates. Blocks around it get them too."""
    notes: list[str] = []
    token = _open.set((*_open.get(), notes))
    try:
        yield notes
    finally:
        _open.reset(token)


def noted() -> tuple[str, ...]:
    """The notes so far in the innermost block that is collecting them."""
    return tuple(_open.get()[-1])
