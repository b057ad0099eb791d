"""Every check on a fit, and the verdict that they add up to."""

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import pandas as pd

from bayes_dc.diagnostics import views
from bayes_dc.diagnostics.approximation import check_laplace
from bayes_dc.diagnostics.chains import check_chains, check_divergences, check_energy
from bayes_dc.diagnostics.checks import Check
from bayes_dc.diagnostics.coverage import check_coverage
from bayes_dc.diagnostics.cross_validation import FEWEST_DRAWS, NO_WEIGHTS, check_loo
from bayes_dc.diagnostics.pointwise import check_has_draws, effective_draws
from bayes_dc.diagnostics.predictive import GROUPS, check_predictions
from bayes_dc.diagnostics.prior_draws import NO_PRIOR
from bayes_dc.diagnostics.priors import check_conflict, check_scale, check_sensitivity
from bayes_dc.display import Summarised, View
from bayes_dc.errors import check_choice
from bayes_dc.fits.collapse import Spread
from bayes_dc.fits.fit import Fit
from bayes_dc.fits.posterior import IMPORTED
from bayes_dc.fits.recipe import MISSED_MODE

PRIOR_CHECKS = ("prior_conflict", "prior_sensitivity")
_DONE: "WeakKeyDictionary[Fit, Diagnosis]" = WeakKeyDictionary()


@dataclass(frozen=True, repr=False)
class Diagnosis(Summarised):
    """What `Fit.diagnose` returns. Iterate over its checks, or pick one by name: `diagnosis["rhat"]`.

    Attributes
    ----------
    checks
        Those that were run.
    left_out
        For each check that could not be run on this fit, the reason.
    """

    checks: tuple[Check, ...]
    left_out: dict[str, str]

    def __iter__(self) -> Iterator[Check]:
        return iter(self.checks)

    def __contains__(self, name: str) -> bool:
        return any(check.name == name for check in self)

    def __getitem__(self, name: str) -> Check:
        by_name = {check.name: check for check in self}
        check_choice("check", name, by_name)
        return by_name[name]

    @property
    def alarms(self) -> list[Check]:
        """The checks that failed."""
        return [check for check in self if check.verdict == "alarm"]

    @property
    def notes(self) -> list[Check]:
        """The checks that found something to know, short of an alarm."""
        return [check for check in self if check.verdict == "note"]

    @property
    def trusted(self) -> bool:
        """Whether no check failed. That does not show that the model is right."""
        return not self.alarms

    @property
    def verdict(self) -> str:
        """The answer in one sentence."""
        if self.alarms:
            return f"This fit cannot be trusted: {len(self.alarms)} of {len(self.checks)} checks failed."
        not_run = f", and {len(self.left_out)} more could not be run" if self.left_out else ""
        return f"No check failed: {len(self.checks)} were run{not_run}."

    def omissions(self) -> list[str]:
        """Which checks were left out and why, a sentence for each reason."""
        names: dict[str, list[str]] = {}
        for name, reason in self.left_out.items():
            names.setdefault(reason, []).append(name)
        return [f"Left out: {', '.join(each)}. {reason}" for reason, each in names.items()]

    def table(self) -> pd.DataFrame:
        """A row for each check."""
        return pd.DataFrame(map(vars, self)).drop(columns=["title", "table"]).rename(columns={"name": "check"})

    def _view(self) -> View:
        return View(self.verdict, self.omissions(), [views.checks(self.checks)])


def diagnose(fit: Fit) -> Diagnosis:
    """Run every check that applies. A fit never changes, so this is done once for each."""
    check_has_draws(fit)
    if fit not in _DONE:
        left_out: dict[str, str] = {}
        checks = (*_sampling(fit, left_out), *_modelling(fit, left_out), *check_coverage(fit), *_users_changes(fit))
        _DONE[fit] = Diagnosis(checks, left_out)
    return _DONE[fit]


def _sampling(fit: Fit, left_out: dict[str, str]) -> Iterator[Check]:
    if fit.convergence is None:
        if MISSED_MODE in fit.posterior.warnings:
            yield Check("mode", "The mode", "alarm", 1, MISSED_MODE, 'Fit again with method="nuts".')
        yield from check_laplace(fit)
        return
    yield from check_chains(fit, fit.convergence)
    for name, statistic, check in (("divergences", "diverging", check_divergences), ("energy", "energy", check_energy)):
        if statistic in fit.posterior.sample_stats:
            yield check(fit.posterior.sample_stats[statistic])
        else:
            left_out[name] = "These draws came without the statistics that NUTS keeps."


def _modelling(fit: Fit, left_out: dict[str, str]) -> Iterator[Check]:
    if not effective_draws(fit) >= FEWEST_DRAWS:
        reason = f"With under {FEWEST_DRAWS} effective draws they would be noise."
        left_out |= dict.fromkeys((*PRIOR_CHECKS, *GROUPS, "rho_limited", "loo"), reason)
        return
    if fit._recipe:
        yield check_conflict(fit, fit._recipe)
        yield check_sensitivity(fit, fit._recipe)
    else:
        left_out |= dict.fromkeys(PRIOR_CHECKS, NO_PRIOR)
    if spread := Spread.of(fit.posterior, fit._history):
        yield check_scale(spread)
    yield from check_predictions(fit)
    if fit._data.weights_known:
        yield check_loo(fit)
    else:
        left_out["loo"] = NO_WEIGHTS


def _users_changes(fit: Fit) -> Iterator[Check]:
    """Notes on adjusted ratings and on imported draws, of which the other checks can say nothing."""
    if fit.adjustments:
        advice = "The checks are of the fit before that, and no result bears these shifts out."
        yield Check("adjusted", "Adjusted ratings", "note", len(fit._shifts.teams), " ".join(fit.adjustments), advice)
    if (warnings := fit.posterior.warnings) and fit.method == IMPORTED:
        advice = "Give from_idata the whole idata with its log-likelihood, and rates= or ignore= if needed."
        yield Check("imported", "Imported draws", "note", len(warnings), " ".join(warnings), advice)
