import re
from pathlib import Path

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytest
from pymc.model.transform.conditioning import remove_value_transforms
from scipy import stats

import bayes_dc as dc
from bayes_dc.inference.density import Density
from bayes_dc.model import dixon_coles, formulas
from bayes_dc.model.decay import LONG_MEMORY_FACTOR
from bayes_dc.model.dixon_coles import DixonColes
from tests.golden.figures import two_divisions
from tests.model.designs import design_of

PLAIN = dc.Model(half_life_days=300)
OTHER_FAMILIES = dc.Model(
    priors=dc.Priors(
        attack_sd=dc.Prior("HalfNormal", sigma=0.5),
        home_advantage=dc.Prior("Gamma", alpha=2, beta=8),
        rating_shape=dc.Prior("StudentT", nu=4),
    )
)


@pytest.fixture(autouse=True)
def uncompiled():
    """These graphs run a few times each, so compiling them would take far longer than running them."""
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        yield


@pytest.fixture(scope="module")
def matches():
    return dc.example_league(teams=6).matches


def random_point(model, seed=1):
    rng = np.random.default_rng(seed)
    return {name: rng.normal(0, 0.5, value.shape) for name, value in model.initial_point().items()}


def textbook_probability(x, y, home_rate, away_rate, rho):
    tau = {
        (0, 0): 1 - home_rate * away_rate * rho,
        (0, 1): 1 + home_rate * rho,
        (1, 0): 1 + away_rate * rho,
        (1, 1): 1 - rho,
    }
    return stats.poisson.pmf(x, home_rate) * stats.poisson.pmf(y, away_rate) * tau.get((x, y), 1)


def test_the_log_probability_is_the_weight_times_the_textbook_one():
    scores = [(x, y) for x in range(4) for y in range(4)]
    weight = np.linspace(0, 2, len(scores))
    expected = weight * np.log([textbook_probability(x, y, 1.6, 1.1, -0.1) for x, y in scores])
    assert pm.logp(DixonColes.dist(1.6, 1.1, -0.1, weight), scores).eval() == pytest.approx(expected)
    assert pm.logp(DixonColes.dist(1.6, 1.1, -0.1), [-1, 0]).eval() == -np.inf


@pytest.mark.parametrize(("home_rate", "away_rate", "rho"), [(1.6, 1.1, -0.2), (0.7, 0.4, 0.3), (4.0, 0.2, -0.9)])
def test_draws_follow_the_probabilities_whatever_the_weight(home_rate, away_rate, rho):
    scores = np.indices((25, 25)).reshape(2, -1).T
    expected = np.exp(pm.logp(DixonColes.dist(home_rate, away_rate, rho), scores).eval())
    assert expected.sum() == pytest.approx(1)
    draws = pm.draw(DixonColes.dist(home_rate, away_rate, rho, weight=0.1, size=40_000), random_seed=1)
    assert np.bincount(draws @ [25, 1], minlength=625) / len(draws) == pytest.approx(expected, abs=0.006)


def test_scores_may_be_two_columns_of_a_table(matches):
    with pm.Model() as model:
        DixonColes("goals", 1.5, 1.1, weight=pd.Series(np.ones(90)), observed=matches[["home_goals", "away_goals"]])
    expected = stats.poisson.logpmf(matches[["home_goals", "away_goals"]].to_numpy(int), [1.5, 1.1]).sum()
    assert model.logp().eval() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("scores", "cause"), [([[1, 2, 0], [0, 0, 1]], "shape"), ([[1, np.nan]], "no score"), ([[1.3, 0.8]], "whole")]
)
def test_scores_that_would_be_misread_are_refused(scores, cause):
    with pm.Model(), pytest.raises(dc.BayesDCError, match=cause):
        DixonColes("goals", 1.5, 1.1, observed=scores)


@pytest.mark.parametrize(
    "model",
    [
        dc.Model(evidence=("goals", "shots", "xg"), win_bonus=0.3, team_home_advantage=True),
        OTHER_FAMILIES,
        dc.Model(match_covariates="rain"),
    ],
)
def test_the_two_forms_of_the_model_differ_by_a_constant(matches, model):
    row = matches.index
    matches = matches.assign(neutral=row % 4 == 0, weight=1 + row % 3, after_extra_time=row % 7 == 0)
    if model.match_covariates:  # and competitions, beside which neutral matches split the home advantage
        matches = matches.assign(rain=row % 5, competition=np.where(row % 2, "Odd", "Even"), weight=5.0)
    design = design_of(matches, model)
    by_match, summed = remove_value_transforms(dc.build_model(matches, model)).compile_logp(), Density(design)
    points = np.random.default_rng(1).normal(0, 0.7, (6, design.size))
    formulas.blocks(points.T, design.prior)["rho_z"][:4] = -30, -8, 8, 30  # past its range in all fixtures or in some

    def by_name(point):
        free = formulas.blocks(point, design.prior)
        intercept, advantage, *further = free.pop("match_effect_z")
        free |= {"intercept_z": intercept, "home_advantage_z": advantage}
        return free | {"further_effect_z": np.array(further)} if further else free

    gaps = [by_match(by_name(point)) - summed(point)[0] for point in points]
    assert np.ptp(gaps) < 1e-8


