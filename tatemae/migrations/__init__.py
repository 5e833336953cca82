"""Opening what earlier releases stored. Each file brings one format up to date, and nothing else knows of
the old one. `tests/data` has a sample of every version.
"""
