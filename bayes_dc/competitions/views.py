"""The tables in which a simulation and a timeline are shown."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import pandas as pd

from bayes_dc.data.columns import SIDES
from bayes_dc.display import Cell, CellTable, Columns, as_chance, banded, event_name, figures, match_cells

LEAST_SWING = 0.01  # in a chance, for a match to be listed as one that matters
MOST_OPEN = 48  # teams, beyond which a page folds the table of chances
LONGEST_GROUP = 10  # matches
CONTENDERS = 5  # teams in a table of chances over time


def _chance(probability: float, status: str = "open", event: str = "") -> Cell:
    """A chance, shaded by its size."""
    if pd.isna(probability):
        return Cell("")
    return Cell(as_chance(probability, status, event), shade=probability, tone="faint" if status == "out" else "")


def _banded_chance(row: Any) -> Cell:
    """The same for a row with `probability`, `lower`, `upper`, `status` and `event`, with its band in percent."""
    low, high = (f"{100 * end:.{0 if row.upper >= 0.05 else 1}f}" for end in (row.lower, row.upper))
    band = f"{low}-{high}" if row.status == "open" and low != high else ""
    return _chance(row.probability, row.status, row.event)._replace(detail=band)


def _points(standings: pd.DataFrame) -> Columns:
    return {
        "Played": figures(standings["played"], "g"),
        "Points": figures(standings["points"], "g"),
        "Final points": banded(standings, "expected_points", ".0f", prefix="points_"),
    }


def is_season(standings: pd.DataFrame) -> bool:
    """Whether a table is that of a whole season, whose final points are worth showing, and not of a few groups."""
    return "group" not in standings or standings["matches"].median() > LONGEST_GROUP


def from_the_title_down(events: Iterable[str], rounds: Sequence[str]) -> list[str]:
    """Some events with those that matter most first, where a narrow screen shows them."""
    listed = list(events)
    return [event for event in dict.fromkeys(["champion", *reversed(rounds), *listed]) if event in listed]


def _teams(table: pd.DataFrame) -> Columns:
    groups = figures(table["group"]) if "group" in table else repeat("")
    return {"Team": map(Cell, table["team"], (f"Group {name}" if len(name) == 1 else name for name in groups))}


def chances(table: pd.DataFrame, standings: pd.DataFrame | None, rounds: Sequence[str], ci_prob: float) -> CellTable:
    """A row for each team, from `Simulation.table` merged with `status`, and from its `standings` and `rounds`."""
    teams = table[["team"]].drop_duplicates()
    points: Columns = {}
    if standings is not None:
        teams = teams.merge(standings, how="left")
        if is_season(standings):
            points = _points(teams)
    events = from_the_title_down(table["event"], rounds)
    caption = (
        f"With each chance is its {ci_prob:.0%} band, in percent: how far it depends on ratings that are not known "
        "exactly. <0.1% is still possible; out and safe mean that results have ruled it out."
    )
    columns: list[Columns] = [
        {event_name(event): map(_banded_chance, table[table["event"] == event].itertuples())} for event in events
    ]
    return CellTable.of("Every team", caption, _teams(teams), points, *columns, prominent=len(teams) <= MOST_OPEN)


def standings(table: pd.DataFrame) -> CellTable:
    """From `Simulation.standings`."""
    final: Columns = {
        "Of matches": figures(table["matches"], ".3g"),
        "Final position": figures(table["expected_position"], ".1f"),
    }
    caption = "Points so far, and the expected final points, with the range of the total itself, and position."
    return CellTable.of("Standings", caption, _teams(table), _points(table), final)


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


def importance(table: pd.DataFrame) -> CellTable:
    """From `Simulation.importance`, without the swings that are too small to matter."""
    table = by_side(table[table["swing"] >= LEAST_SWING])
    matches = ("v " + table["opponent"] + " " + figures(table["date"], "%Y-%m-%d")).str.rstrip()
    columns: Columns = {
        "Team": map(Cell, table["team"], matches),
        "Event": map(event_name, table["event"]),
        "Today": map(_chance, table["probability"]),
        "Wins": map(_chance, table["Wins"], status_after(table, "Wins")),
        "Draws": map(_chance, table["Draws"]),
        "Loses": map(_chance, table["Loses"], status_after(table, "Loses"), table["event"]),
    }
    caption = (
        "These are conditional chances, taken from the runs with each result, so a win also says that the team is "
        "better than we thought. To win the match that decides a tie is to go through."
    )
    return CellTable.of("The largest swings", caption, columns)


def bracket(table: pd.DataFrame) -> CellTable:
    """From `Simulation.bracket`, which lists the likeliest teams first: the first three in each place."""
    chances = table["probability"].map(lambda chance: "" if chance == 1 else f" {as_chance(chance, decimals=0)}")
    by_place = table.assign(team=table["team"] + chances).groupby(["round", "tie", "side", "slot"], sort=False)
    places = by_place["team"].agg(lambda teams: ", ".join(teams[:3])).reset_index(name="likeliest")
    return CellTable.of("Bracket", "", {name: places[name] for name in ("round", "tie", "slot", "likeliest")})


def matches(table: pd.DataFrame) -> CellTable:
    """From `Simulation.matches`."""
    columns: Columns = {
        "Match": match_cells(table),
        "Result": map(result, table.itertuples()),
        "Stage": map(event_name, table["stage"]) if table["stage"].nunique() > 1 else [],
    }
    return CellTable.of("", "", columns)


def result(match: Any) -> Cell:
    """The score of a row of `Simulation.matches`, and how the tie was settled if that took longer."""
    winner = "" if pd.isna(match.winner) else match.winner
    details = []
    if pd.isna(match.home_goals):
        text = {"": "", "draw": "Draw"}.get(winner, f"{winner} win")
    else:
        text = f"{match.home_goals:.0f}-{match.away_goals:.0f}"
        if getattr(match, "after_extra_time", False) is True:
            details.append("after extra time")
        for name, when in {"goals_aet": "after extra time", "pens": "on penalties"}.items():
            home, away = (getattr(match, f"{side}_{name}", None) for side in SIDES)
            if pd.notna(home) and pd.notna(away):
                details.append(f"{home:.0f}-{away:.0f} {when}")
        if match.home_goals == match.away_goals and not details and winner not in ("", "draw"):
            details.append(f"{winner} won the tie")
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
    days = wide.index.to_frame()
    columns: Columns = {"As of": figures(days["as_of"], "%Y-%m-%d"), "Played": figures(days["played"])}
    return CellTable.of(event_name(event), "", columns, {team: map(_chance, wide[team]) for team in teams})
