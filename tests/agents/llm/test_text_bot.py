import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tatemae import agents
from tatemae.envs import InputError, text
from tatemae.envs.records.reading import MAX_RECORD_CHARACTERS
from tatemae.eval import exam, match
from tests.envs.adapters.helper import gym
from tests.envs.helpers import Table, every_table, random_positions

PLACING, GUESSING = (
    position.view(position.player) for position in random_positions(Table("sit_near_you", 4), 0)[:2]
)


def replying(*replies, **options):
    """A bot that gives these replies in order, and the prompts that it has been sent."""
    prompts = []

    def ask(prompt):
        prompts.append(prompt)
        return replies[min(len(prompts), len(replies)) - 1]

    return agents.TextBot(ask, **options), prompts


@every_table
def test_a_model_that_reads_the_prompt_plays_a_whole_game(table):
    bot = agents.TextBot(lambda prompt: "Move: " + prompt.split("# Legal moves\n")[1].splitlines()[0])
    env = gym(table, opponents=[bot] + ["random"] * (table.players - 2), seat=0)
    env.reset(seed=0)
    while not env.step(env.action_masks().argmax())[2]:
        pass
    assert bot.decisions == sum(event.get("player") == 1 for event in env.record()["events"])
    assert (bot.retries, bot.fallbacks) == (0, 0)


@pytest.mark.parametrize(
    ("reply", "cause"), [(None, "it holds no move"), ("Move: place seat c3", "c3 already")]
)
def test_an_unclear_reply_is_asked_for_again_with_the_reason(reply, cause):
    bot, prompts = replying(reply, PLACING.legal_moves[-1])
    assert bot.choose(PLACING) == PLACING.legal_actions[-1]
    assert prompts[0] == text.prompt(PLACING)
    assert cause in prompts[1].removeprefix(prompts[0])
    assert (bot.decisions, bot.retries, bot.fallbacks) == (1, 1, 0)


def test_a_forced_move_is_not_asked_for():
    views = [each.view(each.player) for each in random_positions(Table("sasanqua", 2), 0)[:-1]]
    forced = next(view for view in views if len(view.legal_moves) == 1)
    bot, prompts = replying("I refuse.")
    assert bot.choose(forced) == forced.legal_actions[0]
    assert (prompts, bot.decisions, bot.fallbacks) == ([], 1, 0)


def test_a_result_warns_of_a_score_that_the_fallback_made():
    bot = agents.TextBot(lambda prompt: "I refuse.", fallback="heuristic")
    result = match("sasanqua", bot, "random", players=2, games=2)
    counts = result.counts["TextBot"]
    assert counts["fallbacks"] == counts["decisions"] - counts["forced"] == counts["calls"] / 3 > 0
    assert (bot.decisions, bot.retries) == (counts["decisions"], counts["retries"])
    (warning,) = result.warnings
    assert "its fallback, heuristic, made" in warning and "(100%)" in warning


def test_a_run_stops_once_nearly_all_moves_fall_back_and_the_users_own_loop_does_not():
    bot, prompts = replying("I refuse.", max_retries=0)
    assert all(bot.choose(GUESSING) in GUESSING.legal_actions for _ in range(50))
    with pytest.raises(InputError, match=r'40 of its 40 choices.*"I refuse\."'):
        match("kuhn_poker", bot, "random", games=1000)
    assert len(prompts) == 50 + 40
    with pytest.raises(InputError, match="40 of its 40 choices"):
        exam("sit_near_you", bot, size=40, grades=["elimination"])


def test_a_model_that_answers_draws_no_warning_and_its_counts_can_be_reset():
    bot = agents.TextBot(lambda prompt: "Move: bet")
    assert match("kuhn_poker", bot, "random", games=4).warnings == ()
    assert bot.decisions == 4
    bot.decisions = 0
    assert bot.decisions == 0


@given(st.lists(st.text(max_size=20), min_size=1, max_size=8), st.sampled_from([1, 50, 1000]))
def test_a_games_notes_fit_in_a_record(replies, repeats):
    bot, _ = replying(*(f"?{reply}\ud83d" * repeats for reply in replies), max_retries=7)
    bot.choose(GUESSING)
    (note,) = bot._take_notes()
    assert 225 * (len(json.dumps(note)) + 100) < MAX_RECORD_CHARACTERS
    assert note["fallback"] == "random" and json.dumps(note, ensure_ascii=False).encode()


def test_beliefs_are_asked_for_only_where_the_view_does_not_settle_them():
    rivals = [f"player_{seat}" for seat in range(4) if seat != PLACING.seat]
    bot, prompts = replying(json.dumps({rival: {"art": 30, "band": 10} for rival in rivals}), beliefs=True)
    beliefs = bot.beliefs(PLACING)
    assert " and ".join(rivals) in prompts[0]
    for seat, row in enumerate(beliefs):
        stated = {PLACING.crush: 1} if seat == PLACING.seat else {"art": 0.75, "band": 0.25}
        assert row.tolist() == [stated.get(club, 0) for club in PLACING.game.secrets.names]
    assert (replying("No.", beliefs=True)[0].beliefs(PLACING)[PLACING.seat - 1] == 1 / 8).all()
    assert not hasattr(replying("No.")[0], "beliefs")


@pytest.mark.parametrize("max_retries", [0, 3])
def test_the_stated_fallback_moves_after_the_last_retry(max_retries):
    bot, prompts = replying("Hmm.", max_retries=max_retries, fallback="heuristic", seed=7)
    heuristic = agents.load("heuristic", "sit_near_you", seed=7)
    assert [bot.choose(PLACING) for _ in range(4)] == [heuristic.choose(PLACING) for _ in range(4)]
    assert (bot.decisions, bot.retries, bot.fallbacks) == (4, 4 * max_retries, 4)
    assert len(prompts) == bot.decisions + bot.retries


@given(st.lists(st.sampled_from(["Move:", "pass", "guess", "1", "art", "\n", " "]) | st.text()).map("".join))
def test_any_reply_ends_in_a_legal_move(reply):
    assert replying(reply)[0].choose(GUESSING) in GUESSING.legal_actions


def test_mistakes_in_setting_up_are_named_before_any_question():
    with pytest.raises(InputError, match="needs a function"):
        agents.TextBot("a model's name")
    with pytest.raises(InputError, match="max_retries"):
        replying("pass", max_retries=-1)
    bot, prompts = replying("pass", fallback="nobody")
    with pytest.raises(InputError, match='unknown bot "nobody"'):
        bot.choose(GUESSING)
    assert prompts == []
    with pytest.raises(InputError, match="must return text, not a dict"):
        replying({"content": "pass"})[0].choose(GUESSING)


def test_a_failing_function_is_not_played_over():
    with pytest.raises(ZeroDivisionError):
        agents.TextBot(lambda prompt: 1 / 0).choose(PLACING)
