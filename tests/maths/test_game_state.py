"""The game-state grid, its halves and its prices in play."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import stats

import bayes_dc as dc
from bayes_dc.maths import markets, pricing, process, scores
from bayes_dc.maths.bands import band
from bayes_dc.maths.game_state import PLAIN, USUAL
from bayes_dc.maths.grids import Grids
from bayes_dc.maths.states import HALF_TIME, KICK_OFF, State, read_state
from tests.maths.played_out import play_out

rates = st.floats(np.log(0.02), np.log(15)).map(np.exp)
# Draws of an even match, a mismatch each way and a goal feast.
HOME, AWAY, RHO = np.array([[1.5, 3.4, 0.3, 3.0], [1.1, 0.4, 2.2, 2.6], [-0.08, 0.02, -0.1, -0.03]])


def won(grids, names):
    return pricing.stakes(grids, markets.parse_markets(names)).won


@settings(derandomize=True, deadline=None, max_examples=60)
@given(rates, rates, st.floats(-0.3, 0.3))
@example(0.02, 0.02, -0.3)
@example(15, 0.02, 0.3)
@example(0.02, 15, -0.3)
@example(15, 15, 0.3)
@example(100, 1e-9, -0.1)
def test_every_grid_is_valid_and_keeps_the_result_and_over_two_and_a_half(home, away, rho):
    values = np.array([[home], [away], [scores.limit_rho(home, away, rho)]])
    grid, plain = (Grids(*values, setting).mean for setting in (True, False))
    assert (grid >= 0).all()
    chances = [np.tensordot(scores.main_events(each.shape), each) for each in (grid, plain)]
    np.testing.assert_allclose(*chances, atol=1e-10, rtol=0)
    assert grid.sum() == pytest.approx(1, abs=1e-12)


def test_the_grid_keeps_close_to_the_rates_and_mirrors():
    home, away = (each.ravel() for each in np.meshgrid(*[np.geomspace(0.3, 5, 9)] * 2))
    grids, mirrored = (Grids(*pair, np.full(81, -0.06), True) for pair in ((home, away), (away, home)))
    np.testing.assert_allclose(grids.mean_goals().T, [home, away], rtol=0.05)
    x, y = np.indices(grids.shape)
    np.testing.assert_allclose(grids.chances(x, y), mirrored.chances(y, x), atol=1e-12)


def test_game_state_gives_more_narrow_wins_and_fewer_routs_and_blanks():
    names = ["winning_margin:home_by_1", "btts:yes", "winning_margin:home_by_4_or_more", "cs:0-0"]
    change = won(Grids(HOME, AWAY, RHO, True), names) - won(Grids(HOME, AWAY, RHO), names)
    assert np.sign(change[:, 0]).tolist() == [1, 1, -1, -1]


def test_the_solved_process_is_the_one_that_is_played_out():
    count = 60_000
    goals, _ = play_out(USUAL, np.full((2, count), process.AVERAGE_RATE), np.random.default_rng(1), red_cards=0)
    table = scores.poisson_table(np.array([process.AVERAGE_RATE]), 32)
    grid = table * table.T * process.score_weights(USUAL, KICK_OFF, (32, 32)) * np.exp(2 * process.AVERAGE_RATE)
    assert grid.sum() == pytest.approx(1, abs=1e-10)
    seen = np.histogram2d(*goals.sum(axis=2), [np.arange(6) - 0.5] * 2)[0] / count
    assert (np.abs(seen - grid[:5, :5]) < 4 * np.sqrt(grid[:5, :5] / count)).all()


def test_plain_halves_and_play_are_poisson():
    forecast, first = dc.Forecast.from_rates(1.9, 0.8), sum(PLAIN.clock[:4]) / sum(PLAIN.clock)
    halves = forecast.prices(["first_half:1x2:home", "second_half:total:1.5:over", "htft:draw/draw"]).probability
    margins = [stats.skellam(1.9 * share, 0.8 * share) for share in (first, 1 - first)]
    expected = [margins[0].sf(0), stats.poisson(2.7 * (1 - first)).sf(1), margins[0].pmf(0) * margins[1].pmf(0)]
    assert list(halves) == pytest.approx(expected, abs=1e-9)

    left = sum(PLAIN.clock[5:]) / sum(PLAIN.clock)
    rest = stats.skellam(1.9 * left * PLAIN.man_up, 0.8 * left * PLAIN.man_down)
    live = forecast.in_play(60, 0, 1, 0, 1)
    assert list(live.prices().probability) == pytest.approx([rest.sf(1), rest.pmf(1), rest.cdf(0)], abs=1e-9)
    assert live.expected_goals().away_rate.item() == pytest.approx(1 + 0.8 * left * PLAIN.man_down)


@pytest.mark.parametrize("game_state", [True, False])
def test_play_starts_from_the_price_before_the_match(game_state):
    names = ["all", "htft", "second_half:1x2"]
    before = won(Grids(HOME, AWAY, RHO, game_state), names)
    for minute, tolerance in ((0, 0), (0.0001, 1e-5)):
        live = won(Grids(HOME, AWAY, RHO, game_state, read_state(minute)), names)
        np.testing.assert_allclose(live, before, atol=tolerance, rtol=0)


@pytest.mark.parametrize(
    ("game_state", "state"), [(True, KICK_OFF), (False, KICK_OFF), (True, read_state(20, 0, 1, 1))]
)
def test_in_each_draw_the_half_time_prices_average_to_the_price_before(game_state, state):
    names, before = ["1x2", "ah:-1.25", "btts", "cs:2-1", "htft"], Grids(HOME, AWAY, RHO, game_state, state)
    half_time = [(x, y) for x in range(state.home_goals, 10) for y in range(state.away_goals, 11 - x)]
    chances = won(before, [f"first_half:cs:{x}-{y}" for x, y in half_time])
    after = (State(HALF_TIME, *score, state.home_red_cards, 0, score) for score in half_time)
    prices = [won(Grids(HOME, AWAY, RHO, game_state, each), names) for each in after]
    gap = won(before, names) - np.einsum("sd,sbd->bd", chances, prices)
    left_out = 1 - chances.sum(axis=0)
    assert left_out.max() < 1e-3
    assert ((-1e-9 < gap) & (gap < left_out + 1e-9)).all()


@pytest.mark.parametrize("game_state", [True, False])
def test_half_time_full_time_sums_to_both_results(game_state):
    grids = Grids(HOME, AWAY, RHO, game_state)
    both = won(grids, "half_time_full_time").reshape(3, 3, -1)
    np.testing.assert_allclose(both.sum(axis=1), won(grids, "first_half:1x2"), atol=1e-9)
    np.testing.assert_allclose(both.sum(axis=0), won(grids, "1x2"), atol=1e-9)
    np.testing.assert_allclose(both.reshape(9, -1), won(grids, "first_half:1x2&1x2"), atol=1e-9)


@pytest.mark.parametrize("state", [KICK_OFF, read_state(70, 1, 2, 0, 1)])
def test_prices_and_bands_are_those_of_each_draws_own_grid(state):
    rng = np.random.default_rng(2)
    grids = Grids(*rng.lognormal(0.3, 0.3, (2, 1, 300)), rng.uniform(-0.1, 0.03, (1, 300)), True, state)
    bets, cells = markets.parse_markets(["all", "1x2&total:2.5"]), grids.chances(*np.indices(grids.shape))[:, :, 0]
    results = np.array([markets.settle(*bet, *np.indices(grids.shape)) for bet in bets])
    wins, losses = (np.tensordot(share.clip(0), cells) for share in (results, -results))
    expected = [wins.sum(axis=1) / (wins + losses).sum(axis=1), *np.quantile(wins / (wins + losses), [0.1, 0.9], 1)]
    np.testing.assert_allclose(pricing.PricedBets(grids, bets).prices(0.8)[0, :, :3].T, expected, atol=2e-9, rtol=0)


@pytest.mark.parametrize("count", [1, 2, 3, 11, 21, 101, 1000])
@pytest.mark.parametrize("ci_prob", [0.01, 0.5, 0.9, 0.9999])
def test_a_band_is_a_pair_of_quantiles(count, ci_prob):
    draws = np.random.default_rng(count).normal(size=(3, count))
    expected = np.quantile(draws, [(1 - ci_prob) / 2, (1 + ci_prob) / 2], axis=1)
    np.testing.assert_allclose(band(draws, ci_prob), expected, atol=1e-12)


def test_halves_and_combinations_settle_and_mirror():
    bets = markets.parse_markets(["first_half:all", "second_half:all", "htft", "ah:-0.5&first_half:dc&cs:2-1"])
    goals = np.array([[2, 2, 1, 3], [1, 1, 1, 0], [0, 1, 1, 2], [1, 0, 1, 0]])  # full time, then half-time
    assert np.isnan([markets.settle(*bet, 2, 1) for bet in bets]).all()
    for bet in markets.parse_markets(["first_half:all", "second_half:all", "htft"]):
        assert (markets.settle(*bet, *goals) == markets.settle(*markets.mirror(bet), *goals[[1, 0, 3, 2]])).all(), bet
    assert markets.settle("half_time_full_time", "away/home", None, *goals).tolist() == [1, -1, -1, -1]
    assert markets.settle("second_half:total", "over", 1.25, *goals).tolist() == [1, 1, -1, -0.5]


@pytest.mark.parametrize("market", ["first_half", "first_half:htft", "1x2&dnb", "1x2&total:2", "btts&", "cs&cs&cs"])
def test_a_bad_half_or_combination_is_refused(market):
    with pytest.raises(dc.BayesDCError):
        markets.parse_markets(market)


@pytest.mark.parametrize("change", [{"clock": [1] * 7}, {"lead": [1, 2]}, {"man_up": 0}, {"goalless": "low"}])
def test_bad_constants_are_refused(change):
    with pytest.raises(dc.BayesDCError, match=next(iter(change))):
        dc.Model(game_state=asdict(USUAL) | change)


def test_a_fit_keeps_its_own_constants(league, league_fit, tmp_path):
    own = replace(USUAL, goalless=0.7)
    fits = [
        dc.fit(league.matches, dc.Model(game_state=each), as_of="2026-01-01", method="laplace") for each in (own, False)
    ]
    fits = [*(dc.load(fit.save(tmp_path / "fit.nc")) for fit in fits), league_fit]
    assert [fit.predict().game_state for fit in fits] == [own, False, USUAL]
    prices = pd.concat(fit.predict(fit.fixtures[:1]).prices(["1x2:draw", "total:2.5:over", "cs:0-0"]) for fit in fits)
    spread = prices.groupby("selection").probability.agg(lambda each: np.diff(np.sort(each)).min())
    assert spread["0-0"] > 1e-3
    assert prices.groupby("selection").probability.agg(np.ptp)[["draw", "over"]].max() < 1e-10


def test_a_goalless_second_half_needs_no_half_time_score():
    prices = dc.Forecast.from_rates(1.5, 1.1).in_play(60).prices("first_half:1x2")
    assert prices["probability"].tolist() == pytest.approx([0, 1, 0])


def test_a_fit_has_the_clock_of_its_own_day(league):
    def late_goal(years_ago, **options):
        matches = league.matches.assign(date=league.matches["date"] - pd.DateOffset(years=years_ago))
        fit = dc.fit(matches, dc.Model(**options), as_of=f"{2026 - years_ago}-01-01", method="laplace")
        return fit.predict(fit.fixtures[:1]).in_play(90).prices("total:0.5:over").probability.item()

    assert late_goal(0) > 1.2 * late_goal(8)
    assert late_goal(8, game_state=dc.GameState()) == pytest.approx(late_goal(0), rel=0.01)
