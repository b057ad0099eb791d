"""The loops that NumPy cannot make fast, compiled by Numba.

A run is one simulated competition. Runs lie along the last axis of every array. No index is checked here,
and `uintp` spares Numba the test for a negative one.
"""

import numpy as np
from numpy import uintp
from numpy.random import Generator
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
    changed, last = values.copy(), new.shape[1] - 1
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
    """The goal rates of some matches, (2, n_matches, n_runs), each run under its own draw and its own drift.

    A side's rate is `rates[draw, cell] * factor[team] / factor[opponent] / mean`, at the match's step of the drift.
    See `GoalRates` for the cells.
    """
    found, last = np.empty((2, len(venues), len(draws)), np.float32), teams.shape[2] - 1
    for match, venue in enumerate(venues):
        factor, scale = factors[steps[match]], np.float32(1) / means[steps[match]]
        own = own_cells[match % len(own_cells)]
        for run in range(len(draws)):
            if run <= last:  # with a single column of teams, what is found for the first run serves them all
                first, second = uintp(teams[0, match, run]), uintp(teams[1, match, run])
                cell, other = own[first], own[second]
                if cell < 0:
                    home, away = venue in (HOME, np.intp(first)), venue == np.intp(second)
                    cell, other = pair_cells[home + 2 * away, first, second], pair_cells[away + 2 * home, second, first]
            draw = uintp(draws[run])
            edge = factor[first, run] / factor[second, run]
            found[0, match, run] = rates[draw, uintp(cell)] * scale * edge
            found[1, match, run] = rates[draw, uintp(other)] * scale / edge
    return found


@compiled
def scores_from_tables(
    scores: Goals, cumulative: Singles, first: Ints, means: Singles, rates: Singles, rng: Generator
) -> Goals:
    """Random scores, (2, n), by inverting the distribution functions of `ScoreTables`.

    `rates` has three rows: each side's mean goals after drift, and where the first side's stands in the flat `means`.
    Drift moves a mean as `tabulated.scale_mean` does: by binomial thinning, or by adding Poisson goals.
    """
    goals = np.empty((2, rates.shape[1]), np.int16)
    for each in range(rates.shape[1]):
        draw, first_cell = divmod(int(rates[2, each]), means.shape[1])
        at, uniform = first[first_cell // 2], rng.random()
        while cumulative[draw, at] <= uniform:
            at += 1
        for side in range(2):
            cell = first_cell ^ side  # a pair may be listed the other way round
            scored, mean, rate = scores[at, cell % 2], means[draw, cell], rates[side, each]
            goals[side, each] = scored
            if rate > mean:
                goals[side, each] += rng.poisson(rate - mean)
            elif rate < mean:
                for _ in range(scored):
                    goals[side, each] -= rng.random() * mean > rate
    return goals


@compiled
def add_up(totals: Goals, goals: Goals, sides: Ints, mini_table: Goals, weights: Goals) -> Goals:
    """Add a measure of each match to its teams' totals, in the runs where the two are in one `mini_table`.

    `weights` is (2, 4): what each side gains for a win, for a draw, for a goal scored and for one conceded.
    Staying in 16 bits lets the processor add many runs at once.
    """
    none = np.int16(0)
    for match in range(sides.shape[1]):
        home_table, away_table = mini_table[sides[0, match]], mini_table[sides[1, match]]
        for side in range(2):
            total, scored, conceded = totals[sides[side, match]], goals[side, match], goals[1 - side, match]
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
        for team in range(edges[group], edges[group + 1]):
            result, own_rank, own_value = refined[team], rank[team], values[team]
            for rival in range(edges[group], edges[group + 1]):
                rival_rank, rival_value = rank[rival], values[rival]
                for run in range(len(result)):
                    result[run] += (rival_rank[run] == own_rank[run]) & (rival_value[run] > own_value[run])
    return refined
