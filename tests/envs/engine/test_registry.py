"""Games from other packages, and versions side by side. Each runs in a process of its own."""

import subprocess
import sys

import pytest

from tatemae.envs import InputError, games, make_game, register_game


def run(script, folder):
    """The folder is first on the script's path, so what is installed there is found."""
    (folder / "script.py").write_text(script)
    done = subprocess.run([sys.executable, "script.py"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


BROKEN = """
import gymnasium, pytest
from tatemae.envs import InputError, games, make_env, make_game
assert "ruin" in games() and make_game("kuhn_poker").title == "Kuhn poker"
for make in (lambda: make_env("ruin"), lambda: gymnasium.make("tatemae/Ruin-v0")):
    with pytest.raises(InputError, match="the game ruin, from the package old-games, does not load: ZeroDiv"):
        make()
import tatemae.envs.openspiel
from tatemae.web.games import OFFERED
assert OFFERED == ["sit_near_you", "sasanqua"]
from tatemae.envs import text
(env := make_env("cracked")).reset(seed=0)
with pytest.raises(InputError, match="the part text of cracked, from the package old-games, does not load"):
    text.prompt(env.view("player_0"))
from tatemae.cli.main import app
app("match kuhn_poker random random --games 4".split(), standalone_mode=False)
"""
CRACKED = """
from tatemae.envs import make_game
class Cracked(type(make_game("kuhn_poker"))):
    name, parts = "cracked", {"text": "ruin", "table": "ruin"}
"""


def test_a_game_that_fails_to_load_names_its_package_and_breaks_no_other(tmp_path):
    (info := tmp_path / "old_games-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: old-games\nVersion: 1.0\n")
    points = ["[tatemae.games]", "ruin = ruin:Ruin", "kuhn_poker = ruin:Kuhn", "cracked = cracked:Cracked"]
    (info / "entry_points.txt").write_text("\n".join(points))
    (tmp_path / "cracked.py").write_text(CRACKED)
    (tmp_path / "ruin.py").write_text("1 / 0")
    assert "old-games adds no game: the game kuhn_poker is already registered" in run(BROKEN, tmp_path).stderr


VERSIONS = """
import gymnasium, pettingzoo, pytest
from tatemae import agents
from tatemae.envs import InputError, make_env, make_game, register_game, replay
from tatemae.eval import match

class Kuhn1(type(make_game("kuhn_poker"))):
    version = 1

register_game("kuhn_poker_v1", Kuhn1)
assert [make_game(name).version for name in ("kuhn_poker", "kuhn_poker_v0", "kuhn_poker_v1")] == [0, 0, 1]
assert gymnasium.make("tatemae/KuhnPoker-v1", opponents="random").unwrapped.game.version == 1
env = pettingzoo.make("aec", "tatemae/kuhn_poker-v1")
env.reset(seed=0)
record = env.unwrapped.record()
assert (record["game"], record["version"], replay(record).game.id) == ("kuhn_poker", 1, "kuhn_poker_v1")
with pytest.raises(InputError, match="is for kuhn_poker_v1, not kuhn_poker_v0"):
    make_env("kuhn_poker").reset(options={"record": record})
with pytest.raises(InputError, match="loaded for kuhn_poker, and the view is of kuhn_poker_v1"):
    agents.load("random", "kuhn_poker_v0").choose(env.unwrapped.view("player_0"))
assert match("kuhn_poker_v1", "random", "random", games=4).game == "kuhn_poker_v1"
"""


def test_a_new_version_stands_beside_the_old(tmp_path):
    run(VERSIONS, tmp_path)


@pytest.mark.parametrize(
    ("name", "game", "cause"),
    [
        ("My Game", "module:Class", "a game's id is lower case"),
        ("sasanqua", "module:Class", "already registered, by tatemae"),
        ("chess", dict, "not a subclass"),
        ("chess", type(make_game("kuhn_poker")), "make the id kuhn_poker, not chess"),
    ],
)
def test_a_bad_registration_changes_nothing(name, game, cause):
    before = games()
    with pytest.raises(InputError, match=cause):
        register_game(name, game)
    assert games() == before
