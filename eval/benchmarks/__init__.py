"""The fixed benchmarks."""
