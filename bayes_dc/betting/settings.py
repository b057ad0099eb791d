"""The betting keywords of `compare`, `card` and `backtest`, as one object."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from numbers import Real
from typing import Any, ClassVar, Self

import pandas as pd

from bayes_dc.betting.staking import Staking
from bayes_dc.bookmakers.books import Choice, Names, spell_bookmakers
from bayes_dc.data.odds.taken import MOST_COMMISSION
from bayes_dc.errors import BayesDCError, check_choice, listing
from bayes_dc.maths.margins import DEFAULT_METHOD, METHODS

type Commission = Mapping[str, float] | None
type PlainModel = dict[str, Any] | None

_EXCHANGE = "(?i)exchange|smarkets|matchbook|betdaq|^betfair$"
_EXAMPLE = "such as {'Betfair Exchange': 0.02} for 2% of winnings"


@dataclass(frozen=True)
class BettingSettings:
    """Whose prices are taken as the truth, who takes the bets, what they charge, and how much is staked.

    With no `reference`, the sharpest is chosen. With none `offered`, every real bookmaker is. A backtest adds its
    `models`, each as plain values, or None if its fits had no `Model`.
    """

    reference: tuple[str, ...] = ()
    offered: tuple[str, ...] = ()
    commission: dict[str, float] = field(default_factory=dict)
    margin_method: str = DEFAULT_METHOD
    staking: Staking = field(default_factory=Staking)
    models: dict[str, PlainModel] = field(default_factory=dict)
    caveats: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def of(
        cls,
        odds: pd.DataFrame,
        bookmaker: Names = None,
        reference: Names = None,
        offered: Names = None,
        commission: Commission = None,
        margin_method: str = DEFAULT_METHOD,
        *stakes: float,
    ) -> Self:
        """Check what a caller gave against the odds. `bookmaker` stands in for both `reference` and `offered`."""
        check_choice("margin method", margin_method, METHODS)
        if not isinstance(commission, Mapping | None):
            raise BayesDCError(f"commission must give a rate for each bookmaker, {_EXAMPLE}; got {commission!r}.")
        rates: dict[str, float] = {}
        for name, rate in (commission or {}).items():
            if not isinstance(rate, Real) or not 0 <= float(rate) < MOST_COMMISSION:
                raise BayesDCError(
                    f"A commission lies from 0 to {MOST_COMMISSION}, {_EXAMPLE}; got {rate!r} for {name}."
                )
            rates[spell_bookmakers(name, odds, one_is_needed=False)[0]] = float(rate)
        both = spell_bookmakers(bookmaker, odds)
        reference, offered = spell_bookmakers(reference, odds) or both, spell_bookmakers(offered, odds) or both
        return cls(reference, offered, rates, margin_method, Staking(*stakes))

    def choice(self, timing: str | None = None) -> Choice:
        """How to choose the reference."""
        return Choice(self.reference, timing, self.margin_method)

    def commission_of(self, bookmakers: pd.Series) -> pd.Series:
        """The share of winnings that each of these bookmakers keeps. NaN where none was stated."""
        return bookmakers.map(self.commission).astype(float)

    def bettable(self, quotes: pd.DataFrame) -> pd.DataFrame:
        """The quotes that may be bet, which are those that do not seem mistyped."""
        return quotes[~quotes["doubtful"]]

    def pooled_stakes(self, bets: pd.DataFrame, least_return: float) -> pd.Series:
        """The stakes of the `pooled` rule, which are sized as the `anchored` rule's are."""
        return self.staking.stakes(bets, least_return)

    def to_dict(self) -> dict[str, Any] | None:
        """The settings as a file holds them."""
        terms = asdict(self)
        return {"models": terms.pop("models"), "staking": terms.pop("staking"), "terms": terms}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """The settings that `to_dict` describes."""
        names = {name: tuple(saved["terms"][name]) for name in ("reference", "offered")}
        return cls(**saved["terms"] | names, staking=Staking(**saved["staking"]), models=saved["models"])


def is_at_exchange(bets: pd.DataFrame, column: str) -> pd.Series:
    """Which bets seem to be at an exchange. `column` says who takes each."""
    return bets[column].str.contains(_EXCHANGE) | (bets["side"] == "lay")


def uncharged_exchanges(bets: pd.DataFrame, column: str) -> list[str]:
    """A note on the exchanges among some bets that have no `commission`. `column` says who takes each bet."""
    if not (names := list(bets[column][is_at_exchange(bets, column) & bets["commission"].isna()].dropna().unique())):
        return []
    return [
        f"No commission is taken off the prices of {listing(names)}. "
        f'State it, even if it is 0: commission={{{names[0]!r}: 0.02}} (--commission "{names[0]}=0.02").'
    ]
