"""Each game's own bots, in a folder named after the game."""
