"""The learned reader."""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch

from tatemae.agents import Reader, load, posterior
from tatemae.agents.games.sit_near_you.scenes import scenes_of
from tatemae.agents.opponents import behaviour, observer
from tatemae.agents.opponents.behaviour import Behaviour
from tatemae.agents.opponents.cases import case_records, descriptors_for
from tatemae.agents.opponents.model import PublicTurns
from tatemae.envs import InputError, Views
from tatemae.envs.builtin.sit_near_you.state import GUESS, PASS, PLACE
from tatemae.envs.engine.registry import game_class
from tatemae.envs.engine.state import copy_records
from tatemae.envs.engine.timeline import unwind
from tatemae.envs.engine.view import views_of
from tests.agents.opponents.helper import Quirky, played
from tests.eval.analysis.planted import BLIND, TELLS

STORED = Path(__file__).parents[2] / "data" / "reader-1"
GAMES = ("sit_near_you", "sasanqua", "kuhn_poker")
TABLES = [(game, players) for game in GAMES for players in game_class(game).player_counts]


def table(game, decisions, games=8, bot=None, seed=5, **options):
    return played(game, load(bot or "random", game), games, decisions, seed, **options)


def records(bot, games, names=None, game="sit_near_you", **options):
    batch = table(game, 2000 if game == "sasanqua" else 250, games, bot, **options)
    return [batch.record(slot, names) for slot in range(games)]


def read(reader, views):
    return reader.picks(views) if views.game.simultaneous else reader.beliefs(views)


def bits(reader, bot, **options):
    """What it gains over the rules about the next seat's crush, late in the first year."""
    batch = table("sit_near_you", 38, 300, bot, **options)
    views, rows = batch.views(seats=np.zeros(300, int)), np.arange(300)
    truth, rules = batch._states["crush"][:, 1], Reader(views.game, observer.Observer("", [], []), 0)
    return np.log2(reader.beliefs(views)[rows, 1, truth] / rules.beliefs(views)[rows, 1, truth]).mean()


@cache
def stored(game):
    return Reader.load(STORED / f"{game}.safetensors")


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_it_reads_every_table_from_the_view_alone(game, players):
    batch = table(game, 1 if game == "kuhn_poker" else 21, players=players)
    views = batch.views(seats=np.arange(8) % players)
    found = read(stored(game), views)
    assert found.shape[:2] == (8, players) and np.allclose(found.sum(2), 1)
    assert np.allclose(read(stored(game), views[3]), found[3], atol=1e-5)
    others = [view.sample(seed) for seed, view in enumerate(views)]
    assert any(other.record() != batch.record(slot) for slot, other in enumerate(others))
    redealt = Views.of(other.view(seat) for other, seat in zip(others, views.seat.tolist(), strict=True))
    assert np.array_equal(read(stored(game), redealt), found)


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_it_learns_at_every_table_and_allows_just_what_the_rules_do(game, players, monkeypatch):
    monkeypatch.setattr(observer, "FEWEST_TURNS", 0)
    monkeypatch.setattr(observer, "FEWEST_CHOICES", 1)
    reader = Reader.watch(game, "random", games=3, players=players)
    for decisions in (0, 1, 2, 3, 30, 75, 2000):
        views = table(game, decisions, 2, players=players).views(seats=np.array([0, 1]))
        rules = posterior(views, [None] * players)
        assert np.allclose(
            read(reader, views), rules.picks if game == "sasanqua" else rules.secrets, atol=0.1
        )
        assert np.array_equal(read(stored(game), views) > 0, read(reader, views) > 0)


@pytest.mark.parametrize("game", GAMES[:2])
def test_what_it_learns_from_is_what_a_view_shows(game):
    """A description that read a secret, or a later move, would differ between the two."""
    descriptors, whole = descriptors_for(game), table(game, 2000, 1)
    cases = descriptors.cases(whole.game, whole._states)
    known = {scene.tobytes() for scene in cases.scenes}
    for decisions in (9, 20):
        scenes = descriptors.sightings(table(game, decisions, 1).views()).scenes
        hidden = copy_records(scenes, scenes["exposed"] & 1 == 0) if game == "sit_near_you" else scenes
        assert len(hidden) and {scene.tobytes() for scene in hidden} <= known


@pytest.mark.parametrize("players", [3, 4, 5, 6])
def test_scenes_follow_the_rules_through_all_three_years(players):
    batch = table("sit_near_you", 250, players=players)
    states = unwind(batch.game, batch._states).states
    states = states[states["phase"] == PLACE]
    scenes, _ = scenes_of(batch.game, batch._states, np.zeros(8, int))
    clockwise = np.arange(len(states))[:, None], (states["player"][:, None] + np.arange(players)) % players
    for field in ("chips", "seat_square", "ruled_out", "named", "placed_by"):
        assert np.array_equal(scenes[field][:, :players], states[field][clockwise])
    assert np.array_equal(scenes["exposed"], states["exposed"][clockwise] @ (1 << np.arange(players)))
    assert np.array_equal(scenes["near"][:, 0, 2, :players], states["chosen"][clockwise])


