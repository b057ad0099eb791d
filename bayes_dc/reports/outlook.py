"""The figures of a competition's forecast, which `outlook.html.jinja` sets out for a report and for a site."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from bayes_dc.competitions import views
from bayes_dc.competitions.questions.simulation import Simulation
from bayes_dc.data.columns import MATCH, TEAMS
from bayes_dc.days import DAY, WEEK
from bayes_dc.display import PAGE_ROWS
from bayes_dc.errors import without_warnings
from bayes_dc.fits.fit import Fit
from bayes_dc.maths.bands import CI_PROB
from bayes_dc.reports import charts

RESULTS = ["p_home", "p_draw", "p_away"]
HISTORY = ["as_of", "team", "event", "status", "probability", "lower", "upper"]
NEXT_DAYS = 8 * DAY
MAIN_EVENTS = ("champion", "promoted", "relegated", "last")
MOST_THAT_MATTER, LEAST_SWING = 6, 0.03


def match_chances(fit: Fit, simulation: Simulation) -> pd.DataFrame:
    """The matches to come, soonest first, each with its `RESULTS` after 90 minutes.

    `is_next` marks those in the next eight days, each team's next, and any that is overdue or has no date.
    """
    fixtures = simulation.fixtures()
    table = fixtures.reindex(columns=[*MATCH, "kick_off", "neutral", *RESULTS])
    if len(fixtures):
        with without_warnings():  # the simulation has warned
            prices = fit.predict(fixtures, new_teams=simulation.teams).prices()
        table[RESULTS] = prices["probability"].to_numpy().reshape(-1, 3)
    # A simulation gives no date to a match whose day has passed, but a reader should be told when it was due.
    missed = fit._data.postponed
    due = missed[missed["date"] >= simulation.matches()["date"].min() - WEEK].groupby(TEAMS)["date"].max()
    was_due = table[TEAMS].join(due, on=TEAMS)["date"].where(~table.duplicated(MATCH))
    table = table.assign(date=table["date"].fillna(was_due)).sort_values("date", kind="stable", ignore_index=True)
    sides = table.loc[table["date"] >= fit.as_of, TEAMS].stack()
    is_first = table.index.isin(sides.drop_duplicates().index.get_level_values(0))
    return table.assign(is_next=is_first | ~(table["date"] >= fit.as_of + NEXT_DAYS))


class Outlook:
    """What a competition's pages show.

    Parameters
    ----------
    coming
        From `match_chances`.
    earlier
        `Simulation.table` on some earlier days, with their `as_of`, and perhaps their `status`.

    Attributes
    ----------
    history
        The chances on each day, up to the simulation's own.
    last_week
        The latest day of the history that is at least a week ago, or NaT.
    chances, chance_of
        `Simulation.table`, with each chance's `status` and its `change` since last week.
        And its rows, by team and event.
    events, main_events
        All of them, from the title down; and those that matter most.
    table, standing
        `Simulation.league_table` with the final points, or None; and its rows by team, with the matches `to_play`.
    is_season, has_split
        Whether the table is that of a whole season, and whether the league has split.
    results
        The matches that have been played, latest first.
    swings
        For each team, the chance that its next match moves most, largest first.
    """

    def __init__(
        self, simulation: Simulation, coming: pd.DataFrame, earlier: pd.DataFrame | None, ci_prob: float = CI_PROB
    ) -> None:
        self.simulation, self.coming = simulation, coming
        self.deductions = list(simulation._deductions.itertuples())

        today = simulation.table(ci_prob).merge(simulation.status())
        history = pd.concat([earlier, today.assign(as_of=simulation.as_of)], ignore_index=True)[HISTORY]
        self.history = history = history.fillna({"status": "open"}).drop_duplicates(HISTORY[:3], keep="last")
        self.last_week = history["as_of"][history["as_of"] <= simulation.as_of - WEEK].max()
        then = today[["team", "event"]].merge(history[history["as_of"] == self.last_week], how="left")
        self.chances = today.assign(change=today["probability"] - then["probability"])
        self.chance_of = {(row.team, row.event): row for row in self.chances.itertuples()}

        events = views.from_the_title_down(simulation.events, simulation.rounds)
        self.events = sorted(events, key=lambda event: event in ("relegated", "last"))
        self.main_events = [event for event in MAIN_EVENTS if event in events] or self.events[:1]

        self.table, self.standing, self.is_season, self.has_split = None, {}, False, False
        if simulation.has_table:
            final = simulation.standings(ci_prob)[
                ["team", "matches", "expected_points", "points_lower", "points_upper"]
            ]
            self.table = table = simulation.league_table().merge(final)
            rows = table.assign(to_play=table["matches"] - table["played"]).itertuples()
            self.standing = {row.team: row for row in rows}
            self.is_season = views.is_season(table)
            self.has_split = any(stage.teams is not None for stage in simulation._league_stages[1:])

        played = simulation.matches().dropna(subset=["home_goals", "winner"], how="all")
        self.results = played[::-1].sort_values("date", ascending=False, na_position="first", kind="stable")
        self.swings = views.most_at_stake(simulation.importance()).drop(columns="kind") if len(coming) else None

    def next_matches(self) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """The next matches whose day is to come, those whose day has passed, and those that have no date."""
        table, today = self.coming[self.coming["is_next"]], self.simulation.as_of
        return table[table["date"] >= today], table[table["date"] < today], table[table["date"].isna()][:PAGE_ROWS]

    def largest_swings(self) -> list[Any]:
        """The few `swings` that matter, as in `views.by_side`."""
        if self.swings is None:
            return []
        table = views.by_side(self.swings[self.swings["swing"] >= LEAST_SWING][:MOST_THAT_MATTER])
        return list(table.itertuples())

    def races(self) -> Iterator[tuple[str, pd.DataFrame, charts.Chart]]:
        """Each main event, the history of the teams that are or once were likeliest, and its chart."""
        for event in self.main_events:
            table = self.history[(self.history["event"] == event) & self.history["team"].isin(self.simulation.teams)]
            table = pd.DataFrame({"team": views.contenders(table, views.CONTENDERS)}).merge(table)
            if table["as_of"].nunique() > 1:
                yield event, table, charts.chances(table.itertuples())

    @staticmethod
    def score(match: Any) -> list[str]:
        """The score of a row of `results`, and how the tie was settled, with a dash between each pair of numbers."""
        cell = views.result(match)
        return [re.sub(r"(?<=\d)-(?=\d)", "–", part) for part in (cell.text, cell.detail)]
