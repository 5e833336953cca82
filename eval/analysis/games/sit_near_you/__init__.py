"""Bluffing and deduction in Sit Near You."""
