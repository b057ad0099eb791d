"""Settling the bets that were taken, and a card that knows of them."""

import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.cli import main

MATCH = ["date", "home_team", "away_team"]
HEADER = "date,home_team,away_team,market,selection,line,odds,stake"
RESULTS = """date,home,away,home_goals,away_goals,home_ht,away_ht,home_goal_minutes,away_goal_minutes,status
2026-01-03,Corvane,Eskholt,2,1,1,1,30;80,12,played
2026-01-03,Aldervik,Fenwyke,,,,,,,postponed
2026-01-03,Harnsea,Jorvale,3,0,,,,,awarded
2026-01-10,Eskholt,Aldervik,1,1,,,,,played
2026-01-10,Fenwyke,Harnsea,0,0,0,0,,,played
2026-01-17,Jorvale,Corvane,,,,,,,scheduled
2026-02-04,Fenwyke,Corvane,,,,,,,scheduled
"""


@pytest.fixture
def settle(tmp_path):
    def settle(*rows, header=HEADER, **options):
        (tmp_path / "results.csv").write_text(RESULTS)
        (tmp_path / "bets.csv").write_text("\n".join([header, *rows]), "utf-8")
        return dc.settle(tmp_path / "bets.csv", tmp_path / "results.csv", **options)

    return settle


def test_every_case_of_a_quarter_line_is_right(cases):
    with pytest.raises(dc.DataError, match=r"(?s)this fault.*line 14.*multiple of 0\.25"):
        dc.settle(cases / "bets_to_settle.csv")
    table = dc.settle(pd.read_csv(cases / "bets_to_settle.csv")[:-1]).table()
    assert list(table.profit) == pytest.approx([-0.5, 0.45, 0.45, -0.5, 0, -1, 0.9, -0.5, -0.5, 0.45, 0.45, 0])
    assert list(table.status[:6]) == ["half lost", "half won", "half won", "half lost", "push", "lost"]


def test_lays_commission_halves_and_combinations(settle):
    rows = {
        "2026-01-03,Corvane,Eskholt,1x2,away,,5,40,lay,Swap": 10 * 0.95,
        "2026-01-03,Corvane,Eskholt,ah,home,-0.75,2,10,lay,Swap": -5,
        "2026-01-03,Corvane,Eskholt,1x2,Corvane,,2,10,back,Swap": 9.5,
        "2026-01-03,Corvane,Eskholt,1st half 1X2,draw,,2.2,10,,Soft": 12,
        "2026-01-03,Corvane,Eskholt,1x2&btts,home&yes,,4,10,,Soft": 30,
        "2026-01-03,Corvane,Eskholt,first_goal,away,,3,10,,Soft": 20,
        "2026-01-04,Eskholt,Corvane,cs,1-2,,9,1,,Soft": 8,  # a day later, and the other way round
    }
    settlement = settle(*rows, header=f"{HEADER},side,bookmaker", commission={"Swap": 0.05})
    assert list(settlement.table().profit) == pytest.approx(list(rows.values()))
    assert settlement.table().selection.iloc[-1] == "1-2"
    assert settlement.totals("bookmaker").set_index("bookmaker").profit.to_dict() == pytest.approx(
        {"Soft": 70, "Swap": 14}
    )
    assert "its liability" in repr(settlement)


def test_void_open_and_unmatched_bets(settle):
    rows = {
        "2026-01-03,Aldervik,Fenwyke,1x2": "void",  # postponed
        "2026-01-03,Harnsea,Jorvale,1x2": "void",  # awarded
        "2026-01-17,Fenwyke,Corvane,1x2": "void",  # put off to February
        "2026-01-17,Jorvale,Corvane,1x2": "open",
        "2026-01-24,Harnsea,Eskholt,1x2": "open",  # after the results end
        "2026-01-24,Harnsea,Eskhlot,1x2": "unmatched",
        "2026-01-08,Eskholt,Aldervik,1x2": "unmatched",  # the day on which it was placed
        "2026-01-06,Harnsea,Aldervik,1x2": "unmatched",
        "2026-01-10,Eskholt,Aldervik,first_half:1x2": "unsettled",
        "2026-01-10,Eskholt,Aldervik,first_goal": "unsettled",
        "2026-01-10,Aldervik,Eskholt,Corners & cards": "unsettled",
    }
    with pytest.warns(dc.BayesDCWarning) as warned:
        settlement = settle(*(f"{row},home,,2,10" for row in rows))
    table = settlement.table()
    assert list(table.status) == list(rows.values())
    assert list(table.profit.fillna(-1)) == [0] * 3 + [-1] * 8
    said = " ".join(str(each.message) for each in warned)
    assert "Harnsea v Eskhlot" in said and "did you mean 'Eskholt'" in said and "on 2026-01-10" in said
    assert "20.00 is at risk on 2 open bets" in repr(settlement)


