import itertools

import numpy as np


def rolling_features(x):
    columns = [*np.diff(x), *np.diff(x, 2)]
    for values, extreme, size in itertools.product((x, np.diff(x)), (np.fmax, np.fmin), (2, 4)):
        columns += [extreme.reduce(values[t : t + size]) for t in range(len(values) - size + 1)]
    return np.array(columns or x)
