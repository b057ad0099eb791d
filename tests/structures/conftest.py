import numpy as np
import pytensor
import pytest

import bayes_dc as dc
from bayes_dc.inference import structure


@pytest.fixture
def in_numpy(monkeypatch):
    """Leave the densities uncompiled. A small Laplace fit is then quicker than compiling would be."""
    monkeypatch.setattr(structure, "_compile", structure._compile.__wrapped__)  # which keeps them out of the cache
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        yield


@pytest.fixture(scope="session")
def matches():
    """Three seasons of eight teams, in which rain halves the home side's goals."""
    table = dc.example_league(teams=8, seasons=3).matches.filter(regex="^(date|.*_team|.*_goals|neutral)$").dropna()
    rng = np.random.default_rng(3)
    wet = rng.random(len(table)) < 0.4
    return table.assign(wet=wet, home_goals=rng.binomial(table.home_goals.astype(int), np.where(wet, 0.5, 1)))
