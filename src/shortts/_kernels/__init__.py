"""Numerical kernels, one file or folder a family.

A kernel is a plain function that takes C-ordered arrays and scalars and fills its last arguments.
Only dispatch compiles and calls it. Functions marked `@inline` are its building blocks.
"""
