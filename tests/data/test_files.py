"""A file as people save it gives the same table as a clean one, or an error that names the cause."""

import csv
import gzip
import io
import json
import re
import warnings
import zipfile
from contextlib import suppress
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

import bayes_dc as dc
from bayes_dc import limits
from bayes_dc.cli import main
from bayes_dc.data.columns import GOALS, TEAMS
from bayes_dc.data.tables.delimited import read_delimited
from bayes_dc.errors import DataError, LimitError

pytestmark = pytest.mark.filterwarnings("error")
HEADER = "date,home_team,away_team,home_goals,away_goals,home_xg,crowd"
ROWS = ["2024-03-02,Grünhafen,São Telmo,2,0,1.85,12500", "2024-03-19,São Telmo,Corvane,1,1,0.925,900"]
CLEAN = pd.DataFrame(
    {
        "date": pd.to_datetime(["2024-03-02", "2024-03-19"]).as_unit("us"),
        "home_team": ["Grünhafen", "São Telmo"],
        "away_team": ["São Telmo", "Corvane"],
        "home_goals": pd.array([2, 1], "Int64"),
        "away_goals": pd.array([0, 1], "Int64"),
        "neutral": False,
        "home_xg": [1.85, 0.925],
        "crowd": [12500.0, 900.0],
    }
)
TEXT = "\n".join([HEADER, *ROWS, ""])
SAVED = {
    "clean": TEXT,
    "tabs": TEXT.replace(",", "\t"),
    "semicolons and decimal commas": TEXT.replace(",", ";").replace(".", ",").replace("12500", "12.500"),
    "thousands": TEXT.replace("12500", '"12,500"'),
    "sep line": "sep=;\n" + TEXT.replace(",", ";"),
    "padded and quoted": TEXT.replace(",", ", ").replace("Corvane", '"Corvane"'),
    "Windows line ends": TEXT.replace("\n", "\r\n"),
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "header in words": TEXT.replace(HEADER, "Match Date, Home Team ,AWAY TEAM,Home Score,away-score,Home xG,Crowd"),
    "title": "Results, spring 2024\n\nCompiled by; me\n" + TEXT,
    "header repeated": "\n".join([HEADER, ROWS[0], "\ufeff" + HEADER, ROWS[1]]),
    "header changed": "\n".join([HEADER, ROWS[0], "date,away_team,home_team,home_goals,away_goals,crowd,home_xg"])
    + "\n2024-03-19,Corvane,São Telmo,1,1,900,0.925",
    "blank and ragged": "\n".join([HEADER + ",,", ROWS[0] + ",,,,", ",,,", "", "   ", ROWS[1]]),
    "remarks": "\n".join([HEADER, "March", ROWS[0], "# checked, twice", ROWS[1], "Total,,,3,1,2.775,13400"]),
    "goals with a point": TEXT.replace(",2,0,", ",2.0,0.00,"),
    "index column": "\n".join([f",{HEADER}", f"0,{ROWS[0]}", f"1,{ROWS[1]}"]),
    "Markdown": "\n".join(f"| {row.replace(',', ' | ')} |" for row in [HEADER, ",".join(["---"] * 7), *ROWS]),
}


@pytest.mark.parametrize("way", SAVED)
def test_ways_of_saving(write, way):
    pd.testing.assert_frame_equal(dc.read_matches(write(SAVED[way].encode())), CLEAN)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(write, encoding):
    pd.testing.assert_frame_equal(dc.read_matches(write(TEXT.encode(encoding))), CLEAN)


@pytest.mark.parametrize("name", ["A−B", "King’s Fen", "Vale €5", "Þór", "Ålesund – Vale", "Спартак", "浦和"])
def test_one_unusual_character_does_not_change_the_encoding(write, name):
    for lines in (["home,away", f"{name},Corvane"], [name, "home,away", f"{name},Corvane"]):
        assert dc.read_matches(write(*lines)).home_team[0] == name


