"""A model with every choice made: what a fit keeps, and shows as `fit.model`."""

import math
from dataclasses import dataclass, field
from typing import Any, Self

from bayes_dc.maths.game_state import GameState
from bayes_dc.model.evidence_kinds import EvidenceKind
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
        earlier = {"lower_off_season_days": settings.get("off_season_days")}  # earlier fits have one off-season
        return super().from_dict(earlier | settings | {"requested": requested})

    def _refuse_hindsight(self) -> None:
        """Its covariates were checked before the fit. A saved fit must open even if they are refused today."""

    @classmethod
    def of(cls, settings: dict[str, Any], requested: Model | None) -> Self:
        """From valid settings, without checking them again, as a backtest makes one each day. The rest are defaults."""
        model = object.__new__(cls)
        vars(model).update(settings, requested=requested)
        return model

    def _half_life_of(self, kind: EvidenceKind) -> float:
        """The age at which evidence of this kind counts half."""
        settings = {"shots": self.shots_half_life_days, "xg": self.xg_half_life_days, "odds": self.odds_half_life_days}
        return settings.get(kind.name, kind.memory * self.half_life_days)

    def _describe_decay(self, has_lower_division: bool) -> str:
        """A sentence on how old matches are weighed."""
        first = f"Half-life {self.half_life_days:,.0f} days" if self.half_life_days < math.inf else "No time decay"
        own = [
            f"{kind.name} {days:,.0f}"
            for kind in self._kinds
            if (days := self._half_life_of(kind)) != self.half_life_days
        ]
        parts = [f"{first} ({', '.join(own)})" if own else first]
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
        """A sentence on the kinds of evidence, given the share of results that has each kind but goals."""
        kinds = [
            name if held.get(name, 1) == 1 else f"{name} (for {held[name]:.1%} of results)" for name in self.evidence
        ]
        return f"Evidence: {', '.join(kinds)}."
