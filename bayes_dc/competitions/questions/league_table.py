"""The table as it stands, as a newspaper prints it."""

import numpy as np
import pandas as pd

from bayes_dc.competitions.play.table import TableStage
from bayes_dc.data.columns import other_side

FORM = 5  # matches


def league_table(stages: list[TableStage], standings: pd.DataFrame, matches: pd.DataFrame) -> pd.DataFrame:
    """See `Simulation.league_table`. `stages` are the first table and any splits that follow it."""
    teams = stages[0].slots.teams
    position, deducted = np.zeros((2, len(teams)), int)
    for stage in stages:
        if stage.teams is not None:
            position[stage.teams] = stage.positions()
            deducted += stage.deducted

    played = matches[matches["stage"].isin([stage.name for stage in stages])].dropna(subset="home_goals")
    sides = pd.concat([played, played.rename(columns=other_side)]).sort_values("date", kind="stable")
    scored = sides["home_goals"].to_numpy(int)
    conceded = sides["away_goals"].to_numpy(int)
    lead = scored - conceded
    totals = {"won": lead > 0, "drawn": lead == 0, "lost": lead < 0}
    totals |= {"goals_for": scored, "goals_against": conceded, "goal_difference": lead}
    letters = pd.Series(np.take(["D", "W", "L"], np.sign(lead)), sides["home_team"])
    record = pd.DataFrame(totals, letters.index).groupby(level=0).sum().reindex(teams, fill_value=0)
    form = letters.groupby(level=0).sum().str[-FORM:].reindex(teams, fill_value="")

    table = standings.join(record.assign(deducted=deducted, position=position, form=form), on="team")
    table = table.filter(["group", "position", "team", "played", *totals, "deducted", "points", "form"])
    return table.sort_values([*table.filter(["group", "position", "team"])], ignore_index=True)
