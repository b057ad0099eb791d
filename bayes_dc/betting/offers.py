"""The reference's fair price of each bet, quoted or derived, and the best price on offer for it, to back and to lay.

*Net odds* are what a win returns, after commission, for each 1 at risk. A lay is a bet against the selection that
risks its liability, so laying at 5 is backing the other outcomes at net odds of 1.25.
"""

import numpy as np
import pandas as pd

from bayes_dc.betting.derived import MOMENT, derive
from bayes_dc.betting.settings import BettingSettings
from bayes_dc.bookmakers import books
from bayes_dc.bookmakers.fair_prices import AGGREGATES
from bayes_dc.bookmakers.mistakes import flag_mistakes
from bayes_dc.data.odds.problems import number_groups

SIDES = ("back", "lay")
OFFER = ["offered_by", "offered_odds", "side", "net_odds"]
BEST_OFFERS = [f"{side}_{name}" for side in SIDES for name in OFFER]


def _takes_bets(prices: pd.DataFrame, settings: BettingSettings) -> pd.Series:
    return prices["bookmaker"].isin(settings.offered) if settings.offered else ~prices["bookmaker"].isin(AGGREGATES)


def on_offer(screened: pd.DataFrame, settings: BettingSettings) -> pd.DataFrame:
    """The screened prices that could be taken."""
    return screened[_takes_bets(screened, settings) & ~screened["doubtful"]]


def _has_1x2(prices: pd.DataFrame) -> pd.DataFrame:
    return prices[(prices["market"] == "1x2") & prices["market_probability"].notna()]


def choose_reference(
    screened: pd.DataFrame, settings: BettingSettings, timing: str | None, record: pd.DataFrame
) -> pd.DataFrame:
    """The reference's prices among screened ones. The bookmakers' track `record` chooses one that is not named.

    A match's reference is whoever is chosen for its 1X2. Another stands in on a market that it lacks only if that one
    takes none of the bets. Unless it is named, it does so only for the total, which a grid cannot do without.
    """
    screened = screened.assign(moment=number_groups(screened, *MOMENT))
    results = books.pick(_has_1x2(screened), settings.choice(), record)
    leader = screened["moment"].map(results.groupby("moment")["bookmaker"].first())
    may_stand_in = ~_takes_bets(screened, settings) & ((screened["market"] == "total") | bool(settings.reference))
    eligible = leader.isna() | (screened["bookmaker"] == leader) | may_stand_in
    return books.pick(screened[eligible], settings.choice(timing), record)


def add_derived(
    reference: pd.DataFrame, screened: pd.DataFrame, settings: BettingSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The reference's rows, with a `derived` one for each other bet on offer; and the screened prices.

    Among those, an offer that is far from its derived price is now flagged as mistyped.
    """
    reference, offers = reference.assign(derived=False, without_total=False), on_offer(screened, settings)
    offers = offers[~offers["bet"].isin(reference.loc[reference["market_probability"].notna(), "bet"])]
    leaders = _has_1x2(reference).drop_duplicates(MOMENT)[[*MOMENT, "bookmaker"]]
    wanted = offers.drop_duplicates("bet").drop(columns="bookmaker").merge(leaders)
    if wanted.empty:
        return reference, screened
    rows = wanted.assign(**derive(reference, wanted), odds=np.nan, side="back", derived=True)
    rows = rows.dropna(subset="market_probability").drop(columns=["exposure", "problem"])

    # A lone offer has no other book to show that it is mistyped, so the grid does.
    checked = flag_mistakes(offers, expected=offers["bet"].map(rows.set_index("bet")["market_probability"]).to_numpy())
    screened = screened.copy()
    screened.update(checked[["problem", "doubtful"]])
    return pd.concat([reference[~reference["bet"].isin(rows["bet"])], rows], ignore_index=True), screened


def net_odds(odds: pd.Series, side: pd.Series, commission: pd.Series) -> pd.Series:
    """What a win returns for each 1 at risk. A missing commission is 0."""
    winnings = (odds - 1).mask(side == "lay", 1 / (odds - 1))
    return 1 + (1 - commission.fillna(0)) * winnings


def add_best_offers(reference: pd.DataFrame, screened: pd.DataFrame, settings: BettingSettings) -> pd.DataFrame:
    """Add `BEST_OFFERS` to the reference's rows, from the screened prices on the same bet at the same timing."""
    offers = on_offer(screened[["bet", "bookmaker", "side", "odds", "doubtful"]], settings)
    offers["net_odds"] = net_odds(offers["odds"], offers["side"], settings.commission_of(offers["bookmaker"]))
    offers = offers.rename(columns={"bookmaker": "offered_by", "odds": "offered_odds"})
    for side in SIDES:
        these = offers[offers["side"] == side]
        best = these.loc[these.groupby("bet")["net_odds"].idxmax()].set_index("bet")
        reference = reference.join(best[OFFER].add_prefix(f"{side}_"), on="bet")
    return reference
