"""How often a league's teams meet: as in its fixtures, else as in the season before, else it has to be asked."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayes_dc import limits
from bayes_dc.competitions.rules.schema import Rules, built_in, read_rules
from bayes_dc.data.columns import TEAMS
from bayes_dc.data.pairings import linked, positions
from bayes_dc.data.seasons.leagues import plain
from bayes_dc.data.seasons.seasons import HALF_YEAR, PANDEMIC
from bayes_dc.data.seasons.teams import both_among, regulars
from bayes_dc.days import to_day
from bayes_dc.errors import BayesDCError, warn

MOST_MEETINGS = 8
PLAY_OFFS = 1.25  # matches for each team of the league. A knockout has fewer, and the groups of a split have more
HOME_AND_AWAY = range(17, 25)  # teams. Smaller leagues often split or meet more often, and larger ones meet less
FULL_SEASON = 32  # matches each, as in the smallest of those
YEAR, LONG_SEASON = pd.Timedelta(days=365), pd.Timedelta(days=270)
PLAY_OFF = r"(?i)play.?(?:off|out)|final|barrage"  # in the name of a round
SLACK = pd.Timedelta(days=21)  # by which a season's first or last day moves from year to year
OTHER_RULES = "the league's built-in rules, if it has any (bayes-dc rules lists them), or write its stages as rules"


class Format(NamedTuple):
    """How a season's matches are spread over the pairs of its teams."""

    each: np.ndarray  # how many matches each team has
    met: np.ndarray  # how often each pair meets
    repeats: int  # how many pairs meet more than once at the same ground
    meetings: int  # how often nearly every pair meets
    round_robin: bool  # whether any further matches are no more than knockout play-offs
    splits: bool  # whether they are played in groups instead
    length: pd.Timedelta

    @classmethod
    def of(cls, matches: pd.DataFrame, teams: list[str]) -> "Format":
        """Count the matches among these teams."""
        matches, size = matches[both_among(matches, teams)], len(teams)
        home, away = (positions(matches[side].tolist(), teams) for side in TEAMS)
        hosted = np.zeros((size, size), int)
        np.add.at(hosted, (home, away), 1)
        met = (hosted + hosted.T)[np.triu_indices(size, 1)]
        # Less than a round may be missing: a match that was never replayed, or a hole in the file.
        meetings = int(np.sort(met)[(size - 1) // 2])
        extra = np.flatnonzero(earlier_meetings(matches) >= meetings)
        few = len(extra) < PLAY_OFFS * size
        round_robin = meetings > 0 and few and len({*home[extra], *away[extra]}) < size
        # Groups follow the round robin, where conferences run all through it. Play-offs may link them at the end.
        follow = meetings > 0 and not few and extra[0] >= meetings * len(met) - size
        splits = bool(follow and linked(home[extra[: 2 * size]], away[extra[: 2 * size]], size).any())
        length = matches["date"].max() - matches["date"].min()
        return cls((hosted + hosted.T).sum(axis=0), met, int(np.sum(hosted > 1)), meetings, round_robin, splits, length)


def earlier_meetings(matches: pd.DataFrame) -> pd.Series:
    """For each match, how often its teams have met before."""
    return matches.groupby(list(np.sort(matches[TEAMS]).T)).cumcount()


def last_whole_season(earlier: list[pd.DataFrame], first_day: pd.Timestamp) -> Format | None:
    """The format of the season before, unless it was abandoned or the file cuts it short."""
    if not earlier or len(teams := regulars(earlier[-1])) < 2:
        return None
    found, dates = Format.of(earlier[-1], teams), earlier[-1]["date"]
    if found.meetings > 1 and (found.round_robin or found.splits):
        return found
    begins_late = len(earlier) == 1 and first_day - dates.min() < YEAR - SLACK
    uneven = not found.repeats and (found.each == np.median(found.each)).mean() < 0.5
    return None if begins_late or uneven or to_day(dates.max()) in PANDEMIC else found


def with_meetings(rules: Rules, meetings: int | None) -> Rules:
    """These rules, with how often each pair meets if the user says so."""
    if meetings is None:
        return rules
    limits.check_count("meetings", meetings, MOST_MEETINGS)
    if not rules.table or rules.table.schedules:
        raise BayesDCError(f"The rules of {rules.name} say which matches are played. meetings= is for 'league'.")
    return rules.with_table(meetings=int(meetings))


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
    is_over = (
        now.each.min() >= FULL_SEASON or now.length >= LONG_SEASON or matches["round"].str.contains(PLAY_OFF).any()
    )
    may_go_on = (matches["played"] & ~matches["given"]).all() and not (is_over or long_ago)
    is_whole = has_list or (now.each.min() >= last.each.min() if last else now.meetings > 1 and not may_go_on)
    known = None if last else _rules_that_split(name)
    # A list may lack a match or two that was postponed, and has no new date.
    all_meet = now.met.min() == now.meetings or (has_list and now.meetings > 1)
    if is_whole and not known and now.round_robin and all_meet and now.meetings <= MOST_MEETINGS:
        return now.meetings, f"Each pair meets {_times(now.meetings)}, as in its fixtures."
    if (split := last or now).splits:
        raise BayesDCError(
            f"{'The season before split' if last else 'This season splits'} into groups after "
            f"{split.meetings * (len(split.each) - 1)} matches each, so one table cannot play this league. "
            f"Use {OTHER_RULES}. If it no longer splits, give meetings= (--meetings)."
        )
    if known:
        raise _ask_for_meetings(f"No earlier season shows the format, and {name!r} is a name of the built-in {known!r}")

    doubt = _why_not_as_before(last, now) if last else _why_not_home_and_away(now, name)
    if not doubt:
        meetings, why = (last.meetings, "as in the season before") if last else (2, "which is assumed from its size")
        return meetings, f"Each pair meets {_times(meetings)}, {why}."
    if not (len(to_play) and is_whole and np.ptp(now.each) == 0 and (last or np.ptp(now.met) > 1)):
        if not (to_play["given"] & to_play["winner"].isna()).any():
            raise _ask_for_meetings(doubt)
        each = " to ".join(map(str, sorted({now.each.min(), now.each.max()})))
        precedent = f", and a team had {last.each.min()} in the season before" if last else ""
        warn(f"With the fixtures given, each team has {each} matches{precedent}. If any are missing, add them.")
    return None, f"The season has {len(matches)} matches, as in its fixtures."


def _why_not_as_before(last: Format, now: Format) -> str:
    """Why the format of the season before cannot be this one's, or ""."""
    before, size = len(last.each), len(now.each)
    if not last.round_robin:
        return f"The season before was no round robin: its {before} teams had {last.each.min()} matches each"
    # A league that meets more than twice does so to fill its calendar, so a new size means a new format.
    if size != before and last.meetings != 2:
        return f"{before} teams met {_times(last.meetings)} in the season before, and this one has {size}"
    # A stray result or two is for the schedule to refuse, by name.
    if (now.met > last.meetings).sum() >= size // 2 and not (now.round_robin and now.meetings == last.meetings):
        return f"Teams met {_times(last.meetings)} in the season before, and some meet more often in this one"
    return ""


def _why_not_home_and_away(now: Format, name: str) -> str:
    """Why a league with no earlier season may not be played home and away, or ""."""
    if now.repeats > 1:
        sign = f"{now.repeats} pairs of teams meet more than once at the same ground"
    elif min((now.met == 0).mean(), (now.met > 1).mean()) > 0.2:
        sign = "Teams meet twice only within conferences"
    elif len(now.each) not in HOME_AND_AWAY:
        sign = f"A league of {len(now.each)} teams is often not played just home and away"
    elif re.search(HALF_YEAR, name):
        sign = f"{name!r} is named as half of a year"
    else:
        return ""
    return f"{sign}, and no earlier season shows the format"


def _rules_that_split(name: str) -> str | None:
    """The name of a built-in league that goes by this label and has, or had, more than one table. Else None."""
    for competition in built_in():
        rules = read_rules(competition)
        if is_known(rules, name) and (rules.stage or any("stage" in keys for keys in rules.until.values())):
            return competition
    return None


def is_known(rules: Rules, label: str) -> bool:
    """Whether a competition's label, in any case and with any season, is in the rules' `known_as`."""
    return plain(label) in map(str.casefold, rules.known_as)


def _ask_for_meetings(cause: str) -> BayesDCError:
    return BayesDCError(
        f"{cause}, so this season's length cannot be inferred. Say how often each pair meets, as in meetings=2 "
        "(--meetings 2) for home and away, or give all of the remaining matches with fixtures= (--fixtures). "
        f"If the league splits into groups, use {OTHER_RULES}."
    )


def _times(meetings: int) -> str:
    """How often, in words."""
    return {1: "once", 2: "twice"}.get(meetings, f"{meetings} times")
