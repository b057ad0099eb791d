"""A posterior together with the model and the data that gave it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayes_dc import limits
from bayes_dc.data.columns import marked
from bayes_dc.data.matches import Source
from bayes_dc.data.pairings import Pairings
from bayes_dc.days import DateLike, read_date, to_day
from bayes_dc.display import Summarised, View
from bayes_dc.errors import BayesDCError, as_list, check_type, warn
from bayes_dc.files import PathLike
from bayes_dc.fits import collapse, fixture_checks, refitting, saving, team_news, views
from bayes_dc.fits.adjustments import NO_ADJUSTMENTS, Adjustments, Shifts
from bayes_dc.fits.expected_points import expected_points, season_so_far
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.imported_posterior import RatesFunction
from bayes_dc.fits.posterior import Posterior
from bayes_dc.fits.present import Present
from bayes_dc.fits.ratings import RatingDraws, changes_table, matches_played, ranks_table, ratings_table
from bayes_dc.fits.recipe import NO_MODE, Recipe
from bayes_dc.forecasting.distribution import ScoreDistribution
from bayes_dc.forecasting.forecast import Forecast
from bayes_dc.forecasting.rates import Rates
from bayes_dc.inference.convergence import Convergence
from bayes_dc.maths.bands import CI_PROB, band
from bayes_dc.maths.game_state import Setting
from bayes_dc.maths.scores import Floats
from bayes_dc.model.data_checks import short_history
from bayes_dc.model.history import History
from bayes_dc.model.leagues import Leagues
from bayes_dc.model.resolved import ResolvedModel
from bayes_dc.model.spec import Model, Structure, as_model
from bayes_dc.model.training import TrainingData

if TYPE_CHECKING:
    import xarray as xr

    from bayes_dc.diagnostics import Diagnosis


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Summarised):
    """Posterior draws with the data that gave them: what `fit`, `load` and `Fit.from_idata` return.

    Attributes
    ----------
    posterior
        The draws as they were sampled. For our model, `posterior.values` has each parameter as a plain array with the
        draws last, as in `posterior.values.rho`. `idata` has the same with labels.
    """

    _data: FittedData
    posterior: Posterior
    _recipe: Recipe | None  # how to fit it again; None for draws of a model that we cannot sample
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
        untrusted = [str(self.convergence)] if self.convergence and self.convergence.problems() else []
        return [*untrusted, *self.posterior.warnings, *self._data.age()]

    def _checked(self, as_of: DateLike | None) -> Self:
        """This new fit, after any warning about it. `as_of` is as the user gave it."""
        # A fit that is not set on a day in the past is meant to hold every result so far.
        follows_today = as_of is None or self.as_of >= pd.Timestamp.today().normalize()
        fit = replace(self, _data=replace(self._data, follows_today=follows_today))
        fit._data.warn_of_missing_scores()
        if self.convergence and self.convergence.problems():
            warn(str(self.convergence))
        if (spread := collapse.Spread.of(self.posterior, self._history)) and spread.has_shrunk:
            warn(
                "The ratings' scale looks to have collapsed, as a learnt scale can under time decay. "
                f"{spread} {collapse.ADVICE}"
            )
        return fit

    @classmethod
    def from_idata(
        cls,
        idata: "xr.DataTree | xr.Dataset",
        matches: Source,
        *,
        model: Model | None = None,
        as_of: DateLike | None = None,
        odds: Source | None = None,
        covariates: Source | None = None,
        rates: RatesFunction | None = None,
        weights: ArrayLike | None = None,
        game_state: Setting | None = None,
        ignore: str | Iterable[str] = (),
    ) -> Self:
        """Make a fit from draws that you sampled yourself. It warns if they have not converged.

        The draws may be of `build_model`; or of any model with `attack` and `defence` by team, `intercept`,
        `home_advantage` and `rho`; or, with `rates`, of any model that has a `rho`. Their scores must be Dixon-Coles
        or Poisson: for any other likelihood, use `Model(structure=)`. Draws are refused if they have seen results
        from `as_of` on, if their own log-likelihood is not ours, or if their rates are far from the goals scored.

        Parameters
        ----------
        idata
            What `pm.sample` returned, or its posterior.
        matches, as_of
            The matches, and the day before which they were fitted. By default, the day after the last result.
        model, odds, covariates
            For draws of `build_model`: what you gave it.
        rates
            A function of the posterior, as an xarray Dataset, and a table with `date`, `home_team`, `away_team`
            and `neutral`. It returns the home and away goal rates, as DataArrays by chain, draw and fixture.
        weights
            The weight that your own model gave each match. The checks need it to leave a match out.
        game_state
            For your own model: False for plain Dixon-Coles scores, which is the default where rho is 0. See `Model`.
        ignore
            Variables that are no term in the goal rates, such as scales. Any other that the prices would not
            use gets a warning, or is refused if it may be a part of the likelihood.
        """
        from bayes_dc.fits import from_idata  # which needs xarray

        draws = from_idata.read_draws(idata)
        is_ours = rates is None and (model is not None or from_idata.ONLY_OURS.issubset(draws))
        if is_ours and (weights is not None or game_state is not None):
            raise BayesDCError("For draws of build_model, the weights and game state come from model=.")
        if not is_ours and any(given is not None for given in (model, odds, covariates)):
            raise BayesDCError(
                "model, odds and covariates are for draws of build_model, priced as we price them. For a model or "
                "rates of your own, leave them out, and give weights= and game_state= if you need to."
            )
        ignored, model = as_list(ignore), as_model(model)
        data = TrainingData.read(matches, model, odds, covariates)
        day = data.day_of_fit(as_of)
        if is_ours:
            parts = from_idata.import_ours(idata, draws, data, model, day, ignored)
        else:
            parts = from_idata.import_users(idata, draws, data, day, rates, weights, game_state, ignored)
        return cls(*parts)._checked(as_of)

    # Forecasts

    def predict(
        self,
        fixtures: Source | None = None,
        away_team: str | None = None,
        neutral: bool | None = None,
        *,
        competition: str | None = None,
        new_teams: Iterable[str] = (),
        **covariates: float | str,
    ) -> Forecast:
        """Forecast a table or file of fixtures, one match given as two names, or by default `fit.fixtures`.

        `neutral`, `competition` and any match covariates, named as their columns are, apply to every fixture:
        `fit.predict("Corvane", "Eskholt", wet=1, home_rest_days=3)`. A team with no results must be listed in
        `new_teams`, and is then priced from the newcomer prior.
        """
        if fixtures is None and away_team is None:
            table = self.fixtures[~marked(self.fixtures, "cancelled")]
        else:
            table = fixture_checks.fixture_table(fixtures, away_team, self.teams)
        if table.empty:
            raise BayesDCError("There are no fixtures to forecast. Name two teams, or give a table of fixtures.")
        limits.check_limit("fixtures times draws", len(table) * self.draws, limits.STORED_VALUES)
        table = fixture_checks.with_covariates(table, covariates, self._data)
        table = fixture_checks.with_settings(table, neutral, competition, self._history)
        table = team_news.with_known_values(table, self._data)
        table = fixture_checks.with_marks(table, self._data, self.teams, new_teams)
        if self._shifts.stated:
            table = table.assign(adjusted=self._shifts.sides(table).any(axis=(0, 1)))
        fit = self._with_promotions(table)
        forecast = fit._forecast(table, single=away_team is not None)
        return team_news.with_changes(forecast, fit._forecast, self._data.match_covariates)

    def _forecast(self, table: pd.DataFrame, single: bool = False) -> Forecast:
        return Forecast._of(
            table,
            self._scores(table),
            as_of=self.as_of,
            model=self._recipe.model if self._recipe else None,
            last_result=self._data.last_result,
            adjustments=self.adjustments,
            _notes=self._notes,
            _single=single,
        )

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
        if not names:
            raise BayesDCError("teams is empty. Name at least one, or leave it out.")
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
        """Every parameter other than the ratings, with its band. A covariate's effect is for one unit of it.

        Of your own model, those by team and any other large arrays are in `idata` alone.
        """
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

    def changes_since(self, earlier: "Fit") -> pd.DataFrame:
        """How each team's strength has moved since another fit, largest move first.

        Both are measured against the average of the teams that they share. `change_in_sd` is the move in
        standard deviations of the earlier rating. It has no band, because the two fits share most of their data.
        """
        check_type(earlier, Fit, "changes_since takes another fit")
        shared = sorted(set(self.teams).intersection(earlier.teams))
        if len(shared) < 2:
            raise BayesDCError("These two fits do not have two teams in common, so there is nothing to compare.")
        table = changes_table(earlier.rating_draws(shared), self.rating_draws(shared))
        return self._marked(table, earlier)

    def _marked(self, table: pd.DataFrame, *others: "Fit") -> pd.DataFrame:
        """A table by team, with the column `adjusted` if any team was."""
        if adjusted := [team for fit in (self, *others) for team in fit._shifts.teams]:
            return table.assign(adjusted=table["team"].isin(adjusted))
        return table

    # Other fits

    def adjust(
        self,
        attack: Shifts | None = None,
        defence: Shifts | None = None,
        *,
        until: DateLike | None = None,
        new_teams: Iterable[str] = (),
    ) -> Self:
        """This fit with your own knowledge in it, such as an injury. Every output says that it was adjusted.

        Each shift is in log goals, and higher is better in both: `attack={"Corvane": -0.1}` takes about 10% off
        Corvane's goals, and `defence={"Corvane": -0.1}` adds about 10% to its opponents'. A shift of
        `Normal(mean, sd)` widens the bands by its sd. A team with no results must be listed in `new_teams`.

        `until` is the last day on which the shifts hold: a fixture on that day takes them, and a later one does not.
        A fixture with no date is on the fit's own day. Call it again for shifts with another end; they add up.
        """
        last_day = None if until is None else f"{read_date(until, 'until'):%Y-%m-%d}"
        shifts = self._shifts.plus("attack", attack, last_day).plus("defence", defence, last_day)
        self._check_teams(shifts.teams, [*self._shifts.teams, *fixture_checks.team_names(new_teams)])
        if last_day and to_day(last_day) < to_day(self.as_of):
            warn(f"An adjustment until {last_day} is over by the fit's day, {self.as_of:%Y-%m-%d}, so it is left out.")
            return self
        return replace(self, _shifts=shifts)

    def at_mode(self) -> Self:
        """This fit with the posterior mode as its only draw. Under vague priors, maximum likelihood."""
        if self._recipe is None:
            raise BayesDCError(NO_MODE)
        posterior, recipe = self._recipe.at_mode(self.posterior)
        return replace(self, posterior=posterior, _recipe=recipe)

    def refit(self, as_of: DateLike, draws: int = 1000) -> Self:
        """A Laplace fit of the same model as of an earlier day. Later results become fixtures, without their scores.

        Whatever `Model()` chose from the data is chosen again from the earlier days. So that nothing known
        today reaches an earlier day, that day has no adjustments.
        """
        model, data, day, today = self._model_to_refit(), self._training_data, to_day(as_of), to_day(self.as_of)
        if day > today:
            raise BayesDCError(f"This fit has no results from {self.as_of:%Y-%m-%d} on. For a later day, call dc.fit.")
        parts = refitting.laplace(data.design(model, day), data, day, draws, self.posterior.seed)
        return type(self)(*parts, self._shifts if day == today else NO_ADJUSTMENTS)

    def _with_promotions(self, fixtures: pd.DataFrame) -> Self:
        """This fit, or if these fixtures are the first to show which division lies above which, one that knows it."""
        if not (
            parts := self._recipe and refitting.with_promotions(self._data, self.posterior, self._recipe, fixtures)
        ):
            return self
        fit = type(self)(*parts, self._shifts)
        return fit.at_mode() if self.method == "mode" else fit

    def _model_to_refit(self) -> Model:
        if self._recipe is None:
            raise BayesDCError(
                "A model that you wrote or changed cannot be fitted again from its draws. Sample it for each day, "
                "or where there is a fitter= give a function that does so."
            )
        return self._recipe.requested

    @cached_property
    def _training_data(self) -> TrainingData:
        """Every match that the fit holds, from which it can be made again as of an earlier day."""
        return TrainingData.of(self._data.whole_table(), self.model or Model(), self.covariates)

    # Checks and ArviZ

    def diagnose(self) -> "Diagnosis":
        """A `Diagnosis`: checks on the sampler, priors, predictions and data, each with a verdict and what to do."""
        from bayes_dc.diagnostics import diagnose  # a layer above, and slow to import

        return diagnose(self)

    @cached_property
    def idata(self) -> "xr.DataTree":
        """The draws and the sampler's statistics, as ArviZ takes them. They are as sampled, without adjustments."""
        import xarray as xr

        return xr.DataTree.from_dict(self.posterior.groups())

    def to_arviz(self) -> "xr.DataTree":
        """`idata` with the log-likelihood, log prior, prior, both predictives and the observed data.

        `az.loo` and `az.compare` on it score each match in full, whatever its weight. Draws are thinned if
        matches times draws would pass 20 million. Imported draws have no prior groups.
        """
        from bayes_dc.diagnostics import to_arviz

        return to_arviz(self)

    # Saving and showing

    def save(self, path: PathLike, *, force: bool = False) -> Path:
        """Write the draws, model and data to one netCDF file, which `load`, ArviZ and xarray all open.

        A file that is not a saved fit is replaced only with `force`. No function is saved: see `load`.
        """
        return saving.save(path, force, self._data, self.posterior, self._recipe, self._shifts)

    def describe(self) -> list[str]:
        """A few sentences on the data, the settings in force and whether the draws converged."""
        data, posterior = self._data, self.posterior
        first, last = self.matches["date"].iloc[[0, -1]]
        weight = f", worth {self.weights.sum():,.0f} after decay" if data.weights_known else ""
        sentences = [
            f"{len(self.matches):,} results of {len(data.history.teams)} teams, "
            f"{first:%Y-%m-%d} to {last:%Y-%m-%d}{weight}.",
            *posterior.describe(data.history),
            *posterior.leagues.describe(),
            *short_history(data.history),
        ]
        if self.model and not self._recipe:
            sentences.append("Those are the settings that it started from. The draws are of a model changed in PyMC.")
        return [*sentences, *posterior.describe_run(), *data.overdue(), *self.adjustments]

    def _view(self) -> View:
        kind = "Fit" if self.model and self.model.structure else "Dixon-Coles fit"
        title = f"{kind} as of {self.as_of:%Y-%m-%d}, with {CI_PROB:.0%} bands"
        return View(title, self.describe(), views.ratings(self.ratings(), self.leagues()))


def load(path: PathLike, rates: RatesFunction | None = None, *, structure: Structure | None = None) -> Fit:
    """Open a fit that `Fit.save` wrote, in this release or any earlier one.

    A file holds no code. So for a fit that was made with your own `structure` or `rates` function, pass that again.
    """
    parts, shifts = saving.load(path, rates, structure)
    return Fit(*parts, shifts)
