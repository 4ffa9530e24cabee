"""Fit the recommended pipeline on a data set from each length regime, then search for a better one.

The first run compiles the kernels, so it takes longer than later ones.
"""

import time

from sklearn.model_selection import GridSearchCV, train_test_split

import shortts as st

DATA_SETS = {
    "Pen digits": st.datasets.load_pendigits(return_X_y=True),
    "Japanese vowels": st.datasets.load_japanese_vowels(return_X_y=True),
    "Libras": st.datasets.load_libras(return_X_y=True),
    "Generated": st.datasets.make_long_series(),
}

for name, (X, y) in DATA_SETS.items():
    X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
    T = X.shape[-1]
    start = time.perf_counter()
    accuracy = st.recommend(T, random_state=0).fit(X_train, y_train).score(X_test, y_test)
    seconds = time.perf_counter() - start
    print(f"{name:16} T = {T:<4}{st.regime(T).name:11} accuracy {accuracy:.3f} in {seconds:.1f} s")

print("\nA grid search over representations, on 900 pen digits")
X, y = DATA_SETS["Pen digits"]
candidates = [st.RawVectorizer(), st.Quant(), st.MiniRocket(random_state=0)]
search = GridSearchCV(st.recommend(8, random_state=0), {"representation": candidates}, cv=3)
results = search.fit(X[:900], y[:900]).cv_results_
for candidate, accuracy, seconds in zip(
    candidates, results["mean_test_score"], results["mean_fit_time"], strict=True
):
    print(f"{type(candidate).__name__:36} accuracy {accuracy:.3f} in {seconds:.1f} s")
