"""The table as it stands, and deductions with dates."""

import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
TAKEN = [
    {"team": "Corvane", "points": 10, "date": "2025-10-01"},
    {"team": "Corvane", "points": -4, "date": "2025-12-01"},
    {"team": "Corvane", "points": 3, "date": "2026-02-01"},
    {"team": "Eskholt", "points": 5, "date": "2025-02-01"},  # last season's
    {"team": "Harnsea", "points": 2, "date": "2025-07-01"},  # in the close season
]


def test_the_table_adds_up_the_results(league_fit):
    table = dc.simulate(league_fit, "premier-league", n=10).league_table().set_index("team")
    played = league_fit.matches.query("date > '2025-07-01'")
    own = played[(played.home_team == "Corvane") | (played.away_team == "Corvane")]
    leads = (own.home_goals - own.away_goals).where(own.home_team == "Corvane", own.away_goals - own.home_goals)
    assert table.form["Corvane"] == "".join("W" if lead > 0 else "L" if lead else "D" for lead in leads[-5:])
    assert table.goal_difference["Corvane"] == leads.sum()
    assert list(table.points) == list(3 * table.won + table.drawn)
    assert list(table.index) == list(
        table.sort_values(["points", "goal_difference", "goals_for"], ascending=False, kind="stable").index
    )


def test_head_to_head_counts_once_the_level_teams_have_no_more_to_play(cases, tmp_path):
    rules, rest = tmp_path / "rules.toml", 'tie_breaks = ["h2h_points", "goal_difference"]\n[events]\nchampion = ["1"]'
    for meetings, order in {1: ["Aldervik", "Brackwater"], 2: ["Brackwater", "Aldervik"]}.items():
        rules.write_text(f"[table]\nmeetings = {meetings}\n{rest}")
        fit = dc.fit(dc.read_matches(cases / "group_tiebreak.csv").assign(neutral=False), method="laplace")
        assert list(dc.simulate(fit, rules, n=10).league_table().team[:2]) == order


def test_a_real_final_table_with_its_deductions(real):
    fit = dc.fit(real / "data" / "football-data" / "2324" / "E0.csv", method="laplace")
    taken = [
        ("Everton", 10, "2023-11-17"),
        ("Everton", -4, "2024-02-26"),
        ("Everton", 2, "2024-04-08"),
        ("Nott'm Forest", 4, "2024-03-18"),
    ]
    deductions = pd.DataFrame(taken, columns=["team", "points", "date"])
    table = dc.simulate(fit, "premier-league", n=10, deductions=deductions).league_table().set_index("team")
    assert table.loc[["Everton", "Nott'm Forest"], ["position", "deducted", "points"]].to_numpy().tolist() == [
        [15, 8, 40],
        [17, 4, 32],
    ]


def test_a_deduction_applies_from_its_date_in_a_timeline(league_fit):
    timeline = dc.chances_over_time(
        league_fit, "premier-league", dates=["2025-09-30", "2025-10-01"], n=50, deductions=TAKEN
    )
    taken = [
        each.league_table().query("deducted != 0").set_index("team").deducted.to_dict() for each in timeline.simulations
    ]
    assert taken == [{"Harnsea": 2}, {"Harnsea": 2, "Corvane": 10}, {"Harnsea": 2, "Corvane": 6}]
    assert not any("every day" in note for note in timeline.notes())


def test_points_are_given_back_only_where_they_were_taken(league_fit):
    appeal = [TAKEN[3], {"team": "Eskholt", "points": -2, "date": "2025-10-01"}]
    with pytest.raises(dc.BayesDCError, match="not taken in this season"):
        dc.simulate(league_fit, "premier-league", deductions=appeal)


def test_the_command_takes_a_file_of_deductions(league_fit, tmp_path):
    pd.DataFrame(TAKEN).to_csv(tmp_path / "taken.csv", index=False)
    line = ["simulate", league_fit.save(tmp_path / "fit.nc"), "league", "-n", 50, "--show", "standings"]
    assert main(list(map(str, [*line, "--deductions", tmp_path / "taken.csv", "-o", tmp_path / "table.csv"]))) == 0
    expected = dc.simulate(league_fit, "league", n=50, deductions={"Corvane": 6, "Harnsea": 2}).standings()
    assert list(pd.read_csv(tmp_path / "table.csv").points) == list(expected.points)
