"""PettingZoo's turn-based interface."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from tatemae.envs._core.dice import derive
from tatemae.envs._core.errors import IllegalMove, one_of
from tatemae.envs._core.game import Game
from tatemae.envs._core.position import Position, deal_keys, state_tensor
from tatemae.envs._core.records import positions
from tatemae.envs._core.state import OVER, Array
from tatemae.envs._core.view import View

Observation = dict[str, Array]


def observation_space(game: Game) -> spaces.Space[Any]:
    return spaces.Dict(
        {
            "observation": spaces.Box(*game.bounds, (game.layout.size,), np.float32),
            "action_mask": spaces.Box(0, 1, (game.actions,), np.int8),
        }
    )


class TurnEnv(AECEnv[str, Observation, Any]):
    """One game for PettingZoo. It checks its own calls, so it needs no wrappers."""

    def __init__(self, game: Game, illegal: str = "raise", render_mode: str | None = None) -> None:
        one_of("illegal", illegal, ("raise", "forfeit"))
        self.metadata = {
            "name": f"{game.name}_v{game.version}",
            "render_modes": [],
            "is_parallelizable": False,
        }
        one_of("render_mode", render_mode, (None, *self.metadata["render_modes"]))
        self.game = game
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(game.players)]
        self.observation_spaces = {agent: observation_space(game) for agent in self.possible_agents}
        self.action_spaces = {agent: spaces.Discrete(game.actions) for agent in self.possible_agents}
        self.state_space = spaces.Box(
            *game.bounds, (game.layout.size + game.secrets_layout.size,), np.float32
        )
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._illegal = illegal
        self._position: Position | None = None
        self._rewards = np.zeros(game.players)
        self._paid = False  # whether `rewards` holds anything but zeros

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game, or continue `options["record"]`. Without a seed, the last seed's series goes on."""
        if seed is None and self._position is not None:
            keys = derive(self._position._states["key"], self.game.engine.NEXT_GAME)
        else:
            keys = deal_keys(seed, 0)
        position = Position(self.game)
        if options and options.get("record") is not None:
            *_, position = positions(options["record"], self.game)
        position._deal(keys)
        self._position = position
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, position.player is None)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[position.player or 0]

    def step(self, action: Any) -> None:
        """Play an action or a move's text; after the end, each agent steps once more with None."""
        position, game = self._playing(), self.game
        if not self.agents or self.terminations[self.agent_selection]:
            if action is not None or not self.agents:
                raise IllegalMove(
                    "no move can be made: the game is over (step each agent with None, then reset)"
                )
            self._was_dead_step(None)
            return
        player = OVER - 1
        if type(action) in (int, np.int64) and 0 <= action < game.actions:
            player = game.engine.step_one(
                position._states, game.tables, position._scratch, action, self._rewards, True
            )
        if player < OVER:
            player = self._step_slowly(action)
        self._cumulative_rewards[self.agent_selection] = 0.0
        rewards = self._rewards.tolist()
        if self._paid or any(rewards):
            self._paid = any(rewards)
            self.rewards = dict(zip(self.agents, rewards, strict=True))
            self._accumulate_rewards()
        if player == OVER:
            self.terminations = dict.fromkeys(self.agents, True)
        self.agent_selection = self.agents[max(player, 0)]

    def _step_slowly(self, action: Any) -> int:
        """Handle text, other kinds of integer and illegal moves, and return who is to move."""
        position = self._playing()
        try:
            self._rewards[:] = position.play(action)
        except IllegalMove:
            if self._illegal == "raise":
                raise
            self._rewards[:] = position._forfeit(self._seats[self.agent_selection])
        return int(position._state.player)

    def observe(self, agent: str) -> Observation:
        game = self.game
        observation, mask = np.empty(game.layout.size, np.float32), np.empty(game.actions, np.int8)
        game.engine.observe_one(self._playing()._states, game.tables, self._seat(agent), observation, mask)
        return {"observation": observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Observation | None, float, bool, bool, dict[str, Any]]:
        self._playing()
        return super().last(observe)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._playing()
        return super().agent_iter(max_iter)

    def view(self, agent: str) -> View:
        """What that agent knows. It is all that a bot is given."""
        return self._playing().view(self._seat(agent))

    def position(self) -> Position:
        """A copy of the game, secrets included, for search."""
        return self._playing().copy()

    def record(self) -> dict[str, Any]:
        """The game so far."""
        return self._playing().record()

    def state(self) -> Array:
        """Seat 0's tensor followed by every secret, for centralised critics."""
        return np.asarray(state_tensor(self.game, self._playing()._states)[0])

    def close(self) -> None:
        """There is nothing to release."""

    def _playing(self) -> Position:
        if self._position is None:
            raise RuntimeError("call reset() before using the environment")
        return self._position

    def _seat(self, agent: str) -> int:
        if agent not in self._seats:
            one_of("agent", agent, self._seats)
        return self._seats[agent]
