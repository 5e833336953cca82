"""Write docs/reference.md from the docstrings, and list whatever is public and still unexplained."""

import inspect
import json
import re
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

import griffe

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "reference.md"
PUBLIC = """
envs envs.contract envs.kit envs.kuhn_poker_v0 envs.leduc_poker_v0 envs.sasanqua_v0 envs.sb3
envs.sit_near_you_v0 envs.text envs.textarena agents agents.networks eval eval.analysis
eval.inspect_tasks train train.kit train.llm
"""
# Public classes that no module exports, as they come from a function or a registry.
ENVIRONMENTS = ("aec.TurnEnv", "parallel.RoundEnv", "gym.SeatEnv", "vector.SeatVectorEnv")
# Users are given these, and never call their constructors.
GIVEN = {"Batch", "Position", "Reader", "RoundEnv", "Secrets", "TurnEnv", "View", "Views"}
# Members that only Tatemae's own code needs. Whatever the page leaves out is free to change.
INTERNAL = {
    "Game": "engine tables scratch fresh_states "
    "check_option_names check_same differing_options other_options",
    "Bot": "policy values beliefs begin_series_batch end_game_batch",  # optional: see the page on bots
    "Dice": "key rolled scripted length wanted script",
}
LIBRARY_BASES = ("gymnasium", "pettingzoo", "stable_baselines3", "torch")
# For each file that users write: the model of each of its tables, and what stands before that table's keys.
SETTINGS = {
    "Training presets": {
        "train.config.Config": "",
        "agents.networks.checkpoint.Architecture": "network.",
        "train.config.Ppo": "ppo.",
        "train.config.League": "league.",
    },
    "The file of models": {"agents.llm.models.ModelSettings": ""},
    "The study file": {"web.study_file.StudyFile": "", "web.study_file.Condition": "conditions."},
}
ANALYSED = {"sit_near_you": "Sit Near You", "sasanqua": "Sasanqua", "kuhn_poker": "Kuhn poker"}
ANALYSED["any_game"] = "any other game"
STARS = {griffe.ParameterKind.var_positional: "*", griffe.ParameterKind.var_keyword: "**"}

INTRODUCTION = """# API reference

This page is for looking things up: every public name, every key of a settings file, and every measure and
column of an analysis. `python scripts/reference.py` writes it from the code. A class also has the members of
its bases. Gymnasium, PettingZoo, Stable-Baselines3 and torch document their own."""


