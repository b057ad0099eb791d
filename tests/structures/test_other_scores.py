"""A structure's own likelihood is the one that is fitted, priced and simulated."""

from pathlib import Path

import numpy as np
import pymc as pm
import pytensor
import pytest
from scipy import stats

import bayes_dc as dc

pytestmark = pytest.mark.usefixtures("in_numpy")
DAY, GOALS = "2025-09-15", np.arange(60)[:, None]


def overdispersed(m):
    skill = pm.ZeroSumNormal("skill", 0.3, dims="team")
    lead = skill[m.home] - skill[m.away]
    means = pm.math.exp(pm.math.stack([0.4 + 0.25 * m.at_home + lead, 0.4 - lead], axis=-1))
    return pm.NegativeBinomial.dist(mu=means, alpha=pm.Gamma("alpha", 20, 10))


def two_poissons(m):
    home_rate, away_rate, _ = dc.standard_rates(m)
    return pm.math.stack([pm.Poisson.dist(home_rate), pm.Poisson.dist(away_rate)], axis=-1)


def laplace(matches, structure, **settings):
    return dc.fit(matches, dc.Model(structure=structure, **settings), as_of=DAY, method="laplace", draws=25)


def draws_of(fit):
    return fit.idata.posterior.to_dataset().stack(sample=("chain", "draw"))


def our_rates(draws, home, away):
    attack, defence = draws.attack.sel, draws.defence.sel
    home_rate = np.exp(draws.intercept + draws.home_advantage + attack(team=home) - defence(team=away))
    return home_rate.values, np.exp(draws.intercept + attack(team=away) - defence(team=home)).values


def negative_binomial_grid(draws, home, away):
    alpha = draws.alpha.values
    x, y = (stats.nbinom.pmf(GOALS, alpha, alpha / (alpha + mean)) for mean in our_rates(draws, home, away))
    return x @ y.T / len(alpha)


def bivariate_poisson_grid(draws, home, away):
    """The sum over the number of goals that the two sides share."""
    rates, shared = our_rates(draws, home, away), draws.shared_rate.values
    x, y = ([stats.poisson.pmf(GOALS - k, rate) for k in range(20)] for rate in rates)
    return sum(x[k] * stats.poisson.pmf(k, shared) @ y[k].T for k in range(20)) / len(shared)


@pytest.mark.parametrize("name", ["negative_binomial", "bivariate_poisson"])
def test_prices_match_the_closed_form_and_simulated_scores_match_the_prices(name, matches, tmp_path):
    if name == "negative_binomial":
        fit = dc.load(laplace(matches, name).save(tmp_path / "fit.nc"))
    else:  # its gradient is too long for PyTensor to run uncompiled, so these are draws that were saved
        fit = dc.load(Path(__file__).parents[1] / "fits" / "format_4" / "bivariate_poisson.nc")
    home, away = fit.fixtures.iloc[0][["home_team", "away_team"]]
    grid, (x, y) = globals()[f"{name}_grid"](draws_of(fit), home, away), np.indices((60, 60))
    events = [x > y, x == y, x < y, x + y > 4.5, x + y < 4.5, x * y > 0, x * y == 0]
    prices = fit.predict(home, away).prices(["1x2", "total:4.5", "btts"])
    assert prices.probability.tolist() == pytest.approx([grid[event].sum() for event in events], abs=1e-7)

    simulation = dc.simulate(fit, "league", n=40_000, drift=0)
    for outcome, price in zip(("beats", "draws with", "loses to"), prices.probability, strict=False):
        assert simulation.chance(f"{home} {outcome} {away}").probability.item() == pytest.approx(price, abs=0.01)

    assert "rho" not in fit.idata.posterior
    with pytest.raises(dc.BayesDCError, match="Poisson rates"):
        fit.predict(home, away).in_play(30).prices()


def test_a_model_from_nothing_has_ratings_a_wide_grid_and_a_prior_for_new_teams(matches):
    fit = laplace(matches, overdispersed)
    skill = draws_of(fit).skill
    assert fit.probability_better(*fit.teams[:2]) == pytest.approx((skill[0] > skill[1]).mean())
    assert np.isfinite(dc.diagnostics.loo(fit, latest=20).elpd)
    assert fit.predict(*fit.teams[:2]).grid().sum() == pytest.approx(1, abs=1e-8)
    goals = fit.predict("Upstart", fit.teams[0], neutral=True, new_teams=["Upstart"]).expected_goals()
    assert goals.home_rate.item() == pytest.approx(np.exp(0.4 + 0.04 - skill[0].values).mean(), rel=0.03)


def test_a_prior_so_vague_that_its_rates_overflow_is_still_plotted(matches):
    def vague(m):
        level = pm.Normal("level", 0, 1000, shape=(1, 2))
        skill = pm.Normal("skill", 0, 0.3, dims="team")
        return pm.Poisson.dist(pm.math.exp(level + skill[pm.math.stack([m.home, m.away], axis=-1)]))

    fit = laplace(matches, vague)
    assert list(fit.effects().term) == ["level: 0, 0", "level: 0, 1"]
    assert [len(panel.lines) for panel in dc.plots.prior_posterior(fit).axes[:3]] == [2, 2, 1]


def test_two_stacked_poissons_are_dixon_coles_without_rho(matches):
    plain = dc.fit(
        matches, dc.Model(priors=dc.Priors(rho=0), game_state=False, win_bonus=0), as_of=DAY, method="laplace"
    )
    expected, found = (
        each.at_mode().predict().prices(["1x2", "btts"]) for each in (plain, laplace(matches, two_poissons))
    )
    assert found.probability.tolist() == pytest.approx(expected.probability.tolist(), abs=1e-4)


@pytest.mark.parametrize("settings", [{"game_state": True}, {"win_bonus": 0.3}, {"evidence": ("goals", "shots")}])
def test_what_rests_on_poisson_rates_is_refused(league, settings):
    with pytest.raises(dc.BayesDCError, match="needs the Poisson rates"):
        laplace(league.matches, "negative_binomial", **settings)


def test_the_bivariate_poisson_is_sampled_and_its_loo_scores_its_own_likelihood(real, matches):
    """It takes `real` only so that a plain clone skips it: compiling its gradient takes most of a minute."""
    with pytensor.config.change_flags(mode="NUMBA"):
        model = dc.Model(np.inf, structure="bivariate_poisson")
        fit = dc.fit(matches.assign(weight=1.0 * (matches.index != matches.index[-1])), model)
    assert fit.method == "nuts"
    assert not fit.convergence.problems()
    row = int(np.flatnonzero(fit.weights == 0)[0])  # a match with no weight is already left out
    match = fit.matches.iloc[row]
    chance = bivariate_poisson_grid(draws_of(fit), match.home_team, match.away_team)[match.home_goals, match.away_goals]
    assert dc.diagnostics.loo(fit, latest=20).elpd_i.sel(match=row).item() == pytest.approx(np.log(chance), abs=1e-4)
    assert fit.diagnose()["loo"].verdict == "pass"
