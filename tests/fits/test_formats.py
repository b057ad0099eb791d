"""Files that releases 0.1.0 to 0.4.0 saved from invented matches, beside the figures that each gave for them."""

import json
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc

FOLDERS = {number: Path(__file__).with_name(f"format_{number}") for number in (1, 2, 3, 4)}
EXPECTED = {number: json.loads((folder / "expected.json").read_text()) for number, folder in FOLDERS.items()}
every_fit = pytest.mark.parametrize("name", ["club", "nations"])


def test_a_fit_of_format_1_opens_with_its_draws():
    fit = dc.load(FOLDERS[1] / "small.nc")
    assert list(fit.ratings().team) == ["Dunmarrow", "Corvane", "Brackwater", "Aldervik"]
    assert (len(fit.matches), fit.model.half_life_days, fit.idata.posterior.attack.shape) == (12, 100, (2, 50, 4))
    with h5py.File(FOLDERS[1] / "small.nc") as file:
        draws = {name: values[()] for name, values in file["posterior"].items()}
    rate = np.exp(draws["intercept"] + draws["home_advantage"] + draws["attack"][..., 3] - draws["defence"][..., 0])
    assert fit.predict("Dunmarrow", "Aldervik").expected_goals().home_rate.item() == pytest.approx(rate.mean())


@every_fit
def test_a_fit_of_format_1_gives_the_same_prices_when_saved_again(name, tmp_path):
    fit = dc.load(dc.load(FOLDERS[1] / f"{name}.nc").save(tmp_path / "again.nc"))
    fixtures = pd.concat([fit.fixtures[:3], fit.fixtures[3:4].assign(away_team="Newcomer")])
    prices = fit.predict(fixtures, new_teams=["Newcomer"]).prices(["1x2", "btts", "ah:-1.25"])
    np.testing.assert_allclose(
        prices[["probability", "lower", "upper"]], EXPECTED[1][name]["prices"], atol=1e-9, rtol=0
    )
    assert fit.weights.sum() == pytest.approx(EXPECTED[1][name]["weight"])


@every_fit
def test_a_fit_of_format_1_gives_the_same_diagnosis(name):
    fit = dc.load(FOLDERS[1] / f"{name}.nc")
    found = {check.name: check.value for check in fit.diagnose()}
    replayed = {"goals", "spread", "results", "low_scores"}  # these draw scores, so they agree only up to noise
    for check, value in EXPECTED[1][name]["checks"].items():
        assert found[check] == pytest.approx(value, **({"abs": 0.5} if check in replayed else {"rel": 0.05})), check
    assert dc.diagnostics.loo(fit).elpd == pytest.approx(EXPECTED[1][name]["elpd"])


def test_a_backtest_of_format_1_gives_the_same_record():
    record = dc.load_backtest(FOLDERS[1] / "backtest.nc").betting().set_index("rule")
    for rule, figures in EXPECTED[1]["backtest"].items():
        assert record.loc[rule, ["bets", "profit"]].to_dict() == pytest.approx(figures)


@pytest.mark.parametrize("name", ["adjusted", "own"])
def test_a_fit_of_format_2_gives_the_same_prices(name):
    fit = dc.load(FOLDERS[2] / f"{name}.nc")
    prices = fit.predict(fit.fixtures[:2]).prices(["1x2", "btts", "first_half:total:0.5"])
    np.testing.assert_allclose(prices["probability"], EXPECTED[2][name], atol=1e-6)


def test_a_fit_of_two_leagues_with_covariates_and_shots_opens_whole():
    fit = dc.load(FOLDERS[2] / "leagues.nc")
    np.testing.assert_allclose(fit.effects()["mean"], EXPECTED[2]["effects"], atol=1e-6)
    # A refit makes its choices again, by today's defaults.
    afresh = dc.fit(fit.matches, fit.model.requested, as_of="2025-09-01", covariates=fit.covariates, method="laplace")
    strengths = [each.at_mode().ratings()["strength"] for each in (fit.refit("2025-09-01"), afresh)]
    np.testing.assert_allclose(*strengths, atol=1e-4)


@pytest.mark.parametrize(
    ("number", "name", "step"),
    [
        (2, "leagues", 9),
        *((3, name, 16) for name in ("leagues", "own")),
        *((4, name, 6) for name in ("adjusted", "random_walk", "negative_binomial", "bivariate_poisson")),
    ],
)
def test_a_later_fit_gives_the_same_prices(number, name, step):
    fit = dc.load(FOLDERS[number] / f"{name}.nc")
    prices = fit.predict(fit.fixtures[::step]).prices()
    np.testing.assert_allclose(prices["probability"], EXPECTED[number][name], atol=1e-6)


@pytest.mark.parametrize("number", [2, 3])
def test_a_later_backtest_gives_the_same_record(number):
    profit = dc.load_backtest(FOLDERS[number] / "backtest.nc").betting()["profit"]
    assert profit.tolist() == pytest.approx(EXPECTED[number]["backtest"])
