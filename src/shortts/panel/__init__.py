"""Collections of series, and the ways into one."""

from shortts.panel._convert import as_panel
from shortts.panel._panel import Block, Panel

__all__ = ["Block", "Panel", "as_panel"]
