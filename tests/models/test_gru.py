import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shortts as st
from shortts._runtime import batches
from shortts.models._gru import estimators, network, steps, training
from tests.inputs import bumps, messy, walks
from tests.records import records, roles_of

torch = pytest.importorskip("torch")
# On networks this small, torch's threads only wait for each other.
torch.set_num_threads(1)


def quick(kind=st.GRUClassifier, **options):
    return kind(
        **{"n_hidden": 8, "max_iter": 40, "learning_rate": 0.03, "random_state": 0} | options
    )


def some_records(seed, n_ids=12, **options):
    events, samples = records(seed, n_ids, dates=seed % 2 == 1, tall=seed % 3 == 2)
    return st.from_long(events, samples=samples, target="y", **roles_of(events), **options)


def test_numpy_and_pytorchs_own_gru_agree():
    rng = np.random.default_rng(0)
    drawn = network.draw_weights(rng, 2, (5, 3), 4, np.zeros(2))
    weights = {name: rng.normal(size=values.shape) for name, values in drawn.items()}
    inputs = rng.normal(size=(5, 7, 3))
    for k, found in enumerate(network.forward(network.NUMPY, weights, inputs[None])):
        own, x = {name: torch.tensor(w[k]) for name, w in weights.items()}, torch.tensor(inputs)
        gru = torch.nn.GRU(8, 4, bias=False).double()
        gru.load_state_dict(
            {"weight_ih_l0": own["input_gates"].T, "weight_hh_l0": own["hidden_gates"].T}
        )
        states, _ = gru(torch.nn.functional.silu(x @ own["embedding"] + own["positions"][:, None]))
        assert_allclose(
            found, (states @ own["head"] + x[-1] @ own["skip"] + own["biases"]).detach()
        )


def test_what_is_stored_is_what_was_validated(monkeypatch):
    X, y = bumps(40, 6)
    seen, train = {}, training.train

    def note(*arguments):
        seen.update(inputs=arguments[2], found=train(*arguments))
        return seen["found"]

    monkeypatch.setattr(estimators, "train", note)
    model = quick(n_networks=1).fit(X, y)
    inputs = seen["inputs"][None, seen["found"].held_out].swapaxes(1, 2)
    outputs = network.forward(network.NUMPY, model.networks_, inputs)[0, -1]
    assert_allclose(outputs, seen["found"].outputs, atol=1e-4)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("max_steps", [3, 30])
