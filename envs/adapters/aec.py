"""PettingZoo's turn-based interface."""

from collections.abc import Iterator
from math import inf
from typing import Any

import numpy as np
from gymnasium import logger, spaces
from pettingzoo import AECEnv

from tatemae.envs.adapters.rendering import RENDER_FPS, RENDER_MODES, RenderSeat, check_rendering, render
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.moves import NotAnAction, is_action
from tatemae.envs.engine.position import Position, deal_keys, state_tensor
from tatemae.envs.engine.state import OVER, Array
from tatemae.envs.engine.view import View
from tatemae.envs.errors import IllegalMove, one_of, whole_number
from tatemae.envs.records.reading import positions

Observation = dict[str, Array]

_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)


def observation_space(game: Game) -> spaces.Space[Any]:
    return spaces.Dict(
        {
            "observation": spaces.Box(*game.bounds, (game.layout.size,), np.float32),
            "action_mask": spaces.Box(0, 1, (game.actions,), np.int8),
        }
    )


class TurnEnv(AECEnv[str, Observation, Any]):
    """One game for PettingZoo. It checks its own calls, so it needs no wrappers. `make_env` makes one."""

    def __init__(
        self,
        game: Game,
        illegal: str = "raise",
        render_mode: str | None = None,
        render_seat: RenderSeat = None,
        max_cycles: int | None = None,
        mask_in_info: bool = False,
    ) -> None:
        one_of("illegal", illegal, ("raise", "forfeit"))
        check_rendering(game, render_mode, render_seat)
        self.metadata = {
            "name": f"{game.name}_v{game.version}",
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "is_parallelizable": False,
        }
        self.game = game
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(game.players)]
        self.observation_spaces = {agent: observation_space(game) for agent in self.possible_agents}
        self.action_spaces = {agent: spaces.Discrete(game.actions) for agent in self.possible_agents}
        self.state_space = spaces.Box(
            *game.bounds, (game.layout.size + game.secrets_layout.size,), np.float32
        )
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._illegal, self._render_seat = illegal, render_seat
        self.max_cycles: int | None = (
            None if max_cycles is None else whole_number("max_cycles", max_cycles, 1)
        )
        self._mask_in_info = bool(mask_in_info)
        self._position: Position | None = None
        self._decisions_left = inf
        self._rewards = np.zeros(game.players)
        self._paid = False  # whether `rewards` may hold anything but zeros
        # Copying these is quicker than making them, which counts in a game of a few moves.
        self._zeros = dict.fromkeys(self.possible_agents, 0.0)
        self._none = dict.fromkeys(self.possible_agents, False)
        self._all = dict.fromkeys(self.possible_agents, True)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game.

        Args:
            seed: Fixes the deals. Without it, the last seed's series of games goes on.
            options: `{"record": record}` continues that game.
        """
        player = self._start(seed, options)
        agents = self.agents = self.possible_agents.copy()
        self.rewards, self._cumulative_rewards = self._zeros.copy(), self._zeros.copy()
        self.terminations = (self._all if player == OVER else self._none).copy()
        self.truncations = self._none.copy()
        self.infos = {agent: {} for agent in agents}
        self._announce(0 if player == OVER else player)

    def _announce(self, player: int) -> None:
        self.agent_selection = self.agents[player]
        if self._mask_in_info:
            self.infos = {agent: {"action_mask": self.view(agent).action_mask} for agent in self.agents}
        if self.render_mode == "human":
            self.render()

    def _start(self, seed: int | None, options: dict[str, Any] | None) -> int:
        """Deal, and return the seat to move, or OVER."""
        game, last, record = self.game, self._position, options.get("record") if options else None
        if seed is None and last is not None and record is None:
            player = game.direct.deal_next(last._states, game.tables, last._scratch)
        else:
            if seed is None and last is not None:
                keys = derive(last._states["key"], game.engine.NEXT_GAME)
            else:
                keys = deal_keys(seed, 0)
            *_, position = [Position(game)] if record is None else positions(record, game)
            position._deal(keys)
            self._position, player = position, position._states["player"].item()
        self._decisions_left = (self.max_cycles or inf) * game.players
        return int(player)

    def step(self, action: Any) -> None:
        """Make the move of `agent_selection`.

        Args:
            action: An action or a move's text. After the end, each agent steps once more with None.
        """
        position, game = self._position or self._playing(), self.game
        agent = self.agent_selection
        if not self.agents or self.terminations[agent] or self.truncations[agent]:
            return self._leave(action)
        player = OVER - 1
        if is_action(game, action):
            player = game.direct.step_one(
                position._states, game.tables, position._scratch, action, self._rewards, True
            )
        if player < OVER:
            self._rewards[:] = self._play(action)
            player = int(position._state.player)
        self._cumulative_rewards[agent] = 0.0
        rewards = self._rewards.tolist()
        if self._paid or any(rewards):
            self._paid, self.rewards = any(rewards), {}
            for seat, each in enumerate(self.agents):
                self.rewards[each] = rewards[seat]
                self._cumulative_rewards[each] += rewards[seat]
        self._decisions_left -= 1
        if player == OVER:
            self.terminations, player = self._all.copy(), 0
        elif self._decisions_left <= 0:
            self.truncations = self._all.copy()
        self._announce(player)

    def _leave(self, action: Any) -> None:
        """An agent's last step, after the end."""
        if action is not None or not self.agents:
            raise IllegalMove("no move can be made: the game is over (step each agent with None, then reset)")
        agent = self.agent_selection
        if not self.terminations[agent]:  # the game cannot go on without this agent
            self.truncations = dict.fromkeys(self.agents, True)
        self.agents.remove(agent)
        del self.terminations[agent], self.truncations[agent], self.infos[agent]
        del self.rewards[agent], self._cumulative_rewards[agent]
        if self._paid:
            self._paid, self.rewards = False, dict.fromkeys(self.agents, 0.0)
        if self.agents:
            self.agent_selection = self.agents[0]

    def _play(self, move: Any) -> Array:
        """Play any kind of integer or text, or forfeit for it, and return each seat's reward."""
        position = self._playing()
        try:
            return position.play(move)
        except IllegalMove as error:
            if self._illegal == "raise" or isinstance(error, NotAnAction):
                raise
            return position._forfeit(int(position._state.player))

    def observe(self, agent: str) -> Observation:
        position, game = self._position or self._playing(), self.game
        observation, mask = np.empty(game.layout.size, _FLOAT32), np.empty(game.actions, _INT8)
        game.direct.observe_one(position._states, game.tables, self._seat(agent), observation, mask)
        return {"observation": observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Observation | None, float, bool, bool, dict[str, Any]]:
        if self._position is None or not self.agents:
            self._playing()
            raise RuntimeError("the game is over and every agent has left: call reset()")
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._playing()
        return _Turns(self, max_iter)

    def view(self, agent: str) -> View:
        """What that agent knows. It is all that a bot is given.

        Args:
            agent: Its name, such as "player_0".
        """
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

    def render(self) -> str | Array | None:
        """The table as `render_seat` sees it: by default, the seat to move."""
        return self._render(self._playing().player or 0)

    def _render(self, default_seat: int) -> str | Array | None:
        if self.render_mode is None:
            logger.warn(f"nothing is rendered without a render_mode (use {', '.join(RENDER_MODES)})")
            return None
        seat = default_seat if self._render_seat is None else self._render_seat
        return render(self._playing(), self.render_mode, seat)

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


class _Turns:
    """What `agent_iter` gives. A generator is quicker than PettingZoo's own iterator."""

    def __init__(self, env: TurnEnv, most: int) -> None:
        self._env, self._most = env, most

    def __iter__(self) -> Iterator[str]:
        env, left = self._env, self._most
        while env.agents and left > 0:
            left -= 1
            yield env.agent_selection
