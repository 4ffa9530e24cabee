"""Type aliases shared across the package."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Seed: TypeAlias = int | np.integer | np.random.RandomState | np.random.Generator | None
# Whatever `as_panel` accepts. Frames are duck-typed, so no narrower union holds them.
SeriesLike: TypeAlias = Any
