"""Run the notebooks again, and save their outputs in place.

    BAYES_DC_REAL_DATA=FOLDER uv run python notebooks/execute.py [NOTEBOOK ...]

With no notebook named it runs them all, and also renews the figures in docs/images.
"""

import base64
import os
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

HERE = Path(__file__).resolve().parent


def execute(notebooks: list[nbformat.NotebookNode]) -> None:
    """Run them in one kernel, cleared in between, and in a scratch folder that takes the files they write."""
    joined = nbformat.v4.new_notebook()
    for notebook in notebooks:
        joined.cells += [nbformat.v4.new_code_cell("%reset -f"), *notebook.cells]
    with tempfile.TemporaryDirectory() as scratch:
        NotebookClient(joined, record_timing=False, resources={"metadata": {"path": scratch}}).execute()


def tidy(notebook: nbformat.NotebookNode) -> None:
    """Number the cells from 1, and drop stderr: its warnings name the files of whoever ran them."""
    for number, cell in enumerate((cell for cell in notebook.cells if cell.cell_type == "code"), 1):
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        for counted in (cell, *cell.outputs):
            if "execution_count" in counted:
                counted.execution_count = number


def save_images(notebook: nbformat.NotebookNode) -> None:
    """Write the figure of each cell whose metadata names an `image`."""
    for cell in notebook.cells:
        if name := cell.metadata.get("image"):
            (HERE.parent / "docs" / "images" / name).write_bytes(base64.b64decode(cell.outputs[-1].data["image/png"]))


def main(named: list[str]) -> None:
    os.environ["BAYES_DC_REAL_DATA"] = str(Path(os.environ.get("BAYES_DC_REAL_DATA", HERE.parent)).resolve())
    notebooks = {path: nbformat.read(path, 4) for path in named or sorted(HERE.glob("*.ipynb"))}
    execute(list(notebooks.values()))
    for path, notebook in notebooks.items():
        tidy(notebook)
        nbformat.write(notebook, path)
        if not named:
            save_images(notebook)


if __name__ == "__main__":
    main(sys.argv[1:])
