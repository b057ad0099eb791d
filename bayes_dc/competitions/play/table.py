"""A stage that is played for points: one league table, or several groups.

It has a row for each team, group after group. Its arrays are (n_rows, n_runs) unless they say otherwise.
"""

from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.random import Generator

from bayes_dc import limits
from bayes_dc.competitions.play.across_groups import Ranking, best_placed
from bayes_dc.competitions.play.kernels import Counts, pick, put, separate
from bayes_dc.competitions.play.runs import Replay, Runs
from bayes_dc.competitions.play.schedule import EITHER, completions, fixture_list
from bayes_dc.competitions.play.stage import NO_CELL, Fixture, Meetings, OpenMatch, Stage
from bayes_dc.competitions.play.standings import Earlier, Scores, Standings, has_ties
from bayes_dc.competitions.rules.schema import CARRIED, HALVES_KEPT, OVERALL, TableRules
from bayes_dc.competitions.rules.slots import HOME, Slots
from bayes_dc.competitions.season.results import describe
from bayes_dc.errors import BayesDCError
from bayes_dc.maths.random_scores import Goals, Singles
from bayes_dc.maths.scores import Bools, Ints

DOUBLINGS = 10  # of the number of tries at a score that has a given outcome
LOTS = 2**31 // limits.COMPETITION_TEAMS


