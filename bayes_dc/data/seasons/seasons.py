"""Cutting one league's matches into seasons."""

import math
import re
from itertools import pairwise

import numpy as np
import pandas as pd

from bayes_dc.data.pairings import Pairings
from bayes_dc.data.seasons.leagues import BREAK
from bayes_dc.data.seasons.teams import regulars
from bayes_dc.days import to_day
from bayes_dc.maths.scores import Ints

LONGEST_SEASON = 400  # days
LONGEST_STAGE = 150  # days from the end of a league to the end of its play-offs
# Days from one season's start to the next's. Sooner than the first, play resumes; later, it starts anew.
SHORTEST_YEAR, USUAL_YEAR = 270, 350
CLOSE_SEASON = pd.Timedelta(days=90)
PANDEMIC = range(to_day("2020-02-20"), to_day("2020-04-01"))  # a season that stops here was suspended
PLAYED_OUT = 0.95  # the share of a double round robin. A file may lack a match or two
HALF_YEAR = "(?i)apertura|clausura"  # the names of a year's two tournaments, each a season of its own


def text(matches: pd.DataFrame, column: str) -> pd.Series:
    """A column of labels, with "" where there is none."""
    return matches.get(column, pd.Series("", matches.index)).convert_dtypes().astype("str").fillna("")


def days(matches: pd.DataFrame) -> Ints:
    """The day of each match, in a table in date order. Undated rows come last, and are given the last day."""
    return matches["date"].ffill().fillna(pd.Timestamp(0)).to_numpy("datetime64[D]").astype(np.intp)


def number_seasons(league: pd.DataFrame, meetings: int | None = None) -> Ints:
    """Each match's season, counted from 0, for one league's matches in date order.

    The `season` column decides where it is filled in. Elsewhere a season can end only at a break, and the matches on
    either side tell whether it did. `meetings` is how often a pair may meet in a season, if that is known.
    """
    stated = text(league, "season").str.replace(r"(\d{4})\s*[-/–]\s*\d{2,4}", r"\1/", regex=True)
    named, _ = pd.factorize(stated.where(stated != ""))
    if (named >= 0).all():
        return named
    matches, day = Pairings.of(league), days(league)
    cuts = (np.diff(day) > BREAK) | (np.diff(np.maximum.accumulate(named).clip(0)) > 0)
    begins, first = np.zeros(len(day), bool), 0
    for start, end in pairwise([*np.flatnonzero(cuts) + 1, len(day)]):
        before, after = named[first:start].max(), named[start:end].max()
        if min(before, after) >= 0:
            begins[start] = before != after
        else:
            begins[start] = not _continues(matches, day, slice(first, start), slice(start, end), meetings)
        if begins[start]:
            first = start
    undated = league[league["date"].isna() & (named < 0)]
    if lists_next_season(undated, league[first : len(league) - len(undated)]):
        begins[-len(undated)] = True
    return begins.cumsum()


def lists_next_season(undated: pd.DataFrame, season: pd.DataFrame) -> bool:
    """Whether undated fixtures are the next season's: this one is complete, and they are many and have new clubs."""
    if undated.empty or season.empty:
        return False
    size = len(regulars(season))
    has_new_clubs = not set(regulars(undated)) <= set(regulars(season))
    return has_new_clubs and len(undated) >= 2 * size and len(season) >= PLAYED_OUT * size * (size - 1)


def _continues(matches: Pairings, day: Ints, season: slice, spell: slice, meetings: int | None) -> bool:
    """Whether the `spell` of matches after a break belongs to the `season` before the break.

    It does not if a year has gone round, a new team opens it, or its first pairs have already had all their `meetings`.
    """
    teams = np.unique(matches.sides[season])
    stopped, resumed = day[season][-1], day[spell][0]
    if len(day[spell]) < len(teams) / 2 and spell.stop < len(day) and resumed - stopped < LONGEST_STAGE:
        return True  # a few play-offs between two breaks
    opening, elapsed = matches.sides[spell][: len(teams)], resumed - day[season][0]
    if elapsed >= USUAL_YEAR or day[spell][-1] - day[season][0] > LONGEST_SEASON or not np.isin(opening, teams).all():
        return False

    labels = np.append(matches.competitions, "")[matches.competition[[season.start, spell.start]]]
    if len(set(re.findall(HALF_YEAR, " ".join(labels).lower()))) == 2:
        return False

    hosted = matches.take(season).hosted()
    met = hosted + hosted.T
    home, away = np.searchsorted(teams, opening).T
    if meetings:
        return bool(((met[home, away] < meetings) & (hosted[home, away] < math.ceil(meetings / 2))).all())
    met = met[np.triu_indices(len(teams), 1)]
    if elapsed < SHORTEST_YEAR or stopped in PANDEMIC:
        return True
    # Either something has stopped the season for months, or it began late and the next is on time.
    return bool(np.ptp(met) == 1 or (met.min() == 0 and hosted.max() == 1))


def name_seasons(league: pd.DataFrame) -> pd.Series:
    """Each match's season: as its column has it, or else like "2021/22", or "2021" in a summer league."""
    season = number_seasons(league)
    dates = league["date"].groupby(season)
    next_start = league["date"].max() + CLOSE_SEASON  # for a season with no dates
    first, last = dates.min().fillna(next_start).dt, dates.max().fillna(next_start).dt
    names = first.strftime("%Y")
    if (first.year < last.year).any():
        # A file may begin in the spring of a season.
        year = first.year - ((first.year == last.year) & (first.month < 7))
        names = year.map(lambda start: f"{start}/{(start + 1) % 100:02}")
    earlier = names.groupby(names).cumcount()
    names = names.mask(earlier > 0, names + " (" + (earlier + 1).astype("str") + ")")
    stated = text(league, "season")
    names = stated.where(stated != "").groupby(season).first().fillna(names)
    return stated.where(stated != "", names.fillna("").to_numpy()[season])
