import hashlib
import json
import os
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from tatemae import agents
from tatemae.agents.games.sit_near_you import exam as positions_part
from tatemae.envs import InputError, replay
from tatemae.eval import exam, exam_positions
from tatemae.eval.exams import exam as exam_module
from tests.agents.llm.server import at_random, prompt_of, serving

SIZE = 12
GRADES = list(positions_part.GRADES)


@pytest.fixture(scope="module")
def positions():
    return exam_positions("sit_near_you", size=SIZE)


@pytest.fixture
def made_once(positions, monkeypatch):
    """For tests that take the whole test, with its positions as they were made above."""
    monkeypatch.setattr(exam_module, "exam_positions", lambda *_, **__: positions)


def reference(result, name):
    return next(entry for entry in result.references if entry.bot == name)


def test_a_stand_in_that_reads_exactly_scores_the_maximum(positions, made_once):
    def exactly(request):
        prompt = prompt_of(request)
        (position,) = (each for each in positions if prompt.startswith(each.scene))
        if "# Legal moves" in prompt:
            return f"Move: {max(position.values, key=position.values.get)}"
        rivals = positions_part.GRADES[position.grade].rivals()
        exact = agents.posterior(position.view, rivals).secrets[position.rival]
        chances = dict(zip(position.posterior, (100 * exact).round(9).tolist(), strict=True))
        return json.dumps({f"player_{position.rival}": chances})

    with serving(exactly) as server:
        result = exam("sit_near_you", "llm:m", size=SIZE)
    assert len(server.requests) == result.counts["llm:m"]["calls"] == 2 * len(positions)
    for grade, score in result.entry.grades.items():
        entropies = [
            -sum(p * np.log2(p) for p in each.posterior.values() if p)
            for each in positions
            if each.grade == grade
        ]
        assert score.bits == pytest.approx(3 - np.mean(entropies), abs=1e-4) and score.regret == 0
    for other in result.references:
        assert (other.overall.bits or 0) < result.entry.overall.bits + 1e-4
    assert reference(result, "exact reader").overall.bits == pytest.approx(
        result.entry.overall.bits, abs=1e-4
    )


def test_a_stand_in_that_answers_at_random_scores_chance(made_once):
    with serving(at_random):
        result = exam("sit_near_you", "llm:m", size=SIZE)
    score, chance = result.entry.overall, reference(result, "chance").overall
    assert (chance.bits, chance.accuracy) == (pytest.approx(0), pytest.approx(1 / 8))
    assert score.accuracy_interval[0] < chance.accuracy < score.accuracy_interval[1]
    assert score.regret_interval[0] < chance.regret < score.regret_interval[1]
    assert score.bits < 0  # chances that are made up cost bits, beside saying nothing


def test_a_model_that_refuses_gains_no_bits_and_draws_warnings(made_once):
    result = exam("sit_near_you", agents.TextBot(lambda prompt: "No.", max_retries=0, fallback="heuristic"))
    assert result.entry.overall.bits == pytest.approx(0)
    assert result.entry.overall.regret == reference(result, "heuristic").overall.regret
    assert ["100%" in warning for warning in result.warnings] == [True, True]


def test_the_grades_go_from_the_rules_to_reading(made_once):
    result = exam("sit_near_you", "champion-1")
    exact, rules = (reference(result, name).grades for name in ("exact reader", "rules alone"))
    gaps = [exact[grade].bits - rules[grade].bits for grade in GRADES]
    assert gaps[:2] == pytest.approx([0, 0]) and min(gaps[2:]) > 0.75
    assert all(0 < result.entry.grades[grade].bits < exact[grade].bits + 1e-4 for grade in GRADES)
    assert reference(result, "heuristic").overall.bits is None


def stated_likelihood(record, seat, crush):
    """Of a seat's placements in the last year, by the habit as the prompt words it."""
    start = max(at for at, event in enumerate(record["events"]) if "deal" in event)
    likelihood, position = 1.0, replay(record | {"events": record["events"][: start + 1]})
    for event in record["events"][start + 1 :]:
        if event["player"] == seat and event["move"].startswith("place"):
            view = position.view(seat)
            crush_cards = [square for square, (card, _) in view.board.items() if card == crush]
            wanted = {"seat": crush_cards, crush: [square for square in [view.seat_squares[seat]] if square]}

            def weight(move, wanted=wanted):
                _, card, (column, row) = move.split()
                steps = (abs(ord(column) - ord(c)) + abs(int(row) - int(r)) for c, r in wanted.get(card, ()))
                return 30 if 1 in steps else 1

            likelihood *= weight(event["move"]) / sum(map(weight, view.legal_moves))
        position.play(event["move"])
    return likelihood


