"""The betting record of a backtest: what its bets promised, and what they paid."""

from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.betting import anchoring, pooling
from bayes_dc.betting.outcomes import settle_at
from bayes_dc.betting.settings import BettingSettings
from bayes_dc.betting.staking import LEAST_EDGE, add_lay_amounts
from bayes_dc.errors import BayesDCError, check_choice, listing
from bayes_dc.maths.bands import normal_reach

BETTING_RULES = ("disagreement", "outside_band", "pooled", "anchored")
BANKROLL_RULES = ("pooled", "anchored")  # the others stake 1 on each bet
FIGURES = [
    "bets",
    "promised",
    "realised",
    "lower",
    "upper",
    "closing_line_value",
    "staked",
    "profit",
    "drawdown",
    "closing_lower",
    "closing_upper",
]
BY_SIZE = ["model", "timing", "market", "size"]
FEWEST_MATCHES = 30  # for an interval; a few losing bets would show no spread at all
FEW_ABSENT = 0.05  # of a record's bets
NAMES_APART = " | "
SIZE_EDGES = (-np.inf, 0, 0.05, 0.1, 0.2, 0.4, np.inf)
SIZE_NAMES = ("none", "0-5%", "5-10%", "10-20%", "20-40%", "over 40%")
UNSEEN = "A backtest cannot show stake limits, closed accounts, or prices that were gone before a bet could be placed."


def settle_quotes(quotes: pd.DataFrame) -> pd.DataFrame:
    """Add what a stake of 1 at the reference's own price promised and paid, and its value at the close."""
    odds = quotes["odds"]
    return settle_at(quotes.assign(expected_return=quotes["won"] * (odds - 1) - quotes["lost"]), odds)


def place_bets(
    quotes: pd.DataFrame, rule: str, least_return: float, timing: str | None, settings: BettingSettings
) -> pd.DataFrame:
    """The quotes that a rule backs, with the `stake` on each and the return that it `promised`."""
    check_choice("betting rule", rule, BETTING_RULES)
    if not isinstance(least_return, Real):
        raise BayesDCError(f"least_return must be a number, such as 0.02 for 2%; got {least_return!r}.")
    quotes = settings.bettable(quotes)
    timings = quotes["timing"]
    if timing is not None:
        check_choice("timing", timing, timings.unique())
    quotes = quotes[timings == (timing or timings.max())]  # "early" sorts after "closing"
    if rule == "anchored":
        # As for the other rules, `bookmaker`, `odds` and the returns are those of the price that was taken.
        bets = anchoring.settle_offers(quotes[quotes["edge"] >= LEAST_EDGE])
        bets = bets.assign(
            reference=bets["bookmaker"],
            bookmaker=bets["offered_by"],
            odds=bets["offered_odds"],
            commission=settings.commission_of(bets["offered_by"]).fillna(0),
            promised=bets["edge"],
        )
        bets = add_lay_amounts(bets.assign(stake=settings.staking.stakes(bets, least_return)))
    else:
        bets = quotes[~quotes["derived"]].drop(columns=anchoring.COLUMNS)  # the reference takes no derived bet
        if rule == "outside_band":
            bets = bets[bets["lower"] * bets["odds"] > 1]
        if rule == "pooled":
            bets = pooling.pool_on_results(bets).query("weight > 0 and pooled_return > 0")
            bets = bets.assign(stake=0.0, promised=bets["pooled_return"])
            bets["stake"] = settings.pooled_stakes(bets.assign(net_odds=bets["odds"]), least_return)
        else:
            bets = bets.assign(stake=1.0, promised=bets["expected_return"])
    placed = bets[(bets["stake"] > 0) & (bets["promised"] > least_return)]
    if settings.reference:  # for `settle`, which then values them at the same closing prices
        placed["closing_reference"] = NAMES_APART.join(settings.reference)
    return placed.drop(columns="doubtful").sort_values("date", kind="stable", ignore_index=True)


def _yield(bets: pd.DataFrame, column: str, ci_prob: float) -> tuple[float, float, float]:
    """The mean of a return, weighted by stake, over the bets that have it, and the ends of its interval."""
    columns = np.array([bets[column], bets["stake"], bets["fixture"]], float)
    returns, stake, fixture = columns[:, ~np.isnan(columns[0])]
    staked = stake.sum() or np.nan
    mean = stake @ returns / staked
    # Bets on one match share their luck, so the standard error is clustered by match.
    luck = np.bincount(pd.factorize(fixture)[0], stake * (returns - mean))
    error = np.sqrt(len(luck) * luck.var(ddof=1)) / staked if len(luck) >= FEWEST_MATCHES else np.nan
    reach = normal_reach(ci_prob) * error
    return mean, mean - reach, mean + reach


def summarise(bets: pd.DataFrame, ci_prob: float) -> list[float]:
    """The `FIGURES` of some bets: their yield as promised and as realised, its interval, and so on."""
    promised, *_ = _yield(bets, "promised", ci_prob)
    value, *interval = _yield(bets, "closing_line_value", ci_prob)
    gain = bets["stake"] * bets["profit"]
    balance = gain.groupby(bets["date"]).sum().cumsum()
    drawdown = max(balance.cummax().clip(0) - balance, default=0.0)
    realised = _yield(bets, "profit", ci_prob)
    return [len(bets), promised, *realised, value, bets["stake"].sum(), gain.sum(), drawdown, *interval]


def summarise_by(bets: pd.DataFrame, keys: list[str], ci_prob: float) -> list[list[Any]]:
    """The keys and `FIGURES` of each group of bets, or with no keys of all of them."""
    return [[*key, *summarise(group, ci_prob)] for key, group in (bets.groupby(keys) if keys else [((), bets)])]


def derived_closes(bets: pd.DataFrame) -> list[str]:
    """A note on the bets whose closing-line value is not from a market that the reference closed."""
    if count := bets["closing_line_value"][bets["closing_derived"].eq(True)].count():
        return [
            f"{count:,} bets are on markets that the reference did not close, so their value at the close is derived "
            "from its grid. For bets that were chosen by that grid, this overstates it."
        ]
    return []


def tally(names: pd.Series) -> str:
    """The commonest names, each with its count: "Bet365 (1,200), Bwin (80)"."""
    return listing([f"{name} ({count:,})" for name, count in names.value_counts().items()], 4)


def absent_bookmakers(bets: pd.DataFrame, present: Collection[str], where: str) -> list[str]:
    """A note on the bets that were at a bookmaker who is not `present`, if there are enough to matter."""
    gone = bets["bookmaker"][~bets["bookmaker"].isin(present)]
    if len(gone) <= FEW_ABSENT * len(bets):
        return []
    return [
        f"{len(gone):,} of the record's {len(bets):,} bets were at bookmakers with no price {where}: {tally(gone)}."
    ]


def size_of(expected_return: pd.Series) -> pd.Series:
    """The class of a disagreement, by the return that it promises."""
    return pd.cut(expected_return, SIZE_EDGES, labels=SIZE_NAMES)


def disagreements(quotes: pd.DataFrame, ci_prob: float) -> pd.DataFrame:
    """The record of level stakes, for each model, timing, market and size of disagreement."""
    promised = quotes["expected_return"]
    bets = quotes.assign(stake=1.0, promised=promised, size=size_of(promised))[~quotes["derived"]]
    return pd.DataFrame(summarise_by(bets, BY_SIZE, ci_prob), columns=[*BY_SIZE, *FIGURES]).loc[
        :, :"closing_line_value"
    ]
