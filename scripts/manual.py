"""What zensical.toml adds to the site's tools: fields' comments, and the facts that no docstring holds."""

import inspect
import json
import re
import subprocess
import sys
from importlib import import_module
from itertools import takewhile
from typing import Any

import griffe


class PublicMembers(griffe.Extension):
    """Lists a class's fields with their comments, and leaves out the members that users have no need of."""

    def __init__(self, internal: list[str]) -> None:
        self.internal = internal

    def on_attribute_instance(self, *, attr: griffe.Attribute, **_: Any) -> None:
        lines = attr.module.lines
        beside = re.findall(r"  # (?!noqa|type:)(.*)", lines[attr.endlineno - 1])
        before = (line.strip() for line in reversed(lines[: attr.lineno - 1]))
        above = [line.removeprefix("# ") for line in takewhile(lambda line: line.startswith("# "), before)]
        if not attr.docstring and (comment := beside or above[::-1]):
            attr.docstring = griffe.Docstring(" ".join(comment), parent=attr)

    def on_class(self, *, cls: griffe.Class, **_: Any) -> None:
        fields = []
        for name, member in list(cls.members.items()):
            is_private = name.startswith("_") and name != "__init__"
            if member.is_alias or is_private or f"{cls.name}.{name}" in self.internal:
                del cls.members[name]
            elif member.is_attribute:
                fields.append(cls.members.pop(name))
            elif not member.lineno:  # the constructor that a dataclass is given
                del cls.members[name]
        listed = [_field_line(each) for each in fields if each.annotation or each.docstring]
        if listed and cls.docstring and "Attributes:" not in cls.docstring.value:
            cls.docstring.value += "\n    ".join(["\n\nAttributes:", *listed])


def _field_line(field: griffe.Attribute) -> str:
    name = f"{field.name} ({field.annotation})" if field.annotation else field.name
    return f"{name}: {' '.join(field.docstring.value.split()) if field.docstring else ''}"


def commands() -> str:
    typer_docs = [sys.executable, "-m", "typer", "tatemae.cli.main", "utils", "docs", "--name", "tatemae"]
    return subprocess.run(
        [*typer_docs, "--title", "Commands"], stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def settings(path: str, prefix: str = "") -> str:
    """The keys of one table of a settings file, from its pydantic model."""
    module, _, name = path.rpartition(".")
    model = getattr(import_module(module), name)
    purpose, keys = griffe.Docstring(model.__doc__).parse("google", warnings=False)
    meanings = {key.name: key.description.replace("\n", " ") for key in keys.value}
    rows = [
        f"| `{prefix}{key}` | {_default(field)} | {meanings.pop(key)} |"
        for key, field in model.model_fields.items()
    ]
    assert not meanings, f"{name} explains keys that it does not have: {list(meanings)}"
    return "\n".join([purpose.value, "", "| Key | Default | Meaning |", "|---|---|---|", *rows])


def _default(field: Any) -> str:
    """As a TOML file would give it. Nothing for a default that is empty, or is a table of its own."""
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    parts = value if isinstance(value, tuple) else (value,)
    if not parts or not all(isinstance(part, int | float | str) and part != "" for part in parts):
        return ""
    return f"`{json.dumps(parts if len(parts) > 1 else parts[0])}`"


def lab(game: str) -> Any:
    return import_module(f"tatemae.eval.analysis.games.{game}.lab").LAB


def measures(game: str | None = None) -> str:
    """The definitions that a report shows: a game's own, or those of every game."""
    common = import_module("tatemae.eval.analysis.lab").COMMON_SECTIONS
    own = game and {topic: each for topic, each in lab(game).sections.items() if topic not in common}
    lines = []
    for topic, section in (own or common).items():
        lines += ["", f"| {topic} | Unit | Definition |", "|---|---|---|"]
        lines += [f"| `{each.name}` | {each.unit} | {each.definition} |" for each in section]
    return "\n".join(lines)


def columns(game: str) -> str:
    """A game's own columns in the data set."""
    named = ", ".join(f"`{name}`" for name in lab(game).per_move)
    explained = inspect.getdoc(lab(game).columns)
    return f"{explained}\n\nIts measures with a column: {named}." if named else explained


def define_env(env: Any) -> None:
    for macro in commands, settings, measures, columns:
        env.macro(macro)
