"""The matches of a tournament whose rules name its teams: those under its label, between its dates."""

import pandas as pd

from bayes_dc.competitions.rules.schema import Rules
from bayes_dc.competitions.season.formats import is_known
from bayes_dc.competitions.season.results import describe, drop_copies, drop_superseded
from bayes_dc.data.columns import TEAMS
from bayes_dc.data.seasons.teams import both_among
from bayes_dc.errors import warn

# How many days outside a tournament's dates a result may be one of its own: under its name, and under any other.
NEAR_BY_NAME, NEAR = 300, 30
LONGEST_TOURNAMENT = pd.Timedelta(days=60)


def tournament_matches(rules: Rules, matches: pd.DataFrame, teams: list[str], labels: list[str]) -> pd.DataFrame:
    """The user's rows, and the fit's that belong to this edition. Warns of results that only just miss it."""
    first, last = pd.Timestamp(rules.start), pd.Timestamp(rules.end or pd.Timestamp.max)
    among = both_among(matches, teams)
    counted = among & matches["competition"].isin(labels) & matches["date"].between(first, last)
    kept = drop_copies(drop_superseded(matches[counted | matches["given"]]))
    met = set(map(frozenset, kept.loc[kept["played"], TEAMS].to_numpy()))
    others = matches[among & ~counted & matches["played"] & ~matches["given"]]
    others = others.loc[[frozenset(pair) not in met for pair in others[TEAMS].to_numpy()]]
    if pd.isna(first) or others.empty:
        return kept

    labelled = others["competition"].isin(labels)
    outside = (others["date"] - others["date"].clip(first, last)).dt.days.abs()
    # Results under a league's name are those of its season before, but a tournament has no edition so near.
    by_name = (not rules.end or last - first < LONGEST_TOURNAMENT) and any(is_known(rules, name) for name in labels)
    just_outside = labelled & (outside <= (NEAR_BY_NAME if by_name else NEAR))
    if len(near := others[just_outside | ((outside == 0) & (not met))]):
        dates = f"from {first:%Y-%m-%d}" + (f" to {last:%Y-%m-%d}" if rules.end else "")
        warn(
            f"{rules.name} runs {dates}. These results between its teams, labelled {near['competition'].iloc[0]!r}, "
            f"are not counted: {describe(near.itertuples())}. If they belong to it, give its first day with "
            "start= (--start) or its label with division= (--division), or pass them in results=."
        )
    return kept
