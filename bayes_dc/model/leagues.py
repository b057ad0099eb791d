"""The groups of teams that share a prior level: clubs' leagues, and national teams' regions."""

from collections.abc import Iterable, Mapping
from statistics import mode
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.data.pairings import Names, Pairings, positions
from bayes_dc.data.seasons.leagues import (
    MISSING_SEASON,
    OFF_SEASON,
    find_leagues,
    leagues_above,
    leagues_of_labels,
    place,
    sign_of_lower_division,
)
from bayes_dc.days import days_of, to_date
from bayes_dc.maths.bands import band
from bayes_dc.maths.scores import Bools, Floats, Ints
from bayes_dc.model.history import History
from bayes_dc.model.regions import find_regions

STILL_IN = 45  # a club is a present member if it played within so many days of its league's latest match
AT_HOME = 0.9  # the share of a league's matches that have a host, at least. Finals have fewer


class Leagues(NamedTuple):
    """Groups of teams that share a prior level. It has no members unless a fit holds several."""

    members: dict[str, list[str]]  # each league's present teams
    of_team: dict[str, str]  # teams that have left it too
    of_country: dict[str, str]
    cups: list[str]  # only in fits that were saved without `of_competition`
    regional: bool = False  # whether they are national teams' regions, each with its own home advantage
    of_competition: Mapping[str, str] = {}  # the league of each label; a cup's is its own name
    above: Mapping[str, str] = {}  # for a lower division, the one that its clubs are promoted to
    shares: Mapping[str, list[float]] = {}  # for a club that has changed league, the share of its matches in each
    lower: Mapping[str, str] = {}  # other lower divisions, each with a phrase on why; one may be the only league

    def is_lower(self, name: str) -> bool:
        """Whether this league is a lower division."""
        return name in self.above or name in self.lower

    def lower_share(self, teams: list[str]) -> Floats:
        """How far each team belongs to lower divisions, from 0 to 1."""
        if not self.members:
            return np.full(len(teams), float(bool(self.lower)))
        return self.memberships(teams) @ [self.is_lower(name) for name in self.members]

    def has_moved(self, teams: Iterable[str]) -> Bools:
        """Which teams have changed league."""
        return np.array([team in self.shares for team in teams])

    def positions(self, teams: Iterable[str]) -> Ints:
        """The position of each team's league, or -1."""
        return positions([self.of_team.get(team, "") for team in teams], list(self.members))

    def memberships(self, teams: list[str]) -> Floats:
        """How far each team belongs to each league, by where it played. The shape is (n_teams, n_leagues)."""
        if not self.members:
            return np.empty((len(teams), 0))
        own = self.positions(teams)[:, None] == np.arange(len(self.members))
        return np.array([self.shares.get(team, row) for team, row in zip(teams, own, strict=True)], float)

    def columns(self, teams: list[str]) -> Floats:
        """The leagues' columns of the teams' design matrix. A club takes its division's effect and those above it."""
        names = list(self.members)
        steps = np.eye(len(names), dtype=bool)
        for lower, upper in self.above.items():
            steps[names.index(lower), names.index(upper)] = True
        return self.memberships(teams) @ np.linalg.matrix_power(steps, len(names))

    def strengths(self, teams: list[str], strength: Floats, ci_prob: float) -> pd.DataFrame:
        """The mean strength of each league's present teams with its band, strongest first, from draws by team."""
        rows = []
        for name, members in self.members.items():
            draws = strength[np.isin(teams, members)].mean(axis=0)
            rows.append((name, draws.mean(), *band(draws, ci_prob), len(members)))
        table = pd.DataFrame(rows, columns=["league", "strength", "strength_lower", "strength_upper", "teams"])
        return table.sort_values("strength", ascending=False, ignore_index=True)

    def with_clubs(self, league_of: Mapping[str, str], rated: list[str]) -> "Leagues":
        """These leagues once their clubs have changed places. One that `league_of` leaves out keeps its members."""
        moved = {team: league_of[team] for team in rated if league_of.get(team) in self.members}
        members = {name: [team for team in moved if moved[team] == name] or old for name, old in self.members.items()}
        return self._replace(members=members, of_team=self.of_team | moved)

    def describe(self) -> list[str]:
        """Sentences on the order of the divisions, if any is known."""
        sentences = []
        if steps := ", ".join(f"{lower} below {upper}" for lower, upper in self.above.items()):
            sentences.append(f"By the clubs that move between them, the prior puts {steps}.")
        sentences += [f"As {name} {sign}, it is taken for a lower division." for name, sign in self.lower.items()]
        return sentences

    def without_order(self) -> "Leagues":
        """These leagues with no gap between divisions. A lower division is still one."""
        below = {name: f"lies below {upper}" for name, upper in self.above.items()}
        return self._replace(above={}, lower={**self.lower, **below})

    def with_new_teams(self, fixtures: Pairings, new: Bools) -> "Leagues":
        """Place the teams that have no results: by their country, or else by the league of their fixtures."""
        placed, countries = {}, _countries(fixtures)
        played_in = place(fixtures, self.of_competition or {cup: cup for cup in self.cups}, self.of_team)
        for team in np.flatnonzero(new):
            own = [name for name in played_in[(fixtures.sides == team).any(axis=1)] if name in self.members]
            placed[fixtures.teams[team]] = self.of_country.get(countries[team]) or mode(sorted(own) or [""])
        return self._replace(of_team=self.of_team | placed)


