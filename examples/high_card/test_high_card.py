"""Run `pytest` here, once the package is installed."""

from tatemae.envs.contract import contract_tests

TestHighCard = contract_tests("high_card")
TestHighStakes = contract_tests("high_card", {"rise": 10})
