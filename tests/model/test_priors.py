import json
import pickle
import subprocess
import sys
import tomllib

import numpy as np
import pytest
from pymc.distributions import continuous
from scipy import special, stats

import bayes_dc as dc
from bayes_dc.model.families import as_table
from bayes_dc.model.quantiles import look_up
from benchmarks.calibration import HIERARCHICAL as CALIBRATED
from benchmarks.calibration import coverage
from tests.model.designs import design_of

HALF_NORMAL = dc.Prior("HalfNormal", sigma=0.5)
STUDENT = dc.Prior("StudentT", nu=4, mu=0.25, sigma=0.1)
HIERARCHICAL = dc.Model(np.inf, dc.Priors(HALF_NORMAL, HALF_NORMAL, home_advantage=STUDENT))
FAMILIES = {
    "AsymmetricLaplace": ({"kappa": 2, "mu": 0, "b": 1}, stats.laplace_asymmetric(2)),
    "Beta": ({"alpha": 0.5, "beta": 2}, stats.beta(0.5, 2)),
    "Cauchy": ({"alpha": 1, "beta": 5}, stats.cauchy(1, 5)),
    "ChiSquared": ({"nu": 3}, stats.chi2(3)),
    "ExGaussian": ({"mu": 0, "sigma": 1, "nu": 1}, stats.exponnorm(1)),
    "Exponential": ({"lam": 4}, stats.expon(0, 0.25)),
    "Gamma": ({"mu": 0.4, "sigma": 0.2}, stats.gamma(4, scale=0.1)),
    "Gumbel": ({"mu": 0, "beta": 2}, stats.gumbel_r(0, 2)),
    "HalfCauchy": ({"beta": 1}, stats.halfcauchy()),
    "HalfNormal": ({"sigma": 0.5}, stats.halfnorm(0, 0.5)),
    "HalfStudentT": ({"nu": 1, "sigma": 2}, stats.halfcauchy(0, 2)),
    "Interpolated": ({"x_points": [0, 1, 2], "pdf_points": [0, 1, 0]}, stats.triang(0.5, 0, 2)),
    "InverseGamma": ({"alpha": 0.5, "beta": 1}, stats.invgamma(0.5)),
    "Kumaraswamy": ({"a": 1, "b": 3}, stats.beta(1, 3)),
    "Laplace": ({"mu": 0, "b": 1}, stats.laplace()),
    "LogNormal": ({"mu": -1, "sigma": 2}, stats.lognorm(2, scale=np.exp(-1))),
    "Logistic": ({"mu": 0, "s": 1}, stats.logistic()),
    "LogitNormal": ({"mu": 0, "sigma": 1}, stats.johnsonsb(0, 1)),
    "Moyal": ({"mu": 0, "sigma": 1}, stats.moyal()),
    "Normal": ({"mu": 1, "tau": 1e8}, stats.norm(1, 1e-4)),
    "Pareto": ({"alpha": 2, "m": 0.1}, stats.pareto(2, scale=0.1)),
    "Rice": ({"nu": 1, "sigma": 1}, stats.rice(1)),
    "SkewNormal": ({"alpha": 4}, stats.skewnorm(4)),
    "SkewStudentT": ({"a": 2, "b": 3}, stats.jf_skew_t(2, 3)),
    "StudentT": ({"nu": 4, "mu": 0.25, "sigma": 0.1}, stats.t(4, 0.25, 0.1)),
    "Triangular": ({"lower": 0, "c": 1, "upper": 4}, stats.triang(0.25, 0, 4)),
    "TruncatedNormal": ({"mu": 0.2, "sigma": 0.1, "lower": 0}, stats.truncnorm(-2, np.inf, 0.2, 0.1)),
    "Uniform": ({"lower": -0.2, "upper": 0.1}, stats.uniform(-0.2, 0.3)),
    "VonMises": ({"mu": 0, "kappa": 20}, stats.vonmises(20)),
    "Wald": ({"mu": 1, "lam": 1}, stats.wald()),
    "Weibull": ({"alpha": 2, "beta": 3}, stats.weibull_min(2, scale=3)),
}


@pytest.fixture(scope="module")
def matches():
    return dc.example_league(teams=12, seasons=2).matches


