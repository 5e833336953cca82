"""Tournaments that are taken up again, after whatever happened in between."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from tatemae import agents
from tatemae.agents import registry
from tatemae.agents.networks.checkpoint import read_tensors, write_tensors
from tatemae.envs import InputError
from tatemae.eval import match, tournament
from tatemae.eval.runner.contest import Contest
from tatemae.eval.runner.entrants import Entrant

BOT = Path(__file__).parents[1] / "data/sweep/setting-0/seed-0"


def begin(*arguments, after=1, **options):
    def interrupt(done, total):
        if done >= min(after * 512, total):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tournament(*arguments, progress=interrupt, **options)


def flip_a_byte(content):
    return content[:30] + bytes([content[30] ^ 1]) + content[31:]


@pytest.mark.parametrize("part", ["_000001.jsonl", "000001.parquet"])
@pytest.mark.parametrize("damage", [lambda content: content[: len(content) // 2], flip_a_byte, None])
def test_a_damaged_part_is_played_again_and_no_other(user_folder, monkeypatch, part, damage):
    arguments, options = ("kuhn_poker", ["random", "random"]), {"games": 1100, "records": True}
    tournament(*arguments, out="whole", **options)
    begin(*arguments, out="cut", after=3, **options)
    file = Path("cut/parts", part)
    if damage:
        file.write_bytes(damage(file.read_bytes()))
    else:
        file.unlink()
    played, play = [], Contest.play
    monkeypatch.setattr(Contest, "play", lambda self, chunk, *_: played.append(chunk) or play(self, chunk))
    tournament(*arguments, out="cut", **options)
    assert played == [1]
    for name in "games.parquet", "records.jsonl":
        assert Path("cut", name).read_bytes() == Path("whole", name).read_bytes()


def test_a_users_files_in_parts_are_never_deleted(user_folder):
    arguments, options = ("kuhn_poker", ["random", "random"]), {"games": 8, "records": True, "out": "out"}
    begin(*arguments, **options)
    Path("out/parts/notes.txt").write_text("mine")
    tournament(*arguments, **options)
    for name in "000000.parquet", "_000000.jsonl":
        Path("out/parts", name).write_text("mine")
    tournament(*arguments, **options)
    assert [file.read_text() for file in Path("out/parts").iterdir()] == ["mine"] * 3
    Path("out/records.jsonl").write_text("{}\n")
    with pytest.warns(UserWarning, match="holds 1 records, not 8"):
        tournament(*arguments, **options)


@pytest.mark.parametrize("released", [False, True])
def test_champion_stays_the_one_that_the_tournament_began_with(user_folder, monkeypatch, released):
    Path("weights").mkdir()
    first = shutil.copy(registry.CHAMPIONS / "sasanqua-1.safetensors", "weights")
    monkeypatch.setattr(registry, "CHAMPIONS", user_folder / "weights")
    arguments, options = ("sasanqua", ["champion", "random"]), {"games": 520, "players": 2}
    whole = tournament(*arguments, **options)
    begin(*arguments, out="out", **options)
    plan = json.loads(Path("out/tournament.json").read_text())
    if released:
        del plan["champion"]
        Path("out/tournament.json").write_text(json.dumps(plan))
    tensors, header = read_tensors(Path(first))
    write_tensors(Path("weights/sasanqua-2.safetensors"), {k: v * 0 for k, v in tensors.items()}, header)
    assert tournament(*arguments, out="out", **options) == whole
    tournament(*arguments, out="new", games=4, players=2)
    newer = json.loads(Path("new/tournament.json").read_text())
    assert newer["champion"] == 2 and newer["bot_hashes"] != plan["bot_hashes"]


def test_a_path_called_champion_is_not_the_champion(user_folder):
    shutil.copytree(BOT.parents[2] / "runs-1/sasanqua", "champion")
    own, shipped = Entrant(Path("champion"), "sasanqua"), Entrant("champion", "sasanqua")
    assert own.name != shipped.name and own.fingerprint() != shipped.fingerprint()


def test_a_loaded_network_resumes_until_its_weights_change(user_folder):
    begin("kuhn_poker", [agents.load(BOT, "kuhn_poker"), "random"], games=8, out="out")
    bot = agents.load(BOT, "kuhn_poker")
    match("kuhn_poker", bot, "random", games=2)
    tournament("kuhn_poker", [bot, "random"], games=8, out="out")
    with torch.no_grad():
        next(bot.network.parameters()).add_(1)
    with pytest.raises(InputError, match="its weights have changed"):
        tournament("kuhn_poker", [bot, "random"], games=8, out="out")


@pytest.mark.parametrize("name", ["heuristic", "search:4", "champion-1", "champion-1+search:4"])
def test_playing_does_not_change_a_built_in_bots_hash(name):
    bot = agents.load(name, "sasanqua")
    match("sasanqua", bot, "random", games=1, players=2)
    fresh, other = agents.load(name, "sasanqua"), agents.load("readable", "sasanqua")
    used, fresh, other = (Entrant(each, "sasanqua").fingerprint() for each in (bot, fresh, other))
    assert used == fresh != other


def test_an_object_stored_by_the_first_release_resumes(user_folder):
    from user_bots import First

    begin("kuhn_poker", [First(), "random"], games=8, out="out")
    plan = json.loads(Path("out/tournament.json").read_text())
    del plan["champion"], plan["identities"]
    plan["bot_hashes"]["First"] = "0123456789ab"  # that of a pickle
    Path("out/tournament.json").write_text(json.dumps(plan))
    assert tournament("kuhn_poker", [First(), "random"], games=8, out="out").games == 8


SCRIPT = """
from tatemae.eval.runner.entrants import Entrant
class Mine:
    def __init__(self, nerve):
        self.nerve, self.liked, self.itself = nerve, set("abcdefgh"), self
    def choose(self, view): ...
print(*(Entrant(Mine(nerve), "kuhn_poker").fingerprint() for nerve in (0.3, 0.5)))
"""


@pytest.mark.slow
def test_an_objects_hash_follows_its_settings_and_not_its_process():
    first, second = (subprocess.check_output([sys.executable, "-c", SCRIPT]).split() for _ in range(2))
    assert first == second and first[0] != first[1]
