"""Forecasting from the middle of a tournament, and asking what if."""

from itertools import combinations

import pandas as pd
import pytest

import bayes_dc as dc
from tests.competitions.invented import assert_within_noise, chances, results

CUP = """
    start = 2020-06-01
    end = 2020-06-30
    events = { champion = ["W4"], third = ["W3"] }
    table = { meetings = 1, tie_breaks = ["goal_difference"], groups = { X = ["A", "B", "C"], Y = ["D", "E", "F"] } }
    knockout = [
        { name = "semi_final", ties = { 1 = ["1X", "2Y"], 2 = ["1Y", "2X"] } },
        { name = "third_place_match", ties.3 = ["L1", "L2"] },
        { name = "final", ties.4 = ["W1", "W2"] },
    ]"""
GROUPS = [(*pair, 1, 0) for group in ("ABC", "DEF") for pair in combinations(group, 2)]  # so A v E and D v B


@pytest.fixture
def cup(equals, rules):
    return lambda played, n=200: dc.simulate(equals, rules(CUP), played, n=n)


def test_a_result_may_name_its_teams_either_way_round(cup):
    standings = cup(results(("C", "A", 2, 0)), n=20_000).standings().set_index("team")
    assert standings["points"].to_dict() == dict.fromkeys("ABDEF", 0) | {"C": 3}
    assert standings["expected_points"]["A"] == pytest.approx(standings["expected_points"]["C"] - 3, abs=0.05)


@pytest.mark.parametrize(
    "decider",
    [{"winner": "E"}, {"home_pens": 3, "away_pens": 4}, {"home_goals_aet": 1, "away_goals_aet": 2}],
)
def test_a_level_tie_goes_to_its_stated_winner(cup, decider):
    played = pd.concat([results(*GROUPS), results(("A", "E", 1, 1)).assign(**decider)])
    assert chances(cup(played))["final"][["A", "E"]].tolist() == [0, 1]


@pytest.mark.parametrize("later", [[("A", "B", 1, 0)], [("E", "D")], [("A", "B", 1, 0), ("E", "D", 0, 0, "E")]])
def test_a_later_match_implies_who_won_the_shoot_out(cup, later):
    table = chances(cup(results(*GROUPS, ("A", "E", 1, 1), ("D", "B", 2, 0), *later)))
    assert table["final"][["A", "E"]].tolist() == [0, 1]


def test_a_shoot_out_that_nothing_settles_is_even_and_warned_of(cup):
    with pytest.warns(dc.BayesDCWarning, match="A and E ended level in the semi_final"):
        simulation = cup(results(*GROUPS, ("A", "E", 1, 1)), n=20_000)
    assert_within_noise(chances(simulation)["final"]["A"], 0.5, simulation.n)


def test_a_later_match_implies_how_lots_fell(cup):
    level = [("A", "B", 0, 0), *GROUPS[1:]]
    simulation = cup(results(*level, ("B", "E", 0, 3)))
    assert simulation.positions().query("position == 1 and probability == 1")["team"].tolist() == ["B", "D"]
    assert simulation.opponents().query("team == 'A' and round == 'semi_final'")["opponent"].tolist() == ["D"]


@pytest.mark.parametrize(
    ("played", "message"),
    [
        ([("A", "D", 1, 0)], "fits A 1-0 D"),
        ([("A", "B", 1, 0), ("B", "A", 2, 2)], "fits B 2-2 A"),
        ([*GROUPS[1:], ("A", "E", 1, 0)], "results that lead to their tie are missing"),
        ([*GROUPS, ("A", "D", 1, 0)], "fits A 1-0 D"),
        ([("A", "H", 1, 0)], "fits A 1-0 H. Its teams do not include 'H'"),
        ([("A", "Zed", 1, 0)], "no results for 'Zed'"),
        ([*GROUPS, ("A", "E", 1, 0, "E")], "side that scored fewer"),
        ([("A", "B", None, None, "C")], "winner 'C': neither of the two teams"),
        ([("A", "B", -2, 0)], "-2"),
    ],
)
def test_a_result_that_fits_nothing_is_refused(cup, played, message):
    with pytest.raises(dc.BayesDCError, match=message):
        cup(results(*played))


