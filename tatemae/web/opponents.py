"""The bots in the seats. Each seat of each game has an instance of its own."""

import threading
import time

from cachetools import LRUCache

from tatemae.agents.bot import BOT_STREAM, Bot, abilities, members
from tatemae.agents.costs import take_notes
from tatemae.agents.llm.chat_bot import ChatBot
from tatemae.agents.opponents.adaptive import ReaderBot
from tatemae.agents.seats import one_way
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.view import View
from tatemae.web.roster import Roster
from tatemae.web.seating import Pick
from tatemae.web.store import GameStore
from tatemae.web.table_game import TableGame

# Bots play on for this long before the pages hear of it, so that a slow one's moves arrive one by one.
BURST_SECONDS = 0.02
SEATS_IN_MEMORY = 1024
GAMES_STUDIED = 60  # of each person, by a bot that learns its rivals


class Opponents:
    def __init__(self, store: GameStore, roster: Roster) -> None:
        self._store, self._roster = store, roster
        self._seated: LRUCache[tuple[str, int, str], Bot] = LRUCache(SEATS_IN_MEMORY)
        self._lock = threading.Lock()

    def move(self, table_id: str, table: TableGame) -> None:
        """Save at least one bot's move. Each depends on the seed and the game so far, not on the clock."""
        moves: list[tuple[int, int, Pick]] = []
        ahead, deadline = table, time.monotonic() + BURST_SECONDS
        while ahead.bots_due and not (moves and time.monotonic() > deadline):
            seat = ahead.bots_due[0]
            moves.append((seat, ahead.events, self._choose(table_id, ahead, seat)))
            ahead = ahead.after_bot_move(*moves[-1])

        def with_moves(current: TableGame) -> TableGame:
            if current is table:
                return ahead
            for move in moves:  # a person has picked meanwhile
                current = current.after_bot_move(*move)
            return current

        self._store.change(table_id, with_moves)

    def _choose(self, table_id: str, table: TableGame, seat: int) -> Pick:
        assert table.seating
        bot, view = self._bot(table_id, table, seat), table.view(table.events, seat)
        with self._roster.asking(table.bot_in(seat), slow=abilities(bot).slow):
            move = _move(bot, view, table.seating.seed, table.events + seat * table.picks_together)
            for member in members(bot):
                if isinstance(member, ChatBot) and member.reported_model:
                    self._roster.check_model(table.bot_in(seat), member.reported_model)
            return Pick(move=move, note=(take_notes(bot) or [None])[0] or {})

    def _bot(self, table_id: str, table: TableGame, seat: int) -> Bot:
        name = table.bot_in(seat)
        with self._lock:
            bot = self._seated.get((table_id, seat, name))
        if bot is None:
            bot = self._roster.instance(table.game.id, name)
            self._introduce(bot, table, seat)
            with self._lock:
                bot = self._seated.setdefault((table_id, seat, name), bot)
        return bot

    def _introduce(self, bot: Bot, table: TableGame, seat: int) -> None:
        """Show a bot that learns its rivals the saved games of each person at the table."""
        if not isinstance(bot, ReaderBot):
            return
        assert table.names
        for rival in set(table.people) - {seat}:
            past = self._store.games_of(table.names[rival], table.game.id, GAMES_STUDIED)
            with self._roster.asking(table.bot_in(seat)):
                bot.study(past, rival=rival, **table.game.stored_options())


def plays_otherwise(roster: Roster, table: TableGame, seat: int) -> bool:
    """Whether a seat's bot would now make other moves than the record's, and the same ones every time."""
    assert table.seating
    seed, name, events = table.seating.seed, table.bot_in(seat), table.record()["events"]
    can = abilities(roster.instance(table.game.id, name))
    if can.costly or can.learns:
        return False
    turns = [at for at, event in enumerate(events) if event.get("player") == seat]

    def moves() -> list[str]:
        with roster.consult(table.game.id, name) as bot:
            return [_move(bot, table.timeline[at].view(seat), seed, at) for at in turns]

    return [events[at]["move"] for at in turns] != moves() == moves()


def _move(bot: Bot, view: View, seed: int, event: int) -> str:
    keys = derive(seed, BOT_STREAM, view.seat, event)
    return view.move(bot.choose_batch(view._views, one_way(keys) if abilities(bot).remembers else keys)[0])
