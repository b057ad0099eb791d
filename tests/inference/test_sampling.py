import _thread
import signal
import threading

import numpy as np
import pytest

import bayes_dc as dc
from bayes_dc.inference import laplace
from bayes_dc.inference.convergence import Convergence, sample_and_check
from bayes_dc.inference.density import Density
from bayes_dc.inference.lbfgs import maximise
from bayes_dc.inference.sampler import Sampler
from bayes_dc.model.design import Design
from bayes_dc.model.history import History
from benchmarks.calibration import coverage


def test_nuts_converges_and_agrees_with_laplace(nuts_fit, league_fit):
    assert nuts_fit.convergence.rhat <= 1.01
    assert nuts_fit.convergence.ess_bulk >= 1000
    assert nuts_fit.convergence.divergences == 0
    nuts, laplace = (fit.predict().prices() for fit in (nuts_fit, league_fit))
    assert np.abs(nuts.probability - laplace.probability).max() < 0.005
    assert np.abs(nuts.upper - laplace.upper).mean() < 0.005


@pytest.mark.parametrize(("method", "leagues"), [("laplace", 150), ("nuts", 60)])
def test_intervals_hold_the_truth_on_leagues_drawn_from_the_prior(method, leagues):
    assert 0.87 <= coverage(method, leagues, draws=250, chains=2)["all"] <= 0.93


@pytest.mark.parametrize("method", ["laplace", "nuts"])
def test_the_seed_alone_decides_the_draws(cases, method):
    matches = dc.read_matches(cases / "league_small.csv")
    first, shuffled, other = (
        dc.fit(table, method=method, seed=seed)._recipe.free
        for table, seed in [(matches, 1), (matches[::-1], 1), (matches, 2)]
    )
    assert np.array_equal(first, shuffled)
    assert not np.allclose(first, other)


def test_another_league_and_model_compile_nothing(league_fit, monkeypatch):
    monkeypatch.delattr("bayes_dc.inference.compiling.c_function")
    matches = dc.example_league(teams=7, seed=3).matches
    model = dc.Model(200, dc.Priors(rho=0), ("goals", "shots"), team_home_advantage=True)
    fit = dc.fit(matches, model)
    assert (fit.idata.posterior.rho == 0).all()


def test_a_warm_start_shortens_the_search_and_leaves_the_answer_alone(league):
    history, sampler = History.of(league.matches), Sampler("laplace", draws=100)
    before, today = (Design.of(history, dc.Model(), day) for day in (20_440, 20_470))
    other = Design.of(History.of(dc.example_league(teams=6).matches), dc.Model(), 20_470)
    cold = sampler.run(today)
    for earlier in (before, other):
        assert sampler.run(today, warm_start=sampler.run(earlier)).values.attack == pytest.approx(
            cold.values.attack, abs=1e-4
        )

    density, earlier = Density(today), sampler.run(before).approximation
    starts = (earlier.mode, earlier.scale), (0 * earlier.mode, None)
    from_before, from_nothing = (maximise(density, *start, 1e-3, 4) for start in starts)
    assert (
        np.abs(from_before - cold.approximation.mode).max()
        < 0.01
        < np.abs(from_nothing - cold.approximation.mode).max()
    )


def test_laplace_says_when_it_missed_the_mode(league, monkeypatch):
    design = Design.of(History.of(league.matches), dc.Model(), 20_470)
    assert not Sampler("laplace", draws=10).run(design).missed_mode
    monkeypatch.setattr(laplace, "maximise", lambda function, start, *_: start)  # a search that gets nowhere
    with pytest.warns(dc.BayesDCWarning, match='mode did not converge.*method="nuts"'):
        assert Sampler("laplace", draws=10).run(design).missed_mode
    assert not Sampler(draws=10).run(design).missed_mode  # NUTS only starts from there, and has its own checks


def test_a_search_that_runs_out_of_steps_is_a_miss(league, monkeypatch):
    monkeypatch.setattr(laplace, "maximise", lambda *settings: maximise(*settings[:-1], 1))
    monkeypatch.setattr(laplace, "MOST_RESTARTS", 1)
    with pytest.warns(dc.BayesDCWarning, match="mode did not converge"):
        dc.fit(league.matches, method="laplace")


