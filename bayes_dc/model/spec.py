"""What to fit: a frozen description that holds no data."""

import math
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from numbers import Real
from typing import Any, NamedTuple, Self

from bayes_dc.data.cells import column_name
from bayes_dc.errors import BayesDCError, check_choice

EVIDENCE = ("goals", "shots", "xg", "odds")
_AFTER_KICK_OFF = re.compile(r"(home_|away_)?(goals(_aet)?|shots(_on_target)?|xg|pens|market_rate)")


class Normal(NamedTuple):
    """A normal prior. An `sd` of 0 fixes the parameter at `mean`."""

    mean: float
    sd: float


def _number(name: str, value: Any, least: float = -math.inf, most: float = math.inf, finite: bool = True) -> float:
    if not isinstance(value, Real) or not least <= float(value) <= most or (finite and math.isinf(value)):
        allowed = "" if least == -math.inf else f", at least {least:g}"
        allowed += "" if most == math.inf else f" and at most {most:g}"
        raise BayesDCError(f"{name} must be a {'finite ' * finite}number{allowed}; got {value!r}.")
    return float(value)


def _normal(name: str, value: Any) -> Normal:
    parts = (value, 0) if isinstance(value, Real) else value
    if not isinstance(parts, tuple | list) or len(parts) != 2:
        raise BayesDCError(f"The {name} prior must be Normal(mean, sd), or a number to fix it; got {value!r}.")
    return Normal(_number(f"The {name} mean", parts[0], -5, 5), _number(f"The {name} sd", parts[1], 0, 100))


def _check_numbers(spec: object, **ranges: tuple[Any, ...]) -> None:
    for name, allowed in ranges.items():
        # None means "choose from the data", but only where that is the default.
        if (value := getattr(spec, name)) is not None or getattr(type(spec), name) is not None:
            object.__setattr__(spec, name, _number(name, value, *allowed))


@dataclass(frozen=True)
class Priors:
    """Priors, on the scale of log goal rates. Those left as None are chosen from the data.

    Parameters
    ----------
    attack_sd, defence_sd
        How far an established team's attack and defence may lie from the average.
    correlation
        Between a team's attack and its defence. Good teams tend to be good at both.
    newcomer
        The strength of a team that joined lately, such as a promoted club, against an established
        one. If you set `attack_sd` or `defence_sd` and not this, newcomers are treated like the rest.
    intercept, home_advantage, rho
        `Normal(mean, sd)`, or a number to fix the parameter. `rho=0` is the plain Poisson model.
    competition_sd
        How far a competition's goal level and home advantage may lie from the common ones.
    team_home_sd
        The same for a team's own home advantage, under `Model(team_home_advantage=True)`.
    covariate_sd
        The size of a covariate's effect, for a change of one standard deviation in it.
    """

    attack_sd: float | None = None
    defence_sd: float | None = None
    correlation: float | None = None
    newcomer: Normal | None = None
    intercept: Normal = Normal(0.15, 0.5)
    home_advantage: Normal = Normal(0.25, 0.12)
    rho: Normal = Normal(-0.06, 0.055)
    competition_sd: float = 0.1
    team_home_sd: float = 0.05
    covariate_sd: float = 0.2

    def __post_init__(self) -> None:
        scales = ("attack_sd", "defence_sd", "competition_sd", "team_home_sd", "covariate_sd")
        _check_numbers(self, correlation=(-1, 1), **dict.fromkeys(scales, (1e-6, 100)))
        for name in ("intercept", "home_advantage", "rho", *["newcomer"] * (self.newcomer is not None)):
            object.__setattr__(self, name, _normal(name, getattr(self, name)))
        _number("The rho mean", self.rho.mean, -1, 1)

    @classmethod
    def vague(cls) -> Self:
        """Priors so wide that the posterior mode is the maximum-likelihood estimate."""
        wide = Normal(0, 10)
        return cls(10, 10, 0, intercept=wide, home_advantage=wide, rho=Normal(0, 3), covariate_sd=10)


@dataclass(frozen=True)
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
        Any of "goals", "shots", "xg" and "odds". A match that lacks one falls back on the others.
    long_memory
        The share of a match's weight that fades seven times more slowly. 0 if you set the half-life.
    off_season_days
        Extra age for each break between seasons since a match. 0 if you set the half-life.
    win_bonus
        Goals added to a winner's score and taken from the loser's, because national teams' margins
        understate their results. 0 for teams that play most weeks, and 0 if you set the half-life.
    history_days
        Matches this much older than the last result are left out.
    shots_weight, xg_weight, odds_weight
        What a match's shots, expected goals and odds count for, where its goals count 1.
    odds_half_life_days
        The age at which a match's odds count half.
    team_covariates
        Columns of the `covariates` table that shift a team's prior mean. Text columns are categories.
    match_covariates
        Columns of the matches that shift the goal rates: either `name`, or `home_name` and `away_name`.
    team_home_advantage
        Whether each team has a home advantage of its own, pooled towards the common one.
    """

    half_life_days: float | None = None
    priors: Priors = field(default_factory=Priors)
    evidence: tuple[str, ...] = ("goals",)
    long_memory: float | None = None
    off_season_days: float | None = None
    win_bonus: float | None = None
    history_days: float | None = None
    shots_weight: float = 0.8
    xg_weight: float = 1.5
    odds_weight: float = 60.0
    odds_half_life_days: float | None = None
    team_covariates: tuple[str, ...] = ()
    match_covariates: tuple[str, ...] = ()
    team_home_advantage: bool = False

    def __post_init__(self) -> None:
        spans = dict.fromkeys(("half_life_days", "history_days", "odds_half_life_days"), (1, math.inf, False))
        weights = dict.fromkeys(("shots_weight", "xg_weight", "odds_weight", "off_season_days"), (0, 10_000))
        _check_numbers(self, long_memory=(0, 1), win_bonus=(0, 1), **spans, **weights)
        for name in ("evidence", "team_covariates", "match_covariates"):
            names = getattr(self, name)
            listed = names if isinstance(names, Iterable) and not isinstance(names, str) else str(names).split(",")
            # Spelt as the readers spell a header, so that "Rest Days" finds rest_days.
            object.__setattr__(self, name, tuple(dict.fromkeys(column_name(str(each)) for each in listed)))
        for kind in self.evidence or [None]:
            check_choice("evidence", kind, EVIDENCE)
        for name in self.match_covariates:
            if _AFTER_KICK_OFF.fullmatch(name):
                raise BayesDCError(
                    f"{name} is not known before a match, so as a covariate it would give the result away. "
                    "Shots, xG and odds of earlier matches go in evidence=."
                )
        object.__setattr__(self, "team_home_advantage", bool(self.team_home_advantage))
        if not isinstance(self.priors, Priors):
            raise BayesDCError(f"priors must be a Priors, such as Priors(rho=0); got {self.priors!r}.")

    def to_dict(self) -> dict[str, Any]:
        """The settings as plain values."""
        return asdict(self)

    @classmethod
    def from_dict(cls, settings: dict[str, Any]) -> Self:
        """The model that `to_dict` describes. Settings that are left out keep their defaults."""
        priors = settings.get("priors", {})
        if not isinstance(priors, dict):
            raise BayesDCError(f"priors must be a table of settings, such as [priors] in TOML; got {priors!r}.")
        for name in settings:
            check_choice("model setting", name, cls.__dataclass_fields__)
        for name in priors:
            check_choice("prior", name, Priors.__dataclass_fields__)
        return cls(**{**settings, "priors": Priors(**priors)})
