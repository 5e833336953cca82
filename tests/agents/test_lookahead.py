"""The Sasanqua network that looks one round ahead."""

import json
from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tatemae import agents
from tatemae.agents.games.sasanqua import afterstates, habits
from tatemae.agents.games.sasanqua.afterstate_value import traced_targets
from tatemae.agents.games.sasanqua.mixing import mix, pick_chances
from tatemae.agents.games.sasanqua.scenarios import draw_scenarios, lattice
from tatemae.agents.networks import _tensors
from tatemae.agents.networks.bot import NetworkBot
from tatemae.agents.networks.checkpoint import Architecture, make_network
from tatemae.agents.networks.jit import Compiled
from tatemae.envs import InputError, Views, history, make_batch
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.state import NONE
from tatemae.train.ppo.loss import loss
from tests.agents.test_jit import network_and_inputs, shake
from tests.envs.helpers import DATA, Table, random_positions, spread, tables_of

SMALL = {"pair": 8, "width": 8, "judge": 16}
STORED = DATA / "lookahead-1"


@cache
def small_network():
    torch.manual_seed(0)
    network = make_network(make_game("sasanqua"), Architecture(kind="lookahead", settings=SMALL))
    shake(network)
    return network


@cache
def in_training(players):
    return network_and_inputs("sasanqua", players, {"kind": "lookahead", **SMALL})


def games_of(name, players, games):
    """The views at each decision of a bot's games against itself, the moves, and the finished batch."""
    bot, batch = agents.load(name, "sasanqua"), make_batch("sasanqua", games, players=players, restart=False)
    step, decisions = batch.reset(seed=0), []
    while not step.done.all():
        going, actions = np.flatnonzero(~step.done), np.zeros(games, np.int64)
        views = batch.views(going)
        actions[going] = bot.choose_batch(views, (going * 1000 + len(decisions)).astype(np.uint64))
        decisions.append((going, views, actions[going]))
        step = batch.step(actions)
    return decisions, batch


@tables_of("sasanqua")
def test_it_plays_and_values_every_seats_view_with_any_deck(table):
    bot, positions = NetworkBot(small_network()), spread(random_positions(table), 30)
    views = Views.of(position.view(seat) for position in positions for seat in range(table.players))
    policy, to_move = bot.policy(views), views.action_mask.any(1)
    assert policy[to_move].sum(1) == pytest.approx(1) and not policy[views.action_mask == 0].any()
    assert bot.values(views).sum(1) == pytest.approx(1)
    assert bot.values(views.select(np.arange(0))).shape == (0, table.players)


@pytest.mark.parametrize("players", [2, 4])
def test_an_answer_depends_on_neither_the_secrets_nor_the_other_views(players):
    bot, changed = NetworkBot(small_network()), 0
    positions = spread(random_positions(Table("sasanqua", players))[:-1], 12)
    views = [position.view(position.player) for position in positions]
    policies, values = bot.policy(Views.of(views * 2)), bot.values(Views.of(views * 2))
    for row, (position, view) in enumerate(zip(positions, views, strict=True)):
        other, rival = view.sample(row), (view.seat + 1) % players
        changed += other.view(rival) != position.view(rival)
        assert np.array_equal(bot.policy(other.view(view.seat)), policies[row])
        assert np.array_equal(bot.values(other.view(view.seat)), values[row + len(views)])
    assert changed >= 4


@pytest.mark.parametrize("players", [2, 3])
def test_in_training_only_the_critic_and_the_loss_see_secrets_and_hindsight(players):
    network, inputs = in_training(players)
    shuffled = {name: inputs[name][::-1].copy() for name in ("secrets", "picked", "afterstate", "target")}
    one, other = (network(_tensors(each, "cpu")) for each in (inputs, inputs | shuffled))
    assert torch.equal(one.logits, other.logits) and torch.equal(one.values, other.values)
    assert not torch.equal(one.critic, other.critic) and one.loss != other.loss


