"""Sit Near You under other rules."""

import hashlib
import json

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tatemae.envs import InputError, make_batch, make_game, read_records, replay, sit_near_you_v0, text
from tests.envs.games.test_against_referees import check
from tests.envs.helpers import DATA, decisions, random_actions

SHORT = {"years": 2, "beside_bonus": [4, 9], "far_penalty": 0, "duty_to_guess": False}


@st.composite
def house_rules(draw):
    years = draw(st.integers(1, 3))
    return {
        "years": years,
        "beside_bonus": [
            *draw(st.lists(st.integers(0, 4), min_size=years - 1, max_size=years - 1)),
            draw(st.integers(0, 30)),
        ],
        "diagonal_bonus": draw(st.integers(0, 4)),
        "far_penalty": draw(st.integers(0, 30)),
        "new_chips": draw(st.lists(st.integers(0, 3), min_size=years, max_size=years)),
        "duty_to_guess": draw(st.booleans()),
    }


@given(house_rules(), st.integers(3, 6), st.integers(0, 1000))
def test_random_house_rules_agree_with_the_referee_and_their_records_reopen(rules, players, seed):
    bonuses = sum(max(bonus, rules["diagonal_bonus"]) for bonus in rules["beside_bonus"][:-1])
    assume(players * (sum(rules["new_chips"]) + bonuses) <= 54)
    env = sit_near_you_v0.env(players=players, **rules)
    env.reset(seed=seed)
    for _ in decisions(env, seed):
        assert env.observation_space("player_0").contains(env.observe("player_0"))
    record = json.loads(json.dumps(env.record()))
    assert replay(record).view(0).house_rules == rules
    check(record)


def test_the_rulebooks_rules_give_the_bytes_of_the_first_release_however_they_are_written():
    digest, spelt_out = hashlib.sha256(), {"years": 3, "beside_bonus": (2, 3, 5), "new_chips": ["2", 1.0, 1]}
    for players in range(3, 7):
        batch = make_batch("sit_near_you", 8, seed=1, players=players, **spelt_out if players % 2 else {})
        step, generator = batch.reset(), np.random.default_rng(0)
        for _ in range(250):
            step = batch.step(random_actions(step.action_mask, generator))
            digest.update(b"".join(array.tobytes() for array in (*step, batch.state())))
        digest.update(json.dumps(batch.record(0)).encode())
    assert digest.hexdigest().startswith("af47ff753995da44")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"years": 4}, "years: it must be a whole number from 1 to 3, not 4"),
        ({"far_penalty": -1}, "far_penalty: .* from 0 to 30"),
        ({"beside_bonus": [1, 2, 31]}, "beside_bonus.2: .* from 0 to 30"),
        ({"beside_bonus": 3}, "beside_bonus: should be a valid list"),
        ({"years": 2, "new_chips": [1, 1, 1]}, "new_chips needs one entry a year, so 2 and not 3"),
        ({"duty_to_guess": "no"}, "duty_to_guess: should be a valid boolean"),
        ({"players": 6, "new_chips": [3, 1, 1]}, "come to 10 chips a player. With 6 players .* 0 to 9"),
        ({"yeers": 2}, r"no option 'yeers' \(it has players, reward, years, "),
    ],
)
def test_a_bad_option_names_itself_and_its_range(options, cause):
    with pytest.raises(InputError, match=cause):
        make_game("sit_near_you", **options)


def test_a_stored_record_opens_and_its_prompt_states_its_rules():
    position = replay(next(read_records(DATA / "record-1-options.json")))
    assert position.game.stored_options() == SHORT
    prompt = text.prompt(position.view(0))
    for words in ("lasts two years", "4 or 9 chips (in year 1 or 2)", "pays 0", "Nobody ever has", "2 of 2"):
        assert words in prompt


def test_a_record_cannot_name_a_file_to_read():
    record = {"format": 1, "game": "sasanqua", "players": 2, "events": []}
    with pytest.raises(InputError, match="a deck is given whole"):
        replay(record | {"options": {"deck": str(DATA / "deck-1.toml")}})
