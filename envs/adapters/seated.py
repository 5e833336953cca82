"""A batch in which a learner holds one seat of each game. Gymnasium's and SB3's vector envs share it."""

from typing import TYPE_CHECKING, Any

import numpy as np

from tatemae.envs.engine.batch import Batch, Snapshot, Step
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.position import deal_keys
from tatemae.envs.engine.state import Array
from tatemae.envs.errors import InputError

if TYPE_CHECKING:
    from tatemae.agents.sparring import Opponents

_MOVES, _SEATS, _RIVALS = 1, 2, 3  # streams under a seed, beside stream 0, which holds the deals


def load_opponents(game: Game, *line_ups: Any) -> "Opponents":
    """Each line-up is one bot for every rival, or a list with one for each, clockwise from the learner."""
    from tatemae.agents.sparring import Opponents  # the environments reach up only for their opponents

    rivals, sources = game.players - 1, list[Any]()
    for line_up in line_ups:
        if isinstance(line_up, list | tuple) and len(line_up) != rivals:
            raise InputError(f"opponents must be one bot or a list of {rivals}, not of {len(line_up)}")
        sources += line_up if isinstance(line_up, list | tuple) else [line_up] * rivals
    return Opponents(sources, game)


class SeatedBatch:
    """`seat` is the learner's, or None to draw it at each deal. Set `opponents`, and then call `start`."""

    opponents: "Opponents"

    def __init__(self, game: Game, size: int, illegal: str, seat: int | None = None) -> None:
        self.batch = Batch(game, size, illegal=illegal, restart=False, observe=False)
        self.slots = np.arange(self.batch.size)
        self.seats = np.zeros(self.batch.size, np.int64)
        self.earned = np.zeros(self.batch.size)  # by each learner, from 0 at its deal
        self._game, self._fixed_seat = game, seat
        self._deals = np.zeros(self.batch.size, np.int64)  # the number of each slot's
        self._draws = np.zeros((self.batch.size, game.players), np.uint64)  # they pick each seat's line-up

    def start(self, seed: int | None) -> Step:
        """Deal every game: from the start of a seed, or with None, from where the last one left off."""
        if seed is not None:
            self._seed, self._dealt, self._moves = seed, 0, 0
            self.opponents.forget()
        self.batch.reset()
        return self.deal(self.slots)

    def deal(self, slots: Array) -> Step:
        """Begin new games in these slots."""
        players = self._game.players
        deals = self._deals[slots] = self._dealt + np.arange(len(slots))
        self._dealt += len(slots)
        drawn = derive(self._seed, _SEATS, deals) % np.uint64(players)
        self.seats[slots], self.earned[slots] = drawn if self._fixed_seat is None else self._fixed_seat, 0
        self._draws[slots] = derive(self._seed, _RIVALS, deals[:, None], np.arange(players))
        return self.lay_out(self._game.fresh_states(len(slots)), slots)

    def lay_out(self, states: Array, slots: Array) -> Step:
        """Put these states in the slots. Whatever chance is still to come is that of the slots' deals."""
        game = self._game
        game.engine.deal(states, game.tables, game.scratch(), deal_keys(self._seed, self._deals[slots]))
        return self.batch.restore(Snapshot(game, states), slots)

    def play(self, actions: Array, active: Array | None = None) -> Step:
        step = self.batch.step(actions, active=active)
        self.earned += step.rewards[self.slots, self.seats]
        if self.opponents.learning:
            ended = np.flatnonzero(step.done if active is None else step.done & active)
            self.opponents.end_games(
                self.seats[ended],
                lambda rows, seats: self.batch.views(ended[rows], seats),
                self._draws[ended],
            )
        return step

    def waiting(self, step: Step) -> Array:
        """bool `[size]`: where a rival is to move."""
        return np.asarray(~step.done & (step.player != self.seats))

    def play_rivals_once(self, step: Step) -> Step:
        """Make one move wherever a rival is to move."""
        self._moves += 1
        waiting, actions = self.waiting(step), np.zeros(len(self.slots), np.int64)
        movers = self.opponents.instance_at(
            step.player, self.seats, self._draws[self.slots, step.player.clip(0)]
        )
        for index in np.unique(movers[waiting]).tolist():
            slots = np.flatnonzero(waiting & (movers == index))
            keys = derive(self._seed, _MOVES, self._moves, slots)
            actions[slots] = self.opponents.choose(index, self.batch.views(slots), keys, self.seats[slots])
        return self.play(actions, waiting)
