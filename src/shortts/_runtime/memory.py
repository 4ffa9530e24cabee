"""Allocation that refuses what cannot fit, instead of being killed halfway through filling it."""

import contextlib
import functools
import math
import os
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from shortts._typing import Array


@functools.cache
def memory_limit() -> float:
    """The bytes that this machine or container has."""
    limits = [math.inf]  # Windows has neither source, and refuses large allocations by itself.
    with contextlib.suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with contextlib.suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits)


def check_fits(shape: tuple[int, ...], dtype: DTypeLike, *, what: str, remedy: str) -> None:
    """Raise a MemoryError that gives the size and the `remedy` if such an array cannot exist."""
    shape = tuple(map(int, shape))
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size > memory_limit():
        raise MemoryError(
            f"{what} would have shape {shape} and take {size / 1e9:,.1f} GB, but there are "
            f"{memory_limit() / 1e9:,.1f} GB of memory. {remedy}"
        )


def allocate(shape: tuple[int, ...], dtype: DTypeLike, *, what: str, remedy: str) -> Array:
    """An uninitialised array, after `check_fits`."""
    check_fits(shape, dtype, what=what, remedy=remedy)
    return np.empty(shape, dtype)
