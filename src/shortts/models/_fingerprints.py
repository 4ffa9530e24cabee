"""Telling which series are copies of each other, so that no fold splits them."""

from shortts._runtime.batches import LazyTable, for_each_row
from shortts._typing import Array, SeriesLike
from shortts.models._recipes import RECORDS, Recipe, union_of
from shortts.panel import as_panel
from shortts.tabular import fingerprints


def series_fingerprints(X: SeriesLike, recipe: Recipe) -> Array:
    if recipe is not RECORDS:
        return for_each_row(lambda series: fingerprints(as_panel(series)), X)
    # Records with equal values may still differ in their times.
    features = union_of(recipe.recommended.parts, 0, None).set_output(transform="default").fit(X)
    return for_each_row(fingerprints, LazyTable(lambda rows: features.transform(X[rows]), len(X)))
