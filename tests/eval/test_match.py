import json
import math
import random
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numba.core.compiler_lock import global_compiler_lock

from tatemae import agents
from tatemae.agents.guard import consult
from tatemae.envs import InputError, make_batch, replay
from tatemae.eval import match


def test_games_are_rounded_up_to_whole_rotations(cli):
    done = cli("match", "sit_near_you", "heuristic", "random", "--players", 3, "--games", 100, "--json")
    result = json.loads(done.stdout)
    assert result["games"] == 102
    assert 1 / 3 < result["interval"][0] < result["win_share"] < result["interval"][1]
    assert result["win_share"] == pytest.approx(np.mean([seat["win_share"] for seat in result["seats"]]))


def test_duplicate_deals_cancel_luck_exactly(user_folder):
    for reward in "win", "score":
        result = match("kuhn_poker", "user_bots:Forgetful", "user_bots:Forgetful", games=200, reward=reward)
        assert (result.win_share, result.mean_return, result.verdict) == (0.5, 0, "unclear")
        assert result.seats[0].win_share != 0.5


def test_the_seed_fixes_the_result_whether_bots_are_named_or_given():
    named = match("sasanqua", "heuristic", "random", games=200, seed=1)
    assert named == match(
        "sasanqua", agents.load("heuristic", "sasanqua", seed=5), "random", games=200, seed=1
    )
    assert named.seats != match("sasanqua", "heuristic", "random", games=200, seed=2).seats


@pytest.mark.parametrize(
    ("bot", "field", "verdict"), [("heuristic", "random", "better"), ("random", "heuristic", "worse")]
)
def test_a_clear_match_stops_early_with_a_wider_interval(bot, field, verdict):
    early = match("sasanqua", bot, field, games=100_000, stop_early=True)
    fixed = match("sasanqua", bot, field, games=early.games)
    assert (early.verdict, early.stopped_early, early.win_share) == (verdict, True, fixed.win_share)
    assert early.interval[0] < fixed.interval[0] < fixed.interval[1] < early.interval[1]


def test_an_even_match_runs_to_its_end():
    result = match("sasanqua", "random", "random", games=4000, stop_early=True)
    assert (result.games, result.verdict, result.stopped_early) == (4000, "unclear", False)


def test_a_single_deal_claims_nothing(cli):
    result = json.loads(
        cli("match", "sasanqua", "random", "random", "--games", 1, "--reward", "score", "--json").stdout
    )
    assert (result["interval"], result["return_interval"]) == ([0, 1], [None, None])


def test_the_terminal_gives_the_games_and_the_notice(cli):
    shown = cli("match", "sasanqua", "heuristic", "random", "--games", 400).stdout
    assert all(part in shown for part in ("400 games", "Better than an equal share", "reconstruction"))


@pytest.mark.parametrize(
    ("bot", "cause"),
    [
        ("Illegal", "illegal"),
        ("Silent", "illegal"),
        ("BatchIllegal", "illegal"),
        ("BatchOfFloats", "illegal"),
        ("Exits", "error"),
        ("Cancelled", "error"),
    ],
)
def test_a_bots_own_forfeits_are_losses(user_folder, bot, cause):
    with pytest.warns(UserWarning, match=f"user_bots:{bot} forfeited 8 of its games"):
        result = match("sasanqua", f"user_bots:{bot}", "random", games=8)
    (forfeits,) = result.forfeits
    assert (result.win_share, forfeits.bot, forfeits.causes) == (0, f"user_bots:{bot}", {cause: 8})


@pytest.mark.parametrize("name", ["user_bots:RaisesInSeatOne", "user_bots:BatchRaisesInSeatOne"])
@pytest.mark.parametrize("game", ["sasanqua", "sit_near_you"])
def test_only_the_games_at_fault_are_forfeited_and_the_record_reproduces_it(user_folder, game, name):
    result, clean = (match(game, bot, "random", games=12) for bot in (name, "user_bots:First"))
    (forfeits,) = result.forfeits
    assert (forfeits.games, forfeits.seat) == (3, 1)
    assert "KeyError" in forfeits.traceback
    assert result.seats[2:] == clean.seats[2:]
    with pytest.raises(KeyError):
        agents.load(name, game).choose(replay(forfeits.record).view(forfeits.seat))


