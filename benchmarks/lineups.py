"""What line-ups gain, alone and with motivation, in the three leagues that have them.

    uv run python -m benchmarks.lineups [prior] [shots] [everything]

Each league is refitted before each match day. The covariate and its prior were chosen on seasons up to 2021/22;
"later" is the rest.
"""

import sys
import warnings
from functools import cache

import numpy as np
import pandas as pd

import bayes_dc as dc
from bayes_dc.data.columns import GOALS, MATCH
from bayes_dc.maths import scoring_rules
from benchmarks.accuracy import CLUBS_LATER, baseline_rps, club_data
from benchmarks.common import data_folder, show
from benchmarks.shapes import OUTCOMES, closing_prices, distance

LEAGUES = {"E0": "premier-league", "SP1": "la-liga", "D1": "bundesliga"}
LINEUP, RATES = ["home_lineup", "away_lineup"], ["home_rate", "away_rate"]


@cache
def data():
    """The matches with their line-ups' covariate, and those to score: with both line-ups and a closing price."""
    matches, odds = club_data(LEAGUES)
    starters = pd.read_csv(data_folder() / "starters.csv.gz", parse_dates=["date"])
    matches, elevens = dc.with_lineups(matches, starters), starters[["date", "team"]].drop_duplicates()
    scored = matches.merge(closing_prices(LEAGUES))
    for side in ("home_team", "away_team"):
        scored = scored.merge(elevens.rename(columns={"team": side}))
    return matches, scored, odds


@cache
def league_matches(league, motivation):
    matches = data()[0].query("competition == @league")
    return dc.with_motivation(matches, LEAGUES[league]) if motivation else matches


@cache
def forecasts(evidence, covariates=()):
    """The backtest's predictions, row for row with the matches to score."""
    model, scored = dc.Model(evidence=("goals", *evidence), match_covariates=covariates), data()[1]
    parts = [
        dc.backtest(
            league_matches(league, "motivation" in covariates),
            model,
            start=dates.min(),
            end=dates.max(),
            progress=False,
        ).predictions
        for league, dates in scored.groupby("competition")["date"]
    ]
    return scored[MATCH].merge(pd.concat(parts), how="left")


def scores(predictions):
    """Each match's RPS and distance to the close."""
    scored, chances = data()[1], predictions[[f"p_{name}" for name in OUTCOMES]].to_numpy()
    outcome = scoring_rules.outcome_1x2(*scored[GOALS].to_numpy(int).T)
    return scoring_rules.rps(outcome, chances), distance(chances, scored[OUTCOMES])


def parts():
    scored = data()[1]
    later = (scored["date"] >= CLUBS_LATER).to_numpy()
    leagues = {league: (scored["competition"] == league).to_numpy() for league in LEAGUES}
    return {"To 2021/22": ~later, "Later": later, "All": np.ones(len(scored), bool)} | leagues


def prior():
    """What one unit adds to a side's log goal rate and its opponents', beyond a forecast that ignores line-ups."""
    _, scored, odds = data()
    market = dc.Forecast.from_odds(odds, "Pinnacle", "closing").expected_goals()
    closing = scored[MATCH].merge(market, how="left")[RATES].to_numpy()
    rows = parts()["To 2021/22"] & scored[LINEUP].notna().all(axis=1).to_numpy()
    ours, values = forecasts(("shots",))[RATES].to_numpy()[rows].ravel(), scored[LINEUP].to_numpy()[rows]
    columns = np.column_stack([np.ones(values.size), values.ravel(), values[:, ::-1].ravel()])
    table = []
    for name, target in {"Goals": scored[GOALS].to_numpy(float), "The close": closing}.items():
        # One step of Poisson regression from our rates, with errors that go by the spread of what is left.
        information, misses = columns.T * ours @ columns, target[rows].ravel() - ours
        slopes = np.linalg.solve(information, columns.T @ misses)
        errors = np.sqrt(np.diag(np.linalg.inv(information)) * np.mean(misses**2 / ours))
        own, opponents = (f"{slope:+.2f} ± {error:.2f}" for slope, error in zip(slopes[1:], errors[1:], strict=True))
        table.append({"Going by": name, "Own goals": own, "Opponents' goals": opponents})
    show("The effects up to 2021/22", table)


def shots():
    (rps, far), (new_rps, new_far) = (scores(forecasts(("shots",), names)) for names in ((), ("lineup",)))
    table = [
        {
            "Matches": f"{name} ({rows.sum():,})",
            "Distance without": f"{far[rows].mean():.1f}",
            "With": f"{new_far[rows].mean():.1f}",
            "Change": f"{new_far[rows].mean() / far[rows].mean() - 1:+.1%}",
            "Fall in RPS": "{:.4f} ± {:.4f}".format(*scoring_rules.mean_and_error((rps - new_rps)[rows])),
        }
        for name, rows in parts().items()
    ]
    show("Line-ups, on goals and shots", table)


def everything():
    """The share of the gap in RPS from the baseline to the close that is closed, on goals, shots and xG."""
    evidence, scored = ("shots", "xg"), data()[1]
    plain = forecasts(evidence).assign(fixture=range(len(scored)))
    by_league = [baseline_rps(league_matches(name, False), rows, 4) for name, rows in plain.groupby("competition")]
    baseline = pd.concat(by_league).sort_index().to_numpy()
    gap = baseline - scores(scored[OUTCOMES].add_prefix("p_"))[0]
    table = []
    for covariates in ((), ("lineup", "motivation")):
        gain = baseline - scores(forecasts(evidence, covariates))[0]
        table.append({"Covariates": ", ".join(covariates) or "none"})
        for name, rows in parts().items():
            share = gain[rows].mean() / gap[rows].mean()
            error = scoring_rules.mean_and_error((gain - share * gap)[rows])[1] / gap[rows].mean()
            table[-1][name] = f"{share:.1%} ± {error:.1%}"
    show("Gap closed, on goals, shots and xG", table)


if __name__ == "__main__":
    warnings.simplefilter("ignore", dc.BayesDCWarning)
    named = {part.__name__: part for part in (prior, shots, everything)}
    for part in sys.argv[1:] or named:
        named[part]()
