"""Results that are easily misread. Each case stands for a kind, so others of its kind follow it."""

import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.cli import main
from bayes_dc.data.columns import has_90_minute_score
from bayes_dc.data.matches import as_fixtures, as_matches
from bayes_dc.errors import DataError

pytestmark = pytest.mark.filterwarnings("error")
HEADER = "date,home_team,away_team,home_goals,away_goals"
FIRST = "2026-03-01,Aldervik,Brackwater,2,0"


def state(table, row=-1):
    if table.home_goals.isna().iloc[row]:
        return "unplayed"
    flags = [name for name in ("awarded", "after_extra_time") if name in table and table[name].iloc[row]]
    return flags[0] if flags else "played"


def test_statuses(misread, scores):
    table = dc.read_matches(misread / "status.csv")
    assert scores(table) == [(2, 0), (0, 0), *[None] * 5, (3, 0)]
    assert table.awarded.tolist() == [False] * 7 + [True]
    assert has_90_minute_score(table).tolist() == [True] * 2 + [False] * 6
    assert "Awarded" in dc.account(table)


def test_an_unknown_status_is_refused_until_it_is_declared(misread, scores):
    path = misread / "status_unknown.csv"
    with pytest.raises(DataError, match=r"line 3: status 'ausgefallen'.*statuses=.*--status"):
        dc.read_matches(path)
    assert scores(dc.read_matches(path, statuses={"Ausgefallen": "unplayed"})) == [(2, 0), None]
    assert scores(dc.read_matches(path, statuses={"ausgefallen": "played"})) == [(2, 0), (0, 0)]
    with pytest.raises(dc.BayesDCError, match="Choose from"):
        dc.read_matches(path, statuses={"ausgefallen": "off"})


def test_an_unknown_status_without_a_score_is_a_fixture(write):
    assert state(dc.read_matches(write(f"{HEADER},status", "2026-03-08,A,B,,,whatever"))) == "unplayed"


@pytest.mark.parametrize(
    ("header", "usual", "cell", "expected"),
    [
        *[("status", "FT", word, "unplayed") for word in ("1H", "HT", "67'", "Match Postponed", "CANC", "LIVE")],
        *[("Status", "Final", word, "awarded") for word in ("AWD", "WO", "Walkover", "Technical loss", "Forfeit")],
        *[("status", "", word, "after_extra_time") for word in ("AET", "After ET", "STATUS_FINAL_AET", "n.V.")],
        ("Estado", "Finalizado", "Aplazado", "unplayed"),
        ("state", "done", "called_off", "unplayed"),
        ("Notes", "", "won in ET", "after_extra_time"),
        ("zone", "CET", "ET", "played"),
        ("played", "7", "0", "played"),
        ("match_result", "1", "0", "played"),
        ("finished", "true", "false", "unplayed"),
        ("Played", "1", "0", "unplayed"),
        ("cancelled", "no", "yes", "unplayed"),
        ("forfeit", "", "x", "awarded"),
        ("aet", "NA", "yes", "after_extra_time"),
        ("extra_time", "0", "1", "after_extra_time"),
        ("minutes", "90", "120", "after_extra_time"),
        ("Notes", "", "Match awarded to Corvane", "awarded"),
        ("Notes", "", "Abandoned after 60 minutes", "unplayed"),
        ("Notes", "", "Postponed from 3 January", "played"),
        ("Notes", "", "Penalty awarded in the last minute", "played"),
        ("Notes", "", "No extra time in this round", "played"),
        ("Notes", "", "Smith missed a penalty", "played"),
        ("Bemerkung", "", "nach Verlängerung", "after_extra_time"),
        ("Observaciones", "", "tras la prórroga", "after_extra_time"),
        ("Win conditions", " ", "Corvane win after extra time", "after_extra_time"),
    ],
)
def test_other_ways_to_say_what_became_of_a_match(write, header, usual, cell, expected):
    table = dc.read_matches(write(f"{HEADER},{header}", f"{FIRST},{usual}", f"2026-03-08,Corvane,Aldervik,3,0,{cell}"))
    assert [state(table, 0), state(table, 1)] == ["played", expected]
    assert state(dc.read_matches(table)) == expected
    assert as_matches(table) is table


