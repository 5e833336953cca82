"""One bot against a table of another."""
