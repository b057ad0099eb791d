import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.data.odds.reader import COLUMNS, as_odds
from bayes_dc.data.odds.taken import read_bets
from bayes_dc.errors import DataError

pytestmark = pytest.mark.filterwarnings("error")
MATCH, ROW = "date,home_team,away_team", "2024-03-02,Aldervik,Corvane"


def bets(table, *columns):
    chosen = table[[*columns, "market", "selection", "line", "odds"]]
    return [tuple(row) for row in chosen.to_numpy(object, na_value=None)]


def books(table):
    return [book for _, book in table.groupby("date")]


def test_a_bad_price_is_flagged_and_changes_no_other_row(cases):
    table = dc.read_odds(cases / "odds_margin.csv")
    assert tuple(table) == COLUMNS
    assert set(table.timing) == {"early"}
    *sound, incomplete, zero, american, fractional = books(table)
    assert [book.odds.tolist() for book in sound] == [[2, 3.4, 3.8], [1.1, 7, 101], [2.2, 3.7, 4.2], [2, 4, 4]]
    assert incomplete.selection.tolist() == ["home", "away"]
    np.testing.assert_array_equal(zero.odds, [np.nan, 3.4, 3.8])
    assert american.problem.str.contains("not decimal.*american").all()
    assert fractional.problem.str.contains("not decimal.*fractional").all()
    assert (table.odds.isna() == table.problem.notna()).all()


def test_declared_formats(cases):
    american = books(dc.read_odds(cases / "odds_margin.csv", odds_format="american"))
    np.testing.assert_allclose(american[6].odds, [1.8, 3.4, 3.8])
    assert american[0].problem.str.startswith("not American").all()
    fractional = books(dc.read_odds(cases / "odds_margin.csv", odds_format="fractional"))
    np.testing.assert_allclose(fractional[7].odds, [2.25, 3.25, 3])
    with pytest.raises(dc.BayesDCError, match="Choose from"):
        dc.read_odds(cases / "odds_margin.csv", odds_format="malay")


def test_american_odds_without_signs_are_not_long_decimal_ones(write):
    path = write(f"{MATCH},1,X,2", f"{ROW},150,220,180")
    assert dc.read_odds(path).problem.str.contains("American").all()
    np.testing.assert_allclose(dc.read_odds(path, odds_format="american").odds, [2.5, 3.2, 2.8])


def test_early_and_closing_are_kept_apart(cases):
    table = dc.read_odds(cases / "odds_early_and_closing.csv")
    assert set(table.bookmaker) == {"Market average"}
    assert table.groupby(["date", "timing"]).odds.agg(list).tolist() == [
        [1.8, 3.6, 4.6],
        [2, 3.4, 3.8],
        [2.4, 3.1],
        [2.5, 3.2, 2.9],
    ]


def test_football_data_headers(write):
    cells = {
        "BFD": 3.1,
        "BFDD": 3.2,
        "VCH": 2.1,
        "PSCA": 4.1,
        "BbMx>2.5": 1.9,
        "PC<2.5": 2.2,
        "HS": 12,
        "HTAG": 2,
        "AHh": -0.75,
        "PAHA": 1.8,
        "AHCh": -1,
        "AvgCAHH": 2.05,
        "BbAHh": 0,
        "BbAvAHA": 1.7,
        "BbAH": 20,
        "GBAH": '"-0.5,-1"',
        "GBAHH": 1.95,
        "LBAH": 0.3,
        "LBAHH": 1.9,
        "ZZH": 2,
        "ZZD": 3,
        "ZZA": 4,
        "WHH": "",
    }
    path = write(f"Div,Date,HomeTeam,AwayTeam,{','.join(cells)}", f"X1,{ROW},{','.join(map(str, cells.values()))}")
    table = dc.read_odds(path)
    assert bets(table, "bookmaker", "timing") == [
        ("Betfair Sportsbook", "early", "1x2", "draw", None, 3.1),
        ("Betfred", "early", "1x2", "draw", None, 3.2),
        ("BetVictor", "early", "1x2", "home", None, 2.1),
        ("Pinnacle", "closing", "1x2", "away", None, 4.1),
        ("Market maximum", "early", "total", "over", 2.5, 1.9),
        ("Pinnacle", "closing", "total", "under", 2.5, 2.2),
        ("Pinnacle", "early", "asian_handicap", "away", 0.75, 1.8),
        ("Market average", "closing", "asian_handicap", "home", -1, 2.05),
        ("Market average", "early", "asian_handicap", "away", 0, 1.7),
        ("Gamebookers", "early", "asian_handicap", "home", -0.75, 1.95),
        ("Ladbrokes", "early", "asian_handicap", "home", 0.3, None),
        *[("ZZ", "early", "1x2", side, None, odds) for side, odds in (("home", 2), ("draw", 3), ("away", 4))],
    ]
    assert set(table.competition) == {"X1"}


