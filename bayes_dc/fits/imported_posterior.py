"""The imported draws of a user's own model, and the function that gives their goal rates."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DATE_TYPE, TEAMS
from bayes_dc.errors import BayesDCError, UnknownTeamError, listing
from bayes_dc.fits.labelled import SAMPLE, Settings, draws_last
from bayes_dc.fits.labelled_posterior import LabelledPosterior
from bayes_dc.forecasting.rates import Rates
from bayes_dc.maths.scores import Floats
from bayes_dc.model.history import History

if TYPE_CHECKING:
    import xarray as xr

type RatesFunction = Callable[["xr.Dataset", pd.DataFrame], tuple["xr.DataArray", "xr.DataArray"]]

FINGERPRINTED = 200  # results


def rates_by_standard_names(posterior: "xr.Dataset", fixtures: pd.DataFrame) -> Any:
    """The rates of a model with the standard names, in which higher is better in both attack and defence."""
    import xarray as xr

    ratings = posterior[["attack", "defence"]]
    home, away = (ratings.sel(team=xr.Variable("fixture", fixtures[side].tolist())).drop_vars("team") for side in TEAMS)
    advantage = posterior.home_advantage * xr.Variable("fixture", ~fixtures["neutral"])
    return (
        np.exp(posterior.intercept + advantage + home.attack - away.defence),
        np.exp(posterior.intercept + away.attack - home.defence),
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class ImportedPosterior(LabelledPosterior):
    """Labelled draws that are priced by `function`, or without one by their standard names."""

    has_newcomer_prior = False

    listed_teams: list[str]
    function: RatesFunction | None
    usual: Settings  # the further columns that the function reads, each with the value that fills a gap in it

    @property
    def teams(self) -> list[str]:
        return self.listed_teams

    @property
    def function_name(self) -> str:
        return getattr(self.function, "__name__", "your rates function")

    def describe(self, history: History) -> list[str]:
        if self.function is None:
            return ["Your own model, priced from its attack, defence, intercept, home advantage and rho."]
        return [
            f"Your own model, priced by {self.function_name}. "
            f"Its ratings are those that best give its rates at a neutral venue on {self.as_of:%Y-%m-%d}."
        ]

    def rates(self, fixtures: pd.DataFrame) -> Rates:
        """The rates of these fixtures, checked to be positive and finite."""
        home, away = self.unchecked_rates(fixtures)
        if not (np.minimum(home, away).min(initial=1) > 0 and np.isfinite(home + away).all()):
            raise BayesDCError(
                "Some goal rates are not positive and finite. "
                "A rates function returns expected goals, not their logarithms."
            )
        return Rates(home, away, draws_last(self.dataset["rho"]))

    def unchecked_rates(self, fixtures: pd.DataFrame) -> list[Floats]:
        """The home and the away rates that the function returns, each `(fixtures, draws)`."""
        # A function may not notice a new team: pandas gives it the position -1, which is the last team's.
        self._refuse_new(fixtures[TEAMS].to_numpy().flat)
        defaults = {"date": self.as_of} | self.usual
        table = fixtures.assign(**{name: value for name, value in defaults.items() if name not in fixtures})
        table = table.fillna(defaults).infer_objects().astype({"date": DATE_TYPE, "neutral": bool})
        returned = (self.function or rates_by_standard_names)(self.dataset, table.reset_index(drop=True))
        shape = (*self.dataset["rho"].shape, len(table))
        try:
            home, away = (rate.transpose(*SAMPLE, ...).to_numpy().reshape(shape) for rate in returned)
        except (AttributeError, TypeError, ValueError) as error:
            raise BayesDCError(
                "A rates function must return (home_rate, away_rate), as DataArrays by chain, draw and fixture, here "
                f'of sizes {shape}. Select teams with xr.DataArray(fixtures["home_team"], dims="fixture"). ({error})'
            ) from error
        return [draws_last(home), draws_last(away)]

    def ratings(self, teams: list[str]) -> Floats:
        self._refuse_new(teams)
        return super().ratings(teams)

    def _refuse_new(self, teams: Iterable[str]) -> None:
        if new := set(teams).difference(self.teams):
            raise UnknownTeamError(
                f"Your model has no draws for {listing(sorted(new))}, and there is no newcomer prior to stand in. "
                "List every team that you will price in its coords, whether or not it has results."
            )

    def fingerprint(self, matches: pd.DataFrame) -> Any:
        """The mean rates of some results, by which to tell whether a function is the one that a saved fit had."""
        rows = np.unique(np.linspace(0, len(matches) - 1, FINGERPRINTED, dtype=int))
        return np.mean(self.unchecked_rates(matches.take(rows)), axis=2).T.tolist()
