"""The tables in which a simulation and a timeline are shown."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from bayes_dc.display import Cell, CellTable, Columns, as_chance, banded, event_name, figures, plain_table

CONTENDERS = 5  # teams in a table of chances over time


def _banded_chance(row: Any) -> Cell:
    """A chance, shaded by its size, from a row with `probability`, `lower`, `upper`, `status` and `event`."""
    low, high = (f"{100 * end:.{0 if row.upper >= 0.05 else 1}f}" for end in (row.lower, row.upper))
    band = f"{low}-{high}" if row.status == "open" and low != high else ""
    return Cell(as_chance(row.probability, row.status, row.event), band, row.probability)


def chances(table: pd.DataFrame, standings: pd.DataFrame | None, rounds: Sequence[str], ci_prob: float) -> CellTable:
    """A row for each team, from `Simulation.table` merged with `status`, and from its `standings` and `rounds`."""
    teams = table[["team"]].drop_duplicates()
    first: Columns = {"Team": teams["team"]}
    if standings is not None:
        teams = teams.merge(standings, how="left")
        if "group" in teams:
            first["Group"] = figures(teams["group"])
        first["Played"] = figures(teams["played"], "g")
        first["Points"] = figures(teams["points"], "g")
        first["Final points"] = banded(teams, "expected_points", ".0f", prefix="points_")
    # From the title down, so that a narrow screen shows the events that matter most.
    events = dict.fromkeys(["champion", *reversed(rounds), *table["event"]])
    caption = (
        f"With each chance is its {ci_prob:.0%} band, in percent: how far it depends on ratings that are not known "
        "exactly. <0.1% is still possible; out and safe mean that results have ruled it out."
    )
    columns: list[Columns] = [
        {event_name(event): map(_banded_chance, table[table["event"] == event].itertuples())} for event in events
    ]
    return CellTable.of("Every team", caption, first, *columns)


def answers(table: pd.DataFrame) -> CellTable:
    """From one or more of `Simulation.chance`."""
    table = table.assign(status="open", event="").fillna({"given": ""})
    kinds = table["kind"].mask(table["given"] != "", table["kind"] + ", given " + table["given"])
    columns: Columns = {
        "Question": map(Cell, table["question"], kinds),
        "Chance": map(_banded_chance, table.itertuples()),
        "Runs": figures(table["runs"], ","),
    }
    caption = (
        "A joint chance is that of all its parts. A conditional one keeps only the runs in which the condition holds, "
        "so it also learns about the teams, as a what-if does not."
    )
    return CellTable.of("Questions", caption, columns)


def by_side(importance: pd.DataFrame) -> pd.DataFrame:
    """`Simulation.importance` as each row's own team sees it: with its `opponent`, and its chance by its result."""
    at_home = importance["team"] == importance["home_team"]
    return importance.assign(
        opponent=importance["away_team"].where(at_home, importance["home_team"]),
        Wins=importance["if_home_win"].where(at_home, importance["if_away_win"]),
        Draws=importance["if_draw"],
        Loses=importance["if_away_win"].where(at_home, importance["if_home_win"]),
    )


def status_after(table: pd.DataFrame, result: str) -> pd.Series:
    """For rows of `by_side`, the status once the team "Wins" or "Loses". Only a knockout tie is known to settle it."""
    return table[result].where(table["Draws"].isna()).map({0: "out", 1: "certain"}).fillna("open")


def most_at_stake(importance: pd.DataFrame) -> pd.DataFrame:
    """The row of `Simulation.importance` with each side's largest swing.

    A knockout tie plainly decides who reaches the next round, so there it is the swing in the title that tells.
    """
    title = importance["if_draw"].isna() & (importance["event"] == "champion") & (importance["swing"] > 0)
    rows = pd.concat([importance[title], importance]).drop_duplicates("team")
    return rows.sort_values("swing", ascending=False, kind="stable", ignore_index=True)


def result(match: Any) -> Cell:
    """The score of a row of `Simulation.matches`, and who won if extra time or a shoot-out decided it."""
    details = []
    if pd.isna(match.home_goals):
        text = f"{match.winner} win" if match.winner in (match.home_team, match.away_team) else "Draw"
    else:
        text = f"{match.home_goals:.0f}-{match.away_goals:.0f}"
        if match.home_goals == match.away_goals and match.winner in (match.home_team, match.away_team):
            details.append(f"{match.winner} won the tie")
    if match.supposed:
        details.append("given")
    return Cell(text, ", ".join(details))


def contenders(history: pd.DataFrame, top: int) -> list[str]:
    """The teams whose chance was ever highest, in today's order, from one event's rows of `Timeline.table`."""
    by_team = history.groupby("team")["probability"].agg(["max", "last"])
    # Whoever leads today is shown, though others may once have been likelier.
    chosen = (by_team["max"] + by_team["last"]).nlargest(top).index
    return list(by_team.loc[chosen].sort_values(["last", "max"], ascending=False).index)


def over_time(table: pd.DataFrame, event: str, teams: Sequence[str]) -> CellTable:
    """Some teams' chance of an event on each day, from `Timeline.table`. The latest day comes first."""
    wide = table[table["event"] == event].pivot(index=["as_of", "played"], columns="team", values="probability")[::-1]
    return plain_table(wide[list(teams)].map(as_chance).reset_index(), event_name(event))
