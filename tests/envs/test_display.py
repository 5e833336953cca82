"""Views, positions and records show themselves, and a seat is shown only what it knows."""

import base64
import html
import io
import re

import numpy as np
import pytest
from PIL import Image

from tatemae import envs
from tatemae.envs import InputError, Playback

GAMES = ("kuhn_poker", "leduc_poker", "sasanqua", "sit_near_you")


def played(game, moves=10_000):
    env = envs.make_env(game)
    env.reset(seed=1)
    position, generator = env.unwrapped.position(), np.random.default_rng(0)
    for _ in range(moves):
        if position.player is not None:
            position.play(int(generator.choice(position.legal_actions)))
        else:
            break
    return position


def page(playback):
    """Its HTML, less the name that keeps its buttons apart from another cell's."""
    return re.sub("[0-9a-f]{32}", "", playback._repr_html_())


@pytest.mark.parametrize("game", GAMES)
def test_a_view_prints_as_its_situation_and_has_a_short_repr(game):
    position = played(game, 1)
    view = position.view(1)
    assert str(view).startswith(envs.text.situation(view)) and view.game.notice in str(view)
    assert "Everything is shown" in str(position)
    for each in view, position, envs.Views.of(view):
        assert view.game.title in repr(each) and len(repr(each)) < 120


@pytest.mark.parametrize("game", GAMES)
def test_nothing_that_a_view_shows_depends_on_a_secret(game):
    view = played(game, 1).view(1)
    worlds = [view.sample(seed) for seed in range(5)]
    assert len({world._repr_html_() for world in worlds}) > 1
    assert {world.view(1)._repr_html_() for world in worlds} == {view._repr_html_()}
    assert len({page(Playback(world)) for world in worlds}) > 1
    assert len({page(Playback(world, seat=1)) for world in worlds}) == 1


@pytest.mark.parametrize("game", ["sasanqua", "sit_near_you"])
def test_a_notebook_gets_the_picture_that_the_environment_renders(game):
    env = envs.make_env(game, render_mode="rgb_array", render_seat=0)
    env.reset(seed=1)
    png = re.search('base64,([^"]*)', env.unwrapped.position().view(0)._repr_html_())[1]
    shown = np.array(Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB"), int)
    assert np.abs(shown - env.render()).mean() < 1


@pytest.mark.parametrize("game", GAMES)
def test_a_playback_has_the_position_after_each_event(game):
    record = played(game).record()
    playback = Playback(record)
    assert len(playback) == len(record["events"]) + 1 and playback[-1].record() == record
    assert [step.record()["events"] for step in playback[:3]] == [record["events"][:n] for n in range(3)]
    assert list(Playback(record, seat=1)) == [step.view(1) for step in playback]
    assert page(playback).count("<pre>") == len(playback)
    assert "being dealt" in playback[0]._repr_html_()


def test_playing_on_from_a_step_leaves_the_playback_as_it_was():
    playback = Playback(played("kuhn_poker"))
    playback[1].play("bet")
    assert playback[1].player == 0


def test_a_playback_tells_of_a_forfeit_in_mid_round():
    record = played("sasanqua", 1).record()
    record["events"].append({"forfeit": 1})
    assert str(Playback(record, seat=2)).splitlines()[1:] == ["2: player_0 moves.", "3: player_1 forfeits"]


def test_names_stay_text_in_a_playback():
    name = '<img src=x onerror="alert(1)">'
    shown = Playback(played("kuhn_poker").record([name, "さくら"]))._repr_html_()
    assert "<img" not in shown and html.escape(name) in shown and "さくら" in shown


@pytest.mark.parametrize(
    ("record", "seat", "cause"), [("game.json", None, "expected keys"), (None, 2, "a seat must be")]
)
def test_mistakes(record, seat, cause):
    with pytest.raises(InputError, match=cause):
        Playback(record or played("kuhn_poker"), seat)
