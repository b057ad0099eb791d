import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc


@pytest.fixture(scope="module")
def weekend(league_fit):
    return league_fit.predict(league_fit.fixtures.head(10))


def test_figures_of_a_quarter_line_by_hand():
    home_rates = np.array([1.0, 1.5, 2.0, 2.5])
    handicap = {"market": "asian_handicap", "selection": ["home", "away"], "line": [-0.25, 0.25], "odds": [1.9, 1.9]}
    odds = pd.DataFrame({"home_team": "Home", "away_team": "Away", **handicap})
    row = dc.compare(dc.Forecast.from_rates(home_rates, 1.1), odds).table().iloc[0]
    home, draw, away = np.array([dc.Forecast.from_rates(rate, 1.1).prices().probability for rate in home_rates]).T
    returns = 0.9 * home - draw / 2 - away
    assert row.expected_return == pytest.approx(returns.mean())
    assert [row.expected_return_lower, row.expected_return_upper] == pytest.approx(np.quantile(returns, [0.05, 0.95]))
    assert (row.p_positive, row.market_probability, row.market_percentile) == pytest.approx((0.75, 0.5, 0.25))


def test_no_stake_and_no_value_without_a_backtest(league, weekend):
    comparison = dc.compare(weekend, league.odds(home_bias=0.3))
    table = comparison.table()
    assert len(table) == 50
    assert "stake" not in table
    assert set(table.verdict) == {"disagreement", "within band"}
    assert "Invented Bookmaker early" in repr(comparison)
    assert set(dc.compare(weekend, league.odds(), timing="closing").table().timing) == {"closing"}


def test_a_listing_dated_a_day_later_and_reversed_gives_the_same_figures(league, weekend):
    odds = league.odds()
    other = odds.rename(columns={"home_team": "away_team", "away_team": "home_team"})
    other = other.assign(
        date=odds.date + pd.Timedelta(days=1), selection=odds.selection.replace({"home": "away", "away": "home"})
    )
    pd.testing.assert_frame_equal(dc.compare(weekend, odds).table(), dc.compare(weekend, other).table())


def test_a_fixture_that_fails_to_join_is_listed_with_its_likely_name(league, weekend):
    odds = league.odds().replace({"Corvane": "Corvane Town"})
    with pytest.warns(dc.BayesDCWarning, match="listed as .*Corvane Town"):
        comparison = dc.compare(weekend, odds)
    assert len(comparison.unmatched) == 1
    assert len(comparison.table()) == 45


def test_one_bad_price_changes_no_other_book(league, weekend):
    odds = league.odds().query("timing == 'early' and date >= '2026-01-01'").reset_index(drop=True)
    good = dc.compare(weekend, odds).table()
    bad = dc.compare(weekend, odds.assign(odds=odds.odds.mask(odds.index == 0, 0))).table()
    assert list(bad.verdict[:3]) == ["no fair price"] * 3
    pd.testing.assert_frame_equal(good[3:], bad[3:])


@pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
def test_matches_that_the_fit_has_seen_are_refused(league, league_fit):
    with pytest.raises(dc.BayesDCError, match="may have seen"):
        dc.compare(league_fit.predict(league_fit.matches.tail(3)), league.odds())


@pytest.mark.parametrize(
    "settings", [{"bookmaker": "Nobody"}, {"timing": "late"}, {"margin_method": "x"}, {"kelly_fraction": 2}]
)
def test_bad_settings_are_refused(league, weekend, settings):
    with pytest.raises(dc.BayesDCError):
        dc.compare(weekend, league.odds(), **settings)


def test_a_comparison_says_that_the_ratings_were_adjusted(league, league_fit):
    adjusted = league_fit.adjust(attack={"Corvane": -0.2})
    assert set(adjusted.adjustments) <= set(
        dc.compare(adjusted.predict(adjusted.fixtures[:2]), league.odds()).describe()
    )


def outrights(simulation, event, margin=1.05):
    chances = simulation.table().query("event == @event and probability > 0.0005")
    return pd.DataFrame({"team": chances.team, "odds": (1 / (margin * chances.probability)).clip(1.01)})


def test_a_simulation_against_outright_odds(league):
    fit = dc.fit(league.matches, as_of="2025-09-01", method="laplace")
    simulation = dc.simulate(fit, "premier-league", n=20_000)
    prices = {event: outrights(simulation, event) for event in ("champion", "relegated")}
    odds = pd.concat([dc.read_odds(table, event=event) for event, table in prices.items()])
    table = dc.compare(simulation, odds, margin_method="proportional").table()
    assert table.groupby("market").market_probability.sum().to_dict() == pytest.approx({"champion": 1, "relegated": 3})
    assert list(table.market_probability) == pytest.approx(list(table.probability), abs=0.005)
    assert list(table.expected_return) == pytest.approx([1 / 1.05 - 1] * len(table))

    with pytest.warns(dc.BayesDCWarning, match="No price was found"):
        favourites = dc.compare(simulation, dc.read_odds(prices["champion"].head(2))).table()
    assert favourites.market_probability.isna().all()


def test_a_bet_that_cannot_be_settled_stops_no_other(league_fit):
    bets = {"market": ["btts", "btts", "total"], "selection": ["yes", "no", "over"], "line": [None, None, 2.3]}
    odds = pd.DataFrame({"home_team": "Corvane", "away_team": "Eskholt", "odds": 1.9, **bets})
    table = dc.compare(league_fit.predict("Corvane", "Eskholt"), odds).table()
    assert list(table.probability.notna()) == list(table.problem.isna()) == [True, True, False]


def test_a_womens_price_is_no_price_on_the_mens_match(league, weekend):
    odds = league.odds().query("date == @weekend.fixtures.date[0]")
    both = pd.concat([odds.assign(competition="League"), odds.assign(competition="Women's League", odds=odds.odds + 1)])
    assert list(dc.compare(weekend, both).table().odds) == list(dc.compare(weekend, odds).table().odds)
