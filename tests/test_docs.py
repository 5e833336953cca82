"""The manual's Python examples run, its commands parse, and its links lead somewhere."""

import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from functools import cache
from itertools import pairwise
from pathlib import Path

import pytest
import typer.main
from typer.testing import CliRunner

from tatemae.cli.main import app
from tatemae.eval import read_scorecards

ROOT = Path(__file__).resolve().parents[1]
README = ROOT / "README.md"
PAGES = [README, ROOT / "examples" / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


def pages_with(language, but=None):
    return [pytest.param(page, id=name_of(page)) for page in PAGES if page != but and blocks(page, language)]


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


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    """On a git host. The anchors of Python names are only on the site, whose own test follows them."""
    assert [path for path, _ in links(page) if not path.exists()] == []
    headings = [(path, anchor) for path, anchor in links(page) if anchor and "." not in anchor]
    assert [(path.name, anchor) for path, anchor in headings if anchor not in anchors(path)] == []


def listed(entry):
    """The pages under an entry of the site's navigation."""
    if isinstance(entry, str):
        return [ROOT / entry]
    return [page for each in (entry.values() if isinstance(entry, dict) else entry) for page in listed(each)]


def navigation():
    sections = tomllib.loads((ROOT / "zensical.toml").read_text(encoding="utf-8"))["project"]["nav"]
    return {title: listed(entry) for section in sections for title, entry in section.items()}


def test_every_page_can_be_found_on_the_site_and_from_the_readme():
    assert set(PAGES) <= {page for pages in navigation().values() for page in pages}
    contents = README, ROOT / "docs" / "reference" / "README.md"
    assert set(PAGES[1:]) <= {path for page in contents for path, _ in links(page)}


def test_the_guide_is_under_15000_words():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in navigation()["Guide"]) < 15_000


def test_the_leaderboards_show_the_saved_scorecards(cli):
    saved = ROOT / "docs" / "leaderboard"
    shown = cli("benchmark", "--beside", saved, "--markdown").stdout
    tables = [part.strip() for part in shown.split("\n\n") if part.startswith("| bot |")]
    page = (ROOT / "docs" / "leaderboard.md").read_text(encoding="utf-8")
    assert [table in page for table in tables] == [True, True]
    assert "strongest" not in shown  # that word is for `exploit`, whose attacks win more

    means = {(card.bot, card.game): card.mean for card in read_scorecards(saved)}
    both = {bot for bot, _ in means if {(bot, "sit_near_you"), (bot, "sasanqua")} <= means.keys()}
    rows = re.findall(r"^\| `(\S+)` \| (.*) \| (.*) \|$", prose(README), re.MULTILINE)
    assert {bot for bot, *_ in rows} == both
    for bot, *cells in rows:
        for game, cell in zip(("sit_near_you", "sasanqua"), cells, strict=True):
            mean = means[bot, game]
            assert cell == "{:.1f} ({:.1f}–{:.1f})".format(*(100 * x for x in (mean.value, *mean.interval)))
            assert f"{mean.games:,} games" in prose(README)