@pytest.fixture(scope="module")
def hierarchical_fit(matches):
    return dc.fit(matches, HIERARCHICAL)


@pytest.mark.parametrize("family", sorted({*continuous.__all__} - {"Flat", "HalfFlat", "PolyaGamma"}))
def test_every_family_has_scipy_s_quantiles(family):
    settings, known = FAMILIES[family]
    z = np.linspace(-4.5, 4.5, 73)
    values = look_up(as_table(dc.Prior(family, **settings)), z)
    assert special.ndtri(known.cdf(values)) == pytest.approx(z, abs=0.003, rel=0.001)


@pytest.mark.parametrize(
    ("family", "settings", "cause"),
    [
        ("Studnt", {}, "did you mean 'StudentT'"),
        ("Poisson", {"mu": 1}, "continuous"),
        ("Normal", {"sd": 1}, "mu, sigma, tau"),
        ("StudentT", {}, "nu"),
        ("Normal", {"sigma": -1}, "Check its settings"),
        ("Normal", {"mu": [0, 1]}, "refuses"),
        ("Normal", {"sigma": HALF_NORMAL}, "number"),
        ("Flat", {}, "finite width"),
        (None, {}, "name of a PyMC family"),
    ],
)
def test_a_bad_prior_is_refused_with_its_cause(family, settings, cause):
    with pytest.raises(dc.BayesDCError, match=cause):
        dc.Prior(family, **settings)


@pytest.mark.parametrize(
    ("priors", "cause"),
    [
        ({"attack_sd": {"family": "Normal"}}, "cannot be negative"),
        ({"rho": {"family": "Normal", "mu": 3}}, "median"),
        ({"rho": {"family": "Nromal"}}, "did you mean"),
        ({"rho": {"sigma": 1}}, "name of a PyMC family"),
        ({"correlation": {"family": "Uniform"}}, "correlation must be a number from -1 to 1"),
        ({"rating_shape": "StudentT"}, "rating_shape"),
    ],
)
def test_a_prior_that_does_not_suit_its_parameter_is_refused(matches, priors, cause):
    with pytest.raises(dc.BayesDCError, match=cause):
        dc.fit(matches, dc.Model.from_dict({"priors": priors}))


def test_priors_print_and_survive_json_toml_and_pickle():
    assert repr(STUDENT) == "Prior('StudentT', mu=0.25, nu=4, sigma=0.1)"
    assert dc.Model.from_dict(json.loads(json.dumps(HIERARCHICAL.to_dict()))) == HIERARCHICAL
    assert pickle.loads(pickle.dumps(HIERARCHICAL)) == HIERARCHICAL
    written = """
        half_life_days = inf
        [priors]
        attack_sd = { family = "HalfNormal", sigma = 0.5 }
        defence_sd = { family = "HalfNormal", sigma = 0.5 }
        home_advantage = { family = "StudentT", nu = 4, mu = 0.25, sigma = 0.1 }
    """
    assert dc.Model.from_dict(tomllib.loads(written)) == HIERARCHICAL


def test_a_normal_prior_is_the_same_however_it_is_stated(matches):
    stated = [dc.Normal(0.1, 0.05), dc.Prior("Normal", mu=0.1, sigma=0.05), dc.Prior("Normal", mu=0.1, tau=400)]
    plain, named, tabulated = (
        dc.fit(matches, dc.Model(priors=dc.Priors(home_advantage=prior, rho=0)), method="laplace") for prior in stated
    )
    assert np.array_equal(plain._recipe.free, named._recipe.free)
    assert tabulated._recipe.mode.attack == pytest.approx(plain._recipe.mode.attack, abs=1e-4)
    assert tabulated._recipe.mode.match_effect == pytest.approx(plain._recipe.mode.match_effect, abs=1e-4)
    assert (tabulated.posterior.values.rho == 0).all()


def test_without_evidence_the_posterior_is_the_prior(cases):
    prior = dc.Prior("Gamma", alpha=2, beta=8)
    fit = dc.fit(cases / "neutral_all.csv", dc.Model(priors=dc.Priors(home_advantage=prior)))
    draws = fit.idata.posterior.home_advantage.to_numpy().ravel()
    assert stats.kstest(draws, stats.gamma(2, scale=1 / 8).cdf).statistic < 0.03


