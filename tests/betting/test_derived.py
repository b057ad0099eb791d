"""Offers that the reference does not price."""

import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.forecasting.distribution import ScoreDistribution
from bayes_dc.maths.game_state import USUAL
from bayes_dc.maths.markets import parse_markets
from bayes_dc.maths.pricing import Stakes
from bayes_dc.maths.tilting import tilt

MATCH = {"date": "2026-01-03", "home_team": "Corvane", "away_team": "Eskholt"}
MAIN = ["1x2", "total:2.5"]
SIDE = [
    "ah:-0.75",
    "dnb",
    "dc",
    "btts",
    "total:3.5",
    "cs",
    "odd_even",
    "first_half:1x2",
    "htft",
    "1x2&btts",
    "goal_range",
]


@pytest.fixture(scope="module")
def forecast(league_fit):
    return league_fit.predict(pd.DataFrame([MATCH])).thin(100)


@pytest.fixture(scope="module")
def other_line(cases):
    return dc.read_odds(cases / "meaning" / "odds_other_line.csv")


def book(name, market, odds, line=None, timing="early"):
    rows = [MATCH | {"selection": selection, "odds": price} for selection, price in odds.items()]
    table = pd.DataFrame(rows).assign(bookmaker=name, market=market, timing=timing)
    return dc.read_odds(table.assign(line=line) if line is not None else table)


def fair(table):
    return table.set_index(["market", "selection"]).market_probability


@pytest.mark.parametrize("reference", ["Sharp", None, ["Sharp", "Soft"]])
def test_three_offers_on_other_lines_beat_the_references_grid(forecast, other_line, reference):
    comparison = dc.compare(forecast, other_line, reference=reference)
    table = comparison.table()
    assert set(table.bookmaker) == {"Sharp"}
    assert list(table.derived) == list(table.offered_by == "Soft")
    edges = comparison.offers().query("edge > 0").set_index("market")
    expected = {"asian_handicap": 2.13, "draw_no_bet": 1.45, "double_chance": 1.31}
    assert (1 / edges.market_probability).to_dict() == pytest.approx(expected, abs=0.01)
    assert list(edges.edge) == pytest.approx(list(edges.raw_edge / 3))
    assert "Derived edges: 3." in repr(comparison)


def test_from_a_1x2_and_a_total_any_market_has_the_price_of_the_markets_own_forecast(forecast, other_line):
    sharp = other_line.query("bookmaker == 'Sharp'")
    own = dc.Forecast.from_odds(sharp).prices([*SIDE, "first_goal", "win_both_halves", "first_goal&htft:draw/home"])
    own = own.query("probability > 1e-4")
    soft = own[[*MATCH, "market", "selection", "line"]].assign(bookmaker="Soft", odds=own.fair_odds**0.93)
    table = dc.compare(forecast, pd.concat([sharp, dc.read_odds(soft)]), reference="Sharp").table().query("derived")
    assert len(table) == len(own)
    assert fair(table).to_dict() == pytest.approx(
        own.set_index(["market", "selection"]).probability.to_dict(), abs=1e-6
    )
    assert (table.raw_edge < 0).all()


def test_the_grid_is_matched_to_all_that_the_reference_prices(forecast, other_line):
    """Its prices for both teams to score, a handicap and the first half are some points from the plain grid's."""
    further = [
        book("Sharp", "btts", {"yes": 1 / 0.71, "no": 1 / 0.29}),
        book("Sharp", "asian_handicap", {"home": 1 / 0.33, "away": 1 / 0.67}, [-1.5, 1.5]),
        book("Sharp", "first_half:1x2", {"home": 1 / 0.44, "draw": 1 / 0.34, "away": 1 / 0.22}),
        book("Soft", "1x2&btts", {"home&yes": 2.5, "draw&yes": 4.5, "away&yes": 5}),
        book("Soft", "european_handicap", {"home": 2.8}, -1),
        book("Soft", "first_half:draw_no_bet", {"home": 1.45}),
    ]
    found = fair(dc.compare(forecast, pd.concat([other_line, *further]), reference="Sharp").table())
    assert found["1x2&btts"].sum() == pytest.approx(0.71, abs=1e-3)
    assert found["european_handicap", "home"] == pytest.approx(0.33, abs=1e-3)
    assert found["first_half:draw_no_bet", "home"] == pytest.approx(2 / 3, abs=1e-3)
    assert found["double_chance", "home_or_draw"] == pytest.approx(1 - found["1x2", "away"], abs=1e-3)


@pytest.mark.parametrize("seed", range(20))
def test_a_tilt_meets_any_prices_that_can_be_met(seed):
    rng = np.random.default_rng(seed)
    start, truth = rng.dirichlet(np.full(30, 0.7), 2)
    results = rng.choice([-1, -0.5, 0, 0.5, 1], (rng.integers(1, 8), 30))
    bets = Stakes(results.clip(0), (-results).clip(0))
    wanted = Stakes(*np.array(bets) @ truth).probability()
    tilted = tilt(start, bets, wanted, np.full(len(wanted), 1e-5))
    assert Stakes(*np.array(bets) @ tilted).probability() == pytest.approx(wanted, abs=1e-6)


