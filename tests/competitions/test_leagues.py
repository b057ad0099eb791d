"""Finding a league's season in a fit, and what is at stake in it."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from tests.competitions.invented import chances, final_order, made_fit, results

AS_OF = "2026-01-01"


def quick_fit(matches, as_of=AS_OF):
    return dc.fit(matches, as_of=as_of, method="laplace", draws=50)


def played(fit, competition="league", **options):
    """How many matches of the season are taken as played."""
    return dc.simulate(fit, competition, n=50, **options).standings()["played"].sum() // 2


def test_expected_points_are_those_so_far_plus_the_prices_of_the_rest(league_fit):
    prices = (
        league_fit.predict().prices().pivot(index=["home_team", "away_team"], columns="selection", values="probability")
    )
    to_come = sum((3 * prices[side] + prices["draw"]).groupby(f"{side}_team").sum() for side in ("home", "away"))
    simulation = dc.simulate(league_fit, "premier-league", drift=0)  # prices have none
    table = simulation.standings().set_index("team").sort_index()
    np.testing.assert_allclose(table["expected_points"] - table["points"], to_come, atol=0.08)
    np.testing.assert_allclose(chances(simulation).sum()[["champion", "champions_league", "relegated"]], [1, 4, 3])

    points = simulation.points().join(table[["points_lower", "points_upper"]], on="team")
    held = points.query("points_lower <= points <= points_upper").groupby("team")["probability"].sum()
    np.testing.assert_allclose(held, 0.9, atol=0.02)


def test_later_scores_change_nothing_and_fixtures_can_be_inferred(league):
    def table(matches, **options):  # drift follows the fixtures' dates, where they are known
        return dc.simulate(quick_fit(matches), "league", n=2000, drift=0, **options).table()

    past = league.matches[league.matches["date"] < AS_OF]
    tables = [table(matches) for matches in (league.matches, past[::-1])]
    assert tables[0].equals(tables[1])
    assert table(past, fixtures=league.matches[-380:]).equals(tables[0])


def test_a_long_break_does_not_start_a_season_and_a_short_summer_does(league):
    matches = league.matches.copy()
    last = matches.index >= 760
    matches.loc[last, "date"] -= pd.Timedelta(days=70)
    matches.loc[matches.index >= 900, "date"] += pd.Timedelta(days=100)
    assert played(quick_fit(matches[:950], None)) == 190


def test_before_the_season_its_fixtures_name_the_teams(league):
    matches = league.matches.copy()
    matches[760:] = matches[760:].replace("Aldervik", "Newtown")
    with pytest.warns(dc.BayesDCWarning, match="fixtures but no results for 'Newtown'"):
        standings = dc.simulate(quick_fit(matches, "2025-08-01"), "premier-league", n=50).standings()
    assert standings["played"].sum() == 0
    assert "Newtown" in standings["team"].tolist()


def test_after_a_season_the_next_needs_its_teams(league):
    fit = quick_fit(league.matches, None)
    with pytest.warns(dc.BayesDCWarning, match=r"was over by.*teams="):
        assert played(fit) == 380
    assert played(fit, teams=fit.teams) == 0
    assert played(fit, teams=[*fit.teams[1:], "Newtown"], new_teams=["Newtown"]) == 0
    assert played(fit, results=league.matches[380:760]) == 380


def test_a_season_that_cannot_be_told_is_refused(league, league_fit):
    with pytest.raises(dc.BayesDCError, match="takes 18 teams, but the season in hand has 20"):
        played(league_fit, "bundesliga")
    with pytest.raises(dc.BayesDCError, match="some may be missing"):
        played(quick_fit(league.matches[:763], None))
    with pytest.raises(dc.BayesDCError, match="also has Aldervik"):
        played(league_fit, teams=league_fit.teams[1:])
    with pytest.raises(dc.BayesDCError, match="fewer are known"):
        dc.simulate(made_fit(clubs := [f"Club {n}" for n in range(36)]), "champions-league", teams=clubs, start=AS_OF)
    assert played(league_fit, teams=league_fit.teams[:4], start=AS_OF) == 0


def test_a_league_with_more_meetings_than_its_rules_is_refused(rules):
    season = dc.example_league(teams=6, seasons=1).matches
    fit = quick_fit(pd.concat([season, season.assign(date=season["date"] + pd.Timedelta(weeks=10))]), "2025-09-01")
    with pytest.raises(dc.BayesDCError, match="has 60 matches, and cup has 30"):
        played(fit, rules('events.champion = ["1"]\ntable = { meetings = 2, tie_breaks = [] }'))
    assert "9 of 60 matches" in dc.simulate(fit, "league", n=50).notes()[0]


@pytest.mark.filterwarnings("ignore:No result links")
def test_one_division_is_picked_from_several(league):
    second = dc.example_league(teams=10, seed=2).matches.assign(competition="F2")
    second[["home_team", "away_team"]] += " II"
    fit = quick_fit(pd.concat([league.matches.assign(competition="E0"), second], ignore_index=True), "2025-10-01")
    assert played(fit, "premier-league") == 70
    assert played(fit, division="F2") == played(fit, teams=second["home_team"].unique()) == 35
    with pytest.raises(dc.BayesDCError, match=r"several competitions.*E0, F2"):
        played(fit)


def test_fixtures_need_not_state_their_competition(league):
    matches = league.matches.assign(competition=league.matches["competition"].where(league.matches["date"] < AS_OF))
    simulation = dc.simulate(quick_fit(matches), "league", n=50)
    assert simulation.notes() == dc.simulate(quick_fit(league.matches), "league", n=50).notes()


def test_what_if_results_count_and_a_repeat_is_refused(league_fit):
    coming, past = league_fit.fixtures.iloc[-1], league_fit.matches.iloc[-1]
    assert played(league_fit, results=results((coming.home_team, coming.away_team, 9, 0))) == played(league_fit) + 1
    with pytest.raises(dc.BayesDCError, match="already played"):
        played(league_fit, results=results((past.home_team, past.away_team, 9, 0)))


def test_deductions_and_events_are_settings(league_fit):
    before = dc.simulate(league_fit, "premier-league", n=1000).standings().set_index("team")
    leader = before.index[0]
    simulation = dc.simulate(league_fit, "premier-league", n=1000, deductions={leader: 100}, events={"relegated": "-1"})
    after = simulation.standings().set_index("team")
    assert after["expected_points"][leader] == pytest.approx(before["expected_points"][leader] - 100)
    assert simulation.points().query("team == @leader")["points"].min() < 0
    assert chances(simulation)["relegated"][leader] == chances(simulation)["relegated"].sum() == 1


def season(size, year, drawn=()):
    """A finished season in which the earlier name always wins, except that the pairs in `drawn` draw."""
    teams = [f"Club {number + 1:02}" for number in range(size)]
    rows = [
        (teams[home], teams[away], *((0, 0) if {home + 1, away + 1} in drawn else (size - home, size - away)))
        for home, away in permutations(range(size), 2)
    ]
    return made_fit(teams), teams, results(*rows).assign(date=f"{year}-09-01")


@pytest.mark.parametrize(("year", "last_in_play_offs"), [(2025, 6), (2026, 8)])
def test_the_championship_play_offs_follow_the_season(year, last_in_play_offs):
    fit, teams, table = season(24, year)
    simulation = dc.simulate(fit, "championship", table, n=5000)
    promoted = chances(simulation)["promoted"]
    assert final_order(simulation) == teams
    assert promoted.sum() == pytest.approx(3)
    assert promoted.between(0, 1, "neither").tolist() == [3 <= place <= last_in_play_offs for place in range(1, 25)]
    third_meets = simulation.opponents().query("team == 'Club 03' and round == 'semi_final'")["opponent"]
    assert set(third_meets) == set(teams[5:last_in_play_offs])


@pytest.mark.parametrize(("year", "title"), [(2021, 1), (2022, 0.5), (2024, None)])
def test_serie_a_plays_off_only_between_clubs_level_on_points(year, title):
    fit, teams, table = season(20, year, drawn=[{1, 2}])
    simulation = dc.simulate(fit, "serie-a", table, n=20_000)
    if title is None:  # the better-placed club is at home, and a draw goes straight to penalties
        home, draw, _ = fit.predict(*teams[:2]).prices()["probability"]
        title = home + draw / 2
    assert chances(simulation)["champion"]["Club 01"] == pytest.approx(title, abs=0.015)
    assert chances(simulation)["relegated"].tolist() == [0] * 17 + [1] * 3
    assert set(simulation.opponents()["team"]) == set(teams[:2] if title < 1 else [])


def test_champions_league_results_fix_the_draw():
    clubs = [f"Club {number:02}" for number in range(1, 37)]
    phase = results(*[(clubs[club], clubs[(club + step) % 36], 0, 0) for club in range(36) for step in (1, 2, 3, 4)])
    rounds = [
        [(15, 18), (16, 17), (9, 23), (10, 24), (13, 20), (14, 19), (11, 21), (12, 22)],
        [(1, 16), (2, 15), (7, 9), (8, 10), (3, 13), (4, 14), (5, 12), (6, 11)],
        [(1, 8), (2, 7), (3, 6), (4, 5)],
        [(1, 4), (2, 3)],
    ]
    fit, legs = made_fit(clubs), []
    for ties, following in zip(rounds, ["round_of_16", "quarter_final", "semi_final", "final"], strict=True):
        legs += [(clubs[lower - 1], clubs[higher - 1], 1, 0) for higher, lower in ties]
        legs += [(clubs[higher - 1], clubs[lower - 1], 2, 0) for higher, lower in ties]
        if following == "quarter_final":
            continue
        simulation = dc.simulate(fit, "champions-league", pd.concat([phase, results(*legs)]), n=4000, order=clubs)
        assert (chances(simulation)[following].iloc[[higher - 1 for higher, _ in ties]] == 1).all()
        opponents = simulation.opponents().query("team == 'Club 01' and round == @following")["if_reached"]
        assert opponents.tolist() == pytest.approx([1] if following == "final" else [0.5, 0.5], abs=0.06)
