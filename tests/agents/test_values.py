"""Valuing moves: whatever is built on it plays for the game's own reward."""

from types import SimpleNamespace

import numpy as np
import pytest

from tatemae.agents import load
from tatemae.agents.bot import abilities
from tatemae.agents.games.sasanqua.rivals import hasty
from tatemae.agents.opponents.attacker import Attacker
from tatemae.agents.rivals import WithHabit
from tatemae.agents.search import values, with_search
from tatemae.agents.search.values import critic_for, value_moves
from tatemae.envs import make_batch
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.state import NONE
from tatemae.envs.engine.timeline import unwind
from tatemae.envs.engine.view import views_of
from tests.agents import test_search
from tests.agents.opponents.helper import played
from tests.agents.test_search import ART, DEAL, Counting, moves_of

SNY, SASANQUA = "sit_near_you", "sasanqua"


def test_a_value_is_a_win_share_or_a_lead_and_padding_is_worth_nothing(monkeypatch):
    monkeypatch.setattr(values, "GAMES_AT_ONCE", 2)
    for reward, expected in ("win", [[0, 1], [1, 0]]), ("score", [[-1, 2], [2, 0]]):
        position = test_search.played("kuhn_poker", 2, {"cards": ["jack", "king"]}, "bet", reward=reward)
        worlds, moves = position._states.repeat(2), np.array([[0, 1], [1, NONE]])
        found = value_moves(position.game, worlds, derive(0, np.arange(2)), 1, moves, [Counting()] * 2)
        assert found.tolist() == expected


def test_search_on_top_of_a_bot_folds_a_lost_hand_only_when_chips_count():
    folds = {}
    for reward in ("win", "score"):
        view = test_search.played("kuhn_poker", 2, {"cards": ["king", "jack"]}, "bet", reward=reward).view(1)
        folds[reward] = moves_of(with_search(Counting(), 8), view, 200)["pass"]
    assert folds["win"] < 120 and folds["score"] > 190


@pytest.mark.parametrize("name", ["champion-1", "champion-2", "champion-3"])
@pytest.mark.parametrize(("game", "late"), [(SNY, 130), (SASANQUA, 45)])
def test_a_champions_critic_foresees_the_final_lead_better_than_the_lead_so_far_does(game, late, name):
    """Late in the game, since early on the end is mostly luck."""
    champion = load(name, game)
    player = load("champion-2", game) if abilities(champion).searches else champion  # which is far quicker
    midway, ended = (played(game, player, 600, steps, players=3, reward="score") for steps in (late, 2000))
    rows = np.flatnonzero(midway._states["player"] >= 0)
    seats = midway.views(rows).seat
    now, final = ((each - each.mean(1)[:, None])[rows, seats] for each in (midway.scores(), ended.scores()))
    foreseen = critic_for(champion, midway.game)(midway, rows)
    assert ((foreseen - final) ** 2).mean() < ((now - final) ** 2).mean()


@pytest.mark.parametrize(("reward", "bet"), [("win", "bet 1"), ("score", "bet 2")])
def test_in_sit_near_you_a_reader_who_is_far_ahead_risks_the_win_only_for_chips(reward, bet):
    position = test_search.played(SNY, 3, DEAL, "", reward=reward)
    position._states["options"]["years"] = 1
    while (position._state.turn, position._state.phase) != (22, 2):
        position.play(position.legal_actions[0])
    position._states["chips"][0, :3] = 2, 9, 2
    position._states["exposed"][0, :3] = 0
    beliefs = np.full((1, 3, 8), 0.45 / 7)
    beliefs[..., position._state.turn_club[0, 22]] = 0.55
    beliefs[0, 1] = np.eye(8)[ART]
    view, base = position.view(1), load("random", SNY)
    assert moves_of(Attacker(base, SimpleNamespace(beliefs=lambda views: beliefs), base), view, 1) == {bet: 1}


@pytest.mark.parametrize("name", ["read", "+reader"])
def test_in_sasanqua_a_reader_plays_the_last_round_for_points_when_they_count(name):
    """Against a rival whose pick is certain, where every card ends the game and all win or lose alike."""
    rival, lost = WithHabit(hasty), {}
    for reward in ("win", "score"):
        ended = played(SASANQUA, rival, 300, 2000, players=2, reward=reward)
        game, past = ended.game, unwind(ended.game, ended._states)
        last = np.searchsorted(past.slot, np.arange(300), "right") - 2
        views = views_of(game, past.states, last, 0 * last)
        batch, leads = make_batch(SASANQUA, 300, players=2, reward=reward, restart=False), []
        for card in range(game.actions):
            batch.restore(ended.snapshot()._replace(states=past.states[last]))
            held = views.action_mask[:, card] == 1
            batch.step(np.where(held, card, past.actions[last]))
            done = batch.step(past.actions[last + 1]).done
            leads.append(np.where(held, np.where(done, batch.scores() @ [1, -1], np.inf), np.nan))
        best, worst = np.nanmax(leads, 0), np.nanmin(leads, 0)
        rows = np.flatnonzero(np.isfinite(best) & (best > worst) & ((best < 0) | (worst > 0)))[:60]
        if name == "read":
            picks = np.eye(game.actions)[past.actions[last[rows] + 1], None].repeat(2, 1)
            bot = Attacker(rival, SimpleNamespace(picks=lambda views, picks=picks: picks), rival)
        else:
            bot = load("random+reader", SASANQUA)
            bot.end_game_batch(ended.views(np.arange(30), np.zeros(30, int)))
        chosen = bot.choose_batch(views.select(rows), derive(0, rows))
        assert len(rows) >= 5
        lost[reward] = (best[rows] - np.array(leads)[chosen, rows]).mean()
    assert lost["score"] < lost["win"] / 3
