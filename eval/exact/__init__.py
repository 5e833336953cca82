"""Exact answers in games whose whole tree fits in memory."""
