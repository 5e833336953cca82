"""Each recipe, run as it stands and at its stated budget, beats `random` and enters the benchmark."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tatemae.eval import match

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "examples/recipes"
RECIPES = sorted(path for path in FOLDER.glob("*.py") if path.name != "private_ray.py")
every_recipe = pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.stem)

START_UP_CHECK = """
import private_ray
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv, PettingZooEnv
from ray.rllib.utils.pre_checks.env import check_multiagent_environments
from tatemae.envs import IllegalMove, sasanqua_v0, sit_near_you_v0

def refusals(wrap, make, illegal):
    count = 0
    for seed in range(20):
        env = wrap(make(illegal=illegal))
        for seat, agent in enumerate(sorted(env.possible_agents)):
            env.get_action_space(agent).seed(4 * seed + seat)
        try:
            check_multiagent_environments(env)
        except ValueError as error:
            assert isinstance(error.__cause__, IllegalMove), error
            count += 1
    return count

for form in (
    (PettingZooEnv, sit_near_you_v0.env),
    (PettingZooEnv, sasanqua_v0.env),
    (ParallelPettingZooEnv, sasanqua_v0.parallel_env),
):
    print(refusals(*form, "raise"), refusals(*form, "forfeit"))
"""


def python(*arguments, folder):
    """RLlib makes a folder in the home folder, so that is moved, though not the cache of compiled code."""
    cache = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
    variables = os.environ | {"HOME": str(folder), "XDG_CACHE_HOME": cache}
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(FOLDER)]))
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.slow
@every_recipe
def test_a_recipe_beats_random_and_its_last_line_benchmarks_it(recipe, tmp_path, monkeypatch, cli):
    command, bot = python(recipe, folder=tmp_path)[-1].removeprefix("Now run: tatemae ").split()
    monkeypatch.chdir(tmp_path)
    assert match("sasanqua", bot, "random", players=2, games=2000, seed=1234).interval[0] > 0.53
    done = cli(command, bot, "--games", 2, "--json")
    assert done.returncode == 0, done.stderr
    (card,) = json.loads(done.stdout)["scorecards"]
    assert (card["game"], card["players"], len(card["rivals"]), card["forfeits"]) == ("sasanqua", 2, 14, 0)


@pytest.mark.slow
def test_rllibs_start_up_check_passes_only_where_an_illegal_move_forfeits(tmp_path):
    """The other way past it, `disable_env_checking`, is the recipe's. No Ray is started here."""
    counts = [tuple(map(int, line.split())) for line in python("-c", START_UP_CHECK, folder=tmp_path)]
    assert len(counts) == 3 and all(raising > 0 and forfeiting == 0 for raising, forfeiting in counts)


@pytest.mark.slow
def test_a_worker_that_has_not_imported_tatemae_makes_a_game_from_the_long_id():
    from sb3_contrib.common.maskable.utils import get_action_masks
    from stable_baselines3.common.vec_env import SubprocVecEnv

    def make():
        import gymnasium

        assert "tatemae/Sasanqua-v0" not in gymnasium.registry
        return gymnasium.make("tatemae.envs:tatemae/Sasanqua-v0", players=2, illegal="raise")

    envs = SubprocVecEnv([make], start_method="spawn")
    envs.seed(0)
    envs.reset()
    ended = False
    while not ended:
        *_, (ended,), (info,) = envs.step(get_action_masks(envs).argmax(1))
    envs.close()
    assert info["win_share"] in (0, 0.5, 1)


@every_recipe
def test_the_manual_states_the_budget_that_a_recipe_has(recipe):
    steps = int(re.search(r'"--steps", type=int, default=(\w+)', recipe.read_text(encoding="utf-8"))[1])
    page = (ROOT / "docs/learning.md").read_text(encoding="utf-8")
    assert re.search(rf"^\|.*{recipe.name}.* {steps:,} \|", page, re.MULTILINE)


def test_the_package_neither_requires_nor_imports_the_recipes_libraries():
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert not [line for line in required if re.match(r"torchrl|tensordict|tianshou|ray", line)]
    imports = re.compile(r"^\s*(from|import) (torchrl|tensordict|tianshou|ray\.rllib)", re.MULTILINE)
    sources = [
        path for top in ("envs", "agents", "eval", "train", "tatemae") for path in (ROOT / top).rglob("*.py")
    ]
    assert sources and not [path for path in sources if imports.search(path.read_text(encoding="utf-8"))]
