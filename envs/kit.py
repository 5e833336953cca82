"""All that the author of a game needs. The manual's page "Adding a game" says how the pieces fit."""

from tatemae.envs.compile.kernel import kernel
from tatemae.envs.compile.planes import Layout, write_number
from tatemae.envs.engine.dice import Dice, draw_card, roll, shuffle
from tatemae.envs.engine.game import Event, Game
from tatemae.envs.engine.options import Options, between
from tatemae.envs.engine.rules import Rules
from tatemae.envs.engine.secrets import Hands, Secrets
from tatemae.envs.engine.state import CHANCE, HEADER, NONE, OVER, Array, Header, record_type
from tatemae.envs.engine.unwinding import Recall
from tatemae.envs.engine.view import View
from tatemae.envs.errors import InputError, one_of
from tatemae.envs.files import Model, Whole, Word, validate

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
