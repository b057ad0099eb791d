"""Covariates have their own names: as variables of the posterior, and as keywords of `predict`."""

import arviz as az
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import bayes_dc as dc

pytestmark = pytest.mark.filterwarnings("error::bayes_dc.BayesDCWarning", "ignore:This fit cannot be trusted")


@pytest.fixture(scope="module")
def matches():
    matches = dc.example_league(teams=6, seasons=2).matches
    wet, home, away = np.random.default_rng(0).integers([0, 2, 2], [2, 8, 8], (len(matches), 3)).T
    return matches.assign(wet=wet, home_rest_days=home, away_rest_days=away)


@pytest.fixture(scope="module")
def clubs(matches):
    teams = sorted(set(matches["home_team"]))
    return pd.DataFrame({"team": teams, "wealth": np.arange(len(teams)), "coast": "N/E"}).assign(
        coast=lambda table: table["coast"].where(table["wealth"] % 2 == 0, "S: W")
    )


@pytest.fixture(scope="module")
def fit(matches, clubs):
    model = dc.Model(match_covariates="wet,rest_days", team_covariates="wealth,coast", team_home_advantage=True)
    return dc.fit(matches, model, covariates=clubs, method="laplace", draws=100)


def test_each_variable_agrees_with_the_tables(fit):
    means, effects = fit.idata.posterior.dataset.mean(["chain", "draw"]), fit.effects().set_index("term")["mean"]
    for name in ("wet", "rest_days", "wealth", "coast", "team_home_advantage"):
        shown = means[name].to_series().add_prefix(f"{name}: ")
        assert shown.to_dict() == pytest.approx(effects[effects.index.str.startswith(f"{name}: ")].to_dict())
    assert means["wet_effect_on"].to_numpy().tolist() == ["home goals", "away goals"]
    assert means["team_home_advantage"].dims == ("team",)
    strength = fit.ratings().set_index("team")["strength"]
    np.testing.assert_allclose(means["strength"].to_series()[strength.index], strength)


def test_each_prior_can_be_scaled_alone_under_its_name(fit):
    tree = fit.to_arviz()
    z = tree["log_prior"]["match_effect_z"]
    np.testing.assert_array_equal(tree["log_prior"]["home_advantage"], z.sel(match_term="home_advantage"))
    np.testing.assert_array_equal(tree["log_prior"]["wet"], z.sel(match_term=["wet: home goals", "wet: away goals"]))
    assert set(tree["prior"].data_vars) == set(tree["posterior"].data_vars)
    table = az.psense_summary(tree, var_names=["home_advantage", "rho"], prior_var_names=["home_advantage"])
    assert table.loc["home_advantage", "prior"] > table.loc["rho", "prior"]


def test_a_name_that_is_taken_or_that_netcdf_refuses_gets_a_prefix(matches, clubs, tmp_path):
    names = ["strength", "draw", "rho", "team_letter", "> 30"]
    renamed = matches.assign(**{dc.Model(match_covariates=name).match_covariates[0]: matches["wet"] for name in names})
    model = dc.Model(match_covariates=names, team_covariates="attack")
    fit = dc.fit(renamed, model, covariates=clubs.rename(columns={"wealth": "attack"}), method="laplace", draws=20)
    posterior = fit.idata.posterior
    assert {f"effect_of_{name}" for name in (*model.match_covariates, "attack")} < set(posterior.data_vars)
    assert (posterior["strength"].dims[-1], posterior["rho"].ndim) == ("team", 2)
    path = fit.save(tmp_path / "fit.nc")
    assert dc.load(path).idata.identical(fit.idata)
    xr.testing.assert_equal(xr.load_datatree(path)["posterior"], posterior)


@pytest.fixture(scope="module")
def opened(fit, tmp_path_factory):
    return dc.load(fit.save(tmp_path_factory.mktemp("names") / "fit.nc"))


@pytest.mark.parametrize("stated", [{"home_rest_days": 2}, {"away_rest_days": 2.5}])
def test_keywords_price_as_columns_do(fit, opened, stated):
    home, away = fit.teams[:2]
    row = {"home_team": home, "away_team": away, "wet": 1, "home_rest_days": np.nan, "away_rest_days": np.nan}
    by_keyword = opened.predict(home, away, wet=True, **stated).home_rate
    np.testing.assert_array_equal(by_keyword, fit.predict(pd.DataFrame([row | stated])).home_rate)
    assert not np.allclose(by_keyword, fit.predict(pd.DataFrame([row])).home_rate)


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"home_rest_day": 3}, "did you mean 'home_rest_days'"),
        ({"nuetral": True}, "did you mean 'neutral'"),
        ({"home_wet": 1}, "covariates: wet, home_rest_days, away_rest_days"),
        *(({"wet": value}, "wet must be one number") for value in ("yes", None, np.nan, np.inf, [0, 1])),
    ],
)
def test_a_mistyped_keyword_or_a_useless_value_is_refused(fit, stated, message):
    with pytest.raises(dc.BayesDCError, match=message):
        fit.predict(*fit.teams[:2], **stated)


def test_a_rates_function_takes_its_columns_as_keywords_too(matches, fit):
    def rates(posterior, fixtures):
        rate = np.exp(posterior["intercept"]) * xr.Variable("fixture", 1 + 0.1 * (fixtures["pitch"] == "plastic"))
        return rate, rate

    pitch = np.where(matches["wet"], "plastic", "grass")
    draws = fit.idata.posterior.dataset[["intercept", "rho"]]
    own = dc.Fit.from_idata(draws, matches.assign(pitch=pitch), rates=rates)
    plastic, grass = (own.predict(*fit.teams[:2], pitch=pitch).home_rate for pitch in ("plastic", "grass"))
    np.testing.assert_allclose(plastic, 1.1 * grass)
    with pytest.raises(dc.BayesDCError, match="Unknown pitch 'sand'"):
        own.predict(*fit.teams[:2], pitch="sand")
