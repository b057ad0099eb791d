"""Time decay and the win bonus, each against its closed form and by the way that it moves a rating."""

import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.days import to_day
from bayes_dc.model.design import Design
from bayes_dc.model.history import History

OTHERS = ["C", "D", "E", "F"]


def results(*spells):
    """From (first day, home team, home goals, away goals): a week of matches against each of the other teams."""
    rows = [
        (pd.Timestamp("2024-01-01") + pd.Timedelta(days=day + 2 * turn), team, other, scored, conceded, True)
        for day, team, scored, conceded in spells
        for turn, other in enumerate(OTHERS)
    ]
    return pd.DataFrame(rows, columns=["date", "home_team", "away_team", "home_goals", "away_goals", "neutral"])


def lead_of_a_over_b(matches, **settings):
    model = dc.Model(priors=dc.Priors(attack_sd=0.5, defence_sd=0.5, correlation=0), **settings)
    strength = dc.fit(matches, model, method="laplace").at_mode().ratings().set_index("team").strength
    return strength["A"] - strength["B"]


def weights(matches, as_of, **settings):
    return Design.of(History.of(matches), dc.Model(**settings), to_day(as_of)).weights


def test_decay_weights_halve_and_give_nothing_to_the_day_itself_or_later():
    dates = pd.Series(pd.to_datetime(["2025-01-01", "2025-01-11", "2025-01-21", "2025-02-01", None]))
    assert dc.decay_weights(dates, half_life_days=10, as_of="2025-01-21") == pytest.approx([0.25, 0.5, 0, 0, 0])
    assert dc.decay_weights(["2025-01-01", "2025-01-02"], half_life_days=1) == pytest.approx([0.25, 0.5])
    assert list(dc.decay_weights(dates[-1:], half_life_days=10)) == [0]
    assert list(dc.decay_weights(dates.dt.tz_localize("Asia/Tokyo"), half_life_days=np.inf)) == [1, 1, 1, 1, 0]


def test_decay_weights_are_those_of_a_fit(league):
    fit = dc.fit(league.matches, dc.Model(200), as_of="2025-01-01", method="laplace")
    assert dc.decay_weights(fit.matches.date, half_life_days=200, as_of=fit.as_of) == pytest.approx(fit.weights)


@pytest.mark.parametrize(("dates", "days"), [([1, 2], 10), (["01/02/2025"], 10), (None, 10), (["2025-01-01"], 0)])
def test_decay_weights_refuse_what_is_no_date_or_half_life(dates, days):
    with pytest.raises(dc.BayesDCError):
        dc.decay_weights(dates, half_life_days=days)


def test_long_memory_lets_an_old_record_outweigh_recent_form():
    once_good = [(day, "A", 4, 0) for day in range(0, 120, 30)] + [(day, "B", 0, 4) for day in range(0, 120, 30)]
    matches = results(*once_good, (400, "A", 1, 2), (400, "B", 2, 1))
    short, long = (lead_of_a_over_b(matches, half_life_days=40, long_memory=share) for share in (0, 0.5))
    assert short < 0 < long
    first = weights(matches, "2025-07-14", half_life_days=80, long_memory=0.25)[0]  # 560 days on
    assert first == pytest.approx(0.75 * 2**-7 + 0.25 * 2**-1)


def test_an_off_season_ages_the_matches_before_it():
    matches = results((0, "A", 4, 0), (0, "B", 0, 4), (70, "A", 1, 2), (70, "B", 2, 1))
    plain, aged = (lead_of_a_over_b(matches, half_life_days=200, off_season_days=days) for days in (0, 800))
    assert aged < 0 < plain
    plain, aged = (weights(matches, "2024-03-20", half_life_days=100, off_season_days=days) for days in (0, 100))
    assert aged / plain == pytest.approx([0.5] * 8 + [1] * 8)


def test_the_win_bonus_favours_many_narrow_wins_over_one_rout():
    narrow = [(day, "A", 2, 1) for day in (0, 10, 20, 30)]
    rout = [(0, "B", 5, 1), *((day, "B", 1, 1) for day in (10, 20, 30))]
    plain, bonus = (lead_of_a_over_b(results(*narrow, *rout), half_life_days=np.inf, win_bonus=b) for b in (0, 0.4))
    assert plain == pytest.approx(0, abs=1e-3)
    assert bonus > 0.1


def test_the_win_bonus_widens_no_margin_and_adds_no_goals(league):
    margins, totals = [], []
    for bonus in (0, 0.5):
        fit = dc.fit(league.matches, dc.Model(np.inf, win_bonus=bonus), method="laplace").at_mode()
        rates = fit.rates(fit.matches)
        margins.append(np.abs(rates.home - rates.away).mean())
        totals.append((rates.home + rates.away).mean())
    assert margins[1] == pytest.approx(margins[0], rel=0.05)
    assert totals[1] == pytest.approx(totals[0], rel=0.01)
