"""Reading players: what their moves say about their secrets."""
