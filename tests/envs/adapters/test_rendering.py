import tomllib
from importlib.resources import files

import numpy as np
import pytest
from pettingzoo import test as zoo_tests

from tatemae.envs import InputError, sasanqua_v0
from tatemae.envs.engine.registry import game_class
from tatemae.envs.engine.registry import games as game_ids
from tests.envs.adapters.helper import every_default_table, gym, zoo
from tests.envs.helpers import Table, every_table, random_positions, spread


def rendered(table, position, mode, seat):
    env = zoo(table, render_mode=mode, render_seat=seat)
    env.reset(options={"record": position.record()})
    return env.render()


@every_table
def test_pettingzoo_accepts_every_mode_and_the_state(table):
    zoo_tests.render_test(lambda **options: zoo(table, **options))
    zoo_tests.state_test(zoo(table, illegal="forfeit"), zoo(table))


@every_default_table
@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_secrets_show_only_when_everything_is_asked_for(table, mode):
    changed = False
    for number, position in enumerate(spread(random_positions(table), 4)):
        seat = number % table.players
        other = position.view(seat).sample(number)
        assert np.array_equal(rendered(table, position, mode, seat), rendered(table, other, mode, seat))
        changed = changed or not np.array_equal(
            rendered(table, position, mode, "all"), rendered(table, other, mode, "all")
        )
    assert changed


@every_table
def test_frames_keep_their_size_and_follow_the_game(table):
    frames = [
        rendered(table, position, "rgb_array", 0)
        for position in [random_positions(table)[at] for at in (0, 1, -1)]
    ]
    assert len({frame.shape for frame in frames}) == 1
    assert len({frame.tobytes() for frame in frames}) == 3


@every_table
def test_the_default_is_the_seat_to_move_or_the_learner(table):
    for position in random_positions(table, 0)[:2]:
        assert rendered(table, position, "ansi", None) == rendered(table, position, "ansi", position.player)
    env = gym(table, seat=1, render_mode="ansi")
    env.reset(seed=0)
    env.step(-1)
    assert "You are player_1. player_1 (you) forfeited" in env.render()


@pytest.mark.parametrize("kind", ["aec", "parallel", "gym"])
def test_human_mode_prints_once_for_each_reset_and_step(kind, capsys):
    options = {"render_mode": "human"}
    env = (
        gym(Table("sasanqua", 2), **options) if kind == "gym" else zoo(Table("sasanqua", 2), kind, **options)
    )
    env.reset(seed=0)
    env.step(dict.fromkeys(env.agents, 0) if kind == "parallel" else 0)
    shown = capsys.readouterr().out
    assert shown.count("Sasanqua, 2 players") == shown.count("reconstruction") == 2


def test_a_custom_deck_is_drawn_whatever_its_ids():
    deck = tomllib.loads((files("tatemae.configs") / "decks" / "sasanqua.toml").read_text(encoding="utf-8"))
    deck["cards"][0] |= {"id": "山茶花" * 20, "count": 5}
    env = sasanqua_v0.env(deck=deck, render_mode="rgb_array", render_seat="all")
    default = sasanqua_v0.env(render_mode="rgb_array", render_seat="all")
    env.reset(seed=0)
    default.reset(seed=0)
    assert env.render().shape == default.render().shape
    assert not np.array_equal(env.render(), default.render())


@pytest.mark.parametrize("name", game_ids())
def test_wrong_rendering_options_are_named(name):
    table = Table(name, game_class(name).default_players)
    with pytest.raises(InputError, match="use None, ansi, human, rgb_array"):
        zoo(table, render_mode="png")
    for seat in (table.players, -1, "everyone"):
        with pytest.raises(InputError, match="render_seat"):
            zoo(table, render_seat=seat)
    env = zoo(table)
    env.reset()
    with pytest.warns(UserWarning, match="without a render_mode"):
        assert env.render() is None
