import numpy as np

from tests.reference.minirocket import taps


def rocket(series, sizes, dilations, padded, channels, weights, biases):
    features = []
    for k, (size, dilation) in enumerate(zip(sizes, dilations, strict=True)):
        response = biases[k] + sum(
            weights[k, i, :size] @ taps(series[channel], dilation, size)
            for i, channel in enumerate(channels[k][channels[k] >= 0])
        )
        half = size // 2 * dilation
        if not padded[k] and len(response) > 2 * half:
            response = response[half:-half]
        features += [np.mean(response > 0), response.max()]
    return np.array(features)
