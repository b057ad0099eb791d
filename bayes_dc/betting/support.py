"""The part of a backtest that stakes are learnt from, and the checks that it fits a forecast's model and league."""

import json
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from bayes_dc.betting.settings import BettingSettings, PlainModel
from bayes_dc.data.seasons.teams import teams_in
from bayes_dc.errors import BayesDCError, listing
from bayes_dc.forecasting.forecast import Forecast
from bayes_dc.model.spec import Model

STALE_DAYS = 180  # from a fit's last result to a fixture; longer than any close season
STALE_BACKTEST_DAYS = 730
RECENT_DAYS = 365  # of a backtest, whose teams make up its league
OWN_MODEL = "own"  # the evidence of a fit with no `Model`
ADJUSTED = "adjusted"  # that of a fitting function that shifts ratings
UNKNOWN_METHOD = ""  # of a backtest that did not save how it removed margins
CANNOT_SUPPORT = "This backtest cannot support stakes here."


@dataclass(frozen=True, repr=False, eq=False)
class BettingHistory:
    """Past forecasts and the prices on them, from which stakes are learnt. `Backtest` extends it, and describes it."""

    predictions: pd.DataFrame
    quotes: pd.DataFrame
    ci_prob: float
    settings: BettingSettings
    bookmakers: pd.DataFrame

    @property
    def models(self) -> list[str]:
        """The names of the models."""
        return list(self.predictions["model"].unique())

    @property
    def _model(self) -> PlainModel:
        """The settings of the first model, or None if its fits had no `Model`."""
        return self.settings.models[self.models[0]]

    def _objection(self, forecast: object) -> str | None:
        """Why this backtest says nothing about stakes on a forecast, or None if it does."""
        if unfit := _not_one_model(self):
            return unfit
        if not isinstance(forecast, Forecast) or forecast.last_result is None:
            return "Only a fit's forecasts of matches can be backtested."
        if forecast.states:
            return "It is of bets before kick-off, and the forecast is of a match in play."
        if forecast.adjustments:
            return f"It is of the model alone, and the forecast is not. {' '.join(forecast.adjustments)}"
        past = self.quotes[self.quotes["date"] < forecast.as_of]
        if past.empty:
            return "It has no priced match before the forecast's date. Run it with odds, on earlier matches."
        if other := _other_model(self._model, forecast.model) or _other_league(past, forecast.fixtures):
            return other
        if is_stale(forecast, forecast.fixtures["date"]).all():
            return (
                f"The fit's results end over {STALE_DAYS} days before these fixtures, and the backtest is of fresh "
                "fits. Fit again with the latest results."
            )
        end = past["date"].max()
        if (forecast.as_of - end).days > STALE_BACKTEST_DAYS:
            return f"It ends on {end.date()}, and markets change. Run it again with later matches."
        return None


def following(settings: BettingSettings, backtest: object) -> BettingSettings:
    """The settings, with the backtest's commission where the caller named none.

    A backtest of several models, of adjusted fits or of another margin method is refused.
    """
    if backtest is None:
        return settings
    if not isinstance(backtest, BettingHistory):
        raise BayesDCError(f"backtest must come from backtest or load_backtest; got {type(backtest).__name__}.")
    tested = backtest.settings
    if unfit := _not_one_model(backtest):
        raise BayesDCError(f"{CANNOT_SUPPORT} {unfit}")
    if tested.margin_method not in (settings.margin_method, UNKNOWN_METHOD):
        raise BayesDCError(
            f"{CANNOT_SUPPORT} It removed margins by the {tested.margin_method} method, not {settings.margin_method}."
        )
    return replace(settings, commission=tested.commission | settings.commission)


def plain(model: Model | None) -> PlainModel:
    """A model's settings as they come back from a file."""
    return None if model is None else json.loads(json.dumps(model.to_dict()))


def evidence_of(model: PlainModel) -> str:
    """A label such as "goals,shots"."""
    return OWN_MODEL if model is None else ",".join(sorted(model["evidence"]))


def is_stale(forecast: Forecast, dates: pd.Series) -> pd.Series:
    """Which of these dates are too long after the fit's last result for a backtest to speak for them."""
    return (dates - forecast.last_result).dt.days > STALE_DAYS


def _not_one_model(history: BettingHistory) -> str | None:
    """A sentence if a backtest is of several models or of adjusted fits."""
    if len(history.models) > 1:
        return f"It has several models. Pass backtest.select(model=...) with one of: {listing(history.models)}."
    if history.predictions["evidence"].iloc[0] == ADJUSTED:
        return "Its fitting function adjusted the ratings, and nothing shows that a forecast's are the same."
    return None


def _other_model(tested: PlainModel, model: Model | None) -> str | None:
    """A sentence on the first setting of the `tested` model that a forecast's `model` does not share, if any."""
    requested = getattr(model, "requested", None)  # the model before any setting was chosen from the data
    ours = plain(requested or model)
    if evidence_of(tested) != evidence_of(ours):
        return f"Its model's evidence is {evidence_of(tested)}, and the forecast's is {evidence_of(ours)}."
    if tested is None or tested == plain(model):
        return None
    ours = _settings(ours)
    for name, value in _settings(tested).items():
        # Where a fit does not say which settings it chose for itself, any of them may have been.
        if value != ours.get(name) and (requested or value is not None):
            return (
                f"Its model has {name} {_in_words(value)}, and the forecast's has {name} {_in_words(ours.get(name))}."
            )
    return None


def _settings(model: Any) -> dict[str, Any]:
    """A plain model's settings but its evidence, with each prior as one. An older record names no structure."""
    priors = {f"priors.{name}": value for name, value in model.get("priors", {}).items()}
    return priors | {"structure": None} | model | {"evidence": None, "priors": None}


def _in_words(value: object) -> str:
    return "chosen from the data" if value is None else f"= {value}"


def last_days(table: pd.DataFrame, days: int) -> pd.DataFrame:
    """The rows that are dated less than `days` before the last."""
    return table[(table["date"].max() - table["date"]).dt.days < days]


def _other_league(past: pd.DataFrame, fixtures: pd.DataFrame) -> str | None:
    """A sentence if a record's last year lacks half of the fixtures' teams. Neighbouring divisions share a few."""
    teams = teams_in(fixtures)
    known = len(set(teams).intersection(teams_in(last_days(past, RECENT_DAYS + 1))))
    if 2 * known > len(teams):
        return None
    some = f"only {known} of the forecast's {len(teams)}" if known else "none of the forecast's"
    return f"Its last year has {some} teams, so it is the record of another league."
