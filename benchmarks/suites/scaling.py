"""How time and memory grow with threads and with the number of series."""

import subprocess
import sys
from functools import partial

import shortts as st
from benchmarks.harness import Result, race, spread, walks
from benchmarks.suites.whole_jobs import problem

# Series x steps that take a few tenths of a second.
LARGE = {"MiniRocket": 1e6, "Hydra": 1e6, "Quant": 5e6}
# Linux only: the process's high-water mark also counts what compiled code allocates.
MEMORY_PROBE = """
import pathlib, re, numpy, shortts
def megabytes(field):
    status = pathlib.Path("/proc/self/status").read_text()
    return int(re.search(field + r":\\s+(\\d+)", status)[1]) / 1024
X = numpy.random.default_rng(0).standard_normal({shape}, "float32")
shortts.{method}().fit_transform(X[:32])
pathlib.Path("/proc/self/clear_refs").write_text("5")
before = megabytes("VmRSS")
out = shortts.{method}(n_jobs=2).fit_transform(X)
print((megabytes("VmHWM") - before - out.nbytes / 2**20) / 2)
"""


def whole_jobs(rng, n_shapes):
    for n_series in spread(rng, 15_000, 100_000, max(1, n_shapes // 4)):
        X, y = problem(rng, n_series, 1, int(rng.integers(6, 30)), 2)
        one, two = (st.recommend(X, random_state=0, n_jobs=n) for n in (1, 2))
        for call, arguments in (("fit", (X, y)), ("predict", (X,))):
            rival = {"one thread": partial(getattr(one, call), *arguments)}
            ours = partial(getattr(two, call), *arguments)
            yield race(f"recommend two threads, {call}", X.shape, ours, rival)


def run(rng, n_shapes):
    yield from whole_jobs(rng, n_shapes)
    for method, size in LARGE.items():
        for n_steps in spread(rng, 8, 2048, max(1, n_shapes // 4)):
            n_channels = int(rng.choice([1, 1, 3, 12]))
            n_series = size / max(n_steps, 30) / (n_channels if method == "Quant" else 1)
            X = walks(rng, (int(n_series), n_channels, n_steps))
            one, two = (getattr(st, method)(n_jobs=n).fit(X).transform for n in (1, 2))
            for case, part, is_cost in (("large", X, False), ("small", X[:4], True)):
                name, rival = f"{method} two threads, {case}", {"one thread": partial(one, part)}
                yield race(name, part.shape, partial(two, part), rival, is_cost=is_cost)
            tenth = X[: len(X) // 10]
            # The outputs are kept, so that both sides pay for fresh memory.
            tenths = {"ten tenths": lambda one=one, part=tenth: [one(part) for _ in range(10)]}
            yield race(f"{method} 10x the series", X.shape, partial(one, X), tenths, is_cost=True)
            if sys.platform == "linux":
                probe = [sys.executable, "-c", MEMORY_PROBE.format(method=method, shape=X.shape)]
                extra = max(float(subprocess.check_output(probe)), 0.1)
                yield Result(f"{method} working memory", str(X.shape), extra, 64, "64 MB", True)