def test_a_winner_that_is_neither_team_is_refused_in_a_tidy_table_too(cup):
    tidy = dc.read_matches(results(("A", "B", 1, 1)).assign(date="2020-06-02"))
    with pytest.raises(dc.BayesDCError, match="'C'"):
        cup(tidy.assign(winner="C"))


@pytest.fixture
def record():
    """A whole tournament, a match a day, after a friendly."""
    played = results(("A", "B", 0, 9), *GROUPS, ("A", "E", 1, 0), ("D", "B", 1, 0), ("E", "B", 1, 0), ("A", "D", 0, 1))
    return played.assign(date=pd.date_range("2020-05-31", periods=len(played)), neutral=True)


def test_the_fit_supplies_the_results_before_its_date_and_nothing_later(rules, record):
    def simulate(matches):
        return dc.simulate(dc.fit(matches, as_of="2020-06-08", method="laplace", draws=50), rules(CUP), n=2000)

    simulation = simulate(record)
    assert "6 of 6 matches in the table and 1 knockout" in simulation.notes()[0]
    assert 0 < chances(simulation)["final"]["B"] < 1
    assert simulation.table().equals(simulate(record[record["date"] < "2020-06-08"]).table())


def test_given_results_join_and_overrule_the_fits(rules, record):
    fit = dc.fit(record, as_of="2020-06-08", method="laplace", draws=50)
    assert chances(dc.simulate(fit, rules(CUP), record[1:], n=50))["champion"]["D"] == 1
    assert chances(dc.simulate(fit, rules(CUP), record[1:].drop(columns="date"), n=50))["champion"]["D"] == 1
    overturned = results(("E", "A", 3, 0)).assign(date="2020-06-07")
    assert chances(dc.simulate(fit, rules(CUP), overturned, n=50))["final"]["E"] == 1


def test_an_undated_result_is_no_copy_of_one_in_an_earlier_season(league, league_fit):
    scores = ["home_team", "away_team", "home_goals", "away_goals"]
    old = league.matches.query("date < '2025-07-01'").merge(league_fit.fixtures[scores[:2]])[scores].head(1)
    simulation = dc.simulate(league_fit, "league", old, n=50)
    assert simulation.standings()["played"].sum() == 402
    assert len(simulation.fixtures()) == len(league_fit.fixtures) - 1


def test_a_finished_tournament_is_replayed_with_a_warning(rules, record):
    with pytest.warns(dc.BayesDCWarning, match="was over by"):
        simulation = dc.simulate(dc.fit(record, method="laplace", draws=50), rules(CUP), n=50)
    assert chances(simulation)["third"]["E"] == 1


def test_aliases_rename_the_teams_and_venues_of_the_rules(equals, rules):
    text = CUP + '\nvenue = "A"'
    plain = dc.simulate(equals, rules(text), results(("A", "B", 0, 1)), n=500).table()
    renamed = rules(text.replace('"A"', '"Alpha"'))
    assert (
        dc.simulate(equals, renamed, results(("Alpha", "B", 0, 1)), n=500, aliases={"Alpha": "A"}).table().equals(plain)
    )


def test_a_team_without_results_must_be_declared(equals, rules):
    cup = rules(CUP.replace('"F"', '"Zed"'))
    with pytest.raises(dc.BayesDCError, match="no results for 'Zed'"):
        dc.simulate(equals, cup)
    assert "Drawn from the newcomer prior: Zed." in dc.simulate(equals, cup, n=100, new_teams=["Zed"]).notes()


def test_a_tournament_that_is_put_off_is_spread_over_its_new_dates(equals, rules):
    late = dc.simulate(equals, rules(CUP), n=50, start="2030-06-01")
    assert (late.start, late.end) == (pd.Timestamp("2030-06-01"), pd.Timestamp("2030-06-30"))
    assert late._rates.drift.days["final"] == pytest.approx([(late.end - equals.as_of).days])
