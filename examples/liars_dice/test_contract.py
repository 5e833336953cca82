"""The tests that every game must pass. Run `python -m pytest` here."""

from tatemae.envs.contract import contract_tests

TestOneDie = contract_tests("liars_dice.game:LiarsDice")
TestThreeDice = contract_tests("liars_dice.game:LiarsDice", {"dice": 3, "sides": 4})
