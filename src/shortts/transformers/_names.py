"""Column names that are unique, readable and accepted by LightGBM."""

import re
from collections.abc import Iterable, Sequence

# LightGBM refuses JSON's punctuation and turns spaces into underscores; XGBoost refuses "<".
_UNSAFE = re.compile(r'[\s\x00-\x1f\[\]{}:,"<]+')


def make_unique(names: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """The names in order, with a number after each that repeats one or is `reserved`."""
    taken, unique = set(reserved), []
    for name in names:
        candidate, copy = name, 1
        while candidate in taken:
            copy += 1
            candidate = f"{name}_{copy}"
        taken.add(candidate)
        unique.append(candidate)
    return unique


def channel_labels(names: Sequence[str] | None, n_channels: int) -> list[str]:
    """A prefix for each channel's columns. A name that is safe as it is stays as it is."""
    if names is None:
        return [f"ch{c}" for c in range(n_channels)]
    safe = [_UNSAFE.sub("_", name).strip("_") if _UNSAFE.search(name) else name for name in names]
    order = sorted(range(n_channels), key=lambda c: safe[c] != names[c])
    labels = dict(zip(order, make_unique(safe[c] or f"ch{c}" for c in order), strict=True))
    return [labels[c] for c in range(n_channels)]
