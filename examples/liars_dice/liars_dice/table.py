"""Liar's Dice at the browser table. `static/game.js` draws what these functions return."""

from pathlib import Path

STATIC = Path(__file__).with_name("static")


def options(game):
    return {"dice": game.settings.dice, "sides": game.settings.sides}


def scene(view):
    """What one seat is shown."""
    return {"dice": view.dice, "moves": view.moves, "options": options(view.game)}


def secrets(position):
    """What changes in a scene when everything is shown."""
    return {"dice": [position.view(seat).dice[seat] for seat in range(2)]}
