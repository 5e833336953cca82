"""Tatemae as strangers get it: installed, outside the checkout, and perhaps without its extras."""

import json
import os
import re
import shutil
import site
import subprocess
import sys
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest

from tests.tatemae.web.helpers import client_at

ROOT = Path(__file__).parents[1]
SETUP = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
FOLDERS = SETUP["package-dir"]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def installed_files():
    """Where each file of the source folders belongs, once installed."""
    return {
        Path(*package.split("."), folder.relative_to(ROOT / top), name).as_posix()
        for package, top in FOLDERS.items()
        for walked, _, names in os.walk(ROOT / top)
        if (folder := Path(walked)).name != "__pycache__"
        for name in names
    }


def test_every_subpackage_is_listed():
    folders = {
        name.rpartition("/")[0].replace("/", ".") for name in installed_files() if name.endswith(".py")
    }
    assert folders == set(SETUP["packages"])


@pytest.mark.parametrize(
    ("absent", "code", "extra"),
    [
        ("ray", "main()", "ray"),
        ("openai", "import tatemae.agents; tatemae.agents.load('llm:m', 'kuhn_poker')", "llm"),
        ("textarena", "import tatemae.envs.textarena", "textarena"),
        ("inspect_ai", "import tatemae.eval.inspect_tasks", "inspect"),
        ("verifiers.v1", "import tatemae_verifiers", "verifiers"),
        ("pyspiel", "import tatemae.envs.openspiel", "openspiel"),
    ],
)
def test_a_missing_extra_is_named(absent, code, extra, tmp_path):
    script = f"import sys; sys.modules['{absent}'] = None; from tatemae.cli.main import main; {code}"
    command = [sys.executable, "-c", script, "match", "kuhn_poker", "random", "random", "--ray", "auto"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode and f'{absent} is not installed: run pip install ".[{extra}]"' in done.stderr


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, without what git ignores, as a repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "Copy"]):
        run(*git, *step)
    return folder


def install(source, folder):
    """Install into a new environment, which borrows its dependencies, but not the checkout, from this one."""
    venv.create(folder)
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--no-deps", source)
    (packages,) = folder.glob("lib/python*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    return packages


def contents(packages):
    files = (path for path in (packages / "tatemae").rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(packages).as_posix(): path.read_bytes() for path in files}


@pytest.mark.slow
def test_the_wheel_and_a_git_url_install_alike_and_work_read_only(repository, tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path, repository)
    (wheel,) = tmp_path.glob("*.whl")
    assert {
        name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name
    } == installed_files() | {f"{name}.py" for name in SETUP["py-modules"]}
    packages = install(wheel, tmp_path / "wheel")
    before = contents(packages)
    assert before == contents(install(f"git+{repository.as_uri()}", tmp_path / "git"))

    run("chmod", "-R", "a-w", packages)
    (work := tmp_path / "work").mkdir()
    python, tatemae = tmp_path / "wheel/bin/python", tmp_path / "wheel/bin/tatemae"
    try:
        where = run(python, "-c", "import tatemae.envs; print(tatemae.envs.__file__)", cwd=work)
        assert Path(where.strip()).is_relative_to(packages)
        (work / "tiny.toml").write_text("format = 1\nmatches = 0\nppo.games = 8")
        run(tatemae, "train", "sasanqua", "--config", "tiny.toml", "--steps", 1, "--out", "run", cwd=work)
        match = run(tatemae, "match", "sasanqua", "champion", "run", "--games", 200, "--json", cwd=work)
        assert json.loads(match)["win_share"] > 0.25
        for command in ("tournament", "analyze"):
            run(tatemae, command, "sasanqua", "random", "run", "--games", 40, "--out", command, cwd=work)
            assert "reconstruction" in (work / command / "report.html").read_text("utf-8")
        play = [tatemae, "play", "--no-browser", "--port", "0", "--games-dir", "games"]
        with subprocess.Popen(play, cwd=work, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = re.search(
                    r"http://127\.0\.0\.1:\d+", server.stdout.readline() + server.stdout.readline()
                )[0]
                with client_at(url) as client:
                    assert "main.js" in client.get("/").text
                    assert "champion" in client.get("/api/games").json()["games"]["sasanqua"]["bots"]
            finally:
                server.terminate()
        assert contents(packages) == before
    finally:
        run("chmod", "-R", "u+w", packages)


@pytest.mark.skipif(not shutil.which("make"), reason="there is no make")
def test_make_refuses_an_old_python_before_it_makes_anything(tmp_path):
    for name in "Makefile", "pyproject.toml":
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "tatemae").mkdir()
    (tmp_path / "old").mkdir()
    (tmp_path / "old/sitecustomize.py").write_text("import sys; sys.version_info = (3, 9, 6, 'final', 0)")
    command = ["make", "install", f"PYTHON={sys.executable}"]
    variables = os.environ | {"PYTHONPATH": str(tmp_path / "old"), "PIP_NO_INDEX": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert "needs Python 3.11 to 3.14, and this is 3.9" in done.stderr
    assert done.returncode and not (tmp_path / ".venv").exists()
