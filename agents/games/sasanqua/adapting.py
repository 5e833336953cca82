"""What `BOT+reader` learns in Sasanqua, which is how each rival picks, and its search against those picks."""

from typing import Any

import numpy as np

from tatemae.agents.bot import draw_actions
from tatemae.agents.games.sasanqua.attack import VIEWS_AT_ONCE, worth_of_cards
from tatemae.agents.games.sasanqua.descriptors import describe, scenes_of
from tatemae.agents.opponents.pick_model import FEATURES, Hands, PickModel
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
    def __init__(self, advisor: Any, size: int) -> None:
        self._advisor, self._model = advisor, PickModel(size)

    def trust(self) -> Array:
        return self._model.trust()

    def learn(self, views: Views, pages: Array) -> None:
        """A hand is played out before the next is drawn, so the picks show what each was chosen from."""
        game, timeline = views.game, unwind(views.game, stand_ins(views))
        page, hands = (
            pages[timeline.slot, timeline.seat],
            game.secrets.hand_of(timeline.states, timeline.seat),
        )
        rows = np.flatnonzero((page != NONE) & ((hands > 0).sum(1) > 1))
        states, seats = copy_records(timeline.states, rows), timeline.seat[rows]
        if len(rows):
            chosen_from = self._hands(game, states, seats, page[rows], _features(game, states, seats))
            self._model.learn(chosen_from, timeline.actions[rows])

    def beliefs(self, views: Views, pages: Array) -> Array:
        return np.asarray(self._advisor.beliefs(views))

    def improve(self, views: Views, keys: Array, actions: Array, pages: Array) -> Array:
        """It draws a card in proportion to the base's policy times `exp(step * worth)`, as search does."""
        trust = np.where(pages == NONE, 0, self.trust()[pages]).max(1)
        choosing = np.flatnonzero((trust > 0) & (views.action_mask.sum(1) > 1))
        for start in range(0, len(choosing), VIEWS_AT_ONCE):
            rows = choosing[start : start + VIEWS_AT_ONCE]
            some, chosen = views.select(rows), np.empty(len(rows), np.int64)
            worth = self._search(some, keys[rows], pages[rows])
            if hasattr(self._advisor, "policy"):
                policy = self._advisor.policy(some)
            else:
                policy = np.arange(views.game.actions) == actions[rows, None]
            tilt = np.exp(STEP * trust[rows, None] * (worth - worth.max(1, keepdims=True)))
            draw_actions((policy + DOUBT) * tilt * some.action_mask, derive(keys[rows], CHOOSING), chosen)
            actions[rows] = chosen
        return actions

    def _search(self, views: Views, keys: Array, pages: Array) -> Array:
        """`[views, cards]`: each card's worth, in sampled rounds where rivals pick as they are used to."""
        game, sample = views.game, np.arange(WORLDS)
        worlds = sample_worlds(views, derive(keys[:, None], SAMPLING, sample))
        view, seat = np.nonzero(pages != NONE)
        features = _features(game, copy_records(views._data, view), seat)
        rival, world = np.arange(len(view)).repeat(WORLDS), (view[:, None] * WORLDS + sample).ravel()

        # Worlds often give a rival the same hand, and one prediction serves them all.
        hands = np.ascontiguousarray(worlds["hand"][world, seat[rival], : game.actions])
        hand_keys = derive(rival, hands.astype(np.uint64) @ derive(0, np.arange(game.actions)))
        _, first, same = np.unique(hand_keys, return_index=True, return_inverse=True)
        asked = rival[first]
        states = copy_records(worlds, world[first])
        distinct = self._hands(game, states, seat[asked], pages[view, seat][asked], features[asked])
        totals = self._model.predict(distinct)[same].cumsum(1)

        # Evenly spaced draws, in an order of each rival's own, give each pick its fair share of the worlds.
        draws = derive(keys[view, None], PICKING, seat[:, None], sample)
        spaced = (draws.argsort(1) + (draws[:, :1] >> np.uint64(11)) / 2.0**53).ravel() / WORLDS
        picks = np.zeros((len(worlds), game.players), np.int64)
        picks[world, seat[rival]] = (totals > spaced[:, None] * totals[:, -1:]).argmax(1)
        return worth_of_cards(self._advisor, views, worlds, picks)

    def _hands(self, game: Game, states: Array, seats: Array, pages: Array, features: Array) -> Hands:
        """The seats' hands in full states, which this changes so that it is their turn."""
        advice = copies = game.secrets.hand_of(states, seats).astype(np.float64)
        if hasattr(self._advisor, "policy"):
            game.secrets.reopen(states)
            states["player"] = seats
            advice = self._advisor.policy(views_of(game, states, np.arange(len(states)), seats)) + DOUBT
        return Hands(pages, copies, features, advice.astype(np.float64))


def _features(game: Game, states: Array, seats: Array) -> Array:
    """`[states, cards, descriptions]`: a hash of each description of each card, from what is public."""
    links, facts = describe(scenes_of(game, states, seats))
    pairs = [*PAIRS, *(("its kind", fact) for fact in facts)]
    codes = [link.astype(np.uint32) for link in links.values()]
    codes += [links[link] + (facts[fact].astype(np.uint32) << 8)[:, None] for link, fact in pairs]
    numbered = np.stack(codes, 2) + (np.arange(len(codes), dtype=np.uint32) << 16)
    return np.asarray((numbered * np.uint32(0x9E3779B1) >> 16) % FEATURES, np.int16)
