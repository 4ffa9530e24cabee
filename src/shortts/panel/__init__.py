"""Collections of series, and the ways into one."""

from shortts.panel._convert import as_panel, plain_shape, read_series
from shortts.panel._export import Origin, channel_names, with_static
from shortts.panel._headings import is_sorted_as_text, names_rows, repeated_measures, stem
from shortts.panel._missing import is_missing
from shortts.panel._pairing import ScoresPairs, check_order, check_pairs, refuse_target_column
from shortts.panel._panel import Block, Panel
from shortts.panel._read import (
    Found,
    as_numbers,
    column_names,
    frame_numbers,
    is_pandas,
    refuse_long_table,
)
from shortts.panel._storage import Packed, ranks

__all__ = [
    "Block",
    "Found",
    "Origin",
    "Packed",
    "Panel",
    "ScoresPairs",
    "as_numbers",
    "as_panel",
    "channel_names",
    "check_order",
    "check_pairs",
    "column_names",
    "frame_numbers",
    "is_missing",
    "is_pandas",
    "is_sorted_as_text",
    "names_rows",
    "plain_shape",
    "ranks",
    "read_series",
    "refuse_long_table",
    "refuse_target_column",
    "repeated_measures",
    "stem",
    "with_static",
]
