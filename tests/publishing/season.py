"""An invented autumn of three leagues and a cup, whose files grow week by week."""

import json
from functools import cache

import pandas as pd

import bayes_dc as dc

FRIDAYS = pd.date_range("2025-08-15", periods=8, freq="7D")
AWKWARD = "<b>&../x"
PROMOTED, DOCKED = "Newbiggin", "Corvane B"
POSTPONED, REPLAYED = pd.Timestamp("2025-08-30"), pd.Timestamp("2025-09-17")
COLUMNS = ["date", "home_team", "away_team", "home_goals", "away_goals"]
SETTINGS = f"""
title = "The <i>Vale</i> forecasts"
runs = 1000

[[competition]]
name = "league"
title = "Open League"
results = ["openfootball/*/xx.1", "openfootball/*/xx.2"]
seasons = 3

[[competition]]
name = "league"
title = "Docked League"
results = "docked.csv"
credit = "Invented results."
events = {{ relegated = "-2..-1" }}
deductions = [
    {{ team = "{DOCKED}", points = 9, date = 2025-09-05, reason = "for an ineligible player" }},
    {{ team = "{DOCKED}", points = 2, date = 2024-10-01 }},
]

[[competition]]
name = "league"
title = "Wet League"
results = ["wet*.csv"]
adjustments = [{{ team = "Aldervik C", attack = -0.2, date = 2025-09-26, until = 2025-10-10, reason = "an injury" }}]

[[competition]]
name = "cup.toml"
results = ["last_season.csv", "ties.csv"]
"""
CUP = """
name = "Wet Cup"
known_as = ["Cup"]
unconfirmed = "the day of the final"
start = 2025-08-20
end = 2025-11-01
teams = ["Aldervik C", "Brackwater C", "Corvane C", "Dunmarrow C"]

[[knockout]]
name = "semi_final"
ties.a = ["Aldervik C", "Brackwater C"]
ties.b = ["Corvane C", "Dunmarrow C"]

[[knockout]]
name = "final"
ties.f = ["Wa", "Wb"]

[events]
champion = ["Wf"]
"""
TIES = pd.DataFrame(
    [
        ("2025-08-27", "Aldervik C", "Brackwater C", 2, 0),
        ("2025-09-10", "Corvane C", "Dunmarrow C", 0, 1),
        ("2025-10-15", "Aldervik C", "Dunmarrow C", 1, 0),
    ],
    columns=COLUMNS,
).astype({"date": "datetime64[us]"})


@cache
def league(letter, seed):
    invented = dc.example_league(teams=6, seasons=2, seed=seed)
    names = {team: f"{team} {letter}" for team in invented.ratings["team"]}
    if letter == "B":
        names["Fenwyke"] = AWKWARD
    odds = invented.odds().query("market == '1x2' and timing == 'closing'")
    wide = odds.pivot(index=COLUMNS[:3], columns="selection", values="odds").add_prefix("odds_").reset_index()
    return invented.matches[COLUMNS].merge(wide).replace(names)


def known_on(matches, day):
    return matches.assign(**{goals: matches[goals].where(matches.date < day) for goals in COLUMNS[3:]})


def write_week(folder, served, day):
    """The files as they stand on a day. `served` are those of the open set, by their addresses."""
    (folder / "forecasts.toml").write_text(SETTINGS, "utf-8")
    (folder / "cup.toml").write_text(CUP, "utf-8")

    top = league("A", 1).copy()
    top.loc[top.date > "2025-07-01", COLUMNS[1:3]] = top[COLUMNS[1:3]].replace("Eskholt A", PROMOTED)
    for year, rows in known_on(top, day).groupby(top.date.dt.year):
        listed = [
            {"date": f"{row.date:%Y-%m-%d}", "time": "15:00", "team1": row.home_team, "team2": row.away_team}
            | {"score": {} if pd.isna(row.home_goals) else {"ft": [int(row.home_goals), int(row.away_goals)]}}
            for row in rows.itertuples()
        ]
        season = f"{year}-{year % 100 + 1}"
        served[f"/{season}/xx.1.json"] = json.dumps({"name": f"Open League {season}", "matches": listed})

    known_on(league("B", 2), day).to_csv(folder / "docked.csv", index=False)

    wet = league("C", 3)[COLUMNS].assign(competition="Wet League")
    wet[wet.date < "2025-07-01"].to_csv(folder / "last_season.csv", index=False)
    called_off = wet.index[wet.date == POSTPONED][0]
    if day > POSTPONED + pd.Timedelta(days=7):
        wet.loc[called_off, "date"] = REPLAYED
    else:
        wet.loc[called_off, COLUMNS[3:]] = None
    known_on(wet, day).to_csv(folder / "wet.csv", index=False)
    ties = TIES[: 3 if day > TIES.date[1] else 2].assign(competition="Cup", neutral=True)
    known_on(ties, day).to_csv(folder / "ties.csv", index=False)
