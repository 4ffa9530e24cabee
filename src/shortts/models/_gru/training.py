"""Training the networks in PyTorch. Every random draw comes from NumPy."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from shortts._runtime.batches import spans
from shortts._runtime.extras import require
from shortts._typing import Array
from shortts.features import default_modes
from shortts.models._gru.network import Operations, Weights, forward
from shortts.tabular import Problem

_WEIGHT_DECAY = 0.1
_LEAST_AVERAGING_RATE = 0.01
_MAX_HELD_OUT = 5000
# A fall in the validation loss counts as progress from this share of the untrained loss.
_TOLERANCE = 1e-3


class Settings(NamedTuple):
    max_iter: int
    n_iter_no_change: int
    batch_size: int
    learning_rate: float
    dropout: float
    mixup: float
    device: Any


class Trained(NamedTuple):
    weights: Weights
    held_out: Array  # The validation rows,
    outputs: Array  # and what a network that was not trained on each says of it.
    loss_curve: Array
    validation_curve: Array  # Pairs of a number of updates and the loss after them.


def split(problem: Problem, n_networks: int) -> tuple[list[Array], list[Array]]:
    """Each network's training and validation rows. Few rows need a larger share for validation."""
    folds = problem.folds(max(n_networks, 5 if len(problem.rows) < 5000 else 10))
    masks = [folds == k for k in np.resize(np.unique(folds), n_networks)]
    return [np.flatnonzero(~m) for m in masks], [np.flatnonzero(m)[:_MAX_HELD_OUT] for m in masks]


def _batches(rng: np.random.Generator, rows: Array, weights: Array, size: int) -> Iterator[Array]:
    """Rows in proportion to their weights: with equal ones, each comes once in an epoch."""
    totals, queue = np.cumsum(weights[rows]), rows[:0]
    while True:
        while len(queue) < size:
            marks = (np.arange(len(rows)) + rng.random()) * totals[-1] / len(rows)
            queue = np.append(queue, rng.permutation(rows[np.searchsorted(totals[:-1], marks)]))
        batch, queue = np.split(queue, [size])
        yield batch


class _Trainer:
    """The data on the device, the weights, and their moving average, which is what is kept."""

    def __init__(
        self, initial: Weights, inputs: Array, problem: Problem, settings: Settings
    ) -> None:
        torch = self.torch = require("torch", "torch")
        self.problem, self.settings = problem, settings
        silu = torch.nn.functional.silu
        self.operations = Operations(
            torch.sigmoid, torch.tanh, silu, torch.lerp, torch.chunk, torch.stack
        )
        self.inputs, self.targets = self.tensor(inputs), self.tensor(problem.targets)
        self.weights = {k: self.tensor(v.copy()).requires_grad_() for k, v in initial.items()}
        self.average = {k: self.tensor(v.copy()) for k, v in initial.items()}
        self.optimizer = torch.optim.AdamW(
            self.weights.values(), settings.learning_rate, weight_decay=_WEIGHT_DECAY, foreach=True
        )

    def tensor(self, values: Array) -> Any:
        dtype = np.int64 if values.dtype.kind == "i" else np.float32
        return self.torch.from_numpy(np.asarray(values, dtype)).to(self.settings.device)

    def gather(self, rows: Array) -> Any:
        """The (networks, steps, batch, inputs) of (networks, batch) rows."""
        _, n_steps, n_inputs = self.inputs.shape
        places = rows[:, None] * n_steps + np.arange(n_steps)[:, None]
        found = self.inputs.flatten(0, 1).index_select(0, self.tensor(places.ravel()))
        return found.view(*places.shape, n_inputs)

    def losses(self, outputs: Any, targets: Any) -> Any:
        if self.problem.labels is None:
            return ((outputs - targets) ** 2).mean(-1)
        return -(outputs.log_softmax(-1) * targets).sum(-1)

    def update(self, rng: np.random.Generator, rows: Array, averaging_rate: float) -> float:
        """One step of the optimiser on (networks, batch) rows. Returns their mean loss."""
        inputs, targets = self.gather(rows), self.targets[self.tensor(rows[:, None])]
        shape, kept = (len(rows), 1, rows.shape[1]), 1 - self.settings.dropout
        if alpha := self.settings.mixup:
            # This gives the mixtures of Beta(alpha, alpha), each nearer its own row on average.
            shares = self.tensor(rng.beta(alpha, alpha + 1, (*shape, 1)))
            inputs, targets = (x.lerp_(x.roll(1, 2), shares) for x in (inputs, targets))
        dropout = [
            self.tensor((rng.random((*shape, self.weights[name].shape[1])) < kept) / kept)
            for name in ("input_gates", "head")
        ]
        losses = self.losses(forward(self.operations, self.weights, inputs, dropout), targets)
        # Asking for the target at the earlier steps too makes each series several examples.
        loss = (losses[:, -1].mean() + losses.mean()) / 2
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        for name, average in self.average.items():
            average.lerp_(self.weights[name].detach(), averaging_rate)
        return float(loss.item())

    def validate(self, held_out: list[Array]) -> tuple[float, Array]:
        """The loss and the outputs of each averaged network on its own validation rows."""
        parts, row_size = [], self.average["positions"][0].numel() + self.inputs[0].numel()
        for k, own in enumerate(held_out):
            network = {name: values[k : k + 1] for name, values in self.average.items()}
            for part in spans(len(own), row_size):
                parts.append(forward(self.operations, network, self.gather(own[None, part]))[0, -1])
        rows, outputs = np.concatenate(held_out), self.torch.cat(parts)
        losses = self.losses(outputs, self.targets[self.tensor(rows)]).cpu().numpy()
        loss = np.average(losses, weights=self.problem.weights[rows])
        return float(loss), outputs.cpu().numpy().astype(np.float64)

    def stored(self) -> Weights:
        return {name: values.cpu().numpy().copy() for name, values in self.average.items()}


def train(
    rng: np.random.Generator,
    initial: Weights,
    inputs: Array,
    problem: Problem,
    settings: Settings,
    progress: tqdm,
) -> Trained:
    """The networks as they were when their joint validation loss was least."""
    known, held_out = split(problem, len(initial["head"]))
    size = min(settings.batch_size, max(map(len, known)))
    batches = [_batches(rng, rows, problem.weights, size) for rows in known]
    interval = int(np.clip(len(known[0]) // size, 10, 100))
    with default_modes(settings.device):
        trainer = _Trainer(initial, inputs, problem, settings)
        least, outputs = trainer.validate(held_out)
        weights, losses, curve = initial, [], [(0, least)]
        tolerance = _TOLERANCE * least
        last_progress, loss_then = 0, least
        for n_iter in range(1, settings.max_iter + 1):
            rate = max(4 / (n_iter + 3), _LEAST_AVERAGING_RATE)
            losses.append(trainer.update(rng, np.array(list(map(next, batches))), rate))
            progress.update()
            if n_iter % interval and n_iter < settings.max_iter:
                continue
            loss, found = trainer.validate(held_out)
            curve.append((n_iter, loss))
            progress.set_postfix_str(f"validation loss {loss:.4f}", refresh=False)
            if loss < least:
                least, outputs, weights = loss, found, trainer.stored()
            if loss < loss_then - tolerance:
                last_progress, loss_then = n_iter, loss
            elif n_iter - last_progress >= settings.n_iter_no_change:
                break
    rows, first = np.unique(np.concatenate(held_out), return_index=True)
    return Trained(weights, rows, outputs[first], np.array(losses), np.array(curve))
