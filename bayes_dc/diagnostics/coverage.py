"""Whether there are results enough, and whether they link every team to every other."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bayes_dc.diagnostics.checks import Check, grade
from bayes_dc.errors import listing
from bayes_dc.fits.fit import Fit
from bayes_dc.model.data_checks import unlinked_groups

TYPICAL_NOTE, TYPICAL_ALARM = 8.0, 2.0  # matches' worth, for a typical team
LITTLE = 3
ACTIVE_DAYS = 365  # a club that was relegated long ago has little data too, but nobody will price it


def check_coverage(fit: Fit) -> Iterator[Check]:
    """The effective number of matches, teams with little data, and groups that never meet."""
    history, weight = fit._history, np.maximum(fit.weights, fit._data.evidence.weight)
    by_team = history.by_team(weight, weight)
    # By match, so that a long tail of teams that hardly play does not count as typical.
    typical = np.median(by_team[history.sides])
    yield Check(
        "effective_matches",
        "Effective matches",
        grade(alarm=typical < TYPICAL_ALARM, note=typical < TYPICAL_NOTE),
        fit.weights.sum(),
        f"A typical team has {typical:,.1f} matches' worth of evidence, from {len(history):,} results in all.",
        "The prices rest largely on the priors. Add earlier or later results, or lengthen the half-life.",
    )

    is_thin = (by_team < LITTLE) & (history.latest(history.day, slice(None)) >= history.day[-1] - ACTIVE_DAYS)
    thin = pd.DataFrame({"team": history.teams, "weight": by_team})[is_thin].sort_values("weight", ignore_index=True)
    finding = f"Every active team has at least {LITTLE} matches' worth of evidence."
    if len(thin):
        finding = f"Under {LITTLE} matches' worth of evidence for {listing(thin['team'].tolist(), 5)}."
    advice = "Their ratings are mostly prior, and their bands are wide to match. Check that none is a misspelling."
    yield Check("thin_teams", "Teams with little data", grade(note=len(thin)), len(thin), finding, advice, thin)

    group, matters, sentence = unlinked_groups(history, weight)
    count = len(set(group))
    yield Check(
        "links",
        "Links between teams",
        grade(alarm=matters, note=count > 1),
        count,
        sentence if count > 1 else "Some chain of results links every team to every other.",
        "Price no match across these groups, or add results between them.",
        pd.DataFrame({"group": group, "team": history.teams}),
    )
