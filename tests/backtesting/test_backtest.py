from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
import scoringrules

import bayes_dc as dc
from bayes_dc.backtesting.prices import quotes_on
from bayes_dc.betting.pooling import pool_on_results
from bayes_dc.betting.settings import BettingSettings
from bayes_dc.maths import scoring_rules

EVERY_KIND = dc.Model(evidence=("goals", "shots", "xg", "odds"))


@pytest.fixture(scope="module")
def small():
    return dc.example_league(teams=10, seasons=4, seed=2)


@pytest.fixture(scope="module")
def long_league():
    return dc.example_league(seasons=6, seed=4)


def run(league, executor=None):
    models = {"tau": dc.Model(), "Poisson": dc.Model(priors=dc.Priors(rho=0))}
    return dc.backtest(league.matches, models, odds=league.odds(), start="2024-08-01", executor=executor)


@pytest.fixture(scope="module")
def backtest(small):
    return run(small)


@pytest.mark.parametrize(("model", "every"), [(EVERY_KIND, None), (dc.Model(), "MS")])
def test_no_forecast_sees_its_own_day_or_later(small, model, every):
    day, odds = pd.Timestamp("2025-10-04"), small.odds(home_bias=0.35)
    later = small.matches.date >= day
    assert (small.matches.date == day).any()
    changed = small.matches.copy()
    evidence = changed.filter(regex="goals|shots|xg").columns
    changed.loc[later, evidence] = changed.loc[later, evidence].to_numpy()[::-1] + 1
    changed.loc[changed.date > day, "home_team"] += " Reborn"
    changed_odds = odds.where(odds.date < day, small.odds(home_bias=-0.5, seed=2))
    changed_odds.loc[changed_odds.date > day, "home_team"] += " Reborn"
    changed_odds.loc[(changed_odds.date >= day) & (changed_odds.selection == "draw"), "odds"] += 1

    both = [
        dc.backtest(*inputs[:2], odds=inputs[2], start="2024-08-01", end="2025-11-01", every=every)
        for inputs in [(small.matches, model, odds), (changed, model, changed_odds)]
    ]
    forecasts = [each.predictions.query("date <= @day").filter(regex="^p_|_rate$") for each in both]
    pd.testing.assert_frame_equal(*forecasts, check_exact=True)
    assert not both[0].predictions.p_home.equals(both[1].predictions.p_home)
    weights = [pool_on_results(each.quotes).weight[each.quotes.date <= day] for each in both]
    assert weights[0].max() > 0
    assert np.array_equal(*weights)


def test_a_backtest_prices_as_a_fit_of_that_day_does(small, backtest):
    last = backtest.select(model="tau").predictions.query("date == date.max()")
    prices = dc.fit(small.matches, as_of=last.date.iloc[0], method="laplace").predict(last).prices()
    assert last[["p_home", "p_draw", "p_away"]].to_numpy().ravel() == pytest.approx(prices.probability, abs=0.003)


def test_a_promoted_team_is_priced_and_marked(small):
    matches = small.matches.copy()
    last_season = matches.date >= "2025-08-01"
    matches[last_season] = matches[last_season].replace({"Corvane": "Newtown"})
    predictions = dc.backtest(matches, start="2025-08-01").predictions
    assert len(predictions) == last_season.sum()
    assert predictions.new_team.sum() == 1
    assert predictions[["p_home", "p_draw", "p_away"]].sum(axis=1).to_numpy() == pytest.approx(1)


def test_leagues_fitted_apart_do_not_touch(small, backtest):
    other = small.matches.assign(competition="Other", home_goals=small.matches.home_goals + 2)
    other[["home_team", "away_team"]] += " B"
    both = dc.backtest(pd.concat([other, small.matches]), start="2024-08-01", by="competition").select(
        "competition != 'Other'"
    )
    assert np.array_equal(both.predictions.p_home, backtest.select(model="tau").predictions.p_home)


def test_nuts_on_request(small, backtest):
    nuts = dc.backtest(small.matches, start=small.matches.date.max(), method="nuts").predictions
    assert list(nuts.p_home) == pytest.approx(list(backtest.select(model="tau").predictions.p_home.tail(5)), abs=0.01)


