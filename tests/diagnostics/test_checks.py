"""The checks are loud on fits broken on purpose, and quiet on sound ones."""

import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.diagnostics.coverage import check_coverage
from bayes_dc.diagnostics.predictive import check_predictions
from bayes_dc.diagnostics.priors import check_conflict, check_scale
from bayes_dc.fits.collapse import Spread

pytestmark = pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")


@pytest.fixture(scope="module")
def unequal():
    """A league whose teams are as far apart as a real one's."""
    return dc.example_league(drift=0.15)


def alarms(fit):
    return {check.name for check in fit.diagnose().alarms}


def laplace(matches, model=None, **settings):
    return dc.fit(matches, model, method="laplace", draws=125, **settings)


def with_priors(league, **priors):
    return laplace(league.matches, dc.Model(priors=dc.Priors(**priors)))


def by_name(checks):
    return {check.name: check for check in checks}


def test_a_sound_nuts_fit_passes_every_check(nuts_fit):
    diagnosis = nuts_fit.diagnose()
    assert {check.verdict for check in diagnosis} == {"pass"}
    assert diagnosis.trusted
    assert diagnosis.verdict.startswith("No check failed")
    assert diagnosis["rhat"].value == nuts_fit.convergence.rhat
    assert diagnosis["effective_matches"].value == pytest.approx(nuts_fit.weights.sum())
    assert (diagnosis.table()["advice"] == "").all()


def test_a_laplace_fit_has_checks_of_its_own(league_fit):
    diagnosis = league_fit.diagnose()
    assert {check.verdict for check in diagnosis} == {"pass"}
    assert "rhat" not in diagnosis
    assert 0 < diagnosis["laplace_prices"].value < 0.001
    with pytest.raises(dc.BayesDCError, match="laplace_bands"):
        diagnosis["rhat"]


@pytest.mark.parametrize("evidence", ["goals,shots,xg", "goals,odds"])
def test_other_evidence_raises_no_alarm(league, evidence):
    assert not alarms(laplace(league.matches, dc.Model(evidence=evidence), odds=league.odds()))


def test_plain_poisson_raises_no_alarm_and_has_no_prior_on_rho_to_check(league):
    diagnosis = with_priors(league, rho=0).diagnose()
    assert diagnosis.trusted
    assert "rho" not in diagnosis["prior_conflict"].table["prior"].tolist()


@pytest.mark.parametrize("draws", [1, 30])
def test_far_too_few_draws(league, draws):
    diagnosis = dc.fit(league.matches, draws=draws, tune=10).diagnose()
    assert {"rhat", "ess_bulk", "ess_tail"} <= {check.name for check in diagnosis.alarms}
    assert diagnosis.verdict.startswith("This fit cannot be trusted")
    assert all("draws" in diagnosis[name].advice for name in ("rhat", "ess_bulk"))
    assert "nan" not in " ".join(diagnosis.table()["finding"])


def test_far_too_few_laplace_draws(league):
    assert "draws" in alarms(dc.fit(league.matches, method="laplace", draws=10))


def test_steps_far_too_long_diverge(league):
    fits = (dc.fit(league.matches, draws=20, tune=2, target_accept=0.5, seed=seed) for seed in range(10))
    assert any("divergences" in alarms(fit) for fit in fits)


@pytest.mark.parametrize(
    ("priors", "culprit"),
    [
        ({"home_advantage": dc.Normal(-0.3, 0.03)}, "home_advantage"),
        ({"intercept": dc.Normal(1, 0.05)}, "intercept"),
        ({"rho": dc.Normal(0.35, 0.03)}, "rho"),
        ({"attack_sd": 0.05, "defence_sd": 0.05}, "strength"),
    ],
)
def test_a_prior_that_fights_the_data_is_named(unequal, priors, culprit):
    fit = dc.fit(unequal.matches, dc.Model(priors=dc.Priors(**priors)), method="laplace")
    check = check_conflict(fit, fit._recipe)
    assert check.verdict == "alarm"
    assert f"The worst is {culprit}" in check.finding


@pytest.mark.parametrize(
    ("priors", "caught_by"),
    [({"home_advantage": -0.3}, "results"), ({"attack_sd": 1e-3, "defence_sd": 1e-3}, "spread")],
)
def test_a_prior_too_tight_to_move_is_caught_by_its_predictions(unequal, priors, caught_by):
    assert by_name(check_predictions(with_priors(unequal, **priors)))[caught_by].verdict == "alarm"


def test_scores_that_the_model_cannot_produce(league):
    goalless = league.matches.copy()
    goalless.loc[::5, ["home_goals", "away_goals"]] = 0
    check = by_name(check_predictions(laplace(goalless)))["low_scores"]
    assert check.verdict == "alarm"
    assert "0-0" in check.finding


