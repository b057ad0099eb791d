"""The drift that a simulation has by default."""

import numpy as np
import pytest

import bayes_dc as dc
from bayes_dc.competitions.play.drift import AT_START, choose_drift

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


def test_further_evidence_leaves_more_doubt_beyond_the_posterior_if_recent_matches_have_it(league):
    def at_start(matches, evidence):
        fit = dc.fit(matches, dc.Model(evidence=evidence), as_of="2026-01-01", method="laplace", draws=10)
        return choose_drift(fit, None)[1]

    is_recent = league.matches["date"] > "2025-07-01"
    stopped = league.matches.assign(home_xg=league.matches["home_xg"].mask(is_recent))
    assert at_start(league.matches, "goals,xg") > at_start(stopped, "goals,xg") == at_start(league.matches, "goals")
