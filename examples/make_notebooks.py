"""Turn each tutorial into an executed notebook, and save its plots for the manual.

Run it after editing a page of docs/tutorials. It needs the docs, plot and survival extras.
"""

import base64
import os
import re
import tempfile
from pathlib import Path

import nbclient
import nbformat

EXAMPLES = Path(__file__).resolve().parent
TUTORIALS = EXAMPLES.parent / "docs" / "tutorials"
# The picture of a cell's own plot, which the notebook shows as an output.
PLOT = re.compile(r"!\[.*\]\((\.\./images/\w+-\d\.png)\)")


def relink(link):
    return f"]({Path(os.path.relpath(TUTORIALS / link[1], EXAMPLES)).as_posix()}"


def cells(page):
    for i, part in enumerate(re.split(r"^```python\n(.*?)^```", page, flags=re.S | re.M)):
        if i % 2:
            yield nbformat.v4.new_code_cell(part.strip(), id=f"cell-{i}")
        elif text := PLOT.sub("", part).strip():
            text = re.sub(r"\]\((?!https?:|#)([^)#]+)", relink, text)
            yield nbformat.v4.new_markdown_cell(text, id=f"cell-{i}")


if __name__ == "__main__":
    os.environ.pop("MPLBACKEND", None)
    for path in sorted(TUTORIALS.glob("*.md")):
        page = path.read_text("utf-8")
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = nbformat.v4.new_notebook(
            cells=list(cells(page)), metadata={"kernelspec": kernel}
        )
        with tempfile.TemporaryDirectory() as folder:  # The pages write files.
            nbclient.NotebookClient(notebook, record_timing=False, coalesce_streams=True).execute(
                cwd=folder
            )
        plots = []
        for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
            cell.outputs = [out for out in cell.outputs if out.get("name") != "stderr"]  # Progress.
            plots += [out.data["image/png"] for out in cell.outputs if "data" in out]
        for name, plot in zip(PLOT.findall(page), plots, strict=True):
            (TUTORIALS / name).write_bytes(base64.b64decode(plot))
        nbformat.write(notebook, EXAMPLES / f"{path.stem}.ipynb")
