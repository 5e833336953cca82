"""Kernels as plain Python, for NUMBA_DISABLE_JIT=1, with the arithmetic that they have when compiled.

numba widens a small integer to 64 bits as soon as it is used, and lets 64 bits wrap. numpy keeps int8
as int8, so `1 << seat` or `chips * 20` would overflow. So here, whatever a kernel reads from its
arguments is widened.
"""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

import numpy as np


def interpret(function: Callable[..., Any]) -> Any:
    """`function`, with its arguments widened. As on a compiled kernel, `py_func` is the original."""

    @wraps(function)
    def run(*arguments: Any, **keywords: Any) -> Any:
        with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
            widened = {name: _widen(value) for name, value in keywords.items()}
            return _plain(function(*map(_widen, arguments), **widened))

    vars(run)["py_func"] = function
    return run


class _WideArray(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        return _widen(np.ndarray.__getitem__(self, index))

    def __setitem__(self, index: Any, value: Any) -> None:
        np.ndarray.__setitem__(self, index, _plain(value))

    def __iter__(self) -> Iterator[Any]:
        return map(_widen, self.view(np.ndarray))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return _widen(array[()] if return_scalar else array)


class _WideRecord:
    def __init__(self, record: np.void) -> None:
        vars(self)["_record"] = record

    def __getitem__(self, field: str) -> Any:
        return _widen(np.void.__getitem__(self._record, field))

    def __setitem__(self, field: str, value: Any) -> None:
        self._record[field] = _plain(value)

    def __getattr__(self, field: str) -> Any:
        try:
            value = self[field]
        except ValueError:
            raise AttributeError(field) from None
        if type(value) is _WideArray:  # a view, so it stays true
            vars(self)[field] = value
        return value

    __setattr__ = __setitem__

    def __repr__(self) -> str:
        return repr(self._record)


_ALREADY_WIDE = {int, float, np.int64, np.float32, np.float64, _WideArray, _WideRecord}


def _widen(value: Any) -> Any:
    if type(value) in _ALREADY_WIDE:
        return value
    if isinstance(value, np.integer):
        return np.int64(value) if value.itemsize < 8 else value
    if isinstance(value, np.ndarray):
        return value.view(_WideArray)
    if isinstance(value, np.void):
        return _WideRecord(value)
    return tuple(map(_widen, value)) if type(value) is tuple else value


def _plain(value: Any) -> Any:
    if isinstance(value, _WideArray):
        return value.view(np.ndarray)
    if isinstance(value, _WideRecord):
        return value._record
    return tuple(map(_plain, value)) if type(value) is tuple else value
