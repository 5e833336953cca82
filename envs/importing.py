"""Importing a user's own class by its name."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from tatemae.envs.errors import InputError


def import_class(name: str) -> Any:
    """What `my_module:MyClass` names. The working folder is searched too, as `python -m` does."""
    module_name, _, class_name = name.partition(":")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        return getattr(import_module(module_name), class_name)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {name}: {type(error).__name__}: {error}") from error
