"""The checks on a fit, and the further groups that ArviZ needs in order to say more."""

from bayes_dc.diagnostics.checks import Check
from bayes_dc.diagnostics.diagnosis import Diagnosis, diagnose
from bayes_dc.diagnostics.groups import loo, to_arviz
from bayes_dc.diagnostics.trajectory import rating_history

__all__ = ["Check", "Diagnosis", "diagnose", "loo", "rating_history", "to_arviz"]
