"""Win shares with the luck taken out."""

import json
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scripts.intervals import Honest, Unknown, honest_against_random
from tatemae import agents
from tatemae.agents.bot import draw_actions
from tatemae.agents.play import play
from tatemae.envs import InputError, read_records
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.registry import make_game
from tatemae.eval import match, score
from tatemae.eval.aivat.baseline import Baseline
from tatemae.eval.aivat.luck import luck
from tatemae.eval.aivat.reduction import reduced
from tests.eval.analysis.helper import records_of

KUHN = "kuhn_poker"


@pytest.mark.parametrize("known", [True, False])
def test_it_finds_the_exact_win_share_of_a_small_game(known):
    bot = Honest() if known else Unknown(Honest())
    result = match(KUHN, bot, "random", games=6000, fresh_deals=True, reduce_variance=True)
    low, high = result.reduced.interval
    assert (
        abs(result.reduced.win_share - honest_against_random()) < high - low < 0.8 * np.ptp(result.interval)
    )
    assert result.reduced.known == (("Honest", "random") if known else ("random",))
    assert result.win_share == match(KUHN, bot, "random", games=6000, fresh_deals=True).win_share


class Telling(agents.Bot):
    """It much prefers the lower actions, so its moves say a lot about its hand."""

    keeps_nothing = True

    def policy(self, views):
        weights = views.action_mask * 0.3 ** views.action_mask.cumsum(1).clip(0, 8)
        return weights / weights.sum(1, keepdims=True)

    def choose_batch(self, views, keys):
        actions = np.empty(len(views), np.int64)
        draw_actions(self.policy(views), keys, actions)
        return actions


class Meaningless(Baseline):
    """Its values follow the hands and the scores, so that replays from another distribution would show."""

    def __init__(self, game):
        super().__init__(game)
        self.stand_in, self.depth = agents.load("random", game.id), min(self.depth, 1)

    def value(self, states, seats):
        scores = np.empty((len(states), self.game.players), np.int64)
        self.game.engine.scores(states, scores)
        return states["hand"][:, 1] @ np.arange(states["hand"].shape[2]) + scores[:, 1] - scores[:, 0]


@pytest.mark.parametrize("unknown", [[], [0], [0, 2]])
@pytest.mark.parametrize("name", ["sit_near_you", "sasanqua"])
def test_luck_averages_zero_whatever_the_value_function(name, unknown):
    game, games, seating = make_game(name, players=3), np.arange(40), np.zeros((40, 3), int)
    finals = play(game, [Telling()], games, 0)._states
    seating[:, unknown] = -1
    lucks = luck(Meaningless(game), finals, 0 * games, seating, [Telling()], derive(1, games))
    assert abs(lucks.mean()) < 3.5 * lucks.std() / np.sqrt(len(games))


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua"])
def test_against_champions_most_of_the_variance_goes(game):
    champion = agents.load("champion-1", game)
    for bot, most in (Unknown(champion), 0.65), (champion, 0.35):  # the targets, and room for so few games
        result = match(game, bot, champion, games=40, series=1, reduce_variance=True)
        assert result.reduced.variance_ratio < most


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua"])
def test_a_forfeit_is_no_bad_luck(game):
    class Quits:
        def choose(self, view):
            return "resign" if len(view.legal_moves) < 5 or not view.seat else view.legal_moves[0]

    with pytest.warns(UserWarning, match="forfeited"):
        result = match(game, Quits(), "random", games=12, reduce_variance=True)
    assert result.win_share == 0 and abs(result.reduced.win_share) < 0.1


@given(st.integers(0, 1000), st.integers(2, 40))
def test_a_units_weight_depends_only_on_those_before_it(seed, units):
    """So turning the last unit's luck round moves the estimate as far up as down, and there is no bias."""
    random = np.random.default_rng(seed)
    won, lucks = random.integers(2, size=units) * 1.0, random.normal(size=units)
    low, middle, high = (
        reduced(won, np.append(lucks[:-1], last), np.ones(units), ()).win_share for last in (1, 0, -1)
    )
    assert high - middle == pytest.approx(middle - low)


def test_a_run_without_wins_is_not_taken_for_certainty():
    found = reduced(np.zeros(40), np.random.default_rng(0).normal(0, 0.02, 40), np.ones(40), ())
    assert found.interval[1] > 0.08 and np.isnan(found.variance_ratio)


