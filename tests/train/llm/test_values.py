"""The figures in a `rewards` row are right, and steady enough to rank answers."""

import json

import numpy as np
import pytest

from tatemae import agents
from tatemae.agents.opponents.attacker import SURPRISE
from tatemae.agents.opponents.exact import Inference
from tatemae.envs import InputError
from tatemae.eval import move_values
from tatemae.train import llm
from tests.train.llm.test_export import exported, played_records


class Equilibrium:
    """Kuhn poker's, in which the first player bets the jack a third of the time."""

    keeps_nothing = True

    def choose_batch(self, views, keys):
        return (keys % 3 < 3 * self.policy(views)[:, 1] - 1e-9).astype(int)

    def policy(self, views):
        thirds = {(): (1, 0, 3), ("pass",): (1, 0, 3), ("bet",): (0, 1, 3), ("pass", "bet"): (0, 2, 3)}
        bets = (
            np.array([thirds[view.moves][["jack", "queen", "king"].index(view.card)] for view in views]) / 3
        )
        return np.stack([1 - bets, bets], 1)


@pytest.fixture(scope="module")
def kuhn(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kuhn")
    return folder / "rows.jsonl", exported(
        folder, "kuhn_poker", Equilibrium(), kind="rewards", games=80, reward="score"
    )


def test_kuhn_pokers_figures_are_exact(kuhn):
    by_view = {((view := llm.view_of(row["position"])).card, view.moves): row for row in kuhn[1]}
    assert by_view["jack", ()]["values"] == [-1, -1]  # a bluff just breaks even
    assert by_view["king", ("bet",)]["values"] == [-1, 2]
    called = by_view["queen", ("bet",)]
    assert called["posterior"][0] == [0.25, 0, 0.75] and called["values"] == [-1, -1] and called["exact"]
    # A bet is made with 4 of 9 deals, and always with the king.
    assert by_view["king", ()]["bits"][1] == pytest.approx(np.log2(9 / 4), abs=1e-3)
    assert by_view["jack", ()]["bits"][1] == pytest.approx(np.log2(3 / 4), abs=1e-3)


@pytest.mark.parametrize("reward", ["win", "score"])
def test_exact_values_agree_with_play_outs(tmp_path, reward):
    for row in exported(tmp_path, "leduc_poker", "random", kind="rewards", games=2, reward=reward):
        view = llm.view_of(row["position"])
        view.game = view._views.game = type(view.game)(reward=reward)
        for each in move_values(view, "random", samples=2000):
            low, high = each.interval
            assert abs(row["values"][row["moves"].index(each.move)] - each.value) < high - low


def test_the_posterior_is_the_exact_readers(tmp_path):
    record = played_records("sit_near_you", "champion-2", 1, years=1)
    with pytest.warns(UserWarning, match="other rules"):
        rows = exported(
            tmp_path, records=record, kind="rewards", policies={"champion-2": "champion-2"}, playouts=1
        )
        exact, champion = [row for row in rows if row["exact"]], agents.load("champion-2", "sit_near_you")
        assert len(exact) > 10
        for row in exact:
            view = llm.view_of(row["position"])
            found = Inference(view.game, [champion] * 4, floor=SURPRISE).posterior(view._views)
            assert np.allclose(row["posterior"], found.secrets[0], atol=1e-4)


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua"])
def test_two_seeds_order_moves_alike(tmp_path, game):
    settings = {"records": played_records(game, "champion-2", 1), "policies": {"champion-2": "champion-2"}}
    one, other = (
        exported(tmp_path, kind="rewards", valuer="champion-2", seed=seed, **settings) for seed in (1, 2)
    )
    assert [row["values"] for row in one] != [row["values"] for row in other]
    gaps = [
        np.concatenate([np.subtract.outer(row["values"], row["values"]).ravel() for row in rows])
        for rows in (one, other)
    ]
    assert (gaps[1][gaps[0] >= 0.02] > 0).mean() >= 0.9


def test_regret_is_nothing_at_an_equilibrium(kuhn):
    result = llm.regret(kuhn[0], {"random": "random", "equilibrium": Equilibrium()})
    assert result.regrets["equilibrium"].value == pytest.approx(0, abs=1e-4)
    assert result.changes["equilibrium"].value == pytest.approx(-result.regrets["random"].value, abs=1e-4)
    assert result.changes["equilibrium"].interval[1] < 0 and result.deals == 80


def test_regret_scores_a_text_bot_by_its_replies(kuhn):
    result = llm.regret(kuhn[0], [agents.TextBot(lambda prompt: "Move: bet", compact=True)])
    assert result.regrets["TextBot"].value == pytest.approx(
        np.mean([max(row["values"]) - row["values"][1] for row in kuhn[1]])
    )


def test_a_file_saved_on_windows_gives_the_same_regret(kuhn, tmp_path):
    (saved := tmp_path / "saved.jsonl").write_bytes(
        b"\xef\xbb\xbf" + kuhn[0].read_bytes().replace(b"\n", b"\r\n\r\n")
    )
    assert llm.regret(saved, ["random"]) == llm.regret(kuhn[0], ["random"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"values": [0.0]}, "one value for each"),
        ({"position": "{"}, "as JSON"),
        ({"reward": "win"}, "another game or reward"),
        ({"format": 2}, "format"),
    ],
)
def test_a_damaged_row_is_named(kuhn, tmp_path, change, cause):
    (file := tmp_path / "rows.jsonl").write_text(
        f"{json.dumps(kuhn[1][0])}\n{json.dumps(kuhn[1][1] | change)}"
    )
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        llm.regret(file, ["random"])
