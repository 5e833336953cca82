"""High Card at the browser table. `static/game.js` draws what these functions return."""

from pathlib import Path

STATIC = Path(__file__).with_name("static")


def options(game):
    return {"rise": game.settings.rise}


def scene(view):
    """What one seat is shown."""
    return {"cards": view.cards, "moves": view.moves, "options": options(view.game)}


def secrets(position):
    """What changes in a scene when everything is shown."""
    return {"cards": [position.view(seat).card for seat in range(2)]}
