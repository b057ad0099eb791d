"""What to fit: a frozen description that holds no data."""

import math
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any, Self

from bayes_dc.data.tables import column_name
from bayes_dc.errors import BayesDCError, as_list, check_choice, check_switches, check_type
from bayes_dc.maths.game_state import GameState, read_setting
from bayes_dc.model.evidence_kinds import BUILT_IN, GOALS, MOST_WEIGHT, REGISTRY, EvidenceKind, built_in_kind, own_kind
from bayes_dc.model.priors import Priors
from bayes_dc.model.validation import check_numbers, from_table

SHIPPED = ("random_walk", "negative_binomial", "bivariate_poisson")  # the functions of `structures.py`
WALK_DAYS = 2880  # the random walk's last knot

type Structure = Callable[[Any], Any]

# What is counted during a match, under the names that files give it.
_COUNTED = (
    "goals?|scores?|goals?_(diff|difference|margin)|margin|result|outcome|winner|pens|penalties|shoot_?out|awarded"
    "|after_extra_time|(np)?xga?|xgot|expected_goals|market_rate|shots?(_on_(target|goal)|_off_target)?|sot|corners?"
    "|corner_kicks|((red|yellow)_)?cards?|reds?|yellows?|bookings?|booking_points|sendings?_off|fouls?|offsides?"
    "|saves|poss|possession|goal_minutes|red_card_minutes"
)
_PART = "ht|ft|aet|et|90|half_?time|full_?time|first_half|second_half|extra_time|1h|2h|total"
_SIDE = "home|away|h|a"
_FOOTBALL_DATA = "(ft|ht)(hg|ag|r)|[ha](g|s|st|hw|c|f|fkc|o|y|r|bp|xg)|res"
_AFTER_KICK_OFF = re.compile(rf"(({_SIDE}|{_PART})_)*({_COUNTED}|ht|half_?time)(_({_SIDE}|{_PART}))*|{_FOOTBALL_DATA}")


def is_known_after_kick_off(column: str) -> bool:
    """Whether this is a usual name for something that happens in a match, such as its corners."""
    return bool(_AFTER_KICK_OFF.fullmatch(column))


