"""Where and how PyTorch runs, for TS2Vec and the other networks."""

import contextlib
from collections.abc import Iterator
from typing import Any

from shortts._runtime.extras import require


def find_device(name: Any) -> Any:
    """The device of that name, if it can hold values here."""
    torch = require("torch", "torch")
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    # Which of these torch raises depends on the back end that is missing.
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        raise ValueError(
            f"device must be one that PyTorch can use here, such as 'cpu'; got {name!r}."
        ) from error
    return device


@contextlib.contextmanager
def default_modes(device: Any) -> Iterator[None]:
    """Gradients on and float32 arithmetic, whatever the caller chose for a model of their own."""
    torch = require("torch", "torch")
    full_precision = torch.autocast("cuda" if device.type == "cuda" else "cpu", enabled=False)
    with torch.inference_mode(False), torch.enable_grad(), full_precision:
        yield
