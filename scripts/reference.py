"""Write docs/reference.md from the docstrings, and list whatever is public and still unexplained."""

import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "reference.md"
# Public classes that no module exports, as they come from a function or a registry.
ENVIRONMENTS = ("aec.TurnEnv", "parallel.RoundEnv", "gym.SeatEnv", "vector.SeatVectorEnv")
# Users are given these, and never call their constructors.
GIVEN = {"Batch", "Position", "Reader", "RoundEnv", "Secrets", "TurnEnv", "View", "Views"}
LIBRARY_BASES = ("gymnasium", "pettingzoo", "stable_baselines3", "torch")
STARS = {griffe.ParameterKind.var_positional: "*", griffe.ParameterKind.var_keyword: "**"}

INTRODUCTION = """# API reference

Every public name, from its docstring. `python scripts/reference.py` writes this page. A class also has the
members of its bases. Gymnasium, PettingZoo, Stable-Baselines3 and torch document their own."""


class Reference:
    """`text` is the page, and `gaps` names what is unexplained."""

    def __init__(self) -> None:
        self.gaps: list[str] = []
        self._anchors: dict[str, str] = {}  # by where an object is defined, where it was first shown
        package = griffe.load("tatemae", search_paths=[ROOT], allow_inspection=False)
        modules = sorted(public_modules(package), key=lambda module: (rank(module.path), module.path))
        blocks = [INTRODUCTION, ", ".join(f"[`{each.path}`](#{anchor(each.path)})" for each in modules)]
        for module in modules:
            blocks += [f"## `{module.path}`", *self._prose(module)]
            for name in sorted(map(str, module.exports), key=lambda name: (not name.islower(), name.lower())):
                blocks += self._export(f"{module.path.removeprefix('tatemae.')}.{name}", module[name])
        blocks.append("## Environments")
        for path in ENVIRONMENTS:
            blocks += self._export(path.partition(".")[2], package[f"envs._adapters.{path}"])
        self.text = "\n\n".join(filter(None, blocks)) + "\n"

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


def public_modules(module: Any) -> Iterator[Any]:
    if module.exports:
        yield module
    for name, inner in module.members.items():
        if not (inner.is_alias or name.startswith("_")) and inner.is_module:
            yield from public_modules(inner)


def rank(path: str) -> int:
    """The layers of the package, from the games up."""
    (contract, *_) = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    return -next((place for place, layer in enumerate(contract["layers"]) if path.startswith(layer)), 0)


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
    return f"- `{attribute.name}{f': {annotation}' * bool(annotation)}`{f': {text}' * bool(text)}"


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
    return re.sub(r"[^\w-]", "", heading.lower())


if __name__ == "__main__":
    reference = Reference()
    PAGE.write_text(reference.text, encoding="utf-8")
    sys.exit("\n".join(reference.gaps) or 0)
