"""Which columns of a long table may play which role."""

from typing import Any

import numpy as np

from shortts.io._table import refuse_target_in
from shortts.panel import Panel, names_rows

# Among fewer series, a channel may stand still by chance.
_SERIES_TO_TELL = 20


def check_roles(roles: dict[str, list[Any]], channels: Any, time_channel: bool) -> None:
    if not roles["id"] or not roles["time"]:
        raise ValueError("id and time must each name a column.")
    for role in ("time", "variable", "target"):
        if len(roles[role]) > 1:
            raise ValueError(f"{role} must name one column; got {roles[role]}.")
    if roles["variable"] and len(roles["values"]) != 1:
        raise ValueError(
            f"With variable=, values must name the one column of values; got {roles['values']}."
        )
    if not roles["values"] and not time_channel:
        raise ValueError("No column is left to be a channel. Name one in values=.")
    if channels is not None and not roles["variable"]:
        raise ValueError("channels picks from the column variable=. To pick columns, use values=.")
    refuse_target_in(roles, "values", "static", "time", "variable")
    for name in set(roles["id"]) & set(roles["time"]):
        raise ValueError(f"Column {name!r} is both an id and the time. Take it out of id.")


def refuse_row_names(names: list[Any]) -> None:
    for name in filter(names_rows, names):
        raise ValueError(
            f"Column {name!r} looks like an id or a row number. As a channel it would teach a "
            "model the order of the table. Drop it, or list the channels in values=."
        )


def refuse_fixed_channels(panel: Panel, names: list[Any]) -> None:
    """The length of follow-up, or a copy of the target, must not become a channel unasked."""
    if np.count_nonzero(panel.lengths > 1) < _SERIES_TO_TELL:
        return
    varies, repeats = np.zeros((2, panel.n_channels), bool)
    for _, values, _, _ in panel.blocks():
        low, high = np.fmin.reduce(values, axis=2), np.fmax.reduce(values, axis=2)
        varies |= (low < high).any(axis=0)
        repeats |= (np.count_nonzero(values == values, axis=2) > 1).any(axis=0)
        if varies.all():
            return
    fixed = [name for name, is_fixed in zip(names, repeats & ~varies, strict=False) if is_fixed]
    if fixed and varies[: len(names)].any():
        raise ValueError(
            f"The columns {fixed} never change within a series, so they describe it as a whole, "
            "and may give the target away. List the channels in values=, and name in static= "
            "those of these columns that are known before the target is."
        )
