"""Distances from the rows of a table to some landmark rows, with one landmark in each lane."""

import numpy as np

from shortts._kernels.simd import (
    FOUR,
    LANES32,
    absolute,
    broadcast,
    exp2,
    fma,
    full,
    load_before,
    load_tile,
    maximum,
    scratch,
    store_before,
    store_tile,
)
from shortts._typing import Array

_AT_ONCE = 4 * LANES32


def similarities(table: Array, landmarks: Array, squared: bool, rate: float, out: Array) -> None:
    """2 ** (-rate * the sum of absolute or squared differences), or for a rate of 0 that sum.

    `landmarks` has one in each column.
    """
    width, n_landmarks = landmarks.shape
    strip = scratch(width * _AT_ONCE, np.float32)
    for first in range(0, n_landmarks, _AT_ONCE):
        for j in range(width):
            values = load_before(landmarks, j * n_landmarks + first, LANES32, landmarks.size, FOUR)
            store_tile(strip, j * _AT_ONCE, LANES32, values)
        for i in range(len(table)):
            total = full(0, np.float32, FOUR)
            for j in range(width):
                gap = load_tile(strip, j * _AT_ONCE, LANES32, FOUR) - broadcast(
                    table, i * width + j
                )
                total = fma(gap, gap, total) if squared else total + absolute(gap)
            store_before(
                out,
                i * n_landmarks + first,
                (i + 1) * n_landmarks,
                exp2(maximum(total * -rate, -60)) if rate else total,
            )
