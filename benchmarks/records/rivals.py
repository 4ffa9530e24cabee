"""What a data scientist would do without shortts. Nothing here imports it."""

import re
from functools import partial

import lightgbm
import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

AGGREGATES = ["first", "last", "mean", "min", "max", "std", "count", "sum"]


def in_days(span):
    return span / pd.Timedelta("1D") if span.dtype.kind == "m" else span


def one_hot(table):
    """Indicators for the 15 most frequent levels of each text column."""
    for name in table.select_dtypes(exclude=["number", "bool"]):
        column = table.pop(name)
        for level in column.value_counts().index[:15]:
            table[f"{name}_{level}"] = (column == level).where(column.notna()).astype(float)
    return table


def history(task):
    """The events that each sample may see, in order, with the `sample` and their `ago`."""
    samples = task.samples[["id", "cutoff"]].reset_index(names="sample")
    events = task.events.merge(samples, on="id")
    events = events[events["time"] <= events["cutoff"]].sort_values("time", kind="stable")
    ago = in_days(events["cutoff"] - events["time"])
    return events.drop(columns=["id", "time", "cutoff"]).assign(ago=ago)


def with_covariates(task, features):
    covariates = one_hot(task.samples[task.covariates].copy())
    table = pd.concat([features.reindex(task.samples.index), covariates], axis=1)
    return table.astype(float).replace([np.inf, -np.inf], np.nan).to_numpy()


def pandas_features(task):
    events = history(task)
    ages = events.groupby("sample")["ago"].agg(["min", "max"])
    if "variable" in events:
        found = events.groupby(["sample", "variable"])["value"].agg(AGGREGATES).unstack()
    else:
        channels = one_hot(events.drop(columns=["sample", "ago"])).astype(float)
        found = channels.groupby(events["sample"]).agg(AGGREGATES).swaplevel(axis=1)
    return with_covariates(task, pd.concat([found, found["last"] - found["first"], ages], axis=1))


def tall(task):
    events = history(task)
    if "variable" not in events:
        events = one_hot(events).melt(["sample", "ago"])
    return events.dropna().assign(time=lambda t: -t["ago"]).astype({"value": float})


def tsfresh_features(task, settings="EfficientFCParameters"):
    from tsfresh import feature_extraction

    roles = {"column_id": "sample", "column_sort": "time", "column_kind": "variable"}
    events = tall(task)
    found = feature_extraction.extract_features(
        events.assign(variable=events["variable"].map(lambda name: re.sub("_+", "-", name))),
        **roles,
        column_value="value",
        default_fc_parameters=getattr(feature_extraction, settings)(),
        n_jobs=0,
        disable_progressbar=True,
    )
    return with_covariates(task, found)


def featuretools_features(task, primitives=None):
    """Deep feature synthesis, by default with its own primitives."""
    import featuretools

    events = history(task).reset_index(drop=True)
    if "variable" in events:
        wide = events.pivot(columns="variable", values="value")
        events = pd.concat([events[["sample", "ago"]], wide], axis=1)
    text = events.select_dtypes(exclude=["number", "bool"]).columns
    kinds = {k: "Categorical" if k in text else "Double" for k in events if k != "sample"}
    entities = featuretools.EntitySet()
    entities.add_dataframe(pd.DataFrame({"sample": task.samples.index}), "samples", "sample")
    entities.add_dataframe(events.reset_index(names="row"), "events", "row", kinds)
    entities.add_relationship("samples", "sample", "events", "sample")
    options = {"target_dataframe_name": "samples", "agg_primitives": primitives, "max_depth": 1}
    return with_covariates(task, one_hot(featuretools.dfs(entityset=entities, **options)[0]))


def boosting(task, X, y, X_new):
    """LightGBM with 15 leaves, and its rounds by 3-fold cross-validation."""
    options = {"num_leaves": 15, "learning_rate": 0.05, "feature_fraction": 0.5}
    options |= {"num_threads": 1, "verbose": -1, "seed": 0}
    if has_classes := task.kind == "classification":
        classes, y = np.unique(y, return_inverse=True)
        many = {"objective": "multiclass", "num_class": len(classes)}
        options |= many if len(classes) > 2 else {"objective": "binary"}
    rows, stop = lightgbm.Dataset(X, y), lightgbm.early_stopping(30, verbose=False)
    curve = lightgbm.cv(options, rows, 2000, nfold=3, stratified=has_classes, callbacks=[stop])
    found = lightgbm.train(options, rows, len(next(iter(curve.values())))).predict(X_new)
    return np.column_stack([1 - found, found]) if has_classes and found.ndim == 1 else found


def linear(task, X, y, X_new):
    if task.kind == "regression":
        model = RidgeCV(np.logspace(-1, 5, 13))
    else:
        model = LogisticRegressionCV(Cs=np.logspace(-3, 0, 4), cv=3, scoring="neg_log_loss")
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    trim = FunctionTransformer(lambda table: table.clip(-5, 5))
    model = make_pipeline(imputer, StandardScaler(), trim, model).fit(X, y)
    return getattr(model, "predict_proba", model.predict)(X_new)


def average(task, *arrays):
    return (boosting(task, *arrays) + linear(task, *arrays)) / 2


RIVALS = {
    "baseline": (pandas_features, average),
    "tsfresh": (tsfresh_features, boosting),
    "tsfresh, minimal": (partial(tsfresh_features, settings="MinimalFCParameters"), boosting),
    "featuretools": (featuretools_features, boosting),
}
