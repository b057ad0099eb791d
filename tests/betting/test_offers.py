"""The reference, the offers and mistyped prices, on books small enough to work by hand."""

import re

import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.bookmakers import books

FORECAST = dc.Forecast.from_rates([1.4, 1.6], 1.1)
FAIR = [2.0, 4.0, 4.0]


def prices(side="back", market="1x2", **bookmakers):
    rows = [
        {"bookmaker": name.replace("_", " "), "selection": selection, "odds": odds}
        for name, book in bookmakers.items()
        for selection, odds in zip(["home", "draw", "away"], book, strict=True)
        if odds
    ]
    return pd.DataFrame(rows).assign(home_team="Home", away_team="Away", market=market, side=side)


def table(*odds, **settings):
    return dc.compare(FORECAST, pd.concat(odds), **settings).table()


def test_the_best_offer_is_the_best_after_commission():
    odds = prices(Sharp=FAIR, Soft=[2.1, 3.5, 3.6], Betfair_Exchange=[2.14, 3.7, 3.7])
    plain = table(odds, reference="Sharp", offered=["soft", "BFE"])
    assert list(plain.offered_by) == ["Betfair Exchange"] * 3
    assert list(plain.edge) == pytest.approx([0.07, -0.075, -0.075])
    charged = table(odds, reference="Sharp", offered=["Soft", "Betfair Exchange"], commission={"BFE": 0.05})
    assert list(charged.offered_by) == ["Soft", "Betfair Exchange", "Soft"]
    assert list(charged.offered_odds) == [2.1, 3.7, 3.6]
    assert list(charged.edge) == pytest.approx([0.05, 0.25 * 2.7 * 0.95 - 0.75, -0.1])
    assert list(charged.odds) == FAIR
    assert list(charged.pooled_probability) == list(charged.market_probability)


def test_an_exchange_with_no_stated_commission_is_pointed_out():
    odds = prices(Sharp=FAIR, Betfair_Exchange=[2.14, 3.7, 3.7])
    assert "No commission is taken off" in repr(dc.compare(FORECAST, odds, reference="Sharp"))
    assert "No commission" not in repr(dc.compare(FORECAST, odds, reference="Sharp", commission={"BFE": 0}))


def test_averages_and_maxima_are_offers_only_when_named():
    odds = prices(Sharp=[1.95, 3.9, 3.9], Market_maximum=[2.1, 4.1, 4.0], Market_average=[2.05, 3.5, 3.5])
    assert set(table(odds).offered_by) == {"Sharp"}
    assert list(table(odds, offered="Market maximum").offered_odds) == [2.1, 4.1, 4.0]


def test_bookmakers_in_a_list_are_an_order_of_preference():
    odds = prices(Keen=FAIR, Dear=[1.9, 3.6, 3.6], Partial=[2.05, None, None])
    found = table(odds, bookmaker=["Partial", "Dear", "Keen"])
    assert (set(found.bookmaker), list(found.offered_by)) == ({"Dear"}, ["Partial", "Keen", "Keen"])
    with pytest.warns(dc.BayesDCWarning, match="no prices from 'Keem' .did you mean 'Keen'"):
        assert set(table(odds, offered=["Dear", "Keem"]).offered_by) == {"Dear"}


def test_a_lay_is_valued_by_its_liability_and_never_stands_in_for_a_back_price():
    back, lay = prices(Sharp=FAIR), prices("lay", Swap=[2.2, 4.4, 3.5])
    found = table(back, lay, commission={"Swap": 0.02})
    assert (list(found.odds), list(found.side), list(found.offered_odds)) == (
        FAIR,
        ["back", "back", "lay"],
        [2, 4, 3.5],
    )
    assert found.edge[2] == pytest.approx((0.75 * 0.98 - 0.25 * 2.5) / 2.5)
    with pytest.raises(dc.DataError, match="all lay prices"):
        table(lay)


def test_a_first_half_price_is_no_offer_on_the_whole_match():
    found = table(prices(Sharp=FAIR), prices(market="first_half:1x2", Soft=[2.6, 2.2, 4.4]))
    assert list(found.query("market == '1x2'").offered_odds) == FAIR
    half = found.query("market == 'first_half:1x2'")
    assert list(half.probability) == pytest.approx(list(FORECAST.prices("first_half:1x2").probability))


def test_mistyped_books_are_never_the_reference_the_best_price_or_evidence(cases):
    odds = dc.read_odds(cases / "misread" / "odds_mistyped.csv").replace({"Corvane": "Home", "Aldervik": "Away"})
    comparison = dc.compare(FORECAST, odds)
    assert set(comparison.flagged.bookmaker) == {"Slipped Point", "Wrong Way"}
    assert set(comparison.table().bookmaker) == set(books.choose_books(odds).bookmaker) == {"Harbour"}
    assert list(comparison.table().offered_odds) == [4.75, 3.8, 1.78]
    for name in ("Slipped Point", "Wrong Way"):
        named = table(odds, bookmaker=name)
        assert named.problem.notna().all()
        assert named[["market_probability", "offered_odds", "edge"]].isna().all(axis=None)


