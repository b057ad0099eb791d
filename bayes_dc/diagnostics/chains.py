"""Whether NUTS explored the posterior."""

import numpy as np

from bayes_dc.diagnostics.checks import Check, grade
from bayes_dc.fits.fit import Fit
from bayes_dc.inference.convergence import MAX_RHAT, MIN_ESS, Convergence
from bayes_dc.maths.scores import Floats

MIN_BFMI = 0.3


def _against(subject: str, value: float, style: str, bound: str) -> str:
    if np.isnan(value):
        return f"{subject} cannot be measured from these draws."
    return f"{subject} is {value:{style}}; it should be {bound}."


def check_chains(fit: Fit, convergence: Convergence) -> list[Check]:
    """R-hat and bulk ESS at their worst over all parameters, and tail ESS at its worst over ratings and effects."""
    draws = np.vstack([*fit.posterior.ratings(fit.teams), *fit.posterior.effects().values()])
    # Tail ESS is the ESS of the indicator that a draw is below the 5% quantile, or the 95% one.
    below = draws <= np.quantile(draws, [0.05, 0.95], axis=1, keepdims=True)
    tail = Convergence.measure(below.reshape(2 * len(draws), fit.chains, -1).astype(float)).ess_bulk
    return [
        Check(
            "rhat",
            "Chains agree",
            grade(alarm=not convergence.rhat <= MAX_RHAT),
            convergence.rhat,
            _against("The worst R-hat", convergence.rhat, ".3f", f"at most {MAX_RHAT}"),
            "Fit again with more draws and more tuning steps.",
        ),
        check_ess("ess_bulk", "Draws for the prices", "The lowest bulk ESS", convergence.ess_bulk),
        check_ess("ess_tail", "Draws for the bands", "The lowest tail ESS", tail),
    ]


def check_divergences(diverging: Floats) -> Check:
    """Whether any trajectory broke down."""
    count = diverging.sum()
    finding = f"{count:,} of {diverging.size:,} draws diverged."
    advice = "Raise target_accept towards 0.95, or tighten the priors."
    return Check("divergences", "Divergences", grade(alarm=count), count, finding, advice)


def check_energy(energy: Floats) -> Check:
    """Each chain's BFMI: the mean square of its steps in energy, (n_chains, n_draws), over the energy's variance."""
    bfmi = np.min(np.mean(np.diff(energy) ** 2, axis=1) / energy.var(axis=1, ddof=1)) if energy.shape[1] > 1 else np.nan
    return Check(
        "energy",
        "Energy",
        grade(alarm=not bfmi >= MIN_BFMI),
        bfmi,
        _against("The lowest BFMI of a chain", bfmi, ".2f", f"at least {MIN_BFMI}"),
        "The chains may have missed the tails. Raise tune, or tighten the priors.",
    )


def check_ess(name: str, title: str, subject: str, ess: float) -> Check:
    """Whether a number of independent draws is enough."""
    finding = _against(subject, ess, ",.0f", f"at least {MIN_ESS}")
    return Check(name, title, grade(alarm=not ess >= MIN_ESS), ess, finding, "Fit again with more draws.")
