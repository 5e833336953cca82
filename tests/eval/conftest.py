import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture
def user_folder(tmp_path, monkeypatch):
    """Work in an empty folder that holds the modules `user_bots` and `remembering`."""
    shutil.copy(Path(__file__).with_name("bots.py"), tmp_path / "user_bots.py")
    shutil.copy(Path(__file__).with_name("remembering.py"), tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("user_bots", None)
    sys.modules.pop("remembering", None)
