"""From a long CSV, with gaps and unequal visits, to a cross-validated score and a prediction.

    python examples/long_table.py
    python examples/long_table.py pbcseq.csv --time day --values bili chol albumin --target status
    python examples/long_table.py airfare.csv --time year --values fare passen --target dist \
        --task regression

Without a path it makes up a small table of clinic visits. It needs pandas.
"""

import argparse
import io

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score

import shortts as st


def score_and_predict(path, id, time, values, target, task):
    table = pd.read_csv(path)
    is_new = table[id] == table[id].iloc[-1]  # The last id plays the newcomer.
    X, y = st.from_long(table[~is_new], id=id, time=time, values=values, target=target)
    model = st.recommend(int(np.median(X.lengths)), task=task, random_state=0)
    folds = (KFold if task == "regression" else StratifiedKFold)(shuffle=True, random_state=0)
    score = cross_val_score(model, X, y, cv=folds).mean()
    print(f"{X}: cross-validated {'R^2' if task == 'regression' else 'accuracy'} {score:.2f}")
    new = st.from_long(table[is_new].drop(columns=target), id=id, time=time, values=values)
    print(f"Prediction for {id} {new.ids[0]}: {model.fit(X, y).predict(new)[0]}")


def made_up_visits():
    """A CSV of 200 patients with 2 to 8 visits each. Those who relapse have a rising marker."""
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(200), rng.integers(2, 9, 200))
    day = pd.Series(rng.integers(20, 60, len(patient))).groupby(patient).cumsum()
    relapses = (rng.random(200) < 0.5)[patient]
    visits = pd.DataFrame({"id": patient, "day": day, "status": np.where(relapses, "ill", "well")})
    visits["marker"] = rng.normal(5 + relapses * day / 50)
    visits["weight"] = np.where(rng.random(len(day)) < 0.2, np.nan, rng.normal(70, 9, len(day)))
    return io.StringIO(visits.sample(frac=1, random_state=0).to_csv(index=False))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("path", nargs="?", default=made_up_visits())
    parser.add_argument("--id", default="id")
    parser.add_argument("--time", default="day")
    parser.add_argument("--values", nargs="+", help="the default is all other columns")
    parser.add_argument("--target", default="status")
    parser.add_argument(
        "--task", choices=["classification", "regression"], default="classification"
    )
    score_and_predict(**vars(parser.parse_args()))
