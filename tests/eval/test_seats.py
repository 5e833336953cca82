"""No secret reaches a user's bot through the harness."""

import json
import threading
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from tatemae import agents
from tatemae.agents.bot import abilities
from tatemae.agents.identity import shares_memory
from tatemae.agents.registry import built_in
from tatemae.agents.seats import apart, copy_of
from tatemae.envs import InputError, make_batch
from tatemae.envs.engine.registry import make_game
from tatemae.eval import benchmark, match, tournament
from tatemae.eval.analysis import analyze
from tatemae.eval.matches.match import score_match
from tatemae.eval.runner.contest import Contest
from tatemae.eval.runner.entrants import entrants
from tatemae.eval.runner.schedule import Schedule

GAME = "sit_near_you"
WITNESSES = [f"remembering:{kind}Witness" for kind in ("", "Locked", "Lambda", "Bundled", "Caching")]
TRUSTED = "remembering:TrustedWitness"
pytestmark = pytest.mark.filterwarnings("ignore:.*forfeited")


def on_duplicate_deals(bot, field="random", games=8):
    """A match as version 1 of the benchmark plays it."""
    contest = Contest(
        make_game(GAME), entrants([bot, field], GAME), Schedule.of("match", 2, 4, games), 20_001
    )
    return score_match(contest, map(contest.play, contest.schedule.chunks))


WAYS = {
    "alone": lambda bot: match(GAME, bot, "random", games=8),
    "as the field": lambda bot: match(GAME, "random", bot, games=4),
    "against itself": lambda bot: match(GAME, bot, bot, games=4),
    "in a tournament": lambda bot: tournament(GAME, [bot, "random"], games=1),
    "on duplicate deals": on_duplicate_deals,
}


@pytest.mark.parametrize("way", WAYS)
def test_no_memory_holds_two_seats_of_a_deal_unless_it_says_that_it_keeps_nothing(user_folder, way):
    for witness in WITNESSES:
        assert WAYS[way](witness).forfeits == (), witness
    assert "a second seat" in WAYS[way](TRUSTED).forfeits[0].traceback


def test_an_object_plays_its_first_seat_itself_and_copies_play_the_others(user_folder):
    from remembering import Witness

    bot = Witness()
    assert match(GAME, "random", bot, games=4).forfeits == ()
    assert len(bot.seen) == 4


def test_a_series_keeps_the_seats_apart(user_folder):
    assert match(GAME, "random", WITNESSES[1], games=8, series=2).forfeits == ()


def test_remembering_crushes_gains_nothing(user_folder):
    honest = on_duplicate_deals("heuristic", "heuristic", 48).win_share
    assert on_duplicate_deals("remembering:TrustedCheat", "heuristic", 48).win_share > honest + 0.3
    assert on_duplicate_deals("remembering:Cheat", "heuristic", 48).win_share == honest
    for cheat in "remembering:Cheat", "remembering:ModuleCheat":
        assert match(GAME, cheat, "heuristic", games=48).verdict != "better"


def test_the_first_benchmark_repeats_no_deal_for_a_memory_in_a_module(user_folder):
    honest, on_self, in_module = (
        benchmark(bot, version=1, game=GAME, players=4, games=48)
        for bot in ("heuristic", "remembering:Cheat", "remembering:ModuleCheat")
    )

    def share(result):
        return np.mean([each.result.win_share for each in result.matches])

    assert share(on_self) == share(honest)
    assert share(in_module) < share(honest) + 0.1
    assert any("new deals" in warning for warning in in_module.warnings)


def test_only_a_memory_outside_the_instance_is_shared(user_folder):
    game = make_game(GAME)
    for name in "heuristic", "timid+reader", "remembering:Cheat", "remembering:TrustedCheat":
        assert not shares_memory(agents.load(name, game.id), game), name
    for _ in range(2):  # the second time, its memory is no longer empty
        assert shares_memory(agents.load("remembering:ModuleCheat", game.id), game)
    assert shares_memory(agents.TextBot(lambda prompt: pytest.fail("it was asked")), game)


def test_the_analysis_keeps_seats_apart_and_asks_for_beliefs_in_order(user_folder):
    (profile,) = analyze(GAME, ["remembering:BelievingWitness"], games=3, placebo=False).bots
    assert profile.games == 12
    with pytest.raises(InputError, match="a second seat"):
        analyze(GAME, [TRUSTED], games=3, placebo=False)


def test_the_placebo_gets_new_deals_beside_a_bot_that_may_remember(user_folder):
    from tatemae.eval.analysis.played import MixedTables

    for bot, repeated in ("user_bots:First", False), ("user_bots:Forgetful", True):
        mine, stand_in = entrants([bot, "random"], GAME)
        source = MixedTables(make_game(GAME), [mine], Schedule.of("mixed", 1, 4, 3), 0, None)
        first, again = source.fetch(0).tables[0], source.with_stand_in(stand_in, 3).tables[0]
        assert bool(set(first.deals) & set(again.deals)) == repeated


def play_gymnasium(opponents):
    env = gymnasium.make("tatemae/SitNearYou-v0", opponents=opponents)
    (_, info), done = env.reset(seed=0), False
    while not done:
        _, _, done, _, info = env.step(info["action_mask"].argmax())


def play_vector(opponents):
    envs = gymnasium.make_vec("tatemae/SitNearYouVector-v0", 2, opponents=opponents)
    _, info = envs.reset(seed=0)
    for _ in range(30):
        *_, info = envs.step(info["action_mask"].argmax(1))