NO_LEAGUES = Leagues({}, {}, {}, [])


class Grouping(NamedTuple):
    """The leagues of a history, and what else a design needs to know of them."""

    leagues: Leagues
    plays_in_league: Bools  # by team: False for a club that is known from cups alone
    between: Bools  # by match: a cup tie between clubs of different leagues, if both or neither have league results
    league_of_match: Ints  # -1 for a cup tie
    in_lower_division: Bools  # by match


def group_teams(history: History, is_international: bool, table: pd.DataFrame | None, as_of: int) -> Grouping:
    """The regions of national teams, or else the leagues of clubs.

    Before a season, only the fixtures in `table` show who has changed division, and so which lies above which.
    """
    everyone, no_match = np.ones(len(history.teams), bool), np.zeros(len(history), bool)
    # Clubs that are seen only in cups play seldom too, but have countries.
    has_countries = (history.country >= 0).any()
    if is_international and not has_countries:
        members = find_regions(history)
        of_team = {team: name for name, teams in members.items() for team in teams}
        regions = Leagues(members, of_team, {}, [], regional=bool(members))
        return Grouping(regions, everyone, no_match, np.zeros_like(history.day), no_match)

    names, league_of_match, later_stage = find_leagues(history, history.day)
    is_regular = (league_of_match >= 0) & ~later_stage
    leagues, plays, between = NO_LEAGUES, everyone, no_match
    if np.ptp(history.competition):  # even a lone league may go by several labels
        leagues = leagues._replace(of_competition=leagues_of_labels(history, names, league_of_match))
    if has_countries or len(names) > 1:
        last_match = history.latest(np.arange(len(history)), is_regular)
        gathered = _gather_clubs(history, names, league_of_match, last_match)
        if len(gathered.members) > 1:
            member_of_match = positions([*names, ""], list(gathered.members))[league_of_match]
            leagues = _with_moves(gathered, history, member_of_match, table, as_of)
            home, away = leagues.positions(history.teams)[history.sides].T
            plays = last_match >= 0
            between = (league_of_match < 0) & (home != away) & (plays[history.home] == plays[history.away])

    rows_of = {name: is_regular & (league_of_match == number) for number, name in enumerate(names)}
    if not names and not has_countries and history.at_home.mean() > AT_HOME:  # too few rounds to show a round robin
        rows_of = {"the league": ~no_match}
    signs = {
        name: sign_of_lower_division(history.sides[rows], history.day[rows])
        for name, rows in rows_of.items()
        if name not in leagues.above and rows.any()
    }
    leagues = leagues._replace(lower={name: sign for name, sign in signs.items() if sign})
    in_lower_division = np.array([*map(leagues.is_lower, names), False])[league_of_match]
    return Grouping(leagues, plays, between, league_of_match, in_lower_division)


