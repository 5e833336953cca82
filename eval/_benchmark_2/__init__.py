"""Benchmark version 2: series against many kinds of rival, and some quick attacks."""
