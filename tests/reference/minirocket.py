from itertools import combinations

import numpy as np

WEIGHTS = np.array([np.where(np.isin(range(9), taps), 2, -1) for taps in combinations(range(9), 3)])


def taps(x, dilation, n_taps=9):
    """The (taps, steps) matrix that a centred, dilated kernel reads, with zeros outside x."""
    padded = np.pad(x, n_taps // 2 * dilation)
    return np.array([padded[m * dilation :][: len(x)] for m in range(n_taps)])


def response(series, dilation, kernel, channels):
    return WEIGHTS[kernel] @ taps(series[channels[channels >= 0]].sum(axis=0), dilation)


def windows(series, dilations, n_biases, channels, biases):
    """For each kernel at each dilation: its pooled steps, the responses there, and its columns."""
    column, length = 0, series.shape[1]
    for rank, (dilation, count) in enumerate(zip(dilations, n_biases, strict=True)):
        for kernel in range(84):
            steps = np.arange(length)
            if (rank + kernel) % 2 and length > 8 * dilation:
                steps = steps[4 * dilation : -4 * dilation]
            responses = response(series, dilation, kernel, channels[rank, kernel])
            yield steps, responses[steps], slice(column, column + count)
            column += count


def minirocket(series, plan):
    parts = windows(series, *plan)
    return np.concatenate([(r > plan.biases[cols, None]).mean(axis=1) for _, r, cols in parts])


def multirocket(series, plan):
    columns = []
    for _, responses, biases in windows(series, *plan):
        for bias in plan.biases[biases]:
            above = np.flatnonzero(responses > bias)
            runs = np.split(above, np.flatnonzero(np.diff(above) > 1) + 1)
            means = (np.mean(responses[above] - bias), above.mean()) if len(above) else (0, -1)
            columns.append((len(above) / len(responses), max(map(len, runs)), *means))
    return np.transpose(columns).ravel()


def hdc(series, plan, codes, *, subtract=False):
    """`codes` has a row for each step and a column for each bias."""
    sums = []
    for steps, responses, columns in windows(series, *plan):
        above = responses[:, None] > plan.biases[columns]
        sums.append(np.sum((2 * above - 1 if subtract else above) * codes[steps, columns], axis=0))
    return np.concatenate(sums)
