"""Who was at home, in matches whose source has no `neutral` column.

They are home matches, unless they belong to a finals tournament or are the final of a cup.
"""

import re
from collections.abc import Collection, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DAYS_APART, TEAMS, turn
from bayes_dc.data.layouts.words import load
from bayes_dc.data.matches.names import clean_name
from bayes_dc.data.matches.namesakes import share_of_teams
from bayes_dc.data.matches.phrases import says
from bayes_dc.data.pairings import linked, number_names
from bayes_dc.data.tables.grids import Array
from bayes_dc.errors import BayesDCError, DataError, as_list, did_you_mean, listing, warn

type Hosts = str | Collection[str] | Mapping[int, str | Collection[str]] | None

ANY_YEAR = 0
AT_HOME = "home"  # in place of the hosts: each match is at its home side's ground
HOME, NEUTRAL, AWAY = 1, 0, -1  # where the side that is named first plays
WHOLE_TOURNAMENT = 24  # matches; a host is in any list as long as this
LONGEST_FINALS, BETWEEN_EDITIONS = np.timedelta64(45, "D"), np.timedelta64(120, "D")
# The `finals` whose hosts are known, and `other_names` for some hosts.
KNOWN = load(Path(__file__).with_name("finals.toml"))
_BY_COLUMN = "A match is neutral unless one of its teams is the {}, which is named first."
_HOSTED = "No venues are given for {}, so the matches are neutral, except those of the hosts ({}), who are named first."


def read_hosts(hosts: Hosts) -> dict[int, list[str]]:
    """The user's hosts, by year."""
    if hosts is None:
        return {}
    by_year = hosts if isinstance(hosts, Mapping) else {ANY_YEAR: hosts}
    try:
        return {int(year): [clean_name(name) for name in as_list(names)] for year, names in by_year.items()}
    except (TypeError, ValueError):
        raise BayesDCError(f'hosts must be teams, as in ["Brazil"] or {{2014: "Brazil"}}; got {hosts!r}.') from None


