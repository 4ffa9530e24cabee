"""How the models use BLAS."""

import contextlib
import functools
import threading
from typing import Any

from scipy.linalg import blas
from threadpoolctl import ThreadpoolController

from shortts._typing import Array

# A smaller matrix gains little from threads. They meet thousands of times, and on a busy machine
# each meeting can cost a time slice.
_SMALLEST_FOR_THREADS = 1500


def product(left: Array, right: Array) -> Array:
    """left @ right on SciPy's BLAS. NumPy has its own, whose idle threads would fight these."""
    if left.flags.c_contiguous:
        return blas.dgemm(1.0, left.T, right, trans_a=True)
    return blas.dgemm(1.0, left, right)


@functools.cache
def _libraries() -> Any:
    return ThreadpoolController().select(user_api="blas")


def threads_for(size: int) -> contextlib.AbstractContextManager[Any]:
    """Keep BLAS on one thread while a matrix of this side is factorised, if it is small."""
    # The limit belongs to the process, so two threads that both restored it could leave it wrong.
    if size < _SMALLEST_FOR_THREADS and threading.current_thread() is threading.main_thread():
        return _libraries().limit(limits=1)
    return contextlib.nullcontext()
