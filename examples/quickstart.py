"""Predict from records, and then from an array. This needs pandas.

The first run compiles the methods that it uses, so it takes much longer than later ones.
"""

from sklearn.metrics import roc_auc_score

import shortts as st

print("From records: who will die within two years of their review?", flush=True)
labs, cohort = st.datasets.make_clinic()
columns = {"id": "patient", "time": "taken", "variable": "test", "values": "result"}
X, y = st.from_long(
    labs, **columns, samples=cohort, cutoff="review", static=["age", "sex"], target="died"
)
model = st.AutoClassifier(random_state=0).fit(X[:800], y[:800])
risk = model.predict_proba(X[800:])[:, 1]
for patient, probability in zip(X.ids[800:803], risk, strict=False):
    print(f"  Patient {patient} has a risk of {probability:.0%}.")
print(f"  ROC AUC on 200 new patients: {roc_auc_score(y[800:], risk):.3f}")

print("From an array: which digit do eight pen positions show?", flush=True)
X, y = st.datasets.load_pendigits(return_X_y=True)
model = st.recommend(X, random_state=0).fit(X[:1000], y[:1000])
print(f"  Accuracy on 1,000 new digits: {model.score(X[1000:2000], y[1000:2000]):.3f}")
