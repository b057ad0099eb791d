"""Splits, series, conferences and draws from pots, against closed forms and plain code."""

import math
import random
import re
from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.competitions.play.competition import Competition
from bayes_dc.competitions.rules.schema import built_in, read_rules, rules_text
from tests.competitions.invented import assert_within_noise, chances, entrants, made_fit, places, results, uneven_fit
from tests.competitions.plain import Plain, record, tiers
from tests.competitions.test_engine import beats, grid, settle
from tests.competitions.test_results import CUP, GROUPS

N = 50_000
CLUBS = [f"Club {number:02}" for number in range(1, 19)]
H2H = ["h2h_points", "h2h_goal_difference", "goal_difference", "goals"]
SPLIT = """
    teams = ["A", "B", "C", "D", "E", "F"]
    events = {{ champion = ["1"], led_at_the_split = ["table:1"], last = ["-1"] }}
    table = {{ meetings = 2, tie_breaks = {0} }}
    stage = [{{ name = "split", split = [3, 3], carry = {1}, meetings = 2, tie_breaks = {2} }}]"""
SERIES = """
    teams = ["A", "B"]
    events.champion = ["W1"]
    knockout = [{ name = "final", best_of = 3, extra_time = false, ties.1 = ["A", "B"] }]"""


@pytest.fixture(scope="module")
def uneven():
    return uneven_fit("ABCDEFGH")


@pytest.fixture(scope="module")
def clubs():
    return uneven_fit(CLUBS, draws=4)


def plain_split(plain, carries):
    """One season of SPLIT, as each team with its position and points."""

    def play(teams):
        return [(home, away, *plain.score(home, away, home)) for home, away in permutations(teams, 2)]

    first = play("ABCDEF")
    order = plain.order(list("ABCDEF"), first, {"tie_breaks": H2H})
    for start, carry in zip((0, 3), carries, strict=True):
        teams, share = order[start : start + 3], {"all": 1, "none": 0}.get(carry, 0.5)
        later, rounded = play(teams), math.ceil if carry == "half_up" else math.floor
        exact = {team: share * record(team, first, "points") + record(team, later, "points") for team in teams}
        key = {team: (-rounded(exact[team]), -exact[team]) for team in teams}
        position = start
        for value in sorted(set(key.values())):
            level = [team for team in teams if key[team] == value]
            for tier in tiers(level, later if carry == "none" else first + later, H2H, False):
                for team in plain.rng.sample(tier, len(tier)):
                    position += 1
                    yield team, position, rounded(exact[team])


@pytest.mark.parametrize("carries", [["half_up", "all"], ["half_down", "none"]])
def test_a_split_agrees_with_a_plain_simulator(rules, uneven, carries):
    plain, n = Plain("league", uneven, random.Random(1)), 1000
    plain.use_draw(0)
    slow = pd.DataFrame(
        [row for _ in range(n) for row in plain_split(plain, carries)], columns=["team", "at", "points"]
    )
    simulation = dc.simulate(uneven, rules(SPLIT.format(H2H, carries, ["rounding", *H2H])), n=N, drift=0)
    assert_within_noise(pd.crosstab(slow["team"], slow["at"]) / n, places(simulation), n)
    standings, points = simulation.standings().set_index("team").sort_index(), slow.groupby("team")["points"]
    assert ((standings["expected_points"] - points.mean()).abs() < 4.5 * points.sem()).all()
    assert standings["matches"].tolist() == [14] * 6
    first = simulation.positions("table").query("position == 1").set_index("team")["probability"].sort_index()
    assert first.tolist() == chances(simulation)["led_at_the_split"].tolist()


@pytest.mark.parametrize("seed", range(2))
def test_a_finished_split_is_ranked_as_plain_code_ranks_it(rules, equals, seed):
    rng, played = random.Random(seed), []

    class Scripted(Plain):
        def score(self, first, second, host):
            played.append((first, second, rng.randrange(3), rng.randrange(3)))
            return played[-1][2:]

    carries = [["half_up", "all"], ["half_down", "none"]][seed % 2]
    expected = pd.DataFrame(plain_split(Scripted("league", equals, rng), carries), columns=["team", "at", "points"])
    text = SPLIT.format(H2H, carries, ["rounding", *H2H])
    standings = dc.simulate(equals, rules(text), results(*played), n=50, order=expected["team"]).standings()
    assert standings[["team", "points"]].equals(expected[["team", "points"]])


