"""Cutting windows against aeon and NumPy; selection and energy distance against SciPy and BLAS."""

import tracemalloc
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import cdist
from sklearn.metrics import euclidean_distances
from threadpoolctl import threadpool_limits

import shortts as st
from benchmarks.harness import Result, check, installed, race, spread, walks

DISTANCES = {"SciPy": cdist, "scikit-learn": euclidean_distances}


def run(rng, n_shapes):
    yield from _cutting(rng, n_shapes)
    with threadpool_limits(1):
        yield from _selecting(rng, n_shapes)
    yield from _memory(rng)


def _numpy_windows(X, length, stride):
    windows = sliding_window_view(X, length, axis=0)[::stride]
    return windows.reshape(len(windows), -1)


def _cutting(rng, n_shapes):
    aeon = installed("aeon.utils.windowing")
    for n_values, n_variables, length, overlap in zip(
        spread(rng, 3e4, 1e7, n_shapes),
        spread(rng, 2, 12, n_shapes),
        spread(rng, 4, 256, n_shapes),
        spread(rng, 1, 32, n_shapes),
        strict=True,
    ):
        stride = max(1, length // overlap)
        n_windows = max(2, n_values // (n_variables * length))
        X = walks(rng, (length + (n_windows - 1) * stride, n_variables))
        ours = partial(st.Windower(length, stride=stride).fit(X).transform, X)
        rivals = {"NumPy": partial(_numpy_windows, X, length, stride)}
        check(np.array_equal(ours(), rivals["NumPy"]()), "the windows differ from NumPy's")
        shape = (n_windows, n_variables, length)
        yield race("Windower, flattened, against NumPy", shape, ours, rivals)
        if aeon:
            rivals = {"aeon": partial(aeon.sliding_windows, X, length, stride, axis=0)}
            yield race("Windower, flattened, against aeon", shape, ours, rivals)


def _energy(distances, A, B):
    return 2 * distances(A, B).mean() - distances(A, A).mean() - distances(B, B).mean()


def _herd(distances, Z, n):
    matrix, to_chosen, chosen = distances(Z, Z), np.zeros(len(Z)), []
    to_all = matrix.mean(axis=1)
    for size in range(1, n + 1):
        chosen.append(row := (to_all - to_chosen / size).argmin())
        to_chosen += matrix[row]
        to_all[row] = np.inf
    return np.sort(chosen)


def _twin(Z, n):
    left, chosen = np.arange(len(Z)), []
    place = cdist(Z.mean(axis=0, keepdims=True), Z).argmax()
    for size in np.diff(np.arange(n + 1) * len(Z) // n):
        chosen.append(left[place])
        order = cdist(Z[place, None], Z, "sqeuclidean")[0].argpartition(size - 1)
        farthest, Z, left = Z[order[size - 1], None], Z[order[size:]], left[order[size:]]
        if len(left):
            place = cdist(farthest, Z, "sqeuclidean").argmin()
    return np.sort(chosen)


def _selecting(rng, n_shapes):
    for n_windows, length, share in zip(
        spread(rng, 200, 3000, n_shapes),
        spread(rng, 2, 64, n_shapes),
        spread(rng, 4, 40, n_shapes),
        strict=True,
    ):
        shape, n = (n_windows, 3, length), n_windows // share
        Z = walks(rng, shape).reshape(n_windows, -1)
        select = partial(st.select_windows, Z, n, standardize=False, random_state=0)
        A = Z[:n]
        by_chance = st.energy_distance(A, Z)
        check(np.isclose(by_chance, _energy(cdist, A, Z)), "the energy distance is not SciPy's")
        rivals = {name: partial(_energy, f, A, Z) for name, f in DISTANCES.items()}
        yield race("energy_distance", shape, partial(st.energy_distance, A, Z), rivals)

        check(np.array_equal(select(), _twin(Z, n)), "twinning differs from the baseline")
        yield race("Twinning", shape, select, {"SciPy": partial(_twin, Z, n)})
        herd, thin = partial(select, "herding"), partial(select, "thinning")
        check(np.array_equal(herd(), _herd(cdist, Z, n)), "herding differs from the baseline")
        rivals = {name: partial(_herd, f, Z, n) for name, f in DISTANCES.items()}
        yield race("Kernel herding", shape, herd, rivals)
        check(st.energy_distance(Z[thin()], Z) < by_chance, "thinning is no better than chance")
        yield race("Kernel thinning", shape, thin, {"our herding": herd}, is_cost=True)


def _memory(rng):
    Z = walks(rng, (8000, 3, 16))
    for method in ("twinning", "herding", "thinning"):
        tracemalloc.start()
        st.select_windows(Z, 400, method)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield Result("select_windows, peak bytes", str(Z.shape), peak, Z.nbytes, "Z", is_cost=True)
