"""`from_idata` holds draws against what was stored with them. The log-likelihoods here are SciPy's."""

import numpy as np
import pytest
import xarray as xr
from scipy.stats import nbinom, poisson

import bayes_dc as dc

DAY = "2026-01-01"
GOALS = ["home_goals", "away_goals"]
STANDARD = ["attack", "defence", "intercept", "home_advantage", "rho"]
pytestmark = pytest.mark.filterwarnings(
    "error::bayes_dc.BayesDCWarning", "ignore:(This fit cannot be trusted|The draws hold)"
)

LAYOUTS = {
    "pairs": lambda goals: {"y": goals},
    "by side": lambda goals: {"y": goals.swapaxes(-1, -2)},
    "apart": lambda goals: {"y1": goals[..., 0], "y2": goals[..., 1]},
    "long": lambda goals: {"y": np.concatenate([goals[..., 0], goals[..., 1]], axis=-1)},
    "in turn": lambda goals: {"y": goals.reshape(*goals.shape[:-2], -1)},
}
CHOICES = {
    "all": lambda rows: rows,
    "shuffled": lambda rows: rows.sample(frac=1, random_state=0),
    "latest": lambda rows: rows[-150:],
    "latest, newest first": lambda rows: rows[-150:][::-1],
    "most": lambda rows: rows.sample(frac=0.7, random_state=0).sort_index(),
}


@pytest.fixture(scope="module")
def matches():
    return dc.example_league(teams=14, seasons=3).matches


@pytest.fixture(scope="module")
def earlier(matches):
    return matches[matches["date"] < DAY]


@pytest.fixture(scope="module")
def fit(matches):
    return dc.fit(matches, as_of=DAY, method="laplace", draws=15, chains=2)


@pytest.fixture(scope="module")
def draws(fit):
    return fit.idata.posterior.to_dataset()[STANDARD]


def group(arrays, *leading):
    def dims(name, values):
        return (*leading, *(f"{name}_{axis}" for axis in range(values.ndim - len(leading))))

    return xr.Dataset({name: (dims(name, values), values) for name, values in arrays.items()})


def tree(draws, rows, layout="pairs", terms=None, **more):
    groups = {"posterior": draws, "observed_data": group(LAYOUTS[layout](rows[GOALS].to_numpy(int)))}
    if terms is not None:
        groups["log_likelihood"] = group(LAYOUTS[layout](terms) if terms.ndim == 4 else {"y": terms}, "chain", "draw")
    return xr.DataTree.from_dict(groups | more)


def goals_and_rates(fit, rows):
    """The rates are by chain, draw, match and side."""
    return rows[GOALS].to_numpy(int), np.array(fit.rates(rows)[:2]).T.reshape(fit.chains, -1, len(rows), 2)


@pytest.mark.parametrize(
    ("layout", "choice"), [*((layout, "most") for layout in LAYOUTS), *zip(LAYOUTS, list(CHOICES)[:-1], strict=False)]
)
def test_observed_results_are_refused_only_if_some_are_later(matches, earlier, draws, layout, choice):
    imported = dc.Fit.from_idata(tree(draws, CHOICES[choice](earlier), layout), matches, as_of=DAY)
    assert not any("hindsight" in sentence for sentence in imported.describe())
    one_more_round = matches[: len(earlier) + 7]
    with pytest.raises(dc.BayesDCError, match="may have hindsight"):
        dc.Fit.from_idata(tree(draws, CHOICES[choice](one_more_round), layout), matches, as_of=DAY)


def test_a_backtest_refuses_draws_that_saw_every_result(matches, draws):
    def fitter(earlier, as_of):
        return dc.Fit.from_idata(tree(draws, matches, "apart"), earlier, as_of=as_of)

    with pytest.raises(dc.BayesDCError, match="may have hindsight"):
        dc.backtest(matches, fitter, start=DAY, every="YS")


def test_where_hindsight_cannot_be_ruled_out_the_fit_says_so(matches, earlier, draws):
    with pytest.warns(dc.BayesDCWarning, match="do not show which matches"):
        dc.Fit.from_idata(tree(draws, matches[-8:]), earlier, as_of=DAY)
    assert "they have hindsight" in repr(dc.Fit.from_idata(draws, matches, as_of=DAY).predict())


def test_other_observations_beside_the_goals_are_let_be(matches, earlier, draws):
    observed = group({"y": earlier[GOALS].to_numpy(int), "shots": earlier["home_shots"].to_numpy(), "sum": np.zeros(1)})
    imported = dc.Fit.from_idata(tree(draws, earlier, observed_data=observed), matches, as_of=DAY)
    assert not any("hindsight" in sentence for sentence in imported.describe())


