"""A model and the results before one day, as the arrays that the graph takes: weights, evidence, terms and priors."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bayes_dc import limits
from bayes_dc.days import to_date
from bayes_dc.errors import DataError
from bayes_dc.maths.scores import Arrays, Bools, Floats
from bayes_dc.model import formulas
from bayes_dc.model.choices import days_between_matches, find_newcomers, is_international, resolve
from bayes_dc.model.decay import off_seasons_since, time_decay
from bayes_dc.model.evidence import Evidence, sum_evidence
from bayes_dc.model.history import History
from bayes_dc.model.leagues import group_teams
from bayes_dc.model.prior_arrays import over_draws, prior_arrays
from bayes_dc.model.priors import Normal, Priors
from bayes_dc.model.resolved import ResolvedModel
from bayes_dc.model.scales import measure_scales, resolve_priors, rough_strengths, thinning
from bayes_dc.model.spec import Model
from bayes_dc.model.terms import Terms


@dataclass(frozen=True)
class Design:
    """Everything that a sampler needs, and that a posterior needs in order to be read."""

    model: ResolvedModel
    history: History
    terms: Terms
    weights: Floats  # each match's own weight times its time decay; never rescaled, as the sum sets the bands' width
    evidence: Evidence
    newcomer: Bools  # by team

    @classmethod
    def of(
        cls,
        history: History,
        model: Model,
        as_of: int,
        covariates: pd.DataFrame | None = None,
        table: pd.DataFrame | None = None,
    ) -> "Design":
        """Make the model's choices from the days before `as_of`, and sum their evidence.

        Of the later rows of `table`, only the league of each club's next match is read.
        """
        history = history.between(-math.inf, as_of)
        if not history.weight.any():
            raise DataError(f"There are no results to fit before {to_date(as_of):%Y-%m-%d}.")
        days_between = days_between_matches(history)
        resolved = resolve(history, model, days_between, as_of)
        history = history.between(history.day[-1] - resolved.history_days, as_of)
        limits.check_limit("teams", len(history.teams), limits.TEAMS)
        grouping = group_teams(history, is_international(days_between), table, as_of)
        if model.priors.league_sd != Priors.league_sd:
            grouping = grouping._replace(leagues=grouping.leagues.without_order())

        off_season = np.where(grouping.in_lower_division, resolved.lower_off_season_days, resolved.off_season_days)
        age = as_of - history.day + off_season * off_seasons_since(history, grouping.league_of_match, as_of)
        half_life = np.where(grouping.between, resolved.cup_half_life_days, resolved.half_life_days)
        weights = history.weight * time_decay(age, half_life, resolved.long_memory)
        rough = rough_strengths(history)
        evidence = sum_evidence(history, resolved, as_of, age, weights, rough[0])

        terms = Terms.of(history, model, as_of, weights, covariates, grouping)
        newcomer = find_newcomers(history, weights, days_between, grouping)
        scales = measure_scales(rough, newcomer, terms, grouping.plays_in_league, thinning(history, weights))
        if len(history) < len(history.teams):  # in a file's first round, a team that has yet to play is like any other
            scales = scales._replace(newcomer=Normal(0, round(scales.strength_sd, 3)))
        priors = resolve_priors(model.priors, scales)
        if priors.scale_by_team:
            widths = dict(zip(terms.teams, scales.widths.tolist(), strict=True))
            terms = replace(terms, widths=widths, newcomer_shares=scales.newcomer_shares)
        resolved = resolved.of(vars(resolved) | {"priors": priors}, model)
        return cls(resolved, history, terms, weights, evidence, newcomer)

    @cached_property
    def prior(self) -> Arrays:
        """The priors, as the arrays that `formulas` takes."""
        return prior_arrays(self.model.priors, self.terms, self.newcomer)

    @property
    def size(self) -> int:
        """The number of free variables."""
        return formulas.size(self.prior)

    def parameters(self, points: Floats) -> formulas.Parameters:
        """The parameters at each of some points, given with the shape (n_free_variables, n_points)."""
        values = formulas.parameters(formulas.blocks(points, self.prior), over_draws(self.prior))
        return values._replace(scales=np.reshape(values.scales, (-1, points.shape[1])))
