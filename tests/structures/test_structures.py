"""A model that is one function goes by the same routes as ours."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest

import bayes_dc as dc
from bayes_dc.diagnostics import rating_history
from bayes_dc.inference import structure

DAY = "2025-09-15"
pytestmark = [pytest.mark.filterwarnings("ignore:.*have no column for wet"), pytest.mark.usefixtures("in_numpy")]


def ours(m):
    return dc.DixonColes.dist(*dc.standard_rates(m))


def with_rain(m):
    home_rate, away_rate, rho = dc.standard_rates(m)
    effect = pm.Normal("rain", 0, 0.5)
    return dc.DixonColes.dist(home_rate * pm.math.exp(effect * m["wet"]), away_rate, rho)


RAIN = dc.Model(structure=with_rain)


@pytest.fixture(scope="module")
def fit(matches, in_numpy):
    return dc.fit(matches, RAIN, as_of=DAY, method="laplace", draws=100)


def gap(first, second, markets="1x2"):
    return (first.prices(markets).probability - second.prices(markets).probability).abs().max()


def test_a_planted_effect_is_recovered_under_its_own_name(fit):
    rain = fit.effects().set_index("term").loc["rain"]
    assert rain.lower < np.log(0.5) < rain.upper < 0
    assert fit.idata.posterior["rain"].dims == ("chain", "draw")
    assert list(fit.idata.posterior["strength"].team) == fit.teams


@pytest.fixture(scope="module")
def dry_and_default(matches, in_numpy):
    return [dc.fit(matches.assign(wet=0), model, as_of=DAY, method="laplace") for model in (RAIN, None)]


def test_where_its_term_is_idle_it_prices_a_season_as_the_default_does(dry_and_default):
    dry, default = dry_and_default
    assert gap(dry.predict(), default.predict(), ["1x2", "total:2.5", "btts", "first_half:1x2"]) < 0.015
    assert dry.game_state == default.game_state
    ours, theirs = (each.ratings().set_index("team").strength.to_dict() for each in dry_and_default)
    assert ours == pytest.approx(theirs, abs=0.01)


def test_a_fixture_takes_its_own_value_of_a_column_and_else_the_usual_one(fit):
    teams = fit.teams[:2]
    wet, dry = (fit.predict(*teams, wet=value) for value in (1, 0))
    assert np.log(wet.home_rate / dry.home_rate)[0] == pytest.approx(fit.idata.posterior["rain"].values.ravel())
    with pytest.warns(dc.BayesDCWarning, match="no column for wet"):
        assert gap(fit.predict(*teams), dry) == 0


def test_a_new_team_has_the_newcomer_prior_and_the_same_draws_beside_any_other(dry_and_default):
    dry = dry_and_default[0]
    fixtures = pd.DataFrame({"home_team": ["Upstart", "Arriviste"], "away_team": dry.teams[0]})
    both, default = (each.predict(fixtures, new_teams=fixtures.home_team) for each in dry_and_default)
    assert both.home_rate[0] == pytest.approx(dry.predict(fixtures[:1], new_teams=["Upstart"]).home_rate[0])
    assert gap(both, default) < 0.015
    assert np.log(both.home_rate).std() == pytest.approx(np.log(default.home_rate).std(), rel=0.05)


def test_it_is_simulated_adjusted_and_played(fit):
    team = fit.ratings().team.iloc[-1]
    titles = [
        dc.simulate(each, "league", n=2000).table().query("team == @team and event == 'champion'").probability.item()
        for each in (fit, fit.adjust(attack={team: 1.0}, defence={team: 1.0}))
    ]
    assert titles[0] < 0.1 < 0.5 < titles[1]
    assert fit.predict(*fit.teams[:2], wet=1).in_play(85, 2, 0).prices().probability[0] > 0.97


def test_its_priors_go_by_their_names(fit):
    assert {"rain", "home_advantage", "strength"} <= {block.name for block in fit._recipe.prior_blocks(fit._data)}
    tree = fit.to_arviz()
    assert tree.prior["rain"].std() == pytest.approx(0.5, rel=0.15)
    assert tree.log_prior["rain"].values == pytest.approx(-2 * tree.posterior["rain"].values ** 2 - 0.22579135)


def test_it_is_saved_without_code_and_opens_only_with_the_same_function(fit, tmp_path):
    path = fit.save(tmp_path / "rain.nc")
    again = dc.load(path, structure=with_rain)
    assert gap(again.predict(), fit.predict()) == 0
    assert (again.model, again.describe()) == (fit.model, fit.describe())
    at_mode = dc.load(again.at_mode().save(tmp_path / "mode.nc"), structure=with_rain)
    assert gap(at_mode.predict(), fit.at_mode().predict()) == 0

    def on_the_visitors(m):
        home_rate, away_rate, rho = dc.standard_rates(m)
        return dc.DixonColes.dist(home_rate, away_rate * pm.math.exp(pm.Normal("rain", 0, 0.5) * m["wet"]), rho)

    def with_a_wider_prior(m):
        home_rate, away_rate, rho = dc.standard_rates(m)
        return dc.DixonColes.dist(home_rate * pm.math.exp(pm.Normal("rain", 0, 2) * m["wet"]), away_rate, rho)

    with pytest.raises(dc.BayesDCError, match="priors"):
        dc.load(path, structure=with_a_wider_prior)
    for other, cause in ((None, "holds no code"), (ours, "not the .*with_rain"), (on_the_visitors, "other chances")):
        with pytest.raises(dc.BayesDCError, match=cause):
            dc.load(path, structure=other)


def test_a_backtest_compiles_once_and_no_forecast_sees_a_later_result_or_team(matches, fit, tmp_path):
    compiled = structure._compile.cache_info().misses
    period = {"start": "2025-08-01", "end": "2025-08-25", "every": "14D"}
    promoted = matches[matches.date > period["start"]].replace(matches.home_team.iloc[-1], "Upstart")
    matches = pd.concat([matches[matches.date <= period["start"]], promoted])
    record = dc.backtest(matches, RAIN, **period)
    assert record.predictions.new_team.any()  # so the number of teams changed on the way
    assert structure._compile.cache_info().misses == compiled

    later = matches.date >= record.predictions.as_of.max()
    changed = matches.assign(away_goals=matches.away_goals + 3 * later)
    changed.loc[changed.index[-1], "home_team"] = "Latecomer"
    assert dc.backtest(changed, RAIN, **period).predictions.p_home.equals(record.predictions.p_home)
    assert (
        dc.load_backtest(record.save(tmp_path / "record.nc"))
        .settings.models["model"]["structure"]
        .endswith("with_rain")
    )


def test_other_evidence_covariates_and_home_grounds_are_those_of_the_default():
    settings = {"evidence": ("goals", "shots"), "match_covariates": "wet", "team_home_advantage": True}
    matches = dc.example_league(teams=4, seasons=2).matches.assign(wet=lambda table: table.index % 2)
    as_ours, default = (
        dc.fit(matches, dc.Model(structure=each, **settings), as_of=DAY, method="laplace", draws=10).at_mode()
        for each in (ours, None)
    )
    assert gap(as_ours.predict(), default.predict()) < 1e-4
    pd.testing.assert_frame_equal(as_ours.effects(), default.effects(), atol=1e-3)


def test_a_column_of_text_is_a_dimension_and_rho_may_differ_by_match(matches):
    def by_referee(m):
        home_rate, away_rate, _ = dc.standard_rates(m)
        referee = m["Referee"]
        return dc.DixonColes.dist(home_rate, away_rate, pm.Normal("own_rho", 0, 0.05, dims="referee")[referee])

    table = matches.assign(referee=np.where(matches.index % 2, "Ash", "Birch"))
    fit = dc.fit(table, dc.Model(structure=by_referee), as_of=DAY, method="laplace", draws=50)
    rho = fit.predict(*fit.teams[:2], referee="Birch").rho[0]
    assert rho == pytest.approx(fit.idata.posterior["own_rho"].sel(referee="Birch").values.ravel())
    assert "rho" not in fit.idata.posterior
    with pytest.raises(dc.DataError, match="no referee Cedar"):
        fit.predict(fit.fixtures.assign(referee="Cedar"))


def test_the_random_walk_has_no_decay_and_follows_a_team_that_changes(matches):
    four = matches.home_team.tail(30).unique()[:4]
    matches = matches[matches.home_team.isin(four) & matches.away_team.isin(four)]
    team, late = matches.home_team.iloc[-1], matches.date > "2024-12-31"
    table = matches.assign(
        home_goals=matches.home_goals + 3 * (late & (matches.home_team == team)),
        away_goals=matches.away_goals + 3 * (late & (matches.away_team == team)),
    )
    fit = dc.fit(table, dc.Model(structure="random_walk"), method="laplace", draws=50)
    assert (fit.weights == 1).all()
    path = rating_history(fit, points=4).query("team == @team")
    assert path.strength.is_monotonic_increasing
    assert path.strength.iloc[-1] - path.strength.iloc[0] > 0.05
    assert path.strength.iloc[-1] == pytest.approx(fit.ratings().set_index("team").strength[team])


def test_it_is_fitted_again_for_a_timeline_and_for_tuning(matches, fit):
    timeline = dc.chances_over_time(fit, "league", dates=["2025-09-01"], n=500)
    assert [each.as_of for each in timeline.simulations] == [pd.Timestamp("2025-09-01"), fit.as_of]
    tuning = dc.tune(matches, RAIN, grid={"half_life_days": [100]}, start="2025-08-20", split="2025-09-20", every="YS")
    assert tuning.model.structure is with_rain