class Reference:
    """`text` is the page, and `gaps` names what is unexplained."""

    def __init__(self) -> None:
        self.gaps: list[str] = []
        self._anchors: dict[str, str] = {}  # by where an object is defined, where it was first shown
        package = griffe.load("tatemae", search_paths=[ROOT], allow_inspection=False)
        modules = [package[name] for name in PUBLIC.split()]
        sections = {f"`{module.path}`": self._module(module) for module in modules}
        sections["Environments"] = [
            block
            for path in ENVIRONMENTS
            for block in self._export(path.partition(".")[2], package[f"envs.adapters.{path}"])
        ]
        sections["Settings files"] = self._settings(package)
        sections["Measures"], sections["Columns of the data set"] = measures(), columns()
        blocks = [INTRODUCTION, contents(sections)]
        for title, section in sections.items():
            blocks += [f"## {title}", *section]
        self.text = "\n\n".join(filter(None, blocks)) + "\n"

    def _module(self, module: Any) -> list[str]:
        blocks = self._prose(module)
        for name in sorted(map(str, module.exports), key=lambda name: (not name.islower(), name.lower())):
            blocks += self._export(f"{module.path.removeprefix('tatemae.')}.{name}", module[name])
        return blocks

    def _settings(self, package: Any) -> list[str]:
        blocks = [
            "Each is TOML. A key that a file leaves out has its default, and an unknown key is refused."
        ]
        for title, tables in SETTINGS.items():
            blocks.append(f"### {title}")
            for path, prefix in tables.items():
                module, _, name = path.rpartition(".")
                fields = getattr(import_module(f"tatemae.{module}"), name).model_fields
                purpose, keys = parsed(package[path])
                meanings = {each.name: " ".join(each.description.split()) for each in keys.value}
                if odd := fields.keys() ^ meanings.keys():
                    self._note(package[path], f"and its docstring differ in {', '.join(sorted(odd))}")
                rows = [
                    (f"`{prefix}{key}`", default_text(field), meanings.get(key, ""))
                    for key, field in fields.items()
                ]
                blocks += [purpose.value, table(("Key", "Default", "Meaning"), rows)]
        return blocks

    def _export(self, title: str, member: Any) -> list[str]:
        try:
            target = member.final_target if member.is_alias else member
        except griffe.AliasResolutionError:  # griffe passes over `A, B = 1, 2`
            lines = member.modules_collection[member.target_path.rpartition(".")[0]].lines
            line = next(line for line in lines if member.name in line.partition(" = ")[0].split(", "))
            return [f"### `{title}`", f"```py\n{line}\n```"]
        if target.is_module:
            return []
        if (first := self._anchors.setdefault(target.path, title)) != title:
            return [f"`{title}` is [`{first}`](#{anchor(first)})."]
        if target.is_attribute:
            return [f"### `{title}`", f"```py\n{target.source.partition('  #')[0]}\n```", comment(target)]
        if target.is_function:
            return [f"### `{title}`", *self._callable(member.name, target, target)]
        return [f"### `{title}`", *self._class(member.name, target)]

    def _class(self, name: str, kind: Any) -> list[str]:
        built = kind.members.get("__init__")
        is_made = built and built.lineno and kind.name not in GIVEN  # a dataclass's has no line of its own
        blocks = self._callable(name, built, kind) if is_made else self._prose(kind)
        if bases := [
            base for base in map(str, kind.bases) if not base.startswith(("_", "ABC", "NamedTuple"))
        ]:
            blocks.append(f"Extends {', '.join(f'`{base}`' for base in bases)}.")
        members = [each for each in kind.members.values() if not (each.is_alias or each.name.startswith("_"))]
        members = [each for each in members if each.name not in INTERNAL.get(kind.name, "").split()]
        fields = [field_line(each) for each in members if each.is_attribute and is_shown(each)]
        blocks.append("\n".join(["Attributes:\n", *fields]) if fields else "")
        for method in (each for each in members if each.is_function):
            if method.docstring or not overrides(kind, method.name):
                blocks += [f"#### `{name}.{method.name}`", *self._callable(method.name, method, method)]
        return blocks

    def _callable(self, name: str, function: Any, described: Any) -> list[str]:
        parameters = [each for each in function.parameters if each.name not in ("self", "cls")]
        parameters = [each for each in parameters if not each.name.startswith("_")]
        sections = [*parsed(described), *(parsed(function) if function is not described else ())]
        listed = [section.value for section in sections if section.kind.value == "parameters"]
        explained = {
            each.name.lstrip("*"): " ".join(each.description.split()) for part in listed for each in part
        }
        if missing := [each.name for each in parameters if each.name not in explained]:
            self._note(described, f"does not explain {', '.join(missing)}")
        if unknown := explained.keys() - {each.name for each in parameters}:
            self._note(described, f"explains {', '.join(sorted(unknown))}, which it does not take")
        lines = [
            f"- `{STARS.get(each.kind, '')}{each.name}`: {explained.get(each.name, '')}"
            for each in parameters
        ]
        returns = (
            f" -> {function.returns}" if function is described and str(function.returns) != "None" else ""
        )
        return [signature(name, parameters, returns), *self._prose(described), "\n".join(lines)]

    def _prose(self, described: Any) -> list[str]:
        if not described.docstring:
            self._note(described, "has no docstring")
        blocks = []
        for section in parsed(described):
            if section.kind.value == "text":
                blocks.append(section.value)
            elif section.kind.value == "attributes":
                blocks.append("\n".join(f"- `{each.name}`: {each.description}" for each in section.value))
            elif section.kind.value != "parameters":
                self._note(described, f"has a section of {section.kind.value}, which this page cannot show")
        return blocks

    def _note(self, described: Any, fault: str) -> None:
        self.gaps.append(f"{described.path} {fault}")