def test_the_ratings_have_their_shape_at_the_width_that_is_set(matches):
    priors = dc.Priors(0.3, 0.3, correlation=1, newcomer=(0, 0.3), rating_shape=dc.Prior("StudentT", nu=3, sigma=9))
    design = design_of(matches, dc.Model(priors=priors))
    points = np.zeros((design.size, 3))
    points[0] = -1, 1, 3
    values = design.parameters(points)
    shape = stats.t(3).ppf(special.ndtr(points[0]))
    assert values.attack[0] - values.attack[1] == pytest.approx(0.3 * shape / shape[1], rel=2e-3)


@pytest.mark.parametrize(("method", "leagues"), [("laplace", 25), ("nuts", 15)])
def test_intervals_hold_the_truth_under_learnt_scales(method, leagues):
    held = coverage(method, leagues, draws=200, chains=1, model=CALIBRATED)
    assert 0.85 <= held["all"] <= 0.95
    assert held["attack_sd"] + held["defence_sd"] >= 2 * 0.8


def test_laplace_follows_nuts_in_prices_and_scales(matches, hierarchical_fit):
    assert not hierarchical_fit.convergence.problems()
    fits = hierarchical_fit, dc.fit(matches, HIERARCHICAL, method="laplace")
    nuts, laplace = (fit.predict(matches.tail(20)[["home_team", "away_team"]]).prices() for fit in fits)
    assert np.abs(nuts.probability - laplace.probability).max() < 0.008
    assert np.abs(nuts.upper - laplace.upper).mean() < 0.008
    nuts, laplace = (np.quantile(fit.idata.posterior.attack_sd, [0.1, 0.5, 0.9]) for fit in fits)
    assert laplace == pytest.approx(nuts, abs=0.03)


@pytest.mark.filterwarnings("error::bayes_dc.BayesDCWarning")
def test_laplace_says_which_shapes_it_does_not_suit(matches):
    dc.fit(matches, dc.Model(priors=dc.Priors(rating_shape=dc.Prior("StudentT", nu=8))), method="laplace")
    heavy = dc.Model(priors=dc.Priors(rating_shape=dc.Prior("Cauchy", alpha=0, beta=1)))
    with pytest.warns(dc.BayesDCWarning, match="does not suit.*Cauchy"):
        dc.fit(matches, heavy, method="laplace")


def test_a_new_team_is_drawn_at_the_learnt_scale(hierarchical_fit):
    values = hierarchical_fit.posterior.values
    attack, _ = hierarchical_fit.posterior.ratings(["Wexcombe"])
    assert ((attack[0] - values.attack_base) / values.scales[0]).std() == pytest.approx(1, abs=0.05)
    assert "learnt from HalfNormal(sigma=0.5)" in repr(hierarchical_fit)


def test_a_saved_fit_prices_a_new_team_without_pymc(matches, tmp_path):
    priors = dc.Priors(HALF_NORMAL, rho=dc.Prior("Uniform", lower=-0.2, upper=0), rating_shape=dc.Prior("Uniform"))
    fit = dc.fit(matches, dc.Model(np.inf, priors), method="laplace", draws=100)
    assert dc.load(fit.save(tmp_path / "fit.nc")).model == fit.model
    script = f"""
import sys
import bayes_dc as dc
fit = dc.load(sys.argv[1])
repr(fit)
print(fit.predict({fit.teams[0]!r}, "Wexcombe", new_teams=["Wexcombe"]).prices().upper[0])
assert not {{"pymc", "pytensor", "numba", "scipy"}} & set(sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "fit.nc"])
    assert float(printed) == fit.predict(fit.teams[0], "Wexcombe", new_teams=["Wexcombe"]).prices().upper[0]


def test_a_hierarchical_model_backtests_beside_the_default(matches):
    models = {"default": dc.Model(), "hierarchical": HIERARCHICAL}
    predictions = dc.backtest(matches, models, start=matches.date.iloc[-30]).predictions
    default, hierarchical = (rows.p_home.to_numpy() for _, rows in predictions.groupby("model"))
    assert np.corrcoef(default, hierarchical)[0, 1] > 0.85
    assert np.abs(default - hierarchical).max() > 0.01
