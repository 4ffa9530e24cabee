"""Long and wide tables, and archive files."""

from shortts.io._follow_up import is_survival, read_survival
from shortts.io._long import from_long
from shortts.io._times import read_objects
from shortts.io._ts import read_ts
from shortts.io._ucr import read_ucr
from shortts.io._wide import from_wide

__all__ = [
    "from_long",
    "from_wide",
    "is_survival",
    "read_objects",
    "read_survival",
    "read_ts",
    "read_ucr",
]
