import dataclasses

import numpy as np
import pytest

import bayes_dc as dc


@pytest.mark.parametrize(
    "settings",
    [
        {"half_life_days": 0},
        {"half_life_days": np.nan},
        {"half_life_days": "a year"},
        {"evidence": ("goal",)},
        {"evidence": ()},
        {"odds_weight": -1},
        {"shots_weight": None},
        {"match_covariates": "shots_on_target"},
        {"halflife": 3},
        {"priors": 3},
        {"priors": {"attack": 1}},
        {"priors": {"attack_sd": -1}},
        {"priors": {"correlation": 2}},
        {"priors": {"rho": (0, -1)}},
        {"priors": {"home_advantage": "high"}},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(dc.BayesDCError):
        dc.Model.from_dict(settings)


def test_a_model_is_frozen_and_survives_a_dict():
    model = dc.Model(np.inf, dc.Priors(rho=0, newcomer=(-0.2, 0.1)), "xg")
    assert dc.Model.from_dict(model.to_dict()) == model
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.half_life_days = 1


def test_the_choices_shown_reproduce_the_fit(league, league_fit):
    again = dc.fit(league.matches, league_fit.model, as_of="2026-01-01", method="laplace")
    assert again.model == league_fit.model
    assert np.array_equal(again._recipe.free, league_fit._recipe.free)


def test_priors_set_by_hand_take_hold(league):
    priors = dc.Priors(attack_sd=0.5, defence_sd=0.001, correlation=0, home_advantage=dc.Normal(1, 0.001), intercept=0)
    posterior = dc.fit(league.matches, dc.Model(priors=priors), method="laplace").idata.posterior
    assert posterior.defence.std() < 0.002
    assert posterior.attack.std() > 0.1
    assert posterior.home_advantage.mean().item() == pytest.approx(1, abs=0.01)
    assert (posterior.intercept == 0).all()


def test_teams_that_play_seldom_are_remembered_longer(league):
    end = league.matches.date.max()
    slow = league.matches.assign(date=end + 4 * (league.matches.date - end))
    weekly, monthly = (dc.fit(matches, method="laplace").model for matches in (league.matches, slow))
    assert monthly.half_life_days > 1.4 * weekly.half_life_days
    assert monthly.history_days > 3 * weekly.history_days


def test_a_fits_model_has_every_choice_made_and_remembers_what_was_asked(league_fit):
    model = league_fit.model
    assert [name for name, value in model.settings().items() if value is None] == ["structure"]
    assert model.requested == dc.Model() != model
    assert dc.Model.from_dict(model.to_dict()) == model
    assert dataclasses.replace(model, half_life_days=90).half_life_days == 90


def test_a_flag_is_measured_from_zero_however_common_it_is(league):
    usually = league.matches.assign(empty=league.matches.index % 10 > 0)
    fit = dc.fit(usually, dc.Model(match_covariates="empty"), method="laplace")
    assert fit.posterior.terms.covariate_centres["empty"] == 0
