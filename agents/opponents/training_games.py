"""Finished games for a reader to learn from: read from records, or played by a bot while it watches."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tatemae.agents.bot import BOT_STREAM, Bot
from tatemae.agents.play import play
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array, join_records
from tatemae.envs.errors import InputError, brief
from tatemae.envs.notes import note
from tatemae.envs.records.finding import Records
from tatemae.envs.records.record_set import UNNAMED, batched, open_records

GAMES_AT_ONCE = 500
WATCHING_STREAM = 0x5EE  # so that the deals watched are not those of a match under the same seed
NAMES_SHOWN = 10


class TrainingGames(NamedTuple):
    game: Game
    finals: Array  # [games] the states at the end
    deals: Array  # [games] uint64 keys, equal for games that share a deal
    studied: Array  # [games, seats] bool


def watched(game: Game, bot: Bot, games: int, seed: int) -> Iterator[TrainingGames]:
    """The bot's games against itself."""
    seed = int(derive(seed, WATCHING_STREAM)[0])
    for start in range(0, games, GAMES_AT_ONCE):
        deals = np.arange(start, min(start + GAMES_AT_ONCE, games))
        played = play(game, [bot], deals, seed, guard=False, keys=partial(derive, seed, BOT_STREAM))
        studied = np.ones((len(deals), game.players), np.bool_)
        yield TrainingGames(game, played._states, derive(seed, BOT_STREAM, deals), studied)


def recorded(records: Records, name: str | None) -> Iterator[TrainingGames]:
    """The finished games in which a player of that name took part, or all of them."""
    found = open_records(records, spellings=[name] if name else [])
    finished = (
        each
        for each in found
        if not each.unfinished and each.forfeiter is None and (name is None or name in each.names)
    )
    first: Game | None = None
    for some in batched(finished, GAMES_AT_ONCE):
        by_size = defaultdict(list)
        for each in some:
            check_rules(first := first or each.game, each.game, f"{each.where}: this record")
            by_size[each.game.players].append(each)
        for games in by_size.values():
            yield TrainingGames(
                games[0].game,
                join_records([each.final for each in games]),
                np.array([each.deal for each in games], np.uint64),
                np.array([[name in (None, seated) for seated in each.names] for each in games]),
            )
    if first is None:
        others = ", ".join(map(brief, sorted(found.names.keys() - {name, UNNAMED})[:NAMES_SHOWN]))
        whose, hint = "" if name is None else f" of {brief(name)}", f" (other names: {others})"
        raise InputError(f"there is no finished game{whose} to learn from{hint if name and others else ''}")
    for sentence in found.notes:
        note(sentence)


def check_rules(expected: Game, game: Game, what: str) -> None:
    """Refuse another game or deck. The size of the table may differ."""
    if game.id == expected.id and game.players != expected.players:
        expected = type(expected)(players=game.players, **expected.stored_options())
    expected.check_same(game, what)
