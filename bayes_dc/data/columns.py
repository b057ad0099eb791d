"""The names of the columns that every table of matches has."""

SIDES = ["home", "away"]
TEAMS = ["home_team", "away_team"]
GOALS = ["home_goals", "away_goals"]
MATCH = ["date", *TEAMS]  # what tells one match from another
DAYS_APART = 1  # sources in different time zones date a match differently
DATE_TYPE = "datetime64[us]"


def other_side(column: str) -> str:
    """The column's name with the teams the other way round: `home_xg` gives `away_xg`, and `date` itself."""
    side, _, rest = column.partition("_")
    return {"home": f"away_{rest}", "away": f"home_{rest}"}.get(side, column) if rest else column
