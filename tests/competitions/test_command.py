import io
import re
import subprocess
import sys

import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.cli import main
from bayes_dc.data.columns import TEAMS


@pytest.fixture(scope="module")
def saved(league_fit, tmp_path_factory):
    return str(league_fit.save(tmp_path_factory.mktemp("simulate") / "league.nc"))


def test_the_command_gives_what_python_gives(saved, league_fit, capsys, tmp_path):
    coming = league_fit.fixtures[-1:][["home_team", "away_team"]].assign(home_goals=5, away_goals=0)
    coming.to_csv(tmp_path / "what-if.csv", index=False)
    options = ["--deduct", "Corvane=4", "--event", "down=-2..-1", "--results", str(tmp_path / "what-if.csv")]
    simulation = dc.simulate(league_fit, "league", coming, 500, deductions={"Corvane": 4}, events={"down": "-2..-1"})
    assert main(["simulate", saved, "league", "-n", "500", "--format", "csv", *options]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    pd.testing.assert_frame_equal(printed, simulation.table(), check_dtype=False)


def test_the_table_for_a_person_has_points_and_bands(saved, capsys):
    assert main(["simulate", saved, "premier-league", "-n", "500", "--only", "Corvane"]) == 0
    text = capsys.readouterr().out
    assert re.search(r"Corvane +20 +\d+ +\d+ \(\d+ to \d+\)", text)
    assert "Aldervik" not in text
    assert "200 of 380 matches" in text


def test_the_command_asks_what_python_asks(saved, league_fit, capsys):
    def printed(*options):
        assert main(["simulate", saved, "league", "-n", "500", "--format", "csv", *options]) == 0
        return pd.read_csv(io.StringIO(capsys.readouterr().out))

    simulation, (home, away) = dc.simulate(league_fit, "league", n=500), league_fit.fixtures[TEAMS].iloc[0]
    winner = pd.DataFrame({"home_team": [home], "away_team": away, "winner": away})
    for options, expected in [
        (["--show", "importance", "--of", "last"], simulation.importance("last")),
        (["--given", f"{home} wins"], simulation.given(f"{home} wins").table()),
        (
            ["--chance", f"{home} not last", "--chance", f"{away} wins"],
            simulation.chance(f"{home} not last", f"{away} wins"),
        ),
        (["--what-if", f"{home} v {away}={away}"], dc.simulate(league_fit, "league", winner, 500).table()),
    ]:
        assert printed(*options)["probability"].tolist() == pytest.approx(expected["probability"].tolist())


def test_chances_over_time_are_printed_and_drawn(league_fit, tmp_path, capsys):
    early, plot = str(league_fit.refit("2025-08-20").save(tmp_path / "early.nc")), tmp_path / "race.png"
    line = ["simulate", early, "league", "-n", "200", "--plot", str(plot)]
    plot.write_text("mine")
    assert main(line) == 1
    assert main([*line, "--force", "--show", "over-time"]) == 0
    assert re.search(r"2025-08-20 +10 +[\d.]+%", capsys.readouterr().out)
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_a_tournaments_fixtures_are_ready_to_price_and_its_bracket_is_listed(world_fit, tmp_path, capsys):
    fit, fixtures = str(world_fit.save(tmp_path / "world.nc")), str(tmp_path / "fixtures.csv")
    line = ["rules", "world-cup-2026", "--fixtures", "-o", fixtures]
    assert (main(line), main(line)) == (0, 0)
    assert main(["rules", "euro-2024", *line[2:]]) == 1  # to that run, the file looks edited
    assert main(["price", fit, fixtures, "--format", "csv"]) == 0
    prices = pd.read_csv(io.StringIO(capsys.readouterr().out))
    expected = world_fit.predict(dc.competition_fixtures("world-cup-2026")).prices()
    assert prices["probability"].tolist() == pytest.approx(expected["probability"].tolist())
    assert main(["simulate", fit, "world-cup-2026", "-n", "200", "--show", "bracket"]) == 0
    assert re.search(r"final +104 +W102 +\w.* \d+%", capsys.readouterr().out)
    assert main(["rules", "drawn-from-pots"]) == 0
    assert capsys.readouterr().out == dc.rules_text("drawn-from-pots")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--deduct", "Corvane=many"], "deductions must"),
        (["--what-if", "Corvane wins"], "Write --what-if"),
        (["--show", "bracket"], "League has no knockout"),
        (["--show", "points", "--plot", "points.png"], "--plot takes"),
    ],
)
def test_a_mistake_is_one_line(saved, capsys, options, message):
    assert main(["simulate", saved, "league", "-n", "50", *options]) == 1
    assert capsys.readouterr().err.startswith(f"Error: {message}")


def test_a_simulation_summarises_itself(world_fit):
    simulation = dc.simulate(world_fit, "world-cup-2026", n=500)
    favourite = simulation.table().query("event == 'champion'").nlargest(1, "probability")["team"].item()
    assert favourite in repr(simulation)
    assert simulation.table()["team"][0] == favourite
    assert "500 runs" in simulation._repr_html_()


def test_simulating_needs_no_pymc_and_pricing_no_numba(saved):
    script = f"""if True:
        import sys, bayes_dc as dc
        fit = dc.load({saved!r})
        fit.predict().prices()
        assert not {{"numba", "pydantic"}} & set(sys.modules)
        dc.simulate(fit, "league", n=10).table()
        assert not {{"pymc", "pytensor"}} & set(sys.modules)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_what_if_may_name_a_side_or_a_draw_in_a_file_or_a_table(league_fit, tmp_path):
    what_if = league_fit.fixtures.head(2).assign(winner=["home", "draw"])
    what_if.to_csv(tmp_path / "what_if.csv", index=False)
    named = what_if.assign(winner=[what_if["home_team"][0], "draw"])
    tables = [
        dc.simulate(league_fit, "league", each, n=200).table() for each in (named, what_if, tmp_path / "what_if.csv")
    ]
    assert tables[0].equals(tables[1])
    assert tables[0].equals(tables[2])
