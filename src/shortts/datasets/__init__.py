"""Three small real data sets, and generators of records and of long series."""

from shortts.datasets._bundled import load_japanese_vowels, load_libras, load_pendigits
from shortts.datasets._clinic import make_clinic
from shortts.datasets._generated import make_long_series

__all__ = [
    "load_japanese_vowels",
    "load_libras",
    "load_pendigits",
    "make_clinic",
    "make_long_series",
]
