"""Build the manual as a site, in the folder given.

Zensical visits every file under its project before it excludes any, which takes minutes beside a virtual
environment or a folder of runs. So it is given a copy of the sources.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("agents", "configs", "docs", "envs", "eval", "examples", "scripts", "tatemae", "tests", "train")


def build(site: Path) -> int:
    """Return Zensical's exit status. Only a build that succeeds is copied to `site`."""
    with TemporaryDirectory() as folder:
        copy, unused = Path(folder), shutil.ignore_patterns(".*", "__pycache__", "runs", "weights")
        for file in filter(Path.is_file, ROOT.glob("[!.]*")):
            shutil.copy(file, copy)
        for name in FOLDERS:
            shutil.copytree(ROOT / name, copy / name, symlinks=True, ignore=unused)
        status = subprocess.call([sys.executable, "-m", "zensical", "build"], cwd=copy)
        if not status:
            shutil.copytree(copy / "site", site, dirs_exist_ok=True)
    return status


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    sys.exit(build(parser.parse_args().site))
