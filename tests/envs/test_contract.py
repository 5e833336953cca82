"""The built-in games keep the contract that is exported for anyone's."""

from importlib import import_module

import pytest

from tatemae.envs import replay
from tatemae.envs.contract import contract_tests
from tests.envs.decks import LARGEST, SMALLEST
from tests.envs.helpers import TABLES, every_table, extended, random_positions, spread

TestSitNearYou = contract_tests("sit_near_you")
TestSasanqua = contract_tests("sasanqua")
TestLargestDeck = contract_tests("sasanqua", {"deck": LARGEST}, players=[4])
TestSmallestDeck = contract_tests(
    "sasanqua", {"deck": SMALLEST}, players=[2], has_chance=False, has_secrets=False
)
TestKuhnPoker = contract_tests("kuhn_poker")
TestLeducPoker = contract_tests("leduc_poker")


@pytest.mark.parametrize("table", [table for table in TABLES if "poker" not in table.game], ids=str)
def test_outside_poker_a_forfeit_only_takes_the_offenders_score_down_to_zero(table):
    for position in spread(random_positions(table)[:-1], 4):
        expected = [
            min(score, 0) if seat == position.player else score for seat, score in enumerate(position.scores)
        ]
        assert list(replay(extended(position.record(), {"forfeit": position.player})).scores) == expected


@every_table
def test_a_games_own_module_makes_the_env_that_its_id_does(table):
    module = import_module(f"tatemae.envs.{table.game}_v0")
    for more in ({}, {"reward": "win", "illegal": "forfeit", "render_mode": "ansi", "render_seat": 1}):
        own, usual = module.env(players=table.players, **table.options, **more), table.env(**more)
        assert (type(own), own.game.spec()) == (type(usual), usual.game.spec())
        assert all(
            getattr(own, name) == getattr(usual, name) for name in ("_illegal", "render_mode", "_render_seat")
        )
    with pytest.raises(TypeError, match="colour"):
        module.env(colour="red")
