"""Who takes part in some matches."""

from collections.abc import Collection

import pandas as pd

from bayes_dc.data.columns import TEAMS


def teams_in(matches: pd.DataFrame) -> list[str]:
    """The teams of these matches, in order of name."""
    return sorted({*matches["home_team"].unique(), *matches["away_team"].unique()})


def appearances(matches: pd.DataFrame) -> pd.Series:
    """How many of these matches each team has."""
    return pd.concat([matches[side] for side in TEAMS]).value_counts()


def both_among(matches: pd.DataFrame, teams: Collection[str]) -> pd.Series:
    """Which matches are between two of these teams."""
    return matches["home_team"].isin(teams) & matches["away_team"].isin(teams)


def either_among(matches: pd.DataFrame, teams: Collection[str]) -> pd.Series:
    """Which matches have at least one of these teams."""
    return matches["home_team"].isin(teams) | matches["away_team"].isin(teams)


def regulars(matches: pd.DataFrame) -> list[str]:
    """The teams of a season, without any that stray in for a few matches, as in a relegation play-off."""
    counts = appearances(matches)
    return sorted(counts.index[counts >= min(7, counts.median() / 4)])
