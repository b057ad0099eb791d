import io
import os
import re
import subprocess
import sys

import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.cli import main, simulate
from bayes_dc.competitions.rules import built_in


@pytest.fixture(scope="module")
def saved(league_fit, tmp_path_factory):
    return str(league_fit.save(tmp_path_factory.mktemp("simulate") / "league.nc"))


@pytest.mark.parametrize("show", ["chances", "standings", "positions", "points"])
def test_the_command_gives_what_python_gives(saved, league_fit, capsys, tmp_path, show):
    coming = league_fit.fixtures[-1:][["home_team", "away_team"]].assign(home_goals=5, away_goals=0)
    coming.to_csv(tmp_path / "what-if.csv", index=False)
    options = ["--deduct", "Corvane=4", "--event", "down=-2..-1", "--results", str(tmp_path / "what-if.csv")]
    assert main(["simulate", saved, "league", "-n", "500", "--show", show, "--format", "csv", *options]) == 0
    simulation = dc.simulate(league_fit, "league", coming, 500, deductions={"Corvane": 4}, events={"down": "-2..-1"})
    expected = getattr(simulation, show.replace("chances", "table"))()
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(capsys.readouterr().out)), expected, check_dtype=False)


def test_the_table_for_a_person_has_points_and_bands(saved, capsys):
    assert main(["simulate", saved, "premier-league", "-n", "500", "--only", "Corvane"]) == 0
    text = capsys.readouterr().out
    assert re.search(r"Corvane +20 +\d+ +\d+ \(\d+ to \d+\)", text)
    assert "Aldervik" not in text
    assert "200 of 380 matches" in text


def test_a_mistake_is_one_line(saved, capsys):
    assert main(["simulate", saved, "league", "--deduct", "Corvane=many"]) == 1
    assert capsys.readouterr().err.startswith("Error: deductions must")


def test_the_help_lists_every_built_in_competition():
    assert sorted(re.findall(r"[\w-]+", simulate.__doc__.partition("Built in:")[2])) == built_in()


def test_a_simulation_summarises_itself(world_fit):
    simulation = dc.simulate(world_fit, "world-cup-2026", n=500)
    favourite = simulation.table().query("event == 'champion'").nlargest(1, "probability")["team"].item()
    assert favourite in repr(simulation)
    assert simulation.table()["team"][0] == favourite
    assert "500 runs" in simulation._repr_html_()


def test_simulating_needs_neither_pymc_nor_a_folder_for_numba(saved):
    script = f"""if True:
        import sys, bayes_dc as dc
        fit = dc.load({saved!r})
        fit.predict().prices()
        assert not {{"numba", "pydantic"}} & set(sys.modules)
        dc.simulate(fit, "league", n=10).table()
        assert not {{"pymc", "pytensor"}} & set(sys.modules)"""
    # With only the locator for a folder that was never named, Numba has nowhere to cache.
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | nowhere, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
