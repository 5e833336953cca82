"""Other decks that the rulebook allows, so that training does not lean on the reconstruction's guesses."""

from typing import Any

import numpy as np

from tatemae.envs.builtin.sasanqua.game import Sasanqua

_GRID = np.arange(1, 10).reshape(3, 3)
_LINES = [line[::way].tolist() for line in (*_GRID, *_GRID.T) for way in (1, -1)]


def vary(game: Sasanqua, generator: np.random.Generator) -> Sasanqua:
    """The game with new faces and points for about half its shifts and swaps, and other counts of takes."""
    deck: dict[str, Any] = game.deck.model_dump(mode="json")
    for card in deck["cards"]:
        if card["moves"] and generator.random() < 0.5:
            line = _LINES[generator.integers(len(_LINES))]
            pair = generator.choice(_GRID.ravel(), 2, replace=False)
            card["moves"] = [line if card["kind"] == "shift" else pair.tolist()]
            card["points"] = int(generator.integers(2, 4))
        elif card["kind"] == "take" and card["count"] > 2:
            card["count"] -= int(generator.integers(3))
    supply = sum(card["count"] for card in deck["cards"] if card["wave"])
    return Sasanqua(game.players, game.reward, deck) if supply >= _GRID.size else game