@pytest.mark.parametrize(("header", "usual", "cell"), [("Spiel", "beendet", "abgebrochen"), ("x", "", "abandoned")])
def test_a_status_under_an_unknown_header_is_asked_about(write, header, usual, cell):
    path = write(f"{HEADER},{header}", f"{FIRST},{usual}", f"2026-03-08,Corvane,Aldervik,3,0,{cell}")
    with pytest.raises(DataError, match=f'line 3: {header} .*columns={{"{header}": "status"}}'):
        dc.read_matches(path)
    assert state(dc.read_matches(path, columns={header: "status"})) == "unplayed"
    assert state(dc.read_matches(path, columns={header: None})) == "played"


def test_an_unknown_word_beside_a_status_is_asked_about(write):
    with pytest.raises(DataError, match=r"line 3: Stav 'odloženo'"):
        dc.read_matches(write(f"{HEADER},Stav", f"{FIRST},FT", "2026-03-08,A,B,0,0,odloženo"))


def test_a_word_that_goes_only_with_nil_nil_is_asked_about(write):
    rows = [f"2026-02-0{day},A,B,0,0,odloženo" for day in (1, 3, 5, 7)]
    path = write(f"{HEADER},Stav", *rows, f"{FIRST},ukončeno")
    with pytest.raises(DataError, match="Stav 'odloženo': this looks like the state"):
        dc.read_matches(path)
    assert dc.read_matches(path, statuses={"odloženo": "unplayed"}).home_goals.count() == 1


def test_a_note_that_leaves_doubt(write):
    with pytest.warns(dc.BayesDCWarning, match="stoppage.*line 2"):
        assert state(dc.read_matches(write(f"{HEADER},note", f"{FIRST},Fog; play was suspended"))) == "played"


def test_fixtures_written_as_nil_nil_are_pointed_out(write):
    with pytest.warns(dc.BayesDCWarning, match="last 6 results are all 0-0.*line 3"):
        dc.read_matches(write(HEADER, FIRST, *(f"2026-0{month}-01,A,B,0,0" for month in range(4, 10))))


def test_extra_time_in_a_note(misread, scores):
    table = dc.read_matches(misread / "extra_time_noted.csv")
    assert table.after_extra_time.tolist() == [False, True, False]
    assert has_90_minute_score(table).tolist() == [True, False, True]
    assert scores(table, "goals_aet") == [None, (3, 2), None]
    assert scores(table, "pens") == [None, None, (4, 3)]
    assert table.winner.fillna("").tolist() == ["", "Corvane", "Aldervik"]
    pd.testing.assert_frame_equal(dc.read_matches(table), table, check_like=True)


def test_a_note_is_read_in_a_table_of_the_right_types(league):
    table = league.matches.head(3).assign(note=["", "AET", ""])
    assert as_matches(table).after_extra_time.tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("note", "pens", "winner"),
    [
        ("Corvane won 5-4 on penalties", (4, 5), "Corvane"),
        ("Corvane win on penalties (4 - 5)", (4, 5), "Corvane"),
        ("Aldervik lost 4-5 on pens", (4, 5), "Corvane"),
        ("Corvane won the shoot-out", None, "Corvane"),
        ("4-5 pens", (4, 5), "Corvane"),
        ("4:5 i.E.", (4, 5), "Corvane"),
        ("The Ravens won 5-4 on penalties", None, None),
    ],
)
def test_a_shoot_out_in_a_note(write, scores, note, pens, winner):
    table = dc.read_matches(write(f"{HEADER},note", f"2026-04-18,Aldervik,Corvane,1,1,{note}"))
    assert scores(table) == [(1, 1)]
    assert scores(table, "pens") == [pens]
    assert table.get("winner", [None])[0] == winner


@pytest.mark.parametrize(
    ("cell", "goals", "aet", "pens", "half_time", "covers_120"),
    [
        ("2-1 (a.e.t.)", (2, 1), (2, 1), None, None, True),
        ("2:1 n.V.", (2, 1), (2, 1), None, None, True),
        ("0-0 aet (4-3 pens)", (0, 0), (0, 0), (4, 3), None, False),
        ("3:2 (1:0, 2:2) n.V.", (2, 2), (3, 2), None, (1, 0), False),
        ("1-4 pen. 0-1 a.e.t. (0-1, 0-0)", (0, 1), (0, 1), (1, 4), (0, 0), False),
        ("3-2 pen. (1-0 a.e.t.)", (1, 0), (1, 0), (3, 2), None, True),
        ("1-1 t.a.b. 2-4", (1, 1), None, (2, 4), None, False),
        ("2-1 (0-1)", (2, 1), None, None, (0, 1), False),
    ],
)
def test_all_that_one_cell_can_say(write, scores, cell, goals, aet, pens, half_time, covers_120):
    table = dc.read_matches(write("date;home;away;score", f"2026-04-18;A;B;{cell}"))
    found = [scores(table, name)[0] for name in ("goals", "goals_aet", "pens", "goals_ht")]
    assert (found, state(table) == "after_extra_time") == ([goals, aet, pens, half_time], covers_120)


