"""Telling which of the known matches belong to the competition, and for a league who its teams are."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from bayes_dc.competitions.results import drop_superseded, teams_in
from bayes_dc.competitions.rules import Rules, Table
from bayes_dc.data.columns import TEAMS
from bayes_dc.errors import BayesDCError, check_choice, listing

BREAK = pd.Timedelta(days=25)  # no two seasons are closer; a winter or a pandemic may be longer
LONGEST_SEASON = pd.Timedelta(days=400)
SAY_WHO = "Name its teams with teams=[...] (--team), give its fixtures, or set its first day with start= (--start)."


class Season(NamedTuple):
    """One edition of a competition. `division` is its name in the data, or empty."""

    rules: Rules
    groups: Mapping[str, list[str]]
    matches: pd.DataFrame
    division: str


def find_season(
    rules: Rules,
    matches: pd.DataFrame,
    as_of: pd.Timestamp,
    teams: list[str],
    division: str | None,
    start: pd.Timestamp | None,
) -> Season:
    """The edition in play on `as_of`. `teams` are those that the rules or the user name, as the fit spells them."""
    start = start or (rules.start and pd.Timestamp(rules.start))
    given = matches[matches["given"]]
    names = _names_in_data(rules, matches[~matches["given"]], teams or teams_in(given), division)
    ours = matches["competition"].isin(names)
    stated = matches["competition"][ours & (matches["competition"] != "")]
    division = stated.iloc[-1] if len(stated) else ""
    if teams:
        listed = matches[TEAMS].isin(teams)
        ours &= listed.all(axis=1) if start else listed.any(axis=1)
    if start:
        ours &= matches["date"].between(start, pd.Timestamp(rules.end or pd.Timestamp.max))
    if _is_whole_draw(given, rules.table) and not _is_known(rules, division):
        # Nothing else tells a league phase from the domestic matches of the same weeks.
        unscored = pd.MultiIndex.from_frame(given.loc[~given["played"], TEAMS])
        ours &= pd.MultiIndex.from_frame(matches[TEAMS]).isin(unscored)

    if rules.groups:
        # The fit's fixtures are left out: they would give away who reaches each round.
        ours &= matches["played"] & bool(start)
        kept = drop_superseded(matches[ours | matches["given"]])
        return Season(rules.in_season((start or as_of).year), rules.groups, kept, division)

    kept = _current(rules, drop_superseded(matches[ours | matches["given"]]), as_of, teams, start)
    first_day = kept["date"].min() if kept["date"].notna().any() else start or as_of
    rules = rules.in_season(first_day.year)
    return Season(rules, {"": _entrants(rules, teams, kept)}, kept, division)


def _is_known(rules: Rules, name: str) -> bool:
    """Whether the rules go by this name, which may end in a season."""
    return re.sub(r"\s+\d{4}([/-]\d+)?$", "", name).casefold() in map(str.casefold, rules.known_as)


def _is_whole_draw(matches: pd.DataFrame, table: Table | None) -> bool:
    return bool(table and table.matches_each and _appearances(matches).min() >= table.matches_each)


def _names_in_data(rules: Rules, own: pd.DataFrame, teams: list[str], division: str | None) -> list[str]:
    """The values of the `competition` column that stand for this competition."""
    present = own["competition"].unique().tolist()
    if division is not None:
        check_choice("division", division, present)
        return [division]
    # Fixtures that state no competition do not make a second one.
    if own["competition"][own["played"] | (own["competition"] != "")].nunique() == 1:
        return present
    known = [name for name in present if _is_known(rules, name)]
    if known or (rules.groups and rules.known_as):
        return known
    if not teams:
        raise BayesDCError(
            f"The fit holds several competitions, and none is known as {rules.name}: {listing(sorted(present), 20)}. "
            "Choose one with division= (--division), or give the fixtures."
        )
    appearances = own.melt("competition", TEAMS, value_name="team", ignore_index=False).sort_index()
    latest = appearances.groupby("team")["competition"].last()
    return [name for name, count in latest.reindex(teams).value_counts().items() if count > len(teams) / 2]


def _current(
    rules: Rules, matches: pd.DataFrame, as_of: pd.Timestamp, teams: list[str], start: pd.Timestamp | None
) -> pd.DataFrame:
    """The matches of the season that the user's rows are in, or else of the one in play or next to begin."""
    assert rules.table
    given = matches["given"]
    seasons = _split(matches[matches["date"].notna()], rules.table)
    if not seasons:
        return matches
    # Play-offs may be still to come for a while after the last known match.
    play_offs = rules.table.meetings and not all(each.only_if_level for each in rules.knockout)
    grace = BREAK if play_offs else pd.Timedelta(0)
    with_given = [season for season in seasons if season["given"].any()]
    still_open = [season for season in seasons if start or season["date"].iloc[-1] + grace >= as_of]
    season = with_given[-1] if with_given else still_open[0] if still_open else seasons[-1]
    if teams and not start and not season["given"].any():
        present = _regulars(season)
        complete = season["played"].sum() >= len(present) * _matches_each(rules.table, len(present)) / 2
        strangers = sorted(set(present) - set(teams))
        stopped = season["date"].iloc[-1] + BREAK < as_of
        if (complete and (strangers or not grace or stopped)) or (strangers and stopped):
            return matches[given]  # that season is over, and the named teams are those of the next
        if strangers:
            raise BayesDCError(
                f"The season that began on {season['date'].iloc[0]:%Y-%m-%d} also has {listing(strangers)}. "
                "Add them to teams, or set the first day of the season that you mean with start= (--start)."
            )
    return matches[given | matches.index.isin(season.index)]


