"""Sasanqua."""
