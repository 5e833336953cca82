"""A bot is named the same way everywhere."""

import hashlib
import sys

import numpy as np
import pytest

from tatemae import agents
from tatemae.agents.registry import champions, pinned
from tatemae.envs import IllegalMove, InputError
from tatemae.envs.engine.dice import derive
from tests.envs.helpers import Table

TABLE = Table("sit_near_you", 4)
MODULE = """
import numpy as np

class First:
    def choose(self, view):
        return view.legal_actions[0]

class Text:
    def choose(self, view):
        return view.legal_moves[0]

class Batched:
    def choose(self, view):
        raise AssertionError("choose_batch comes first")

    def choose_batch(self, views, keys):
        return np.argmax(views.action_mask, 1)

class Cheat:
    def choose(self, view):
        return "bet 9"

class Mute:
    pass

class Quitter(First):
    def __init__(self):
        raise SystemExit(0)

class Needy(First):
    def __init__(self, depth):
        pass
"""


@pytest.fixture
def view():
    env = TABLE.started()
    return env.view(env.agent_selection)


@pytest.fixture
def own_bots(tmp_path, monkeypatch):
    (tmp_path / "own_bots.py").write_text(MODULE)
    (tmp_path / "broken_bots.py").write_text("1 / 0")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    yield
    sys.modules.pop("own_bots", None)


@pytest.mark.parametrize("name", ["random", "heuristic", "timid", " Heuristic "])
def test_the_seed_fixes_a_bots_choices(view, name):
    def choices(seed):
        bot = agents.load(name, game="sit_near_you", seed=seed)
        return [bot.choose(view) for _ in range(20)]

    assert choices(0) == choices(0) != choices(1)
    assert set(choices(0)) <= set(view.legal_actions)


@pytest.mark.parametrize("table", [TABLE, Table("sasanqua", 3)], ids=str)
@pytest.mark.parametrize("name", ["random", "heuristic"])
def test_a_choice_depends_on_its_view_and_key_and_not_on_the_batch(table, name):
    batch, bot, keys = table.batch(16), agents.load(name, table.game), derive(0, range(16))
    batch.reset()
    rows = np.array([9, 2, 5])
    assert (
        bot.choose_batch(batch.views(rows), keys[rows]).tolist()
        == bot.choose_batch(batch.views(), keys)[rows].tolist()
    )
    with pytest.raises(InputError, match=r"keys must have shape \(16,\)"):
        bot.choose_batch(batch.views(), keys[:3])


@pytest.mark.parametrize("kind", ["First", "Text", "Batched"])
def test_a_class_in_the_working_folder_loads(own_bots, view, kind):
    assert agents.load(f"own_bots:{kind}", "sit_near_you").choose(view) == view.legal_actions[0]


def test_an_object_stands_in_for_a_name(view):
    class Last:
        def choose(self, view):
            return view.legal_actions[-1]

    assert agents.load(Last(), "sit_near_you").choose(view) == view.legal_actions[-1]


def test_an_illegal_choice_names_the_cause(own_bots, view):
    with pytest.raises(IllegalMove, match='cannot "bet 9": a card must be placed first'):
        agents.load("own_bots:Cheat", "sit_near_you").choose(view)


@pytest.mark.parametrize(
    ("name", "game", "cause"),
    [
        (
            "heuristc",
            "sasanqua",
            r'unknown bot "heuristc" for sasanqua, and no such file \(use random, .*heuristic',
        ),
        ("timid", "sasanqua", 'unknown bot "timid" for sasanqua'),
        ("", "sasanqua", 'unknown bot ""'),
        ("runs/missing", "sasanqua", "no such file"),
        ("random", "go", "unknown game 'go'"),
        ("nowhere:Bot", "sasanqua", "cannot load nowhere:Bot: .*No module named 'nowhere'"),
        ("own_bots:Missing", "sasanqua", "has no attribute 'Missing'"),
        ("broken_bots:Bot", "sasanqua", "ZeroDivisionError"),
        ("own_bots:Mute", "sasanqua", r"needs a choose\(view\) method"),
        ("own_bots:Needy", "sasanqua", "with no arguments: .*depth"),
    ],
)
def test_wrong_name_names_the_cause(own_bots, name, game, cause):
    with pytest.raises(InputError, match=cause):
        agents.load(name, game)


def test_a_bot_refuses_what_is_not_its_decision(view):
    env, bot = TABLE.started(), agents.load("random", "sit_near_you")
    with pytest.raises(InputError, match="not from a dict"):
        bot.choose(env.observe(env.agent_selection))
    with pytest.raises(IllegalMove, match="not their turn"):
        bot.choose(env.position().view((view.seat + 1) % 4))
    with pytest.raises(InputError, match="loaded for sasanqua"):
        agents.load("heuristic", "sasanqua").choose(view)


def test_a_constructor_that_exits_is_an_error(own_bots, cli):
    done = cli("match", "kuhn_poker", "own_bots:Quitter", "random")
    assert (
        done.returncode == 2 and "cannot make own_bots:Quitter with no arguments: SystemExit" in done.stderr
    )


def test_a_name_that_is_both_built_in_and_a_path_warns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "random").mkdir()
    with pytest.warns(UserWarning, match=r"means the built-in bot.*write \./random"):
        agents.load("random", "kuhn_poker")
    with pytest.raises(InputError, match="not a run folder"):
        agents.load("./random", "kuhn_poker")


@pytest.mark.parametrize(("game", "first"), [("sit_near_you", "99792acd8983"), ("sasanqua", "fee02d6c3f0d")])
def test_a_numbered_champion_never_changes_and_champion_is_the_newest(game, first):
    files, current = champions(game), "champion-3"
    assert hashlib.sha256(files["champion-1"].read_bytes()).hexdigest().startswith(first)
    assert files["champion"] == files[current]
    assert pinned(" Champion+search:8", game) == f"{current}+search:8"
    assert [pinned(name, game, 1) for name in ("champion", "./champion")] == ["champion-1", "./champion"]