@pytest.mark.parametrize("players", [2, 3])
def test_the_compiled_loss_and_gradient_are_torchs(players):
    network, inputs = in_training(players)
    results, expected = Compiled(network).run(network, loss, inputs), loss(network, _tensors(inputs, "cpu"))
    assert results == pytest.approx({key: each.item() for key, each in expected.items()}, rel=1e-3, abs=1e-5)
    slopes = torch.autograd.grad(expected["loss"], list(network.parameters()))
    for (key, parameter), slope in zip(network.named_parameters(), slopes, strict=True):
        assert (parameter.grad - slope).abs().max() <= 1e-3 * slope.abs().max() + 1e-6, key


@pytest.mark.parametrize("players", [2, 3, 4])
def test_an_afterstate_foresees_the_score_the_hands_and_the_end_of_the_game(players):
    decisions, batch = games_of("random", players, 12)
    rounds, endings = [decisions[at : at + players] for at in range(0, len(decisions), players)], 0
    for now, later in zip(rounds, [*rounds[1:], None], strict=True):
        going, views, _ = now[0]
        features, picks = small_network().read(views), np.stack([each[2] for each in now], 1).astype(np.int8)
        described, results = afterstates.afterstates(
            features["present"], features["habits"], views.game.tables, np.arange(len(going)), picks
        )
        goes_on = np.isin(going, later[0][0] if later else [])
        early = views._data["dealt"] < views.game.tables["wave_end"][0, 1] - players  # no withered card yet
        last = ~goes_on & (views._data["dealt"] == views.game.tables["supply_size"][0])
        assert not results[goes_on].any() and np.allclose(results[last], batch.win_shares[going[last]])
        endings += last.sum()
        if early.any():
            after = later[0][1]._data[early[goes_on]]
            seats = described[early, : -afterstates.TABLE_FEATURES].reshape(early.sum(), players, -1)
            points, sizes = after["points"][:, :players], after["hand_size"][:, :players]
            assert np.array_equal(seats[:, 0, 3] / 4, points[:, 0] - points[:, 1:].max(1))
            assert np.array_equal(seats[..., 16] / 16 + 2, sizes)
    assert endings >= 3


def test_habits_tell_a_greedy_player_from_a_careless_one():
    greed = {
        name: small_network().read(games_of(name, 2, 20)[0][40][1])["habits"][..., habits.GREED].mean()
        for name in ("heuristic", "random")
    }
    assert greed["heuristic"] > 0.3 and greed["random"] < -0.3


@pytest.mark.parametrize(
    ("payoffs", "mine", "theirs"),
    [([[1, -1], [-1, 1]], 1 / 2, 1 / 2), ([[3, -1], [-1, 1]], 1 / 3, 1 / 3), ([[1, 0], [2, -1]], 1, 1)],
    ids=["matching pennies", "uneven pennies", "a saddle point"],
)
def test_both_mixes_are_near_the_equilibrium_whatever_the_players_lean_to(payoffs, mine, theirs):
    prior, sharpness = torch.tensor([[1.0, 0.0]]), torch.tensor(8.0)
    matrix = torch.tensor([payoffs], dtype=torch.float32)
    chances, picks = mix(matrix, prior, sharpness, -prior[None], sharpness, torch.ones(1, 1, 2))
    assert (chances[0, 0], picks[0, 0, 0]) == pytest.approx((mine, theirs), abs=0.08)


def test_a_rival_picks_even_the_best_card_only_as_often_as_they_may_hold_it():
    logits, copies = torch.tensor([[[30.0, 0, 0, 0]]]), torch.tensor([[[0.5, 0.5, 0.5, 0.5]]])
    assert pick_chances(logits, copies)[0, 0].tolist() == pytest.approx(
        [1 / 2, 1 / 6, 1 / 6, 1 / 6], abs=0.05
    )


