"""Slow, plain NumPy versions of the kernels. Each takes one (channels, steps) series."""
