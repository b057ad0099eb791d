"""The draws of a model with a structure, and the way from them to the scores of any fixture."""

import zlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.data.pairings import Pairings
from bayes_dc.errors import needs_poisson_rates
from bayes_dc.fits.labelled_posterior import LabelledPosterior
from bayes_dc.fits.posterior import Posterior, effects_by_term
from bayes_dc.forecasting.likelihood import Likelihood
from bayes_dc.forecasting.rates import Rates
from bayes_dc.maths.scores import Arrays, Floats, Ints
from bayes_dc.model.history import History
from bayes_dc.model.leagues import Leagues
from bayes_dc.model.on_draws import OnDraws
from bayes_dc.model.resolved import ResolvedModel
from bayes_dc.model.terms import Terms

type GraphAndDraws = tuple[OnDraws, Arrays]


@dataclass(frozen=True, kw_only=True, eq=False)
class StructurePosterior(LabelledPosterior):
    """Labelled draws, and the model's own graph, which prices a fixture as it scored a result."""

    model: ResolvedModel
    terms: Terms
    graph: OnDraws
    _with_new_teams: dict[Any, GraphAndDraws] = field(default_factory=dict, init=False)

    @property
    def teams(self) -> list[str]:
        return self.terms.teams

    @property
    def has_standard_rates(self) -> bool:
        return bool(self.graph.m._standard_rates)

    @property
    def draws_ratings(self) -> bool:
        """They are those of `standard_rates`, if the structure tells teams apart in no other way."""
        m = self.graph.m
        return self.has_standard_rates and not self.graph.reads(m.home, m.away, apart_from=m._standard_rates)

    @cached_property
    def draws(self) -> Arrays:
        """Each variable as `OnDraws` takes it: `(draws, ...)`."""
        return {str(name): each.to_numpy().reshape(len(self), *each.shape[2:]) for name, each in self.dataset.items()}

    @cached_property
    def _ratings(self) -> Floats:
        return np.array([self.draws["attack"].T, self.draws["defence"].T]) if self.draws_ratings else super()._ratings

    def as_it_stood(self, day: pd.Timestamp) -> Posterior | None:
        """A structure that reads `days_ago`, and has no decay, says for itself how its teams have changed."""
        if self.graph.reads(self.graph.m.days_ago) and self.model.half_life_days == np.inf:
            return replace(self, as_of=day)
        return None

    def rates(self, fixtures: pd.DataFrame) -> Rates:
        if not self.graph.is_dixon_coles:
            raise needs_poisson_rates("Fit.rates", self.graph.name)
        graph, draws = self._for(fixtures)
        return Rates(*graph.rates(draws, graph.m._arrays(fixtures)))

    def likelihood(self, fixtures: pd.DataFrame) -> Likelihood | None:
        if self.graph.is_dixon_coles:
            return None
        graph, draws = self._for(fixtures)
        matches = graph.m._arrays(fixtures)

        def function(goals: Ints, rows: Ints, kept: Ints) -> Floats:
            return graph.log_probability(_take(draws, kept), _take(matches, rows), goals)

        return Likelihood(graph.name, graph.by_side, function, np.arange(len(fixtures)), np.arange(len(self)))

    def _for(self, fixtures: pd.DataFrame) -> GraphAndDraws:
        """The graph and the draws that price these fixtures."""
        pairings = Pairings.of(fixtures)
        if new := sorted(set(pairings.teams).difference(self.teams)):
            return self._extended(new, self.terms.with_new_teams(pairings).leagues)
        return self.graph, self.draws

    def _extended(self, teams: list[str], leagues: Leagues) -> GraphAndDraws:
        """The model built again with some teams that have no results, each drawn from its prior under every draw."""
        key = (*teams, *map(leagues.of_team.get, teams))
        if key not in self._with_new_teams:
            graph = self.graph.with_new_teams(teams, leagues)
            # Each team is drawn alone and seeded by name, so that it has the same draws whatever it is priced with.
            if len(teams) == 1:
                draws = graph.extend(self.draws, np.random.default_rng([self.seed, zlib.crc32(teams[0].encode())]))
            else:
                alone = [self._extended([team], leagues)[1] for team in teams]
                draws = {name: _joined(old, [one[name] for one in alone]) for name, old in self.draws.items()}
            self._with_new_teams[key] = graph, draws
        return self._with_new_teams[key]

    def effects(self) -> Arrays:
        """Those of `standard_rates` under their usual names, and then the structure's own."""
        # By the custom of non-centred models, a name that ends in `_z` is only a step on the way to a parameter.
        hidden = self.graph.m._steps + [name for name in self.draws if name.endswith("_z")]
        own = LabelledPosterior.effects(replace(self, dataset=self.dataset.drop_vars(hidden, errors="ignore")))
        if self.has_standard_rates:
            return effects_by_term(self.terms, {name: values.T for name, values in self.draws.items()}) | own
        return own

    def describe(self, history: History) -> list[str]:
        structure = f"The structure is {self.model._structure_name}, and its scores are {self.graph.name}."
        return [structure, *super().describe(history)]


def _take(arrays: Arrays, rows: Ints) -> Arrays:
    return {name: values[rows] for name, values in arrays.items()}


def _joined(old: Floats, extended: list[Floats]) -> Floats:
    """A variable followed by the last entry of each extension of it, along the axis in which those are longer."""
    if old.shape == extended[0].shape:
        return old
    axis = int(np.subtract(extended[0].shape, old.shape).argmax())
    return np.concatenate([old, *(one.take([-1], axis) for one in extended)], axis)
