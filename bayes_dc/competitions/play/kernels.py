"""The loops that NumPy cannot make fast, compiled by Numba.

A run is one simulated competition. Runs lie along the last axis of every array. No index is checked here,
and `uintp` spares Numba the test for a negative one.
"""

import numpy as np
from numpy import uintp
from numpy.typing import NDArray

from bayes_dc.competitions.rules.slots import HOME
from bayes_dc.maths.compiled import compiled
from bayes_dc.maths.random_scores import Goals, Singles
from bayes_dc.maths.scores import Bools, Ints

type Counts = NDArray[np.int32]


@compiled
def pick(values: Counts, rows: Counts) -> Counts:
    """`np.take_along_axis(values, rows, 0)`: each run's own value in each of these rows."""
    picked = np.empty(rows.shape, np.int32)
    for each in range(len(rows)):
        for run in range(rows.shape[1]):
            picked[each, run] = values[uintp(rows[each, run]), run]
    return picked


@compiled
def put(values: Counts, rows: Counts, new: Counts) -> Counts:
    """A copy of `values` with `new` put in these rows, as by `np.put_along_axis`. `new` may have a single column."""
    changed = values.copy()
    last = new.shape[1] - 1
    for each in range(len(rows)):
        for run in range(rows.shape[1]):
            changed[uintp(rows[each, run]), run] = new[each, uintp(min(run, last))]
    return changed


@compiled
def count(counts: Counts, rows: Counts, columns: Counts, kept: Bools) -> None:
    """Add one to `counts[rows, columns]` in each run that is `kept`. `rows` may have a single row or column."""
    last = rows.shape[1] - 1
    for each, column in enumerate(columns):
        row = rows[each % len(rows)]
        for run in range(len(kept)):
            counts[uintp(row[uintp(min(run, last))]), uintp(column[run])] += kept[run]


@compiled
def match_rates(
    rates: Singles,
    draws: Counts,
    pair_cells: Counts,
    own_cells: Counts,
    teams: Counts,
    venues: Ints,
    factors: Singles,
    means: Singles,
    steps: Ints,
) -> Singles:
    """The two sides' goal rates in some matches, and then the first side's cell, as (3, n_matches, n_runs).

    A side's rate is `rates[draw, cell] * factor[team] / factor[opponent] / mean`, with the run's own posterior
    draw, and its drift at the match's step. `GoalRates` describes the cells, and `Runs.rates` the matches.
    """
    found = np.empty((3, len(venues), len(draws)), np.float32)
    for match, venue in enumerate(venues):
        factor = factors[steps[match]]
        scale = np.float32(1) / means[steps[match]]
        own = own_cells[match % len(own_cells)]
        for run in range(len(draws)):
            if run < teams.shape[2]:  # with a single column of teams, the first run's cell serves them all
                first = uintp(teams[0, match, run])
                second = uintp(teams[1, match, run])
                cell = own[first]
                if cell < 0:
                    ground = (venue in (HOME, np.intp(first))) + 2 * (venue == np.intp(second))
                    cell = pair_cells[ground, first, second]
                other = cell ^ 1  # the fixture's other side
            draw = uintp(draws[run])
            edge = factor[first, run] / factor[second, run]
            found[0, match, run] = rates[draw, uintp(cell)] * scale * edge
            found[1, match, run] = rates[draw, uintp(other)] * scale / edge
            found[2, match, run] = cell
    return found


@compiled
def add_up(goals: Goals, sides: Ints, mini_table: Goals, weights: Goals) -> Goals:
    """Each row's total of a measure, (n_rows, n_runs), over the matches whose teams share a label in `mini_table`.

    `weights` is (2, 4): what each side gains for a win, for a draw, for a goal scored and for one conceded.
    Staying in 16 bits lets the processor add many runs at once.
    """
    totals = np.zeros_like(mini_table)
    none = np.int16(0)
    for match in range(sides.shape[1]):
        home_table = mini_table[sides[0, match]]
        away_table = mini_table[sides[1, match]]
        for side in range(2):
            total = totals[sides[side, match]]
            scored = goals[side, match]
            conceded = goals[1 - side, match]
            win, draw, per_scored, per_conceded = weights[side]
            for run in range(len(total)):
                gain = np.int16(per_scored * scored[run] + per_conceded * conceded[run])
                gain = np.int16(gain + (win if scored[run] > conceded[run] else none))
                gain = np.int16(gain + (draw if scored[run] == conceded[run] else none))
                total[run] += gain if home_table[run] == away_table[run] else none
    return totals


@compiled
def separate(rank: Counts, values: Counts, edges: Ints) -> Counts:
    """The ranks once tied teams have been ordered by `values`, highest first, within the groups between `edges`."""
    refined = rank.copy()
    for group in range(len(edges) - 1):
        rows = range(edges[group], edges[group + 1])
        for team in rows:
            for rival in rows:
                for run in range(rank.shape[1]):
                    is_level = rank[rival, run] == rank[team, run]
                    refined[team, run] += is_level & (values[rival, run] > values[team, run])
    return refined


def is_among(teams: Counts, n_teams: int) -> Bools:
    """Whether each team is in any row of `teams`, as (n_teams, n_runs)."""
    found = np.zeros((n_teams, teams.shape[1]), bool)
    np.put_along_axis(found, teams, True, axis=0)
    return found
