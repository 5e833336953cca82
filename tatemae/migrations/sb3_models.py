"""Stable-Baselines3 models from version 0.1, whose policy class was in a module that has since moved."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_OLD, _NEW = "tatemae.agents._games.sit_near_you.sb3", "tatemae.agents.games.sit_near_you.sb3"


def current_module(name: str) -> str:
    return _NEW if name == _OLD else name


def answer_to_old_module() -> None:
    """Let SB3's own `load` find the class where a model's pickle names it. Until then nothing is loaded."""

    def moved(name: str) -> Any:
        if name != "Policy":
            raise AttributeError(name)
        return import_module(_NEW).Policy

    for name in (_OLD.rsplit(".", 2)[0], _OLD.rsplit(".", 1)[0], _OLD):
        sys.modules[name] = module = ModuleType(name)
        vars(module).update(__path__=[], __getattr__=moved)