class Venues:
    """Settles the rows whose `neutral` is missing, by one kind of evidence after another."""

    def __init__(self, matches: pd.DataFrame, aliases: Mapping[str, str], notes: list[str]) -> None:
        """What is assumed will be added to `notes`."""
        self.matches, self.aliases, self.notes = matches, aliases, notes
        neutral = matches["neutral"].to_numpy()
        self.venue = np.where(neutral == 1, NEUTRAL, HOME)
        self.unsettled = np.isnan(neutral)
        self.days = matches["date"].to_numpy("datetime64[D]")

    def settle(self, hosts: Mapping[int, Collection[str]], must_know: bool) -> pd.DataFrame:
        """The table with `neutral` filled in, and each host named first.

        Finals whose hosts are unknown are refused or, without `must_know`, neutral.
        """
        if self.unsettled.any():
            self._infer(hosts, must_know)
        matches = self.matches.assign(neutral=self.venue == NEUTRAL)
        return turn(matches, self.venue == AWAY) if AWAY in self.venue else matches

    def unknown_host(self, hosts: Mapping[int, Collection[str]]) -> str:
        """A message on the first of these hosts that is no team in the table. Empty if there is none."""
        for year, teams in hosts.items():
            for host in teams:
                if host != AT_HOME and self._in_year(year).any() and not self._hosted_by([host]).any():
                    return (
                        f"No team is called {host!r}{did_you_mean(host, number_names(self.matches, TEAMS)[0])}. Name "
                        'the hosts as the table does, with hosts= (--host), or say hosts=[] (--host "") if none plays.'
                    )
        return ""

    def _infer(self, hosts: Mapping[int, Collection[str]], must_know: bool) -> None:
        """Try a column of hosts, the user's hosts, the known tournaments and cup finals, in that order."""
        matches = self.matches
        texts = [matches[name] for name, dtype in matches.dtypes.items() if dtype == "str" and name not in TEAMS]
        labels = matches.get("competition")
        if labels is None:  # a column under another header may name some finals
            naming_finals = (column for column in texts if _saying(column, "finals").any())
            labels = next(naming_finals, pd.Series(index=matches.index, dtype="str"))
        in_group = np.array(matches["group"].notna()) if "group" in matches else np.zeros(len(matches), bool)
        for column in texts:
            in_group |= _saying(column, "group")
        named = self.unsettled & _saying(labels, "finals")
        finals = named | self._unnamed_finals(labels, in_group)

        self._by_host_column(finals)
        for year, teams in sorted(hosts.items(), reverse=True):
            # The user's hosts must not make a league in the same file neutral.
            rows = finals if named.any() else labels.isin(labels[finals]).to_numpy() | ~finals.any()
            rows = rows & self._in_year(year)
            if AT_HOME in teams:
                self.unsettled = self.unsettled & ~rows
            self._place(rows, self._hosted_by(teams), _HOSTED.format(year or "the finals", listing([*teams]) or "none"))
        may_be_known = named | labels.isna().to_numpy()
        for tournament in KNOWN["finals"]:
            self._by_tournament(tournament, labels, may_be_known)

        if must_know and (unknown := self.unsettled & finals).any():
            raise DataError(
                f"{listing(sorted(set(labels[unknown].fillna('This'))), 3)} seems to be a finals tournament, but "
                f"nothing says who was at home in {unknown.sum():,} of its matches. Add a "
                'column headed neutral or host, or name the hosts: hosts=["Brazil"] (--host Brazil), or by year '
                'hosts={2014: "Brazil"} (--host 2014=Brazil). hosts=[] (--host "") makes every match neutral, and '
                'hosts="home" (--host home) puts each at its home side\'s ground.'
            )
        self._place(finals, NEUTRAL, "Finals whose hosts are not known are taken as neutral.")
        for name in filter(matches.__contains__, ["round", "stage"]):
            if (rows := _saying(matches[name], "final") & _saying(labels, "cup")).any():
                ties = matches[TEAMS][rows].apply(frozenset, axis=1).to_frame()
                ties = ties.assign(year=matches["date"].dt.year, cup=labels)
                rows[rows] = ~ties.duplicated(keep=False)  # a final of two legs is home and away
                self._place(rows, NEUTRAL, "A final of one match is taken as neutral.")
        sentence = "The group matches have no venues, and are taken as home matches. For finals, give hosts= (--host)."
        self._place(in_group, HOME, sentence)

    def _place(self, rows: Array, venue: Array | int, sentence: str) -> None:
        """Give a venue to those of these rows that have none yet, and say in the account what was assumed."""
        if (rows := rows & self.unsettled).any():
            self.venue = np.where(rows, venue, self.venue)
            self.unsettled = self.unsettled & ~rows
            self.notes.append(sentence)

    def _in_year(self, year: int) -> Array:
        return (self.matches["date"].dt.year.to_numpy() == year) | (year == ANY_YEAR)

    def _plays(self, teams: Collection[str]) -> Array:
        """Whether each side is one of these teams, of shape (2, matches)."""
        names = [name for team in teams for name in (team, *KNOWN["other_names"].get(team, ()))]
        names += [self.aliases.get(name, name) for name in names]
        return np.array([self.matches[side].isin(names) for side in TEAMS])

    def _hosted_by(self, teams: Collection[str]) -> Array:
        """Each match's venue if these teams are the hosts. It is neutral if both sides are, or neither."""
        return np.subtract(*self._plays(teams), dtype=int)

    def _by_host_column(self, finals: Array) -> None:
        """Settle matches by the country that they were played in."""
        for name in filter(self.matches.__contains__, ["host", "country"]):
            countries = self.matches[name]
            # Beside clubs, or under the header "country", the column may mean something else.
            rows = self.unsettled & ((share_of_teams(self.matches, name) > 0.5) | (finals & (name == "host")))
            for country in countries[rows].dropna().unique():
                venue = self._hosted_by([country, *re.split(r" ?[/,;&] ?| and ", country)])
                hosted = rows & (countries == country).to_numpy()
                self._place(hosted, venue, _BY_COLUMN.format(name))
                if (hosted & finals).sum() >= WHOLE_TOURNAMENT and not venue[hosted].any():
                    warn(f"No team is called {country!r}, so its matches are neutral. Spell the {name} as the team.")

    def _by_tournament(self, tournament: dict[str, Any], labels: pd.Series, candidates: Array) -> None:
        """Settle the matches of a tournament whose hosts are known, which its dates and its name or teams show.

        `candidates` are the rows that name some finals, or no competition at all.
        """
        margin = timedelta(DAYS_APART)
        first, last = np.array([tournament["start"] - margin, tournament["end"] + margin], "datetime64[D]")
        during = self.unsettled & candidates & (self.days >= first) & (self.days <= last)
        if not during.any():
            return
        unlabelled, takes_part = during & labels.isna().to_numpy(), self._plays(tournament["teams"])
        # Where three in four of the teams are its own, the rest are too, and only spelt otherwise.
        if takes_part[:, unlabelled].sum() < 1.5 * unlabelled.sum():
            unlabelled &= takes_part.all(axis=0)
        has_its_name = _saying(labels, tournament["phrase"]) & ~_saying(labels, "not_senior_men")
        rows = unlabelled | (during & has_its_name)
        hosts = tournament["hosts"]
        venue = self._hosted_by(hosts[:1])
        for co_host in hosts[1:]:
            # After its group, a co-host is known to be at home only on a ground where it was at home before.
            its_venue = self._hosted_by([co_host])
            plays = rows & (its_venue != NEUTRAL)
            hosted = plays & (self.days <= np.datetime64(tournament["groups_end"]))
            if (grounds := self.matches.get("ground")) is not None:
                hosted |= plays & grounds.isin(grounds[hosted].dropna()).to_numpy()
            venue[hosted] = its_venue[hosted]
        self._place(rows, venue, _HOSTED.format(tournament["name"], listing(hosts)))
        if rows.sum() >= WHOLE_TOURNAMENT and (message := self.unknown_host({ANY_YEAR: hosts})):
            warn(message)

    def _unnamed_finals(self, labels: pd.Series, in_group: Array) -> Array:
        """The rows of each brief edition of a competition that has groups, in which the teams meet once.

        Those may as well be the first half of groups that meet at home and away, so this is only ever a reason to ask.
        """
        # Each competition is moved to a time of its own, so that a gap in time also parts two competitions.
        days = self.days + labels.array.factorize()[0] * np.timedelta64(10**6, "D")
        rows = np.flatnonzero(self.unsettled & ~_saying(labels, "qualifying"))
        rows = rows[days[rows].argsort(kind="stable")]
        found = np.zeros(len(days), bool)
        for edition in np.split(rows, np.flatnonzero(np.diff(days[rows]) > BETWEEN_EDITIONS) + 1):
            if len(edition) and np.ptp(days[edition]) <= LONGEST_FINALS:
                found[edition] = _look_like_finals(self.matches.iloc[edition], bool(in_group[edition].any()))
        return found


def _saying(column: pd.Series, phrase: str) -> Array:
    """Which cells have the phrase of this name."""
    codes, distinct = column.array.factorize()
    return np.array([says(str(text), phrase) for text in [*distinct, ""]], bool)[codes]  # the last is for empty cells


def _look_like_finals(matches: pd.DataFrame, names_groups: bool) -> bool:
    """Whether a competition's matches, in order of date, are those of groups in which the teams meet once."""
    teams, sides = number_names(matches, TEAMS)
    # Three rounds leave groups of four apart, and link the teams of a league.
    home, away = sides[:, : 3 * len(teams) // 2]
    in_fours = 2 * len(home) == 3 * len(teams) > 12 and np.bincount(linked(home, away, len(teams))).max() == 4
    meet_once = len(set(map(frozenset, sides.T))) > 0.75 * len(matches)
    return meet_once and len(matches) >= len(teams) and (names_groups or in_fours)
