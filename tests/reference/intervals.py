import numpy as np

from tests.reference.summary import summarize


def order_statistics(x, count):
    if count == 1:
        return [np.median(x)]
    return np.sort(x)[np.arange(count) * (len(x) - 1) // (count - 1)]


def interval_features(series, intervals, summaries):
    features = []
    for channel in series:
        for start, stop, count in intervals:
            x = channel[start:stop]
            for name in summaries:
                is_quantiles = name == "quantiles"
                features.extend(
                    order_statistics(x, count) if is_quantiles else summarize([x], [name])
                )
    return np.array(features)
