"""What `BOT+reader` learns in Sit Near You, which is how each rival's turns show their crush.

It changes only guesses and bets, and only where its notes disagree with its base bot's beliefs.
"""

from itertools import combinations
from typing import Any

import numpy as np

from tatemae.agents.games.sit_near_you.attack import is_last_turn, worth_of_moves
from tatemae.agents.games.sit_near_you.descriptors import describe
from tatemae.agents.games.sit_near_you.scenes import scenes_of
from tatemae.agents.opponents.distinct import distinct_beliefs
from tatemae.agents.opponents.notebook import Evidence, Notebook, Table
from tatemae.envs.builtin.sit_near_you.state import (
    BET,
    CLUBS,
    FIRST_BET,
    FIRST_GUESS,
    OWN_SEAT,
    PASSED,
    PLACE,
    YEARS,
)
from tatemae.envs.engine.state import NONE, Array, copy_records
from tatemae.envs.engine.view import Views

NEWS = 0.15  # by how much the notes must change a club's probability before it acts on them
WORTH_NAMING = 0.45  # the least probability at which it names a club while it could still wait
WORTH_RAISING = 0.7  # and at which it then bets more than a chip
OVERLAP = 0.5  # the power of the base's beliefs, which may rest on the same tell as the notes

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
SIZES = np.array([*LINKS.values(), *FACTS.values(), 1])  # the last is always 0, for a table of one descriptor
EVERY_TURN, LATEST_TURN, SITTING, GUESSING = range(8, 12)  # occasions; those below 8 are their own turns


def _tables() -> list[Table]:
    """A link alone has most of the prior; then a code, in which a fact stands for a club; then a pair."""
    links, facts, nothing = range(len(LINKS)), range(len(LINKS), len(SIZES) - 1), len(SIZES) - 1
    tables = []
    for occasion in range(GUESSING + 1):
        tables += [Table(link, nothing, occasion, 4) for link in links]
        tables += [Table(0, fact, occasion, 2) for fact in facts]
        tables += [Table(1, fact, occasion, 1) for fact in facts if occasion != EVERY_TURN]
    pairs = [*combinations(links[1:], 2), *((link, fact) for link in links[1:] for fact in facts)]
    return tables + [Table(*pair, EVERY_TURN, 1) for pair in pairs]


class Learner:
    def __init__(self, advisor: Any, size: int) -> None:
        self._advisor, self._notebook = advisor, Notebook(_tables(), SIZES, size)

    def trust(self) -> Array:
        return self._notebook.trust()

    def learn(self, views: Views, pages: Array) -> None:
        evidence, view, seat, year = _evidence(views, np.zeros(len(views), np.int64), pages)
        self._notebook.learn(evidence, views._data["shown"][view, year, seat].astype(np.int64))

    def beliefs(self, views: Views, pages: Array) -> Array:
        usual, read = self._read(views, pages)
        trust = np.where(pages == NONE, 0, self.trust()[pages]).max(1)[:, None, None]
        return np.asarray(usual + trust * (read - usual))

    def improve(self, views: Views, keys: Array, actions: Array, pages: Array) -> Array:
        trusted = ((pages != NONE) & (self.trust()[pages] > 0)).any(1)
        rows = np.flatnonzero(trusted & (views._data["phase"] != PLACE) & (views.action_mask.sum(1) > 1))
        if len(rows):
            some = views.select(rows)
            actions[rows] = _better_moves(some, actions[rows], *self._read(some, pages[rows]))
        return actions

    def _read(self, views: Views, pages: Array) -> tuple[Array, Array]:
        """`[views, seats, clubs]` beliefs: the base bot's or else the rules', and those with the notes."""
        data, rows = views._data, np.arange(len(views))
        allowed = views.game.secrets.allowed(data).astype(np.float64)
        allowed[rows, views.seat] = np.arange(CLUBS) == data["crush"][rows, views.seat, None]
        usual = (
            self._advisor.beliefs(views) if hasattr(self._advisor, "beliefs") else distinct_beliefs(allowed)
        )
        weights = allowed * (usual + 1e-3) ** OVERLAP
        evidence, view, seat, _ = _evidence(views, data["year"], pages)
        weights[view, seat] *= self._notebook.predict(evidence)
        return usual, distinct_beliefs(weights)


def _evidence(views: Views, first_years: Array, pages: Array) -> tuple[Evidence, Array, Array, Array]:
    """Each rival's turns in each year until they were exposed, and each run's view, seat and year."""
    scenes, view = scenes_of(views._data, first_years)
    seat, players = scenes["seat"].astype(np.int64), views.game.players
    run = (view * players + seat) * YEARS + scenes["year"]
    kept = np.flatnonzero((pages[view, seat] != NONE) & (scenes["exposed"] & 1 == 0))
    kept = kept[np.argsort(run[kept], kind="stable")]
    scenes = copy_records(scenes, kept)
    runs, starts = np.unique(run[kept], return_index=True)
    starts = np.append(starts, len(kept))

    links, facts = describe(scenes)
    codes = np.zeros((len(scenes), len(SIZES), CLUBS), np.uint8)
    for number, column in enumerate(
        [*(links[name] for name in LINKS), *(facts[name][:, None] for name in FACTS)]
    ):
        codes[:, number] = column
    np.minimum(codes, SIZES[:, None].astype(np.uint8) - 1, out=codes)
    occasions = 1 << scenes["own_turn"].astype(np.int64) | 1 << EVERY_TURN
    occasions |= (scenes["card"] == OWN_SEAT) << SITTING | (scenes["offset"] > PASSED) << GUESSING
    occasions[starts[1:] - 1] |= 1 << LATEST_TURN
    view, seat, year = np.unravel_index(runs, (len(views), players, YEARS))
    return Evidence(pages[view, seat], starts, codes, occasions), view, seat, year


def _better_moves(views: Views, actions: Array, usual: Array, read: Array) -> Array:
    """The best of the base's action and of those that the notes give a reason to consider."""
    data, rows, players = views._data, np.arange(len(views)), views.game.players
    rivals = rows[:, None], (views.seat[:, None] + np.arange(1, players)) % players
    chance = read[rivals].reshape(len(views), -1)  # in the order of the guesses
    news, last = chance - usual[rivals].reshape(len(views), -1), is_last_turn(views)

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
    best = np.where(considered, worth_of_moves(views, read), -np.inf).argmax(1)
    return np.where(considered.any(1), best, actions)
