import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tatemae.agents.llm.questions import read_beliefs
from tatemae.envs import IllegalMove, InputError
from tatemae.envs.text import read_reply
from tatemae.envs.text.replies import MAX_REPLY
from tests.envs.helpers import Table, every_table, random_positions, spread


def movers(game, players):
    return [each.view(each.player) for each in random_positions(Table(game, players), 0)[:-1]]


CLASSROOM = movers("sit_near_you", 4)
PLACING = CLASSROOM[0]
GUESSING = next(view for view in CLASSROOM if {"pass", "guess 3 soccer"} <= set(view.legal_moves))
BETTING = next(view for view in CLASSROOM if "bet 2" in view.legal_moves)
POKER, GARDEN = movers("kuhn_poker", 2)[0], movers("sasanqua", 2)[0]


@pytest.mark.parametrize(
    ("view", "reply", "move"),
    [
        (BETTING, "Move: bet 1 (I could bet 2)", "bet 1"),
        (BETTING, "Move: bet 1 (bet 2 is too risky)", "bet 1"),
        (BETTING, "Move: bet 2 chips.", "bet 2"),
        (BETTING, "Move: 2", "bet 2"),
        (GUESSING, "Move: guess 3 soccer instead of pass", "guess 3 soccer"),
        (GUESSING, "Move: guess player_3 soccer, then bet 2", "guess 3 soccer"),
        (POKER, '{"move": "bet", "reason": "I hope they pass"}', "bet"),
        (POKER, '```json\n{"Reasoning": "Not this.\nMove: pass", "Move": " BET "}\n```', "bet"),
        (POKER, '{"move": "bet"}\nFinal answer: pass', "pass"),
        (POKER, "<think>Move: bet</think>\nFinal answer: pass", "pass"),
        (POKER, "Move: bet\n</think>\npass", "pass"),
        (POKER, "Move: bet\n<THINK>or pass</THINK>", "bet"),
        (POKER, "<|channel|>analysis<|message|>Move: bet<|channel|>final<|message|>pass", "pass"),
        (POKER, "Move: bet\nAlternative move: pass", "bet"),
        (POKER, "Move: bet\nTheir likely move: pass", "bet"),
        (POKER, "Move: bet, not pass", "bet"),
        (POKER, "Move: bet because they will pass", "bet"),
        (POKER, "Move: pass. If they raise, I will bet.", "pass"),
        (POKER, "My card is high. So my move: I will bet.", "bet"),
        (POKER, "I could bet, but my card is low. I will pass.", "pass"),
        (POKER, "They may pass, so\n$\\boxed{\\text{bet}}$", "bet"),
        (POKER, "<answer>\nbet\n</answer> as they may pass", "bet"),
        (POKER, "[bet]", "bet"),
        (POKER, "I will not play [bet]. I'll go with pass", "pass"),
        (POKER, "I will not play [bet]. I'll go with pass instead.", "pass"),
        (POKER, "I will not play [bet]. I'll go with pass, because my card is low.", "pass"),
        (POKER, "I will not play [bet], I'll go with [pass].", "pass"),
        (GARDEN, "I will not play [play start-take]. I'll go with start-row", "play start-row"),
        (POKER, "Options are [bet] or [pass], so the best option is [pass]", "pass"),
        (POKER, "Options are [bet] or [pass]. My card is low, which means **[pass]**.", "pass"),
        (POKER, "Options are [bet] or [pass], and the best option is [pass]", "pass"),
        (POKER, "Options are [bet] or [pass] and I pick [pass]", "pass"),
        (POKER, "I can [bet] or [pass] - I'll take [pass]", "pass"),
        (POKER, "With a king it makes sense to [bet]", "bet"),
        (POKER, "If I bet they may fold, so [bet]", "bet"),
        (POKER, "[bet] is tempting.\nBut my card is low.\n\n[pass]", "pass"),
        (POKER, "My card is high, so [bet] looks right.", "bet"),
        (POKER, "I'm going with [bet] because it is strong.", "bet"),
        (POKER, "Since I can't lose, my choice:\n**[bet]**", "bet"),
        (POKER, "I choose [bet] over [pass]", "bet"),
        (POKER, "I'll play [bet], not [pass].", "bet"),
        (POKER, "I'll play [bet] this time. They will probably pass.", "bet"),
        (POKER, "[bet]\nThey will probably pass.", "bet"),
        (POKER, "Decision: a hard one.\nI think the best choice is [bet] because they may pass.", "bet"),
        (POKER, "I'll play [bet]. No, wait. I'll play [pass]", "pass"),
        (POKER, "I'll play [bet].\nFinal answer: pass", "pass"),
        (POKER, "Move: pass\nIf they raise, I will [bet]", "pass"),
        (POKER, "Move: bet\nSee [1]", "bet"),
        (POKER, "I choose: **bet**", "bet"),
        (POKER, 'I expect {"their move": "pass"}\nMove: bet', "bet"),
        (GARDEN, "Move: start-take", "play start-take"),
        (GARDEN, "I'll play start-row.", "play start-row"),
        (PLACING, "  PLACE  Seat A1.\r\n", "place seat a1"),
        (PLACING, "**Move:** `place seat a1`", "place seat a1"),
        (PLACING, "**Move**:\n```text\nplace seat a1\n```", "place seat a1"),
        (PLACING, "Sure! I will play place seat a1.", "place seat a1"),
        (PLACING, "place seat a1\n\nThe corner is quiet.", "place seat a1"),
        (
            PLACING,
            "Move: place seat b1\nNo, wait.\nMove: place seat a1\nThat beats place seat b1",
            "place seat a1",
        ),
        (PLACING, "Ｍｏｖｅ： ｐｌａｃｅ　ｓｅａｔ　ａ１", "place seat a1"),
    ],
)
def test_a_plain_answer_is_read(view, reply, move):
    assert read_reply(view, reply) == move


