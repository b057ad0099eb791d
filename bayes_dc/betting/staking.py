"""Sizing bets that are open at the same time, as shares of one bankroll."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.errors import BayesDCError

KELLY_FRACTION = 0.25
MAX_STAKE = 0.02
MAX_TOTAL = 0.1
LEAST_EDGE = 0.005  # smaller ones were worth nothing at the close
OPEN_BEFORE = pd.Timedelta(days=3)  # a weekend's early prices are all taken on Friday, for matches up to Monday


@dataclass(frozen=True)
class Staking:
    """The share of the Kelly stake to risk, and the caps on one bet and on all that are open together."""

    kelly_fraction: float = KELLY_FRACTION
    max_stake: float = MAX_STAKE
    max_total: float = MAX_TOTAL

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_share(name, value)
            object.__setattr__(self, name, float(value))

    def stakes(self, bets: pd.DataFrame, least_return: float = 0.0, at_risk: float = 0.0) -> pd.Series:
        """Stakes on the bets whose `promised` return is above `least_return`. Each model has a bankroll of its own.

        The bets of one `date` are placed together, and no day sees a later one. `at_risk` is the share that other
        open bets already take of the cap.
        """
        stake = pd.Series(0.0, bets.index)
        for _, own in bets[bets["promised"] > max(least_return, 0)].groupby("model"):
            wanted = self._joint_kelly(own)
            allowed = self._share_within_cap(wanted.groupby(own["date"]).sum(), at_risk)
            stake[own.index] = wanted * own["date"].map(allowed)
        return stake

    def _joint_kelly(self, bets: pd.DataFrame) -> pd.Series:
        """Fractional Kelly stakes, capped at `max_stake`. A match gets only the bet that adds most growth.

        For bets on different matches, the joint Kelly stakes are to second order each one's own, divided by one plus
        the sum of `kelly * edge`.
        """
        kelly = kelly_stakes(bets, bets["promised"])
        growth = kelly * bets["promised"]
        kept = is_largest(growth, bets["fixture"])
        joint = kept * kelly / (1 + (kept * growth).groupby(bets["date"]).transform("sum"))
        return (self.kelly_fraction * joint).clip(upper=self.max_stake)

    def _share_within_cap(self, wanted: pd.Series, at_risk: float) -> pd.Series:
        """By day, the factor that scales its `wanted` total of stakes so that the open bets stay within `max_total`.

        A day's share of the cap is its share of what the past week wanted, so that Saturday leaves room for Sunday.
        It never gets more than the open bets have left.
        """
        shares = wanted * (self.max_total / wanted.rolling("7D").sum()).clip(upper=1)
        placed = 0 * wanted
        for day, share in shares.items():
            room = self.max_total - at_risk - placed[day - OPEN_BEFORE :].sum()
            placed[day] = min(share, max(round(room, 12), 0))  # rounded, so that a used cap leaves nothing over
        return placed / wanted


class Bank(NamedTuple):
    """The money to stake from, if stakes are not shares; the amount on open bets; and the fixtures that have one."""

    bankroll: float | None = None
    at_risk: float = 0.0
    fixtures: Collection[int] = ()

    def stakes(self, bets: pd.DataFrame, staking: Staking) -> pd.Series:
        """The stakes on bets that are placed now. Money is rounded down to the penny, so that no cap is passed."""
        shares = staking.stakes(bets[~bets["fixture"].isin(self.fixtures)], at_risk=self.at_risk / (self.bankroll or 1))
        shares = shares.reindex(bets.index, fill_value=0.0)
        return np.floor((100 * self.bankroll * shares).round(6)) / 100 if self.bankroll else shares

    @property
    def style(self) -> str:
        """How to format a stake."""
        return ",.2f" if self.bankroll else ".2%"


def check_share(name: str, value: object) -> None:
    """Refuse what is not a number in (0, 1]."""
    if not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise BayesDCError(f"{name} must be above 0 and at most 1, such as 0.5 for half; got {value!r}.")


def check_bankroll(bankroll: object) -> None:
    """Refuse what is no amount of money."""
    if not isinstance(bankroll, Real) or not 0 < float(bankroll) < np.inf:
        raise BayesDCError(f"bankroll must be an amount above 0; got {bankroll!r}.")


def kelly_stakes(bets: pd.DataFrame, edge: pd.Series) -> pd.Series:
    """Kelly's stake on each bet with an edge: `edge / (net_odds - 1)`, over the share that a push does not return."""
    return edge / (bets["won"] + bets["lost"]) / (bets["net_odds"] - 1)


def is_largest(values: pd.Series, groups: pd.Series) -> pd.Series:
    """Which row is the first to hold its group's largest value."""
    return values.groupby(groups).rank(method="first", ascending=False) == 1


def add_lay_amounts(bets: pd.DataFrame) -> pd.DataFrame:
    """Where there are lays, spell out their `stake`: the `liability`, and the `backers_stake` that it covers."""
    lays = bets["side"] == "lay"
    if not lays.any():
        return bets
    liability = bets["stake"].where(lays)
    return bets.assign(liability=liability, backers_stake=liability / (bets["offered_odds"] - 1))
