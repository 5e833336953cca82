"""Keeps the names in one process's machine code unlike those in any other's.

A name holds the function's number and its record types' numbers, which numba counts from one in each
process. The linker takes two functions of one name for the same, so code that was cached by one
process could call a function that another had compiled for a record of a different shape.
"""

import itertools
import os
import secrets

from numba.core import bytecode


def keep_symbols_apart() -> None:
    """Number compiled functions from a random start, in this process and in each that it forks."""
    _renumber()
    if hasattr(os, "register_at_fork"):  # Windows has no fork
        os.register_at_fork(after_in_child=_renumber)


def _renumber() -> None:
    bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(62))
