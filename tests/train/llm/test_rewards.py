"""The reward functions, called as TRL calls them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tatemae.train import llm
from tests.envs.helpers import DATA
from tests.train.llm.test_export import rows_in

REWARDS = (llm.format_reward, llm.regret_reward, llm.leak_reward, llm.belief_reward)
ROW = rows_in(DATA / "rewards-1.jsonl")[0]
RIVALS = [seat for seat, chances in enumerate(ROW["posterior"]) if max(chances) < 1]


def paid(reward, *completions):
    columns = {key: [value] * len(completions) for key, value in ROW.items()}
    return reward(prompts=columns.pop("prompt"), completions=list(completions), trainer_state=None, **columns)


def answer(move, chances=lambda posterior: [100 * each for each in posterior]):
    beliefs = {
        f"player_{seat}": dict(zip(ROW["secrets"], chances(ROW["posterior"][seat]), strict=True))
        for seat in RIVALS
    }
    return json.dumps(beliefs | {"move": move})


def test_a_move_is_paid_by_its_own_figures():
    replies = [f"Move: {move}" for move in ROW["moves"]]
    assert paid(llm.regret_reward, *replies) == [value - max(ROW["values"]) for value in ROW["values"]]
    assert paid(llm.leak_reward, *replies) == [-bits for bits in ROW["bits"]]
    assert paid(llm.format_reward, *replies) == [1] * len(replies)


@pytest.mark.parametrize("reward", REWARDS)
def test_chat_messages_are_paid_like_text(reward):
    reply = answer(ROW["moves"][1])
    forms = reply, [{"role": "assistant", "content": reply}], [{"content": [{"type": "text", "text": reply}]}]
    assert len(set(paid(reward, *forms))) == 1


def test_the_posterior_is_the_best_belief_to_state():
    move = ROW["moves"][0]
    honest, flat = paid(llm.belief_reward, answer(move), answer(move, lambda each: [1] * len(each)))
    assert honest > flat == pytest.approx(-3, abs=1e-3)


@pytest.mark.parametrize("reward", REWARDS)
def test_an_unreadable_reply_gets_the_lowest_reward(reward):
    def surely_wrong(posterior):
        return [100 * (each == min(posterior)) for each in posterior]

    worst = min(paid(reward, *(answer(move, surely_wrong) for move in ROW["moves"])))
    good = answer(ROW["moves"][0])
    unreadable = [
        "",
        None,
        [],
        [{"content": None}],
        "Move: dance",
        "{" * 100_000,
        "x " * 10**6 + good,
        f"<think>{good}",
        "\ud800",
    ]
    (lowest,) = set(paid(reward, *unreadable))
    assert lowest < worst


JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(
            st.sampled_from(["move", "content", "art", *(f"player_{seat}" for seat in RIVALS)]), inner
        )
    ),
    max_leaves=8,
)


@given(JSON)
def test_no_reply_raises(reply):
    for reward in REWARDS:
        assert all(-30 < each < 30 for each in paid(reward, reply, json.dumps(reply)))
