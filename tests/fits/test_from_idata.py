"""Draws made anywhere come back as a fit."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest
import xarray as xr

import bayes_dc as dc

DAY = "2026-01-01"
STANDARD = ["attack", "defence", "intercept", "home_advantage", "rho"]
pytestmark = pytest.mark.filterwarnings("error::bayes_dc.BayesDCWarning")


@pytest.fixture(scope="module")
def sampled(league):
    with dc.build_model(league.matches, as_of=DAY):
        return pm.sample(chains=4, cores=1, random_seed=1, quiet=True)


@pytest.fixture(scope="module")
def standard(league_fit):
    """Draws under the standard names alone, as a model of the user's would have them."""
    return league_fit.idata.posterior.to_dataset()[STANDARD]


def by_month(posterior, fixtures):
    """A model in which everyone scores more as the year goes on."""
    home, away = (
        posterior["rating"].sel(club=xr.DataArray(fixtures[side], dims="fixture"))
        for side in ("home_team", "away_team")
    )
    gap = home.drop_vars("club") - away.drop_vars("club")
    level = posterior["level"].sel(month=xr.DataArray(fixtures["date"], dims="fixture"), method="ffill")
    return np.exp(level + gap + 0.25 * xr.DataArray(~fixtures["neutral"], dims="fixture")), np.exp(level - gap)


@pytest.fixture(scope="module")
def monthly(league, standard):
    months = pd.date_range("2023-01-01", "2026-06-01", freq="MS")
    level = standard["intercept"] + xr.DataArray(np.linspace(-0.05, 0.05, len(months)), {"month": months})
    rating = ((standard["attack"] + standard["defence"]) / 2).rename(team="club")
    draws = xr.Dataset({"rating": rating, "level": level, "rho": standard["rho"], "spare": standard["intercept"]})
    return dc.Fit.from_idata(draws, league.matches, as_of=DAY, rates=by_month)


def test_our_model_sampled_by_pymc_prices_a_season_as_fit_does(league, sampled, nuts_fit):
    fit = dc.Fit.from_idata(sampled, league.matches, as_of=DAY)
    ours, theirs = (each.predict().prices(["1x2", "total:2.5"])["probability"] for each in (nuts_fit, fit))
    assert (ours - theirs).abs().max() < 0.015
    assert fit.model == nuts_fit.model
    assert fit.diagnose().trusted
    assert {check.name for check in fit.diagnose()} == {check.name for check in nuts_fit.diagnose()}
    assert {"lp", "tree_depth"} <= set(fit.idata.sample_stats.data_vars)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({}, "other results"), ({"as_of": DAY, "model": dc.Model(half_life_days=100)}, "other weights")],
)
def test_draws_of_other_matches_or_settings_are_refused(league, sampled, settings, cause):
    with pytest.raises(dc.BayesDCError, match=cause):
        dc.Fit.from_idata(sampled, league.matches, **settings)


def test_a_variable_that_pm_do_fixed_is_priced_at_that_value(league, sampled):
    groups = {name: node.to_dataset() for name, node in sampled.children.items()}
    groups["posterior"] = groups["posterior"].drop_vars("home_advantage")
    groups["constant_data"] = groups["constant_data"].assign(home_advantage=0.0)
    fit = dc.Fit.from_idata(xr.DataTree.from_dict(groups), league.matches, as_of=DAY)
    at_home, neutral = (fit.predict("Corvane", "Eskholt", neutral=venue).home_rate for venue in (False, True))
    np.testing.assert_allclose(at_home, neutral)
    assert "changed" in fit.diagnose().left_out["prior_conflict"]
    with pytest.raises(dc.BayesDCError, match="cannot be fitted again"):
        fit.refit("2025-10-01")
    assert fit.predict("Corvane", "Eskholt").model is None  # so no record of the plain model vouches for it


def test_the_standard_names_price_and_rate_as_our_model_does(league, league_fit, standard, tmp_path):
    shuffled = standard.isel(team=np.random.default_rng(0).permutation(20)).transpose("team", "draw", "chain")
    fit = dc.Fit.from_idata(shuffled, league.matches, as_of=DAY, weights=league_fit.weights)
    fit = dc.load(fit.save(tmp_path / "fit.nc"))
    fixtures = league_fit.fixtures[:20].assign(neutral=[True, False] * 10)
    pd.testing.assert_frame_equal(fit.predict(fixtures).prices("all"), league_fit.predict(fixtures).prices("all"))
    pd.testing.assert_frame_equal(fit.ratings(), league_fit.ratings())
    assert dc.diagnostics.loo(fit, 50).elpd == pytest.approx(dc.diagnostics.loo(league_fit, 50).elpd)
    assert set(fit.diagnose().left_out) == {"divergences", "energy", "prior_conflict", "prior_sensitivity"}


@pytest.mark.parametrize("ours", [True, False])
def test_a_term_that_no_price_would_use_is_never_ignored_in_silence(league, league_fit, standard, ours):
    draws = league_fit.idata.posterior.to_dataset() if ours else standard
    draws = draws.assign(rain=draws["rho"] * 2)
    with pytest.warns(dc.BayesDCWarning, match="rain, which no price uses"):
        fit = dc.Fit.from_idata(draws, league.matches, as_of=DAY)
    assert "rain" in repr(fit.predict("Corvane", "Eskholt"))
    assert "No price uses rain" in repr(dc.Fit.from_idata(draws, league.matches, as_of=DAY, ignore="rain"))


