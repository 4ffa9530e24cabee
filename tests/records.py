"""Seeded tables of events and samples, for the tests."""

import numpy as np
import pandas as pd

ROLES = {"id": "id", "time": "time", "cutoff": "cutoff", "static": ["age", "sex"]}


def records(seed, n_ids=12, *, dates=False, tall=False, cutoffs_each=3):
    """Events with ties, gaps and categories, and samples of which some have no history."""
    rng = np.random.default_rng(seed)
    ids = rng.permutation(np.arange(1, n_ids).repeat(rng.geometric(0.12, n_ids - 1)))
    events = pd.DataFrame({"id": ids, "time": rng.integers(60, size=len(ids))})
    events["x"] = np.where(rng.random(len(ids)) < 0.2, np.nan, rng.normal(ids % 3, 1))
    events["z"] = rng.poisson(2, len(ids))
    events["kind"] = rng.choice(["a", "b", "c", None], len(ids), p=[0.5, 0.25, 0.15, 0.1])
    owners = np.arange(n_ids).repeat(cutoffs_each)
    samples = pd.DataFrame({"id": owners, "cutoff": rng.integers(5, 55, len(owners))})
    samples["age"] = np.where(owners % 5 == 4, np.nan, 30 + 7 * owners % 40)
    samples["sex"] = np.array(["f", "m"])[owners % 2]
    samples["y"] = rng.permutation(len(owners)) % 2
    if dates:
        for table, name in ((events, "time"), (samples, "cutoff")):
            table[name] = pd.Timestamp("2024-01-01") + pd.to_timedelta(table[name], "D")
    if tall:
        events = events.melt(["id", "time"], ["x", "z"], "test", "value").dropna()
        events = events.sample(frac=0.8, random_state=seed)
    return events, samples.sample(frac=1, random_state=seed).reset_index(drop=True)


def roles_of(events):
    return ROLES | ({"variable": "test", "values": "value"} if "test" in events else {})
