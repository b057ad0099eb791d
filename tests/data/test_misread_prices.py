"""Prices that are easily misread. Each case stands for a kind, so others of its kind follow it."""

import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.data.odds import as_odds
from bayes_dc.errors import DataError

pytestmark = pytest.mark.filterwarnings("error")
MATCH, ROW = "date,home_team,away_team", "2026-03-08,Corvane,Aldervik"


def bets(table, *columns):
    chosen = table[[*columns, "market", "selection", "line", "odds"]]
    return [tuple(row) for row in chosen.to_numpy(object, na_value=None)]


def test_the_odds_api(misread):
    table = dc.read_odds(misread / "nested_odds.json")
    assert (set(table.bookmaker), set(table.competition)) == ({"Vale Bet"}, {"Vale League"})
    assert bets(table, "side") == [
        *[("back", "1x2", side, None, odds) for side, odds in (("away", 2.3), ("home", 3.1), ("draw", 3.3))],
        *[("lay", "1x2", side, None, odds) for side, odds in (("away", 2.4), ("home", 3.3), ("draw", 3.5))],
        *[("back", "total", "over", 2.5, 1.95), ("back", "total", "under", 2.5, 1.87)],
        *[("back", "asian_handicap", "away", -0.25, 1.98), ("back", "asian_handicap", "home", 0.25, 1.88)],
    ]
    assert len(dc.read_matches(misread / "nested_odds.json")) == 1


def test_periods(misread):
    table = dc.read_odds(misread / "odds_periods.csv")
    assert table.groupby("market").odds.agg(list).to_dict() == {"1x2": [3.1, 3.3, 2.3], "first_half:1x2": [3.7, 2.1, 3]}


def test_back_and_lay(misread):
    table = dc.read_odds(misread / "odds_back_and_lay.csv")
    assert table.groupby("side").odds.agg(list).to_dict() == {"back": [3.2, 3.45, 2.44], "lay": [3.35, 3.6, 2.52]}


@pytest.mark.parametrize("name", ["nested_odds.json", "odds_periods.csv", "odds_back_and_lay.csv"])
def test_halves_and_sides_survive_saving(misread, write, name):
    table = dc.read_odds(misread / name)
    pd.testing.assert_frame_equal(dc.read_odds(write(table.to_csv(index=False))), table)
    pd.testing.assert_frame_equal(as_odds(table), table)


@pytest.mark.parametrize(
    ("headers", "cells", "side", "market"),
    [
        ("market", "Half Time Result", "back", "first_half:1x2"),
        ("market", "1X2 (2nd half)", "back", "second_half:1x2"),
        ("market", "h2h_h1", "back", "first_half:1x2"),
        ("market", "1X2 1. Halbzeit", "back", "first_half:1x2"),
        ("market", "Match Odds - Lay", "lay", "1x2"),
        ("market,half", "1X2,1", "back", "first_half:1x2"),
        ("market,period", "1X2,0", "back", "1x2"),
        ("market,when", "1X2,HT", "back", "first_half:1x2"),
        ("market,Tiempo", "1X2,Primer tiempo", "back", "first_half:1x2"),
        ("market,type", "1X2,LAY", "lay", "1x2"),
        ("market,bet_type", "1X2,lay", "lay", "1x2"),
        ("market,B/L", "1X2,L", "lay", "1x2"),
        ("market,is_lay", "1X2,true", "lay", "1x2"),
    ],
)
def test_other_ways_to_give_a_half_or_a_side(write, headers, cells, side, market):
    table = dc.read_odds(write(f"{MATCH},{headers},selection,odds", f"{ROW},{cells},Corvane,2"))
    assert bets(table, "side") == [(side, market, "home", None, 2)]


@pytest.mark.parametrize(
    ("headers", "cells"),
    [
        ("market", "Corners 1X2"),
        ("market", "To qualify"),
        ("market", "Last team to score"),
        ("market,period", "1X2,first 10 minutes"),
        ("market,period", "1X2,including extra time"),
        ("market,period", "1X2,pierwsza połowa"),
        ("market,type", "1X2,corners"),
        ("market,in_play", "1X2,yes"),
        ("market,minute", "1X2,55"),
    ],
)
def test_what_is_not_understood_is_never_a_price_on_goals(write, headers, cells):
    table = dc.read_odds(write(f"{MATCH},{headers},selection,odds", f"{ROW},{cells},Corvane,2"))
    assert table.market[0] != "1x2"
    assert table.odds.isna().all()
    assert "not a market" in table.problem[0]
    assert "not a market" in dc.account(table)


def test_an_unread_column_that_tells_two_prices_apart(write):
    path = write(f"{MATCH},source,selection,odds", f"{ROW},Vale Bet,home,2", f"{ROW},Harbour,home,2.1")
    with pytest.raises(DataError, match=r"line 3: source 'Harbour'.*columns="):
        dc.read_odds(path)
    assert dc.read_odds(path, columns={"source": "bookmaker"}).odds.tolist() == [2, 2.1]


