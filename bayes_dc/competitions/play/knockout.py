"""A knockout round: what its known matches say, and playing the rest.

A team is in at most one tie of a round, so how a tie stands is kept by team. A tie's `lead` is the first
team's: in goals on aggregate, or in a series in matches won.
"""

from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.competitions.play.kernels import Counts, pick
from bayes_dc.competitions.play.runs import Replay, Runs
from bayes_dc.competitions.play.stage import NO_CELL, NO_MATCH, Fixture, Meetings, OpenMatch, Stage
from bayes_dc.competitions.rules.schema import KnockoutRules
from bayes_dc.competitions.rules.slots import Slots
from bayes_dc.competitions.season.results import describe
from bayes_dc.errors import DataError, warn
from bayes_dc.maths.random_scores import Singles, draw_scores
from bayes_dc.maths.scores import Bools
from bayes_dc.maths.ties import EXTRA_TIME

GOAL = 1024  # in a lead. Under the away-goals rule one of those is worth 1 more, which can only settle a level tie


class KnockoutStage(Stage):
    """One round of ties. `sides` and `outcomes` are slots, (2, n_ties), with the winners first."""

    def __init__(self, rules: KnockoutRules, slots: Slots, before: Any) -> None:
        super().__init__(rules, slots, before)
        self.rules = rules
        self.is_event = rules.event
        if not before and (rules.only_if_level or rules.decider == "better_placed"):
            raise self._mistake("only_if_level and decider need an earlier table")
        usual = rules.venue or ("home" if rules.most_matches > 1 else None)
        sides = []
        venues = []
        for name, (first, second, *venue) in rules.ties.items():
            where = f"tie {name}"
            sides.append(slots.take([first, second], where))
            venues.append(slots.venue(venue[0] if venue else usual, where))
            if len(sides[-1]) > 2:
                raise slots.mistake(where, "each side must be one slot")
        self._keep_apart(rules, sides)
        self.sources = np.concatenate(sides)
        self.sides = np.column_stack(sides)
        self.venues = np.array(venues)
        ties = zip(rules.ties, sides, strict=True)
        self.outcomes = np.column_stack([slots.add([f"W{name}", f"L{name}"], self.where, tie) for name, tie in ties])

        self.own_cells = np.full((rules.most_matches, len(slots.teams)), NO_CELL, np.int32)
        self._matches: dict[int, list] = {}  # those that were placed, by `_pair`
        self._played = np.zeros(len(slots.teams), np.int32)  # by team; all of them, if a winner was named
        self._leads: dict[int, Any] = {}  # by team; several, equally likely, if shoot-outs of a series are unknown
        self._hosts_first_leg = np.zeros_like(self._played, bool)

    # The known matches

    def place(self, replay: Replay) -> None:
        if not replay.is_ready(self.sides).any():
            return
        pairs = self._pairs(replay)
        possible = np.ones(replay.size, bool)
        for match in replay.unplaced.copy():
            pair = _pair(match.home, match.away)
            # The fit's own fixtures would give away who wins a round, or how a draw falls.
            usable = (match.played or match.given) and len(self._matches.get(pair, [])) < self.rules.most_matches
            if usable and (meet := possible & (pairs == pair).any(axis=0)).any():
                possible = meet
                self._matches.setdefault(pair, []).append(match)
                replay.unplaced.remove(match)
        for matches in self._matches.values():
            self._enter(matches)
        if self._matches:
            replay.keep(possible)
        replay.decided[self.outcomes] = self.play(replay) & replay.is_ready(self.sides)

    def _pairs(self, replay: Replay) -> Counts:
        """Who meets, (n_ties, n_runs), with 0 for a tie that is not ready or need not be played."""
        teams = replay.slots[self.sides]
        return np.where(replay.is_ready(self.sides) & (self.points_gap(teams, replay) == 0), _pair(*teams), 0)

    def _enter(self, matches: list) -> None:
        """Note how a tie stands after its known matches."""
        first = matches[0].home
        second = matches[0].away
        if self.rules.legs == len(matches) == 2 and matches[1].home == first and matches[1].played:
            raise DataError(f"{describe(matches[1:])} has the same home side as the first leg of its tie.")
        scored = [match for match in matches if match.played]
        played = len(scored)
        leads = self._leads_after(scored, first)
        for match in matches:
            if match.has_outcome and not match.played:
                played = self.rules.most_matches
                leads = [_stated_winner(match, first)]
                if leads == [0]:
                    raise DataError(f"{describe([match])} is a knockout tie, so name the team that goes through.")
        self._played[[first, second]] = played
        self._leads |= {first: leads, second: np.negative(leads)}

    def _leads_after(self, scored: list, team: int) -> list[int]:
        """A team's lead, for each way that unknown shoot-outs can have gone if the tie lasted this long."""
        if self.rules.legs == 2:
            lead = sum(_margin(match, team, self.rules.away_goals) for match in scored)
            # `winner` may as well mean the winner on the day, so it counts only if two legs end level.
            return [_stated_winner(scored[1], team) if len(scored) == 2 and not lead else lead]
        leads = [0]
        for number, match in enumerate(scored):
            by_score = np.sign(_margin(match, team, False))
            stated = _stated_winner(match, team)
            if by_score * stated < 0:
                raise DataError(f"The winner of {describe([match])} is given as the side that scored fewer goals.")
            won = by_score or stated
            # A single match that stays level is left to the decider, but each match of a series had a winner.
            ways = [won] if won or self.rules.best_of == 1 else [1, -1]
            leads = [lead + way for lead in leads if abs(lead) <= self.rules.best_of - number for way in ways]
            if not leads:
                raise DataError(f"The series in the {self.name} was over before {describe([match])}.")
        return leads

    def list_fixtures(self, replay: Replay) -> None:
        """Once every stage has placed its matches, list those of the ties that all surviving runs have."""
        pairs = self._pairs(replay)
        winners = self.outcomes[0]
        for pair, sides, venue in zip(pairs[:, 0], self.sides.T, self.venues, strict=True):
            if not pair or not (pairs == pair).any(axis=0).all():
                continue
            first, second = replay.slots[sides, 0].tolist()
            over = replay.decided[winners][pairs == pair].all()
            self._list_tie(first, second, venue, over, replay.unplaced)
            in_doubt = 0 < replay.happens(winners)[first].mean() < 1 if over else len(self._leads.get(first, [])) > 1
            if in_doubt and self.slots.referred_to.intersection(self.outcomes.flat):
                warn(
                    f"{self.slots.teams[first]} and {self.slots.teams[second]} ended level in the {self.name}, "
                    "and nothing says who won the shoot-out, so each wins half of the time. "
                    "Give the result with a `winner`."
                )

    def _list_tie(self, home: int, away: int, venue: int, over: bool, unplaced: list) -> None:
        """List a tie's known matches, and then those that it is sure to have."""
        rules = self.rules
        matches = self._matches.get(_pair(home, away), [])
        if not over:
            # The fit's own fixtures do not place a tie, but once its teams are known they are its matches.
            matches = matches + [
                each for each in unplaced if {each.home, each.away} == {home, away} and not each.played
            ]
            sure = max(rules.fewest_matches, self._played[home] + 1)
            matches += [NO_MATCH] * (sure - len(matches))
        if rules.legs == 2 and matches[0] is not NO_MATCH:
            home = matches[0].home
            away = matches[0].away
            self._hosts_first_leg[home] = True
        for number, match in enumerate(matches[: rules.most_matches]):
            fixture = Fixture(home, away, venue, match)
            if rules.legs == 1 and match.home == away:  # in a series, the hosts are as listed
                fixture = Fixture(away, home, venue, match)
            fixture = fixture.with_host_first()
            home, away = away, home
            if match.played:
                self.results.append(fixture)
                continue
            if match is not NO_MATCH:  # otherwise a draw may yet say who is at home
                self.own_cells[number, fixture[:2]] = 2 * len(self.coming) + np.arange(2)
            self.coming.append(fixture)
            if number == self._played[home] and not over:
                # To win the match that ends a tie is to go through.
                ends_tie = rules.best_of == 1 and number == rules.legs - 1
                key = self.name, -1 if ends_tie else number
                self.open_matches.append(OpenMatch(fixture, key, slice(None), rules.legs == 2 and not ends_tie))

    def may_meet(self, possible: Bools) -> Meetings:
        unfinished = self._played < self.rules.most_matches
        return zip(map(np.outer, *(possible[self.sides] & unfinished)), self.venues, strict=True)

    def progress(self) -> tuple[int, int]:
        fewest = 0 if self.rules.only_if_level else self.rules.fewest_matches
        return fewest * len(self.venues), self.rules.most_matches * len(self.venues)

    def rounds_left(self) -> int:
        return self.rules.most_matches - int(self._played.max())

    def dates(self) -> list[pd.Timestamp]:
        return [pd.DatetimeIndex([fixture.match.date for fixture in self.coming]).mean()]

    # Playing

    def play(self, runs: Runs) -> Bools:
        """Also return which ties needed no further match, as (n_ties, n_runs)."""
        rules = self.rules
        teams = runs.slots[self.sides]
        if rules.legs == 2:
            teams = np.where(self._hosts_first_leg.take(teams[1]), teams[::-1], teams)
        leads = np.zeros(runs.place.shape, np.int32)
        for team, choices in self._leads.items():
            leads[team] = runs.rng.choice(choices, runs.size)
        lead = pick(leads, teams[0])
        played = self._played.take(teams[0])
        over = played == rules.most_matches
        if rules.best_of > 1:
            over |= abs(lead) > rules.best_of - played

        # A series is played to its full length, as matches after one side has won it cannot change the winner.
        for number in range(rules.most_matches):
            if number:  # the sides take turns to host
                teams = teams[[1, 0]]
                lead = -lead
            rates = runs.rates(self.name, teams, self.venues, self.own_cells[[number]])
            home, away = runs.scores(rates).astype(np.int32)
            margin = home - away
            if rules.best_of > 1:
                margin = np.sign(self._decide(margin, rates, over, teams, runs))
            runs.margins[self.name, number] = teams, margin
            lead += (_on_aggregate(home, away, rules.away_goals) if rules.legs == 2 else margin) * (played <= number)

        gap = self.points_gap(teams, runs)
        lead = np.where(gap, gap, self._decide(lead, rates, over, teams, runs))
        runs.margins[self.name, -1] = teams, lead
        # The sides change over where the second has won. On a random mask, this is much faster than `np.where`.
        runs.fill(self.outcomes, teams + (teams[::-1] - teams) * (lead < 0))
        return over | (gap != 0)

    def _decide(self, lead: Counts, rates: Singles, over: Bools, teams: Counts, runs: Runs) -> Counts:
        """Settle each `lead` of 0, in place: by any extra time, unless the tie is `over`, and then by the decider."""
        if self.rules.extra_time:
            level = np.flatnonzero((lead == 0) & ~over)
            home, away = rates[:2].reshape(2, -1).take(level, axis=1) * EXTRA_TIME
            home, away = draw_scores(home, away, 0, runs.rng).astype(np.int32)
            lead.put(level, _on_aggregate(home, away, self.rules.away_goals))
        if self.rules.decider == "better_placed":
            lead = np.where(lead, lead, pick(runs.place, teams[1]) - pick(runs.place, teams[0]))
        level = np.flatnonzero(lead == 0)
        lead.put(level, np.where(runs.rng.random(len(level)) < 0.5, 1, -1))
        return lead

    def points_gap(self, teams: Counts, runs: Runs) -> Counts | int:
        """By how many points the first side is ahead in the table, if that spares them the tie; and otherwise 0."""
        if not self.rules.only_if_level:
            return 0
        points = runs.points[self.before]
        return pick(points, teams[0]) - pick(points, teams[1])


def _pair(first: Any, second: Any) -> Any:
    """One number for two teams, whichever is named first. It is negative if either is an outsider."""
    return np.minimum(first, second) * 2**16 + np.maximum(first, second)


def _on_aggregate(home_goals: Any, away_goals: Any, away_goals_rule: bool) -> Any:
    """What a score adds to the home side's lead."""
    return GOAL * home_goals - (GOAL + away_goals_rule) * away_goals


def _margin(match: Any, team: int, away_goals: bool) -> int:
    """What a known match, with any extra time, adds to a team's lead."""
    goals = match.home_goals_aet, match.away_goals_aet
    if np.isnan(match.home_goals_aet):
        goals = match.home_goals, match.away_goals
    margin = int(_on_aggregate(*goals, away_goals))
    return margin if match.home == team else -margin


def _stated_winner(match: Any, team: int) -> int:
    """1 if the shoot-out or the `winner` column names this team, -1 if it names the other, and otherwise 0."""
    named = {match.home_team: 1, match.away_team: -1}.get(match.winner, 0)
    home_won = int(np.nan_to_num(np.sign(match.home_pens - match.away_pens)) or named)
    return home_won if match.home == team else -home_won
