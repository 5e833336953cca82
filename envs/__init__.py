"""The games, and the standard interfaces onto them. Importing this never loads torch."""

from tatemae.envs import kuhn_poker_v0, sasanqua_v0, sit_near_you_v0, text
from tatemae.envs._adapters import registries as _registries
from tatemae.envs._core.batch import Batch, Step, make_batch
from tatemae.envs._core.errors import IllegalMove, InputError
from tatemae.envs._core.position import Position
from tatemae.envs._core.records import read_records, replay
from tatemae.envs._core.timeline import History, history
from tatemae.envs._core.view import View, Views, encode

__all__ = [
    "Batch",
    "History",
    "IllegalMove",
    "InputError",
    "Position",
    "Step",
    "View",
    "Views",
    "encode",
    "history",
    "kuhn_poker_v0",
    "make_batch",
    "read_records",
    "replay",
    "sasanqua_v0",
    "sit_near_you_v0",
    "text",
]

_registries.register_games()