class TableStage(Stage):
    """A table, with its groups and its fixture list.

    Attributes
    ----------
    groups, edges, group
        The groups' names, the row at which each begins (and then the number of rows), and each row's group.
    places, overall, shown
        The slots of the final places; of one ranking across conferences, if any; and of the places that users
        see, which after a split are those of the whole league.
    ranked
        The slots in which a team comes straight from this table.
    deducted, priority
        By team: the points taken away, and the user's order, which decides before lots do.
    teams, points
        The team in each row, or None if that depends on the run; and their official points so far.
    entry
        The slot that holds each row's team. The first slots hold the teams themselves, so this is `teams` if it can be.
    sides, venues
        Of the matches to play, `coming` first: the rows that meet, (n_completions, 2, n_to_play), and where.
    n_played, n_to_play
        Each row's numbers of matches.
    point_totals
        Every total of points that a team might have once this stage is over.
    """

    groups: list[str]
    teams: Ints | None = None

    def __init__(self, rules: TableRules, slots: Slots, before: "TableStage | None", is_first: bool) -> None:
        super().__init__(rules, slots, before)
        self.rules = rules
        self.is_event = not (is_first or rules.split) if rules.event is None else rules.event
        stated = slots.groups if is_first and not rules.draw else rules.groups
        if rules.split:
            if not before or not (before.groups == [""] or before.rules.split):
                raise self._mistake("a split must follow a table that has no groups")
            ranges = [f"{above + 1}..{last}" for above, last in pairwise(np.cumsum([0, *rules.split]))]
            stated = {places: [places] for places in ranges}
        members = [slots.take(places, f"group {name}") for name, places in stated.items()]
        sizes = list(map(len, members))
        if min(sizes) < 2:
            raise self._mistake("every group needs at least 2 teams")
        if is_first and sum(sizes) < len(slots.teams):
            raise self._mistake(f"the groups have {sum(sizes)} places for {len(slots.teams)} teams")
        self.groups = list(stated)
        self.sources = self.entry = np.concatenate(members)
        self.edges = np.cumsum([0, *sizes])
        self.group = np.arange(len(sizes)).repeat(sizes)
        self._top_row = 0 if rules.split else self.edges[self.group, None].astype(np.int32)  # where places count from
        carries = np.resize([HALVES_KEPT[carry] for carry in rules.carries], (len(sizes), 2)).astype(np.int32)
        self._halves_kept, self._half_added = carries.T[:, self.group, None]
        self.deducted, self.priority = np.zeros((2, len(slots.teams)), np.int32)
        self._keep_apart(rules, members)
        self._check_carry()
        self._add_places(rules, slots)

    def _add_places(self, rules: TableRules, slots: Slots) -> None:
        """Define the slots that the table fills."""
        first_slot = len(slots.names)
        numbers = [str(row + 1) for row in range(len(self.sources))]
        for name, (first, last) in zip(self.groups, pairwise(self.edges), strict=True):
            names = numbers[first:last] if rules.split else [number + name for number in numbers[: last - first]]
            slots.add_places(self.name, names, self.where, self.sources[first:last])
        self.places = self.shown = np.arange(first_slot, len(slots.names))
        if rules.split:
            self.shown = np.append(self.places, self.before.shown[len(numbers) :])
        self.overall = self.places[:0]
        self._rankings = [best_placed(best, self.groups, slots) for best in rules.best]
        if rules.has_conferences:
            self.overall = slots.add_places(self.name, numbers, self.where, self.places)
            slots.take(numbers, self.where)  # these teams move on from their places in the conferences
            tie_breaks = [name for name in rules.tie_breaks if name in OVERALL]
            self._rankings.append(Ranking(tie_breaks, self.places, self.overall))
        self.ranked = range(first_slot, len(slots.names))

    def _check_carry(self) -> None:
        """Refuse points or tie-breaks that carry over from a table that some team may not have been in."""
        if self.rules.carries_on:
            straight = set(self.before.ranked if self.before else ())
            for pot in self.pots:
                if straight.issuperset(pot.sources):
                    straight.update(pot.slots)
            if not straight.issuperset(self.sources):
                raise self._mistake(
                    "points that carry over need an earlier table, from which every team comes straight"
                )
        elif needing := [name for name in self.rules.tie_breaks if name in CARRIED]:
            raise self._mistake(f"the tie-break {needing[0]!r} needs a split, or points that carry over")

    def by_group(self, rows: np.ndarray) -> list[np.ndarray]:
        """An array that has an entry for each row, cut into the groups."""
        return np.split(rows, self.edges[1:-1])

    # The known matches

    def place(self, replay: Replay) -> None:
        self.teams = self._entrants(replay)
        if self.teams is None:
            rows = np.arange(len(self.sources))  # which stand in for the teams
            self._lay_out(rows, *fixture_list(self.rules, self.slots, self.by_group(rows), []))
            return
        self.entry = self.teams
        self.group_of = dict(zip(self.teams, np.take(self.groups, self.group), strict=True))
        fixtures, missing = fixture_list(self.rules, self.slots, self.by_group(self.teams), replay.unplaced)
        placed = {fixture.match.Index for fixture in fixtures}
        replay.unplaced = [match for match in replay.unplaced if match.Index not in placed]
        # In an order that owes nothing to that of the user's rows.
        for fixture in sorted(map(Fixture.with_host_first, fixtures), key=lambda fixture: fixture[:3]):
            (self.results if fixture.match.played else self.coming).append(fixture)
        self._lay_out(self.teams, self.coming, missing)

        self._so_far = self._standings(replay, replay.slots[self.teams, :1], [])
        self.points = self._so_far.points[:, 0]
        finished = ~np.isin(self.group, self.group[self.sides[0]])
        if finished.any():
            self.play(replay)
            replay.decided[self.ranked] = finished.all()
            replay.decided[self.places] = finished[:, None]

    def _entrants(self, replay: Replay) -> Ints | None:
        """The team in each row, if the results so far or the matches within the groups tell."""
        possible = replay.is_ready(self.sources)
        if self.rules.draw or not possible.any():
            return None
        # Each team's group, or -1. The last row is for outsiders.
        nowhere = np.full((len(self.slots.teams) + 1, replay.size), -1, np.int32)
        group = put(nowhere, replay.slots[self.sources], self.group[:, None].astype(np.int32))
        if not (possible & (group == group[:, :1])).all():
            fitting = []
            for match in replay.unplaced:
                together = possible & (group[match.home] == group[match.away]) & (group[match.home] >= 0)
                if together.any():
                    possible = together
                    fitting.append(match)
            if not fitting or np.ptp(group[:, possible], axis=1).any():
                if results := [match for match in fitting if match.has_outcome]:
                    raise BayesDCError(
                        f"Scores do not tell who is in which group of the {self.name}, for {describe(results)}. "
                        "Say how the teams that were level were ranked, with order= (--order)."
                    )
                return None
            replay.keep(possible)
        teams = replay.slots[self.sources, 0]
        return teams[np.lexsort((teams, self.group))]

    def _lay_out(self, teams: Ints, to_play: list[Fixture], missing: Ints) -> None:
        """Put the results and the matches to play in arrays. `missing` is as `fixture_list` gives it."""
        row = np.zeros(len(self.slots.teams), np.intp)
        row[teams] = range(len(teams))
        scores = [(each.home, each.away, each.home_goals, each.away_goals) for *_, each in self.results]
        results = np.array(scores, np.int16).reshape(-1, 4).T
        self._played = Scores(results[2:, :, None].copy(), row.take(results[:2]))
        self.sides = row.take(completions(self.results, to_play, missing))
        self.venues = np.full(self.sides.shape[2], HOME)
        self.venues[: len(to_play)] = [HOME if fixture.venue == EITHER else fixture.venue for fixture in to_play]

        self.own_cells = np.full((len(self.venues), len(row)), NO_CELL, np.int32)
        for position, fixture in enumerate(self.coming):
            if fixture.venue != EITHER:
                self.own_cells[position, fixture[:2]] = 2 * position, 2 * position + 1
            if not fixture.match.has_outcome:
                self.open_matches.append(OpenMatch(fixture, (self.name, 0), slice(position, position + 1), True))

        self.n_played = np.bincount(self._played.sides.flat, minlength=len(teams))
        self.n_to_play = np.bincount(self.sides[0].flat, minlength=len(teams))
        earlier = self.before.point_totals if self.before else range(1)
        most = self.rules.win_points * max(self.n_played + self.n_to_play)
        self.point_totals = range(earlier.start - self.deducted.max(), earlier.stop + most)

    def positions(self) -> Ints:
        """Each row's position by the results so far: in its group, or after a split in the whole league.

        Head-to-head results count only among teams that have no more matches against each other.
        """
        overall = [name for name in self.rules.tie_breaks if not name.startswith("h2h_")]
        in_full, without, by_points = (
            self._so_far.rank(names, self.rules.reapply_h2h, self.edges)
            for names in (self.rules.tie_breaks, overall, [])
        )
        home, away = by_points[self.sides[0]]
        rank = np.where(np.isin(by_points, home[home == away]), without, in_full)
        return np.ravel(1 + rank - self._top_row)

    def progress(self) -> tuple[int, int]:
        total = len(self.results) + len(self.venues)
        return total, total

    def rounds_left(self) -> int:
        return int(self.n_to_play.max())

    def dates(self) -> list[pd.Timestamp]:
        return [fixture.match.date for fixture in self.coming] + [pd.NaT] * (len(self.venues) - len(self.coming))

    def may_meet(self, possible: Bools) -> Meetings:
        entrants = possible[self.entry]
        rows_meet = np.zeros((len(entrants),) * 2, bool)
        rows_meet[*self.sides[..., self.own_cells.max(axis=1) < 0].swapaxes(0, 1)] = True
        for venue in set(self.venues):
            yield entrants.T @ rows_meet @ entrants, venue

    # Playing

    def play(self, runs: Runs) -> None:
        teams = runs.slots[self.entry]
        sides = self.sides[runs.batch % len(self.sides)]
        # Known teams are the same in every run, so one column serves.
        meeting = (teams if self.teams is None else teams[:, :1])[sides]
        rates = runs.rates(self.name, meeting, self.venues, self.own_cells)
        goals = runs.scores(rates)
        for position, (home, away, _, match) in enumerate(self.coming):
            if match.has_outcome:  # a what-if that names a winner
                outcome = {home: 1, away: -1}.get(self.slots.number.get(match.winner, -1), 0)
                _redraw_until(outcome, goals[:, position], rates[:, position], runs)
        runs.margins[self.name, 0] = meeting, goals[0] - goals[1]

        runs.standings = standings = self._standings(runs, teams, [Scores(goals, sides)])
        rank = standings.rank(self.rules.tie_breaks, self.rules.reapply_h2h, self.edges)
        runs.fill(self.places, put(teams, self._draw_lots(rank, teams, self.edges, runs.rng), teams))
        rows = np.arange(len(teams), dtype=np.int32)[:, None]
        runs.points[self] = put(runs.points[self.before], teams, standings.points)
        runs.row = put(runs.row, teams, rows)
        runs.place = put(runs.place, runs.slots[self.places], rows - self._top_row)
        for ranking in self._rankings:
            self._rank_across_groups(ranking, teams, runs)
        if len(self.overall):
            runs.place = put(runs.place, runs.slots[self.overall], rows)

    def _standings(self, runs: Runs, teams: Counts, simulated: list[Scores]) -> Standings:
        """The records from the results and these further scores, with whatever carries over."""
        scores = [self._played, *simulated] if self.results else simulated
        standings = Standings(scores, self.rules.win_points, -self.deducted.take(teams))
        if self.rules.carries_on:
            opening, rounding = self.carried(pick(runs.points[self.before], teams))
            tie_breaks = {"rounding": rounding, "earlier_position": -pick(runs.place, teams)}
            standings.opening += opening
            standings.earlier = Earlier(runs.standings, pick(runs.row, teams), self._halves_kept > 0, tie_breaks)
        return standings

    def carried(self, points: Counts) -> tuple[Counts, Counts]:
        """The points that each row starts on, given those it had; and the half points that rounding cost it."""
        halves = self._halves_kept * points
        opening = (halves + self._half_added) // 2
        return opening, halves - 2 * opening

    def _rank_across_groups(self, ranking: Ranking, teams: Counts, runs: Runs) -> None:
        is_overall = ranking.slots is self.overall
        sizes = np.diff(self.edges)
        mini_table = None
        if np.ptp(sizes) and not is_overall:
            # So that all have played as many, matches against the last teams of the larger groups do not count.
            mini_table = np.where(pick(runs.place, teams) < sizes.min(), -1, teams)
        criteria = [runs.standings.criterion(name, mini_table) for name in ["points", *ranking.tie_breaks]]
        if is_overall:
            criteria.append(-pick(runs.place, teams))

        candidates = runs.slots[ranking.sources]
        rows = pick(runs.row, candidates)
        edges = np.array([0, len(candidates)])
        rank = np.zeros_like(candidates)
        for values in criteria:
            rank = separate(rank, pick(values, rows), edges)
        rank = self._draw_lots(rank, candidates, edges, runs.rng)
        best = put(rank, rank, np.arange(len(rank), dtype=np.int32)[:, None])[: len(ranking.slots)]
        if ranking.allocation is not None:
            best = ranking.allocation.take((1 << best).sum(axis=0), axis=1)
        runs.fill(ranking.slots, pick(candidates, best))

    def _draw_lots(self, rank: Counts, teams: Counts, edges: Ints, rng: Generator) -> Counts:
        """Separate the teams that still share a rank: by the user's order, and then at random."""
        tied = np.flatnonzero(has_ties(rank))
        teams = teams.take(tied, axis=1)
        # Adding the team's number keeps any two lots apart, and decides one tie in eight million.
        lots = rng.integers(LOTS, size=teams.shape, dtype=np.int32) * limits.COMPETITION_TEAMS + teams
        rank[:, tied] = separate(separate(rank.take(tied, axis=1), self.priority.take(teams), edges), lots, edges)
        return rank


def _redraw_until(outcome: int, goals: Goals, rates: Singles, runs: Runs) -> None:
    """Make one match's `goals`, (2, n_runs), a home win (1), a draw (0) or an away win (-1), by rejection sampling."""
    wanting = np.flatnonzero(np.sign(goals[0] - goals[1]) != outcome)
    # An outcome so unlikely that every try fails almost surely has its lowest score.
    goals[:, wanting] = [[outcome > 0], [outcome < 0]]
    for doubling in range(DOUBLINGS):
        if not wanting.size:
            break
        again = np.resize(wanting, runs.size * 2**doubling)
        tried = runs.scores(rates[:, None].take(again, axis=2), again)[:, 0]
        fits = np.sign(tried[0] - tried[1]) == outcome
        goals[:, again[fits]] = tried[:, fits]
        wanting = np.setdiff1d(wanting, again[fits])
