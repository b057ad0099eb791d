import numpy as np

import bayes_dc as dc
from bayes_dc.maths import loops
from bayes_dc.maths.grids import Grids
from bayes_dc.maths.markets import parse_markets
from bayes_dc.maths.pricing import PricedBets


def test_numpy_and_numba_agree_to_the_last_digit(monkeypatch):
    rng = np.random.default_rng(1)
    draws = *rng.lognormal(0.3, 0.5, (2, 1, 37)), rng.uniform(-0.05, 0.01, (1, 37))
    monkeypatch.setattr(loops, "PATIENCE", -1)
    compiled = PricedBets(Grids(*draws, dc.GameState()), parse_markets("all")).stakes()
    monkeypatch.setattr(loops, "_compiled", lambda function: function)
    np.testing.assert_array_equal(PricedBets(Grids(*draws, dc.GameState()), parse_markets("all")).stakes(), compiled)
