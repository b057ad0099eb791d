import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayes_dc as dc
from bayes_dc.forecasting.distribution import ScoreDistribution
from bayes_dc.forecasting.rates import Rates

LEGS = pd.DataFrame(
    {"date": pd.to_datetime(["2026-03-08", "2026-03-01"]), "home_team": ["A", "B"], "away_team": ["B", "A"]}
)
HOME, AWAY = np.array([[2.0, 1.0], [0.8, 1.6]]), np.array([[0.7, 1.4], [1.5, 0.9]])  # A is good in the first draw


def tie(draws=slice(None), game_state=True):
    return dc.Forecast._of(
        LEGS, ScoreDistribution.of(Rates(HOME[:, draws], AWAY[:, draws], np.array(-0.05)), game_state)
    )


def test_selections_in_one_match_come_from_its_grid():
    forecast = tie().head(1)
    grid, prices = forecast.grid()[0].to_numpy(), forecast.prices("1x2&total:2.5").set_index("selection").probability
    x, y = np.indices(grid.shape)
    assert prices["home&over"] == pytest.approx(grid[(x > y) & (x + y > 2)].sum())
    assert (len(prices), prices.sum()) == (6, pytest.approx(1))
    assert forecast.prices("ah:-1.5:away&btts:no").probability.item() == pytest.approx(
        grid[(x - y < 2) & (x * y == 0)].sum()
    )


def test_an_accumulator_is_priced_draw_by_draw():
    legs = {0: "1x2:home", ("B", "A"): "1x2:away"}
    each = [tie([draw]).prices().probability[[0, 5]].prod() for draw in (0, 1)]
    price = tie().accumulator(legs, ci_prob=0.5).iloc[0]
    assert price[["probability", "lower", "upper"]].tolist() == pytest.approx(
        [np.mean(each), *np.quantile(each, [0.25, 0.75])]
    )
    assert price.probability > 1.1 * tie().prices().probability[[0, 5]].prod()


def test_two_legs_of_an_accumulator_in_one_match_are_not_multiplied():
    price = tie().accumulator({0: "1x2:home", ("A", "B"): "cs:1-0"}).probability.item()
    assert price == pytest.approx(tie().prices("cs:1-0").probability[0])


@pytest.mark.parametrize(
    "legs", [{}, ["1x2:home"], {0: "1x2"}, {0: "dnb:home"}, {2: "btts:no"}, {("A", "C"): "btts:no"}]
)
def test_a_bad_accumulator_is_refused(legs):
    with pytest.raises(dc.BayesDCError):
        tie().accumulator(legs)


def test_to_qualify_from_one_match():
    normal, extra = stats.skellam(1.9, 0.8), stats.skellam(1.9 / 3, 0.8 / 3)
    forecast, when_level = dc.Forecast.from_rates(1.9, 0.8), extra.sf(0) + extra.pmf(0) / 2
    through = normal.sf(0) + normal.pmf(0) * when_level
    assert forecast.to_qualify().probability.tolist() == pytest.approx([through, 1 - through])
    assert forecast.to_qualify(extra_time=False).probability[0] == pytest.approx(normal.sf(0) + normal.pmf(0) / 2)
    assert forecast.in_play("FT", 1, 1).to_qualify().probability[0] == pytest.approx(when_level)
    behind = forecast.to_qualify(first_leg={"Away": 3, "Home": 1}).probability[0]
    assert behind == pytest.approx(normal.sf(2) + normal.pmf(2) * when_level)


@pytest.mark.parametrize("away_goals", [False, True])
def test_to_qualify_over_two_legs_counts_every_pair_of_scores(away_goals):
    forecast = tie([0])
    second, first = forecast.grid().to_numpy()[:, :13, :13]
    extra = stats.skellam(2.0 / 3, 0.7 / 3)
    when_level = extra.sf(0) + (np.exp(-0.9) if away_goals else extra.pmf(0)) / 2
    given_first = np.zeros(first.shape)
    for b1, a1, a2, b2 in itertools.product(range(13), repeat=4):
        lead = a1 + a2 - b1 - b2 or (a1 - b2 if away_goals else 0)
        given_first[b1, a1] += second[a2, b2] * (when_level if lead == 0 else lead > 0)
    prices = forecast.to_qualify(2, away_goals=away_goals)
    assert prices.home_team.tolist() == ["A", "A"]  # the later match, though it is listed first
    assert prices.probability[0] == pytest.approx((first * given_first).sum(), abs=1e-6)
    known = forecast.head(1).to_qualify(first_leg={"B": 2, "A": 1}, away_goals=away_goals)
    assert known.probability[0] == pytest.approx(given_first[2, 1], abs=1e-6)


@pytest.mark.parametrize(
    "rules",
    [
        {"legs": 3},
        {"legs": 2},
        {"away_goals": True},
        {"first_leg": (2, 1)},
        {"first_leg": {"A": 1}},
        {"first_leg": {"A": 1, "B": -1}},
    ],
)
def test_a_tie_that_is_not_described_is_refused(rules):
    with pytest.raises(dc.BayesDCError):
        tie().head(1).to_qualify(**rules)
