"""Bots at mixed tables, and their ratings."""
