"""A game's options reach every command, and everything that stores a game."""

import json

import pytest

from tatemae.envs import InputError, make_batch, read_records
from tatemae.eval import match
from tatemae.eval.analysis import analyze, analyze_records
from tatemae.train import sweep
from tests.envs.games.test_house_rules import SHORT

FLAGS = ["--option", "Years = 2", "--option", "beside_bonus=[4, 9]", "--option", "far_penalty=0"]
FLAGS += ["--option", "duty_to_guess=False"]


def test_a_network_that_trained_under_other_rules_warns():
    with pytest.warns(UserWarning, match=r"trained on other rules \(years, beside_bonus, far_penalty, duty"):
        match("sit_near_you", "champion-1", "random", games=4, **SHORT)


def test_a_tournament_carries_them_to_its_records_and_their_analysis(cli, tmp_path):
    table = "\n".join(f"{key} = {json.dumps(value)}" for key, value in SHORT.items())
    (file := tmp_path / "cup.toml").write_text(f'bots = ["heuristic", "timid"]\n[options]\n{table}')
    common = ["--games", 96, "--records", "--out", tmp_path / "cup"]
    assert cli("tournament", "sit_near_you", "--config", file, *common).returncode == 0
    assert (
        "This is a stored result"
        in cli("tournament", "sit_near_you", "heuristic", "timid", *FLAGS, *common).stdout
    )
    assert (
        "holds another tournament" in cli("tournament", "sit_near_you", "heuristic", "timid", *common).stderr
    )
    assert "beside_bonus = [4, 9]" in (tmp_path / "cup/report.html").read_text("utf-8")

    records = list(read_records(tmp_path / "cup/records.jsonl"))
    found = analyze_records(records)["heuristic"]
    assert list(found.courses["seating_bonus"]) == ["1", "2"] and found["forced_accuracy"].count == 0
    assert found.courses["seating_bonus"]["2"].value > 5
    usual = make_batch("sit_near_you", 1, seed=0)
    usual.reset()
    with pytest.raises(InputError, match="this record has other rules"):
        analyze_records([*records, usual.record(0)])


def test_rules_that_suit_only_a_small_table_can_be_analysed():
    assert analyze("sit_near_you", ["timid"], games=3, players=3, new_chips=[5, 4, 4]).games == 3


@pytest.mark.filterwarnings("error:this bot was trained on")
def test_a_sweep_varies_them_and_each_checkpoint_keeps_its_own(tmp_path):
    preset = "format = 1\nmatches = 1\nmatch_games = 4\n[options]\nfar_penalty = 0\n[ppo]\ngames = 2"
    (tmp_path / "tiny.toml").write_text(preset)
    settings = {"seeds": 1, "steps": 1, "config": tmp_path / "tiny.toml"}
    sweep("sit_near_you", tmp_path / "out", vary={"options.years": [1, 2]}, **settings)
    for setting, years in enumerate([1, 2]):
        match(
            "sit_near_you",
            tmp_path / f"out/setting-{setting}/seed-0",
            "random",
            games=4,
            years=years,
            far_penalty=0,
        )
    with pytest.raises(InputError, match="from 1 to 3, not 5"):
        sweep("sit_near_you", tmp_path / "bad", vary={"options.years": [1, 5]}, **settings)
    assert not (tmp_path / "bad").exists()


def test_openspiel_takes_them_as_parameters():
    pyspiel = pytest.importorskip("pyspiel")
    import tatemae.envs.openspiel  # noqa: F401

    game = pyspiel.load_game("tatemae_sit_near_you", SHORT | {"beside_bonus": "[4, 9]"})
    assert game.rules.stored_options() == pyspiel.load_game(str(game)).rules.stored_options() == SHORT


@pytest.mark.parametrize("command", ["match", "tournament", "analyze", "exploit", "train", "sweep", "play"])
def test_every_command_that_takes_a_deck_takes_options(cli, tmp_path, command):
    bots = {"match": 2, "tournament": 2, "analyze": 1, "exploit": 1}.get(command, 0) * ["random"]
    rest = ["--out", tmp_path / "out"] if command in ("train", "sweep") else []
    for option, cause in (("years=9", "from 1 to 3"), ("seed=1", "no option 'seed'"), ("years", "KEY=VALUE")):
        done = cli(command, "sit_near_you", *bots, *rest, "--option", option)
        assert done.returncode == 2 and cause in done.stderr
