import numpy as np


def statistic(name, times, values, cutoff, span):
    """Of one channel's observed values up to the cutoff. `span` is None for all of them."""
    if name.startswith("decayed"):
        weights = 0.5 ** ((cutoff - times) / span)
        found = {"count": weights.sum(), "sum": weights @ values}
        found["mean"] = np.average(values, weights=weights) if len(values) else np.nan
        return found[name.removeprefix("decayed_")]
    if span is not None:
        times, values = times[times > cutoff - span], values[times > cutoff - span]
    totals = {
        "count": len(values),
        "sum": values.sum(),
        "distinct": len(set(values)),
        "changes": np.count_nonzero(np.diff(values)),
    }
    if name in totals:
        return totals[name]
    least = {"std": 2, "slope": 2, "mean_abs_change": 2, "prev1": 2, "prev2": 3}.get(name, 1)
    if len(values) < least or (name == "slope" and np.ptp(times) == 0):
        return np.nan
    return {
        "last": lambda: values[-1],
        "first": lambda: values[0],
        "prev1": lambda: values[-2],
        "prev2": lambda: values[-3],
        "change": lambda: values[-1] - values[0],
        "mean": values.mean,
        "min": values.min,
        "max": values.max,
        "std": lambda: values.std(ddof=1),
        "slope": lambda: np.polyfit(times - times[0], values - values[0], 1)[0],
        "median": lambda: np.median(values),
        "q10": lambda: np.quantile(values, 0.1),
        "mean_abs_change": lambda: np.abs(np.diff(values)).mean(),
        "since_last": lambda: cutoff - times[-1],
        "since_first": lambda: cutoff - times[0],
    }[name]()


def level_statistic(name, times, labels, level, cutoff, span):
    is_level = 1.0 * (labels == level)
    if name in ("last", "first", "prev1", "prev2"):
        return statistic(name, times, is_level, cutoff, span)
    if name.endswith("share"):
        return statistic(name.replace("share", "mean"), times, is_level, cutoff, span)
    return statistic(name, times[is_level > 0], is_level[is_level > 0], cutoff, span)