def play_sb3(opponents):
    from tatemae.envs.sb3 import SeatVecEnv

    env = SeatVecEnv(GAME, 2, opponents=agents.load(opponents, GAME), seed=0)
    env.reset()
    for _ in range(30):
        env.step(env.action_masks().argmax(1))


def play_apart(opponents):
    bot, batch = apart(agents.load(opponents, GAME)), make_batch(GAME, 2, seed=0, restart=False)
    step = batch.reset()
    while not step.done.any():
        step = batch.step(bot.choose_batch(batch.views(), np.zeros(2, np.uint64)))


@pytest.mark.parametrize("play", [play_gymnasium, play_sb3, play_apart])
def test_a_learners_opponents_are_kept_apart(user_folder, play):
    play(WITNESSES[1])
    with pytest.raises(AssertionError, match="a second seat"):
        play(TRUSTED)


@pytest.mark.parametrize("play", [play_gymnasium, play_vector, play_sb3])
def test_an_object_among_a_learners_opponents_has_an_instance_for_each_seat(user_folder, play):
    from remembering import Witness

    play(bot := Witness())
    assert bot.seen


def test_what_a_training_loop_assigns_to_its_opponent_reaches_every_seat():
    class Told:
        move, seat = "pass", None

        def choose(self, view):
            assert self.seat in (None, view.seat)
            self.seat = view.seat
            return self.move

    env = gymnasium.make("tatemae/KuhnPoker-v0", players=3, seat=2, opponents=(bot := Told())).unwrapped
    for move in "pass", "bet", "pass":
        bot.move = move
        env.reset(seed=0)
        assert [event["move"] for event in env.record()["events"] if "move" in event] == [move] * 2


def single_episodes(opponents, seed=0):
    env, learner = (
        gymnasium.make("tatemae/SitNearYou-v0", players=3, opponents=opponents),
        agents.load("heuristic", GAME),
    )
    for game in range(12):
        env.reset(seed=None if game else seed)
        done = False
        while not done:
            _, _, done, _, info = env.step(learner.choose(env.unwrapped.view()))
        yield info["scores"].tolist()


def vector_episodes(opponents):
    envs = gymnasium.make_vec("tatemae/SitNearYouVector-v0", 4, players=3, opponents=opponents)
    _, info = envs.reset(seed=0)
    learner, batch = agents.load("heuristic", GAME), envs.unwrapped._batch
    for _ in range(150):
        actions = np.zeros(4, np.int64)
        if len(rows := np.flatnonzero(~envs.unwrapped._over)):
            actions[rows] = learner.choose_batch(batch.views(rows), np.zeros(len(rows), np.uint64))
        *_, info = envs.step(actions)
        if "scores" in info:
            yield info["scores"].tolist()


@pytest.mark.parametrize("episodes", [single_episodes, vector_episodes])
def test_a_reader_learns_from_one_episode_to_the_next(episodes):
    plain, reading = list(episodes("timid")), list(episodes("timid+reader"))
    assert plain[0] == reading[0] and plain != reading


def test_a_reader_is_refused_where_it_could_learn_nothing():
    with pytest.raises(InputError, match=r"name the bot without \+reader"):
        agents.Reader.watch(GAME, "timid+reader", games=2)


def test_a_bots_own_logs_cover_all_its_seats(user_folder):
    import remembering

    for bot in "remembering:Logging", remembering.Logging():
        remembering.LOG.clear()
        before = remembering.Logging.moves
        match("kuhn_poker", bot, bot, players=3, games=3)
        assert set(remembering.LOG) == {0, 1, 2}
        assert remembering.Logging.moves - before == len(remembering.LOG) >= 9


def test_deals_repeat_only_between_bots_that_keep_nothing(user_folder):
    for bot, asked, fresh in ("First", False, True), ("Forgetful", False, False), ("Forgetful", True, True):
        out = f"{bot}{asked}"
        result = match(GAME, f"user_bots:{bot}", "random", games=8, fresh_deals=asked, out=out, records=True)
        lines = Path(out, "records.jsonl").read_text().splitlines()
        deals = {json.dumps(json.loads(line)["events"][0]) for line in lines}
        assert (result.fresh_deals, len(deals)) == (fresh, 8 if fresh else 2)


@pytest.mark.parametrize("game", [GAME, "sasanqua"])
def test_the_built_in_bots_keep_nothing(game):
    assert [name for name, make in built_in(game).items() if abilities(make()).remembers] == [
        name for name in built_in(game) if name.endswith("+reader")
    ]


def test_a_copy_has_its_own_attributes_and_shares_what_cannot_be_copied():
    lock = threading.Lock()

    class Mine(agents.Bot):
        def __init__(self):
            self.lock, self.generator, self.asked = lock, np.random.default_rng(0), []
            self.note = partial(lambda text: self.asked.append(text))

        def choose_batch(self, views, keys): ...

    bot = Mine()
    first, second = copy_of(bot), copy_of(bot)
    first.note("a"), first.note("b"), second.note("c")
    assert (first.asked, second.asked, bot.asked) == (["a", "b"], ["c"], [])
    assert type(first) is Mine and first.lock is lock and first.generator is bot.generator


def test_a_class_in_place_of_its_instance_is_refused_before_it_forfeits(user_folder):
    from remembering import Bets

    with pytest.raises(InputError, match=r"write Bets\(\)"):
        match("kuhn_poker", Bets, "random")


def test_a_declaration_must_be_plain():
    with pytest.raises(InputError, match="keeps_nothing must be True or False, not 'no'"):
        match("kuhn_poker", type("Mine", (), {"keeps_nothing": "no", "choose": min})(), "random")