@given(st.integers(0, 2**32), st.integers(1, 40))
def test_scenarios_differ_and_give_each_pick_its_share(seed, count):
    chances = np.random.default_rng(seed).dirichlet([1, 1, 1], (1, 3)).astype(np.float32)
    options = np.tile(np.arange(3, dtype=np.int8), (1, 3, 1))
    (picks,), (weights,) = draw_scenarios(chances, options, lattice(count))
    used = picks[weights > 0]
    assert len(np.unique(used, axis=0)) == len(used) and (picks[weights == 0] == NONE).all()
    shares = np.einsum("k,kro->ro", weights, picks[..., None] == np.arange(3))
    assert np.abs(shares - chances[0]).max() <= 1 / count + 1e-5


def test_a_target_is_the_choosers_next_value_and_a_share_of_the_error_there():
    values, estimates = np.array([[0.1], [0.2], [0.4], [0.7]]), np.array([[0.0], [0.0], [0.5], [0.8]])
    targets = traced_targets(np.array([0, 1, 0, 0]), values, estimates, np.array([[1.0], [0], [1], [1]]), 0.5)
    assert targets[:, 0] == pytest.approx([0.4 + 0.5 * (0.8 - 0.5), 0, 0.7 + 0.5 * (1 - 0.8), 1])


def test_it_starts_from_the_first_champion_much_as_that_plays():
    first, views = agents.load("champion-1", "sasanqua"), games_of("random", 3, 60)[0][30][1]
    torch.manual_seed(0)
    network = make_network(views.game, Architecture(kind="lookahead"))
    network._inherit(first.network)
    assert np.abs(NetworkBot(network).policy(views) - first.policy(views)).sum(1).mean() < 0.25
    with pytest.raises(RuntimeError):
        make_network(views.game, Architecture(kind="lookahead", settings=SMALL))._inherit(first.network)


def test_too_few_scenarios_are_refused():
    with pytest.raises(InputError, match="scenarios"):
        make_network(make_game("sasanqua"), Architecture(kind="lookahead", settings={"scenarios": 0}))


def test_a_stored_checkpoint_still_gives_the_same_answers():
    bot = agents.load(STORED / "bot.safetensors", "sasanqua")
    for stored in json.loads((STORED / "answers.json").read_text()):
        views = history([stored["record"]]).views.select(np.array(stored["decisions"]))
        assert np.allclose(bot.policy(views).max(1), stored["likeliest"], atol=2e-3)
        assert np.allclose(bot.values(views)[:, 0], stored["values"], atol=2e-3)


def test_the_second_champion_mixes_where_a_round_is_matching_pennies():
    """Both players hold two known cards, and each pure choice has a reply that costs it dearly."""
    first, second = (agents.load(f"champion-{number}", "sasanqua") for number in (1, 2))
    views = Views.of(view for _, views, _ in games_of("champion-1", 2, 150)[0][::2] for view in views)
    data = views._data
    views = views.select(np.flatnonzero((data["known"].sum((1, 2)) == 4) & (data["hand_size"].sum(1) == 4)))
    features = second.network.read(views)
    options = (features["option_cards"][:, 0] != NONE) & (features["cards"][:, 1:2] != NONE)
    rows = np.flatnonzero(options.sum(1) == 2)
    payoffs = features["shares"][rows, :, :2, 0][options[rows]].reshape(-1, 2, 2)  # [their pick, mine]
    pennies = payoffs.max(2).min(1) - payoffs.min(1).max(1) > 0.04
    rows, payoffs = rows[pennies], payoffs[pennies]
    assured = [
        (payoffs @ np.take_along_axis(bot.policy(views)[rows], features["cards"][rows, :2], 1)[..., None])
        .min(1)
        .mean()
        for bot in (first, second)
    ]
    grid = np.linspace(0, 1, 101)
    best, pure = (payoffs @ [grid, 1 - grid]).min(1).max(1).mean(), payoffs.min(1).max(1).mean()
    assert len(rows) >= 10 and best - assured[1] < min(best - pure, best - assured[0]) / 2
