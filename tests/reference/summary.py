import numpy as np

STATISTICS = {
    "mean": lambda t, x: x.mean(),
    "std": lambda t, x: x.std(),
    "variance": lambda t, x: x.var(),
    "min": lambda t, x: x.min(),
    "max": lambda t, x: x.max(),
    "median": lambda t, x: np.median(x),
    "slope": lambda t, x: np.polyfit(t, x, 1)[0] if len(x) > 1 else 0,
    "area": lambda t, x: np.trapezoid(x, t),
    "change": lambda t, x: x[-1] - x[0],
    "range": lambda t, x: np.ptp(x),
    "last": lambda t, x: x[-1],
    "direction": lambda t, x: np.sign(x[-1] - x[0]),
    "argmax": lambda t, x: t[x.argmax()],
}


def summarize(series, names):
    features = []
    for x in series:
        t = np.flatnonzero(~np.isnan(x))
        features += [STATISTICS[name](t, x[t]) if len(t) else np.nan for name in names]
    return np.array(features, float)
