"""How much the outcome of a coming match moves each team's chances."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.competitions.play.competition import Competition
from bayes_dc.competitions.play.runs import Runs
from bayes_dc.competitions.play.simulator import Simulator
from bayes_dc.competitions.play.stage import OpenMatch
from bayes_dc.competitions.questions.conditions import Condition, all_hold, next_match, open_matches
from bayes_dc.data.columns import MATCH, TEAMS
from bayes_dc.data.matches import as_fixtures
from bayes_dc.errors import BayesDCError

OUTCOMES = {"if_home_win": 1, "if_draw": 0, "if_away_win": -1}


def choose_matches(competition: Competition, matches: Any) -> list[OpenMatch]:
    """The coming matches that are meant: the next round, all, or those in a table, a pair or a list of pairs."""
    coming = open_matches(competition)
    if not coming:
        raise BayesDCError(f"{competition.rules.name} has no match to come whose teams are already known.")
    if matches is None:
        # Each match that is the next for either of its teams. Without dates there is no telling, so all.
        next_of = {team: match for match in reversed(coming) if pd.notna(match.date) for team in match.fixture[:2]}
        return [match for match in coming if match in next_of.values()] or coming
    if isinstance(matches, str) and matches == "all":
        return coming
    if isinstance(matches, tuple | list) and (pairs := np.array(matches, object, ndmin=2)).shape[1:] == (2,):
        matches = pd.DataFrame(pairs, columns=TEAMS)
    chosen = []
    for names in as_fixtures(matches)[TEAMS].to_numpy():
        as_listed = [match for match in coming if match.fixture[:2] == tuple(map(competition.number.get, names))]
        chosen.append(next_match(competition, as_listed or coming, names))
    return list(dict.fromkeys(chosen))


def importance(
    simulator: Simulator, matches: list[OpenMatch], events: list[str], all_teams: bool, given: list[Condition]
) -> pd.DataFrame:
    """Each chance under each outcome of each match, all from one pass over the runs."""
    competition = simulator.competition
    chances = pd.DataFrame(product(events, competition.teams), columns=["event", "team"])
    # By outcome and match: the runs in which each of the `chances` comes off, and last of all the runs in which it may.
    counts = np.zeros((len(OUTCOMES), len(matches), len(chances) + 1))

    def add(runs: Runs) -> None:
        kept = all_hold(given, runs)
        happens = np.vstack([*(runs.happens(competition.events[event]) & kept for event in events), kept])
        outcomes = np.array([match.outcome(runs) for match in matches], np.int8)
        has_outcome = np.vstack([outcomes == outcome for outcome in OUTCOMES.values()])
        counts[:] += np.matmul(has_outcome, happens.T, dtype=np.float32).reshape(counts.shape)

    simulator.play(add)
    hits = counts[..., :-1].reshape(len(OUTCOMES), -1)
    runs = counts[..., -1].repeat(len(chances), axis=1)
    chance = hits / np.where(runs, runs, np.nan)
    variance = chance * (1 - chance) / runs.clip(1)
    best = np.nanargmax(chance, axis=0)
    worst = np.nanargmin(chance, axis=0)
    table = competition.table_of([match.fixture for match in matches])[MATCH]
    table = table.merge(chances[["team", "event"]], how="cross").assign(
        probability=hits.sum(axis=0) / runs.sum(axis=0),
        **dict(zip(OUTCOMES, chance, strict=True)),
        swing=best.choose(chance) - worst.choose(chance),
        mc_error=np.sqrt(best.choose(variance) + worst.choose(variance)),
        kind="conditional",
    )
    if not all_teams:
        table = table[table[TEAMS].eq(table["team"], axis=0).any(axis=1)]
    return table.sort_values("swing", ascending=False, kind="stable", ignore_index=True)
