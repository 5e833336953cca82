"""The exact posterior, against brute force that deals whole records again and replays them."""

from collections import Counter
from itertools import combinations, permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import multivariate_hypergeom

from tatemae import agents
from tatemae.agents import posterior
from tatemae.agents.opponents.exact import Inference
from tatemae.agents.opponents.leaks import exact_chances
from tatemae.envs import InputError, Position, Views
from tatemae.envs.engine.secrets import joint_weights
from tatemae.envs.engine.timeline import unwind
from tatemae.envs.records.reading import positions
from tatemae.eval.analysis import rules_belief
from tests.agents.opponents.helper import Quirky, cut, played
from tests.envs.helpers import every_table

BOT = Quirky()


def chance_of_moves(record, events, seats, bot=BOT):
    """The probability that the bot makes these seats' moves."""
    views, actions = [], []
    steps = positions({key: record[key] for key in ("format", "game", "players")} | {"events": events})
    for position, event in zip(steps, events, strict=False):
        if event.get("player") in seats:
            views.append(position.view(event["player"]))
            actions.append(views[-1].action(event["move"]))
    return bot.policy(Views.of(views))[np.arange(len(views)), actions].prod() if views else 1.0


def counts(cards, names):
    return np.array([list(cards).count(name) for name in names])


def chance_of_hand(hand, pile, names):
    return multivariate_hypergeom.pmf(counts(hand, names), counts(pile, names), len(hand))


@pytest.mark.parametrize("players", [2, 3])
@pytest.mark.parametrize("spectator", [False, True])
def test_it_equals_brute_force_in_kuhn_poker(players, spectator):
    for decisions, slot in product(range(6), range(3)):
        batch = played("kuhn_poker", BOT, 3, decisions, seed=decisions, players=players)
        record, seat = batch.record(slot), slot % players
        view = batch.position(slot).view(seat)
        names, joint = view.game.secrets.names, np.zeros((players, players + 1))
        for cards in permutations(names, players):
            events = [{"deal": {"cards": list(cards)}}, *record["events"][1:]]
            if cut(record, events).winners == view.winners and (spectator or cards[seat] == view.card):
                chance = chance_of_moves(record, events, range(players))
                joint[range(players), [names.index(card) for card in cards]] += chance
        found = posterior(view, BOT, spectator=spectator)
        assert found.exact and found.secrets == pytest.approx(joint / joint[0].sum(), abs=1e-6)


@pytest.mark.parametrize(("players", "turns", "seed"), [(3, 18, 0), (3, 20, 1), (4, 22, 2)])
def test_it_equals_brute_force_in_sit_near_you(players, turns, seed):
    record = played("sit_near_you", BOT, 1, 70, seed, players=players).record(0)
    placements = [at for at, event in enumerate(record["events"]) if "place" in event.get("move", "")]
    (deal, *moves), rivals = record["events"][: placements[turns]], range(1, players)
    position, deal = cut(record, [deal, *moves]), deal["deal"]
    view = position.view(0)
    clubs, held = view.game.secrets.names, [position.view(seat).hand for seat in range(players)]
    placed = [
        list((Counter(deal["hands"][seat]) - Counter(held[seat])).elements()) for seat in range(players)
    ]
    ends = np.cumsum([0, *map(len, held[1:])])
    splits = {
        tuple(tuple(sorted(order[ends[at] : ends[at + 1]])) for at in range(players - 1))
        for order in permutations([card for hand in held[1:] for card in hand])
    }
    crushes, hands = np.zeros((2, players, len(clubs)))
    for split, others in product(splits, permutations(set(clubs) - {view.crush}, players - 1)):
        dealt = [deal["hands"][0], *(placed[seat] + list(split[seat - 1]) for seat in rivals)]
        events = [{"deal": deal | {"hands": dealt, "crushes": [view.crush, *others]}}, *moves]
        try:
            if cut(record, events).view(0) != view:
                continue
        except InputError:  # with these crushes, some guess would have been answered otherwise
            continue
        chance = chance_of_moves(record, events, rivals)
        for seat in rivals:
            chance *= chance_of_hand(dealt[seat], [card for hand in dealt[seat:] for card in hand], clubs)
        crushes[range(players), [clubs.index(club) for club in (view.crush, *others)]] += chance
        hands += chance * np.array([counts(hand, clubs) for hand in (held[0], *split)])
    found = posterior(view, BOT)
    assert len(splits) > 1 and found.exact
    assert found.secrets == pytest.approx(crushes / crushes[0].sum(), abs=1e-5)
    assert found.hands == pytest.approx(hands / crushes[0].sum(), abs=1e-5)
    assert abs(found.secrets - rules_belief(view)).max() > 0.1


