"""A stage that is played for points: one league table, or several groups.

It has a row for each team, group after group. Its arrays are (n_rows, n_runs) unless they say otherwise.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from bayes_dc import limits
from bayes_dc.competitions.play import kernels
from bayes_dc.competitions.play.kernels import Counts, pick, put, separate
from bayes_dc.competitions.play.runs import Replay, Runs
from bayes_dc.competitions.play.schedule import EITHER, completions, fixture_list
from bayes_dc.competitions.play.stage import Fixture, Meetings, Move, OpenMatch, Stage
from bayes_dc.competitions.play.standings import Earlier, Scores, Standings, has_ties
from bayes_dc.competitions.rules.schema import CARRIED, HALVES_KEPT, OVERALL, BestRules, TableRules
from bayes_dc.competitions.rules.slots import HOME, Slots
from bayes_dc.competitions.season.results import describe
from bayes_dc.errors import BayesDCError
from bayes_dc.maths.random_scores import Goals, Singles
from bayes_dc.maths.scores import Bools, Ints

DOUBLINGS = 10  # of the number of tries at a score that has a given outcome
LOTS = 2**31 // limits.COMPETITION_TEAMS
UNREACHABLE = 10**9  # points


class Ranking(NamedTuple):
    """Teams of different groups in order of merit: those in one place, such as the best thirds, or all of them."""

    tie_breaks: list[str]
    sources: Ints
    slots: Ints
    allocation: Counts | None  # (2**n_groups, n_slots): the group for each slot, by the set that goes through, as bits


class TableStage(Stage):
    """A table, with its groups and its fixture list.

    Attributes
    ----------
    groups, edges, group
        The groups' names, the row at which each begins (and then the number of rows), and each row's group.
    places, overall, shown
        The slots of the final places; of one ranking across conferences, if any; and of the places that users
        see, which after a split are those of the whole league.
    deducted, priority
        By team: the points taken away, and the user's order, which decides before lots do.
    teams, points
        The team in each row, or None if that depends on the run; and their official points so far.
    sides, venues
        Of the matches to play, `coming` first: the rows that meet, (n_completions, 2, n_to_play), and where.
    points_bounds
        (2, n_teams): the fewest and the most points that each team can have once this stage is over.
    """

    def __init__(self, rules: TableRules, slots: Slots, before: "TableStage | None", is_first: bool) -> None:
        super().__init__(rules, slots, before)
        self.rules = rules
        self.is_event = not (is_first or rules.split) if rules.event is None else rules.event
        stated = slots.groups if is_first and not rules.draw else rules.groups
        if rules.split:
            stated = self._split()
        members = [slots.take(places, f"group {name}") for name, places in stated.items()]
        sizes = list(map(len, members))
        self.groups, self.sources, self.edges = list(stated), np.concatenate(members), np.cumsum([0, *sizes])
        self.group, n_rows = np.arange(len(sizes)).repeat(sizes), len(self.sources)
        if min(sizes) < 2:
            raise self._mistake("every group needs at least 2 teams")
        if is_first and n_rows < len(slots.teams):
            raise self._mistake(f"the groups have {n_rows} places for {len(slots.teams)} teams")
        self._keep_apart(rules, members)

        numbers = [str(row + 1) for row in range(n_rows)]
        in_groups = [f"{place + 1}{name}" for name, size in zip(stated, sizes, strict=True) for place in range(size)]
        self.places = self.shown = slots.add_places(self.name, numbers if rules.split else in_groups, self.where)
        if rules.split:
            self.shown = np.append(self.places, self.before.shown[n_rows:])
        across = numbers if rules.has_conferences else []
        self.overall = slots.add_places(self.name, across, self.where)
        slots.take(across, self.where)  # these teams move on from their places in the conferences
        self._rankings = list(map(self._best_placed, rules.best))
        if across:
            tie_breaks = [name for name in rules.tie_breaks if name in OVERALL]
            self._rankings.append(Ranking(tie_breaks, self.places, self.overall, None))
        self._check_carry()
        self.deducted, self.priority = np.zeros((2, len(slots.teams)), np.int32)
        self.teams: Ints | None = None

    def _split(self) -> dict[str, list[str]]:
        if self.before is None or not (self.before.groups == [""] or self.before.rules.split):
            raise self._mistake("a split must follow a table that has no groups")
        return {f"{a + 1}..{b}": [f"{a + 1}..{b}"] for a, b in pairwise(np.cumsum([0, *self.rules.split]))}

    def _check_carry(self) -> None:
        if not self.rules.carries_on:
            if needing := [name for name in self.rules.tie_breaks if name in CARRIED]:
                raise self._mistake(f"the tie-break {needing[0]!r} needs a split, or points that carry over")
            return
        ranked = {slot for _, slots in self.before.moves() for slot in slots} if self.before else set()
        for pot in self.pots:
            if ranked.issuperset(pot.sources):
                ranked.update(pot.slots)
        if not ranked.issuperset(self.sources):
            raise self._mistake("points that carry over need an earlier table, from which every team comes straight")

    def _best_placed(self, best: BestRules) -> Ranking:
        if len(best.slots) > len(self.groups):
            raise self.slots.mistake("[best]", f"{len(self.groups)} groups cannot fill {len(best.slots)} slots")
        sources = self.slots.take([f"{best.place}{group}" for group in self.groups], "[best]")
        allocation = self._allocation(best.allocation, len(best.slots)) if best.allocation else None
        return Ranking(best.tie_breaks, sources, self.slots.add(best.slots, "[best]"), allocation)

    def _allocation(self, rows: list[str], size: int) -> Counts:
        mistake = partial(self.slots.mistake, "best.allocation")
        if len(rows) != (needed := math.comb(len(self.groups), size)):
            raise mistake(f"there are {len(rows)} rows for {needed} sets of groups")
        limits.check_limit("groups under an allocation table", len(self.groups), limits.ALLOCATED_GROUPS)
        table = np.full((2 ** len(self.groups), size), -1, np.int32)
        for row in rows:
            if not len(row) == len(set(row).intersection(self.groups)) == size:
                raise mistake(f"{row!r} must be the letters of {size} different groups")
            through = list(map(self.groups.index, row))
            key = sum(1 << group for group in through)
            if table[key, 0] >= 0:
                raise mistake(f"{row!r} has the same groups as an earlier row")
            table[key] = through
        return table

    def by_group(self, rows: np.ndarray) -> list[np.ndarray]:
        """An array that has an entry for each row, cut into the groups."""
        return np.split(rows, self.edges[1:-1])

    def moves(self) -> Iterator[Move]:
        yield from zip(self.by_group(self.sources), self.by_group(self.places), strict=True)
        yield from ((ranking.sources, ranking.slots) for ranking in self._rankings)

    # The known matches

    def place(self, replay: Replay) -> None:
        self.teams = self._entrants(replay)
        self._make_schedule(replay)
        if self.teams is None:
            return
        self.group_of = dict(zip(self.teams, np.take(self.groups, self.group), strict=True))
        self._so_far = self._standings(replay, replay.slots[self.teams], []).take(np.zeros(1, np.intp))
        self.points = self._so_far.points[:, 0]
        finished = ~np.isin(self.group, self.group[self.sides[0]])
        if finished.any():
            self.play(replay)
            for _, slots in self.moves():
                replay.decided[slots] = finished.all()
            replay.decided[self.places] = finished[:, None]

    def _entrants(self, replay: Replay) -> Ints | None:
        """The team in each row, if the results so far or the matches within the groups tell."""
        ready = replay.decided[self.sources].all(axis=0)
        if self.rules.draw or not ready.any():
            return None
        # Each team's group, or -1. The last row is for outsiders.
        nowhere = np.full((len(self.slots.teams) + 1, replay.size), -1, np.int32)
        group = put(nowhere, replay.slots[self.sources], self.group[:, None].astype(np.int32))
        if not (ready.all() and (group == group[:, :1]).all()):
            possible, fitting = ready, []
            for match in replay.unplaced:
                together = possible & (group[match.home] == group[match.away]) & (group[match.home] >= 0)
                if together.any():
                    possible = together
                    fitting.append(match)
            if not fitting or (group[:, possible] != group[:, [possible.argmax()]]).any():
                if results := [match for match in fitting if match.has_outcome]:
                    raise BayesDCError(
                        f"Scores do not tell who is in which group of the {self.name}, for {describe(results)}. "
                        "Say how the teams that were level were ranked, with order= (--order)."
                    )
                return None
            replay.keep(possible)
        return np.concatenate(list(map(np.sort, self.by_group(replay.slots[self.sources, 0]))))

    def _make_schedule(self, replay: Replay) -> None:
        """Lay out the matches that are played and those to play. While the teams are unknown, rows stand for them."""
        teams = np.arange(len(self.sources)) if self.teams is None else self.teams
        row = np.zeros(len(self.slots.teams), np.intp)
        row[teams] = range(len(teams))
        inside = set() if self.teams is None else set(teams.tolist())
        matches = [match for match in replay.unplaced if {match.home, match.away} <= inside]
        matches.sort(key=lambda match: not match.has_outcome)
        to_play, missing = fixture_list(self.rules, self.slots, self.by_group(teams), matches)
        if self.teams is not None:
            # In an order that owes nothing to that of the user's rows.
            for fixture in sorted(map(Fixture.with_host_first, to_play), key=lambda fixture: fixture[:3]):
                (self.results if fixture.match.played else self.coming).append(fixture)
            placed = {fixture.match.Index for fixture in to_play}
            replay.unplaced = [match for match in replay.unplaced if match.Index not in placed]
            to_play = self.coming

        scores = [(each.home, each.away, each.home_goals, each.away_goals) for *_, each in self.results]
        results = np.array(scores, int).reshape(-1, 4).T
        self._played = Scores(results[2:, :, None].astype(np.int16, order="C"), row.take(results[:2]))
        self.sides = row.take(completions(self.results, to_play, missing))
        venues = [fixture.venue for fixture in to_play] + [EITHER] * (missing.sum() // 2)
        self.venues = np.array([HOME if venue == EITHER else venue for venue in venues], np.intp)
        self._own = np.full((len(venues), len(row)), -1, np.int32)  # see `GoalRates.of_batch`
        self._what_ifs = {}  # the outcome that was given without a score, by position among the matches to play
        for position, (home, away, venue, match) in enumerate(self.coming):
            if venue != EITHER:
                self._own[position, [home, away]] = 2 * position, 2 * position + 1
            if match.has_outcome:
                self._what_ifs[position] = {home: 1, away: -1}.get(self.slots.number.get(match.winner, -1), 0)

    def matches_by_row(self) -> tuple[Ints, Ints]:
        """How many matches each row has played, and how many it has to come."""
        count = partial(np.bincount, minlength=len(self.sources))
        return count(self._played.sides.ravel()), count(self.sides[0].ravel())

    def positions(self) -> Ints:
        """Each row's position by the results so far: in its group, or after a split in the whole league.

        Head-to-head results count only among teams that have no more matches against each other.
        """
        overall = [name for name in self.rules.tie_breaks if not name.startswith("h2h_")]
        in_full, without, by_points = (
            self._so_far.rank(names, self.rules.reapply_h2h, self.edges)[:, 0]
            for names in (self.rules.tie_breaks, overall, [])
        )
        home, away = by_points[self.sides[0]]
        rank = np.where(np.isin(by_points, home[home == away]), without, in_full)
        return 1 + (rank if self.rules.split else rank - self.edges[self.group])

    def points_range(self) -> range:
        """Every total of points that a team might have once this stage is over."""
        before = self.before.points_range() if self.before else range(1)
        most = self.rules.win_points * np.add(*self.matches_by_row()).max()
        return range(before.start - self.deducted.max(), before.stop + most)

    def progress(self) -> tuple[int, int]:
        total = len(self.results) + len(self.venues)
        return total, total

    def rounds_left(self) -> int:
        return int(self.matches_by_row()[1].max())

    def dates(self) -> list[pd.Timestamp]:
        return [fixture.date for fixture in self.coming] + [pd.NaT] * (len(self.venues) - len(self.coming))

    def open_matches(self) -> Iterator[OpenMatch]:
        for position, fixture in enumerate(self.coming):
            if not fixture.match.has_outcome:
                yield OpenMatch(fixture, (self.name, 0), slice(position, position + 1), may_draw=True)

    # What may yet happen

    def narrow(self, possible: Bools) -> None:
        """Bound each team's final points, and so its place: it is behind any that it cannot catch."""
        earlier = self.before.points_bounds if self.before else np.zeros((2, possible.shape[1]), int)
        if self.teams is None:
            entrants, (lowest, highest) = possible[self.sources], self._carried(earlier[:, None])[0] - self.deducted
        else:
            entrants, lowest, highest = possible[self.teams], self.points[:, None], self.points[:, None]
        # By row and by the team that may be in it.
        lowest = np.where(entrants, lowest, UNREACHABLE)
        highest = np.where(entrants, highest + self.rules.win_points * self.matches_by_row()[1][:, None], -UNREACHABLE)
        everyone = entrants.any(axis=0)
        self.points_bounds = np.where(everyone, [lowest.min(axis=0), highest.max(axis=0)], earlier)
        for rows in self.by_group(np.arange(len(entrants))):
            sure = entrants[rows].any(axis=0)
            if self.teams is None:
                sure &= self._sure_to_enter(self.sources[rows], possible)
            bounds = lowest[rows].min(axis=0), highest[rows].max(axis=0)
            possible[self.places[rows]] &= _possible_places(len(rows), bounds, sure)
        possible[self.overall] &= _possible_places(len(self.overall), self.points_bounds, everyone)

    def _sure_to_enter(self, sources: Ints, possible: Bools) -> Bools | bool:
        """The teams that cannot finish the table before anywhere but in these places."""
        if not self.rules.carries_on or len(self.before.shown) < possible.shape[1]:
            return False
        return ~possible[np.setdiff1d(self.before.shown, sources)].any(axis=0)

    def may_meet(self, possible: Bools) -> Meetings:
        if self.teams is None:
            for sources in self.by_group(self.sources):
                teams = possible[sources].any(axis=0)
                yield from ((np.outer(teams, teams), venue) for venue in set(self.venues))
        else:
            meet = np.zeros((possible.shape[1],) * 2, bool)
            meet[*self.teams[self.sides[:, :, self._own.max(axis=1) < 0]].swapaxes(0, 1)] = True
            yield meet, HOME

    # Playing

    def play(self, runs: Runs) -> None:
        teams, sides = self._teams(runs), self.sides[runs.batch % len(self.sides)]
        # Known teams are the same in every run, so one column serves.
        meeting = (teams if self.teams is None else teams[:, :1])[sides]
        rates = runs.rates(self.name, meeting, self.venues, self._own)
        goals = runs.scores(rates)
        for position, outcome in self._what_ifs.items():
            _redraw_until(outcome, goals[:, position], rates[:, position], runs)
        runs.margins[self.name, 0] = meeting, goals[0] - goals[1]

        standings = self._standings(runs, teams, [Scores(goals, sides)])
        rank = standings.rank(self.rules.tie_breaks, self.rules.reapply_h2h, self.edges)
        runs.fill(self.places, put(teams, self._draw_lots(rank, teams, self.edges, runs.rng), teams))
        rows = np.arange(len(teams), dtype=np.int32)[:, None]
        place = rows if self.rules.split else rows - self.edges[self.group, None].astype(np.int32)
        runs.points[self] = put(runs.points[self.before], teams, standings.points)
        runs.standings, runs.row = standings, put(runs.row, teams, rows)
        runs.place = put(runs.place, runs.slots[self.places], place)
        for ranking in self._rankings:
            self._rank_across_groups(ranking, teams, runs)
        if len(self.overall):
            runs.place = put(runs.place, runs.slots[self.overall], rows)

    def _teams(self, runs: Runs) -> Counts:
        # The first slots hold the teams themselves, so a team's number is also a slot.
        return runs.slots[self.sources if self.teams is None else self.teams]

    def _standings(self, runs: Runs, teams: Counts, drawn: list[Scores]) -> Standings:
        """The records from the results and these further scores, with whatever carries over."""
        standings = Standings([self._played, *drawn], self.rules.win_points, -self.deducted.take(teams))
        if self.rules.carries_on:
            opening, rounding = self._carried(pick(runs.points[self.before], teams))
            kept = np.not_equal(self.rules.carries, "none").astype(np.int32)[self.group, None]
            standings.opening += opening
            standings.earlier = Earlier(runs.standings, pick(runs.row, teams), kept)
            standings.totals = {"rounding": rounding, "earlier_position": -pick(runs.place, teams)}
        return standings

    def _carried(self, points: Counts) -> tuple[Counts, Counts]:
        """The points that each row starts on, given those it had; and the half points that rounding cost it."""
        kept, round_up = np.array([HALVES_KEPT[carry] for carry in self.rules.carries], np.int32).T[:, self.group, None]
        opening = (kept * points + round_up) // 2
        return opening, kept * points - 2 * opening

    def _rank_across_groups(self, ranking: Ranking, teams: Counts, runs: Runs) -> None:
        standings, sizes = runs.standings, np.diff(self.edges)
        criteria = [standings.points, *map(standings.total, ranking.tie_breaks)]
        if ranking.slots is self.overall:
            criteria.append(-pick(runs.place, teams))
        elif sizes.min() < sizes.max():
            # So that all have played as many, matches against the last teams of the larger groups do not count.
            mini_table = (1 + teams) * (pick(runs.place, teams) >= sizes.min())
            for at, name in enumerate(["points", *ranking.tie_breaks]):
                if not name.startswith("opponents_"):
                    criteria[at] = criteria[at] - standings.among(name, None) + standings.among(name, mini_table)
        candidates = runs.slots[ranking.sources]
        rows, rank, edges = pick(runs.row, candidates), np.zeros_like(candidates), np.array([0, len(candidates)])
        for values in criteria:
            rank = separate(rank, pick(values, rows), edges)
        rank = self._draw_lots(rank, candidates, edges, runs.rng)
        best = put(rank, rank, np.arange(len(rank), dtype=np.int32)[:, None])[: len(ranking.slots)]
        if ranking.allocation is not None:
            best = ranking.allocation.T.take((1 << best).sum(axis=0), axis=1)
        runs.fill(ranking.slots, pick(candidates, best))

    def _draw_lots(self, rank: Counts, teams: Counts, edges: Ints, rng: Generator) -> Counts:
        """Separate the teams that still share a rank: by the user's order, and then at random."""
        tied = np.flatnonzero(has_ties(rank))
        teams = teams.take(tied, axis=1)
        # Adding the team's number keeps any two lots apart, and decides one tie in eight million.
        lots = rng.integers(LOTS, size=teams.shape, dtype=np.int32) * limits.COMPETITION_TEAMS + teams
        rank[:, tied] = separate(separate(rank.take(tied, axis=1), self.priority.take(teams), edges), lots, edges)
        return rank

    def count(self, counts: Counts, runs: Runs, kept: Bools) -> None:
        teams = runs.slots[self.shown]
        kernels.count(counts, teams, pick(runs.points[self], teams) - self.points_range().start, kept)


