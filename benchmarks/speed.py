"""Time shortts and every installed peer side by side, on shapes drawn from a seed."""

import argparse
import csv
import importlib
import os
import pkgutil
import secrets
import statistics
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks import suites
from benchmarks.harness import Result

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


def summarize(results):
    cases = defaultdict(list)
    for result in results:
        cases[result.case].append(result)
    print("\n| Case | Ratio | Geometric mean | Worst | Worst shape |\n|---|---|---|---|---|")
    for case, rows in cases.items():
        is_cost = rows[0].is_cost
        worst = (max if is_cost else min)(rows, key=lambda row: row.ratio)
        mean = statistics.geometric_mean(row.ratio for row in rows)
        kind = "cost" if is_cost else "speed-up"
        print(f"| {case} | {kind} | {mean:.2f}x | {worst.ratio:.2f}x | {worst.shape} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"from {', '.join(SUITES)}; the default is all")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--shapes", type=int, default=12, help="shapes to draw for each case")
    parser.add_argument("--csv", type=Path, help="write every measurement here")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no suite is called {', '.join(unknown)}")

    os.environ["POLARS_MAX_THREADS"] = "1"
    warnings.filterwarnings("ignore", module="aeon")
    print(f"Seed {options.seed}. Shapes are (series, channels, steps).")
    results = []
    for name in options.suites or SUITES:
        suite = importlib.import_module(f"benchmarks.suites.{name}")
        for result in suite.run(np.random.default_rng(options.seed), options.shapes):
            results.append(result)
            print(
                f"{result.case:44} {result.shape:20} {result.ratio:7.2f}x   "
                f"{result.ours:9.3g} against {result.other:9.3g} ({result.against})",
                flush=True,
            )
    summarize(results)
    if options.csv:
        with options.csv.open("w", newline="") as file:
            csv.writer(file).writerows([Result._fields, *results])


if __name__ == "__main__":
    main()
