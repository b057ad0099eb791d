"""Every route to a match's chances gives the same answer.

The fit has two leagues, odds as evidence, a team and a match covariate, and in one case an adjustment. A route that
fits for itself has other draws, so it may differ by Monte Carlo error. One that is handed the fit may not.
"""

import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc

DAY = pd.Timestamp("2025-10-04")
TEAMS = ["home_team", "away_team"]
MODEL = dc.Model(evidence=("goals", "odds"), match_covariates="rain", team_covariates="wealth")
OTHER_DRAWS = 0.006
RUNS = 100_000
FOUR_ERRORS = 4 * 0.5 / RUNS**0.5

pytestmark = pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")


@pytest.fixture(scope="module")
def tables():
    """Two divisions of eight. The upper scores far more, and rain halves the home side's goals."""
    matches, odds = [], []
    for name, seed in {"Upper": 5, "Lower": 6}.items():
        league = dc.example_league(teams=8, seasons=3, seed=seed)
        for tables, table in ((matches, league.matches.assign(competition=name)), (odds, league.odds())):
            tables.append(table.assign(**{side: table[side] + f" {name}" for side in TEAMS}))
    matches = pd.concat(matches, ignore_index=True)[["date", *TEAMS, "home_goals", "away_goals", "competition"]]
    matches["rain"] = (np.arange(len(matches)) % 2).astype(float)
    matches.loc[matches["competition"] == "Upper", "home_goals"] += 1
    matches.loc[matches["rain"] == 1, "home_goals"] //= 2
    teams = sorted(set(matches["home_team"]))
    covariates = pd.DataFrame({"team": teams, "date": "2020-07-01", "wealth": np.arange(len(teams)) % 5})
    return matches, {"odds": pd.concat(odds, ignore_index=True), "covariates": covariates}


def fitting_function(extras, adjusted):
    def fitter(earlier, as_of):
        fit = dc.fit(earlier, MODEL, as_of=as_of, method="laplace", **extras)
        return fit.adjust(attack={"Corvane Upper": 0.4}, defence={"Eskholt Upper": -0.3}) if adjusted else fit

    return fitter


@pytest.fixture(scope="module", params=["a model", "an adjusting function"])
def case(request, tables):
    """What a walk forward is given, and the fit that it should make on `DAY`."""
    matches, extras = tables
    fitter = fitting_function(extras, adjusted="adjusting" in request.param)
    return MODEL if request.param == "a model" else fitter, fitter(matches, DAY)


@pytest.fixture(scope="module")
def reopen(tmp_path_factory):
    """Each route is given a fit that was saved and opened, and is held against the fit as it was made."""
    path = tmp_path_factory.mktemp("agreement") / "saved.nc"
    return lambda fit: dc.load(fit.save(path))


@pytest.fixture(scope="module")
def opened(case, reopen):
    return reopen(case[1])


def home_wins(fit, fixtures=None):
    """By `predict`, for the matches of `DAY`."""
    prices = fit.predict(fit.fixtures[fit.fixtures["date"] == DAY] if fixtures is None else fixtures).prices()
    return prices[prices["selection"] == "home"].set_index(TEAMS)["probability"]


def assert_simulated(simulation, expected, other_draws=0):
    in_league = expected[[home in simulation.teams for home, _ in expected.index]]
    found = [simulation.chance(f"{home} wins")["probability"].item() for home, _ in in_league.index]
    assert len(found) == 4
    np.testing.assert_allclose(found, in_league, atol=FOUR_ERRORS + other_draws)


def test_predict_is_the_same_after_saving_and_for_each_fixture_alone(case, opened):
    _, fit = case
    expected = home_wins(fit)
    today = fit.fixtures[fit.fixtures["date"] == DAY].drop(columns="competition")
    alone = pd.concat([home_wins(opened, today.iloc[[row]]) for row in range(len(today))])
    pd.testing.assert_series_equal(alone, expected, atol=1e-12)


def test_a_backtest_agrees(case, tables, tmp_path):
    (model, fit), (matches, extras) = case, tables
    record = dc.load_backtest(dc.backtest(matches, model, start=DAY, end=DAY, **extras).save(tmp_path / "record.nc"))
    expected = home_wins(fit)
    np.testing.assert_allclose(
        record.predictions.set_index(TEAMS)["p_home"][expected.index], expected, atol=OTHER_DRAWS
    )
    quoted = record.quotes.query("selection == 'home' and timing == 'early'").set_index(TEAMS)["probability"]
    np.testing.assert_allclose(quoted[expected.index], expected, atol=OTHER_DRAWS)


def test_a_comparison_agrees(case, tables, opened):
    fit, expected = opened, home_wins(case[1])
    table = dc.compare(fit.predict(fit.fixtures[fit.fixtures["date"] == DAY]), tables[1]["odds"]).table()
    found = table[table["selection"] == "home"].set_index(TEAMS)["probability"]
    np.testing.assert_allclose(found[expected.index], expected, atol=1e-12)


def test_a_simulation_agrees(case, opened):
    division = "Upper" if opened.adjustments else "Lower"
    simulation = dc.simulate(opened, "league", n=RUNS, division=division, drift=0)
    assert_simulated(simulation, home_wins(case[1]))


def test_a_timeline_agrees(case, tables, reopen):
    (model, fit), (matches, extras) = case, tables
    later = reopen(fitting_function(extras, adjusted=True)(matches, DAY + pd.Timedelta(days=15)))
    fitter = model if callable(model) else None
    timeline = dc.chances_over_time(later, "league", dates=[DAY], n=RUNS, fitter=fitter, division="Upper", drift=0)
    assert_simulated(timeline.simulations[0], home_wins(fit), OTHER_DRAWS)


def test_the_card_agrees_with_a_fit_and_a_backtest_of_each_league_alone(tables):
    matches, extras = tables
    today = matches.loc[matches["date"] == DAY, ["date", *TEAMS, "rain"]]
    fitter = fitting_function(extras, adjusted=False)
    expected = pd.concat(home_wins(fitter(league, DAY)) for _, league in matches.groupby("competition"))

    card = dc.card(matches, today, model=MODEL, **extras).table()
    found = card[card["selection"] == "home"].set_index(TEAMS)["probability"]
    np.testing.assert_allclose(found[expected.index], expected, atol=1e-9)
    for model in (MODEL, fitter):
        record = dc.backtest(matches, model, start=DAY, end=DAY, by="competition", **extras).predictions
        np.testing.assert_allclose(record.set_index(TEAMS)["p_home"][expected.index], expected, atol=OTHER_DRAWS)
