"""The draws of a model with a structure, and the way from them to the scores of any fixture."""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from bayes_dc.data.pairings import Pairings, positions
from bayes_dc.errors import needs_poisson_rates
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.labelled_posterior import LabelledPosterior
from bayes_dc.fits.posterior import Posterior, describe_priors, describe_weights, effects_by_term, model_settings
from bayes_dc.forecasting.likelihood import Likelihood
from bayes_dc.forecasting.rates import Rates
from bayes_dc.maths.scores import Arrays, Floats, Ints
from bayes_dc.model.building import name_of
from bayes_dc.model.leagues import Leagues
from bayes_dc.model.on_draws import OnDraws
from bayes_dc.model.resolved import ResolvedModel

FINGERPRINTED = slice(-100, None)  # results


@dataclass(frozen=True, kw_only=True, eq=False)
class StructurePosterior(LabelledPosterior):
    """Labelled draws, and the model's own graph, which prices a fixture as it scored a result."""

    has_newcomer_prior = True

    model: ResolvedModel
    graph: OnDraws
    _with_new_teams: dict[Any, tuple[OnDraws, Arrays]] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, graph: OnDraws, draws: Arrays, chains: int, **run: Any) -> Self:
        """From draws as `OnDraws` has them, chain after chain."""
        built = graph.built
        run["game_state"] = built.design.model.game_state
        return cls(
            dataset=graph.dataset(draws, chains),
            listed_teams=built.design.terms.teams,
            as_of=built.m._as_of,
            model=built.design.model,
            graph=graph,
            chains=chains,
            **run,
        )

    @property
    def leagues(self) -> Leagues:
        return self.graph.built.design.terms.leagues

    @property
    def may_learn_scale(self) -> bool:
        return not self.graph.built.m._standard_rates or bool(self.model.priors._learnt_scales)

    def as_it_stood(self, day: pd.Timestamp) -> Posterior | None:
        """A structure that reads `days_ago`, and has no decay, says for itself how its teams have changed."""
        built = self.graph.built
        return (
            replace(self, as_of=day)
            if built.reads([built.m.days_ago]) and self.model.half_life_days == np.inf
            else None
        )

    @property
    def _draws(self) -> Arrays:
        return {str(name): each.to_numpy().reshape(len(self), *each.shape[2:]) for name, each in self.dataset.items()}

    def rates(self, fixtures: pd.DataFrame) -> Rates:
        if not self.graph.built.is_dixon_coles:
            raise needs_poisson_rates("Fit.rates", name_of(self.graph.built.scores))
        graph, draws = self._for(fixtures)
        return Rates(*graph.rates(draws, graph.built.m._arrays(fixtures)))

    def likelihood(self, fixtures: pd.DataFrame) -> Likelihood | None:
        if self.graph.built.is_dixon_coles:
            return None
        graph, draws = self._for(fixtures)
        matches = graph.built.m._arrays(fixtures)

        def function(goals: Ints, rows: Ints, kept: Ints) -> Floats:
            some = {name: values[rows] for name, values in matches.items()}
            return graph.log_probability({name: values[kept] for name, values in draws.items()}, some, goals)

        rows, kept = np.arange(len(fixtures)), np.arange(len(self))
        independent = function(np.zeros((1, 1, 2), np.intp), rows[:1], kept[:1]).shape[2] == 2
        return Likelihood(name_of(graph.built.scores), independent, function, rows, kept)

    def _for(self, fixtures: pd.DataFrame) -> tuple[OnDraws, Arrays]:
        """The graph and the draws that price these fixtures."""
        pairings = Pairings.of(fixtures)
        new = pairings.teams[positions(pairings.teams, self.teams) < 0]
        leagues = self.graph.built.design.terms.with_new_teams(pairings).leagues
        return self._extended(tuple(new), leagues) if len(new) else (self.graph, self._draws)

    def _extended(self, teams: tuple[str, ...], leagues: Leagues) -> tuple[OnDraws, Arrays]:
        """The model built again with some teams that have no results, each drawn from its prior under every draw."""
        key = tuple((team, leagues.of_team.get(team)) for team in teams)
        if key not in self._with_new_teams:
            graph, draws = OnDraws(self.graph.built.with_new_teams(teams, leagues)), self._draws
            if len(teams) == 1:
                # Seeded by name, so that a team has the same draws whatever it is priced with.
                draws = graph.extend(draws, np.random.default_rng([self.seed, zlib.crc32(teams[0].encode())]))
            else:
                each = [self._extended((team,), leagues)[1] for team in teams]
                draws = {name: _joined(values, [one[name] for one in each]) for name, values in draws.items()}
            self._with_new_teams[key] = graph, draws
        return self._with_new_teams[key]

    @property
    def draws_ratings(self) -> bool:
        """They are those of `standard_rates`, if the structure tells teams apart in no other way."""
        m = self.graph.built.m
        return bool(m._standard_rates) and not self.graph.built.reads([m.home, m.away], apart_from=m._standard_rates)

    def ratings(self, teams: list[str]) -> Floats:
        if not self.draws_ratings:
            return super().ratings(teams)
        return np.array([self._draws[name].T[positions(teams, self.teams)] for name in ("attack", "defence")])

    def effects(self) -> dict[str, Floats]:
        """Those of `standard_rates` under their usual names, and then the structure's own."""
        built, draws = self.graph.built, {name: values.T for name, values in self._draws.items()}
        ours = effects_by_term(built.design.terms, draws) if built.m._standard_rates else {}
        # By the custom of non-centred models, these are only steps on the way to a parameter.
        standardised = [name for name in self.dataset if str(name).endswith("_z")]
        own = self.dataset.drop_vars([*built.m._steps, *standardised], errors="ignore")
        return ours | LabelledPosterior.effects(replace(self, dataset=own))

    def describe(self, data: FittedData) -> list[str]:
        built = self.graph.built
        return [
            f"The structure is {self.model._structure_name}, and its scores are {name_of(built.scores)}.",
            *describe_weights(self.model, self.leagues, data),
            *(describe_priors(self.model, built.design.terms) if built.m._standard_rates else []),
        ]

    def settings(self, data: FittedData) -> dict[str, Any]:
        built = self.graph.built
        return model_settings(self.model, built.design.terms) | {
            "structure_columns": built.m._columns,
            "fingerprint": self.fingerprint(),
        }

    def fingerprint(self) -> list[float]:
        """The first draw's log prior, and its figures for the latest results, which tell one structure from another."""
        first = {name: values[:1] for name, values in self._draws.items()}
        log_prior = sum(density.sum() for density in self.graph.log_prior(first).values())
        return np.append(log_prior, self.graph.of_results(first, FINGERPRINTED)).tolist()


def _joined(values: Floats, extended: list[Floats]) -> Floats:
    """A variable with the last entry of each extension of it, along the axis in which those are longer."""
    for axis in np.flatnonzero(np.not_equal(values.shape, extended[0].shape)):
        return np.concatenate([values, *(one.take([-1], axis) for one in extended)], axis)
    return values
