"""Presets as people write them, and the networks and opponents that they may name."""

import shutil
import sys
from importlib.resources import files

import pytest

from tatemae import agents
from tatemae.agents.registry import CHAMPIONS
from tatemae.envs import InputError
from tatemae.eval import match
from tatemae.train import train
from tatemae.train.config import load_config, scheduled
from tatemae.train.start import follows_start
from tatemae.train.sweeps.driver import _changed
from tests.train.helper import LEAGUE, preset, weights

OWN = """
from pathlib import Path
from tatemae.agents.networks import Mlp, Output

class Narrow(Mlp):
    def __init__(self, game, units):
        super().__init__(game, width=units)

class Plain(Mlp):
    def forward(self, features):
        return Output(*super().forward(features)[:2])

class Bare(Mlp):
    def forward(self, features):
        return super().forward(features).logits

class Flat(Mlp):
    def forward(self, features):
        output = super().forward(features)
        return output._replace(values=output.values[:, 0])

class Folder:
    def choose(self, view):
        Path("met").touch()
        return view.legal_actions[0]
"""


@pytest.fixture
def read(tmp_path):
    def saved(text):
        (tmp_path / "preset.toml").write_bytes(text.encode())
        return load_config(tmp_path / "preset.toml", "sasanqua")

    return saved


@pytest.mark.parametrize(
    "changed",
    [
        "\ufeff" + LEAGUE,
        LEAGUE.replace("\n", " \r\n\r\n  "),
        LEAGUE.replace("[ppo]", "[PPO]").replace("pool", "Pool"),
        LEAGUE.replace("snapshots", "Snapshots").replace("readable", '" Readable"'),
    ],
)
def test_a_preset_reads_as_people_save_it(read, changed):
    assert read(changed) == read(LEAGUE)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "format: this key is missing"),
        ("format = 2", "format: should be 1"),
        ("format = 1\n[ppo]\nentrpy = [0.1]", "ppo.entrpy: unknown key"),
        ("format = 1\n[ppo]\nlearning_rate = [nan]", "ppo.learning_rate.0: should be a finite number"),
        ("format = 1\n[ppo]\ngames = 100000", "ppo.games: should be less than or equal to 65536"),
        (f"format = 1\nleague.rare_moves = {2**63 - 1}", "rare_moves: should be less than or equal to 10000"),
        ("format = 1\nmatch_games = 1000000000", "match_games: should be less than or equal to 100000000"),
        ("format = 1\nnetwork = { kind = 'mlp', settings.width = 0 }", "width must be .* from 1 to 65,536"),
        ("format = 1\nnetwork.settings.pair = 1000000000", "pair must be .* from 1 to 65,536"),
        ("format = 1\nplayers = [2, 2]\nppo.games = 40000", "make 80,000 games, and the limit is 65,536"),
        ("format = 1\n[league.opponents]\nrandom = 0.7\nsnapshots = 0.7", "add up to more than 1"),
        ("format = 1\n[league.by_players.2]\nrandom = 0.7\nreadable = 0.7", "by_players.2: .*more than 1"),
        ("format = 1\n[league.by_players.two]", "by_players.two.* should be a valid integer"),
    ],
)
def test_a_bad_preset_names_the_file_and_the_cause(read, text, cause):
    with pytest.raises(InputError, match=f"preset.toml: .*{cause}"):
        read(text)


def test_a_folder_does_not_hide_the_preset_of_its_name_but_a_file_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    built_in = load_config("base", "sasanqua")
    (tmp_path / "base").mkdir()
    (tmp_path / "middle").write_text("format = 1\nsteps = 7")
    assert load_config("base", "sasanqua") == built_in
    assert load_config("middle", "sasanqua").steps == 7


