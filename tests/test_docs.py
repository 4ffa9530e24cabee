"""Every Python block of the README and the manual runs, and so does every example."""

import re
import runpy
import sys
import textwrap
from pathlib import Path

import pytest

import shortts

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
NEEDS = {"tsfresh.md": "tsfresh", "ts2vec.md": "torch", "scaling.md": "distributed"}


def blocks(page):
    found = re.findall(r"^ *```python\n(.*?)^ *```", page.read_text("utf-8"), re.S | re.M)
    return list(map(textwrap.dedent, found))


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_page_runs(page, tmp_path, monkeypatch):
    if page.name in NEEDS:
        pytest.importorskip(NEEDS[page.name])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {"__name__": "page"}
    for block in blocks(page):
        exec(compile(block, f"<{page.name}>", "exec"), names)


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


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.ipynb")), ids=lambda path: path.name)
def test_notebook_runs_and_shows_a_plot(path, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.delenv("MPLBACKEND", raising=False)
    stored = nbformat.read(path, as_version=4)
    fresh = nbclient.NotebookClient(nbformat.read(path, as_version=4)).execute()
    for notebook in (stored, fresh):
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        assert any("image/png" in output.get("data", {}) for output in outputs)
