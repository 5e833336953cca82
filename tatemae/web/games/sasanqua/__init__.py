"""Sasanqua, as the page draws it. Cells are the dealer's, numbered from 0."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from tatemae.envs.builtin.sasanqua import rules
from tatemae.envs.builtin.sasanqua.deck import default_deck
from tatemae.envs.builtin.sasanqua.game import Sasanqua
from tatemae.envs.builtin.sasanqua.history import card_list
from tatemae.envs.builtin.sasanqua.state import CELLS, FRONT, MAX_PICKS, SIDES_TAKEN, TAKE, TRANSFER
from tatemae.envs.builtin.sasanqua.view import SasanquaView
from tatemae.envs.engine.position import Position
from tatemae.envs.engine.state import NONE, OVER
from tatemae.web.games import Json

STATIC = Path(__file__).with_name("static")


@lru_cache(maxsize=64)
def options(game: Sasanqua) -> Json:
    """The deck. Each card also has the points that it counts for under the upgrade."""
    upgraded = game.tables["upgraded"][0].tolist()
    return {
        "name": game.deck.name,
        "is_default": game.deck == default_deck(),
        "withered_cells": game.deck.withered_cells,
        "cards": {
            card.id: card.model_dump(exclude={"id"}) | {"upgraded": points}
            for card, points in zip(game.cards, upgraded, strict=False)
        },
    }


def scene(view: SasanquaView) -> Json:
    game, seats = view.game, range(view.players)
    return {
        "options": options(game),
        "cards": options(game)["cards"],
        "sides": SIDES_TAKEN[view.players],
        "cells": game.tables["cells"][0, : view.players].tolist(),
        "withered_cells": game.deck.withered_cells,
        "hands": [view.hand if seat == view.seat else None for seat in seats],
        "picks": [view.pick if seat == view.seat else None for seat in seats],
        "hand_sizes": view.hand_sizes,
        "unplayed": view.unplayed,
        "discards": view.discards,
        "known": view.known,
        "supply": None,
        "table": _table(view, view._state),
        "rounds": _Rehearsal(view).rounds(),
    }


def secrets(position: Position) -> Json:
    views = [cast(SasanquaView, position.view(seat)) for seat in range(position.game.players)]
    state, cards = position._state, views[0].game.cards
    return {
        "hands": [view.hand for view in views],
        "picks": [view.pick for view in views],
        "supply": [cards[card].id for card in state.supply if card != NONE],
    }


def most_turns(game: Sasanqua) -> int:
    return MAX_PICKS // game.players


def turn(view: SasanquaView) -> int:
    return int(view._state.rounds) + 1


def unknowns(view: SasanquaView) -> dict[int, list[str]]:
    """What each rival could pick: any card in their hand or draw pile, unless the whole hand is known."""
    return {
        seat: list(dict.fromkeys(known if len(known) == view.hand_sizes[seat] else view.unplayed[seat]))
        for seat, known in enumerate(view.known)
        if seat != view.seat
    }


def _table(view: SasanquaView, state: Any) -> Json:
    """The part of a scene that changes from step to step within a round."""
    cards = view.game.cards
    return {
        "field": [None if card == NONE else cards[card].id for card in state.field],
        "points": state.points[: view.players].tolist(),
        "owned": [card_list(cards, counts) for counts in state.owned[: view.players]],
        "supply_left": int(view.game.tables["supply_size"][0] - state.dealt),
    }


class _Rehearsal:
    """The rounds in a view, played again by the rules' own kernels, one step at a time.

    It needs only what is public: the cards that have left the supply, and the revealed picks.
    """

    def __init__(self, view: SasanquaView) -> None:
        self.view, self.cards, self.seats = view, view.game.cards, range(view.players)
        self.setup: Any = view.game.tables[0]
        self.state: Any = view.game.fresh_states(1)[0]
        self.state.supply[:] = view._state.supply
        self.state.field[:], self.state.dealt = self.state.supply[:CELLS], CELLS

    def rounds(self) -> list[list[Json]]:
        """Each round's steps. Those of the last also hold the table as the step left it."""
        seen, players = self.view._state, self.view.players
        picks = seen.picks[: int(seen.rounds) * players].reshape(-1, players).tolist()
        found = [list(self._round(row)) for row in picks[:-1]]
        for row in picks[-1:]:
            found.append([self._with_table(step) for step in self._round(row)])
            if seen.player == OVER and seen.forfeiter == NONE:
                found[-1] += map(self._with_table, self._scoring())
        return found

    def _with_table(self, step: Json) -> Json:
        return step | {"table": _table(self.view, self.state)}

    def _round(self, picks: list[int]) -> Iterator[Json]:
        state, setup = self.state, self.setup
        takers = [seat for seat in self.seats if setup.kind[picks[seat]] == TAKE]
        yield {"kind": "reveal", "picks": [self.cards[card].id for card in picks]}
        for seat in self.seats:
            if seat not in takers:
                source = setup.source[seat, picks[seat]]
                rules.move_cards(state.field, source)
                moved = [(old, new) for new, old in enumerate(source.tolist()) if old != new]
                yield {"kind": "move", "seat": seat, "card": self.cards[picks[seat]].id, "moved": moved}
        for seat in takers:
            before, logged = state.field.copy(), int(state.gained)
            rules.take(state, setup, seat)
            front = int(setup.cells[seat, FRONT])
            yield {"kind": "take", "seat": seat, "front": front, "gains": self._gains(before, logged, front)}
            before = state.field.copy()
            rules.refill(state, setup, seat)
            if filled := (state.field != before).nonzero()[0].tolist():
                yield {"kind": "refill", "seat": seat, "filled": filled}

    def _scoring(self) -> Iterator[Json]:
        state, setup = self.state, self.setup
        before, logged, owned = state.field.copy(), int(state.gained), state.owned.copy()
        rules.end_game(state, setup)
        for entry in range(logged, state.gained):
            owned[state.gain_seat[entry], state.gain_card[entry]] += 1
        withered = [rules.is_withered(setup, card) for card in range(len(self.cards))]
        transfers = [
            {
                "seat": seat,
                "to": int(rules.right_neighbour(state, seat)),
                "cards": card_list(self.cards, owned[seat, : len(withered)] * withered),
            }
            for seat in self.seats
            if rules.owns_kind(state, setup, seat, TRANSFER)
        ]
        yield {"kind": "scoring", "gains": self._gains(before, logged), "transfers": transfers}

    def _gains(self, before: Any, logged: int, front: int = NONE) -> list[Json]:
        """Which cards left the field since it was `before`, and for whom. A front card leaves last."""
        state = self.state
        emptied = sorted((state.field != before).nonzero()[0].tolist(), key=lambda cell: cell == front)
        gains = []
        for entry in range(logged, state.gained):
            card = state.gain_card[entry]
            cell = next(cell for cell in emptied if before[cell] == card)
            emptied.remove(cell)
            gains.append({"cell": cell, "card": self.cards[card].id, "to": int(state.gain_seat[entry])})
        return gains
