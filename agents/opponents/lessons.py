"""TEMPORARY."""

from tatemae.agents.opponents.training_games import TrainingGames

Lesson = TrainingGames
