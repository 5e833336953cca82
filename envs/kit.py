"""All that the author of a game needs. The manual's page "Adding a game" says how the pieces fit."""

from tatemae.envs._core.dice import Dice, draw_card, roll, shuffle
from tatemae.envs._core.errors import InputError, one_of
from tatemae.envs._core.files import Model, Whole, Word, validate
from tatemae.envs._core.game import Event, Game
from tatemae.envs._core.kernel import kernel
from tatemae.envs._core.options import Options, between
from tatemae.envs._core.planes import Layout, write_number
from tatemae.envs._core.rules import Rules
from tatemae.envs._core.secrets import Hands, Secrets
from tatemae.envs._core.state import CHANCE, HEADER, NONE, OVER, Array, Header, record_type
from tatemae.envs._core.unwinding import Recall
from tatemae.envs._core.view import View

__all__ = [
    "CHANCE",
    "HEADER",
    "NONE",
    "OVER",
    "Array",
    "Dice",
    "Event",
    "Game",
    "Hands",
    "Header",
    "InputError",
    "Layout",
    "Model",
    "Options",
    "Recall",
    "Rules",
    "Secrets",
    "View",
    "Whole",
    "Word",
    "between",
    "draw_card",
    "kernel",
    "one_of",
    "record_type",
    "roll",
    "shuffle",
    "validate",
    "write_number",
]
