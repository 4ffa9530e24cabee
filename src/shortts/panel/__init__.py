"""Collections of series, and the ways into one."""

from shortts.panel._convert import as_panel
from shortts.panel._long import from_long
from shortts.panel._panel import Block, Panel
from shortts.panel._ts import read_ts
from shortts.panel._ucr import read_ucr
from shortts.panel._wide import from_wide

__all__ = ["Block", "Panel", "as_panel", "from_long", "from_wide", "read_ts", "read_ucr"]