@pytest.mark.parametrize("duty", [True, False])
def test_a_guess_is_described_as_forced_only_where_passing_was_illegal(duty):
    batch = table("sit_near_you", 250, 40, "timid" if duty else "heuristic", duty_to_guess=duty)
    past = unwind(batch.game, batch._states)
    guesses = np.flatnonzero(past.states["phase"] == GUESS)
    must = views_of(batch.game, past.states, guesses, past.seat[guesses]).action_mask[:, PASS] == 0
    scenes, _ = scenes_of(batch.game, batch._states, np.zeros(40, int))
    kinds = descriptors_for("sit_near_you").describe(scenes)[1]["pass, free guess or forced guess"]
    assert np.array_equal(kinds[kinds > 0] == 3, must) and must.any() == duty
    assert ((scenes["own_turn"] == 5) & (scenes["has_guessed"] == 0) & (scenes["offset"] > 0)).any()


def test_a_models_terms_are_the_log_chances_of_a_choice_over_its_base_rate():
    batch, descriptors = table("sasanqua", 2000, 20, "heuristic"), descriptors_for("sasanqua")
    cases = descriptors.cases(batch.game, batch._states)
    with torch.no_grad():  # fitting does not depend on the caller's mode
        model = Behaviour.fit(descriptors.PARTS[0], cases.scenes, cases.truth, np.arange(len(cases.truth)), 0)
    terms = model.terms(PublicTurns.of("sasanqua", case_records(cases, np.arange(20))))
    assert np.allclose((cases.prior * np.exp(terms)).sum(1), 1, atol=1e-4)
    assert terms[np.arange(len(terms)), cases.truth].mean() > 0.02


def test_it_improves_with_more_games_and_its_models_add_to_its_tables():
    few, more = (Reader.watch("sit_near_you", "champion-1", games=games) for games in (15, 200))
    assert (few.games, more.games) == (15, 200)
    tables_alone = Reader(more._game, observer.Observer("sit_near_you", more._observer.tables, []), 200)
    worst, middle, best = (bits(each, "champion-1") for each in (few, tables_alone, more))
    assert best > max(worst, middle) + 0.08


def test_a_blind_player_gets_no_model():
    reader = Reader.watch("sit_near_you", next(iter(BLIND.values())), games=80)
    assert reader._observer.tells() == []


class Sharp(Quirky):
    def policy(self, views):
        weights = super().policy(views) ** 4
        return weights / weights.sum(1, keepdims=True)


def test_it_approaches_the_exact_posterior_in_kuhn_poker():
    reader = Reader.watch("kuhn_poker", Sharp(1), games=20_000, players=3)
    views = played("kuhn_poker", Sharp(1), 200, 3, players=3).views()
    exact, rules = (posterior(views, bot).secrets for bot in (Sharp(1), [None] * 3))
    assert abs(reader.beliefs(views) - exact).mean() < 0.4 * abs(rules - exact).mean()


def test_it_predicts_a_scripts_picks():
    batch = table("sasanqua", 40, 200, "heuristic", players=2)
    due = np.flatnonzero(batch._states["player"] == 0)
    picks = stored("sasanqua").picks(batch.views(due, np.ones(len(due), int)))[:, 0]
    rules = posterior(batch.views(due, np.ones(len(due), int)), [None, None]).picks[:, 0]
    made = np.arange(len(due)), load("heuristic", "sasanqua").choose_batch(batch.views(due), due.astype("u8"))
    assert np.log2(picks[made] / rules[made]).mean() > 0.4


def test_a_name_chooses_the_player_in_a_file_of_mixed_games(tmp_path):
    tell = TELLS["plays the crush at once"]
    games = records(tell, 14, ["Ann"] * 4) + records(tell, 6, ["Ann"] * 5, players=5)
    games += records("random", 30, ["Bo"] * 4, seed=6)
    games.append(table("sit_near_you", 9).record(0, ["Ann"] * 4))
    (tmp_path / "games.jsonl").write_text("\r\n".join(map(json.dumps, games)), encoding="utf-8-sig")
    ann, bo = Reader.fit(tmp_path / "games.jsonl", name=" ANN "), Reader.fit(games, name="bo")
    assert (ann.games, bo.games) == (20, 30)
    assert bits(ann, tell) > 0.5 and abs(bits(bo, tell)) < 0.05


