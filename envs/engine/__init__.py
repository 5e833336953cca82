"""What runs any game: its description, its states and views, and many games stepped together."""
