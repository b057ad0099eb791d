"""The engine against closed forms and a plain simulator."""

import random
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.signal import convolve2d

import bayes_dc as dc
from bayes_dc.competitions.play import simulator
from bayes_dc.competitions.rules.schema import built_in, read_rules
from tests.competitions.invented import (
    HOME_ADVANTAGE,
    INTERCEPT,
    assert_within_noise,
    chances,
    entrants,
    made_fit,
    places,
    results,
    uneven_fit,
)
from tests.competitions.plain import Plain, tiers

N = 100_000
ROUNDS = ["round_of_32", "round_of_16", "quarter_final", "semi_final", "final", "champion"]
TOURNAMENTS = [name for name in built_in() if read_rules(name).groups and name not in ("mls", "nations-league")]
CLUBS = [f"Club {number:02}" for number in range(36)]
LEAGUE_PHASE = [(CLUBS[club], CLUBS[(club + step) % 36]) for club in range(36) for step in (1, 5, 9, 13)]


def grid(fit, draw, first, second, host=None, extra_time=False):
    """The exact distribution of a score, with the first team's goals down the rows."""
    values, (one, two) = fit.posterior.values, (fit.teams.index(first), fit.teams.index(second))
    logs = values.attack[[one, two], draw] - values.defence[[two, one], draw]
    rates = np.exp(INTERCEPT + logs + HOME_ADVANTAGE * np.array([host == first, host == second]))
    forecast = dc.Forecast.from_rates(*rates / 3) if extra_time else dc.Forecast.from_rates(*rates, values.rho[draw])
    return forecast.grid().to_numpy()


def settle(cells, if_level):
    return np.tril(cells, -1).sum() + np.trace(cells) * if_level


def beats(fit, draw, first, second, host, extra_time=True):
    if_level = settle(grid(fit, draw, first, second, host, extra_time=True), 0.5) if extra_time else 0.5
    return settle(grid(fit, draw, first, second, host), if_level)


def test_a_small_knockout_matches_enumeration(rules):
    cup = rules("""
        teams = ["A", "B", "C", "D"]
        venue = "B"
        events.champion = ["W3"]
        knockout = [
            { name = "semi_final", extra_time = false, ties = { 1 = ["A", "B"], 2 = ["C", "D", "home"] } },
            { name = "final", ties.3 = ["W1", "W2"] },
        ]""")
    fit, exact = uneven_fit("ABCD", draws=2, doubt=0.4), pd.Series(0.0, list("ABCD"))
    for draw, top, bottom in product(range(2), ("AB", "BA"), ("CD", "DC")):
        reach = beats(fit, draw, *top, "B", False) * beats(fit, draw, *bottom, "C", False) / 2
        wins = beats(fit, draw, top[0], bottom[0], "B")
        exact[[top[0], bottom[0]]] += [reach * wins, reach * (1 - wins)]
    assert_within_noise(chances(dc.simulate(fit, cup, n=N))["champion"], exact, N)


@pytest.mark.parametrize(
    ("away_goals", "first_leg"), [(False, None), (True, None), (False, ("A", "B", 2, 1)), (True, ("B", "A", 2, 1))]
)
def test_two_legs_match_enumeration(rules, away_goals, first_leg):
    cup = rules(f"""
        teams = ["A", "B"]
        events.champion = ["W1"]
        knockout = [{{ name = "final", legs = 2, away_goals = {str(away_goals).lower()}, ties.1 = ["A", "B"] }}]""")
    fit, (first, second) = uneven_fit("ABC"), (first_leg or "AB")[:2]
    opening, closing = grid(fit, 0, first, second, first), grid(fit, 0, first, second, second)
    if first_leg:
        opening = np.zeros((3, 3))
        opening[2, 1] = 1
    extra = grid(fit, 0, first, second, second, extra_time=True)
    after_level = settle(extra, 1) - extra[0, 0] / 2 if away_goals else settle(extra, 0.5)
    exact = settle(convolve2d(opening, closing), 0)
    for (x, y), chance in np.ndenumerate(opening):
        for scored_away in range(len(closing)):
            if 0 <= (conceded := x + scored_away - y) < len(closing):
                outcome = scored_away > y if away_goals and scored_away != y else after_level
                exact += chance * closing[scored_away, conceded] * outcome
    simulation = dc.simulate(fit, cup, first_leg and results(first_leg), n=N)
    assert_within_noise(chances(simulation)["champion"][first], exact, N)


def test_a_small_group_matches_enumeration(rules):
    criteria = ["h2h_points", "h2h_goal_difference", "h2h_goals", "goal_difference", "goals"]
    group = rules(f"""
        teams = ["A", "B", "C"]
        venue = "C"
        events.champion = ["1"]
        table = {{ meetings = 1, reapply_h2h = true, tie_breaks = {criteria} }}""")
    fit, pairs = made_fit("ABC", [[-0.5], [-0.9], [-0.8]]), list(combinations("ABC", 2))
    grids = [[cell for cell in np.ndenumerate(grid(fit, 0, *pair, "C")) if cell[1] > 1e-5] for pair in pairs]
    exact = {team: np.zeros(3) for team in "ABC"}
    for cells in product(*grids):
        matches, place = [(*pair, *score) for pair, (score, _) in zip(pairs, cells, strict=True)], 0
        for level in tiers(list("ABC"), matches, ["points", *criteria], True):
            for team in level:
                exact[team][place : place + len(level)] += cells[0][1] * cells[1][1] * cells[2][1] / len(level)
            place += len(level)
    assert_within_noise(places(dc.simulate(fit, group, n=N)), list(exact.values()), N)