def test_the_fields_forfeits_hand_out_no_wins(user_folder, cli):
    result = match("sasanqua", "random", "user_bots:Illegal", games=8, stop_early=True)
    assert math.isnan(result.win_share)
    assert (result.interval, result.verdict) == ((0, 1), "unclear")
    assert "forfeited 8" in cli("match", "sasanqua", "random", "user_bots:Illegal", "--games", 8).stdout


@pytest.mark.parametrize("stop_early", [False, True])
def test_a_field_that_forfeits_its_bad_games_does_not_beat_the_bot(stop_early):
    class Sore:
        def choose(self, view):
            return {"king": "bet", "queen": "pass"}[view.card]

    result = match("kuhn_poker", "random", Sore(), games=600, stop_early=stop_early)
    assert result.win_share < 0.45 and result.verdict == "unclear"


def test_a_bot_that_hangs_forfeits(user_folder):
    result = match("kuhn_poker", "user_bots:Hangs", "random", games=2, time_limit=0.01)
    assert result.forfeits[0].causes == {"time": 2}
    assert "time.sleep" in result.forfeits[0].traceback
    assert match("kuhn_poker", "user_bots:First", "random", games=20, time_limit=600).forfeits == ()


def test_the_time_limit_holds_where_no_alarm_can_ring():
    class Slow:
        def choose(self, view):
            threading.Event().wait(0.02)
            return view.legal_actions[0]

    with ThreadPoolExecutor() as thread:
        result = thread.submit(match, "kuhn_poker", Slow(), "random", games=2, time_limit=0.01).result()
    assert result.forfeits[0].causes == {"time": 2}


@pytest.mark.parametrize("alarms", [True, False], ids=["Unix", "Windows"])
def test_compiling_does_not_count_against_the_time_limit(monkeypatch, alarms):
    clock = [0.0]

    class Compiles:
        def choose(self, view):
            with global_compiler_lock:
                clock[0] += 100
            return view.legal_actions[0]

    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    if not alarms:
        monkeypatch.delattr(signal, "setitimer", raising=False)
    assert match("kuhn_poker", Compiles(), "random", games=2, time_limit=10).forfeits == ()


@pytest.mark.parametrize(
    ("beliefs", "message"),
    [
        (
            lambda views: time.sleep(1000),
            "mine: beliefs gave no answer within the time limit of 0.05 seconds",
        ),
        (lambda views: sys.exit(0), r"mine: beliefs raised SystemExit\(0\)"),
        (lambda views: "many", "mine: beliefs raised ValueError"),
    ],
)
def test_a_fault_in_any_other_method_is_one_line(beliefs, message):
    batch = make_batch("kuhn_poker", 2, seed=0)
    batch.reset()
    with pytest.raises(InputError, match=message):
        consult(type("Bot", (), {"beliefs": beliefs}), "beliefs", batch.views(), name="mine", time_limit=0.05)


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_running_out_of_memory_is_one_line(cli, monkeypatch, library):
    allocate = __import__(library).empty
    monkeypatch.setattr("tatemae.eval.match", lambda *_, **__: allocate(2**58))
    done = cli("match", "kuhn_poker", "random", "random")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "memory ran out" in done.stderr


def test_global_generators_are_seeded_and_put_back(user_folder, cli):
    before = random.getstate()
    first, second = (
        cli("match", "sasanqua", "user_bots:Dice", "random", "--games", 20, "--json") for _ in range(2)
    )
    assert json.loads(first.stdout) == json.loads(second.stdout)
    assert "thinking" in first.stderr
    assert random.getstate() == before


@pytest.mark.parametrize(
    "options",
    [
        {"games": 0},
        {"games": 10**9},
        {"seed": -1},
        {"workers": 0},
        {"time_limit": 0},
        {"time_limit": math.nan},
        {"workers": 2, "ray": "auto"},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options)).replace("_", " ")):
        match("sasanqua", "random", "random", **options)
