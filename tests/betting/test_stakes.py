"""The anchored rule, in a backtest and in a comparison."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import bayes_dc as dc
from bayes_dc.betting.staking import Staking
from bayes_dc.bookmakers.earlier import sums_before

BET = ["date", "home_team", "market", "selection", "bookmaker", "odds", "promised", "stake"]


def anchored(backtest):
    return backtest.betting(rule="anchored").iloc[0]


def rerun(league, odds, matches=None, **settings):
    matches = league.matches if matches is None else matches
    return dc.backtest(matches, odds=odds, **{"reference": "Sharp", "every": "QS"} | settings)


def separate_bets(edge, odds, date):
    bets = pd.DataFrame({"promised": edge, "net_odds": odds, "date": date})
    return bets.assign(model="model", fixture=bets.index, won=1 / bets.net_odds, lost=1 - 1 / bets.net_odds)


def test_a_planted_bias_is_found_and_its_promise_kept(record):
    bets, total = record.bets("anchored"), anchored(record)
    assert (bets.query("market == '1x2'")[["bookmaker", "selection"]].mode().iloc[0] == ["Soft", "away"]).all()
    assert total.closing_line_value > 0.05
    assert total.promised == pytest.approx(total.closing_line_value, abs=0.005)
    assert total.profit > 0
    assert set(record.bets().columns) <= set(bets.columns)
    assert list(bets.profit) == pytest.approx(list(np.where(bets.result > 0, bets.odds - 1, -1)))


def test_edges_against_a_noisy_reference_are_shrunk_to_what_they_were_worth(long_league, market):
    backtest = rerun(long_league, market, reference="Plain", offered="Sharp", every="YS")
    quotes = backtest.quotes.query("timing == 'early' and raw_edge > 0")
    assert quotes.raw_edge.mean() > 0.01
    assert backtest.bets("anchored").empty  # Sharp is right, so they were worth nothing

    quotes = backtest.quotes.query("timing == 'early'").dropna(subset="pooled_lower")
    assert quotes.closing_probability.between(quotes.pooled_lower, quotes.pooled_upper).mean() == pytest.approx(
        0.9, abs=0.03
    )


def test_no_bet_depends_on_its_own_close_or_on_a_later_day(long_league, market):
    day = pd.Timestamp("2025-10-04")
    market = market.query("'2025-01-01' < date < '2025-11-01' and market == '1x2'")
    matches, odds = long_league.matches.copy(), market.copy()
    matches.loc[matches.date >= day, "home_goals"] += 2
    changed = (odds.date > day) | ((odds.date == day) & (odds.timing == "closing"))
    odds.loc[changed, "odds"] *= np.random.default_rng(1).uniform(0.97, 1.2, changed.sum())
    period = {"reference": None, "start": "2025-01-01", "end": "2025-10-31"}
    both = [rerun(long_league, *inputs, **period).bets("anchored") for inputs in [(market,), (odds, matches)]]
    assert (both[0].date == day).any()
    pd.testing.assert_frame_equal(*(bets.loc[bets.date <= day, BET] for bets in both), check_exact=True)
    assert len(both[0]) != len(both[1])


def test_mistyped_offers_hardly_move_the_record(long_league, market, record):
    rng, odds = np.random.default_rng(2), market.copy()
    offers = (odds.bookmaker != "Sharp") & (odds.timing == "early")
    odds.loc[offers & (rng.random(len(odds)) < 0.01), "odds"] *= 10
    home = np.flatnonzero(offers & (odds.selection == "home") & (rng.random(len(odds)) < 0.01))
    odds.loc[[*home, *home + 2], "odds"] = odds.odds[[*home + 2, *home]].to_numpy()
    assert anchored(rerun(long_league, odds)).closing_line_value == pytest.approx(
        anchored(record).closing_line_value, abs=0.002
    )


@pytest.fixture(scope="module")
def lone_record(long_league):
    """Against one bookmaker, who overrates home sides."""
    return dc.backtest(long_league.matches, odds=long_league.odds(home_bias=0.2), every="QS")


def test_a_lone_book_with_its_sides_swapped_or_a_slipped_point_gets_no_stake(long_league, lone_record, spring):
    odds = long_league.odds(home_bias=0.2).query("date >= '2026-04-01'")
    honest = dc.compare(spring, odds, backtest=lone_record).table()
    assert (honest.stake > 0).sum() > 5
    favourites = honest.query("selection == 'home'").nlargest(2, "probability").home_team
    swapped, slipped = (odds.index[(odds.home_team == team) & (odds.timing == "early")][:3] for team in favourites)
    odds.loc[swapped, "odds"] = odds.odds[swapped][::-1].to_numpy()
    odds.loc[slipped[0], "odds"] *= 10
    table = dc.compare(spring, odds, backtest=lone_record).table()
    assert table.stake.any()
    assert not table.stake[table.home_team.isin(favourites) & (table.market == "1x2")].any()


def test_a_lone_book_that_pays_out_more_than_it_takes_is_scored_but_never_bet(long_league):
    odds = long_league.odds().query("date >= '2026-04-01'")
    backtest = rerun(long_league, odds.assign(odds=odds.odds * 1.12), reference=None, start="2026-04-01")
    assert "market (closing)" in set(backtest.scores().forecaster)
    assert not backtest.betting().bets.any()
    assert backtest.disagreements().empty


def test_a_comparison_stakes_as_the_backtest_did(record, staked_weekend):
    table = staked_weekend.table()
    bets = record.bets("anchored").query("date == @table.date[0]").sort_values("home_team")
    staked = table.query("stake > 0").sort_values("home_team")
    assert list(staked.offered_odds) == list(bets.odds)
    assert list(staked.stake) == pytest.approx(list(bets.stake), rel=0.01)
    assert (staked.edge <= staked.raw_edge).all()


def test_stakes_are_capped_one_by_one_and_together(market, record, spring_fit):
    table = dc.compare(spring_fit.predict(), market, backtest=record).table()
    assert table.stake.sum() == pytest.approx(0.1)
    assert not table.query("stake > 0").duplicated(["date", "home_team"]).any()

    days = pd.Series(pd.Timestamp("2026-01-02") + pd.to_timedelta(np.arange(60) // 4, "D"))
    stake = Staking().stakes(separate_bets(0.1, 1.2, days))
    assert stake.groupby(days).sum().rolling(4).sum().max() == pytest.approx(0.1)
    assert stake[days >= "2026-01-09"].min() > 0
    assert set(Staking(kelly_fraction=1, max_total=1).stakes(separate_bets(0.1, 1.2, days))) == {0.02}


def test_simultaneous_stakes_are_close_to_the_exact_joint_kelly():
    chance, odds = np.array([0.55, 0.38, 0.28, 0.7, 0.45]), np.array([2.0, 3.0, 4.0, 1.5, 2.5])
    wins = np.indices([2] * 5).reshape(5, -1).T
    weight = np.where(wins, chance, 1 - chance).prod(axis=1)
    exact = minimize(lambda stakes: -weight @ np.log1p((wins * odds - 1) @ stakes), [0.01] * 5, bounds=[(0, 0.19)] * 5)
    edge = pd.Series(chance * odds - 1)
    found = Staking(1, 1, 1).stakes(separate_bets(edge, odds, pd.Timestamp("2026-01-02")))
    assert list(found) == pytest.approx(list(exact.x), rel=0.03)


def test_lays_are_staked_and_settled_by_their_liability(long_league, market, mixed_record, spring):
    lays = market.query("bookmaker == 'Soft' and timing == 'early'").assign(side="lay", bookmaker="Swap")
    odds = pd.concat([market.query("bookmaker == 'Sharp'").assign(side="back"), lays.assign(odds=lays.odds * 1.03)])
    bets = mixed_record.bets("anchored").query("side == 'lay' and selection == 'home'").merge(long_league.matches)
    assert len(bets) > 100
    paid = np.where(bets.home_goals > bets.away_goals, -bets.backers_stake * (bets.odds - 1), 0.98 * bets.backers_stake)
    assert list(bets.stake * bets.profit) == pytest.approx(list(paid))
    staked = dc.compare(spring, odds, backtest=mixed_record).table().query("stake > 0")
    assert set(staked.side) == {"lay"}
    assert (
        list(staked.liability)
        == list(staked.stake)
        == pytest.approx(list(staked.backers_stake * (staked.offered_odds - 1)))
    )
    assert list(staked.raw_edge) == pytest.approx(
        list((1 - staked.pooled_probability) * (1 + 0.98 / (staked.offered_odds - 1)) - 1)
    )


def test_the_record_splits_and_is_selected_by_market(record):
    total = anchored(record)
    for by in ("market", "bookmaker", "league", ["season", "selection"]):
        parts = record.betting(by=by, rule="anchored")
        assert (parts.bets.sum(), parts.profit.sum()) == pytest.approx((total.bets, total.profit))
    assert sorted(set(parts.season)) == ["2024/25", "2025/26"]
    wanted = "total"
    totals = record.select("market == @wanted and date >= '2023-01-01'")
    assert set(totals.bets("anchored").market) == {"total"}
    pd.testing.assert_frame_equal(totals.betting(), record.select(market=wanted).betting())
    assert "market (early)" not in set(record.select("selection == 'home'").scores().forecaster)
    for bad in ({"market": "btts"}, {"query": "colour == 'red'"}):
        with pytest.raises(dc.BayesDCError):
            record.select(**bad)


def test_outside_band_backs_only_prices_that_beat_the_whole_band(lone_record):
    liked, beyond = lone_record.bets("disagreement"), lone_record.bets("outside_band")
    assert 0 < len(beyond) < len(liked)
    assert len(beyond) == (1 / liked.odds < liked.lower).sum()
    assert (1 / beyond.odds < beyond.lower).all()
    assert beyond.closing_line_value.mean() > liked.closing_line_value.mean()


def test_bets_on_a_half_are_settled_by_the_half_time_score(long_league):
    matches = long_league.matches.copy()
    matches.loc[matches.index[-1], ["home_goals_ht", "away_goals_ht"]] = pd.NA
    odds = long_league.odds().query("market == '1x2' and date >= '2026-04-01'").assign(market="first_half:1x2")
    quotes = dc.backtest(matches, odds=odds, start="2026-04-01", every="QS").quotes.merge(matches)
    draws = quotes.query("selection == 'draw' and timing == 'early'")
    assert len(draws) == (matches.date >= "2026-04-01").sum() - 1
    assert list(draws.result > 0) == list(draws.home_goals_ht == draws.away_goals_ht)
    assert draws.probability.mean() > 0.35


def test_a_record_keeps_its_settings_in_a_file(record, market, spring, staked_weekend, tmp_path):
    loaded = dc.load_backtest(record.save(tmp_path / "record.nc"))
    assert loaded.settings == record.settings
    pd.testing.assert_frame_equal(loaded.bets("anchored"), record.bets("anchored"))
    pd.testing.assert_frame_equal(dc.compare(spring, market, backtest=loaded).table(), staked_weekend.table())


def test_a_format_1_record_gains_the_anchored_rule_and_says_what_it_lacks(tmp_path):
    old = dc.load_backtest(Path(__file__).parents[1] / "fits" / "format_1" / "backtest.nc")
    totals = old.betting()
    assert list(totals.rule) == ["disagreement", "outside_band", "pooled", "anchored"]
    assert "Format 1 saved no other bookmaker's prices" in " ".join(old.describe())
    pd.testing.assert_frame_equal(dc.load_backtest(old.save(tmp_path / "again.nc")).betting(), totals)


def test_only_a_fresh_fit_of_the_same_model_and_league_is_staked(long_league, market, record, spring_fit, spring):
    def refused(message, matches=long_league.matches, model=None, as_of="2026-04-01", odds=market, **settings):
        fit = dc.fit(matches, model, as_of=as_of, method="laplace", chains=1, draws=25)
        with pytest.raises(dc.BayesDCError, match=message):
            dc.compare(fit.predict(matches.tail(10)), odds, **{"backtest": record} | settings)

    refused("half_life_days chosen from the data, and the forecast's has half_life_days = 30", model=dc.Model(30))
    refused("priors.rho", model=dc.Model(priors=dc.Priors(rho=0)))
    refused("by the power method", margin_method="shin")
    refused("over 180 days before", as_of="2024-09-01")
    old = long_league.matches.copy()
    old.loc[old.date >= "2024-09-01", ["home_goals", "away_goals"]] = pd.NA
    with pytest.warns(dc.BayesDCWarning, match="have no score"):
        refused("over 180 days before", old)
    ancient = replace(record, quotes=record.quotes.assign(date=record.quotes.date - pd.Timedelta(days=1000)))
    refused("markets change", backtest=ancient)
    next_division = {team: f"{team} Town" for team in spring_fit.teams[3:]}
    refused("only 3 of the forecast's 20 teams", long_league.matches.replace(next_division))

    # Of a model that was saved with nothing but its evidence, as in format 1, only that can be checked.
    other = dc.fit(long_league.matches, dc.Model(30), as_of="2026-04-01", method="laplace", chains=1)
    only_evidence = replace(record.settings, models={"model": {"evidence": ["goals"]}})
    assert replace(record, settings=only_evidence)._objection(other.predict()) is None
    untested = dc.compare(spring, market, reference="Plain", backtest=record)
    assert not untested.table().stake.any()
    assert "under 100 matches with an edge in 1x2 against Plain" in repr(untested)


def test_no_stake_is_given_on_a_forecast_that_the_record_does_not_describe(market, record, spring_fit, spring):
    adjusted = spring_fit.adjust(attack={"Corvane": 1.0}).predict(spring_fit.fixtures.head(10))
    for forecast, cause in ((spring.in_play(80, 2, 0), "in play"), (adjusted, "adjusted by hand")):
        with pytest.raises(dc.BayesDCError, match=cause):
            dc.compare(forecast, market, backtest=record)
    pairs, listed = spring.fixtures[["home_team", "away_team"]], market[market.date == spring.fixtures.date[0]]
    assert dc.compare(spring_fit.predict(pairs), listed, backtest=record).table().stake.any()
    old = spring_fit.refit("2025-09-01", draws=200)
    assert not dc.compare(old.predict(pairs), listed, backtest=record).table().stake.any()


def test_sums_before_agree_with_a_plain_loop():
    rng = np.random.default_rng(3)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 40, 60) * 9, "D")
    rows = pd.DataFrame({"date": days, "key": rng.integers(0, 4, 60), "value": rng.normal(size=60)})
    past = rows[rows.key > 0]
    expected = [
        sum(
            each.value * 0.5 ** ((row.date - each.date).days / 50)
            for each in past.itertuples()
            if each.key == row.key and each.date < row.date
        )
        for row in rows.itertuples()
    ]
    assert list(sums_before(rows, past, ["key"], {"value": 50}).value) == pytest.approx(expected)


def test_transposed_digits_are_never_the_best_offer(spring):
    match = spring.fixtures.loc[[0], ["date", "home_team", "away_team"]]
    home = {"First": 4.6, "Second": 4.5, "Third": 4.7, "Slip": 6.4}
    books = pd.DataFrame({"bookmaker": list(home), "odds_home": home.values(), "odds_draw": 3.8, "odds_away": 1.76})
    comparison = dc.compare(spring.head(1), dc.read_odds(match.merge(books, how="cross")))
    assert set(comparison.flagged.bookmaker) == {"Slip"}
    assert comparison.table().offered_odds.max() == 4.7


def test_the_backtest_of_a_function_that_adjusts_supports_no_stake(long_league, weekend_odds, spring_fit, spring):
    def adjusting(earlier, as_of):
        return dc.fit(earlier, as_of=as_of, method="laplace", chains=1).adjust(attack={"Corvane": 0.3})

    backtest = dc.backtest(long_league.matches, adjusting, odds=weekend_odds, start="2026-04-04", end="2026-04-04")
    draws = spring_fit.idata.posterior.to_dataset()[["attack", "defence", "intercept", "home_advantage", "rho"]]
    own = dc.Fit.from_idata(draws, long_league.matches, as_of=spring_fit.as_of)
    for fit in (spring_fit, own, spring_fit.adjust(attack={"Corvane": 0.3})):
        with pytest.raises(dc.BayesDCError, match="fitting function adjusted"):
            dc.compare(
                fit.predict(spring.fixtures[["date", "home_team", "away_team"]]), weekend_odds, backtest=backtest
            )
    for model in (None, dc.Model()):
        with pytest.raises(dc.BayesDCError, match="fitting function adjusted"):
            dc.card(long_league.matches, spring_fit.fixtures, weekend_odds, model, backtest=backtest)
