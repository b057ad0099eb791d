"""Prices and checks of scores that are not Dixon-Coles, against SciPy's distributions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayes_dc as dc
from bayes_dc.diagnostics.pointwise import log_likelihoods, rates_by_block, replicate, thin
from bayes_dc.diagnostics.predictive import check_predictions
from tests.competitions.invented import assert_within_noise
from tests.forecasting.other_likelihoods import (
    SHARED_RATE,
    RhoByFixture,
    as_kind,
    bivariate_poisson,
    exact_grids,
    negative_binomial,
)

X, Y = np.indices((60, 60))
EVENTS = {
    "1x2:home": X > Y,
    "1x2:draw": X == Y,
    "total:2.5:over": X + Y > 2.5,
    "btts:yes": X * Y > 0,
    "ah:-1.5:home": X - Y > 1.5,
    "cs:0-3": (X == 0) & (Y == 3),
    "total:9.5:over": X + Y > 9.5,
}
either = pytest.mark.parametrize("terms_of", [negative_binomial(3.0), bivariate_poisson], ids=["apart", "together"])


@pytest.fixture(scope="module")
def base(league_fit):
    return thin(league_fit, 20)


@pytest.fixture(scope="module")
def fixtures(base):
    return base.fixtures[:3]


@either
def test_prices_bands_and_grids_are_those_of_the_likelihood(base, fixtures, terms_of):
    forecast, exact = as_kind(base, terms_of=terms_of).predict(fixtures), exact_grids(base, fixtures, terms_of)
    for name, event in EVENTS.items():
        draws, prices = exact[:, event].sum(axis=1), forecast.prices(name)
        wanted = [draws.mean(axis=1), *np.quantile(draws, [0.05, 0.95], axis=1)]
        assert prices[["probability", "lower", "upper"]].to_numpy().T == pytest.approx(np.array(wanted), abs=1e-8)
    assert forecast.grid(draws=True)[:, :9, :9].to_numpy() == pytest.approx(exact[:, :9, :9])
    assert forecast.away_rate == pytest.approx(np.einsum("xy,fxyd->fd", Y, exact), abs=1e-6)
    both = (exact[0, X > Y].sum(axis=0) * exact[2, X == Y].sum(axis=0))[::2].mean()
    assert forecast.thin(10).accumulator({0: "1x2:home", 2: "1x2:draw"})["probability"][0] == pytest.approx(both)
    assert forecast.prices("all")["probability"].between(0, 1).all()


@either
def test_extra_time_is_poisson_at_a_third_of_the_mean(base, fixtures, terms_of):
    forecast, exact = as_kind(base, terms_of=terms_of).predict(fixtures), exact_grids(base, fixtures, terms_of)
    lead = stats.skellam(forecast.home_rate / 3, forecast.away_rate / 3)
    through = exact[:, X > Y].sum(axis=1) + exact[:, X == Y].sum(axis=1) * (lead.sf(0) + lead.pmf(0) / 2)
    assert forecast.to_qualify()["probability"][::2].to_numpy() == pytest.approx(through.mean(axis=1))


@pytest.mark.parametrize("alpha", [0.6, 1.0, 1e7])
def test_the_grid_is_wide_enough_for_the_tail(base, fixtures, alpha):
    grid = as_kind(base, terms_of=negative_binomial(alpha)).predict(fixtures).grid(draws=True)
    assert grid.sum(["home_goals", "away_goals"]).to_numpy() == pytest.approx(1, abs=2e-9 if alpha < 9 else 1e-6)


@pytest.mark.parametrize(
    ("terms_of", "cause"),
    [
        (negative_binomial(0.02), "limit of 199 goals"),
        (lambda *given: [0.9 * bivariate_poisson(*given)[0]], "add up to 0.9, not 1"),
        (lambda *given: [1.05 * bivariate_poisson(*given)[0]], r"add up to 1\.0\d*, not 1"),
        (lambda *given: [np.nan * bivariate_poisson(*given)[0]], "add up to nan"),
    ],
)
def test_chances_that_do_not_add_up_are_refused(base, fixtures, terms_of, cause):
    with pytest.raises(dc.BayesDCError, match=cause):
        as_kind(base, terms_of=terms_of).predict(fixtures).prices()


def test_what_needs_poisson_rates_is_refused(base, fixtures):
    forecast = as_kind(base, terms_of=negative_binomial(3.0)).predict(fixtures)
    for ask in (
        lambda: forecast.rho,
        lambda: forecast.in_play(60),
        lambda: forecast.prices(["1x2", "htft"]),
        lambda: forecast.accumulator({0: "btts:yes&first_half:1x2:draw"}),
    ):
        with pytest.raises(dc.BayesDCError, match=r"Poisson rates.*Other"):
            ask()


@either
@pytest.mark.parametrize("shift", [-1.0, -0.1, 0.2, 1.0])
def test_an_adjustment_scales_the_mean_goals(base, fixtures, terms_of, shift):
    fit, team = as_kind(base, terms_of=terms_of), fixtures["home_team"][0]
    before, after = (each.predict(fixtures) for each in (fit, fit.adjust({team: shift}, {team: shift / 2})))
    assert after.home_rate == pytest.approx(before.home_rate * np.exp([[shift], [0], [0]]))
    assert after.away_rate == pytest.approx(before.away_rate * np.exp([[-shift / 2], [0], [0]]))


def test_an_adjusted_distribution_has_its_closed_form(base, fixtures):
    team, match = fixtures["home_team"][0], fixtures[:1]

    def grid(fit):
        return fit.predict(match).grid(draws=True)[:, :9, :9].to_numpy()

    # Thinning leaves a negative binomial its dispersion, and added goals leave a bivariate Poisson its covariance.
    apart = negative_binomial(3.0)
    fewer = exact_grids(base.adjust({team: -0.4}), match, apart, 9)
    assert grid(as_kind(base, terms_of=apart).adjust({team: -0.4})) == pytest.approx(fewer, abs=1e-8)
    more = exact_grids(
        base, match, lambda x, y, home, away: bivariate_poisson(x, y, 2 * home + SHARED_RATE, away), size=9
    )
    assert grid(as_kind(base, terms_of=bivariate_poisson).adjust({team: np.log(2)})) == pytest.approx(more, abs=1e-8)


def test_odds_on_halves_are_left_out_with_a_note(league, base, fixtures):
    whole = league.odds().query("market == '1x2' and date >= '2026-01-01'")
    odds = pd.concat([whole, whole.assign(market="first_half:1x2")])
    comparison = dc.compare(as_kind(base, terms_of=negative_binomial(3.0)).predict(fixtures), odds)
    assert set(comparison.table()["market"]) == {"1x2"}
    assert any("halves are left out" in line for line in comparison.describe())

    def fitter(earlier, as_of):
        return as_kind(dc.fit(earlier, as_of=as_of, method="laplace", draws=8), terms_of=negative_binomial(3.0))

    with pytest.warns(dc.BayesDCWarning, match="halves are left out"):
        record = dc.backtest(league.matches, fitter, odds=odds, start="2026-01-01", end="2026-01-20", every="30D")
    assert set(record.quotes["market"]) == {"1x2"}
    assert record.quotes["probability"].notna().all()


def test_expected_points_follow_the_likelihood(base):
    fit = as_kind(base, terms_of=negative_binomial(3.0))
    table = fit.expected_points("2025-12-01")
    grids = exact_grids(base, base.matches.query("date >= '2025-12-01'"), negative_binomial(3.0)).mean(axis=3)
    assert table["expected"].sum() == pytest.approx((3 - grids[:, X == Y].sum(axis=1)).sum())


@either
def test_the_checks_score_and_replay_the_likelihood(base, terms_of):
    fit, first = as_kind(base, terms_of=terms_of), len(base.matches) - 300
    grids = exact_grids(base, base.matches[first:], terms_of, size=12)
    x, y = base.matches[["home_goals", "away_goals"]][first:].to_numpy(int).T
    weighted, plain = log_likelihoods(fit, first)
    assert plain == pytest.approx(np.log(grids[range(300), x, y]))
    assert weighted == pytest.approx(fit.weights[first:, None] * plain)

    ((rows, likelihood),) = rates_by_block(fit, first)
    x, y = replicate(fit, rows, likelihood, np.random.default_rng(1)).reshape(2, -1)
    counts = np.histogram2d(x, y, np.arange(13) - 0.5)[0]
    assert_within_noise(counts / len(x), grids.mean(axis=(0, 3)), len(x))


def test_too_much_dispersion_fails_the_predictive_checks(league_fit):
    checks = {
        each.name: each for each in check_predictions(thin(as_kind(league_fit, terms_of=negative_binomial(1.0)), 100))
    }
    assert checks["low_scores"].verdict == "alarm"
    assert "rho_limited" not in checks


def test_each_fixture_may_have_its_own_rho(base):
    first, second = base.teams[:2]
    fit = as_kind(base, RhoByFixture).adjust({first: -0.2})
    forecast = fit.predict([(first, second), (second, first)])
    for row, rho in enumerate([-0.25, 0.1]):
        alone = dc.Forecast.from_rates(forecast.home_rate[row], forecast.away_rate[row], rho)
        assert forecast.take([row]).prices("cs")["probability"].to_numpy() == pytest.approx(
            alone.prices("cs")["probability"].to_numpy()
        )
    assert "rho_limited" in [check.name for check in check_predictions(fit)]