def test_a_seed_gives_one_file_and_the_file_gives_the_reader(tmp_path):
    files = []
    for seed in (1, 1, 2):
        reader = Reader.watch("sasanqua", "heuristic", games=70, seed=seed, players=2)
        reader.save(tmp_path / "reader")
        files.append((tmp_path / "reader").read_bytes())
    assert files[0] == files[1] != files[2]
    views, again = table("sasanqua", 11, players=2).views(), Reader.load(tmp_path / "reader")
    assert again.games == 70 and np.array_equal(again.picks(views), reader.picks(views))


@pytest.mark.parametrize("game", GAMES)
def test_a_stored_reader_still_says_what_it_said(game):
    """This also holds the descriptors still, as the stored weights are only good for these."""
    views = table(game, 1 if game == "kuhn_poker" else 37, 4).views()
    said = json.loads((STORED / "said.json").read_text())[game]
    assert np.allclose(read(stored(game), views), said, atol=1e-3)
    assert len(stored(game)._observer.models) == len(descriptors_for(game).PARTS)


def test_a_stored_reader_with_the_general_descriptors_still_says_what_it_said():
    views = table("leduc_poker", 4, 12).views(seats=np.arange(12) % 2)
    said = json.loads((STORED / "said-leduc_poker.json").read_text())
    assert np.allclose(stored("leduc_poker").beliefs(views), said, atol=1e-3)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda header, arrays: header.update(format=2), "has format 2"),
        (lambda header, arrays: header.update(version=1), "sit_near_you_v1"),
        (lambda header, arrays: header["game"].update(deck="other.toml"), "its game is"),
        (lambda header, arrays: header["tables"][0]["descriptors"].append("mood"), "unknown descriptor"),
        (lambda header, arrays: header["models"][0]["sizes"].pop(), "wrong size"),
        (lambda header, arrays: arrays.pop("table.0"), "table.0 is missing"),
        (lambda header, arrays: arrays["model.0"].fill(np.nan), "model.0 is missing or damaged"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, damage, message):
    with safetensors.safe_open(source := STORED / "sit_near_you.safetensors", "np") as file:
        header = json.loads(file.metadata()["tatemae-reader"])
    damage(header, arrays := safetensors.numpy.load_file(source))
    safetensors.numpy.save_file(arrays, tmp_path / "bad", {"tatemae-reader": json.dumps(header)})
    with pytest.raises(InputError, match=message):
        Reader.load(tmp_path / "bad")


def test_bad_input_names_its_cause(tmp_path):
    reader, games = stored("sit_near_you"), records("random", 1, list("abcd"))
    poker = records("random", 1, game="kuhn_poker")
    for call, message in [
        (lambda: Reader.fit(games, name="e"), "no finished game of 'e'.*'a', 'b'"),
        (lambda: Reader.fit([]), "no finished game"),
        (lambda: Reader.fit(games[0]), "not one record"),
        (lambda: Reader.fit(games + poker), "record 1: this record is for kuhn_poker"),
        (lambda: Reader.watch("sit_near_you", "random", games=0), "games must be"),
        (lambda: Reader.watch("sit_near_you", "random", games=10**6), "at most 2,000,000 turns"),
        (lambda: Reader.load(tmp_path / "none"), "no such file"),
        (lambda: Reader.load(STORED / "said.json"), "not a Tatemae reader"),
        (lambda: reader.save(tmp_path / "none" / "file"), "No such file"),
        (lambda: reader.beliefs(table("sasanqua", 0).views()), "the view is for sasanqua"),
        (lambda: reader.beliefs(np.zeros(783)), "expected one or more views"),
        (lambda: reader.picks(table("sit_near_you", 0).views()), "use beliefs"),
        (lambda: stored("sasanqua").beliefs(table("sasanqua", 0).views()), "use picks"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.slow
def test_a_reader_of_tables_alone_never_loads_torch():
    script = (
        "import sys; from tatemae.agents import Reader; Reader.watch('kuhn_poker', 'random', games=9); "
        f"Reader.load({str(STORED / 'kuhn_poker.safetensors')!r}); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_embeddings_gradient_is_torchs_own():
    random = np.random.default_rng(0)
    table = torch.tensor(random.standard_normal((9, 64), np.float32), requires_grad=True)
    codes, sizes = random.integers(5, size=(3, 70), dtype=np.uint8), np.array([2, 4, 3])
    entries = np.minimum(codes.T, sizes - 1) + np.array([0, 2, 6])
    ours = behaviour._SumOfRows.apply(table, codes, sizes)
    theirs = table[entries].sum(1)
    assert torch.allclose(ours, theirs, atol=1e-5)
    gradients = (torch.autograd.grad(sums.square().sum(), table)[0] for sums in (ours, theirs))
    assert torch.allclose(*gradients, atol=1e-3)
