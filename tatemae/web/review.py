"""The review at the table."""

from functools import lru_cache

from tatemae.agents.bot import Bot, abilities
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import whole_number
from tatemae.envs.records.reading import made_up_decisions
from tatemae.eval.reviews.review import review_seat
from tatemae.web.games import Json
from tatemae.web.refusal import Refusal
from tatemae.web.roster import Roster
from tatemae.web.table_game import TableGame


class _Adviser(Bot):
    """The adviser, asked one question at a time, so that no table waits for a whole review."""

    def __init__(self, roster: Roster, game: str, name: str) -> None:
        self._bot, self._in_turn = roster.instance(game, name), roster.asking(name)
        self._abilities = abilities(self._bot)

    def choose_batch(self, views: Views, keys: Array) -> Array:
        return self._in_turn(self._bot.choose_batch)(views, keys)

    def policy(self, views: Views) -> Array:
        return self._in_turn(self._bot.policy)(views)

    def values(self, views: Views) -> Array:
        return self._in_turn(self._bot.values)(views)

    def beliefs(self, views: Views) -> Array:
        return self._in_turn(self._bot.beliefs)(views)


@lru_cache(maxsize=64)
def review(table: TableGame, roster: Roster, seat: int) -> Json:
    if table.now.winners is None:
        raise Refusal("locked", "the review comes when the game is over")
    last = table.now.view(whole_number("the seat", seat, 0, table.game.players - 1))
    adviser, made_up = _Adviser(roster, table.game.id, table.adviser), made_up_decisions(table.notes)
    return vars(review_seat(last, table.decisions, adviser, made_up)) | {"made_up": bool(made_up)}