@pytest.mark.parametrize(
    "save",
    [
        lambda path: CLEAN.to_csv(path, compression="gzip"),
        lambda path: CLEAN.to_parquet(path),
        lambda path: CLEAN.to_excel(path.with_suffix(".xlsx"), startrow=2) or path.with_suffix(".xlsx").rename(path),
        lambda path: CLEAN.to_json(path, orient="records", date_format="iso"),
        lambda path: CLEAN.to_json(path, orient="records", date_format="iso", lines=True),
    ],
    ids=["gzip", "Parquet", "xlsx", "JSON", "JSON Lines"],
)
def test_the_content_tells_the_format(tmp_path, save):
    save(tmp_path / "download")
    pd.testing.assert_frame_equal(dc.read_matches(tmp_path / "download"), CLEAN)


def as_a_spreadsheet_saves_it(rows, path, way):
    def typed(cell):
        with suppress(ValueError):
            return date.fromisoformat(cell) if "-" in cell[1:] else float(cell)
        return cell or None

    if way == "workbook":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append([typed(cell) for cell in row])
        book.save(path)
        return
    delimiter, encoding = {"Windows": (",", "cp1252"), "Unicode": ("\t", "utf-16"), "German": (";", "utf-8-sig")}[way]
    if way == "German":
        rows = [[cell.replace(".", ",") if isinstance(typed(cell), float) else cell for cell in row] for row in rows]
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([*([*row, "", ""] for row in rows), [""] * len(rows[0])])


def test_the_misread_cases_as_spreadsheets_save_them(misread, tmp_path):
    warnings.filterwarnings("ignore", "These columns", dc.BayesDCWarning)
    saved = tmp_path / "saved"
    for path in misread.glob("*.csv"):
        if path.name.startswith("season"):  # these are plain tables, whose trouble comes later
            continue
        read = dc.read_odds if path.name.startswith("odds") else dc.read_matches
        expected = None if path.name == "status_unknown.csv" else read(path)
        for way in ("workbook", "Windows", "Unicode", "German"):
            as_a_spreadsheet_saves_it(list(csv.reader(path.read_text().splitlines())), saved, way)
            if expected is None:
                with pytest.raises(DataError, match="3: status 'ausgefallen'"):
                    read(saved)
            else:
                pd.testing.assert_frame_equal(read(saved), expected, obj=f"{path.name}, {way}")


def test_every_sheet_of_a_workbook_is_accounted_for(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["invented"]}).to_excel(book, sheet_name="Notes")
        CLEAN[:1].to_excel(book, sheet_name="Early")
        CLEAN[1:].to_excel(book, sheet_name="Late")
    table = dc.read_matches(tmp_path / "book.xlsx")
    pd.testing.assert_frame_equal(table, CLEAN)
    assert dc.account(table).endswith("book.xlsx, sheet 'Notes'.")


def test_remarks_are_accounted_for(write):
    account = dc.account(dc.read_matches(write(SAVED["remarks"])))
    assert account == "Read 5 rows: 2 results, 0 unplayed fixtures, 3 with no match (line 2, line 4, line 6)."


def test_a_club_whose_name_starts_like_a_remark(write):
    path = write("home,away,date", "Total Network,Corvane,2024-03-02")
    assert dc.read_matches(path).home_team.tolist() == ["Total Network"]
    for header in ("team,odds", "selection,odds"):
        path = write(header, "Total Network,2", "Corvane,3", "Total,5")
        assert dc.read_odds(path).selection.tolist() == ["Total Network", "Corvane"]


def test_a_market_whose_name_starts_like_a_remark(write):
    path = write("market,match,selection,line,odds", "total,Aldervik v Corvane,over,2.5,1.9", "Total,,,,1.9")
    assert dc.read_odds(path).market.tolist() == ["total"]


def test_a_number_that_could_be_read_two_ways(write):
    path = write("date;home;away;crowd", "2024-03-02;A;B;12.500")
    with pytest.raises(DataError, match=r"line 2: crowd '12.500'.*--decimal"):
        dc.read_matches(path)
    assert [dc.read_matches(path, decimal=mark).crowd[0] for mark in ".,"] == [12.5, 12_500]
    assert dc.read_matches(CLEAN.assign(crowd=1.125, note="2,5")).crowd[0] == 1.125