def test_interventions_reach_the_likelihood(matches):
    model = dc.build_model(matches, PLAIN)
    point, names = random_point(model), ["home_advantage", "intercept", "rho", "attack", "defence"]
    outputs = model.replace_rvs_by_values([model[each] for each in names])
    drawn = model.compile_fn(outputs, inputs=model.value_vars)(point)
    value = {name: each / 2 for name, each in zip(names, drawn, strict=True)}
    changed = pm.do(model, value)

    home, away, weight = (model[each].get_value() for each in ("home_index", "away_index", "weight"))
    home_rate = np.exp(value["intercept"] + value["home_advantage"] + value["attack"][home] - value["defence"][away])
    away_rate = np.exp(value["intercept"] + value["attack"][away] - value["defence"][home])
    rows = zip(model.rvs_to_values[model["goals"]].eval(mode="FAST_COMPILE"), home_rate, away_rate, strict=True)
    expected = weight @ np.log([textbook_probability(*score, *rates, value["rho"]) for score, *rates in rows])
    assert changed.compile_logp(changed.observed_RVs)(point) == pytest.approx(expected)


@pytest.mark.filterwarnings("error")
def test_the_predictives_and_the_log_likelihood_cover_each_match(matches):
    with dc.build_model(matches, PLAIN) as model:
        idata = pm.sample_prior_predictive(5, random_seed=1)
        idata["posterior"] = idata["prior"]
        replicated = pm.sample_posterior_predictive(idata, progressbar=False).posterior_predictive
        pointwise = pm.compute_log_likelihood(idata, progressbar=False).log_likelihood
    assert list(replicated) == list(idata.prior_predictive) == ["goals"]
    assert dict(replicated.goals.sizes) == {"chain": 1, "draw": 5, "match": 90, "side": 2}
    assert pointwise.goals.dims == ("chain", "draw", "match")
    assert "home_advantage -> match_effect" in pm.model_to_graphviz(model).source

    ours = dc.fit(matches, PLAIN, method="laplace").idata.posterior
    assert {name: idata.prior[name].dims for name in ours} == {name: ours[name].dims for name in ours}


def test_pymc_s_coordinates_leave_the_density_alone_and_make_the_blind_direction_an_axis(matches):
    model = dc.build_model(matches, PLAIN)
    point = random_point(model)
    strength_z = model.compile_fn(
        model.replace_rvs_by_values([model["strength_z"]])[0], inputs=model.value_vars, on_unused_input="ignore"
    )
    plain = {name: value for name, value in point.items() if name != "strength_z_reflected__"}
    expected = remove_value_transforms(model).compile_logp()(plain | {"strength_z": strength_z(point)})
    assert model.compile_logp()(point) == pytest.approx(expected)

    likelihood = model.compile_logp(model.observed_RVs)
    before = likelihood(point)
    point["strength_z_reflected__"][0] += 3
    assert likelihood(point) == pytest.approx(before)


def test_other_evidence_is_a_term_of_its_own(matches):
    assert not dc.build_model(matches, PLAIN).potentials
    model = dc.build_model(matches, dc.Model(300, evidence=("goals", "shots")))
    assert [term.name for term in (*model.observed_RVs, *model.potentials)] == ["goals", "other_evidence"]


def test_the_page_states_the_default_priors():
    page = Path(dixon_coles.__file__).read_text("utf-8")
    for name in ("intercept", "home_advantage", "rho"):
        mean, sd = getattr(dc.Priors(), name)
        assert re.search(rf"{name} +~ Normal\({mean}, {sd}\)", page)
    assert f"({LONG_MEMORY_FACTOR} * half_life)" in page


@pytest.mark.parametrize("team_home_advantage", [False, True])
def test_without_the_common_home_advantage_no_league_has_one(team_home_advantage):
    matches, model = two_divisions(), dc.Model(team_home_advantage=team_home_advantage)
    with pm.do(dc.build_model(matches, model), {"home_advantage": 0.0}) as changed:
        idata = pm.sample_prior_predictive(8, var_names=[each.name for each in changed.deterministics], random_seed=1)
    effects = idata.prior["match_effect"].to_series().unstack()
    assert (effects.filter(like="home_advantage") == 0).all(axis=None)
    assert (effects.filter(like="level") != 0).all(axis=None)

    idata["posterior"] = idata["prior"]
    with pytest.warns(dc.BayesDCWarning):  # these few draws of the prior have not converged
        fit = dc.Fit.from_idata(idata, matches, model=model)
    at_home, neutral = (fit.predict("Aldervik", "Brackwater", neutral=venue).prices() for venue in (False, True))
    np.testing.assert_allclose(at_home["probability"], neutral["probability"])
