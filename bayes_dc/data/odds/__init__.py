"""Bookmakers' prices, as one tidy table, and the bets that were taken.

`reader` takes each sheet through `shapes`, which finds its prices, and ends with the checks in `problems`. `taken`
reads a ledger of bets. `bets`, `notation` and `other_columns` read the cells for both.
"""

from bayes_dc.data.odds.reader import as_odds, read_odds

__all__ = ["as_odds", "read_odds"]
