"""A look back at a finished game."""
