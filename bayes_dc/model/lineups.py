"""The match covariate `lineup`: how far an eleven is from its team's usual one, going by who started before.

It needs the line-ups alone, so a fixture has the same value with or without the results beside it.
"""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DAYS_APART, TEAMS
from bayes_dc.data.matches import Aliases, Source, as_matches
from bayes_dc.data.matches.starters import ELEVEN, ID_MARK, name_elevens, read_starters
from bayes_dc.data.pairings import both_sides
from bayes_dc.data.seasons.leagues import OFF_SEASON
from bayes_dc.errors import DataError, did_you_mean, listing, warn
from bayes_dc.maths.scores import Floats, Ints
from bayes_dc.model.informed import INFORMED, informed_prior

# Measured on the closing prices of three leagues, up to 2021/22. Counts and half-lives are in a team's matches.
PLAYER_HALF_LIFE = 15
TEAM_HALF_LIFE = 30
ON_TRIAL = 3  # a new player counts as having missed so many matches, so that one start does not make him a regular
RESERVE = 0.3  # what a player with no starts is worth, where one who always starts is worth 1 more
FIRST_WEIGHT, LAST_WEIGHT, SEASON = 0.3, 1.35, 38  # new faces in August are signings, and in May reserves

FEWEST_EARLIER = 4  # line-ups, before a team has a usual one
OUT_OF_DATE = 200  # days without a line-up, which is more than any off-season
FEWEST_KNOWN = 2  # players who have started before. With fewer, the names must be written in a new way
MISTYPED = 80  # the least similarity, out of 100, of two spellings of one name
NEARBY = pd.Timedelta(days=7)  # a line-up so soon after a match that has none may be meant for it


