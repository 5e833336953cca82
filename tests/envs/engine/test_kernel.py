"""Compiling and caching, each in a process of its own."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tatemae.envs.compile.kernel import compile_clock, kernel, specialise

TESTS = Path(__file__).parents[1]

# `tatemae.trial` is a kernel that reads a constant through a kernel in another file.
FILES = {
    "trial_constant.py": "PLACE = 0\n",
    "trial_inner.py": """
from tatemae.envs.compile.kernel import kernel
from tatemae.trial_constant import PLACE

@kernel
def inner(values):
    return values[PLACE]
""",
    "trial.py": """
from tatemae.envs.compile.kernel import kernel
from tatemae.trial_inner import inner

@kernel
def outer(values):
    return inner(values)
""",
}
SCRIPT = """
import numba, numpy, tatemae
tatemae.__path__.append(".")
setting = numba.config.CACHE_DIR
from tatemae.trial import outer
print(outer(numpy.arange(10, 20)[:2]), len(outer.stats.cache_hits), numba.config.CACHE_DIR == setting)
"""


def python(*arguments, cwd=None, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_BOUNDSCHECK"}
    command = [sys.executable, "-B", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=inherited | variables, capture_output=True, text=True)


@pytest.fixture
def trial(tmp_path):
    for name, source in FILES.items():
        (tmp_path / name).write_text(source)

    def run(**variables):
        done = python("-c", SCRIPT, cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"), **variables)
        return done.stdout.strip() or done.stderr

    return run


@pytest.mark.parametrize("line", ["from .constant import PLACE", "from mine.constant import PLACE"])
def test_the_cache_notices_the_source_of_another_package(tmp_path, line):
    (package := tmp_path / "mine").mkdir()
    (package / "game.py").write_text(
        f"from tatemae.envs.kit import kernel\n{line}\nplace = kernel(lambda: PLACE)"
    )
    for place in "12":
        (package / "constant.py").write_text(f"PLACE = {place}")
        script = "from mine.game import place; print(place())"
        assert (
            python("-c", script, cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache")).stdout.strip()
            == place
        )


def test_cache_is_used_until_another_file_or_the_bounds_flag_changes(trial, tmp_path):
    assert [trial(), trial()] == ["10 0 True", "10 1 True"]
    (tmp_path / "trial_constant.py").write_text("PLACE = 2\n")
    assert trial() == "12 0 True"
    assert "IndexError" in trial(NUMBA_BOUNDSCHECK="1")


def test_only_a_change_to_the_code_compiles_again(trial, tmp_path):
    trial()
    source = FILES["trial.py"].replace("(values):\n", '(values):\n    """Two\n    lines."""\n')
    (tmp_path / "trial.py").write_text(f'"""A docstring."""\n\n# A comment.\n{source}')
    assert trial() == "10 1 True"
    (tmp_path / "trial_constant.py").write_text('"""Not alone on its line."""; PLACE = 1\n')
    assert trial() == "11 0 True"
    for text, printed in (("#", "11 0 True"), ("##", "10 0 True")):  # within a string, it is no comment
        (tmp_path / "trial_constant.py").write_text(f'PLACE = len("""\n{text}\n""") % 2\n')
        assert trial() == printed


def test_compiling_removes_our_folders_that_have_long_been_unused(trial, tmp_path):
    trial()
    used = {file.parent for file in cached(tmp_path)}
    stale, foreign = tmp_path / "cache" / ("a" * 20), tmp_path / "cache" / ("b" * 20)
    for file in (stale / f"inner-{'0' * 20}", foreign / "somebody.nbc"):
        file.parent.mkdir()
        file.touch()
    for folder in (stale, foreign, *used):
        os.utime(folder, (0, 0))
    assert trial() == "10 1 True" and stale.exists()
    trial(NUMBA_BOUNDSCHECK="1")
    assert not stale.exists() and (foreign / "somebody.nbc").exists()
    assert trial() == "10 1 True"


def test_with_no_writable_cache_folder_it_runs_uncached(trial, tmp_path):
    for name in ("cache", "__pycache__"):
        (tmp_path / name).write_text("a file, where the folder should be")
    assert trial() == "10 0 True"


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_bytes(file.read_bytes()[:100]),
        lambda file: file.write_bytes(file.read_bytes()[::-1]),
    ],
    ids=["cut short", "scrambled"],
)
def test_a_damaged_cache_is_compiled_again_and_mended(trial, tmp_path, damage):
    trial()
    for file in cached(tmp_path):
        damage(file)
    assert [trial(), trial()] == ["10 0 True", "10 1 True"]


def test_a_failed_write_to_the_cache_only_costs_a_compilation(trial, tmp_path):
    trial()
    for file in cached(tmp_path):
        file.unlink()
        file.mkdir()
    assert trial() == "10 0 True"
    assert cached(tmp_path) == []


def test_each_signature_has_its_own_file_whichever_process_wrote_it(trial, tmp_path):
    """Two processes that both found the cache empty: their files are laid over each other."""
    floats = SCRIPT.replace("arange(10, 20)", "arange(10.0, 20.0)")
    trial()
    python("-c", floats, cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "other"))
    shutil.copytree(tmp_path / "other", tmp_path / "cache", dirs_exist_ok=True)
    assert trial() == "10 1 True"


# `inner` is too long for LLVM to copy into its caller, so it is called by its name.
READ = f"""
from tatemae.envs.compile.kernel import kernel

@kernel
def inner(record, value):
    {"; ".join(f"value = value * value % {modulus}" for modulus in range(1000, 1100))}
    return record.a + value

