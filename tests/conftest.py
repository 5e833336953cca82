import compileall
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# The suite runs on several processes at once, so each keeps to one thread.
os.environ["OMP_NUM_THREADS"] = "1"
# With no key and no endpoint of the user's, a test can call only the servers that it starts.
for name in [name for name in os.environ if name.startswith(("OPENAI_", "TATEMAE_MODELS"))]:
    del os.environ[name]
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """The tests start hundreds of processes, so each is spared what it can be."""
    if hasattr(config, "workerinput"):  # xdist's workers inherit all this
        return
    start_up = Path(__file__).with_name("start_up")
    runpy.run_path(str(start_up / "sitecustomize.py"))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(start_up)]))
    if sys.dont_write_bytecode:  # then each would compile the sources, which an installed package never does
        for folder in ("envs", "agents", "eval", "train", "tatemae"):
            compileall.compile_dir(config.rootpath / folder, quiet=2)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command in this process, and return what `subprocess.run` would."""
    from tatemae.cli.main import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tatemae", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_:
            main()
        return subprocess.CompletedProcess(sys.argv, exit_.value.code or 0, *capsys.readouterr())

    return run
