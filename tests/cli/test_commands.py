import inspect
import io
import json
import re
import subprocess
import sys

import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.cli import COMMANDS, main

QUICK = ["--method", "laplace", "--draws", "25"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Results, odds and a saved fit of a small invented league."""
    folder, league = tmp_path_factory.mktemp("cli"), dc.example_league(teams=8, seasons=2)
    league.matches.to_csv(folder / "results.csv", index=False)
    league.odds().to_csv(folder / "odds.csv", index=False)
    dc.fit(league.matches, as_of="2025-11-01", method="laplace").save(folder / "league.nc")
    return folder


@pytest.fixture
def run(folder, capsys, monkeypatch):
    monkeypatch.chdir(folder)

    def run(line, *more, status=0):
        assert main([*line.split(), *map(str, more)]) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run


def test_fit_saves_what_python_would(run, folder):
    printed = run("fit results.csv --as-of 2025-11-01 --method laplace -o again.nc")
    assert "Half-life" in printed.out
    assert (dc.load(folder / "again.nc")._recipe.free == dc.load(folder / "league.nc")._recipe.free).all()


def test_a_model_file_and_options_combine(run, folder):
    (folder / "model.toml").write_text("half_life_days = 50\n[priors]\nrho = 0\nhome_advantage = [0.3, 0.01]\n")
    run(
        "fit results.csv --model model.toml --half-life-days inf --evidence goals,odds --odds odds.csv -o set.nc",
        *QUICK,
    )
    model = dc.load(folder / "set.nc").model
    assert (model.half_life_days, model.evidence, model.priors.rho) == (float("inf"), ("goals", "odds"), (0, 0))


def test_price_gives_the_same_figures_in_every_format(run, folder):
    expected = dc.load(folder / "league.nc").predict("Corvane", "Eskholt", True).prices(["1x2", "ah:-0.25"], 0.8)
    line = "price league.nc Corvane Eskholt --neutral -m 1x2 -m ah:-0.25 --ci-prob 0.8"
    assert f"{expected.probability[0]:.1%} ({expected.lower[0]:.1%} to" in run(line).out
    assert list(pd.read_csv(io.StringIO(run(line, "--format", "csv").out)).upper) == pytest.approx(list(expected.upper))
    run(line, "-o", "prices.json")
    rows = json.loads((folder / "prices.json").read_text())
    assert [row["fair_odds"] for row in rows] == pytest.approx(list(expected.fair_odds))


def test_names_stay_text_in_terminals_and_spreadsheets(run, folder, cases):
    names = {"NA": "=1+1", "0907": "[bold]$5$[/bold]"}
    dc.read_matches(cases / "names_awkward.csv").replace(names).to_csv(folder / "awkward.csv", index=False)
    run("fit awkward.csv --method laplace -o awkward.nc")
    table = run("ratings awkward.nc").out
    assert all(name in table for name in [*names.values(), "Łęgowo Śląskie", "Hythe & Holm <B>", "Vale, East/West"])
    assert "\n'=1+1," in run("ratings awkward.nc --format csv").out


def test_ratings_show_the_strength_of_each_league(run, folder):
    first, second = (dc.example_league(teams=8, seed=seed).matches for seed in (1, 2))
    second[["home_team", "away_team"]] += " II"
    cup = first[:40].assign(away_team=first["away_team"] + " II", competition="Cup")
    matches = pd.concat([first.assign(competition="North"), second.assign(competition="South"), cup], ignore_index=True)
    fit = dc.fit(matches, method="laplace", draws=50)
    printed = run("ratings", fit.save(folder / "two.nc")).out.partition("each league")[2]
    assert fit.leagues()["league"].nunique() == 2
    assert all(f"{row.league}   {row.strength:+.2f} (" in printed for row in fit.leagues().itertuples())


def test_backtest_feeds_compare(run):
    printed = run("backtest results.csv --odds odds.csv --every QS -o record.nc").out
    assert "market (closing)" in printed
    assert "No stake is suggested without" in run("compare league.nc odds.csv").out
    assert "such bets paid" in run("compare league.nc odds.csv --backtest record.nc").out


def test_backtest_on_a_dask_cluster(run):
    from distributed import LocalCluster

    line = "backtest results.csv --every YS --format csv"
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        on_the_cluster = run(line, "--scheduler", cluster.scheduler_address).out
    assert on_the_cluster == run(line).out


def test_tune_writes_a_model_that_fit_reads(run, folder):
    assert "later matches" in run("tune results.csv --try half_life_days=100,inf --every QS -o tuned.toml").out
    assert "Saved" in run("fit results.csv --model tuned.toml --method laplace -o tuned.nc").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("price league.nc Corvain Eskholt", "did you mean 'Corvane'"),
        ("price league.nc Corvane Eskholt -m total:2.3", "multiple of 0.25"),
        ("price league.nc Man City Arsenal", "in quotes"),
        ("price results.csv Corvane Eskholt", "not a fit"),
        ("price league.nc results.csv -o results.csv", "will not be overwritten"),
        ("fit results.csv -o ./results.csv", "will not be overwritten"),
        ("fit results.csv -o nowhere/fit.nc", "does not exist"),
        ("fit missing.csv", "missing.csv"),
        ("fit results.csv --model results.csv", "not valid TOML"),
        ("fit results.csv --draws 100000000", "limit"),
        ("ratings league.nc -o ratings.xlsx", ".csv or .json"),
        ("backtest results.csv --jobs 0", "at least 1"),
    ],
)
def test_a_mistake_gets_a_few_lines_and_loses_nothing(run, folder, line, message):
    before = (folder / "results.csv").read_bytes()
    error = run(line, status=1).err
    assert message in error
    assert len(error.splitlines()) <= 3
    assert (folder / "results.csv").read_bytes() == before


def test_help_lists_every_command_and_loads_no_library():
    command = [sys.executable, "-X", "importtime", "-m", "bayes_dc", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in done.stdout for name in COMMANDS)
    assert "numpy" not in done.stderr


def test_compare_keeps_the_venue_that_the_odds_file_gives(run, folder):
    (folder / "cup.csv").write_text(
        "date,home_team,away_team,neutral,odds_home,odds_draw,odds_away\n2026-01-10,Corvane,Eskholt,true,2.5,3.2,2.9\n"
    )
    printed = run("compare league.nc cup.csv --format json")
    neutral = dc.load(folder / "league.nc").predict("Corvane", "Eskholt", neutral=True).prices()
    assert [row["probability"] for row in json.loads(printed.out)] == pytest.approx(list(neutral.probability))
    assert "Warning" not in printed.err


def test_a_fit_on_goals_does_not_read_the_odds(run, folder):
    results = pd.read_csv(folder / "results.csv")
    results.assign(odds_home="evens?", odds_draw=-3, odds_away=0.5).to_csv(folder / "bad_odds.csv", index=False)
    assert "odds" not in run("fit bad_odds.csv --method laplace -o goals.nc").err.replace("bad_odds", "")
    run("fit bad_odds.csv --method laplace --evidence goals,odds -o goals.nc", status=1)


def test_event_says_what_a_plain_list_of_odds_is_for(run, folder):
    simulation = dc.simulate(dc.load(folder / "league.nc"), "league", n=2000, events={"top_half": "1..4"})
    chances = simulation.table().query("event == 'top_half'")
    chances.assign(odds=1 / chances["probability"].clip(0.02, 0.95))[["team", "odds"]].to_csv("list.csv", index=False)
    line = "compare league.nc list.csv --competition league -n 2000 --event top_half=1..4 --event top_half --format csv"
    table = pd.read_csv(io.StringIO(run(line).out))
    assert set(table["market"]) == {"top_half"}
    assert table.set_index("selection")["probability"][chances["team"]].tolist() == chances["probability"].tolist()


@pytest.fixture(scope="module")
def last_result(folder):
    """The date of the last result in late.nc and early.csv, which is two months before their fixtures."""
    matches = dc.read_matches(folder / "results.csv")
    early, coming = matches.query("date < '2025-09-01'"), matches.query("date >= '2025-11-01'").iloc[:, :3]
    early.to_csv(folder / "early.csv", index=False)
    coming.to_csv(folder / "coming.csv", index=False)
    pd.DataFrame({"team": early["home_team"].unique(), "odds": 7.5}).to_csv(folder / "winner.csv", index=False)
    dc.fit(pd.concat([early, coming]), as_of="2025-11-01", method="laplace", draws=25).save(folder / "late.nc")
    return early["date"].max()


@pytest.mark.parametrize(
    "line",
    [
        "ratings late.nc",
        "price late.nc",
        "price late.nc --format csv",
        "simulate late.nc league -n 50 --show positions",
        "compare late.nc odds.csv",
        "compare late.nc winner.csv --competition league -n 50",
        "card early.csv --fixtures coming.csv --odds odds.csv --as-of 2025-11-01",
        "report late.nc",
    ],
)
def test_every_forecast_says_how_late_the_last_result_is(run, last_result, monkeypatch, line):
    monkeypatch.setattr(dc, "report", lambda *_, **__: None)  # only what is printed is at issue, and a page is slow
    assert re.search(f"last result.*{last_result:%Y-%m-%d}", "".join(run(line)))


def test_a_what_if_gives_a_score_or_a_winner(run, folder):
    (one, two), (three, four) = dc.load(folder / "league.nc").fixtures[["home_team", "away_team"]][:2].to_numpy()
    what_ifs = ["--what-if", f"{one} v {two} = 3-1", "--what-if", f"{three} vs {four}={four}"]
    printed = run("simulate league.nc league -n 20 --show matches --format csv", *what_ifs).out
    supposed = pd.read_csv(io.StringIO(printed)).query("supposed").set_index("home_team")
    assert (supposed.home_goals[one], supposed.away_goals[one], supposed.winner[three]) == (3, 1, four)


@pytest.mark.parametrize(
    ("command", "call"), [("fit", "fit"), ("card", "card"), ("backtest", "backtest"), ("simulate", "simulate")]
)
def test_the_defaults_that_the_help_states_are_those_of_python(capsys, command, call):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    stated = {}
    for entry in re.split(r"\n  (?=-)", capsys.readouterr().out):
        if found := re.match(r"-+([\w-]+).*default ([\w.]+)(\)|$)", " ".join(entry.split())):
            stated[found[1].replace("-", "_")] = found[2]
    defaults = {name: str(each.default) for name, each in inspect.signature(getattr(dc, call)).parameters.items()}
    shared = stated.keys() & defaults.keys()
    assert "seed" in shared
    assert {name: stated[name] for name in shared} == {name: defaults[name] for name in shared}


def test_meetings_says_how_often_teams_meet(run, folder):
    matches = dc.read_matches(folder / "results.csv").query("'2025-07-01' < date < '2025-09-01'")
    dc.fit(matches, method="laplace", draws=25).save("opening.nc")
    printed = run("simulate opening.nc league -n 50 --meetings 4 --show standings --format csv").out
    assert set(pd.read_csv(io.StringIO(printed))["matches"]) == {4 * 7}


def test_to_qualify_is_priced_as_in_python(league_fit, tmp_path, capsys):
    line = ["price", str(league_fit.save(tmp_path / "cup.nc")), "Corvane", "Eskholt", "-m", "to_qualify"]
    forecast = league_fit.predict("Corvane", "Eskholt")
    assert main([*line, "--first-leg", "1-2", "--away-goals", "-m", "1x2", "-o", str(tmp_path / "tie.csv")]) == 0
    expected = forecast.to_qualify(first_leg={"Corvane": 1, "Eskholt": 2}, away_goals=True)
    assert list(pd.read_csv(tmp_path / "tie.csv").probability[3:]) == pytest.approx(list(expected.probability))
    assert main([*line, "--no-extra-time"]) == 0
    assert f"{forecast.to_qualify(extra_time=False).probability[0]:.1%}" in capsys.readouterr().out
    assert main([*line[:4], "--away-goals"]) == 1