def with_lineups(
    matches: Source,
    starters: Source,
    *,
    columns: Mapping[str, str | None] | None = None,
    aliases: Aliases = None,
    date_order: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """The matches with `home_lineup` and `away_lineup`, for `Model(match_covariates=("lineup",))`.

    A value is 0 for the team's usual eleven, and below 0 for one with fewer regulars. It is roughly what the eleven
    adds to the log of the ratio of the two sides' goals, and depends on that eleven and the team's earlier ones
    alone. It is missing where the eleven is unknown or the team has fewer than four earlier ones, and such a side is
    priced as usual. A value that the matches already have stays, unless `starters` give another from as long a record.

    Parameters
    ----------
    matches
        Results, fixtures or both.
    starters
        A table, a file or a list of them, with `date`, `team` and `player`: a row for each player who started.
        For today's fixture, give today's eleven and the earlier ones.
    columns, aliases, date_order, decimal
        How to read `starters`, as for `read_matches`.
    """
    table = as_matches(matches)
    if not informed_prior("lineup", both_sides(table, "lineup")):
        raise DataError(
            "The matches have a home_lineup or away_lineup of your own. Rename or drop those columns first."
        )
    players = read_starters(starters, aliases, columns=columns, date_order=date_order, decimal=decimal)
    sides = pd.concat([table[[team, "date"]].set_axis(ELEVEN, axis=1) for team in TEAMS], ignore_index=True)
    elevens = players[ELEVEN].drop_duplicates().sort_values(ELEVEN, ignore_index=True)
    found = _find_elevens(sides, elevens)
    _check_unmatched(sides, elevens, found)

    last_result = table["date"][table["home_goals"].notna()].max()
    values = np.full(len(elevens) + 1, np.nan)  # the last is for a side that has no eleven
    for team, own in players[players["team"].isin(sides["team"])].groupby("team"):
        values[:-1][elevens["team"] == team] = _team_values(own, last_result)
    new, old = values[found], both_sides(table, "lineup").ravel("F")
    # A value from before a team's first line-up here was worked out from a longer record.
    first_lineup = elevens.groupby("team")["date"].min().reindex(sides["team"]).to_numpy()
    cut_short = sides["team"][(found < 0) & ~np.isnan(old) & (sides["date"] < first_lineup)].unique().tolist()
    if cut_short:
        warn(
            f"The matches have values for {listing(cut_short)} from before these starters begin. Those teams' values "
            "stay, and any new one has fewer line-ups behind it. Give the earlier line-ups too."
        )
    elif np.isnan(new).all() and ((found >= 0).any() or pd.notna(last_result)):
        warn(
            f"No match has a line-up with {FEWEST_EARLIER} earlier ones of the same team to compare it with, so none "
            "gets a value. Check the starters' dates, and give the earlier line-ups too."
        )
    stays = ~np.isnan(old) & (np.isnan(new) | sides["team"].isin(cut_short))
    home, away = np.where(stays, old, new).reshape(2, -1)
    return table.assign(home_lineup=home, away_lineup=away)


def _find_elevens(sides: pd.DataFrame, elevens: pd.DataFrame) -> Ints:
    """Each side's position in `elevens`, or -1. A line-up with no match on its own day may be dated a day out."""
    index, found = pd.MultiIndex.from_frame(elevens), np.full(len(sides), -1)
    for days in (0, -DAYS_APART, DAYS_APART):
        near = index.get_indexer(pd.MultiIndex.from_arrays([sides["team"], sides["date"] + pd.Timedelta(days=days)]))
        found = np.where((found < 0) & ~np.isin(near, found), near, found)
    return found


def _check_unmatched(sides: pd.DataFrame, elevens: pd.DataFrame, found: Ints) -> None:
    """Point out line-ups that seem meant for these matches and fit none. Other leagues and seasons are no fault."""
    teams = set(sides["team"])
    if teams and sides["date"].isna().all():
        raise DataError("A line-up finds its match by the date, so give the matches a column `date`.")
    if teams and len(elevens) and teams.isdisjoint(elevens["team"]):
        team = sides["team"].iloc[0]
        raise DataError(
            f"The starters name none of the matches' teams, such as {team!r}"
            f"{did_you_mean(team, elevens['team'].unique())}. Map their spellings with aliases= (--alias)."
        )
    spare = elevens.drop(found[found >= 0])
    last = sides["date"].mask(found < 0, sides["date"] + NEARBY).groupby(sides["team"]).max()
    first = sides["date"].min() - pd.Timedelta(days=DAYS_APART)
    if len(misdated := spare[spare["date"].between(first, last.reindex(spare["team"]).to_numpy())]):
        warn(
            f"Some line-ups are for a day on which their team has no match: {name_elevens(misdated)}. They count only "
            "towards who is a regular. Mend the date or add the fixture, unless they are of another competition."
        )
    # A side that lacks a line-up may be there under another name: if its opponents have one, or a name is new.
    others = spare[~spare["team"].isin(teams)]
    seen_once = others.drop_duplicates("team", keep=False)
    lacking = sides[(found < 0) & ((np.roll(found, len(found) // 2) >= 0) | sides["date"].isin(seen_once["date"]))]
    if len(lacking := lacking[lacking["date"].isin(others["date"])]):
        names = others.loc[others["date"].isin(lacking["date"]), "team"].unique()
        hints = [f"{team!r}{did_you_mean(team, names)}" for team in lacking["team"].unique()]
        warn(
            f"Some matches have no line-up for {listing(hints)}. The starters of those days also name "
            f"{listing(names.tolist())}. If one is another spelling, map it with aliases= (--alias)."
        )


def _team_values(players: pd.DataFrame, last_result: pd.Timestamp) -> Floats:
    """The covariate of each of one team's line-ups, in date order. A long gap or new names begin its record again."""
    row, dates = pd.factorize(players["date"], sort=True)
    column, names = pd.factorize(players["player"])
    starts = np.zeros((len(dates), len(names)))
    starts[row, column] = 1
    gap = dates.to_series().diff().dt.days.fillna(np.inf)

    is_stale = gap.to_numpy() > OUT_OF_DATE
    is_renamed = ((starts * starts.cumsum(axis=0) > 1).sum(axis=1) < FEWEST_KNOWN) & ~is_stale
    newest = players[row == len(dates) - 1]
    if len(dates) > 1 and is_stale[-1] and not dates[-1] <= last_result:  # as happens if its year is mistyped
        warn(
            f"A line-up comes over {OUT_OF_DATE} days after its team's last, and so counts as unknown: "
            f"{name_elevens(newest)}. Check its date."
        )
    new, absent = names[(starts[-1] > 0) & (starts.sum(axis=0) == 1)], names[starts[-1] == 0]
    if is_renamed.any():
        warn(
            f"Hardly a player of {name_elevens(players[is_renamed[row]])} has started before, so the team's record "
            "begins again there. If these are the same players, write their names or ids as in the earlier line-ups."
        )
    elif doubts := [f"{name!r} may be {known!r}" for name in new for known in absent if _may_be_one_name(name, known)]:
        warn(
            f"In the line-up of {name_elevens(newest)}, {listing(doubts)}. A player with no "
            "earlier start counts as a reserve, so write each name as in the earlier line-ups."
        )
    records = np.split(starts, np.flatnonzero(is_stale | is_renamed)[1:])
    values = _weight_in_season(gap) * np.concatenate([_against_usual(record) for record in records])
    return values.clip(*INFORMED["lineup"].limits)


def _may_be_one_name(one: str, other: str) -> bool:
    """Whether two players may be the same, as "a brook", "brook" or "ansel brok" may be "ansel brook"."""
    from rapidfuzz.fuzz import token_set_ratio

    if ID_MARK in one and ID_MARK in other:
        return False
    names = [name.partition(ID_MARK)[0] for name in (one, other)]
    numbers = [re.findall(r"\d+", name) for name in names]  # which are alike without being mistyped
    return (not all(numbers) or numbers[0] == numbers[1]) and token_set_ratio(*names) >= MISTYPED


def _against_usual(starts: Floats) -> Floats:
    """How regular each eleven is, less the team's mean of that. `starts` is 1 or 0, with shape (n_matches, n_players).

        regularity = earlier starts / min(matches since his first start + ON_TRIAL, the team's earlier matches)
        level      = log(RESERVE + the eleven's mean regularity)

    Every count and mean is over earlier matches, with exponential decay.
    """
    played, since_debut = _earlier_sum(np.ones_like(starts)), _earlier_sum(np.maximum.accumulate(starts))
    regularity = _earlier_sum(starts) / np.minimum(since_debut + ON_TRIAL, played).clip(1)
    level = pd.Series(np.log(RESERVE + np.average(regularity, axis=1, weights=starts)))
    level[: FEWEST_EARLIER - 1] = np.nan
    return np.asarray(level - level.ewm(halflife=TEAM_HALF_LIFE).mean().shift())


def _earlier_sum(values: Floats) -> Floats:
    """For each row, the decayed sum of the rows above it."""
    sums = np.zeros_like(values)
    for row, value in enumerate(values[:-1]):
        sums[row + 1] = 0.5 ** (1 / PLAYER_HALF_LIFE) * sums[row] + value
    return sums


def _weight_in_season(gap: pd.Series) -> Floats:
    """A weight that grows by the same factor with each match of a season. `gap` has the days before each, by date."""
    # Where the summer break is short, it is still the longest gap for most of a year.
    opens_season = gap >= gap.clip(upper=OFF_SEASON).rolling("300D").max()
    played = gap.groupby(opens_season.cumsum()).cumcount().clip(upper=SEASON)
    return np.asarray(FIRST_WEIGHT * (LAST_WEIGHT / FIRST_WEIGHT) ** (played / SEASON))
