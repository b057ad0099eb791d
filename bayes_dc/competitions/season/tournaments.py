"""The matches of a tournament whose rules name its teams: those under its label, between its dates."""

import pandas as pd

from bayes_dc.competitions.rules.schema import Rules
from bayes_dc.competitions.season.results import describe, drop_copies, drop_superseded
from bayes_dc.data.columns import TEAMS
from bayes_dc.data.seasons.teams import both_among
from bayes_dc.errors import warn

# How far outside a tournament's dates a result under its label may be one of its own. They are often put off.
EARLY, LATE = pd.Timedelta(days=30), pd.Timedelta(days=300)


def tournament_matches(rules: Rules, matches: pd.DataFrame, teams: list[str], labels: list[str]) -> pd.DataFrame:
    """The user's rows, and the fit's that belong to this edition. Warns of results that only just miss it."""
    first, last = pd.Timestamp(rules.start), pd.Timestamp(rules.end or pd.Timestamp.max)
    among = both_among(matches, teams)
    counted = among & matches["competition"].isin(labels) & matches["date"].between(first, last)
    kept = drop_copies(drop_superseded(matches[counted | matches["given"]]))
    met = set(map(frozenset, kept.loc[kept["played"], TEAMS].to_numpy()))
    others = matches[among & ~counted & matches["played"] & ~matches["given"] & (matches["date"] >= first - EARLY)]
    others = others.loc[[frozenset(pair) not in met for pair in others[TEAMS].to_numpy()]]
    just_outside = others["competition"].isin(labels) & (others["date"] - LATE <= last)
    mislabelled = others["date"].between(first, last) & (not met)
    if len(near := others[just_outside | mislabelled]):
        warn(
            f"{rules.name} starts on {rules.start}. These results between its teams, labelled "
            f"{near['competition'].iloc[0]!r}, are not counted, as they are outside its dates or have another label: "
            f"{describe(near.itertuples())}. If they belong to it, give its first day with "
            "start= (--start) or its label with division= (--division), or pass them in results=."
        )
    return kept
