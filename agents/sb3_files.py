"""Reading Stable-Baselines3's files without running the code that their pickles name."""

import base64
import io
import json
import pickle
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from tatemae.envs.engine.state import Array
from tatemae.envs.errors import InputError, printable
from tatemae.envs.files import file_error
from tatemae.migrations.sb3_models import current_module

MAX_BYTES = 2 << 30  # of a zip's contents


class Inert:
    """Stands in for each class or function that a pickle names. It only notes what it is given."""

    module = ""
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any, **keywords: Any) -> "Inert":
        made = super().__new__(cls)
        made.arguments = arguments
        return made

    def __call__(self, *arguments: Any) -> "Inert":
        return Inert(*arguments)

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[Inert]:
        """This is a pickle's only way to reach code."""
        return type(name, (Inert,), {"module": module})


def plain_data(pickled: bytes) -> Any:
    """A pickle's numbers, text and containers, with an `Inert` for everything else."""
    return _Reader(io.BytesIO(pickled)).load()


def array(value: Inert) -> Array:
    """The flat contents of a pickled NumPy array of floats, in either of the ways that NumPy writes one."""
    content, dtype = (value.state[4], value.state[2]) if value.state else value.arguments[:2]
    return np.frombuffer(content, {"f2": "<f2", "f4": "<f4", "f8": "<f8"}[dtype.arguments[0]])


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    """A damaged file can make its reader raise anything. The error then says that it is not `what`."""
    try:
        yield
    except OSError as error:
        raise file_error(path, error) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:
        raise InputError(f"{path} is not {what}: {printable(str(error), 300)}") from error


class ModelZip:
    """What a model's `save` wrote. Use it inside `reading`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with zipfile.ZipFile(path) as archive:
            if not {"data", "policy.pth"} <= set(archive.namelist()):
                raise ValueError("it holds no policy")
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise InputError(f"a model may hold up to {MAX_BYTES >> 30} GiB")
            self.files = {name: archive.read(name) for name in archive.namelist()}
        self._data = json.loads(self.files["data"])

    def __getitem__(self, name: str) -> Any:
        """One of the model's attributes as plain data, or None."""
        value = self._data.get(name)
        pickled = isinstance(value, dict) and value.get(":serialized:")
        return plain_data(base64.b64decode(pickled)) if pickled else value

    def tensors(self, name: str) -> Any:
        return torch.load(io.BytesIO(self.files[f"{name}.pth"]), map_location="cpu", weights_only=True)

    def with_classes(self, value: Any, base: type) -> Any:
        """Plain data, with each class that it names looked up among the subclasses of `base`."""
        if isinstance(value, dict):
            return {key: self.with_classes(part, base) for key, part in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self.with_classes(part, base) for part in value)
        if isinstance(value, type):
            return self._imported(current_module(vars(value)["module"]), value.__name__, base)
        if not isinstance(value, Inert):
            return value
        if type(value).__name__ == "_make_skeleton_class":  # how cloudpickle stores a script's own class
            return self._imported("__main__", value.arguments[1], base)
        raise InputError(
            "its policy_kwargs hold a function or an object, which only running its pickle could make: "
            "give plain values and classes, or load it yourself and use tatemae.train.save_policy"
        )

    def _imported(self, module: str, name: str, base: type) -> type:
        """A script's class is also found once the script has been imported as a module."""
        found = [kind for kind in _subclasses(base) if kind.__name__ == name]
        exact = [kind for kind in found if kind.__module__ == module]
        if chosen := exact or (found if module == "__main__" and len(set(found)) == 1 else []):
            return chosen[-1]
        if module in sys.modules and module != "__main__":
            raise InputError(f"it names {printable(module)}.{printable(name)}, which is no {base.__name__}")
        home = "MODULE" if module == "__main__" else printable(module)
        raise InputError(
            f"it needs the class {printable(name)}, and a model never imports code: "
            f"import the class first, or name the bot {self.path}@{home}"
        )


def _subclasses(base: type) -> Iterator[type]:
    direct: list[type] = base.__subclasses__()
    for kind in direct:
        yield kind
        yield from _subclasses(kind)
