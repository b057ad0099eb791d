"""The awkward cases, and what counts as a result."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc import limits
from bayes_dc.data.matches import as_fixtures, as_matches
from bayes_dc.errors import DataError, LimitError

pytestmark = pytest.mark.filterwarnings("error")
HEADER = "date,home_team,away_team,home_goals,away_goals"


def appearances(table):
    return pd.concat([table.home_team, table.away_team]).value_counts().to_dict()


def refusal(*sources, **options):
    with pytest.raises(DataError) as caught:
        dc.read_matches(*sources, **options)
    return str(caught.value)


def lines_in(message):
    return sorted({int(line) for line in re.findall(r"line (\d+)", message)})


def test_the_columns_and_their_types(cases):
    table = dc.read_matches(cases / "league_small.csv")
    assert table.dtypes.astype(str).to_dict() == {
        "date": "datetime64[us]",
        **dict.fromkeys(["home_team", "away_team"], "str"),
        **dict.fromkeys(["home_goals", "away_goals"], "Int64"),
        "neutral": "bool",
    }
    scored = table.groupby("home_team").home_goals.sum() + table.groupby("away_team").away_goals.sum()
    assert scored.to_dict() == {"Aldervik": 2, "Brackwater": 6, "Corvane": 12, "Dunmarrow": 18}


def test_ragged_rows_and_a_byte_order_mark(cases, scores):
    table = dc.read_matches(cases / "file_bom_ragged.csv")
    assert scores(table) == [(2, 0), (1, 1), (0, 3)]
    assert set(table.competition) == {"X1"}


def test_windows_1252(cases):
    assert set(appearances(dc.read_matches(cases / "file_cp1252.csv"))) == {"Grünhafen", "São Telmo", "King’s Fen"}


def test_awkward_names_are_kept_as_text(cases):
    names = ["Łęgowo Śląskie", "Hythe & Holm <B>", "NA", "0907", "Vale, East/West"]
    assert appearances(dc.read_matches(cases / "names_awkward.csv")) == dict.fromkeys(names, 2)


def test_names_are_cleaned_and_merged_only_on_request(cases):
    with pytest.warns(dc.BayesDCWarning, match="one team: 'Aldervik' may be 'FC Aldervik'\\. "):
        table = dc.read_matches(cases / "names_variants.csv")
    assert appearances(table) == {"Grünhafen": 4, "FC Aldervik": 3, "Corvane": 3, "Aldervik": 1, "North Corvane": 1}
    table = dc.read_matches(cases / "names_variants.csv", aliases={"Aldervik": "FC Aldervik"})
    assert appearances(table) == {"Grünhafen": 4, "FC Aldervik": 4, "Corvane": 3, "North Corvane": 1}


def test_unplayed_is_never_nil_nil(cases, scores):
    table = dc.read_matches(cases / "scores_unplayed.csv")
    assert scores(table) == [(2, 0), (0, 0), None, None]
    assert dc.account(table) == "Read 4 rows: 2 results, 2 unplayed fixtures."


def test_a_status_overrules_a_placeholder_score(write, scores):
    path = write(f"{HEADER},status", "2024-03-02,A,B,0,0,Finished", "2024-03-09,B,A,0,0,Postponed")
    assert scores(dc.read_matches(path)) == [(0, 0), None]


def test_one_error_lists_every_bad_line(cases):
    message = refusal(cases / "scores_invalid.csv")
    assert lines_in(message) == [3, 4, 5, 6, 7]
    for words in ("scores_invalid.csv", "'1.37'", "negative", "score is missing", "'1 (4)'", "home_pens", "itself"):
        assert words in message


def test_one_error_covers_every_file(cases):
    message = refusal(cases / "scores_invalid.csv", cases / "dates_conflicting.csv")
    assert "scores_invalid.csv, line 7" in message
    assert "dates_conflicting.csv, line 4" in message


def test_a_long_list_of_faults_is_counted(write):
    message = refusal(write(HEADER, *["2024-03-02,A,B,x,1"] * 70))
    assert "these 70 faults" in message
    assert message.endswith("and 20 more.")


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (",A,B,1,0", "needs its date"),
        ("2024-03-02,,B,1,0", "no team is named"),
        ("2024-03-02,#REF!,B,1,0", "no team is named"),
        ("2024-03-02,A,B,999,0", "more than 200"),
        ("2024-03-02,A,B,inf,0", "not a number"),
        ("2024-03-02,Vale, East,3,1,0", "more cells than the header"),
        ("2024-03-02;A;B;1;0", "no team is named"),
    ],
)
def test_a_damaged_row_is_refused(write, row, words):
    message = refusal(write(HEADER, "2024-03-01,A,B,1,0", row))
    assert words in message
    assert lines_in(message) == [3]


def test_extra_time_and_shoot_outs(cases, scores):
    table = dc.read_matches(cases / "scores_extra_time.csv")
    assert scores(table) == [(1, 1), (0, 0)]
    assert scores(table, "goals_aet") == [(2, 1), (0, 0)]
    assert scores(table, "pens") == [None, (3, 4)]
    assert table.winner.tolist() == ["Aldervik", "Dunmarrow"]
    assert scores(dc.read_matches(cases / "scores_extra_time.csv", extra_time=True)) == [(2, 1), (0, 0)]
    pd.testing.assert_frame_equal(dc.read_matches(table), table)


def test_impossible_extra_time_and_winners_are_refused(write):
    assert "fewer goals" in refusal(write(f"{HEADER},home_goals_90,away_goals_90", "2024-03-02,A,B,1,0,1,1"))
    assert "neither of the two" in refusal(write(f"{HEADER},winner", "2024-03-02,A,B,1,1,C"))


@pytest.mark.parametrize(
    ("cell", "goals", "pens"),
    [
        *[(cell, (2, 1), None) for cell in ("2-1", "2–1", "2:1", "2 - 1", "2:1 (0:1)")],
        *[(cell, (1, 1), (4, 3)) for cell in ("(4) 1–1 (3)", "1-1 (4-3 pens)", "1-1 (pens 4-3)", "1-1 (4-3p)")],
        *[(cell, None, None) for cell in ("", "v", "P-P", "-:-", "Postponed", "1-0 abd.")],
    ],
)
def test_a_score_in_one_cell(write, cell, goals, pens, scores):
    table = dc.read_matches(write("Date,Home,Score,Away", f"2024-03-02,A,{cell},B"))
    assert scores(table) == [goals]
    assert scores(table, "pens") == [pens] if pens else "home_pens" not in table


@pytest.mark.parametrize("cell", ["02-Jan", "2024-01-02", "02:01:00", "H"])
def test_a_score_that_a_spreadsheet_has_changed_is_refused(write, cell):
    assert "not a score" in refusal(write("Date,Home,Score,Away", f"2024-03-02,A,{cell},B"))


def test_repeats_count_once_and_conflicts_twice(cases, scores):
    with pytest.warns(dc.BayesDCWarning) as caught:
        table = dc.read_matches(cases / "matches_repeated.csv")
    assert [lines_in(str(warning.message)) for warning in caught] == [[2, 3, 4, 5], [6, 7]]
    assert scores(table) == [(2, 0), (3, 1), (1, 0), (0, 1), (2, 0)]
    assert dc.account(table) == "Read 7 rows: 5 results, 0 unplayed fixtures, 2 repeats counted once."
    assert as_matches(table) is table


def test_overlapping_downloads(write, scores):
    old = write(HEADER, "2024-03-02,A,B,1,0", "2024-03-09,B,C,,", "2024-03-16,C,A,2,1", name="old.csv")
    new = write(
        f"{HEADER},neutral,home_shots,away_shots",
        "2024-03-02,A,B,1,0,no,9,4",
        "2024-03-09,B,C,3,3,no,7,8",
        "2024-03-17,A,C,1,2,yes,5,11",  # a day later by its time zone, and written the other way round
    )
    with pytest.warns(dc.BayesDCWarning, match="Counted once"):
        table = dc.read_matches(old, new).sort_values("date")
    assert scores(table) == [(1, 0), (3, 3), (2, 1)]
    assert scores(table, "shots") == [(9, 4), (7, 8), (11, 5)]


def test_the_same_score_on_two_days_running_is_two_matches(write):
    path = write(HEADER, "2024-03-02,A,B,1,0", "2024-03-03,A,B,1,0")
    with pytest.warns(dc.BayesDCWarning, match="two days running.*line 2 and line 3"):
        assert len(dc.read_matches(path)) == 2
    with pytest.warns(dc.BayesDCWarning, match="Counted once|two days running"):
        assert len(dc.read_matches(path, path)) == 2


def test_neutral_spellings(cases, write):
    assert dc.read_matches(cases / "neutral_spellings.csv").neutral.tolist() == [True, False] * 4
    assert "true or false" in refusal(write(f"{HEADER},neutral", "2024-03-02,A,B,1,0,maybe"))


def test_a_users_own_columns_survive(write):
    path = write(
        f"{HEADER},Home Rest Days,empty_stadium,Pitch,weight",
        "2024-03-02,A,B,1,0,3,TRUE,Grass,0.5",
        "2024-03-09,B,A,1,0,,no,GRASS,1",
    )
    table = dc.read_matches(path)
    np.testing.assert_array_equal(table[["home_rest_days", "empty_stadium", "weight"]], [[3, 1, 0.5], [np.nan, 0, 1]])
    assert table.pitch.tolist() == ["Grass", "Grass"]


def test_columns_maps_other_headers(write, scores):
    path = write("Tag,Wir,Sie,Tore,Gegentore,Regen", "2024-03-02,A,B,1,0,5")
    assert "no column for home_team or away_team" in refusal(path)
    columns = {"Tag": "date", "wir": "home_team", "Sie": "away_team", "Tore": "home_goals", "Gegentore": "away_goals"}
    assert "no column for home_team or away_team" in refusal(path, columns={"home_team": "Wir", "away_team": "Sie"})
    table = dc.read_matches(path, columns=columns | {"Regen": "rain"})
    assert (scores(table), table.away_team[0], table.rain[0]) == ([(1, 0)], "B", 5)
    assert "regen" not in dc.read_matches(path, columns=columns | {"Regen": None})
    with pytest.warns(dc.BayesDCWarning, match="No source has the column 'Reggen'"):
        dc.read_matches(path, columns=columns | {"Reggen": "rain"})


def test_a_list_of_fixtures_is_all_unplayed(write, scores):
    table = dc.read_matches(write("date,home,away,home_rest_days", "2024-03-02,A,B,6", "2024-03-09,TBD,TBD,"))
    assert scores(table) == [None]
    assert dc.account(table) == "Read 2 rows: 0 results, 1 unplayed fixture, 1 with no match (line 3)."


def test_goals_under_an_unknown_header_are_not_lost_in_silence(write):
    with pytest.warns(dc.BayesDCWarning, match="read as fixtures.*'Mål'"):
        dc.read_matches(write("date,home,away,Mål,Imod", "2024-03-02,A,B,2,0"))
    assert "none for away_goals" in refusal(write("date,home,away,home_goals,Imod", "2024-03-02,A,B,2,0"))
    assert "no column for date" in refusal(write("home,away,home_goals,away_goals", "A,B,2,0"))


def test_a_result_in_the_future_is_refused(write):
    message = refusal(write(HEADER, "2024-03-02,A,B,1,0", "2124-03-09,B,A,1,0"))
    assert (lines_in(message), "after today" in message) == ([3], True)


def test_the_limit_on_teams(cases, monkeypatch):
    table = dc.read_matches(cases / "league_small.csv")
    monkeypatch.setattr(limits, "TEAMS", 3)
    for source in (table, cases / "league_small.csv"):
        with pytest.raises(LimitError, match="teams"):
            as_matches(source)


def test_a_valid_table_comes_back_as_it_is(league):
    assert as_matches(league.matches) is league.matches
    assert as_fixtures(league.matches) is league.matches
    pd.testing.assert_frame_equal(dc.read_matches(league.matches), league.matches, check_like=True)


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [
        ("home_team", None, "no team"),
        ("home_team", "", "no team"),
        ("home_goals", -1, "negative"),
        ("home_goals", None, "score is missing"),
        ("date", pd.NaT, "needs its date"),
        ("home_xg", -0.5, "negative"),
    ],
)
def test_a_table_of_the_right_types_is_still_checked(league, column, value, words):
    table = league.matches.copy()
    table.loc[5, column] = value
    with pytest.raises(DataError, match=f"row 5: .*{words}"):
        as_matches(table)


def test_other_faults_in_a_table(league):
    with pytest.raises(DataError, match="itself"):
        as_matches(league.matches.assign(home_team=league.matches.away_team))
    with pytest.raises(DataError, match="whole numbers"):
        as_matches(league.matches.assign(home_goals=1.5))
    with pytest.raises(dc.BayesDCError, match="got dict"):
        as_matches({"home_team": []})


def test_a_table_is_mended_where_there_is_no_doubt(league):
    matches = league.matches
    with pytest.warns(dc.BayesDCWarning, match="10 rows"):
        pd.testing.assert_frame_equal(as_matches(pd.concat([matches, matches.head(10)])), matches, check_like=True)
    for untidy in (
        matches.assign(home_team=matches.home_team + " "),
        matches.assign(date=(matches.date + pd.Timedelta(hours=23)).dt.tz_localize("America/Sao_Paulo")),
        matches.assign(neutral="False", home_goals=matches.home_goals.astype(float)),
        matches.astype({"home_team": "category", "away_team": object}).set_index("date"),
        matches.rename(columns={"competition": "League"}),
    ):
        table = as_matches(untidy).drop(columns="kick_off", errors="ignore")
        pd.testing.assert_frame_equal(table, matches, check_like=True)


def test_as_matches_takes_a_list_of_paths(cases):
    assert len(as_matches([cases / "league_small.csv", str(cases / "file_cp1252.csv")])) == 15


@pytest.mark.parametrize("headers", [("home_team", "away_team"), ("Home", "Away")])
def test_fixtures_keep_their_order_and_their_repeats(headers):
    table = as_fixtures(pd.DataFrame([("Team 1", "Team 2"), ("A", "B"), ("Team 1", "Team 2")], columns=headers))
    assert table.home_team.tolist() == ["Team 1", "A", "Team 1"]
    assert table.date.dtype == "datetime64[us]"
    assert table.date.isna().all()
    assert not table.neutral.any()


def test_fixtures_take_the_reading_options(write):
    table = as_fixtures(
        write("Match,Date", "Aldervik FC v Corvane,02/03/2024"),
        aliases={"Aldervik FC": "Aldervik"},
        date_order="day-first",
    )
    assert table.loc[0, ["date", "home_team", "away_team"]].tolist() == [
        pd.Timestamp("2024-03-02"),
        "Aldervik",
        "Corvane",
    ]
    with pytest.raises(DataError, match="itself"):
        as_fixtures(pd.DataFrame({"home_team": ["A"], "away_team": ["A"]}))


def test_reading_fixtures_imports_nothing_heavy(cases):
    code = "import sys; from bayes_dc.data.matches import as_fixtures; as_fixtures(sys.argv[1]); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, cases / "fixtures_subset.csv"], capture_output=True, text=True)
    assert "pandas" in done.stdout.split()
    assert {"scipy", "numba", "xarray", "pydantic"}.isdisjoint(done.stdout.split())
