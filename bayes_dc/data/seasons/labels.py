"""The league, season and stage of each row of a table."""

import numpy as np
import pandas as pd

from bayes_dc.data.columns import TEAMS
from bayes_dc.data.pairings import Pairings, both_sides
from bayes_dc.data.seasons.leagues import find_leagues, leagues_above, leagues_of_labels, place, without_season
from bayes_dc.data.seasons.seasons import days, name_seasons, text
from bayes_dc.errors import listing

STILL_IN = pd.Timedelta(days=300)  # before its league's latest match. A club that has not played since then has left


def label(matches: pd.DataFrame) -> pd.DataFrame:
    """The league, season and stage of each match, played or not, on the same index. The table's own columns win.

    Returns
    -------
    league
        One name for all the labels that a league goes by. A cup keeps its own, and a row that nothing places has "".
    is_league
        False for a cup, and for a competition with too few matches to tell.
    below
        The league that this one's clubs are promoted to, or "".
    season
        Such as "2024/25" or "2024", unless the table names it.
    stage
        The label of a later stage, such as "Championship Group", or "".
    """
    table = _in_order(matches)
    labels = label_leagues(table).assign(season="")
    for _, rows in table.groupby(labels["league"]):
        labels.loc[rows.index, "season"] = name_seasons(rows)
    return labels.sort_index().set_axis(matches.index)


def label_leagues(matches: pd.DataFrame) -> pd.DataFrame:
    """All the columns of `label` but `season`, for matches in date order."""
    if matches.empty:
        return pd.DataFrame({"league": "", "is_league": False, "below": "", "stage": ""}, matches.index)
    pairings, stated = Pairings.of(matches), text(matches, "stage")
    names, number, later_stage = find_leagues(pairings, days(matches))
    named = np.array([*names, ""], object)
    own_name = np.array([*map(without_season, pairings.competitions), ""], object)[pairings.competition]
    league = np.where(number >= 0, named[number], own_name)
    if (unplaced := league == "").any():
        of_team = dict(zip(pairings.teams, named[pairings.latest(number, number >= 0)], strict=True))
        league[unplaced] = place(pairings.take(unplaced), {}, of_team)
    above = np.append(leagues_above(pairings, number, both_sides(matches, "goals") @ [1, -1]), -1)
    number = pd.Index(names).get_indexer(league)
    stage = stated.mask(later_stage & (stated == ""), text(matches, "competition"))
    return pd.DataFrame({"league": league, "is_league": number >= 0, "below": named[above[number]], "stage": stage})


def leagues_of_teams(matches: pd.DataFrame, labels: pd.DataFrame) -> dict[str, str]:
    """Where each team plays now, from matches in date order. A cup counts only for a team that has no league."""
    rows = labels.join(matches[["date", *TEAMS]])
    rows = rows[~(rows.groupby("league")["date"].transform("max") - rows["date"] > STILL_IN) & (rows["league"] != "")]
    rows = rows.sort_values("is_league", kind="stable")
    return dict(zip(rows[TEAMS].to_numpy().ravel(), rows["league"].to_numpy().repeat(2), strict=True))


def league_of_fixtures(fixtures: pd.DataFrame, results: pd.DataFrame) -> pd.Series:
    """The league of each fixture, as `label(results)` names it, or NaN if the results do not cover it.

    That is the league of its label, in any case and with any season in it, or else the league of its teams.
    """
    results = _in_order(results)
    labels = label_leagues(results)
    number, names = pd.factorize(labels["league"])
    of_label = leagues_of_labels(Pairings.of(results), names.tolist(), number)
    found = place(Pairings.of(fixtures), of_label, leagues_of_teams(results, labels))
    return pd.Series(found, fixtures.index, dtype="str").mask(found == "")


def _in_order(matches: pd.DataFrame) -> pd.DataFrame:
    return matches.reset_index(drop=True).sort_values("date", kind="stable")


def describe_labels(matches: pd.DataFrame) -> list[str]:
    """A sentence for each league on whatever was inferred of it, and one for the cups."""
    table = _in_order(matches)
    labels, sentences = label_leagues(table), []
    in_league = labels["is_league"]
    if not in_league.mean() > 0.5:
        return []  # national teams, or cups alone
    for (name, below), own in labels[in_league].groupby(["league", "below"]):
        rows, found = table.loc[own.index], []
        if (text(rows, "season") == "").any() and len(seasons := name_seasons(rows).unique()) > 1:
            found.append(f"has {len(seasons)} seasons, from {seasons[0]} to {seasons[-1]}")
        if len(stated := text(rows, "competition").unique()) > 1:
            found.append(f"goes by {listing([repr(each) if each else 'no label' for each in stated])}")
        if below:
            found.append(f"lies below {below}")
        if found:
            sentences.append(f"Inferred: {name} {'; '.join(found)}.")
    if cups := sorted(filter(None, labels["league"][~in_league].unique())):
        sentences.append(f"Taken as cups, or too short to tell: {listing(cups)}.")
    return sentences