@pytest.mark.parametrize(("players", "decisions"), [(2, 32), (2, 43), (3, 48), (4, 44)])
def test_it_equals_brute_force_in_sasanqua(players, decisions):
    """Each rival's last draw is made again in every way, card by card."""
    batch, compared = played("sasanqua", BOT, 4, decisions, players=players), 0
    for slot in range(batch.size):
        record, view, rival = batch.record(slot), batch.position(slot).view(0), players - 1
        events, cards = record["events"], view.game.secrets.cards
        at = max(at for at, event in enumerate(events) if event.get("draw", {}).get("player") == rival)
        before = cut(record, events[:at]).view(0)
        pile = before.unplayed[rival]
        certain, source = (pile, before.discards[rival]) if len(pile) < 5 else ((), pile)
        total, hands, picks = 0, np.zeros(len(cards)), np.zeros(len(cards))
        drawn = Counter(combinations(sorted(source), len(events[at]["draw"]["cards"]) - len(certain)))
        for hand, ways in drawn.items():
            again = [*events[:at], {"draw": {"player": rival, "cards": [*certain, *hand]}}, *events[at + 1 :]]
            try:
                position = cut(record, again)
            except InputError:  # this hand lacks a card that they went on to play
                continue
            chance = ways * chance_of_moves(record, again, [rival])
            while position.player not in (rival, None):
                position.play(position.legal_actions[0])
            total, theirs = total + chance, position.view(rival)
            hands += chance * counts(theirs.hand, cards)
            picks += chance * BOT.policy(Views.of(theirs))[0] if position.player else 0
        found = posterior(view, BOT)
        assert found.hands[rival] == pytest.approx(hands / total, abs=1e-5)
        assert found.picks[rival] == pytest.approx(picks / total, abs=1e-5)
        compared += np.count_nonzero(found.hands[rival] % 1 > 1e-6)
    assert compared


@every_table
def test_it_is_the_same_when_only_secrets_that_the_seat_cannot_see_change(table):
    batch = played(
        table.game, BOT, 1, 1 if table.game == "kuhn_poker" else 33, players=table.players, **table.options
    )
    view = batch.position(0).view(1)
    twins = [view.sample(seed) for seed in range(4)]
    assert any(twin.record() != batch.record(0) for twin in twins) or "smallest" in table.label
    found = posterior(Views.of([view, *(twin.view(1) for twin in twins)]), BOT, deals=40)
    for part in (found.secrets, found.hands, found.picks):
        assert part == pytest.approx(np.broadcast_to(part[0], part.shape), abs=1e-6)


def test_a_spectator_knows_nothing_of_the_seat_whose_view_it_is():
    position = played("sit_near_you", BOT, 1, 34, players=4).position(0)
    found = posterior(Views.of(map(position.view, range(4))), BOT, spectator=True)
    assert found.exact.all() and found.secrets == pytest.approx(found.secrets[::-1], abs=1e-6)


def test_it_is_calibrated_on_the_champions_own_games():
    champion = agents.load("champion-1", "sit_near_you")
    batch = played("sit_near_you", champion, 150, 41, players=4)
    views = batch.views(seats=np.zeros(batch.size, int))
    hidden = views._data["crush"][:, :4] < 0
    stated = posterior(views, champion).secrets[hidden]
    truth = batch._states["crush"][:, :4][hidden][:, None] == np.arange(8)
    for band in (stated < 0.1, (stated >= 0.1) & (stated < 0.5), stated >= 0.5):
        chances = stated[band]
        assert abs(truth[band].sum() - chances.sum()) < 3 * np.sqrt((chances * (1 - chances)).sum())
    assert np.log2(stated[truth] / rules_belief(views)[hidden][truth]).mean() > 0.8


