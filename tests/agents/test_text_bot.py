import pytest
from hypothesis import given
from hypothesis import strategies as st

from tatemae import agents
from tatemae.envs import InputError, text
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
    "reply",
    [
        "place seat a1",
        "  PLACE  Seat A1.\r\n",
        "**Move:** `place seat a1`",
        "**Move**:\n```\nplace seat a1\n```",
        "Sure! I will play place seat a1.",
        "place seat a1\n\nThe corner is quiet.",
        "Move: place seat b1\nNo, wait.\nMove: place seat a1\nThat beats place seat b1",
        "Ｍｏｖｅ： ｐｌａｃｅ　ｓｅａｔ　ａ１",
    ],
)
def test_a_move_is_read_as_models_write_it(reply):
    bot, prompts = replying(reply)
    assert bot.choose(PLACING) == PLACING.action("place seat a1")
    assert prompts == [text.prompt(PLACING)]


@pytest.mark.parametrize(
    ("view", "reply", "cause"),
    [
        (PLACING, None, "it holds no move"),
        (PLACING, "Move: place seat c3", "c3 already holds"),
        (PLACING, "place seat a1\nMove: place seat f9", "f9 is not a square"),
        (PLACING, "place seat a1\nplace seat b1", "more than one move"),
        (PLACING, "place seat a1 or place seat b1", "a move reads"),
        (PLACING, "place seat a12", "a12 is not a square"),
        (GUESSING, "I won't pass.", "a move reads"),
        (GUESSING, "Get a compass", "a move reads"),
    ],
)
def test_an_unclear_reply_is_asked_for_again_with_the_reason(view, reply, cause):
    bot, prompts = replying(reply, view.legal_moves[-1])
    assert bot.choose(view) == view.legal_actions[-1]
    assert cause in prompts[1].removeprefix(prompts[0])
    assert (bot.decisions, bot.retries, bot.fallbacks) == (1, 1, 0)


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
