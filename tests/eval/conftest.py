import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture
def user_folder(tmp_path, monkeypatch):
    """Work in an empty folder that holds the module `user_bots`."""
    shutil.copy(Path(__file__).with_name("bots.py"), tmp_path / "user_bots.py")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("user_bots", None)