def test_only_a_void_or_a_cash_out_is_taken_from_the_files_own_word(settle):
    rows = [f"2026-01-03,Corvane,Eskholt,1x2,home,,2,10,{word}" for word in ("Void", "Cashed out", "lost", "")]
    with pytest.warns(dc.BayesDCWarning, match="cashed out"):
        table = settle(*rows, header=f"{HEADER},result").table()
    assert list(table.status) == ["void", "unsettled", "won", "won"]
    assert table.result[0] == "Void"
    assert list(table.problem[2:]) == [
        "its own row gives another result",
        "it is listed more than once, and each counts",
    ]


@pytest.mark.parametrize(
    ("headers", "cells", "profit"),
    [
        ("stake,Type", "70,Lay", 10),
        ("stake,Type", "70,Lay bet", 10),
        ("stake,B/L", "70,L", 10),
        ("stake,status", "10,Rejected", 0),
        ("stake,result", "10,2-1", -10),
        ("stake,lay", "70,yes", 10),
        ("stake,side,liability", "10,lay,70", 10),
        ("liability,Comm", "70,5%", 9.5),
        ("stake,W/L", "10,Void", 0),
        ("stake,Event date,Notes", "10,2026-01-03,a lay of the land", -10),
    ],
)
def test_other_ways_to_write_a_ledger(settle, headers, cells, profit):
    placed = "2025-12-20" if "Event" in headers else "2026-01-03"
    header = f"date,home_team,away_team,market,selection,odds,{headers}"
    assert settle(f"{placed},Corvane,Eskholt,1x2,away,8,{cells}", header=header).table().profit[0] == pytest.approx(
        profit
    )


@pytest.mark.parametrize(("title", "sides"), [("side", ["Sell"]), ("Type", ["Lay", "Back", "Each way"])])
def test_a_side_that_is_not_understood_is_refused(settle, title, sides):
    with pytest.raises(dc.DataError, match=f"'{sides[-1]}': write back or lay"):
        settle(*(f"2026-01-03,Corvane,Eskholt,1x2,home,,2,10,{side}" for side in sides), header=f"{HEADER},{title}")


def test_a_status_that_is_not_understood_settles_nothing_and_leaves_an_open_bet_open(settle):
    rows = ["2026-01-03,Corvane,Eskholt,1x2,home,,2,10,storniert", "2026-01-17,Jorvale,Corvane,1x2,home,,2,10,offen"]
    with pytest.warns(dc.BayesDCWarning, match="says 'storniert'"):
        assert list(settle(*rows, header=f"{HEADER},status").table().status) == ["unsettled", "open"]
    assert list(settle(*rows, header=f"{HEADER},notes").table().status) == ["won", "open"]


def test_a_backtests_promise_of_over_100_percent_is_no_percentage(long_league, record):
    bets = record.bets().head(3).assign(promised=1.5)
    assert list(dc.settle(bets, long_league.matches).table().promised) == [1.5] * 3


def test_commission_that_is_left_beside_a_bookmaker_is_pointed_out(long_league, record):
    bets = record.bets().head(3).assign(bookmaker="Bet365", commission=0.02)
    assert "Commission is taken off bets at Bet365" in " ".join(dc.settle(bets, long_league.matches).describe())


def test_no_bets_yet_is_no_error(settle):
    assert "0 settled bets" in repr(settle())


def test_a_file_as_someone_types_it(settle):
    header = "Date;Match;Market;Bet;Price;Stake;Bookie;Tipster"
    table = settle(
        "03.01.2026;Corvane v Eskholt;Over/Under;Over 2,5;1,80;12,50 €;B365;Me", header=header, date_order="day-first"
    ).table()
    assert table.loc[0, ["line", "bookmaker", "profit", "tipster"]].tolist() == [2.5, "Bet365", pytest.approx(10), "Me"]


@pytest.mark.parametrize(
    ("row", "why"),
    [
        ("2026-01-03,Corvane,Eskholt,1x2,home,,2,", "amount that the bet risks"),
        ("2026-01-03,Corvane,Eskholt,1x2,home,,2,-5", "cannot be negative"),
        ("2026-01-03,Corvane,Eskholt,1x2,home,,5/4,5", "looks fractional"),
        ("2026-01-03,Corvane,Eskholt,1x2,home,,0.8,5", "above 1"),
        ("2026-01-03,Corvane,Eskholt,total,Over 2.5,1.5,2,5", "another line"),
        (",Corvane,Eskholt,1x2,home,,2,5", "line 2"),
    ],
)
def test_a_bad_row_is_named(settle, row, why):
    with pytest.raises(dc.DataError, match=why):
        settle(row)