def test_two_unconnected_leagues_are_an_alarm_and_a_stray_pair_is_a_note(league):
    other = dc.example_league(seed=2).matches
    other = other.assign(home_team=other["home_team"] + " B", away_team=other["away_team"] + " B")
    both = laplace(pd.concat([league.matches, other])).diagnose()
    assert [check.name for check in both.alarms] == ["links"]
    assert both["links"].table.groupby("group").size().tolist() == [20, 20]

    stray = laplace(pd.concat([league.matches, other.tail(1)])).diagnose()
    assert stray.trusted
    assert {check.name for check in stray.notes} == {"links", "thin_teams"}
    assert set(stray["thin_teams"].table["team"]) == set(other.iloc[-1][["home_team", "away_team"]])


def test_a_learnt_scale_collapses_under_decay_where_teams_meet_their_equals():
    rng, size, count = np.random.default_rng(0), 40, 4000
    strength, home = np.linspace(-1, 1, size), rng.integers(0, size, count)
    away = (home + rng.choice([-6, -3, -1, 1, 2, 5], count)).clip(0, size - 1)
    gap, days = strength[home] - strength[away], pd.date_range("2010-01-01", periods=count)
    goals = {"home_goals": rng.poisson(np.exp(0.3 + gap)), "away_goals": rng.poisson(np.exp(0.1 - gap))}
    matches = pd.DataFrame({"date": days, "home_team": home, "away_team": away, **goals})[home != away]
    scale = dc.Prior("HalfNormal", sigma=1)
    priors = dc.Priors(attack_sd=scale, defence_sd=scale)
    steady = dc.fit(matches, dc.Model(np.inf, priors), method="laplace", draws=100)
    assert check_scale(Spread.of(steady.posterior, steady._history)).verdict == "pass"
    with pytest.warns(dc.BayesDCWarning, match="have collapsed"):
        decayed = dc.fit(matches, dc.Model(180, priors), method="laplace", draws=100)
    assert decayed.diagnose()["rating_scale"].verdict == "alarm"


def test_a_half_life_that_leaves_no_data(league):
    checks = by_name(check_coverage(laplace(league.matches, dc.Model(half_life_days=3))))
    assert checks["effective_matches"].verdict == "alarm"


def test_rho_outside_its_range_is_counted_as_the_forecast_counts_it(league):
    fit = with_priors(league, rho=-0.9)
    limited = fit.predict(fit.matches).fixtures["rho_limited"]
    check = by_name(check_predictions(fit))["rho_limited"]
    assert check.value == pytest.approx(np.average(limited, weights=fit.weights), abs=0.01)
    assert check.verdict == "alarm"


def test_the_laplace_check_fires_where_nuts_really_disagrees():
    matches, model = dc.example_league(seasons=1, rounds=5).matches, dc.Model(priors=dc.Priors.vague())
    normal, nuts = (dc.fit(matches, model, method=method) for method in ("laplace", "nuts"))
    ours, theirs = (fit.predict(matches).prices()["probability"].to_numpy() for fit in (normal, nuts))
    error = np.abs(ours - theirs).reshape(-1, 3).max(axis=1).mean()
    check = normal.diagnose()["laplace_prices"]
    assert error > 0.005
    assert check.verdict != "pass"
    assert error / 3 < check.value < 3 * error


def test_a_wild_approximation_is_diagnosed_without_breaking(cases):
    fit = laplace(cases / "league_lopsided.csv", dc.Model(priors=dc.Priors.vague()))
    assert {"laplace_prices", "laplace_bands"} <= alarms(fit)
    assert np.isfinite(fit.diagnose().table()["value"]).all()


def test_a_saved_fit_gets_the_same_diagnosis(nuts_fit, tmp_path):
    loaded = dc.load(nuts_fit.save(tmp_path / "fit.nc"))
    pd.testing.assert_frame_equal(loaded.diagnose().table(), nuts_fit.diagnose().table())


def test_the_mode_cannot_be_diagnosed(league_fit):
    with pytest.raises(dc.BayesDCError, match="no draws"):
        league_fit.at_mode().diagnose()


@pytest.mark.parametrize("evidence", [("goals",), ("goals", "shots"), ("goals", "odds")])
def test_a_real_league_raises_no_alarm(real, evidence):
    files = [real / "data" / "football-data" / season / "E0.csv" for season in ("2223", "2324", "2425")]
    odds = dc.read_odds(*files) if "odds" in evidence else None
    assert not alarms(dc.fit(dc.read_matches(*files), dc.Model(evidence=evidence), odds=odds, method="laplace"))


def test_the_internationals_get_notes_and_no_alarm(real):
    fit = dc.fit(real / "data" / "internationals" / "results.csv", as_of="2026-06-11", method="laplace", draws=250)
    diagnosis = fit.diagnose()
    assert diagnosis.trusted
    assert diagnosis["links"].verdict == diagnosis["thin_teams"].verdict == "note"
