"""Conditions such as "Arsenal champion" or "Arsenal beats Chelsea", and the runs in which they hold.

A run in which a team wins is more often one in which it is strong, so keeping only such runs learns about the ratings
too. A what-if, given to `simulate` in `results`, does not.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.competitions.play.competition import Competition
from bayes_dc.competitions.play.runs import Runs
from bayes_dc.competitions.play.stage import OpenMatch
from bayes_dc.data.matches import clean_name
from bayes_dc.errors import BayesDCError, UnknownTeamError, did_you_mean
from bayes_dc.maths.scores import Bools

NEXT_MATCH = {"wins": 1, "draws": 0, "loses": -1}
AGAINST = {"beats ": 1, "draws with ": 0, "draws ": 0, "loses to ": -1}
EXAMPLES = "such as 'Arsenal champion', 'Arsenal not relegated', 'Arsenal wins' or 'Arsenal beats Chelsea'"


class Condition(NamedTuple):
    """Something that happens in some runs, or is denied to, and the team that it is about."""

    text: str
    team: int
    happens: Callable[[Runs], Bools]
    denied: bool


def read_conditions(competition: Competition, given: Any) -> list[Condition]:
    """Understand a statement or lists of them, each a team's name and then an event or the outcome of a match."""
    if isinstance(given, str):
        return [_condition(competition, clean_name(given))]
    if not isinstance(given, Iterable):
        raise BayesDCError(f"A condition is a piece of text, {EXAMPLES}; got {given!r}.")
    return [condition for each in given for condition in read_conditions(competition, each)]


def all_hold(conditions: list[Condition], runs: Runs) -> Bools:
    """In which runs every condition holds."""
    kept = np.ones(runs.size, bool)
    for condition in conditions:
        kept &= condition.happens(runs) != condition.denied
    return kept


def in_words(conditions: list[Condition]) -> str:
    """The conditions as the user stated them."""
    return " and ".join(condition.text for condition in conditions)


def _condition(competition: Competition, text: str) -> Condition:
    named = [team for team in competition.teams if text.startswith((f"{team} ", f"{team}:"))]
    if not named:
        raise UnknownTeamError(
            f"The condition {text!r} must begin with a team of {competition.rules.name}"
            f"{did_you_mean(text.rpartition(' ')[0] or text, competition.teams)}, {EXAMPLES}."
        )
    name = max(named, key=len)
    team = competition.number[name]
    events = competition.events
    claim = text.removeprefix(name).removeprefix(":").strip()
    if denied := claim.startswith("not ") and claim not in events:
        claim = claim.removeprefix("not ")
    if (slots := events.get(claim, events.get(claim.replace(" ", "_")))) is not None:
        return Condition(text, team, lambda runs: (runs.slots[slots] == team).any(axis=0), denied)

    if claim in NEXT_MATCH:
        teams = [name]
        wanted = NEXT_MATCH[claim]
    elif verb := next(filter(claim.startswith, AGAINST), None):
        teams = [name, claim.removeprefix(verb)]
        wanted = AGAINST[verb]
    else:
        raise BayesDCError(
            f"{claim!r} is not an event{did_you_mean(claim, events)}. After a team's name, give one of "
            f"{', '.join(events)}; wins, draws or loses; or beats, draws with or loses to, and another team."
        )
    match = next_match(competition, open_matches(competition), teams)
    if not (wanted or match.may_draw):
        raise BayesDCError(f"{competition.describe(match.fixture)} is a knockout match, which one of them must win.")
    outcome = wanted if match.fixture.home == team else -wanted
    return Condition(text, team, lambda runs: match.outcome(runs) == outcome, denied)


def open_matches(competition: Competition) -> list[OpenMatch]:
    """The matches whose outcome is open, stage by stage and soonest first."""
    coming = []
    for stage in competition.stages:
        coming += sorted(stage.open_matches, key=lambda match: (pd.isna(match.date), match.date))
    return coming


def next_match(competition: Competition, coming: list[OpenMatch], names: Sequence[str]) -> OpenMatch:
    """The next match of one team, or of two. Without dates, that is the one at the first team's ground."""
    teams = competition.numbers(names, "the question")
    own = [match for match in coming if len(set(teams).intersection(match.fixture[:2])) == len(teams)]
    if not own:
        raise BayesDCError(f"There is no match to come of {' against '.join(names)} whose teams are already known.")
    if pd.isna(own[0].date) and len(own) > 1:
        name, *opponent = names
        if not opponent:
            raise BayesDCError(f"The fixtures of {name} have no dates, so name the opponent, as in '{name} beats ...'.")
        own.sort(key=lambda match: match.fixture.home != teams[0])
    return own[0]
