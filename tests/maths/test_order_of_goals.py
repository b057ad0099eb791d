"""The markets on odd or even, ranges of goals, halves won, and the first and next goal."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayes_dc as dc
from bayes_dc.maths import markets, process
from bayes_dc.maths.game_state import PLAIN, USUAL
from bayes_dc.maths.markets import Bet
from bayes_dc.maths.scores import poisson_table
from bayes_dc.maths.states import KICK_OFF, read_state
from tests.maths.played_out import LABELS, play_out


def chances(forecast, market):
    return forecast.prices(market).set_index("selection").probability.to_dict()


@pytest.mark.parametrize(("home", "away"), [(1.9, 0.8), (0.05, 0.02), (6.0, 4.0)])
def test_poisson_goals_give_the_closed_forms(home, away):
    forecast, total = dc.Forecast.from_rates(home, away), stats.poisson(home + away)
    assert chances(forecast, "odd_even")["even"] == pytest.approx((1 + np.exp(-2 * (home + away))) / 2, abs=1e-9)
    assert sum(chances(forecast, "goal_range").values()) == pytest.approx(1)
    for name, chance in {"1-3": total.cdf(3) - total.cdf(0), "4+": total.sf(3), "2": total.pmf(2)}.items():
        assert chances(forecast, f"goal_range:{name}")[name] == pytest.approx(chance, abs=1e-9)
    first = {
        "home": total.sf(0) * home / (home + away),
        "none": total.pmf(0),
        "away": total.sf(0) * away / (home + away),
    }
    assert chances(forecast, "first_goal") == pytest.approx(first, abs=1e-8)
    assert chances(forecast, "next_goal") == pytest.approx(first, abs=1e-8)

    share = KICK_OFF.shares_left(PLAIN)[0]
    wins = [stats.skellam(home * part, away * part).sf(0) for part in (share, 1 - share)]
    assert chances(forecast, "win_both_halves")["home"] == pytest.approx(np.prod(wins), abs=1e-8)
    assert chances(forecast, "win_either_half")["home"] == pytest.approx(sum(wins) - np.prod(wins), abs=1e-8)


def test_in_play_the_next_goal_is_open_and_the_first_is_decided():
    forecast = dc.Forecast.from_rates(1.6, 1.1)
    live = forecast.in_play(60, 0, 1, away_red_cards=1)
    home, away = np.multiply([1.6, 1.1], read_state(60, 0, 1, 0, 1).card_factors(PLAIN))
    none = np.exp(-(home + away) * sum(read_state(60).shares_left(PLAIN)))
    assert chances(live, "next_goal")["home"] == pytest.approx((1 - none) * home / (home + away), abs=1e-8)
    assert chances(live, "first_goal") == pytest.approx({"home": 0, "none": 0, "away": 1})
    assert chances(forecast.in_play("FT", 1, 1), "next_goal")["none"] == pytest.approx(1)
    assert chances(forecast.in_play(70, 1, 1, home_goals_ht=1, away_goals_ht=0), "first_goal")["home"] == pytest.approx(
        1
    )
    with pytest.raises(dc.BayesDCError, match="ask for next_goal"):
        forecast.in_play(70, 1, 1).prices("first_goal")


def test_with_game_state_the_order_agrees_with_matches_played_out():
    count, rates = 150_000, np.full(2, process.AVERAGE_RATE)
    goals, _ = play_out(USUAL, np.repeat(rates[:, None], count, axis=1), np.random.default_rng(1), red_cards=0)
    minute = np.where(goals.any(axis=2), goals.argmax(axis=2), len(LABELS))
    clear = (minute[0] != minute[1]) | ~goals.any(axis=(0, 2))
    first = np.sign(minute[1] - minute[0])
    played = *goals.sum(axis=2), *goals[..., : LABELS.index("46")].sum(axis=2), first, first

    table = poisson_table(rates, 16)
    grid = np.outer(*table.T) * process.score_weights(USUAL, KICK_OFF, (16, 16))
    for name in ("first_goal:home&1x2:away", "first_goal:away&htft:draw/home", "first_goal:home&cs:2-1"):
        (bet,) = markets.parse_markets(name)
        score, course, chance = process.courses(USUAL, KICK_OFF, 16, markets.needs(bet))
        solved = (grid.ravel()[score] * chance) @ (markets.settle(*bet, *course) > 0) / grid.sum()
        seen = (markets.settle(*bet, *played) > 0)[clear].mean()
        assert solved == pytest.approx(seen, abs=3.5 * np.sqrt(seen / count)), name


def test_the_first_goal_is_one_price_with_or_without_the_halves(league_fit):
    forecast = league_fit.predict("Corvane", "Eskholt").thin(50)
    joint = chances(forecast, "first_goal:home&first_half:1x2")
    assert sum(joint.values()) == pytest.approx(chances(forecast, "first_goal")["home"], abs=1e-9)


def test_every_market_has_a_mirror_image():
    course = np.random.default_rng(1).integers(0, 3, (4, 200))
    x, y, x_ht, y_ht = *(course[:2] + course[2:]), *course[:2]
    first = np.where(x + y > 0, np.resize([1, -1], 200), 0)
    for bet in markets.parse_markets([*markets.MARKETS, "dc&ah:-1.5", "goal_range:1-3&first_goal"]):
        turned = markets.settle(*markets.mirror(bet), y, x, y_ht, x_ht, -first, -first)
        assert (markets.settle(*bet, x, y, x_ht, y_ht, first, first) == turned).all(), bet


@pytest.mark.parametrize(
    ("market", "selection", "bet"),
    [
        ("Odd/Even", "Odd", ("odd_even", "odd")),
        ("Multigoals", "2 - 4", ("goal_range", "2-4")),
        ("Exact goals", "4 or more", ("goal_range", "4+")),
        ("To win either half", "Hythe & Holm", ("win_either_half", "home")),
        ("First team to score", "No goal", ("first_goal", "none")),
        ("1x2&total:2.5", "home&over", ("1x2&total:2.5", "home&over")),
        ("Result & Both Teams To Score", "Hythe & Holm & Yes", ("1x2&btts", "home&yes")),
        ("Match result and total goals", "Corvane and Under 3.5", ("1x2&total:3.5", "away&under")),
        ("first_half:1x2&asian_handicap:-1.5", "draw&away", ("first_half:1x2&asian_handicap:-1.5", "draw&away")),
    ],
)
def test_odds_on_them_are_read_as_bookmakers_write_them(market, selection, bet):
    row = {"date": "2026-01-03", "home_team": "Hythe & Holm", "away_team": "Corvane", "odds": 3.0}
    odds = dc.read_odds(pd.DataFrame([row | {"market": market, "selection": selection}]))
    assert (odds.market[0], odds.selection[0], odds.odds[0]) == (*bet, 3.0)
    assert markets.is_bet(*bet)


@pytest.mark.parametrize("bet", [Bet("goal_range", "3-1"), Bet("1x2&total:2", "home&over"), Bet("1x2&btts", "home")])
def test_what_is_no_bet_is_not_taken_for_one(bet):
    assert not markets.is_bet(bet.market, bet.selection)
