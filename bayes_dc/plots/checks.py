"""Plots of the checks on a fit."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bayes_dc.diagnostics import Diagnosis
from bayes_dc.diagnostics.predictive import GROUPS, shown
from bayes_dc.diagnostics.prior_draws import prior_fit
from bayes_dc.errors import BayesDCError
from bayes_dc.fits.fit import Fit
from bayes_dc.maths.scores import Floats
from bayes_dc.plots.style import (
    BLUE,
    GREY,
    ORANGE,
    WIDTH,
    as_percent,
    draw_bands,
    draw_curve,
    draw_marks,
    panels_canvas,
    rows_canvas,
    short,
)
from bayes_dc.plots.subjects import check_subject

PRIOR_DRAWS, TRACE_DRAWS, DENSITY_BINS = 8000, 250, 128
SMOOTHING = np.hanning(25)  # the weights of neighbouring bins
HEADLINES = {"intercept": "Intercept", "home_advantage": "Home advantage", "rho": "Rho"}


def _headline(fit: Fit, team: str | None) -> dict[str, Floats]:
    """The draws of the intercept, home advantage and rho, and of one team's strength, by their titles."""
    effects = fit.posterior.effects()
    # A model of the user's may have other names, and then its first few numbers stand in.
    names = sorted(effects, key=lambda name: name not in HEADLINES)[: len(HEADLINES)]
    draws = {HEADLINES.get(name, short(name)): effects[name] for name in names}
    if team is not None:
        draws[f"Strength of {short(team)}"] = np.mean(fit.posterior.ratings([team]), axis=0)[0]
    return draws


def _strongest(fit: Fit) -> str:
    check_subject(fit, Fit)
    return str(fit.ratings()["team"][0])


def _density(draws: Floats) -> pd.DataFrame:
    """A smoothed histogram, as a band from 0 whose peak is 1."""
    counts, edges = np.histogram(draws[np.isfinite(draws)], DENSITY_BINS)
    density = np.convolve(counts, SMOOTHING, "same")
    return pd.DataFrame({"lower": 0, "upper": density / density.max()}, (edges[:-1] + edges[1:]) / 2)


def prior_posterior(fit: Fit, *, width: float = WIDTH) -> Figure:
    """The prior and posterior of the intercept, home advantage, rho and the strongest team's strength."""
    team = _strongest(fit)
    # A model with no ratings of its own derives them from mean goals, which overflow under a vague prior.
    prior = _headline(
        prior_fit(fit, PRIOR_DRAWS, np.random.default_rng(0)), team if fit.posterior.draws_ratings else None
    )
    posterior = _headline(fit, team)
    subtitle = "What was assumed, and what the results made of it"
    with panels_canvas("Prior against posterior", subtitle, list(posterior), width) as (figure, axes):
        for ax, name in zip(axes, posterior, strict=True):
            ax.set(yticks=[], ylim=(0, 1.05))
            ax.locator_params("x", nbins=4, prune="both")
            if np.ptp(posterior[name]) < 1e-12:
                ax.text(0.5, 0.5, f"Fixed at {posterior[name][0]:.3g}", ha="center", color=GREY)
                ax.set_xticks([])
                continue
            for label, draws, colour in (("Prior", prior, ORANGE), ("Posterior", posterior, BLUE)):
                if name in draws:
                    draw_curve(ax, _density(draws[name]), "upper", colour, label=label)
    return figure


def traces(fit: Fit, *, width: float = WIDTH) -> Figure:
    """Each chain's draws of the intercept, home advantage, rho and the strongest team's strength."""
    headline, draws = _headline(fit, _strongest(fit)), fit.draws // fit.chains
    kept = np.arange(0, draws, max(draws // TRACE_DRAWS, 1))
    subtitle = f"{fit.chains} × {draws:,} draws, a colour for each chain"
    with panels_canvas("Chains", subtitle, list(headline), width, sharex=True) as (figure, axes):
        for ax, values in zip(axes, headline.values(), strict=True):
            ax.plot(kept + 1, values.reshape(fit.chains, draws).T[kept], linewidth=0.5, alpha=0.7)
            ax.locator_params(nbins=4)
    return figure


def predictive(fit: Fit | Diagnosis, *, width: float = WIDTH) -> Figure:
    """The real goals, results and low scores against those of matches replayed from the fit."""
    diagnosis = fit.diagnose() if isinstance(fit, Fit) else fit
    check_subject(diagnosis, Diagnosis)
    if "goals" not in diagnosis:
        raise BayesDCError("This fit has too few draws for predictive checks. Fit again with more.")
    table = pd.concat([diagnosis[name].table for name in GROUPS], ignore_index=True)
    relative = table[["observed", "lower", "upper"]].div(table["expected"].clip(lower=1e-3), axis=0) - 1
    labels = [f"{row.statistic.capitalize()}: {shown(row.statistic, row.observed)}" for row in table.itertuples()]
    subtitle = "Real figures against the 90% band of replays of the same matches"
    with rows_canvas("Predictive checks", subtitle, labels, width) as (figure, (ax,)):
        draw_bands(ax, relative.assign(expected=0), "expected", marker="|")
        draw_marks(ax, relative["observed"], "Real", filled=False)
        as_percent(ax.xaxis, "+")
        ax.set_xlabel("Against what the model expects")
    return figure
