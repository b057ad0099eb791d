"""What a `Fit` holds, and the questions that it answers about its ratings."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bayes_dc.data.pairings import Pairings
from bayes_dc.days import DateLike
from bayes_dc.display import Summarised
from bayes_dc.errors import BayesDCError
from bayes_dc.fits import fixture_checks
from bayes_dc.fits.adjustments import NO_ADJUSTMENTS, Adjustments
from bayes_dc.fits.expected_points import expected_points, season_so_far
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.posterior import Posterior
from bayes_dc.fits.present import Present
from bayes_dc.fits.ratings import RatingDraws, changes_table, matches_played, ranks_table, ratings_table
from bayes_dc.fits.recipe import Recipe
from bayes_dc.forecasting.distribution import ScoreDistribution
from bayes_dc.forecasting.rates import Rates
from bayes_dc.inference.convergence import Convergence
from bayes_dc.maths.bands import CI_PROB, band
from bayes_dc.maths.game_state import Setting
from bayes_dc.maths.scores import Floats
from bayes_dc.model.history import History
from bayes_dc.model.leagues import Leagues
from bayes_dc.model.resolved import ResolvedModel


@dataclass(frozen=True, repr=False, eq=False)
class BaseFit(Summarised):
    """The data, the draws, the recipe for fitting them again and any adjustments, with what follows from those."""

    _data: FittedData
    posterior: Posterior
    _recipe: Recipe | None  # how to fit it again; None for imported draws
    _shifts: Adjustments = NO_ADJUSTMENTS

    @property
    def as_of(self) -> pd.Timestamp:
        """Only results before this day were used."""
        return self._data.as_of

    @property
    def matches(self) -> pd.DataFrame:
        """The results that were used, in date order."""
        return self._data.matches

    @property
    def weights(self) -> Floats:
        """The weight on each row of `matches`: its own, times its time decay."""
        return self._data.weights

    @property
    def fixtures(self) -> pd.DataFrame:
        """The rows that were unplayed on `as_of`, without their scores."""
        return self._data.fixtures

    @property
    def unrated(self) -> pd.DataFrame:
        """The earlier matches that the ratings do not use: awarded, cancelled, or older than the model's history."""
        return self._data.unrated

    @property
    def covariates(self) -> pd.DataFrame | None:
        """The table of team covariates, if there is one."""
        return self._data.team_covariates

    @property
    def model(self) -> ResolvedModel | None:
        """The model, with every setting that was chosen from the data filled in. None for draws of your own."""
        return self.posterior.model

    @property
    def teams(self) -> list[str]:
        """The teams that have a rating."""
        return list(self.posterior.teams)

    @property
    def method(self) -> str:
        """One of "nuts", "laplace", "mode", and "imported" for draws from `from_idata`."""
        return self.posterior.method

    @property
    def draws(self) -> int:
        """The number of draws, over all chains."""
        return len(self.posterior)

    @property
    def chains(self) -> int:
        """The number of chains."""
        return self.posterior.chains

    @property
    def convergence(self) -> Convergence | None:
        """R-hat, bulk ESS and divergences; None for a Laplace fit."""
        return self.posterior.convergence

    @property
    def game_state(self) -> Setting:
        """The `GameState` that shapes its scores, or False for plain Dixon-Coles."""
        return self.posterior.game_state

    @property
    def adjustments(self) -> list[str]:
        """Sentences that say what `adjust` has changed. Empty if nothing."""
        return self._shifts.sentences()

    @property
    def _history(self) -> History:
        return self._data.history

    @property
    def _notes(self) -> list[str]:
        """What to say wherever a forecast of this fit is shown, apart from its adjustments."""
        return [*self.posterior.warnings, *self._data.age()]

    # Fixtures

    def rates(self, fixtures: pd.DataFrame) -> Rates:
        """The goal rates and rho of some fixtures under each draw, with no check on their teams.

        The table needs `home_team`, `away_team` and `neutral`. It may have `date`, `competition` and covariates.
        It is refused for a structure whose scores are not Dixon-Coles.
        """
        rates, factors = self.posterior.rates(fixtures), self._shifts.log_factors(fixtures, self.posterior)
        return rates if factors is None else rates.scaled(factors)

    def _scores(self, fixtures: pd.DataFrame) -> ScoreDistribution:
        """The distribution of some fixtures' scores, of whatever kind, with any adjustments."""
        return self.posterior.scores(fixtures, self._shifts.log_factors(fixtures, self.posterior))

    def _check_teams(self, teams: Iterable[str], new_teams: Iterable[str] = ()) -> None:
        fixture_checks.check_teams(teams, self.teams, new_teams)

    def _warn_about(self, pairings: Pairings) -> None:
        fixture_checks.warn_of_prior_alone(pairings, self._history)

    # Questions about the ratings

    @cached_property
    def _present(self) -> Present:
        return Present.of(self._data, self.teams)

    @cached_property
    def _leagues(self) -> Leagues:
        return self.posterior.leagues.with_clubs(self._present.league_of, self.teams)

    def rating_draws(self, teams: Iterable[str] | None = None) -> RatingDraws:
        """The `attack`, `defence` and `strength` of these teams, or of all, as arrays by team and draw.

        Each is measured from the average of the league as it is now, as in `ratings`.
        """
        names = self.teams if teams is None else fixture_checks.team_names(teams)
        self._check_teams(names)
        average = self.posterior.ratings(self._present.average_of).mean(axis=1, keepdims=True)
        return RatingDraws(names, *(self._shifts.ratings(names, self.posterior) - average))

    def ratings(self, ci_prob: float = CI_PROB) -> pd.DataFrame:
        """Each team's strength, attack and defence with bands: the `current` teams, and then those that have left.

        Each part has the strongest first. Zero is the average of the league as it is now, or of the top division.
        Strength is (attack + defence) / 2. `matches` counts the team's results, and `weight` sums their weights.
        For a model of your own, these are the ratings that best give its rates at a neutral venue on `as_of`.
        """
        played = matches_played(self._data, self.teams) | {"current": np.isin(self.teams, self._present.teams)}
        if (leagues := self._leagues).members:
            played["league"] = pd.array([leagues.of_team.get(team) for team in self.teams], "str")
        return self._marked(ratings_table(self.rating_draws(), played, ci_prob))

    def leagues(self, ci_prob: float = CI_PROB) -> pd.DataFrame:
        """The mean strength of each league's present teams with its band, strongest first.

        Among national teams the rows are regions. The table is empty unless the fit holds several.
        """
        return self._leagues.strengths(self.teams, self.rating_draws().strength, ci_prob)

    def effects(self, ci_prob: float = CI_PROB) -> pd.DataFrame:
        """Every parameter other than the ratings, with its band. A covariate's effect is for one unit of it."""
        effects = self.posterior.effects()
        draws = np.array(list(effects.values()), float)
        lower, upper = band(draws, ci_prob)
        return pd.DataFrame({"term": list(effects), "mean": draws.mean(axis=1), "lower": lower, "upper": upper})

    def probability_better(self, team: str, other: str, by: str = "strength") -> float:
        """The posterior probability that one team is better than another, by "strength", "attack" or "defence".

        It is not the chance of winning a match: a team can be surely better and still lose one time in four.
        """
        draws = self.rating_draws([team, other]).by(by)
        if len(draws) < 2:
            raise BayesDCError(f"Name two different teams; got {team!r} twice.")
        return float((draws[0] > draws[1]).mean())

    def ranks(self, teams: Iterable[str] | None = None, by: str = "strength", ci_prob: float = CI_PROB) -> pd.DataFrame:
        """Each team's rank among `teams`, or the current ones: its median, band and chance of being best or worst."""
        draws = self.rating_draws(self._present.teams if teams is None else teams)
        return self._marked(ranks_table(draws, by, ci_prob))

    def expected_points(
        self, start: DateLike | None = None, division: str | None = None, ci_prob: float = CI_PROB
    ) -> pd.DataFrame:
        """The points that each team has won this season, beside those that its ratings expect from the same matches.

        The band is uncertainty about the ratings, and `p_fewer` the chance of fewer points than it has, luck included.
        The ratings are today's, and have seen those results. `start` and `division` choose other matches.
        An adjustment that ends, as an injury does, plays no part.
        """
        results = season_so_far(pd.concat([self.unrated, self.matches]), start, division)
        fit = replace(self, _shifts=Adjustments([shift for shift in self._shifts.stated if not shift.until]))
        return fit._marked(expected_points(results, fit._scores(results), ci_prob))

    def changes_since(self, earlier: "BaseFit") -> pd.DataFrame:
        """How each team's strength has moved since another fit, largest move first.

        Both are measured against the average of the teams that they share. `change_in_sd` is the move in
        standard deviations of the earlier rating. It has no band, because the two fits share most of their data.
        """
        shared = sorted(set(self.teams).intersection(earlier.teams))
        if len(shared) < 2:
            raise BayesDCError("These two fits do not have two teams in common, so there is nothing to compare.")
        table = changes_table(earlier.rating_draws(shared), self.rating_draws(shared))
        return self._marked(table, earlier)

    def _marked(self, table: pd.DataFrame, *others: "BaseFit") -> pd.DataFrame:
        """A table by team, with the column `adjusted` if any team was."""
        if adjusted := [team for fit in (self, *others) for team in fit._shifts.teams]:
            return table.assign(adjusted=table["team"].isin(adjusted))
        return table
