"""Running many fits or predictions through joblib, with a progress bar."""

from collections.abc import Callable, Sequence
from typing import Any

from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from shortts._options import check_flag, check_n_jobs

_QUIET_SECONDS = 2


def run_jobs(
    work: Callable[..., Any],
    jobs: Sequence[tuple[Any, ...]],
    *,
    title: str,
    n_jobs: int | None,
    progress: bool,
) -> list[Any]:
    """`work(*job)` for each job, in order, on whichever joblib back end is active."""
    check_n_jobs(n_jobs)
    hidden = not check_flag("progress", progress)
    try:
        parallel = Parallel(n_jobs=n_jobs, return_as="generator")
    except ValueError:  # This back end hands over its results only at the end.
        parallel = Parallel(n_jobs=n_jobs)
    results = parallel(delayed(work)(*job) for job in jobs)
    return list(tqdm(results, title, len(jobs), leave=False, delay=_QUIET_SECONDS, disable=hidden))
