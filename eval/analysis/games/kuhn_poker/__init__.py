"""Leaks and bluffs in Kuhn poker, where their exact values can be worked out."""
