import base64
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import filelock
import numpy as np
import pyarrow.parquet as pq
import pytest

from tatemae.envs import InputError, read_records, replay
from tatemae.eval import tournament
from tatemae.eval.reports.text import to_json
from tatemae.eval.runner.contest import Contest

DATA = Path(__file__).parents[1] / "data"
PAIR = ["heuristic", "random"]


def columns(folder):
    return {
        name: np.array(values) for name, values in pq.read_table(folder / "games.parquet").to_pydict().items()
    }


def interrupt(done, total):
    raise KeyboardInterrupt


def test_every_output_tells_the_same_story(cli, tmp_path):
    done = cli(
        "tournament",
        "sit_near_you",
        "random",
        "heuristic",
        "timid",
        "--players",
        3,
        "--games",
        540,
        "--out",
        tmp_path,
        "--records",
        "--seed",
        7,
        "--json",
    )
    result, rows = json.loads(done.stdout), columns(tmp_path)
    assert result == json.loads((tmp_path / "results.json").read_text())
    assert result["ratings"][-1]["bot"] == "random"
    assert "stored result" not in done.stderr
    assert len(rows["seat"]) == 3 * result["games"] == 3 * 540
    for row in result["ratings"]:
        own = rows["bot"] == row["bot"]
        assert row["win_share"] == pytest.approx(rows["win_share"][own].mean())
        assert row["mean_score"] == pytest.approx(rows["score"][own].mean())
        assert row["seats"][1]["win_share"] == pytest.approx(
            rows["win_share"][own & (rows["seat"] == 1)].mean()
        )
    seated, shares = rows["bot"].reshape(-1, 3), rows["win_share"].reshape(-1, 3)
    for pair in result["head_to_head"]:
        alone = (seated == pair["bot"]) & ((seated == pair["field"]).sum(1, keepdims=True) == 2)
        assert (pair["games"], pair["win_share"]) == (alone.sum(), pytest.approx(shares[alone].mean()))
    records = list(read_records(tmp_path / "records.jsonl"))
    assert [record["names"] for record in records] == seated.tolist()
    assert replay(records[-1]).scores == tuple(rows["score"][-3:])
    assert len({json.dumps(record["events"][0]) for record in records}) == result["deals"]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "tatemae tournament sit_near_you random heuristic timid --players 3" in page
    assert f"numpy {np.__version__}" in page
    assert re.findall(r'(?:src|href)="(?!data:)', page) == []


def test_one_game_is_enough_to_pair_every_bot():
    result = tournament("sasanqua", ["random"] * 4, games=1)
    assert {row.bot for row in result.ratings} == {"random", "random #2", "random #3", "random #4"}
    assert all(pair.games for pair in result.head_to_head)


def test_a_forfeit_is_a_loss_in_the_ratings(user_folder):
    result = tournament("sasanqua", [*PAIR, "user_bots:RaisesInSeatOne"], games=240, players=2, out="out")
    rows = columns(user_folder / "out")
    (forfeits,) = result.forfeits
    assert forfeits.games == (rows["forfeit"] == "error").sum() == (~rows["finished"]).sum() / 2 == 80
    assert list(read_records("out/forfeits.jsonl")) == [forfeits.record]
    own = (rows["bot"] == "random") & rows["finished"]
    assert {row.bot: row.win_share for row in result.ratings}["random"] == pytest.approx(
        rows["win_share"][own].mean()
    )
    # At its fit, Luce's model expects of each bot just the wins that it had, its rival's forfeits included.
    strength = {row.bot: 10 ** (row.rating / 400) for row in result.ratings}
    chances = np.vectorize(strength.get)(rows["bot"]).reshape(-1, 2)
    expected = (chances / chances.sum(1, keepdims=True)).ravel()
    wins = np.where(rows["finished"], rows["win_share"], rows["forfeit"] != "error")
    assert expected[rows["bot"] == "random"].sum() == pytest.approx(
        wins[rows["bot"] == "random"].sum(), abs=0.5
    )


