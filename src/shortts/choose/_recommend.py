"""The pipeline for each length regime."""

from typing import Any

from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline

from shortts._options import check_choice
from shortts._typing import Seed
from shortts.choose._regimes import regime
from shortts.models._blend import BlendClassifier, BlendRegressor
from shortts.transformers._hydra import Hydra
from shortts.transformers._minirocket import MiniRocket
from shortts.transformers._raw import RawVectorizer
from shortts.transformers._sparse_scaler import SparseScaler
from shortts.transformers._summary import NaNSafeDerived, SummaryStats


def recommend(
    T: int,
    *,
    task: str = "classification",
    model: Any = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> Pipeline:
    """An unfitted Pipeline, with the steps "representation" and "model", for series of T steps."""
    check_choice("task", task, ("classification", "regression"))
    options: dict[str, Any] = {"random_state": random_state, "n_jobs": n_jobs}
    raw = [("raw", RawVectorizer(n_jobs=n_jobs)), ("derived", NaNSafeDerived(n_jobs=n_jobs))]
    statistics = SummaryStats(statistics=("mean", "std", "min", "max", "median", "slope"))
    parts = {
        "very short": raw,
        "short": [*raw, ("statistics", statistics)],
        "medium": [("minirocket", MiniRocket(**options))],
        "long": [
            ("minirocket", MiniRocket(**options)),
            ("hydra", make_pipeline(Hydra(**options), SparseScaler())),
        ],
    }[regime(T).name]
    if model is None:
        model = (BlendClassifier if task == "classification" else BlendRegressor)(**options)
    representation = FeatureUnion(parts, verbose_feature_names_out=False)
    return Pipeline([("representation", representation), ("model", model)])
