import numpy as np


def shapelets(x, fitted):
    """The features of one gap-free, standardised (channels, steps) series."""
    steps = np.arange(x.shape[1])
    n_points = fitted.resolution_ * steps[-1] + 1
    features = []
    for k, (size, dilation) in enumerate(zip(fitted.sizes_, fitted.dilations_, strict=True)):
        span = (size - 1) * dilation
        starts = np.arange(max(n_points - span + 2 * (span // 4), 1)) - span // 4
        times = np.add.outer(starts, dilation * np.arange(size)) / fitted.resolution_
        total = 0
        for channel, values in zip(fitted.channels_[k], fitted.values_[k], strict=True):
            if channel >= 0:
                gaps = np.interp(times, steps, x[channel]) - values[:size]
                gaps -= fitted.centred_[k] * gaps.mean(axis=1, keepdims=True)
                total += (gaps**2).sum(axis=1)
        features.append(np.sqrt(total.min()))
    return np.array(features)
