"""The notebooks run from open data, and those that are committed show real results and nobody's paths."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

import bayes_dc as dc

FOLDER = Path(__file__).parents[2] / "notebooks"
SAVED = {path.stem: nbformat.read(path, 4) for path in sorted(FOLDER.glob("*.ipynb"))}


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def code_of(notebook):
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")


def shown(notebook):
    return "\n".join(output.get("text") or output["data"]["text/plain"] for output in outputs(notebook))


def pictures(notebook):
    return sum("image/png" in output.get("data", {}) for output in outputs(notebook))


def test_every_notebook_that_needs_no_odds_runs_from_fetched_data_alone(real, tmp_path):
    """The cache holds today's copy of each open set, so nothing is downloaded."""
    for data_set in ("internationals", "openfootball"):
        shutil.copytree(real / "data" / data_set, tmp_path / "cache" / data_set, copy_function=shutil.copyfile)
    open_ones = [name for name in SAVED if "read_odds" not in code_of(SAVED[name])]
    assert len(open_ones) == 6
    paths = [shutil.copy(FOLDER / f"{name}.ipynb", tmp_path) for name in open_ones]
    environment = os.environ | {"BAYES_DC_REAL_DATA": str(tmp_path), "BAYES_DC_CACHE": str(tmp_path / "cache")}
    subprocess.run([sys.executable, FOLDER / "execute.py", *paths], env=environment, check=True)
    for name, path in zip(open_ones, paths, strict=True):
        notebook = nbformat.read(path, 4)
        assert "invented" not in shown(notebook)
        assert pictures(notebook) == pictures(SAVED[name]) > 0


@pytest.mark.parametrize("name", SAVED)
def test_a_notebook_uses_public_names_alone(name):
    code = code_of(SAVED[name])
    assert re.findall(r".*bayes_dc.*", code) == ["import bayes_dc as dc"]
    assert set(re.findall(r"\bdc\.(\w+)", code)) <= set(dc.__all__)
    assert not re.search(r"\._", code)


@pytest.mark.parametrize("name", SAVED)
def test_saved_outputs_are_real_and_hold_no_path_or_price(name):
    text = shown(SAVED[name])
    assert text
    assert "invented" not in text
    assert not re.search(r"(?<![\w.])/\w+/\w+|Traceback|market_probability", text)
