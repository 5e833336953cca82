import os
import subprocess
import sys

import pytest
from hypothesis import settings

# The suite runs on several processes at once, so each keeps to one thread.
os.environ["OMP_NUM_THREADS"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command in this process, and return what `subprocess.run` would."""
    from tatemae._cli.main import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tatemae", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_:
            main()
        return subprocess.CompletedProcess(sys.argv, exit_.value.code or 0, *capsys.readouterr())

    return run