def test_a_tidy_table_with_a_column_of_periods(league):
    odds = league.odds().head(3)
    table = as_odds(pd.concat([odds.assign(period="FT"), odds.assign(period="1H", odds=3.0)]))
    assert table.market.tolist() == ["1x2"] * 3 + ["first_half:1x2"] * 3


def test_back_and_lay_side_by_side(write):
    for lines in (
        [f"{MATCH},selection,back,lay", f"{ROW},home,3.2,3.35"],
        [f"{MATCH},back_home_odds,lay_home_odds", f"{ROW},3.2,3.35"],
        [f"{MATCH},side,odds_home", f"{ROW},back,3.2", f"{ROW},lay,3.35"],
        ["team,Vale back,Vale lay", "Corvane,3.2,3.35"],
        ["selection,side,odds", "Corvane,back,3.2", "Corvane,lay,3.35"],
    ):
        table = dc.read_odds(write(*lines))
        assert (table.side.tolist(), table.odds.tolist()) == (["back", "lay"], [3.2, 3.35])
        assert table.bookmaker.nunique() == table.selection.nunique() == 1


def test_a_handicap_with_a_draw_is_no_asian_handicap(write):
    path = write(f"{MATCH},1,X,2,handicap,handicap_home,handicap_draw,handicap_away", f"{ROW},3,3,3,-1,2.1,3.5,2.9")
    with pytest.warns(dc.BayesDCWarning, match="handicap_home, handicap_draw, handicap_away"):
        assert set(dc.read_odds(path).market) == {"1x2"}


def test_a_half_whose_selection_is_a_number_and_a_bookmaker_that_starts_like_one(write):
    headers = "1st half 1,1st half X,1st half 2,1xBet 1X,1xBet 12,1xBet X2"
    table = dc.read_odds(write(f"{MATCH},{headers}", f"{ROW},3.7,2.1,3,1.6,1.3,1.35"))
    assert table.market.tolist() == ["first_half:1x2"] * 3 + ["double_chance"] * 3
    assert table.bookmaker[3] == "1xBet"


def test_columns_added_to_a_football_data_file(write):
    header = "Div,Date,HomeTeam,AwayTeam,B365H,B365H_HT,cards_over_4.5,cards_under_4.5"
    with pytest.warns(dc.BayesDCWarning, match="cards_over_4.5"):
        table = dc.read_odds(write(header, f"X1,{ROW},3.1,3.7,1.8,1.9"))
    assert bets(table) == [("1x2", "home", None, 3.1), ("first_half:1x2", "home", None, 3.7)]


def test_goals_and_counts_beside_the_prices_are_no_prices(write):
    header = f"{MATCH},FTHome,FTAway,HTHome,HTAway,HomeFouls,AwayFouls,HomeElo,AwayElo,OddHome,OddDraw,OddAway"
    table = dc.read_odds(write(header, f"{ROW},3,2,2,2,11,14,1650.5,1702.1,3.1,3.3,2.3"))
    assert (table.odds.tolist(), dc.account(table)) == ([3.1, 3.3, 2.3], "Read 3 prices from 1 bookmaker.")


def test_half_time_full_time(write):
    table = dc.read_odds(write(f"{MATCH},market,selection,odds", f"{ROW},HT/FT,X/1,5", f"{ROW},HT/FT,Corvane/Draw,15"))
    assert bets(table) == [
        ("half_time_full_time", "draw/home", None, 5),
        ("half_time_full_time", "home/draw", None, 15),
    ]


def test_other_markets_are_named_as_left_out(misread):
    with pytest.warns(
        dc.BayesDCWarning, match="left out.*corners_over_9.5, corners_under_9.5, cards_over_4.5, cards_un"
    ):
        table = dc.read_odds(misread / "odds_other_markets.csv")
    assert bets(table)[3:] == [("first_half:total", "over", 0.5, 1.4), ("first_half:total", "under", 0.5, 2.9)]
    assert "corners_over_9.5" in dc.account(table)


@pytest.mark.parametrize(
    "headers",
    [
        "tackles_over_2.5,tackles_under_2.5",
        "Ecken Over 3.5,Ecken Under 3.5",
        "cs_1_0,cs_0_1",
        "corners_home,corners_away",
        "odds_odd,odds_even",
    ],
)
def test_other_columns_that_are_left_out(write, headers):
    with pytest.warns(dc.BayesDCWarning, match=f"left out.*{headers.replace(',', ', ')}"):
        assert len(dc.read_odds(write(f"{MATCH},1,X,2,{headers}", f"{ROW},3.1,3.3,2.3,1.85,1.95"))) == 3


