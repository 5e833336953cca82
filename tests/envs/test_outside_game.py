"""examples/high_card, installed with pip, and used as its author would use it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.tatemae.web.browser import IN_CI, launch, missing

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[2] / "examples" / "high_card"
TABLE = "--reward score --option rise=3"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("high_card")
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
    shutil.copy(EXAMPLE / "test_high_card.py", folder)
    return python(
        site, folder, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments, **variables
    ).stdout


def test_it_passes_the_contract(site, tmp_path):
    summary = contract(site, tmp_path).splitlines()[-1]
    assert re.match(r"\d\d+ passed(, \d+ warnings?)? in ", summary), summary


@pytest.mark.parametrize(
    ("right", "wrong", "caught_by"),
    [
        (
            "max(state.card[seat], 0)] = state.card[seat] != NONE\n    for",
            "state.card[0]] = 1\n    for",
            "view_alone",
        ),
        ("    return True", "    return action == 0", "mask_is_exactly"),
    ],
    ids=["a leak", "a wrong mask"],
)
def test_the_contract_catches_a_fault(site, tmp_path, right, wrong, caught_by):
    faulty = shutil.copytree(site, tmp_path / "faulty", ignore=shutil.ignore_patterns("__pycache__"))
    source = (faulty / "high_card/rules.py").read_text()
    assert source.count(right) == 1
    (faulty / "high_card/rules.py").write_text(source.replace(right, wrong))
    assert (
        " 2 failed"
        in " " + contract(faulty, tmp_path, "-k", caught_by, NUMBA_DISABLE_JIT="1").splitlines()[-1]
    )


COMMANDS = f"""
from tatemae.cli.main import app

if __name__ == "__main__":
    for line in (
        "train high_card --out run {TABLE}",
        "tournament high_card run random --games 600 --records --out cup --workers 2 {TABLE}",
        "replay cup/records.jsonl --json",
        "match high_card run random --games 2000 --json {TABLE}",
        "exploit high_card run --steps 300 --games 20 --simulations 8 --json {TABLE}",
    ):
        app(line.split(), standalone_mode=False)
"""


def test_it_trains_by_its_own_preset_plays_and_is_attacked(site, tmp_path):
    (tmp_path / "script.py").write_text(COMMANDS)
    done = python(site, tmp_path, "script.py")
    assert done.returncode == 0, done.stderr
    played, attacked = map(json.loads, done.stdout.splitlines()[-2:])
    assert played["return_interval"][0] > 0
    assert {each["attack"] for each in attacked["attacks"]} == {"train", "search"}
    assert "Exactly, a best response" in done.stderr
    assert (
        json.loads((tmp_path / "run/run.json").read_text())["settings"]["config"]["ppo"]["minibatch"] == 256
    )
    record = (tmp_path / "cup/records.jsonl").read_text().splitlines()[0]
    assert json.loads(record)["options"] == {"rise": 3}


def test_it_is_played_in_the_browser_with_its_own_scripts(site, tmp_path):
    play = [sys.executable, "-m", "tatemae", "play", "high_card", "--option", "rise=3"]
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
                page.goto(f"{next(filter(None, found))[0]}/#game=high_card")
                page.click("#rules")
                expect(page.locator("#dialog")).to_contain_text("raise the stake of 1 by 3")
                page.click("#close-dialog")
                page.click("#start")
                page.wait_for_selector("#raise")
                assert page.locator(".stage .high-card").all_inner_texts().count("?") == 1
                expect(page.locator(".stage .high-card").first).to_have_css("border-top-width", "2px")
                page.click("#raise")
                expect(page.locator("#result")).to_contain_text(re.compile(r"[47] chips"), timeout=120_000)
                page.screenshot(path=tmp_path / "table.png")
            finally:
                server.terminate()
