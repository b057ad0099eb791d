"""Posterior draws with the way from them to the scores of any fixture: what every model has, and the default's."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from bayes_dc.data.pairings import Pairings, positions
from bayes_dc.errors import listing
from bayes_dc.fits.labelled import SAMPLE, Datasets, labelled, to_dataset
from bayes_dc.forecasting.distribution import ScoreDistribution
from bayes_dc.forecasting.likelihood import Likelihood
from bayes_dc.forecasting.rates import Rates
from bayes_dc.forecasting.tabulated import TabulatedScores
from bayes_dc.inference.convergence import Convergence
from bayes_dc.maths.game_state import Setting
from bayes_dc.maths.scores import Arrays, Floats, Ints
from bayes_dc.model import formulas
from bayes_dc.model.history import History
from bayes_dc.model.informed import describe_informed
from bayes_dc.model.leagues import NO_LEAGUES, Leagues
from bayes_dc.model.naming import named_effects
from bayes_dc.model.prior_arrays import draw_newcomers
from bayes_dc.model.resolved import ResolvedModel
from bayes_dc.model.terms import Terms

if TYPE_CHECKING:
    import xarray as xr

IMPORTED = "imported"  # the method of draws from `from_idata`


@dataclass(frozen=True, kw_only=True, eq=False)
class Posterior(ABC):
    """Draws, chain after chain, and the sampler's record of them. A subclass says how they give a fixture's scores.

    `model` and `terms` are None for imported draws of a user's own model.
    """

    has_newcomer_prior = True

    method: str
    chains: int
    game_state: Setting
    seed: int = 1  # for whatever is drawn later, such as a new team's ratings
    sample_stats: Arrays = field(default_factory=dict)  # each `(chains, draws)`
    convergence: Convergence | None = None
    unused: Sequence[Hashable] = ()  # variables that no price depends on
    warnings: Sequence[str] = ()  # to repeat with every forecast
    model: ResolvedModel | None = None
    terms: Terms | None = None

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def teams(self) -> list[str]:
        """The teams that have draws."""

    @abstractmethod
    def rates(self, fixtures: pd.DataFrame) -> Rates:
        """The goal rates of some fixtures, `(fixtures, draws)`, and rho."""

    @abstractmethod
    def ratings(self, teams: list[str]) -> Floats:
        """Attack and defence, `(2, teams, draws)`."""

    @abstractmethod
    def effects(self) -> Arrays:
        """The draws of every parameter other than the ratings."""

    @abstractmethod
    def variables(self) -> "xr.Dataset":
        """The named variables by chain and draw, and their labels."""

    @property
    def leagues(self) -> Leagues:
        """Which league each team belongs to, where the model has several."""
        return self.terms.leagues if self.terms else NO_LEAGUES

    @property
    def has_standard_rates(self) -> bool:
        """Whether the model is ours or builds on it, and so has the priors of `Model.priors`."""
        return bool(self.model)

    @property
    def draws_ratings(self) -> bool:
        """Whether attack and defence are among the variables, and need not be worked out from the mean goals."""
        return self.has_standard_rates

    def likelihood(self, fixtures: pd.DataFrame) -> Likelihood | None:
        """The distribution of these fixtures' scores, if it is not Dixon-Coles. `rates` is then refused."""
        return None

    def as_it_stood(self, day: pd.Timestamp) -> "Posterior | None":
        """These draws with the ratings of an earlier day, if they hold them."""
        return None

    def scores(self, fixtures: pd.DataFrame, log_factors: Floats | None = None) -> ScoreDistribution:
        """The distribution of these fixtures' scores, of either kind.

        `log_factors`, `(2, fixtures, draws)`, are added to the log of each side's mean goals.
        """
        if likelihood := self.likelihood(fixtures):
            if log_factors is None:
                log_factors = np.zeros((2, len(fixtures), len(self)))
            return TabulatedScores(log_factors, likelihood=likelihood)
        rates = self.rates(fixtures)
        return ScoreDistribution.of(rates if log_factors is None else rates.scaled(log_factors), self.game_state)

    def groups(self) -> Datasets:
        """The draws and the sampler's statistics, under ArviZ's names."""
        groups = {"posterior": self.variables()}
        if self.sample_stats:
            groups["sample_stats"] = to_dataset({name: (SAMPLE, each) for name, each in self.sample_stats.items()})
        return groups

    def describe(self, history: History) -> list[str]:
        """Sentences on the model's evidence, decay and priors."""
        model, terms = self.model, self.terms
        assert model and terms
        sentences = [
            model._describe_evidence(history.evidence_held(model._kinds)),
            model._describe_decay(has_lower_division=bool(terms.leagues.above or terms.leagues.lower)),
        ]
        if self.has_standard_rates:
            sentences += [*model.priors._describe(), *map(describe_informed, terms.informed)]
        return sentences

    def describe_run(self) -> list[str]:
        """Sentences on whether the draws can be relied on."""
        unused = [f"No price uses {listing(self.unused, 20)} directly."] if self.unused else []
        if self.method == "mode":
            run = "The posterior mode."
        elif self.convergence is None:
            run = f"Laplace approximation, {len(self):,} draws."
        elif "diverging" in self.sample_stats or self.convergence.problems():
            run = str(self.convergence)
        else:
            run = "R-hat and ESS are sound. The draws came with no record of divergences."
        return [*unused, *self.warnings, run]

    def take(self, draws: slice) -> Self:
        """These draws of each chain. A subclass extends it to its own variables."""
        return replace(self, sample_stats={name: each[:, draws] for name, each in self.sample_stats.items()})

    def positions_of(self, draws: slice) -> Ints:
        """Where these draws of each chain stand among all of them."""
        return np.arange(len(self)).reshape(self.chains, -1)[:, draws].ravel()


