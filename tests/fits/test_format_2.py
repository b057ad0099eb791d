"""Files that release 0.2.0 saved from invented matches, beside the figures that it gave for them."""

import json
from pathlib import Path

import numpy as np
import pytest

import bayes_dc as dc

FOLDER = Path(__file__).with_name("format_2")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", ["adjusted", "own"])
def test_a_fit_gives_the_same_prices(name):
    fit = dc.load(FOLDER / f"{name}.nc")
    prices = fit.predict(fit.fixtures[:2]).prices(["1x2", "btts", "first_half:total:0.5"])
    np.testing.assert_allclose(prices["probability"], EXPECTED[name], atol=1e-6)


def test_a_backtest_gives_the_same_record():
    assert dc.load_backtest(FOLDER / "backtest.nc").betting()["profit"].tolist() == pytest.approx(EXPECTED["backtest"])


def test_a_fit_of_two_leagues_with_covariates_and_shots_opens_whole():
    fit = dc.load(FOLDER / "leagues.nc")
    np.testing.assert_allclose(fit.predict(fit.fixtures[::9]).prices()["probability"], EXPECTED["leagues"], atol=1e-6)
    np.testing.assert_allclose(fit.effects()["mean"], EXPECTED["effects"], atol=1e-6)
    # A refit makes its choices again, by today's defaults.
    afresh = dc.fit(fit.matches, fit.model.requested, as_of="2025-09-01", covariates=fit.covariates, method="laplace")
    strengths = [each.at_mode().ratings()["strength"] for each in (fit.refit("2025-09-01"), afresh)]
    np.testing.assert_allclose(*strengths, atol=1e-4)
