"""Proximal policy optimisation: collecting games, and learning from them."""
