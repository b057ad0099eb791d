"""Posterior draws with the way from them to goal rates: what every model has, and the default model's."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from bayes_dc.data.pairings import Pairings, positions
from bayes_dc.errors import listing
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.labelled import SAMPLE, labelled, to_dataset
from bayes_dc.forecasting.distribution import ScoreDistribution
from bayes_dc.forecasting.likelihood import Likelihood
from bayes_dc.forecasting.rates import Rates
from bayes_dc.forecasting.tabulated import TabulatedScores
from bayes_dc.inference.convergence import Convergence
from bayes_dc.maths.game_state import Setting
from bayes_dc.maths.scores import Arrays, Floats, Ints
from bayes_dc.model import formulas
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
    """Draws, chain after chain, and the sampler's record of them. Nothing outside a subclass asks which one it has."""

    has_newcomer_prior: ClassVar[bool]

    method: str
    chains: int
    game_state: Setting
    seed: int = 1  # for whatever is drawn later, such as a new team's ratings
    sample_stats: Arrays = field(default_factory=dict)  # each of shape (n_chains, n_draws_per_chain)
    convergence: Convergence | None = None
    unused: Sequence[str] = ()  # variables that no price depends on
    warnings: Sequence[str] = ()  # to repeat with every forecast
    model: ResolvedModel | None = None

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def teams(self) -> list[str]:
        """The teams that have draws."""

    @property
    def leagues(self) -> Leagues:
        """Which league each team belongs to, where the model has several."""
        return NO_LEAGUES

    @property
    def draws_ratings(self) -> bool:
        """Whether attack and defence are among the variables, and need not be worked out from mean goals."""
        return True

    @property
    def may_learn_scale(self) -> bool:
        """Whether the spread of the ratings may be a parameter, and so could have collapsed."""
        return True

    @abstractmethod
    def rates(self, fixtures: pd.DataFrame) -> Rates:
        """The goal rates of some fixtures, shape (n_fixtures, n_draws), and rho."""

    def likelihood(self, fixtures: pd.DataFrame) -> Likelihood | None:
        """The distribution of these fixtures' scores, if it is not Dixon-Coles. `rates` is then refused."""
        return None

    def scores(self, fixtures: pd.DataFrame, log_factors: Floats | None = None) -> ScoreDistribution:
        """The distribution of these fixtures' scores, of either kind.

        `log_factors` are added to the log of each side's mean goals, as (2, n_fixtures, n_draws).
        """
        if likelihood := self.likelihood(fixtures):
            if log_factors is None:
                log_factors = np.zeros((2, len(fixtures), len(self)))
            return TabulatedScores(log_factors, likelihood=likelihood)
        rates = self.rates(fixtures)
        return ScoreDistribution.of(rates if log_factors is None else rates.scaled(log_factors), self.game_state)

    @abstractmethod
    def ratings(self, teams: list[str]) -> Floats:
        """Attack and defence, shape (2, n_teams, n_draws)."""

    @abstractmethod
    def effects(self) -> dict[str, Floats]:
        """The draws of every parameter other than the ratings."""

    @abstractmethod
    def variables(self) -> "xr.Dataset":
        """The named variables by chain and draw, and their labels."""

    @abstractmethod
    def describe(self, data: FittedData) -> list[str]:
        """Sentences on the model."""

    @abstractmethod
    def settings(self, data: FittedData) -> dict[str, Any]:
        """What a saved file needs, beside `variables`, to give these rates again."""

    def as_it_stood(self, day: pd.Timestamp) -> "Posterior | None":
        """These draws with the ratings of an earlier day, if they hold them."""
        return None

    def groups(self) -> dict[str, "xr.Dataset"]:
        """The draws and the sampler's statistics, under ArviZ's names."""
        groups = {"posterior": self.variables()}
        if self.sample_stats:
            groups["sample_stats"] = to_dataset({name: (SAMPLE, each) for name, each in self.sample_stats.items()})
        return groups

    def describe_run(self) -> list[str]:
        """Sentences on whether the draws can be relied on."""
        unused = [f"No price uses {listing(self.unused, 20)} directly."] if self.unused else []
        run = str(self.convergence)
        if self.method == "mode":
            run = "The posterior mode."
        elif self.convergence is None:
            run = f"Laplace approximation, {len(self):,} draws."
        elif "diverging" not in self.sample_stats and not self.convergence.problems():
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

    has_newcomer_prior = True

    model: ResolvedModel
    terms: Terms
    values: formulas.Parameters

    def __len__(self) -> int:
        return len(self.values.rho)

    @property
    def teams(self) -> list[str]:
        return self.terms.teams

    @property
    def leagues(self) -> Leagues:
        return self.terms.leagues

    @property
    def may_learn_scale(self) -> bool:
        return bool(self.model.priors._learnt_scales)

    def rates(self, fixtures: pd.DataFrame) -> Rates:
        pairings = Pairings.of(fixtures, self.model.match_covariates)
        contexts, home, away = self.terms.contexts(pairings), pairings.home, pairings.away
        # A new team takes its league's prior.
        attack, defence = self._ratings(pairings.teams.tolist(), self.terms.with_new_teams(pairings))
        level = contexts.columns @ self.values.match_effect
        base, scoring, conceding = formulas.rate_factors(attack, defence, level, np.exp)
        return Rates(
            base[contexts.home_row] * scoring[home] * conceding[away],
            base[contexts.away_row] * scoring[away] * conceding[home],
            self.values.rho,
        )

    def ratings(self, teams: list[str]) -> Floats:
        return np.array(self._ratings(teams, self.terms))

    def _ratings(self, teams: list[str], terms: Terms) -> tuple[Floats, Floats]:
        position = positions(teams, self.teams)
        attack, defence = self.values.attack[position], self.values.defence[position]
        if (new := position < 0).any():
            newcomers = list(compress(teams, new))
            attack[new], defence[new] = draw_newcomers(self.model.priors, terms, newcomers, self.values, self.seed)
        return attack, defence

    def effects(self) -> dict[str, Floats]:
        values = self.values
        effects = effects_by_term(self.terms, values._asdict())
        return effects | dict(zip(formulas.SCALES, values.scales, strict=False))

    def variables(self) -> "xr.Dataset":
        values = self.values
        effects = np.vstack([values.match_effect, values.attack_effect, values.defence_effect])
        own, labels = named_effects(self.terms, effects)
        strength = (values.attack + values.defence) / 2
        return labelled({"strength": (strength, "team")} | formulas.named(values) | own, self.chains, labels)

    def describe(self, data: FittedData) -> list[str]:
        return [*describe_weights(self.model, self.leagues, data), *describe_priors(self.model, self.terms)]

    def settings(self, data: FittedData) -> dict[str, Any]:
        return model_settings(self.model, self.terms)

    def take(self, draws: slice) -> Self:
        kept = self.positions_of(draws)
        return replace(super().take(draws), values=formulas.Parameters(*(values[..., kept] for values in self.values)))


