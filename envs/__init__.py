"""The games, and the standard interfaces onto them. Importing this never loads torch."""

from tatemae.envs import kuhn_poker_v0, leduc_poker_v0, sasanqua_v0, sit_near_you_v0, text
from tatemae.envs._adapters.registries import make_env
from tatemae.envs._adapters.registries import register_with_libraries as _register_with_libraries
from tatemae.envs._core.batch import Batch, Step, make_batch
from tatemae.envs._core.errors import IllegalMove, InputError
from tatemae.envs._core.game import Game
from tatemae.envs._core.move_arrays import MoveArrays, move_arrays
from tatemae.envs._core.position import Position
from tatemae.envs._core.records import read_records, replay
from tatemae.envs._core.timeline import History, history
from tatemae.envs._core.view import View, Views, encode
from tatemae.envs._games import for_each_game as _for_each_game
from tatemae.envs._games import games, make_game, register_game

__all__ = [
    "Batch",
    "Game",
    "History",
    "IllegalMove",
    "InputError",
    "MoveArrays",
    "Position",
    "Step",
    "View",
    "Views",
    "encode",
    "games",
    "history",
    "kuhn_poker_v0",
    "leduc_poker_v0",
    "make_batch",
    "make_env",
    "make_game",
    "move_arrays",
    "read_records",
    "register_game",
    "replay",
    "sasanqua_v0",
    "sit_near_you_v0",
    "text",
]

_for_each_game(_register_with_libraries)
