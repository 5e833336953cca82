"""A hash of a bot that is given as an object, which is the same in every process."""

import hashlib
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from tatemae.agents.bot import Bot

_PLAIN = (type(None), bool, int, float, complex, str, bytes)
_SCRATCH = ("_seed", "_choices", "_game", "_checked")  # what loading or playing changes in a Bot


def object_hash(value: Any, above: tuple[int, ...] = ()) -> bytes:
    """It covers what a pickle would hold, less what varies there: addresses, sets' order and random ids."""
    digest = hashlib.sha256(type(value).__qualname__.encode())
    if isinstance(value, _PLAIN):
        digest.update(value if isinstance(value, bytes) else repr(value).encode())
    elif id(value) not in above:
        hashes = map(partial(object_hash, above=(*above, id(value))), _parts(value))
        digest.update(b"".join(sorted(hashes) if isinstance(value, set | frozenset | dict) else hashes))
    return digest.digest()


def _parts(value: Any) -> Iterator[Any]:
    torch = sys.modules.get("torch")
    if isinstance(value, list | tuple | set | frozenset):
        yield from value
    elif isinstance(value, Mapping):
        yield from value.items()
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield from (str(value.dtype), value.shape, value.tobytes())
    elif torch and isinstance(value, torch.Tensor):
        yield value.detach().cpu().double().numpy()
    elif torch and isinstance(value, torch.nn.Module):
        yield value.state_dict()
        settings = ((key, item) for key, item in vars(value).items() if isinstance(item, _PLAIN))
        yield {key: item for key, item in settings if key != "training" and not key.startswith("_")}
    elif isinstance(value, FunctionType):
        yield from (value.__qualname__, value.__code__.co_code, value.__defaults__)
        yield [constant for constant in value.__code__.co_consts if isinstance(constant, _PLAIN)]
        yield [cell.cell_contents for cell in value.__closure__ or ()]
    elif isinstance(value, type | ModuleType) or hasattr(type(value), "_numba_type_"):
        yield value.__name__
    else:
        yield from _pickled_parts(value)


def _pickled_parts(value: Any) -> Iterator[Any]:
    try:
        reduced = value.__reduce_ex__(4)
    except TypeError:  # such as a lock or an open file, which says nothing about how the bot plays
        return
    for part in reduced:
        if isinstance(value, Bot) and isinstance(part, dict):
            part = {key: item for key, item in part.items() if key not in _SCRATCH}
        if part is not None and not (isinstance(part, dict) and not part):
            yield list(part) if isinstance(part, Iterator) else part
