"""The options for line-ups and motivation, which every command that fits or prices shares."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import bayes_dc as dc
from bayes_dc.cli import options
from bayes_dc.data.columns import MATCH, SIDES, TEAMS, marked
from bayes_dc.errors import BayesDCError

if TYPE_CHECKING:
    import pandas as pd

OPTIONS = {"lineup": "starters", "motivation": "motivation"}  # by covariate


def add_arguments(parser: ArgumentParser, has_competition: bool = False) -> None:
    group = parser.add_argument_group("team news")
    group.add_argument(
        "--starters", type=Path, action="append", metavar="FILE", help="date, team and player, past and new; repeatable"
    )
    group.add_argument("--motivation", metavar="COMPETITION", help="what is at stake: premier-league, league, ...")
    if not has_competition:  # whose options include these two
        options.add_deductions(group)
        group.add_argument("--meetings", type=int, metavar="N", help="for --motivation: how often each pair meets")


def covariates(args: Namespace) -> list[str]:
    """The match covariates that the options ask for."""
    return [name for name, option in OPTIONS.items() if getattr(args, option)]


def in_model(model: "dc.Model", args: Namespace) -> "dc.Model":
    """The model with those covariates too."""
    return replace(model, match_covariates=tuple(dict.fromkeys([*model.match_covariates, *covariates(args)])))


def model(args: Namespace) -> "dc.Model":
    """The model of a command that fits."""
    return in_model(options.model(args), args)


def matches(args: Namespace) -> "pd.DataFrame":
    """The matches of a command that fits."""
    return in_matches(options.matches(args), args)


def in_matches(matches: "pd.DataFrame", args: Namespace) -> "pd.DataFrame":
    """The matches with those covariates' columns."""
    if args.starters:
        matches = dc.with_lineups(matches, args.starters, **options.reading(args))
    if args.motivation:
        deductions = args.deductions and dc.read_covariates(args.deductions, **options.reading(args))
        matches = dc.with_motivation(matches, args.motivation, meetings=args.meetings, deductions=deductions)
    return matches


def in_both(known: "pd.DataFrame", fixtures: "pd.DataFrame", args: Namespace) -> tuple["pd.DataFrame", "pd.DataFrame"]:
    """The same for the known matches and some fixtures, which keep their rows. What is at stake depends on both."""
    import pandas as pd

    from bayes_dc.fits.fitted_data import without_scores

    if not (columns := [f"{side}_{name}" for name in covariates(args) for side in SIDES]):
        return known, fixtures
    new = fixtures.drop_duplicates(MATCH).merge(known[MATCH], how="left_anti")
    new = new[new[TEAMS].isin(set(known[TEAMS].to_numpy().flat)).any(axis=1)]  # a list may cover other leagues
    is_moved = known["home_goals"].isna() & pd.MultiIndex.from_frame(known[TEAMS]).isin(new[TEAMS].to_numpy().tolist())
    known = known[~is_moved]
    table = in_matches(pd.concat([known, without_scores(new, ())], ignore_index=True), args)
    values = table[[*MATCH, *columns]].drop_duplicates(MATCH)
    return table[: len(known)], fixtures.drop(columns=columns, errors="ignore").merge(values, how="left", on=MATCH)


def for_fit(fit: "dc.Fit", fixtures: "pd.DataFrame | None", args: Namespace) -> "pd.DataFrame | None":
    """What to give `Fit.predict`: these fixtures or the fit's own, with the covariates that the options ask for."""
    for name in covariates(args):
        if {name, f"home_{name}"}.isdisjoint(fit._data.match_covariates):
            raise BayesDCError(f"This fit was made without --{OPTIONS[name]}. Fit it again with that option.")
    if not covariates(args):
        return fixtures
    own = fit.fixtures[~marked(fit.fixtures, "cancelled")]
    fixtures = own if fixtures is None else _dated(fixtures, own, fit.as_of, args)
    return in_both(fit._data.whole_table(), fixtures, args)[1]


def _dated(fixtures: "pd.DataFrame", own: "pd.DataFrame", as_of: "pd.Timestamp", args: Namespace) -> "pd.DataFrame":
    """A fixture with no date takes that of the fit's own, or else of its teams' newest line-up, if there is one."""
    from bayes_dc.data.matches.starters import read_starters

    listed = own.sort_values("date").drop_duplicates(TEAMS)
    dates = fixtures["date"].fillna(fixtures[TEAMS].join(listed.set_index(TEAMS)["date"], on=TEAMS)["date"])
    if args.starters and dates.hasnans:
        newest = read_starters(args.starters, **options.reading(args)).groupby("team")["date"].max()
        dates = dates.fillna(fixtures[TEAMS].apply(lambda teams: teams.map(newest[newest >= as_of])).max(axis=1))
    return fixtures.assign(date=dates)
