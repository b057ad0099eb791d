"""The drift that a simulation has by default."""

import numpy as np
import pytest

import bayes_dc as dc
from bayes_dc.competitions.play.drift import AT_START

TEAM, RUNS = "Corvane", 100_000


def mean_and_variance(simulation):
    points = simulation.points().query("team == @TEAM")
    mean = np.average(points["points"], weights=points["probability"])
    return mean, np.average((points["points"] - mean) ** 2, weights=points["probability"])


def test_by_default_a_rating_is_in_doubt_from_the_first_day(league_fit):
    fit = league_fit.at_mode()
    default = dc.simulate(fit, "league", n=RUNS)
    walk_alone = dc.simulate(fit, "league", n=RUNS, drift=default.drift)
    shift = {TEAM: AT_START}
    stronger = dc.simulate(fit.adjust(attack=shift, defence=shift), "league", n=RUNS, drift=default.drift)
    (mean, wide), (usual, narrow), (higher, _) = map(mean_and_variance, (default, walk_alone, stronger))
    # To first order, the doubt adds the square of what one standard deviation of it is worth in points.
    assert wide - narrow == pytest.approx((higher - usual) ** 2, rel=0.3)
    assert mean == pytest.approx(usual, abs=0.15)