@pytest.mark.parametrize("above", [[], ["A title"]], ids=["even rows", "ragged rows"])
def test_lines_are_counted_as_an_editor_does(write, above):
    path = write(*above, f"{HEADER},note", "", f'{ROWS[0]},"two\nlines"', ROWS[1].replace(",1,1,", ",x,1,") + ",")
    with pytest.raises(DataError, match=f"line {5 + len(above)}: home_goals 'x'"):
        dc.read_matches(path)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (f'{HEADER},note\n{ROWS[0]},"oops\n{ROWS[1]},\n'.encode(), "line 2: a quotation mark is never closed"),
        (f"{HEADER},Date\n{ROWS[0]},2024-05-05\n".encode(), "two columns headed 'date'"),
        ("\n".join(ROWS).encode(), "has no header: line 1 is already data"),
        (gzip.compress(TEXT.encode())[:-20], "Could not read"),
        (b"PK\x03\x04 cut short", "not a workbook"),
        (b"PAR1 cut short", "damaged Parquet"),
        (b'{"matches": [', "not valid JSON"),
        (b'```json\n{"matches": []}\n```', "not valid JSON.*line 1"),
        (b'{"matches": 3}', "no column for home_team or away_team or date or home_goals or away_goals"),
        (b"\x89PNG\r\n" + bytes(range(256)) * 3 + b"\x81", "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read(write, content, words):
    with pytest.raises(DataError, match=words):
        dc.read_matches(write(content))


def test_a_file_that_is_not_there(tmp_path):
    for source, words in [(tmp_path / "none.csv", "no file"), (tmp_path, "folder"), ("internationals", "fetch")]:
        with pytest.raises(DataError, match=words):
            dc.read_matches(source)
    with pytest.raises(dc.BayesDCError, match="nothing to read"):
        dc.read_matches([])


def test_size_limits_hold_after_unpacking(write, tmp_path, monkeypatch):
    big = (TEXT * 100).encode()
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/worksheets/sheet1.xml", big)
    pd.DataFrame({"home": ["a" * 9_000, "b" * 9_000]}).to_parquet(tmp_path / "table.parquet", write_statistics=False)
    monkeypatch.setattr(limits, "FILE_BYTES", 5_000)
    with pytest.raises(LimitError, match="bytes"):
        dc.read_matches(write(big))
    for path in (write(gzip.compress(big)), tmp_path / "book.xlsx", tmp_path / "table.parquet"):
        with pytest.raises(LimitError, match="unpacked"):
            dc.read_matches(path)
    monkeypatch.setattr(limits, "CELLS", 100)
    with pytest.raises(LimitError, match="cells"):
        dc.read_matches(write(TEXT + "," * 50))


LONG = "x" * 1_000_000


@pytest.mark.parametrize(
    ("column", "options"),
    [
        (lambda: pa.DictionaryArray.from_arrays(np.zeros(8_000, np.int32), [LONG]), {"store_schema": False}),
        (lambda: pa.DictionaryArray.from_arrays(np.zeros(8_000, np.int32), [LONG]), {}),
        (
            lambda: pa.chunked_array([pa.array([LONG[:100_000]] * 100)] * 6),
            {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"},
        ),
    ],
    ids=["repeated text", "categories", "stored by difference"],
)
def test_a_small_parquet_file_of_vast_content(tmp_path, monkeypatch, column, options):
    monkeypatch.setattr(limits, "FILE_BYTES", 20_000_000)
    parquet.write_table(pa.table({"home_team": column()}), tmp_path / "vast.parquet", compression="zstd", **options)
    assert (tmp_path / "vast.parquet").stat().st_size < 20_000
    with pytest.raises(LimitError, match="unpacked"):
        dc.read_matches(tmp_path / "vast.parquet")


def test_a_small_workbook_of_vast_content(tmp_path):
    far = openpyxl.Workbook()
    far.active["A1"] = far.active["XFD1048576"] = 1
    far.save(tmp_path / "far.xlsx")
    with zipfile.ZipFile(tmp_path / "repeated.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", f"<sst><si><t>{LONG}</t></si></sst>")
        book.writestr("xl/worksheets/sheet1.xml", '<c t="s"><v>0</v></c>' * 8_000)
    for name in ("far.xlsx", "repeated.xlsx"):
        with pytest.raises(LimitError, match="unpacked"):
            dc.read_matches(tmp_path / name)


def test_football_data_keeps_shots_and_the_users_columns(write):
    table = dc.read_matches(
        write(
            "Div,Date,Time,HT,AT,FTHG,FTAG,FTR,HTHG,HTAG,HS,AS,HST,AST,HC,HxG,AxG,B365H,AHh,ZZH,ZZD,ZZA,Rain",
            "X1,02/03/24,15:00,A,B,2,1,H,0,1,14,9,6,3,5,1.7,0.8,1.9,-0.5,2,3,4,1",
        )
    )
    assert table.drop(columns=["date", "kick_off"]).loc[0].to_dict() == {
        "home_team": "A",
        "away_team": "B",
        "home_goals": 2,
        "away_goals": 1,
        "neutral": False,
        "home_shots": 14,
        "away_shots": 9,
        "home_shots_on_target": 6,
        "away_shots_on_target": 3,
        "home_goals_ht": 0,
        "away_goals_ht": 1,
        "home_corners": 5,
        "home_xg": 1.7,
        "away_xg": 0.8,
        "competition": "X1",
        "rain": 1,
    }


def test_football_data_extra_leagues(write):
    path = write("Country,League,Season,Date,Time,Home,Away,HG,AG,Res", "Vale,Serie A,2024,02/03/2024,22:30,A,B,1,0,H")
    row = dc.read_matches(path).loc[0, ["date", *TEAMS, *GOALS, "neutral", "competition", "season"]]
    assert row.tolist() == [pd.Timestamp("2024-03-02"), "A", "B", 1, 0, False, "Vale Serie A", "2024"]


def test_the_world_cup_workbook(write):
    table = dc.read_matches(
        write(
            "Competition,Home,Away,Date,HGFT,AGFT,HG1st,AG1st,HG2nd,AG2nd,HGET,AGET,HGP,HGP,Finished,H-Avg,D-Avg,A-Avg",
            "World Cup 2014,Brazil,Aldervik,2014-06-12,3,1,1,1,2,0,,,,,90 minutes,1.3,5,12",
            # Full time includes extra time in this one.
            "World Cup 2014,Aldervik,Corvane,2014-07-01,2,1,0,0,1,1,1,0,,,Extra time,2,3,4",
            "World Cup 2022,Brazil,Corvane,2022-12-09,1,1,0,0,1,1,1,1,2,4,Penalties,2,3,4",
        )
    )
    assert table.home_goals.tolist() == [3, 1, 1]
    assert table.home_goals_aet.tolist() == [pd.NA, 2, 2]
    assert table.winner.fillna("").tolist() == ["", "Aldervik", "Corvane"]
    assert table.neutral.tolist() == [False, True, True]
    assert len(table.columns) == 14


def test_fbref(write):
    path = write(
        "Round,Wk,Day,Date,Time,Home,xG,Score,xG,Away,Attendance,Venue,Referee,Match Report,Notes",
        "Final,,Sat,2024-03-02,18:00 (12:00),Aldervik eng,1.9,(4) 1–1 (3),0.6,de Corvane,900,Vale Park,,Match Report,",
        ",,,,,,,,,,,,,,",
    )
    for source in (path, pd.read_csv(path)):
        assert dc.read_matches(source).drop(columns=["date", "kick_off"]).loc[0].to_dict() == {
            "home_team": "Aldervik",
            "away_team": "Corvane",
            "home_goals": 1,
            "away_goals": 1,
            "neutral": False,
            "home_pens": 4,
            "away_pens": 3,
            "winner": "Aldervik",
            "round": "Final",
            "home_xg": 1.9,
            "away_xg": 0.6,
        }


def test_fixturedownload(write):
    path = write(
        "Match Number,Round Number,Date,Location,Home Team,Away Team,Result", "1,1,02/03/2024 19:00,X,A,B,2 - 1"
    )
    row = dc.read_matches(path).loc[0, ["date", *TEAMS, *GOALS, "neutral", "round"]]
    assert row.tolist() == [pd.Timestamp("2024-03-02"), "A", "B", 2, 1, False, "1"]


def test_openfootball(write):
    scores = [{"ht": [1, 0], "ft": [2, 1]}, [0, 0], {}, None, {"ft": [0, 1], "et": [1, 1]}]
    matches = [
        {"round": "Matchday 1", "date": f"2024-03-0{day}", "team1": "A", "team2": "B", "score": score}
        for day, score in enumerate(scores, 1)
    ]
    table = dc.read_matches(write(json.dumps({"name": "Vale League 2023/24", "matches": matches})))
    assert table.away_goals.tolist() == [1, 0, pd.NA, pd.NA, 1]
    # The last is a second leg, lost in 90 minutes and won in extra time.
    assert table.loc[4, ["competition", "season", "home_goals_aet", "winner"]].tolist() == [
        "Vale League",
        "2023/24",
        1,
        "A",
    ]
    older = {
        "rounds": [
            {
                "name": "1",
                "matches": [
                    {"date": "2024-03-01", "team1": {"name": "A"}, "team2": {"name": "B"}, "score1": 2, "score2": 1}
                ],
            }
        ]
    }
    assert dc.read_matches(write(json.dumps(older))).loc[0].tolist()[1:] == ["A", "B", 2, 1, False, "1"]
    with pytest.raises(DataError, match="record 1"):
        dc.read_matches(write(json.dumps([matches[0] | {"score": [2]}])))


def test_the_command_line_passes_the_reading_options(write, tmp_path, capsys):
    results = write("date,Wir,away,score", "02/03/2024,Aldervik FC,Corv,2-0", "09/03/2024,Corvane,Aldervik,1-1")
    command = ["fit", str(results), "--method", "laplace", "-o", str(tmp_path / "fit.nc"), "--column", "Wir=home_team"]
    assert main(command) == 1
    assert "--date-order" in capsys.readouterr().err
    assert main([*command, "--alias", "Corv"]) == 1
    assert "joined by =" in capsys.readouterr().err
    aliases = write("alias,team", "Aldervik FC,Aldervik", name="aliases.csv")
    assert main([*command, "--date-order", "day-first", "--alias", "Corv=Corvane", "--aliases", str(aliases)]) == 0
    fit = dc.load(tmp_path / "fit.nc")
    assert (list(fit.teams), fit.as_of) == (["Aldervik", "Corvane"], pd.Timestamp("2024-03-10"))


CELLS = st.text(alphabet='ab ,;|"\n\té', max_size=6)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(rows=st.lists(st.lists(CELLS, min_size=1, max_size=5), max_size=5), delimiter=st.sampled_from(",;|\t"))
def test_text_is_split_as_it_was_written(rows, delimiter):
    header = [f"title {number}" for number in range(9)]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows([header, *rows])
    grid = read_delimited("text", text.getvalue(), lambda row: row == header)
    found = [grid.row(at)[: len(row)] for at, row in enumerate(rows, 1)]
    assert found == [[" ".join(cell.split()) for cell in row] for row in rows]


@pytest.mark.parametrize(
    "lines",
    [
        ("date,home,away,home_goals,away_goals,score", "2025-08-23,Aldervik,Corvane,Ness 10'; Orr 55',,2-0"),
        ("date,home,away,home_goals,away_goals,home_score,away_score", "2025-08-23,Aldervik,Corvane,Ness; Orr,,2,0"),
        ("date,home,away,score,result", '2025-08-23,Aldervik,Corvane,"Ness 45+1-2, Orr 55\'",2-0'),
        ("date,team,opponent,home,away,gf,ga", "2025-08-23,Corvane,Aldervik,0,1,0,2"),
        ("date,home,away,team1,team2,score", "2025-08-23,true,false,Aldervik,Corvane,2-0"),
        ("date,home,away,match,score", "2025-08-23,17,4,Aldervik v Corvane,2-0"),
        ("date,kickoff,home,away,score", "Saturday,2025-08-23 15:00,Aldervik,Corvane,2-0"),
        ("date,team,opponent,venue,side,gf,ga", "2025-08-23,Corvane,Aldervik,Vale Park,away,0,2"),
    ],
    ids=lambda lines: lines[0],
)
def test_of_two_columns_the_one_whose_cells_fit_wins(write, lines):
    row = dc.read_matches(write(*lines)).loc[0, ["date", *TEAMS, *GOALS]]
    assert row.tolist() == [pd.Timestamp("2025-08-23"), "Aldervik", "Corvane", 2, 0]


def test_a_log_whose_game_is_no_match(cases):
    table = dc.read_matches(cases / "meaning/wrong_column_wins.csv")
    assert table[[*TEAMS, *GOALS]].to_numpy().tolist() == [["Aldervik", "Corvane", 2, 0]]


def test_flags_are_never_teams(write):
    with pytest.raises(DataError, match="yes or no under 'home'"):
        dc.read_matches(write("date,Wir,Sie,home,away", "2025-08-23,A,B,1,0", "2025-08-30,A,C,0,1"))


def test_figures_under_one_title_follow_the_teams(write):
    table = dc.read_matches(write("Date,Away,xG,Goals,Home,xG,Goals", "2025-08-23,Corvane,0.4,0,Aldervik,1.7,2"))
    assert table.loc[0, ["home_team", "home_goals", "home_xg", "away_xg"]].tolist() == ["Aldervik", 2, 1.7, 0.4]


def test_a_time_that_is_not_the_kick_off(write):
    table = dc.read_matches(write("commence_time,time,home,away", "2025-08-23T15:00Z,2025-08-20T09:00Z,A,B"))
    assert table.kick_off[0] == pd.Timestamp("2025-08-23 15:00")
    assert dc.read_matches(write("date,time,home,away", "2025-08-23,0.5,A,B")).time[0] == 0.5


def test_common_headers_do_not_make_a_file_football_datas(write):
    with pytest.raises(DataError, match="day or the month"):
        dc.read_matches(write("Country,League,Date,Time,Home,Away", "Vale,First,02/03/2024,15:00,A,B"))


def test_one_message_names_all_that_is_missing(write):
    path = write("Tag,Wir,Sie,W,S", "2025-08-23,Aldervik,Corvane,2,0")
    with pytest.raises(DataError, match="'Tag', 'Wir', 'Sie', 'W', 'S'") as caught:
        dc.read_matches(path)
    advice = json.loads(re.search(r"columns=(\{.*?\})", str(caught.value))[1])
    columns = dict(zip(["Wir", "Sie", "Tag", "W", "S"], advice.values(), strict=True))
    assert dc.read_matches(path, columns=columns).loc[0, [*TEAMS, *GOALS]].tolist() == ["Aldervik", "Corvane", 2, 0]


@pytest.mark.parametrize("read", [dc.read_matches, dc.read_odds])
@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"message": "Your token is invalid.", "errorCode": 400}', "error reply.*token is invalid"),
        ('{"get": "fixtures", "errors": {"requests": "Limit reached"}, "response": []}', "error reply.*Limit reached"),
        ('{"error": {"code": 403, "reason": "Forbidden"}}', "error reply.*Forbidden"),
        ('{"errors": [{"message": "No such season"}], "data": null}', "error reply.*No such season"),
        ('{"get": "fixtures", "errors": [], "results": 0, "response": []}', "is empty"),
        ("<!DOCTYPE html>\n<html><body>Sign in</body></html>", "web page"),
        ("404: Not Found", "error.*404: Not Found"),
        ("Spring\n22/03/2024;Aldervik;Corvane;2;0\n29/03/2024;Corvane;Aldervik;1;1", "no header: line 2"),
    ],
)
def test_what_is_no_table_is_called_what_it_is(write, read, content, words):
    with pytest.raises(DataError, match=words):
        read(write(content))


def test_a_pattern_stands_for_its_files_in_order(write, tmp_path, monkeypatch):
    write(HEADER, ROWS[1], name="b.csv")
    write(HEADER, ROWS[0], name="a.csv")
    monkeypatch.chdir(tmp_path)
    for pattern in (tmp_path / "*.csv", "?.csv", ["[ab].csv"]):
        pd.testing.assert_frame_equal(dc.read_matches(pattern), CLEAN)
    with pytest.raises(DataError, match=r"No file fits the pattern \*.tsv"):
        dc.read_matches("a.csv", "*.tsv")
    assert len(dc.read_matches(write(HEADER, ROWS[0], name="[ab].csv"))) == 1
