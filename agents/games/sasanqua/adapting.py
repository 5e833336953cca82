"""What `BOT+reader` learns in Sasanqua, which is how each rival picks, and its search against those picks."""

import numpy as np

from tatemae.agents.bot import Bot, abilities, draw_actions
from tatemae.agents.games.sasanqua.attack import VIEWS_AT_ONCE, worth_of_cards
from tatemae.agents.games.sasanqua.descriptors import scenes_of
from tatemae.agents.opponents.likelihood import hand_keys
from tatemae.agents.opponents.model import PublicTurns
from tatemae.agents.opponents.pick_model import PickModel
from tatemae.agents.search.values import sample_worlds
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import NONE, Array, copy_records
from tatemae.envs.engine.timeline import stand_ins, unwind
from tatemae.envs.engine.view import Views, views_of

WORLDS = 12  # rounds that are tried for each card
STEP = 200.0  # at full trust, how far a card's worth moves the base's policy: log odds a unit of win share
DOUBT = 0.005  # the least probability that the base's policy is taken to give to a card in hand
SAMPLING, PICKING, CHOOSING = range(11, 14)  # streams under a decision's key
# Beside every link by itself, and the kind of card with every fact.
PAIRS = (
    ("the card itself", "their last pick"),
    ("the card itself", "cards in hand"),
    ("the card itself", "the card in front"),
    ("what it leaves them to take", "cards in hand"),
)


class Learner:
    def __init__(self, advisor: Bot | None, rivals: int) -> None:
        self._advisor, self.model = advisor, PickModel(PAIRS, "its kind", rivals)

    def learn(self, views: Views, rivals: Array) -> None:
        """A hand is played out before the next is drawn, so the picks show what each was chosen from."""
        game, timeline = views.game, unwind(views.game, stand_ins(views))
        rival = rivals[timeline.slot, timeline.seat]
        choosing = np.count_nonzero(game.secrets.hand_of(timeline.states, timeline.seat), axis=1) > 1
        if len(rows := np.flatnonzero((rival != NONE) & choosing)):
            states, seats = copy_records(timeline.states, rows), timeline.seat[rows]
            turns = self._turns(game, states, seats, rival[rows], scenes_of(game, states, seats))
            self.model.learn(turns, timeline.actions[rows])

    def beliefs(self, views: Views, rivals: Array, usual: Array) -> Array:
        return usual

    def improve(self, views: Views, keys: Array, actions: Array, rivals: Array) -> Array:
        """It draws a card in proportion to the base's policy times `exp(step * worth)`, as search does."""
        trust = np.where(rivals == NONE, 0, self.model.trust()[rivals]).max(1)
        choosing = np.flatnonzero((trust > 0) & (views.action_mask.sum(1) > 1))
        for start in range(0, len(choosing), VIEWS_AT_ONCE):
            rows = choosing[start : start + VIEWS_AT_ONCE]
            some, chosen = views.select(rows), np.empty(len(rows), np.int64)
            worth = self._search(some, keys[rows], rivals[rows])
            if self._advisor and abilities(self._advisor).policy:
                policy = self._advisor.policy(some)
            else:
                policy = np.arange(views.game.actions) == actions[rows, None]
            tilt = np.exp(STEP * trust[rows, None] * (worth - worth.max(1, keepdims=True)))
            draw_actions((policy + DOUBT) * tilt * some.action_mask, derive(keys[rows], CHOOSING), chosen)
            actions[rows] = chosen
        return actions

    def _search(self, views: Views, keys: Array, rivals: Array) -> Array:
        """`[views, cards]`: each card's worth, in sampled rounds where rivals pick as they are used to."""
        game, sample = views.game, np.arange(WORLDS)
        worlds = sample_worlds(views, derive(keys[:, None], SAMPLING, sample))
        view, seat = np.nonzero(rivals != NONE)
        scenes = scenes_of(game, copy_records(views._data, view), seat)
        rival, world = np.arange(len(view)).repeat(WORLDS), (view[:, None] * WORLDS + sample).ravel()

        # Worlds often give a rival the same hand, and one prediction serves them all.
        hands = worlds["hand"][world, seat[rival], : game.actions]
        _, first, same = np.unique(derive(rival, hand_keys(hands)), return_index=True, return_inverse=True)
        asked = rival[first]
        states = copy_records(worlds, world[first])
        turns = self._turns(game, states, seat[asked], rivals[view, seat][asked], copy_records(scenes, asked))
        totals = (turns.prior * np.exp(self.model.terms(turns)))[same].cumsum(1)

        # Evenly spaced draws, in an order of each rival's own, give each pick its fair share of the worlds.
        draws = derive(keys[view, None], PICKING, seat[:, None], sample)
        spaced = (draws.argsort(1) + (draws[:, :1] >> np.uint64(11)) / 2.0**53).ravel() / WORLDS
        picks = np.zeros((len(worlds), game.players), np.int64)
        picks[world, seat[rival]] = (totals > spaced[:, None] * totals[:, -1:]).argmax(1)
        return worth_of_cards(self._advisor, views, worlds, picks)

    def _turns(self, game: Game, states: Array, seats: Array, rival: Array, scenes: Array) -> PublicTurns:
        """The seats' picks, from their hands in full states, which this changes so that it is their turn."""
        hands, advice = game.secrets.hand_of(states, seats), None
        if self._advisor and abilities(self._advisor).policy:
            game.secrets.reopen(states)
            states["player"] = seats
            advice = self._advisor.policy(views_of(game, states, np.arange(len(states)), seats)) + DOUBT
        return PublicTurns(game.id, scenes, hands, np.ones(len(hands), np.bool_), rival, advice)