def test_of_two_prices_that_contradict_each_other_the_surer_holds():
    bets = Stakes(np.array([[1.0, 0], [1, 0]]), np.array([[0.0, 1], [0, 1]]))
    assert tilt(np.array([0.3, 0.7]), bets, np.array([0.5, 0.52]), np.array([0.01, 0.001]))[0] == pytest.approx(
        0.52, abs=3e-4
    )


def test_a_lone_mistyped_offer_is_flagged_by_the_grid(forecast, other_line):
    typed = other_line.assign(odds=other_line.odds.replace(1.4, 14.0))
    comparison = dc.compare(forecast, typed, reference="Sharp")
    assert list(comparison.flagged.odds) == [14.0]
    assert set(comparison.offers().query("edge > 0").market) == {"asian_handicap", "draw_no_bet"}


def test_a_bookmaker_that_takes_no_bets_may_stand_in_for_a_missing_total(forecast, other_line):
    odds = other_line.assign(bookmaker=other_line.bookmaker.mask(other_line.market == "total", "Market average"))
    table = dc.compare(forecast, odds).table()
    assert set(table.query("market == 'total'").bookmaker) == {"Market average"}
    assert 1 / fair(table)["asian_handicap", "home"] == pytest.approx(2.13, abs=0.01)
    assert "has no total" in repr(dc.compare(forecast, odds, reference="Sharp"))


def test_at_the_minimum_odds_the_edge_is_the_least_that_earns_a_stake(forecast, other_line):
    lay = book("Swap", "total", {"under": 1.75}, 3.25).assign(side="lay")
    odds, terms = pd.concat([other_line, lay]), {"reference": "Sharp", "commission": {"Soft": 0.05, "Swap": 0.02}}
    best = dc.compare(forecast, odds, **terms).offers().query("edge > 0")
    assert set(best.side) == {"back", "lay"}
    limits = odds.merge(best[["market", "selection", "line", "minimum_odds"]], how="left")
    again = dc.compare(forecast, odds.assign(odds=limits.minimum_odds.fillna(limits.odds).to_numpy()), **terms)
    assert list(again.offers().query("edge > 0").edge) == pytest.approx([0.005] * len(best))


def generated(matches, markets, name, power, lift=None):
    """True prices on these markets with a margin. `lift` multiplies the odds of one selection."""
    rates = matches[["home_true_rate", "away_true_rate"]].to_numpy().T
    scores = ScoreDistribution(np.array([*rates, np.full(rates.shape[1], -0.06)])[..., None], USUAL)
    bets = parse_markets(markets)
    rows = matches[list(MATCH)].merge(pd.DataFrame(bets).astype({"line": float}), how="cross")
    chance = scores.stakes(bets).probability()[..., 0].T.ravel()
    for (market, selection), factor in (lift or {}).items():
        lifted = chance[(rows.market == market) & (rows.selection == selection)] / factor
        chance[rows.market == market] = np.column_stack([lifted, 1 - lifted]).ravel()
    return rows.assign(bookmaker=name, timing="early", odds=(chance**-power).round(2).clip(1.01, 501))


def test_a_bias_planted_in_one_side_market_is_found_there_and_fair_prices_draw_no_stake():
    league = dc.example_league(seasons=2, seed=5)
    season, side = league.matches.query("date >= '2025-04-01'"), ["ah:-0.75", "btts", "first_half:1x2"]
    sharp = generated(season, MAIN, "Sharp", 0.98)
    soft = generated(season, [*MAIN, *side], "Soft", 0.94, {("btts", "yes"): 1.15})
    odds = dc.read_odds(pd.concat([sharp, sharp.assign(timing="closing"), soft]))
    backtest = dc.backtest(league.matches, odds=odds, start="2025-04-01", every="YS")
    assert backtest.quotes.query("derived").market.nunique() == len(side)
    assert not backtest.bets("disagreement").derived.any()
    assert set(backtest.coverage().market) == {"1x2", "total"}
    bets = backtest.bets("anchored")
    assert len(bets) > 200
    assert set(zip(bets.market, bets.selection, bets.derived, strict=True)) == {("btts", "yes", True)}
    assert (bets.promised / bets.raw_edge).to_numpy() == pytest.approx(1 / 3, abs=0.01)
    assert "this overstates it" in " ".join(backtest.describe())

    # A market that the record has not seen gets no stake, however large its edge.
    fit = dc.fit(league.matches, as_of="2026-04-01", method="laplace", chains=1, draws=100)
    unseen = dc.read_odds(generated(season.tail(60), ["total:1.5"], "Soft", 0.94, {("total", "over"): 1.15}))
    comparison = dc.compare(fit.predict(fit.fixtures[:10]), pd.concat([odds, unseen]), backtest=backtest)
    offers = comparison.table().query("raw_edge > 0.03")
    assert offers.groupby("market").stake.max().gt(0).to_dict() == {"btts": True, "total": False}
    assert "an edge in derived total against Sharp" in " ".join(comparison.describe())
