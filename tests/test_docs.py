"""Every Python block of the README and the manual runs, and so does every example."""

import json
import re
import runpy
import sys
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import shortts

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
TUTORIALS = sorted((ROOT / "docs" / "tutorials").glob("*.md"))
# A page stops at the first block that needs one of these, if it is not installed.
OPTIONAL = {"distributed", "mapie", "shap", "skops", "sksurv", "torch", "tsfresh"}


def blocks(page):
    found = re.findall(r"^ *```python\n(.*?)^ *```", page.read_text("utf-8"), re.S | re.M)
    return list(map(textwrap.dedent, found))


def run(page):
    """Run its code. A line that ends in "# About 0.87" must print a number near that."""
    source = "".join(blocks(page))

    def checked_print(*values, **options):
        line = source.splitlines()[sys._getframe(1).f_lineno - 1]
        if claim := re.search(r"  # About (\d\.\d+)$", line):
            assert values[-1] == pytest.approx(float(claim[1]), abs=0.03), line
        print(*values, **options)

    exec(compile(source, f"<{page.name}>", "exec"), {"__name__": "page", "print": checked_print})


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    try:
        run(page)
    except ModuleNotFoundError as error:
        if error.name not in OPTIONAL:
            raise
        pytest.skip(f"The rest of the page needs {error.name}.")
    finally:
        plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize("name", ["quickstart", "dtw_neighbours"])
def test_example_prints_good_accuracies(name, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [name])
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
    accuracies = re.findall(r"\b[01]\.\d{2,3}\b(?! s)", capsys.readouterr().out)
    assert accuracies
    assert min(map(float, accuracies)) > 0.7


def test_the_reference_lists_every_public_name():
    listed = re.findall(r"::: shortts\.(\w+)", (ROOT / "docs" / "reference.md").read_text())
    assert sorted(listed) == sorted(shortts.__all__)


def test_the_picture_is_drawn(tmp_path, monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.setattr(sys, "argv", ["plot_cutoffs", str(tmp_path / "cutoffs.png")])
    runpy.run_path(str(ROOT / "examples" / "plot_cutoffs.py"), run_name="__main__")
    assert plt.imread(tmp_path / "cutoffs.png").std() > 0


def test_the_site_lists_every_page():
    listed = re.findall(r'"([\w/]+\.md)"', (ROOT / "zensical.toml").read_text())
    assert sorted(ROOT / "docs" / name for name in listed) == PAGES[1:]


def has_plot(cells):
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return any("image/png" in output.get("data", {}) for output in outputs)


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_notebook_matches_its_tutorial(page):
    cells = json.loads((ROOT / "examples" / f"{page.stem}.ipynb").read_text("utf-8"))["cells"]
    code = ["".join(cell["source"]) + "\n" for cell in cells if cell["cell_type"] == "code"]
    assert code == blocks(page), "Run examples/make_notebooks.py."
    assert has_plot(cells)


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.ipynb")), ids=lambda path: path.name)
def test_notebook_runs_and_shows_a_plot(path, tmp_path, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    if path.stem == "records":
        pytest.importorskip("sksurv")
    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.chdir(tmp_path)
    assert has_plot(nbclient.NotebookClient(nbformat.read(path, as_version=4)).execute().cells)
