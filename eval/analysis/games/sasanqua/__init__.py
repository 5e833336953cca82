"""Predictability, spoiling and patience in Sasanqua."""
