"""Sasanqua, described for the adapters."""

from typing import Any

import numpy as np

from tatemae.envs.builtin.sasanqua import history, kernels, recall, tensor
from tatemae.envs.builtin.sasanqua.deck import Card, DeckSource, default_deck, load_deck
from tatemae.envs.builtin.sasanqua.state import (
    CELLS,
    FRONT,
    KIND_NAMES,
    MAX_SUPPLY,
    OUTCOME,
    SETUP_FIELDS,
    SIDES,
    SIDES_TAKEN,
    STATE,
    UPGRADED_POINTS,
)
from tatemae.envs.builtin.sasanqua.view import SasanquaView
from tatemae.envs.engine.game import Event, Game
from tatemae.envs.engine.options import Options
from tatemae.envs.errors import InputError


class SasanquaOptions(Options):
    deck: Any = None  # a deck file's path, or its contents


class Sasanqua(Game):
    name = "sasanqua"
    title = "Sasanqua"
    player_counts = range(2, 5)
    simultaneous = True
    notice = "Sasanqua's default deck is a reconstruction: the rulebook does not give the card faces."
    options_class = SasanquaOptions
    reshaping_options = ("deck",)

    rules = kernels
    secrets_class = recall.SasanquaSecrets
    recall = recall
    state_type = STATE
    outcome_type = OUTCOME
    setup_fields = SETUP_FIELDS
    view_class = SasanquaView

    def __init__(
        self, players: int | None = None, reward: str = "win", deck: DeckSource | None = None, **options: Any
    ) -> None:
        super().__init__(players, reward, **options)
        self.deck = default_deck() if deck is None else load_deck(deck)
        self.cards = tuple(sorted(self.deck.cards, key=lambda card: not card.playable))
        self.ids = tuple(card.id for card in self.cards)
        self.actions = sum(card.playable for card in self.cards)
        self.layout = tensor.layout(len(self.cards), self.actions)
        supply = sum(card.count for card in self.cards if card.wave)
        self.secrets_layout = tensor.secrets_layout(len(self.cards), self.actions, supply)
        all_points = sum(max(abs(card.points), UPGRADED_POINTS) * card.count for card in self.cards)
        limit = float(max(MAX_SUPPLY, all_points * tensor.POINT_SCALE + 1))
        self.bounds = (-limit, limit)
        gains = sum(max(card.points, _upgraded_points(card), 0) * card.count for card in self.cards)
        losses = sum(max(-card.points, 0) * card.count for card in self.cards)
        if max(gains, losses) <= tensor.MOST_WHOLE:  # so that any score fits a byte
            self.scale = tensor.scale(self.layout, supply)

    def fill_setup(self, setup: Any) -> None:
        cards, deck = self.cards, self.deck
        for number, card in enumerate(cards):
            setup.kind[number], setup.points[number] = KIND_NAMES.index(card.kind), card.points
            setup.upgraded[number], setup.stays_at_end[number] = _upgraded_points(card), card.stays_at_end
            setup.starting[number] = card.count * (card.wave == 0)
        supply = sorted(
            (card.wave, number) for number, card in enumerate(cards) if card.wave for _ in range(card.count)
        )
        setup.entries, setup.supply_size, setup.withered_count = (
            len(cards),
            len(supply),
            len(deck.withered_cells),
        )
        setup.supply[: len(supply)] = [number for _, number in supply]
        setup.wave_end[:] = [sum(wave <= last for wave, _ in supply) for last in range(4)]
        setup.source[:] = np.arange(CELLS)
        for seat, side in enumerate(SIDES_TAKEN[self.players]):
            cells = setup.cells[seat] = SIDES[side]
            setup.withered_cells[seat, : len(deck.withered_cells)] = [
                cells[cell - 1] for cell in deck.withered_cells
            ]
            setup.refill_order[seat] = [cells[cell - 1] for cell in deck.refill_order]
            for number, card in enumerate(cards):
                for cycle in card.moves:
                    path = cells[np.array(cycle) - 1]
                    setup.source[seat, number, np.roll(path, -1)] = path
            source = np.vstack([setup.source[seat], np.arange(CELLS)]).astype(np.int64)
            near = setup.withered_cells[seat, : setup.withered_count]
            setup.feeds_front[seat] = source[:, cells[FRONT]]
            setup.feeds_withered[seat] = (1 << source[:, near]).sum(1)
        for part, start in self.layout.starts.items():
            setup.at[part] = start

    def stored_options(self) -> dict[str, Any]:
        if self.deck is default_deck() or self.deck == default_deck():
            return super().stored_options()
        return super().stored_options() | {"deck": self.deck.model_dump(mode="json", exclude_defaults=True)}

    def move_text(self, state: Any, action: int) -> str:
        return f"play {self.ids[action]}"

    def parse_move(self, state: Any, text: str) -> int:
        verb, _, card_id = text.partition(" ")
        if verb != "play" or not card_id:
            raise InputError('a move reads "play CARD"')
        number = history.card_number(self.cards, card_id)
        if number >= self.actions:
            raise InputError(f"a {self.cards[number].kind} card cannot be played")
        return number

    def why_illegal(self, state: Any, action: int) -> str:
        return "that card is not in their hand"

    def parse_chance(self, state: Any, event: Event, outcome: Any) -> None:
        if state.dealt:
            history.parse_draw(self.cards, state, event, outcome)
        else:
            history.parse_deal(self.cards, event, outcome)

    def events(self, state: Any) -> list[Event]:
        return history.events(self.cards, state)


def _upgraded_points(card: Card) -> int:
    """The upgrade raises 1- and 2-point takes, shifts, swaps and transfers, but no starting card."""
    raised = card.wave > 0 and card.points in (1, 2) and (card.playable or card.kind == "transfer")
    return UPGRADED_POINTS if raised else card.points
