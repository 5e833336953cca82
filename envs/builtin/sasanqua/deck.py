"""Sasanqua's deck files."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import as_file, files
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StrictBool, model_validator

from tatemae.envs.builtin.sasanqua.state import CELLS, MAX_ENTRIES, MAX_STARTING, MAX_SUPPLY
from tatemae.envs.errors import InputError, brief
from tatemae.envs.files import Model, Tidy, Whole, read_toml, tidy_keys, validate
from tatemae.envs.words import tidy

DECK_FORMAT = 1
MAX_POINTS = 50
DeckSource = str | os.PathLike[str] | Mapping[str, Any]


def _on_field(cell: int) -> int:
    if not 1 <= cell <= CELLS:
        raise ValueError(f"cell {cell} is not on the field (use 1 to 9)")
    return cell


def _readable(version: int) -> int:
    if version != DECK_FORMAT:
        raise ValueError(f"this version of Tatemae reads decks of format {DECK_FORMAT}, not {version}")
    return version


Cell = Annotated[Whole, AfterValidator(_on_field)]


class Card(Model):
    """One entry of a deck. Each list in `moves` sends the card on each of its cells to the next."""

    id: Annotated[str, Field(min_length=1, max_length=60), Tidy]
    wave: Annotated[Whole, Field(ge=0, le=3)]
    kind: Annotated[Literal["take", "shift", "swap", "withered", "bloom", "transfer", "upgrade"], Tidy]
    points: Annotated[Whole, Field(ge=-MAX_POINTS, le=MAX_POINTS)]
    count: Annotated[Whole, Field(ge=1, le=MAX_SUPPLY)] = 1
    moves: tuple[tuple[Cell, ...], ...] = ()
    stays_at_end: StrictBool = False

    @property
    def playable(self) -> bool:
        return self.kind in ("take", "shift", "swap")

    @model_validator(mode="after")
    def _check(self) -> Self:
        cells = [cell for cycle in self.moves for cell in cycle]
        if not self.id.isprintable():
            raise ValueError("its id holds a character that cannot be printed")
        if self.kind in ("shift", "swap") and not self.moves:
            raise ValueError(f"a {self.kind} needs moves, such as moves = [[5, 8]]")
        if self.kind not in ("shift", "swap") and self.moves:
            raise ValueError(f"only a shift or a swap has moves, and this is a {self.kind}")
        if any(len(cycle) < 2 for cycle in self.moves):
            raise ValueError("each list in moves needs at least two cells")
        if len(set(cells)) < len(cells):
            raise ValueError(f"cell {Counter(cells).most_common(1)[0][0]} appears twice in its moves")
        if self.stays_at_end and self.kind != "withered":
            raise ValueError("only a withered card can have stays_at_end")
        if self.wave == 0 and not self.playable:
            raise ValueError(f"a starting card (wave 0) must be a take, shift or swap, not a {self.kind}")
        return self


class Deck(Model):
    format: Annotated[Whole, AfterValidator(_readable)]
    name: Annotated[str, Field(max_length=200)]
    cards: tuple[Card, ...]
    withered_cells: tuple[Cell, ...] = (5, 7, 9)
    refill_order: tuple[Cell, ...] = (1, 2, 3, 4, 5, 6, 7, 8, 9)

    @model_validator(mode="after")
    def _check(self) -> Self:
        starting = sum(card.count for card in self.cards if card.wave == 0)
        supply = sum(card.count for card in self.cards if card.wave)
        for card_id, count in Counter(card.id for card in self.cards).items():
            if count > 1:
                raise ValueError(f'card "{card_id}": the id is used twice (use count for copies)')
        if len(self.cards) > MAX_ENTRIES:
            raise ValueError(f"the deck has {len(self.cards)} entries, and the limit is {MAX_ENTRIES}")
        if not CELLS <= supply <= MAX_SUPPLY:
            raise ValueError(
                f"waves 1 to 3 hold {supply} cards, and the supply needs {CELLS} to {MAX_SUPPLY}"
            )
        if starting > MAX_STARTING:
            raise ValueError(
                f"the starting hand (wave 0) has {starting} cards, and the limit is {MAX_STARTING}"
            )
        if not any(card.wave == 0 and card.kind == "take" for card in self.cards):
            raise ValueError("the starting hand (wave 0) needs a take, or the game could not end")
        if 8 in self.withered_cells or len(set(self.withered_cells)) < len(self.withered_cells):
            raise ValueError("withered_cells must list different cells, and not the front cell, 8")
        if sorted(self.refill_order) != list(range(1, CELLS + 1)):
            raise ValueError("refill_order must list each of the cells 1 to 9 once")
        return self


def load_deck(source: DeckSource) -> Deck:
    """A deck from a file or from its contents. Errors name the file, the card and the cause."""
    if not isinstance(source, str | os.PathLike | Mapping):
        raise InputError(f"a deck is a file's path or a dict, not {brief(source)}")
    origin, data = ("deck", source) if isinstance(source, Mapping) else (source, read_toml(source))

    def locate(path: tuple[int | str, ...]) -> str:
        keys = [part for part in path if isinstance(part, str)]
        if len(path) > 1 and path[0] == "cards" and isinstance(path[1], int):
            keys[0] = _card_name(tidy_keys(data)["cards"], path[1])
        return ": ".join(key for key in keys if key != "moves" or len(path) < 5)

    try:
        return validate(Deck, data, locate)
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None


def _card_name(cards: Any, place: int) -> str:
    """What to call an entry that has not passed its checks."""
    card = cards[place] if isinstance(cards, Sequence) else None
    for key, value in card.items() if isinstance(card, Mapping) else ():
        if tidy(str(key)) == "id" and isinstance(value, str) and value.strip():
            return f'card "{value:.60}"'
    return f"card number {place + 1}"


@cache
def default_deck() -> Deck:
    with as_file(files("tatemae.configs") / "decks" / "sasanqua.toml") as path:
        return load_deck(path)
