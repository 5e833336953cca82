"""PettingZoo's simultaneous interface, for games in which every seat moves at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from tatemae.envs.adapters.aec import Observation, TurnEnv
from tatemae.envs.engine.moves import NotAnAction, is_action
from tatemae.envs.engine.position import Position
from tatemae.envs.engine.state import OVER, Array
from tatemae.envs.engine.view import View, round_views
from tatemae.envs.errors import IllegalMove, InputError, brief

Infos = dict[str, dict[str, Any]]


class RoundEnv(ParallelEnv[str, Observation, Any]):
    """A step is a whole round. Each seat sees just what it would see on its own turn in the AEC form."""

    def __init__(self, turns: TurnEnv) -> None:
        self._turns = turns
        self.game, self.render_mode = turns.game, turns.render_mode
        self.metadata = {**turns.metadata, "is_parallelizable": True}
        self.possible_agents, self.state_space = turns.possible_agents, turns.state_space
        self.observation_spaces, self.action_spaces = turns.observation_spaces, turns.action_spaces
        self.agents = []
        self._rewards = np.zeros((2, self.game.players))

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        """Start a game. If a record stops within a round, the seats that have moved get an all-zero mask.

        Args:
            seed: Fixes the deals. Without it, the last seed's series of games goes on.
            options: `{"record": record}` continues that game.
        """
        return self._announce(self._turns._start(seed, options))

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Play a round. All the moves are checked before any is played.

        Args:
            actions: An action or a move's text, under each agent's name.
        """
        turns, agents = self._turns, self.possible_agents
        position = turns._playing()
        if not self.agents:
            raise IllegalMove("no move can be made: the game is over")
        player = OVER - 1
        if type(actions) is dict and len(actions) == len(agents):
            player = self._play(position, [*map(actions.get, agents)])
        if player < OVER:
            player = self._check_and_play(position, actions)
        turns._decisions_left -= len(agents)
        observations, infos = self._announce(player)
        over = player == OVER
        return (
            observations,
            dict(zip(agents, self._rewards[0].tolist(), strict=True)),
            (turns._all if over else turns._none).copy(),
            (turns._none if over or self.agents else turns._all).copy(),
            infos,
        )

    def _play(self, position: Position, actions: list[Any]) -> int:
        """Play an action for each seat, and return who is to move. Below OVER, nothing was played."""
        game = self.game
        for action in actions:
            if not is_action(game, action):
                return OVER - 1
        player: int = game.direct.step_round(
            position._states, game.tables, position._scratch, np.array(actions, np.int64), self._rewards
        )
        return player

    def _check_and_play(self, position: Position, actions: Mapping[str, Any]) -> int:
        """The same for moves of any kind, with an error or a forfeit for one that is illegal."""
        if not isinstance(actions, Mapping):
            raise InputError(f"actions must be a dict with a key for each agent, not {brief(actions)}")
        first = position.player or 0
        for agent in actions:
            self._turns._seat(agent)
        if missing := [agent for agent in self.agents[first:] if agent not in actions]:
            raise IllegalMove(f"every agent moves in each round, and there is no action for {missing[0]}")
        views, checked, offenders = round_views(self.game, position._states), [0] * first, []
        for seat, agent in enumerate(self.agents[first:], first):
            try:
                checked.append(views[seat].action(actions[agent]))
            except IllegalMove as error:
                if self._turns._illegal == "raise" or isinstance(error, NotAnAction):
                    raise
                offenders.append(seat)
        if offenders:
            self._rewards[0] = position._forfeit(offenders[0])
            return OVER
        return self._play(position, checked)

    def _announce(self, player: int) -> tuple[dict[str, Observation], Infos]:
        """Note who is still playing, show the table if asked to, and return the observations and infos."""
        turns, game = self._turns, self.game
        self.agents = [] if player == OVER or turns._decisions_left <= 0 else self.possible_agents.copy()
        if self.render_mode == "human":
            self.render()
        tensors = np.empty((game.players, game.layout.size), np.float32)
        masks = np.empty((game.players, game.actions), np.int8)
        game.direct.observe_round(turns._playing()._states, game.tables, tensors, masks)
        observations: dict[str, Observation] = {}
        infos: Infos = {}
        for seat, agent in enumerate(self.possible_agents):
            observations[agent] = {"observation": tensors[seat], "action_mask": masks[seat]}
            infos[agent] = {"action_mask": masks[seat].copy()} if turns._mask_in_info else {}
        return observations, infos

    def view(self, agent: str) -> View:
        """What that agent knows. It is all that a bot is given.

        Args:
            agent: Its name, such as "player_0".
        """
        return round_views(self.game, self._turns._playing()._states)[self._turns._seat(agent)]

    def position(self) -> Position:
        return self._turns.position()

    def record(self) -> dict[str, Any]:
        return self._turns.record()

    def state(self) -> Array:
        return self._turns.state()

    def render(self) -> str | Array | None:
        return self._turns.render()
