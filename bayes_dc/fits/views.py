"""The tables in which a fit is shown."""

import pandas as pd

from bayes_dc.display import CellTable, Columns, banded, figures, plain_table


def ratings(teams: pd.DataFrame, leagues: pd.DataFrame) -> list[CellTable]:
    """From `Fit.ratings` and `Fit.leagues`."""
    by_team: Columns = {
        "Team": teams["team"],
        "League": figures(teams["league"]) if "league" in teams else [],
        **{name.capitalize(): banded(teams, name, "+z.2f") for name in ("strength", "attack", "defence")},
        "Current": [] if teams["current"].all() else teams["current"].map({True: "yes", False: "no"}),
        "Matches": figures(teams["matches"], ","),
        "Last played": figures(teams["last_played"], "%Y-%m-%d"),
    }
    by_league: Columns = {
        "League": leagues["league"],
        "Strength": banded(leagues, "strength", "+z.2f"),
        "Teams": figures(leagues["teams"]),
    }
    caption = (
        "In log goals above the average of today's league, strongest first and former teams last. "
        "Higher is better in all three, and strength is the mean of the other two."
    )
    return [
        CellTable.of("Every team", caption, by_team),
        CellTable.of("The mean strength of each league's or region's teams", "", by_league),
    ]


def effects(table: pd.DataFrame) -> CellTable:
    """From `Fit.effects`."""
    caption = "In log goals, except for rho. Negative rho makes 0-0 and 1-1 likelier."
    columns: Columns = {"Term": table["term"], "Estimate": banded(table, "mean", "+.3f", prefix="")}
    return CellTable.of("Other parameters", caption, columns)


def results_used(matches: pd.DataFrame) -> CellTable:
    """From `Fit.matches`, with `Fit.weights` as their `weight`."""
    competition = matches.get("competition", pd.Series("All matches", matches.index, name="competition"))
    used = matches.groupby(competition.astype("str").fillna("Not stated")).agg(
        first=("date", "min"), last=("date", "max"), results=("date", "size"), weight=("weight", "sum")
    )
    caption = "The weight is what the results count for after time decay."
    return plain_table(used.sort_values("weight", ascending=False).reset_index(), "Results used", caption, ",.1f")