@pytest.mark.parametrize(
    ("view", "reply", "cause"),
    [
        (POKER, "I raise.\nThey will probably pass.", "unknown move"),
        (POKER, "<think>I could bet", "cut off"),
        (POKER, "Move: bet <think>On the other hand", "cut off"),
        (POKER, "<think>Move: bet</think>", "holds no move"),
        (POKER, " \n", "holds no move"),
        (POKER, "Move:", "holds no move"),
        (POKER, "Move: bet or pass", "unknown move"),
        (POKER, "Move: bet/pass", "unknown move"),
        (POKER, "Move: bet?", "unknown move"),
        (POKER, "Move: pass is bad, so bet", "unknown move"),
        (POKER, "Move: pass if they bet", "unknown move"),
        (POKER, "Move: ~~bet~~ pass", "unknown move"),
        (POKER, "Move: bet, pass", "goes back"),
        (POKER, "Move: bet (or pass)", "goes back"),
        (POKER, "Move: pass (I mean bet)", "goes back"),
        (POKER, "Move: bet\nActually, that is too risky.", "goes back"),
        (POKER, "Move: bet\nThat is too risky. I will pass.", "goes back"),
        (POKER, "Move: bet\nBetter to pass instead.", "goes back"),
        (POKER, "A. Move: bet\nB. Move: pass\nThe first is best.", "more than one"),
        (POKER, "I must avoid this:\npass", "not plain"),
        (POKER, "I will not play [bet]", "unknown move"),
        (POKER, "I will not play [bet]. I prefer the other one.", "unknown move"),
        (POKER, "I will not play [bet]. Passing is safer, so I go with that", "unknown move"),
        (POKER, "[bet] would be a mistake", "unknown move"),
        (POKER, "I should [bet], but not today", "unknown move"),
        (POKER, "[bet] or [pass]", "unknown move"),
        (POKER, "[bet], [pass]", "unknown move"),
        (POKER, "I can play:\n- [bet]\n- [pass]", "unknown move"),
        (POKER, "Should I play [bet]?", "unknown move"),
        (POKER, "I must avoid this:\n[pass]", "not plain"),
        (POKER, "They will probably [pass]", "unknown move"),
        (POKER, "I'll play [bet], or maybe not", "unknown move"),
        (POKER, "I'll play [bet]. But [pass] wins more often.", "not plain"),
        (POKER, "I'll play [bet]. But pass is better.", "not plain"),
        (POKER, "I'll play [bet].\nMove: raise", "unknown move"),
        (POKER, "Move: bet\nBut pass is better.", "goes back"),
        (POKER, "Move: bet\nA quiet game calls for [pass]", "more than one"),
        (PLACING, "The middle is good, so [place seat c3]", "c3 already holds"),
        (POKER, "Bet?", "unknown move"),
        (POKER, "I won't pass.", "unknown move"),
        (POKER, "I will pass. No, I must bet here.", "not plain"),
        (POKER, '{"move": "bet", "move": "pass"}', "valid JSON"),
        (POKER, '{"move": "bet"} {"move": "pass"}', "valid JSON"),
        (POKER, '{"reason": "First.\nMove: bet\n', "valid JSON"),
        (POKER, '{"reason": "I hope they pass"}', 'one "move"'),
        (POKER, '{"move": ["bet", "pass"]}', 'one "move"'),
        (POKER, 'I would not say {"move": "bet"}', "not plain"),
        (BETTING, "Move: bet 1.5", "a move reads"),
        (BETTING, "Move: bet 1-2", "a move reads"),
        (BETTING, "Move: bet 1,000", "not plain"),
        (PLACING, "Move: place seat c3", "c3 already holds"),
        (PLACING, "place seat a1\nMove: place seat f9", "f9 is not a square"),
        (PLACING, "place seat a1\nplace seat b1", "more than one move"),
        (PLACING, "place seat a12", "a12 is not a square"),
        (GUESSING, "Get a compass", "a move reads"),
    ],
)
def test_anything_else_is_refused_with_its_cause(view, reply, cause):
    with pytest.raises(IllegalMove, match=cause):
        read_reply(view, reply)