@dataclass(frozen=True, eq=False)
class Model:
    """A Dixon-Coles model. `Model()` suits club leagues and national teams alike.

    Settings left as None are chosen from the results before `as_of`; `fit.model` shows the choices.

    Parameters
    ----------
    half_life_days
        The age at which a match counts half. `inf` turns decay off.
    priors
        See `Priors`.
    evidence
        Any of "goals", "shots", "corners", "xg" and "odds", and any `EvidenceKind` of your own.
        "shots" includes corners. They add up, and a match that lacks one falls back on the others.
    long_memory
        The share of a match's weight that decays seven times more slowly. 0 if you set the half-life.
    off_season_days, lower_off_season_days
        Extra age for each break between seasons since a match, and the same in a lower division.
        0 if you set the half-life. If you set only the first, it serves for both.
    win_bonus
        Goals added to a winner's score and taken from the loser's, after which all margins are scaled
        back, so that who won counts for more and by how much for less.
        0 for teams that play most weeks, and 0 if you set the half-life.
    history_days
        Matches this much older than the last result are left out.
    shots_weight, corners_weight, xg_weight, odds_weight
        What a match's evidence of that kind counts for, where its goals count 1. Beside shots, which
        include corners, `corners_weight` scales their part in proportion to its default.
    shots_half_life_days, xg_half_life_days, odds_half_life_days
        The age at which they count half. For shots and xG it is by default a share of `half_life_days`.
    cup_half_life_days
        The same for a cup tie between clubs of different leagues. By default three times the half-life,
        or the half-life itself if you set that.
    team_covariates
        Columns of the `covariates` table that shift a team's prior mean. Text columns are categories.
    match_covariates
        Columns of the matches that shift the goal rates: either `name`, or `home_name` and `away_name`.
    team_home_advantage
        Whether each team has a home advantage of its own, pooled towards the common one.
    game_state
        Whether scores take the shape that comes from a trailing side scoring faster. It changes no
        rating, and neither the 1X2 nor the over 2.5 price. False gives plain Dixon-Coles scores. Give
        a `GameState` to use your own constants.
    own_evidence
        The definitions of your own kinds among `evidence`. It is filled in for you.
    structure
        A model of your own, as a function from some matches to the PyMC distribution of their scores; or
        "random_walk", "negative_binomial" or "bivariate_poisson". The random walk has no decay, unless you set one.
    """

    half_life_days: float | None = None
    priors: Priors = field(default_factory=Priors)
    evidence: tuple[str, ...] = (GOALS,)
    long_memory: float | None = None
    off_season_days: float | None = None
    win_bonus: float | None = None
    history_days: float | None = None
    shots_weight: float = BUILT_IN["shots"].weight
    xg_weight: float = BUILT_IN["xg"].weight
    odds_weight: float | None = None
    odds_half_life_days: float | None = None
    team_covariates: tuple[str, ...] = ()
    match_covariates: tuple[str, ...] = ()
    team_home_advantage: bool = False
    shots_half_life_days: float | None = None
    xg_half_life_days: float | None = None
    cup_half_life_days: float | None = None
    corners_weight: float = BUILT_IN["corners"].weight
    game_state: GameState | bool | None = None
    own_evidence: tuple[EvidenceKind, ...] = ()
    structure: Structure | str | None = None
    lower_off_season_days: float | None = None

    def __post_init__(self) -> None:
        self._read_structure()
        check_numbers(self, **_RANGES)
        check_switches(team_home_advantage=self.team_home_advantage)
        self._read_evidence()
        vars(self).update(
            priors=Priors.from_dict(self.priors),
            team_covariates=_names(self.team_covariates),
            match_covariates=_names(self.match_covariates),
            team_home_advantage=bool(self.team_home_advantage),
        )
        if self.game_state is not None and self.game_state is not True:
            vars(self).update(game_state=read_setting(self.game_state))
        self._refuse_hindsight()

    def _read_structure(self) -> None:
        if isinstance(self.structure, str) and ":" in self.structure:
            raise BayesDCError(
                f"This model has your own structure {self.structure}, and settings never run code. Pass the function "
                f"itself as structure=, or on the command line --structure {self.structure}."
            )
        if self.structure is not None and not callable(self.structure):
            check_choice("structure", self.structure, SHIPPED)
        if self.structure == "random_walk" and self.half_life_days is None:
            vars(self).update(half_life_days=math.inf, history_days=self.history_days or WALK_DAYS)

    @property
    def _structure_name(self) -> str | None:
        """A shipped structure's name, or `module:function`."""
        if callable(self.structure):
            function = getattr(self.structure, "func", self.structure)  # of a `functools.partial`
            return f"{function.__module__}:{getattr(function, '__name__', type(function).__name__)}"
        return self.structure

    def _read_evidence(self) -> None:
        """Copy the definitions of the user's own kinds into the model, so that a saved fit needs no registry."""
        listed = _listed(self.evidence)
        given = _listed(self.own_evidence) + [kind for kind in listed if isinstance(kind, EvidenceKind)]
        known = REGISTRY | {kind.name: kind for kind in map(own_kind, given)}
        names = _names(getattr(kind, "name", kind) for kind in listed)
        for name in names or [None]:
            check_choice("evidence", name, [GOALS, *known])
        vars(self).update(
            evidence=tuple(name for name in names if name != "corners" or "shots" not in names),  # shots include them
            own_evidence=tuple(known[name] for name in names if name not in (GOALS, *BUILT_IN)),
        )

    def _refuse_hindsight(self) -> None:
        for name in self.match_covariates:
            if is_known_after_kick_off(name):
                raise BayesDCError(
                    f"{name} is not known before a match, so as a covariate it would give the result away. "
                    "What happened in earlier matches goes in evidence=. If the column is known before "
                    "kick-off, rename it."
                )

    @cached_property
    def _kinds(self) -> list[EvidenceKind]:
        """Each kind of evidence other than goals, with this model's weight for it."""
        own = {kind.name: kind for kind in self.own_evidence}
        return [
            own.get(name) or built_in_kind(name, getattr(self, f"{name}_weight"), self.corners_weight)
            for name in self.evidence
            if name != GOALS
        ]

    def settings(self) -> dict[str, Any]:
        """Each argument of `Model`, with its value here."""
        return {name: getattr(self, name) for name in SETTINGS}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.settings() == other.settings()

    def __hash__(self) -> int:
        return hash(tuple(self.settings().values()))

    def to_dict(self) -> dict[str, Any]:
        """The settings as plain values."""
        return self.settings() | {
            "priors": self.priors.to_dict(),
            "own_evidence": list(map(asdict, self.own_evidence)),
            "game_state": asdict(self.game_state) if isinstance(self.game_state, GameState) else self.game_state,
            "structure": self._structure_name,
        }

    @classmethod
    def from_dict(cls, settings: dict[str, Any]) -> Self:
        """The model that `to_dict` describes. Settings that are left out keep their defaults."""
        return from_table(cls, settings, "model setting")


def as_model(model: Model | None) -> Model:
    """The argument as a plain `Model`, by default `Model()`. A fit's model counts as set by hand in every setting."""
    if model is None:
        return Model()
    check_type(model, Model, "model must be a Model, such as Model(half_life_days=365)")
    return model if type(model) is Model else Model(**model.settings())


SETTINGS = tuple(setting.name for setting in fields(Model))
_RANGES = {
    "long_memory": (0, 1),
    "win_bonus": (0, 1),
    "off_season_days": (0, 10_000),
    "lower_off_season_days": (0, 10_000),
    **{name: (1, math.inf) for name in SETTINGS if name.endswith(("half_life_days", "history_days"))},
    **{name: (0, MOST_WEIGHT) for name in SETTINGS if name.endswith("_weight")},
}


def _listed(value: Any) -> list[Any]:
    """A setting that takes several values, given as a collection, as one value or as text with commas."""
    return value.split(",") if isinstance(value, str) else as_list(value)


def _names(value: Any) -> tuple[str, ...]:
    """The distinct names in such a setting, spelt as the readers spell a header: "Rest Days" becomes rest_days."""
    return tuple(dict.fromkeys(column_name(str(name)) for name in _listed(value)))