@pytest.mark.parametrize("kind", ["processes", "dask"])
def test_results_do_not_depend_on_the_executor(small, backtest, kind):
    if kind == "dask":  # which runs them on threads
        from distributed import Client

        with Client(n_workers=1, threads_per_worker=2, processes=False, dashboard_address=None) as client:
            parallel = run(small, client.get_executor())
    else:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            parallel = run(small, pool)
    pd.testing.assert_frame_equal(parallel.predictions, backtest.predictions, check_exact=True)
    pd.testing.assert_frame_equal(parallel.quotes, backtest.quotes, check_exact=True)


def test_scores_agree_with_scoringrules(backtest):
    table = backtest.select(model="tau").predictions
    outcome = scoring_rules.outcome_1x2(table.home_goals.to_numpy(int), table.away_goals.to_numpy(int))
    chances = table[["p_home", "p_draw", "p_away"]].to_numpy()
    scores = backtest.scores().set_index(["market", "forecaster"])
    assert scores.rps["1x2", "tau"] == pytest.approx(scoringrules.rps_score(outcome + 1, chances).mean() / 2)
    over = (table.home_goals + table.away_goals > 2).to_numpy(float)
    assert scores.log_loss["total", "tau"] == pytest.approx(
        scoringrules.log_score(over, table.p_over.to_numpy()).mean()
    )
    assert scores.brier["total", "tau"] == pytest.approx(
        2 * scoringrules.brier_score(over, table.p_over.to_numpy()).mean()
    )
    difference = backtest.differences("Poisson").query("market == '1x2' and score == 'rps'").difference.item()
    assert difference == pytest.approx(scores.rps["1x2", "tau"] - scores.rps["1x2", "Poisson"])


def test_exact_score_rules_by_hand():
    rps, log_loss, brier = scoring_rules.exact_score_rules(1, 0, np.array([[0.5, 0], [0.25, 0.25]]))
    assert (rps, log_loss, brier) == pytest.approx(((10 * 0.5**2 + 9 * 0.25**2) / 100, np.log(4), 0.875))


def test_a_planted_bias_earns_a_weight_and_a_profit(long_league):
    odds = long_league.odds(home_bias=0.2)
    backtest = dc.backtest(long_league.matches, odds=odds, every="MS")
    assert backtest.weights().query("timing == 'early' and market == '1x2'").supported.item() > 0.3
    assert (backtest.betting().set_index("rule").lower[["pooled", "anchored"]] > 0).all()

    fit = dc.fit(long_league.matches, as_of="2026-04-01", method="laplace")
    table = dc.compare(fit.predict(), odds, backtest=backtest).table()
    bets = table[table.stake > 0]
    assert bets.selection.mode().item() == "away"
    assert not bets.duplicated(["date", "home_team"]).any()
    past = backtest.select("date < '2026-04-01'").anchoring().query("timing == 'early' and market == '1x2'")
    assert table.weight[0] == pytest.approx(past.weight_used.item())


def test_true_prices_with_a_margin_earn_no_stake(long_league):
    odds = long_league.odds().query("timing == 'closing'")
    backtest = dc.backtest(long_league.matches, odds=odds, every="MS")
    record = backtest.betting().set_index("rule")
    assert record.bets["pooled"] == record.bets["anchored"] == 0
    assert record.promised["disagreement"] > 0 > record.closing_line_value["disagreement"]
    fit = dc.fit(long_league.matches, as_of="2026-04-01", method="laplace")
    comparison = dc.compare(fit.predict(), odds, backtest=backtest)
    assert (comparison.table().stake == 0).all()
    assert "no stake" in repr(comparison)

    calibration = backtest.calibration().query("count > 200")
    assert np.abs(calibration.observed - calibration.forecast).max() < 0.05
    assert backtest.coverage().query("selection in ['home', 'away']").held.between(0.85, 0.98).all()


def test_the_betting_record_adds_up(backtest):
    bets = (
        backtest.select(model="tau")
        .bets()
        .merge(backtest.predictions[["model", "fixture", "home_goals", "away_goals"]])
    )
    x, y = bets.home_goals.to_numpy(int), bets.away_goals.to_numpy(int)
    wins = {"home": x > y, "draw": x == y, "away": x < y, "over": x + y > 2, "under": x + y < 3}
    gain = np.select([bets.selection == name for name in wins], list(wins.values())) * bets.odds - 1
    balance = np.append(0, gain.groupby(bets.date).sum().cumsum())
    drawdown = max(peak - balance[start:].min() for start, peak in enumerate(balance))
    record = backtest.betting().iloc[0]
    assert (record.bets, record.realised, record.drawdown) == pytest.approx((len(bets), gain.mean(), drawdown))