def _possible_places(size: int, bounds: Sequence[Ints] | Ints, sure: Bools) -> Bools:
    """Which teams may finish in each place of a group, (size, n_teams). Those that are `sure` are certainly in it."""
    lowest, highest = bounds
    surely_ahead = (sure[:, None] & (lowest[:, None] > highest)).sum(axis=0)
    perhaps_ahead = (highest[:, None] >= lowest).sum(axis=0) - 1  # but for itself
    place = np.arange(size)[:, None]
    return (surely_ahead <= place) & (place <= perhaps_ahead)


def _redraw_until(outcome: int, goals: Goals, rates: Singles, runs: Runs) -> None:
    """Make one match's `goals`, (2, n_runs), a home win (1), a draw (0) or an away win (-1), by rejection sampling."""
    wanting = np.flatnonzero(np.sign(goals[0] - goals[1]) != outcome)
    # An outcome so unlikely that every try fails almost surely has its lowest score.
    goals[:, wanting] = [[outcome > 0], [outcome < 0]]
    for doubling in range(DOUBLINGS):
        if not wanting.size:
            break
        again = np.resize(wanting, runs.size * 2**doubling)
        tried = runs.scores(rates.take(again, axis=1), again)
        fits = np.sign(tried[0] - tried[1]) == outcome
        goals[:, again[fits]] = tried[:, fits]
        wanting = np.setdiff1d(wanting, again[fits])
