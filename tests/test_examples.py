"""Every example runs as it stands, from any folder."""

import subprocess
import sys
from pathlib import Path

import pytest

LEARNERS = ("nfsp.py", "clone_and_tune.py")  # train/test_kit.py runs these, and checks what they learn
EXAMPLES = sorted(
    path for path in (Path(__file__).parents[1] / "examples").glob("*.py") if path.name not in LEARNERS
)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_example_runs(example, tmp_path):
    done = subprocess.run([sys.executable, example], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip()
