"""What is believed before any result is seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

from bayes_dc.errors import BayesDCError, check_switches
from bayes_dc.model.families import Normal as Normal
from bayes_dc.model.families import Prior, as_table
from bayes_dc.model.quantiles import at_z
from bayes_dc.model.validation import checked_number, from_table

RATING_SCALES = ("attack_sd", "defence_sd")
LOCATIONS = ("intercept", "home_advantage", "rho")
# Where each number may lie, and the mean or median of each distribution. Those not listed are standard deviations.
RANGES = {"correlation": (-1, 1), "rho": (-1, 1), "intercept": (-5, 5), "home_advantage": (-5, 5), "newcomer": (-5, 5)}
SD_RANGE = 1e-6, 100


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
        for name, value in vars(self).items():
            if value is not getattr(Priors, name):  # a default needs no check
                vars(self)[name] = _checked(name, value)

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
        return from_table(cls, settings, "prior")

    def _check_families(self) -> None:
        """Refuse a `Prior` that does not suit its parameter. This needs PyMC, so it waits until a model is fitted."""
        for name, prior in self._families.items():
            if name in RATING_SCALES and at_z(as_table(prior), -4) < 0:
                raise BayesDCError(
                    f'{name} cannot be negative, but {prior} can. Use such as Prior("HalfNormal", sigma=0.5).'
                )
            if name != "rating_shape":
                checked_number(f"The median of the {name} prior", at_z(as_table(prior), 0), *RANGES.get(name, SD_RANGE))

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


def _checked(name: str, value: Any) -> Any:
    """One setting of `Priors` in its own type: a table becomes a `Prior`, and a pair a `Normal`."""
    if name == "scale_by_team":
        check_switches(scale_by_team=value)
        return value
    if name in (*RATING_SCALES, *LOCATIONS, "rating_shape") and isinstance(value, Prior | Mapping):
        return value if isinstance(value, Prior) else Prior.from_dict(value)
    if name == "rating_shape":
        raise BayesDCError(f'rating_shape must be such as Prior("StudentT", nu=4); got {value!r}.')
    limits = RANGES.get(name, SD_RANGE)
    if name not in (*LOCATIONS, "newcomer"):
        return checked_number(name, value, *limits)
    match (value, 0) if isinstance(value, Real) else value:
        case mean, sd:
            return Normal(
                checked_number(f"The {name} mean", mean, *limits), checked_number(f"The {name} sd", sd, 0, 100)
            )
    raise BayesDCError(f"The {name} prior must be Normal(mean, sd), or a number to fix it; got {value!r}.")