@pytest.mark.parametrize("priced", [True, False])
def test_a_backtest_is_saved_whole(small, backtest, tmp_path, priced):
    backtest = backtest if priced else dc.backtest(small.matches, every="YS")
    loaded = dc.load_backtest(backtest.save(tmp_path / "record.nc"))
    pd.testing.assert_frame_equal(loaded.predictions, backtest.predictions)
    assert repr(loaded) == repr(backtest)
    with pytest.raises(dc.BayesDCError, match="holds a backtest"):
        dc.load(tmp_path / "record.nc")


@pytest.mark.parametrize(
    "settings", [{"every": "often"}, {"start": "2030-01-01"}, {"by": "country"}, {"ci_prob": 90}, {"model": {}}]
)
def test_bad_settings_are_refused(small, settings):
    with pytest.raises(dc.BayesDCError):
        dc.backtest(small.matches, **settings)


@pytest.mark.parametrize(("drift", "best"), [(0, 3000), (0.3, 150)])
def test_tuning_finds_how_fast_teams_change_and_reports_on_later_matches(drift, best):
    matches = dc.example_league(seasons=4, drift=drift).matches
    tuning = dc.tune(matches, grid={"half_life_days": [150, 3000]}, split="2025-08-01", every="QS")
    ranked = [name for name in tuning.candidates.model if "=" in name]
    assert ranked[0] == f"half_life_days={best}"
    assert tuning.holdout.predictions.date.min() >= tuning.split


@pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
def test_pinnacles_closing_score_on_five_leagues(real):
    seasons = [f"{year}{year + 1}" for year in range(15, 25)]
    files = [
        real / f"data/football-data/{season}/{league}.csv"
        for season in seasons
        for league in ("E0", "SP1", "D1", "I1", "F1")
    ]
    odds = dc.read_odds(*files).query("bookmaker == 'Pinnacle' and timing == 'closing' and market == '1x2'")
    fixtures = dc.read_matches(*files).query("date >= '2016-07-01'").reset_index(drop=True)
    quotes, _ = quotes_on(fixtures, odds, BettingSettings())
    fair = quotes.pivot(index="fixture", columns="selection", values="market_probability")[["home", "draw", "away"]]
    outcome = scoring_rules.outcome_1x2(*fixtures.loc[fair.index, ["home_goals", "away_goals"]].to_numpy(int).T)
    assert (len(fair), scoring_rules.rps(outcome, fair.to_numpy()).mean()) == (16_183, pytest.approx(0.1932, abs=5e-5))


@pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
def test_the_best_prices_beat_pinnacles_close_in_the_bundesliga(real):
    files = [real / f"data/football-data/{year}{year + 1}/D1.csv" for year in range(18, 22)]
    matches, odds = dc.read_matches(*files), dc.read_odds(*files)
    backtest = dc.backtest(matches, odds=odds, every="QS", reference="Pinnacle", offered="Market maximum")
    record = backtest.select(market="1x2").betting().set_index("rule")
    assert record.bets["anchored"] > 3 * 40
    assert record.closing_line_value["anchored"] > 0.015 > 0 > record.closing_line_value["disagreement"]
    assert record.promised["anchored"] == pytest.approx(record.closing_line_value["anchored"], abs=0.01)


def test_only_a_record_of_the_same_teams_and_evidence_supports_stakes(small, backtest):
    record, odds = backtest.select("model == 'tau'"), small.odds()
    shots = dc.fit(small.matches, dc.Model(evidence="goals,shots"), as_of="2025-11-01", method="laplace")
    with pytest.raises(dc.BayesDCError, match="evidence is goals, and the forecast's is goals,shots"):
        dc.compare(shots.predict(), odds, backtest=record)
    abroad = {team: f"Real {team}" for team in small.ratings.team}
    others = dc.fit(small.matches.replace(abroad), as_of="2025-11-01", method="laplace")
    with pytest.raises(dc.BayesDCError, match="none of the forecast's teams"):
        dc.compare(others.predict(), odds.replace(abroad), backtest=record)
