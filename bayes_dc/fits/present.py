"""Which teams are current on a fit's day, and in which league. Ratings are measured from their average."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.data.columns import GOALS, TEAMS
from bayes_dc.data.seasons import label
from bayes_dc.data.seasons.labels import leagues_of_teams
from bayes_dc.data.seasons.teams import regulars, teams_in
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.model.choices import days_between_matches, is_international

STILL_PLAYING = 40  # times the usual gap between a team's matches: about a year for a club, and four for a nation
STILL_ON = pd.Timedelta(days=150)  # before the last result. A league that stopped sooner is no longer followed
YEAR = pd.Timedelta(days=365)


class Present(NamedTuple):
    """The teams as they stand on a fit's day.

    Attributes
    ----------
    teams
        Those that still play.
    league_of
        The league of each club that is in one now.
    average_of
        The teams whose average is the zero of every rating: the clubs of the top division, or where there are several
        or none, all that still play outside lower divisions.
    """

    teams: list[str]
    league_of: dict[str, str]
    average_of: list[str]

    @classmethod
    def of(cls, data: FittedData, rated: list[str]) -> "Present":
        """Those among the `rated` teams, from the results and fixtures alone, so that any model has the same."""
        history, days_between = data.history, days_between_matches(data.history)
        playing = set(history.between(history.day[-1] - STILL_PLAYING * days_between, np.inf).teams)
        rows = pd.concat([data.matches, data.fixtures]).sort_values("date", kind="stable", ignore_index=True)
        if is_international(days_between):  # a qualifying group can look like a league
            rows = rows[:0]
        rows = rows[["date", *TEAMS, *GOALS]].join(label(rows)).query("is_league")
        league_of = _clubs_now(rows, data)
        playing = playing - set(teams_in(rows)) | set(league_of)
        teams = [team for team in rated if team in playing] or rated

        lower = set(rows["league"][rows["below"].isin(league_of.values())])
        has_one_top = len(set(league_of.values()) - lower) == 1
        top = [team for team in teams if league_of.get(team) not in lower and (team in league_of or not has_one_top)]
        return cls(teams, league_of, top or teams)


class _Season(NamedTuple):
    """A league's season of its next fixture, or else of its last result."""

    first_day: pd.Timestamp
    last_day: pd.Timestamp
    upper: str  # the league above
    clubs: list[str]  # those that have been seen in it
    size: int

    @classmethod
    def of(cls, league: pd.DataFrame, as_of: pd.Timestamp) -> "_Season":
        next_match = min((league["date"] < as_of).sum(), len(league) - 1)
        season = league[league["season"] == league["season"].iloc[next_match]]
        dates, clubs = season["date"].fillna(as_of), regulars(season)
        size = len(clubs)
        if len(season) < size:  # under two rounds, so some clubs may have yet to be seen
            before = league[league["date"] < dates.min()]
            size = max(size, len(regulars(before[before["season"].isin(before["season"][-1:])])))
        return cls(dates.min(), dates.max(), season["below"].iloc[0], clubs, size)


def _clubs_now(rows: pd.DataFrame, data: FittedData) -> dict[str, str]:
    """Each club's league. One that has been seen in two belongs to the season that began later."""
    seasons = {name: _Season.of(league, data.as_of) for name, league in rows.groupby("league")}
    followed: dict[str, _Season] = {}
    league_of: dict[str, str] = {}
    for name, season in sorted(seasons.items(), key=lambda item: item[1].first_day):
        # Last season's division below is not followed once the division above has begun anew.
        ended = max(season.last_day, season.first_day + STILL_ON)
        left_behind = season.upper in seasons and ended < min(seasons[season.upper].first_day, data.as_of)
        if not left_behind and season.last_day > data.last_result - STILL_ON:
            followed[name] = season
            league_of |= dict.fromkeys(season.clubs, name)
    if len(league_of) < sum(season.size for season in followed.values()):
        _fill_places(league_of, followed, rows[rows["date"].between(data.last_result - YEAR, data.last_result)])
    return league_of


def _fill_places(league_of: dict[str, str], seasons: dict[str, _Season], last_year: pd.DataFrame) -> None:
    """In a season's opening days, give the places that are left to the clubs that have yet to be seen.

    A league takes its own clubs first, then those from above, and then those from below, each by goal difference.
    """
    margin = last_year["home_goals"] - last_year["away_goals"]
    goal_difference = pd.concat([margin, -margin]).groupby(last_year[TEAMS].to_numpy().ravel("F")).sum()
    best_first = goal_difference.sort_values(ascending=False).index
    was_in = leagues_of_teams(last_year, last_year[["league", "is_league"]])
    own = [(name, name) for name in seasons]
    down = [(season.upper, name) for name, season in seasons.items()]
    up = [(name, season.upper) for name, season in seasons.items() if season.upper in seasons]
    for source, league in [*own, *down, *up]:
        waiting = [club for club in best_first if was_in.get(club) == source and club not in league_of]
        places = seasons[league].size - list(league_of.values()).count(league)
        league_of |= dict.fromkeys(waiting[:places], league)
