"""Bots for Sasanqua."""
