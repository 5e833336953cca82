import copy
import random

import pytest
import textarena

import tatemae.envs.textarena  # noqa: F401
from tatemae.envs import IllegalMove, InputError, make_env, replay, text

GAMES = [
    ("SitNearYou-v0", "sit_near_you", 3, {"years": 1}),
    ("Sasanqua-v0", "sasanqua", 4, {"reward": "score"}),
]


class Listed(textarena.Agent):
    """It knows the game only from its observation."""

    def __init__(self):
        self.generator, self.seen = random.Random(0), []

    def __call__(self, observation):
        self.seen.append(observation)
        moves = observation.rpartition("# Legal moves\n")[2].split("\n\n")[0].splitlines()
        assert len(moves) > 1 or "stand for more" in observation
        return f"My secret plan is going well, so [{self.generator.choice(moves)}] looks right."


def started(name="Sasanqua-v0", players=2, **options):
    env = textarena.make(name, **options)
    env.reset(num_players=players, seed=0)
    return env


@pytest.mark.parametrize(
    "wrapper", [None, "LLMObservationWrapper", "GameMessagesAndCurrentBoardObservationWrapper"]
)
@pytest.mark.parametrize(("name", "game", "players", "options"), GAMES)
def test_an_agent_plays_the_same_game_as_through_pettingzoo(name, game, players, options, wrapper):
    env = textarena.make(name + "-raw" * bool(wrapper), **options)
    if wrapper:
        env = textarena.wrappers.ActionFormattingWrapper(getattr(textarena.wrappers, wrapper)(env))
    env.reset(num_players=players, seed=3)
    agent, done = Listed(), False
    while not done:
        seat, observation = env.get_observation()
        view = env.view(seat)
        for part in (text.rules(view), *text.history(view).splitlines(), text.situation(view)):
            assert part in observation
        done, _ = env.step(action=agent(observation))
    rewards, info = env.close()
    assert not any("secret plan" in seen for seen in agent.seen)
    assert not any(each["invalid_move"] for each in info.values())

    other, returns = make_env(game, players=players, **options), dict.fromkeys(range(players), 0)
    other.reset(seed=3)
    for event in (event for event in env.record()["events"] if "move" in event):
        other.step(other.unwrapped.view(other.agent_selection).action(event["move"]))
        returns = {seat: total + other.rewards[f"player_{seat}"] for seat, total in returns.items()}
    assert other.unwrapped.record() == env.record() and rewards == pytest.approx(returns)
    with pytest.raises(IllegalMove, match="game is over"):
        env.step("[pass]")


def test_an_observation_holds_nothing_that_the_view_does_not():
    env = started("Sasanqua-v0-raw")
    seen = []
    for move in ("[play start-take]", "[play start-row]", "nonsense\nMove: start-swap"):
        twin = copy.deepcopy(env)
        twin.step(move)
        seen.append(twin.get_observation())
    assert seen[0][0] == 1 and seen[0] == seen[1] == seen[2]


@pytest.mark.parametrize(
    "reply",
    ["", None, "[play start-take] or [play start-row]", "<think>[play start-take]", "Not [play start-take]"],
)
def test_an_unclear_reply_is_asked_for_once_more_and_then_forfeits(reply):
    env = started("Sasanqua-v0-train", 3)
    env.get_observation()
    assert env.step(reply) == (False, {})
    seat, observation = env.get_observation()
    assert seat == 0 and "Your last reply could not be used" in observation
    assert env.step(reply)[0]
    rewards, info = env.close()
    assert rewards == {0: -0.5, 1: 0.25, 2: 0.25} and info[0]["invalid_move"]
    assert replay(env.record()).winners == (1, 2) and "player_0 forfeited" in info[1]["reason"]


@pytest.mark.parametrize(
    "reply",
    [
        "I will not play [play start-take]. I'll go with play start-row",
        "Options are [play start-take] or [play start-row], so the best option is [play start-row]",
    ],
)
def test_a_move_in_brackets_is_played_only_if_it_is_the_one_chosen(reply):
    env = started("Sasanqua-v0-raw")
    env.step(reply)
    env.step("[play start-take]")
    assert next(event for event in env.record()["events"] if "move" in event)["move"] == "play start-row"


def test_mistakes_are_named_and_textarenas_own_games_are_left_alone():
    with pytest.raises(InputError, match="from 2 to 4"):
        started(players=5)
    with pytest.raises(InputError, match="no option 'years'"):
        started(years=1)
    assert textarena.make("KuhnPoker-v0-raw").entry_point.startswith("textarena.")
