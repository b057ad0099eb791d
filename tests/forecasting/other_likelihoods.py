"""Fits whose scores have SciPy's distributions, which need no structure to be compiled."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace

import numpy as np
from scipy import stats

from bayes_dc.errors import needs_poisson_rates
from bayes_dc.fits.posterior import StandardPosterior
from bayes_dc.forecasting.likelihood import Likelihood

SHARED_RATE = 0.3


def negative_binomial(alpha):
    """A term for each side, with these means."""
    return lambda x, y, home, away: [
        stats.nbinom.pmf(goals, alpha, alpha / (alpha + mean)) for goals, mean in ((x, home), (y, away))
    ]


def bivariate_poisson(x, y, home, away):
    """One term: the sum over the goals that both sides share."""
    pmf = stats.poisson.pmf
    return [sum(pmf(k, SHARED_RATE) * pmf(x - k, home) * pmf(y - k, away) for k in range(np.minimum(x, y).max() + 1))]


@dataclass(frozen=True, kw_only=True, eq=False)
class OtherPosterior(StandardPosterior):
    terms_of: Callable

    def rates(self, fixtures):
        raise needs_poisson_rates("Fit.rates", "Other")

    def likelihood(self, fixtures):
        home, away, _ = super().rates(fixtures)

        def function(goals, rows, draws):
            terms = self.terms_of(goals[..., :1], goals[..., 1:], home[rows][:, draws], away[rows][:, draws])
            with np.errstate(divide="ignore"):
                return np.log(np.stack(terms, axis=2))

        independent = len(self.terms_of(0, 0, 1, 1)) == 2
        return Likelihood("Other", independent, function, np.arange(len(fixtures)), np.arange(len(self)))


class RhoByFixture(StandardPosterior):
    """Dixon-Coles scores, with rho at -0.25 where the first team is at home and at 0.1 elsewhere."""

    def rates(self, fixtures):
        rates = super().rates(fixtures)
        rho = np.where(fixtures["home_team"] == self.teams[0], -0.25, 0.1)
        return rates._replace(rho=rho[:, None].repeat(len(self), axis=1))


def as_kind(fit, kind=OtherPosterior, **more):
    """The fit with its draws in another kind of posterior, and no game state."""
    own = {field.name: getattr(fit.posterior, field.name) for field in fields(fit.posterior)}
    return replace(fit, posterior=kind(**own | more | {"game_state": False}))


def exact_grids(fit, fixtures, terms_of, size=60):
    """As (n_fixtures, size, size, n_draws), at the rates of a default fit."""
    home, away, _ = fit.rates(fixtures)
    goals = np.arange(size)
    first, *second = terms_of(goals[:, None, None], goals[:, None], home[:, None, None], away[:, None, None])
    return first * second[0] if second else first
