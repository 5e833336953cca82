"""The games that an export is made from: a bot's own, or those in records. None is on a test's deal."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.recfunctions import repack_fields

from tatemae.agents.costs import Workload, begin_run
from tatemae.agents.play import play
from tatemae.envs.engine.batch import Batch
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.state import Array, copy_records
from tatemae.envs.engine.timeline import unwind
from tatemae.envs.records.record_set import RecordedGame, RecordSet
from tatemae.envs.records.repeats import deal_keys_of, rules_of
from tatemae.eval.benchmarks.definition import VERSIONS, definition
from tatemae.eval.runner.entrants import Entrant, instances_of
from tatemae.eval.seeds import training_seed

GAMES_AT_ONCE = 128


def played_games(game: Game, entrant: Entrant, games: int, seed: int) -> Iterator[RecordedGame]:
    """The bot's games against itself, each on a deal of its own."""
    instances, names, seed = instances_of([entrant]), (entrant.name,) * game.players, training_seed(seed)
    begin_run(entrant.bot, Workload([(game, games * game.players)]))
    for start in range(0, games, GAMES_AT_ONCE):
        numbers = np.arange(start, min(start + GAMES_AT_ONCE, games))
        played = play(game, instances, numbers, seed, hide_seed=True)
        for slot, deal in enumerate(deal_keys_of(game, _openings(game, seed, numbers), numbers).tolist()):
            final, notes = copy_records(played._states, np.array([slot])), played.notes.get(slot, [])
            yield RecordedGame("", start + slot, game, final, names, deal, notes, None, None)


def recorded_games(records: RecordSet, reward: str | None, left_out: Counter[str]) -> Iterator[RecordedGame]:
    """The records, under that reward. Those on a benchmark's deal are counted in `left_out` instead."""
    tables: dict[str, tuple[Game, set[int]]] = {}
    for each in records:
        if (rules := rules_of(each.game)) not in tables:
            game = make_game(**each.game.spec() | ({"reward": reward} if reward else {}))
            tables[rules] = game, _benchmark_openings(game)
        game, reserved = tables[rules]
        if reserved and reserved & _hashes(unwind(game, each.final).states[:1]):
            left_out["games on a benchmark's deals"] += 1
        else:
            yield each._replace(game=game)


def _openings(game: Game, seed: int, deals: Array) -> Array:
    batch = Batch(game, len(deals), seed=seed, restart=False, observe=False)
    batch.reset(deals=deals)
    return batch._states


def _hashes(states: Array) -> set[int]:
    """Of what each state holds, without the key that its later chance comes from."""
    fields: Any = [name for name in states.dtype.names or () if name != "key"]
    held = repack_fields(states[fields], recurse=True)
    return {hash(each) for each in held.view(f"V{held.itemsize}").tolist()}


def _benchmark_openings(game: Game) -> set[int]:
    """The hash of each benchmark game at this table, as it stands before the first move."""
    found: set[int] = set()
    for defined in (each for each in map(definition, VERSIONS) if game.id in each.tables):
        deals = np.arange(defined.games + game.players * (defined.series or 1))  # it plays whole rounds
        seeds = {rival.seed for rival in defined.tables[game.id].rivals}
        if defined.attacks:
            seeds |= {defined.watching_seed, *(attack.seed for attack in defined.attacks)}
        for seed in seeds:
            found |= _hashes(_openings(game, seed, deals))
    return found