def test_a_bet_whose_line_moved_is_valued_by_the_closing_prices_alone(settle):
    truth = dc.Forecast.from_rates(1.75, 1.0, -0.06)
    closing = truth.prices(["1x2", "total:2.5", "ah:-1"])[["market", "selection", "line", "fair_odds"]]
    closing = closing.rename(columns={"fair_odds": "odds"}).assign(timing="closing", date="2026-01-03")
    odds = closing.assign(home_team="Corvane", away_team="Eskholt")
    table = settle(*(f"2026-01-03,Corvane,Eskholt,ah,home,{line},2.2,10" for line in (-0.75, -1)), odds=odds).table()
    prices = truth.prices(["ah:-0.75:home", "ah:-1:home"])
    value = (prices.p_win + prices.p_half_win / 2) * 1.2 - prices.p_loss
    assert list(table.closing_line_value) == pytest.approx(list(value), abs=5e-4)


def test_a_backtests_own_bets_settle_as_it_settled_them(long_league, mixed_market, mixed_record, tmp_path):
    bets = mixed_record.bets("anchored")
    assert set(bets.side) == {"back", "lay"} and set(bets.derived) == {False, True}
    bets.to_csv(tmp_path / "bets.csv", index=False)
    settlement = dc.settle(tmp_path / "bets.csv", long_league.matches, mixed_market)
    assert settlement.table().profit.to_numpy() == pytest.approx(bets.stake * bets.profit, abs=1e-12)
    assert settlement.table().closing_line_value.to_numpy() == pytest.approx(bets.closing_line_value, abs=1e-9)
    own = mixed_record.betting(rule="anchored", by="market").drop(columns=["model", "rule"])
    pd.testing.assert_frame_equal(settlement.totals("market"), own, atol=1e-9)


def test_a_backtests_bets_name_the_reference_that_values_them(long_league, weekend_odds, record):
    bets = record.bets("anchored").query("'2026-04-03' < date < '2026-04-05'")
    assert len(bets) and set(bets.closing_reference) == {"Sharp"}
    dearer = weekend_odds.assign(
        odds=weekend_odds.odds.mask(weekend_odds.bookmaker != "Sharp", lambda odds: odds**1.04)
    )
    values = dc.settle(bets, long_league.matches, dearer).table().closing_line_value
    assert list(values) == pytest.approx(list(bets.closing_line_value))


