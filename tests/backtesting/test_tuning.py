"""Choosing settings against closing prices."""

import pytest

import bayes_dc as dc

PERIODS = {"start": "2025-02-01", "split": "2025-11-01", "end": "2025-11-30", "every": "QS", "progress": False}


def test_closing_prices_tell_candidates_apart_more_surely_than_results(league):
    settings = {"grid": {"half_life_days": [15, 300]}, "odds": league.odds(), **PERIODS}
    results, closing = (dc.tune(league.matches, target=target, **settings) for target in ("results", "closing"))
    short = [tuning.candidates.set_index("model").loc["half_life_days=15"] for tuning in (results, closing)]
    assert short[1].difference / short[1].error > max(5, 2 * short[0].difference / short[0].error)
    assert closing.model.half_life_days != 15
    assert 0 < closing.candidates.rps.max() < 0.05  # what is lost to the price, and not the whole score
    assert "market (closing)" in set(closing.holdout.scores().forecaster)


def test_the_weight_of_ones_own_kind_can_be_tuned(league):
    model = dc.Model(evidence=("goals", dc.EvidenceKind("true_rate", weight=0)))
    grid = {"true_rate_weight": [0, 20]}
    tuning = dc.tune(league.matches, model, grid, odds=league.odds(), target="closing", **PERIODS)
    assert tuning.model.own_evidence[0].weight == 20


def test_aiming_at_prices_that_are_not_there_is_refused(league):
    early = dc.read_odds(league.odds()).query("timing == 'early'")
    for odds in (None, early):
        with pytest.raises(dc.BayesDCError, match="needs closing"):
            dc.tune(league.matches, odds=odds, target="closing")