def test_a_match_keeps_its_luck_and_its_records_tell_the_same(user_folder, cli):
    arguments = "match", KUHN, "user_bots:Dice", "random", "--games", 600, "--reduce-variance"
    arguments += "--out", "out", "--records"
    played = json.loads(cli(*arguments, "--json").stdout)
    assert json.loads(cli(*arguments, "--json").stdout) | {"warnings": []} == played
    sentence = f"the win share is {played['reduced']['win_share']:.1%}"
    assert sentence in cli(*arguments).stdout and sentence in Path("out/report.html").read_text("utf-8")
    assert len(pq.read_table("out/games.parquet")["luck"].drop_null()) == 600

    (row,) = json.loads(cli("score", "out", "--policy", "Random=random", "--json").stdout)["scores"]
    assert (row["name"], row["games"], row["win_share"]) == ("user_bots:Dice", 600, played["win_share"])
    assert row["reduced"]["win_share"] == pytest.approx(played["reduced"]["win_share"], abs=0.035)
    assert row["reduced"]["variance_ratio"] < 0.7
    assert "--policy NAME=BOT" in cli("score", "out").stdout


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    match(
        KUHN, type("Calls", (), {"choose": lambda *_: "bet"})(), Honest(), games=600, out=folder, records=True
    )
    return list(read_records(folder / "records.jsonl"))


def test_a_wrong_policy_is_noticed(records):
    class Folds(Honest):
        def policy(self, views):
            return np.tile([0.9, 0.1], (len(views), 1))

    assert score(records, policies={"Honest": Honest()}).warnings == ()
    assert "too much for chance" in score(records, policies={"Honest": Folds()}).warnings[0]


def test_unfinished_games_and_rivals_forfeits_are_left_out(records):
    opening = {key: value for key, value in records[0].items() if key != "result"}
    ends = [], [{"forfeit": 0}], [{"forfeit": 1}]
    result = score([opening | {"events": opening["events"][:1] + end} for end in ends], names="calls")
    assert result.left_out == {"unfinished": 1, "a rival forfeited": 1}
    assert [(row.name, row.games, row.win_share, row.reduced.interval) for row in result.scores] == [
        ("Calls", 1, 0, (0, 1))
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"policies": {"nobody": "random"}}, r'no record has the name "nobody" \(use Calls, Honest\)'),
        ({"names": ["nobody"]}, "no record has the name"),
        ({"policies": {"Honest": "search"}}, "the policy of search is not known"),
        ({"policies": ["random"]}, "must map names to bots"),
        ({"game": "sasanqua"}, "no records"),
    ],
)
def test_mistakes_are_named(records, options, message):
    with pytest.raises(InputError, match=message):
        score(records[:2], **options)


def test_it_cannot_stop_early():
    with pytest.raises(InputError, match="one or the other"):
        match(KUHN, "random", "random", stop_early=True, reduce_variance=True)


def test_abandoned_games_widen_the_intervals_to_their_bounds(records):
    def abandoned(record):
        losing = record["names"].index("Calls") not in record["result"]["winners"]
        return record | {"events": record["events"][:1], "result": None} if losing else record

    (truth,) = score(records, names="Calls").scores
    kept = [abandoned(record) if number % 5 else record for number, record in enumerate(records)]
    result = score(kept, names="Calls", policies={"Honest": Honest()})
    (row,) = result.scores
    assert row.win_share > truth.interval[1] and row.games + row.unfinished == truth.games
    assert row.bounds == pytest.approx((truth.win_share, truth.win_share + row.unfinished / truth.games))
    assert all(low < truth.win_share < high for low, high in (row.interval, row.reduced.interval))
    assert f"between {row.bounds[0]:.1%} and {row.bounds[1]:.1%}" in result.warnings[0]
    assert "biases the plain estimate the more" in result.warnings[1]


@pytest.mark.parametrize("game", [KUHN, "sasanqua"])
def test_a_few_unfinished_games_leave_the_luck_out(game):
    records = records_of(game, ["random"] * 2, 200 if game == KUHN else 12, names=["Aoi", "Ren"])
    cut = [each | {"events": each["events"][:end], "result": None} for end, each in enumerate(records[:3])]
    whole, row = (
        score(some, policies={"Ren": "random"}).scores[0] for some in (records[3:], records[3:] + cut)
    )
    assert (row.unfinished, row.reduced.win_share) == (3, pytest.approx(whole.reduced.win_share))
    assert 0 < np.ptp(row.reduced.interval) - np.ptp(whole.reduced.interval) < 6 / len(records)


def test_a_player_who_finishes_no_game_is_named():
    records = records_of(KUHN, ["random"] * 2, 30, names=["Aoi", "Ren"])
    left = [
        each | {"events": each["events"][:1], "result": None, "names": ["Aoi", "Sho"]} for each in records
    ]
    result = score(records + left[:3])
    assert {row.name for row in result.scores} == {"Aoi", "Ren"}
    assert "Sho has no score at 2 players: they have only 3 unfinished games." in result.warnings
