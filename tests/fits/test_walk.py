"""Whatever is refitted as of an earlier day sees the same things, whoever fits it."""

import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import bayes_dc as dc

DAY = "2025-10-01"


@pytest.fixture(scope="module")
def matches():
    matches = dc.example_league(teams=8, seasons=2, seed=2).matches
    return matches.assign(rest=np.arange(len(matches)) % 3 + 2.0)


def laplace(earlier, as_of):
    return dc.fit(earlier, as_of=as_of, method="laplace", chains=1, draws=4000)


def with_rest(seen):
    """A fitting function whose rates read `rest`, and which keeps every table that they are asked about."""

    def rates(posterior, fixtures):
        seen.append(fixtures)
        rest = xr.DataArray(fixtures["rest"].to_numpy(float), dims="fixture")
        return np.exp(posterior["intercept"] + 0.05 * rest), np.exp(posterior["intercept"] + 0 * rest)

    def fitter(earlier, as_of):
        draws = laplace(earlier, as_of).idata.posterior.to_dataset()[["intercept", "rho"]]
        return dc.Fit.from_idata(draws, earlier, as_of=as_of, rates=rates)

    return fitter


@pytest.mark.filterwarnings("ignore:.*after extra time")
def test_a_function_sees_the_matches_that_had_extra_time_as_a_model_does(matches):
    matches = matches.assign(after_extra_time=matches.index % 5 == 0, awarded=matches.index % 17 == 3)
    record = dc.backtest(matches, {"model": dc.Model(), "function": laplace}, start="2025-08-01", every="MS")
    model, function = (record.select(model=name).predictions["p_home"].to_numpy() for name in record.models)
    assert np.abs(model - function).max() < 0.01


@pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
def test_a_functions_timeline_has_the_fixtures_dates_and_covariates_and_no_scores(matches):
    seen = []
    fitter = with_rest(seen)
    fit = fitter(matches, pd.Timestamp(DAY))
    seen.clear()
    dc.chances_over_time(fit, "league", dates=["2025-09-01"], n=50, fitter=fitter)

    september = matches.loc[matches["date"].between("2025-09-01", DAY), ["date", "home_team", "away_team", "rest"]]
    priced = pd.concat(seen).merge(september)
    assert len(priced) == len(september)
    assert priced.filter(regex="goals|shots|xg").isna().all(axis=None)


@pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
def test_a_rates_function_gets_the_usual_value_where_a_fixture_has_none(matches):
    seen = []
    fit = with_rest(seen)(matches[:-6], pd.Timestamp(DAY))  # the rules imply the last six fixtures
    seen.clear()
    dc.simulate(fit, "league", n=50)
    asked = pd.concat(seen).merge(matches[-6:][["home_team", "away_team"]])
    assert asked["rest"].tolist() == [3] * 6


def test_a_result_that_a_function_leaves_out_still_counts_in_the_table(matches):
    def recent(earlier, as_of):
        return laplace(earlier.tail(8), as_of)

    timeline = dc.chances_over_time(laplace(matches, DAY), "league", dates=["2025-09-10"], n=50, fitter=recent)
    assert timeline.table()["played"].iloc[0] == matches["date"].between("2025-08-01", "2025-09-09").sum()


def test_the_history_of_the_ratings_has_no_hindsight(matches):
    later = matches["date"] >= "2025-02-01"
    lopsided = matches.assign(home_goals=matches["home_goals"].mask(later & (matches["home_team"] == "Corvane"), 9))
    first_days = []
    for each in (matches, lopsided):
        history = dc.diagnostics.rating_history(laplace(each, DAY), start="2024-10-01", points=2)
        first = history[history["date"] == "2024-10-01"]
        first_days.append(first[["strength", "lower", "upper"]] - first["strength"].mean())
    pd.testing.assert_frame_equal(*first_days)


def test_the_record_of_a_function_that_adjusts_is_not_the_plain_models(matches):
    def adjusting(earlier, as_of):
        return laplace(earlier, as_of).adjust(attack={"Corvane": 0.3})

    odds = dc.example_league(teams=8, seasons=2, seed=2).odds()
    record = dc.backtest(matches, adjusting, odds=odds, start="2025-08-01", end="2025-09-30", every="MS")
    with pytest.raises(dc.BayesDCError, match="adjusted"):
        dc.compare(laplace(matches, DAY).predict(), odds, backtest=record)


@pytest.fixture(scope="module")
def squads(matches):
    teams = sorted(set(matches["home_team"]))
    return pd.DataFrame({"team": teams, "value": np.arange(8.0), "rich": [False, True] * 4, "region": ["N", "S"] * 4})


@pytest.mark.parametrize("name", ["value", "rich"])
def test_an_undated_number_reaches_no_earlier_day(matches, squads, name):
    model = dc.Model(team_covariates=(name, "region"))

    def fitter(earlier, as_of):
        return dc.fit(earlier, model, as_of=as_of, covariates=squads, method="laplace")

    today = fitter(matches, DAY)
    for walk in (
        lambda: dc.backtest(matches, model, covariates=squads, start=DAY),
        lambda: dc.backtest(matches, fitter, start=DAY),
        lambda: dc.tune(matches, model, covariates=squads),
        lambda: dc.chances_over_time(today, "league", n=50),
        lambda: dc.diagnostics.rating_history(today),
    ):
        with pytest.raises(dc.DataError, match=f"no date for {name}, .* date column"):
            walk()


def test_text_needs_no_date_and_a_date_says_that_a_number_was_known(matches, squads):
    def forecasts(name, covariates):
        model = dc.Model(team_covariates=name)
        return dc.backtest(matches, model, covariates=covariates, start=DAY, end="2025-10-20").predictions

    with pytest.raises(dc.DataError) as refusal:
        forecasts("value", squads)
    dated = squads.assign(date=re.search(r'assign\(date="(.*)"\)', str(refusal.value))[1])
    pd.testing.assert_frame_equal(forecasts("region", squads), forecasts("region", dated))
    later = squads.assign(date="2025-10-21", value=-squads["value"])
    pd.testing.assert_frame_equal(forecasts("value", dated), forecasts("value", pd.concat([dated, later])))
    with pytest.raises(dc.DataError, match="dated from 2025-10-21"):
        forecasts("value", later)
    # Of two tables, only one may have dates.
    assert len(forecasts(("value", "region"), [dated.drop(columns="region"), squads[["team", "region"]]]))
    with pytest.raises(dc.DataError, match="no date for value"):
        forecasts("value", [dated[:4], squads[4:]])