@pytest.mark.parametrize("scale", [None, dc.Prior("HalfNormal", sigma=0.5)])
@pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
def test_a_higher_target_accept_takes_smaller_steps(league, scale):
    model = dc.Model(priors=dc.Priors(attack_sd=scale, defence_sd=scale))
    fits = (dc.fit(league.matches, model, draws=50, target_accept=target) for target in (0.8, 0.9, 0.97))
    usual, higher, highest = (float(fit.idata.sample_stats["step_size"].mean()) for fit in fits)
    assert usual > higher > highest


def test_too_few_draws_are_called_untrustworthy(league):
    with pytest.warns(dc.BayesDCWarning, match="cannot be trusted.*raise draws"):
        fit = dc.fit(league.matches, draws=20, tune=20)
    assert "cannot be trusted" in repr(fit)
    assert "cannot be trusted" in fit.predict("Corvane", "Eskholt").notes()[0]


def test_a_near_miss_is_run_again_for_longer(league):
    design = Design.of(History.of(league.matches), dc.Model(), 20_576)
    samplers = (Sampler(draws=400, seed=seed) for seed in range(20))
    first, sampler = next(
        (each, sampler) for sampler in samplers if (each := Convergence.of(sampler.run(design), 4)).is_near_miss()
    )
    sample, second = sample_and_check(sampler, design)
    assert second.rhat < first.rhat
    assert sample.free.shape[1] == sample.stats["diverging"].size == 1600
    assert sample.stats["n_steps"].mean() < 8  # it is no dearer for each draw than the first run


def test_a_lone_divergence_is_run_again_in_shorter_steps(league):
    design, steps = Design.of(History.of(league.matches), dc.Model(), 20_576), []

    def diverge_once(sampler, *arguments):
        sample = sampler.run(*arguments)
        steps.append((sampler.thin, sample.stats["step_size"].mean()))
        sample.stats["diverging"][0, 0] = len(steps) == 1
        return sample

    assert not sample_and_check(Sampler(), design, run=diverge_once)[1].problems()
    assert steps[1][0] == 1
    assert steps[1][1] < 0.7 * steps[0][1]


def test_ctrl_c_returns_no_fit(nuts_fit, league):
    design = Design.of(History.of(league.matches), dc.Model(), 30_000)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        Sampler(draws=50_000).run(design)
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("method", ["laplace", "nuts"])
@pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
def test_a_lopsided_league_has_valid_grids(cases, method):
    fit = dc.fit(cases / "league_lopsided.csv", method=method, draws=200)
    for home, away in [(home, away) for home in fit.teams for away in fit.teams if home != away]:
        grid = fit.predict(home, away).grid(draws=True).to_numpy()
        assert grid.min() >= 0
        assert grid.sum(axis=(0, 1)) == pytest.approx(1, abs=1e-9)
    forecast = fit.predict("Corvane", "Dunmarrow")
    assert forecast.fixtures.rho_limited.item() > 0


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "vi"},
        {"draws": 0},
        {"draws": 10**7},
        {"chains": 1.5},
        {"seed": -1},
        {"as_of": "01/02/2025"},
        {"as_of": "1990-01-01"},
    ],
)
def test_bad_settings_are_refused(league, settings):
    with pytest.raises(dc.BayesDCError):
        dc.fit(league.matches, **settings)


def test_three_real_seasons(real):
    files = [real / f"data/football-data/{season}/E0.csv" for season in ("2223", "2324", "2425")]
    nuts, laplace = (
        dc.fit(dc.read_matches(*files), as_of="2025-01-01", method=method) for method in ("nuts", "laplace")
    )
    assert not nuts.convergence.problems()
    assert np.abs(nuts.predict().prices().probability - laplace.predict().prices().probability).max() < 0.005


@pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
def test_all_real_internationals(real):
    fit = dc.fit(real / "data/internationals/results.csv", as_of="2026-06-11")
    assert not fit.convergence.problems()
    assert fit.convergence.ess_bulk >= 1000
    assert {"Spain", "Argentina", "Brazil"} <= set(fit.ratings().team[:8])