def test_steps_equal_a_loop_over_each_history(seed, max_steps):
    X, _ = some_records(seed, **({"lookback": 30} if seed == 4 else {}))
    histories = steps.Histories(X, quick(max_iter=1).fit(X, np.arange(len(X)) % 2).schema_in_)
    plan = histories.plan(max_steps)
    assert (plan["bin_width"] is None) == (max_steps == 30)
    found, last_step = histories.inputs(plan, np.arange(len(X))), plan["n_steps"] - 1
    for row, (series, times, cutoff) in enumerate(zip(X, X.times, X.cutoffs, strict=True)):
        ages = (cutoff - times) / (np.timedelta64(1, "us") if seed % 2 else 1)
        back = ages // plan["bin_width"] if plan["bin_width"] else np.arange(len(ages))[::-1]
        places = np.maximum(last_step - back, 0)[~np.isnan(series[0])]
        values = steps._scaled(plan["channels"][0], series[0][~np.isnan(series[0])])
        for step in range(plan["n_steps"]):
            own, so_far = values[places == step], values[places <= step]
            last, total = (so_far[-1], so_far.mean()) if len(so_far) else (0, 0)
            expected = [np.log1p(len(own)), own.mean() if len(own) else last, last, total]
            assert_allclose(found[row, step, [3, 6, 9, 10]], expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_a_row_depends_on_neither_neighbours_nor_threads(seed, monkeypatch):
    X = some_records(seed)[0] if seed < 3 else st.Panel(messy(seed))
    model = quick(st.GRURegressor, max_iter=10, mixup=0).fit(X, X.lengths + walks(len(X)))
    expected = model.predict(X)
    assert_allclose([model.predict(X[[row]])[0] for row in range(len(X))], expected, rtol=1e-12)
    monkeypatch.setattr(steps, "spans", lambda n, _: batches.spans(n, 1, 5))
    assert_allclose(model.set_params(n_jobs=2).predict(X[::-1])[::-1], expected, rtol=1e-12)


def visits(n_ids=300, n_each=5):
    rng, ids = np.random.default_rng(0), np.arange(n_ids).repeat(n_each)
    events = pd.DataFrame({"id": ids, "t": -rng.random(len(ids)), "x": rng.normal(size=len(ids))})
    return events, pd.DataFrame({"id": range(n_ids), "y": np.arange(n_ids) % 2})


@pytest.mark.parametrize("n_each", [4, 30])
@pytest.mark.parametrize("clue", ["time", "gap", "category", "log", "covariate", "no history"])
def test_each_kind_of_clue_is_learned(clue, n_each):
    (events, samples), options = visits(n_each=n_each), {}
    is_marked = events.id % 2 == 1
    if clue == "time":
        events["t"] -= is_marked
    elif clue == "gap":
        events["z"] = events.x.where(is_marked)
    elif clue == "covariate":
        samples["site"], options = samples.y.map({0: "a", 1: "b"}), {"static": ["site"]}
    elif clue == "no history":
        events = events[is_marked]
    else:
        events["x"] = np.where(is_marked & (events.index % 4 == 0), "rare", "usual")
        options = {"variable": "x"} if clue == "log" else {}
    X, y = st.from_long(events, id="id", time="t", samples=samples, cutoff=0, target="y", **options)
    assert quick().fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.95


def test_units_of_values_times_and_targets_change_nothing():
    events, samples = visits(60, 20)
    y, found = events.groupby("id").x.mean().to_numpy(), []
    for factor, offset in [(1, 0), (1e-9, 0), (1e6, 1e9)]:
        table = events.assign(x=events.x * factor + offset, t=events.t * factor + offset)
        X = st.from_long(table, id="id", time="t", samples=samples, cutoff=offset)
        model = quick(st.GRURegressor, max_iter=20).fit(X, y * factor + offset)
        found.append((model.predict(X) - offset) / factor)
    assert np.corrcoef(found[0], y)[0, 1] > 0.5
    assert_allclose(found[1:], found[:1] * 2, atol=1e-3)


def test_one_long_history_adds_no_steps():
    series = [*walks(200, 3), walks(50_000)]
    model = quick(max_iter=1).fit(series, np.arange(201) % 2)
    assert (model.steps_["n_steps"], model.steps_["bin_width"]) == (3, None)


def test_several_targets_and_their_intervals():
    X = walks(900, 5)
    y = np.column_stack([X[:, 4], 100 * X[:, 0]]) + [0.3, 30] * walks(900, 2, 1, seed=1)[..., 0]
    model = quick(st.GRURegressor, max_iter=100).fit(X[:500], y[:500])
    assert model.score(X[500:], y[500:]) > 0.8
    low, high = model.predict_interval(X[500:], coverage=0.8).transpose(2, 0, 1)
    assert_allclose(((low <= y[500:]) & (y[500:] <= high)).mean(axis=0), 0.8, atol=0.08)


def test_noise_stops_training_early_and_gives_the_mean():
    y = np.random.default_rng(1).standard_normal(200)
    model = quick(st.GRURegressor, max_iter=1000, n_iter_no_change=30).fit(walks(200, 4), y)
    assert model.n_iter_ == len(model.loss_curve_) == model.validation_curve_[-1, 0] < 150
    assert model.predict(walks(200, 4, seed=2)).std() < 0.2


def test_an_id_is_held_out_whole(monkeypatch):
    (X, y), seen, split = some_records(0, 30), [], training.split
    monkeypatch.setattr(training, "split", lambda p, n: seen.append((p, split(p, n))) or seen[0][1])
    quick(max_iter=1).fit(X, y)
    ((problem, (known, held_out)),) = seen
    assert len(set(problem.units)) <= 30
    for own, others in zip(held_out, known, strict=True):
        assert set(problem.units[own]).isdisjoint(problem.units[others])


def test_auto_gives_it_weight_where_it_helps():
    X = walks(150, 4)
    extra = quick(st.GRURegressor, max_iter=60, dropout=0)
    model = st.AutoRegressor(extra_estimators=[extra], random_state=0)
    assert model.fit(X, X[:, 3] + walks(150, 1, seed=1)[:, 0]).weights_["GRURegressor"] > 0


def test_global_state_is_neither_read_nor_changed():
    (X, y), before = bumps(20, 4), (torch.get_rng_state(), np.random.get_state()[1])  # noqa: NPY002
    expected = quick(max_iter=10).fit(X, y).predict_proba(X)
    assert torch.equal(torch.get_rng_state(), before[0])
    assert_array_equal(np.random.get_state()[1], before[1])  # noqa: NPY002
    for mode in (torch.no_grad, torch.inference_mode, lambda: torch.autocast("cpu")):
        with mode():
            assert_array_equal(quick(max_iter=10).fit(X, y).predict_proba(X), expected)


def test_only_training_needs_torch_and_later_options_change_nothing(monkeypatch):
    X, y = some_records(0)
    model = quick().fit(X, X.lengths > 3)
    expected = model.predict_proba(X)
    stored = pickle.dumps(model.set_params(n_hidden=3, max_steps=2, n_networks=1, device="cuda"))
    assert b"torch" not in stored
    monkeypatch.setitem(sys.modules, "torch", None)
    assert_array_equal(pickle.loads(stored).predict_proba(X), expected)
    with pytest.raises(ModuleNotFoundError, match=r"shortts\[torch\]"):
        model.fit(X, y)


def test_no_tensor_stays_on_the_cpu_when_another_device_is_chosen(monkeypatch):
    """The meta device computes shapes alone, and refuses to mix with the CPU's tensors."""
    monkeypatch.setattr(estimators, "find_device", torch.device)
    monkeypatch.setattr(torch.Tensor, "item", lambda _: 1.0)
    monkeypatch.setattr(torch.Tensor, "cpu", lambda tensor: torch.zeros(tensor.shape))
    assert quick(max_iter=1, max_steps=2, device="meta").fit(*bumps(20, 4)).n_iter_ == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, 0) for name in ("n_hidden", "max_steps", "n_networks", "max_iter", "batch_size")),
        *((name, -1) for name in ("n_iter_no_change", "mixup", "learning_rate", "random_state")),
        *((name, "no") for name in ("device", "verbose", "n_jobs", "class_weight")),
        ("dropout", 1),
    ],
)
def test_a_bad_option_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        quick(**{name: value}).fit(*bumps(10, 4))


def test_another_kind_of_time_is_refused():
    model = quick(max_iter=1).fit(*some_records(1))
    with pytest.raises(ValueError, match="count time in dates, but these count it in numbers"):
        model.predict(some_records(0)[0])


def test_progress_is_shown_on_request(capsys):
    for verbose in (False, True):
        quick(max_iter=1, verbose=verbose).fit(*bumps(10, 4))
        assert ("validation loss" in capsys.readouterr().err) == verbose


def test_a_multilabel_y_is_refused_with_a_remedy_that_works():
    X = np.random.default_rng(0).normal(size=(40, 4))
    y = (X[:, :2] > 0).astype(int)
    with pytest.raises(ValueError, match=r"one column of classes.*AutoClassifier"):
        quick().fit(X, y)
    model = st.AutoClassifier(extra_estimators=[quick(max_iter=2)], random_state=0).fit(X, y)
    assert "GRUClassifier" in model.weights_