@pytest.mark.parametrize(
    ("competition", "year", "teams", "matches"),
    [
        ("scottish-premiership", 2024, 12, 38 * 12),
        ("belgian-pro-league", 2024, 16, 12 * 40 + 4 * 36),
        ("belgian-pro-league", 2026, 18, 34 * 18),
        ("austrian-bundesliga", 2026, 12, 32 * 12),
        ("swiss-super-league", 2021, 10, 36 * 10),
    ],
)
def test_a_built_in_league_has_its_seasons_length(clubs, competition, year, teams, matches):
    simulation = dc.simulate(clubs, competition, teams=CLUBS[:teams], start=f"{year}-07-20", n=500)
    assert simulation.standings()["matches"].sum() == pytest.approx(matches)
    np.testing.assert_allclose(places(simulation).sum(), 1)
    np.testing.assert_allclose(places(simulation).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("competition", "year", "message"),
    [
        ("danish-superliga", 2019, "2020 or later"),
        ("austrian-bundesliga", 2027, "2026 or earlier"),
        ("mls", 2028, "2027 or earlier"),
        ("nations-league", 2022, "2024 or later"),
    ],
)
def test_a_season_whose_rules_are_not_known_is_refused(clubs, competition, year, message):
    teams = [] if read_rules(competition).groups else CLUBS[:12]
    with pytest.raises(dc.BayesDCError, match=f"known only for seasons that start in {message}, and not in {year}"):
        dc.simulate(clubs, competition, teams=teams, start=f"{year}-08-01")


@pytest.mark.parametrize("competition", built_in())
def test_every_season_of_a_built_in_competition_is_sound(competition):
    stated = read_rules(competition)
    for year in {stated.last_season or 2026, *map(int, stated.until)}:
        rules = stated.in_season(year)
        groups = rules.groups or {"": [f"Club {number}" for number in range(rules.table.size or 6)]}
        assert "champion" in Competition(rules, groups, {}).events


def test_an_odd_meeting_is_at_either_ground_and_favours_neither():
    fit = made_fit(CLUBS[:12])
    simulation = dc.simulate(fit, "swiss-super-league", teams=CLUBS[:12], start="2024-07-20", drift=0)
    points = simulation.standings(stage="regular_season")["expected_points"]
    prices = fit.predict(*CLUBS[:2]).prices()["probability"].tolist()
    assert points.mean() == pytest.approx(33 * (3 - prices[1]) / 2, abs=0.01)
    assert points.max() - points.min() < 0.35


