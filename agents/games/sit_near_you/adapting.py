"""What `BOT+reader` learns in Sit Near You, which is how each rival's turns show their crush.

It changes only guesses and bets, and only where its model disagrees with its base bot's beliefs.
"""

from itertools import combinations

import numpy as np

from tatemae.agents.bot import Bot, abilities
from tatemae.agents.games.sit_near_you.attack import is_last_turn, worth_of_moves
from tatemae.agents.games.sit_near_you.descriptors import cases
from tatemae.agents.opponents.distinct import allowed_secrets, distinct_beliefs
from tatemae.agents.opponents.model import PublicTurns, weigh_seats
from tatemae.agents.opponents.table_mixture import Table, TableMixture
from tatemae.envs.builtin.sit_near_you.state import (
    BET,
    CLUBS,
    FIRST_BET,
    FIRST_GUESS,
    OWN_SEAT,
    PASSED,
    PLACE,
)
from tatemae.envs.engine.state import NONE, Array, copy_records
from tatemae.envs.engine.timeline import stand_ins
from tatemae.envs.engine.view import Views

NEWS = 0.15  # by how much the model must change a club's probability before it acts on it
WORTH_NAMING = 0.45  # the least probability at which it names a club while it could still wait
WORTH_RAISING = 0.7  # and at which it then bets more than a chip
OVERLAP = 0.5  # the power of the base's beliefs, which may rest on the same tell as the model

# The descriptors that it uses, and how many values each can have.
LINKS = {
    "the club itself": 8,
    "the card is the club": 3,
    "steps from the club to the card": 9,
    "they name the club": 3,
    "steps from the club to the one named": 9,
    "they named the club earlier": 2,
    "the square's distance to the club": 10,
    "the club is in line with the square": 4,
    "the club's place around their seat": 5,
    "the club moves closer to their seat": 4,
    "their seat's distance to the club": 11,
    "the club's cards that they placed": 4,
    "the club's cards not yet seen": 4,
    "the club's place around the one named": 6,
}
FACTS = {
    "turn": 8,
    "card": 9,
    "before, at or after sitting down": 3,
    "square": 25,
    "row": 5,
    "column": 5,
    "distance from the centre": 9,
    "empty squares before it": 9,
    "empty squares after it": 9,
    "empty squares beside it": 5,
    "a rival sits beside it": 2,
    "distance from their seat": 10,
    "direction from their seat": 9,
    "distance from their last card": 9,
    "pass, free guess or forced guess": 4,
    "whom they name": 6,
    "club named": 9,
    "bet": 9,
    "they bet everything": 3,
}
EVERY_TURN, LATEST_TURN, SITTING, GUESSING = range(8, 12)  # occasions; those below 8 are their own turns


def _tables() -> list[Table]:
    """A link alone has most of the prior; then a code, in which a fact stands for a club; then a pair."""
    nothing = len(LINKS) + len(FACTS)
    links, facts = range(len(LINKS)), range(len(LINKS), nothing)
    tables = []
    for occasion in range(GUESSING + 1):
        tables += [Table(link, nothing, occasion, 4) for link in links]
        tables += [Table(0, fact, occasion, 2) for fact in facts]
        tables += [Table(1, fact, occasion, 1) for fact in facts if occasion != EVERY_TURN]
    pairs = [*combinations(links[1:], 2), *((link, fact) for link in links[1:] for fact in facts)]
    return tables + [Table(*pair, EVERY_TURN, 1) for pair in pairs]


def _occasions(turns: PublicTurns) -> Array:
    scenes, is_latest = turns.scenes, np.roll(turns.opens, -1)
    occasions = 1 << scenes["own_turn"].astype(np.int64) | 1 << EVERY_TURN | is_latest << LATEST_TURN
    sits, guesses = scenes["card"] == OWN_SEAT, scenes["offset"] > PASSED
    return np.asarray(occasions | sits << SITTING | guesses << GUESSING)


class Learner:
    def __init__(self, advisor: Bot | None, rivals: int) -> None:
        self._advisor, self.model = advisor, TableMixture(_tables(), LINKS | FACTS, _occasions, rivals)

    def learn(self, views: Views, rivals: Array) -> None:
        found = cases(views.game, stand_ins(views))
        rival = rivals[found.slot, found.seat]
        rows = rival != NONE
        scenes = copy_records(found.scenes, rows)
        turns = PublicTurns(views.game.id, scenes, found.prior[rows], found.opens[rows], rival[rows])
        self.model.learn(turns, found.truth[rows])

    def beliefs(self, views: Views, rivals: Array, usual: Array) -> Array:
        trust = np.where(rivals == NONE, 0, self.model.trust()[rivals]).max(1)[:, None, None]
        return np.asarray(usual + trust * (self._read(views, rivals, usual) - usual))

    def improve(self, views: Views, keys: Array, actions: Array, rivals: Array) -> Array:
        trusted = ((rivals != NONE) & (self.model.trust()[rivals] > 0)).any(1)
        rows = np.flatnonzero(trusted & (views._data["phase"] != PLACE) & (views.action_mask.sum(1) > 1))
        if len(rows):
            some, advisor = views.select(rows), self._advisor
            if advisor and abilities(advisor).beliefs:
                usual = advisor.beliefs(some)
            else:
                usual = distinct_beliefs(allowed_secrets(some))
            actions[rows] = _better_moves(some, actions[rows], usual, self._read(some, rivals[rows], usual))
        return actions

    def _read(self, views: Views, rivals: Array, usual: Array) -> Array:
        """`[views, seats, clubs]`: the `usual` beliefs, with what the model sees in this year's turns."""
        prior = allowed_secrets(views).astype(np.float64) * (usual + 1e-3) ** OVERLAP
        return distinct_beliefs(weigh_seats(self.model, views, prior, rivals))


def _better_moves(views: Views, actions: Array, usual: Array, read: Array) -> Array:
    """The best of the base's action and of those that the model gives a reason to consider."""
    data, rows, players = views._data, np.arange(len(views)), views.game.players
    others = rows[:, None], (views.seat[:, None] + np.arange(1, players)) % players
    chance = read[others].reshape(len(views), -1)  # in the order of the guesses
    news, last = chance - usual[others].reshape(len(views), -1), is_last_turn(views)

    considered = np.arange(views.game.actions) == actions[:, None]
    guesses = slice(FIRST_GUESS, FIRST_GUESS + chance.shape[1])
    considered[(considered[:, guesses] & (news < -NEWS)).any(1)] = True  # its guess is probably wrong
    considered[:, guesses] |= (news > NEWS) & ((chance > WORTH_NAMING) | last[:, None])

    offset, club = (data[field][rows, data["year"], data["turn"]] for field in ("turn_offset", "turn_club"))
    betting = data["phase"] == BET
    named = np.where(betting, (offset - 1) * CLUBS + club, 0)
    rethought = betting & (abs(news[rows, named]) > NEWS / 2)
    considered[rethought, FIRST_BET] = True
    considered[rethought, FIRST_BET + 1 :] = (last | (chance[rows, named] > WORTH_RAISING))[rethought, None]

    considered &= views.action_mask == 1
    worth = worth_of_moves(views, read) if considered.sum(1).max() > 1 else 0
    return np.where(considered.any(1), np.where(considered, worth, -np.inf).argmax(1), actions)
