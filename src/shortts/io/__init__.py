"""Long and wide tables, and archive files."""

from shortts.io._long import from_long
from shortts.io._ts import read_ts
from shortts.io._ucr import read_ucr
from shortts.io._wide import from_wide

__all__ = ["from_long", "from_wide", "read_ts", "read_ucr"]
