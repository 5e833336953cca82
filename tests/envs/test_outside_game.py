"""examples/liars_dice, installed with pip, and used as its author would use it."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.tatemae.web.browser import IN_CI, launch, missing

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[2] / "examples" / "liars_dice"
TABLE = "--option sides=3"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("liars_dice")
    source = shutil.copytree(EXAMPLE, folder / "source")
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder / "site", source]
    subprocess.run(install, check=True, capture_output=True)
    return folder / "site"


def with_site(site, **more):
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    return os.environ | {"PYTHONPATH": path} | more


def python(site, folder, *arguments, **variables):
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, cwd=folder, env=with_site(site, **variables), capture_output=True, text=True
    )


def contract(site, folder, *arguments, **variables):
    shutil.copy(EXAMPLE / "test_contract.py", folder)
    return python(
        site, folder, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments, **variables
    ).stdout


def test_it_imports_only_what_the_reference_names():
    imported = []
    for file in EXAMPLE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                imported += [prefix + each.name for each in node.names]
            elif isinstance(node, ast.Attribute) and node.attr.startswith("_"):
                assert node.attr in ("_state", "__init__"), file  # the reference gives a view its `_state`
    ours = {name for name in imported if name.startswith("tatemae")}
    pages = (EXAMPLE.parents[1] / "docs" / "reference").glob("*.md")
    shown = {line for page in pages for line in page.read_text(encoding="utf-8").splitlines()}
    for module, _, name in (each.rpartition(".") for each in ours):
        assert f"::: {module}" in shown and name in import_module(module).__all__
    assert len(ours) > 20


def test_it_passes_the_contract_and_gives_the_known_answers(site, tmp_path):
    shutil.copy(EXAMPLE / "test_known_answers.py", tmp_path)
    summary = contract(site, tmp_path, "-k", "not whole").splitlines()[-1]
    assert re.match(r"\d\d+ passed, \d deselected(, \d+ warnings?)? in ", summary), summary


@pytest.mark.parametrize(
    ("file", "right", "wrong", "caught_by"),
    [
        (
            "rules",
            "write_dice(state, setup, seat, out, AT",
            "write_dice(state, setup, 0, out, AT",
            "view_alone",
        ),
        ("rules", "= is_legal(state, setup, action)", "= action > 0", "mask_is_exactly"),
        ("game", "distinct = False", "distinct = True", "secrets_class"),
    ],
    ids=["a leak", "a wrong mask", "wrong secrets"],
)
def test_the_contract_catches_a_fault(site, tmp_path, file, right, wrong, caught_by):
    faulty = shutil.copytree(site, tmp_path / "faulty", ignore=shutil.ignore_patterns("__pycache__"))
    source = (path := faulty / f"liars_dice/{file}.py").read_text()
    assert source.count(right) == 1
    path.write_text(source.replace(right, wrong))
    assert (
        " 2 failed"
        in " " + contract(faulty, tmp_path, "-k", caught_by, NUMBA_DISABLE_JIT="1").splitlines()[-1]
    )


COMMANDS = """
import sys
from tatemae.cli.main import app

if __name__ == "__main__":
    for line in sys.argv[1:]:
        app(line.split(), standalone_mode=False)
"""
GAME = "liars_dice.game:LiarsDice"


def commands(folder, *lines):
    """With the package in the working folder, and not installed."""
    (scripts := folder / "scripts").mkdir(exist_ok=True)
    (scripts / "script.py").write_text(COMMANDS)
    return subprocess.run(
        [sys.executable, scripts / "script.py", *lines], cwd=folder, capture_output=True, text=True
    )


def test_named_by_its_class_it_trains_by_its_own_preset_plays_is_analysed_and_is_attacked(tmp_path):
    shutil.copytree(EXAMPLE / "liars_dice", tmp_path / "liars_dice")
    (tmp_path / "cup.toml").write_text(f'game = "{GAME}"\nbots = ["run", "liars_dice.bots:Honest"]')
    done = commands(tmp_path, f"train {GAME} --out run --steps 30000 {TABLE}")
    assert done.returncode == 0, done.stderr
    done = commands(
        tmp_path,
        f"tournament --config cup.toml --games 600 --records --out cup {TABLE}",
        f"train {GAME} --out run --steps 60000 {TABLE}",
        f"analyze {GAME} --records cup/records.jsonl --workers 2 --no-placebo --out lab --json",
        f"match {GAME} run random --games 2000 --json {TABLE}",
        f"exploit {GAME} run --steps 300 --games 20 --simulations 8 --json {TABLE}",
    )
    assert done.returncode == 0, done.stderr
    analysed, played, attacked = map(json.loads, done.stdout.splitlines()[-3:])
    assert analysed["game"] == played["game"] == "liars_dice" and played["return_interval"][0] > 0
    assert max(each["leak_bits"] for each in analysed["bots"]) > 1
    assert {each["attack"] for each in attacked["attacks"]} == {"train", "read", "search", "train+read"}
    assert "Exactly, a best response" in done.stderr
    assert json.loads((tmp_path / "run/run.json").read_text())["settings"]["config"]["ppo"]["anchor"] == [
        0.15
    ]
    record = (tmp_path / "cup/records.jsonl").read_text().splitlines()[0]
    assert json.loads(record)["options"] == {"sides": 3}

    # What is stored names the game by its id alone, so only a command that names the class imports it.
    (tmp_path / "liars_dice/__init__.py").write_text("raise SystemExit('imported')")
    done = commands(
        tmp_path, "compare lab --player run --player liars_dice.bots:Honest", "replay cup/records.jsonl"
    )
    assert "misled_rate" in done.stdout and "must first be named as my_module:MyGame" in done.stderr


def test_it_is_played_in_the_browser_with_its_own_scripts(site, tmp_path):
    play = [sys.executable, "-m", "tatemae", "play", "liars_dice", "--option", "sides=3"]
    play += ["--no-browser", "--port", "0", "--games-dir", "games"]
    with sync_playwright() as playwright:
        if not (chromium := launch(playwright, "chromium")):
            (pytest.fail if IN_CI else pytest.skip)(missing("chromium"))
        with subprocess.Popen(
            play, cwd=tmp_path, env=with_site(site), stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stdout)
                page = chromium.new_page()
                page.set_default_timeout(120_000)
                page.goto(f"{next(filter(None, found))[0]}/#game=liars_dice")
                page.click("#rules")
                expect(page.locator("#dialog")).to_contain_text("and 3 is wild")
                page.click("#close-dialog")
                page.click("#start")
                page.wait_for_selector(".action button")
                assert page.locator(".stage .die").all_inner_texts().count("?") == 1
                expect(page.locator(".stage .die").first).to_have_css("border-top-width", "2px")
                page.screenshot(path=tmp_path / "turn.png")
                page.locator(".action button").last.click()  # "liar", or else the highest bid
                expect(page.locator("#result")).to_contain_text("score 1", timeout=120_000)
                page.screenshot(path=tmp_path / "table.png")
            finally:
                server.terminate()


def test_the_tools_take_a_game_with_simultaneous_moves_new_deals_and_many_cards():
    checks = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "checks.py"]
    done = subprocess.run(checks, cwd=Path(__file__).with_name("auction"), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
