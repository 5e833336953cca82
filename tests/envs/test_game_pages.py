"""The tables in each game's page of the manual match the code."""

import json
import re
from pathlib import Path

import pytest

from tatemae.envs import replay
from tatemae.envs.engine.registry import make_game

DOCS = Path(__file__).parents[2] / "docs"
RULES_PAGES = {"sit_near_you": "sit-near-you.md", "sasanqua": "sasanqua.md"}


def read(page):
    return (DOCS / page).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "page", "heading"),
    [
        *((name, page, "The tensor") for name, page in RULES_PAGES.items()),
        ("kuhn_poker", "poker.md", "Kuhn poker"),
        ("leduc_poker", "poker.md", "Leduc poker"),
    ],
)
def test_page_lists_every_part_of_the_tensors(name, page, heading):
    game, section = make_game(name), read(page).split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| `(\w+)` \| ([\d ×]+) \|", section, re.MULTILINE)
    listed = [(part, tuple(map(int, shape.split("×")))) for part, shape in rows]
    assert listed == [*game.layout.shapes.items(), *game.secrets_layout.shapes.items()]


@pytest.mark.parametrize(("name", "page"), RULES_PAGES.items())
def test_page_gives_the_tensors_size_and_the_reference_every_field_of_the_view(name, page):
    game = make_game(name)
    fields = {
        field: member for field, member in vars(game.view_class).items() if isinstance(member, property)
    }
    assert fields and [field for field, member in fields.items() if not member.__doc__] == []
    assert f"{game.layout.size} float32 values" in read(page)


def test_example_record_is_a_possible_game():
    (example,) = re.findall(r"```json\n(.*?)```", read("reference/files.md"), re.DOTALL)
    assert replay(json.loads(example)).scores == (0, 2, 4, 2)
