"""Rows that may be the same match, and teams that play twice within a day."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DAYS_APART, GOALS, TEAMS, turn
from bayes_dc.data.matches.namesakes import IDS
from bayes_dc.data.pairings import number_names, numbers
from bayes_dc.data.tables.grids import Array
from bayes_dc.errors import DataError, listing, warn

# A name has two schedules if this share of its matches clash, though no fewer than 3 are needed and no more than 24.
# Among real national teams, which have fielded two sides at once, the most are 14% and 9.
CLASHING_SHARE, CLASHES = 0.2, (3, 24)


class CodedMatches(NamedTuple):
    """Matches as plain arrays."""

    teams: Array
    sides: Array  # positions in `teams`, or -1; (2, matches)
    days: Array
    goals: Array  # NaN if unplayed; (2, matches)

    @classmethod
    def of(cls, table: pd.DataFrame) -> "CodedMatches":
        """Encode a table of matches."""
        return cls(*number_names(table, TEAMS), table["date"].values.astype("datetime64[D]"), numbers(table, *GOALS).T)


class Repeats(NamedTuple):
    """Pairs of rows in which the same two teams meet within a day, or that have the same id. Each is (pairs, 2)."""

    copies: Array  # the row to keep, and one to drop
    same_day: Array  # two results on one day, both to be kept
    next_day: Array  # one result on two days, both to be kept
    same_id: Array  # two results of one match


def find_repeats(table: pd.DataFrame, matches: CodedMatches, source: Array) -> Repeats | None:
    """Compare the rows that may be one match, if there are any. `source` numbers the file that each came from.

    Rows are one match if their scores agree, or one is unplayed, and they have the same home side or either is neutral.
    They must also have the same id or day. Two sources may be a day apart, by keeping different time zones.
    """
    _, (home, away), days, goals = matches
    # A service may spell one team in two ways. But men and women may share an id, so it serves only beside a match's.
    if "match_id" in table and ((team_ids := number_names(table, IDS)[1]) >= 0).all():
        home, away = team_ids
    pair = (np.minimum(home, away) << 16) + np.maximum(home, away)
    ids = np.full(len(pair), -1)
    # Ids that are shared by other teams only count the rows of each file.
    if "match_id" in table and (by_id := table.assign(pair=pair).groupby("match_id"))["pair"].nunique().max() == 1:
        ids, _ = pd.factorize(table["match_id"])
        days = by_id["date"].transform("max").fillna(table["date"]).to_numpy(days.dtype)
    rows = np.union1d(*_neighbours(pair, days))
    if not len(rows):
        return None

    # Each score is one number, seen from the team that is numbered first. Sorted, each row is compared with the next.
    score = np.nan_to_num(np.dot([1000, 1], np.where(home < away, goals, goals[::-1])), nan=-1)
    rows = rows[np.lexsort([key[rows] for key in (home, score, days, pair)])]
    pairs = np.column_stack([rows[:-1], rows[1:]])
    same_teams, same_score, same_home, same_file, same_id = (
        np.diff(key[rows]) == 0 for key in (pair, score, home, source, ids)
    )
    gap = np.where(same_teams, np.diff(days[rows]).astype(int), np.inf)
    same_day, played, has_id = gap == 0, score[pairs].min(axis=1) >= 0, ids[rows[1:]] >= 0
    neutral = table["neutral"].to_numpy()[pairs].any(axis=1)
    alike = (same_score | ~played) & (same_home | neutral) & (gap <= DAYS_APART)
    # A row that has a partner on its own day needs none from the next.
    is_free = same_day | (np.convolve(same_day, [1, 1, 1])[1:-1] == 0)
    is_copy = alike & np.where(same_file, same_day & same_id, is_free)

    # Of a run of copies, a result is kept before a fixture, and a match that was moved keeps its last date.
    run = np.cumsum([True, *~is_copy])
    ranked = rows[np.lexsort([rows, (days != matches.days)[rows], score[rows] < 0, run])]
    kept = ranked[np.searchsorted(run, run)]
    pairs, both_kept = np.sort(pairs), played & ~is_copy
    return Repeats(
        copies=np.column_stack([kept, ranked])[kept != ranked],
        same_day=pairs[both_kept & same_day],
        next_day=pairs[both_kept & alike & ~same_day & ~has_id],
        same_id=pairs[both_kept & same_day & same_id & has_id],
    )


def drop_copies(table: pd.DataFrame, kept: Array, dropped: Array) -> pd.DataFrame:
    """The table without some rows. What only such a copy knew, such as the shots, passes to the row that is kept."""
    turned = table["home_team"].array[kept] == table["away_team"].array[dropped]
    known = turn(table.take(dropped), turned).groupby(kept).first()
    table = table.fillna(known)
    if "awarded" in table:
        table.loc[known.index[known["awarded"]], "awarded"] = True
    return table.drop(index=dropped).reset_index(drop=True)


def check_schedules(table: pd.DataFrame, matches: CodedMatches, from_logs: bool = False) -> None:
    """Refuse a name that keeps playing twice within a day, in two competitions or against sides of two leagues."""
    names, sides, days, goals = matches
    teams, opponents, days = sides.ravel(), sides[::-1].ravel(), np.tile(days, 2)
    first, second = _neighbours(teams, days, goals.ravel() >= 0)
    if not len(first) or "home_id" in table:
        return
    meet = np.eye(len(names), dtype=bool)
    meet[teams, opponents] = True
    one, other = opponents[first], opponents[second]
    share_few_opponents = (meet[one] & meet[other]).sum(axis=1) <= meet[one].sum(axis=1) / 2
    labels = np.tile(number_names(table, ["competition"])[1][0], 2)
    at = first[(share_few_opponents & ~meet[one, other]) | (labels[first] != labels[second])]
    is_two = np.bincount(teams[at], minlength=len(names)) >= np.clip(CLASHING_SHARE * np.bincount(teams), *CLASHES)
    examples = {teams[row]: f"{names[teams[row]]} on {days[row]}" for row in at}
    remedy = "If two rows spell an opponent differently, join the spellings with aliases= (--alias)."
    if is_two.any():
        raise DataError(
            "One name seems to stand for two teams, as it keeps playing twice within a day: "
            f"{listing([examples[team] for team in np.flatnonzero(is_two)])}. Rename one of the two, or add a column "
            f"that tells who they are: sex, age_group, country, or home_id and away_id. {remedy}"
        )
    if from_logs and examples:
        warn(f"A team has two matches within a day: {listing([*examples.values()], 3)}. {remedy}")


def _neighbours(keys: Array, days: Array, counted: Array | bool = True) -> tuple[Array, Array]:
    """The positions of successive entries that have the same key, and are at most `DAYS_APART` apart."""
    dated = np.flatnonzero(~np.isnat(days) & counted)
    slots = (keys[dated] << 24) + days[dated].astype(np.int64)
    close = np.flatnonzero(np.diff(np.sort(slots)) <= DAYS_APART)
    order = dated[slots.argsort()] if len(close) else dated  # to sort is much quicker than to find the order
    return order[close], order[close + 1]