def _split(matches: pd.DataFrame, table: Table) -> list[pd.DataFrame]:
    """Cut at each break after which play opens with a new team, or with a fixture that has been used up."""
    seasons: list[pd.DataFrame] = []
    for _, spell in matches.groupby((matches["date"].diff() > BREAK).cumsum()):
        if seasons and _continues(seasons[-1], spell, table):
            seasons[-1] = pd.concat([seasons[-1], spell])
        else:
            seasons.append(spell)
    return seasons


def _continues(season: pd.DataFrame, spell: pd.DataFrame, table: Table) -> bool:
    teams = teams_in(season)
    opening = spell[: len(teams)]
    if opening["date"].iloc[0] - season["date"].iloc[0] > LONGEST_SEASON or set(teams_in(opening)) - set(teams):
        return False
    if table.meetings is None:
        return True
    pair = frozenset if table.meetings % 2 else tuple
    met = Counter(map(pair, season[TEAMS].to_numpy()))
    allowed = table.meetings if table.meetings % 2 else table.meetings // 2
    return all(met[pair(sides)] < allowed for sides in opening[TEAMS].to_numpy())


def _matches_each(table: Table, teams: int) -> int:
    return table.matches_each or (table.meetings or 0) * (teams - 1)


def _appearances(matches: pd.DataFrame) -> pd.Series:
    return pd.concat([matches[side] for side in TEAMS]).value_counts()


def _regulars(matches: pd.DataFrame) -> list[str]:
    """The teams of a season, without any that stray in for a match or two, as in a relegation play-off."""
    appearances = _appearances(matches)
    return sorted(appearances.index[(appearances > 2) | (4 * appearances >= appearances.median())])


def _entrants(rules: Rules, named: list[str], matches: pd.DataFrame) -> list[str]:
    """The teams of the table, if the matches leave no doubt about them."""
    assert rules.table
    teams, size, appearances = named or _regulars(matches), rules.table.size, _appearances(matches)
    if len(teams) < 2 or (size and len(teams) != size):
        found = listing(appearances.reindex(teams, fill_value=0).sort_values().index.tolist()) or "none"
        raise BayesDCError(
            f"{rules.name} takes {size or 'at least 2'} teams, but the season in hand has {len(teams)}: {found}. "
            f"{SAY_WHO} For another size, use 'league' or rules of your own."
        )
    if not (size or named) and appearances.max() == 1:
        raise BayesDCError(f"No team has a second match in the season in hand, so some may be missing. {SAY_WHO}")
    # A few more are play-offs.
    own, expected = (~matches["given"]).sum(), len(teams) * _matches_each(rules.table, len(teams)) // 2
    if not rules.knockout and own > expected + len(teams):
        raise BayesDCError(
            f"The season in hand has {own} matches, and {rules.name} has {expected} for {len(teams)} teams. "
            "Set its first day with start= (--start), or write rules with more meetings."
        )
    return teams