def test_a_bracket_above_the_score_is_refused(write):
    with pytest.raises(DataError, match="write a shoot-out as in"):
        dc.read_matches(write("date,home,away,score", "2026-04-18,A,B,1-1 (4-3)"))


@pytest.mark.parametrize("cells", ["1,1,2,1", "1,1,1,0", "2,1,1,0"], ids=["running", "added", "included"])
def test_a_column_for_extra_time_in_any_sense(write, scores, cells):
    table = dc.read_matches(write(f"{HEADER},home_goals_et,away_goals_et", f"2026-04-18,A,B,{cells}"))
    assert (scores(table), scores(table, "goals_aet"), table.winner[0]) == ([(1, 1)], [(2, 1)], "A")


@pytest.mark.parametrize("name", ["et", "aet"])
def test_a_decided_score_that_is_given_twice_covers_extra_time(write, name):
    table = dc.read_matches(write(f"{HEADER},home_goals_{name},away_goals_{name}", "2026-04-18,A,B,2,1,2,1"))
    assert (state(table), table.winner[0]) == ("after_extra_time", "A")


def test_extra_time_and_a_shoot_out_in_a_column_each(write, scores):
    table = dc.read_matches(write("Date,Team 1,FT,HT,Team 2,ET,P", "2026-04-18,A,1-1,0-1,B,2-2,3-4"))
    found = [scores(table, name)[0] for name in ("goals", "goals_ht", "goals_aet", "pens")]
    assert (found, table.winner[0]) == ([(1, 1), (0, 1), (2, 2), (3, 4)], "B")


def test_penalties_in_the_match_are_no_shoot_out(write, scores):
    table = dc.read_matches(write(f"{HEADER},home_penalties,away_penalties", "2026-04-18,A,B,2,1,1,0"))
    assert (scores(table), table.winner.count()) == ([(2, 1)], 0)


def test_kicks_are_never_goals(write, scores):
    assert scores(dc.read_matches(write(f"{HEADER},home_pens,away_pens", "2026-04-18,A,B,6,5,5,4"))) == [(1, 1)]
    with pytest.raises(DataError, match="include the shoot-out"):
        dc.read_matches(write(f"{HEADER},status", "2026-04-18,A,B,6,5,PEN"))


def test_extra_time_in_a_second_leg_names_no_winner(write):
    table = dc.read_matches(write(f"{HEADER},note", "2026-04-11,B,A,2,0,", "2026-04-18,A,B,2,1,aet"))
    assert table.winner.isna().all()


def test_placeholders(misread):
    table = dc.read_matches(misread / "placeholders.csv")
    assert {*table.home_team, *table.away_team} == {"Aldervik", "Brackwater", "Corvane", "1860 Dunmarrow"}
    assert "4 with no match (line 4, line 5, line 6, line 7)" in dc.account(table)
    with pytest.warns(dc.BayesDCWarning, match="4 with no match"):
        assert len(as_fixtures(misread / "placeholders.csv")) == 2


def test_other_placeholders_and_clubs_that_are_none(write):
    placeholders = [
        *("Runner-up Group C", "Group A Winner", "Loser Match 61", "Winner QF1", "3rd Group A/B/C", "3ABCDF", "B2"),
        *("Sieger Gruppe A", "Zweiter B", "Ganador Partido 49", "Vainqueur demi-finale 1", "1º Grupo A", "RU101", "?"),
        *("UEFA Play-off D Winner", "Best third", "To be announced", "Winner of Aldervik/Corvane", "Semifinal 1 Loser"),
    ]
    clubs = ["B36", "1. FC Köln", "First Vienna", "W Connection", "Winners FC", "Best FC", "07 Vestur", "Third Lanark"]
    table = dc.read_matches(write(HEADER, FIRST, *(f"2026-07-04,Aldervik,{name},," for name in placeholders + clubs)))
    assert table.away_team.tolist() == ["Brackwater", *clubs]


def test_a_code_with_a_result_is_a_team(write):
    assert len(dc.read_matches(write(HEADER, "2026-03-01,1A,2B,2,0", "2026-03-08,2B,1A,,"))) == 2


