"""MultiRocket's pooling: four statistics of the responses above each bias."""

import numpy as np

from shortts._kernels.rockets import series_lanes
from shortts._kernels.rockets.convolution import Source, respond
from shortts._kernels.rockets.series_lanes import Pooling
from shortts._kernels.simd import (
    LANES32,
    TWO,
    Vector,
    add_where,
    broadcast_tile,
    full,
    inline,
    keep_loops_rolled,
    load,
    maximum,
    store_tile,
    to_float,
    where,
)
from shortts._typing import Array

STATISTICS = ("ppv", "lspv", "mpv", "mipv")


@inline
def _pool_statistics(
    source: Source,
    job: Pooling,
    biases: Array,
    margins: Vector,
    sizes: Vector,
    extra: None,
    work: Array,
    features: Array,
) -> None:
    keep_loops_rolled()
    respond(source)
    response, first, last = source.response, source.window.first, source.window.last
    for j in range(0, job.n_biases, 2):
        thresholds = broadcast_tile(biases, job.column + j, 1, TWO)
        count = run = longest = full(0, np.int32, TWO)
        total = step_total = full(0, np.float32, TWO)
        step = first - margins
        for t in range(first, last):
            value = load(response, t * LANES32)
            above = value > thresholds
            count = add_where(above, count, 1)
            run = where(above, run + 1, 0)
            longest = maximum(run, longest)
            total = add_where(above, total, value - thresholds)
            step_total = add_where(above, step_total, step)
            step += 1
        at, n_above = job.at + j * LANES32, to_float(count)
        store_tile(features, at, LANES32, n_above / sizes)
        store_tile(features, at + job.pitch, LANES32, to_float(longest))
        store_tile(features, at + 2 * job.pitch, LANES32, total / maximum(n_above, 1))
        store_tile(
            features, at + 3 * job.pitch, LANES32, where(count > 0, step_total / n_above, -1)
        )


transform = series_lanes.make_transform(_pool_statistics, series_lanes.prepare_nothing)
