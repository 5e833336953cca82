"""PettingZoo's simultaneous interface, for games in which every seat moves at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from tatemae.envs.adapters.aec import Observation, TurnEnv
from tatemae.envs.engine.moves import NotAnAction
from tatemae.envs.engine.position import Position
from tatemae.envs.engine.state import OVER, Array, copy_records
from tatemae.envs.engine.view import View, Views, encode, views_of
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
        self._turns._start(seed, options)
        return self._announce()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Play a round. All the moves are checked before any is played.

        Args:
            actions: An action or a move's text, under each agent's name.
        """
        rewards, agents = self._play(actions), self.possible_agents
        self._turns._decisions_left -= len(agents)
        observations, infos = self._announce()
        over = self._turns._playing().player is None
        return (
            observations,
            dict(zip(agents, rewards.tolist(), strict=True)),
            dict.fromkeys(agents, over),
            dict.fromkeys(agents, not (over or self.agents)),
            infos,
        )

    def _play(self, actions: Mapping[str, Any]) -> Array:
        position = self._turns._playing()
        if position.player is None or not self.agents:
            raise IllegalMove("no move can be made: the game is over")
        if not isinstance(actions, Mapping):
            raise InputError(f"actions must be a dict with a key for each agent, not {brief(actions)}")
        movers = self.agents[position.player :]
        for agent in actions:
            self._turns._seat(agent)
        if missing := [agent for agent in movers if agent not in actions]:
            raise IllegalMove(f"every agent moves in each round, and there is no action for {missing[0]}")
        views, checked, offenders = self._views(), [], []
        for seat, agent in enumerate(movers, position.player):
            try:
                checked.append(views[seat].action(actions[agent]))
            except IllegalMove as error:
                if self._turns._illegal == "raise" or isinstance(error, NotAnAction):
                    raise
                offenders.append(seat)
        if offenders:
            return position._forfeit(offenders[0])
        return np.asarray(np.sum([position.play(action) for action in checked], axis=0))

    def _views(self) -> Views:
        """The moves of earlier seats are unseen, so a seat's turn differs only in whose turn it is."""
        seats = np.arange(self.game.players)
        states = copy_records(self._turns._playing()._states, np.zeros_like(seats))
        if states["player"][0] != OVER:
            states["player"] = np.maximum(states["player"], seats)
        return views_of(self.game, states, seats, seats)

    def _announce(self) -> tuple[dict[str, Observation], Infos]:
        """Note who is still playing, show the table if asked to, and return the observations and infos."""
        stopped = self._turns._playing().player is None or self._turns._decisions_left <= 0
        self.agents = [] if stopped else self.possible_agents.copy()
        if self.render_mode == "human":
            self.render()
        views = self._views()
        observations = {
            agent: {"observation": tensor, "action_mask": mask}
            for agent, tensor, mask in zip(
                self.possible_agents, encode(views), views.action_mask, strict=True
            )
        }
        return observations, {
            agent: {"action_mask": seen["action_mask"].copy()} if self._turns._mask_in_info else {}
            for agent, seen in observations.items()
        }

    def view(self, agent: str) -> View:
        """What that agent knows. It is all that a bot is given.

        Args:
            agent: Its name, such as "player_0".
        """
        return self._views()[self._turns._seat(agent)]

    def position(self) -> Position:
        return self._turns.position()

    def record(self) -> dict[str, Any]:
        return self._turns.record()

    def state(self) -> Array:
        return self._turns.state()

    def render(self) -> str | Array | None:
        return self._turns.render()
