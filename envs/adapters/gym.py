"""Gymnasium's interface: one seat, with bots in the others."""

from typing import Any

import gymnasium
import numpy as np

from tatemae.envs.adapters.aec import Observation, TurnEnv
from tatemae.envs.adapters.labelled import labelled_space
from tatemae.envs.adapters.rendering import RENDER_FPS, RENDER_MODES, RenderSeat
from tatemae.envs.adapters.seated import load_opponents
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.position import Position
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import View, Views, round_views
from tatemae.envs.errors import IllegalMove, whole_number

KEYS_AHEAD = 128  # deriving this many takes little longer than deriving one


class SeatEnv(gymnasium.Env[Array, Any]):
    """An episode is one game, and a step runs from one of the learner's decisions to its next.

    Args:
        game: The game's id. `gymnasium.make` supplies it.
        opponents: One bot for every rival, or a list with one for each, clockwise from the learner.
        seat: The learner's seat. By default each reset draws it.
        illegal: What an illegal move does: "forfeit" the game, or "raise" an error.
        render_mode: "ansi", "human", "rgb_array" or None.
        render_seat: Whose view is rendered: a seat, "all", or None for the learner.
        **options: `players`, `reward` and the game's own.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        game: str,
        *,
        opponents: Any = "random",
        seat: int | None = None,
        illegal: str = "forfeit",
        render_mode: str | None = None,
        render_seat: RenderSeat = None,
        **options: Any,
    ) -> None:
        self.game = make_game(game, **options)
        self._turns = TurnEnv(self.game, illegal, render_mode, render_seat)
        self._fixed_seat = None if seat is None else whole_number("seat", seat, 0, self.game.players - 1)
        self._opponents = load_opponents(self.game, opponents)
        self.render_mode = render_mode
        self.observation_space = labelled_space(self.game)
        self.action_space = gymnasium.spaces.Discrete(self.game.actions)
        self.seat = self._fixed_seat or 0
        self._owed = 0.0  # what the learner has earned since a step last returned
        self._ended = False  # whether a step has reported the end

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start a game, and play up to the learner's first decision.

        Args:
            seed: Fixes the deal, the seat and the built-in bots' choices.
            options: `{"record": record}` continues that game.
        """
        seed = None if seed is None else whole_number("seed", seed, 0)
        self._turns._start(seed, options)
        super().reset(seed=seed)
        if seed is not None:
            self._opponents.forget()
        drawn = int(self.np_random.integers(self.game.players))
        self.seat = drawn if self._fixed_seat is None else self._fixed_seat
        self._bot_key = int(self.np_random.integers(1 << 63))
        self._owed, self._ended, self._decisions = 0.0, False, 0
        self._keys = np.empty(0, np.uint64)  # of the rivals' decisions in this game
        self._picked: dict[int, int] = {}  # by seat, actions that were chosen ahead in this round
        self._learner = np.array([self.seat])
        self._instances = self._opponents.instance_at(np.arange(self.game.players), self.seat).tolist()
        return self._play_rivals()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """The reward includes all that the rivals' moves brought the learner.

        Args:
            action: The learner's action, or its move's text.
        """
        position = self._turns._playing()
        if self._ended:
            raise IllegalMove("no move can be made: the game is over")
        if position.player == self.seat:  # a game continued from a record can end before the first turn
            self._owed += self._turns._play(action)[self.seat]
        observation, info = self._play_rivals()
        reward, self._owed, self._ended = float(self._owed), 0.0, position.player is None
        if self._ended and position.winners is not None:
            info["win_share"] = (self.seat in position.winners) / len(position.winners)
            info["scores"] = np.array(position.scores)
            if self._opponents.learning:
                self._opponents.end_games(
                    np.array([self.seat]), lambda _, seats: Views.of(map(position.view, seats))
                )
        return observation, reward, self._ended, False, info

    def _play_rivals(self) -> tuple[Array, dict[str, Any]]:
        position = self._turns._playing()
        while (rival := position.player) is not None and rival != self.seat:
            if rival not in self._picked:
                self._choose(position, rival)
            self._decisions += 1
            self._owed += position.play(self._picked.pop(rival)).item(self.seat)
        if self.render_mode == "human":
            self.render()
        observation, mask = self._observe().values()
        return observation, {"seat": self.seat, "action_mask": mask}

    def _choose(self, position: Position, rival: int) -> None:
        """The rival's next move. In a simultaneous round, a network chooses for all of its seats at once."""
        game, index, done = self.game, self._instances[rival], self._decisions
        if len(self._keys) < done + game.players:
            self._keys = derive(self._bot_key, 1 + np.arange(2 * done + KEYS_AHEAD))
        if not (game.simultaneous and index in self._opponents.together):
            view = game.view_class._of(game, position._states, rival)
            chosen = self._opponents.choose(
                index, view._views, self._keys[done : done + 1].copy(), self._learner
            )
            self._picked[rival] = chosen[0]
            return
        rivals = [seat for seat in range(rival, game.players) if seat != self.seat]
        seats = [seat for seat in rivals if self._instances[seat] == index]
        keys = self._keys[[done + rivals.index(seat) for seat in seats]]
        views = round_views(game, position._states).select(np.array(seats))
        chosen = self._opponents.choose(index, views, keys, self._learner.repeat(len(seats)))
        self._picked.update(zip(seats, chosen.tolist(), strict=True))

    def _observe(self) -> Observation:
        return self._turns.observe(self._turns.possible_agents[self.seat])

    def action_masks(self) -> Array:
        """bool `[actions]`: the learner's legal actions, under the name that sb3-contrib looks for."""
        return self._observe()["action_mask"].astype(np.bool_)

    def view(self) -> View:
        """What the learner knows."""
        return self._turns._playing().view(self.seat)

    def position(self) -> Position:
        return self._turns.position()

    def record(self) -> dict[str, Any]:
        return self._turns.record()

    def state(self) -> Array:
        return self._turns.state()

    def render(self) -> Any:
        return self._turns._render(self.seat)
