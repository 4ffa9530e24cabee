"""Pickles that name a class by its public path, so that modules can move, and have a format."""

import pkgutil
import sys
from typing import Any

# Raise this when a stored attribute changes its name or meaning, and extend that class's _upgrade.
FORMAT_VERSION = 3


def _restore(path: str) -> Any:
    return object.__new__(pkgutil.resolve_name(path))


_restore.__module__ = "shortts"


class Stored:
    """Base class of all that users pickle."""

    def __reduce_ex__(self, protocol: Any) -> Any:
        name = type(self).__name__
        if getattr(sys.modules["shortts"], name, None) is not type(self):
            return super().__reduce_ex__(protocol)
        return _restore, (f"shortts.{name}",), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        state: Any = super().__getstate__()
        return {**state, "_format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        version = state.pop("_format_version", 2)  # Up to format 2, only estimators had one.
        if version > FORMAT_VERSION:
            raise ValueError(
                f"This {type(self).__name__} was stored in format {version}, and this release of "
                f"shortts reads formats up to {FORMAT_VERSION}. Upgrade shortts to load it."
            )
        vars(self).update(state)
        if version < FORMAT_VERSION:
            self._upgrade(version)

    def _upgrade(self, version: int) -> None:
        """Bring attributes that were stored in an earlier format up to date."""