def test_a_table_of_the_right_types_is_checked_for_names(league):
    table = league.matches.copy()
    table.loc[0, ["home_team", "home_goals", "away_goals"]] = ["Winner Group A", None, None]
    assert len(as_matches(table)) == len(table) - 1
    table = league.matches.copy()
    table.loc[table.index[table.home_team == "Aldervik"][0], "home_team"] = "Aldervik FC"
    with pytest.warns(dc.BayesDCWarning, match="'Aldervik FC' may be 'Aldervik'"):
        as_matches(table)
    with pytest.warns(dc.BayesDCWarning, match="may be"):
        read = dc.read_matches(table)
    assert as_matches(read) is read  # and it is not said twice


def test_minus_one_for_missing(misread, write, scores):
    table = dc.read_matches(misread / "minus_one_for_missing.csv")
    assert scores(table) == [(2, 0), (1, 1)]
    assert table.filter(like="shots").isna().all(axis=1).tolist() == [False, True]
    for stand_in in ("-1", "-1.0", "-99", "99"):
        assert scores(dc.read_matches(write(HEADER, f"2026-03-01,A,B,{stand_in},{stand_in}"))) == [None]
    with pytest.raises(DataError, match="negative"):
        dc.read_matches(write(HEADER, "2026-03-01,A,B,-1,2"))


def test_a_wrong_scale_of_xg_is_kept_for_the_model_to_judge(misread):
    assert dc.read_matches(misread / "xg_wrong_scale.csv").home_xg.tolist() == [184, 97, 66]


def test_half_time_corners_and_cards_never_stop_a_file(write, scores):
    header = "Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,HTHG,HTAG,HC,AC,HR,AR"
    table = dc.read_matches(write(header, "X,13/03/24,A,B,2,1,1,0,5,3,0,1", "X,20/03/24,B,A,0,0,1,0,x,3,,"))
    assert scores(table, "goals_ht") == [(1, 0), None]
    assert (table.home_corners.isna().tolist(), table.away_red_cards[0]) == ([False, True], 1)
    assert "above the final one" in dc.account(table)
    assert "home_corners" in dc.account(table)


@pytest.mark.parametrize("column", ["weight", "home_shots"])
def test_an_absurd_amount_is_refused(league, column):
    with pytest.raises(DataError, match=f"{column} '1e\\+300': above the limit"):
        as_matches(league.matches.assign(**{column: 1e300}))


def test_a_team_log(misread, scores):
    table = dc.read_matches(misread / "team_log.csv")
    assert table[["home_team", "away_team", "neutral", "home_xg", "away_xg", "competition"]].to_numpy().tolist() == [
        ["Aldervik", "Brackwater", False, 1.8, 0.4, "League"],
        ["Corvane", "Aldervik", False, 2.2, 0.9, "League"],
        ["Aldervik", "Dunmarrow", True, 1.1, 1.3, "Cup"],
    ]
    assert scores(table) == [(2, 0), (3, 1), (1, 1)]
    assert dc.account(table).startswith("Read 4 rows: 3 results")
    with pytest.raises(DataError, match="no columns of odds"):
        dc.read_odds(misread / "team_log.csv")


@pytest.mark.parametrize(
    "lines",
    [
        ["date,team,opponent,was_home,scored,conceded", "2026-03-01,B,A,False,1,2"],
        ["date,team,opponent,home,goals", "2026-03-01,B,A,0,1", "2026-03-01,A,B,1,2"],
        ["game_id,date,club,h_a,goals", "7,2026-03-01,B,a,1", "7,2026-03-01,A,h,2"],
        ["Date,Team,H/A,Opponent,Result", "2026-03-01,B,A,A,L 2-1"],
        ["Datum,Verein,Gegner,Ort,Tore,Gegentore", "2026-03-01,B,A,Auswärts,1,2"],
    ],
)
def test_other_team_logs(write, scores, lines):
    table = dc.read_matches(write(*lines))
    assert (table.home_team.tolist(), table.away_team.tolist(), scores(table)) == (["A"], ["B"], [(2, 1)])


