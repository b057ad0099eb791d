"""The groups of teams that share a prior level: clubs' leagues, and national teams' regions."""

from collections import Counter
from collections.abc import Mapping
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

STILL_IN = 45  # days before its league's latest match
AT_HOME = 0.9  # the share of a league's matches that have a host, at least. Finals have fewer


class Leagues(NamedTuple):
    """Groups of teams that share a prior level. It has no members unless a fit holds several."""

    members: dict[str, list[str]]  # each league's present teams
    of_team: dict[str, str]  # teams that have left it too
    of_country: dict[str, str]
    cups: list[str]  # the competitions that are no league
    regional: bool = False  # whether they are national teams' regions, each with its own home advantage
    of_competition: Mapping[str, str] = {}  # the league of each label; a cup's is its own name
    above: Mapping[str, str] = {}  # for a lower division, the one that its clubs are promoted to
    shares: Mapping[str, list[float]] = {}  # for a club that has changed league, the share of its matches in each
    lower: Mapping[str, str] = {}  # other lower divisions, with the sign of it; one may be the fit's only league

    def is_lower(self, name: str) -> bool:
        """Whether this league is a lower division."""
        return name in self.above or name in self.lower

    def lower_share(self, teams: list[str]) -> Floats:
        """How far each team belongs to lower divisions, from 0 to 1."""
        if not self.members:
            return np.full(len(teams), float(bool(self.lower)))
        return self.memberships(teams) @ [self.is_lower(name) for name in self.members]

    def positions(self, teams: list[str]) -> Ints:
        """The position of each team's league, or -1."""
        return positions([self.of_team.get(team, "") for team in teams], list(self.members))

    def memberships(self, teams: list[str]) -> Floats:
        """How far each team belongs to each league, by where it played. The shape is (n_teams, n_leagues)."""
        own = 1.0 * (self.positions(teams)[:, None] == np.arange(len(self.members)))
        return np.array([self.shares.get(team, row) for team, row in zip(teams, own, strict=True)])

    def columns(self, teams: list[str]) -> Floats:
        """What each team takes of each league's effect. A lower division's is a step down from the one above."""
        names = list(self.members)
        is_below = positions([self.above.get(name, "") for name in names], names)[:, None] == np.arange(len(names))
        return self.memberships(teams) @ np.linalg.matrix_power(is_below | np.eye(len(names), dtype=bool), len(names))

    def strengths(self, teams: list[str], strength: Floats, ci_prob: float) -> pd.DataFrame:
        """The mean strength of each league's present teams with its band, strongest first, from draws by team."""
        belongs = np.array([np.isin(teams, members) for members in self.members.values()]).reshape(-1, len(teams))
        sizes = belongs.sum(axis=1)
        draws = belongs @ strength / sizes[:, None]
        lower, upper = band(draws, ci_prob)
        columns = {"strength": draws.mean(axis=1), "strength_lower": lower, "strength_upper": upper, "teams": sizes}
        table = pd.DataFrame({"league": list(self.members), **columns})
        return table.sort_values("strength", ascending=False, ignore_index=True)

    def with_clubs(self, league_of: Mapping[str, str], rated: list[str]) -> "Leagues":
        """These leagues once their clubs have changed places. One that `league_of` leaves out keeps its members."""
        members = {name: [team for team in rated if league_of.get(team) == name] for name in self.members}
        moved = {team: name for name, teams in members.items() for team in teams}
        members = {name: teams or self.members[name] for name, teams in members.items()}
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
            own = Counter(name for name in played_in[(fixtures.sides == team).any(axis=1)] if name in self.members)
            placed[fixtures.teams[team]] = self.of_country.get(countries[team]) or _commonest(own, default="")
        return self._replace(of_team=self.of_team | placed)


NO_LEAGUES = Leagues({}, {}, {}, [])


class Grouping(NamedTuple):
    """The leagues of a history, and what else a design needs to know of them."""

    leagues: Leagues
    plays_in_league: Bools  # by team: False for a club that is known from cups alone
    between: Bools  # by match: a cup tie between clubs of different leagues, if both or neither have league results
    league_of_match: Ints  # -1 for a cup tie
    in_lower_division: Bools  # by match


