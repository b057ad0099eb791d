"""`Fit`: forecasts from a posterior, other fits made from it, its checks and its file. `base_fit.py` has its parts."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd
from numpy.typing import ArrayLike

from bayes_dc import limits
from bayes_dc.data.columns import marked
from bayes_dc.data.matches import Source
from bayes_dc.days import DateLike, to_date, to_day
from bayes_dc.display import View
from bayes_dc.errors import BayesDCError, warn
from bayes_dc.files import PathLike
from bayes_dc.fits import collapse, fixture_checks, refitting, saving, team_news, views
from bayes_dc.fits.adjustments import NO_ADJUSTMENTS, Shifts
from bayes_dc.fits.base_fit import BaseFit
from bayes_dc.fits.imported_posterior import RatesFunction
from bayes_dc.fits.recipe import NO_MODE
from bayes_dc.forecasting.forecast import Forecast
from bayes_dc.maths.bands import CI_PROB
from bayes_dc.maths.game_state import Setting
from bayes_dc.model.data_checks import short_history
from bayes_dc.model.spec import Model, Structure, as_model
from bayes_dc.model.training import TrainingData

if TYPE_CHECKING:
    import xarray as xr

    from bayes_dc.diagnostics import Diagnosis


class Fit(BaseFit):
    """Posterior draws with the data that gave them: what `fit`, `load` and `Fit.from_idata` return.

    Attributes
    ----------
    posterior
        The draws as they were sampled. For our model, `posterior.values` has each parameter as a plain array with the
        draws last, as in `posterior.values.rho`. `idata` has the same with labels.
    """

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

        ignored = [ignore] if isinstance(ignore, str) else list(ignore)
        data = TrainingData.read(matches, as_model(model), odds, covariates)
        draws, day = from_idata.read_draws(idata), data.day_of_fit(as_of)
        if rates is None and (model is not None or from_idata.ONLY_OURS.issubset(draws)):
            if weights is not None or game_state is not None:
                raise BayesDCError("For draws of build_model, the weights and game state come from model=.")
            parts = from_idata.import_ours(idata, draws, data, as_model(model), day, ignored)
        elif any(given is not None for given in (model, odds, covariates)):
            raise BayesDCError(
                "model, odds and covariates are for draws of build_model, priced as we price them. For a model or "
                "rates of your own, leave them out, and give weights= and game_state= if you need to."
            )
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
            model=self.model if self._recipe else None,
            last_result=self._data.last_result,
            adjustments=self.adjustments,
            _notes=self._notes,
            _single=single,
        )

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
        last_day = None if until is None else f"{to_date(to_day(until, 'until')):%Y-%m-%d}"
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
                "A model that you sampled yourself cannot be fitted again from its draws. Sample it for each day, "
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
        return self._diagnosis

    @cached_property
    def _diagnosis(self) -> "Diagnosis":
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
            sentences.append("Those are the settings that it started from. It may have been changed in PyMC.")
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
