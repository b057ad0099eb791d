"""Telling which of the known matches make up the competition's season."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from bayes_dc.competitions.rules.schema import Rules, TableRules
from bayes_dc.competitions.season.entrants import BEHIND, find_entrants
from bayes_dc.competitions.season.formats import (
    PLAY_OFF,
    Format,
    earlier_meetings,
    infer_meetings,
    is_known,
    last_whole_season,
)
from bayes_dc.competitions.season.results import describe, drop_copies, drop_superseded
from bayes_dc.competitions.season.tournaments import tournament_matches
from bayes_dc.data.columns import TEAMS
from bayes_dc.data.seasons import leagues
from bayes_dc.data.seasons.labels import label_leagues, leagues_of_teams
from bayes_dc.data.seasons.seasons import HALF_YEAR, LONGEST_SEASON, lists_next_season, number_seasons
from bayes_dc.data.seasons.teams import appearances, both_among, either_among, regulars, teams_in
from bayes_dc.errors import BayesDCError, DataError, check_choice, listing, warn

BREAK = pd.Timedelta(days=leagues.BREAK)
LONGEST_BREAK = pd.Timedelta(days=120)
LOOK_BACK = pd.Timedelta(days=4 * 365)  # for a whole earlier season


class Season(NamedTuple):
    """One edition of a competition.

    `rules` has whatever was inferred filled in, and `notes` says what that was. `matches` has the known rows of every
    stage. `division` is the competition's name in the data, or empty.
    """

    rules: Rules
    groups: Mapping[str, list[str]]
    matches: pd.DataFrame
    division: str
    notes: list[str]


def find_season(
    rules: Rules, matches: pd.DataFrame, as_of: pd.Timestamp, teams: list[str], division: str | None
) -> Season:
    """The edition in play on `as_of`. `teams` are those that the rules or the user name, as the fit spells them."""
    own, given = matches[~matches["given"]], matches[matches["given"]]
    labels = _stated_labels(rules, own, teams, division)
    labelled = own[own["competition"].isin(labels)]
    if rules.groups:
        kept = tournament_matches(rules, matches[~matches["cancelled"]], teams, labels)
        return Season(rules, rules.groups, kept, _last_label(labelled), [])

    assert rules.table
    start = pd.Timestamp(rules.start) if rules.start else None
    earliest = min(start or as_of, labelled["date"].max())
    own = _one_league(rules, own[~(own["date"] < earliest - LOOK_BACK)], labels, teams, teams_in(given))
    if division and re.search(HALF_YEAR, division):
        own = own[own["competition"].isin([division, ""]) | own["later_stage"]]
    division = _last_label(own[~own["later_stage"]])
    each = rules.table.matches_each
    if each and appearances(given).min() >= each and not is_known(rules, division):
        # Nothing but its draw tells a league phase from the domestic matches of the same weeks.
        own = own[own.set_index(TEAMS).index.isin(given[~given["played"]].set_index(TEAMS).index)]
    matches = drop_superseded(pd.concat([own, given.assign(later_stage=False)]).sort_index())
    matches, earlier = _pick_season(rules, matches, as_of, teams, start)
    first_day = matches["date"].min() if matches["date"].notna().any() else start or as_of
    if (matches["date"].max() - first_day).days > LONGEST_SEASON and not matches["given"].any():
        raise BayesDCError(
            f"The matches from {first_day:%Y-%m-%d} on are too long for one season, and nothing shows where the last "
            "began. Add a season column, or set its first day with start= (--start)."
        )

    rules, matches = rules.in_season(first_day.year), drop_copies(matches)
    main = matches[~matches["later_stage"]]
    if 0 < len(main) < len(matches) and not rules.goes_on and not Format.of(main, regulars(main)).round_robin:
        matches = main  # another label that comes before the round robin is over is a cup's
    teams, matches, notes = find_entrants(rules, matches, earlier, teams)
    return _with_format(
        Season(rules, {"": teams}, matches, division, notes), last_whole_season(earlier, first_day), as_of
    )


def _stated_labels(rules: Rules, own: pd.DataFrame, teams: list[str], division: str | None) -> list[str]:
    """The labels in the `competition` column that the user or the rules name, or the only one that there is."""
    present = own["competition"].unique().tolist()
    if division is not None:
        check_choice("division", division, present)
        return [division]
    # Fixtures that state no competition do not make a second one.
    if own["competition"][own["played"] | (own["competition"] != "")].nunique() == 1:
        return present
    if rules.groups and not rules.known_as:  # the usual label of its teams' latest matches against each other
        return own["competition"][both_among(own, teams)].tail(len(teams) // 2).mode().tolist()
    return [label for label in present if is_known(rules, label)]


def _one_league(rules: Rules, own: pd.DataFrame, labels: list[str], named: list[str], given: list[str]) -> pd.DataFrame:
    """The matches of the league with these labels, or else of the only one, or else of the teams named or given.

    A column `later_stage` is added, which marks those after a split or in play-offs that have a label of their own.
    """
    found = label_leagues(own.drop(columns="stage", errors="ignore"))
    league = found["league"]
    if labels:
        ours = league[own["competition"].isin(labels)]
    elif league[league != ""].nunique() < 2:
        ours = league
    elif teams := named or given:
        votes = Counter(map(leagues_of_teams(own, found).get, teams))
        ours = pd.Series([name for name, count in votes.items() if count > len(teams) / 2])
    else:
        raise BayesDCError(
            f"The fit holds several competitions, and none is known as {rules.name}: "
            f"{listing(sorted(league.unique()), 20)}. Choose one with division= (--division), or give the fixtures."
        )
    if named:  # one label may cover the leagues of several countries
        ours = ours[ours.isin(league[either_among(own, named)])]
    return own.assign(later_stage=found["stage"] != "")[league.isin(ours)]


def _last_label(matches: pd.DataFrame) -> str:
    return next(filter(None, matches["competition"][::-1]), "")


def _pick_season(
    rules: Rules, matches: pd.DataFrame, as_of: pd.Timestamp, teams: list[str], start: pd.Timestamp | None
) -> tuple[pd.DataFrame, list[pd.DataFrame]]:
    """The matches of the season that is meant, and the seasons before it.

    That is the season of the user's rows, or else the one that begins at `start`, is in play or is next to begin.
    """
    given, date = matches["given"], matches["date"]
    tables = [stage.meetings or 0 for stage in rules.stages if isinstance(stage, TableRules)]
    meetings = None if rules.goes_on and len(tables) == 1 else sum(tables)

    def seasons_of(rows: pd.Series) -> list[pd.DataFrame]:
        return [season for _, season in matches[rows].groupby(number_seasons(matches[rows], meetings))]

    wanted = ~given
    if start:
        wanted &= date.between(start, pd.Timestamp(rules.end or pd.Timestamp.max))
        if teams:
            wanted &= both_among(matches, teams)
    seasons = seasons_of(wanted | (given & date.notna())) or [matches[:0]]
    # Later stages may be still to come for a while after the last known match.
    today = as_of - BREAK if rules.goes_on else as_of
    with_given = [at for at, season in enumerate(seasons) if season["given"].any()]
    still_open = [at for at, season in enumerate(seasons) if start or season["date"].max() >= today]
    at = with_given[-1] if with_given else still_open[0] if still_open else len(seasons) - 1
    season, earlier = seasons[at], seasons[:at]
    chosen = season[either_among(season, teams)] if teams else season
    if start:
        # The user may have cut the last of them short.
        earlier = [each for each in seasons_of(~given & (date < start)) if each["date"].max() <= start - BREAK]
    else:
        if teams:
            # Relegated clubs also played each other. Without those matches they would seem to have withdrawn.
            whole = season[both_among(season, teams_in(chosen))]
            is_over = not with_given and len(whole) > 0 and _is_over(rules, whole, earlier, as_of, teams)
        else:
            is_over = lists_next_season(matches[given & date.isna() & ~matches["played"]], season[season["played"]])
        if is_over:
            return matches[given], [*earlier, season]
    return matches[given | matches.index.isin(chosen.index)], earlier


def _is_over(
    rules: Rules, season: pd.DataFrame, earlier: list[pd.DataFrame], as_of: pd.Timestamp, teams: list[str]
) -> bool:
    """Whether this season is over, so that the named teams are those of the next."""
    assert rules.table
    season = season[~season["cancelled"]]
    first, last = season["date"].min(), season["date"].max()
    if (last - first).days > LONGEST_SEASON:
        return False  # several seasons, which are refused
    size, stopped = len(regulars(season)), last + BREAK < as_of
    before = last_whole_season(earlier, first)
    meetings = (before and before.meetings) or 2
    complete = season["played"].sum() >= _table_length(rules.table, size, meetings)
    counts = appearances(season)
    strangers = sorted(set(counts.index[counts > counts.median() - BEHIND]) - set(teams))  # the rest have withdrawn
    if strangers and not (complete or stopped):
        raise BayesDCError(
            f"The season that began on {first:%Y-%m-%d} also has {listing(strangers)}. "
            "Add them to teams, or set the first day of the season that you mean with start= (--start)."
        )
    return bool(strangers or (complete and (stopped or not rules.goes_on)))


def _table_length(table: TableRules, n_teams: int, usual_meetings: int = 0) -> int:
    """The number of matches in a table. `usual_meetings` serves if the rules do not say."""
    return n_teams * (table.matches_each or (table.meetings or usual_meetings) * (n_teams - 1)) // 2


def _with_format(season: Season, before: Format | None, as_of: pd.Timestamp) -> Season:
    """A league's season with its length inferred, and without the play-offs that its rules do not cover.

    `before` is the format of the season before. Any other stray result stays, to be refused later.
    """
    rules, groups, matches, division, notes = season
    assert rules.table
    teams, last_day, own = groups[""], matches["date"].max(), ~matches["given"]
    inside, long_ago = both_among(matches, teams), last_day + LONGEST_BREAK < as_of
    if not rules.table.schedules:
        meetings, note = infer_meetings(matches[inside], teams, before, division, long_ago)
        rules = rules.with_table(meetings=meetings) if meetings else rules.with_table(as_listed=True)
        notes = [note, *notes]
    assert rules.table
    size = _table_length(rules.table, len(teams))
    if long_ago and rules.table.meetings and len(matches) < size and own.all() and not rules.start:
        warn(
            f"The season in hand stops unfinished on {last_day:%Y-%m-%d}, and it is the rest of it that is played. "
            "For the next season, name its teams with teams=[...] (--team) and its first day with start= (--start)."
        )

    play_offs = ~inside & (inside.cumsum() >= size) & (size > 0)  # against guests from another division
    if rules.table.meetings and not (rules.goes_on or rules.knockout):
        if (count := (inside & own).sum()) > size + len(teams):
            raise DataError(
                f"The season in hand has {count} matches, and {rules.name} has {size} for {len(teams)} teams. "
                "Set its first day with start= (--start), or write rules with more meetings."
            )
        extra = (earlier_meetings(matches) >= rules.table.meetings) & (inside.sum() > size)
        are_usual = bool(before and before.met.max() > before.meetings)
        marked = matches["round"].str.contains(PLAY_OFF) | matches["later_stage"] | ~matches["played"]
        play_offs |= extra & (marked | (own & are_usual))
    if len(played := matches[play_offs & matches["played"]]):
        notes.append(f"Play-offs that these rules do not cover, left out: {describe(played.itertuples())}.")
    return Season(rules, groups, matches[~play_offs], division, notes)
