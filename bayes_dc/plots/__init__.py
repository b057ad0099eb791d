"""Plots, as `dc.plots.<name>`. Each returns its Matplotlib figure, and takes a `width` in inches."""

from bayes_dc.plots.backtests import bankroll, calibration, profit
from bayes_dc.plots.brackets import bracket
from bayes_dc.plots.checks import predictive, prior_posterior, traces
from bayes_dc.plots.match_course import in_play
from bayes_dc.plots.matches import comparison, prices, score_grid
from bayes_dc.plots.simulations import chances, chances_over_time, importance, positions
from bayes_dc.plots.style import canvas
from bayes_dc.plots.teams import attack_defence, ratings, ratings_over_time

__all__ = [
    "attack_defence",
    "bankroll",
    "bracket",
    "calibration",
    "canvas",
    "chances",
    "chances_over_time",
    "comparison",
    "importance",
    "in_play",
    "positions",
    "predictive",
    "prices",
    "prior_posterior",
    "profit",
    "ratings",
    "ratings_over_time",
    "score_grid",
    "traces",
]
