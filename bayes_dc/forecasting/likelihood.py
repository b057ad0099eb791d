"""The log probability of any score under each draw, for a model whose scores are not Dixon-Coles."""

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
        The positions of its fixtures and its draws, as `function` takes them.
    """

    name: str
    independent: bool
    function: Callable[[Ints, Ints, Ints], Floats]
    rows: Ints
    draws: Ints

    def take(self, rows: Any = slice(None), draws: Any = slice(None)) -> Self:
        """The likelihood of some of the fixtures, or under some of the draws."""
        return replace(self, rows=self.rows[rows], draws=self.draws[draws])

    def log_probability(self, goals: Ints) -> Floats:
        """The terms that add up to each score's log probability, as (n_scores, n_fixtures, n_terms, n_draws).

        `goals` is (n_scores, n_fixtures, 2), or (n_scores, 1, 2) for the same scores in every fixture. There is a term
        for each side where they are independent, and otherwise one.
        """
        return self.function(goals, self.rows, self.draws)
