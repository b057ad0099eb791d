"""What a posterior says of some fixtures, where its scores are not Dixon-Coles: the log probability of any score."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

from bayes_dc.maths.scores import Floats, Ints


@dataclass(frozen=True, eq=False)
class Likelihood:
    """A structure's own distribution of the scores of some fixtures, under some draws.

    Attributes
    ----------
    name
        The distribution's name, such as "NegativeBinomial".
    independent
        Whether the two sides' goals are independent under a draw. A grid then needs only a vector for each side.
    function
        From goals, the positions of some fixtures and those of some draws, to `log_probability`.
    rows, draws
        The positions that this one stands for.
    """

    name: str
    independent: bool
    function: Callable[[Ints, Ints, Ints], Floats]
    rows: Ints
    draws: Ints

    def take(self, rows: Any = slice(None), draws: Any = slice(None)) -> Self:
        """The same for some of the fixtures, or some of the draws."""
        return replace(self, rows=self.rows[rows], draws=self.draws[draws])

    def log_probability(self, goals: Ints) -> Floats:
        """Of some scores, as (n_scores, n_fixtures, n_terms, n_draws). The terms add up to a score's log probability.

        `goals` is (n_scores, n_fixtures, 2), or (n_scores, 1, 2) for the same scores in every fixture. There is a term
        for each side where they are independent, and otherwise one.
        """
        return self.function(goals, self.rows, self.draws)