def test_a_team_log_keeps_shoot_outs_and_each_sides_own_columns(write, scores):
    header = "date,team,opponent,venue,gf,ga,rest,crowd"
    table = dc.read_matches(
        write(header, "2026-03-01,B,A,away,1 (3),1 (4),3,900", "2026-03-01,A,B,home,1 (4),1 (3),6,900")
    )
    assert (scores(table), scores(table, "pens")) == ([(1, 1)], [(4, 3)])
    assert table.loc[0, ["home_rest", "away_rest", "crowd"]].tolist() == [6, 3, 900]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["date,team,opponent,gf,ga", "2026-03-01,A,B,1,0"], "who was at home"),
        (["date,opponent,venue,gf,ga", "2026-03-01,B,home,1,0"], "whose matches"),
        (["date,team,opponent,venue,gf,ga", "2026-03-01,A,B,Vale Park,1,0"], "home, away or neutral"),
        (["date,team,opponent,venue,gf,ga", "2026-03-01,A,B,H,1,0", "2026-03-01,B,A,A,0,2"], "another score"),
        (["date,team,opponent,venue,gf,ga", "2026-03-01,A,B,H,1,0", "2026-03-01,B,A,H,0,1"], "disagrees"),
        (["date,team,opponent,venue,gf", "2026-03-01,A,B,H,1"], "score is missing"),
    ],
)
def test_a_team_log_that_leaves_doubt_is_refused(write, lines, words):
    with pytest.raises(DataError, match=words):
        dc.read_matches(write(*lines))


def test_a_log_that_spells_an_opponent_otherwise(write):
    path = write("date,team,opponent,venue,gf,ga", "2026-03-01,Vale,Ravens,H,1,0", "2026-03-01,Corvane,Vale,A,0,1")
    with pytest.warns(dc.BayesDCWarning, match="Vale on 2026-03-01"):
        dc.read_matches(path)
    assert len(dc.read_matches(path, aliases={"Ravens": "Corvane"})) == 1


def test_stray_cells_beyond_the_header(write, scores):
    table = dc.read_matches(write(f"{HEADER},,", f"{FIRST},,,,,1.85,checked"))
    assert scores(table) == [(2, 0)]
    assert "no header were left out" in dc.account(table)
    with pytest.raises(DataError, match="give their column a header"):
        dc.read_matches(write(f"{HEADER},,", f"{FIRST},7"))


def test_the_command_line_takes_statuses_and_hosts(write, tmp_path, capsys):
    path = write(
        f"{HEADER},tournament,status", f"{FIRST},Gold Cup,FT", "2026-03-08,Brackwater,Corvane,0,0,Gold Cup,aus"
    )
    command = ["fit", str(path), "--method", "laplace", "--draws", "50", "-o", str(tmp_path / "fit.nc")]
    assert main(command) == 1
    assert "--status" in capsys.readouterr().err
    assert main([*command, "--status", "aus=unplayed"]) == 1
    assert "--host" in capsys.readouterr().err
    assert main([*command, "--status", "aus=unplayed", "--host", "2026=Brackwater"]) == 0
    assert dc.load(tmp_path / "fit.nc").matches.home_team.tolist() == ["Brackwater"]


def test_a_missing_name_beside_a_placeholder_is_refused(league):
    table = league.matches.copy()
    table.loc[0, "home_team"], table.loc[1, "home_team"] = None, "Winner Group A"
    with pytest.raises(DataError, match=r"row 0: .*no team"):
        as_matches(table)


@pytest.mark.parametrize("title", ["id", "goals"])
def test_a_logs_own_column_never_stands_in_for_a_field(write, scores, title):
    rows = ["1,2026-03-01,A,B,H,2,0", "2,2026-03-01,B,A,A,0,2", "3,2026-03-08,B,A,H,1,1", "4,2026-03-08,A,B,A,1,1"]
    table = dc.read_matches(write(f"{title},date,team,opponent,venue,gf,ga", *rows))
    assert (table.home_team.tolist(), scores(table)) == (["A", "B"], [(2, 0), (1, 1)])


SECRETARY = """Date,Home,For,Agst,Away,Remarks
2026-09-26,Aldervik,3,1,Corvane,
2026-09-26,Eskholt,0,2,Fenwyke,
2026-10-03,Corvane,2,0,Eskholt,"aband. 60 mins, to be replayed"
2026-10-03,Fenwyke,P,P,Aldervik,
"""


def test_a_season_as_a_club_secretary_types_it(tmp_path):
    path, goals = tmp_path / "season.csv", {"For": "home_goals", "Agst": "away_goals"}
    path.write_text(SECRETARY)
    with pytest.warns(dc.BayesDCWarning, match="may hold goals in 'For', 'Agst'"):
        dc.read_matches(path)
    assert dc.read_matches(path, columns=goals)["home_goals"].notna().tolist() == [True, True, False, False]
    path.write_text(SECRETARY.replace("P,P", "W/O,"))
    with pytest.raises(dc.DataError, match="give the awarded goals"):
        dc.read_matches(path, columns=goals)
