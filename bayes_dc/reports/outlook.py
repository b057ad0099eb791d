"""A competition's forecast for a reader. A report and a site are both made of these sections."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.competitions import views
from bayes_dc.competitions.questions.simulation import Simulation
from bayes_dc.data.columns import MATCH, TEAMS
from bayes_dc.display import PAGE_ROWS, Cell, CellTable, Columns, View, event_name, match_names
from bayes_dc.errors import BayesDCWarning
from bayes_dc.fits.fit import Fit
from bayes_dc.maths.bands import CI_PROB
from bayes_dc.reports import newspaper as words
from bayes_dc.reports.charts import Chart, line_chart
from bayes_dc.reports.sections import Section

RESULTS = ["p_home", "p_draw", "p_away"]
WEEK, NEXT_DAYS = pd.Timedelta(days=7), pd.Timedelta(days=8)
MAIN_EVENTS = ("champion", "promoted", "relegated", "last")
ON_A_PHONE = 3  # events
MOST_THAT_MATTER, LEAST_SWING = 6, 0.03
MOST_RESULTS = 1000  # more than any real season has, and few enough for a light page
LEAST_CONTENDER = 0.05  # the chance that a team must once have had, for a line in a chart
LONGEST_SEASON_GROUP = 10  # matches; any more make a season, whose final points are worth showing


def match_chances(fit: Fit, simulation: Simulation) -> pd.DataFrame:
    """The matches to come, soonest first, each with its `RESULTS` after 90 minutes.

    `is_next` marks those in the next eight days, each team's next, and any that is overdue or has no date.
    """
    fixtures = simulation.fixtures()
    table = fixtures.reindex(columns=[*MATCH, "kick_off", "neutral", *RESULTS])
    if len(fixtures):
        with warnings.catch_warnings(action="ignore", category=BayesDCWarning):  # the simulation has warned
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


@dataclass(frozen=True)
class Outlook:
    """What a competition's pages show.

    Attributes
    ----------
    coming
        From `match_chances`.
    earlier
        `Simulation.table` on some earlier days, with their `as_of`, and perhaps their `status` and whether they were
        worked out `late`.
    links
        The address of each team's page, if it has one.
    """

    simulation: Simulation
    coming: pd.DataFrame
    earlier: pd.DataFrame | None = None
    links: Mapping[str, str] = field(default_factory=dict)
    ci_prob: float = CI_PROB

    # The tidy tables

    @cached_property
    def _today(self) -> pd.DataFrame:
        return self.simulation.table(self.ci_prob).merge(self.simulation.status())

    @cached_property
    def history(self) -> pd.DataFrame:
        """The chances on each day, up to the simulation's own."""
        columns = ["as_of", "team", "event", "status", "probability", "lower", "upper"]
        table = pd.concat([self.earlier, self._today.assign(as_of=self.simulation.as_of)], ignore_index=True)
        return table[columns].fillna({"status": "open"}).drop_duplicates(columns[:3], keep="last")

    @cached_property
    def last_week(self) -> pd.Timestamp:
        """The latest day of the history that is at least a week ago, or NaT."""
        days = self.history["as_of"]
        return days[days <= self.simulation.as_of - WEEK].max()

    @cached_property
    def chances(self) -> pd.DataFrame:
        """`Simulation.table`, with each chance's `status` and its `change` since last week."""
        before = self.history[self.history["as_of"] == self.last_week].set_index(["team", "event"])["probability"]
        then = self._today.join(before.rename("then"), on=["team", "event"])["then"]
        return self._today.assign(change=self._today["probability"] - then)

    @cached_property
    def table(self) -> pd.DataFrame | None:
        """`Simulation.league_table`, with the final points of `standings`."""
        if not self.simulation.has_table:
            return None
        final = self.simulation.standings(self.ci_prob)[
            ["team", "matches", "expected_points", "points_lower", "points_upper"]
        ]
        return self.simulation.league_table().merge(final)

    @cached_property
    def results(self) -> pd.DataFrame:
        """The matches that have been played, latest first."""
        played = self.simulation.matches().dropna(subset=["home_goals", "winner"], how="all")
        return played[::-1].sort_values("date", ascending=False, na_position="first", kind="stable")

    @cached_property
    def swings(self) -> pd.DataFrame:
        """For each team, the chance that its next match moves most, largest first."""
        if self.coming.empty:
            return pd.DataFrame(columns=["swing"])
        return views.by_side(views.most_at_stake(self.simulation.importance()))

    @cached_property
    def events(self) -> list[str]:
        """From the title down."""
        ordered = dict.fromkeys(["champion", *reversed(self.simulation.rounds), *self.simulation.events])
        events = [event for event in ordered if event in self.simulation.events]
        return sorted(events, key=lambda event: event in ("relegated", "last"))

    @cached_property
    def main_events(self) -> list[str]:
        """Those that matter most, or else the first."""
        return [event for event in MAIN_EVENTS if event in self.events] or self.events[:1]

    # The sections

    def sections(self, notes: Iterable[str] = ()) -> Iterator[Section]:
        """The chances, under these notes, and then whatever else there is to show."""
        yield Section("Chances", View("", list(notes), [self._chances()]))
        if self.table is not None and (self.table["played"].any() or self.table["deducted"].any()):
            groups = self.table.groupby("group") if "group" in self.table else [("", self.table)]
            explained = self.deductions()
            if any(stage.teams is not None for stage in self.simulation._league_stages[1:]):
                explained.append("The league has split, and a team stays in its own part whatever points it wins.")
            yield Section("Table", View("", explained, [self._table(*group) for group in groups]))
        if len(self.coming):
            yield Section("Coming matches", View("", tables=list(self._coming())))
        if len(swings := self.swings[self.swings["swing"] >= LEAST_SWING][:MOST_THAT_MATTER]):
            yield Section("Matches that matter", View("", tables=[self._swings(swings)]))
        if self.history["as_of"].nunique() > 1:
            charts = [self._race(event) for event in self.main_events]
            is_live = self.earlier is not None and "late" in self.earlier and not self.earlier["late"].any()
            notes = (
                []
                if is_live
                else ["Any day that was not published at the time is worked out from the results known then."]
            )
            yield Section(
                "Chances over time", View("", notes, list(map(self._race_in_figures, self.main_events))), charts=charts
            )
        if len(self.results):
            yield Section("Results", View("", tables=[self._results()]).head(MOST_RESULTS))

    def key(self) -> str:
        """How to read a table of chances."""
        text = (
            "The bar under a chance shows how far out it could be, as nobody knows exactly how good each team is. "
            "Under 1% is still possible: a team is out, safe or at 100% only once results have settled it."
        )
        if pd.notna(self.last_week):
            text += f" Arrows give the change since {words.long_date(self.last_week)}, in percentage points."
        return text

    def deductions(self, team: str | None = None) -> list[str]:
        """A sentence on each deduction, or on those of one team."""
        sentences = []
        for row in self.simulation._deductions.itertuples():
            if team in (None, row.team):
                what = f"{words.count(abs(row.points), 'point')} {'deducted' if row.points > 0 else 'given back'}"
                when = "" if pd.isna(row.date) else f" on {words.long_date(row.date)}"
                why = "" if pd.isna(row.reason) else f" ({str(row.reason).removesuffix('.')})"
                sentences.append(f"{row.team} had {what}{when}{why}.")
        return sentences

    def team(self, name: str, detail: str = "") -> Cell:
        """A team's name, which leads to its page."""
        return Cell(name, detail, link=self.links.get(name, ""))

    def banded_chance(self, row: Any) -> Cell:
        """A row of `chances`, with its band drawn and its change beside it."""
        cell, points = words.chance(row.probability, row.status, row.event), np.nan_to_num(100 * row.change)
        change = f"{'▲' if points > 0 else '▼'}{abs(points):.0f}" if abs(points) >= 1 else ""
        is_drawn = row.status == "open" and row.probability >= 0.01 and row.upper - row.lower >= 0.01
        return cell._replace(detail=change, band=(row.lower, row.upper) if is_drawn else None)

    def _chances(self) -> CellTable:
        teams = self.chances[["team"]].drop_duplicates()
        points: Columns = {}
        if self.table is not None and (
            "group" not in self.table or self.table["matches"].median() > LONGEST_SEASON_GROUP
        ):
            final = teams.merge(self.table, how="left")
            points["Points now"] = map(words.number, final["points"]) if final["played"].any() else []
            points["Final points"] = (
                [final_points(row) for row in final.itertuples()] if (final["played"] < final["matches"]).any() else []
            )
        by_event = self.chances.groupby("event")
        columns: list[Columns] = [
            {event_name(event): map(self.banded_chance, by_event.get_group(event).itertuples())}
            for event in self.events
        ]
        in_view = list(dict.fromkeys([*self.main_events, *self.events]))[:ON_A_PHONE]
        minor = ["Points now", *(event_name(event) for event in self.events if event not in in_view)]
        if len(in_view) > 2:
            minor.append("Final points")
        return for_readers(
            "", self.key(), "chances", {"Team": map(self.team, teams["team"])}, points, *columns, minor=minor
        )

    def _table(self, group: str, table: pd.DataFrame) -> CellTable:
        deducted = [f"{words.count(points, 'point')} deducted" if points else "" for points in table["deducted"]]
        teams = zip(table["team"], deducted, table["position"], strict=True)
        counts = {
            "Played": "played",
            "Won": "won",
            "Drawn": "drawn",
            "Lost": "lost",
            "For": "goals_for",
            "Against": "goals_against",
        }
        columns: Columns = {
            "Team": [self.team(team, detail)._replace(rank=str(position)) for team, detail, position in teams],
            **{heading: map(words.number, table[name]) for heading, name in counts.items()},
            "Goal diff.": [words.number(goals, "+z.0f") for goals in table["goal_difference"]],
            "Points": [words.number(points)._replace(tone="strong") for points in table["points"]],
            "Form": [Cell(form, tone="form", value=3 * form.count("W") + form.count("D")) for form in table["form"]],
        }
        title = f"Group {group}" if len(group) <= 2 and group else group
        caption = "" if group else "Form is the last five matches, with the latest on the right."
        is_over = bool(group) and (table["played"] == table["matches"]).all()  # and so folded, above the knockout ties
        return for_readers(title, caption, "table", columns, minor=list(counts)[1:])._replace(prominent=not is_over)

    def _coming(self) -> Iterator[CellTable]:
        table = self.coming[self.coming["is_next"]]
        is_dated = table["date"] >= self.simulation.as_of
        headings, caption = ("Home win", "Draw", "Away win"), "The home team is named first."
        if table["neutral"].any():
            headings, caption = ("First team", "Draw", "Second team"), "A team that is at home is named first."
        caption += " The chances are of the result after 90 minutes."
        parts = {
            "": table[is_dated],
            "Postponed, or the result is not yet in": table[table["date"] < self.simulation.as_of],
            "Still to play, on dates that are not yet known": table[table["date"].isna()][:PAGE_ROWS],
        }
        for title, rows in parts.items():
            details = rows["date"].map(words.match_day).astype("str") + np.where(
                rows["neutral"], ", neutral ground", ""
            )
            names = map(Cell, match_names(rows), details.str.removeprefix(", "))
            matches: Columns = {"Match": [cell._replace(value=at) for at, cell in enumerate(names)]}
            chances: Columns = {
                heading: map(words.chance, rows[name]) for heading, name in zip(headings, RESULTS, strict=True)
            }
            yield for_readers(title, caption, "coming", matches, chances)._replace(prominent=not title)

    def _swings(self, table: pd.DataFrame) -> CellTable:
        matches = "v " + table["opponent"] + (", " + table["date"].map(words.match_day)).str.removesuffix(", ")
        columns: Columns = {
            "Team": map(self.team, table["team"], matches),
            "At stake": map(event_name, table["event"]),
            "Now": map(words.chance, table["probability"]),
            "If they win": map(words.chance, table["Wins"], views.status_after(table, "Wins")),
            "If they draw": map(words.chance, table["Draws"]),
            "If they lose": map(words.chance, table["Loses"], views.status_after(table, "Loses"), table["event"]),
        }
        caption = (
            "A win counts twice: it brings the team closer, and it suggests that the team is better than we thought."
        )
        return for_readers("", caption, "matches-that-matter", columns, minor=["Now"])

    def _contenders(self, event: str) -> pd.DataFrame:
        """The history of the teams that are likeliest today, or once were."""
        table = self.history[(self.history["event"] == event) & self.history["team"].isin(self.simulation.teams)]
        table = table.sort_values("as_of", kind="stable")
        best = table.groupby("team")["probability"].transform("max")
        table = table[best >= min(LEAST_CONTENDER, best.max())]
        return pd.DataFrame({"team": views.contenders(table, views.CONTENDERS)}).merge(table)

    def _race(self, event: str) -> Chart:
        table = self._contenders(event).rename(columns={"team": "name"}).drop(columns=["lower", "upper"])
        return chances_chart(event_name(event), "", table)

    def _race_in_figures(self, event: str) -> CellTable:
        table = self._contenders(event)
        cells = pd.Series(words.chances(table), table.index, object)
        wide = table.assign(cell=cells).pivot(index="as_of", columns="team", values="cell")[::-1]
        days: Columns = {"Day": [Cell(words.long_date(day), value=day.toordinal()) for day in wide.index]}
        teams: Columns = {team: wide[team].fillna("") for team in table["team"].unique()}
        return for_readers(f"{event_name(event)}, in figures", "", "chances-over-time", days, teams)._replace(
            prominent=False
        )

    def _results(self) -> CellTable:
        table = self.results
        stages = table["stage"].replace("table", "league").map(event_name)
        stages = stages.mask(table["group"].str.len().between(1, 2), "Group " + table["group"])
        columns: Columns = {
            "Match": [
                Cell(name, words.match_day(day), value=-at)
                for at, (name, day) in enumerate(zip(match_names(table), table["date"], strict=True))
            ],
            "Result": map(score, table.itertuples()),
            "Stage": stages if table["stage"].nunique() > 1 else [],
        }
        return for_readers("Every result, latest first", "", "results", columns)._replace(prominent=False)


def score(match: Any) -> Cell:
    """A row of `Outlook.results`, with a dash between each pair of scores."""
    cell = views.result(match)
    text, detail = (re.sub(r"(?<=\d)-(?=\d)", "–", part) for part in (cell.text, cell.detail))
    return Cell(text, detail)


def final_points(row: Any) -> Cell:
    """A row of `Outlook.table`'s expected final points, with their range."""
    ends = [words.signed(end, "z.0f") for end in (row.points_lower, row.points_upper)]
    return words.number(row.expected_points, detail="" if ends[0] == ends[1] else " to ".join(ends))


def chances_chart(title: str, caption: str, table: pd.DataFrame) -> Chart:
    """A line for each `name` in some rows of `Outlook.history`."""
    texts = [cell.text for cell in words.chances(table)]
    table = table.assign(x=table["as_of"], value=table["probability"], text=texts)
    return line_chart(title, caption, table, words.short_date, words.percent)


def for_readers(title: str, caption: str, csv: str, *parts: Columns, minor: Iterable[str] = ()) -> CellTable:
    """A table that sorts, has the CSV of this name on a site, and drops its `minor` columns on a phone."""
    return CellTable.of(title, caption, *parts, prominent=True)._replace(csv=csv, minor=list(minor))
