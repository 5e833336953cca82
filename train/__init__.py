"""Training bots."""
