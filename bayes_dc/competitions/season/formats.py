"""How often a league's teams meet: as in its fixtures, else as in the season before, else it has to be asked."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.competitions.rules.schema import Rules, built_in, read_rules
from bayes_dc.data.columns import TEAMS
from bayes_dc.data.pairings import positions
from bayes_dc.data.seasons.leagues import plain
from bayes_dc.data.seasons.seasons import HALF_YEAR, PANDEMIC
from bayes_dc.data.seasons.teams import both_among, regulars
from bayes_dc.days import to_day
from bayes_dc.errors import BayesDCError, warn

MOST_MEETINGS = 8
PLAY_OFFS = 2.5  # matches that a team of the league has, on average. A knockout has fewer, and a split has more
HOME_AND_AWAY = range(17, 25)  # teams. Smaller leagues often split or meet more often, and larger ones meet less
YEAR = pd.Timedelta(days=365)
SLACK = pd.Timedelta(days=21)  # by which a season's first or last day moves from year to year


class Format(NamedTuple):
    """How a season's matches are spread over the pairs of its teams."""

    each: np.ndarray  # how many matches each team has
    met: np.ndarray  # how often each pair meets
    repeats: int  # how many pairs meet more than once at the same ground
    meetings: int  # how often nearly every pair meets
    round_robin: bool  # whether any further matches are no more than knockout play-offs
    length: pd.Timedelta

    @classmethod
    def of(cls, matches: pd.DataFrame, teams: list[str]) -> "Format":
        """Count the matches among these teams."""
        matches, size = matches[both_among(matches, teams)], len(teams)
        home, away = (positions(matches[side].tolist(), teams) for side in TEAMS)
        hosted = np.zeros((size, size), int)
        np.add.at(hosted, (home, away), 1)
        either_way = hosted + hosted.T
        met = either_way[np.triu_indices(size, 1)]
        # Less than a round may be missing: a match that was never replayed, or a hole in the file.
        meetings = int(np.sort(met)[(size - 1) // 2])
        extra = (either_way - meetings).clip(0).sum(axis=0)  # each team's further matches
        round_robin = meetings > 0 and extra.mean() < PLAY_OFFS and not extra.all()
        length = matches["date"].max() - matches["date"].min()
        return cls(either_way.sum(axis=0), met, int(np.sum(hosted > 1)), meetings, round_robin, length)


def last_whole_season(earlier: list[pd.DataFrame], first_day: pd.Timestamp) -> Format | None:
    """The format of the season before, unless it was abandoned or the file cuts it short."""
    if not earlier or len(teams := regulars(earlier[-1])) < 2:
        return None
    found, dates = Format.of(earlier[-1], teams), earlier[-1]["date"]
    if found.meetings > 1 and found.round_robin:
        return found
    begins_late = len(earlier) == 1 and first_day - dates.min() < YEAR - SLACK
    uneven = not found.repeats and (found.each == np.median(found.each)).mean() < 0.5
    return None if begins_late or uneven or to_day(dates.max()) in PANDEMIC else found


def with_meetings(rules: Rules, meetings: int | None) -> Rules:
    """These rules, with how often each pair meets if the user says so."""
    if meetings is None:
        return rules
    if not rules.table or rules.table.schedules:
        raise BayesDCError(f"The rules of {rules.name} say which matches are played. meetings= is for 'league'.")
    return rules.with_table(meetings=meetings)


def infer_meetings(
    matches: pd.DataFrame, teams: list[str], last: Format | None, name: str, long_ago: bool
) -> tuple[int | None, str]:
    """How often each pair meets, or None if the known matches are all that there are, and a note that says why.

    `last` is the format of the season before, and `name` the league's label. `long_ago` says that more than any winter
    break has passed since the last match.
    """
    now, to_play = Format.of(matches, teams), matches[~matches["played"]]
    # A round or two of fixtures is a look ahead, and not the season's list.
    has_list = len(to_play) > len(teams) and not (last and now.length < last.length - SLACK)
    # With nothing to come, a small league that has met twice may only have reached its winter break, or its split.
    may_go_on = (matches["played"] & ~matches["given"]).all() and not long_ago
    is_whole = has_list or (now.each.min() >= last.each.min() if last else now.meetings > 1 and not may_go_on)
    splits = not last and _has_name_of_split_league(name)
    if is_whole and not splits and now.round_robin and now.met.min() == now.meetings <= MOST_MEETINGS:
        return now.meetings, f"Each pair meets {_times(now.meetings)}, as in its fixtures."
    if last and _is_as_before(last, now):
        return last.meetings, f"Each pair meets {_times(last.meetings)}, as in the season before."
    if not (last or splits or re.search(HALF_YEAR, name)) and _looks_home_and_away(now):
        return 2, "Each pair meets twice, which is assumed from its size."

    if not (to_play["given"] & to_play["winner"].isna()).any():
        cause = (
            "No earlier season shows the format, and a league of this name, size or schedule may not be home and away"
        )
        if last:
            cause = "The season before was no round robin, or this one differs from it"
        raise BayesDCError(
            f"{cause}, so the length of this season of {len(teams)} teams cannot be inferred. Say how often each pair "
            "meets, as in meetings=2 (--meetings 2) for home and away, or give all of the remaining matches with "
            "fixtures= (--fixtures). If the league splits into groups, use its built-in rules, if it has any "
            "(bayes-dc rules lists them), or write its stages as rules."
        )
    if np.ptp(now.each) or not (is_whole and (last or np.ptp(now.met) > 1)):
        warn(
            f"The fixtures given are taken to be all that is left, so each team has {now.each.min()} to "
            f"{now.each.max()} matches in one table. If any are missing, add them."
        )
    return None, f"The season has {len(matches)} matches, as in its fixtures."


def _is_as_before(last: Format, now: Format) -> bool:
    """Whether this season can be the same round robin as the one before."""
    size = len(now.each)
    # A league that meets more than twice does so to fill its calendar, so a new size means a new format.
    size_fits = size == len(last.each) or last.meetings == 2
    # A stray result or two is for the schedule to refuse, by name.
    meetings_fit = (now.met > last.meetings).sum() < size // 2 or (now.round_robin and now.meetings == last.meetings)
    return bool(last.round_robin and size_fits and meetings_fit)


def _looks_home_and_away(now: Format) -> bool:
    """Whether a league has a usual size, meets once at each ground, and has no conferences."""
    has_conferences = min((now.met == 0).mean(), (now.met > 1).mean()) > 0.2  # many pairs never meet, and many twice
    return len(now.each) in HOME_AND_AWAY and now.repeats <= 1 and not has_conferences


def _has_name_of_split_league(label: str) -> bool:
    """Whether a built-in league that has, or had, more than one table goes by this label."""
    return any(
        is_known(rules, label) and (rules.stage or any("stage" in keys for keys in rules.until.values()))
        for rules in map(read_rules, built_in())
    )


def is_known(rules: Rules, label: str) -> bool:
    """Whether a competition's label, in any case and with any season, is in the rules' `known_as`."""
    return plain(label) in map(str.casefold, rules.known_as)


def _times(meetings: int) -> str:
    """How often, in words."""
    return {1: "once", 2: "twice"}.get(meetings, f"{meetings} times")
