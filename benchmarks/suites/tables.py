"""Long tables against a pandas sort and pivot, and the archive readers against aeon's.

The first shape of each case has the headline size: 10 million rows, or a file of 50 MB.
"""

import tempfile
from pathlib import Path

import numpy as np

import shortts as st
from benchmarks.harness import check, installed, race, spread, walks

N_ROWS, N_BYTES = 10_000_000, 50_000_000


def run(rng, n_shapes):
    count = max(1, n_shapes // 3)
    if pandas := installed("pandas"):
        for turn, n_rows in enumerate([N_ROWS, *spread(rng, 10**4, 10**6, count - 1)]):
            for shuffled in (False, True):
                yield long_table(rng, pandas, n_rows, shuffled, has_text=turn % 2 == 1)
    if aeon := installed("aeon.datasets"):
        with tempfile.TemporaryDirectory() as folder:
            for n_bytes in [N_BYTES, *spread(rng, 10**5, 10**7, count - 1)]:
                yield from archives(rng, aeon, n_bytes, Path(folder))


def long_table(rng, pandas, n_rows, shuffled, has_text):
    (n_steps,), n_channels = spread(rng, 4, 200, 1), int(rng.integers(1, 4))
    X = walks(rng, (n_rows // n_steps, n_channels, n_steps))
    size = len(X) * n_steps
    ids, times = np.divmod(rng.permutation(size) if shuffled else np.arange(size), n_steps)
    table = pandas.DataFrame({f"x{c}": X[ids, c, times] for c in range(n_channels)})
    table["id"] = np.char.add("p", ids.astype(str)) if has_text else ids
    table["time"] = np.datetime64("2024-01-01") + times if has_text else times

    def ours():
        return st.from_long(table, id="id", time="time")

    def pivot():
        return table.sort_values(["id", "time"]).pivot(index="id", columns="time")

    check(np.array_equal(ours().values, X[pandas.unique(ids)]), "from_long moved a value")
    case = f"from_long, {'shuffled' if shuffled else 'sorted'} rows"
    return race(case, X.shape, ours, {"pandas sort and pivot": pivot})


def archives(rng, aeon, n_bytes, folder):
    (n_steps,), digits = spread(rng, 8, 1000, 1), int(rng.choice([4, 8, 17]))
    n_channels = int(rng.choice([1, 3]))
    # A file repeats these series, as formatting all of it would take longer than the timings.
    texts = np.char.mod(f"%.{digits}g", walks(rng, (64, n_channels, n_steps)))
    X = texts.astype(float)
    header = (
        f"@problemName Walks\n@timeStamps false\n@missing false\n@univariate {n_channels == 1}\n"
        f"@dimensions {n_channels}\n@equalLength true\n@seriesLength {n_steps}\n"
        "@classLabel true 0 1\n@data\n"
    )
    ts = "".join(":".join(map(",".join, x)) + f":{i % 2}\n" for i, x in enumerate(texts))
    tsv = "".join("\t".join([str(i % 2), *x[0]]) + "\n" for i, x in enumerate(texts))
    for ours, theirs, name, head, body, expected in [
        (st.read_ts, aeon.load_from_ts_file, "walks.ts", header, ts, X),
        (st.read_ucr, aeon.load_from_tsv_file, "walks.tsv", "", tsv, X[:, :1]),
    ]:
        path = folder / name
        path.write_text(head + body * -(-n_bytes // len(body)))
        yield archive(ours, theirs, str(path), expected)


def archive(ours, theirs, path, expected):
    panel, y = ours(path)
    check(np.array_equal(panel[-64:].values, expected), f"{ours.__name__} changed a value")
    check(np.array_equal(y.astype(int), np.arange(len(panel)) % 2), "the labels changed")
    return race(ours.__name__, panel.shape, lambda: ours(path), {"aeon": lambda: theirs(path)})
