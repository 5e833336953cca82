"""Every game as a `verifiers` environment: `vf-eval tatemae-verifiers --env.taskset.game kuhn_poker`.

This module stands outside the package, as `verifiers` finds an environment only in a top-level one.
"""

from __future__ import annotations

import ssl
from collections.abc import Iterator
from contextlib import AsyncExitStack
from itertools import count
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from tatemae.agents.llm.completions import cut_off
from tatemae.agents.registry import load
from tatemae.agents.seats import copy_of, refuse_outside_series
from tatemae.envs import text
from tatemae.envs.adapters.seated import SeatedBatch, load_opponents
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.state import NONE
from tatemae.envs.engine.view import View
from tatemae.envs.errors import IllegalMove, import_extra
from tatemae.eval.runner.contest import Contest
from tatemae.eval.runner.entrants import entrants
from tatemae.eval.seeds import training_seed

__all__ = ["GameEnv", "GameTaskset", "PromptHarness"]

vf: Any = import_extra("verifiers.v1", "verifiers")
_openai: Any = import_extra("openai", "verifiers")

SELF = ["self"]
_TLS = ssl.create_default_context()  # making one for each call would cost more than all else in it

_Names = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


class GameConfig(vf.TasksetConfig):  # type: ignore[misc]
    """The settings under `--env.taskset`."""

    game: str = "sit_near_you"
    """The game's id."""
    options: dict[str, Any] = Field(default_factory=dict)
    """`players`, `reward` and the game's own."""
    opponents: _Names = Field(default_factory=lambda: ["random"])
    """One bot for every rival, one for each (clockwise from the model), or "self"."""
    compact: bool = False
    """Send the compact prompt, to a model that was fine-tuned on it."""
    seed: int = 0
    """Each seed gives other deals. None of them is a benchmark's or the standard test's."""


class Deal(vf.TaskData):  # type: ignore[misc]
    """A task's rollouts share the deal, the seat and the rivals' luck, so only the model's play differs."""

    seed: int
    seat: int | None  # the model's, or None if it has them all


class GameTask(vf.Task[Deal]):  # type: ignore[misc]
    pass


class GameTaskset(vf.Taskset[GameTask, GameConfig]):  # type: ignore[misc]
    """Deals without end. Against bots, the model takes each seat in turn."""

    INFINITE = True

    def load(self) -> Iterator[GameTask]:
        config = self.config
        game = make_game(config.game, **config.options)
        for number in count():
            seat = None if config.opponents == SELF else number % game.players
            seed = training_seed(config.seed, number)
            yield GameTask(Deal(idx=number, name=f"{game.id} {number}", seed=seed, seat=seat), config.task)


class PromptHarness(vf.Harness[vf.HarnessConfig]):  # type: ignore[misc]
    """Sends only the latest prompt, which holds the seat's whole history, and starts no process for it."""

    APPENDS_SYSTEM_PROMPT = SUPPORTS_RESUME = True
    EXECUTES_CODE = NEEDS_CONTAINER = False

    async def launch(
        self, ctx: Any, trace: Any, runtime: Any, endpoint: str, secret: str, mcp_urls: Any, data: Any
    ) -> Any:
        """`endpoint` is that of `verifiers` itself, which calls the model and puts its reply in the trace."""
        messages = [{"role": "system", "content": data.system_prompt}] if data.system_prompt else []
        messages.append({"role": "user", "content": data.prompt[-1].content})
        direct = _openai.DefaultAsyncHttpxClient(verify=_TLS, trust_env=False)  # past any proxy
        async with _openai.AsyncOpenAI(
            base_url=endpoint, api_key=secret, timeout=None, http_client=direct
        ) as client:
            await client.chat.completions.create(model=ctx.model, messages=messages)
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")


class GameEnvConfig(vf.EnvConfig):  # type: ignore[misc]
    player: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())
    """The model. It runs no code, so it needs no sandbox."""


class GameEnv(vf.Env[GameEnvConfig]):  # type: ignore[misc]
    """An episode is a whole game, with a trace and a reward for each of the model's seats."""

    def __init__(self, config: GameEnvConfig) -> None:
        super().__init__(config)
        settings = config.taskset
        self._game = game = make_game(settings.game, **settings.options)
        names = ["random"] if settings.opponents == SELF else settings.opponents  # then no rival ever moves
        names = names * (game.players - 1) if len(names) == 1 else names
        loaded = {name: load(name, game.id) for name in names}
        for bot in loaded.values():
            refuse_outside_series(bot, "an episode in verifiers")
        self._rivals = [loaded[name] for name in names]
        load_opponents(game, self._rivals)  # a list of the wrong length is refused before any episode
        self._lowest = _lowest_reward(game)

    async def run(self, task: GameTask, agents: Any) -> None:
        game, deal = self._game, task.data
        table = SeatedBatch(game, 1, "forfeit", deal.seat)
        # A bot that remembers must not carry the cards from one rollout of a deal to the next.
        table.opponents = load_opponents(game, [copy_of(bot) for bot in self._rivals])
        step, returns = table.start(deal.seed), np.zeros(game.players)
        async with AsyncExitStack() as stack:
            talks = {
                seat: await stack.enter_async_context(agents.player.interaction(task))
                for seat in (range(game.players) if deal.seat is None else [deal.seat])
            }
            while not step.done[0]:
                if talk := talks.get(int(step.player[0])):
                    step = table.play(np.array([await self._action(talk, table.batch.views()[0])]))
                else:
                    step = table.play_rivals_once(step)
                returns += step.rewards[0]
            for seat, talk in talks.items():
                trace, forfeited = talk.trace, "forfeit" in talk.trace.info
                trace.record_reward("game", self._lowest if forfeited else max(returns[seat], self._lowest))
                trace.record_metrics({"win_share": table.batch.win_shares[0, seat], "forfeit": forfeited})
                trace.info |= {"seat": seat, "record": table.batch.record(0)}

    async def _action(self, talk: Any, view: View) -> int:
        """The model's action. It is NONE, which forfeits the game, if the model chooses no legal move."""
        if len(view.legal_actions) == 1:
            return view.legal_actions[0]
        said, trace = await talk.turn(text.prompt(view, compact=self.config.taskset.compact)), talk.trace
        if trace.errors:  # a server's failure says nothing about the model's play, so no seat gets a reward
            raise vf.ProviderError(f"player_{view.seat} got no reply: {trace.errors[-1].message}")
        try:
            if said.terminated:
                raise IllegalMove(f"a limit stopped it: {trace.stop_condition}")
            if fault := cut_off(said.last_reply, trace.calls[-1].finish_reason):
                raise IllegalMove(fault)
            return view.action(text.read_reply(view, said.last_reply))
        except IllegalMove as error:
            trace.info["forfeit"] = str(error)
            return NONE


def _lowest_reward(game: Game) -> float:
    """Twice the worst return in many random games.

    The game's own price for a forfeit is too mild to teach with: it is no worse than a loss, or than a fold.
    """
    contest = Contest.of("mixed", game, entrants(["random"], game.id), games=512, seed=0)
    return 2 * float(contest.play(0).returns(game.reward).min())