def test_a_preset_keeps_what_it_does_not_change_of_the_one_that_it_extends(read):
    own = load_config(None, "sasanqua")
    assert read('format = 1\n" Extends" = " Default"') == own
    changed = read('format = 1\nextends = "default"\nnetwork.kind = "mlp"\n[PPO]\nEntropy = 0.5')
    assert (changed.network.kind, changed.league) == ("mlp", own.league)
    assert changed.ppo == own.ppo.model_copy(update={"entropy": (0.5,)})
    league = read('format = 1\nextends = "default"\nleague.opponents.random = 0.9').league
    assert (league.opponents, league.alone) == ({"random": 0.9}, own.league.alone)
    assert read('format = 1\nextends = "champion-2"\nstart = ""').start is None
    assert "network" not in read('format = 1\nextends = "champion"').model_fields_set  # so it follows `start`


def test_a_file_is_extended_from_beside_its_heir_and_another_network_drops_its_settings(read, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/a.toml").write_text("format = 1\nnetwork.settings = { width = 8, cell = 4 }\nsteps = 5")
    (tmp_path / "more/b.toml").write_text('format = 1\nextends = "a.toml"\nnetwork.settings.width = 16')
    assert read('format = 1\nextends = "more/b.toml"').network.settings == {"width": 16, "cell": 4}
    other = read('format = 1\nextends = "more/b.toml"\nnetwork.kind = "mlp"')
    assert (other.network.settings, other.steps) == ({}, 5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('format = 1\nextends = "preset.toml"', "preset.toml again, so .* in a circle"),
        ('format = 1\nextends = "back.toml"', "extends .*back.toml: extends .*preset.toml again"),
        ('format = 1\nextends = "0.toml"', "15.toml, and a chain may have only 16 presets"),
        ('format = 1\nextends = "bad.toml"', "extends .*bad.toml: ppo.entrpy: unknown key"),
        ('format = 1\nextends = "nothing"', "extends .*nothing: No such file"),
        ('format = 1\nextends = ["base"]', "extends: should name one preset"),
        ('format = 1\nextends = "base"\nppo = 3', "ppo: expected keys and values"),
        ('extends = "base"', "format: this key is missing"),
    ],
)
def test_a_preset_that_cannot_be_extended_names_each_file_on_the_way(read, tmp_path, text, cause):
    (tmp_path / "back.toml").write_text('format = 1\nextends = "preset.toml"')
    (tmp_path / "bad.toml").write_text("format = 1\nppo.entrpy = 1")
    for number in range(20):
        (tmp_path / f"{number}.toml").write_text(f'format = 1\nextends = "{number + 1}.toml"')
    with pytest.raises(InputError, match=f"preset.toml: .*{cause}"):
        read(text)


def test_a_schedule_is_one_number_or_evenly_spaced_points(read):
    ppo = read("format = 1\n[ppo]\nentropy = 0.1\nlearning_rate = [4, 2, 1]\nanchor = '0.1'").ppo
    assert ppo.anchor == ppo.entropy
    assert [scheduled(ppo.entropy, at) for at in (0, 0.5, 1)] == [0.1] * 3
    assert [scheduled(ppo.learning_rate, at) for at in (0, 0.25, 0.5, 1)] == [4, 3, 2, 1]


def test_no_built_in_preset_trains_against_the_yardstick():
    paths = (files("tatemae.configs") / "train").iterdir()
    presets = [load_config(str(path), path.stem.partition("-")[0]) for path in paths]
    met = {name for preset in presets for players in range(2, 7) for name in preset.league.shares(players)}
    met |= {preset.league.outsider for preset in presets}
    assert met == {"readable", "deceiver", "champion-1", "champion-2", "snapshots", "exploiters", "outsiders"}


def test_a_run_starts_from_the_weights_that_its_preset_names(tmp_path):
    still = preset(start="champion-1", ppo={"games": 2, "learning_rate": 0})
    train("sasanqua", tmp_path, config=still, steps=1)
    assert weights(tmp_path / "bot.safetensors") == weights(CHAMPIONS / "sasanqua-1.safetensors")


