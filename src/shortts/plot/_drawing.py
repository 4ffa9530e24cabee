"""What the plots share: figures, colours, axes and legends."""

from collections.abc import Sequence
from typing import Any

from shortts._runtime.extras import require

# Names come from the user, and a dollar sign in one is no mathematics.
PLAIN = {"parse_math": False, "usetex": False}
GREY, BEFORE = "0.6", "time before the cutoff"
MOST_LABELS = 40


def axes(ax: Any, height: float = 4) -> Any:
    if ax is not None:
        return ax
    pyplot = require("matplotlib.pyplot", "plot")
    return pyplot.subplots(figsize=(7, height), layout="constrained")[1]


def check_kind(value: Any, kind: Any, expected: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"This plot takes {expected}; got {type(value).__name__}.")


def colours(count: int) -> list[Any]:
    if count <= 10:
        return [f"C{i}" for i in range(count)]
    pairs = require("matplotlib", "plot").colormaps["tab20"].colors
    return [*pairs[::2], *pairs[1::2]][:count]


def step_axis(ax: Any, label: str = "step") -> None:
    ax.set_xlabel(label)
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)


def name_rows(ax: Any, names: Sequence[str]) -> None:
    shown = range(0, len(names), -(-len(names) // MOST_LABELS))
    ax.set_yticks(shown, [names[i] for i in shown], **PLAIN)
    ax.set_ylim(len(names) - 0.5, -0.5)


def legend(ax: Any, handles: list[Any], names: list[str], title: str | None = None) -> None:
    # The names go in afterwards, as matplotlib hides those that start with an underscore.
    place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": 2 if len(names) > 12 else 1}
    box = ax.legend(handles, ["name"] * len(names), title=title, frameon=False, **place)
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=name, **PLAIN)
