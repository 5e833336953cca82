"""Warnings that change a result's meaning stay with it, wherever it is shown."""

import io
import json
from pathlib import Path

import pytest
from rich.console import Console

from tatemae.cli.show import show_blocks
from tatemae.envs.notes import collecting, note
from tatemae.eval import match
from tatemae.eval.reports.blocks import Caution, Table, markdown, ranged

NOTING = """
from tatemae.envs.notes import note

class Noting:
    def __init__(self):
        note("Said on <loading>.")

    def choose(self, view):
        note("Said in play.")
        return "bet"
"""
SAID = ["Said on <loading>.", "Said in play."]


def test_a_note_warns_once_and_reaches_every_open_block():
    with pytest.warns(UserWarning) as warned, collecting() as outer:
        note("one")
        with collecting() as inner:
            note("one")
            note("two")
            note("two")
        note("three")
    assert (outer, inner) == (["one", "two", "three"], ["one", "two"])
    assert [str(each.message) for each in warned] == outer


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_notes_are_in_the_result_its_files_and_the_terminal(user_folder, cli, workers):
    Path("noting.py").write_text(NOTING)
    arguments = "match", "kuhn_poker", "noting:Noting", "random", "--games", 8, "--workers", workers
    shown = cli(*arguments, "--out", "out").stdout
    assert all(shown.count(text) == 1 for text in SAID)
    assert json.loads(Path("out/results.json").read_text())["warnings"] == SAID
    assert '<p class="warning">Said on &lt;loading&gt;.' in Path("out/report.html").read_text("utf-8")
    again = cli(*arguments, "--out", "out", "--json")
    assert json.loads(again.stdout)["warnings"][:2] == SAID and "stored result" in again.stderr


def test_forfeits_are_among_the_warnings(user_folder):
    (warning,) = match("kuhn_poker", "user_bots:Illegal", "random", games=4).warnings
    assert "forfeited 4" in warning


def test_names_stay_text_in_markdown():
    blocks = [Table(["bot", "share"], [["<b>|*a*", ranged(0.5, (0.25, 0.75))]]), Caution("[x](y)\n# z")]
    assert markdown(blocks).splitlines() == [
        "| bot | share |",
        "| --- | ---: |",
        r"| \<b\>\|\*a\* | 50.0% (25.0% to 75.0%) |",
        "",
        r"**Warning:** \[x\](y) \# z",
        "",
    ]


def test_a_narrow_terminal_never_breaks_a_line_within_an_interval():
    cell, shown = ranged(0.396, (0.364, 0.43)), io.StringIO()
    show_blocks([Table("abcd", [["heuristic", cell, cell, cell]])], console=Console(file=shown, width=80))
    assert shown.getvalue().count("(36.4% to 43.0%)") == 3
