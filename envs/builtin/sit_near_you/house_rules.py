"""Sit Near You's house rules: the payoffs and the duty to guess. The defaults are the rulebook's."""

from typing import Annotated, Any, Self

from pydantic import StrictBool, model_validator

from tatemae.envs.builtin.sit_near_you.state import MAX_BET, YEARS
from tatemae.envs.builtin.sit_near_you.tensor import MOST_CHIPS
from tatemae.envs.engine.options import Options, between
from tatemae.envs.errors import InputError

_RULEBOOK = {"beside_bonus": (2, 3, 5), "new_chips": (2, 1, 1)}  # by year

Chips = Annotated[int, between(0, MOST_CHIPS - MAX_BET)]  # so that the last bonus fits the tensor's bounds


class HouseRules(Options):
    """A list that is left out is the rulebook's first entries. `by_year` gives either list whole."""

    years: Annotated[int, between(1, YEARS)] = YEARS
    beside_bonus: tuple[Chips, ...] | None = None
    diagonal_bonus: Chips = 1
    far_penalty: Chips = 1
    new_chips: tuple[Chips, ...] | None = None
    duty_to_guess: StrictBool = True

    @model_validator(mode="after")
    def _check_lists(self) -> Self:
        for name in _RULEBOOK:
            if (given := getattr(self, name)) is not None and len(given) != self.years:
                raise InputError(f"{name} needs one entry a year, so {self.years} and not {len(given)}")
        return self

    def by_year(self, name: str) -> tuple[int, ...]:
        return getattr(self, name) or _RULEBOOK[name][: self.years]

    def whole(self) -> dict[str, Any]:
        """Every rule's value, as JSON."""
        return self.model_dump() | {name: list(self.by_year(name)) for name in _RULEBOOK}

    def changed(self) -> dict[str, Any]:
        """The rules that differ from the rulebook's, however they were written."""
        if not self.model_fields_set:
            return {}
        usual = HouseRules(years=self.years).whole() | {"years": YEARS}
        return {name: value for name, value in self.whole().items() if value != usual[name]}

    def check_chips(self, players: int) -> None:
        """One player may come to hold every chip in play, and must then be able to bet them all."""
        bonuses = sum(max(bonus, self.diagonal_bonus) for bonus in self.by_year("beside_bonus")[:-1])
        if (each := sum(self.by_year("new_chips")) + bonuses) * players > MAX_BET:
            raise InputError(
                f"new_chips, and beside_bonus or diagonal_bonus before the last year, come to {each} chips a "
                f"player. With {players} players they can come to 0 to {MAX_BET // players}, as the largest "
                f"bet is {MAX_BET}"
            )
