"""The goal rates of some fixtures under each draw, and rho."""

from typing import NamedTuple

import numpy as np

from bayes_dc.maths.scores import Floats


class Rates(NamedTuple):
    """Expected home and away goals as (n_fixtures, n_draws), and rho before it is clipped to a range.

    Rho is (n_draws,), unless a structure gives each fixture its own.
    """

    home: Floats
    away: Floats
    rho: Floats

    def scaled(self, log_factors: Floats) -> "Rates":
        """These rates with `log_factors`, (2, n_fixtures, n_draws), added to the log of each side's rate."""
        home, away = np.exp(log_factors)
        return Rates(self.home * home, self.away * away, self.rho)
