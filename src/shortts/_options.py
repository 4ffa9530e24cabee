"""Checks on the options that users give, with messages that name the option and its range."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from shortts._typing import Seed


def _is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _range_text(low: float, high: float) -> str:
    return f"of at least {low}" if high == math.inf else f"from {low} to {high}"


def check_integer(name: str, value: Any, low: int, high: float = math.inf) -> int:
    if not (_is_integer(value) and low <= value <= high):
        raise ValueError(f"{name} must be an integer {_range_text(low, high)}; got {value!r}.")
    return int(value)


def check_number(name: str, value: Any, low: float, high: float = math.inf) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not (is_number and low <= value <= high):
        raise ValueError(f"{name} must be a number {_range_text(low, high)}; got {value!r}.")
    return float(value)


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return value


def check_choices(name: str, values: Any, choices: Collection[str]) -> list[str]:
    """One choice, or a list of distinct ones, as a list."""
    listed = list(values) if isinstance(values, list | tuple | np.ndarray) else [values]
    chosen = [str(check_choice(f"Each of {name}", value, choices)) for value in listed]
    if not chosen or len(set(chosen)) < len(chosen):
        raise ValueError(f"{name} must name at least one choice, and none twice; got {values!r}.")
    return chosen


def check_n_jobs(n_jobs: Any) -> None:
    if n_jobs is not None and not (_is_integer(n_jobs) and n_jobs != 0):
        raise ValueError(
            f"n_jobs must be None, a number of threads, or -1 for all cores; got {n_jobs!r}."
        )


def make_rng(random_state: Seed) -> np.random.Generator:
    """A generator for `random_state`. None draws fresh entropy, not NumPy's global state."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**32, size=4, dtype=np.uint32))
    if random_state is not None and not isinstance(random_state, np.random.Generator):
        check_integer("random_state, unless None, a Generator or a RandomState,", random_state, 0)
    return np.random.default_rng(random_state)
