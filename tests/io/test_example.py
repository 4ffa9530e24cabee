import re
import runpy
import sys
from pathlib import Path

import shortts as st

EXAMPLE = Path(__file__).parents[2] / "examples" / "long_table.py"


def run(arguments, monkeypatch, capsys):
    """The score of each candidate, and the prediction."""
    monkeypatch.setattr(sys, "argv", [str(EXAMPLE), *arguments.split()])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    printed = capsys.readouterr().out
    scores = re.findall(r"^(\w.*?)  +(-?\d\.\d+) ", printed, re.M)
    return dict(scores), re.search(r"Prediction for id \d+: (.+)", printed)[1]


def test_the_long_table_example_learns(monkeypatch, capsys):
    scores, prediction = run("", monkeypatch, capsys)
    assert float(scores["recommend(X)"]) > float(scores["baseline"]) + 0.1
    assert prediction in ("True", "False")


def test_it_uses_nothing_after_the_cutoff(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    labs, cohort = st.datasets.make_clinic(60)
    labs["day"] = (labs["taken"] - cohort["review"][labs["patient"]].to_numpy()).dt.days
    cohort.to_csv("cohort.csv")
    labs.to_csv("all.csv")
    labs[labs["day"] <= 0].to_csv("past.csv")
    options = "--id patient --time day --variable test --values result --cutoff 0 --target age"
    whole, past = (
        run(f"{name} cohort.csv {options} --task regression", monkeypatch, capsys)
        for name in ("all.csv", "past.csv")
    )
    assert len(whole[0]) > 1
    assert whole == past
