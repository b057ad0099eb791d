"""The matches that a fit holds: the results that it used, those left over, and the fixtures still to play."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DAYS_APART, MATCH, TEAMS, marked
from bayes_dc.days import to_date
from bayes_dc.display import match_names
from bayes_dc.errors import count, listing, warn
from bayes_dc.fits.hindsight import without_later_motivation
from bayes_dc.maths.scores import Bools, Floats
from bayes_dc.model.design import Design
from bayes_dc.model.evidence import Evidence
from bayes_dc.model.history import History
from bayes_dc.model.training import TrainingData

COMPETITION = ["competition", "league", "season", "stage", "round", "home_country", "away_country"]
KNOWN_BEFORE_KICK_OFF = [*MATCH, "neutral", "kick_off", "cancelled", *COMPETITION]


def _is_settled(matches: pd.DataFrame) -> pd.Series:
    return matches["home_goals"].notna() | marked(matches, "cancelled")


def covariate_columns(covariates: Iterable[str]) -> list[str]:
    """The columns that may hold these match covariates: one for the match, or one for each side."""
    return [f"{side}{name}" for name in covariates for side in ("", "home_", "away_")]


def without_scores(matches: pd.DataFrame, covariates: Iterable[str]) -> pd.DataFrame:
    """Matches as fixtures: only the columns known before kick-off, and these covariates, can reach a forecast."""
    return matches.filter(dict.fromkeys(KNOWN_BEFORE_KICK_OFF + covariate_columns(covariates)))


@dataclass(frozen=True, eq=False)
class FittedData:
    """A fit's data. Its tables are made when first wanted, since making them takes as long as a small fit.

    Attributes
    ----------
    table, history
        Every row that was given, and the fitted results as arrays, whose `row` is a position in `table`.
    schedule
        The table whose rows from `as_of` on are the fixtures.
    weights, evidence
        By fitted result: its weight after decay, and what it added to the likelihood.
    weights_known
        False where imported draws came without their weights, and each result stands at 1.
    follows_today
        Whether the fit is of all the results so far, so that a fixture's day can pass it by.
    """

    table: pd.DataFrame
    history: History
    schedule: pd.DataFrame
    as_of: pd.Timestamp
    weights: Floats
    evidence: Evidence
    match_covariates: tuple[str, ...]
    team_covariates: pd.DataFrame | None = None
    weights_known: bool = True
    follows_today: bool = False

    @classmethod
    def of(cls, design: Design, data: TrainingData, as_of: int, *columns: str) -> Self:
        """What a fit of this design holds. `columns` are those that its structure reads."""
        table, covariates = data.table, (*design.model.match_covariates, *columns)
        return cls(
            table, design.history, table, to_date(as_of), design.weights, design.evidence, covariates, data.covariates
        )

    @cached_property
    def matches(self) -> pd.DataFrame:
        return self.table.take(self.history.row).reset_index(drop=True)

    @cached_property
    def fixtures(self) -> pd.DataFrame:
        to_come = ~(self.schedule["date"] < self.as_of)  # an undated fixture too
        fixtures = without_scores(self.schedule[to_come], self.match_covariates).reset_index(drop=True)
        return without_later_motivation(fixtures, self.schedule, self.as_of)

    @cached_property
    def left_over(self) -> pd.DataFrame:
        """The rows from before `as_of` that were not fitted, with or without a score."""
        rows = np.array(self.table["date"] < self.as_of)
        rows[self.history.row] = False
        return self.table[rows]

    @cached_property
    def unrated(self) -> pd.DataFrame:
        return self.left_over[_is_settled(self.left_over)].reset_index(drop=True)

    @cached_property
    def postponed(self) -> pd.DataFrame:
        """The fixtures from before `as_of` that have no score, and were not cancelled."""
        return self.left_over[~_is_settled(self.left_over)]

    @property
    def last_result(self) -> pd.Timestamp:
        return self.table["date"].iloc[self.history.row[-1]]

    def whole_table(self) -> pd.DataFrame:
        """All that is known on `as_of`, as one table, from which an earlier day can be fitted."""
        parts = [part for part in (self.unrated, self.matches, self.fixtures) if len(part)]
        return pd.concat(parts, ignore_index=True).sort_values("date", kind="stable", ignore_index=True)

    def has_seen(self, fixtures: pd.DataFrame) -> Bools:
        """Which fixtures are dated before `as_of`, or are a fitted result under another time zone's date."""
        seen, slack = np.array(fixtures["date"] < self.as_of), pd.Timedelta(days=DAYS_APART)
        if (close := np.flatnonzero(~seen & (fixtures["date"] < self.as_of + slack))).size:
            latest = self.matches.loc[self.matches["date"] >= self.as_of - slack, TEAMS]
            played = set(map(frozenset, latest.to_numpy()))
            seen[close] = [frozenset(pair) in played for pair in fixtures[TEAMS].to_numpy()[close]]
        return seen

    def age(self) -> list[str]:
        """Sentences on how late the last result is, and on any fixtures since then that have no score."""
        days_ago = (pd.Timestamp.today() - self.last_result).days
        when = {0: "today", 1: "yesterday"}.get(days_ago, f"{days_ago:,} days ago")
        if not self.follows_today:
            when += f", and {(self.as_of - self.last_result).days:,} before the day of this fit"
        return [f"The last result is from {self.last_result:%Y-%m-%d}, {when}.", *self.overdue()]

    def overdue(self) -> list[str]:
        """A sentence on the fixtures since the last result whose day has passed, if there are any."""
        missed = (self.postponed["date"] > self.last_result).sum()
        if self.follows_today:
            passed = self.fixtures["date"] < pd.Timestamp.today().normalize()
            missed += (passed & ~marked(self.fixtures, "cancelled")).sum()
        if not missed:
            return []
        return [
            f"{count(missed, 'fixture')} {'has' if missed == 1 else 'have'} no score since "
            f"{self.last_result:%Y-%m-%d}, so the results look out of date. Bring them up to date, and fit again."
        ]

    def warn_of_missing_scores(self) -> None:
        """Warn of fixtures whose day has passed without a score."""
        if not self.table["home_goals"].hasnans:
            return
        if missed := len(self.postponed):
            names = listing(match_names(self.postponed).tolist(), 3)
            what = "has no score, and is" if missed == 1 else "have no score, and are"
            warn(f"{count(missed, 'match')} before {self.as_of:%Y-%m-%d} {what} left out: {names}.")
        for sentence in self.overdue():
            warn(sentence)