@pytest.mark.parametrize(
    ("headers", "bookmaker", "timing"),
    [
        ("Home Odds,Draw Odds,Away Odds", "Bookmaker", "early"),
        ("home,draw,away", "Bookmaker", "early"),
        ("OddHome,OddDraw,OddAway", "Bookmaker", "early"),
        ("odds1,oddsX,odds2", "Bookmaker", "early"),
        ("H_Max,D_Max,A_Max", "Market maximum", "early"),
        ("Betfair_Exch-H,Betfair_Exch-D,Betfair_Exch-A", "Betfair Exchange", "early"),
        ("pinnacle_closing_home,pinnacle_closing_draw,pinnacle_closing_away", "Pinnacle", "closing"),
    ],
)
def test_wide_tables(write, headers, bookmaker, timing):
    others = "home_goals,away_goals,home_rest_days,away_rest_days,home_result,away_result,p_home,p_draw,p_away"
    table = dc.read_odds(write(f"{MATCH},{others},{headers}", f"{ROW},2,3,4,5,2,3,0.5,0.3,0.2,2,3.4,3.8"))
    assert bets(table, "bookmaker", "timing") == [
        (bookmaker, timing, "1x2", side, None, odds) for side, odds in (("home", 2), ("draw", 3.4), ("away", 3.8))
    ]


def test_other_markets_in_a_wide_table(write):
    headers = "Over 2.5;Under25;btts_yes;btts_no;ah_line;ah_home;ah_away"
    path = write(f"{MATCH};{headers}".replace(",", ";"), ROW.replace(",", ";") + ";1,9;2;1,8;2,1;-0,25;1,925;1,95")
    table = dc.read_odds(path, timing="closing", bookmaker="bet 365")
    assert set(table.bookmaker + table.timing) == {"Bet365closing"}
    assert bets(table) == [
        *[("total", "over", 2.5, 1.9), ("total", "under", 2.5, 2), ("btts", "yes", None, 1.8)],
        *[("btts", "no", None, 2.1), ("asian_handicap", "home", -0.25, 1.925), ("asian_handicap", "away", 0.25, 1.95)],
    ]


@pytest.mark.parametrize(
    ("cells", "bet"),
    [
        ("Match Odds,Corvane,", ("1x2", "away", None, 2)),
        ("1X2,X,0", ("1x2", "draw", None, 2)),
        ("Over/Under,Over 2.5,", ("total", "over", 2.5, 2)),
        ("Over/Under 2.5 Goals,Under,", ("total", "under", 2.5, 2)),
        ("Over/Under 2.5 Goals,Under,0", ("total", "under", 2.5, 2)),
        ("totals,under,2/2.5", ("total", "under", 2.25, 2)),
        ("ah:-0.25,away,", ("asian_handicap", "away", 0.25, 2)),
        ("spreads,Corvane,–0.5", ("asian_handicap", "away", -0.5, 2)),
        ("Asian Handicap,Aldervik (-1.25),", ("asian_handicap", "home", -1.25, 2)),
        ("Correct Score,5:1,", ("correct_score", "5-1", None, 2)),
        ("Double Chance,1X,", ("double_chance", "home_or_draw", None, 2)),
        ("total,over,2.3", ("total", "over", 2.3, None)),
        ("total,over,", ("total", "over", None, None)),
        ("Corners,over,9.5", ("Corners", "over", 9.5, None)),
        ("1x2,Eskholt,", ("1x2", "eskholt", None, None)),
    ],
)
def test_long_tables(write, cells, bet):
    assert bets(dc.read_odds(write(f"{MATCH},market,selection,line,price", f"{ROW},{cells},2"))) == [bet]


def test_outright_lists(write):
    path = write("group;team;code;rank;Bet 365;Vale Bet", "A;Aldervik;ALD;1;5/2;evens", "A;Corvane;COR;2;200;")
    table = dc.read_odds(path, odds_format="fractional")
    assert bets(table, "bookmaker") == [
        ("Bet365", "champion", "Aldervik", None, 3.5),
        ("Vale Bet", "champion", "Aldervik", None, 2),
        ("Bet365", "champion", "Corvane", None, 201),
    ]
    assert table[["date", "home_team", "away_team"]].isna().all(axis=None)
    assert dc.read_odds(path).odds.isna().all()
    assert as_odds(table) is table
    dated = dc.read_odds(write("Date,Team,Odds", "2024-03-02,Corvane,1.5"), event="relegated")
    assert bets(dated, "date") == [(pd.Timestamp("2024-03-02"), "relegated", "Corvane", None, 1.5)]


def test_a_saved_table_reads_back_the_same(cases, write):
    table = dc.read_odds(cases / "odds_margin.csv", write("team,odds", "Corvane,9"))
    pd.testing.assert_frame_equal(dc.read_odds(write(table.to_csv(index=False))), table)


def test_overlapping_files_give_each_price_once(cases, write):
    path = cases / "odds_early_and_closing.csv"
    pd.testing.assert_frame_equal(dc.read_odds(path, path), dc.read_odds(path))
    with pytest.warns(dc.BayesDCWarning, match="last of each"):
        assert dc.read_odds(write(f"{MATCH},odds_home", f"{ROW},2", f"{ROW},2.1")).odds.tolist() == [2.1]