@dataclass(frozen=True, kw_only=True, eq=False)
class StandardPosterior(Posterior):
    """The parameters of `model/dixon_coles.py` as plain arrays, with the draws along the last axis."""

    model: ResolvedModel
    terms: Terms
    values: formulas.Parameters

    def __len__(self) -> int:
        return len(self.values.rho)

    @property
    def teams(self) -> list[str]:
        return self.terms.teams

    def rates(self, fixtures: pd.DataFrame) -> Rates:
        pairings = Pairings.of(fixtures, self.model.match_covariates)
        contexts, home, away = self.terms.contexts(pairings), pairings.home, pairings.away
        attack, defence = self.ratings(pairings.teams.tolist(), self.terms.with_new_teams(pairings))
        level = contexts.columns @ self.values.match_effect
        base, scoring, conceding = formulas.rate_factors(attack, defence, level, np.exp)
        return Rates(
            base[contexts.home_row] * scoring[home] * conceding[away],
            base[contexts.away_row] * scoring[away] * conceding[home],
            self.values.rho,
        )

    def ratings(self, teams: list[str], terms: Terms | None = None) -> Floats:
        """A team with no results is drawn from the newcomer prior of the league in which `terms` places it."""
        position = positions(teams, self.teams)
        ratings = np.array([self.values.attack[position], self.values.defence[position]])
        if (new := position < 0).any():
            newcomers = list(compress(teams, new))
            ratings[:, new] = draw_newcomers(self.model.priors, terms or self.terms, newcomers, self.values, self.seed)
        return ratings

    def effects(self) -> Arrays:
        scales = dict(zip(formulas.SCALES, self.values.scales, strict=False))
        return effects_by_term(self.terms, self.values._asdict()) | scales

    def variables(self) -> "xr.Dataset":
        values = self.values
        own, labels = named_effects(
            self.terms, np.vstack([values.match_effect, values.attack_effect, values.defence_effect])
        )
        strength = (values.attack + values.defence) / 2
        return labelled({"strength": (strength, "team")} | formulas.named(values) | own, self.chains, labels)

    def take(self, draws: slice) -> Self:
        kept = self.positions_of(draws)
        return replace(super().take(draws), values=formulas.Parameters._make(each[..., kept] for each in self.values))


def effects_by_term(terms: Terms, draws: Arrays) -> Arrays:
    """The draws of each match term, rho if there is one, and each team term's effect on attack and on defence."""
    labels = terms.labels()
    effects = dict(zip(labels["match_term"], draws["match_effect"], strict=True))
    if "rho" in draws:
        effects["rho"] = draws["rho"]
    for side in ("attack", "defence"):
        for term, row in zip(labels["team_term"], draws[f"{side}_effect"], strict=True):
            effects[f"{term}: {side}"] = row
    return effects
