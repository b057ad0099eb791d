"""A knockout round: what its known matches say, and playing the rest.

A team is in at most one tie of a round, so how a tie stands is kept by team. A tie's `lead` is the first
team's: in goals on aggregate, or in a series in matches won.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.competitions.play import kernels
from bayes_dc.competitions.play.kernels import Counts, pick
from bayes_dc.competitions.play.runs import Replay, Runs
from bayes_dc.competitions.play.stage import NO_MATCH, Fixture, Meetings, Move, OpenMatch, Stage
from bayes_dc.competitions.rules.schema import KnockoutRules
from bayes_dc.competitions.rules.slots import Slots
from bayes_dc.competitions.season.results import describe
from bayes_dc.errors import DataError, warn
from bayes_dc.maths.random_scores import Singles, draw_scores
from bayes_dc.maths.scores import Bools, Ints
from bayes_dc.maths.ties import EXTRA_TIME

GOAL = 1024  # in a lead. Under the away-goals rule one of those is worth 1 more, which can only settle a level tie


class KnockoutStage(Stage):
    """One round of ties. `sides` and `outcomes` are slots, (2, n_ties), with the winners first."""

    def __init__(self, rules: KnockoutRules, slots: Slots, before: Any) -> None:
        super().__init__(rules, slots, before)
        self.rules, self.is_event, n_teams = rules, rules.event, len(slots.teams)
        if before is None and (rules.only_if_level or rules.decider == "better_placed"):
            raise self._mistake("only_if_level and decider need an earlier table")
        usual, sides, venues = rules.venue or ("home" if rules.most_matches > 1 else None), [], []
        for name, tie in rules.ties.items():
            sides.append(slots.take(tie[:2], f"tie {name}"))
            venues.append(slots.venue(tie[2] if len(tie) > 2 else usual, f"tie {name}"))
            if len(sides[-1]) > 2:
                raise slots.mistake(f"tie {name}", "each side must be one slot")
        self.sides, self.venues, self.sources = np.column_stack(sides), np.array(venues), np.concatenate(sides)
        self._keep_apart(rules, sides)
        names = [f"{outcome}{name}" for outcome in "WL" for name in rules.ties]
        self.outcomes = slots.add(names, self.where).reshape(2, -1)

        self._matches: dict[int, list[Any]] = {}  # those that were placed, by `_pair`
        self._played = np.zeros(n_teams, np.int32)  # by team; all of them, if a winner was named
        self._leads: dict[int, Ints] = {}  # by team; several, equally likely, if shoot-outs of a series are unknown
        self._hosts_first_leg = np.zeros(n_teams, bool)
        self._own = np.full((rules.most_matches, n_teams), -1, np.int32)  # see `GoalRates.of_batch`
        self._next: list[Fixture] = []  # of each tie that is known and not over

    def moves(self) -> Iterator[Move]:
        return zip(self.sides.T, self.outcomes.T, strict=True)

    def place(self, replay: Replay) -> None:
        if not replay.decided[self.sides].all(axis=0).any():
            return
        pairs, possible = self._pairs(replay), np.ones(replay.size, bool)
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
        over = self.play(replay)
        replay.decided[self.outcomes] = replay.decided[self.sides].all(axis=0) & over

    def _pairs(self, replay: Replay) -> Counts:
        """Who meets, (n_ties, n_runs), with 0 for a tie that is not ready or need not be played."""
        teams = replay.slots[self.sides]
        ready = replay.decided[self.sides].all(axis=0) & (self._points_gap(teams, replay) == 0)
        return _pair(*teams) * ready

    def _enter(self, matches: list[Any]) -> None:
        """Note how a tie stands after its known matches."""
        first, second = matches[0].home, matches[0].away
        if self.rules.legs == len(matches) == 2 and matches[1].home == first and matches[1].played:
            raise DataError(f"{describe(matches[1:])} has the same home side as the first leg of its tie.")
        scored = [match for match in matches if match.played]
        played, leads = len(scored), self._leads_after(scored, first)
        for match in matches:
            if match.has_outcome and not match.played:
                played, leads = self.rules.most_matches, [_stated_winner(match, first)]
                if leads == [0]:
                    raise DataError(f"{describe([match])} is a knockout tie, so name the team that goes through.")
        self._played[[first, second]] = played
        self._leads |= {first: np.array(leads), second: np.negative(leads)}

    def _leads_after(self, scored: list[Any], team: int) -> list[int]:
        """A team's lead, for each way that unknown shoot-outs can have gone if the tie lasted this long."""
        if self.rules.legs == 2:
            lead = sum(_margin(match, team, self.rules.away_goals) for match in scored)
            # `winner` may as well mean the winner on the day, so it counts only if two legs end level.
            return [_stated_winner(scored[1], team) if len(scored) == 2 and not lead else lead]
        winners = [_match_winner(match, team) for match in scored]
        if self.rules.best_of == 1:
            return [sum(winners)]
        ways = product(*([winner] if winner else [1, -1] for winner in winners))
        leads = [sum(way) for way in ways if abs(sum(way[:-1])) <= self.rules.best_of - len(way[:-1])]
        if not leads:
            raise DataError(f"The series in the {self.name} was over before {describe(scored[-1:])}.")
        return leads

    def list_fixtures(self, replay: Replay) -> None:
        """Once every stage has placed its matches, list those of the ties that all surviving runs have."""
        pairs = self._pairs(replay)
        for tie, pair in enumerate(pairs[:, 0].tolist()):
            if pair and (pairs == pair).any(axis=0).all():
                first, second = replay.slots[self.sides[:, tie], 0].tolist()
                over = replay.decided[self.outcomes[0]][pairs == pair].all()
                self._list_tie(Fixture(first, second, self.venues[tie]), over, replay.unplaced)
                won = (replay.slots[self.outcomes[0]] == first).any(axis=0)
                in_doubt = 0 < won.mean() < 1 if over else len(self._leads.get(first, [])) > 1
                if in_doubt and self.slots.referred_to.intersection(self.outcomes.flat):
                    warn(
                        f"{self.slots.teams[first]} and {self.slots.teams[second]} ended level in the {self.name}, "
                        "and nothing says who won the shoot-out, so each wins half of the time. "
                        "Give the result with a `winner`."
                    )

    def _list_tie(self, tie: Fixture, over: bool, unplaced: list[Any]) -> None:
        """List a tie's known matches, and then those that it is sure to have."""
        rules, pair, teams = self.rules, _pair(tie.home, tie.away), [tie.home, tie.away]
        matches = self._matches.get(pair, [])
        if not over:
            # The fit's own fixtures do not place a tie, but once its teams are known they are its matches.
            matches = matches + [each for each in unplaced if _pair(each.home, each.away) == pair and not each.played]
            sure = max(rules.fewest_matches, self._played[tie.home] + 1)
            matches = (matches + [NO_MATCH] * (sure - len(matches)))[: rules.most_matches]
        if rules.legs == 2 and matches[0] is not NO_MATCH:
            teams = [matches[0].home, matches[0].away]
            self._hosts_first_leg[teams[0]] = True
        for number, match in enumerate(matches):
            as_listed = rules.legs == 1 and match is not NO_MATCH
            home, away = (match.home, match.away) if as_listed else (teams[number % 2], teams[1 - number % 2])
            fixture = Fixture(home, away, tie.venue, match).with_host_first()
            if match.played:
                self.results.append(fixture)
                continue
            if match is not NO_MATCH:  # otherwise a draw may yet say who is at home
                self._own[number, [fixture.home, fixture.away]] = 2 * len(self.coming) + np.arange(2)
            self.coming.append(fixture)
            if number == self._played[home] and not over:
                self._next.append(fixture)

    def narrow(self, possible: Bools) -> None:
        """A tie that is only for sides level on points cannot be won by one that cannot catch the other."""
        if self.rules.only_if_level:
            sides, (lowest, highest) = possible[self.sides], self.before.points_bounds
            may_catch = (highest[:, None] >= lowest) & ~np.eye(len(lowest), dtype=bool)
            for outcome, against in zip(self.outcomes, [may_catch.T, may_catch], strict=True):
                possible[outcome] &= (sides & (sides[::-1] @ against)).any(axis=0)

    def may_meet(self, possible: Bools) -> Meetings:
        unfinished = self._played < self.rules.most_matches
        return zip(map(np.outer, *(possible[self.sides] & unfinished)), self.venues, strict=True)

    def progress(self) -> tuple[int, int]:
        fewest = 0 if self.rules.only_if_level else self.rules.fewest_matches
        return fewest * len(self.venues), self.rules.most_matches * len(self.venues)

    def rounds_left(self) -> int:
        return self.rules.most_matches - int(self._played.max())

    def dates(self) -> list[pd.Timestamp]:
        return [pd.DatetimeIndex([fixture.date for fixture in self.coming]).mean()]

    def open_matches(self) -> Iterator[OpenMatch]:
        for fixture in self._next:
            number = self._played[fixture.home]
            # To win the match that ends a tie is to go through.
            if self.rules.best_of == 1 and number == self.rules.legs - 1:
                number = -1
            yield OpenMatch(fixture, (self.name, number), slice(None), may_draw=self.rules.legs == 2 and number == 0)

    def play(self, runs: Runs) -> Bools:
        """Also return which ties needed no further match, as (n_ties, n_runs)."""
        rules, teams = self.rules, runs.slots[self.sides]
        if rules.legs == 2:
            teams = np.where(self._hosts_first_leg.take(teams[1]), teams[::-1], teams)
        leads = np.zeros(runs.place.shape, np.int32)
        for team, choices in self._leads.items():
            leads[team] = runs.rng.choice(choices, runs.size)
        lead, played = pick(leads, teams[0]), self._played.take(teams[0])
        over = played == rules.most_matches
        if rules.best_of > 1:
            over |= abs(lead) > rules.best_of - played

        # A series is played to its full length, as matches after one side has won it cannot change the winner.
        for number in range(rules.most_matches):
            if number:  # the sides take turns to host
                teams, lead = teams[[1, 0]], -lead
            rates = runs.rates(self.name, teams, self.venues, self._own[[number]])
            home, away = runs.scores(rates).astype(np.int32)
            margin = on_the_day = home - away
            if rules.best_of > 1:
                margin = on_the_day = np.sign(self._decide(margin, rates, ~over, teams, runs))
            elif rules.legs == 2:
                margin = _on_aggregate(home, away, rules.away_goals)
            lead += margin * (played <= number)
            runs.margins[self.name, number] = teams, on_the_day

        gap = self._points_gap(teams, runs)
        lead = np.where(gap == 0, self._decide(lead, rates, ~over, teams, runs), gap)
        runs.margins[self.name, -1] = teams, lead
        winners = teams[1] + (teams[0] - teams[1]) * (lead > 0)
        runs.fill(self.outcomes, np.array([winners, teams[0] + teams[1] - winners]))
        return over | (gap != 0)

    def _decide(self, lead: Counts, rates: Singles, live: Bools, teams: Counts, runs: Runs) -> Counts:
        """The lead of the first of `teams`, never 0: after any extra time where the tie is `live`, and the decider."""
        flat = lead.flatten()
        if self.rules.extra_time:
            level = np.flatnonzero((lead == 0) & live)
            home, away = rates[:2].reshape(2, -1).take(level, axis=1) * EXTRA_TIME
            home, away = draw_scores(home, away, 0, runs.rng).astype(np.int32)
            flat[level] = _on_aggregate(home, away, self.rules.away_goals)
        if self.rules.decider == "better_placed":
            flat = np.where(flat == 0, (pick(runs.place, teams[1]) - pick(runs.place, teams[0])).ravel(), flat)
        level = np.flatnonzero(flat == 0)
        flat[level] = np.where(runs.rng.random(len(level)) < 0.5, 1, -1)
        return flat.reshape(lead.shape)

    def _points_gap(self, teams: Counts, runs: Runs) -> Counts | int:
        """By how many points the first side is ahead in the table, if that spares them the tie."""
        if not self.rules.only_if_level:
            return 0
        return pick(runs.points[self.before], teams[0]) - pick(runs.points[self.before], teams[1])

    def count(self, counts: Counts, runs: Runs, kept: Bools) -> None:
        first, second = teams = runs.slots[self.sides]
        # A tie that is not played counts on the diagonal, which nothing reads.
        kernels.count(counts, first, np.where(self._points_gap(teams, runs) == 0, second, first), kept)


