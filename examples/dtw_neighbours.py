"""Classify sign-language hand movements by their nearest neighbour under dynamic time warping."""

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

import shortts as st

X, y = st.datasets.load_libras(return_X_y=True)
_, distinct = np.unique(X, axis=0, return_index=True)  # 30 series are copies of others.
X, y = X[distinct], y[distinct]
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

for window in (0, 5, None):  # A window of 0 gives the Euclidean distance.
    model = KNeighborsClassifier(n_neighbors=1, metric="precomputed")
    model.fit(st.pairwise_dtw(X_train, window=window), y_train)
    accuracy = model.score(st.pairwise_dtw(X_test, X_train, window=window), y_test)
    print(f"window={window}: accuracy {accuracy:.3f}")
