"""The shipped champions."""

from itertools import islice

import pytest

from scripts.certain import certain_positions, takes_it_all
from tatemae import agents
from tatemae.agents.networks.checkpoint import read_tensors
from tatemae.agents.registry import CHAMPIONS
from tatemae.envs import make_batch
from tatemae.eval import match
from tatemae.train.config import load_config

TABLES = [("sit_near_you", players) for players in (3, 4, 5, 6)] + [("sasanqua", n) for n in (2, 3, 4)]


@pytest.mark.parametrize("path", sorted(CHAMPIONS.glob("*.safetensors")), ids=lambda path: path.stem)
def test_a_champion_is_small_and_is_the_end_of_its_preset(path):
    game, number = path.stem.split("-")
    preset = load_config("champion" if number == "1" else f"champion-{number}", game)
    header = read_tensors(path)[1]
    assert path.stat().st_size <= 3_000_000
    assert header["network"] == preset.network.model_dump()
    assert preset.steps <= header["steps"] < preset.steps * 1.02


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_one_champion_plays_every_table_better_than_the_baseline(game, players):
    assert match(game, "champion", "heuristic", players=players, games=120).interval[0] > 1 / players


def test_the_constructed_positions_leave_no_doubt_and_vary():
    seen = set()
    for position, target in islice(certain_positions(), 40):
        view = position.view(position.player)
        assert {view.sample(seed).view(target).crush for seed in range(20)} == {position.view(target).crush}
        assert view.crushes[target] is None
        seen.add((view.year, min(view.chips[view.seat], view.chips[target]) > 1))
    assert seen == {(1, False), (1, True), (2, False), (2, True)}


def test_the_second_champion_names_a_certain_crush_and_bets_all_that_it_can_win():
    assert sum(takes_it_all("champion-2")) >= 180 > 20 > sum(takes_it_all("timid"))


def test_the_third_champion_mostly_does_so_too_though_it_was_not_taught_to():
    assert sum(takes_it_all("champion-3")) >= 140


def test_the_champion_values_no_views_at_all():
    batch = make_batch("sit_near_you", 1, players=4, seed=0)
    batch.reset()
    assert agents.load("champion", "sit_near_you").values(batch.views([])).shape == (0, 4)
