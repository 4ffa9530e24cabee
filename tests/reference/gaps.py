import numpy as np


def bridge(series, defaults):
    """Interpolate gaps, hold the ends, and fill empty channels. No steps at all count as one."""
    steps = np.arange(max(series.shape[1], 1))
    channels = []
    for x, default in zip(series, defaults, strict=True):
        seen = np.flatnonzero(~np.isnan(x))
        channels.append(np.interp(steps, seen, x[seen]) if len(seen) else steps * 0 + default)
    return np.array(channels, float)


def hold(series, defaults):
    """Give each gap the value before it, or else its channel's default."""
    out = np.column_stack([defaults, series if series.shape[1] else defaults])
    for t in range(1, out.shape[1]):
        out[:, t] = np.where(np.isnan(out[:, t]), out[:, t - 1], out[:, t])
    return out[:, 1:]


def stretch(series, n_steps):
    last = series.shape[1] - 1
    steps = np.linspace(0, last, n_steps) if n_steps > 1 else [last]
    return np.array([np.interp(steps, np.arange(last + 1), x) for x in series])