def test_a_sample_of_the_deals_says_so_and_comes_close():
    view = played("sit_near_you", BOT, 1, 22, players=3).position(0).view(0)
    listed = posterior(view, BOT)
    sampled = [posterior(view, BOT, deals=12, seed=seed) for seed in range(3)]
    assert (listed.exact, listed.effective_deals) == (True, np.inf)
    assert all(not each.exact and 1 <= each.effective_deals <= 12 for each in sampled)
    early = played("sit_near_you", BOT, 1, 12, players=4).position(0).view(0)
    listed, sampled = posterior(early, BOT, deals=20_000), posterior(early, BOT, deals=1000)
    assert listed.exact and not sampled.exact
    assert sampled.secrets == pytest.approx(listed.secrets, abs=0.06)
    assert sampled.hands == pytest.approx(listed.hands, abs=0.15)


def test_players_whose_moves_mean_nothing_leave_the_rules_only_belief():
    views = played("sit_near_you", agents.load("random", "sit_near_you"), 5, 30, players=5).views()
    assert posterior(views, [None] * 5).secrets == pytest.approx(rules_belief(views))


@pytest.mark.parametrize(("game", "decisions"), [("sit_near_you", 34), ("sasanqua", 46), ("kuhn_poker", 2)])
def test_samples_fit_the_view_and_follow_the_posterior(game, decisions):
    view = played(game, BOT, 1, decisions, players=3).position(0).view(2)
    keys, secrets = np.arange(4000, dtype=np.uint64), view.game.secrets
    states, found = Inference(view.game, [BOT] * 3).sample(view, keys), posterior(view, BOT)
    for seat in range(3):
        seats = np.full(len(keys), seat)
        shares = (secrets.secret_of(states, seats)[:, None] == np.arange(len(secrets.names))).mean(0)
        assert shares == pytest.approx(found.secrets[seat], abs=0.03)
        assert secrets.hand_of(states, seats).mean(0) == pytest.approx(found.hands[seat], abs=0.04)
    if not view.game.simultaneous:
        assert all(Position(view.game, states[row : row + 1]).view(2) == view for row in range(20))


@pytest.mark.parametrize(("game", "decisions"), [("sit_near_you", 30), ("sasanqua", 46), ("kuhn_poker", 1)])
def test_one_players_leak_is_the_spectators_posterior_with_the_others_unread(game, decisions):
    batch = played(game, BOT, 1, decisions, players=3)
    timeline, secrets = unwind(batch.game, batch._states), batch.game.secrets
    row = np.array([decisions - 1])
    bots = [BOT if seat == timeline.seat[-1] else None for seat in range(3)]
    view = batch.position(0).view(0)
    if secrets.names:
        prior = posterior(view, [None] * 3, spectator=True).secrets[timeline.seat[row]]
        expected = posterior(view, bots, spectator=True, deals=20_000).secrets
    else:
        prior, expected = None, posterior(view.earlier(-1), bots, spectator=True).picks
    assert exact_chances(BOT, timeline, row, prior)[0] == pytest.approx(expected[timeline.seat[-1]], abs=1e-5)


@given(arrays(float, st.sampled_from([(3, 4), (3, 10)]), elements=st.floats(0, 1)))
def test_joint_weights_add_up_every_deal_of_distinct_secrets(weights):
    expected = np.zeros(weights.shape)
    for deal in permutations(range(weights.shape[1]), 3):
        expected[range(3), deal] += weights[range(3), deal].prod()
    assert joint_weights(weights) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (lambda mask: mask[:, :3], r"must have shape \(\d+, 320\)"),
        (lambda mask: mask, "add up to 1"),
        (lambda mask: mask * np.nan, "add up to 1"),
        (lambda mask: np.full(mask.shape, 1 / 320), "illegal moves no chance"),
        (lambda mask: 1 / 0, "policy raised ZeroDivisionError"),
        (lambda mask: np.eye(320)[mask.argmax(1)], r"no chance to what player_\d played \(place "),
    ],
)
def test_a_bad_policy_is_named(policy, cause):
    class Broken(Quirky):
        def policy(self, views):
            return policy(views.action_mask)

    with pytest.raises(InputError, match=cause):
        posterior(played("sit_near_you", BOT, 1, 36).views(), Broken())


def test_a_bot_with_no_policy_is_sent_to_the_learned_reader():
    with pytest.raises(InputError, match="fit a Reader"):
        posterior(played("sit_near_you", BOT, 1, 36).views(), "heuristic")


def test_a_networks_methods_take_a_single_view():
    champion, views = agents.load("champion", "sit_near_you"), played("sit_near_you", BOT, 2, 9).views()
    for method in (champion.policy, champion.values, champion.beliefs):
        assert method(views[1]) == pytest.approx(method(views)[1], abs=1e-6)
