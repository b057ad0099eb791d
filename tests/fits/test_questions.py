"""What analysts ask of a posterior, and a posterior with their own knowledge added."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import bayes_dc as dc


@pytest.fixture(scope="module")
def injured(league_fit):
    return league_fit.adjust(attack={"Corvane": -0.2}, defence={"Eskholt": 0.1})


@pytest.mark.parametrize("by", ["strength", "attack", "defence"])
def test_the_chance_of_being_better_is_that_of_a_normal_gap(league_fit, by):
    first, second = league_fit.ratings()["team"][[3, 8]]
    gap = np.subtract(*league_fit.rating_draws([first, second]).by(by))
    chance = league_fit.probability_better(first, second, by)
    assert chance == pytest.approx(norm.cdf(gap.mean() / gap.std()), abs=0.015)
    assert chance + league_fit.probability_better(second, first, by) == pytest.approx(1)


def test_ranks_add_up_and_follow_the_pairwise_chances(league_fit):
    ranks = league_fit.ranks().set_index("team")
    assert (ranks["p_best"].sum(), ranks["p_worst"].sum(), ranks["mean_rank"].sum()) == pytest.approx((1, 1, 210))
    assert ((ranks["lower"] <= ranks["rank"]) & (ranks["rank"] <= ranks["upper"])).all()
    better = sum(league_fit.probability_better(team, "Corvane") for team in league_fit.teams if team != "Corvane")
    assert ranks.loc["Corvane", "mean_rank"] == pytest.approx(1 + better)
    pair = league_fit.ranks(["Corvane", "Eskholt"]).set_index("team")
    assert pair.loc["Corvane", "p_best"] == pytest.approx(league_fit.probability_better("Corvane", "Eskholt"))


def test_expected_points_are_those_of_the_prices(league_fit):
    season = league_fit.matches[league_fit.matches["date"] > "2025-07-01"]
    with pytest.warns(dc.BayesDCWarning, match="hindsight"):
        home, draw, away = league_fit.predict(season).prices()["probability"].to_numpy().reshape(-1, 3).T
    hosts, visits = season["home_team"] == "Corvane", season["away_team"] == "Corvane"
    table = league_fit.expected_points().set_index("team")
    assert table.loc["Corvane", "expected"] == pytest.approx((3 * home + draw) @ hosts + (3 * away + draw) @ visits)
    assert table["points"].sum() == 3 * len(season) - (season["home_goals"] == season["away_goals"]).sum()
    assert table["p_fewer"].corr(table["difference"]) > 0.98
    assert (league_fit.expected_points("2025-12-01")["matches"] == 4).all()


def test_what_moved_is_the_team_that_went_on_a_run(league):
    matches = league.matches.copy()
    late = matches["date"] >= "2026-01-01"
    for side, other in (("home", "away"), ("away", "home")):
        matches.loc[late & (matches[f"{side}_team"] == "Corvane"), [f"{side}_goals", f"{other}_goals"]] = 5, 0
    matches = matches[["date", "home_team", "away_team", "home_goals", "away_goals"]]
    later = dc.fit(matches, as_of="2026-03-01", method="laplace")
    moved = later.changes_since(later.refit("2026-01-01"))
    top = moved.iloc[0]
    assert top["team"] == "Corvane"
    assert top["change_in_sd"] > 2
    assert moved["change"].sum() == pytest.approx(0, abs=1e-9)


def test_a_refit_is_the_fit_of_that_day(league, league_fit):
    refit = league_fit.refit("2025-03-01", draws=200)
    direct = dc.fit(league.matches, as_of="2025-03-01", method="laplace", draws=200, chains=1)
    assert refit.model == direct.model
    pd.testing.assert_frame_equal(refit.ratings(), direct.ratings())
    in_order = [each.fixtures.sort_values(["date", "home_team"], ignore_index=True) for each in (refit, direct)]
    pd.testing.assert_frame_equal(*in_order)
    with pytest.raises(dc.BayesDCError, match="later day"):
        league_fit.refit("2026-02-01")


def test_an_adjustment_moves_the_rates_by_just_that_much(league_fit, injured):
    fixtures = [("Corvane", "Eskholt"), ("Eskholt", "Corvane"), ("Aldervik", "Brackwater")]
    before, after = league_fit.predict(fixtures), injured.predict(fixtures)
    np.testing.assert_allclose(np.log(after.home_rate / before.home_rate).T, [[-0.3, 0, 0]] * 4000, atol=1e-12)
    np.testing.assert_allclose(np.log(after.away_rate / before.away_rate).T, [[0, -0.3, 0]] * 4000, atol=1e-12)
    moved = injured.ratings().set_index("team")["attack"] - league_fit.ratings().set_index("team")["attack"]
    assert moved[moved != 0].to_dict() == pytest.approx({"Corvane": -0.2})
    assert not league_fit.adjustments


def test_doubt_about_an_adjustment_adds_to_the_band_and_shifts_add_up(league_fit):
    unsure = league_fit.adjust(attack={"Corvane": dc.Normal(-0.1, 0.3)}).adjust(attack={"Corvane": -0.1})
    before, after = (fit.rating_draws(["Corvane"]).attack for fit in (league_fit, unsure))
    assert after.mean() - before.mean() == pytest.approx(-0.2)
    assert after.std() == pytest.approx(np.hypot(before.std(), 0.3), rel=0.04)


def test_each_fixture_takes_the_shifts_that_hold_on_its_day(league_fit, tmp_path):
    fit = league_fit.adjust(attack={"Corvane": -0.1}, until="2026-01-10")
    fit = fit.adjust(attack={"Corvane": -0.2}, defence={"Eskholt": 0.4}, until=pd.Timestamp("2026-02-01 15:00"))
    fit = dc.load(fit.save(tmp_path / "fit.nc"))
    days = ["2026-01-10", "2026-01-11", "2026-02-01", "2026-02-02", None]
    fixtures = pd.DataFrame({"date": days, "home_team": "Corvane", "away_team": "Eskholt"})
    before, after = league_fit.predict(fixtures), fit.predict(fixtures)
    np.testing.assert_allclose(np.log(after.home_rate / before.home_rate)[:, 0], [-0.7, -0.6, -0.6, 0, -0.7])
    assert after.expected_goals()["adjusted"].tolist() == [True, True, True, False, True]
    pd.testing.assert_frame_equal(fit.expected_points(), league_fit.expected_points())
    assert "Corvane's attack -0.10 until 2026-01-10, Corvane's attack -0.20 until 2026-02-01" in repr(after)
    with pytest.warns(dc.BayesDCWarning, match="is over by the fit's day"):
        assert not league_fit.adjust(attack={"Corvane": -0.1}, until="2025-12-31").adjustments
    with pytest.raises(dc.BayesDCError, match="until must be a date"):
        league_fit.adjust(attack={"Corvane": -0.1}, until="01/02/2026")


def test_a_simulated_season_loses_the_points_that_the_prices_do(league_fit):
    injured, points = league_fit.adjust(attack={"Corvane": -1.0}, until="2026-02-15"), []
    for fit in (league_fit, injured):
        prices = fit.predict().prices("1x2")
        wins = np.where(prices["home_team"] == "Corvane", "home", "away") == prices["selection"]
        worth = (3 * wins + (prices["selection"] == "draw")) * prices[["home_team", "away_team"]].eq("Corvane").any(
            axis=1
        )
        table = dc.simulate(fit, "league", n=10_000, drift=0).standings().set_index("team")
        points.append([worth @ prices["probability"], table["expected_points"]["Corvane"]])
    priced, simulated = np.subtract(*points)
    assert simulated == pytest.approx(priced, abs=0.3)
    assert priced > 2


def test_every_output_says_that_it_was_adjusted(league, injured, tmp_path):
    fit = dc.load(injured.save(tmp_path / "fit.nc"))
    forecast = fit.predict(fit.fixtures[:10])
    pd.testing.assert_frame_equal(forecast.prices(), injured.predict(fit.fixtures[:10]).prices())
    outputs = [fit, forecast, fit.diagnose(), dc.simulate(fit, "league", n=1000), dc.compare(forecast, league.odds())]
    for output in outputs:
        assert "Corvane's attack -0.20, Eskholt's defence +0.10" in repr(output)
    for table in (forecast.prices(), forecast.expected_goals(), outputs[-1].table()):
        involved = table[["home_team", "away_team"]].isin(["Corvane", "Eskholt"]).any(axis=1)
        assert table["adjusted"].tolist() == involved.tolist()
    for table in (fit.ratings(), fit.ranks(), fit.expected_points(), fit.changes_since(fit)):
        assert set(table.loc[table["adjusted"], "team"]) == {"Corvane", "Eskholt"}


@pytest.mark.parametrize(
    ("shifts", "message"),
    [
        ({"Corvan": 0.1}, "did you mean 'Corvane'"),
        ({"Corvane": -10}, "For 10% fewer goals"),
        ({"Corvane": np.nan}, "must be a number"),
        ({"Corvane": "injured"}, "must be a number"),
        (["Corvane"], "must give each team its shift"),
    ],
)
def test_a_bad_adjustment_is_refused(league_fit, shifts, message):
    with pytest.raises(dc.BayesDCError, match=message):
        league_fit.adjust(attack=shifts)
