"""An optimisation of `model/dixon_coles.py`, which is the model to read: the same density, on summed matches.

The matches are reduced once to sufficient statistics, so a gradient costs in proportion to the distinct pairings,
however often they met. The two log densities differ by a constant, and
`test_the_two_forms_of_the_model_differ_by_a_constant` holds them to that.

A fit that finds its density on disk needs only `sum_matches`, so PyMC is imported inside the other functions.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from bayes_dc.maths.scores import INSIDE, Arrays, Tensor, tau
from bayes_dc.model import formulas

# What this module imports at its top is part of the compiled density's key, and a design is only its data.
if TYPE_CHECKING:
    import pymc as pm

    from bayes_dc.model.design import Design

HIGH = 4  # the kinds of score are 0-0, 0-1, 1-0, 1-1, and this for all that tau leaves alone


def sum_matches(design: "Design") -> Arrays:
    """The likelihood's sufficient statistics.

    A *context* is a row of the match effects' design matrix, such as "at home in the league"; the arrays named
    `entry_...` hold that matrix's non-zero entries. An *attacker* is a team in a context, so that a goal rate has two
    factors: the attacker's, and the opposing defence's. A *group* holds the meetings of two teams in one context with
    one kind of score. The arrays named `low_...` have a value for each group that tau applies to, and those named
    `high_...` for each side of every other group.
    """
    history, evidence = design.history, design.evidence
    contexts = design.terms.contexts(history)
    n_teams, n_contexts = len(history.teams), len(contexts.columns)
    # Rows that are alike count once, as the visitors' do whatever the hosts' own home advantage.
    first_like: dict[bytes, int] = {}
    like = [first_like.setdefault(row.tobytes(), at) for at, row in enumerate(contexts.columns)]
    columns = contexts.columns[list(first_like.values())]
    match_contexts = np.searchsorted(list(first_like.values()), like)[np.array([contexts.home_row, contexts.away_row])]
    x, y = history.goals.T.astype(np.intp)
    kind = np.where((x < 2) & (y < 2) & (evidence.score_weight > 0), 2 * x + y, HIGH)
    # In this order neighbouring groups have different teams, so the gradient's additions need not queue.
    pairing = (history.away - history.home) % n_teams * n_teams + history.home
    keys = (kind * n_teams**2 + pairing) * n_contexts + contexts.home_row
    distinct, group = np.unique(keys, return_inverse=True)
    match = np.empty(len(distinct), np.intp)  # one match stands for each group
    match[group] = np.arange(len(group))

    teams = np.array([history.home[match], history.away[match]])  # (2, n_groups)
    attackers, attacker = np.unique(match_contexts[:, match] * n_teams + teams, return_inverse=True)
    weight, n_low = np.bincount(group, evidence.weight), np.count_nonzero(kind[match] < HIGH)
    low, high = slice(n_low), slice(n_low, None)
    home_goals, away_goals = evidence.goals.T
    # Where each team has a home advantage of its own, nearly all of the design matrix is 0.
    entry_context, entry_term = columns.nonzero()

    indices = {
        "entry_context": entry_context,
        "entry_term": entry_term,
        "attacker_team": attackers % n_teams,
        "attacker_context": attackers // n_teams,
        "high_attacker": attacker[:, high].ravel(),
        "high_opponent": teams[::-1, high].ravel(),
        "low_home_attacker": attacker[0, low],
        "low_away_attacker": attacker[1, low],
        "low_home": teams[0, low],
        "low_away": teams[1, low],
    }
    values = {
        "entry_value": columns[entry_context, entry_term],
        "goals_for": history.by_team(home_goals, away_goals),
        "goals_against": history.by_team(away_goals, home_goals),
        "context_goals": np.bincount(match_contexts.ravel(), evidence.goals.T.ravel()),
        "high_weight": np.append(weight[high], weight[high]),
        "low_weight": weight[low],
        "low_score_weight": np.bincount(group, evidence.score_weight)[low],
        "low_home_goals": x[match[low]],
        "low_away_goals": y[match[low]],
    }
    # Numba reads quickest through unsigned indices, which cannot count from the end.
    return {name: np.asarray(index, dtype=np.uint64) for name, index in indices.items()} | {
        name: np.asarray(value, dtype=float) for name, value in values.items()
    }


def build_summed(design: "Design") -> "pm.Model":
    """The summed model of a design, whose free variables are those of `formulas.free_variables`."""
    import pytensor

    return summed_model({name: pytensor.shared(array) for name, array in (design.prior | sum_matches(design)).items()})


def summed_model(data: Mapping[str, Tensor]) -> "pm.Model":
    """The model on a prior's arrays and `sum_matches`. They and their sizes are symbolic, so one graph serves all."""
    import pymc as pm

    lengths = formulas.lengths(data)
    with pm.Model(model=None) as model:
        free = {
            name: pm.Normal(name, shape=(lengths[dim],) if dim else ())
            for name, dim in formulas.free_variables(data).items()
        }
        pm.Potential("log_likelihood", _log_likelihood(formulas.parameters(free, data), data))
    return model


def _log_likelihood(values: formulas.Parameters, sums: Mapping[str, Tensor]) -> Tensor:
    """The weighted sum of `goals * log(rate) - rate` over sides and of `log(tau)` over low scores.

    That is the log likelihood, less the log factorials of the goals.
    """
    import pytensor.tensor as pt

    # A log rate is linear in the parameters, so the first term needs only each team's and context's goals.
    entries = sums["entry_value"] * values.match_effect[sums["entry_term"]]
    context = pt.zeros_like(sums["context_goals"])[sums["entry_context"]].inc(entries)
    of_teams = sums["goals_for"] * values.attack - sums["goals_against"] * values.defence
    goals_times_log_rates = of_teams.sum() + (sums["context_goals"] * context).sum()

    base, scoring, conceding = formulas.rate_factors(values.attack, values.defence, context, pt.exp)
    attacker = base[sums["attacker_context"]] * scoring[sums["attacker_team"]]
    high = -sums["high_weight"] * attacker[sums["high_attacker"]] * conceding[sums["high_opponent"]]

    home_rate = attacker[sums["low_home_attacker"]] * conceding[sums["low_away"]]
    away_rate = attacker[sums["low_away_attacker"]] * conceding[sums["low_home"]]
    rho = _limited_rho(home_rate, away_rate, values.rho)
    factor = tau(sums["low_home_goals"], sums["low_away_goals"], home_rate, away_rate, rho)
    low = sums["low_score_weight"] * pt.log(factor) - sums["low_weight"] * (home_rate + away_rate)
    return goals_times_log_rates + high.sum() + low.sum()


def _limited_rho(home_rate: Tensor, away_rate: Tensor, rho: Tensor) -> Tensor:
    """`limit_rho` with branches in place of its divisions, which takes a third off the time of a gradient."""
    from pytensor.tensor import switch

    larger = switch(home_rate > away_rate, home_rate, away_rate)
    product = switch(home_rate * away_rate > 1, home_rate * away_rate, 1)
    share_of_range = switch(rho < 0, -larger, product) * (rho / INSIDE)
    return rho / switch(share_of_range > 1, share_of_range, 1)