def _gather_clubs(history: History, names: list[str], league_of_match: Ints, last_match: Ints) -> Leagues:
    """Each club's league is that of its last league match. A club known only from cups goes by its country."""
    plays, last_day = last_match >= 0, history.day[last_match]
    league = np.array([*names, ""], object)[np.where(plays, league_of_match[last_match], -1)]
    members = {}
    for name in names:
        if (clubs := league == name).any():
            members[name] = history.teams[clubs & (last_day > last_day[clubs].max() - STILL_IN)].tolist()

    of_country, countries = {}, _countries(history)
    for country in sorted(set(countries) - {""}):
        outsiders = ~plays & (countries == country)
        of_country[country] = mode(sorted(league[plays & (countries == country)]) or [f"{country} (in cups)"])
        league[outsiders] = of_country[country]
        members.setdefault(of_country[country], history.teams[outsiders].tolist())
    of_team = {team: name for team, name in zip(history.teams, league, strict=True) if name}
    of_competition = leagues_of_labels(history, names, league_of_match)
    return Leagues(members, of_team, of_country, [], of_competition=of_competition)


def _next_matches(teams: Names, leagues: Leagues, table: pd.DataFrame, as_of: int) -> list[Ints]:
    """The league, and the day, of each team's next league match in the table, or -1."""
    fixtures = table[~(table["date"] < to_date(as_of))].sort_values("date", kind="stable")
    pairings = Pairings.of(fixtures)
    if not pairings.competitions.size and len(pairings.teams) in map(len, leagues.members.values()):
        pairings = Pairings.of(fixtures.assign(competition="a whole round"))  # so that they are placed together
    league = positions(place(pairings, leagues.of_competition, leagues.of_team), list(leagues.members))
    day = days_of(fixtures).clip(as_of)  # an undated fixture is taken to be on `as_of`
    last_first, team = np.flatnonzero(league >= 0)[::-1], positions(teams, pairings.teams.tolist())
    return [np.append(pairings.latest(values, last_first), -1)[team] for values in (league, day)]


def _with_moves(
    leagues: Leagues, history: History, league_of_match: Ints, table: pd.DataFrame | None, as_of: int
) -> Leagues:
    """Add the clubs that have changed league, and the order of the divisions that they show."""
    names = list(leagues.members)
    played = np.column_stack([history.by_team(*[league_of_match == number] * 2) for number in range(len(names))])
    moved, next_league = np.count_nonzero(played, axis=1) > 1, None
    if table is not None:
        next_league, next_day = _next_matches(history.teams, leagues, table, as_of)
        last_day = history.latest(history.day, slice(None))
        next_league[next_day - last_day >= MISSING_SEASON] = -1  # after a season's absence it was not known yet
        # A move counts before the first match, but not so soon after the last that a play-off may be still to come.
        is_settled = as_of - last_day > OFF_SEASON
        moved |= is_settled & played.any(axis=1) & (next_league >= 0) & (next_league != played.argmax(axis=1))
    shares = played[moved] / played[moved].sum(axis=1, keepdims=True)
    above = leagues_above(history, league_of_match, history.goals @ [1, -1], next_league)
    return leagues._replace(
        above={name: names[upper] for name, upper in zip(names, above, strict=False) if upper >= 0},
        shares=dict(zip(history.teams[moved], shares.tolist(), strict=True)),
    )


def _countries(pairings: Pairings) -> Names:
    """Each team's country as last stated, or an empty string."""
    stated = pairings.country >= 0
    countries = np.full(len(pairings.teams), "", dtype=object)
    countries[pairings.sides[stated]] = pairings.countries[pairings.country[stated]]
    return countries
