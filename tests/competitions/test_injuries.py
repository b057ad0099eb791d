"""Adjustments that end during a competition."""

import pytest

import bayes_dc as dc
from tests.competitions.invented import chances, entrants, made_fit


def test_an_injury_that_is_over_by_the_final_does_not_hold_in_it():
    teams = entrants("world-cup-2022")
    fit = made_fit(teams).adjust(attack={teams[5]: -0.5}, until="2022-12-05")
    reached = chances(dc.simulate(fit, "world-cup-2022", n=30_000)).loc[teams[5]]
    assert reached["quarter_final"] < 0.15
    assert reached["champion"] / reached["quarter_final"] == pytest.approx(1 / 8, abs=0.025)
