"""Draws made anywhere come back as a fit."""

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytest
import xarray as xr

import bayes_dc as dc

DAY = "2025-09-15"
STANDARD = ["attack", "defence", "intercept", "home_advantage", "rho"]
pytestmark = pytest.mark.filterwarnings("error::bayes_dc.BayesDCWarning", "ignore:This fit cannot be trusted")


@pytest.fixture(scope="module")
def sampled(eight):
    """What PyMC returns for `build_model`, with its rates. It runs uncompiled, so only for a few steps."""
    with pytensor.config.change_flags(mode="FAST_COMPILE"), dc.build_model(eight.matches, as_of=DAY) as model:
        home_rate, *_ = model["goals"].owner.op.dist_params(model["goals"].owner)
        pm.Deterministic("home_rate", home_rate, dims="match")
        steps = {"nuts_sampler": "pymc", "init": "adapt_diag", "nuts": {"max_treedepth": 2}}
        idata = pm.sample(
            8, tune=8, chains=2, cores=1, random_seed=1, quiet=True, compute_convergence_checks=False, **steps
        )
        pm.compute_log_likelihood(idata, progressbar=False)
    rates = idata.posterior["home_rate"]
    del idata.posterior["home_rate"]
    return idata, rates


@pytest.fixture(scope="module")
def standard(quick_fit):
    """Draws under the standard names alone, as a model of the user's would have them."""
    return quick_fit.idata.posterior.to_dataset()[STANDARD]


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
def monthly(eight, standard):
    months = pd.date_range("2023-01-01", "2026-06-01", freq="MS")
    level = standard["intercept"] + xr.DataArray(np.linspace(-0.05, 0.05, len(months)), {"month": months})
    rating = ((standard["attack"] + standard["defence"]) / 2).rename(team="club")
    draws = xr.Dataset({"rating": rating, "level": level, "rho": standard["rho"], "spare": standard["intercept"]})
    return dc.Fit.from_idata(draws, eight.matches, as_of=DAY, rates=by_month)


def test_our_model_sampled_by_pymc_has_the_rates_that_pymc_gave_and_its_recipe(eight, sampled, quick_fit):
    idata, rates = sampled
    fit = dc.Fit.from_idata(idata, eight.matches, as_of=DAY)
    np.testing.assert_allclose(fit.rates(fit.matches).home.T, rates.values.reshape(fit.draws, -1))
    assert fit.model == quick_fit.model
    assert {"lp", "tree_depth", "diverging"} <= set(fit.idata.sample_stats.data_vars)
    assert "log_prior" in fit.to_arviz().children
    pd.testing.assert_frame_equal(fit.refit(DAY, quick_fit.draws).ratings(), quick_fit.ratings())


def test_the_statistics_of_nutpie_take_the_names_that_arviz_knows(eight, standard):
    statistics = xr.Dataset(
        dict.fromkeys(["logp", "depth", "mean_tree_accept", "index_in_trajectory"], standard["rho"])
    )
    idata = xr.DataTree.from_dict({"posterior": standard, "sample_stats": statistics})
    kept = dc.Fit.from_idata(idata, eight.matches, as_of=DAY).idata.sample_stats
    assert set(kept.data_vars) == {"lp", "tree_depth", "acceptance_rate"}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({}, "other results"), ({"as_of": DAY, "model": dc.Model(half_life_days=100)}, "other weights")],
)
def test_draws_of_other_matches_or_settings_are_refused(eight, sampled, settings, cause):
    with pytest.raises(dc.BayesDCError, match=cause):
        dc.Fit.from_idata(sampled[0], eight.matches, **settings)


def test_a_variable_that_pm_do_fixed_is_priced_at_that_value(eight, sampled):
    groups = {name: node.to_dataset() for name, node in sampled[0].children.items() if name != "log_likelihood"}
    groups["posterior"] = groups["posterior"].drop_vars("home_advantage")
    groups["constant_data"] = groups["constant_data"].assign(home_advantage=0.0)
    fit = dc.Fit.from_idata(xr.DataTree.from_dict(groups), eight.matches, as_of=DAY)
    at_home, neutral = (fit.predict("Corvane", "Eskholt", neutral=venue).home_rate for venue in (False, True))
    np.testing.assert_allclose(at_home, neutral)
    assert "changed in PyMC" in repr(fit)
    with pytest.raises(dc.BayesDCError, match="cannot be fitted again"):
        fit.refit("2025-10-01")
    assert fit.predict("Corvane", "Eskholt").model is None  # so no record of the plain model vouches for it


def test_the_standard_names_price_and_rate_as_our_model_does(league, league_fit, tmp_path):
    standard = league_fit.idata.posterior.to_dataset()[STANDARD]
    shuffled = standard.isel(team=np.random.default_rng(0).permutation(20)).transpose("team", "draw", "chain")
    fit = dc.Fit.from_idata(shuffled, league.matches, as_of=league_fit.as_of, weights=league_fit.weights)
    fit = dc.load(fit.save(tmp_path / "fit.nc"))
    fixtures = league_fit.fixtures[:4].assign(neutral=[True, False] * 2)
    pd.testing.assert_frame_equal(fit.predict(fixtures).prices("all"), league_fit.predict(fixtures).prices("all"))
    pd.testing.assert_frame_equal(fit.ratings(), league_fit.ratings())
    assert dc.diagnostics.loo(fit, 50).elpd == pytest.approx(dc.diagnostics.loo(league_fit, 50).elpd)


