"""The fixture list of a table: what its rules require, with the known matches put in their places."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from numpy.random import Generator

from bayes_dc.competitions.play.stage import Fixture
from bayes_dc.competitions.rules.schema import TableRules
from bayes_dc.competitions.rules.slots import HOME, NEUTRAL, Slots
from bayes_dc.errors import BayesDCError, listing
from bayes_dc.maths.scores import Floats, Ints

# Two venues that the rules leave to a known match. Without one, the first is neutral and the second is either ground.
UNSTATED, EITHER = -3, -4
COMPLETIONS = 32  # of a fixture list whose hosts or opponents are not all known; the batches of runs take them in turn

type Venues = dict[tuple[int, int], list[int]]  # of the fixtures that the rules require, by home and away team


def fixture_list(rules: TableRules, slots: Slots, groups: list[Ints], matches: list[Any]) -> tuple[list[Fixture], Ints]:
    """The fixtures of these groups of teams, and how many more matches each team has against unknown opponents.

    Each known match takes the first free fixture that fits it, results first. Those that fit none are left out.
    """
    free = _listed(rules, slots, groups) if rules.fixtures else _round_robin(rules, slots, groups)
    missing = np.zeros(len(slots.teams), int)
    if rules.matches_each:
        for group in groups:
            missing[group] = rules.matches_each - (rules.meetings or 0) * (len(group) - 1)
        if missing.min() < 0 or missing.sum() % 2:
            raise slots.mistake("table.matches_each", "no fixture list gives every team that many matches")

    fixtures = []
    met = []
    for match in sorted(matches, key=lambda match: not match.has_outcome):
        home = match.home
        away = match.away
        pair = sorted([home, away])
        venue = HOME
        if free[home, away]:
            venue = free[home, away].pop(0)
        elif either_way := [venue for venue in free[away, home] if venue != HOME]:
            venue = either_way[0]
            free[away, home].remove(venue)
        elif pair[0] < 0:  # an outsider
            continue
        elif missing[pair].all() and (rules.meetings or pair not in met):
            # Each team makes up its number with its first other matches. In a league phase, no two teams meet twice.
            missing[pair] -= 1
            met.append(pair)
        elif not rules.as_listed:
            continue
        fixtures.append(Fixture(home, away, HOME if venue in (UNSTATED, EITHER) else venue, match))
    for (home, away), venues in free.items():
        fixtures += [Fixture(home, away, NEUTRAL if venue == UNSTATED else venue) for venue in venues]

    # Conferences may leave opponents to be drawn at random, so long as that can be done.
    if 2 * missing.max() > (missing.sum() if rules.meetings else 0):
        short = [f"{slots.teams[team]} ({rules.matches_each - missing[team]})" for team in np.flatnonzero(missing)]
        raise BayesDCError(
            f"Each team in {slots.rules.name} has {rules.matches_each} matches, but fewer are known for "
            f"{listing(short)}. Give them all with fixtures= (--fixtures), and check that each result is among them."
        )
    return fixtures, missing


def _round_robin(rules: TableRules, slots: Slots, groups: list[Ints]) -> Venues:
    """Home and away in turn, unless there is one venue for all."""
    is_stated = rules.venue or slots.rules.venue
    venues = [slots.venue(rules.venue, f"the stage {rules.name!r}") if is_stated else HOME] * (rules.meetings or 0)
    if len(venues) % 2 and venues[-1] == HOME:
        venues[-1] = EITHER if is_stated else UNSTATED
    required: Venues = defaultdict(list)
    for group in groups:
        for first, second in combinations(group.tolist(), 2):
            required[first, second] = venues[::2]
            required[second, first] = venues[1::2]
    return required


def _listed(rules: TableRules, slots: Slots, groups: list[Ints]) -> Venues:
    required: Venues = defaultdict(list)
    for first, second, *venue in rules.fixtures:
        where = f"the fixture {first} v {second}"
        pair = slots.team(first, where), slots.team(second, where)
        if not any(np.isin(group, pair).sum() == 2 for group in groups):
            raise slots.mistake(where, "the sides must be two teams of one group")
        required[pair].append(slots.venue(venue[0] if venue else rules.venue, where))
    if idle := np.delete(slots.teams, list(required)).tolist():
        raise slots.mistake("table.fixtures", f"there is none for {listing(idle)}")
    return required


def completions(results: list[Fixture], coming: list[Fixture], missing: Ints) -> Ints:
    """The home and away teams of every match to play, (n_completions, 2, n_to_play), with `coming` first.

    Each completion draws opponents for the `missing` matches. An open host is the side that has been at home less.
    """
    met = np.diag(np.full(len(missing), np.inf))
    home_less_away = np.zeros_like(missing)
    for home, away, venue, _ in results + coming:
        met[home, away] += 1
        if venue == HOME:
            home_less_away[[home, away]] += 1, -1
    open_hosts = np.flatnonzero([fixture.venue == EITHER for fixture in coming] + [True] * (missing.sum() // 2))
    rng = np.random.default_rng(0)
    found = []
    for _ in range(COMPLETIONS if open_hosts.size else 1):
        pairs = [*(fixture[:2] for fixture in coming), *_random_opponents(met.copy(), missing.copy(), rng)]
        surplus = home_less_away.copy()
        for position in rng.permutation(open_hosts):
            pairs[position] = sorted(pairs[position], key=lambda team: surplus[team] + rng.random())
            surplus[pairs[position]] += 1, -1
        found.append(pairs)
    return np.array(found, np.intp).reshape(len(found), -1, 2).mT


def _random_opponents(met: Floats, missing: Ints, rng: Generator) -> Iterator[Any]:
    """Pairs that give each team its missing matches, if possible against teams that it has not otherwise `met`."""
    while missing.any():
        # Serving the team that needs most means that none is left with only itself to play.
        team = np.argmax(missing + rng.random(len(missing)))
        rival = np.argmin(np.where(missing, met[team] + met[:, team] - rng.random(len(missing)), np.inf))
        missing[[team, rival]] -= 1
        met[team, rival] += 1
        yield team, rival
