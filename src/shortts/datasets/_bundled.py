"""The data sets that ship with the package. `data/README.md` gives their provenance."""

from importlib import resources
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from shortts._typing import Array
from shortts.panel import Panel

_LICENCE = "UCI Machine Learning Repository, CC BY 4.0."


def _arrays(name: str) -> dict[str, Array]:
    with resources.files("shortts.datasets").joinpath("data", f"{name}.npz").open("rb") as file:
        return dict(np.load(file))


def _result(X: Any, labels: Array, channels: list[str], about: str, return_X_y: bool) -> Any:
    y = labels.astype(np.int64)
    if return_X_y:
        return X, y
    return Bunch(data=X, target=y, channel_names=channels, DESCR=f"{about} {_LICENCE}")


def load_pendigits(*, return_X_y: bool = False) -> Any:
    """Load handwritten digits as eight pen positions: 10,992 series, 2 channels, 10 classes.

    By E. Alpaydin and F. Alimoglu; UCI Machine Learning Repository, CC BY 4.0.

    Parameters
    ----------
    return_X_y : bool, default=False
        Whether to return (X, y) in place of a Bunch.

    Returns
    -------
    Bunch, or tuple of (X, y)
        A Bunch has X as `data` and y as `target`, with `channel_names` and `DESCR`. X is
        an array of shape (10992, 2, 8), and y an array of shape (10992,).

    See Also
    --------
    load_libras : Longer series, and fewer.

    Examples
    --------
    >>> from shortts.datasets import load_pendigits
    >>> X, y = load_pendigits(return_X_y=True)
    >>> X.shape
    (10992, 2, 8)
    """
    stored = _arrays("pendigits")
    about = "Pen-Based Recognition of Handwritten Digits, by E. Alpaydin and F. Alimoglu."
    return _result(stored["values"].astype(float), stored["labels"], ["x", "y"], about, return_X_y)


def load_libras(*, return_X_y: bool = False) -> Any:
    """Load signs of Brazilian sign language: 360 series, 2 channels, 45 steps, 15 classes.

    The series are movements of a hand, sorted by class. By D. Dias, S. Peres and H. Bíscaro; UCI
    Machine Learning Repository, CC BY 4.0.

    Parameters
    ----------
    return_X_y : bool, default=False
        Whether to return (X, y) in place of a Bunch.

    Returns
    -------
    Bunch, or tuple of (X, y)
        A Bunch has X as `data` and y as `target`, with `channel_names` and `DESCR`. X is
        an array of shape (360, 2, 45), and y an array of shape (360,).

    See Also
    --------
    load_pendigits : Shorter series, and more.

    Examples
    --------
    >>> from shortts.datasets import load_libras
    >>> X, y = load_libras(return_X_y=True)
    >>> X.shape
    (360, 2, 45)
    """
    stored = _arrays("libras")
    about = "Libras Movement, by D. Dias, S. Peres and H. Bíscaro."
    return _result(stored["values"], stored["labels"], ["x", "y"], about, return_X_y)


def load_japanese_vowels(*, return_X_y: bool = False) -> Any:
    """Load nine speakers saying "ae": a Panel of 640 series, 12 channels and 7 to 29 steps.

    The channels are cepstrum coefficients. The first 270 series are the original training set.
    By M. Kudo, J. Toyama and M. Shimbo; UCI Machine Learning Repository, CC BY 4.0.

    Parameters
    ----------
    return_X_y : bool, default=False
        Whether to return (X, y) in place of a Bunch.

    Returns
    -------
    Bunch, or tuple of (X, y)
        A Bunch has X as `data` and y as `target`, with `channel_names` and `DESCR`. X is
        a Panel, and y an array of shape (640,).

    See Also
    --------
    load_pendigits : Series of one length.

    Examples
    --------
    >>> from shortts.datasets import load_japanese_vowels
    >>> X, y = load_japanese_vowels(return_X_y=True)
    >>> X
    Panel(640 series, 12 channels, 7 to 29 steps)
    """
    stored = _arrays("japanese_vowels")
    channels = [f"cepstrum{i}" for i in range(1, 13)]
    series = np.hsplit(stored["millionths"] / 1e6, np.cumsum(stored["lengths"])[:-1])
    about = "Japanese Vowels, by M. Kudo, J. Toyama and M. Shimbo."
    X = Panel(series, channel_names=channels)
    return _result(X, stored["labels"], channels, about, return_X_y)