def test_with_weights_only_the_checks_of_the_sampler_and_priors_are_left_out(eight, quick_fit, standard):
    fit = dc.Fit.from_idata(standard, eight.matches, as_of=DAY, weights=quick_fit.weights)
    assert set(fit.diagnose().left_out) == {"divergences", "energy", "prior_conflict", "prior_sensitivity"}


@pytest.mark.parametrize("ours", [True, False])
def test_a_term_that_no_price_would_use_is_never_ignored_in_silence(eight, quick_fit, standard, ours):
    draws = quick_fit.idata.posterior.to_dataset() if ours else standard
    draws = draws.assign(rain=draws["rho"] * 2)
    with pytest.warns(dc.BayesDCWarning, match="rain, which no price uses"):
        fit = dc.Fit.from_idata(draws, eight.matches, as_of=DAY)
    assert "rain" in repr(fit.predict("Corvane", "Eskholt"))
    assert "No price uses rain" in repr(dc.Fit.from_idata(draws, eight.matches, as_of=DAY, ignore="rain"))


def test_chains_that_disagree_get_a_warning(eight, standard):
    apart = standard.assign(intercept=standard["intercept"] + 0.2 * standard["chain"])
    with pytest.warns(dc.BayesDCWarning, match="chains disagree"):
        assert not dc.Fit.from_idata(apart, eight.matches, as_of=DAY).diagnose().trusted


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda draws: draws.assign(defence=-draws["defence"]), "sign of defence reversed"),
        (lambda draws: draws.rename(defence="defense"), "need defence, by chain, draw, team"),
        (lambda draws: draws.drop_vars("rho"), "need rho, .*pm.Deterministic"),
        (lambda draws: draws.drop_vars("team"), "labelled by the teams' names"),
        (lambda draws: draws.drop_sel(team="Corvane"), "lack Corvane"),
        (lambda draws: draws.assign(home_advantage=draws["attack"]), "home_advantage, by chain, draw and no other"),
        (lambda draws: draws.where(draws["draw"] < 150), "interrupted"),
        (lambda draws: draws.to_dict(), "what pm.sample returns"),
    ],
)
def test_draws_that_would_be_misread_are_refused(eight, standard, spoil, message):
    with pytest.raises(dc.BayesDCError, match=message):
        dc.Fit.from_idata(spoil(standard), eight.matches, as_of=DAY)


@pytest.mark.parametrize(
    ("rates", "message"),
    [
        (lambda *given: tuple(map(np.log, by_month(*given))), "not their logarithms"),
        (lambda *given: by_month(*given)[0], "must return .home_rate, away_rate."),
        (lambda *given: [rate.mean("draw") for rate in by_month(*given)], "by chain, draw and fixture"),
    ],
)
def test_a_faulty_rates_function_is_refused(eight, monthly, rates, message):
    with pytest.raises(dc.BayesDCError, match=message):
        dc.Fit.from_idata(monthly.idata, eight.matches, as_of=DAY, rates=rates)


def test_any_structure_is_priced_by_its_own_function(monthly):
    fixtures = monthly.fixtures[::5].reset_index(drop=True)
    expected, _ = by_month(monthly.idata.posterior.to_dataset(), fixtures)
    np.testing.assert_allclose(
        monthly.predict(fixtures).expected_goals()["home_rate"], expected.mean(["chain", "draw"])
    )
    rating = monthly.idata.posterior["rating"].mean(["chain", "draw"]).to_series()
    np.testing.assert_allclose(monthly.ratings().set_index("team")["strength"][rating.index], rating, atol=1e-10)
    assert "No price uses spare directly." in monthly.describe()
    with pytest.raises(dc.UnknownTeamError, match="no draws for Wexcombe"):
        monthly.predict("Corvane", "Wexcombe", new_teams=["Wexcombe"])


def test_a_function_may_read_a_column_that_is_known_before_kick_off(eight, monthly, tmp_path):
    def reading(column):
        def rates(posterior, fixtures):
            home, away = by_month(posterior, fixtures)
            return home * xr.DataArray(1 + fixtures[column].to_numpy(float) / 100, dims="fixture"), away

        return rates

    matches = eight.matches.assign(rest=np.arange(len(eight.matches)) % 3 + 2)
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


def test_any_structure_simulates_compares_and_reports(eight, monthly, tmp_path):
    season = dc.simulate(monthly, "league", n=2000)
    assert season.table().query("event == 'champion'")["probability"].sum() == pytest.approx(1)
    forecast = monthly.predict(monthly.fixtures[:5])
    page = dc.report(monthly, tmp_path / "report.html", forecast=forecast, odds=eight.odds(), simulation=season)
    text = page.read_text("utf-8")
    assert "Left out: prior_conflict, prior_sensitivity" in text
    assert "priced by by_month" in text
    assert "log_likelihood" not in monthly.to_arviz().children


def test_the_teams_may_lie_along_a_dimension_of_any_name(eight, standard):
    fits = [dc.Fit.from_idata(draws, eight.matches, as_of=DAY) for draws in (standard, standard.rename(team="club"))]
    assert fits[0].ratings().equals(fits[1].ratings())
