"""Loading LightGBM only when it is asked for."""

import importlib
from typing import Any


def load_lightgbm() -> Any:
    try:
        return importlib.import_module("shortts.tabular._lightgbm")
    except OSError as error:
        raise ImportError(
            f"LightGBM cannot load: {error}. It needs OpenMP: run `brew install libomp` on macOS, "
            "or install libgomp1 on Linux. The default models of shortts work without it."
        ) from error