def test_a_run_resumes_without_the_bot_that_it_started_from(tmp_path):
    first = train("kuhn_poker", tmp_path / "first", config=preset(), steps=1)
    second = preset(start=str(first))
    before = weights(train("kuhn_poker", tmp_path / "second", config=second, steps=1) / "bot.safetensors")
    shutil.rmtree(first)
    assert (
        weights(train("kuhn_poker", tmp_path / "second", config=second, steps=99) / "bot.safetensors")
        != before
    )


def test_a_preset_names_the_users_own_network_and_opponent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_parts.py").write_text(OWN)
    (tmp_path / "own.toml").write_text(
        'format = 1\nmatches = 0\nnetwork = { kind = "own_parts:Narrow", settings = { units = 3 } }\n'
        'league.opponents = { "own_parts:Folder" = 0.5 }'
    )
    train("kuhn_poker", "run", config="own.toml", steps=1)
    assert (tmp_path / "met").exists()

    monkeypatch.delitem(sys.modules, "own_parts")
    with pytest.raises(InputError, match=r"a checkpoint never imports code.*run.*@own_parts"):
        agents.load("run", "kuhn_poker")
    assert agents.load("run@own_parts", "kuhn_poker").network.policy.in_features == 3
    assert match("kuhn_poker", "run@own_parts", "random", games=10).games == 10


@pytest.fixture
def own_parts(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_networks.py").write_text(OWN)
    yield lambda name, **settings: preset(network={"kind": f"own_networks:{name}"}, **settings)
    sys.modules.pop("own_networks", None)


def test_a_network_with_no_critic_learns_from_its_own_values(tmp_path, own_parts):
    config = own_parts("Plain", ppo={"games": 256, "minibatch": 64}, league={"opponents": {"random": 1}})
    folder = train("kuhn_poker", tmp_path / "run", config=config, steps=8000)
    assert match("kuhn_poker", folder, "random", games=2000).interval[0] > 0.55


@pytest.mark.parametrize(
    ("name", "cause"),
    [("Bare", "must return an Output, not a Tensor"), ("Flat", r"values .* shape \[7, 2\], not \[7\]")],
)
def test_a_network_with_the_wrong_outputs_is_refused_before_the_run(tmp_path, own_parts, name, cause):
    with pytest.raises(InputError, match=cause):
        train("kuhn_poker", tmp_path / "run", config=own_parts(name))
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ppo.leak_charge = [0, 0.1]", "leak_charge must be 0: .*no secret that can be redrawn"),
        ("ppo.uncharged = 0.1", "no second policy"),
        ('network.kind = "pathlib:Path"', "not a subclass"),
        ("network.settings.depth = 3", "settings do not fit.*depth"),
        ('network.kind = "mlp"\nplayers = [2, 3]', "plays one number of players"),
        ('network.kind = "mlp"\nleague.varied = 0.5', "plays one deck"),
        ('start = "random"', "random has no network"),
        ('start = "champion"\nnetwork.settings.width = 8', "another network"),
        ("league.by_players.5.readable = 0.5", "from 2 to 4, not 5"),
        ("league.opponents.nobody = 0.5", 'unknown bot "nobody"'),
    ],
)
def test_parts_that_do_not_fit_are_refused_before_the_run(tmp_path, text, cause):
    (tmp_path / "preset.toml").write_text(f"format = 1\n{text}")
    with pytest.raises(InputError, match=cause):
        train("sasanqua", tmp_path / "run", config=tmp_path / "preset.toml")
    assert not (tmp_path / "run").exists()


def test_a_start_brings_its_own_network_in_place_of_the_default_presets(tmp_path):
    (file := tmp_path / "on.toml").write_text('format = 1\nextends = "default"\nstart = "champion-1"')
    default = load_config(None, "sit_near_you")
    assert default.network.kind == "belief" and not follows_start(default)
    assert follows_start(load_config(file, "sit_near_you"))
    assert follows_start(_changed(default, {"Start": "champion-1"}))
    assert not follows_start(_changed(default, {"start": "champion-1", "network.settings.width": 8}))
