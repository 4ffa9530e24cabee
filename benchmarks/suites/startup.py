"""From `import` to the first MiniRocket result, with an empty and with a full Numba cache."""

import os
import subprocess
import sys
import tempfile

from benchmarks.harness import Result, installed

SCRIPT = """
import time
start = time.perf_counter()
import numpy
from {module} import MiniRocket
MiniRocket().fit_transform(numpy.random.default_rng(0).standard_normal((100, 1, 24)))
print(time.perf_counter() - start)
"""
AEON = "aeon.transformations.collection.convolution_based"


def cold_and_warm(module):
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-c", SCRIPT.format(module=module)]
        environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
        times = [float(subprocess.check_output(command, env=environment)) for _ in range(4)]
    return times[0], min(times[1:])


def run(rng, n_shapes):
    if installed(AEON):
        times = zip(("empty", "full"), cold_and_warm("shortts"), cold_and_warm(AEON), strict=True)
        for cache, ours, theirs in times:
            yield Result(f"First result, {cache} cache", "(100, 1, 24)", ours, theirs, "aeon", True)
