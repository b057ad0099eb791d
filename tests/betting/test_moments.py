"""When a price was taken: one from kick-off on reaches no route, and of the earlier ones the latest counts."""

import json

import pandas as pd
import pytest

import bayes_dc as dc

MATCH = ["date", "home_team", "away_team"]
HOUR = pd.Timedelta(hours=1)
pytestmark = pytest.mark.filterwarnings("ignore:.*prices (may have been|were) taken")
FIXTURE = {"date": ["2026-01-03"], "home_team": "Corvane", "away_team": "Eskholt"}


def stamped(*lines, header="taken_at"):
    """Books on one match, each as its stamp and three prices."""
    books = pd.DataFrame([line.split(",") for line in lines], columns=[header, "odds_home", "odds_draw", "odds_away"])
    return pd.DataFrame(FIXTURE).merge(books, how="cross")


def usable(odds):
    return odds.loc[odds.problem.isna(), "odds"].tolist()


def as_windows_saves(path, folder):
    saved = folder / path.name
    text = path.read_text().replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    saved.write_bytes(text.encode("utf-8-sig"))
    return saved


def as_a_workbook(path, folder):
    table = pd.read_csv(path)
    for name in table.columns.intersection(["date", "scraped_at", "snapshot_time", "commence_time"]):
        table[name] = pd.to_datetime(table[name], utc=True).dt.tz_localize(None)
    table.to_excel(folder / "saved.xlsx", index=False)
    return folder / "saved.xlsx"


@pytest.fixture(params=[lambda path, _: path, as_windows_saves, as_a_workbook], ids=["plain", "windows", "workbook"])
def case(request, cases, tmp_path):
    return lambda name: request.param(cases / "meaning" / f"{name}.csv", tmp_path)


def test_a_price_after_kick_off_is_flagged(case):
    odds = dc.read_odds(case("price_after_kick_off"))
    assert odds.groupby("bookmaker").problem.count().to_dict() == {"Sharp": 3, "Soft": 0}
    assert set(odds.kick_off) == {pd.Timestamp("2026-01-03 14:00")}


def test_a_price_after_kick_off_is_no_reference(cases, league_fit):
    odds = dc.read_odds(cases / "meaning" / "price_after_kick_off.csv")
    forecast = league_fit.predict(pd.DataFrame(FIXTURE))
    comparison = dc.compare(forecast, odds)
    assert (set(comparison.table().bookmaker), set(comparison.flagged.bookmaker)) == ({"Soft"}, {"Sharp"})
    assert (comparison.table().edge < 0).all()
    assert dc.compare(forecast, odds, reference="Sharp").offers().empty
    assert list(dc.Forecast.from_odds(odds).fixtures.bookmaker) == ["Soft"]


def test_the_newest_price_counts_wherever_it_stands(case):
    odds = dc.read_odds(case("newest_price_first"))
    assert usable(odds) == [1.8, 3.7, 4.6]
    assert dc.Forecast.from_odds(odds).prices().probability[0] == pytest.approx(dc.remove_margin([1.8, 3.7, 4.6])[0])


def test_a_fraction_is_a_line(case):
    assert dc.read_odds(case("fraction_line")).line.tolist() == [-0.5, 0.5]


def test_a_score_with_a_colon(case):
    odds = dc.read_odds(case("correct_score_colon"))
    assert dict(zip(odds.selection, odds.odds, strict=True)) == {"2-0": 7, "1-0": 8}


@pytest.mark.parametrize("header", ["Last Update", "fetched_utc", "odds_time", "timestamp", "captured"])
def test_where_only_the_day_is_known_a_later_day_is_too_late(header):
    odds = dc.read_odds(stamped("2026-01-04,1.0,9,30", "2026-01-02 18:00,2.3,3.3,3.1", header=header))
    assert usable(odds) == [2.3, 3.3, 3.1]


def test_zones_are_allowed_for_and_a_missing_one_is_named():
    books = stamped("2026-01-03T14:30+01:00,2.3,3.3,3.1", "2026-01-03T09:00-05:00,1.9,3.3,5")
    assert usable(dc.read_odds(books.assign(kick_off="2026-01-03T14:00Z"))) == [2.3, 3.3, 3.1]
    with pytest.warns(dc.BayesDCWarning, match="Only one of the kick-off and taken_at has a time zone"):
        dc.read_odds(books.assign(kick_off="14:00"))


def test_a_timestamp_beside_a_dated_kick_off_is_the_prices_own():
    books = stamped("2026-01-02 18:00,2.3,3.3,3.1", "2026-01-03 14:10,1.9,3.3,5", header="timestamp")
    odds = dc.read_odds(books.drop(columns="date").assign(match_time="2026-01-03 14:00"))
    assert (usable(odds), set(odds.date)) == ([2.3, 3.3, 3.1], {pd.Timestamp("2026-01-03")})


def test_a_stamp_may_be_a_day_and_a_time_apart():
    books = stamped("18:00,2.3,3.3,3.1", "19:00,2.2,3.3,3.3", header="scrape_time")
    assert usable(dc.read_odds(books.assign(scrape_date="2026-01-02", kick_off="14:00"))) == [2.2, 3.3, 3.3]


def test_a_book_is_never_put_together_from_different_moments(league_fit):
    books = stamped("2026-01-02 10:00,2.3,3.3,3.1", "2026-01-02 11:00,2.1,,")
    table = dc.compare(league_fit.predict(pd.DataFrame(FIXTURE)), books).table()
    assert (list(table.odds), list(table.verdict)) == ([2.1], ["no fair price"])


