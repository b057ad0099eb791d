"""A mistake in the rules or the arguments is named."""

import re
from itertools import combinations

import pytest

import bayes_dc as dc
from bayes_dc.competitions.rules.schema import read_rules

SOUND = """
venue = "A"
[table]
meetings = 1
tie_breaks = ["goal_difference"]
groups = { X = ["A", "B"], Y = ["C", "D"], Z = ["E", "F"] }
[best]
place = 2
tie_breaks = ["goals"]
slots = ["best"]
allocation = ["X", "Y", "Z"]
[[knockout]]
name = "semi_final"
ties = { 1 = ["1X", "best"], 2 = ["1Y", "1Z"] }
[[knockout]]
name = "final"
ties.3 = ["W1", "W2"]
[events]
champion = ["W3"]
"""


def test_the_sound_rules_run(equals, rules):
    simulation = dc.simulate(equals, rules("\ufeff" + SOUND), n=100)
    assert (simulation.name, simulation.events) == ("cup", ["semi_final", "final", "champion"])


@pytest.mark.parametrize(
    ("sound", "mistake", "message"),
    [
        ("[table]", "[table", "not valid TOML"),
        ("meetings", "meeting", "table: unknown key 'meeting' (did you mean 'meetings'?)"),
        ("meetings = 1", "", "exactly one of meetings"),
        ("meetings = 1", 'meetings = "1"', "table.meetings: Input should be a valid integer (got '1')"),
        ("meetings = 1", 'fixtures = [["A", "C"]]', "A v C of cup: the sides must be two teams of one group"),
        ("meetings = 1", 'fixtures = [["A", "B"]]', "there is none for C, D, E, F"),
        ('"goal_difference"', '"goal_diff"', "Unknown tie-break 'goal_diff'"),
        ('["goals"]', '["h2h_goals"]', "Unknown tie-break across groups"),
        ('["E", "F"]', '["E", "A"]', "A may be listed only once"),
        ('venue = "A"', 'venue = "Atlantis"', "'Atlantis' is not one of the teams"),
        ("place = 2", "place = 3", "no earlier stage fills the slot '3X'"),
        ('["X", "Y", "Z"]', '["X", "Y"]', "2 rows for 3 sets"),
        ('["X", "Y", "Z"]', '["X", "Y", "Y"]', "same groups as an earlier row"),
        ('["X", "Y", "Z"]', '["X", "Y", "Q"]', "'Q' must be the letters"),
        ('"1Y", "1Z"', '"1Y", "1X"', "tie 2 of cup: the slot '1X' is used twice"),
        ('"1Y", "1Z"', '"1Y", "2Z"', "the slot '2Z' is used twice"),
        ('"1Y", "1Z"', '"1Y", "W3"', "no earlier stage fills the slot 'W3'"),
        ("ties.3", "ties.1", "the slot 'W1' is defined twice"),
        ('["W1", "W2"]', '["W1"]', "knockout[2].ties.3"),
        ('name = "final"', 'name = "semi_final"', "two are named 'semi_final'"),
        ('name = "final"', 'name = "final"\nlegs = 2\nvenue = "B"', "takes no venue"),
        ('name = "final"', 'name = "final"\nhigher_seed_wins = true', 'decider = "better_placed"'),
        ('name = "final"', 'name = "final"\ndecider = "higher_seed"', 'decider = "better_placed"'),
        ('name = "final"', 'name = "final"\nextra_time = "higher_seed"', 'decider = "better_placed"'),
        ('["W3"]', '["W3", "1X"]', "one team could fill two of its slots"),
        ('["W3"]', '["2X..1X"]', "from a higher place"),
        ("[events]", "[until.2020]\nnonsense = 1\n[events]", "until.2020: unknown key 'nonsense'"),
    ],
)
def test_a_mistake_in_the_rules_is_named(rules, sound, mistake, message):
    with pytest.raises(dc.BayesDCError, match=re.escape(message)):
        dc.competition_fixtures(rules(SOUND.replace(sound, mistake)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"competition": "premier-leage"}, "did you mean 'premier-league'"),
        ({"competition": 3}, "a name or the path"),
        ({"n": 0}, "n must be a whole number"),
        ({"n": 10**9}, "the limit is 100,000,000"),
        ({"seed": -1}, "seed must be"),
        ({"deductions": {"Aldervik": -3}}, "points that it loses"),
        ({"deductions": {"Aldervik": 2.5}}, "a whole number"),
        ({"deductions": {"Aldervick": 3}}, "did you mean 'Aldervik'"),
        ({"order": ["Nobody"]}, "in order, is not among the teams"),
        ({"events": {"relegated": "18..21"}}, "the slot '21'"),
        ({"events": {"relegated": 18}}, "events.relegated"),
        ({"events": ["relegated"]}, "events must"),
        ({"division": "E9"}, "Unknown division 'E9'"),
        ({"start": "1/8/25"}, "start must be a date"),
        ({"teams": map(str, range(300))}, "the limit is 256"),
        ({"competition": "euro-2024", "teams": ["Aldervik"]}, "names its own teams"),
    ],
)
def test_a_bad_argument_is_refused(league_fit, arguments, message):
    with pytest.raises(dc.BayesDCError, match=re.escape(message)):
        dc.simulate(league_fit, **{"competition": "league", **arguments})


@pytest.mark.parametrize("competition", ["world-cup-2026", "euro-2024", "afcon-2025", "asian-cup-2027"])
def test_each_third_goes_to_a_slot_that_may_take_it(competition):
    rules = read_rules(competition)
    best = rules.best
    assert sorted(tuple(sorted(row)) for row in best.allocation) == list(combinations(rules.groups, len(best.slots)))
    assert all(group in slot for row in best.allocation for group, slot in zip(row, best.slots, strict=True))
