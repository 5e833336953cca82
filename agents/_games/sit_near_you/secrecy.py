"""Which of Sit Near You's decisions pay the trainer's charge on leaks."""

from tatemae.envs._core.state import Array
from tatemae.envs._core.view import Views
from tatemae.envs._games.sit_near_you.state import PLACE


def charged(views: Views) -> Array:
    """Placements, until the player is exposed. A charge on guesses would teach it to name its own crush."""
    data = views._data
    exposed = data["exposed"][range(len(data)), views.seat]
    charge: Array = (data["phase"] == PLACE) & (exposed == 0)
    return charge
