import pickle
from collections import Counter
from importlib.resources import files

import numpy as np
import pytest

from tatemae.envs import IllegalMove, InputError, encode, replay
from tests.envs.adapters.helper import every_default_table
from tests.envs.helpers import DATA, Table

pyspiel = pytest.importorskip("pyspiel")

from open_spiel.python.algorithms import cfr, exploitability, ismcts, mcts  # noqa: E402

import tatemae.envs.openspiel  # noqa: E402, F401


def load(table, **params):
    return pyspiel.load_game(f"tatemae_{table.game}", {"players": table.players, **params})


def random_states(game, seed):
    """The states of one game at which somebody is to move, and the last."""
    state, rng, states = game.new_initial_state(), np.random.default_rng(seed), []
    while not state.is_terminal():
        if not state.is_chance_node():
            states.append(state.clone())
        state.apply_action(rng.choice(state.legal_actions()))
    return [*states, state]


def seen_by(state, seat):
    return (
        state.information_state_string(seat),
        state.information_state_tensor(seat),
        state.observation_string(seat),
        state.observation_tensor(seat),
    )


@every_default_table
def test_random_sim_test(table):
    game = load(table, reward="score" if table.players % 2 else "win")
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)


@every_default_table
def test_a_game_is_one_that_the_rules_allow(table):
    *states, end = random_states(load(table), 0)
    winners = replay(end.record()).winners
    shares = np.isin(np.arange(table.players), winners) / len(winners)
    assert end.returns() == pytest.approx((shares * table.players - 1) / (table.players - 1))
    for state in states[::10]:
        view = replay(state.record()).view(state.current_player())
        assert [state.action_to_string(action) for action in state.legal_actions()] == view.legal_moves
        assert state.observation_tensor() == encode(view).tolist()


@every_default_table
def test_resampling_changes_the_secrets_and_nothing_that_the_seat_sees(table):
    sampler, varied = pyspiel.UniformProbabilitySampler(0, 0.0, 1.0), False
    states = random_states(load(table), 1)
    for number, state in enumerate(states[:: max(len(states) // 8, 1)]):
        other = state.resample_from_infostate(number % table.players, sampler)
        assert seen_by(other, number % table.players) == seen_by(state, number % table.players)
        assert (other.current_player(), other.returns()) == (state.current_player(), state.returns())
        varied |= str(other) != str(state)
    assert varied


@every_default_table
def test_the_information_state_forgets_nothing(table):
    states = random_states(load(table), 2)
    assert len({tuple(state.information_state_tensor(0)) for state in states}) == len(states)


@every_default_table
def test_ismcts_chooses_a_legal_move(table):
    game, rng = load(table), np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 2.0, 12, random_state=rng)
    states = [state for state in random_states(game, 3) if len(state.legal_actions()) > 1]
    for state in (states[len(states) * 2 // 3], states[-1]):
        assert bot.step(state) in state.legal_actions()


def test_chance_nodes_deal_every_hand_equally_often():
    deals, pending = Counter(), [(load(Table("kuhn_poker", 3)).new_initial_state(), 1.0)]
    while pending:
        state, reach = pending.pop()
        if state.is_chance_node():
            pending += [(state.child(side), reach * chance) for side, chance in state.chance_outcomes()]
        else:
            deals[str(state.record())] += reach
    assert list(deals.values()) == pytest.approx([1 / 24] * 24)


def test_cfr_solves_our_kuhn_poker_as_it_solves_openspiels():
    found = []
    for game in (load(Table("kuhn_poker", 2), reward="score"), pyspiel.load_game("kuhn_poker")):
        solver = cfr.CFRSolver(game)
        for _ in range(10):
            solver.evaluate_and_update_policy()
        found.append(exploitability.exploitability(game, solver.average_policy()))
    assert found[0] == pytest.approx(found[1])


def test_games_and_states_can_be_pickled():
    game = load(Table("sasanqua", 3))
    state = random_states(game, 0)[7]
    assert str(pickle.loads(pickle.dumps(game)).new_initial_state()) == str(game.new_initial_state())
    twin = pickle.loads(pickle.dumps(state))
    assert (twin.record(), twin.history()) == (state.record(), state.history())


def test_a_custom_deck_is_a_parameter(tmp_path):
    deck = (files("tatemae.configs") / "decks" / "sasanqua.toml").read_text(encoding="utf-8")
    (tmp_path / "mine.toml").write_text(deck.replace("start-take", "grab"), encoding="utf-8")
    state = random_states(load(Table("sasanqua", 2), deck=str(tmp_path / "mine.toml")), 0)[0]
    assert state.action_to_string(0) == "play grab"


def test_mistakes_are_named_and_change_nothing():
    with pytest.raises(InputError, match="from 3 to 6"):
        load(Table("sit_near_you", 2))
    game = load(Table("sit_near_you", 3))
    for state in (game.new_initial_state(), random_states(game, 0)[0]):
        before = str(state), state.history()
        with pytest.raises(IllegalMove):
            state.apply_action(300)
        assert (str(state), state.history()) == before


@pytest.mark.parametrize("name", ["lr=1,seed=2/deck (copy).toml", "100%3D/deck.toml", "a/7"])
def test_a_state_is_restored_whatever_the_decks_path_holds(tmp_path, monkeypatch, name):
    path = tmp_path / name
    path.parent.mkdir()
    path.write_bytes((DATA / "deck-1.toml").read_bytes())
    monkeypatch.chdir(path.parent)
    for deck in str(path), path.name:
        game = pyspiel.load_game("tatemae_sasanqua", {"players": 2, "deck": deck})
        state = random_states(game, 0)[3]
        _, restored = pyspiel.deserialize_game_and_state(pyspiel.serialize_game_and_state(game, state))
        assert restored.record() == pickle.loads(pickle.dumps(state)).record() == state.record()
        assert pyspiel.load_game(str(game)).rules.spec() == game.rules.spec()


def test_a_state_that_an_earlier_release_serialised_plays_on():
    stored = DATA / "openspiel-state-1.txt"
    game, state = pyspiel.deserialize_game_and_state(stored.read_text())
    replayed = game.new_initial_state()
    for action in state.history():
        replayed.apply_action(action)
    assert len(state.history()) == 5 and vars(state).keys() == vars(replayed).keys()
    for action in (2, 1):
        state, replayed = state.child(action), replayed.child(action)
        assert (str(state), state.returns()) == (str(replayed), replayed.returns())
    assert state.is_terminal()


def test_changing_an_answer_does_not_change_what_another_state_is_told():
    game = pyspiel.load_game("tatemae_kuhn_poker")
    one, other = (game.new_initial_state().child(0).child(0) for _ in range(2))
    for name in ("legal_actions", "legal_actions_mask", "information_state_tensor", "returns", "rewards"):
        expected = getattr(pyspiel.State, name)(one)
        getattr(one, name)().clear()
        assert getattr(other, name)() == expected != []
    one.apply_action(1)
    assert (one.current_player(), other.current_player()) == (1, 0)
