"""Drawing shapes, timing rivals side by side, and the record of one comparison."""

import importlib
import time
from typing import NamedTuple

import numpy as np


class Result(NamedTuple):
    """A ratio from one run: a speed-up (theirs / ours) or a cost (ours / the baseline)."""

    case: str
    shape: str
    ours: float
    other: float
    against: str
    is_cost: bool = False

    @property
    def ratio(self):
        return self.ours / self.other if self.is_cost else self.other / self.ours


def installed(module):
    """The module, or None if that peer is absent."""
    try:
        return importlib.import_module(module)
    except ImportError:
        return None


def spread(rng, low, high, count):
    """Log-uniform integers, one from each of `count` equal strata, in random order."""
    positions = (rng.permutation(count) + rng.random(count)) / count
    return np.rint(low * (high / low) ** positions).astype(int).tolist()


def draw_shapes(rng, count, *, series=(16, 100_000), steps=(9, 2048), budget=3e5):
    """(series, channels, steps) shapes. Half are univariate; `budget` caps series x steps."""
    channels = rng.permutation([1] * (count - count // 2) + spread(rng, 2, 12, count // 2))
    lengths, places = spread(rng, *steps, count), spread(rng, 1000, 2000, count)
    shapes = []
    for n_channels, n_steps, place in zip(channels.tolist(), lengths, places, strict=True):
        most = np.clip(budget / n_steps, *series)
        n_series = round(series[0] * (most / series[0]) ** np.log2(place / 1000))
        shapes.append((n_series, n_channels, n_steps))
    return sorted(shapes, key=lambda shape: shape[2])


def walks(rng, shape):
    return rng.standard_normal(shape).cumsum(axis=-1)


def best_times(jobs, *, seconds=0.3):
    """The shortest time of each job. Jobs take turns, so that they share the machine's moods.

    Each runs at least twice, as its first run may compile, and up to `seconds` if it is quick.
    """
    times = {name: [] for name in jobs}
    for turn in range(50):
        for name, job in jobs.items():
            if turn < 2 or sum(times[name][1:]) < seconds:
                start = time.perf_counter()
                job()
                times[name].append(time.perf_counter() - start)
    return {name: min(found) for name, found in times.items()}


def race(case, shape, ours, rivals, *, is_cost=False):
    """Time `ours` against the fastest of `rivals`, a mapping from names to jobs."""
    times = best_times({None: ours, **rivals})
    our_time, fastest = times.pop(None), min(times, key=times.get)
    return Result(case, str(shape), our_time, times[fastest], fastest, is_cost)


def check(condition, what):
    """A time counts only if the output is sound."""
    if not condition:
        raise RuntimeError(f"Unsound output: {what}")