def _pair(first: Any, second: Any) -> Any:
    """One number for two teams, whichever is named first. It is negative if either is an outsider."""
    return np.minimum(first, second) * 2**16 + np.maximum(first, second)


def _on_aggregate(home_goals: Any, away_goals: Any, away_goals_rule: bool) -> Any:
    """What a score adds to the home side's lead."""
    return GOAL * home_goals - (GOAL + away_goals_rule) * away_goals


def _margin(match: Any, team: int, away_goals: bool = False) -> int:
    """By how much a team won a known match, with any extra time."""
    home, away = match.home_goals_aet, match.away_goals_aet
    if np.isnan(home):
        home, away = match.home_goals, match.away_goals
    margin = int(_on_aggregate(home, away, away_goals))
    return margin if match.home == team else -margin


def _stated_winner(match: Any, team: int) -> int:
    """1 if the shoot-out or the `winner` column names this team, -1 if it names the other, and otherwise 0."""
    named = {match.home_team: 1, match.away_team: -1}.get(match.winner, 0)
    home_won = int(np.nan_to_num(np.sign(match.home_pens - match.away_pens)) or named)
    return home_won if match.home == team else -home_won


def _match_winner(match: Any, team: int) -> int:
    """As `_stated_winner`, for a match that must have a winner, where the score may say who."""
    by_score, stated = np.sign(_margin(match, team)), _stated_winner(match, team)
    if by_score * stated < 0:
        raise DataError(f"The winner of {describe([match])} is given as the side that scored fewer goals.")
    return int(by_score or stated)
