"""Compiling kernels with numba, and the vector instructions that they use."""