def effects_by_term(terms: Terms, draws: Arrays) -> dict[str, Floats]:
    """The draws of each match term, rho if there is one, and each team term's effect on attack and on defence."""
    labels = terms.labels()
    effects = dict(zip(labels["match_term"], draws["match_effect"], strict=True))
    if "rho" in draws:
        effects["rho"] = draws["rho"]
    for side in ("attack", "defence"):
        effects |= {
            f"{term}: {side}": row for term, row in zip(labels["team_term"], draws[f"{side}_effect"], strict=True)
        }
    return effects


def describe_weights(model: ResolvedModel, leagues: Leagues, data: FittedData) -> list[str]:
    """Sentences on the evidence and its decay."""
    decay = model._describe_decay(has_lower_division=bool(leagues.above or leagues.lower))
    return [model._describe_evidence(data.history.evidence_held(model._kinds)), decay]


def describe_priors(model: ResolvedModel, terms: Terms) -> list[str]:
    """Sentences on the priors of `standard_rates`."""
    return [*model.priors._describe(), *map(describe_informed, terms.informed)]


def model_settings(model: ResolvedModel, terms: Terms) -> dict[str, Any]:
    """What a saved file holds of a `Model` that was fitted."""
    return {"model": model.to_dict(), "requested": model.requested and model.requested.to_dict(), "terms": vars(terms)}
