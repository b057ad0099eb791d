"""What is believed before any result is seen."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple, Self

from bayes_dc.errors import BayesDCError, check_choice, check_switches
from bayes_dc.maths.scores import Floats
from bayes_dc.model.families import Normal as Normal
from bayes_dc.model.families import Prior, as_table
from bayes_dc.model.quantiles import at_z
from bayes_dc.model.ranges import check_numbers, checked_number

LOCATIONS = {"intercept": 5, "home_advantage": 5, "rho": 1}  # how far from 0 each prior may be centred
RATING_SCALES = ("attack_sd", "defence_sd")
TERM_SCALES = ("competition_sd", "team_home_sd", "covariate_sd", "league_sd")
SCALE_RANGE = 1e-6, 100


@dataclass(frozen=True)
class Priors:
    """Priors, on the scale of log goal rates. Those left as None are chosen from the data.

    Parameters
    ----------
    attack_sd, defence_sd
        How far an established team's attack and defence may lie from the average. A number fixes the
        scale. With a `Prior` it is learnt, which gives a hierarchical model.
    correlation
        Between a team's attack and its defence. Good teams tend to be good at both.
    newcomer
        The strength of a team that joined lately, such as a promoted club, against an established
        one. If you set `attack_sd` or `defence_sd` and not this, newcomers are treated like the rest.
        Beside a learnt scale, a number shifts their mean and leaves them that scale.
    intercept, home_advantage, rho
        `Normal(mean, sd)`, a `Prior`, or a number to fix the parameter. `rho=0` is the plain Poisson model.
    competition_sd
        How far a competition's goal level and home advantage may lie from the common ones.
    team_home_sd
        The same for a team's own home advantage, under `Model(team_home_advantage=True)`.
    covariate_sd
        The size of a covariate's effect, for a change of one standard deviation in it.
    league_sd
        How far the mean strength of a league's teams may lie from that of other leagues. If you set it, it also takes
        the place of the usual gap between two divisions.
    rating_shape
        The shape of the ratings' distribution, such as `Prior("StudentT", nu=4)`; by default normal.
        `attack_sd` and `defence_sd` still set its width.
    scale_by_team
        Whether each team's prior sd of strength follows the spread of its own league, and how much decay has thinned
        its own results. By default it does, unless you set `attack_sd`, `defence_sd` or `newcomer`.
    """

    attack_sd: float | Prior | None = None
    defence_sd: float | Prior | None = None
    correlation: float | None = None
    newcomer: Normal | None = None
    intercept: Normal | Prior = Normal(0.15, 0.5)
    home_advantage: Normal | Prior = Normal(0.25, 0.12)
    # Tau's four scores put rho near -0.06, but miss the spare draws at 2-2 and above. These are the mean and spread,
    # over leagues, of the rho that gives all their draws: `python -m benchmarks.game_state draws`.
    rho: Normal | Prior = Normal(-0.11, 0.045)
    competition_sd: float = 0.1
    team_home_sd: float = 0.05
    covariate_sd: float = 0.2
    league_sd: float = 0.4
    rating_shape: Prior | None = None
    scale_by_team: bool | None = None

    def __post_init__(self) -> None:
        fixed_scales = [*TERM_SCALES, *(name for name in RATING_SCALES if name not in self._learnt_scales)]
        check_numbers(self, correlation=(-1, 1), **dict.fromkeys(fixed_scales, SCALE_RANGE))
        for name, furthest in LOCATIONS.items():
            if not isinstance(getattr(self, name), Prior):
                object.__setattr__(self, name, _normal(name, getattr(self, name), furthest))
        if self.newcomer is not None:
            object.__setattr__(self, "newcomer", _normal("newcomer", self.newcomer, 5))
        if self.scale_by_team is not None:
            check_switches(scale_by_team=self.scale_by_team)
        if not isinstance(self.rating_shape, Prior | None):
            raise BayesDCError(f'rating_shape must be such as Prior("StudentT", nu=4); got {self.rating_shape!r}.')

    @classmethod
    def vague(cls) -> Self:
        """Priors so wide that the posterior mode is the maximum-likelihood estimate."""
        wide = Normal(0, 10)
        return cls(10, 10, 0, intercept=wide, home_advantage=wide, rho=Normal(0, 3), covariate_sd=10)

    @property
    def _families(self) -> dict[str, Prior]:
        """The priors that are given as a `Prior`, by name."""
        return {name: value for name, value in vars(self).items() if isinstance(value, Prior)}

    @property
    def _learnt_scales(self) -> list[str]:
        """Which of `attack_sd` and `defence_sd` are parameters of the model."""
        return [name for name in RATING_SCALES if isinstance(getattr(self, name), Prior)]

    def to_dict(self) -> dict[str, Any]:
        """The priors as plain values, fit for JSON or TOML."""
        return vars(self) | {name: prior.to_dict() for name, prior in self._families.items()}

    @classmethod
    def from_dict(cls, settings: Any) -> Self:
        """The priors that `to_dict` describes. Those left out keep their defaults."""
        if not isinstance(settings, Mapping):
            raise BayesDCError(f"priors must be a table of settings, such as [priors] in TOML; got {settings!r}.")
        for name in settings:
            check_choice("prior", name, cls.__dataclass_fields__, suggest=True)
        families = {name: Prior.from_dict(value) for name, value in settings.items() if isinstance(value, Mapping)}
        return cls(**{**settings, **families})

    def _describe(self) -> list[str]:
        """Sentences on the priors of a fitted model: those on the ratings, and any of another family."""
        assert self.newcomer is not None
        attack, defence = (
            f"learnt from {scale}" if isinstance(scale, Prior) else f"{scale:.2f}"
            for scale in (self.attack_sd, self.defence_sd)
        )
        spread = "the same sd" if self._newcomers_share_scale else f"sd {self.newcomer.sd:.2f}"
        sentences = [
            f"Prior sd {attack} for attack and {defence} for defence, correlation {self.correlation:.3f}; "
            f"newcomers {self.newcomer.mean:+.2f} with {spread}."
        ]
        if others := [f"{name} ~ {prior}" for name, prior in self._families.items() if name not in RATING_SCALES]:
            sentences.append(f"Priors: {'; '.join(others)}.")
        return sentences

    @property
    def _newcomers_share_scale(self) -> bool:
        """Whether newcomers are pooled with the rest under a learnt scale, having no sd of their own."""
        return bool(self._learnt_scales) and (self.newcomer is None or self.newcomer.sd == 0)


def _normal(name: str, value: Any, furthest: float) -> Normal:
    parts = (value, 0) if isinstance(value, Real) else value
    if not isinstance(parts, tuple | list) or len(parts) != 2:
        raise BayesDCError(f"The {name} prior must be Normal(mean, sd), or a number to fix it; got {value!r}.")
    mean = checked_number(f"The {name} mean", parts[0], -furthest, furthest)
    return Normal(mean, checked_number(f"The {name} sd", parts[1], 0, 100))


def rating_quantiles(priors: Priors) -> list[float]:
    """The ratings' shape, with the median and middle 68% of a standard normal; empty if it is normal.

    A fit saves these, so that it can price a new team without PyMC.
    """
    if priors.rating_shape is None:
        return []
    table = as_table(priors.rating_shape)
    return ((table - at_z(table, 0)) * 2 / (at_z(table, 1) - at_z(table, -1))).tolist()


class Scales(NamedTuple):
    """What the results, taken without decay, say about how far apart teams are."""

    strength_sd: float  # of a typical established team, widened as decay has thinned its results
    style_sd: float
    newcomer: Normal
    measured_sd: float  # of an attack or a defence over all teams, not widened
    widths: Floats  # by team: its own sd of strength, over `strength_sd` or the newcomers'
    newcomer_shares: dict[str, float]  # by league: what its newcomers take of the mean of `newcomer`


def resolve_priors(priors: Priors, scales: Scales) -> Priors:
    """Fill in the priors on ratings that were left as None. Priors that are already complete come back the same."""
    _check_families(priors)
    if priors.scale_by_team is None:
        priors = replace(priors, scale_by_team=not (priors.attack_sd or priors.defence_sd or priors.newcomer))
    usual = round(math.hypot(scales.strength_sd, scales.style_sd), 3)
    attack_sd, defence_sd = priors.attack_sd or usual, priors.defence_sd or usual
    sd = sum(scales.measured_sd if isinstance(scale, Prior) else scale for scale in (attack_sd, defence_sd)) / 2

    correlation = priors.correlation
    if correlation is None:
        # Style keeps its narrow prior at whatever scale the user has set.
        correlation = round(max(1 - 2 * (scales.style_sd / sd) ** 2, 0), 5)

    if priors.newcomer is not None:
        newcomer = priors.newcomer
    elif priors._learnt_scales:
        newcomer = Normal(0, 0)
    elif priors.attack_sd or priors.defence_sd:
        newcomer = Normal(0, sd * math.sqrt((1 + correlation) / 2))
    else:
        newcomer = scales.newcomer
    return replace(priors, attack_sd=attack_sd, defence_sd=defence_sd, correlation=correlation, newcomer=newcomer)


def _check_families(priors: Priors) -> None:
    """Refuse a `Prior` that does not suit its parameter. This needs PyMC, so it waits until a model is fitted."""
    for name, prior in priors._families.items():
        table = as_table(prior)
        if name in LOCATIONS:
            checked_number(f"The median of the {name} prior", at_z(table, 0), -LOCATIONS[name], LOCATIONS[name])
        elif name in RATING_SCALES:
            if at_z(table, -4) < 0:
                raise BayesDCError(
                    f'{name} cannot be negative, but {prior} can. Use such as Prior("HalfNormal", sigma=0.5).'
                )
            checked_number(f"The median of the {name} prior", at_z(table, 0), *SCALE_RANGE)