def group_teams(history: History, seldom: bool, table: pd.DataFrame | None, as_of: int) -> Grouping:
    """The regions of teams that play as `seldom` as national teams do, or else the leagues of clubs.

    Before a season, only the fixtures in `table` show who has changed division, and so which lies above which.
    """
    size = len(history)
    everyone, no_match = np.ones(len(history.teams), bool), np.zeros(size, bool)
    # Clubs that are seen only in cups play seldom too, but have countries.
    has_countries = (history.country >= 0).any()
    if seldom and not has_countries:
        members = find_regions(history)
        of_team = {team: name for name, teams in members.items() for team in teams}
        regions = Leagues(members, of_team, {}, [], regional=bool(members))
        return Grouping(regions, everyone, no_match, np.zeros(size, np.intp), no_match)

    names, league_of_match, later_stage = find_leagues(history, history.day)
    is_regular = (league_of_match >= 0) & ~later_stage
    leagues, plays, between = NO_LEAGUES, everyone, no_match
    if has_countries or len(names) > 1:
        last_match = history.latest(np.arange(size), is_regular)
        gathered = _gather_clubs(history, names, league_of_match, last_match)
        if len(gathered.members) > 1:
            member_of_match = positions([*names, ""], list(gathered.members))[league_of_match]
            next_league = _next_leagues(history, gathered, table, as_of)
            leagues = _with_moves(gathered, history, member_of_match, next_league, as_of)
            home, away = leagues.positions(history.teams.tolist())[history.sides].T
            plays = last_match >= 0
            between = (league_of_match < 0) & (home != away) & (plays[history.home] == plays[history.away])

    rows_of = {name: is_regular & (league_of_match == number) for number, name in enumerate(names)}
    if not names and not has_countries and history.at_home.mean() > AT_HOME:  # too few rounds to show a round robin
        rows_of = {"the league": ~no_match}
    leagues = _with_lower(leagues, history, rows_of)
    in_lower_division = np.array([*map(leagues.is_lower, names), False])[league_of_match]
    return Grouping(leagues, plays, between, league_of_match, in_lower_division)


def _with_lower(leagues: Leagues, history: History, rows_of: dict[str, Bools]) -> Leagues:
    """Add the leagues that have none above them in the fit, and whose own matches show a lower division."""
    signs = {
        name: sign_of_lower_division(history.sides[rows], history.day[rows])
        for name, rows in rows_of.items()
        if name not in leagues.above and rows.any()
    }
    return leagues._replace(lower={name: sign for name, sign in signs.items() if sign})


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
        of_country[country] = _commonest(Counter(league[plays & (countries == country)]), f"{country} (in cups)")
        league[outsiders] = of_country[country]
        members.setdefault(of_country[country], history.teams[outsiders].tolist())
    of_team = {team: name for team, name in zip(history.teams, league, strict=True) if name}
    of_competition = leagues_of_labels(history, names, league_of_match)
    cups = [label for label, name in of_competition.items() if name not in names]
    return Leagues(members, of_team, of_country, cups, of_competition=of_competition)


def _next_leagues(history: History, leagues: Leagues, table: pd.DataFrame | None, as_of: int) -> Ints | None:
    """The league of each team's next league match, or -1. After a season's absence, that may not be known yet."""
    if table is None:
        return None
    fixtures = table[~(table["date"] < to_date(as_of))].sort_values("date", kind="stable")
    pairings = Pairings.of(fixtures)
    if not pairings.competitions.size and len(pairings.teams) in map(len, leagues.members.values()):
        pairings = Pairings.of(fixtures.assign(competition="a whole round"))  # so that they are placed together
    league = positions(place(pairings, leagues.of_competition, leagues.of_team), list(leagues.members))
    next_match = pairings.latest(np.arange(len(league)), np.flatnonzero(league >= 0)[::-1])
    next_match = np.append(next_match, -1)[positions(history.teams, pairings.teams.tolist())]
    day = np.append(days_of(fixtures.fillna({"date": to_date(as_of)})), as_of)[next_match]
    is_soon = day - history.latest(history.day, slice(None)) < MISSING_SEASON
    return np.where(is_soon, np.append(league, -1)[next_match], -1)


def _with_moves(
    leagues: Leagues, history: History, league_of_match: Ints, next_league: Ints | None, as_of: int
) -> Leagues:
    """Add the clubs that have changed league, and the order of the divisions that they show."""
    names = list(leagues.members)
    played = np.column_stack([history.by_team(*[league_of_match == number] * 2) for number in range(len(names))])
    moved = np.count_nonzero(played, axis=1) > 1
    if next_league is not None:
        # A move counts before the first match, but not so soon after the last that a play-off may be still to come.
        is_settled = as_of - history.latest(history.day, slice(None)) > OFF_SEASON
        moved |= is_settled & played.any(axis=1) & (next_league >= 0) & (next_league != played.argmax(axis=1))
    shares = played[moved] / played[moved].sum(axis=1, keepdims=True)
    above = leagues_above(history, league_of_match, history.goals @ [1, -1], next_league)
    return leagues._replace(
        above={name: names[upper] for name, upper in zip(names, above, strict=False) if upper >= 0},
        shares=dict(zip(history.teams[moved], shares.tolist(), strict=True)),
    )


def _commonest(counts: Counter[str], default: str) -> str:
    return max(sorted(counts), key=counts.__getitem__, default=default)


def _countries(pairings: Pairings) -> Names:
    """Each team's country as last stated, or an empty string."""
    stated = pairings.country >= 0
    countries = np.full(len(pairings.teams), "", dtype=object)
    countries[pairings.sides[stated]] = pairings.countries[pairings.country[stated]]
    return countries
