"""The parts of TS2Vec that run in PyTorch."""

import importlib
import pickle
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

import shortts as st
from shortts.features._ts2vec.views import draw_views
from tests.inputs import messy, ragged, walks
from tests.reference import ts2vec as reference

torch = pytest.importorskip("torch")
torch_side = importlib.import_module("shortts.features._ts2vec.network")
# On networks this small, torch's threads only wait for each other, the longer the busier the host.
torch.set_num_threads(1)


def small(**options):
    sizes = {"n_features": 24, "n_hidden": 12, "depth": 3, "max_iter": 3}
    return st.TS2Vec(**{**sizes, "random_state": 0, **options})


@pytest.mark.parametrize("seed", range(10))
def test_torch_and_the_kernel_give_the_same_embedding(seed, monkeypatch):
    series = messy(seed)
    fitted = st.TS2Vec(max_iter=2, random_state=seed).fit(series)
    from_kernel = fitted.transform(series)
    monkeypatch.setattr(st.TS2Vec, "_is_on_cpu", lambda _: False)
    assert_allclose(fitted.transform(series), from_kernel, atol=1e-4)


@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (2, 1), (7, 3), (12, 2)])
def test_the_loss_equals_explicit_loops(shape):
    first, second = walks(2, *shape, 5)
    found = torch_side.hierarchical_loss(torch.tensor(first), torch.tensor(second))
    assert found.item() == pytest.approx(reference.loss(first, second))


@pytest.mark.parametrize("max_similarities", [2**24, 20])
def test_gradients_equal_finite_differences_of_the_reference(max_similarities, monkeypatch):
    monkeypatch.setattr(torch_side, "_MAX_SIMILARITIES", max_similarities)
    rng, fitted = np.random.default_rng(0), small(max_iter=0).fit(walks(3, 2, 11))
    layers, start = fitted.layers_, fitted.weights_.astype(float)
    views = draw_views(rng, walks(11, 3, 2), 24)

    def loss(weights):
        def encode(view):
            series = view.values.transpose(1, 2, 0)
            encoded = np.stack([reference.encode(x, weights, layers) for x in series], axis=1)
            return encoded[view.shared] * view.dropout

        return reference.loss(*map(encode, views))

    weights = torch.tensor(start, requires_grad=True)
    torch_side.loss_of(weights, layers, views).backward()
    for step in 1e-8 * rng.standard_normal((3, len(start))):
        change = (loss(start + step) - loss(start - step)) / 2
        assert weights.grad.numpy() @ step == pytest.approx(change, rel=1e-4)


def test_the_stored_weights_are_the_mean_of_all_that_training_passed(monkeypatch):
    X, passed, step = walks(10, 9), [], torch.optim.AdamW.step

    def record(optimizer):
        step(optimizer)
        passed.append(optimizer.param_groups[0]["params"][0].detach().numpy().copy())

    monkeypatch.setattr(torch.optim.AdamW, "step", record)
    found = small(max_iter=4).fit(X).weights_
    assert len(passed) == 4
    assert_allclose(found, np.mean([small(max_iter=0).fit(X).weights_, *passed], 0), atol=1e-6)


def test_training_lowers_the_loss():
    losses = small(max_iter=80, learning_rate=0.01).fit(walks(40, 16)).loss_curve_
    assert losses[-20:].mean() < 0.8 * losses[:10].mean()


@pytest.mark.parametrize(("n_steps", "n_iter"), [(500, 200), (501, 600)])
def test_more_data_gets_more_updates(n_steps, n_iter, monkeypatch):
    monkeypatch.setattr(torch_side, "train", lambda w, _, updates, *__: (w, list(updates)))
    fitted = small(max_iter=None, max_train_length=2).fit(walks(100, 2, n_steps))
    assert fitted.n_iter_ == len(fitted.loss_curve_) == n_iter


@pytest.mark.parametrize("lengths", [[1], [1] * 9, [2, 2], [9], [1, 30, 4], [100, 5]])
def test_any_lengths_train(lengths):
    series = [*ragged(lengths), np.full((2, 3), np.nan)]
    fitted = small(max_train_length=40).fit(series)
    assert np.isfinite(fitted.loss_curve_).all()
    assert np.isfinite(fitted.transform(series)).all()


def test_torchs_global_state_is_neither_read_nor_changed(request):
    request.addfinalizer(lambda: torch.set_num_threads(1))
    torch.set_num_threads(2)
    X, before = walks(10, 9), torch.get_rng_state()
    expected = small().fit(X).weights_
    assert torch.equal(torch.get_rng_state(), before)
    assert torch.get_num_threads() == 2
    for mode in (torch.no_grad, torch.inference_mode, lambda: torch.autocast("cpu")):
        with torch.random.fork_rng(devices=[]), mode():
            torch.rand(1)
            assert_array_equal(small().fit(X).weights_, expected)


def test_a_stored_model_transforms_without_torch(monkeypatch):
    X = walks(10, 9)
    fitted = small().fit(X)
    stored, expected = pickle.dumps(fitted), fitted.transform(X)
    assert b"torch" not in stored
    monkeypatch.setitem(sys.modules, "torch", None)
    assert_array_equal(pickle.loads(stored).transform(X), expected)


def test_every_tensor_of_an_update_is_on_the_weights_device():
    fitted = small(max_iter=0).fit(walks(3, 2, 11))
    weights = torch.tensor(fitted.weights_, device="meta", requires_grad=True)
    views = draw_views(np.random.default_rng(0), walks(11, 3, 2), 24)
    torch_side.loss_of(weights, fitted.layers_, views).backward()
    assert weights.grad.is_meta


@pytest.mark.parametrize("device", ["abacus", "cuda:99", "meta", None])
def test_an_unusable_device_is_named(device):
    X = walks(4, 6)
    with pytest.raises(ValueError, match=f"device must .* got {device!r}"):
        small(device=device).fit(X)
    with pytest.raises(ValueError, match=f"device must .* got {device!r}"):
        small(device=torch.device("cpu")).fit(X).set_params(device=device).transform(X)


def test_divergence_is_an_error_and_leaves_no_model():
    X = walks(4, 6)
    model = small(standardize=False).fit(X)
    with pytest.raises(ValueError, match=r"diverged.*standardize"):
        model.fit(X * 1e25)
    with pytest.raises(NotFittedError):
        model.transform(X)


def test_progress_shows_only_when_asked_for(capsys):
    small().fit(walks(4, 6))
    assert capsys.readouterr() == ("", "")
    small(verbose=True).fit(walks(4, 6))
    assert "3/3" in capsys.readouterr().err
