"""What the Auto and GRU estimators share: reading series, for an ensemble to learn from."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from shortts._base.sampling import loaded
from shortts._base.series import SeriesPredictor, read_once
from shortts._base.weights import paired_groups
from shortts._runtime.batches import LazyTable, for_each_row, map_chunks
from shortts._typing import Array, SeriesLike
from shortts.models._recipes import RECORDS, Recipe, recipe_for, union_of
from shortts.panel import Panel, as_panel
from shortts.tabular import Ensemble, Problem, fingerprints


class SeriesEnsemble(Ensemble, SeriesPredictor):
    """Base class of the ensembles whose X is a collection of series."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": False}

    def _read_problem(
        self, X: SeriesLike, y: Any, sample_weight: Any, groups: Any
    ) -> tuple[SeriesLike, Panel, Array, Problem]:
        """All the series, a Panel of them or of a sample, their targets, and the problem."""
        X = read_once(self, X)
        groups = paired_groups(X, y, sample_weight, groups)
        panel, y = self._read_training(*loaded(X, y)), self._read_target(y)
        X = panel if len(panel) == len(y) else X  # Only a large Dask array stays one.
        prints = _series_fingerprints(X, recipe_for(panel))
        return X, panel, y, self._make_problem(prints, y, sample_weight, groups)

    def _predict_with(self, predict: Callable[[Panel], Array], X: SeriesLike) -> Any:
        return map_chunks(partial(self._predict_chunk, predict), X)

    def _predict_chunk(self, predict: Callable[[Panel], Array], X: SeriesLike) -> Array:
        return predict(self._read(X))


def _series_fingerprints(X: SeriesLike, recipe: Recipe) -> Array:
    """These tell which series are copies of each other, so that no fold splits them."""
    if recipe is not RECORDS:
        return for_each_row(lambda series: fingerprints(as_panel(series)), X)
    # Records with equal values may still differ in their times.
    features = union_of(recipe.recommended.parts, 0, None).set_output(transform="default").fit(X)
    return for_each_row(fingerprints, LazyTable(lambda rows: features.transform(X[rows]), len(X)))
