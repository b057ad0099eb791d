"""The table as it stands, as a newspaper prints it."""

import numpy as np
import pandas as pd

from bayes_dc.competitions.play.table import TableStage
from bayes_dc.data.columns import turn

FORM = 5  # matches


def league_table(
    stages: list[TableStage], teams: list[str], standings: pd.DataFrame, matches: pd.DataFrame
) -> pd.DataFrame:
    """See `Simulation.league_table`. `stages` are the first table and any splits that follow it."""
    position, deducted = np.zeros((2, len(teams)), int)
    for stage in stages:
        if stage.teams is not None:
            position[stage.teams] = stage.positions()
            deducted += stage.deducted

    played = matches[matches["stage"].isin([stage.name for stage in stages]) & matches["home_goals"].notna()]
    sides = pd.concat([played, turn(played, np.ones(len(played), bool))]).sort_values("date", kind="stable")
    scored, conceded = (sides[name].astype(int) for name in ("home_goals", "away_goals"))
    totals = {"won": scored > conceded, "drawn": scored == conceded, "lost": scored < conceded}
    totals |= {"goals_for": scored, "goals_against": conceded, "goal_difference": scored - conceded}
    record = pd.DataFrame(totals).groupby(sides["home_team"].to_numpy()).sum().reindex(teams, fill_value=0)
    letters = np.sign(scored - conceded).map({1: "W", 0: "D", -1: "L"})
    form = letters.groupby(sides["home_team"].to_numpy()).agg(lambda results: "".join(results.iloc[-FORM:]))
    record = record.assign(deducted=deducted, position=position, form=form.reindex(teams, fill_value="").astype("str"))

    table = standings.filter(["team", "group", "played", "points"]).join(record, on="team")
    table = table.filter(["group", "position", "team", "played", *totals, "deducted", "points", "form"])
    return table.sort_values([*table.filter(["group", "position", "team"])], ignore_index=True)
