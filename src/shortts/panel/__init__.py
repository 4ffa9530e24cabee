"""Collections of series, and the ways into one."""

from shortts.panel._convert import as_panel, read_series
from shortts.panel._export import Origin, channel_names, with_static
from shortts.panel._feature_table import read_table
from shortts.panel._headings import (
    id_and_time,
    is_sorted_as_text,
    names_rows,
    repeated_measures,
    stem,
)
from shortts.panel._missing import is_missing, read_target
from shortts.panel._pairing import ScoresPairs, check_order, check_pairs, refuse_target_column
from shortts.panel._panel import Block, Panel
from shortts.panel._read import Found, as_numbers, column_names, frame_numbers, is_pandas
from shortts.panel._storage import Packed, Padded, ranks

__all__ = [
    "Block",
    "Found",
    "Origin",
    "Packed",
    "Padded",
    "Panel",
    "ScoresPairs",
    "as_numbers",
    "as_panel",
    "channel_names",
    "check_order",
    "check_pairs",
    "column_names",
    "frame_numbers",
    "id_and_time",
    "is_missing",
    "is_pandas",
    "is_sorted_as_text",
    "names_rows",
    "ranks",
    "read_series",
    "read_table",
    "read_target",
    "refuse_target_column",
    "repeated_measures",
    "stem",
    "with_static",
]
