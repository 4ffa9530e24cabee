"""Draw the speed-ups in the CSV file of `benchmarks.speed` against the length of the series."""

import argparse
import csv
from ast import literal_eval
from pathlib import Path

import matplotlib.pyplot as plt

from benchmarks.suites.transforms import HEADLINE


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measurements", type=Path)
    parser.add_argument("image", type=Path)
    options = parser.parse_args()
    with options.measurements.open(newline="") as file:
        rows = list(csv.DictReader(file))
    figure, ax = plt.subplots(figsize=(7, 3.8), layout="constrained")
    for i, method in enumerate(HEADLINE):
        found = [row for row in rows if row["case"] == f"{method} transform"]
        for j, row in enumerate(found):
            _, n_channels, n_steps = literal_eval(row["shape"])
            style = {"marker": "o" if n_channels == 1 else "^", "color": f"C{i}", "linestyle": ""}
            ax.plot(n_steps, float(row["other"]) / float(row["ours"]), **style)
            if not j:
                ax.plot([], [], "s", color=f"C{i}", label=method)
    for marker, label in (("o", "one channel"), ("^", "2 to 12 channels")):
        ax.plot([], [], marker, color="0.5", label=label)
    ax.set(xscale="log", yscale="log", xlabel="steps", ylabel="speed-up over the fastest peer")
    ticks = [1, 2, 5, 10, 20, 50, 100]
    ax.set_yticks(ticks, [f"{tick}x" for tick in ticks])
    ax.set_xticks([10, 30, 100, 300, 1000], ["10", "30", "100", "300", "1,000"])
    ax.grid(alpha=0.3)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    figure.savefig(options.image, dpi=110)


if __name__ == "__main__":
    main()
