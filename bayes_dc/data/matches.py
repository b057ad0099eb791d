"""Results and fixtures, as one validated table."""

import pandas as pd

from bayes_dc.errors import DataError
from bayes_dc.files import PathLike

type Source = PathLike | pd.DataFrame

HEADERS = {
    "Date": "date",
    "Div": "competition",
    "tournament": "competition",
    "HomeTeam": "home_team",
    "AwayTeam": "away_team",
    "FTHG": "home_goals",
    "FTAG": "away_goals",
    "home_score": "home_goals",
    "away_score": "away_goals",
    "HS": "home_shots",
    "AS": "away_shots",
    "HST": "home_shots_on_target",
    "AST": "away_shots_on_target",
    "HxG": "home_xg",
    "AxG": "away_xg",
}


def read_matches(*sources: Source) -> pd.DataFrame:
    """Read results and fixtures. Unplayed rows have missing goals."""
    return pd.concat([as_matches(source) for source in sources], ignore_index=True)


def as_matches(source: Source) -> pd.DataFrame:
    """A table of matches. One that is already valid comes back quickly."""
    table = as_fixtures(source)
    if table["date"].isna().any() or "home_goals" not in table:
        raise DataError("Matches need a date and goals.")
    return table


def as_fixtures(source: Source) -> pd.DataFrame:
    """A table to price, row for row. Only the two teams are needed."""
    if isinstance(source, pd.DataFrame):
        table = source
    else:
        table = pd.read_csv(source, index_col=False, encoding_errors="replace")
        if "Div" in table:
            table = table.dropna(subset="HomeTeam").filter(list(HEADERS))
            table["Date"] = pd.to_datetime(table["Date"], dayfirst=True, format="mixed")
        table = table.rename(columns=HEADERS)
        table["date"] = pd.to_datetime(table["date"])
    defaults = {"date": pd.NaT, "neutral": False}
    return table.assign(**{name: value for name, value in defaults.items() if name not in table})
