"""The baselines are a fixed yardstick, so each is held to a second version that reads a view's fields."""

from fractions import Fraction
from functools import partial

import numpy as np
import pytest

from tatemae import agents
from tatemae.envs.engine.dice import derive, uniform
from tests.envs.games.referees import CLUBS, around
from tests.envs.helpers import Table, every_table, tables_of


def placement_score(view, card, square):
    board, crush, own = view["board"], view["crush"], view["seat_square"]

    def clubs(at, steps=1):
        return {board[other][0] for other in around(at, steps) if other in board} - {"seat"}

    def room(at):
        return sum(other not in board for other in around(at, 1))

    if card == "seat":
        if crush in clubs(square):
            return len(clubs(square)) + 0.7 * room(square) - 1 - 0.5 * len(view["hand"])
        if crush in view["hand"] and room(square) >= 3:
            return 1
        return -2 if crush in clubs(square, 2) else -4
    if own is None:
        return 0.3 * room(square) - 1 if card == crush else 0
    beside = square in around(own, 1)
    if card == crush and crush not in clubs(own):
        return (5 if room(own) <= 2 else 1.2) if beside else -3
    if beside:
        return 1 if crush in clubs(own) or (crush in view["hand"] and room(own) > 2) else -2
    return 0


def suspicions(view, rival):
    board, seat = view.board, view.seat_squares[rival]
    order = list(board)
    weights = {club: 1 for club in CLUBS if club not in (*view.crushes, *view.ruled_out[rival])}
    for square in [*around(seat, 1), *around(seat, 2)] if seat else []:
        club, placer = board.get(square, (None, None))
        if club in weights:
            chosen = placer == rival or order.index(square) < order.index(seat)
            weight = 2 if square in around(seat, 2) else 20 if chosen else 3
            weights[club] = max(weights[club], weight)
    return {club: Fraction(weight, sum(weights.values())) for club, weight in weights.items()}


def guessing_moves(view):
    """Every move that the heuristic may make: more than one only where guesses tie."""
    if view.phase == "bet":
        guess = view.years[-1].turns[-1].guess
        sure = suspicions(view, guess.target).get(guess.club, 0) > Fraction(55, 100)
        return {f"bet {max(min(view.chips[view.seat], view.chips[guess.target]), 1) if sure else 1}"}
    options = [
        (chance * (1 + Fraction(2, 100) * view.chips[rival]), chance, f"guess {rival} {club}")
        for rival in range(view.players)
        if rival != view.seat and not view.exposed[rival]
        for club, chance in suspicions(view, rival).items()
    ]
    forced, top = "pass" not in view.legal_moves, max(options)[0]
    return {
        move if forced or chance > Fraction(45, 100) else "pass"
        for rank, chance, move in options
        if rank == top
    }


def pick_score(view, card, near):
    cards, field = view.cards, dict(enumerate(view.field, 1))
    for cycle in cards[card].moves:
        field |= {to: field[at] for at, to in zip(cycle, cycle[1:] + cycle[:1], strict=True)}
    worth = {
        cell: 4 if cards[name].kind in ("take", "upgrade") else cards[name].points
        for cell, name in field.items()
    }
    withered = [worth[cell] for cell in near if cards[field[cell]].kind == "withered"]
    haul = sum(withered) - 1 if withered else worth[8]
    return 2 * haul - 2 if cards[card].kind == "take" else haul


def best_with_noise(view, key, score):
    moves = zip(view.legal_actions, view.legal_moves, strict=True)
    return max((score(*move.split()[1:]) + 0.5 * uniform(key, action), action) for action, move in moves)[1]


def choices(table, name, games):
    """Each view, its key and the bot's action, over games that mix the bot's own moves with random ones."""
    bot, other, batch = (
        agents.load(name, table.game),
        agents.load("random", table.game),
        table.batch(games, restart=False),
    )
    step, turn = batch.reset(), 0
    while not step.done.all():
        live, turn = np.flatnonzero(~step.done), turn + 1
        views, keys = batch.views(live), derive(turn, live)
        own, actions = bot.choose_batch(views, keys), np.zeros(games, int)
        yield from zip(views, keys, own, strict=True)
        actions[live] = np.where((live + turn) % 3, own, other.choose_batch(views, keys))
        step = batch.step(actions)


@tables_of("sit_near_you")
def test_sit_near_you_heuristic_is_as_described(table):
    for view, key, action in choices(table, "heuristic", 4):
        if view.phase == "place":
            facts = {
                "board": view.board,
                "crush": view.crush,
                "hand": view.hand,
                "seat_square": view.seat_squares[view.seat],
            }
            assert action == best_with_noise(view, key, partial(placement_score, facts))
        else:
            assert view.move(action) in guessing_moves(view)


def test_heuristic_breaks_ties_between_guesses_at_random():
    views = (view for view, _, _ in choices(Table("sit_near_you", 4), "heuristic", 8))
    view = next(view for view in views if view.phase == "guess" and len(guessing_moves(view)) > 1)
    bot = agents.load("heuristic", "sit_near_you")
    assert {view.move(bot.choose(view)) for _ in range(100)} == guessing_moves(view)


@tables_of("sasanqua")
def test_sasanqua_heuristic_is_as_described(table):
    for view, key, action in choices(table, "heuristic", 4):
        assert action == best_with_noise(
            view, key, partial(pick_score, view, near=view.game.deck.withered_cells)
        )


@tables_of("sit_near_you")
def test_timid_guesses_only_when_forced_and_bets_one(table):
    for view, _, action in choices(table, "timid", 1):
        legal = view.legal_moves
        assert view.move(action) in ({"pass", "bet 1"} & set(legal) or legal)


@every_table
def test_random_gives_each_legal_action_the_same_chance(table):
    position = table.started().position()
    views = position.view(position.player)._views.select([0] * 20_000)
    actions = agents.load("random", table.game).choose_batch(views, derive(0, range(len(views))))
    mask = views.action_mask[0]
    shares = np.bincount(actions, minlength=len(mask)) / len(views)
    assert shares == pytest.approx(mask / mask.sum(), rel=0.4 if mask.sum() > 20 else 0.05)


def test_the_deceiver_places_as_readable_does_in_about_half_the_years():
    batch, slots = Table("sit_near_you", 4).batch(600), np.arange(600)
    honest, deceiver = (agents.load(name, "sit_near_you") for name in ("readable", "deceiver"))
    step, differs = batch.reset(), np.zeros(600, bool)
    for decision in range(48):  # all within the first year
        views, keys = batch.views(), derive(decision, slots)
        actions = honest.choose_batch(views, keys)
        differs |= (step.player == 0) & (actions != deceiver.choose_batch(views, keys))
        step = batch.step(actions)
    assert 0.3 < differs.mean() < 0.55
