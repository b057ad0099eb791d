"""The names of the columns in a table of matches, and what some of them say.

The command line's help imports this, so it loads neither NumPy nor pandas.
"""

import re
from typing import TYPE_CHECKING

from bayes_dc.data.tables.cells import DATE_TYPE as DATE_TYPE

if TYPE_CHECKING:
    import pandas as pd

    from bayes_dc.maths.scores import Bools

SIDES = ["home", "away"]
TEAMS = ["home_team", "away_team"]
GOALS = ["home_goals", "away_goals"]
HALF_TIME_GOALS = ["home_goals_ht", "away_goals_ht"]
GOAL_MINUTES = ["home_goal_minutes", "away_goal_minutes"]
MATCH = ["date", *TEAMS]  # what tells one match from another
FLAGS = ("awarded", "after_extra_time", "cancelled")  # true or false, and absent if no match is so
# What tells apart two teams, competitions or matches that have the same names.
IDENTITY = ("match_id", "home_id", "away_id", "home_country", "away_country", "country", "sex", "age_group")
DAYS_APART = 1  # sources in different time zones date a match differently


def other_side(column: str) -> str:
    """The column's name with the teams the other way round: `home_xg` gives `away_xg`, and `date` itself."""
    if column.startswith("home_"):
        return column.replace("home", "away", 1)
    return re.sub("^away_", "home_", column)


def turn(matches: "pd.DataFrame", rows: "Bools") -> "pd.DataFrame":
    """The table with the two sides of these rows changed over, in every column that has a twin."""
    twins = [name for name in matches if other_side(name) != name and other_side(name) in matches]
    return matches.assign(**{name: matches[name].mask(rows, matches[other_side(name)]) for name in twins})


def marked(matches: "pd.DataFrame", column: str) -> "Bools":
    """A true-or-false column such as `awarded` or `after_extra_time`. A table without it has no such match."""
    import numpy as np

    if column not in matches:
        return np.zeros(len(matches), bool)
    flags = matches[column]
    return flags.to_numpy(copy=True) if flags.dtype == bool else flags.to_numpy(bool, na_value=False)  # which is slow


def has_90_minute_score(matches: "pd.DataFrame") -> "Bools":
    """Which rows can settle a bet or score a forecast: played, not awarded, and with goals that cover 90 minutes."""
    played = matches["home_goals"].notna().to_numpy()
    return played & ~marked(matches, "awarded") & ~marked(matches, "after_extra_time")
