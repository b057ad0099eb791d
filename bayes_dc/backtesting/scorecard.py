"""Scoring models and the market match by match, so that they can be compared in pairs."""

import numpy as np
import pandas as pd

from bayes_dc.data.columns import GOALS
from bayes_dc.maths.bands import normal_reach
from bayes_dc.maths.scoring_rules import RULES, mean_and_error, outcome_1x2

PROBABILITIES = {"1x2": ["p_home", "p_draw", "p_away"], "total": ["p_over", "p_under"]}
LINE = 2.5


def match_scores(predictions: pd.DataFrame, quotes: pd.DataFrame) -> pd.DataFrame:
    """A row of scores for each market, forecaster and match."""
    ours = predictions.assign(forecaster=predictions["model"], p_under=1 - predictions["p_over"])
    forecasts = pd.concat([ours, _market_forecasts(quotes).merge(ours[["fixture", *GOALS]].drop_duplicates())])
    parts = []
    for market, columns in PROBABILITIES.items():
        priced = forecasts.dropna(subset=columns)  # a selection of the quotes may hold part of a book
        home, away = priced[GOALS].to_numpy(int).T
        outcome = outcome_1x2(home, away) if market == "1x2" else (home + away < LINE).astype(int)
        scores = {name: rule(outcome, priced[columns].to_numpy(float)) for name, rule in RULES.items()}
        parts.append(priced.assign(market=market, **scores))
    parts.append(ours.assign(market="correct_score", **{name: ours[f"exact_score_{name}"] for name in RULES}))
    return pd.concat(parts, ignore_index=True)[["market", "forecaster", "fixture", *RULES]]


def _market_forecasts(quotes: pd.DataFrame) -> pd.DataFrame:
    """The reference's fair probabilities under a prediction's headers, with a row for each timing and match."""
    main = quotes[(quotes["market"] == "1x2") | ((quotes["market"] == "total") & (quotes["line"] == LINE))]
    main = main.assign(forecaster="market (" + main["timing"] + ")")
    return main.pivot_table("market_probability", ["forecaster", "fixture"], "selection").add_prefix("p_").reset_index()


def paired_differences(scores: pd.DataFrame, models: list[str], against: str, ci_prob: float) -> pd.DataFrame:
    """The mean difference in each score between each model and one other forecaster."""
    is_against = scores["forecaster"] == against
    ours = scores[scores["forecaster"].isin(models) & ~is_against]
    pairs = ours.merge(scores[is_against], on=["market", "fixture"], suffixes=("", "_against"))
    rows = [
        (model, against, market, rule, len(group), *mean_and_error(group[rule] - group[f"{rule}_against"]))
        for (model, market), group in pairs.groupby(["forecaster", "market"], sort=False)
        for rule in RULES
    ]
    table = pd.DataFrame(rows, columns=["model", "against", "market", "score", "matches", "difference", "error"])
    reach = normal_reach(ci_prob) * table["error"].astype(float)
    return table.assign(lower=table["difference"] - reach, upper=table["difference"] + reach)


def calibration(predictions: pd.DataFrame, bins: int, ci_prob: float) -> pd.DataFrame:
    """For each `model`, how often 1X2 outcomes happened, in equal bins of the probability that they were given."""
    outcome = outcome_1x2(*predictions[GOALS].to_numpy(int).T)
    cases = predictions.melt("model", PROBABILITIES["1x2"], value_name="forecast")
    cases["observed"] = np.eye(3)[:, outcome].ravel()
    groups = cases.groupby(["model", (cases["forecast"] * bins).astype(int).clip(upper=bins - 1).rename("bin")])
    found = groups[["forecast", "observed"]].mean().assign(count=groups.size()).droplevel("bin").reset_index()
    # Wilson's interval, which stays sensible in a bin of a few forecasts.
    share, spread = found["observed"], normal_reach(ci_prob) ** 2 / found["count"]
    centre, reach = share + spread / 2, np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    return found.assign(lower=(centre - reach) / (1 + spread), upper=(centre + reach) / (1 + spread))
