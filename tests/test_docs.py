"""The manual's Python examples run, its commands parse, and its links lead somewhere."""

import re
import runpy
import shlex
import subprocess
import sys
from functools import cache
from itertools import pairwise
from pathlib import Path

import pytest
import typer.main
from typer.testing import CliRunner

from tatemae.cli.main import app

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


def pages_with(language, but=None):
    return [pytest.param(page, id=page.name) for page in PAGES if page != but and blocks(page, language)]


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


@cache
def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings}


def links(page):
    """Each link within the repository, as a path and an anchor."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", pages_with("python", but=TUTORIAL))
def test_python_examples_run(page, tmp_path):
    """A page's blocks are one script. A TOML block that opens with `# NAME.toml` is a file beside it."""
    for block in blocks(page, "toml"):
        if named := re.match(r"# (\S+\.toml)\n", block):
            (tmp_path / named[1]).write_text(block, encoding="utf-8")
    (tmp_path / "page.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    done = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_the_tutorial_runs_in_order_on_small_budgets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small = {"--steps": "1000", "--games": "24", "--watch": "8"}
    for program, *given in commands(TUTORIAL):
        if program == "tatemae":
            arguments = [small.get(before, word) for before, word in pairwise(["", *given])]
            done = CliRunner().invoke(app, arguments)
            assert done.exit_code == 0, done.output
    exec("\n".join(blocks(TUTORIAL, "python")), {})
    runpy.run_path(str(ROOT / "scripts" / "tutorial.py"))["draw"](tmp_path / "runs", tmp_path)
    drawn = {path.name for path in tmp_path.glob("*.png")}
    assert len(drawn) == 2 and drawn <= {path.name for path, _ in links(TUTORIAL)}


@pytest.mark.parametrize("page", pages_with("sh"))
def test_commands_parse(page):
    known = typer.main.get_command(app).commands
    for program, *arguments in commands(page):
        if program.endswith("tatemae"):
            known[arguments[0]].make_context(arguments[0], arguments[1:])
        elif program.endswith("python") and arguments[0].endswith(".py"):
            assert (ROOT / arguments[0]).exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert [path for path, _ in links(page) if not path.exists()] == []
    assert [
        (path.name, anchor) for path, anchor in links(page) if anchor and anchor not in anchors(path)
    ] == []


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) <= {path for path, _ in links(PAGES[0])}