@pytest.mark.parametrize("players", [2, 3])
def test_forfeiting_its_bad_games_does_not_lift_a_bots_rating(players):
    class Sore:
        def choose(self, view):
            return {"king": "bet"}[view.card]

    result = tournament("kuhn_poker", [Sore(), "random", "random"], games=600, players=players)
    assert result.ratings[-1].bot == "Sore"
    assert all(pair.interval[1] > 1 / players for pair in result.head_to_head if pair.field == "Sore")


@pytest.mark.parametrize("others", [["random"], PAIR])
def test_a_bot_that_finishes_no_game_has_no_rating(user_folder, cli, others):
    arguments = (
        "tournament",
        "sasanqua",
        "user_bots:Illegal",
        *others,
        "--games",
        200,
        "--players",
        2,
        "--out",
        "out",
    )
    assert "forfeited" in cli(*arguments).stdout
    ratings = {row["bot"]: row["rating"] for row in json.loads(cli(*arguments, "--json").stdout)["ratings"]}
    assert ratings.pop("user_bots:Illegal") is None
    assert (None in ratings.values()) == (len(others) == 1)


def test_an_interrupted_tournament_resumes(user_folder, monkeypatch):
    bots, options = [*PAIR, "user_bots:RaisesInSeatOne"], {"games": 1100, "records": True}
    whole = tournament("kuhn_poker", ["random", bots[2]], out="whole", **options)
    with pytest.raises(KeyboardInterrupt):
        tournament("kuhn_poker", ["random", bots[2]], out="cut", progress=interrupt, **options)
    assert pq.read_table("cut/parts").num_rows == 2 * 512
    played, play = [], Contest.play
    monkeypatch.setattr(Contest, "play", lambda self, chunk, *_: played.append(chunk) or play(self, chunk))
    for _ in range(2):
        again = to_json(tournament("kuhn_poker", ["random", bots[2]], out="cut", **options))
        assert "stored" in again["warnings"].pop() and again == to_json(whole)
    assert played == [0, 1, 2] * 2  # a finished folder's games are all checked
    for name in "games.parquet", "records.jsonl", "forfeits.jsonl", "results.json", "report.html":
        assert Path("cut", name).read_bytes() == Path("whole", name).read_bytes()
    assert not Path("cut/parts").exists()


def test_a_folder_resumes_only_its_own_tournament(user_folder):
    def run(**options):
        return tournament("kuhn_poker", ["random", "user_bots:First"], games=8, **{"out": "out", **options})

    with pytest.raises(KeyboardInterrupt):
        run(progress=interrupt)
    with pytest.raises(InputError, match="seed = 0 and not 1"):
        run(seed=1)
    with filelock.FileLock("out/.lock"), pytest.raises(InputError, match="another process"):
        run()
    run()
    Path("out/games.parquet").write_bytes(b"PAR1")
    with pytest.raises(InputError, match=r"games\.parquet is damaged"):
        run()
    with Path("user_bots.py").open("a") as source:
        source.write("IMPROVED = True\n")
    with pytest.raises(InputError, match="bot_hashes"):
        run()
    Path("report.html").write_text("mine")
    with pytest.raises(InputError, match=r"already holds report\.html"):
        run(out=".")


def test_names_stay_text(cli, tmp_path):
    names = ["<b>=1+1", "[red]:smile:$x$", "_山茶花"]
    lines = "".join(f'"{name}" = "random"\n' for name in names)
    (tmp_path / "t.toml").write_text(
        f'game = "kuhn_poker"\ngames = 12\nrecords = true\n[bots]\n{lines}', "utf-8"
    )
    shown = cli("tournament", "--config", tmp_path / "t.toml", "--out", tmp_path).stdout
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(name in shown for name in names)
    assert "<b>" not in page and "&lt;b&gt;=1+1" in page
    for image in re.findall(r'base64,([^"]+)', page)[:2]:
        assert set(names) <= set(ElementTree.fromstring(base64.b64decode(image)).itertext())
    assert set(columns(tmp_path)["bot"]) == set(names)
    assert {name for record in read_records(tmp_path / "records.jsonl") for name in record["names"]} == set(
        names
    )
    assert {row["bot"] for row in json.loads((tmp_path / "results.json").read_text())["ratings"]} == set(
        names
    )


