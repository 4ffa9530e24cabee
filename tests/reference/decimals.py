"""Delimited numbers, one `float` call at a time."""

import numpy as np


def parse(text, separator):
    """The values, with infinity for whatever is no finite number, and each line's count."""
    lines = [line.split(None if separator == " " else separator) for line in text.splitlines()]
    return np.array([_number(field) for line in lines for field in line]), list(map(len, lines))


def _number(field):
    try:
        return np.nan if field.strip() == "?" else float(field)
    except ValueError:
        return np.inf