def contents(sections: dict[str, list[str]]) -> str:
    rows = []
    for title, blocks in sections.items():
        headings = [block.removeprefix("### ") for block in blocks if block.startswith("### ")]
        links = [f"[{re.sub(r'^`.*[.]', '`', heading)}](#{anchor(heading)})" for heading in headings]
        rows.append((f"[{title}](#{anchor(title)})", ", ".join(links)))
    return table(("Section", "Holds"), rows)


def default_text(field: Any) -> str:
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


def measures() -> list[str]:
    """The definitions are those that a report shows."""
    common = import_module("tatemae.eval.analysis.lab").COMMON_SECTIONS
    groups = {"every game": common}
    for game, title in ANALYSED.items():
        groups[title] = {topic: each for topic, each in lab(game).sections.items() if topic not in common}
    blocks = ["[The analysis page](analysis.md) explains the observers and the terms that these use."]
    for title, sections in groups.items():
        blocks.append(f"### Measures of {title}")
        for topic, section in sections.items():
            rows = [(f"`{each.name}`", each.unit, each.definition) for each in section]
            blocks.append(table((topic, "Unit", "Definition"), rows))
    return blocks


def columns() -> list[str]:
    blocks = [inspect.getdoc(import_module("tatemae.eval.analysis.dataset")) or ""]
    for game in ANALYSED:
        per_move = ", ".join(f"`{name}`" for name in lab(game).per_move)
        blocks.append(inspect.getdoc(lab(game).columns) or "")
        if per_move:
            blocks.append(f"Its measures with a column: {per_move}.")
    return blocks


def table(heading: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, ("---",) * len(heading), *rows])


def parsed(described: Any) -> list[Any]:
    return described.docstring.parse("google", warnings=False) if described.docstring else []


def overrides(kind: Any, name: str) -> bool:
    """Whether a base explains this method. A library's base is taken to."""
    from_library = any(getattr(base, "canonical_path", "").startswith(LIBRARY_BASES) for base in kind.bases)
    return from_library or any(name in base.members or overrides(base, name) for base in kind.resolved_bases)


def is_shown(attribute: Any) -> bool:
    """Properties and declared fields are. Whatever else a constructor assigns is, if it has a comment."""
    return bool("property" in attribute.labels or attribute.annotation or comment(attribute))


def comment(attribute: Any) -> str:
    """A property's docstring, or the comment that ends a field's line or stands above it."""
    if attribute.docstring:
        return " ".join(attribute.docstring.value.split())
    lines = attribute.module.lines
    beside = re.search(r"  # (?!noqa|type:)(.*)", lines[attribute.endlineno - 1])
    above = re.fullmatch(r"\s*# (.*)", lines[attribute.lineno - 2])
    return found[1] if (found := beside or above) else ""


def field_line(attribute: Any) -> str:
    annotation = re.sub(r"^ClassVar\[(.*)\]$", r"\1", str(attribute.annotation or ""))
    text = comment(attribute)
    return f"- `{attribute.name}{f': {annotation}' if annotation else ''}`{f': {text}' if text else ''}"


def signature(name: str, parameters: list[Any], returns: str) -> str:
    parts: list[str] = []
    for each in parameters:
        if each.kind == griffe.ParameterKind.keyword_only and not any(part[0] == "*" for part in parts):
            parts.append("*")
        default = f" = {each.default}" if each.default is not None and each.kind not in STARS else ""
        parts.append(f"{STARS.get(each.kind, '')}{each.name}: {each.annotation}{default}")
    line = f"{name}({', '.join(parts)}){returns}"
    return (
        f"```py\n{line if len(line) <= 100 else ''.join([f'{name}(', *indented(parts), f'){returns}'])}\n```"
    )


def indented(parts: list[str]) -> list[str]:
    return ["\n", *(f"    {part},\n" for part in parts)]


def anchor(heading: str) -> str:
    return re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-"))


if __name__ == "__main__":
    reference = Reference()
    PAGE.write_text(reference.text, encoding="utf-8")
    sys.exit("\n".join(reference.gaps) or 0)
