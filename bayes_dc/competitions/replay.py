"""Fitting known matches into the knockout rounds.

Scores alone do not always say who went through: a table may have gone to lots, a round to a draw, a
tie to a shoot-out. So the rounds are replayed many times, and each known match keeps only the runs in
which its two teams meet. What the surviving runs hold is what the matches imply.
"""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from bayes_dc.competitions.bracket import Round
from bayes_dc.competitions.engine import AWAY_GOAL_EDGE, Plan, Runs, Ties, away_goal
from bayes_dc.competitions.kernels import Counts
from bayes_dc.competitions.results import describe
from bayes_dc.competitions.rules import Knockout
from bayes_dc.errors import DataError, warn
from bayes_dc.maths.scores import Bools

BATCHES = 8  # enough runs to leave some for every way that a round's lots can fall
SHOOT_OUT = AWAY_GOAL_EDGE / 2  # as a lead, less than any goal gives


def replay(plan: Plan, matches: list[Any], rng: np.random.Generator) -> tuple[Plan, list[Any]]:
    """The plan with these matches played, and those of them that fit no tie."""
    if not matches or not plan.bracket.rounds:
        return plan, matches
    runs = Runs(plan, np.zeros(BATCHES * plan.batch, np.intp), rng)
    runs.play_table()
    decided = _decided_by_table(plan)[:, None].repeat(len(runs.draws), axis=1)
    settled: dict[int, Counts] = {}
    by_lots = np.flatnonzero(decided[:, 0]).tolist()
    played: list[tuple[Round, Ties]] = []

    for each in plan.bracket.rounds:
        runs.deal(each.pots)
        for pot in each.pots:
            decided[pot.slots] = decided[pot.sources].all(axis=0)
            by_lots += pot.slots.tolist()
        ready, contested = decided[each.sides].all(axis=0), runs.contested(each)
        ties, possible, left = _place(each, runs, ready & contested, matches)
        runs.play_round(each, ties)
        first, second = runs.slots[each.sides]
        decided[each.outcomes] = ready & ((ties.legs_left[first, second] == 0) | ~contested)
        played.append((each, ties))
        if len(left) < len(matches):
            kept = np.resize(np.flatnonzero(possible), len(possible))
            runs.keep(kept)
            decided, matches = decided[:, kept], left
            settled = {slot: runs.slots[slot].copy() for slot in by_lots if decided[slot].all()}

    for each, ties in played:
        _settle_shoot_outs(each, ties, runs)
    return replace(plan, ties=[ties for _, ties in played], settled=settled), matches


def _decided_by_table(plan: Plan) -> Bools:
    """Which slots have no match of the table still to wait for."""
    bracket = plan.bracket
    waiting = bracket.group[plan.sides[0, plan.goals[0] < 0]]
    decided = np.zeros(len(bracket.slots), bool)
    decided[bracket.entries] = ~np.isin(bracket.group, waiting)
    if bracket.qualifiers:
        decided[bracket.qualifiers.slots] = not waiting.size
    return decided


def _place(each: Round, runs: Runs, ready: Bools, matches: list[Any]) -> tuple[Ties, Bools, list[Any]]:
    """Enter the matches that fit this round. Also return the runs that they leave possible, and the other matches."""
    teams = len(runs.plan.bracket.teams)
    ties, possible, left = Ties.unplayed(teams, each.rules), np.ones(len(runs.draws), bool), []
    first, second = runs.slots[each.sides]
    pairs = np.where(ready, np.minimum(first, second) * teams + np.maximum(first, second), -1)
    legs: Counter[float] = Counter()
    for match in matches:
        pair = min(match.home, match.away) * teams + max(match.home, match.away)
        meet = possible & (pairs == pair).any(axis=0)
        if legs[pair] == each.rules.legs or not meet.any():
            left.append(match)
            continue
        possible = meet
        legs[pair] += 1
        if match.played:
            _enter(ties, match, each.rules)
    return ties, possible, left


def _enter(ties: Ties, match: Any, rules: Knockout) -> None:
    home, away = int(match.home), int(match.away)
    if ties.visited[away, home]:
        raise DataError(f"{describe([match])} has the same home side as the first leg of its tie.")
    scored, conceded = match.home_goals_aet, match.away_goals_aet
    if np.isnan(scored):
        scored, conceded = match.home_goals, match.away_goals
    legs_left, lead = ties.legs_left[home, away] - 1, ties.lead[home, away] + scored - away_goal(rules) * conceded
    if not legs_left:
        stated = {match.home_team: 1, match.away_team: -1}.get(match.winner, 0)
        shoot_out = np.nan_to_num(np.sign(match.home_pens - match.away_pens)) or stated
        # After two legs, `winner` may as well mean the winner on the day.
        if rules.legs == 1 and lead * shoot_out < 0:
            raise DataError(f"The winner of {describe([match])} is given as the side that scored fewer goals.")
        lead = lead or SHOOT_OUT * shoot_out
    ties.legs_left[home, away] = ties.legs_left[away, home] = legs_left
    ties.lead[home, away], ties.lead[away, home] = lead, -lead
    ties.visited[away, home] = True


def _settle_shoot_outs(each: Round, ties: Ties, runs: Runs) -> None:
    """Give a level tie to the side that won it in every surviving run."""
    winners, names = runs.slots[each.outcomes[0]], runs.plan.bracket.teams
    for first, second in zip(*np.nonzero(np.triu((ties.legs_left == 0) & (ties.lead == 0))), strict=True):
        lead = SHOOT_OUT * (int(first in winners) - int(second in winners))
        ties.lead[first, second], ties.lead[second, first] = lead, -lead
        if not lead:
            warn(
                f"{names[first]} and {names[second]} ended level in the {each.rules.name}, and nothing says who won "
                "the shoot-out, so each wins half of the time. Give the result with a `winner`."
            )
