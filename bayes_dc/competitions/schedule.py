"""The fixtures of the table, with the known matches put in their places."""

from collections import Counter, defaultdict
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.competitions.bracket import Bracket
from bayes_dc.competitions.kernels import HOME, NEUTRAL
from bayes_dc.competitions.rules import Table
from bayes_dc.data.columns import GOALS, SIDES, TEAMS, other_side
from bayes_dc.errors import BayesDCError, listing

OPEN = -3  # a venue that the rules leave to the fixture list, and that is otherwise neutral


class Fixture(NamedTuple):
    """Two teams and a venue, by number."""

    home: int
    away: int
    venue: int


def schedule(bracket: Bracket, matches: pd.DataFrame) -> tuple[pd.DataFrame, list[Any]]:
    """A row for each fixture of the table, and in date order the known matches that are none of them."""
    numbered = matches.assign(**{side: matches[f"{side}_team"].map(bracket.number) for side in SIDES})
    results_first = list(numbered.sort_values("played", ascending=False, kind="stable").itertuples())
    fixtures = _fixtures(bracket, results_first)
    free = defaultdict(list)
    for position, fixture in enumerate(fixtures):
        free[fixture.home, fixture.away].append(position)

    rows, left = np.full(len(fixtures), -1), []
    for match in results_first:
        either_way = [position for position in free[match.away, match.home] if fixtures[position].venue != HOME]
        if not (fitting := free[match.home, match.away] or either_way):
            left.append(match)
            continue
        position = fitting[0]
        home, away, venue = fixtures[position]
        free[home, away].remove(position)
        if venue in (OPEN, HOME):
            venue = NEUTRAL if match.neutral else HOME
        rows[position], fixtures[position] = match.Index, Fixture(int(match.home), int(match.away), venue)
    return _table(bracket, fixtures, matches.reindex(rows)), sorted(left, key=lambda match: match.Index)


def _fixtures(bracket: Bracket, matches: list[Any]) -> list[Fixture]:
    table = bracket.rules.table
    if table is None:
        return []
    if table.matches_each:
        return _drawn(bracket, table.matches_each, matches)
    return _listed(bracket, table) if table.fixtures else _round_robin(bracket, table.meetings or 0)


def _round_robin(bracket: Bracket, meetings: int) -> list[Fixture]:
    """Home and away in turn, unless the competition has a venue. An odd meeting favours neither."""
    venues = [HOME] * (meetings - meetings % 2) + [OPEN] * (meetings % 2)
    if bracket.rules.venue not in (None, "home"):
        venues = [bracket.venue(None, "the table")] * meetings
    pairs = [pair for group in pairwise(bracket.edges) for pair in combinations(range(*group), 2)]
    return [Fixture(pair[turn % 2], pair[1 - turn % 2], venue) for turn, venue in enumerate(venues) for pair in pairs]


def _listed(bracket: Bracket, table: Table) -> list[Fixture]:
    fixtures = []
    for listed in table.fixtures:
        where = f"the fixture {listed[0]} v {listed[1]}"
        home, away = (bracket.team(name, where) for name in listed[:2])
        if home == away or bracket.group[home] != bracket.group[away]:
            raise bracket.mistake(where, "the sides must be two teams of one group")
        fixtures.append(Fixture(home, away, bracket.venue([*listed, None][2], where)))
    if idle := set(range(len(bracket.teams))) - {team for fixture in fixtures for team in fixture[:2]}:
        raise bracket.mistake("table.fixtures", f"there is none for {listing([bracket.teams[team] for team in idle])}")
    return fixtures


def _drawn(bracket: Bracket, matches_each: int, matches: list[Any]) -> list[Fixture]:
    """A league phase whose opponents were drawn: each team's first matches against different teams."""
    fixtures: dict[frozenset[int], Fixture] = {}
    count: Counter[int] = Counter()
    for match in matches:
        pair = frozenset((match.home, match.away))
        if pair not in fixtures and all(pd.notna(team) and count[team] < matches_each for team in pair):
            fixtures[pair] = Fixture(int(match.home), int(match.away), HOME)
            count.update(pair)
    if short := [f"{name} ({count[team]})" for team, name in enumerate(bracket.teams) if count[team] < matches_each]:
        raise BayesDCError(
            f"Each team in {bracket.rules.name} has {matches_each} drawn opponents, but fewer are known for "
            f"{listing(short)}. Give them all with fixtures= (--fixtures), and check that each result is among them."
        )
    return list(fixtures.values())


def _table(bracket: Bracket, fixtures: list[Fixture], known: pd.DataFrame) -> pd.DataFrame:
    """The fixtures as a table of matches, in an order that owes nothing to the order of the user's rows."""
    home, away, venue = np.array(fixtures, np.intp).reshape(-1, 3).T
    names = np.array(bracket.teams, object)
    hosted = (venue == HOME) | (venue == home) | (venue == away)
    table = known.assign(home_team=names[home], away_team=names[away], neutral=~hosted).reset_index(drop=True)
    turned = table[venue == away].rename(columns=other_side)
    table = pd.concat([table[venue != away], turned])
    return table.sort_values([*TEAMS, "neutral", *GOALS], ignore_index=True)