def test_chains_that_disagree_get_a_warning(league, standard):
    apart = standard.assign(intercept=standard["intercept"] + 0.05 * standard["chain"])
    with pytest.warns(dc.BayesDCWarning, match="chains disagree"):
        assert not dc.Fit.from_idata(apart, league.matches, as_of=DAY).diagnose().trusted


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda draws: draws.assign(defence=-draws["defence"]), "sign of defence reversed"),
        (lambda draws: draws.rename(defence="defense"), "need defence, by chain, draw, team"),
        (lambda draws: draws.drop_vars("rho"), "need rho, .*pm.Deterministic"),
        (lambda draws: draws.drop_vars("team"), "labelled by the teams' names"),
        (lambda draws: draws.drop_sel(team="Corvane"), "lack Corvane"),
        (lambda draws: draws.assign(home_advantage=draws["attack"]), "home_advantage, by chain, draw and no other"),
        (lambda draws: draws.where(draws["draw"] < 900), "interrupted"),
        (lambda draws: draws.to_dict(), "what pm.sample returns"),
    ],
)
def test_draws_that_would_be_misread_are_refused(league, standard, spoil, message):
    with pytest.raises(dc.BayesDCError, match=message):
        dc.Fit.from_idata(spoil(standard), league.matches, as_of=DAY)


@pytest.mark.parametrize(
    ("rates", "message"),
    [
        (lambda *given: tuple(map(np.log, by_month(*given))), "not their logarithms"),
        (lambda *given: by_month(*given)[0], "must return .home_rate, away_rate."),
        (lambda *given: [rate.mean("draw") for rate in by_month(*given)], "by chain, draw and fixture"),
    ],
)
def test_a_faulty_rates_function_is_refused(league, monthly, rates, message):
    with pytest.raises(dc.BayesDCError, match=message):
        dc.Fit.from_idata(monthly.idata, league.matches, as_of=DAY, rates=rates)


def test_any_structure_is_priced_by_its_own_function(monthly):
    fixtures = monthly.fixtures[::20].reset_index(drop=True)
    expected, _ = by_month(monthly.idata.posterior.to_dataset(), fixtures)
    np.testing.assert_allclose(
        monthly.predict(fixtures).expected_goals()["home_rate"], expected.mean(["chain", "draw"])
    )
    rating = monthly.idata.posterior["rating"].mean(["chain", "draw"]).to_series()
    np.testing.assert_allclose(monthly.ratings().set_index("team")["strength"][rating.index], rating, atol=1e-10)
    assert "No price uses spare directly." in monthly.describe()
    with pytest.raises(dc.UnknownTeamError, match="no draws for Wexcombe"):
        monthly.predict("Corvane", "Wexcombe", new_teams=["Wexcombe"])


def test_a_function_may_read_a_column_that_is_known_before_kick_off(league, monthly, tmp_path):
    def reading(column):
        def rates(posterior, fixtures):
            home, away = by_month(posterior, fixtures)
            return home * xr.DataArray(1 + fixtures[column].to_numpy(float) / 100, dims="fixture"), away

        return rates

    matches = league.matches.assign(rest=np.arange(len(league.matches)) % 3 + 2)
    fit = dc.Fit.from_idata(monthly.idata, matches, as_of=DAY, rates=reading("rest"))
    fit = dc.load(fit.save(tmp_path / "fit.nc"), rates=reading("rest"))
    np.testing.assert_allclose(
        (fit.predict().home_rate / monthly.predict().home_rate)[:, 0], 1 + fit.fixtures.rest / 100
    )
    with pytest.warns(dc.BayesDCWarning, match="no column for rest"):
        usual = fit.predict("Corvane", "Eskholt").home_rate
    np.testing.assert_allclose(usual, 1.03 * monthly.predict("Corvane", "Eskholt").home_rate)
    with pytest.raises(dc.BayesDCError, match="reads home_shots"):
        dc.Fit.from_idata(monthly.idata, matches, as_of=DAY, rates=reading("home_shots"))


def test_a_users_function_never_sees_a_fixtures_score(monthly):
    assert not {"home_goals", "home_shots", "home_xg", "home_goals_ht", "home_corners"} & set(monthly.fixtures)


def test_a_users_function_is_asked_for_again_on_loading(monthly, tmp_path):
    path = monthly.save(tmp_path / "fit.nc")
    with pytest.raises(dc.BayesDCError, match=r"'by_month'.*dc.load\(path, rates="):
        dc.load(path)
    with pytest.raises(dc.BayesDCError, match="does not give the goal rates"):
        dc.load(path, rates=lambda *given: by_month(*given)[::-1])
    loaded = dc.load(path, rates=by_month)
    xr.testing.assert_equal(loaded.idata, monthly.idata)
    pd.testing.assert_frame_equal(loaded.predict().expected_goals(), monthly.predict().expected_goals())


def test_any_structure_simulates_compares_and_reports(league, monthly, tmp_path):
    season = dc.simulate(monthly, "league", n=2000)
    assert season.table().query("event == 'champion'")["probability"].sum() == pytest.approx(1)
    forecast = monthly.predict(monthly.fixtures[:5])
    page = dc.report(monthly, tmp_path / "report.html", forecast=forecast, odds=league.odds(), simulation=season)
    text = page.read_text("utf-8")
    assert "Left out: prior_conflict, prior_sensitivity" in text
    assert "priced by by_month" in text
    assert "log_likelihood" not in monthly.to_arviz().children


def test_the_teams_may_lie_along_a_dimension_of_any_name(league, standard):
    fits = [dc.Fit.from_idata(draws, league.matches, as_of=DAY) for draws in (standard, standard.rename(team="club"))]
    assert fits[0].ratings().equals(fits[1].ratings())