@pytest.mark.parametrize(
    ("headers", "market"),
    [
        ("HT 1,HT X,HT 2", "first_half:1x2"),
        ("odds_1st_half_home,odds_1st_half_draw,odds_1st_half_away", "first_half:1x2"),
        ("HalfTimeHome,HalfTimeDraw,HalfTimeAway", "first_half:1x2"),
        ("2H Over 1.5,2H Under 1.5", "second_half:total"),
        ("home_over_1.5,home_under_1.5", "home_total"),
        ("Draw no bet home,Draw no bet away", "draw_no_bet"),
    ],
)
def test_other_markets_in_headers(write, headers, market):
    size = headers.count(",") + 1
    table = dc.read_odds(write(f"{MATCH},{headers}", ",".join([ROW, *["2.1"] * size])))
    assert (table.market.tolist(), set(table.bookmaker)) == ([market] * size, {"Bookmaker"})


@pytest.mark.parametrize("pattern", ["{name} {bet}", "{bet}_{name}", "{name} odds {bet}"])
@pytest.mark.parametrize(
    "name",
    ["Vale Bet", "ValeBet", "William Hill", "Bet at Home", "Asian Connect", "Sporting Odds", "Total Bet", "Bet 1"],
)
def test_a_bookmakers_name_stays_whole(write, pattern, name):
    headers = [pattern.format(name=name, bet=bet) for bet in ("home", "draw", "away", "over 2.5", "under 2.5")]
    table = dc.read_odds(write(",".join([MATCH, *headers]), f"{ROW},3.1,3.3,2.3,1.9,1.9"))
    assert (set(table.bookmaker), table.market.tolist()) == ({name}, ["1x2"] * 3 + ["total"] * 2)


@pytest.mark.parametrize("header", ["Bet", "Wager on"])
def test_events_in_an_unread_column_are_asked_about(write, header):
    path = write(f"Club,{header},Odds", "Corvane,Winner,4.2", "Aldervik,Relegation,1.25")
    with pytest.raises(DataError, match=f'"{header}": "market"'):
        dc.read_odds(path)
    assert dc.read_odds(path, columns={header: "market"}).market.tolist() == ["champion", "relegated"]
    assert set(dc.read_odds(path, columns={header: None}).market) == {"champion"}
    assert len(dc.read_odds(write(f"Club,{header},Odds", "Corvane,Outright,4.2"))) == 1


def test_days_are_no_bookmakers(write):
    path = write("team,2026-06-11,2026-06-12", "Corvane,5.5,5.75", "Aldervik,3.1,3")
    with pytest.raises(DataError, match='"2026-06-12": "odds"'):
        dc.read_odds(path)
    assert dc.read_odds(path, columns={"2026-06-12": "odds"}).odds.tolist() == [5.75, 3]


def test_an_outright_list_with_no_known_column_of_teams_gets_advice_that_works(write):
    path = write("entrant,odds_decimal", "COR,5.5")
    with pytest.raises(DataError, match=r'outright prices.*"team"'):
        dc.read_odds(path)
    assert bets(dc.read_odds(path, columns={"entrant": "team"})) == [("champion", "COR", None, 5.5)]


def test_two_columns_for_one_bet_give_one_price(write):
    with pytest.warns(dc.BayesDCWarning, match="given again"):
        assert as_odds(write(f"{MATCH},odds_home,odds_1,odds_draw", f"{ROW},2,2.1,3.3")).odds.tolist() == [2.1, 3.3]


def test_percentages(misread):
    table = dc.read_odds(misread / "odds_are_percentages.csv")
    assert table.odds.isna().all()
    assert table.problem.str.contains("percentages").all()


@pytest.mark.parametrize(
    ("headers", "cells", "cause"),
    [
        ("1,X,2", "30%,29%,41%", "percentages"),
        ("1,X,2", "92,5,3", "percentages"),
        ("1,X,2", "33,30,43", "percentages"),
        ("over_2.5,under_2.5", "52,48", "percentages"),
        ("1,X,2", "0.3,0.29,0.41", "probabilities"),
    ],
)
def test_other_chances_in_place_of_odds(write, headers, cells, cause):
    assert dc.read_odds(write(f"{MATCH},{headers}", f"{ROW},{cells}")).problem.str.contains(cause).all()


def test_long_odds_that_add_up_to_a_hundred_are_odds(write):
    assert dc.read_odds(write(f"{MATCH},1,X,2", f"{ROW},1.03,17,82")).problem.isna().all()


def test_percentages_in_a_tidy_table(league):
    odds = league.odds().head(50)
    assert as_odds(odds.assign(odds=100 / odds.odds)).problem.str.contains("percentages").all()


def test_the_account_of_odds(cases, league):
    account = dc.account(dc.read_odds(cases / "odds_margin.csv"))
    assert account.startswith("Read 23 prices from 1 bookmaker. Problem with 3")
    assert dc.account(league.odds().head(5)) == "Read 5 prices from 1 bookmaker."
    with pytest.raises(dc.BayesDCError, match="got str"):
        dc.account("odds.csv")


@pytest.mark.parametrize("option", [{"bookmaker": ["Pinnacle"]}, {"bookmaker": None}, {"event": 3}])
def test_a_bookmaker_is_one_name(cases, option):
    with pytest.raises(dc.BayesDCError, match="must be one name"):
        dc.read_odds(cases / "odds_margin.csv", **option)