def test_later_results_may_be_observed_with_no_weight(matches, fit, draws):
    weight = dc.decay_weights(matches["date"], half_life_days=365, as_of=DAY)
    terms = poisson.logpmf(*goals_and_rates(fit, matches))
    for idata, given in (
        (tree(draws, matches), weight),
        (tree(draws, matches, "long", constant_data=group({"weights": np.tile(weight, 2)})), None),
        (tree(draws, matches, "by side", terms * weight[:, None]), None),
    ):
        assert len(dc.Fit.from_idata(idata, matches, as_of=DAY, weights=given).matches) == len(fit.matches)
    with pytest.raises(dc.BayesDCError, match="may have hindsight"):  # the log-likelihood belies these weights
        dc.Fit.from_idata(tree(draws, matches, terms=terms), matches, as_of=DAY, weights=weight)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_poisson_log_likelihood_passes_and_a_negative_binomial_does_not(matches, earlier, fit, draws, layout):
    rows, plain = CHOICES["shuffled"](earlier), draws.assign(rho=0.0)
    goals, rates = goals_and_rates(fit, rows)
    weight = dc.decay_weights(rows["date"], half_life_days=200)[:, None]
    imported = dc.Fit.from_idata(tree(plain, rows, layout, weight * poisson.logpmf(goals, rates)), matches, as_of=DAY)
    assert not any("could not be checked" in sentence for sentence in imported.describe())
    with pytest.raises(dc.BayesDCError, match=r"log-likelihood stored.*structure="):
        dc.Fit.from_idata(tree(plain, rows, layout, nbinom.logpmf(goals, 100, 100 / (100 + rates))), matches, as_of=DAY)


def test_tau_must_be_ours(matches, earlier, fit, draws):
    goals, rates = goals_and_rates(fit, earlier)
    (x, y), home, away, rho = goals.T, rates[..., 0], rates[..., 1], draws["rho"].to_numpy()[..., None]

    def imported(at_0_1, at_1_0):
        low = [(x == i) & (y == j) for i in (0, 1) for j in (0, 1)]
        tau = np.select(low, [1 - home * away * rho, 1 + at_0_1 * rho, 1 + at_1_0 * rho, 1 - rho], 1)
        terms = poisson.logpmf(goals, rates).sum(axis=-1) + np.log(tau)
        return dc.Fit.from_idata(tree(draws, earlier, terms=terms), matches, as_of=DAY)

    assert imported(home, away).game_state == fit.game_state
    with pytest.raises(dc.BayesDCError, match="log-likelihood stored"):
        imported(away, home)


def test_with_no_log_likelihood_another_one_is_never_priced_in_silence(matches, earlier, fit, draws):
    def imported(draws, **settings):
        return dc.Fit.from_idata(tree(draws, earlier), matches, as_of=DAY, **settings)

    positive = np.exp(draws["rho"])
    for named in (draws, fit.idata.posterior.to_dataset()):
        for other in (named.assign(alpha=positive), named.assign(rho=0.0, c=positive)):
            with pytest.raises(dc.BayesDCError, match="part of their likelihood"):
                imported(other)
    with pytest.warns(dc.BayesDCWarning, match="could not be checked"):
        imported(draws.assign(rho=0.0, c=positive), ignore="c")
    assert "could not be checked" in repr(imported(draws).predict())


@pytest.mark.parametrize("names", [["home_advantage"], ["intercept"], ["attack", "defence", "home_advantage"]])
def test_terms_that_multiply_are_refused(matches, draws, names):
    with pytest.raises(dc.BayesDCError, match="goals at home"):
        dc.Fit.from_idata(draws.assign(np.exp(draws[names])), matches, as_of=DAY)


def test_plain_poisson_draws_get_no_game_state_unless_it_is_asked_for(matches, fit, draws):
    for named in (draws, fit.idata.posterior.to_dataset()):
        imported = dc.Fit.from_idata(named.assign(rho=0.0), matches, as_of=DAY)
        forecast = imported.predict(*fit.teams[:2])
        both_score = np.mean((1 - np.exp(-forecast.home_rate)) * (1 - np.exp(-forecast.away_rate)))
        assert forecast.prices("btts")["probability"].iloc[0] == pytest.approx(both_score)
    assert dc.Fit.from_idata(draws.assign(rho=0.0), matches, as_of=DAY, game_state=True).game_state == fit.game_state


def test_a_structure_is_never_read_as_the_default_model(matches, fit):
    with pytest.raises(dc.BayesDCError, match=r"Give that model to dc\.fit"):
        dc.Fit.from_idata(fit.idata, matches, as_of=DAY, model=dc.Model(structure="negative_binomial"))
