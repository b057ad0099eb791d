"""The two ways to state a prior: `Normal`, and `Prior` for any PyMC family."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from bayes_dc.errors import BayesDCError
from bayes_dc.maths.scores import Floats
from bayes_dc.model.quantiles import Z, tabulate


class Normal(NamedTuple):
    """A normal prior. An `sd` of 0 fixes the parameter at `mean`."""

    mean: float
    sd: float


@dataclass(frozen=True, init=False, repr=False)
class Prior:
    """A prior from any of PyMC's continuous families, under PyMC's names for the family and its settings.

    Examples
    --------
    >>> dc.Priors(home_advantage=dc.Prior("StudentT", nu=4, mu=0.25, sigma=0.1))
    >>> dc.Priors(attack_sd=dc.Prior("HalfNormal", sigma=0.5))

    In a model's TOML file it is a table: `attack_sd = { family = "HalfNormal", sigma = 0.5 }`.
    """

    family: str
    settings: dict[str, Any] = field(hash=False)

    def __init__(self, family: str, **settings: Any) -> None:
        self._store(family, settings)
        as_table(self)  # so that a mistake is refused on the line where it was made

    def _store(self, family: object, settings: Mapping[str, Any]) -> None:
        if not isinstance(family, str):
            raise BayesDCError(f'A prior needs the name of a PyMC family, such as "StudentT"; got {family!r}.')
        try:
            numbers = {name: np.asarray_chkfinite(value, float).tolist() for name, value in sorted(settings.items())}
        except (TypeError, ValueError):
            raise BayesDCError(f"Each setting of a {family} prior must be a finite number; got {settings}.") from None
        vars(self).update(family=family, settings=numbers)

    def __repr__(self) -> str:
        return f"Prior({self.family!r}, {self._arguments()})"

    def __str__(self) -> str:
        return f"{self.family}({self._arguments()})"

    def _arguments(self) -> str:
        return ", ".join(f"{name}={repr(value).removesuffix('.0')}" for name, value in self.settings.items())

    def to_dict(self) -> dict[str, Any]:
        """The family and its settings as plain values."""
        return {"family": self.family, **self.settings}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        """The prior that `to_dict` describes. PyMC checks it only when it is fitted, so that a fit loads without it."""
        settings, prior = dict(saved), cls.__new__(cls)
        prior._store(settings.pop("family", None), settings)
        return prior


def simplest[T](prior: T) -> T | Normal:
    """A `Prior` of the normal family as a `Normal`, which needs no table of quantiles. Anything else stays."""
    if isinstance(prior, Prior) and prior.family == "Normal" and prior.settings.keys() <= {"mu", "sigma"}:
        return Normal(prior.settings.get("mu", 0.0), prior.settings.get("sigma", 1.0))
    return prior


@lru_cache
def as_table(prior: float | Normal | Prior) -> Floats:
    """The quantiles of any prior at `Z`. A number fixes the parameter."""
    if isinstance(prior, Prior):
        return tabulate(prior.family, prior.settings)
    mean, sd = prior if isinstance(prior, Normal) else (prior, 0)
    return mean + sd * Z
