"""A stored bot is taken for today's only if nothing that can be seen of it has changed."""

import importlib
import json
import random
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from tatemae import agents
from tatemae.agents.identity import changed, identify
from tatemae.envs import make_env, make_game

KUHN = make_game("kuhn_poker")
FILES = {
    "mine.py": """
import json, os
from pathlib import Path
import mine_helper
from mine_helper import nerve

CALLS = []
seat = 0  # only an attribute has this name

class Mine:
    rare = 7

    def __init__(self):
        self.moves, self.liked, self.itself = 0, set("abcdefgh"), self
        self.table = json.loads(Path("table.json").read_text())

    def choose(self, view):
        self.moves += 1
        CALLS.append(view.seat)
        from mine_late import LATE
        lazy = json.loads(Path(__file__).with_name("lazy.json").read_text())
        if view.players in (self.rare, nerve(), mine_helper.TABLE["rare"], self.table[0], lazy[0], LATE, 77):
            return "bet"
        return os.environ.get("MINE_MOVE", "pass")
""",
    "mine_helper.py": 'TABLE = {"rare": 8}\n\ndef nerve():\n    return 9\n',
    "mine_late.py": "LATE = 12",
    "table.json": "[10]",
    "lazy.json": "[11]",
}


@pytest.fixture
def identify_mine(tmp_path, monkeypatch):
    """It writes the bot's files with one edit, and imports them afresh."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in "mine", "mine_helper", "mine_late":
            sys.modules.pop(name, None)

    def run(old="", new="", **options):
        for name, text in FILES.items():
            Path(name).write_text(text.replace(old, new))
        forget()
        importlib.invalidate_caches()
        return json.loads(json.dumps(identify(agents.load("mine:Mine", "kuhn_poker"), KUHN, **options)))

    yield run
    forget()


@pytest.mark.parametrize("probe", [True, False])
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("    rare = 7", "    rare = 7\n    def end_game(self, view): ...", "Mine.end_game"),
        ("LATE = 12", "LATE = 6", "mine_late.LATE"),
        ("77", "78", "Mine.choose"),
        ("rare = 7", "rare = 6", "Mine.rare"),
        ("return 9", "return 6", "mine_helper.nerve"),
        ('"rare": 8', '"rare": 6', "mine_helper.TABLE"),
        ("[10]", "[6]", "Mine.table"),
        ("[11]", "[6]", "file lazy.json"),
    ],
)
def test_a_change_that_no_usual_position_shows_is_named(identify_mine, old, new, cause, probe):
    stored = identify_mine(probe=probe)
    assert changed(stored, identify_mine(old, new, probe=probe)) == f"its {cause} has changed"


def test_a_change_that_no_hash_sees_shows_in_the_moves(identify_mine, monkeypatch):
    stored = identify_mine()
    monkeypatch.setenv("MINE_MOVE", "bet")
    assert changed(stored, identify_mine()) == "it plays other moves"


def test_comments_counters_and_logs_make_no_other_bot(identify_mine):
    stored = identify_mine()
    assert not changed(stored, identify_mine("class Mine:", "# a comment\n\nclass Mine:"))
    assert not changed(stored, identify_mine("seat = 0", "seat = 1"))
    bot = sys.modules["mine"].Mine()
    bot.moves = 5
    assert not changed(stored, identify(bot, KUHN))
    assert bot.moves == 5


@pytest.mark.slow
def test_an_identity_is_the_same_in_another_process(identify_mine):
    stored = identify_mine()
    script = (
        "import json, mine; from tatemae.agents.identity import identify; "
        "from tatemae.envs.engine.registry import make_game; "
        "print(json.dumps(identify(mine.Mine(), make_game('kuhn_poker'))))"
    )
    assert json.loads(subprocess.check_output([sys.executable, "-c", script])) == stored


class OwnDice:
    def __init__(self):
        self.dice = random.Random()

    def choose(self, view):
        return self.dice.choice(view.legal_actions)


class HiddenDice:
    def choose(self, view):
        return random.SystemRandom().choice(view.legal_actions) if view.seat else "bet"


def test_a_bot_with_dice_of_its_own_is_itself_and_its_dice_are_left_alone():
    bot = OwnDice()
    before = bot.dice.getstate()
    assert identify(bot, KUHN) == identify(OwnDice(), KUHN)
    assert bot.dice.getstate() == before
    stored = identify(HiddenDice(), KUHN)
    assert None in stored["moves"] and 1 in stored["moves"]
    assert not changed(stored, identify(HiddenDice(), KUHN))


class Lazy:
    """No file's whole name is in its code, and no usual position shows what the file holds."""

    def __init__(self, folder):
        self.folder, self.table = str(folder), None

    def choose(self, view):
        self.table = self.table or next(Path(self.folder).iterdir()).read_text()
        return "pass"