def test_what_is_refused(cases, write):
    for lines, words in [
        ([f"{MATCH},home_goals,away_goals", f"{ROW},2,3"], "no columns of odds"),
        ([f"{MATCH},timing,odds_home", f"{ROW},noon,2"], "line 2.*early or closing"),
        ([f"{MATCH},market,selection,odds", "2024-03-02,,,1x2,home,2"], "needs both teams"),
        (["market,selection,odds", "Match Odds,Corvane,2"], "needs the columns"),
    ]:
        with pytest.raises(DataError, match=words):
            dc.read_odds(write(*lines))
    with pytest.warns(dc.BayesDCWarning, match="no columns of odds in .*league_small"):
        assert len(dc.read_odds(cases / "league_small.csv", cases / "odds_margin.csv")) == 23


def test_columns_names_the_prices(write):
    path = write(f"{MATCH},Q1,Q2", f"{ROW},2,3")
    table = dc.read_odds(path, columns={"Q1": "odds_home", "Q2": "odds_away"})
    assert bets(table) == [("1x2", "home", None, 2), ("1x2", "away", None, 3)]


def test_a_tidy_table_is_still_checked(league):
    odds = league.odds().head(50)
    table = as_odds(odds)
    pd.testing.assert_frame_equal(table.drop(columns="problem"), odds)
    pd.testing.assert_frame_equal(dc.read_odds(odds), table, check_like=True)
    assert as_odds(table) is table
    assert len(as_odds(pd.concat([odds, odds]))) == 50
    assert as_odds(odds.assign(odds=0.5)).problem.str.contains("above 1").all()
    assert set(as_odds(odds.assign(timing="Close")).timing) == {"closing"}
    assert as_odds(odds.assign(line=odds.line + 0.1)).problem.count() == 20


@pytest.mark.parametrize(
    ("written", "line"),
    [
        *[("-1/2", -0.5), ("+3/4", 0.75), ("-1 1/4", -1.25), ("-1½", -1.5), ("3/2", 1.5)],
        *[("0/0.5", 0.25), ("-0/0.5", -0.25), ("0/-0.5", -0.25), ("-1/1.5", -1.25), ("0.5/2", None), ("1/3", None)],
    ],
)
def test_lines_as_fractions_and_as_two_halves(write, written, line):
    in_a_column = write(f"{MATCH},market,selection,line,odds", f"{ROW},AH,home,{written},2")
    assert bets(dc.read_odds(in_a_column)) == [("asian_handicap", "home", line, line and 2)]
    in_the_selection = write(f"{MATCH},market,selection,odds", f"{ROW},AH,Aldervik {written},2")
    assert bets(dc.read_odds(in_the_selection)) == [("asian_handicap", "home", line, line and 2)]


@pytest.mark.parametrize("written", ["2:1", "2 - 1", "2–1", "2:01", "02:01:00"])
def test_a_score_also_as_a_spreadsheet_turns_it_into_a_time(write, written):
    table = dc.read_odds(write(f"{MATCH},market,selection,odds", f"{ROW},Correct score,{written},9"))
    assert bets(table) == [("correct_score", "2-1", None, 9)]


def test_an_unknown_word_is_a_bookmaker_only_where_it_cannot_be_what_is_counted(write):
    headers = "tackles_over_2.5_odds,tackles_under_2.5_odds,vale_btts_yes,vale_btts_no,fair_home,fair_draw,fair_away"
    with pytest.warns(dc.BayesDCWarning, match="left out.*tackles_over_2.5_odds"):
        table = dc.read_odds(write(f"{MATCH},{headers}", f"{ROW},1.9,1.9,1.8,2.1,2.1,3.5,4.2"))
    assert (set(table.bookmaker), set(table.market)) == ({"Vale"}, {"btts"})


def ledger(write, header, *cells):
    return read_bets(write(f"{MATCH},selection,odds,{header}", *(f"{ROW},home,{each}" for each in cells)))


def test_a_liability_that_equals_the_stake_at_evens_needs_a_side(write):
    assert ledger(write, "stake,liability", "3,10,10", "3,10,20").side.tolist() == ["back", "lay"]
    with pytest.raises(DataError, match=r"line 2: stake '10', liability '10'.*a back or a lay"):
        ledger(write, "stake,liability", "2,10,10")
    assert ledger(write, "stake,liability,side", "2,10,10,back", "2,10,10,lay").side.tolist() == ["back", "lay"]


def test_a_promise_that_may_be_a_percentage_needs_its_sign(write):
    assert ledger(write, "stake,promised", "2,10,3.5%", "2,10,0.035", "9,10,120%").promised.tolist() == [0.035] * 2 + [
        1.2
    ]
    with pytest.raises(DataError, match=r"line 2: promised '3.5'.*% sign"):
        ledger(write, "stake,promised", "8,10,3.5")
