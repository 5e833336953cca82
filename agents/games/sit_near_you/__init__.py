"""Bots for Sit Near You."""