@pytest.mark.parametrize("others", [0, 1, 2, 5])
@pytest.mark.parametrize("slip", [10, 0.1])
def test_a_slipped_point_is_caught_however_few_books_stand_beside_it(others, slip):
    rng = np.random.default_rng(others)
    chances = rng.dirichlet([3, 3, 3], 300).clip(0.05)
    honest = (chances / chances.sum(axis=1, keepdims=True)) ** -0.97
    wrong = honest * np.where(np.arange(3) == rng.integers(3, size=(300, 1)), slip, 1)
    quoted = {"Wrong": wrong} | {f"Book {n}": honest * rng.uniform(0.98, 1, honest.shape) for n in range(others)}
    days = pd.date_range("2026-01-01", periods=300)
    wide = pd.concat(
        pd.DataFrame(odds, columns=["odds_home", "odds_draw", "odds_away"]).assign(bookmaker=name, date=days)
        for name, odds in quoted.items()
    )
    wide = wide[wide.date.isin(days[wrong.min(axis=1) > 1])]
    screened = books.screen(dc.read_odds(wide.assign(home_team="Home", away_team="Away")), books.Choice())
    assert list(screened.doubtful) == list(screened.bookmaker == "Wrong")


def test_of_two_books_that_are_each_others_mirror_only_a_named_one_is_trusted():
    odds = prices(One=[1.75, 3.8, 4.6], Other=[4.7, 3.85, 1.77])
    assert table(odds).edge.isna().all()
    assert set(table(odds, reference="One").offered_by) == {"One"}


def test_a_total_that_is_the_price_of_another_line_is_no_reference():
    quoted = {"Keen": [1.55, 2.6], "One": [1.35, 3.2], "Two": [1.37, 3.1], "Three": [1.38, 3.05]}
    odds = pd.DataFrame(quoted, ["odds_over_2.5", "odds_under_2.5"]).T.reset_index(names="bookmaker")
    comparison = dc.compare(FORECAST, odds.assign(home_team="Home", away_team="Away"))
    assert set(comparison.flagged.bookmaker) == {"Keen"}
    assert (comparison.table().edge < 0).all()


def test_a_mistyped_lay_price_is_no_offer():
    found = dc.compare(FORECAST, pd.concat([prices(Sharp=[1.2, 7, 21]), prices("lay", Swap=[1.25, 8, 2.56])]))
    assert set(found.table().side) == {"back"}
    assert set(found.flagged.side) == {"lay"}


def test_the_reference_goes_by_its_recent_record_and_not_by_its_name(long_league, market, spring):
    odds = market.replace({"bookmaker": {"Sharp": "Pinnacle"}})
    stale = (odds.bookmaker == "Pinnacle") & (odds.date >= "2025-12-01")
    noisy = long_league.odds(home_bias=-0.1, seed=9).query("timing == 'early' and date >= '2025-12-01'")
    odds.loc[stale, "odds"] = np.tile((noisy.odds**1.025).round(2), 2)
    chosen = books.choose_books(odds)
    assert set(chosen.query("'2025-08-01' < date < '2025-12-01'").bookmaker) == {"Pinnacle"}
    assert set(chosen.query("date > '2026-02-01' and market == '1x2'").bookmaker) == {"Plain"}
    assert "Reference: Plain early (50), chosen by recent record" in repr(dc.compare(spring, odds))

    thin = (odds.bookmaker == "Pinnacle") & (odds.date == "2025-11-01")
    widened = books.choose_books(odds.assign(odds=odds.odds.mask(thin, odds.odds**0.9)))
    assert "Pinnacle" not in set(widened.query("date == '2025-11-01' and market == '1x2'").bookmaker)

    # A list of the weekend alone has no history, but a backtest remembers.
    weekend = odds.query("timing == 'early' and date >= '2026-04-01'")
    assert re.search("Reference: Pinnacle early.*chosen by the smallest margin", repr(dc.compare(spring, weekend)))
    backtest = dc.backtest(long_league.matches, odds=odds, start="2026-01-01", end="2026-03-31", every="YS")
    assert set(dc.compare(spring, weekend, backtest=backtest).table().bookmaker) == {"Plain"}


@pytest.mark.parametrize(
    "settings",
    [
        *({"reference": "Nobody"}, {"offered": []}, {"offered": [1]}, {"bookmaker": 3}, {"commission": 0.02}),
        *({"commission": {"Sharp": 2}}, {"commission": {"Sharp": "2%"}}, {"max_stake": 0}, {"max_total": float("nan")}),
    ],
)
def test_bad_terms_are_refused(settings):
    with pytest.raises(dc.BayesDCError):
        table(prices(Sharp=FAIR), **settings)
