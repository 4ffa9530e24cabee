"""Draw the manual's picture of cutoffs: python examples/plot_cutoffs.py docs/images/cutoffs.png"""

import sys

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib import dates

import shortts as st

labs, cohort = st.datasets.make_clinic(library="pandas")
patients = cohort.loc[[0, 3, 4, 5, 7]].reset_index(drop=True).reset_index(names="row")
visits = labs.merge(patients, on="patient")
is_seen = visits["taken"] <= visits["review"]
deaths = patients[patients["death"]]

figure, ax = plt.subplots(figsize=(8.5, 2.7), layout="constrained")
ax.plot("taken", "row", "o", data=visits[is_seen], color="C0", label="result that is seen")
ax.plot("review", "row", "k|", data=patients, ms=19, mew=2.5, zorder=3, label="cutoff")
ax.plot("taken", "row", "o", data=visits[~is_seen], color="0.55", mfc="w", label="hidden result")
ax.plot(
    deaths["review"] + pd.to_timedelta(deaths["days"], "D"),
    deaths["row"],
    "X",
    color="C3",
    ms=9,
    label="death",
)
horizon = {"width": pd.Timedelta(days=730), "left": patients["review"], "height": 0.55}
ax.barh(patients["row"], **horizon, color="#fdebd0", label="outcome period (2 years)")

ax.set_yticks(patients["row"], "patient " + patients["patient"].astype(str))
ax.secondary_yaxis("right").set_yticks(patients["row"], "died = " + patients["died"].astype(str))
ax.xaxis.set(major_locator=dates.YearLocator(), major_formatter=dates.DateFormatter("%Y"))
ax.invert_yaxis()
figure.legend(loc="outside upper center", ncols=5, frameon=False, columnspacing=1.2)
figure.savefig(sys.argv[1] if sys.argv[1:] else "cutoffs.png", dpi=130)
plt.close(figure)
