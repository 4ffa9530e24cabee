"""Each method with its paper's classifier, against the published accuracy on univariate sets."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import make_pipeline

import shortts as st
from benchmarks import tasks

ridge = partial(st.LOORidgeClassifier, alphas=np.logspace(-3, 3, 10))
trees = partial(ExtraTreesClassifier, 200, criterion="entropy", max_features=0.1, random_state=0)
PIPELINES = {
    "MiniRocket": (st.MiniRocket(random_state=0), ridge()),
    "Hydra": (st.Hydra(random_state=0), st.SparseScaler(), ridge(standardize=False)),
    "QUANT": (st.Quant(), trees()),
    "ROCKET": (st.Rocket(random_state=0), ridge()),
    "MultiRocket": (st.MultiRocket(random_state=0), ridge()),
    "HDC-MiniROCKET": (st.HDCTimeEncoder(scale="auto", random_state=0), ridge()),
}


def fit_and_predict(steps, task):
    model = make_pipeline(*steps).fit(st.as_panel(task.X_train), task.y_train)
    parts = np.array_split(task.X_test, 1 + len(task.X_test) // 2000)
    return np.concatenate([model.predict(part) for part in parts])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="NAME.npz files and published.csv")
    parser.add_argument("--scores", type=Path, default=Path("published_scores.csv"))
    options = parser.parse_args()
    scores, published = tasks.Scores(options.scores), tasks.published(options.folder)
    print("| Method | Sets | Published | shortts | Difference |\n|---|---|---|---|---|")
    for method, steps in PIPELINES.items():
        pairs = []
        for name, theirs in published[method].items():
            task = tasks.load(options.folder / f"{name}.npz")
            if task.X_train.shape[1] == 1:
                pairs.append(
                    (theirs, scores.measure(task, method, partial(fit_and_predict, steps))[0])
                )
        theirs, ours = 100 * np.mean(pairs, axis=0)
        print(f"| {method} | {len(pairs)} | {theirs:.2f} | {ours:.2f} | {ours - theirs:+.2f} |")


if __name__ == "__main__":
    main()
