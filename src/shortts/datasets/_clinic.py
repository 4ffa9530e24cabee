"""Synthetic records: a table of lab results, and one of the patients to predict for."""

from typing import Any

import numpy as np

from shortts._options import check_integer, make_rng
from shortts._typing import Seed
from shortts.panel import make_table

_START, _DAY = np.datetime64("2020-01-01", "us"), np.timedelta64(1, "D")
_REVIEW_DAY, _HORIZON, _LAST_DAY = 365, 730, 2200
# For each test: its usual value, how its logarithm follows the illness, and its noise.
_TESTS = {
    "bilirubin": (1.1, 0.55, 0.25),
    "albumin": (3.9, -0.07, 0.05),
    "platelets": (250, -0.1, 0.2),
}


def make_clinic(
    n_patients: int = 1000, *, library: str | None = None, random_state: Seed = 0
) -> tuple[Any, Any]:
    """Make up records of a liver clinic: lab results at uneven times, and each patient's outcome.

    Each patient has an illness that drifts at its own pace. It moves the lab results, brings visits
    closer together, and with age sets the risk of death. As in real tables, the results run past
    the date of the prediction, and some patients have none before it.

    Parameters
    ----------
    n_patients : int, default=1000
        How many patients to make.
    library : {"pandas", "polars", "pyarrow"}, optional
        The kind of table. The default is the first that is installed.
    random_state : int, Generator, RandomState or None, default=0
        Draws everything.

    Returns
    -------
    labs : table
        The columns ``patient``, ``taken``, ``test`` and ``result``.
    cohort : table
        A row for each ``patient``, with the date of a ``review``, ``age`` and ``sex``, and whether
        they ``died`` within two years of it. For time to an event, ``days`` is the follow-up from
        the review, and ``death`` whether it ended in one.

    See Also
    --------
    shortts.from_long : Turns these tables into series and their targets.

    Examples
    --------
    >>> from shortts.datasets import make_clinic
    >>> labs, cohort = make_clinic(100)
    >>> list(labs.columns), len(cohort)
    (['patient', 'taken', 'test', 'result'], 100)
    """
    n = check_integer("n_patients", n_patients, 1, 10**7)
    rng = make_rng(random_state)
    level, pace = rng.normal(size=n), rng.normal(0.2, 0.6, n) / 365
    age = rng.normal(55, 11, n).clip(18, 95).round()
    is_male = rng.random(n) < 0.4
    risk = 1.1 * (level + pace * (_REVIEW_DAY + 200)) + 0.04 * (age - 55) + 0.3 * is_male
    survived = 1 + (rng.weibull(1.3, n) * 2600 * np.exp(-risk)).astype(np.int64)
    followed = np.minimum(survived, rng.integers(_HORIZON, _LAST_DAY - _REVIEW_DAY, n))
    enrolled = _START + rng.integers(730, size=n) * _DAY

    patient = np.arange(n).repeat(rng.poisson(24 * np.exp(0.25 * level)))
    day = rng.integers(_LAST_DAY, size=len(patient))
    test = np.tile(np.arange(len(_TESTS)), len(day))
    patient, day = patient.repeat(len(_TESTS)), day.repeat(len(_TESTS))
    usual, effect, noise = np.array(list(_TESTS.values()))[test].T
    result = usual * np.exp(effect * (level[patient] + pace[patient] * day) + rng.normal(0, noise))
    rows = np.flatnonzero((day < _REVIEW_DAY + followed[patient]) & (rng.random(len(day)) < 0.85))
    rows = rows[np.lexsort((day[rows], patient[rows]))]
    labs = {
        "patient": patient[rows],
        "taken": enrolled[patient[rows]] + day[rows] * _DAY,
        "test": np.array(list(_TESTS))[test[rows]],
        "result": result[rows].round(2),
    }
    cohort = {
        "patient": np.arange(n),
        "review": enrolled + _REVIEW_DAY * _DAY,
        "age": age,
        "sex": np.where(is_male, "male", "female"),
        "died": survived <= _HORIZON,
        "days": followed,
        "death": survived == followed,
    }
    return make_table(labs, library), make_table(cohort, library)
