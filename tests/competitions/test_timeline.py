"""Chances over time."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.competitions.timeline import chances_over_time, earlier_rounds

AS_OF = pd.Timestamp("2025-09-14")


@pytest.fixture(scope="module")
def matches():
    """Eight clubs, one of them new in the last season."""
    matches = dc.example_league(teams=8, seasons=2).matches
    last = matches["date"] > "2025-07-01"
    return pd.concat([matches[~last], matches[last].replace("Corvane", "Newtown")])


def quick_fit(matches, as_of=AS_OF):
    return dc.fit(matches, as_of=as_of, method="laplace", draws=400, chains=1)


@pytest.fixture(scope="module")
def timeline(matches):
    return chances_over_time(quick_fit(matches[matches["date"] < AS_OF]), "league", n=2000)


def test_there_is_a_day_before_the_season_and_after_each_round(matches, timeline):
    table, played = timeline.table(), matches["date"].between("2025-07-01", AS_OF, "left").sum()
    assert table["played"].unique().tolist() == list(range(0, played + 1, 4))
    assert table["as_of"].iloc[-1] == AS_OF
    np.testing.assert_allclose(table.groupby(["as_of", "event"])["probability"].sum(), 1)
    assert table.groupby("as_of")["team"].agg(lambda teams: "Newtown" in set(teams)).all()
    assert "over time" in repr(timeline)


def test_each_day_is_what_a_fit_of_that_day_would_have_said(matches, timeline):
    third = timeline.simulations[2]
    then = dc.simulate(quick_fit(matches[matches["date"] < third.as_of], third.as_of), "league", n=10_000)
    both = third.table().merge(then.table(), on=["team", "event"])
    assert (abs(both["probability_x"] - both["probability_y"]) < 4 * both["mc_error_x"] + 0.01).all()


def test_no_day_sees_a_later_score(matches):
    day = "2025-08-20"
    swapped = matches.assign(home_goals=matches["home_goals"].where(matches["date"] < day, 7))
    tables = [chances_over_time(quick_fit(each), "league", dates=[day], n=500).table() for each in (matches, swapped)]
    assert tables[0].query("as_of == @day").equals(tables[1].query("as_of == @day"))
    assert not tables[0].equals(tables[1])


def test_a_what_if_counts_only_on_the_last_day(matches):
    fit = quick_fit(matches)
    what_if = fit.fixtures[:1][["home_team", "away_team"]].assign(home_goals=1, away_goals=0)
    timeline = chances_over_time(fit, "league", dates=["2025-08-20"], n=50, results=what_if)
    assert [simulation.matches()["supposed"].sum() for simulation in timeline.simulations] == [0, 1]
    with pytest.raises(dc.BayesDCError, match="not be later"):
        chances_over_time(fit, "league", dates=["2026-01-01"], n=50)


@pytest.mark.filterwarnings("ignore:The fit has fixtures but no results")
def test_days_before_the_season_play_the_coming_one(matches):
    timeline = chances_over_time(quick_fit(matches, "2025-08-01"), "league", dates=["2025-07-01"], n=50)
    assert set(timeline.table()["played"]) == {0}
    assert timeline.simulations[0].teams == timeline.teams


@pytest.mark.filterwarnings("ignore:This fit cannot be trusted")
def test_a_model_of_your_own_needs_its_fitter(matches):
    def own(earlier, as_of):
        assert earlier["date"].max() < as_of
        draws = quick_fit(earlier, as_of).idata.posterior.to_dataset()
        names = ["attack", "defence", "intercept", "home_advantage", "rho"]
        return dc.Fit.from_idata(draws[names], earlier, as_of=as_of)

    fit = own(matches[matches["date"] < AS_OF], AS_OF)
    with pytest.raises(dc.BayesDCError, match="fitter="):
        chances_over_time(fit, "league", n=50)
    with pytest.raises(dc.BayesDCError, match="may have seen"):
        chances_over_time(fit, "league", n=50, fitter=lambda earlier, as_of: fit)
    assert len(chances_over_time(fit, "league", dates=["2025-08-20"], n=50, fitter=own).simulations) == 2


def test_a_postponed_match_makes_no_round_and_a_new_stage_does():
    rows = [(1, "AB"), (1, "CD"), (2, "EF"), (8, "AC"), (9, "BE"), (12, "DF"), (13, "AD"), (15, "AE"), (16, "BF")]
    played = pd.DataFrame([(pd.Timestamp(2025, 3, day), *pair, "table") for day, pair in [*rows, (20, "CD")]])
    played = played.set_axis(["date", "home_team", "away_team", "stage"], axis=1)
    played.loc[9, "stage"] = "final"
    latest = SimpleNamespace(matches=lambda: played.assign(home_goals=1), as_of=AS_OF)
    assert [day.day for day in earlier_rounds(latest)] == [1, 3, 13, 17]
