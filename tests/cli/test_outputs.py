"""`-o` replaces a table only if its header is one that the same command writes."""

import json
import shlex

import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.cli import main
from bayes_dc.data.columns import TEAMS

CUP = """
name = "Cup"
table.groups = {{ A = {}, B = {} }}
table.meetings = 1
table.tie_breaks = ["goal_difference"]
[[knockout]]
name = "final"
ties = {{ f = ["1A", "1B"] }}
[events]
champion = ["Wf"]
"""
OF_A_LEAGUE = ["chances", "standings", "importance", "over-time", "fixtures"]
OF_A_CUP = ["standings", "positions", "points", "opponents", "bracket", "matches", "fixtures"]
PRICES = "odds.csv --reference Sharp"
CARD = "card results.csv --fixtures coming.csv --odds odds.csv --reference Sharp"
# The ways in which each command's header can differ, from one run to the next.
RUNS = {
    "ratings": ["ratings fit.nc", "ratings adjusted.nc", "ratings two.nc"],
    "price": ["price fit.nc", "price adjusted.nc Corvane Eskholt --minute 60 --score 1-0 -m all"],
    "simulate": [
        *(f"simulate adjusted.nc league -n 20 --show {show}" for show in OF_A_LEAGUE),
        *(f"simulate fit.nc cup.toml -n 20 --show {show}" for show in OF_A_CUP),
        "simulate fit.nc league -n 20 --chance 'Corvane wins'",
    ],
    "compare": [
        "compare fit.nc outrights.csv --competition league -n 50",
        f"compare adjusted.nc {PRICES}",
        "compare fit.nc lays.csv --reference Sharp --backtest record.nc",
    ],
    "card": [CARD, f"{CARD} --backtest record.nc"],
    "backtest": [f"backtest {name}.csv --every YS" for name in ("bare", "rich")],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, league = tmp_path_factory.mktemp("outputs"), dc.example_league(teams=6, seasons=2)
    day = league.matches["date"].unique()[-8]
    played, coming = league.matches.query("date < @day"), league.matches.query("date == @day")
    played.to_csv(folder / "results.csv", index=False)
    played[["date", *TEAMS, "home_goals", "away_goals"]].to_csv(folder / "bare.csv", index=False)
    rich = played.assign(season=played["date"].dt.year, kick_off="15:00", home_country="Here", away_country="Here")
    rich.to_csv(folder / "rich.csv", index=False)
    coming[["date", *TEAMS]].to_csv(folder / "coming.csv", index=False)

    sharp, soft = league.odds().assign(bookmaker="Sharp"), league.odds(home_bias=0.1, seed=2).assign(bookmaker="Soft")
    pd.concat([sharp, soft]).to_csv(folder / "odds.csv", index=False)
    pd.concat([sharp.assign(side="back"), soft.assign(side="lay")]).to_csv(folder / "lays.csv", index=False)
    dc.backtest(played, odds=pd.concat([sharp, soft]), reference="Sharp", every="YS").save(folder / "record.nc")

    fit = dc.fit(league.matches, as_of=day, method="laplace", draws=25)
    fit.save(folder / "fit.nc")
    fit.adjust(attack={"Corvane": 0.1}).save(folder / "adjusted.nc")
    north, south = (dc.example_league(teams=8, seed=seed).matches for seed in (1, 2))
    south[TEAMS] += " II"
    cup = north[:40].assign(away_team=north["away_team"] + " II", competition="Cup")
    both = pd.concat([north.assign(competition="North"), south.assign(competition="South"), cup])
    dc.fit(both, method="laplace", draws=25).save(folder / "two.nc")
    pd.DataFrame({"team": fit.teams, "odds": 5.5}).to_csv(folder / "outrights.csv", index=False)
    (folder / "cup.toml").write_text(CUP.format(fit.teams[:3], fit.teams[3:]))
    return folder


@pytest.fixture
def run(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return lambda line, *more: main([*shlex.split(line), *map(str, more)])


@pytest.mark.parametrize("command", RUNS)
def test_each_run_of_a_command_replaces_the_one_before_but_not_a_table_with_some_of_its_columns(
    run, tmp_path, capsys, command
):
    path, mine = tmp_path / "out.csv", "team,event,probability,lower,upper\nCorvane,cup,0.2,0.1,0.3\n"
    first, *others = RUNS[command]
    path.write_text(mine)
    assert run(first, "-o", path) == 1
    assert "--force" in capsys.readouterr().err
    assert path.read_text() == mine
    assert run(first, "-o", path, "--force") == 0
    for line in others:
        assert run(line, "-o", path) == 0, (line, capsys.readouterr().err)
    run(first.replace(first.split()[1], "missing.nc"), "-o", path)  # which gets past the check of the last table
    assert "missing.nc" in capsys.readouterr().err


@pytest.mark.parametrize(
    "line",
    [
        "fit results.csv --method laplace --draws 10 -o fit",
        "backtest bare.csv --every YS -o again-record.nc",
        "tune bare.csv --try half_life_days=100 --every YS -o again.toml",
        f"compare fit.nc {PRICES} -o again.json",
        "simulate fit.nc league -n 20 --plot again.svg",
    ],
)
def test_other_outputs_can_be_written_twice(run, capsys, line):
    assert run(line) == 0
    command, _, *rest = shlex.split(line)
    assert run(command, "missing", *rest) == 1  # only once the output has been found replaceable
    assert "missing" in capsys.readouterr().err


@pytest.mark.parametrize("line", [CARD, "ratings fit.nc", "simulate fit.nc league -n 20 --show fixtures"])
def test_an_output_with_a_column_added_is_kept(run, tmp_path, line):
    run(line, "-o", path := tmp_path / "out.csv")
    table = pd.read_csv(path)
    table.insert(table.shape[1] - 1, "stake", "keep")  # on a card, where a backtest would put our own stake
    table.to_csv(path, index=False)
    assert run(line, "-o", path) == 1
    assert "keep" in path.read_text()


def test_a_note_on_one_row_of_json_is_kept(run, tmp_path):
    run("ratings fit.nc -o", path := tmp_path / "out.json")
    rows = json.loads(path.read_text())
    rows[3]["note"] = "keep"
    path.write_text(json.dumps(rows))
    assert run("ratings fit.nc -o", path) == 1
    assert "keep" in path.read_text()


def test_another_commands_table_is_kept(run, tmp_path):
    assert (run("ratings fit.nc -o", tmp_path / "out.csv"), run("price fit.nc -o", tmp_path / "out.csv")) == (0, 1)


def test_edited_fixtures_are_kept(run, tmp_path):
    run("rules euro-2024 --fixtures -o", path := tmp_path / "fixtures.csv")
    assert run("rules euro-2024 --fixtures -o", path) == 0
    path.write_text(path.read_text("utf-8").replace("Germany", "Deutschland"), "utf-8")
    assert run("rules euro-2024 --fixtures -o", path) == 1
    assert "Deutschland" in path.read_text("utf-8")


@pytest.mark.parametrize(
    "line",
    [
        "backtest res*.csv -o results.csv",
        "price fit.nc comi*.csv -o coming.csv",
        "compare fit.nc od?s.csv -o odds.csv",
        "simulate fit.nc cup.toml --format csv -o cup.toml",
        f"{CARD} --report coming.csv",
    ],
)
def test_not_even_force_replaces_an_input(run, capsys, line):
    assert run(line, "--force") == 1
    assert "is an input" in capsys.readouterr().err


@pytest.mark.parametrize(
    "line",
    [
        "card res*.csv --fixtures comi*.csv --odds od?s.csv --backtest record.nc --reference Sharp",
        "simulate fit.nc league -n 20 --results comi*.csv",
    ],
)
def test_patterns_are_expanded_without_a_shell(run, capsys, line):
    assert run(line) == 0, capsys.readouterr().err
