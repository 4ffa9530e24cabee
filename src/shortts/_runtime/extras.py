"""Importing optional packages on demand."""

import importlib
from typing import Any


def require(module: str, extra: str) -> Any:
    """Import `module`. If its package is not installed, name the `extra` that brings it."""
    package = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        # A package that is there but broken has a better error of its own.
        if (error.name or "").partition(".")[0] != package:
            raise
        raise ModuleNotFoundError(
            f'This needs {package}, which is not installed. Run: pip install "shortts[{extra}]"',
            name=package,
        ) from None
