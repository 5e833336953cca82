"""Importing this registers every game with TextArena: `textarena.make("SitNearYou-v0")`.

As with TextArena's own games, `-raw` after the id gives the game with no wrappers.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from tatemae.envs import text
from tatemae.envs.engine.position import Position, deal_keys
from tatemae.envs.engine.registry import Entry, for_each_game, game_class, make_game
from tatemae.envs.engine.view import View
from tatemae.envs.errors import IllegalMove, InputError, import_extra, whole_number
from tatemae.envs.words import status

__all__ = ["TextArenaEnv"]

_arena: Any = import_extra("textarena", "textarena")
_KINDS = _arena.ObservationType
_ANSWER = "Play to win. End your reply with one legal move in square brackets."


class TextArenaEnv(_arena.Env):  # type: ignore[misc]
    """One game, as a TextArena environment. A player sees nothing of what the others wrote.

    Forced moves are made for the players. At the end each has the reward that the other interfaces would have
    given over the whole game.

    Args:
        game: The game's id.
        error_allowance: How many replies in a row may hold no legal move. One more forfeits the game.
        **options: The game's own, and `reward`.
    """

    def __init__(self, game: str, error_allowance: int = 1, **options: Any) -> None:
        game_class(game).check_option_names(options, besides=("reward",))
        self._game, self._options = game, options
        self._allowance = whole_number("error_allowance", error_allowance, 0)

    def reset(self, num_players: int, seed: int | None = None) -> None:
        """Start a game.

        Args:
            num_players: How many sit at the table.
            seed: Fixes the deals, which are those of the other interfaces.
        """
        game = make_game(self._game, players=num_players, **self._options)
        self._position, self._returns = Position(game), np.zeros(game.players)
        self._position._deal(deal_keys(seed, 0))
        self._told: list[list[str]] = [[] for _ in range(game.players)]
        self.state = _arena.FFAMultiPlayerState(game.players, error_allowance=self._allowance)
        self.state.reset(game_state={}, player_prompt_function=self._opening)
        self._go_on()

    def step(self, action: str) -> tuple[bool, dict[str, Any]]:
        """Play the move that a reply chooses. Returns whether the game is over, and no other information.

        Args:
            action: The whole reply of the player to move.
        """
        if self.state.done:
            raise IllegalMove("no move can be made: the game is over")
        if not isinstance(action, str | None):
            raise InputError(f"an action is a reply's text, not a {type(action).__name__}")
        seat = self.state.current_player_id
        self.state.logs.append((seat, action or ""))
        try:
            move = text.read_reply(self._position.view(seat), action)
        except IllegalMove as error:
            if self.state.set_invalid_move(f"{error}."):
                self._returns += self._position._forfeit(seat)
            self.state.step(rotate_player=False)
            self._go_on(f"\n\nYour last reply could not be used ({error}).")
        else:
            self._returns += self._position.play(move)
            self.state.step(rotate_player=False)
            self._go_on()
        return bool(self.state.done), {}

    def view(self, seat: int) -> View:
        """What a player knows, so that Tatemae's bots can play.

        Args:
            seat: The player's id.
        """
        return self._position.view(seat)

    def record(self) -> dict[str, Any]:
        """The game so far, which `tatemae replay` and `tatemae analyze` read."""
        return self._position.record()

    def get_board_str(self) -> str:
        """The table as the player to move sees it, for TextArena's `SimpleRenderWrapper`."""
        return text.situation(self.view(self.state.current_player_id))

    def _opening(self, player_id: int, game_state: Any) -> str:
        return f"# Rules\n{text.rules(self.view(player_id))}\n\nYou are player_{player_id}."

    def _go_on(self, complaint: str = "") -> None:
        """Make any forced moves. Then tell the player to move what is new, or everyone how the game ended."""
        position = self._position
        while position.player is not None and len(actions := position.legal_actions) == 1:
            self._returns += position.play(actions[0])
        if (seat := position.player) is None:
            for seat in range(position.game.players):
                self._tell(seat, "")
            ending = status(self.view(0)).replace(" (you)", "")
            self.state.set_game_outcome(dict(enumerate(self._returns.tolist())), ending)
            return
        self.state.current_player_id = seat
        self._tell(seat, f"\n\n{text.moves_section(self.view(seat))}{complaint}\n\n# Your answer\n{_ANSWER}")

    def _tell(self, seat: int, question: str) -> None:
        """A line of the history that has changed since it was told, such as the seat's turn, is told anew."""
        view, told = self.view(seat), self._told[seat]
        lines = self._told[seat] = text.history(view).splitlines()
        same = next(
            (at for at, (old, new) in enumerate(zip(told, lines, strict=False)) if old != new), len(told)
        )
        if news := "\n".join(lines[same:]):
            self.state.add_observation(news, _KINDS.GAME_MESSAGE, to_id=seat)
        self.state.add_observation(f"# Now\n{text.situation(view)}{question}", _KINDS.GAME_BOARD, to_id=seat)


class _Prompts(_arena.ObservationWrapper):  # type: ignore[misc]
    """The rules, the history once, and only the latest table: the shortest prompt that leaves nothing out."""

    _board = ""

    def observation(self, player_id: int, observation: list[tuple[int, str, Any]]) -> str:
        view, boards = (
            self.env.view(player_id),
            [each for _, each, kind in observation if kind == _KINDS.GAME_BOARD],
        )
        self._board = boards[-1] if boards else self._board
        return f"# Rules\n{text.rules(view)}\n\n# History\n{text.history(view)}\n\n{self._board}"


def _register(entry: Entry) -> None:
    """TextArena has a Kuhn poker of its own, which keeps its name."""
    name, registry = f"{entry.name.title().replace('_', '')}-v{entry.version}", _arena.envs.registration
    if name not in registry.ENV_REGISTRY:
        wrappers = {"default": [_Prompts], "-train": [_Prompts]}
        registry.register_with_versions(name, f"{__name__}:TextArenaEnv", wrappers, game=entry.id)


for_each_game(_register)
