"""What every shortts estimator adds to scikit-learn's base class: a versioned pickle."""

from typing import Any

from sklearn.base import BaseEstimator

from shortts._base.migrations import STEPS

FORMAT_VERSION = 1 + len(STEPS)


class Estimator(BaseEstimator):
    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        version = state.pop("_format_version")
        if version > FORMAT_VERSION:
            raise ValueError(
                f"This {type(self).__name__} was stored in format {version}, and this release of "
                f"shortts reads formats up to {FORMAT_VERSION}. Upgrade shortts to load it."
            )
        for migrate in STEPS[version - 1 :]:
            migrate(state)
        super().__setstate__(state)
