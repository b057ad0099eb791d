"""A structure that is wrong gets a message that names the cause, before anything is compiled."""

import numpy as np
import pymc as pm
import pytest

import bayes_dc as dc

pytestmark = pytest.mark.usefixtures("in_numpy")


def rate(m):
    return pm.math.exp(pm.Normal("skill", 0, 0.3, dims="team")[m.home])


def scores(rate):
    return dc.DixonColes.dist(rate, 1.0)


@pytest.mark.parametrize(
    ("structure", "cause"),
    [
        (lambda m: None, "returned NoneType"),
        (dc.standard_rates, "returned tuple"),
        (lambda m: pm.Poisson.dist(rate(m)), r"has the shape \(n_matches,\)"),
        (lambda m: pm.Poisson.dist(pm.math.stack([rate(m), m.at_home])), r"with the shape \(n_matches, 2\)"),
        (lambda m: scores(pm.HalfNormal("rate")), r"has the shape \(2,\)"),
        (lambda m: pm.math.stack([rate(m), m.at_home], axis=-1), "finds no probability"),
        (lambda m: pm.Normal.dist(pm.math.stack([rate(m), m.at_home], axis=-1)), "continuous"),
        (lambda m: dc.DixonColes("goals", rate(m), 1.0), r"\.dist"),
        (lambda m: dc.DixonColes.dist(rate(m), 1.0, weight=m.at_home), "weight column"),
        (lambda m: scores(m.at_home), "no parameter"),
        (lambda m: scores(rate(m) + pm.Bernoulli("lucky", 0.5)), "discrete lucky"),
        (lambda m: scores(rate(m) * m["wett"]), "'wett', and the matches have no such column .did you mean 'wet'"),
        (lambda m: scores(rate(m) * m["home_goals"]), "'home_goals', which is not known before kick-off"),
        (lambda m: scores(rate(m) * m["FTHG"]), "never sees a score"),
        (lambda m: scores(rate(m) * m.goals), "never sees a score"),
        (lambda m: scores(rate(m) * m["date"]), "m.days_ago"),
        (lambda m: scores(rate(m) * pm.LogNormal("luck", dims="match")), "luck has a value for each result"),
        (lambda m: scores(pm.LogNormal("rate", shape=3)[m.home]), "out of bounds"),
        (lambda m: scores(rate(m) * pm.math.exp(m["wet"] - m["wet"].mean())), "which other matches"),
        (
            lambda m: scores(rate(m) * np.linspace(1, 2, m.home.shape[0].eval(mode="FAST_COMPILE"))),
            "which other matches",
        ),
        (lambda m: scores(pm.math.log(rate(m)) - 1), "not their logarithms"),
    ],
)
def test_a_mistake_is_named(matches, structure, cause):
    with pytest.raises(dc.BayesDCError, match=cause):
        dc.fit(matches, dc.Model(structure=structure), method="laplace")


@pytest.mark.parametrize("values", [["1", "2.5", "about 3"], ["rain", "sun", "snow"]])
def test_text_is_never_taken_for_numbers(matches, values):
    model = dc.Model(structure=lambda m: scores(rate(m) * pm.math.exp(m["weather"])))
    with pytest.raises(dc.DataError, match="'weather' holds text"):
        dc.fit(matches.assign(weather=np.resize(values, len(matches))), model)


def test_a_column_is_no_attribute(matches):
    with pytest.raises(AttributeError, match=r"m\['wet'\]"):
        dc.fit(matches, dc.Model(structure=lambda m: scores(m.wet)))


def test_settings_that_a_structure_would_ignore_are_refused(matches):
    with pytest.raises(dc.BayesDCError, match=r"priors, match_covariates for dc\.standard_rates"):
        dc.fit(matches, dc.Model(structure=lambda m: scores(rate(m)), priors=dc.Priors(rho=0), match_covariates="wet"))


@pytest.mark.parametrize(("name", "cause"), [("negbin", "Choose from: random_walk"), ("os:getcwd", "never run code")])
def test_a_name_is_of_a_shipped_structure(name, cause):
    with pytest.raises(dc.BayesDCError, match=cause):
        dc.Model.from_dict({"structure": name})