def test_a_lower_group_stays_below_and_a_later_deduction_is_not_halved(rules, equals):
    ladder = [(home, away, *((1, 0) if home < away else (0, 1))) for home, away in permutations("ABCDEF", 2)]
    text = rules(SPLIT.format(H2H, '"half_down"', ["rounding"]))
    deductions = {"A": 2, "C": {"split": 50}}
    standings = dc.simulate(equals, text, results(*ladder), n=200, deductions=deductions).standings().set_index("team")
    assert standings["points"][["A", "C", "D"]].tolist() == [(30 - 2) // 2, 18 // 2 - 50, 12 // 2]
    assert standings["expected_position"]["C"] == 3
    with pytest.raises(dc.BayesDCError, match=r"fits A 1-0 D.*deduction"):
        dc.simulate(equals, text, results(*ladder, ("A", "D", 1, 0)))


def test_later_matches_show_how_lots_fell_at_the_split(rules, equals):
    level = results(*[(*pair, 0, 0) for pair in permutations("ABCDEF", 2)])
    text = rules(SPLIT.format(H2H, '"all"', H2H))
    later = results(("A", "F", 1, 0), ("F", "C", 0, 0), ("B", "D", 0, 0), ("D", "E", 0, 0))
    with pytest.raises(dc.BayesDCError, match="with order="):
        dc.simulate(equals, text, pd.concat([level, later]))
    simulation = dc.simulate(equals, text, pd.concat([level, later]), order=["A"], n=2000)
    assert chances(simulation).query("champion > 0").index.tolist() == ["A", "C", "F"]


@pytest.mark.parametrize(
    ("played", "wins_needed"),
    [
        ([], [(2, 2)]),
        ([("A", "B", 1, 1, "A"), ("B", "A", 3, 0)], [(1, 1)]),
        ([("A", "B", 1, 1), ("B", "A", 0, 1)], [(0, 2), (1, 1)]),
        ([("A", "B", 1, 1), ("B", "A", 0, 0), ("A", "B", 0, 1)], [(1, 0)]),
    ],
)
@pytest.mark.filterwarnings("ignore:A and B ended level")
def test_a_series_matches_enumeration(rules, uneven, played, wins_needed):
    def wins(first, second, match):
        if not (first and second):
            return float(not first)
        chance = beats(uneven, 0, "A", "B", "ABA"[match], extra_time=False)
        return chance * wins(first - 1, second, match + 1) + (1 - chance) * wins(first, second - 1, match + 1)

    simulation = dc.simulate(uneven, rules(SERIES), results(*played), n=N, drift=0)
    exact = np.mean([wins(*needed, len(played)) for needed in wins_needed])
    assert_within_noise(chances(simulation)["champion"]["A"], exact, N)


def test_a_match_after_the_end_of_a_series_is_refused(rules, equals):
    with pytest.raises(dc.BayesDCError, match="was over before A 1-0 B"):
        dc.simulate(equals, rules(SERIES), results(("A", "B", 2, 0), ("B", "A", 0, 2), ("A", "B", 1, 0)))


def test_conferences_fill_up_with_unknown_opponents_and_the_better_record_hosts(rules):
    fit = made_fit("ABCDEF", [[2.5], [0], [0], [0], [0], [0]], [[2.5], [0], [0], [0], [0], [0]])
    text = rules("""
        venue = "home"
        events = { champion = ["W1"], best_record = ["1"], hosts = ["finalist1"] }
        knockout = [{ name = "final", seed.finalist = ["1East", "1West"], ties.1 = ["finalist1", "finalist2"] }]
        [table]
        meetings = 2
        matches_each = 6
        tie_breaks = ["wins", "goal_difference"]
        groups = { East = ["A", "B", "C"], West = ["D", "E", "F"] }""")
    simulation = dc.simulate(fit, text, results(("D", "B", 1, 0)), n=20_000)
    assert simulation.standings()["matches"].tolist() == [6] * 6
    assert "5 matches are not in the fixtures" in " ".join(simulation.notes())
    table = chances(simulation)
    assert table["best_record"].equals(table["hosts"])
    assert table["best_record"]["A"] > 0.99


def test_the_best_third_is_judged_without_the_last_team_of_a_larger_group(rules, equals):
    text = rules("""
        events.through = ["best"]
        table.meetings = 1
        table.tie_breaks = ["goal_difference"]
        table.groups = { X = ["A", "B", "C", "D"], Y = ["E", "F", "G"] }
        best = { place = 3, tie_breaks = ["goal_difference"], slots = ["best"] }""")
    # C has three points, but all from beating D. Against the top two it did worse than G.
    larger = [(*pair, 2, 0) for pair in combinations("ABCD", 2)]
    smaller = [(*pair, 1, 0) for pair in combinations("EFG", 2)]
    assert chances(dc.simulate(equals, text, results(*larger, *smaller), n=50))["through"]["G"] == 1


def test_a_draw_with_constraints_is_even_over_all_that_meet_them(rules):
    teams = "ABCDEFGHI"
    text = rules("""
        events = { in_x = ["1X..3X"], in_y = ["1Y..3Y"] }
        [table]
        meetings = 1
        tie_breaks = []
        draw = { top = ["B", "C"], middle = ["D", "E", "F"], low = ["G", "H", "I"] }
        groups = { X = ["A", "middle1", "low1"], Y = ["top1", "middle2", "low2"], Z = ["top2", "middle3", "low3"] }
        apart = { one = ["A", "D", "G"], two = ["B", "E", "F", "H", "I"] }
        at_most.two = 2""")
    valid = []
    for pots in product(permutations("BC"), permutations("DEF"), permutations("GHI")):
        groups = list(map(set, zip(("A", *pots[0]), *pots[1:], strict=True)))
        if all(len(group & set("ADG")) <= 1 and len(group & set("BEFHI")) <= 2 for group in groups):
            valid.append(groups)
    exact = [[np.mean([team in groups[at] for groups in valid]) for at in (0, 1)] for team in teams]
    fit = made_fit(teams)
    simulation = dc.simulate(fit, text, n=20_000)
    assert_within_noise(chances(simulation), exact, simulation.n)
    assert "group" not in simulation.standings()
    with pytest.raises(dc.BayesDCError, match="write in the groups"):
        dc.simulate(fit, text, results(("A", "E", 1, 0)))


def test_three_ties_that_no_plain_exchange_can_change_are_drawn_both_ways(rules, equals):
    text = rules("""
        teams = ["A", "B", "C", "D", "E", "F"]
        [[stage]]
        name = "first"
        draw.guest = ["D", "E", "F"]
        apart = { one = ["A", "D"], two = ["B", "E"], three = ["C", "F"] }
        ties = { 1 = ["A", "guest1"], 2 = ["B", "guest2"], 3 = ["C", "guest3"] }""")
    opponents = dc.simulate(equals, text, n=20_000).opponents().query("team == 'A'").sort_values("opponent")
    assert opponents["opponent"].tolist() == ["E", "F"]
    assert_within_noise(opponents["probability"], 0.5, 20_000)


def test_a_draw_in_which_every_group_needs_one_team_of_each_set_reaches_every_pairing(rules):
    """The draws are the Latin squares of order 4, most of which no exchange of balls or of whole groups links."""
    pots = {name: [f"{name}{letter}" for letter in "wxyz"] for name in "PQRS"}
    text = "events.together = ['1A..4A']\n[table]\nmeetings = 1\ntie_breaks = []\n"
    for number, (name, teams) in enumerate(pots.items()):
        text += f"draw.{name} = {teams}\napart.{name} = {[pot[number] for pot in pots.values()]}\n"
        text += f"groups.{'ABCD'[number]} = {[f'{pot}{number + 1}' for pot in pots]}\n"
    simulation = dc.simulate(made_fit(entrants(rules(text))), rules(text), n=30_000)
    shares = [simulation.chance(f"Q{each} together", given="Pw together")["probability"].item() for each in "wx"]
    assert shares == [0, pytest.approx(1 / 3, abs=0.07)]


def test_the_template_keeps_confederations_apart(rules):
    path = rules(rules_text("drawn-from-pots"))
    teams = entrants(path)
    events = {f"group_{name}": f"1{name}..4{name}" for name in "AB"}
    simulation = dc.simulate(made_fit(teams), path, n=3000, events=events)
    table = chances(simulation)
    assert table["group_A"][["Brazil", "Argentina", "Colombia", "Spain"]].tolist() == [1, 0, 0, 0]
    assert simulation.chance("Japan group_B", "China group_B")["probability"].item() == 0
    assert table.sum()[["round_of_16", "champion"]].tolist() == pytest.approx([16, 1])


def test_a_knockout_round_may_lead_into_a_table_with_two_points_for_a_win(rules, equals):
    text = rules("""
        teams = ["A", "B", "C", "D"]
        events.champion = ["1X"]
        [[stage]]
        name = "qualifier"
        ties.1 = ["C", "D"]
        [[stage]]
        name = "finals"
        win_points = 2
        meetings = 1
        tie_breaks = []
        groups.X = ["A", "B", "W1"]""")
    before = dc.simulate(equals, text, n=20_000)
    assert_within_noise(chances(before)["champion"], [1 / 3, 1 / 3, 1 / 6, 1 / 6], before.n)
    assert before.standings()["expected_points"].tolist() == pytest.approx([2] * 4, abs=0.05)
    after = dc.simulate(equals, text, results(("C", "D", 0, 1), ("D", "A", 1, 0)), n=50).standings()
    assert after.set_index("team")["points"].to_dict() == {"A": 0, "B": 0, "D": 2}


@pytest.mark.parametrize(
    ("sound", "mistake", "message"),
    [
        ("split = [3, 3]", "split = [3, 4]", "the slot '7'"),
        ("split = [3, 3]", 'split = [3, 3], groups.X = ["1"]', "so it has no groups"),
        ("split = [3, 3], ", "", "needs groups, a split or ties"),
        ('carry = "all"', 'carry = ["all"]', "one for each of its groups"),
        ('carry = "all"', 'carry = "half"', "half_up"),
        ('"all", meetings = 2', '"all"', "must be a round robin"),
        ('name = "split"', 'name = "table"', "two are named 'table'"),
        ("table = { meetings", 'table = { carry = "all", meetings', "need an earlier table"),
        ('["table:1"]', '["table:1", "1"]', "one team could fill two of its slots"),
        ("split = [3, 3]", 'groups.X = ["1", "2"], draw.p = ["3", "4"], apart.s = ["1", "2"]', "no draw was found"),
        ("split = [3, 3]", 'groups.X = ["1", "p1"], draw.p = ["3", "4"], apart.s = ["6"]', "which the draw does not"),
    ],
)
def test_a_mistake_in_the_stages_is_named(rules, sound, mistake, message):
    with pytest.raises(dc.BayesDCError, match=re.escape(message)):
        dc.competition_fixtures(rules(SPLIT.format([], '"all"', []).replace(sound, mistake)))


def test_the_short_season_of_mls_has_fourteen_matches_and_single_play_offs():
    fit = made_fit(entrants("mls"))
    simulation = dc.simulate(fit, "mls", start="2027-02-19", n=2000)
    assert simulation.standings()["matches"].tolist() == [14] * 30
    assert [stage.progress()[1] for stage in simulation._competition.stages] == [210, 8, 4, 2, 1]
    assert chances(simulation).sum()[["play_offs", "supporters_shield"]].tolist() == pytest.approx([16, 1])
    with pytest.raises(dc.BayesDCError, match="an edition that starts later are unknown"):
        dc.simulate(fit, "mls", start="2027-07-20")


@pytest.fixture
def play_off(cases, rules):
    """Third against fourth over two legs, and the finished table of A to D before it."""
    text = (cases / "meaning" / "level_tie_higher_seed.toml").read_text("utf-8")
    text = 'teams = ["A", "B", "C", "D"]\n' + text.replace("legs = 2", 'legs = 2\ndecider = "better_placed"')
    return rules(text), [(*pair, *((1, 0) if pair[0] < pair[1] else (0, 1))) for pair in permutations("ABCD", 2)]


def test_the_better_placed_side_goes_through_a_tie_that_is_level_after_extra_time(play_off, uneven):
    path, table = play_off
    simulation = dc.simulate(uneven, path, results(*table, ("D", "C", 0, 0)), n=N, drift=0)
    after_level = settle(grid(uneven, 0, "C", "D", "C", extra_time=True), 1)
    assert_within_noise(chances(simulation)["promoted"]["C"], settle(grid(uneven, 0, "C", "D", "C"), after_level), N)


def test_a_played_tie_that_is_level_needs_no_shoot_out_if_the_better_placed_side_goes_through(play_off, uneven):
    path, table = play_off
    simulation = dc.simulate(uneven, path, results(*table, ("D", "C", 2, 1), ("C", "D", 1, 0)), n=100)
    assert simulation.status().query("status == 'certain' and event == 'promoted'")["team"].tolist() == ["C"]


def test_a_split_names_the_missing_match_of_the_table_before_it(rules, equals):
    ladder = [(home, away, *((1, 0) if home < away else (0, 1))) for home, away in permutations("ABCDEF", 2)]
    with pytest.raises(dc.BayesDCError, match=r"fits A 2-0 B.* missing: F v E\."):
        dc.simulate(equals, rules(SPLIT.format(H2H, '"all"', H2H)), results(*ladder[:-1], ("A", "B", 2, 0)))


@pytest.mark.parametrize(
    ("played", "missing"),
    [
        ([*GROUPS[:2], *GROUPS[3:], ("A", "E", 1, 0)], "B v C"),
        ([*GROUPS, ("D", "B", 1, 0), ("A", "D", 1, 0)], "A v E"),
    ],
)
def test_a_result_that_fits_no_tie_names_the_missing_match(rules, equals, played, missing):
    with pytest.raises(dc.BayesDCError, match=rf"lead to their tie are missing: {missing}\.$"):
        dc.simulate(equals, rules(CUP), results(*played))


def test_a_tie_whose_host_is_still_to_be_drawn_favours_neither_side(rules, equals):
    text = rules("""
        teams = ["A", "B"]
        events.champion = ["W1"]
        knockout = [{ name = "final", venue = "home", draw.side = ["A", "B"], ties.1 = ["side1", "side2"] }]""")
    assert_within_noise(chances(dc.simulate(equals, text, n=20_000))["champion"], 0.5, 20_000)