def test_the_answers_follow_from_the_prompt_and_the_rules(positions):
    """Every deal of the crushes is weighed in plain Python, and every move is played out by the engine."""
    position = next(each for each in positions if each.grade == "habit")
    view, clubs = position.view, list(position.posterior)
    assert "30 times as likely" in position.scene
    world = view.sample(0)
    likelihoods = [
        {club: stated_likelihood(world.record(), seat, club) for club in clubs} for seat in range(4)
    ]
    deals = {
        deal: np.prod([likelihoods[seat][club] for seat, club in enumerate(deal)])
        for deal in permutations(clubs, 4)
        if all(
            view.crushes[at] in (None, club) and club not in view.ruled_out[at]
            for at, club in enumerate(deal)
        )
    }
    chances = np.array(list(deals.values())) / sum(deals.values())
    for club, chance in position.posterior.items():
        assert chance == pytest.approx(chances @ [deal[position.rival] == club for deal in deals], abs=1e-5)

    def share(deal, *moves):
        game = world.copy()
        game._states["crush"][0, :4] = [clubs.index(club) for club in deal]
        for move in moves:
            game.play(move)
        return (view.seat in game.winners) / len(game.winners)

    for move, value in position.values.items():
        bets = [()] if move == "pass" else [(f"bet {bet + 1}",) for bet in range(view.chips[view.seat])]
        best = max(chances @ [share(deal, move, *bet) for deal in deals] for bet in bets)
        assert value == pytest.approx(best, abs=1e-5)


def test_version_1_keeps_its_positions_and_a_smaller_test_is_its_start(positions):
    scripted = [each for each in positions if each.grade != "champion"]  # a network's last bit may vary
    stored = json.loads((Path(__file__).parents[1] / "data" / "exam-1" / "positions.json").read_text())
    assert hashlib.sha256("".join(each.scene for each in scripted).encode()).hexdigest() == stored["scenes"]
    assert exam_positions("sit_near_you", size=2, grades=[" Habit"]) == positions[2 * SIZE :][:2]
    assert exam_positions("sit_near_you", size=2, grades=["habit"], seed=1) != positions[2 * SIZE :][:2]


def test_a_folder_keeps_the_answers_and_a_trial_grows_into_a_larger_test(cli, tmp_path):
    command = ("exam", "sit_near_you", "llm:m", "--grade", "habit", "--out", tmp_path)
    with serving() as server:
        shown = cli(*command, "--size", 1)
        result = json.loads(cli(*command, "--size", 2, "--json").stdout)
    assert "about 2 calls" in shown.stderr and "exact reader" in shown.stdout and "calls 2," in shown.stdout
    assert len(server.requests) == 4 and result == json.loads((tmp_path / "results.json").read_text())
    lines = [json.loads(line) for line in (tmp_path / "answers.jsonl").read_text().splitlines()]
    assert [json.loads(line["transcript"]["move"]["replies"][0]["text"])["move"] for line in lines] == [
        line["move"] for line in lines
    ]
    stored = Path(__file__).parents[1] / "data" / "exam-1"
    assert set(json.loads((stored / "results.json").read_text())) <= set(result)
    assert set(json.loads((stored / "answers.jsonl").read_text())) <= set(lines[0])
    assert "holds another test" in cli("exam", "sit_near_you", "random", *command[3:]).stderr


def files_in(folder):
    return {file: file.read_bytes() for file in folder.rglob("*.json*")}


@pytest.mark.parametrize("smaller", [{"size": 1, "grades": ["habit"]}, {"size": 3, "grades": ["logic"]}])
def test_a_larger_test_is_never_replaced_by_a_smaller_one(smaller, tmp_path):
    exam("sit_near_you", "timid", size=2, grades=["habit"], out=tmp_path)
    before = files_in(tmp_path)
    with pytest.raises(InputError, match="holds a test of size 2 in habit"):
        exam("sit_near_you", "timid", out=tmp_path, **smaller)
    assert files_in(tmp_path) == before


def test_answers_that_came_out_otherwise_are_kept_and_stored_ones_are_called_so(tmp_path, monkeypatch):
    def sit(bot, folder):
        return exam("sit_near_you", bot, size=1, grades=["habit"], out=tmp_path / folder)

    bot = agents.TextBot(lambda prompt: os.getenv("REPLY"))
    monkeypatch.setenv("REPLY", "Move: pass")
    sit(bot, "text")
    first = (tmp_path / "text/answers.jsonl").read_text()
    monkeypatch.setenv("REPLY", "Hm.")
    with pytest.warns(match="answered otherwise"):
        assert "sitting-1" in sit(bot, "text").warnings[-1]
    assert (tmp_path / "text/sitting-1/answers.jsonl").read_text() == first
    assert "Hm." in (tmp_path / "text/answers.jsonl").read_text()
    with serving() as server:
        assert sit("llm:m", "model").warnings == ()
        with pytest.warns(match="stored result"):
            assert sit("llm:m", "model").warnings and len(server.requests) == 2


@pytest.mark.parametrize(("bot", "listed"), [(" Heuristic", "heuristic"), ("champion", "champion-")])
def test_a_baseline_that_is_examined_is_listed_once(bot, listed, made_once):
    names = [entry.bot for entry in exam("sit_near_you", bot).references]
    assert "timid" in names and not any(name.startswith(listed) for name in names)


def test_a_few_positions_that_agree_give_no_certainty():
    score = reference(exam("sit_near_you", "random", size=2, grades=["habit"]), "exact reader").overall
    assert score.regret == 0 and score.regret_interval[1] > 0.5 and score.bits_interval[0] < 0


@pytest.mark.parametrize(
    ("game", "options", "cause"),
    [
        ("sasanqua", {}, r"no standard test \(use sit_near_you\)"),
        ("sit_near_you", {"size": 0}, "size must be"),
        ("sit_near_you", {"grades": ["easy"]}, "unknown grade"),
    ],
)
def test_a_mistake_is_named(game, options, cause):
    with pytest.raises(InputError, match=cause):
        exam(game, "random", **options)