@kernel
def read(record):
    return inner(record, record.a - record.b) * inner(record, record.b - record.a)

@kernel
def read_both(first, second):
    return read(first), read(second)
"""
RECORDS = """
import sys, numpy, tatemae
tatemae.__path__.append(".")
from tatemae.trial_record import read, read_both
records = [numpy.array([(1, 2)], [(name, "i8") for name in fields])[0] for fields in sys.argv[1:]]
print(*map(read, records), *(read_both(*records) if records[1:] else ()))
"""


def test_kernels_that_two_processes_compiled_keep_their_own_code_in_a_third(tmp_path):
    """Left to numba, they would share a name: each process numbers its functions and records from one."""
    (tmp_path / "trial_record.py").write_text(READ)

    def run(*layouts):
        return python("-c", RECORDS, *layouts, cwd=tmp_path, NUMBA_CACHE_DIR=str(tmp_path)).stdout.split()

    assert [run("ab"), run("ba"), run("ab", "ba")] == [["4"], ["9"], ["4", "9", "4", "9"]]


def test_a_copy_of_the_sources_shares_the_cache(trial, tmp_path):
    trial()
    (tmp_path / "copy").mkdir()
    for name, source in FILES.items():
        (tmp_path / "copy" / name).write_text(source)
    done = python("-c", SCRIPT, cwd=tmp_path / "copy", NUMBA_CACHE_DIR=str(tmp_path / "cache"))
    assert done.stdout.strip() == "10 1 True"


def cached(tmp_path):
    return [file for file in (tmp_path / "cache").rglob("*") if file.is_file()]


PLAY = """
import json, sys
from tatemae.envs import encode, make_batch
from tatemae.envs.engine.registry import games as game_ids
for game in game_ids():
    batch = make_batch(game, 1, seed=0, restart=False)
    step = batch.reset()
    while not step.done[0]:
        step = batch.step(step.action_mask.argmax(1))
        print(step.observation.round(5).tolist())
    print(json.dumps(batch.record(0)))
assert "torch" not in sys.modules
"""


def test_games_play_without_torch_and_the_same_with_the_compiler_off():
    compiled, interpreted = python("-c", PLAY), python("-c", PLAY, NUMBA_DISABLE_JIT="1")
    assert compiled.returncode == 0, compiled.stderr
    assert interpreted.returncode == 0, interpreted.stderr
    assert compiled.stdout.splitlines() == interpreted.stdout.splitlines()


BOTS = """
import json
from tatemae.agents import load
from tatemae.envs import make_batch
import numpy as np
for game in ("sit_near_you", "sasanqua"):
    champion, heuristic = load("champion", game), load("heuristic", game)
    batch = make_batch(game, 1, seed=0, restart=False)
    step, moves = batch.reset(), 0
    while not step.done[0]:
        moves += 1
        bot = heuristic if moves % 3 else champion  # so each takes every seat and every kind of decision
        step = batch.step(bot.choose_batch(batch.views(), np.array([moves], np.uint64)))
    print(json.dumps(batch.record(0)))
"""


@pytest.mark.slow
def test_bots_play_the_same_with_the_compiler_off_and_warn_of_nothing():
    compiled, interpreted = python("-c", BOTS), python("-c", BOTS, NUMBA_DISABLE_JIT="1")
    assert (compiled.returncode, interpreted.stderr) == (0, "")
    assert compiled.stdout.splitlines() == interpreted.stdout.splitlines()


def test_the_vector_code_compiles_for_a_processor_with_no_extensions():
    test = f"{TESTS / 'engine/test_bits.py'}::test_vector_loads_and_stores_equal_the_plain_loops"
    done = python("-m", "pytest", "-q", "-p", "no:cacheprovider", test, NUMBA_CPU_NAME="generic")
    assert done.returncode == 0, done.stdout + done.stderr


# These spend their time in Python, and call the same kernels on the same kinds of game as the rest.
MOSTLY_PYTHON = (
    "changing_only_the_secrets",
    "test_stored_game_replays",
    "test_random_games[",
    "tree_and_information_states",
    "are_uniform",
    "its_parts_load",
    "numpy_and_torch_integers",
    "pettingzoo_accepts_it",
    "seeds_fix_a_series",
)


@pytest.mark.slow
def test_contract_and_rules_hold_with_bounds_checks_on():
    tests = TESTS / "test_contract.py", TESTS / "games", "-k", f"not ({' or '.join(MOSTLY_PYTHON)})"
    done = python("-m", "pytest", "-qx", "-p", "no:cacheprovider", *tests, NUMBA_BOUNDSCHECK="1")
    assert done.returncode == 0, done.stdout[-5000:]


def test_the_clock_counts_only_time_spent_compiling():
    step = 1
    count_up = kernel(lambda number: number + step)  # a closure, which is never cached
    with compile_clock() as compiling:
        assert compiling() == 0 and count_up(1) == 2
    assert compiling() > 0
    with compile_clock() as compiling:
        count_up(2)
    assert compiling() == 0


def test_no_thread_gets_a_copy_that_another_is_still_making(tmp_path, monkeypatch):
    (tmp_path / "slow_template.py").write_text("import time\ntime.sleep(0.2)\nfinished = True\n")
    monkeypatch.syspath_prepend(tmp_path)

    def is_finished(delay):
        time.sleep(delay)
        return hasattr(specialise("slow_template", rules=os), "finished")

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(is_finished, [0, 0.05])) == [True, True]
