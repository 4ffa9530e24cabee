"""Allocation that refuses what cannot fit, instead of being killed halfway through filling it."""

import contextlib
import functools
import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import DTypeLike

from shortts._typing import Array

_CGROUPS = "/sys/fs/cgroup"


@functools.cache
def memory_limit() -> float:
    """The bytes that this machine or container has."""
    limits = [math.inf]  # Windows has neither source, and refuses large allocations by itself.
    with contextlib.suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _limit_files():
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(path.read_text()))
    return min(limits)


def _limit_files() -> Iterator[Path]:
    """Those of this process's control groups and of their parents, in versions 2 and 1."""
    groups = ["/"]
    with contextlib.suppress(OSError):
        groups += (
            line.split(":", 2)[2] for line in Path("/proc/self/cgroup").read_text().splitlines()
        )
    for group in {
        part for name in groups for part in (PurePosixPath(name), *PurePosixPath(name).parents)
    }:
        yield Path(f"{_CGROUPS}{group}/memory.max")
        yield Path(f"{_CGROUPS}/memory{group}/memory.limit_in_bytes")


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