def test_leaving_out_the_bets_status_keeps_that_of_the_results(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results.csv").write_text(RESULTS)
    rows = [f"2026-01-03,{teams},1x2,home,,2,10,erledigt" for teams in ("Corvane,Eskholt", "Harnsea,Jorvale")]
    (tmp_path / "bets.csv").write_text("\n".join([f"{HEADER},status", *rows]))
    assert main(["settle", "bets.csv", "results.csv", "--column", "status=", "-o", "settled.csv"]) == 0
    assert list(pd.read_csv("settled.csv").status) == ["won", "void"]
    assert "the result was awarded" in capsys.readouterr().err


def test_five_weekends_through_the_command_line(long_league, market, record, tmp_path, monkeypatch, capsys):
    """Each Friday has a card for two weekends. Half of the first one's bets are left, so the next has room for them."""
    monkeypatch.chdir(tmp_path)
    record.select("date >= '2025-08-01'").save("record.nc")
    matches = long_league.matches.query("date >= '2025-08-01'")[[*MATCH, "home_goals", "away_goals"]]
    line = "card results.csv --fixtures fixtures.csv --backtest record.nc --bankroll 1000 --days 9 --max-total 0.05"
    market.query("date >= '2026-03-01' and bookmaker == 'Sharp'").to_csv("odds.csv", index=False)
    cards = []
    for week, saturday in enumerate(pd.date_range("2026-03-07", periods=5, freq="7D")):
        matches[matches.date < saturday].to_csv("results.csv", index=False)
        listed = market[(market.date - saturday).dt.days.between(0, 7) & (market.timing == "early")]
        listed.assign(kick_off=listed.date + pd.Timedelta(hours=15)).to_csv("fixtures.csv", index=False)
        open_bets = ["--bets", "card-*.csv"] if week else []
        assert main([*line.split(), *open_bets, "-o", "new.csv"]) == 0
        card = pd.read_csv("new.csv", parse_dates=["date"])
        if not week:
            card.loc[card.query("stake > 0").index[::2], "stake"] = 0
        card["odds"] = card.odds.mask(card.stake > 0, card.minimum_odds.round(2) + 0.011)
        card.to_csv(f"card-{week}.csv", index=False)

        cards.append(card.query("stake > 0"))
        taken = pd.concat(cards)
        assert (49.5 if week else 0) < taken.stake[taken.date >= saturday].sum() <= 50
        assert not taken.duplicated(MATCH).any()
    assert "Sat 04 Apr 15:00" in capsys.readouterr().out

    written = {path: path.read_bytes() for path in tmp_path.glob("card-*.csv")}
    assert main([*line.split(), "-o", "card-0.csv"]) == 1
    assert "may hold your bets" in capsys.readouterr().err
    matches.to_csv("results.csv", index=False)
    names = " ".join(sorted(path.name for path in written))
    last = f"settle {names} results.csv --odds odds.csv -o settled.csv"
    assert main(last.split()) == main([*last.split(), "--bankroll", "1000", "--plot", "bankroll.png"]) == 0
    assert written == {path: path.read_bytes() for path in written}

    settled = pd.read_csv("settled.csv", parse_dates=["date"]).merge(matches)
    assert (list(settled.odds), list(settled.bookmaker)) == (pytest.approx(list(taken.odds)), list(taken.offered_by))
    lead, goals = settled.home_goals - settled.away_goals, settled.home_goals + settled.away_goals
    wins = {"home": lead > 0, "draw": lead == 0, "away": lead < 0, "over": goals > 2.5, "under": goals < 2.5}
    won = np.array([wins[selection][row] for row, selection in settled.selection.items()])
    assert list(settled.profit) == pytest.approx(list(settled.stake * (won * settled.odds - 1)))
    assert settled.promised.between(0.005, 0.02).all()  # at the price that was taken, which was near the limit
    assert settled.closing_line_value.mean() > 0


def test_a_card_settles_as_it_stands_and_needs_a_bankroll_beside_money(long_league, market, record):
    played, listed = (
        long_league.matches.query("date < '2026-04-04'"),
        market.query("'2026-04-03' < date < '2026-04-05'"),
    )
    card = dc.card(played, listed, backtest=record).table()
    staked, table = card.query("stake > 0"), dc.settle(card, long_league.matches).table()
    assert table[["odds", "stake", "promised"]].to_numpy() == pytest.approx(
        staked[["offered_odds", "stake", "edge"]].to_numpy()
    )
    typed = staked[:3].astype({"odds": object}).assign(odds_taken=["9/1", None, None])
    typed.iloc[1, typed.columns.get_loc("odds")] = "5/2"
    prices = dc.settle(typed, long_league.matches, odds_format="fractional").table().odds
    assert list(prices) == [10, 3.5, typed.offered_odds.iloc[2]]
    placed_early = table.assign(date="2026-04-01")
    assert (
        not dc.card(played, listed, backtest=record, bets=placed_early).table().merge(staked[["home_team"]]).stake.any()
    )
    assert dc.settle(card.assign(stake=0), long_league.matches).table().empty
    with pytest.raises(dc.BayesDCError, match="give the bankroll"):
        dc.card(played, listed, backtest=record, bets=card.assign(stake=10))


def test_a_record_says_what_it_rests_on(long_league, market):
    gone = market[~market.bookmaker.isin(["Soft", "Sharp"]) | (market.date < "2025-11-01")]
    backtest = dc.backtest(long_league.matches, odds=gone, reference=["Sharp", "Plain"], every="YS")
    lines, bets = backtest.describe(), backtest.bets("anchored")
    assert lines[0].startswith(f"The anchored rule placed {len(bets)} bets") and lines[1].startswith("In the last year")
    assert f"{(bets.bookmaker == 'Soft').sum()} of the record's {len(bets)} bets" in lines[2]
    assert "Sharp, the reference" in lines[3] and "no price after 2025-10-25" in lines[3]
    assert [row.split("  ")[0] for row in repr(backtest).splitlines()[3:5]] == ["anchored", "anchored, last year"]


def test_a_missing_reference_is_named_and_no_longer_backtest_is_asked_for(weekend_odds, record, spring):
    found = dc.compare(spring, weekend_odds[weekend_odds.bookmaker != "Sharp"], backtest=record)
    said = " ".join(found.describe())
    assert "The record's reference, Sharp, has no price on 10 of these 10 fixtures" in said
    assert "more seasons" not in said and not found.table().stake.any()
