import re
import runpy
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "long_table.py"


def test_the_long_table_example_learns(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(EXAMPLE)])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    printed = capsys.readouterr().out
    assert float(re.search(r"199 series.* accuracy (\S+)", printed)[1]) > 0.8
    assert re.search(r"Prediction for id \d+: (ill|well)", printed)
