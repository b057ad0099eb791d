"""The tables and notes in which a forecast is shown."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayes_dc.display import CellTable, Columns, banded, figures, match_cells, match_headings
from bayes_dc.model.informed import INFORMED

MARKETS = ("1x2", "total:2.5")
SELECTIONS = {"home": "Home", "draw": "Draw", "away": "Away", "over": "Over 2.5"}
MOST_CHANGES = 10  # fixtures with a note of their own, for each covariate


def by_fixture(
    fixtures: pd.DataFrame, prices: pd.DataFrame, goals: pd.DataFrame, states: Sequence[object]
) -> CellTable:
    """A row for each fixture, from a forecast's `fixtures`, `prices(MARKETS)`, `expected_goals()` and `states`.

    `prices` and `goals` may cover only the first fixtures.
    """
    shown = fixtures[: len(goals)]
    columns: Columns = {
        "Match": match_cells(shown),
        "Neutral": figures(shown["neutral"]) if "neutral" in shown else [],
        "In play": map(str, states),
        **{
            heading: banded(prices[prices["selection"] == selection], "probability", prefix="")
            for selection, heading in SELECTIONS.items()
        },
        "Goals": [f"{row.home_rate:.2f} - {row.away_rate:.2f}" for row in goals.itertuples()],
    }
    caption = "Fair odds are 1 divided by the probability. Goals are those expected. The home team is named first."
    return CellTable.of("Every fixture", caption, columns)._replace(total=len(fixtures))


def by_bet(fixtures: pd.DataFrame, prices: pd.DataFrame, states: Sequence[object], labels: list[str]) -> CellTable:
    """A row for each price, under a heading that says what was assumed of its fixture, which `labels` tell apart."""
    assumed = (fixtures["home_team"] + " at home").mask(fixtures["neutral"], "neutral venue")
    assumed += np.where(fixtures["new_team"], "; new team", "")
    if states:
        assumed += [f"; {state}" for state in states]
    headings = fixtures[labels].assign(heading=match_headings(fixtures) + " (" + assumed + ")").drop_duplicates(labels)
    columns: Columns = {
        "Market": prices["market"],
        "Selection": prices["selection"],
        "Line": figures(prices["line"], "g"),
        "Probability": banded(prices, "probability", prefix=""),
        # A bet that is already lost has no odds.
        "Fair odds": banded(prices.where(prices["probability"] > 0), "fair_odds", ".2f"),
    }
    return CellTable.of("Prices", "", columns, groups=prices[labels].merge(headings, how="left")["heading"])


def change_columns(name: str) -> list[str]:
    """Where a forecast's `fixtures` say what a covariate added to each side's chance of winning, and to the goals."""
    return [f"{name}_change_{figure}" for figure in ("home", "away", "goals")]


def changes(fixtures: pd.DataFrame) -> list[str]:
    """A sentence on each of the fixtures that line-ups or motivation changed most."""
    notes = []
    for name, prior in INFORMED.items():
        known = fixtures.reindex(columns=change_columns(name)).dropna()
        largest = known.loc[known.iloc[:, :2].abs().max(axis=1).nlargest(MOST_CHANGES).index]
        notes += [
            f"{match}. {prior.subject}: home win {100 * home:+z.1f} points, away win {100 * away:+z.1f}, "
            f"expected goals {goals:+z.2f}."
            for match, (home, away, goals) in zip(
                match_headings(fixtures.loc[largest.index]), largest.to_numpy(), strict=True
            )
        ]
        if others := len(known) - len(largest):
            notes.append(f"{prior.subject} changed {others:,} more of these fixtures, each by less.")
    return notes
