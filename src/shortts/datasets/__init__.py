"""Three small real data sets, and a generator of long series."""

from shortts.datasets._bundled import load_japanese_vowels, load_libras, load_pendigits
from shortts.datasets._generated import make_long_series

__all__ = ["load_japanese_vowels", "load_libras", "load_pendigits", "make_long_series"]