def test_names_and_tracebacks_cannot_drive_a_terminal(user_folder, cli):
    Path("t.toml").write_text('bots = {"\\u001b[2J" = "user_bots:RaisesInSeatOne", other = "random"}')
    done = cli("tournament", "kuhn_poker", "--config", "t.toml", "--games", 8)
    assert "KeyError" in done.stderr
    assert "\x1b" not in done.stdout + done.stderr


def test_arguments_override_a_file_whose_paths_start_beside_it(cli, tmp_path):
    shutil.copy(DATA.parents[1] / "configs/decks/sasanqua.toml", tmp_path / "my deck.toml")
    text = 'Game = " Sasanqua"\r\n\r\nBOTS = [" Random", "heuristic"]\r\n'
    text += 'deck = "my deck.toml"\r\nseed = 3.0\r\nplayers = "2"\r\nformat = "1"'
    (tmp_path / "t.toml").write_bytes(text.encode("utf-8-sig"))
    result = json.loads(
        cli("tournament", "--config", tmp_path / "t.toml", "--seed", 0, "--games", 8, "--json").stdout
    )
    assert (result["players"], result["seed"], result["games"]) == (2, 0, 8)


def test_the_preset_rates_the_shipped_bots(cli):
    result = json.loads(
        cli("tournament", "sasanqua", "--config", "baselines", "--games", 48, "--json").stdout
    )
    assert {row["bot"] for row in result["ratings"]} == {"random", "heuristic", "champion"}


@pytest.mark.parametrize(
    ("arguments", "file", "message"),
    [
        (["sasanqua", "random"], None, "2 to 64 bots, not 1"),
        (["sasanqua"], None, "two or more bots"),
        (["sasanqua", "random", "nobody"], None, 'unknown bot "nobody"'),
        (["sasanqua", *PAIR, "--players", 5], None, "number of players"),
        (["sasanqua", *PAIR, "--seed", -1], None, "seed must be"),
        (["sasanqua", "--config", "nothing"], None, "no such preset"),
        (["sasanqua"], 'bots = "random"', "t.toml: bots: expected a list"),
        (["sasanqua"], "bots = []\nsede = 1", "t.toml: sede: unknown key"),
        (["sasanqua"], "format = 2\nbots = []", "t.toml: format"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(cli, user_folder, arguments, file, message):
    if file:
        Path("t.toml").write_text(file)
    done = cli("tournament", *arguments, *(["--config", "t.toml"] if file else []), "--out", "out")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
    assert not Path("out").exists()


def test_the_stored_sample_opens_without_playing(cli, tmp_path, monkeypatch):
    folder = shutil.copytree(DATA / "tournament", tmp_path / "sample")
    stored = json.loads((folder / "results.json").read_text())
    monkeypatch.setattr(Contest, "play", None)
    done = cli("tournament", "--config", folder / "settings.toml", "--out", folder, "--json")
    assert "stored result" in done.stderr
    result = json.loads(done.stdout)
    assert result.keys() >= stored.keys()
    for row, old in zip(result["ratings"], stored["ratings"], strict=True):
        assert (row["bot"], row["rating"]) == (old["bot"], pytest.approx(old["rating"]))


def test_importing_loads_nothing_heavy():
    script = "import sys, tatemae.eval; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"torch", "matplotlib", "pyarrow", "ray", "scipy.stats"}.isdisjoint(loaded.split())
