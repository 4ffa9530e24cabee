r"""From two CSV files to a cross-validated score, and a prediction for a new sample.

One file holds the events. The other has a row for each prediction, with its cutoff and outcome.

    python examples/long_table.py orders.csv customers.csv --id customer --time ordered \
        --values amount channel --cutoff 2024-06-30 --static region --target churned

Without arguments, it runs on the made-up clinic of the tutorials. It needs pandas.
"""

import argparse
import contextlib
import sys
import tempfile
from pathlib import Path

import pandas as pd

import shortts as st

CLINIC_OPTIONS = (
    "--id patient --time taken --variable test --values result "
    "--cutoff review --static age sex --target died"
)


def parse(arguments):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("events", type=pd.read_csv)
    parser.add_argument("samples", type=pd.read_csv)
    parser.add_argument("--id", required=True)
    parser.add_argument("--time", required=True)
    parser.add_argument("--variable", help="the column that names what each row measures")
    parser.add_argument("--values", nargs="+", help="the default is all other columns")
    parser.add_argument(
        "--cutoff", required=True, type=number_or_text, help="a column of samples, or one time"
    )
    parser.add_argument("--static", nargs="+", help="covariates that are known at the cutoff")
    parser.add_argument("--target", required=True)
    parser.add_argument("--task", choices=["classification", "regression"], default="auto")
    return vars(parser.parse_args(arguments))


def number_or_text(text):
    with contextlib.suppress(ValueError):
        return float(text)
    return text


def score_and_predict(events, samples, task, **columns):
    known, new = samples[:-1], samples[-1:]  # The last sample plays the newcomer.
    X, y = st.from_long(events, samples=known, **columns)
    result = st.compare(X, y, task=task, random_state=0)
    print(X, result, sep="\n\n")

    model = result.best_pipeline
    X_new = st.from_long(events, samples=new, cutoff=columns["cutoff"], like=X)
    print(f"\nPrediction for id {X_new.ids[0]}: {model.predict(X_new)[0]}")


def clinic_arguments(folder):
    paths = [str(Path(folder, name)) for name in ("labs.csv", "cohort.csv")]
    for table, path in zip(st.datasets.make_clinic(library="pandas"), paths, strict=True):
        table.to_csv(path, index=False)
    return [*paths, *CLINIC_OPTIONS.split()]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        score_and_predict(**parse(sys.argv[1:] or clinic_arguments(folder)))
