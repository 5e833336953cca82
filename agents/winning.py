"""Saying so when a bot that thinks about winning is scored by its points."""

import warnings

from tatemae.envs.engine.game import Game


def warn_if_scored(game: Game, what: str) -> None:
    if game.reward == "score":
        warnings.warn(
            f'{what} plays for the win, even under reward="score". The plain bot `search` plays for points',
            stacklevel=1,
        )
