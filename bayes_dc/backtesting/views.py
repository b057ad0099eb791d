"""The tables in which a backtest is shown."""

from typing import Any

import pandas as pd

from bayes_dc.betting import views
from bayes_dc.betting.record import BANKROLL_RULES
from bayes_dc.display import CellTable, Columns, banded, figures, plain_table

LAST_YEAR = ", last year"  # after the name of a rule
RULE_NAMES = {
    "disagreement": "every price that the model liked",
    "outside_band": "every price beyond the whole band",
    "pooled": "the stakes of the pooled rule",
    "anchored": "the best offers",
}


def scores(means: pd.DataFrame, differences: pd.DataFrame) -> list[CellTable]:
    """From `Backtest.scores`, and `Backtest.differences` from the first model, which is empty if that is alone."""
    pairs = differences[differences["score"] != "brier"]
    columns: Columns = {name: pairs[name] for name in ("model", "against", "market", "score")}
    columns["difference"] = banded(pairs, "difference", "+.5f", prefix="")
    return [
        plain_table(means, "Scores", "Lower scores are better. Compare only rows that cover the same matches.", ".4f"),
        CellTable.of("Paired differences", "Negative is better.", columns),
    ]


def coverage(table: pd.DataFrame) -> CellTable:
    """From `Backtest.coverage`, at closing prices if there are any."""
    table = table[(table["timing"] == table["timing"].min()) & (table["market"] != "asian_handicap")]
    return plain_table(table, "How often the band held the market's probability", style=".1%")


def record(betting: pd.DataFrame, by: str = "rule") -> CellTable:
    """From `Backtest.betting`: of every rule, or of the anchored rule split `by` something."""
    labels: Columns = {
        by.capitalize(): figures(betting[by]),
        "Model": betting["model"] if betting["model"].nunique() > 1 else [],
    }
    rule, drawdown = betting["rule"].str.removesuffix(LAST_YEAR), betting["drawdown"]
    further: Columns = {
        "Drawdown": figures(drawdown, ".1%").where(rule.isin(BANKROLL_RULES), figures(drawdown, ".1f") + " stakes")
    }
    if by != "rule":
        return views.record(f"Anchored, by {by}", labels, betting, further)
    further["Bets on"] = rule.map(RULE_NAMES)
    caption = "Profit as a share of what was staked. Stakes are 1, or shares of a bankroll if pooled or anchored."
    return views.record("Betting record", labels, betting, further, caption)


def in_words(totals: Any) -> str:
    """A row of `Backtest.betting`, as a clause."""
    if not totals.bets:
        return "no bet"
    words = f"{totals.bets:,} bets, which promised {totals.promised:+.1%}"
    if pd.notna(totals.closing_line_value):
        words += f", were worth {totals.closing_line_value:+.1%} at the close"
    return f"{words} and returned {totals.realised:+.1%}"
