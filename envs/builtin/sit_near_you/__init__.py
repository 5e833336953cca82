"""Sit Near You."""