def test_both_matches_of_a_run_use_one_draw(rules, cases):
    draws = pd.read_csv(cases / "rates_two_draws.csv").iloc[:, -3:].to_numpy().T
    fit = made_fit("ABC", [np.log(draws[0]) - INTERCEPT, np.log(draws[1]) - INTERCEPT, [0, 0]], rho=draws[2])
    twice = rules("""
        teams = ["A", "B"]
        venue = "neutral"
        events.champion = ["1"]
        table = { meetings = 2, tie_breaks = [] }""")
    points = dc.simulate(fit, twice, n=N).points().set_index(["team", "points"])["probability"]
    assert_within_noise(points["A", 6], 0.31837133, N)


@pytest.mark.parametrize(
    ("competition", "teams", "fixtures", "n"),
    [
        ("world-cup-2026", [], None, 600),
        ("champions-league", CLUBS, LEAGUE_PHASE, 300),
        ("championship", CLUBS[:24], None, 120),
    ],
)
def test_the_engine_agrees_with_a_plain_simulator(competition, teams, fixtures, n):
    fit = uneven_fit(teams or entrants(competition), draws=20)
    slow = Plain(competition, fit, random.Random(1), teams, fixtures).frequencies(n)
    given = {"fixtures": results(*fixtures)} if fixtures else {"teams": teams, "start": "2026-08-01" if teams else None}
    table = dc.simulate(fit, competition, n=10_000, drift=0, **given).table()
    assert_within_noise([slow.get(key, 0) for key in zip(table.team, table.event, strict=True)], table.probability, n)


@pytest.mark.parametrize("competition", TOURNAMENTS)
def test_stage_totals_are_exact_and_chances_never_rise(competition):
    simulation = dc.simulate(uneven_fit(entrants(competition), draws=30), competition, n=999)
    ladder = chances(simulation)[[event for event in ROUNDS if event in simulation.events]]
    np.testing.assert_allclose(ladder.sum(), [32, 16, 8, 4, 2, 1][-ladder.shape[1] :], rtol=1e-12)
    assert (np.diff(ladder) <= 0).all()
    np.testing.assert_allclose(simulation.positions().groupby(["group", "position"])["probability"].sum(), 1)
    met = simulation.opponents().groupby(["team", "round"])[["probability", "if_reached"]].sum()
    np.testing.assert_allclose(met["if_reached"], 1)
    reached = met["probability"].unstack(fill_value=0).reindex(ladder.index, fill_value=0)
    np.testing.assert_allclose(reached[ladder.columns[:-1]], ladder.iloc[:, :-1])


def test_an_injury_that_is_over_by_the_final_does_not_hold_in_it():
    teams = entrants("world-cup-2022")
    fit = made_fit(teams).adjust(attack={teams[5]: -0.5}, until="2022-12-05")
    reached = chances(dc.simulate(fit, "world-cup-2022", n=30_000)).loc[teams[5]]
    assert reached["quarter_final"] < 0.15
    assert reached["champion"] / reached["quarter_final"] == pytest.approx(1 / 8, abs=0.025)


def test_a_host_has_home_advantage_only_in_its_own_country():
    fit = made_fit(entrants("world-cup-2026"))
    simulation = dc.simulate(fit, "world-cup-2026", n=N, drift=0)
    points = simulation.standings().set_index("team")["expected_points"]
    hosting, level = grid(fit, 0, "Canada", "Qatar", "Canada"), grid(fit, 0, "Spain", "Qatar")
    assert points[["Canada", "Mexico", "United States"]].tolist() == pytest.approx(
        [9 * settle(hosting, 1 / 3)] * 3, abs=0.03
    )
    assert points["Spain"] == pytest.approx(9 * settle(level, 1 / 3), abs=0.03)
    # The final is in the United States.
    table = chances(simulation)
    wins_final = table["champion"] / table["final"]
    assert wins_final["United States"] == pytest.approx(beats(fit, 0, "Canada", "Qatar", "Canada"), abs=0.015)
    assert wins_final["Mexico"] < 0.5


def test_a_seed_repeats_on_any_number_of_cores(copa_fit, monkeypatch):
    def table(seed):
        return dc.simulate(copa_fit, "copa-america-2024", n=10_000, seed=seed).table()

    tables = []
    for count in (1, 5):
        monkeypatch.setattr("bayes_dc.runtime.cores", lambda count=count: count)
        monkeypatch.setattr(simulator, "BATCHES_PER_CORE", count)
        tables.append(table(3))
    assert tables[0].equals(tables[1])
    assert not tables[0].equals(table(4))


def test_an_interrupt_stops_the_runs(copa_fit, monkeypatch):
    batches = []

    def play_then_interrupt(*batch, play=simulator.Competition.play):
        batches.append(batch)
        if len(batches) == 3:
            raise KeyboardInterrupt
        return play(*batch)

    monkeypatch.setattr(simulator.Competition, "play", play_then_interrupt)
    with pytest.raises(KeyboardInterrupt):
        dc.simulate(copa_fit, "copa-america-2024", n=100_000_000)
    assert len(batches) <= 1 + simulator.BATCHES_PER_CORE * simulator.cores()
