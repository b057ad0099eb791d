"""The fixture list of a table: what its rules require, with the known matches put in their places."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np
from numpy.random import Generator

from bayes_dc.competitions.play.stage import Fixture
from bayes_dc.competitions.rules.schema import TableRules
from bayes_dc.competitions.rules.slots import HOME, NEUTRAL, Slots
from bayes_dc.errors import BayesDCError, listing
from bayes_dc.maths.scores import Ints

# Two venues that the rules leave to a known match. Without one, the first is neutral and the second is either ground.
UNSTATED, EITHER = -3, -4
COMPLETIONS = 32  # of a fixture list whose hosts or opponents are not all known; the batches of runs take them in turn


def fixture_list(rules: TableRules, slots: Slots, groups: list[Ints], matches: list[Any]) -> tuple[list[Fixture], Ints]:
    """The fixtures of these groups of teams, and how many more matches each team has against unknown opponents.

    Results take their places first, and then the other known `matches`. Those that fit no fixture are left out.
    """
    matches = [match for match in matches if min(match.home, match.away) >= 0]
    matches.sort(key=lambda match: not match.has_outcome)
    if rules.as_listed:
        return [Fixture(match.home, match.away, HOME, match) for match in matches], np.zeros(0, int)
    required = _listed(rules, slots, groups) if rules.fixtures else _round_robin(rules, slots, groups)
    fixtures, spare = _place(required, matches)
    if not rules.matches_each:
        return fixtures, np.zeros(0, int)

    # Each team makes up its number with its first other matches. In a league phase, no two teams meet twice.
    missing, met = np.full(len(slots.teams), rules.matches_each), []
    np.subtract.at(missing, [team for fixture in fixtures for team in fixture[:2]], 1)
    if missing.min() < 0 or missing.sum() % 2:
        raise slots.mistake("table.matches_each", "no fixture list gives every team that many matches")
    for match in spare:
        pair = sorted([match.home, match.away])
        if missing[pair].all() and (rules.meetings or pair not in met):
            missing[pair] -= 1
            met.append(pair)
            fixtures.append(Fixture(match.home, match.away, HOME, match))
    # Conferences may leave opponents to be drawn at random, so long as that can be done.
    if 2 * missing.max() > (missing.sum() if rules.meetings else 0):
        short = [f"{slots.teams[team]} ({rules.matches_each - missing[team]})" for team in np.flatnonzero(missing)]
        raise BayesDCError(
            f"Each team in {slots.rules.name} has {rules.matches_each} matches, but fewer are known for "
            f"{listing(short)}. Give them all with fixtures= (--fixtures), and check that each result is among them."
        )
    return fixtures, missing


def _round_robin(rules: TableRules, slots: Slots, groups: list[Ints]) -> list[Fixture]:
    """Home and away in turn, unless there is one venue for all."""
    meetings, is_stated = rules.meetings or 0, rules.venue or slots.rules.venue
    venues = [slots.venue(rules.venue, f"the stage {rules.name!r}") if is_stated else HOME] * meetings
    if meetings % 2 and venues[-1] == HOME:
        venues[-1] = EITHER if is_stated else UNSTATED
    pairs = [pair for group in groups for pair in combinations(group.tolist(), 2)]
    return [Fixture(pair[turn % 2], pair[1 - turn % 2], venue) for turn, venue in enumerate(venues) for pair in pairs]


def _listed(rules: TableRules, slots: Slots, groups: list[Ints]) -> list[Fixture]:
    fixtures = []
    for listed in rules.fixtures:
        where = f"the fixture {listed[0]} v {listed[1]}"
        home, away = (slots.team(name, where) for name in listed[:2])
        if home == away or not any(home in group and away in group for group in groups):
            raise slots.mistake(where, "the sides must be two teams of one group")
        fixtures.append(Fixture(home, away, slots.venue(listed[2] if len(listed) > 2 else rules.venue, where)))
    if idle := [name for name, team in slots.number.items() if not any(team in each[:2] for each in fixtures)]:
        raise slots.mistake("table.fixtures", f"there is none for {listing(idle)}")
    return fixtures


def _place(required: list[Fixture], matches: list[Any]) -> tuple[list[Fixture], list[Any]]:
    """Give each match the first free fixture that fits it. Return all the fixtures, and the matches left over."""
    free = defaultdict(list)
    for fixture in required:
        free[fixture[:2]].append(fixture)
    placed, spare = [], []
    for match in matches:
        either_way = [fixture for fixture in free[match.away, match.home] if fixture.venue != HOME]
        if fitting := free[match.home, match.away] or either_way:
            fixture = fitting[0]
            free[fixture[:2]].remove(fixture)
            venue = HOME if fixture.venue in (UNSTATED, EITHER) else fixture.venue
            placed.append(Fixture(match.home, match.away, venue, match))
        else:
            spare.append(match)
    for unplaced in free.values():
        placed += [each._replace(venue=NEUTRAL) if each.venue == UNSTATED else each for each in unplaced]
    return placed, spare


def completions(results: list[Fixture], coming: list[Fixture], missing: Ints) -> Ints:
    """The home and away teams of every match to play, (n_completions, 2, n_to_play), with `coming` first.

    Each completion draws opponents for the `missing` matches. An open host is the side that has been at home less.
    """
    known, rng, found = results + coming, np.random.default_rng(0), []
    open_hosts = [position for position, fixture in enumerate(coming) if fixture.venue == EITHER]
    open_hosts += range(len(coming), len(coming) + missing.sum() // 2)
    home_less_away = Counter(fixture.home for fixture in known if fixture.venue == HOME)
    home_less_away.subtract(fixture.away for fixture in known if fixture.venue == HOME)
    for _ in range(COMPLETIONS if open_hosts else 1):
        pairs = [fixture[:2] for fixture in coming] + list(_random_opponents(known, missing.copy(), rng))
        surplus = home_less_away.copy()
        for position in rng.permutation(open_hosts):
            home, away = pairs[position] = sorted(pairs[position], key=lambda team: surplus[team] + rng.random())
            surplus[home] += 1
            surplus[away] -= 1
        found.append(pairs)
    return np.array(found, np.intp).reshape(len(found), -1, 2).transpose(0, 2, 1)


def _random_opponents(known: list[Fixture], missing: Ints, rng: Generator) -> Iterable[Any]:
    """Pairs that give each team its missing matches, if possible against teams that it does not otherwise meet."""
    if not missing.any():
        return
    met = np.diag(np.full(len(missing), np.inf))
    np.add.at(met, tuple(np.transpose([fixture[:2] for fixture in known])), 1)
    for chance in rng.random((missing.sum() // 2, 2, len(missing))):
        # Serving the team that needs most means that none is left with only itself to play.
        team = np.argmax(missing + chance[0])
        rival = np.argmin(np.where(missing > 0, met[team] + met[:, team] - chance[1], np.inf))
        missing[[team, rival]] -= 1
        met[team, rival] += 1
        yield team, rival
