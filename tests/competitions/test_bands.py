"""A band is doubt about the teams, and `mc_error` is the noise of simulating."""

import numpy as np
import pytest
from scipy.stats import norm

import bayes_dc as dc
from bayes_dc.competitions.play.goal_rates import RUNS_PER_DRAW, GoalRates
from bayes_dc.competitions.questions.chances import Chances
from bayes_dc.competitions.questions.tally import Tally
from tests.competitions.invented import chances, made_fit, uneven_fit, with_draws

FINAL = """
    teams = ["A", "B"]
    events.champion = ["W1"]
    knockout = [{ name = "final", extra_time = false, ties.1 = ["A", "B"] }]"""


def exact_chances(fit, rival="B"):
    """A's chance of winning a tie without extra time, under each draw."""
    cells = fit.predict("A", rival, neutral=True).grid(draws=True).transpose("draw", ...).to_numpy()
    return np.tril(cells, -1).sum(axis=(1, 2)) + np.trace(cells, axis1=1, axis2=2) / 2


def widths(simulation):
    return chances(simulation, "upper") - chances(simulation, "lower")


def test_identical_draws_leave_under_a_fifth_of_the_raw_width(copa_fit):
    draws = 4000
    simulation = dc.simulate(with_draws(copa_fit, np.zeros(draws, int)), "copa-america-2024", n=draws * RUNS_PER_DRAW)
    probability = simulation.table()["probability"]
    raw = np.random.default_rng(1).binomial(RUNS_PER_DRAW, probability, (draws, len(probability))) / RUNS_PER_DRAW
    assert widths(simulation).mean(axis=None) < np.diff(np.quantile(raw, [0.05, 0.95], axis=0), axis=0).mean() / 5


def test_bands_barely_change_when_n_grows_tenfold(copa_fit):
    few, many = (widths(dc.simulate(copa_fit, "copa-america-2024", n=n)) for n in (50_000, 500_000))
    assert few.mean(axis=None) == pytest.approx(many.mean(axis=None), rel=0.03)
    assert (few - many).abs().mean(axis=None) < 0.01


def test_the_band_is_that_of_the_exact_chance_under_each_draw(rules):
    fit = uneven_fit("ABC", draws=4000, doubt=0.2)
    simulation = dc.simulate(fit, rules(FINAL))
    for ci_prob in (0.5, 0.9):
        row = simulation.table(ci_prob).set_index(["team", "event"]).loc["A", "champion"]
        tails = [(1 - ci_prob) / 2, (1 + ci_prob) / 2]
        assert [row.lower, row.upper] == pytest.approx(np.quantile(exact_chances(fit), tails), abs=0.015)
        assert [row.lower, row.upper] == pytest.approx(simulation.draws("champion").loc["A"].quantile(tails).tolist())


def test_with_many_runs_the_draws_take_their_true_shape(rules):
    fit = made_fit("ABC", np.array([[-0.8, 0.9] * 5, [0] * 10, [0] * 10]))
    sample = dc.simulate(fit, rules(FINAL), n=400_000).draws("champion").loc["A"]
    assert sample.tolist() == pytest.approx(exact_chances(fit), abs=0.01)


def test_a_long_shot_keeps_its_band():
    rng = np.random.default_rng(1)
    strength = rng.standard_normal((200, 4000))
    true = norm.cdf(-3.3 + 0.3 * strength)
    runs = np.full(4000, RUNS_PER_DRAW)
    found = Chances(rng.binomial(runs, true), runs, strength, left_out=0, seed=1)
    ratio = np.sqrt(found.variance) / true.std(axis=1)
    assert ratio.min() > 0.3
    assert np.median(ratio) == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("draws", [4, 2000])
def test_mc_error_is_the_scatter_about_the_exact_chance(rules, draws):
    fit, errors, stated = uneven_fit("ABC", draws=draws, doubt=0.3), [], []
    exact, rng = exact_chances(fit).mean(), np.random.default_rng(1)
    simulator = dc.simulate(fit, rules(FINAL), n=2000)._simulator
    for seed in range(60):
        shuffled = with_draws(fit, rng.permutation(draws))
        rates = GoalRates.of(shuffled, simulator.competition, simulator.rates.drift, simulator.n)
        tally = Tally(simulator._replace(rates=rates, seed=seed), [], [])
        found = tally.chances(tally.events[-1].T, slice(None))
        errors.append(found.probability[0] - exact)
        stated.append(found.mc_error[0])
    assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(np.mean(stated), rel=0.25)


@pytest.mark.parametrize("n", [1, 49, 1001])
def test_every_band_holds_its_chance_however_few_the_runs(copa_fit, n):
    table = dc.simulate(copa_fit, "copa-america-2024", n=n).table()
    assert table.eval("0 <= lower <= probability <= upper <= 1").all()
    assert table["mc_error"].notna().all()
