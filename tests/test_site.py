"""The manual builds as a site, and its reference explains all that is public."""

import re
import subprocess
import sys
import tomllib
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

import griffe
import pytest
import typer.main

from scripts.manual import PublicMembers
from tatemae.cli.main import app

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "zensical.toml").read_text(encoding="utf-8"))["project"]
# Their libraries explain the methods that our classes override.
LIBRARY_BASES = ("gymnasium", "pettingzoo", "stable_baselines3", "torch")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.anchors, self.links, self.loads, self.text = set(), set(), set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.anchors.add(given.get("id"))
        if address := given.get("href") or given.get("src"):
            (self.links if tag == "a" else self.loads).add(urlsplit(address))

    def handle_data(self, data):
        self.text += data


@cache
def public():
    """Each class, function and constant that the reference's pages ask for, with its public path."""
    (extension,) = PROJECT["plugins"]["mkdocstrings"]["handlers"]["python"]["options"]["extensions"]
    extensions = griffe.load_extensions(PublicMembers(**extension["scripts/manual.py:PublicMembers"]))
    package = griffe.load("tatemae", search_paths=[ROOT], allow_inspection=False, extensions=extensions)
    pages = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs/reference").glob("*.md"))
    found = []
    for path in re.findall(r"^::: tatemae\.(\S+)", pages, re.MULTILINE):
        shown = package[path]
        found += [shown[str(name)] for name in shown.exports or ()] if shown.is_module else [shown]
    return {each.path: each.final_target if each.is_alias else each for each in found}


def is_inherited(kind, method):
    from_library = any(getattr(base, "canonical_path", "").startswith(LIBRARY_BASES) for base in kind.bases)
    return from_library or any(
        method in base.members or is_inherited(base, method) for base in kind.resolved_bases
    )


def faults(described, function):
    """`function` takes the arguments: `described` itself, or the constructor of a class."""
    if not described.docstring:
        return [f"{described.path} has no docstring"]
    if not function:
        return []
    docstrings = [each.docstring for each in (described, function) if each.docstring]
    sections = [section for each in docstrings for section in each.parse("google", warnings=False)]
    explained = {each.name.lstrip("*") for s in sections if s.kind.value == "parameters" for each in s.value}
    taken = {each.name for each in function.parameters if not each.name.startswith("_")} - {"self", "cls"}
    return [f"{described.path} and its docstring differ in {name}" for name in explained ^ taken]


def test_every_public_docstring_explains_its_arguments():
    found = []
    for each in public().values():
        if each.is_function:
            found += faults(each, each)
        elif each.is_class:
            found += faults(each, each.members.get("__init__"))
            for name, method in each.members.items():
                is_public = not (method.is_alias or name.startswith("_")) and method.is_function
                if is_public and (method.docstring or not is_inherited(each, name)):
                    found += faults(method, method)
    assert found == [] and len(public()) > 100


@pytest.mark.slow
def test_the_site_builds_without_a_warning_and_has_every_name_and_link(tmp_path):
    site = tmp_path.resolve() / "site"
    done = subprocess.run(
        [sys.executable, ROOT / "scripts" / "build_site.py", site], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.strip()) == (0, "No issues found"), done.stdout + done.stderr

    pages = {path.parent: Page(path) for path in site.rglob("index.html")}
    dead = []
    for folder, page in pages.items():
        assert not [address for address in page.loads if address.netloc], "a page needs the network"
        for address in page.links | page.loads:
            target = (folder / unquote(address.path)).resolve()
            anchors = pages[target].anchors if target in pages else set()
            is_there = (target in pages or target.is_file()) and address.fragment in {"", *anchors}
            if not (address.netloc or is_there):
                dead.append((folder.name, address.geturl()))
    assert dead == []

    anchors = set().union(*(page.anchors for page in pages.values()))
    shown = {each.path for path, each in public().items() if path in anchors}
    assert {each.path for each in public().values() if not each.is_module} - shown == set()
    assert "for the seat to move" in pages[site / "docs/reference/envs"].text  # a field's comment
    assert "ppo.leak_charge" in pages[site / "docs/reference/settings"].text
    commands = typer.main.get_command(app).commands
    words = {word for each in commands.values() for option in each.params for word in option.opts}
    wanted = {f"tatemae {name}" for name in commands} | {word for word in words if word.startswith("--")}
    assert {word for word in wanted if word not in pages[site / "docs/reference/commands"].text} == set()
