"""Kuhn poker: the smallest game here, and the template for a new one."""
