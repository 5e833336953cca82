"""The games, and the standard interfaces onto them. Importing this never loads torch."""

from tatemae.envs import kuhn_poker_v0, leduc_poker_v0, sasanqua_v0, sit_near_you_v0, text
from tatemae.envs.adapters.registries import make_env
from tatemae.envs.adapters.registries import register_with_libraries as _register_with_libraries
from tatemae.envs.engine.batch import Batch, Step, make_batch
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.move_arrays import MoveArrays, move_arrays
from tatemae.envs.engine.position import Position
from tatemae.envs.engine.registry import for_each_game as _for_each_game
from tatemae.envs.engine.registry import games, make_game, register_game
from tatemae.envs.engine.view import View, Views, encode
from tatemae.envs.errors import IllegalMove, InputError
from tatemae.envs.playback import Playback
from tatemae.envs.records.history import History, history
from tatemae.envs.records.notation import from_notation, to_notation
from tatemae.envs.records.reading import replay
from tatemae.envs.records.record_files import read_records

__all__ = [
    "Batch",
    "Game",
    "History",
    "IllegalMove",
    "InputError",
    "MoveArrays",
    "Playback",
    "Position",
    "Step",
    "View",
    "Views",
    "encode",
    "from_notation",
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
    "to_notation",
]

_for_each_game(_register_with_libraries)
