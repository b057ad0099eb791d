"""Opening a backtest of format 1, which saved no settings and only the reference's prices.

Release 0.2.0 could save one again in format 2. Its quotes are then complete, and it still has no settings.
"""

import pandas as pd

from bayes_dc.backtesting.prices import PRICE
from bayes_dc.betting import anchoring
from bayes_dc.betting.offers import BEST_OFFERS, add_best_offers
from bayes_dc.betting.settings import BettingSettings, PlainModel
from bayes_dc.betting.staking import KELLY_FRACTION, is_largest, kelly_stakes
from bayes_dc.betting.support import UNKNOWN_METHOD
from bayes_dc.bookmakers import books, sharpness

type Tables = dict[str, pd.DataFrame]


class Format1Settings(BettingSettings):
    """The way in which format 1 bet, so that its three rules keep the record that they were saved with."""

    caveats = ("Format 1 saved no other bookmaker's prices, so the market's own are the only offers.",)

    def bettable(self, quotes: pd.DataFrame) -> pd.DataFrame:
        """All of them, as it knew nothing of mistyped prices."""
        return quotes

    def pooled_stakes(self, bets: pd.DataFrame, least_return: float) -> pd.Series:
        """A share of each match's largest Kelly stake, with no cap."""
        kelly = kelly_stakes(bets, bets["promised"])
        return KELLY_FRACTION * kelly.where(is_largest(kelly, bets.groupby(["model", "fixture"]).ngroup()), 0)

    def to_dict(self) -> None:
        """Nothing, so that a file that is saved again opens in the same way."""


def migrate(tables: Tables, ci_prob: float) -> tuple[Tables, BettingSettings]:
    """The tables and settings of a backtest, from those that were saved. Of each model, only the evidence is known."""
    evidence = tables["predictions"].groupby("model")["evidence"].first()
    models: dict[str, PlainModel] = {name: {"evidence": kinds.split(",")} for name, kinds in evidence.items()}
    tables, quotes = {"bookmakers": sharpness.no_record()} | tables, tables["quotes"]
    if not quotes.empty and "edge" not in quotes:  # the reference's own prices are the only offers
        screened = books.screen(quotes[PRICE].drop_duplicates().assign(side="back"), books.Choice())
        offers = add_best_offers(screened, screened, BettingSettings())
        quotes = quotes.merge(offers[[*PRICE, "doubtful", *BEST_OFFERS]], how="left", on=PRICE)
        quotes["closing_probability"] = (quotes["closing_line_value"] / quotes["closing_exposure"] + 1) / quotes["odds"]
        tables["quotes"] = anchoring.anchor_record(quotes, ci_prob)
    return tables, Format1Settings(margin_method=UNKNOWN_METHOD, models=models)
