from . import diagnostics as diagnostics
from . import plots as plots
from .backtesting.results import Backtest as Backtest
from .backtesting.results import load_backtest as load_backtest
from .backtesting.running import backtest as backtest
from .backtesting.tuning import Tuning as Tuning
from .backtesting.tuning import tune as tune
from .betting.card import Card as Card
from .betting.card import card as card
from .betting.comparison import Comparison as Comparison
from .betting.comparison import compare as compare
<<<<<<< ours
from .betting.outright_ratings import adjust_to_outrights as adjust_to_outrights
=======
from .competitions.motivation import with_motivation as with_motivation
>>>>>>> theirs
from .competitions.questions.fixtures import competition_fixtures as competition_fixtures
from .competitions.questions.simulation import Simulation as Simulation
from .competitions.rules.schema import rules_text as rules_text
from .competitions.simulating import simulate as simulate
from .competitions.timeline import Timeline as Timeline
from .competitions.timeline import chances_over_time as chances_over_time
from .data.matches import account as account
from .data.matches import read_covariates as read_covariates
from .data.matches import read_matches as read_matches
from .data.odds import read_odds as read_odds
from .data.sources import example_league as example_league
from .data.sources import fetch as fetch
from .errors import BayesDCError as BayesDCError
from .errors import BayesDCWarning as BayesDCWarning
from .errors import DataError as DataError
from .errors import LimitError as LimitError
from .errors import NoOddsError as NoOddsError
from .errors import UnknownTeamError as UnknownTeamError
from .fits.estimation import fit as fit
from .fits.fit import Fit as Fit
from .fits.fit import load as load
from .forecasting.forecast import Forecast as Forecast
from .game_state.estimation import GameStateEstimate as GameStateEstimate
from .game_state.estimation import estimate_game_state as estimate_game_state
from .maths.game_state import GameState as GameState
from .maths.margins import remove_margin as remove_margin
from .model.building import build_model as build_model
from .model.decay import decay_weights as decay_weights
from .model.dixon_coles import DixonColes as DixonColes
from .model.dixon_coles import standard_rates as standard_rates
from .model.evidence_kinds import EvidenceKind as EvidenceKind
from .model.evidence_kinds import register_evidence as register_evidence
from .model.families import Normal as Normal
from .model.families import Prior as Prior
from .model.lineups import with_lineups as with_lineups
from .model.priors import Priors as Priors
from .model.spec import Model as Model
from .reports.page import card_report as card_report
from .reports.page import report as report

__version__: str
