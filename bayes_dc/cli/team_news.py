"""Adding the line-ups of --starters, and what is at stake by --motivation, to results and fixtures."""

from argparse import Namespace
from typing import TYPE_CHECKING

import bayes_dc as dc
from bayes_dc.cli.options import TEAM_NEWS, given, news_covariates, read_deductions, reading
from bayes_dc.data.columns import MATCH, SIDES, TEAMS, marked
from bayes_dc.display import match_names
from bayes_dc.errors import BayesDCError

if TYPE_CHECKING:
    import pandas as pd


def with_news(matches: "pd.DataFrame", args: Namespace) -> "pd.DataFrame":
    """The matches with the columns of each covariate that the options ask for."""
    if args.starters:
        matches = dc.with_lineups(matches, args.starters, **reading(args))
    if args.motivation:
        matches = dc.with_motivation(matches, args.motivation, meetings=args.meetings, deductions=read_deductions(args))
    return matches


def both_with_news(
    known: "pd.DataFrame", fixtures: "pd.DataFrame", args: Namespace
) -> tuple["pd.DataFrame", "pd.DataFrame"]:
    """The same for the known matches and some fixtures, which keep their rows. What is at stake depends on both."""
    import pandas as pd

    from bayes_dc.fits.fitted_data import without_scores

    if not (columns := [f"{side}_{name}" for name in news_covariates(args) for side in SIDES]):
        return known, fixtures
    new = fixtures.drop_duplicates(MATCH).merge(known[MATCH], how="left_anti")
    new = new[new[TEAMS].isin(set(known[TEAMS].stack())).any(axis=1)]  # a list may cover other leagues
    is_moved = known["home_goals"].isna() & match_names(known).isin(match_names(new))
    known = known[~is_moved]
    table = with_news(pd.concat([known, without_scores(new, ())], ignore_index=True), args)
    values = table[MATCH + columns].drop_duplicates(MATCH)
    return table[: len(known)], fixtures.drop(columns=columns, errors="ignore").merge(values, how="left", on=MATCH)


def predict(fit: "dc.Fit", fixtures: "pd.DataFrame | None", args: Namespace) -> "dc.Forecast":
    """The forecast of these fixtures or of the fit's own, with any team news."""
    if names := news_covariates(args):
        for name in names:
            if {name, f"home_{name}"}.isdisjoint(fit._data.match_covariates):
                raise BayesDCError(f"This fit was made without --{TEAM_NEWS[name]}. Fit it again with that option.")
        own = fit.fixtures[~marked(fit.fixtures, "cancelled")]
        fixtures = own if fixtures is None else _dated(fixtures, own, fit.as_of, args)
        _, fixtures = both_with_news(fit._data.whole_table(), fixtures, args)
    return fit.predict(fixtures, **given(args, "neutral", "new_teams"))


def _dated(fixtures: "pd.DataFrame", own: "pd.DataFrame", as_of: "pd.Timestamp", args: Namespace) -> "pd.DataFrame":
    """A fixture with no date takes that of the fit's own, or else of its teams' newest line-up, if there is one."""
    from bayes_dc.data.matches.starters import read_starters

    dates = fixtures["date"].fillna(fixtures[TEAMS].join(own.groupby(TEAMS)["date"].min(), on=TEAMS)["date"])
    if args.starters and dates.hasnans:
        newest = read_starters(args.starters, **reading(args)).groupby("team")["date"].max()
        dates = dates.fillna(fixtures[TEAMS].apply(lambda teams: teams.map(newest[newest >= as_of])).max(axis=1))
    return fixtures.assign(date=dates)
