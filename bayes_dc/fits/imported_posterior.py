"""The draws of a user's own model, and the goal rates that they give any fixture."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DATE_TYPE, MATCH, TEAMS
from bayes_dc.errors import BayesDCError, UnknownTeamError, listing
from bayes_dc.files import PathLike
from bayes_dc.fits.adjustments import RATINGS
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.labelled import SAMPLE, draws_last, to_dataset
from bayes_dc.fits.labelled_posterior import LabelledPosterior
from bayes_dc.forecasting.rates import Rates
from bayes_dc.maths.scores import Arrays, Floats

if TYPE_CHECKING:
    import xarray as xr

type RatesFunction = Callable[["xr.Dataset", pd.DataFrame], tuple["xr.DataArray", "xr.DataArray"]]

STANDARD_NAMES = (*RATINGS, "intercept", "home_advantage", "rho")
ALWAYS_GIVEN = [*MATCH, "neutral"]
FINGERPRINTED = 200  # results


def rates_by_standard_names(posterior: "xr.Dataset", fixtures: pd.DataFrame) -> tuple["xr.DataArray", "xr.DataArray"]:
    """The rates of a model with the standard names, in which higher is better in both attack and defence."""
    import xarray as xr

    ratings = posterior[list(RATINGS)]
    home, away = (ratings.sel(team=xr.Variable("fixture", fixtures[side].tolist())).drop_vars("team") for side in TEAMS)
    advantage = posterior["home_advantage"] * xr.Variable("fixture", ~fixtures["neutral"])
    home_log_rate = posterior["intercept"] + advantage + home["attack"] - away["defence"]
    away_log_rate = posterior["intercept"] + away["attack"] - home["defence"]
    return np.exp(home_log_rate), np.exp(away_log_rate)  # type: ignore[return-value]


@dataclass(frozen=True, kw_only=True, eq=False)
class ImportedPosterior(LabelledPosterior):
    """Labelled draws, and the function that turns them into goal rates."""

    has_newcomer_prior = draws_ratings = False

    function: RatesFunction
    usual: dict[str, Any] = field(default_factory=dict)  # further columns that the function reads, and a usual value

    @classmethod
    def restore(
        cls,
        path: PathLike,
        settings: dict[str, Any],
        arrays: Arrays,
        matches: pd.DataFrame,
        function: RatesFunction | None,
        run: dict[str, Any],
    ) -> Self:
        """From a saved file, which holds no code. The function must give the rates that it gave then."""
        name = settings.get("rates")
        if name and not callable(function):
            raise BayesDCError(
                f"{path} was made with your own function {name!r}, and a saved fit holds no code. "
                "Open it in Python with dc.load(path, rates=that_function)."
            )
        variables = {name: (dims, arrays[name]) for name, (dims, _) in settings["contents"]["posterior"].items()}
        posterior = cls(
            dataset=to_dataset(variables).set_coords(settings["coords"]),
            function=function or rates_by_standard_names,
            listed_teams=settings["teams"],
            as_of=pd.Timestamp(settings["as_of"]),
            usual=settings["usual"],
            **run,
        )
        if name and not np.allclose(posterior._fingerprint(matches), settings["some_rates"], rtol=1e-4, atol=0):
            raise BayesDCError(
                f"That function does not give the goal rates that {name!r} gave when {path} was saved. Pass the same "
                "one. To price these draws in a new way, give az.from_netcdf(path) to Fit.from_idata."
            )
        return posterior

    def settings(self, data: FittedData) -> dict[str, Any]:
        settings = {"teams": self.teams, "usual": self.usual, "coords": list(self.dataset.coords)}
        if self.function is rates_by_standard_names:
            return settings
        return settings | {"rates": self._function_name, "some_rates": self._fingerprint(data.matches)}

    def _fingerprint(self, matches: pd.DataFrame) -> Any:
        """The mean rates of some results, by which to tell whether a function is the one that was used."""
        home, away, _ = self.rates(matches.take(np.unique(np.linspace(0, len(matches) - 1, FINGERPRINTED).astype(int))))
        return np.mean([home, away], axis=2).T.tolist()

    def describe(self, data: FittedData) -> list[str]:
        if self.function is rates_by_standard_names:
            return ["Your own model, priced from its attack, defence, intercept, home advantage and rho."]
        return [
            f"Your own model, priced by {self._function_name}. "
            f"Its ratings are those that best give its rates at a neutral venue on {self.as_of:%Y-%m-%d}."
        ]

    @property
    def _function_name(self) -> str:
        return getattr(self.function, "__name__", "your rates function")

    def rates(self, fixtures: pd.DataFrame) -> Rates:
        """The rates of these fixtures, checked to be positive and finite."""
        home, away = self.unchecked_rates(fixtures)
        if not (np.isfinite(home + away) & (home > 0) & (away > 0)).all():
            raise BayesDCError(
                "Some goal rates are not positive and finite. "
                "A rates function returns expected goals, not their logarithms."
            )
        return Rates(home, away, np.asarray(self.dataset["rho"], float).ravel())

    def unchecked_rates(self, fixtures: pd.DataFrame) -> tuple[Floats, Floats]:
        """What the function returns, by fixture and draw."""
        # A function may not notice a new team: pandas gives it the position -1, which is the last team's.
        self._refuse_new(fixtures[TEAMS].to_numpy().flat)
        dates = fixtures["date"].fillna(self.as_of) if "date" in fixtures else self.as_of
        absent = {name: value for name, value in self.usual.items() if name not in fixtures}
        table = fixtures.assign(date=dates, **absent).fillna(self.usual).infer_objects()
        table = table.astype({"date": DATE_TYPE, "neutral": bool})
        rates = self.function(self.dataset, table.reset_index(drop=True))
        if not isinstance(rates, tuple | list) or len(rates) != 2:
            raise BayesDCError(f"A rates function must return (home_rate, away_rate); got {type(rates).__name__}.")
        return self._by_fixture(rates[0], len(table)), self._by_fixture(rates[1], len(table))

    def _by_fixture(self, rate: Any, fixtures: int) -> Floats:
        """One side's rates as `(n_fixtures, n_draws)`."""
        expected, sizes = (*self.dataset["rho"].shape, fixtures), dict(getattr(rate, "sizes", {}))
        if not sizes.keys() > set(SAMPLE) or rate.transpose(*SAMPLE, ...).shape != expected:
            raise BayesDCError(
                f"A rates function must return DataArrays by chain, draw and fixture, here of sizes {expected}; "
                f"got {sizes or type(rate).__name__}. "
                'Select teams with xr.DataArray(fixtures["home_team"], dims="fixture").'
            )
        return draws_last(np.asarray(rate.transpose(*SAMPLE, ...), float))

    def _refuse_new(self, teams: Iterable[str]) -> None:
        if new := sorted(set(teams).difference(self.teams)):
            raise UnknownTeamError(
                f"Your model has no draws for {listing(new)}, and there is no newcomer prior to stand in. "
                "List every team that you will price in its coords, whether or not it has results."
            )

    def ratings(self, teams: list[str]) -> Floats:
        self._refuse_new(teams)
        return super().ratings(teams)
