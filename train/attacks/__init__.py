"""Attacks that measure how far a bot can be exploited."""
