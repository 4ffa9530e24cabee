"""Rocket, and the MiniRocket family with its one convolution."""
