"""The betting record of a backtest: what its disagreements promised, and what they paid."""

import numpy as np
import pandas as pd

from bayes_dc.betting import pooling
from bayes_dc.errors import check_choice
from bayes_dc.maths.bands import normal_reach
from bayes_dc.maths.markets import profit, settle
from bayes_dc.maths.pricing import Stakes

BETTING_RULES = ("disagreement", "outside_band", "pooled")
FEWEST_MATCHES = 30  # for an interval; a few losing bets would show no spread at all
SIZE_EDGES = (-np.inf, 0, 0.05, 0.1, 0.2, 0.4, np.inf)
SIZE_NAMES = ("none", "0-5%", "5-10%", "10-20%", "20-40%", "over 40%")


def settle_quotes(quotes: pd.DataFrame, fixtures: pd.DataFrame) -> pd.DataFrame:
    """Add what a stake of 1 on each quote promised and paid, and its value at the closing price."""
    goals = fixtures[["home_goals", "away_goals"]].to_numpy(int)[quotes["fixture"]].T
    lines, odds, result = quotes["line"].to_numpy(float), quotes["odds"].to_numpy(), np.zeros(len(quotes))
    for (market, selection), rows in quotes.groupby(["market", "selection"]).indices.items():
        result[rows] = settle(market, selection, lines[rows], *goals[:, rows])
    stakes = Stakes(quotes["won"].to_numpy(), quotes["lost"].to_numpy())
    fair_at_close = quotes["market_probability"].where(quotes["timing"] == "closing")
    same_bet = [quotes[name] for name in ("fixture", "market", "selection", "line")]
    closing = fair_at_close.groupby(same_bet, dropna=False).transform("first")
    return quotes.assign(
        expected_return=stakes.expected_return(odds),
        result=result,
        profit=profit(result, odds),
        closing_line_value=(closing * odds - 1) * (stakes.won + stakes.lost),
    )


def place_bets(quotes: pd.DataFrame, rule: str, least_return: float, timing: str | None) -> pd.DataFrame:
    """The quotes that a rule backs, with the `stake` on each and the return that it `promised`."""
    check_choice("betting rule", rule, BETTING_RULES)
    timings = sorted(quotes["timing"].unique(), reverse=True)
    check_choice("timing", timing or timings[0], timings)
    quotes = quotes[quotes["timing"] == (timing or timings[0])]
    if rule == "pooled":
        bets = pooling.pool(quotes, pooling.weights_so_far(quotes), pooling.KELLY_FRACTION, ["model", "fixture"])
        bets["promised"] = bets["pooled_return"]
    else:
        backed = rule == "disagreement" or quotes["lower"] * quotes["odds"] > 1
        bets = quotes.assign(stake=1.0 * backed, promised=quotes["expected_return"])
    return bets[(bets["stake"] > 0) & (bets["promised"] > least_return)].sort_values(
        "date", kind="stable", ignore_index=True
    )


def summarise(bets: pd.DataFrame, ci_prob: float) -> dict[str, float]:
    """The yield of some bets, as promised and as realised, with closing-line value and the worst drawdown."""
    stake, staked = bets["stake"], bets["stake"].sum() or np.nan
    gain = stake * bets["profit"]
    realised = gain.sum() / staked
    # Bets on one match share their luck, so the error is taken over matches.
    luck = (gain - realised * stake).groupby(bets["fixture"]).sum()
    reach = normal_reach(ci_prob) * luck.std() * np.sqrt(len(luck)) / staked if len(luck) >= FEWEST_MATCHES else np.nan
    balance = np.append(0, gain.groupby(bets["date"]).sum().cumsum())
    valued = stake[bets["closing_line_value"].notna()].sum() or np.nan
    return {
        "bets": len(bets),
        "promised": (stake * bets["promised"]).sum() / staked,
        "realised": realised,
        "lower": realised - reach,
        "upper": realised + reach,
        "closing_line_value": (stake * bets["closing_line_value"]).sum() / valued,
        "staked": stake.sum(),
        "profit": gain.sum(),
        "drawdown": (np.maximum.accumulate(balance) - balance).max(),
    }


def size_of(expected_return: pd.Series) -> pd.Series:
    """The class of a disagreement, by the return that it promises."""
    return pd.cut(expected_return, SIZE_EDGES, labels=SIZE_NAMES)


def disagreements(quotes: pd.DataFrame, ci_prob: float) -> pd.DataFrame:
    """The record of level stakes, for each model, timing, market and size of disagreement."""
    keys = ["model", "timing", "market", "size"]
    bets = quotes.assign(stake=1.0, promised=quotes["expected_return"], size=size_of(quotes["expected_return"]))
    rows = [dict(zip(keys, key, strict=True)) | summarise(group, ci_prob) for key, group in bets.groupby(keys)]
    return pd.DataFrame(rows, columns=[*keys, "bets", "promised", "realised", "lower", "upper", "closing_line_value"])
