"""A model with every choice made: what a fit keeps, and shows as `fit.model`."""

import math
from dataclasses import dataclass, field
from typing import Any, Self

from bayes_dc.maths.game_state import GameState
from bayes_dc.model.evidence_kinds import EvidenceKind
from bayes_dc.model.priors import Priors
from bayes_dc.model.spec import Model


@dataclass(frozen=True, eq=False)
class ResolvedModel(Model):
    """A `Model` in which every setting that was left to the data has its value.

    It can be passed wherever a `Model` can, and gives the same fit again.

    Attributes
    ----------
    requested
        The model as it was asked for, before those choices. None if a saved fit does not say.
    """

    half_life_days: float = math.inf
    long_memory: float = 0.0
    off_season_days: float = 0.0
    win_bonus: float = 0.0
    history_days: float = math.inf
    odds_weight: float = 0.0
    odds_half_life_days: float = math.inf
    shots_half_life_days: float = math.inf
    xg_half_life_days: float = math.inf
    cup_half_life_days: float = math.inf
    game_state: GameState | bool = False
    lower_off_season_days: float = 0.0
    requested: Model | None = field(default=None, repr=False)

    @classmethod
    def from_dict(cls, settings: dict[str, Any], requested: Model | None = None) -> Self:
        """The model that `to_dict` describes."""
        settings = {"lower_off_season_days": settings.get("off_season_days"), **settings}  # earlier fits have just one
        return cls.of(super().from_dict(settings).settings(), requested)

    def _refuse_hindsight(self) -> None:
        """Its covariates were checked before the fit. A saved fit must open even if they are refused today."""

    @classmethod
    def of(cls, settings: dict[str, Any], requested: Model | None) -> Self:
        """From settings that are known to be sound. A backtest makes one each day, so they are not checked again."""
        model = object.__new__(cls)
        vars(model).update(settings, requested=requested)
        return model

    def _with_priors(self, priors: Priors) -> Self:
        """This model with other priors."""
        return self.of(self.settings() | {"priors": priors}, self.requested)

    def _half_life_of(self, kind: EvidenceKind) -> float:
        """The age at which evidence of this kind counts half."""
        settings = {"shots": self.shots_half_life_days, "xg": self.xg_half_life_days, "odds": self.odds_half_life_days}
        return settings.get(kind.name, kind.memory * self.half_life_days)

    def _describe_decay(self, has_lower_division: bool) -> str:
        """A sentence on how old matches are weighed."""
        parts = [f"Half-life {self.half_life_days:,.0f} days" if self.half_life_days < math.inf else "No time decay"]
        own = {kind.name: self._half_life_of(kind) for kind in self._kinds}
        if differing := [f"{name} {days:,.0f}" for name, days in own.items() if days != self.half_life_days]:
            parts[0] += f" ({', '.join(differing)})"
        if self.long_memory:
            parts.append(f"{self.long_memory:.0%} long memory")
        if self.off_season_days:
            parts.append(f"{self.off_season_days:.0f} days more for each off-season")
        if has_lower_division and self.lower_off_season_days != self.off_season_days:
            parts.append(f"{self.lower_off_season_days:.0f} days for an off-season in a lower division")
        if self.win_bonus:
            parts.append(f"a win bonus of {self.win_bonus:g} goals")
        return f"{', '.join(parts)}."

    def _describe_evidence(self, held: dict[str, float]) -> str:
        """A sentence on the kinds of evidence, given the share of results that has each."""
        shares = {name: held.get(name, 0.0) for name in self.evidence}
        kinds = [name if share == 1 else f"{name} (for {share:.1%} of results)" for name, share in shares.items()]
        return f"Evidence: {', '.join(kinds)}."