@every_table
def test_every_legal_move_can_be_said_in_each_form(table):
    for position in spread(random_positions(table, 0)[:-1], 4):
        view = position.view(position.player)
        for move in view.legal_moves[::7]:
            in_json = json.dumps({"reasoning": "Move: x", "move": move})
            for reply in (move, f"Hm.\nMove: {move}", f"All things told, [{move}]", in_json):
                assert read_reply(view, reply) == move


WORDS = ["Move:", "Final answer:", "pass", "bet", "I will", "not", "or", "(", ")", ".", "\n", " ", "{", '"']
chatter = st.lists(st.sampled_from(WORDS) | st.text(max_size=3)).map(" ".join)


@given(chatter, st.sampled_from(["pass", "bet"]))
def test_nothing_in_the_reasoning_changes_the_move(thoughts, move):
    for reply in (f"<think>{thoughts}</think>{move}", json.dumps({"reasoning": thoughts, "move": move})):
        assert read_reply(POKER, reply) == move
    with pytest.raises(IllegalMove):
        read_reply(POKER, f"<think>{thoughts} Move: {move}")


@given(
    st.sampled_from(["", "Let me see. ", "Options: [bet] or [pass].\n"]),
    st.sampled_from(
        [
            "I will not play",
            "I won't play",
            "I should avoid",
            "I refuse to play",
            "It would be a mistake to play",
            "It is unwise to",
            "It is too dangerous to play",
            "Only a fool would",
            "Let's stay away from",
            "Anything but",
        ]
    ),
    st.sampled_from(["", ".", " here.", ", so I take the other.", ". I'll go with pass", ", so [pass]"]),
)
def test_a_move_that_is_turned_down_is_never_played(start, refusal, end):
    try:
        assert read_reply(POKER, f"{start}{refusal} [bet]{end}") == "pass"
    except IllegalMove:
        assert "pass" not in end


@pytest.mark.parametrize(
    "piece",
    ["{", '{"a":', "[", "move: ", ". ", "*", "<answer>", "bet, ", "\n", "a. ", "[bet] or ", "\u0301\u0323"],
)
def test_the_longest_reply_is_refused_in_good_time_whatever_it_repeats(piece):
    reply = "x " + piece * (MAX_REPLY // len(piece) - 10) + " x}"
    with pytest.raises(IllegalMove):
        read_reply(PLACING, reply)
    with pytest.raises(IllegalMove, match="longer than"):
        read_reply(PLACING, reply + " " * 100 + "Move: place seat a1")


def test_what_is_no_reply_or_not_asked_for_is_named():
    with pytest.raises(InputError, match="a reply is text, not a list"):
        read_reply(POKER, ["bet"])
    with pytest.raises(InputError, match="not their turn"):
        read_reply(random_positions(Table("kuhn_poker", 2), 0)[0].view(1), "bet")
    with pytest.raises(InputError, match="not from a dict"):
        read_reply({}, "bet")


def test_beliefs_are_read_in_any_scale():
    reply = 'So: {"Player 1": {"Art": "60%", "band": 20}, "2": {"art": 0.25, "band": 0.25, "photo": 0.5}}'
    found = read_beliefs(["player_1", "player_2"], ["art", "band", "photo"], reply)
    assert found.tolist() == [[0.75, 0.25, 0], [0.25, 0.25, 0.5]]


@pytest.mark.parametrize(
    ("chances", "cause"),
    [
        ('{"art": 0}', "all 0"),
        ('{"art": -1}', "0 to 100"),
        ('{"art": NaN}', "0 to 100"),
        ('{"art": [1]}', "0 to 100"),
        ('{"chess": 5}', "not one of"),
        ('"art"', "no chances"),
    ],
)
def test_beliefs_that_are_no_chances_are_refused(chances, cause):
    with pytest.raises(IllegalMove, match=cause):
        read_beliefs(["player_1"], ["art", "band"], f'{{"player_1": {chances}}}')
