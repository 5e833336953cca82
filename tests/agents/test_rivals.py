"""The rivals of benchmark version 2 are frozen."""

import hashlib
import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from tatemae.agents import load
from tatemae.agents.bot import abilities
from tatemae.agents.games.sit_near_you import tells
from tatemae.agents.play import play
from tatemae.agents.rivals import WEIGHTS, WithHabit, rivals
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.timeline import unwind
from tatemae.envs.engine.view import views_of
from tatemae.eval.benchmarks.definition import definition
from tatemae.train.config import load_config

FROZEN = Path(__file__).parents[1] / "data" / "benchmark-2-rivals.json"
GAMES = {"sit_near_you": 4, "sasanqua": 3}
BLOCKS = 20


@cache
def positions(game):
    """Ten games between scripts: seat 0's last views, and its views at each of its decisions."""
    rules, deals, bot = make_game(game, players=GAMES[game]), np.arange(10), load("readable", game)
    bots = [bot, WithHabit(tells.column_code, bot) if game == "sit_near_you" else load("heuristic", game)]
    batch = play(rules, bots, deals, 7, seating=np.tile(np.arange(rules.players) % 2, (10, 1)))
    timeline = unwind(rules, batch._states)
    rows = np.flatnonzero(timeline.seat == 0)
    return batch.views(deals, 0 * deals), views_of(rules, timeline.states, rows, 0 * rows)


def fingerprint(game, name):
    """A hash for each block of a rival's moves: as a series begins, and after it has seen the ten games."""
    bot, (ends, views) = load(f"benchmark-2/{name}", game), positions(game)
    actions = bot.choose_batch(views, derive(1, np.arange(len(views))))
    if abilities(bot).learns:
        for row in range(len(ends)):
            bot.end_game_batch(ends.select(np.array([row])))
        actions = np.column_stack([actions, bot.choose_batch(views, derive(2, np.arange(len(views))))])
    assert np.take_along_axis(views.action_mask, actions.reshape(len(views), -1), 1).all()
    return [short_hash(str(block.tolist()).encode())[:4] for block in np.array_split(actions, BLOCKS)]


def short_hash(content):
    return hashlib.sha256(content).hexdigest()[:12]


def listed(game):
    return {rival.name: rival for rival in definition(2).tables[game].rivals}


def frozen():
    return json.loads(FROZEN.read_text(encoding="utf-8"))


@pytest.mark.parametrize(("game", "name"), [(game, name) for game in GAMES for name in rivals(game)])
def test_a_rival_plays_as_it_always_did(game, name):
    """If this fails, published figures no longer compare: keep the old play for the rival, or add a version.

    Another processor's rounding may tip one draw, so one block may differ for all but the plain scripts.
    """
    differing = sum(
        a != b for a, b in zip(fingerprint(game, name), frozen()[game][name].split(), strict=True)
    )
    assert differing <= (listed(game)[name].method != "script")


def test_the_list_and_the_weights_are_as_they_were():
    for game in GAMES:
        assert list(rivals(game)) == list(listed(game)) == list(frozen()[game])
    assert {file.name: short_hash(file.read_bytes()) for file in WEIGHTS.iterdir()} == frozen()["weights"]


@pytest.mark.parametrize(("game", "fewest"), [("sit_near_you", 20), ("sasanqua", 10)])
def test_they_all_differ_and_the_champions_trained_only_against_those_so_marked(game, fewest):
    assert len(set(frozen()[game].values())) == len(rivals(game)) >= fewest
    met = {"champion-1", "champion-2"}  # each played itself
    for preset in ("base", "middle", "champion", "champion-2"):
        league = load_config(preset, game).league
        met.update(league.opponents, *league.by_players.values())
    marked = {name for name, rival in listed(game).items() if rival.kinship == "trained"}
    assert marked == met & set(rivals(game)) and len(marked) <= len(rivals(game)) / 2
