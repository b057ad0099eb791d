"""Simulations of scores that two rates and one rho do not describe, against their own prices."""

import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.competitions.play.simulator import RatedRuns
from tests.competitions.invented import assert_within_noise, chances, uneven_fit
from tests.forecasting.other_likelihoods import RhoByFixture, as_kind, bivariate_poisson, negative_binomial

N = 100_000
KINDS = {
    "apart": {"terms_of": negative_binomial(1.5)},
    "together": {"terms_of": bivariate_poisson},
    "rho by fixture": {"kind": RhoByFixture},
}
PAIR = pd.DataFrame({"home_team": ["A", "B"], "away_team": ["B", "A"], "date": "1990-12-01"})


@pytest.fixture(scope="module", params=KINDS)
def fit(request):
    return as_kind(uneven_fit("ABC", draws=4, doubt=0.3), **KINDS[request.param]).adjust({"A": 0.3}, {"A": 0.2})


def played(fit, **options):
    """The scores of one batch of runs of `PAIR`, as (2, n_matches, n_runs)."""
    simulation = dc.simulate(fit, "league", fixtures=PAIR, teams=["A", "B"], start="1990-01-01", n=100, **options)
    runs = RatedRuns(simulation._simulator._replace(n=N), 0, N)
    simulation._competition.play(runs)
    return runs.standings.scores[-1].goals


@pytest.fixture(scope="module")
def still(fit):
    return played(fit, drift=0)


def test_simulated_scores_match_their_prices(fit, still):
    for (x, y), grid in zip(still.swapaxes(0, 1), fit.predict(PAIR).grid().to_numpy(), strict=True):
        assert_within_noise(np.histogram2d(x, y, np.arange(len(grid) + 1) - 0.5)[0] / N, grid, N)


def test_drift_keeps_the_mean_goals_and_ties_a_teams_matches_together(fit, still):
    forecast, goals = fit.predict(PAIR), played(fit, drift=0.3)
    assert goals.mean(axis=2) == pytest.approx(np.mean([forecast.home_rate, forecast.away_rate], axis=2), rel=0.015)
    # A's goals at home and away share its factor, whose variance is about exp(2 * 0.3 ** 2 * years) - 1.
    moved, unmoved = (np.mean(1.0 * each[0, 0] * each[1, 1]) for each in (goals, still))
    assert moved / unmoved == pytest.approx(np.exp(2 * 0.3**2 * 305 / 365), abs=0.03)


@pytest.mark.parametrize(("tie", "legs"), [(["B", "A"], 1), (["A", "B"], 2)])
def test_a_tie_matches_its_price(fit, rules, tie, legs):
    cup = rules(f"""
        teams = ["A", "B"]
        venue = "{"neutral" if legs == 1 else "home"}"
        events.champion = ["W1"]
        knockout = [{{ name = "final", legs = {legs}, ties.1 = {tie} }}]""")
    forecast = fit.predict("A", "B", neutral=True) if legs == 1 else fit.predict(PAIR)
    through = forecast.to_qualify(legs)["probability"].to_numpy()
    assert_within_noise(chances(dc.simulate(fit, cup, n=N, drift=0))["champion"]["A"], through[legs - 1], N)


@pytest.mark.parametrize("fit", ["together"], indirect=True)
def test_a_what_if_draws_from_the_scores_with_that_result(fit):
    x, y = played(fit, results=PAIR[:1].assign(winner="B"), drift=0)[:, 0]
    lost = np.triu(np.moveaxis(fit.predict(PAIR[:1]).grid(draws=True)[0].to_numpy(), 2, 0), 1)
    grid = (lost / lost.sum(axis=(1, 2), keepdims=True)).mean(axis=0)  # a what-if does not reweight the draws
    assert_within_noise(np.histogram2d(x, y, np.arange(len(grid) + 1) - 0.5)[0] / N, grid, N)
