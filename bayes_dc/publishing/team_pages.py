"""The sections of each team's page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from bayes_dc.display import Cell, CellTable, Columns, View, event_name
from bayes_dc.publishing.scoring import turned
from bayes_dc.reports import newspaper as words
from bayes_dc.reports.charts import bar_chart, line_chart
from bayes_dc.reports.outlook import RESULTS, Outlook, chances_chart, final_points, for_readers, score
from bayes_dc.reports.sections import Section

OUTCOMES = {"Win": 1, "Draw": 0, "Loss": -1}
LEAST_DOUBT = 0.01  # in the variance of an event, for a chart of its chance
SHADING = "The shading shows how far out the figure could be."
MOST_COMING = 8  # matches, beyond which the rest are folded away


def _by_team(matches: pd.DataFrame) -> pd.DataFrame:
    """Each match twice, in the same order, with either team in the home side's columns and its own `venue`."""
    sides = pd.concat([matches.assign(venue="at home"), turned(matches).assign(venue="away")]).sort_index(kind="stable")
    return sides.assign(venue=sides["venue"].mask(sides["neutral"].astype(bool), "on neutral ground"))


@dataclass(frozen=True)
class TeamPages:
    """The tables of a competition's folder, from which each team takes its own rows."""

    outlook: Outlook
    results: pd.DataFrame  # with the `RESULTS` that each was given, and whether that was `live`
    ratings: pd.DataFrame
    positions: pd.DataFrame | None

    @cached_property
    def _sides(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return _by_team(self.outlook.coming), _by_team(self.results)

    def standing(self, team: str) -> list[str]:
        """Where a team stands, in a sentence or two."""
        table, lines = self.outlook.table, []
        for row in [] if table is None else table[table["team"] == team].itertuples():
            group = f" in group {row.group}" if "group" in row._fields and len(row.group) <= 2 else ""
            if row.played:
                points = f"{words.signed(row.points, 'z.0f')} point{'s' * (row.points != 1)}"
                lines.append(
                    f"{words.ordinal(row.position)}{group}, with {points} from {words.count(row.played, 'match')}."
                )
            if row.played < row.matches and (final := final_points(row)).detail:
                lines.append(f"We expect them to finish on about {final.text} points, in a range of {final.detail}.")
        return [" ".join([*lines, *self.outlook.deductions(team)])]

    def sections(self, team: str) -> Iterator[Section]:
        """Its chances, final position, rating, coming matches and played ones, as far as it has any."""
        yield from self._chances(team)
        if (
            self.positions is not None
            and (own := self.positions[self.positions["team"] == team])["probability"].max() < 1
        ):
            yield self._positions(own)
        if len(own := self.ratings[self.ratings["team"] == team]):
            yield self._rating(own)
        coming, played = (sides[sides["home_team"] == team] for sides in self._sides)
        if len(coming):
            caption = "The chances are of the result after 90 minutes."
            soon = MOST_COMING if coming["date"].notna().any() else len(coming)  # without dates, none is later
            tables = [
                for_readers("", caption, "coming", self._matches(coming[:soon])),
                _folded("Later matches", "coming", self._matches(coming[soon:])),
            ]
            yield Section("Coming matches", View("", tables=tables))
        if len(played):
            yield Section("Matches played", View("", tables=[self._played(played)]))

    def _chances(self, team: str) -> Iterator[Section]:
        outlook = self.outlook
        rows = {row.event: row for row in outlook.chances[outlook.chances["team"] == team].itertuples()}
        columns: Columns = {
            "Outcome": map(event_name, outlook.events),
            "Chance": [outlook.banded_chance(rows[event]) for event in outlook.events],
        }
        yield Section("Chances", View("", tables=[for_readers("", outlook.key(), "chances", columns)]))

        history = outlook.history[(outlook.history["team"] == team) & outlook.history["event"].isin(outlook.events)]
        doubt = (history["probability"] * (1 - history["probability"])).groupby(history["event"]).mean()
        # One chart, of the event that has been most in doubt.
        if len(own := history[history["event"] == doubt.idxmax()]) > 1 and doubt.max() > LEAST_DOUBT:
            chart = chances_chart(event_name(doubt.idxmax()), SHADING, own.assign(name=team))
            figures: Columns = {"Day": _days(own["as_of"][::-1]), "Chance": words.chances(own[::-1])}
            yield Section(
                "Over time", View("", tables=[_folded("In figures", "chances-over-time", figures)]), charts=[chart]
            )

    def _positions(self, own: pd.DataFrame) -> Section:
        places = list(map(words.ordinal, own["position"]))
        # A place that no run gave may be out of reach, which "<1%" would deny.
        cells = [words.chance(share) if share else Cell("–", tone="faint", value=0) for share in own["probability"]]
        title = "The chance of each place in the group" if "group" in own else "The chance of each place"
        chart = bar_chart(title, "", own["probability"].set_axis(places), [cell.text for cell in cells], words.percent)
        columns: Columns = {"Place": [Cell(place, value=at) for at, place in enumerate(places)], "Chance": cells}
        table = _folded("In figures", "positions", columns)._replace(caption="A dash is a place that never came up.")
        return Section("Final position", View("", tables=[table]), charts=[chart])

    def _rating(self, own: pd.DataFrame) -> Section:
        texts = [words.signed(rating, "+z.1f") for rating in own["rating"]]
        goals = abs(latest := own["rating"].iloc[-1])
        verdict = (
            f"{goals:.1f} goals a match {'better' if latest > 0 else 'worse'} than" if goals >= 0.05 else "level with"
        )
        note = f"We rate them {verdict} the average team in this competition."
        charts = []
        if len(own) > 1:
            table = own.assign(x=own["as_of"], name="Rating", value=own["rating"], text=texts)
            title, y_label = "Goals a match, against the average team", partial(words.signed, style="+zg")
            charts.append(line_chart(title, SHADING, table, words.long_date, y_label, "{:%b %Y}".format))
        columns: Columns = {
            "Day": _days(own["as_of"][::-1]),
            "Rating": [words.number(rating, "+z.2f") for rating in own["rating"][::-1]],
        }
        return Section("Rating", View("", [note], [_folded("In figures", "ratings", columns)]), charts=charts)

    def _matches(self, sides: pd.DataFrame, results: Sequence[Cell] = ()) -> Columns:
        """A team's matches and its chances. With `results`, whose value is 1, 0 or -1, what happened is marked."""
        opponents = []
        for at, row in enumerate(sides.itertuples()):
            day = words.match_day(row.date) or "Date not yet known"
            if row.date < self.outlook.simulation.as_of and not results:
                day = f"Was due on {words.short_date(row.date)}"
            opponents.append(self.outlook.team(row.away_team, f"{day}, {row.venue}")._replace(value=at))
        columns: Columns = {"Opponent": opponents, "Result": results}
        for (heading, outcome), name in zip(OUTCOMES.items(), RESULTS, strict=True):
            cells = list(map(words.chance, sides[name]))
            for at, result in enumerate(results):
                if result.value == outcome and cells[at].text:
                    cells[at] = cells[at]._replace(tone="happened")
            columns[heading] = cells
        return columns

    def _played(self, sides: pd.DataFrame) -> CellTable:
        leads = np.sign((sides["home_goals"] - sides["away_goals"]).to_numpy(float, na_value=0)).astype(int)
        is_later = sides["live"].eq(False)
        scores = [
            cell._replace(text=f"{('Drew', 'Won', 'Lost')[lead]} {cell.text}{' †' if later else ''}", value=lead)
            for cell, lead, later in zip(map(score, sides.itertuples()), leads, is_later, strict=True)
        ]
        caption = "These are the chances that we gave beforehand, with a box around what happened."
        if is_later.any():
            caption += " † marks a forecast that was worked out afterwards, from the results known at the time."
        return for_readers("", caption, "results", self._matches(sides, scores))


def _days(days: pd.Series) -> list[Cell]:
    return [Cell(words.long_date(day), value=day.toordinal()) for day in days]


def _folded(title: str, csv: str, columns: Columns) -> CellTable:
    return for_readers(title, "", csv, columns)._replace(prominent=False)
