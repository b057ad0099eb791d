"""A Bayesian Dixon-Coles football model: prices and title chances, each with a credible band.

Names load on first use, so that pricing never waits for PyMC and `--help` waits for nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bayes_dc import diagnostics as diagnostics
    from bayes_dc import plots as plots
    from bayes_dc.backtesting.results import Backtest as Backtest
    from bayes_dc.backtesting.results import load_backtest as load_backtest
    from bayes_dc.backtesting.running import backtest as backtest
    from bayes_dc.backtesting.tuning import Tuning as Tuning
    from bayes_dc.backtesting.tuning import tune as tune
    from bayes_dc.betting.comparison import Comparison as Comparison
    from bayes_dc.betting.comparison import compare as compare
    from bayes_dc.competitions.simulating import simulate as simulate
    from bayes_dc.competitions.simulation import Simulation as Simulation
    from bayes_dc.data.covariates import read_covariates as read_covariates
    from bayes_dc.data.downloads import fetch as fetch
    from bayes_dc.data.example import example_league as example_league
    from bayes_dc.data.matches import account as account
    from bayes_dc.data.matches import read_matches as read_matches
    from bayes_dc.data.odds import read_odds as read_odds
    from bayes_dc.errors import BayesDCError as BayesDCError
    from bayes_dc.errors import BayesDCWarning as BayesDCWarning
    from bayes_dc.maths.margins import remove_margin as remove_margin
    from bayes_dc.model.spec import Model as Model
    from bayes_dc.model.spec import Normal as Normal
    from bayes_dc.model.spec import Priors as Priors
    from bayes_dc.posterior.fitted import Fit as Fit
    from bayes_dc.posterior.fitted import load as load
    from bayes_dc.posterior.fitting import build_model as build_model
    from bayes_dc.posterior.fitting import fit as fit
    from bayes_dc.posterior.forecast import Forecast as Forecast
    from bayes_dc.reports.page import report as report

__version__ = "0.1.0"

_HOMES = {
    "backtesting.results": ["Backtest", "load_backtest"],
    "backtesting.running": ["backtest"],
    "backtesting.tuning": ["Tuning", "tune"],
    "betting.comparison": ["Comparison", "compare"],
    "competitions.simulating": ["simulate"],
    "competitions.simulation": ["Simulation"],
    "data.covariates": ["read_covariates"],
    "data.downloads": ["fetch"],
    "data.example": ["example_league"],
    "data.matches": ["account", "read_matches"],
    "data.odds": ["read_odds"],
    "errors": ["BayesDCError", "BayesDCWarning"],
    "maths.margins": ["remove_margin"],
    "model.spec": ["Model", "Normal", "Priors"],
    "posterior.fitted": ["Fit", "load"],
    "posterior.fitting": ["build_model", "fit"],
    "posterior.forecast": ["Forecast"],
    "reports.page": ["report"],
}
_PACKAGES = ["diagnostics", "plots"]
__all__ = sorted(name for names in (_PACKAGES, *_HOMES.values()) for name in names)


def __getattr__(name: str) -> object:
    if name in _PACKAGES:
        return import_module(f"{__name__}.{name}")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
