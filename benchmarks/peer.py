"""The same jobs in penaltyblog, with its defaults. Run as a script, it makes one Bayesian fit of a CSV file."""

import contextlib
import io
import sys

import numpy as np
import pandas as pd
from penaltyblog import models

from benchmarks.timing import timed


def _model(kind, matches, as_of=None):
    age = ((as_of or matches["date"].max()) - matches["date"]).dt.days.to_numpy()
    goals = (matches[name].to_numpy(int, copy=True) for name in ("home_goals", "away_goals"))
    model = kind(*goals, matches["home_team"].to_numpy(), matches["away_team"].to_numpy(), np.exp(-0.0019 * age))
    model.fit()
    return model


def maximum_likelihood(matches):
    return timed(lambda: _model(models.DixonColesGoalModel, matches), 10)._replace(result=None)


def backtest(matches, start):
    """Refit before each match day. It cannot price a team without results, so those matches are skipped."""

    def walk():
        for day, fixtures in matches[matches["date"] >= start].groupby("date"):
            model = _model(models.DixonColesGoalModel, matches[matches["date"] < day], day)
            for match in fixtures.itertuples():
                if match.home_team in model.teams and match.away_team in model.teams:
                    model.predict(match.home_team, match.away_team)

    return timed(walk, 2)


def hierarchical(matches):
    """The fit with its smallest ESS by its own diagnostics, and one prediction with its number of draws."""
    fit = timed(lambda: _model(models.HierarchicalBayesianGoalModel, matches), 1)
    model, match = fit.result, matches.iloc[-1]
    predict = timed(lambda: model.predict(match["home_team"], match["away_team"]), 1)
    with contextlib.redirect_stdout(io.StringIO()):
        ess = model.get_diagnostics()["ess"].min()
    return fit._replace(result=ess), predict._replace(result=len(model.trace))


if __name__ == "__main__":
    _model(models.HierarchicalBayesianGoalModel, pd.read_csv(sys.argv[1], parse_dates=["date"]))
