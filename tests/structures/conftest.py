import numpy as np
import pytensor
import pytest

import bayes_dc as dc
from bayes_dc.inference import structure


@pytest.fixture(scope="module")
def in_numpy():
    """Leave the densities uncompiled. A small Laplace fit is then many times quicker than compiling would be."""
    structure._compile.cache_clear()
    with pytensor.config.change_flags(mode="FAST_COMPILE"), pytest.MonkeyPatch.context() as patch:
        patch.setattr(structure, "TRIAL_DRAWS", 10)  # which would otherwise be most of a fit's gradients
        yield
    structure._compile.cache_clear()


@pytest.fixture(scope="session")
def matches():
    """Three seasons of eight teams, in which rain halves the home side's goals."""
    table = dc.example_league(teams=8, seasons=3).matches.filter(regex="^(date|.*_team|.*_goals|neutral)$").dropna()
    rng = np.random.default_rng(3)
    wet = rng.random(len(table)) < 0.4
    return table.assign(wet=wet, home_goals=rng.binomial(table.home_goals.astype(int), np.where(wet, 0.5, 1)))