def test_what_a_bot_loads_on_its_first_move_is_part_of_it(tmp_path):
    (tmp_path / "table").write_text("old")
    stored = identify(Lazy(tmp_path), KUHN)
    assert not changed(stored, identify(Lazy(tmp_path), KUHN))
    (tmp_path / "table").write_text("new")
    assert changed(stored, identify(Lazy(tmp_path), KUHN)) == "its Lazy.table has changed"


def test_a_bot_that_asks_one_of_ours_is_left_as_it_was_and_shows_its_moves():
    class Borrowing:
        def __init__(self):
            self.adviser = agents.load("random", "kuhn_poker")

        def choose(self, view):
            return self.adviser.choose(view)

    env = make_env("kuhn_poker")
    env.reset(seed=0)
    asked, untouched, view = Borrowing(), Borrowing(), env.view("player_0")
    stored = identify(asked, KUHN)
    assert None not in stored["moves"]
    assert [asked.choose(view) for _ in range(30)] == [untouched.choose(view) for _ in range(30)]
    assert identify(asked, KUHN) == stored


def test_a_tables_default_is_part_of_a_bot():
    hopeful, wary = OwnDice(), OwnDice()
    hopeful.table, wary.table = defaultdict(lambda: 1), defaultdict(lambda: -1)
    assert changed(identify(hopeful, KUHN), identify(wary, KUHN)) == "its OwnDice.table has changed"


def test_a_bot_that_refuses_to_be_copied_is_asked_itself():
    class Single(OwnDice):
        def __getstate__(self):
            raise TypeError

        def choose(self, view):
            return "bet"

    assert set(identify(Single(), KUHN)["moves"]) == {1}


def test_a_language_model_is_asked_nothing():
    def bets(prompt):
        raise AssertionError

    stored = identify(agents.TextBot(bets), KUHN)
    assert stored["moves"] == [] and not changed(stored, identify(agents.TextBot(bets), KUHN))
    holder = OwnDice()
    holder.adviser = agents.TextBot(bets)
    assert identify(holder, KUHN)["moves"] == []
    assert changed(stored, identify(agents.TextBot(lambda prompt: "pass"), KUHN))


def test_our_bots_are_told_apart_by_their_moves_and_budgets():
    first, again, *others = (
        identify(agents.load(name, "kuhn_poker", seed), KUHN, probe=False)
        for seed, name in enumerate(["search:8", "search:8", "search:9", "random"])
    )
    assert first == again and all(changed(first, other) for other in others)


def test_a_network_is_itself_until_a_weight_changes():
    game = make_game("sasanqua")
    bot = agents.load("champion-1", "sasanqua")
    stored = identify(bot, game)
    assert identify(bot, game) == stored
    next(bot.network.parameters()).data.view(-1)[0] += 1e-6
    assert changed(stored, identify(bot, game)) == "its weights have changed"


@pytest.mark.parametrize("stored", [None, "abc", {}, {"format": 1, "contents": [], "moves": []}])
def test_a_damaged_identity_shows_nothing(stored):
    assert "damaged" in changed(stored, identify(agents.load("random", "kuhn_poker"), KUHN))
