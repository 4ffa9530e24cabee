"""catch22's outlier timing: when the values beyond a rising threshold happen.

The definition takes a median for each threshold. Here the steps leave a linked list in order of
their size, and each moves the median by one link at most.
"""

from shortts._kernels.simd import LANES64, subroutine
from shortts._typing import Array

_INCREMENT = 0.01


@subroutine
def _time_bits(n: int) -> int:
    bits = 1
    while 1 << bits <= n:
        bits += 1
    return bits


@subroutine
def make_keys(z: Array, lane: int, n: int, keys: Array) -> None:
    """Numbers that hold the signed count of thresholds that a value reaches, above its time."""
    bits = _time_bits(n)
    for t in range(n):
        value = z[t * LANES64 + lane]
        nearest = int(abs(value) * (1 / _INCREMENT) + 0.5)
        reached = nearest + (abs(value) >= nearest * _INCREMENT)
        keys[t * LANES64 + lane] = (reached * ((value > 0) - (value < 0)) << bits) + t + 1


@subroutine
def outlier_timing(z: Array, keys: Array, lane: int, n: int, sign: int, work: Array) -> float:
    """`keys` are sorted. `work` has three rows of 2n + 2 integers."""
    earlier, later, weights = work[0], work[1], work[2]
    size = last = 0
    for t in range(1, n + 1):
        weights[2 * t - 1] = weights[2 * t] = 0
        is_member = sign * z[(t - 1) * LANES64 + lane] >= 0
        earlier[t], later[last] = last, t
        size, last = size + is_member, t if is_member else last
    later[last] = n + 1
    middle = 0
    for _ in range((size + 1) // 2):
        middle = later[middle]

    # `weights` counts the thresholds that have each median, doubled to make it an integer.
    bits, count, n_thresholds = _time_bits(n), size, 0
    while count and (count == size or 50 * (count - 1) > size):
        key = int(keys[(n - count if sign > 0 else count - 1) * LANES64 + lane])
        reached, t = max(abs(key >> bits), 1), key & ((1 << bits) - 1)
        before, after = earlier[middle], later[middle]
        weights[middle + (middle if count & 1 else after)] += max(reached - n_thresholds, 0)
        n_thresholds = max(reached, n_thresholds)
        if count & 1:
            middle = before if t >= middle else middle
        else:
            middle = after if t <= middle else middle
        later[earlier[t]], earlier[later[t]] = later[t], earlier[t]
        count -= 1

    passed, low, high = 0, 1, 1
    for doubled in range(1, 2 * n):
        passed += weights[doubled]
        low, high = low + (2 * passed < n_thresholds), high + (2 * passed <= n_thresholds)
    return (low + high) / (2 * n) - 1
