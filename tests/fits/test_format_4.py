"""Files that release 0.4.0 saved from invented matches, beside the figures that it gave for them."""

import json
from pathlib import Path

import numpy as np
import pytest

import bayes_dc as dc

FOLDER = Path(__file__).with_name("format_4")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", ["adjusted", "random_walk", "negative_binomial", "bivariate_poisson"])
def test_a_fit_gives_the_same_prices(name):
    fit = dc.load(FOLDER / f"{name}.nc")
    np.testing.assert_allclose(fit.predict(fit.fixtures[::6]).prices()["probability"], EXPECTED[name], atol=1e-6)
