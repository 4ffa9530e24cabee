"""Run where no extra is installed: each feature that needs one must name it."""

import numpy as np

import shortts as st

X = [[1, 2, 3], [3, 1, 2]]
follow_up = np.array([(True, 1), (True, 2)], [("event", bool), ("time", float)])
for extra, use in {
    "plot": lambda: st.plot.series(X),
    "survival": lambda: st.CoxnetCV().fit(X, follow_up),
    "torch": lambda: st.GRUClassifier().fit(X, [0, 1]),
    "ts2vec": lambda: st.TS2Vec().fit(X),
    "tsfresh": lambda: st.TSFresh().fit(X),
}.items():
    message = "no error"
    try:
        use()
    except ImportError as error:
        message = str(error)
    if f"shortts[{extra}]" not in message:
        raise SystemExit(f"Without the extra {extra!r}: {message}")
print("Each missing extra is named.")
