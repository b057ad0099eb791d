import sys
from argparse import Namespace

import pytest

import bayes_dc as dc
from bayes_dc.cli import _parser, main, options


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "my_models.py").write_text("NUMBER = 1\n\n\ndef mine(m):\n    return 'called'\n")
    (tmp_path / "broken_models.py").write_text("1 / 0\n")
    yield tmp_path
    sys.modules.pop("my_models", None)


@pytest.mark.parametrize("text", ["my_models:mine", "my_models.py:mine", "{}/my_models.py:mine"])
def test_a_function_is_found_by_module_or_by_file(folder, text):
    assert options.structure(Namespace(structure=text.format(folder)))["structure"](None) == "called"


@pytest.mark.parametrize("command", ["fit", "backtest", "tune", "card --fixtures fixtures.csv"])
def test_every_command_that_fits_takes_a_shipped_name(command):
    args = _parser().parse_args([*command.split(), "results.csv", "--structure", "random_walk"])
    assert options.model(args) == dc.Model(structure="random_walk")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("no_models:mine", "No module named 'no_models'"),
        ("no_models.py:mine", "does not exist"),
        ("my_models:other", "no attribute 'other'"),
        ("my_models:NUMBER", "not a function"),
        ("broken_models:mine", "ZeroDivisionError"),
        ("mine", "Choose from: random_walk"),
    ],
)
def test_a_structure_that_cannot_be_loaded_names_the_cause(capsys, text, cause):
    assert main(["fit", "results.csv", "--structure", text]) == 1
    assert cause in capsys.readouterr().err


def test_a_model_file_imports_nothing(folder, capsys):
    (folder / "model.toml").write_text('structure = "my_models:mine"\n')
    assert main(["fit", "results.csv", "--model", "model.toml"]) == 1
    assert "--structure my_models:mine" in capsys.readouterr().err
    assert "my_models" not in sys.modules