@pytest.mark.parametrize(
    ("kick_off", "market", "sides"),
    [({}, "total", ["over", "under"]), ({"kick_off": "14:00"}, "asian_handicap", ["home", "away"])],
)
def test_a_line_that_the_bookmaker_has_left_is_no_offer(league_fit, kick_off, market, sides):
    quoted = [
        ("Soft", "2026-01-01 09:00", 1.5, [2.1, 1.75]),
        ("Soft", "2026-01-03 09:00", 1.75, [1.9, 1.9]),
        ("Sharp", "2026-01-03 09:00", 1.5, [1.75, 2.15]),
        ("Sharp", "2026-01-03 09:02", 1.75, [1.95, 1.95]),
    ]
    rows = pd.DataFrame(quoted, columns=["bookmaker", "taken_at", "line", "odds"]).assign(selection=[sides] * 4)
    rows = rows.explode(["odds", "selection"]).assign(market=market, **kick_off)
    rows["line"] = rows.line.mask(rows.selection == "away", -rows.line)
    odds = pd.DataFrame(FIXTURE).merge(rows, how="cross")
    table = dc.compare(league_fit.predict(pd.DataFrame(FIXTURE)), odds, reference="Sharp", offered="Soft").table()
    assert table.groupby(table.line.abs()).offered_odds.count().to_dict() == {1.5: 0, 1.75: 2}


@pytest.mark.filterwarnings("error:.*time zone")
def test_a_kick_off_from_another_table_is_not_trusted_in_silence(league_fit):
    forecast = league_fit.predict(pd.DataFrame(FIXTURE).assign(kick_off=pd.Timestamp("2026-01-03 15:00")))
    in_new_york = stamped("2026-01-03 09:00,2.3,3.3,3.1", "2026-01-03 11:00,1.3,5,12")
    with pytest.warns(dc.BayesDCWarning, match="one time zone.*kick_off column"):
        dc.compare(forecast, in_new_york)
    assert list(dc.compare(forecast, in_new_york.assign(kick_off="10:00")).table().odds) == [2.3, 3.3, 3.1]
    assert len(dc.compare(forecast, stamped("2026-01-02 09:00,2.3,3.3,3.1")).table()) == 3


def test_a_kick_off_headed_start():
    books = stamped("2026-01-03T15:50Z,1.3,5,12").drop(columns="date").assign(Start="2026-01-03T15:00Z")
    assert usable(dc.read_odds(books)) == []


def test_a_stamp_from_the_day_of_a_match_with_no_kick_off_is_not_used_in_silence(league_fit):
    odds = dc.read_odds(stamped("2026-01-03 15:50,1.3,5,12"))
    assert "gives no kick-off" in dc.account(odds)
    with pytest.warns(dc.BayesDCWarning, match="3 prices may have been taken in play"):
        dc.compare(league_fit.predict(pd.DataFrame(FIXTURE)), odds)


@pytest.mark.parametrize(
    ("status", "count"),
    [("LIVE", 0), ("2H", 0), ("IN_PLAY", 0), ("2nd half", 0), ("67'", 0), ("Not started", 3), ("FT", 3), ("OPEN", 3)],
)
def test_a_status_that_shows_a_match_to_be_live(status, count):
    assert len(usable(dc.read_odds(stamped(f"{status},1.3,5,12", header="match_status")))) == count


def test_an_unknown_column_that_tells_prices_apart_is_asked_about():
    books = stamped("2026-01-02 11:00,2.1,3.3,3.5", "2026-01-02 10:00,2.3,3.3,3.1", header="Stand")
    with pytest.raises(dc.DataError, match='"taken_at"'):
        dc.read_odds(books)
    assert usable(dc.read_odds(books, columns={"Stand": "taken_at"})) == [2.1, 3.3, 3.5]


def test_the_odds_api_stamps_each_market(cases, tmp_path):
    reply = json.loads((cases / "misread" / "nested_odds.json").read_text())
    reply[0]["bookmakers"][0]["markets"][0]["last_update"] = reply[0]["commence_time"]
    (tmp_path / "reply.json").write_text(json.dumps(reply))
    odds = dc.read_odds(tmp_path / "reply.json")
    assert odds.problem.notna().tolist() == [True] * 3 + [False] * 7


@pytest.fixture(scope="module")
def small():
    """Results that alone know the kick-off, odds from before it, and those odds with later ones from in play."""
    league = dc.example_league(teams=8, seasons=2, rounds=14)
    matches = league.matches.assign(kick_off=league.matches.date + 15 * HOUR)
    before = league.odds().assign(taken_at=lambda odds: odds.date - 6 * HOUR)
    in_play = league.odds(home_bias=0.5, seed=5)
    in_play = in_play.assign(taken_at=in_play.date + 16 * HOUR, odds=in_play.odds**1.1)
    return matches, before, dc.read_odds(pd.concat([before, in_play]))


def route(name, matches, odds):
    day = matches.date.iloc[-1]
    played, coming = matches[matches.date < day], matches.loc[matches.date == day, [*MATCH, "kick_off"]]
    match name:
        case "compare":
            return dc.compare(dc.fit(played, method="laplace", draws=25).predict(coming), odds).table()
        case "card":
            return dc.card(played, coming, odds, dc.Model(evidence=("goals", "odds"))).table()
        case "evidence":
            return dc.fit(
                matches, dc.Model(evidence=("goals", "odds")), odds=odds, method="laplace", draws=25
            ).ratings()
        case "backtest":
            return dc.backtest(matches, odds=odds, every="YS").quotes
    return dc.tune(matches, grid={"half_life_days": [99]}, odds=odds, target="closing", every="YS").candidates


@pytest.mark.parametrize("name", ["compare", "card", "evidence", "backtest", "tune"])
def test_a_kick_off_that_only_the_matches_know_holds_on_every_route(small, name):
    matches, before, with_late = small
    pd.testing.assert_frame_equal(route(name, matches, with_late), route(name, matches, before))
