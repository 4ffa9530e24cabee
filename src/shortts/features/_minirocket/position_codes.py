"""HDC-MiniROCKET's two position encodings, as polynomials in a step's relative position."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev
from scipy import fft

from shortts._typing import Array

# Takes positions of shape (n,) and gives their code vectors, of shape (n, n_columns).
Encoding = Callable[[Array], Array]
_TOLERANCE = 2e-6


def draw_sinusoids(rng: np.random.Generator, n_columns: int) -> Encoding:
    """Cosines and sines of random frequencies, whose similarity falls off as sinc."""
    frequencies = rng.uniform(-np.pi, np.pi, n_columns // 2)
    frequencies[0] = 0

    def encode(positions: Array) -> Array:
        angles = np.outer(1 + positions, frequencies)
        return np.hstack([np.cos(angles), np.sin(angles)[:, ::-1]])

    return encode


def draw_fractional_power(rng: np.random.Generator, n_columns: int) -> Encoding:
    """Fractional powers, under circular convolution, of one random vector."""
    log_spectrum = np.log(fft.fft(rng.uniform(-np.pi, np.pi, n_columns)))
    log_spectrum -= log_spectrum.real.max()  # Standardising undoes this; high powers stay finite.

    def encode(positions: Array) -> Array:
        codes = fft.ifft(np.exp(np.outer(1 + positions, log_spectrum))).real
        return (codes - codes.mean(axis=1, keepdims=True)) / codes.std(axis=1, keepdims=True)

    return encode


ENCODINGS = {"sinusoid": draw_sinusoids, "fractional-power": draw_fractional_power}


def fit_polynomials(encode: Encoding, scale: float) -> Array:
    """The Chebyshev coefficients, (terms, columns), of the codes from position 0 to `scale`."""
    n_nodes = 16 + int(2.5 * scale) if scale else 1
    while True:
        nodes = chebyshev.chebpts1(n_nodes)[::-1]
        coefficients = fft.dct(encode(scale * (nodes + 1) / 2), axis=0) / n_nodes
        coefficients[0] /= 2
        n_terms = 1 + np.flatnonzero(np.abs(coefficients).max(axis=1) > _TOLERANCE).max()
        if n_terms <= n_nodes - 2 or not scale:
            return coefficients[:n_terms].astype(np.float32)
        n_nodes *= 2


def stack_polynomials(polynomials: list[Array]) -> Array:
    """Coefficients for several scales as one (terms, columns, scales) array."""
    n_terms, n_columns = max(map(len, polynomials)), polynomials[0].shape[1]
    stacked = np.zeros((n_terms, n_columns, len(polynomials)), np.float32)
    for i, coefficients in enumerate(polynomials):
        stacked[: len(coefficients), :, i] = coefficients
    return stacked
